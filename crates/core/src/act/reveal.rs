//! Brings an element to where the pointer can reach it.

use std::time::Duration;

use deskhand_protocol::{Code, Error, Result, Role, Stale, State};

use super::element::{EFFECT, apply, current, read, settled, within};
use super::pointer::{Mark, wheel};
use crate::elements::{Entry, Wanted};
use crate::guard::{Expect, Guard};
use crate::platform::{Event, Node, NodeOp};

/// How often the wheel is turned towards a row, and the most notches each time.
const TURNS: usize = 12;
const MAX_NOTCHES: f64 = 500.0;
/// After this long, an element that was sent to the middle is taken to lie in a frame or a pane.
const CENTRING: Duration = Duration::from_millis(700);

/// The element with a part of it in view, and under nothing else of its window.
pub(super) fn reveal(guard: &Guard, entry: Entry) -> Result<Entry> {
    use Role::*;
    let node = guard.usable_element(&guard.patiently(|| guard.view(&Expect::Front))?, &entry)?;
    if entry.visible_part(&node).is_some() && !is_covered(guard, &entry, &node)? {
        return Ok(entry);
    }
    // The entry of a closed menu may claim a place, but nothing scrolls it into view.
    let is_folded =
        matches!(node.role, MenuItem | MenuItemCheckbox | MenuItemRadio | Option) && !entry.scrolls;
    if is_folded || node.bounds.is_none() && !node.states.has(State::Offscreen) {
        return Err(hidden());
    }
    // At the very edge of the view, a page's pinned header or footer might cover it.
    let now = match centre(guard, &entry, CENTRING)? {
        Some(middle) => uncovered(guard, middle)?,
        None => match uncovered(guard, scroll_to_edge(guard, &entry)?)? {
            // A slow page may only have been late.
            None => uncovered(guard, centre(guard, &entry, EFFECT)?.ok_or_else(covered)?)?,
            edge => edge,
        },
    };
    let now = now.ok_or_else(covered)?;
    Ok(Entry { shown_in: now.shown_in, clip: now.clip, ..entry })
}

/// The element once it is in view, if the app can scroll it to the middle and does so in time.
fn centre(guard: &Guard, entry: &Entry, time: Duration) -> Result<Option<Entry>> {
    let before = guard.call.before(&guard.dispatch.view()?, guard.seen.window.id)?;
    if !apply(guard, entry, NodeOp::ScrollToMiddle)? {
        return Ok(None);
    }
    guard.call.settle(guard.seen.window.id, before)?;
    at_rest(guard, entry, time)
}

fn scroll_to_edge(guard: &Guard, entry: &Entry) -> Result<Entry> {
    use Role::*;
    if !settled(guard, || apply(guard, entry, NodeOp::ScrollIntoView))? {
        // Among rows, the wheel does nothing but scroll.
        if !(entry.scrolls && matches!(entry.node.role, Cell | ListItem | TreeItem | Option)) {
            return Err(hidden());
        }
        wheel_to(guard, entry)?;
    }
    at_rest(guard, entry, EFFECT)?.ok_or_else(hidden)
}

fn uncovered(guard: &Guard, entry: Entry) -> Result<Option<Entry>> {
    Ok((!is_covered(guard, &entry, &entry.node)?).then_some(entry))
}

fn covered() -> Error {
    Error::stale(
        Stale::Covered,
        "Something in the window lies over the element. Look again and clear it away, or use press.",
    )
}

fn hidden() -> Error {
    Error::new(
        Code::CoordInvalid,
        "The element has no visible point. Scroll to it or open its menu, or use press.",
    )
}

fn is_covered(guard: &Guard, entry: &Entry, node: &Node) -> Result<bool> {
    let Some(part) =
        entry.visible_part(node).filter(|_| node.role.is_control() && entry.shown_in == entry.source)
    else {
        return Ok(false);
    };
    let view = guard.dispatch.view()?;
    let surface = guard.readable(&view, entry.source)?;
    let hit = guard.call.platform().accessibility.hit_test(
        surface,
        &node.handle,
        part.center(),
        &guard.element_budget(),
    )?;
    Ok(
        matches!(hit, Some(crate::platform::Hit::Other(roles)) if roles.iter().any(|role| *role != Role::Text)),
    )
}

/// One notch tells how far a notch goes.
fn wheel_to(guard: &Guard, entry: &Entry) -> Result<()> {
    let middle = entry.clip.center();
    let distance = || Ok::<_, Error>(current(guard, entry)?.bounds.ok_or_else(hidden)?.center().y - middle.y);
    let (mut left, mut notch) = (distance()?, f64::INFINITY);
    for _ in 0..TURNS {
        if left.abs() < entry.clip.height / 3.0 {
            break;
        }
        let notches = (left.abs() / notch).round().clamp(1.0, MAX_NOTCHES).copysign(left);
        settled(guard, || wheel(guard, &Mark::Point(middle), (0.0, notches * f64::from(Event::NOTCH)), &[]))?;
        let moved = left - distance()?;
        if moved == 0.0 {
            break;
        }
        (left, notch) = (left - moved, (moved / notches).abs());
    }
    Ok(())
}

/// Scrolling may glide, so the element must be found twice in one place.
fn at_rest(guard: &Guard, entry: &Entry, time: Duration) -> Result<Option<Entry>> {
    let mut last = None;
    within(guard, time, || {
        let entries = read(guard, &Wanted::ON_SCREEN)?.entries;
        let now = entries.into_iter().find(|now| now.node.handle == entry.node.handle && now.is_visible());
        let bounds = now.as_ref().and_then(|now| now.node.bounds);
        Ok(now.filter(|_| std::mem::replace(&mut last, bounds) == bounds))
    })
}
