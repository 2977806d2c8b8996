// What GNOME Shell adds to every object, and the published types lack.
import '@girs/gobject-2.0';

declare module '@girs/gobject-2.0/gobject-2.0' {
    namespace GObject {
        interface Object {
            connectObject(signal: string, handler: (...values: any[]) => unknown, owner: object): void;
            disconnectObject(owner: object): void;
        }
    }
}
