// What GNOME Shell adds to every object and to its own modules, and the published types lack.
import '@girs/gnome-shell/ui/status/keyboard';
import '@girs/gobject-2.0';

declare module '@girs/gobject-2.0/gobject-2.0' {
    namespace GObject {
        interface Object {
            connectObject(signal: string, handler: (...values: any[]) => unknown, owner: object): void;
            disconnectObject(owner: object): void;
        }
    }
}

declare module '@girs/gnome-shell/ui/status/keyboard' {
    export function getInputSourceManager(): {currentSource: {type: string} | null};
}
