// What the bridge needs of the Shell's main loop.

import GLib from 'gi://GLib';

/** Mutter makes its Wayland source while it starts, so that source has a low id. */
const LAST_EARLY_ID = 1000;
const ABOVE_ALL_PRIORITIES = -2000;

/** @type {GLib.Source | null} */
let waylandSource = null;

/**
 * A counter starts at the time, so that it goes on growing after the bridge has restarted.
 *
 * @returns {number}
 */
export function firstSerial() {
    return GLib.get_monotonic_time();
}

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function sleep(milliseconds) {
    return new Promise(resolve => {
        GLib.timeout_add(GLib.PRIORITY_DEFAULT, milliseconds, () => {
            resolve();
            return GLib.SOURCE_REMOVE;
        });
    });
}

/**
 * @param {string} name
 * @param {number} first
 * @param {number} last
 * @returns {GLib.Source | null}
 */
function findSource(name, first, last) {
    for (let id = first; id <= last; id++) {
        const source = GLib.MainContext.default().find_source_by_id(id);
        if (source?.get_name() === name) return source;
    }
    return null;
}

/**
 * The source of that name which some work adds to the main loop, if it adds one. GLib numbers sources in order.
 *
 * @param {string} name
 * @param {() => void} work
 * @returns {GLib.Source | null}
 */
export function sourceAddedBy(name, work) {
    const nextId = () => {
        const id = GLib.idle_add(GLib.PRIORITY_LOW, () => GLib.SOURCE_REMOVE);
        GLib.source_remove(id);
        return id;
    };
    const before = nextId();
    work();
    return findSource(name, before + 1, nextId() - 1);
}

/**
 * Returns a function that writes out what Mutter has for its Wayland clients. Mutter does that only when the main loop
 * prepares its Wayland source, which any more urgent source prevents.
 *
 * @returns {() => void}
 */
export function clientFlusher() {
    const source = (waylandSource ??= findSource('[mutter] Wayland events', 1, LAST_EARLY_ID));
    if (!source) throw new Error('Input to Xwayland cannot be guarded in this version of GNOME.');
    return () => {
        const priority = source.get_priority();
        source.set_priority(ABOVE_ALL_PRIORITIES);
        GLib.MainContext.default().pending();
        source.set_priority(priority);
    };
}
