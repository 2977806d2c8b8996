//! A fact about a service that is asked for again only after a signal.

use std::time::Instant;

use deskhand_core::Budget;
use deskhand_protocol::Result;

use super::{Bus, DAEMON};
use crate::timing::{QUESTION, RETRY_AFTER};

pub struct Watched<T> {
    bus: Bus,
    /// The match rules for the signals after which the fact may be another.
    signals: Vec<String>,
    value: T,
    failed_at: Option<Instant>,
}

/// The match rule for a service's coming or going.
pub fn comes_or_goes(name: &str) -> String {
    format!("member='NameOwnerChanged',arg0='{name}'")
}

impl<T: Default> Watched<T> {
    pub fn new(bus: Bus, signals: Vec<String>) -> Self {
        Self { bus, signals, value: T::default(), failed_at: None }
    }

    /// The fact now. Usually this is one read of the socket that finds nothing. `ask` gets the last
    /// answer, which stands if it fails.
    pub fn current(
        &mut self,
        budget: &Budget,
        ask: impl FnOnce(&mut Bus, &T, &Budget) -> Result<T>,
    ) -> Result<&T> {
        let is_resting = self.failed_at.is_some_and(|when| when.elapsed() < RETRY_AFTER);
        if is_resting || !self.bus.has_news() {
            return Ok(&self.value);
        }
        let patience = budget.at_most(QUESTION);
        match self.subscribe(&patience).and_then(|()| ask(&mut self.bus, &self.value, &patience)) {
            Ok(value) => self.value = value,
            Err(error) => {
                budget.check()?;
                tracing::debug!(code = error.code.as_str(), "a service of the desktop did not answer");
                self.failed_at = Some(Instant::now());
            }
        }
        Ok(&self.value)
    }

    fn subscribe(&mut self, budget: &Budget) -> Result<()> {
        if !self.bus.is_connected() {
            let add = |rule: &String| DAEMON.call("AddMatch", &(format!("type='signal',{rule}"),));
            self.bus.call_all(&self.signals.iter().map(add).collect::<Result<Vec<_>>>()?, budget)?;
        }
        Ok(())
    }
}
