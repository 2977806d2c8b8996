//! Changing an element, by the route that its toolkit really has.

use std::time::Duration;

use deskhand_core::platform::{NodeOp, Outcome};
use deskhand_protocol::keys::Key;
use deskhand_protocol::text::quote;
use deskhand_protocol::{Error, Point, Result, Role};

use super::app::{Session, Toolkit};
use super::atspi::{Object, Query};
use super::desktop::HeldKey;
use super::field::{self, Field};
use super::item::Item;
use super::roles::Bits;
use super::scroll;
use super::window::Frame;

/// The actions that do what a click does, best first. The first of an object's own list may be
/// anything: in a GTK 4 text view it deletes a line.
const CLICKS: &[&str] = &[
    "click",
    "press",
    "toggle",
    "check",
    "uncheck",
    "jump",
    "open",
    "select",
    "showmenu",
    "activate",
    "dodefault",
    "clickancestor",
];
const MAX_ACTIONS: i32 = 64;

pub fn apply(session: &mut Session<'_>, frame: &Frame, field: &Field<'_>, op: &NodeOp) -> Result<Outcome> {
    let (item, object) = (field.item, &field.item.object);
    let interfaces = session.one(object.interfaces())?.unwrap_or_default();
    let has = |interface: &str| interfaces.iter().any(|name| name == interface);
    match op {
        NodeOp::Press(name) => press(session, item, has("Action"), name.as_deref()),
        NodeOp::SetText(text) if has("EditableText") => field.replace(session, text),
        NodeOp::SetText(text) if session.app.toolkit == Toolkit::Chromium => field.retype(session, text),
        // Chromium accepts a number for a part of a date, and does nothing.
        NodeOp::SetNumber(_) if item.is_date_part(session.app.toolkit) => Ok(Outcome::Declined),
        NodeOp::SetNumber(number) if has("Value") => send(session, object.set_number(*number)),
        NodeOp::SetText(_) | NodeOp::SetNumber(_) | NodeOp::Choose(_) => Ok(Outcome::Declined),
        NodeOp::Select => select(session, item),
        NodeOp::Focus => field::focus(session, item),
        // Calc's view follows its cursor only when a key moves that.
        NodeOp::ScrollIntoView if item.is_in_sheet() => Ok(match send(session, object.grab_focus())? {
            Outcome::Done => {
                let nudge = field.post_keys(&[Key::Down, Key::Up], HeldKey::Nothing, session.budget);
                nudge.map_or(Outcome::Uncertain, |_| Outcome::Done)
            }
            outcome => outcome,
        }),
        NodeOp::ScrollToMiddle if session.app.toolkit == Toolkit::Chromium => {
            let left = session.one(object.extents(frame.origin))?.map_or(0.0, |extents| extents.x);
            let bounds = field.surface.bounds;
            let middle =
                Point::new(left.min(bounds.right() - bounds.width / 8.0).max(bounds.x), bounds.center().y);
            send(session, object.scroll_to(middle))
        }
        NodeOp::ScrollToMiddle => Ok(Outcome::Declined),
        NodeOp::ScrollIntoView => match send(session, object.scroll_into_view())? {
            Outcome::Declined => scroll::reveal(session, frame.origin, object),
            outcome => Ok(outcome),
        },
    }
}

pub fn send(session: &mut Session<'_>, query: Query<bool>) -> Result<Outcome> {
    Ok(match session.change(query)? {
        Some(true) => Outcome::Done,
        Some(false) => Outcome::Declined,
        None => Outcome::Uncertain,
    })
}

fn action_names(session: &mut Session<'_>, object: &Object) -> Result<Vec<String>> {
    let count = session.one(object.action_count())?.unwrap_or(0).min(MAX_ACTIONS);
    let names = session.all((0..count).map(|index| object.action_name(index)))?;
    Ok(names.into_iter().map(Option::unwrap_or_default).collect())
}

/// The named action, if the object has it.
pub fn perform(session: &mut Session<'_>, item: &Item, action: &str) -> Result<Outcome> {
    match action_names(session, &item.object)?.iter().position(|name| name == action) {
        Some(index) => send(session, item.object.act(index as i32)),
        None => Ok(Outcome::Declined),
    }
}

fn press(session: &mut Session<'_>, item: &Item, has_actions: bool, name: Option<&str>) -> Result<Outcome> {
    let names = if has_actions { action_names(session, &item.object)? } else { Vec::new() };
    let position = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    let index = match name {
        Some(name) => Some(position(name).ok_or_else(|| unknown_action(name, &names))?),
        // To activate a text field is to press Enter in it, which no click does.
        None if matches!(item.role(), Role::Textbox | Role::SpinButton) => None,
        None => CLICKS.iter().find_map(|click| position(click)),
    };
    let Some(index) = index.filter(|_| session.can_act()) else { return Ok(Outcome::Declined) };
    let outcome = send(session, item.object.act(index as i32))?;
    if outcome == Outcome::Done
        && matches!(item.role(), Role::Button | Role::Link | Role::Tab | Role::Checkbox)
        && ["Press", "click"].contains(&names[index].as_str())
    {
        await_release(session, item);
    }
    Ok(outcome)
}

/// Qt and GTK 4 show a button as down for a moment, and click it only then.
fn await_release(session: &mut Session<'_>, item: &Item) {
    let moment = match session.app.toolkit {
        Toolkit::Qt => Duration::from_millis(110),
        Toolkit::Gtk4 => Duration::from_millis(260),
        _ => return,
    };
    let budget = session.budget.at_most(moment);
    let changed =
        || Ok(session.one(item.object.bits())?.is_none_or(|bits| bits.contains(Bits::DEFUNCT)).then_some(()));
    // The press was made, whatever becomes of the wait.
    let _ = budget.poll(changed);
}

fn unknown_action(name: &str, names: &[String]) -> Error {
    let known: Vec<_> = names.iter().filter(|name| !name.is_empty()).map(|name| quote(name)).collect();
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    Error::invalid(format!("The element has no action {}. It has: {known}.", quote(name)))
}

fn select(session: &mut Session<'_>, item: &Item) -> Result<Outcome> {
    let toolkit = session.app.toolkit;
    if toolkit == Toolkit::Chromium {
        return press(session, item, true, None);
    }
    let (Some(mut parent), Some(index)) =
        (session.one(item.object.parent())?, session.one(item.object.index())?)
    else {
        return Ok(Outcome::Declined);
    };
    match item.role() {
        // The combo box, not its list, holds the choice.
        Role::Option if toolkit == Toolkit::Qt => return Ok(Outcome::Declined),
        Role::Option => parent = session.one(parent.parent())?.unwrap_or(parent),
        // To select a spreadsheet's cell would mark it and leave the cursor behind.
        Role::Cell if item.is_in_sheet() => return send(session, item.object.grab_focus()),
        Role::Cell => {
            let Some(row) = session.one(parent.row_of(index))? else { return Ok(Outcome::Declined) };
            return send(session, parent.select_row(row));
        }
        _ => {}
    }
    send(session, parent.select_child(index))
}
