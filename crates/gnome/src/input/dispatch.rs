//! Compare and send.
//!
//! The bridge sends some steps only if the scene is still that of a [`Moment`], within one turn of the Shell's loop.
//! That settles it for a Wayland app. For an X app, Xwayland routes the events once more. So its server is held and
//! checked first, and the Shell stands still until the events have been routed.

use deskhand_core::Budget;
use deskhand_core::platform::{Grabs, Outcome};
use deskhand_protocol::{Code, Error, Point, Result, Stale};
use deskhand_x11::xwayland::Hold;
use rustix::time::{ClockId, clock_gettime};
use serde::Deserialize;
use serde_json::json;

use super::Parts;
use super::steps::Step;
use crate::bridge::Connection;
use crate::facts::WindowFacts;
use crate::scene::Moment;
use crate::timing::deadline;

/// Some steps, and what the decision to send them rests on.
pub struct Dispatch<'a> {
    pub steps: &'a [Step],
    pub to: &'a WindowFacts,
    pub moment: &'a Moment,
    pub grabs: Grabs,
    /// The point of [`Moment::recipient`].
    pub at: Option<Point>,
    /// The bits of the modifiers and the locks while a button goes down.
    pub modifiers: u16,
}

#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
enum Reply {
    Sent,
    Changed,
    Held,
    Altered,
    NoField,
    Unknown,
}

#[derive(Deserialize)]
struct Resumed {
    in_time: bool,
}

impl Dispatch<'_> {
    /// `redeem` is the last check before anything is sent. If it returns `false`, nothing is.
    pub fn send(
        &self,
        parts: &Parts,
        redeem: impl FnOnce() -> Result<bool>,
        budget: &Budget,
    ) -> Result<Outcome> {
        let connection = parts.input.connection(budget)?;
        let Some(x_window) = self.to.x_window else {
            return if redeem()? { self.request(&connection, false) } else { Ok(Outcome::Outdated) };
        };
        let server = parts.x_apps.server(budget)?;
        // No other X app is served meanwhile, so this must be short whatever the caller's budget is.
        let budget = &budget.at_most(deadline::SHELL);
        let mut hold = server.hold(budget)?;
        let facts = &self.moment.facts;
        if parts.scenes.grabs(facts, budget)? != self.grabs {
            return Ok(Outcome::Outdated);
        }
        if !self.is_routed_alike(&hold, x_window, budget)? {
            return Err(Error::stale(
                Stale::Covered,
                "Xwayland would pass the input to another X app. Look again.",
            ));
        }
        if !parts.x_apps.are_boards_known(&facts.boards, budget)? {
            return Err(Error::stale(Stale::Covered, "An X app is taking the clipboard over. Try again."));
        }
        if !hold.renew(budget)? || !redeem()? {
            return Ok(Outcome::Outdated);
        }
        let outcome = self.request(&connection, true)?;
        if outcome != Outcome::Done {
            return Ok(outcome);
        }
        let budget = &Budget::of(deadline::XWAYLAND);
        let routed = hold.await_routed(self.events_for_x(), budget).and_then(|()| hold.renew(budget));
        let resumed = connection.request::<Resumed>(json!({ "op": "resume" }));
        if routed == Ok(true) && matches!(resumed, Ok(Some(Resumed { in_time: true }))) {
            return Ok(Outcome::Done);
        }
        tracing::debug!(routed = ?routed.map_err(|error| error.code), "Xwayland was not seen to route the input in time");
        Ok(Outcome::Uncertain)
    }

    /// The focused window, if it is an X app's.
    fn x_focus(&self) -> Option<u32> {
        self.moment.facts.window(self.moment.facts.focused?)?.x_window
    }

    /// Whether Xwayland would send the events where the compositor would.
    fn is_routed_alike(&self, hold: &Hold, x_window: u32, budget: &Budget) -> Result<bool> {
        if let Some(focus) = self.x_focus().filter(|_| self.steps.iter().any(Step::is_key))
            && !hold.has_focus(focus, budget)?
        {
            return Ok(false);
        }
        let mut buttons: Vec<_> = self.steps.iter().filter_map(Step::x_button).collect();
        buttons.dedup();
        for button in buttons {
            if hold.is_button_taken(button, self.modifiers, budget)? {
                return Ok(false);
            }
        }
        let Some(at) = self.at else { return Ok(true) };
        let area = self.to.own_area();
        hold.is_hit(x_window, Point::new((at.x - area.x) / area.width, (at.y - area.y) / area.height), budget)
    }

    /// How many presses and releases Xwayland is sure to get. The Shell keeps its own shortcuts, and a window's drag.
    fn events_for_x(&self) -> usize {
        let has_keys = self.x_focus().is_some();
        let is_pressed = |step: &&Step| step.is_down() == Some(true) && (has_keys || !step.is_key());
        let is_released = |press: &Step| match *press {
            Step::Key { code, .. } => self.steps.contains(&Step::Key { code, down: false, symbol: None }),
            Step::Button { code, .. } => self.steps.contains(&Step::Button { code, down: false }),
            _ => false,
        };
        self.steps.iter().filter(is_pressed).map(|press| 1 + usize::from(is_released(press))).sum()
    }

    fn request(&self, connection: &Connection, hold: bool) -> Result<Outcome> {
        let now = clock_gettime(ClockId::Monotonic);
        let expected = json!({
            "serial": self.moment.serial,
            "heard": self.moment.heard,
            "at": self.at.map(|at| [at.x, at.y]),
            "recipient": self.moment.recipient,
            "until_ms": now.tv_sec * 1000 + now.tv_nsec / 1_000_000 + deadline::FRESH_INPUT.as_millis() as i64,
        });
        let request = json!({ "op": "send", "expected": expected, "events": self.steps, "hold": hold });
        match connection.request(request)?.unwrap_or(Reply::Unknown) {
            Reply::Sent => Ok(Outcome::Done),
            Reply::Changed => Ok(Outcome::Outdated),
            Reply::Unknown => Ok(Outcome::Uncertain),
            Reply::Held => Err(Error::new(
                Code::Cancelled,
                "The person is holding a modifier key or a mouse button. Wait a moment, then look again.",
            )),
            Reply::Altered => Err(Error::failed(
                "GNOME would have changed the input. An app may confine the pointer, or Sticky, Slow or Bounce Keys may be on.",
            )),
            Reply::NoField => Err(Error::new(
                Code::UnsupportedKey,
                "This app takes an emoji or another character past U+FFFF only in a text field. Click one first.",
            )),
        }
    }
}
