"""A stand-in for logind and a screen saver, or for a portal, on the desktop's own bus.

Its argument is the bus name to take. Each line of input, `on` or `off`, locks the screen or opens a
session, or undoes that. It prints a line when it is ready, and after each change.
"""

import sys
from typing import Any

from gi.repository import Gio, GLib

NAME = sys.argv[1]
SESSION = "/org/freedesktop/login1/session/_37"
LOGIND_SESSION = "org.freedesktop.login1.Session"
INTERFACES = Gio.DBusNodeInfo.new_for_xml(f"""<node>
  <interface name="{NAME}"><method name="GetActive"><arg type="b" direction="out"/></method></interface>
  <interface name="org.freedesktop.login1.Manager">
    <method name="GetSession"><arg type="s"/><arg type="o" direction="out"/></method>
  </interface>
  <interface name="{LOGIND_SESSION}"><property name="LockedHint" type="b" access="read"/></interface>
</node>""").interfaces

bus = Gio.bus_get_sync(Gio.BusType.SESSION)
path = "/" + NAME.replace(".", "/")
is_on = False
portal_session = 0


def answer(*call: Any) -> None:
    method, invocation = call[4], call[6]
    if method == "GetActive":
        invocation.return_value(GLib.Variant("(b)", (is_on,)))
    else:
        invocation.return_value(GLib.Variant("(o)", (SESSION,)))


def report() -> None:
    """The bus has passed our signals on by the time that it answers."""
    daemon = "org.freedesktop.DBus"
    bus.call_sync(daemon, "/", daemon, "RequestName", GLib.Variant("(su)", (NAME, 0)), None, 0, -1)
    print(flush=True)


def obey(*_: object) -> bool:
    global is_on, portal_session
    is_on = sys.stdin.readline().strip() == "on"
    if "portal" in NAME and is_on:
        portal_session = bus.register_object("/org/freedesktop/portal/desktop/session/1_1/a", INTERFACES[0])
    elif "portal" in NAME:
        bus.unregister_object(portal_session)
    elif "login1" in NAME:
        change = GLib.Variant("(sa{sv}as)", (LOGIND_SESSION, {"LockedHint": GLib.Variant("b", is_on)}, []))
        bus.emit_signal(None, SESSION, "org.freedesktop.DBus.Properties", "PropertiesChanged", change)
    else:
        bus.emit_signal(None, path, NAME, "ActiveChanged", GLib.Variant("(b)", (is_on,)))
    report()
    return True


bus.register_object(path, INTERFACES[0], answer)
bus.register_object(path, INTERFACES[1], answer)
bus.register_object(SESSION, INTERFACES[2], None, lambda *_: GLib.Variant("b", is_on))
GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IOCondition.IN, obey)
report()
GLib.MainLoop().run()
