//! The deadline and the interruptions that travel into every native call.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use deskhand_protocol::{Cancel, Code, Error, Result};

use crate::Clock;

/// Counts how often something has happened, such as a stop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counter(Arc<AtomicU64>);

impl Counter {
    pub fn add_one(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    pub fn get(&self) -> u64 {
        self.0.load(SeqCst)
    }
}

/// The events that end a piece of work early. Checking them reads only memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interrupt {
    cancel: Cancel,
    triggers: Vec<Trigger>,
}

#[derive(Clone, Debug)]
struct Trigger {
    counter: Counter,
    count: u64,
    error: fn() -> Error,
}

impl Interrupt {
    /// Also fails with `error` once the counter is no longer at `count`.
    pub fn or_when(mut self, counter: &Counter, count: u64, error: fn() -> Error) -> Self {
        self.triggers.push(Trigger { counter: counter.clone(), count, error });
        self
    }

    pub fn check(&self) -> Result<()> {
        if let Some(trigger) = self.triggers.iter().find(|trigger| trigger.counter.get() != trigger.count) {
            return Err((trigger.error)());
        }
        if self.cancel.is_cancelled() {
            return Err(Error::new(Code::Cancelled, "The call was cancelled."));
        }
        Ok(())
    }
}

/// How long some work may go on: until a deadline, the caller's cancellation or the person's stop.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Instant,
    interrupt: Interrupt,
    clock: Clock,
}

impl Budget {
    /// The longest that anything may block before it looks at its budget again.
    pub const SLICE: Duration = Duration::from_millis(10);

    pub fn new(time: Duration, cancel: Cancel, clock: Clock) -> Self {
        Self { deadline: clock.now() + time, interrupt: Interrupt { cancel, triggers: Vec::new() }, clock }
    }

    /// A budget of real time that nothing interrupts, for work that must finish, such as releasing keys.
    pub fn of(time: Duration) -> Self {
        Self::new(time, Cancel::default(), Clock::default())
    }

    /// The same interruptions, with a deadline at most `time` from now.
    pub fn at_most(&self, time: Duration) -> Self {
        Self { deadline: self.deadline.min(self.clock.now() + time), ..self.clone() }
    }

    /// The same interruptions, with a deadline `time` from now.
    pub fn renewed(&self, time: Duration) -> Self {
        Self { deadline: self.clock.now() + time, ..self.clone() }
    }

    pub(crate) fn interrupt(&self) -> Interrupt {
        self.interrupt.clone()
    }

    pub(crate) fn with_interrupt(&self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self.clone() }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(self.clock.now())
    }

    /// Fails once the work is interrupted or its time is up.
    pub fn check(&self) -> Result<()> {
        self.interrupt.check()?;
        if self.remaining().is_zero() {
            return Err(Error::new(
                Code::TimedOut,
                "The time ran out. The app may be busy or frozen: look again.",
            ));
        }
        Ok(())
    }

    /// How long to block before the next look at the budget.
    pub fn slice(&self) -> Result<Duration> {
        self.check().map(|()| self.remaining().min(Self::SLICE))
    }

    /// Sleeps for `time`, unless the budget ends first.
    pub fn sleep(&self, time: Duration) -> Result<()> {
        let end = self.clock.now() + time;
        loop {
            let left = end.saturating_duration_since(self.clock.now());
            if left.is_zero() {
                return Ok(());
            }
            self.clock.sleep(left.min(self.slice()?));
        }
    }

    /// Asks again and again, ever less often, until there is an answer.
    pub fn poll<T>(&self, mut ask: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let mut pause = Duration::from_micros(125);
        loop {
            if let Some(answer) = ask()? {
                return Ok(answer);
            }
            self.clock.sleep(self.slice()?.min(pause));
            pause = Self::SLICE.min(pause * 2);
        }
    }

    /// As [`Budget::poll`], but gives up with `None` after `time`. A timeout of `ask`'s own stays an error.
    pub fn poll_for<T>(
        &self,
        time: Duration,
        mut ask: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let end = self.clock.now() + time;
        self.poll(|| match ask()? {
            None if self.clock.now() < end => Ok(None),
            answer => Ok(Some(answer)),
        })
    }
}
