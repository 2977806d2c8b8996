// The state of the keyboard, and borrowing keys for symbols that the person's layout lacks.

import GLib from 'gi://GLib';
import Meta from 'gi://Meta';
import {getKeyboardManager} from 'resource:///org/gnome/shell/misc/keyboardManager.js';
import {getInputSourceManager} from 'resource:///org/gnome/shell/ui/status/keyboard.js';

import {firstSerial} from './main_loop.js';

/** @import {Client} from './client.js' */

/** The name of the layout that is made here. */
const LAYOUT = 'deskhand';
const MOST_KEYS = 64;

export class Keymap {
    /** It changes whenever the keymap does. */
    #serial = firstSerial();
    /** @type {Client | null} */
    #borrower = null;
    #isSwitching = false;

    constructor() {
        global.backend.connectObject('keymap-changed', () => this.#noteChange(), this);
    }

    destroy() {
        global.backend.disconnectObject(this);
    }

    /** @returns {object} */
    describe() {
        const keymap = global.stage.context.get_backend().get_default_seat().get_keymap();
        return {
            keymap: this.#serial,
            group: this.#borrower ? 0 : (getKeyboardManager().currentLayout?.groupIndex ?? 0),
            caps_lock: keymap.get_caps_lock_state(),
            num_lock: keymap.get_num_lock_state(),
            composing: getInputSourceManager().currentSource?.type === 'ibus',
        };
    }

    /**
     * @param {number} code
     * @param {number} modifiers
     * @returns {{shortcut: boolean}}
     */
    isShortcut(code, modifiers) {
        const action = global.display.get_keybinding_action(code + 8, modifiers);
        // Control passes on to the app, even where it also shows the pointer's place.
        return {shortcut: action !== Meta.KeyBindingAction.NONE && action !== Meta.KeyBindingAction.LOCATE_POINTER_KEY};
    }

    /**
     * Puts symbols on the third level of some keys. The first two stay as they are, so the person can go on typing.
     *
     * @param {Client} client
     * @param {{name: string, symbol: number}[]} keys
     * @returns {Promise<{}>}
     */
    async borrow(client, keys) {
        const isValid = keys.every(key => /^[A-Z0-9]{4}$/.test(key.name) && Number.isInteger(key.symbol));
        if (!isValid || keys.length > MOST_KEYS) throw new Error('The keys are not valid.');
        const manager = getKeyboardManager();
        const {layout, variant} = manager.currentLayout ?? {layout: 'us', variant: ''};
        // With this type, Caps Lock does not change the symbol.
        const lines = keys.map(({name, symbol}) => {
            const hex = `0x${symbol.toString(16)}`;
            return `key <${name}> {type[Group1]="FOUR_LEVEL_ALPHABETIC", [NoSymbol, NoSymbol, ${hex}, ${hex}]};`;
        });
        const base = variant ? `${layout}(${variant})` : layout;
        // Mutter takes a keymap only by name, and this is the one folder of the person's in which it looks.
        const folder = `${GLib.get_user_config_dir()}/xkb/symbols`;
        GLib.mkdir_with_parents(folder, 0o700);
        const text = `default xkb_symbols "basic" {include "${base}"\n${lines.join('\n')}};`;
        const [path, bytes] = [`${folder}/${LAYOUT}`, new TextEncoder().encode(text)];
        GLib.file_set_contents_full(path, bytes, GLib.FileSetContentsFlags.NONE, 0o600);
        this.#borrower = client;
        try {
            const {model, options} = manager._currentKeymap ?? {model: 'pc105', options: ''};
            await this.#switchTo({model, options, layouts: LAYOUT, variants: ''}, 0);
        } finally {
            GLib.unlink(path);
        }
        return {};
    }

    /**
     * @param {Client} client
     * @returns {Promise<{}>}
     */
    async giveBack(client) {
        if (this.#borrower !== client) return {};
        this.#borrower = null;
        const manager = getKeyboardManager();
        const names = manager._currentKeymap;
        if (names) await this.#switchTo(names, manager.currentLayout?.groupIndex ?? 0);
        return {};
    }

    /** When the person has chosen another keymap, nothing is borrowed any more. */
    #noteChange() {
        this.#serial++;
        if (!this.#isSwitching) this.#borrower = null;
    }

    /**
     * @param {{model: string, options: string, layouts: string, variants: string}} names
     * @param {number} group
     */
    async #switchTo({model, options, layouts, variants}, group) {
        /** @type {any} Its methods differ among versions. */
        const backend = global.backend;
        this.#isSwitching = true;
        try {
            if (backend.set_keymap) {
                backend.set_keymap(layouts, variants, options, model);
                backend.lock_layout_group(group);
            } else if (!('KeymapDescription' in Meta)) {
                await backend.set_keymap_async(layouts, variants, options, model, null);
                await backend.set_keymap_layout_group_async(group, null);
            } else {
                await backend.set_keymap_async(describeKeymap(model, layouts, variants, options), group, null);
            }
        } finally {
            this.#isSwitching = false;
        }
    }
}

/**
 * Since GNOME 50, the Shell shows a keymap's names, and knows its own keymap by this object.
 *
 * @param {string} model
 * @param {string} layouts
 * @param {string} variants
 * @param {string} options
 * @returns {unknown}
 */
function describeKeymap(model, layouts, variants, options) {
    const manager = getKeyboardManager();
    if (layouts !== LAYOUT) return manager._ourKeymapDescription;
    const {displayName = '', shortName = ''} = manager.currentLayout ?? {};
    const {KeymapDescription} = /** @type {any} */ (Meta);
    return KeymapDescription.new_from_rules(model, layouts, variants, options, [displayName], [shortName]);
}
