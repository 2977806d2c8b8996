//! The first facts about an object: its states, its role, its name and its place.

use atspi_common::CoordType;
use deskhand_protocol::{Point, Rect, Result, Role};

use crate::bus::Object;
use crate::geometry::WindowRect;
use crate::item::Item;
use crate::reader::Reader;
use crate::toolkit::Toolkit;
use crate::vocabulary::{AtspiRole, AtspiState, RoleCode};

pub fn states_and_roles(reader: &mut Reader<'_>, items: &mut [&mut Item]) -> Result<()> {
    let toolkit = reader.toolkit;
    reader.session.fill(items, |item| Some(item.object.states()), |item, states| item.states = states)?;
    reader.session.fill(items, |item| Some(item.object.role()), |item, role| set_role(toolkit, item, role))
}

/// The item must have its states.
pub fn set_role(toolkit: &dyn Toolkit, item: &mut Item, role: RoleCode) {
    item.set_role(role);
    item.context.in_page |= toolkit.profile().is_browser && item.atspi_role == AtspiRole::DocumentWeb;
    toolkit.normalize(item);
}

pub fn names(reader: &mut Reader<'_>, items: &mut [&mut Item]) -> Result<()> {
    let toolkit = reader.toolkit;
    let may_have_name = |item: &Item| item.atspi_role != AtspiRole::Filler && toolkit.may_ask_name(item);
    reader.session.fill(
        items,
        |item| may_have_name(item).then(|| item.object.name()),
        |item, name| set_name(toolkit, item, name),
    )
}

/// A run of text keeps the space at its ends, which may join it to the next.
pub fn set_name(toolkit: &dyn Toolkit, item: &mut Item, name: String) {
    let name = toolkit.clean_name(item, name);
    item.name = if item.own_role == Role::Text { name } else { name.trim().to_owned() };
}

/// Reads the places of the items that have none yet.
pub fn places(reader: &mut Reader<'_>, items: &mut [&mut Item]) -> Result<()> {
    let map = reader.window.map;
    let mut claims: Vec<(&mut Item, Option<Rect>)> =
        items.iter_mut().filter(|item| item.bounds.is_none()).map(|item| (&mut **item, None)).collect();
    reader.session.fill(
        &mut claims,
        |(item, _)| Some(item.shown_object().extents(map.asked_in)),
        |(_, claim), extents| *claim = Some(extents),
    )?;
    reader.toolkit.correct_claims(&mut reader.session, &mut claims)?;
    if let Some(misplaced) = map.misplaced {
        let lower = |claim: &mut Option<Rect>| *claim = claim.map(|claim| claim.translate(0.0, misplaced.by));
        // A sheet's cells are too many to ask, and the app draws them all.
        claims.iter_mut().filter(|(item, _)| item.is_in_sheet()).for_each(|(_, claim)| lower(claim));
        reader.session.fill(
            &mut claims,
            |(item, _)| (!item.is_in_sheet()).then(|| item.object.extents(CoordType::Window)),
            |(_, claim), within| {
                if claim.is_some_and(|claim| claim.y - within.y == misplaced.window_top) {
                    lower(claim);
                }
            },
        )?;
    }
    for (item, claim) in claims {
        item.bounds = claim.map(|claim| map.to_window(claim, item.context.units(&map)).shifted(item.offset));
    }
    Ok(())
}

/// Moves an open popup to where it really is, and tells whether the item is one.
pub fn follow_popup(reader: &mut Reader<'_>, item: &mut Item) -> Result<bool> {
    if reader.window.popups.is_empty() {
        return Ok(false);
    }
    let Some(shift) = reader.toolkit.popup_offset(&mut reader.session, &reader.window, item)? else {
        return Ok(false);
    };
    item.bounds = item.bounds.map(|bounds| bounds.shifted(shift));
    item.offset = Point::new(item.offset.x + shift.x, item.offset.y + shift.y);
    Ok(true)
}

/// A page may keep a check box out of sight, and draw its label in its stead. A click on that label
/// works the box, so the box is given the label's place.
pub fn styled_toggles(reader: &mut Reader<'_>, items: &mut [&mut Item]) -> Result<()> {
    /// Nobody can click a box that is no larger than this.
    const TINY: f64 = 4.0;
    let is_toggle = |item: &Item| {
        item.context.in_page && matches!(item.role(), Role::Checkbox | Role::Radio | Role::Switch)
    };
    let mut toggles: Vec<_> =
        items.iter_mut().filter(|item| is_toggle(item)).map(|item| &mut **item).collect();
    let mut showing: Vec<_> =
        toggles.iter_mut().filter(|item| item.has(AtspiState::Showing)).map(|item| &mut **item).collect();
    places(reader, &mut showing)?;
    let is_clickable = |WindowRect(bounds): WindowRect| bounds.width.min(bounds.height) > TINY;
    toggles.retain(|item| !item.bounds.is_some_and(is_clickable));

    let mut labels: Vec<(&mut Item, Option<Object>)> = toggles.into_iter().map(|item| (item, None)).collect();
    let session = &mut reader.session;
    session.fill(
        &mut labels,
        |(item, _)| Some(item.object.label()),
        |(_, label), found| *label = Some(found),
    )?;
    // A label without words has no relation to the box that it holds.
    session.fill(
        &mut labels,
        |(item, label)| {
            (label.is_none() && item.context.parent_role == Role::Text).then(|| item.object.parent())
        },
        |(_, label), parent| *label = Some(parent),
    )?;
    session.fill(
        &mut labels,
        |(_, label)| label.as_ref().map(Object::states),
        |(item, label), states| {
            if states.contains(AtspiState::Showing) {
                item.states.insert(AtspiState::Showing | AtspiState::Visible);
                (item.shown_as, item.bounds) = (label.take(), None);
            }
        },
    )
}
