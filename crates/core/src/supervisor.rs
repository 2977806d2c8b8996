//! The stop key's listener, suspension, and what is known of the person's own input.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant, SystemTime};

use deskhand_protocol::keys::Chord;
use deskhand_protocol::{Code, Error, Result, SupervisorState};
use parking_lot::Mutex;

use crate::platform::{Platform, Sink};
use crate::{Budget, Store};

/// A heartbeat older than this is asked for again, and may take as long to come: under two seconds in all.
const BEAT: Duration = Duration::from_millis(900);

pub(crate) struct Supervisor {
    platform: Platform,
    store: Store,
    sink: Sink,
    listener: Mutex<Option<Listener>>,
    /// A stop that is not on disk: not yet, or because the disk is full.
    stopped: AtomicBool,
    stops: crate::budget::Counter,
    touches: AtomicU64,
    last_key: Mutex<Option<Instant>>,
}

struct Listener {
    key: Chord,
    beat: Instant,
}

/// Differs after every stop, even one that has been resumed.
pub(crate) type Stops = (u64, Option<SystemTime>);

impl Supervisor {
    pub fn new(platform: Platform, store: Store, sink: Sink) -> Self {
        Self {
            platform,
            store,
            sink,
            listener: Mutex::default(),
            stopped: AtomicBool::default(),
            stops: Default::default(),
            touches: AtomicU64::default(),
            last_key: Mutex::default(),
        }
    }

    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
        self.stops.add_one();
        if self.store.suspend().is_ok() {
            self.stopped.store(false, SeqCst);
        }
    }

    pub fn resume(&self) -> Result<()> {
        self.store.resume()?;
        self.stopped.store(false, SeqCst);
        Ok(())
    }

    pub fn stop_counter(&self) -> &crate::budget::Counter {
        &self.stops
    }

    pub fn stops(&self) -> Stops {
        (self.stops.get(), self.store.last_stop())
    }

    pub fn require_running(&self) -> Result<()> {
        if self.stopped.load(SeqCst) || self.store.is_suspended() { Err(suspended()) } else { Ok(()) }
    }

    /// Makes sure that the stop key is being listened for. Nothing beats while nobody asks, so an idle service sleeps.
    pub fn require_live(&self, key: Option<Chord>) -> Result<()> {
        let not_live = |cause: Error| {
            let message = format!(
                "The stop key is not being listened for, so nothing is allowed. {} Try again.",
                cause.message
            );
            Error::new(Code::SupervisorNotLive, message)
        };
        let key = key.ok_or_else(|| not_live(Error::failed("It is not a valid chord.")))?;
        let mut listener = self.listener.lock();
        match listener.take() {
            Some(known) if known.key == key && known.beat.elapsed() < BEAT => {
                *listener = Some(known);
                return Ok(());
            }
            Some(known) if known.key == key => {}
            _ => self.platform.listener.listen(&key, self.sink.clone()).map_err(not_live)?,
        }
        let beat = Instant::now();
        self.platform.listener.heartbeat(&Budget::of(BEAT)).map_err(not_live)?;
        *listener = Some(Listener { key, beat });
        Ok(())
    }

    /// The state as last seen, without asking for a heartbeat.
    pub fn state(&self) -> SupervisorState {
        match (self.require_running(), &*self.listener.lock()) {
            (Err(_), _) => SupervisorState::Suspended,
            (_, None) => SupervisorState::NotLive,
            _ => SupervisorState::Live,
        }
    }

    pub fn touch(&self, key: bool) {
        self.touches.fetch_add(1, SeqCst);
        if key {
            *self.last_key.lock() = Some(Instant::now());
        }
    }

    /// Counts the person's own input events.
    pub fn touches(&self) -> u64 {
        self.touches.load(SeqCst)
    }

    /// Waits briefly for the person to stop typing, so that their keys do not follow the focus into an app.
    pub fn await_pause(&self, budget: &Budget) -> Result<()> {
        let paused = || self.last_key.lock().is_none_or(|key| key.elapsed() > Duration::from_secs(1));
        budget.at_most(Duration::from_secs(3)).poll(|| Ok(paused().then_some(()))).map_err(|_| {
            Error::new(Code::Cancelled, "The person is typing, so the focus was left alone. Try again later.")
        })
    }
}

pub(crate) fn suspended() -> Error {
    Error::new(
        Code::Suspended,
        "The person stopped Deskhand. Only they can resume it, with `deskhand resume` or the panel.",
    )
}
