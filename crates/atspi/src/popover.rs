//! GTK 4 says that a popover lies at its parent's corner. Its own X window tells where it really is.

use deskhand_protocol::{Point, Rect, Result};

use super::app::Session;
use super::atspi::Object;
use super::walk::MAX_DEPTH;
use super::window::Frame;

/// How much a popover's margins may add to the size of its window.
const MARGINS: f64 = 32.0;

/// If the object is an open popover, how far it is from where it claims to be.
pub fn offset(
    session: &mut Session<'_>,
    frame: &Frame,
    object: &Object,
    claimed: Rect,
) -> Result<Option<Point>> {
    let excess = |popup: &&Rect| (popup.width - claimed.width).abs() + (popup.height - claimed.height).abs();
    let nearest = frame.popups.iter().min_by(|a, b| excess(a).total_cmp(&excess(b)));
    let Some(popup) = nearest.filter(|popup| excess(popup) <= MARGINS && *object != frame.object) else {
        return Ok(None);
    };
    // Of all widgets, only windows and popovers have this action.
    let is_popover = session.one(object.action_name(0))?.as_deref() == Some("default.activate");
    Ok(is_popover
        .then(|| Point::new(popup.center().x - claimed.center().x, popup.bottom() - claimed.bottom())))
}

/// The offset of the popover that an object lies in.
pub fn enclosing_offset(session: &mut Session<'_>, frame: &Frame, object: &Object) -> Result<Option<Point>> {
    let mut next = Some(object.clone()).filter(|_| !frame.popups.is_empty());
    for _ in 0..MAX_DEPTH {
        let Some(object) = next else { break };
        if let Some(extents) = session.one(object.extents(frame.origin))?
            && let Some(offset) = offset(session, frame, &object, frame.to_root(extents))?
        {
            return Ok(Some(offset));
        }
        next = session.one(object.parent())?;
    }
    Ok(None)
}
