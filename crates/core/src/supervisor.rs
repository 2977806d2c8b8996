//! The stop key's listener, and the state of being stopped.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Instant, SystemTime};

use deskhand_protocol::keys::Chord;
use deskhand_protocol::{Cancel, Code, Error, Result, SupervisorState};
use deskhand_store::Store;
use parking_lot::Mutex;

use crate::budget::Counter;
use crate::platform::{Listener, Sink};
use crate::timing::deadline;
use crate::{Budget, Clock};

/// Makes sure that the person can stop Deskhand, and knows whether they have.
pub(crate) struct Supervisor {
    listener: Arc<dyn Listener>,
    store: Store,
    clock: Clock,
    sink: Sink,
    last_heartbeat: Mutex<Option<Heartbeat>>,
    /// A stop that is not on disk: not yet, or because the disk is full.
    has_unsaved_stop: AtomicBool,
    stops: Counter,
}

struct Heartbeat {
    stop_key: Chord,
    at: Instant,
}

/// Differs after every stop, even one that has been resumed.
pub(crate) type Stops = (u64, Option<SystemTime>);

impl Supervisor {
    pub fn new(listener: Arc<dyn Listener>, store: Store, clock: Clock, sink: Sink) -> Self {
        Self {
            listener,
            store,
            clock,
            sink,
            last_heartbeat: Mutex::default(),
            has_unsaved_stop: AtomicBool::default(),
            stops: Counter::default(),
        }
    }

    pub fn stop(&self) {
        self.has_unsaved_stop.store(true, SeqCst);
        self.stops.add_one();
        match self.store.suspend() {
            Ok(()) => self.has_unsaved_stop.store(false, SeqCst),
            Err(error) => tracing::warn!(code = error.code.as_str(), "the stop could not be saved"),
        }
    }

    pub fn resume(&self) -> Result<()> {
        self.store.resume()?;
        self.has_unsaved_stop.store(false, SeqCst);
        Ok(())
    }

    pub fn stops(&self) -> Stops {
        (self.stops.get(), self.store.last_stop())
    }

    /// The same budget, but the next stop ends it too.
    pub fn until_stopped(&self, budget: &Budget) -> Budget {
        budget.with_interrupt(budget.interrupt().or_when(&self.stops, self.stops.get(), suspended))
    }

    pub fn require_running(&self) -> Result<()> {
        if self.has_unsaved_stop.load(SeqCst) || self.store.is_suspended() {
            return Err(suspended());
        }
        Ok(())
    }

    /// Makes sure that the stop key is being listened for. A heartbeat is only ever asked for here, so
    /// an idle service sleeps.
    pub fn require_live(&self, stop_key: Option<Chord>) -> Result<()> {
        let not_live = |cause: Error| {
            // A frozen display server gives the same error whichever request meets it first.
            if cause.code == Code::TimedOut {
                return cause;
            }
            let message = format!(
                "The stop key is not being listened for, so nothing is allowed. {} Try again.",
                cause.message
            );
            Error::new(Code::SupervisorNotLive, message)
        };
        let stop_key = stop_key.ok_or_else(|| not_live(Error::failed("It is not a valid chord.")))?;
        let mut last = self.last_heartbeat.lock();
        match last.take() {
            Some(beat) if beat.stop_key == stop_key && self.clock.since(beat.at) < deadline::HEARTBEAT => {
                *last = Some(beat);
                return Ok(());
            }
            Some(beat) if beat.stop_key == stop_key => {}
            _ => self.listener.listen(&stop_key, self.sink.clone()).map_err(not_live)?,
        }
        let at = self.clock.now();
        let budget = Budget::new(deadline::HEARTBEAT, Cancel::default(), self.clock.clone());
        self.listener.heartbeat(&budget).map_err(not_live)?;
        *last = Some(Heartbeat { stop_key, at });
        Ok(())
    }

    /// The state as last seen, without asking for a heartbeat.
    pub fn state(&self) -> SupervisorState {
        if self.require_running().is_err() {
            SupervisorState::Suspended
        } else if self.last_heartbeat.lock().is_none() {
            SupervisorState::NotLive
        } else {
            SupervisorState::Live
        }
    }
}

pub(crate) fn suspended() -> Error {
    Error::new(
        Code::Suspended,
        "The person stopped Deskhand. Only they can resume it, with `deskhand resume` or the panel.",
    )
}
