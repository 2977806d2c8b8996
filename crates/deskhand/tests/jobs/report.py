"""Prints the state of each object with a given AT-SPI role, in the newest app on the bus."""

import sys
from typing import Any

from gi.repository import Gio, GLib

ACCESSIBLE = "org.a11y.atspi.Accessible"
CHECKED = 1 << 4
SLIDER, SPIN_BUTTON = 51, 52

session = Gio.bus_get_sync(Gio.BusType.SESSION)
answer = session.call_sync("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress", None, None, 0, -1)
flags = Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
bus = Gio.DBusConnection.new_for_address_sync(answer[0], flags)


def ask(target: tuple[str, str], interface: str, method: str, arguments: Any = None) -> Any:
    return bus.call_sync(*target, interface, method, arguments, None, 0, -1)[0]


owner = ask(("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"), ACCESSIBLE, "GetChildren")[-1][0]
for item in ask((owner, "/org/a11y/atspi/cache"), "org.a11y.atspi.Cache", "GetItems"):
    target, role, states = item[0], item[7], item[9][0]
    if role != int(sys.argv[1]):
        continue
    if role in (SLIDER, SPIN_BUTTON):
        value = GLib.Variant("(ss)", ("org.a11y.atspi.Value", "CurrentValue"))
        print(ask(target, "org.freedesktop.DBus.Properties", "Get", value))
    elif states & CHECKED:
        print("checked")
