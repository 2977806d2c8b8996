"""The matrix's form in GTK 3 or GTK 4, as the argument says. form.rs describes what it reports."""

import sys
from collections.abc import Callable
from typing import Any

import gi

IS_GTK4 = sys.argv[1] == "4"
gi.require_version("Gtk", f"{sys.argv[1]}.0")
gi.require_version("Gdk", f"{sys.argv[1]}.0")
from gi.repository import Gdk, Gio, GLib, Gtk

BUTTONS = {1: "left", 2: "middle", 3: "right"}
SIZES = ["Small", "Medium", "Large"]


def report(*words: object) -> None:
    print(*words, flush=True)


def box(orientation: Any, *children: Any) -> Any:
    container = Gtk.Box(orientation=orientation, spacing=4)
    for child in children:
        (container.append if IS_GTK4 else container.add)(child)
    return container


def holding(container: Any, child: Any) -> Any:
    (container.set_child if IS_GTK4 else container.add)(child)
    return container


def labelled(name: str, widget: Any) -> Any:
    widget.props.width_request = 200
    if IS_GTK4:
        widget.update_property([Gtk.AccessibleProperty.LABEL], [name])
    return box(Gtk.Orientation.HORIZONTAL, Gtk.Label(label=name, mnemonic_widget=widget), widget)


def button(label: str, then: Callable[[], object] = lambda: None) -> Any:
    widget = Gtk.Button(label=label)
    widget.connect("clicked", lambda _: report("clicked", label))
    widget.connect("clicked", lambda _: then())
    return widget


class Pad:
    def __init__(self) -> None:
        self.area = Gtk.DrawingArea(width_request=300, height_request=100)
        if IS_GTK4:
            self.area.set_draw_func(self.draw)
            controller = Gtk.EventControllerLegacy()
            controller.connect("event", lambda source, _: self.on_gtk4_event(source.get_current_event()))
            clicks = Gtk.GestureClick(button=0)
            clicks.connect("pressed", lambda _, count, *__: count == 2 and report("double"))
            self.area.add_controller(clicks)
            self.area.add_controller(controller)
        else:
            mask = Gdk.EventMask
            self.area.add_events(
                mask.BUTTON_PRESS_MASK | mask.BUTTON_RELEASE_MASK | mask.POINTER_MOTION_MASK | mask.SCROLL_MASK
            )
            self.area.connect("draw", self.draw)
            self.area.connect("event", lambda _, event: self.on_gtk3_event(event))

    def draw(self, _: Any, context: Any, *__: int) -> None:
        context.set_source_rgb(0, 200 / 255, 100 / 255)
        context.paint()

    def on_gtk3_event(self, event: Any) -> None:
        if event.type == Gdk.EventType.DOUBLE_BUTTON_PRESS:
            report("double")
        elif event.type == Gdk.EventType.SCROLL:
            report("wheel", event.scroll.direction.value_nick)
        else:
            _, x, y = event.get_coords()
            self.on_pointer(event.type, lambda: event.get_button()[1], x, y, event.get_state()[1])

    def on_gtk4_event(self, event: Any) -> None:
        if event.get_event_type() == Gdk.EventType.SCROLL:
            report("wheel", event.get_direction().value_nick)
            return
        _, x, y = event.get_position()
        window = self.area.get_native()
        left, top = window.get_surface_transform()
        x, y = window.translate_coordinates(self.area, x - left, y - top)
        self.on_pointer(event.get_event_type(), lambda: event.get_button(), x, y, event.get_modifier_state())

    def on_pointer(self, kind: Any, number: Callable[[], int], x: float, y: float, state: int) -> None:
        place = (x / self.area.get_allocated_width(), y / self.area.get_allocated_height())
        if kind == Gdk.EventType.MOTION_NOTIFY:
            report("motion", *place)
        elif kind == Gdk.EventType.BUTTON_PRESS:
            shift = "shift+" if state & Gdk.ModifierType.SHIFT_MASK else ""
            report("down", shift + BUTTONS[number()], *place)
        elif kind == Gdk.EventType.BUTTON_RELEASE:
            report("up", BUTTONS[number()], *place)


def select() -> Any:
    if IS_GTK4:
        sizes = Gtk.DropDown.new_from_strings(SIZES)
        sizes.connect("notify::selected", lambda *_: report("size", SIZES[sizes.get_selected()]))
        return sizes
    sizes = Gtk.ComboBoxText()
    for size in SIZES:
        sizes.append_text(size)
    sizes.set_active(0)
    sizes.connect("changed", lambda _: report("size", sizes.get_active_text()))
    return sizes


def add_actions(app: Any) -> None:
    for name, line in [("export", "menu Export"), ("chord", "key ctrl+m")]:
        action = Gio.SimpleAction(name=name)
        action.connect("activate", lambda _, __, line=line: report(line))
        app.add_action(action)
    app.set_accels_for_action("app.chord", ["<Control>m"])
    entries, bar = Gio.Menu(), Gio.Menu()
    entries.append("Export", "app.export")
    bar.append_submenu("Order", entries)
    app.set_menubar(bar)


def open_window(app: Any) -> None:
    add_actions(app)
    name, urgent, status = Gtk.Entry(), Gtk.CheckButton(label="Urgent"), Gtk.Label(label="Waiting")
    volume = Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 100, 1)
    name.connect("changed", lambda _: report("name", name.get_text()))
    urgent.connect("toggled", lambda _: report("urgent", str(urgent.get_active()).lower()))
    volume.connect("value-changed", lambda _: report("volume", round(volume.get_value())))
    start = button("Start", lambda: GLib.timeout_add(300, status.set_label, "Finished"))
    column = Gtk.Orientation.VERTICAL
    rows = box(column, *(button(f"Row {number}") for number in range(1, 21)))
    fields = [labelled("Name", name), labelled("Size", select()), labelled("Volume", volume)]
    left = box(column, *fields, urgent, button("Apply"), start)
    right = box(column, Pad().area, holding(Gtk.ScrolledWindow(height_request=100), rows), status)
    window = Gtk.ApplicationWindow(application=app, title="Matrix form", show_menubar=True)
    holding(window, box(Gtk.Orientation.HORIZONTAL, left, right))
    (window.present if IS_GTK4 else window.show_all)()
    name.grab_focus()


GLib.set_prgname("form")
application = Gtk.Application(flags=Gio.ApplicationFlags.NON_UNIQUE)
application.connect("activate", open_window)
application.run([])
