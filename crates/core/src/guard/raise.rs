//! Brings exactly one window to the front, and sees that it is there.

use deskhand_protocol::{Error, Result, Stale};

use super::gate::Gate;
use super::intent::Intent;
use crate::platform::{Surface, SurfaceKind};
use crate::timing::deadline;
use crate::view::View;

const ATTEMPTS: u32 = 3;

/// Whether a window, or a dialog of it, has the focus. A menu bar is in front whenever its app is.
pub(crate) fn is_in_front(view: &View, window: &Surface) -> bool {
    view.front().is_some_and(|front| match window.kind {
        SurfaceKind::MenuBar => front.same_process(window),
        _ => front.on_screen && view.lineage(front).any(|each| each.id == window.id),
    })
}

/// For a call whose action is the raising.
pub(crate) fn raise(gate: &Gate, window: &Surface) -> Result<()> {
    until_in_front(gate, window, |attempt| Intent::Raise { window, attempt })
}

/// For a call whose action follows.
pub(super) fn bring_back(gate: &Gate, window: &Surface) -> Result<()> {
    until_in_front(gate, window, |attempt| Intent::BringBack { window, attempt })
}

fn until_in_front<'a>(gate: &Gate, window: &Surface, intent: impl Fn(u32) -> Intent<'a>) -> Result<()> {
    for attempt in 0..ATTEMPTS {
        gate.send(&intent(attempt))?;
        let in_front = || Ok(is_in_front(&gate.view()?, window).then_some(()));
        if gate.budget().poll_for(deadline::ACTIVATION, in_front)?.is_some() {
            return Ok(());
        }
        tracing::debug!(attempt, "the window did not come to the front");
    }
    Err(Error::stale(
        Stale::NotFrontmost,
        "The system did not bring the window to the front. Another app may hold the focus.",
    ))
}
