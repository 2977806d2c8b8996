//! Check boxes, switches and radio buttons, and the boxes that are drawn in rows.

use deskhand_protocol::{Error, Rect, Result, Role, State};

use super::outcome::{await_node, confirm};
use crate::act::{element, reveal};
use crate::elements::Entry;
use crate::guard::Guard;
use crate::platform::Node;

pub(super) fn set(guard: &Guard, entry: &Entry, text: &str) -> Result<()> {
    let wanted = match text.to_lowercase().as_str() {
        "true" | "1" | "on" | "checked" => true,
        "false" | "0" | "off" | "unchecked" => false,
        _ => return Err(Error::invalid(format!("A {} takes true or false.", entry.node.role.as_str()))),
    };
    let state = |node: &Node| (node.states.has(State::Checked), node.states.has(State::Mixed));
    let before = state(&guard.current(entry)?);
    if before == (wanted, false) {
        return Ok(());
    }
    if !wanted && matches!(entry.node.role, Role::Radio | Role::MenuItemRadio) {
        return Err(Error::invalid("A radio button is turned off by setting another of its group."));
    }
    flip(guard, entry)?;
    // From the mixed state, one press may lead either way.
    if before.1
        && await_node(guard, entry, |node| state(node) != before)?
            .is_some_and(|now| state(&now) != before && state(&now).0 != wanted)
    {
        flip(guard, entry)?;
    }
    confirm(guard, entry, |node| state(node).0 == wanted)
}

fn flip(guard: &Guard, entry: &Entry) -> Result<()> {
    if !matches!(entry.node.role, Role::Cell | Role::ListItem | Role::TreeItem) {
        return element::press(guard, entry, None);
    }
    // A row's own box is no element, and the row's action only selects it. The box is drawn at its start.
    element::require_front(guard)?;
    let row = reveal::reveal(guard, entry.clone())?;
    let bounds = guard.current(&row)?.bounds.unwrap_or_default();
    let start = Rect { width: bounds.height.min(bounds.width), ..bounds };
    element::click(guard, &Entry { clip: row.clip.intersection(&start).ok_or_else(reveal::covered)?, ..row })
}
