// One connection. It never waits for its peer, except in `hold`, and its buffers are bounded.

import GLib from 'gi://GLib';
import Gio from 'gi://Gio';

const NEWLINE = 10;
const CHUNK = 256 * 1024;
const LONGEST_LINE = 1024 * 1024;
export const LARGEST_PAYLOAD = 256 * 1024 * 1024;
/** A client with more unread messages or unanswered requests than this is stuck, and is disconnected. */
const MOST_UNREAD = 4096;
const MOST_UNANSWERED = 256;

/**
 * @typedef {{id: number, op: string, bytes?: number} & Record<string, any>} Request
 * @typedef {{payload?: Uint8Array, afterwards?: () => void} & Record<string, unknown>} Reply
 * @typedef {(request: Request, bytes: Uint8Array, client: Client) => Reply | Promise<Reply>} Answerer
 */

export class Client {
    #connection;
    #socket;
    #answer;
    #onClosed;
    #reading;
    /** @type {GLib.Source | null} */
    #writing = null;
    /** @type {Uint8Array[]} */
    #unsent = [];
    /** @type {Uint8Array} The start of a line. */
    #line = new Uint8Array();
    /** @type {{request: Request, bytes: Uint8Array, filled: number} | null} A request whose payload is arriving. */
    #incoming = null;
    #unanswered = 0;

    /**
     * @param {Gio.SocketConnection} connection
     * @param {Answerer} answer
     * @param {() => void} onClosed
     */
    constructor(connection, answer, onClosed) {
        this.#connection = connection;
        this.#socket = connection.get_socket();
        this.#answer = answer;
        this.#onClosed = onClosed;
        this.#socket.set_blocking(false);
        this.#reading = this.#when(connection.get_input_stream(), () => this.#read());
    }

    get isClosed() {
        return this.#socket.is_closed();
    }

    close() {
        if (this.isClosed) return;
        this.#reading.destroy();
        this.#writing?.destroy();
        this.#unsent = [];
        this.#incoming = null;
        this.#connection.close(null);
        this.#onClosed();
    }

    /**
     * @param {Record<string, unknown>} message
     * @param {Uint8Array} [payload]
     */
    send(message, payload) {
        if (this.isClosed) return;
        // JSON would spell half a surrogate pair as an escape, which strict parsers refuse.
        const line = JSON.stringify({...message, bytes: payload?.length}, (_, value) =>
            typeof value === 'string' ? value.toWellFormed() : value,
        );
        this.#unsent.push(new TextEncoder().encode(`${line}\n`));
        if (payload?.length) this.#unsent.push(payload);
        const size = this.#unsent.reduce((sum, piece) => sum + piece.length, 0);
        if (this.#unsent.length > MOST_UNREAD || size > 2 * LARGEST_PAYLOAD) this.close();
        else if (!this.#writing) this.#orClose(() => this.#write());
    }

    /**
     * Holds the whole Shell still until this client sends something or goes. Returns whether it did so in time.
     *
     * @param {number} milliseconds
     * @returns {boolean}
     */
    hold(milliseconds) {
        try {
            return this.#socket.condition_timed_wait(GLib.IOCondition.IN, milliseconds * 1000, null);
        } catch {
            return false;
        }
    }

    /**
     * @param {Gio.InputStream | Gio.OutputStream} stream The work runs whenever this is ready.
     * @param {() => void} work
     * @returns {GLib.Source}
     */
    #when(stream, work) {
        const source = /** @type {Gio.PollableInputStream} */ (stream).create_source(null);
        source.set_callback(() => {
            this.#orClose(work);
            return GLib.SOURCE_CONTINUE;
        });
        source.attach(null);
        return source;
    }

    /** @param {() => void} work It fails when the peer has gone, or does not speak the protocol. */
    #orClose(work) {
        try {
            work();
        } catch (error) {
            if (!wouldBlock(error)) this.close();
        }
    }

    #write() {
        try {
            while (this.#unsent.length > 0) {
                const piece = this.#unsent[0];
                const count = this.#socket.send(piece.subarray(0, CHUNK), null);
                if (count === piece.length) this.#unsent.shift();
                else this.#unsent[0] = piece.subarray(count);
            }
            this.#writing?.destroy();
            this.#writing = null;
        } catch (error) {
            if (!wouldBlock(error)) throw error;
            this.#writing ??= this.#when(this.#connection.get_output_stream(), () => this.#write());
        }
    }

    #read() {
        let rest = this.#socket.receive_bytes(this.#incoming ? CHUNK : 4096, 0, null).toArray();
        if (rest.length === 0) this.close();
        while (rest.length > 0 && !this.isClosed) {
            rest = this.#incoming ? this.#takePayload(this.#incoming, rest) : this.#takeLine(rest);
            const incoming = this.#incoming;
            if (incoming && incoming.filled === incoming.bytes.length) {
                this.#incoming = null;
                this.#serve(incoming.request, incoming.bytes);
            }
        }
    }

    /**
     * @param {Uint8Array} data
     * @returns {Uint8Array} What follows the line.
     */
    #takeLine(data) {
        const end = data.indexOf(NEWLINE) + 1 || data.length;
        const line = new Uint8Array(this.#line.length + end);
        line.set(this.#line);
        line.set(data.subarray(0, end), this.#line.length);
        if (line.length > LONGEST_LINE) throw new Error('The line is too long.');
        this.#line = line;
        if (line.at(-1) === NEWLINE) {
            this.#line = new Uint8Array();
            const request = JSON.parse(new TextDecoder().decode(line));
            const size = Number(request.bytes ?? 0);
            if (size > LARGEST_PAYLOAD) throw new Error('The payload is too large.');
            this.#incoming = {request, bytes: new Uint8Array(size), filled: 0};
        }
        return data.subarray(end);
    }

    /**
     * @param {{bytes: Uint8Array, filled: number}} incoming
     * @param {Uint8Array} data
     * @returns {Uint8Array} What follows the payload.
     */
    #takePayload(incoming, data) {
        const part = data.subarray(0, incoming.bytes.length - incoming.filled);
        incoming.bytes.set(part, incoming.filled);
        incoming.filled += part.length;
        return data.subarray(part.length);
    }

    /**
     * A request that needs no waiting is answered within the same turn of the main loop.
     *
     * @param {Request} request
     * @param {Uint8Array} bytes
     */
    #serve(request, bytes) {
        if (++this.#unanswered > MOST_UNANSWERED) throw new Error('Too many requests are waiting.');
        /** @param {Reply} reply */
        const finish = ({payload, afterwards, ...result}) => {
            this.#unanswered--;
            this.send({id: request.id, ...result}, payload);
            afterwards?.();
        };
        /** @param {unknown} error */
        const fail = error => finish({error: /** @type {Error} */ (error).message});
        let reply;
        try {
            reply = this.#answer(request, bytes, this);
        } catch (error) {
            fail(error);
            return;
        }
        if (reply instanceof Promise) reply.then(finish, fail);
        else finish(reply);
    }
}

/**
 * @param {unknown} error
 * @returns {boolean}
 */
function wouldBlock(error) {
    const codes = [Gio.IOErrorEnum.WOULD_BLOCK, Gio.IOErrorEnum.TIMED_OUT];
    return error instanceof GLib.Error && codes.some(code => error.matches(Gio.io_error_quark(), code));
}
