// The person's keyboard and mouse, played through Mutter's RemoteDesktop API, and their display settings.
import Clutter from 'gi://Clutter';
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

Gio._promisify(Gio.DBusConnection.prototype, 'call');

const REMOTE = 'org.gnome.Mutter.RemoteDesktop';
const DISPLAYS = 'org.gnome.Mutter.DisplayConfig';
const SHIFT = 0xffe1;
/** The kernel's codes of the left, middle and right buttons. */
const BUTTONS = {1: 0x110, 2: 0x112, 3: 0x111};
/** An input method takes some keys before the probe can see them, so the wait for an event ends after this long. */
const LONGEST_WAIT_MS = 250;
const {KEY_PRESS, KEY_RELEASE, BUTTON_PRESS, BUTTON_RELEASE, MOTION} = Clutter.EventType;

async function call(name, path, method, signature = '', ...values) {
    const dot = method.lastIndexOf('.');
    const parameters = new GLib.Variant(`(${signature})`, values);
    const reply = await Gio.DBus.session.call(
        name, path, method.slice(0, dot), method.slice(dot + 1), parameters, null, Gio.DBusCallFlags.NONE, -1, null);
    return reply.recursiveUnpack();
}

export class Person {
    /** Each key and button that is down, whoever pressed it. */
    held = new Set();
    #awaited = new Set();
    #session;

    /** Apps get a keyboard and a pointer only once each has been used. */
    async sitDown() {
        this.#watch();
        [this.#session] = await call(REMOTE, '/org/gnome/Mutter/RemoteDesktop', `${REMOTE}.CreateSession`);
        await call(REMOTE, this.#session, `${REMOTE}.Session.Start`);
        await this.key(SHIFT, true);
        await this.key(SHIFT, false);
        await this.move(global.stage.width - 10, global.stage.height - 10);
    }

    key(keysym, isDown) {
        return this.#send(isDown ? KEY_PRESS : KEY_RELEASE, 'KeyboardKeysym', 'ub', keysym, isDown);
    }

    button(button, isDown) {
        return this.#send(isDown ? BUTTON_PRESS : BUTTON_RELEASE, 'PointerButton', 'ib', BUTTONS[button], isDown);
    }

    move(x, y) {
        const [fromX, fromY] = global.get_pointer();
        return this.#send(MOTION, 'PointerMotionRelative', 'dd', x - fromX, y - fromY);
    }

    /** Gives every monitor the supported scale that is nearest to this one, and lays them side by side. */
    async setScale(wanted) {
        const path = '/org/gnome/Mutter/DisplayConfig';
        const [serial, monitors] = await call(DISPLAYS, path, `${DISPLAYS}.GetCurrentState`);
        let right = 0;
        const layout = monitors.map(([[connector], [[mode, width, , , , scales]]], index) => {
            const [scale] = scales.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
            const left = right;
            right += Math.round(width / scale);
            return [left, 0, scale, 0, index === 0, [[connector, mode, {}]]];
        });
        const temporary = 1;
        await call(DISPLAYS, path, `${DISPLAYS}.ApplyMonitorsConfig`, 'uua(iiduba(ssa{sv}))a{sv}', serial, temporary, layout, {});
    }

    /** Returns once the Shell has handled the event. */
    async #send(type, method, signature, ...values) {
        const waiter = {type};
        const handled = new Promise(resolve => {
            waiter.resolve = resolve;
        });
        this.#awaited.add(waiter);
        await call(REMOTE, this.#session, `${REMOTE}.Session.Notify${method}`, signature, ...values);
        GLib.timeout_add(GLib.PRIORITY_DEFAULT_IDLE, LONGEST_WAIT_MS, () => waiter.resolve());
        await handled;
        this.#awaited.delete(waiter);
    }

    /** This one-shot watch is the only hook that sees the events which go to apps. */
    #watch() {
        global.backend.get_core_idle_monitor().add_user_active_watch(() => {
            this.#watch();
            const event = Clutter.get_current_event();
            if (event) {
                this.#note(event);
            }
        });
    }

    #note(event) {
        const type = event.type();
        const isKey = type === KEY_PRESS || type === KEY_RELEASE;
        const name = () => isKey ? `key ${event.get_key_code()}` : `button ${event.get_button()}`;
        if (type === KEY_PRESS || type === BUTTON_PRESS) {
            this.held.add(name());
        } else if (type === KEY_RELEASE || type === BUTTON_RELEASE) {
            this.held.delete(name());
        }
        for (const waiter of this.#awaited) {
            if (waiter.type === type) {
                waiter.resolve();
            }
        }
    }
}
