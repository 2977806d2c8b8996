//! Time, as an input. The core never asks the OS for the time itself, so tests can supply their own.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant, SystemTime};

/// The real clock by default.
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<Arc<Simulated>>);

#[derive(Debug)]
struct Simulated {
    start: Instant,
    nanoseconds: AtomicU64,
}

impl Clock {
    /// A clock that moves only when somebody sleeps on it, and then at once.
    pub fn simulated() -> Self {
        Self(Some(Arc::new(Simulated { start: Instant::now(), nanoseconds: AtomicU64::new(0) })))
    }

    pub fn now(&self) -> Instant {
        match &self.0 {
            Some(simulated) => simulated.start + simulated.elapsed(),
            None => Instant::now(),
        }
    }

    /// Unlike [`Clock::now`], this goes on while the computer is suspended.
    pub fn wall_time(&self) -> SystemTime {
        match &self.0 {
            Some(simulated) => SystemTime::UNIX_EPOCH + simulated.elapsed(),
            None => SystemTime::now(),
        }
    }

    pub fn since(&self, earlier: Instant) -> Duration {
        self.now().saturating_duration_since(earlier)
    }

    pub fn sleep(&self, time: Duration) {
        match &self.0 {
            Some(simulated) => drop(simulated.nanoseconds.fetch_add(time.as_nanos() as u64, SeqCst)),
            None => std::thread::sleep(time),
        }
    }
}

impl Simulated {
    fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(SeqCst))
    }
}
