//! The guard: the only maker of permits. It holds the queue from an action's checks to its last
//! event, checks again before every primitive, and lets go of keys and buttons on every path.

mod content;
mod identity;
mod paste;
mod reactivate;
mod trail;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use deskhand_protocol::{Code, Delivery, Error, Point, Result, Stale};

pub(crate) use identity::Expect;
pub(crate) use paste::Pasting;
pub(crate) use trail::Trail;

use crate::Budget;
use crate::call::Call;
use crate::observation::Observation;
use crate::platform::*;
use crate::queue::Turn;
use crate::supervisor::{self, Stops};
use crate::view::View;

/// How long a passing obstacle, such as a notification, is waited out.
const OBSTACLE: Duration = Duration::from_millis(600);

pub(crate) enum Primitive {
    Events { to: Surface, events: Vec<Event> },
    Text(String),
    Node { surface: Surface, node: Handle, op: NodeOp },
    Activate { surface: Surface, attempt: u32 },
    SetBounds { surface: Surface, bounds: deskhand_protocol::Rect },
    SetState { surface: Surface, state: deskhand_protocol::WindowState },
    Launch(Installed),
    SetClipboard(String),
}

/// Passes a primitive to the back end, once `check` has returned the desktop that it passed.
fn carry_out(
    platform: &Platform,
    primitive: &Primitive,
    budget: &Budget,
    check: impl Fn() -> Result<std::sync::Arc<Scene>>,
) -> Result<Outcome> {
    loop {
        let point = match primitive {
            Primitive::Events { events, .. } => {
                events.iter().find_map(|event| if let Event::Move(at) = event { Some(*at) } else { None })
            }
            _ => None,
        };
        let scene = check()?;
        let recipient =
            point.map(|at| platform.windows.recipient(at, &scene, budget).map(|id| (at, id))).transpose()?;
        let precondition = Precondition {
            scene_serial: scene.serial,
            focused: scene.focused,
            grabs: scene.grabs,
            recipient,
        };
        let input = |run| {
            platform.input.send(InputPermit::new(Permit::new(run, budget.interrupt()), precondition), budget)
        };
        let arrange = |surface: &Surface, request| {
            platform.windows.arrange(Permit::new((surface.clone(), request), budget.interrupt()), budget)
        };
        let outcome = match primitive {
            Primitive::Events { to, events } => {
                input(InputRun::Events { to: to.clone(), events: events.clone() })
            }
            Primitive::Text(text) => {
                let to = scene.focused.and_then(|id| scene.surface(id)).ok_or(Stale::NotFrontmost)?.clone();
                input(InputRun::Text { to, text: text.clone() })
            }
            Primitive::Node { surface, node, op } => {
                let request = ElementRequest { surface: surface.clone(), node: node.clone(), op: op.clone() };
                platform.accessibility.perform(Permit::new(request, budget.interrupt()), budget)
            }
            Primitive::Activate { surface, attempt } => {
                arrange(surface, WindowRequest::Activate { attempt: *attempt })
            }
            Primitive::SetBounds { surface, bounds } => arrange(surface, WindowRequest::SetBounds(*bounds)),
            Primitive::SetState { surface, state } => arrange(surface, WindowRequest::SetState(*state)),
            Primitive::Launch(app) => platform
                .apps
                .launch(Permit::new(app.clone(), budget.interrupt()), budget)
                .map(|()| Outcome::Done),
            Primitive::SetClipboard(text) => platform
                .clipboard
                .set_text(Permit::new(text.clone(), budget.interrupt()), budget)
                .map(|()| Outcome::Done),
        }?;
        if outcome != Outcome::Outdated {
            return Ok(outcome);
        }
    }
}

/// The right to change the desktop, for one call.
pub(crate) struct Dispatch<'a> {
    pub call: &'a Call<'a>,
    pub turn: Turn<'a>,
    stops: Stops,
    touches: Cell<u64>,
    /// Primitives sent.
    sent: Cell<usize>,
    uncertain: Cell<bool>,
    held: RefCell<Vec<Held>>,
    /// The running step's own `timeout`.
    pub step_budget: RefCell<Option<Budget>>,
}

/// A dispatch that is bound to an observation.
pub(crate) struct Guard<'a> {
    pub dispatch: &'a Dispatch<'a>,
    pub call: &'a Call<'a>,
    pub seen: &'a Observation,
    /// The desktop before the first event.
    pub start: View,
    /// From the first real event on, the action's own effects may change titles and content.
    started: Cell<bool>,
}

impl<'a> Dispatch<'a> {
    /// Waits for the queue, and for every pending approval.
    pub fn begin(call: &'a Call<'a>) -> Result<Self> {
        let engine = call.engine;
        let turn = call.budget.poll(|| {
            engine.require_running()?;
            Ok(Some(engine.queue.enter(&call.budget)?).filter(|_| !engine.approvals.block_input()))
        });
        let turn = turn.map_err(|error| match error.code {
            Code::TimedOut if engine.approvals.block_input() => Error::new(
                error.code,
                "The time ran out while the person had a question to answer. Try again.",
            ),
            _ => error,
        })?;
        let (stops, touches) = (engine.supervisor.stops(), Cell::new(engine.supervisor.touches()));
        if let Some(error) = call.admit()?.unsaved.clone().or_else(|| engine.audit_failure.lock().clone()) {
            return Err(error);
        }
        Ok(Self {
            call,
            turn,
            stops,
            touches,
            sent: Cell::new(0),
            uncertain: Cell::new(false),
            held: RefCell::default(),
            step_budget: RefCell::default(),
        })
    }

    /// The desktop now, unless something has interrupted the action.
    pub fn view(&self) -> Result<View> {
        self.step_budget.borrow().iter().try_for_each(Budget::check)?;
        let view = self.call.view()?;
        let supervisor = &self.call.engine.supervisor;
        // The scene is never older than the events heard, so these come after it.
        supervisor.require_running()?;
        if supervisor.stops() != self.stops {
            return Err(supervisor::suspended());
        }
        Ok(view)
    }

    /// Real input gives way to the person's own.
    pub fn require_hands_off(&self) -> Result<()> {
        if self.call.engine.supervisor.touches() == self.touches.get() {
            return Ok(());
        }
        Err(Error::new(
            Code::Cancelled,
            "The person used the keyboard or mouse. Wait a moment, then look again.",
        ))
    }

    /// Sends a primitive, if `check` passes at the last moment.
    pub fn perform(&self, primitive: Primitive, check: impl Fn(&View) -> Result<()>) -> Result<Outcome> {
        let engine = self.call.engine;
        let events = if let Primitive::Events { events, .. } = &primitive { &events[..] } else { &[] };
        let (during, after) = holds(&self.held.borrow(), events);
        // Text holds nothing down, but may borrow keys that a crash would leave mapped.
        if !during.is_empty() || matches!(primitive, Primitive::Text(_)) {
            engine.host.hold(&during)?;
        }
        if matches!(events, [Event::Move(_), ..]) {
            engine.trail.leave(engine.platform.input.pointer(&self.call.budget)?);
        }
        let last_check = || {
            let view = self.view()?;
            check(&view)?;
            engine.store.mark_input()?;
            if self.sent.get() == 0 {
                engine.advance();
            }
            Ok(view.scene)
        };
        let outcome = {
            let stops = engine.supervisor.stop_counter();
            let interrupt = self.call.budget.interrupt().or_when(stops, self.stops.0, supervisor::suspended);
            carry_out(&engine.platform, &primitive, &self.call.budget.with_interrupt(interrupt), last_check)
        };
        if outcome.as_ref().is_ok_and(|outcome| *outcome != Outcome::Declined) {
            self.sent.set(self.sent.get() + 1);
            self.uncertain.set(self.uncertain.get() || outcome == Ok(Outcome::Uncertain));
            self.held.replace(after);
        }
        if during != *self.held.borrow() {
            // Letting go of too much is harmless, so a failure here loses nothing.
            let _ = engine.host.hold(&self.held.borrow());
        }
        outcome
    }

    /// What came before, the raising of a window and the person's answer, is not part of the action.
    fn start_over(&self) {
        self.sent.set(0);
        self.touches.set(self.call.engine.supervisor.touches());
    }

    pub fn sent(&self) -> usize {
        self.sent.get()
    }

    pub fn is_holding(&self) -> bool {
        !self.held.borrow().is_empty()
    }

    /// How far the input went since `sent` primitives, given how it ended.
    pub fn delivery(&self, sent: usize, finished: bool) -> Delivery {
        match (self.sent.get() > sent, finished) {
            (false, _) => Delivery::NotSent,
            _ if self.uncertain.get() => Delivery::Unknown,
            (true, true) => Delivery::Sent,
            (true, false) => Delivery::Partial,
        }
    }

    /// Lets go of everything. It needs no permit: releasing is always allowed.
    pub fn release(&self) {
        let (engine, held) = (self.call.engine, self.held.take());
        if engine.platform.input.release(&held).is_ok() && !held.is_empty() {
            let _ = engine.host.hold(&[]);
        }
    }
}

impl Drop for Dispatch<'_> {
    fn drop(&mut self) {
        self.release();
        if self.sent.get() > 0 {
            let _ = self.call.engine.store.mark_input();
        }
    }
}

/// All that is down at any time during some events, and what is down after them.
fn holds(before: &[Held], events: &[Event]) -> (Vec<Held>, Vec<Held>) {
    let (mut during, mut after) = (before.to_vec(), before.to_vec());
    for event in events {
        let (held, down) = match *event {
            Event::Button { button, down, .. } => (Held::Button(button), down),
            Event::Key { key, down } => (Held::Key(key), down),
            Event::Move(_) | Event::Wheel { .. } => continue,
        };
        after.retain(|other| *other != held);
        after.extend(down.then_some(held));
        during.extend((!during.contains(&held)).then_some(held));
    }
    (during, after)
}

impl<'a> Guard<'a> {
    /// Checks the spent observation against the desktop. `age` leaves out any wait for the person.
    pub fn new(dispatch: &'a Dispatch<'a>, seen: &'a Observation, age: Duration) -> Result<Self> {
        let (call, start) = (dispatch.call, dispatch.view()?);
        // A lost grant advances the epoch too, but the grant is the cause that the caller can act on.
        if let Some(window) = start.scene.surface(seen.window.id) {
            start.require_control(window)?;
        }
        if age > start.policy.observation_ttl() {
            return Err(Stale::Expired.into());
        }
        if seen.epoch != call.engine.epoch() {
            return Err(Stale::DesktopChanged.into());
        }
        let guard = Self { dispatch, call, seen, start, started: Cell::new(false) };
        guard.check(&guard.start, &Expect::Background(seen.window.id))?;
        Ok(guard)
    }

    pub fn has_started(&self) -> bool {
        self.started.get()
    }

    /// For an action that has put the focus where it wants it, and so no longer expects the observed one.
    pub fn mark_started(&self) {
        self.started.set(true);
    }

    /// The desktop now, if it passes every check for `expect`.
    pub fn view(&self, expect: &Expect) -> Result<View> {
        let view = self.dispatch.view()?;
        self.check(&view, expect).map(|()| view)
    }

    pub fn send(&self, primitive: Primitive, expect: &Expect) -> Result<Outcome> {
        let outcome = self.prepare(primitive, expect)?;
        self.started.set(self.started.get() || outcome != Outcome::Declined);
        Ok(outcome)
    }

    /// Sends something that only clears the way, so that the strict checks still apply afterwards.
    pub fn prepare(&self, primitive: Primitive, expect: &Expect) -> Result<Outcome> {
        self.dispatch.perform(primitive, |view| self.check(view, expect))
    }

    pub fn send_events(&self, to: &Surface, events: Vec<Event>, expect: &Expect) -> Result<()> {
        self.send(Primitive::Events { to: to.clone(), events }, expect).map(drop)
    }

    /// Before an interrupted drag lets go: if the pointer is over another app, it goes back to where the
    /// drag began, so that nothing is dropped there. This runs after a stop too, as releasing does.
    pub fn retreat(&self, to: Point, surface: &Surface) {
        let (platform, budget) = (self.call.platform(), Budget::of(Duration::from_secs(1)));
        let over_another = || {
            let scene = platform.windows.scene(&budget)?;
            let under = platform
                .windows
                .recipient(platform.input.pointer(&budget)?, &scene, &budget)?
                .and_then(|id| scene.surface(id));
            if under.is_some_and(|under| under.same_process(surface)) {
                Err(Error::failed("not needed"))
            } else {
                Ok(scene.clone())
            }
        };
        let back = Primitive::Events { to: surface.clone(), events: vec![Event::Move(to)] };
        let _ = carry_out(platform, &back, &budget, over_another);
    }

    /// Tries again while an obstacle may pass. `attempt` must fail only before it sends.
    pub fn patiently<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let patience = self.call.budget.at_most(OBSTACLE);
        loop {
            match attempt() {
                Err(error) if self.may_pass(&error) && patience.check().is_ok() => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                result => return result,
            }
        }
    }

    /// Between steps, the focus is nowhere for a moment while one of the app's windows replaces another.
    fn may_pass(&self, error: &Error) -> bool {
        let unfocused = || self.dispatch.view().is_ok_and(|view| view.scene.focused.is_none());
        error.reason == Some(Stale::Covered)
            || self.has_started() && error.reason == Some(Stale::NotFrontmost) && unfocused()
    }
}
