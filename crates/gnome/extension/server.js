// The socket, and who may connect to it.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import {PACKAGE_VERSION} from 'resource:///org/gnome/shell/misc/config.js';

import {Client} from './client.js';

const PROTOCOL = 1;
/** A service and its watchdog need three connections each. */
const MOST_CLIENTS = 32;

/**
 * @typedef {object} Handler
 * @property {import('./client.js').Answerer} answer
 * @property {(client: Client, isLast: boolean) => void} forget
 */

export class Server {
    #service = new Gio.SocketService();
    /** @type {Set<Client>} */
    #clients = new Set();
    #path;

    /**
     * @param {string} name The name of the Wayland display.
     * @param {Handler} handler
     */
    constructor(name, handler) {
        const folder = `${GLib.get_user_runtime_dir()}/deskhand-bridge`;
        GLib.mkdir_with_parents(folder, 0o700);
        if (GLib.chmod(folder, 0o700) !== 0) throw new Error(`${folder} cannot be made private.`);
        this.#path = `${folder}/${name}.sock`;
        GLib.unlink(this.#path);
        const address = Gio.UnixSocketAddress.new(this.#path);
        this.#service.add_address(address, Gio.SocketType.STREAM, Gio.SocketProtocol.DEFAULT, null);
        this.#service.connect('incoming', (_, connection) => {
            this.#accept(connection, handler);
            return true;
        });
    }

    destroy() {
        this.#service.stop();
        this.#service.close();
        GLib.unlink(this.#path);
        for (const client of this.#clients) client.close();
    }

    /**
     * @param {Gio.SocketConnection} connection
     * @param {Handler} handler
     */
    #accept(connection, handler) {
        const isAdmitted = this.#clients.size < MOST_CLIENTS && isUnconfined(connection.get_socket());
        const client = new Client(connection, handler.answer, () => {
            if (this.#clients.delete(client)) handler.forget(client, this.#clients.size === 0);
        });
        if (isAdmitted) this.#clients.add(client);
        client.send({protocol: PROTOCOL, version: PACKAGE_VERSION, admitted: isAdmitted});
        if (!isAdmitted) client.close();
    }
}

/**
 * Whether the peer is the person's own process, outside any sandbox. Flatpak and Snap both give an app a mount
 * namespace of its own.
 *
 * @param {Gio.Socket} socket
 * @returns {boolean}
 */
function isUnconfined(socket) {
    try {
        const peer = socket.get_credentials();
        return (
            peer.get_unix_user() === new Gio.Credentials().get_unix_user() &&
            GLib.file_read_link(`/proc/${peer.get_unix_pid()}/ns/mnt`) === GLib.file_read_link('/proc/self/ns/mnt')
        );
    } catch {
        return false;
    }
}
