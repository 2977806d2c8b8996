//! When the service ends.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::timing::{DEPARTURE_DEADLINE, LAST_REPLIES_DEADLINE};

#[derive(Default)]
pub struct Lifetime {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    clients: usize,
    unanswered: usize,
    ending: bool,
}

/// Counts a client, or a request, until it is dropped.
pub struct Counted<'a> {
    lifetime: &'a Lifetime,
    count: fn(&mut State) -> &mut usize,
}

impl Lifetime {
    /// `None` once the service is ending.
    pub fn client(&self) -> Option<Counted<'_>> {
        let counted = self.counted(|state| &mut state.clients);
        if self.state.lock().ending { None } else { Some(counted) }
    }

    pub fn request(&self) -> Counted<'_> {
        self.counted(|state| &mut state.unanswered)
    }

    fn counted(&self, count: fn(&mut State) -> &mut usize) -> Counted<'_> {
        *count(&mut self.state.lock()) += 1;
        Counted { lifetime: self, count }
    }

    pub fn end(&self) {
        self.state.lock().ending = true;
        self.changed.notify_all();
    }

    /// Ends the service unless it has a client. Returns whether it is ending.
    pub fn end_if_unused(&self) -> bool {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| state.clients > 0, DEPARTURE_DEADLINE);
        state.ending |= state.clients == 0;
        self.changed.notify_all();
        state.ending
    }

    /// Returns once the service was told to end, or has long had no client and nothing to remember.
    pub fn await_end(&self, idle_time: Duration, is_idle: impl Fn() -> bool) {
        let mut state = self.state.lock();
        while !state.ending {
            if state.clients > 0 {
                self.changed.wait(&mut state);
            } else if self.changed.wait_for(&mut state, idle_time).timed_out() {
                let is_idle = parking_lot::MutexGuard::unlocked(&mut state, &is_idle);
                state.ending |= is_idle && state.clients == 0;
            }
        }
    }

    /// Lets interrupted calls say how far they got.
    pub fn await_replies(&self) {
        self.changed.wait_while_for(
            &mut self.state.lock(),
            |state| state.unanswered > 0,
            LAST_REPLIES_DEADLINE,
        );
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        let mut state = self.lifetime.state.lock();
        let count = (self.count)(&mut state);
        *count -= 1;
        if *count == 0 {
            self.lifetime.changed.notify_all();
        }
    }
}
