//! Changing an element, by the route that its toolkit really has.
//!
//! An `Err` means that nothing was sent. So once a request of several parts has begun, any error, such
//! as the end of its budget, becomes [`Outcome::Uncertain`].

mod field;
mod press;
mod scroll;
mod window_keys;

use deskhand_core::platform::{NodeOp, Outcome};
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Point, Result, Role};

pub use window_keys::WindowKeys;

use crate::desktop::HeldKey;
use crate::geometry::WindowPoint;
use crate::item::Item;
use crate::reader::Reader;
use crate::toolkit::{OptionChoice, TextEntry};

/// `keys` is `None` where events cannot be addressed to a window.
pub fn apply(
    reader: &mut Reader<'_>,
    item: &Item,
    op: &NodeOp,
    keys: Option<&WindowKeys<'_>>,
) -> Result<Outcome> {
    let interfaces = reader.session.one(item.object.interfaces())?.unwrap_or_default();
    let has = |interface: &str| interfaces.iter().any(|name| name == interface);
    let posts_text = reader.profile().text_entry == TextEntry::PostedKeys;
    match op {
        NodeOp::Press(name) => {
            let actions = if has("Action") { press::actions_of(reader, item)? } else { Vec::new() };
            press::press(reader, item, &actions, name.as_deref())
        }
        NodeOp::SetText(text) if posts_text => match keys {
            Some(keys) => field::retype(reader, item, text, keys),
            None => Ok(Outcome::Declined),
        },
        NodeOp::SetText(text) if has("EditableText") => field::replace(reader, item, text, keys),
        NodeOp::SetNumber(number) if has("Value") && reader.toolkit.takes_number(item) => {
            reader.session.change(item.object.set_number(*number))
        }
        NodeOp::SetText(_) | NodeOp::SetNumber(_) | NodeOp::Choose(_) => Ok(Outcome::Declined),
        NodeOp::Select => select(reader, item),
        NodeOp::Focus => field::focus(reader, item),
        NodeOp::ScrollIntoView if item.is_in_sheet() => match keys {
            Some(keys) => move_cursor_and_view(reader, item, keys),
            None => Ok(Outcome::Declined),
        },
        NodeOp::ScrollIntoView => match reader.session.change(shown(item).scroll_into_view())? {
            Outcome::Declined => scroll::reveal(reader, &item.object),
            outcome => Ok(outcome),
        },
        NodeOp::ScrollToMiddle if item.context.in_page => scroll_to_middle(reader, item),
        NodeOp::ScrollToMiddle => Ok(Outcome::Declined),
    }
}

fn shown(item: &Item) -> &crate::bus::Object {
    item.shown_as.as_ref().unwrap_or(&item.object)
}

/// The outcome of the later parts of a request whose first part was sent.
fn after_start(rest: Result<()>) -> Outcome {
    match rest {
        Ok(()) => Outcome::Done,
        Err(error) => {
            tracing::debug!(code = ?error.code, reason = ?error.reason, "an element request ended midway");
            Outcome::Uncertain
        }
    }
}

/// A spreadsheet's view follows its cursor only when a key moves that.
fn move_cursor_and_view(reader: &mut Reader<'_>, cell: &Item, keys: &WindowKeys<'_>) -> Result<Outcome> {
    Ok(match reader.session.change(cell.object.grab_focus())? {
        Outcome::Done => {
            after_start(keys.post(&[Key::Down, Key::Up], HeldKey::Nothing, reader.session.budget).map(drop))
        }
        outcome => outcome,
    })
}

/// It stays as far to the left or right as it is, unless that is outside the window.
fn scroll_to_middle(reader: &mut Reader<'_>, item: &Item) -> Result<Outcome> {
    let (map, window) = (reader.window.map, reader.window.bounds.0);
    let units = item.context.units(&map);
    let claim = reader.session.one(shown(item).extents(map.asked_in))?;
    let left = claim.map_or(0.0, |claim| map.to_window(claim, units).0.x);
    let middle = Point::new(left.clamp(0.0, window.width * 7.0 / 8.0), window.center().y);
    reader.session.change(shown(item).scroll_to(map.to_claim(WindowPoint(middle), units)))
}

fn select(reader: &mut Reader<'_>, item: &Item) -> Result<Outcome> {
    match reader.profile().option_choice {
        OptionChoice::Action => {
            let actions = press::actions_of(reader, item)?;
            return press::press(reader, item, &actions, None);
        }
        OptionChoice::Impossible if item.role() == Role::Option => return Ok(Outcome::Declined),
        OptionChoice::Impossible | OptionChoice::SelectionOfBox => {}
    }
    let session = &mut reader.session;
    // To select a spreadsheet's cell would mark it and leave the cursor behind.
    if item.is_in_sheet() {
        return session.change(item.object.grab_focus());
    }
    let (Some(parent), Some(index)) = (session.one(item.object.parent())?, session.one(item.object.index())?)
    else {
        return Ok(Outcome::Declined);
    };
    match item.role() {
        // The combo box, not its list, holds the choice.
        Role::Option => {
            let line = session.ancestry(&parent, &reader.window.object)?;
            let roles = session.all(line.iter().map(|each| each.role()))?;
            let holder = roles.iter().position(|role| role.is_some_and(|role| role.role() == Role::Combobox));
            session.change(line[holder.unwrap_or(0)].select_child(index))
        }
        Role::Cell => match session.one(parent.row_of(index))? {
            Some(row) => session.change(parent.select_row(row)),
            None => Ok(Outcome::Declined),
        },
        _ => session.change(parent.select_child(index)),
    }
}
