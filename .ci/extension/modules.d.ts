// The modules that the extension uses, and the published types lack.

declare module 'gi://GioUnix' {
    import Gio from 'gi://Gio';

    const GioUnix: {OutputStream: {'new': (descriptor: number, shouldClose: boolean) => Gio.OutputStream}};
    export default GioUnix;
}

// It is private to the Shell, and differs between its versions.
declare module 'resource:///org/gnome/shell/misc/keyboardManager.js' {
    export function getKeyboardManager(): any;
}
