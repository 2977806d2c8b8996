"""A synthetic clipboard client on bare Xlib.

`own` fills the clipboard with several formats. It prints each target that it is asked for, and exits when
it loses the clipboard. `read TARGET...` asks for the targets in one MULTIPLE request, and prints the type,
the item size and the items of each.
"""

import sys

from Xlib import X, Xatom
from Xlib.display import Display
from Xlib.protocol.event import SelectionNotify

display = Display()
atom = display.intern_atom
window = display.screen().root.create_window(0, 0, 1, 1, 0, 0)
CLIPBOARD = atom("CLIPBOARD")
FORMATS = {
    "UTF8_STRING": ("UTF8_STRING", 8, b"Wombat"),
    "text/html": ("text/html", 8, b"<b>Wombat</b>"),
    "application/x-empty": ("application/x-empty", 8, b""),
    "application/x-numbers": ("INTEGER", 32, [1, 70000]),
}
OTHER_TARGETS = ["TARGETS", "DELETE", "SAVE_TARGETS", "application/x-refused"]


def own() -> None:
    window.set_selection_owner(CLIPBOARD, X.CurrentTime)
    display.sync()
    print(flush=True)
    while (event := display.next_event()).type != X.SelectionClear:
        if event.type != X.SelectionRequest:
            continue
        name, filled = display.get_atom_name(event.target), event.property
        print(name, flush=True)
        if name == "TARGETS":
            event.requestor.change_property(
                filled, Xatom.ATOM, 32, list(map(atom, [*FORMATS, *OTHER_TARGETS]))
            )
        elif name in FORMATS:
            kind, width, items = FORMATS[name]
            event.requestor.change_property(filled, atom(kind), width, items)
        else:
            filled = X.NONE
        fields = {key: getattr(event, key) for key in ("time", "requestor", "selection", "target")}
        event.requestor.send_event(SelectionNotify(property=filled, **fields))


def read(targets: list[str]) -> None:
    window.change_property(
        atom("LIST"), atom("ATOM_PAIR"), 32, [atom(name) for name in targets for _ in "ab"]
    )
    window.convert_selection(CLIPBOARD, atom("MULTIPLE"), atom("LIST"), X.CurrentTime)
    while display.next_event().type != X.SelectionNotify:
        pass
    for filled in window.get_full_property(atom("LIST"), X.AnyPropertyType).value[1::2]:
        if filled == X.NONE:
            print("refused")
            continue
        data = window.get_full_property(filled, X.AnyPropertyType)
        items = data.value.decode() if data.format == 8 else list(data.value)
        print(display.get_atom_name(data.property_type), data.format, items)


if sys.argv[1] == "own":
    own()
else:
    read(sys.argv[2:])
