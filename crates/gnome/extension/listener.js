// Hears the stop key and the person's own input. It tells only that there was some, never which keys.

import Clutter from 'gi://Clutter';
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';
import {InjectionManager} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

/** @import {Client} from './client.js' */

const {EventType} = Clutter;
const POINTING = [
    EventType.MOTION,
    EventType.BUTTON_PRESS,
    EventType.SCROLL,
    EventType.TOUCH_BEGIN,
    EventType.TOUCHPAD_SWIPE,
    EventType.TOUCHPAD_PINCH,
];

/**
 * @typedef {object} StopKey
 * @property {number[]} codes The keys that carry its symbol, in any layout.
 * @property {number} symbol It finds the key after the person has chosen other layouts.
 * @property {number} modifiers
 * @property {string} accelerator
 */

export class Listener {
    /** How many of the person's events there have been. */
    heard = 0;
    /** @type {Map<Client, {stopKey: StopKey, action: number}>} */
    #clients = new Map();
    #injections = new InjectionManager();
    #monitor = global.backend.get_core_idle_monitor();
    #watch = 0;
    #isSending = false;

    constructor() {
        this.#watchNextEvent();
        const filter = (/** @type {Clutter.Event} */ event, /** @type {() => boolean} */ original) => {
            // The input method would compose our keys, and hand them back later to whatever has the focus by then.
            if (this.#isSending) return false;
            const isTaken = original();
            if (isTaken) this.#hear(event);
            return isTaken;
        };
        this.#injections.overrideMethod(
            Object.getPrototypeOf(Main.inputMethod),
            'vfunc_filter_key_event',
            original =>
                /** @this {unknown} */
                function (/** @type {any} */ event) {
                    return filter(event, () => original.call(this, event));
                },
        );
    }

    destroy() {
        this.#injections.clear();
        this.#monitor.remove_watch(this.#watch);
    }

    /**
     * @param {Client} client
     * @param {StopKey} stopKey
     * @returns {{}}
     */
    listen(client, stopKey) {
        if (!Array.isArray(stopKey.codes)) throw new Error('The stop key is not valid.');
        this.forget(client);
        // The grab only keeps the chord from the focused app, so it does not matter if another program has it.
        const action = global.display.grab_accelerator(stopKey.accelerator, Meta.KeyBindingFlags.NON_MASKABLE);
        if (action) Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), Shell.ActionMode.ALL);
        this.#clients.set(client, {stopKey, action});
        return {};
    }

    /** @param {Client} client */
    forget(client) {
        const action = this.#clients.get(client)?.action;
        this.#clients.delete(client);
        if (!action) return;
        global.display.ungrab_accelerator(action);
        Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), Shell.ActionMode.NONE);
    }

    /** @param {() => void} work It dispatches events that are not the person's. */
    unheard(work) {
        this.#isSending = true;
        try {
            work();
        } finally {
            this.#isSending = false;
        }
    }

    /** Event filters never see what goes to an app. This watch fires once, within the dispatch of any event. */
    #watchNextEvent() {
        this.#watch = this.#monitor.add_user_active_watch(() => {
            this.#watchNextEvent();
            const event = this.#isSending ? null : Clutter.get_current_event();
            // A key that comes back from the input method was heard on its way there.
            if (event && !(event.get_flags() & Clutter.EventFlags.FLAG_INPUT_METHOD)) this.#hear(event);
        });
    }

    /** @param {Clutter.Event} event */
    #hear(event) {
        const isKey = event.type() === EventType.KEY_PRESS;
        if (!isKey && !POINTING.includes(event.type())) return;
        this.heard++;
        for (const [client, {stopKey}] of this.#clients) {
            client.send({event: isKey ? 'key' : 'pointer'});
            if (isKey && isStopKey(event, stopKey)) client.send({event: 'stop'});
        }
    }
}

/**
 * More modifiers may be down, because an agent may be holding one.
 *
 * @param {Clutter.Event} event
 * @param {StopKey} stopKey
 * @returns {boolean}
 */
function isStopKey(event, {codes, symbol, modifiers}) {
    const isRepeat = Boolean(event.get_flags() & Clutter.EventFlags.FLAG_REPEATED);
    const isKey = codes.includes(event.get_key_code() - 8) || event.get_key_symbol() === symbol;
    return !isRepeat && isKey && (event.get_state() & modifiers) === modifiers;
}
