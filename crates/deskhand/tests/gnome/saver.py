"""An app whose one button saves a file, through the portal's dialog where GTK_USE_PORTAL is set."""

from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib  # noqa: E402

GLib.set_prgname("saver")
from gi.repository import Gtk  # noqa: E402


def export(_: object) -> None:
    chooser = Gtk.FileChooserNative.new("Choose a name", window, Gtk.FileChooserAction.SAVE, "Save", "Cancel")
    if chooser.run() == Gtk.ResponseType.ACCEPT:
        Path(chooser.get_filename()).write_text("exported")


button = Gtk.Button(label="Export")
button.connect("clicked", export)
window = Gtk.Window(title="Saver", child=button, default_width=400, default_height=300)
window.show_all()
Gtk.main()
