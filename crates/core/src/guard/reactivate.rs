//! Raising a window, and the one reactivation after a prompt or a host has taken the foreground.

use std::time::Duration;

use deskhand_protocol::{Code, Error, Result, Stale};

use super::{Dispatch, Expect, Guard, Primitive};
use crate::elements::{Elements, Wanted};
use crate::platform::{Frame, Surface, SurfaceKind};
use crate::settle::Before;
use crate::view::View;

/// How long the system gets to honour each request for the focus.
const ATTEMPT: Duration = Duration::from_millis(500);
const ATTEMPTS: u32 = 3;
/// Longer than a caret's blink and a focus transition.
const SAMPLING: Duration = Duration::from_millis(1500);

/// Whether a window, or a dialog of it, has the focus. A menu bar is in front whenever its app is.
fn is_in_front(view: &View, window: &Surface) -> bool {
    view.front().is_some_and(|front| match window.kind {
        SurfaceKind::MenuBar => front.same_process(window),
        _ => front.on_screen && view.lineage(front).any(|each| each.id == window.id),
    })
}

impl Dispatch<'_> {
    /// Brings exactly this window to the front, and sees that it is there.
    pub fn raise(&self, window: &Surface) -> Result<()> {
        let controllable = |view: &View| {
            let now = view
                .scene
                .surface(window.id)
                .filter(|now| now.program == window.program)
                .ok_or(Stale::Replaced)?;
            view.require_control(now)
        };
        for attempt in 0..ATTEMPTS {
            self.perform(Primitive::Activate { surface: window.clone(), attempt }, controllable)?;
            let in_front = || self.view().map(|view| is_in_front(&view, window).then_some(()));
            match self.call.budget.at_most(ATTEMPT).poll(in_front) {
                Err(error) if error.code == Code::TimedOut => self.call.budget.check()?,
                result => return result,
            }
        }
        Err(Error::stale(
            Stale::NotFrontmost,
            "The system did not bring the window to the front. Another app may hold the focus.",
        ))
    }
}

impl Guard<'_> {
    pub fn is_in_front(&self) -> bool {
        is_in_front(&self.start, &self.seen.window)
    }

    /// Raises the observed window if `raise`, then requires the very same pixels and elements.
    pub fn reactivate(&self, raise: bool) -> Result<()> {
        let focused = self.seen.focused.and_then(|id| self.seen.member(id)).map(|member| &member.surface);
        if raise && !self.is_in_front() {
            self.call.engine.supervisor.await_pause(&self.call.budget)?;
            self.dispatch.raise(focused.unwrap_or(&self.seen.window))?;
            // What the app does on getting the focus back is part of what is compared.
            self.call.settle(self.seen.window.id, Before::default())?;
        }
        self.dispatch.start_over();
        let identical =
            || Ok(self.is_identical(&self.view(&Expect::Background(self.seen.window.id))?)?.then_some(()));
        match self.call.budget.at_most(SAMPLING).poll(identical) {
            Err(error) if error.code == Code::TimedOut => self.call.budget.check().and(Err(Error::stale(
                Stale::ContentChanged,
                "After the window was brought back, it did not look exactly as observed. Look, and decide anew.",
            ))),
            result => result,
        }
    }

    fn is_identical(&self, view: &View) -> Result<bool> {
        for member in self.seen.family.iter().filter(|member| member.surface.kind != SurfaceKind::Tooltip) {
            let Some(before) = &member.frame else { continue };
            let Ok(surface) = self.readable(view, member.surface.id) else { return Ok(false) };
            if !same_pixels(before, &self.call.platform().capture.capture(surface, &self.call.budget)?) {
                return Ok(false);
            }
        }
        let Some(before) = &self.seen.elements else { return Ok(true) };
        let content = |elements: &Elements| -> Vec<_> {
            let shown = elements.entries.iter().filter(|entry| entry.is_visible());
            shown.map(|entry| (entry.node.role, entry.node.name.clone(), entry.node.value.clone())).collect()
        };
        Ok(content(before) == content(&self.read_elements(view, &Wanted::ON_SCREEN)?))
    }
}

fn same_pixels(a: &Frame, b: &Frame) -> bool {
    let pairs = a.pixels.as_chunks::<4>().0.iter().zip(b.pixels.as_chunks::<4>().0);
    a.size == b.size && pairs.into_iter().all(|(a, b)| a[..3] == b[..3])
}
