"""Walks the window whose title holds the argument with libatspi, and prints a JSON object for each node.

It shares no code and no rules with Deskhand. walk.rs describes the fields.
"""

import json
import re
import sys
from typing import Any

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib

# A sheet has a billion cells, which only its table interface can reach.
MOST_CHILDREN = 2000


def children(node: Any) -> list[Any]:
    count = node.get_child_count()
    found = [node.get_child_at_index(index) for index in range(count if count <= MOST_CHILDREN else 0)]
    return [child for child in found if child]


def describe(node: Any, parent: int | None) -> dict[str, object]:
    interfaces = node.get_interfaces()
    actions = range(Atspi.Action.get_n_actions(node)) if "Action" in interfaces else []
    has_text = "Text" in interfaces and node.get_role() != Atspi.Role.PASSWORD_TEXT
    size = Atspi.Component.get_extents(node, Atspi.CoordType.WINDOW) if "Component" in interfaces else None
    # GTK 4.8 calls a widget that has no name by its class, and every tab "Tab".
    name = re.sub(r"^(Gtk[A-Z]\w+|Tab)$", "", node.get_name() or "")
    return {
        "parent": parent,
        "role": node.get_role().value_nick,
        "name": name,
        "text": Atspi.Text.get_text(node, 0, Atspi.Text.get_character_count(node)) if has_text else "",
        "states": [state.value_nick for state in node.get_state_set().get_states()],
        "actions": [Atspi.Action.get_action_name(node, index) or "" for index in actions],
        "size": [size.width, size.height] if size else [0, 0],
    }


def walk(window: Any) -> None:
    pending: list[tuple[Any, int | None]] = [(window, None)]
    count = 0
    while pending:
        node, parent = pending.pop()
        try:
            description, below = describe(node, parent), children(node)
        except GLib.Error as error:
            print(f"A node could not be read: {error}", file=sys.stderr)
            continue
        print(json.dumps(description))
        pending.extend((child, count) for child in reversed(below))
        count += 1


windows = [window for app in children(Atspi.get_desktop(0)) for window in children(app)]
named = [window for window in windows if sys.argv[1] in (window.get_name() or "")]
# The widget factories give their only window no name.
walk((named or windows)[0])
