"""A synthetic GTK 3 app with a tree of check boxes and a long text. Its title tells what was last chosen."""

from typing import Any

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib  # noqa: E402

GLib.set_prgname("sample")
from gi.repository import Gtk  # noqa: E402

window = Gtk.Window(title="Sample", default_width=300, default_height=400)
store = Gtk.ListStore(bool, str)
for name in ["Apples", "Pears"]:
    store.append([False, name])


def toggle(_: Any, path: str) -> None:
    store[path][0] = not store[path][0]
    window.set_title(f"{store[path][1]}={store[path][0]}")


box, label = Gtk.CellRendererToggle(), Gtk.CellRendererText()
box.connect("toggled", toggle)
column = Gtk.TreeViewColumn("Fruit")
column.pack_start(box, False)
column.pack_start(label, True)
column.add_attribute(box, "active", 0)
column.add_attribute(label, "text", 1)
tree = Gtk.TreeView(model=store)
tree.append_column(column)


def tell_selection(selection: Any) -> None:
    _, row = selection.get_selected()
    # A click on a box selects its row too.
    if row and "=" not in window.get_title():
        window.set_title(f"selected {store[row][1]}")


tree.get_selection().connect("changed", tell_selection)

log = Gtk.TextView(wrap_mode=Gtk.WrapMode.WORD)
log.get_buffer().set_text("word " * 500 + "Status: uploading")
finish = Gtk.Button(label="Finish")
finish.connect("clicked", lambda _: log.get_buffer().set_text("word " * 500 + "Status: done"))
scrolled = Gtk.ScrolledWindow(vexpand=True)
scrolled.add(log)

log.connect("button-press-event", lambda *_: window.set_title("in the text"))

encodings = Gtk.ListStore(str)
for number in range(12):
    encodings.append([f"Code {number}"])
choices = Gtk.TreeView(model=encodings, headers_visible=False)
choices.append_column(Gtk.TreeViewColumn("", Gtk.CellRendererText(), text=0))
choices.show()
encoding = Gtk.Button(label="Encoding")
popover = Gtk.Popover(relative_to=encoding, modal=False, child=choices)
encoding.connect("clicked", lambda _: popover.show())

parts = Gtk.Box(orientation=1)
for part in [tree, finish, scrolled, encoding]:
    parts.add(part)
window.add(parts)
window.show_all()
Gtk.main()
