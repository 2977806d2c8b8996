"""Shows a window, and copies its arguments at a key: a format, its content, and so on."""

import sys

import gi

gi.require_version("Gtk", "4.0")
gi.require_version("Gdk", "4.0")
from gi.repository import Gdk, GLib, Gtk  # noqa: E402


def copy(*_: object) -> None:
    pairs = zip(sys.argv[1::2], sys.argv[2::2], strict=True)
    formats = [Gdk.ContentProvider.new_for_bytes(name, GLib.Bytes(text.encode())) for name, text in pairs]
    window.get_clipboard().set_content(Gdk.ContentProvider.new_union(formats))


Gtk.init()
window = Gtk.Window(title="Copier")
keys = Gtk.EventControllerKey()
keys.connect("key-pressed", copy)
window.add_controller(keys)
window.present()
GLib.MainLoop().run()
