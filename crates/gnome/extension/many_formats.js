// Offers content on the clipboard in several formats at once.
//
// The one source that JavaScript can make holds a single format. Mutter's remote desktop service has one that holds
// many, so the Shell is a client of that. The session is never started: it shares no screen and takes no input, and
// Mutter lets nobody but its maker use it. The content goes through pipes, not over the bus.

import Gio from 'gi://Gio';
import GioUnix from 'gi://GioUnix';
import GLib from 'gi://GLib';

const SERVICE = 'org.gnome.Mutter.RemoteDesktop';
const SESSION = `${SERVICE}.Session`;
const DEADLINE_MS = 5000;

export class ManyFormats {
    /** Whether a source that Mutter announces now is this one. */
    isOffering = false;
    /** @type {string | null} The object path of the session. */
    #session = null;
    /** @type {Map<string, Uint8Array>} */
    #content = new Map();
    #subscription = Gio.DBus.session.signal_subscribe(
        SERVICE,
        SESSION,
        null,
        null,
        null,
        Gio.DBusSignalFlags.NONE,
        (_bus, _sender, path, _interface, signal, values) => {
            if (path !== this.#session) return;
            // The lock screen closes every session.
            if (signal === 'Closed') this.#session = null;
            if (signal !== 'SelectionTransfer') return;
            const [format, serial] = /** @type {[string, number]} */ (values.deepUnpack());
            this.#transfer(path, format, serial).catch(console.debug);
        },
    );

    destroy() {
        Gio.DBus.session.signal_unsubscribe(this.#subscription);
        if (this.#session) call(this.#session, SESSION, 'DisableClipboard', null).catch(console.debug);
    }

    /** Does the slow part of the first offer. */
    async prepare() {
        if (this.#session) return;
        const [reply] = await call('/org/gnome/Mutter/RemoteDesktop', SERVICE, 'CreateSession', null);
        const [session] = /** @type {[string]} */ (reply.deepUnpack());
        await call(session, SESSION, 'EnableClipboard', new GLib.Variant('(a{sv})', [{}]));
        this.#session = session;
    }

    /** @param {Map<string, Uint8Array>} content */
    async offer(content) {
        const options = {'mime-types': new GLib.Variant('as', [...content.keys()])};
        this.#content = content;
        this.isOffering = true;
        try {
            await call(this.#session ?? '/', SESSION, 'SetSelection', new GLib.Variant('(a{sv})', [options]));
        } catch (error) {
            this.#session = null;
            throw error;
        } finally {
            this.isOffering = false;
        }
    }

    /** Drops the content, once something else is on the clipboard. */
    forget() {
        if (!this.isOffering) this.#content = new Map();
    }

    /**
     * @param {string} session
     * @param {string} format
     * @param {number} serial
     */
    async #transfer(session, format, serial) {
        let isWritten = false;
        try {
            const bytes = this.#content.get(format);
            if (!bytes) return;
            const [, files] = await call(session, SESSION, 'SelectionWrite', new GLib.Variant('(u)', [serial]));
            const pipe = GioUnix.OutputStream.new(files?.steal_fds()[0] ?? -1, true);
            const source = Gio.MemoryInputStream.new_from_bytes(new GLib.Bytes(bytes));
            const flags = Gio.OutputStreamSpliceFlags.CLOSE_SOURCE | Gio.OutputStreamSpliceFlags.CLOSE_TARGET;
            /** @type {Gio.AsyncResult} */
            const result = await new Promise(resolve => {
                pipe.splice_async(source, flags, GLib.PRIORITY_DEFAULT, null, (_, end) => resolve(end));
            });
            isWritten = pipe.splice_finish(result) >= 0;
        } finally {
            await call(session, SESSION, 'SelectionWriteDone', new GLib.Variant('(ub)', [serial, isWritten]));
        }
    }
}

/**
 * @param {string} path
 * @param {string} name The interface.
 * @param {string} method
 * @param {GLib.Variant | null} values
 * @returns {Promise<[GLib.Variant, Gio.UnixFDList | null]>}
 */
async function call(path, name, method, values) {
    const [bus, flags] = [Gio.DBus.session, Gio.DBusCallFlags.NO_AUTO_START];
    /** @type {Gio.AsyncResult} */
    const result = await new Promise(resolve => {
        /** @type {Gio.AsyncReadyCallback} */
        const done = (_, end) => resolve(end);
        bus.call_with_unix_fd_list(SERVICE, path, name, method, values, null, flags, DEADLINE_MS, null, null, done);
    });
    return bus.call_with_unix_fd_list_finish(result);
}
