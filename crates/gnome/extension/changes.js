// Counts what happens to windows, so that a client can wait for an app to draw.

import GLib from 'gi://GLib';

import {firstSerial} from './main_loop.js';
import {actorOf, allWindows, findWindow} from './windows.js';

/** @import Meta from 'gi://Meta' */

const LONGEST_WAIT_MS = 5000;
const LAYOUT_SIGNALS = ['position-changed', 'size-changed', 'shown', 'notify::title', 'notify::minimized'];

export class Changes {
    /** How often a window was raised or focused. It shows such a change even after another has undone it. */
    reorderings = 0;
    #count = firstSerial();
    /** The count when any window last changed, apart from its pixels. */
    #layoutAt = this.#count;
    /** @type {Map<Meta.Window, number>} The count when each window was last drawn. */
    #drawnAt = new Map();
    /** @type {Set<() => void>} */
    #waiting = new Set();

    constructor() {
        allWindows().forEach(window => this.#follow(window));
        global.display.connectObject('window-created', (_, window) => this.#follow(window), this);
        global.display.connectObject('notify::focus-window', () => this.#noteReordering(), this);
        global.display.connectObject('restacked', () => this.#noteLayout(), this);
    }

    destroy() {
        global.display.disconnectObject(this);
        for (const window of this.#drawnAt.keys()) this.#unfollow(window);
    }

    /**
     * @param {number[]} ids
     * @param {number} seen
     * @param {number} milliseconds
     * @returns {{count: number} | Promise<{count: number}>}
     */
    awaitActivity(ids, seen, milliseconds) {
        const windows = ids.flatMap(id => findWindow(id) ?? []);
        const latest = () => Math.max(this.#layoutAt, ...windows.map(window => this.#drawnAt.get(window) ?? 0));
        if (latest() > seen || !(milliseconds > 0)) return {count: latest()};
        return new Promise(resolve => {
            const finish = () => {
                this.#waiting.delete(check);
                GLib.source_remove(timer);
                resolve({count: latest()});
                return GLib.SOURCE_REMOVE;
            };
            const check = () => latest() > seen && finish();
            const timer = GLib.timeout_add(GLib.PRIORITY_DEFAULT, Math.min(milliseconds, LONGEST_WAIT_MS), finish);
            this.#waiting.add(check);
        });
    }

    /** @param {Meta.Window} window */
    #follow(window) {
        this.#drawnAt.set(window, 0);
        for (const signal of LAYOUT_SIGNALS) window.connectObject(signal, () => this.#noteLayout(), this);
        window.connectObject('raised', () => this.#noteReordering(), this);
        window.connectObject('unmanaging', () => this.#unfollow(window), this);
        window.connectObject('focus', () => this.#noteReordering(), this);
        actorOf(window)?.connectObject('damaged', () => this.#drawnAt.set(window, this.#note()), this);
        this.#noteLayout();
    }

    /** @param {Meta.Window} window */
    #unfollow(window) {
        this.#drawnAt.delete(window);
        window.disconnectObject(this);
        actorOf(window)?.disconnectObject(this);
        this.#noteLayout();
    }

    #noteReordering() {
        this.reorderings++;
        this.#noteLayout();
    }

    #noteLayout() {
        this.#layoutAt = this.#note();
    }

    /** @returns {number} The new count. Those who wait look at it once the caller has stored it. */
    #note() {
        for (const check of this.#waiting) Promise.resolve().then(() => this.#waiting.has(check) && check());
        return ++this.#count;
    }
}
