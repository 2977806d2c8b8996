//! What has been sent, and the `delivery` that follows from it.

use deskhand_protocol::Delivery;

use crate::platform::Outcome;

/// Whether something that is sent counts as the action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// It clears the way and leaves the window as it looked: a raise, or a move that ends a tooltip.
    Clearing,
    /// It prepares the window, whose picture is then out of date: a scroll into view, or a move of the focus.
    Preparation,
    /// It is the action, or a part of it.
    Effect,
}

/// Counts of what a gate has sent so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    requests: usize,
    effects: usize,
    uncertain_effects: usize,
}

impl Tally {
    pub(super) fn add(&mut self, purpose: Purpose, outcome: &Outcome) {
        self.requests += 1;
        if purpose == Purpose::Effect {
            self.effects += 1;
            self.uncertain_effects += usize::from(*outcome == Outcome::Uncertain);
        }
    }

    /// What was sent after an earlier tally was taken.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            requests: self.requests - earlier.requests,
            effects: self.effects - earlier.effects,
            uncertain_effects: self.uncertain_effects - earlier.uncertain_effects,
        }
    }

    /// Whether nothing at all was sent, not even a preparation.
    pub fn is_empty(self) -> bool {
        self.requests == 0
    }

    /// The delivery of work that has sent this much and ended with this result.
    pub fn delivery<T, E>(self, result: &Result<T, E>) -> Delivery {
        if self.effects == 0 {
            Delivery::NotSent
        } else if self.uncertain_effects > 0 {
            Delivery::Unknown
        } else if result.is_ok() {
            Delivery::Sent
        } else {
            Delivery::Partial
        }
    }
}
