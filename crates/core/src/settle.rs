//! Waits until an app shows the effect of an action, and no longer.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use deskhand_protocol::{Code, Result, WindowId};
use parking_lot::Mutex;

use crate::call::Call;
use crate::platform::{Surface, SurfaceKind};
use crate::view::View;

/// An app that has not taken its input after this long is hung.
const HUNG: Duration = Duration::from_secs(2);
/// An app that takes longer than this to answer was at work, and has yet to draw the result.
const BUSY: Duration = Duration::from_millis(8);
/// How long an app may take to start drawing: a few frames.
const FIRST_PAINT: Duration = Duration::from_millis(60);
/// A pause of more than a frame ends the drawing.
const QUIET: Duration = Duration::from_millis(24);
/// Drawing that goes on for longer than this is no transition, but an animation.
const TRANSITION: Duration = Duration::from_millis(350);
/// In an animated window, the frames to wait for: the first may have been begun before the input.
const FRAMES: usize = 2;
/// How long a window is taken to be still animated before that is checked again.
const TRUSTED: Duration = Duration::from_secs(1);
/// A window that has just opened or closed gets this long for the focus to follow.
const FOCUS: Duration = Duration::from_millis(150);
const ROUNDS: usize = 5;

/// The windows that draw by themselves, with when each was last seen to.
#[derive(Default)]
pub(crate) struct Animated(Mutex<HashMap<WindowId, Instant>>);

/// How a window was before an action.
#[derive(Clone, Copy, Default)]
pub(crate) struct Before {
    /// The platform's activity counter.
    activity: u64,
    /// If so, a pause in the drawing is not waited for.
    pub animated: bool,
}

/// The windows that an action may have changed.
fn watched(view: &View, window: WindowId) -> Vec<Surface> {
    let heads = view.by_id(window).into_iter().chain(view.readable_front()).map(|head| view.root(head));
    let mut all: Vec<Surface> = Vec::new();
    for surface in heads.flat_map(|head| view.family(head)) {
        if surface.on_screen && !all.iter().any(|known| known.id == surface.id) {
            all.push((*surface).clone());
        }
    }
    all
}

fn layout(view: &View, surfaces: &[Surface]) -> impl PartialEq + use<> {
    let solid = surfaces.iter().filter(|surface| surface.kind != SurfaceKind::Tooltip);
    (view.scene.focused, solid.map(|surface| (surface.id, surface.bounds)).collect::<Vec<_>>())
}

impl Call<'_> {
    /// Call it before the input.
    pub fn before(&self, view: &View, window: WindowId) -> Result<Before> {
        let surfaces = watched(view, window);
        let surfaces = Vec::from_iter(&surfaces);
        let activity = self.platform().windows.activity(&surfaces, 0, Duration::ZERO, &self.budget)?;
        let known = self.engine.animated.0.lock().get(&window).copied();
        if known.is_none_or(|seen| seen.elapsed() < TRUSTED) {
            return Ok(Before { activity, animated: known.is_some() });
        }
        let later = self.platform().windows.activity(&surfaces, activity, 2 * QUIET, &self.budget)?;
        self.note_animation(view, window, later > activity);
        Ok(Before { activity: later, animated: later > activity })
    }

    fn note_animation(&self, view: &View, window: WindowId, is_animated: bool) {
        let mut animated = self.engine.animated.0.lock();
        animated.retain(|id, _| *id != window && view.scene.surface(*id).is_some());
        animated.extend(is_animated.then(|| (window, Instant::now())));
    }

    /// Waits for drawing that is under way to end, unless the window is animated.
    pub fn await_stillness(&self, view: &View, window: WindowId) -> Result<()> {
        let (mut before, surfaces) = (self.before(view, window)?, watched(view, window));
        if !before.animated && !self.await_drawing(&Vec::from_iter(&surfaces), &mut before, QUIET)? {
            self.note_animation(view, window, true);
        }
        Ok(())
    }

    /// Returns whether the app responds.
    pub fn settle(&self, window: WindowId, mut before: Before) -> Result<bool> {
        let mut first_paint = FIRST_PAINT;
        for _ in 0..ROUNDS {
            let view = self.view()?;
            let surfaces = watched(&view, window);
            let Some(_) = self.catch_up(&surfaces)? else { return Ok(false) };
            let first_paint = std::mem::replace(&mut first_paint, QUIET);
            if !self.await_drawing(&Vec::from_iter(&surfaces), &mut before, first_paint)? {
                self.note_animation(&view, window, true);
                before.animated = true;
            }
            let Some(delay) = self.catch_up(&surfaces)? else { return Ok(false) };
            let focused = || self.view().map(|view| view.scene.focused.is_some().then_some(view));
            let after = if view.scene.focused.is_some() { FOCUS } else { 2 * FOCUS };
            let Ok(after) = self.budget.at_most(after).poll(focused) else { break };
            let was_busy = delay > if before.animated { 2 * QUIET } else { BUSY };
            if !was_busy && layout(&view, &surfaces) == layout(&after, &watched(&after, window)) {
                break;
            }
        }
        Ok(true)
    }

    /// Returns false if the drawing should have paused, and did not.
    fn await_drawing(&self, surfaces: &[&Surface], before: &mut Before, mut wait: Duration) -> Result<bool> {
        let started = Instant::now();
        if before.animated {
            before.activity =
                self.platform().windows.activity(surfaces, before.activity, Duration::ZERO, &self.budget)?;
        }
        for _ in 0..if before.animated { FRAMES } else { usize::MAX } {
            let now = self.platform().windows.activity(surfaces, before.activity, wait, &self.budget)?;
            if std::mem::replace(&mut before.activity, now) == now {
                break;
            }
            if started.elapsed() > TRANSITION {
                return Ok(false);
            }
            self.budget.check()?;
            wait = QUIET;
        }
        Ok(true)
    }

    /// How long the app took to answer, or `None` if it is hung.
    fn catch_up(&self, surfaces: &[Surface]) -> Result<Option<Duration>> {
        let started = Instant::now();
        let top = surfaces.iter().find(|surface| surface.kind == SurfaceKind::Window);
        match top.map(|top| self.platform().windows.caught_up(top, &self.budget.at_most(HUNG))).transpose() {
            Err(error) if error.code == Code::TimedOut => Ok(None),
            result => result.map(|_| Some(started.elapsed())),
        }
    }
}
