"""A stand-in for the part of a desktop's shell with which apps register their tray icons."""

from typing import Any

from gi.repository import Gio, GLib

NAME, PATH, DAEMON = "org.kde.StatusNotifierWatcher", "/StatusNotifierWatcher", "org.freedesktop.DBus"
INTERFACE = Gio.DBusNodeInfo.new_for_xml(f"""<node><interface name="{NAME}">
  <method name="RegisterStatusNotifierItem"><arg type="s"/></method>
  <property name="RegisteredStatusNotifierItems" type="as" access="read"/>
  <property name="IsStatusNotifierHostRegistered" type="b" access="read"/>
</interface></node>""").interfaces[0]

bus = Gio.bus_get_sync(Gio.BusType.SESSION)
items: list[str] = []


def register(*call: Any) -> None:
    arguments, invocation = call[5:7]
    items.append(f"{arguments[0]}/StatusNotifierItem")
    bus.emit_signal(None, PATH, NAME, "StatusNotifierItemRegistered", arguments)
    invocation.return_value(None)


def read(*call: Any) -> Any:
    return GLib.Variant("as", items) if call[4].endswith("Items") else GLib.Variant("b", True)


bus.register_object(PATH, INTERFACE, register, read)
bus.call_sync(DAEMON, "/", DAEMON, "RequestName", GLib.Variant("(su)", (NAME, 0)), None, 0, -1)
print(flush=True)
GLib.MainLoop().run()
