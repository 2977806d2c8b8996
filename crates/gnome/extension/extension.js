// Deskhand's bridge into GNOME Shell. It reports facts and carries out requests, and Deskhand's service makes every
// decision. docs/bridge.md describes the protocol.
//
// It stays enabled on the lock screen, so that the service can tell a locked screen from a missing extension.

import GLib from 'gi://GLib';
import Meta from 'gi://Meta';
import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';

import {Boards} from './boards.js';
import {Requests} from './requests.js';
import {Server} from './server.js';

export default class Bridge extends Extension {
    /** @type {Server | null} */
    #server = null;
    /** @type {Boards | null} */
    #boards = null;
    /**
     * It exists only while a client is connected, so that an idle bridge costs the Shell nothing.
     *
     * @type {Requests | null}
     */
    #requests = null;

    enable() {
        const display = GLib.getenv('WAYLAND_DISPLAY');
        // GNOME 48 and 49 can also run on X11, where Deskhand needs no bridge.
        if (!display || Meta.is_wayland_compositor?.() === false) return;
        const boards = (this.#boards = new Boards());
        this.#server = new Server(GLib.path_get_basename(display), {
            answer: (request, bytes, client) => {
                this.#requests ??= new Requests(boards);
                return this.#requests.answer(request, bytes, client);
            },
            forget: (client, isLast) => {
                this.#requests?.forget(client);
                if (!isLast) return;
                this.#requests?.destroy();
                this.#requests = null;
            },
        });
    }

    disable() {
        this.#server?.destroy();
        this.#boards?.destroy();
        this.#server = this.#boards = null;
    }
}
