//! Scrolling a web page, and the boxes and frames in it.

use atspi_common::ScrollType;
use deskhand_core::platform::{Hit, Outcome};
use deskhand_protocol::{Point, Result};

use super::outcome::after_start;
use crate::geometry::{WindowPoint, WindowRect};
use crate::item::Item;
use crate::read;
use crate::reader::Reader;
use crate::timing::PAGE_SCROLL;

/// How far, and how often, an element is moved down from under a pinned header.
const NUDGE: f64 = 36.0;
const MOST_NUDGES: usize = 4;

/// It stays as far to the left or right as it is, unless that is outside the window.
pub fn scroll_to_middle(reader: &mut Reader<'_>, item: &Item) -> Result<Outcome> {
    let window = reader.window.bounds.0;
    let left = place(reader, item)?.map_or(0.0, |place| place.0.x);
    scroll_to(reader, item, Point::new(left.clamp(0.0, window.width * 7.0 / 8.0), window.center().y))
}

/// An outer box may clip the lower part of the box that holds the element, so the element goes to the top of
/// each. From there it is moved down until it is out from under any pinned header.
pub fn scroll_into_view(reader: &mut Reader<'_>, item: &Item) -> Result<Outcome> {
    let before = place(reader, item)?;
    match reader.session.change(item.shown_object().scroll_into_view(ScrollType::TopLeft))? {
        Outcome::Done => Ok(after_start(leave_header(reader, item, before))),
        outcome => Ok(outcome),
    }
}

fn leave_header(reader: &mut Reader<'_>, item: &Item, mut before: Option<WindowRect>) -> Result<()> {
    for _ in 0..MOST_NUDGES {
        let Some(now) = place_after_scrolling(reader, item, before)? else { break };
        let hit = read::hit_test(reader, &item.target(), now.center())?;
        if !matches!(hit, Some(Hit::Other(_))) {
            break;
        }
        scroll_to(reader, item, Point::new(now.0.x, now.0.y + NUDGE * reader.window.map.scale))?;
        before = Some(now);
    }
    Ok(())
}

/// The browser learns of a scroll a moment later, and of one that moved nothing it never does.
fn place_after_scrolling(
    reader: &mut Reader<'_>,
    item: &Item,
    before: Option<WindowRect>,
) -> Result<Option<WindowRect>> {
    let moved = reader.session.budget.poll_for(PAGE_SCROLL, || {
        reader.toolkit.refresh(&mut reader.session, &reader.window.object)?;
        Ok(place(reader, item)?.filter(|now| Some(*now) != before))
    })?;
    Ok(moved.or(before))
}

fn place(reader: &mut Reader<'_>, item: &Item) -> Result<Option<WindowRect>> {
    let map = reader.window.map;
    let claim = reader.session.one(item.shown_object().extents(map.asked_in))?;
    Ok(claim.map(|claim| map.to_window(claim, item.context.units(&map))))
}

/// The innermost box that can do so scrolls first.
fn scroll_to(reader: &mut Reader<'_>, item: &Item, corner: Point) -> Result<Outcome> {
    let map = reader.window.map;
    let claim = map.to_claim(WindowPoint(corner), reader.point_units(item.context));
    reader.session.change(item.shown_object().scroll_to(claim))
}
