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
    return box(Gtk.Orientation.HORIZONTAL, Gtk.Label(label=name, mnemonic_widget=widget), widget)


def button(label: str, then: Callable[[], object] = lambda: None) -> Any:
    widget = Gtk.Button(label=label)
    widget.connect("clicked", lambda _: report("clicked", label))
    widget.connect("clicked", lambda _: then())
    return widget


def paint_pad(_: Any, context: Any, *__: int) -> None:
    context.set_source_rgb(0, 200 / 255, 100 / 255)
    context.paint()


def report_pointer(pad: Any, words: str, x: float, y: float) -> None:
    report(words, x / pad.get_allocated_width(), y / pad.get_allocated_height())


def press_words(number: int, state: int) -> str:
    return f"down {'shift+' if state & Gdk.ModifierType.SHIFT_MASK else ''}{BUTTONS[number]}"


def gtk3_pad() -> Any:
    def on_press(pad: Any, event: Any) -> None:
        if event.type == Gdk.EventType.DOUBLE_BUTTON_PRESS:
            report("double")
        else:
            report_pointer(pad, press_words(event.button, event.state), event.x, event.y)

    def on_release(pad: Any, event: Any) -> None:
        report_pointer(pad, f"up {BUTTONS[event.button]}", event.x, event.y)

    pad, mask = Gtk.DrawingArea(width_request=300, height_request=100), Gdk.EventMask
    pad.add_events(mask.BUTTON_PRESS_MASK | mask.BUTTON_RELEASE_MASK)
    pad.add_events(mask.POINTER_MOTION_MASK | mask.SCROLL_MASK)
    pad.connect("draw", paint_pad)
    pad.connect("button-press-event", on_press)
    pad.connect("button-release-event", on_release)
    pad.connect("motion-notify-event", lambda _, event: report_pointer(pad, "motion", event.x, event.y))
    pad.connect("scroll-event", lambda _, event: report("wheel", event.direction.value_nick))
    return pad


def gtk4_pad() -> Any:
    def on_press(drag: Any, x: float, y: float) -> None:
        report_pointer(pad, press_words(drag.get_current_button(), drag.get_current_event_state()), x, y)

    def on_click(_: Any, count: int, *__: float) -> None:
        if count == 2:
            report("double")

    def on_release(drag: Any, right: float, down: float) -> None:
        _, x, y = drag.get_start_point()
        report_pointer(pad, f"up {BUTTONS[drag.get_current_button()]}", x + right, y + down)

    pad = Gtk.DrawingArea(width_request=300, height_request=100)
    pad.set_draw_func(paint_pad)
    drag, clicks, motion = Gtk.GestureDrag(button=0), Gtk.GestureClick(button=0), Gtk.EventControllerMotion()
    wheel = Gtk.EventControllerScroll(flags=Gtk.EventControllerScrollFlags.VERTICAL)
    drag.connect("drag-begin", on_press)
    drag.connect("drag-end", on_release)
    clicks.connect("pressed", on_click)
    motion.connect("motion", lambda _, x, y: report_pointer(pad, "motion", x, y))
    wheel.connect("scroll", lambda _, __, down: report("wheel", "down" if down > 0 else "up"))
    for controller in (drag, clicks, motion, wheel):
        pad.add_controller(controller)
    return pad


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
    pad = gtk4_pad() if IS_GTK4 else gtk3_pad()
    right = box(column, pad, holding(Gtk.ScrolledWindow(height_request=100), rows), status)
    window = Gtk.ApplicationWindow(application=app, title="Matrix form", show_menubar=True)
    holding(window, box(Gtk.Orientation.HORIZONTAL, left, right))
    (window.present if IS_GTK4 else window.show_all)()
    name.grab_focus()


GLib.set_prgname("form")
application = Gtk.Application(flags=Gio.ApplicationFlags.NON_UNIQUE)
application.connect("activate", open_window)
application.run([])
