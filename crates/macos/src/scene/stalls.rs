//! Keeping one hung app from slowing down every scene.

use std::collections::HashMap;
use std::time::Instant;

use crate::ax::{Ax, Fault, optional};
use crate::timing::{deadline, lifetime};

/// The processes that have just failed to answer, and since when.
#[derive(Default)]
pub struct Stalls(HashMap<u32, Instant>);

impl Stalls {
    /// A hung app costs one scene a full wait, and those that follow a short one.
    pub fn ask<T>(
        &mut self,
        ax: &Ax<'_>,
        pid: u32,
        ask: impl FnOnce(&Ax<'_>) -> Result<T, Fault>,
    ) -> Option<T> {
        let clock = ax.budget.clock();
        self.0.retain(|_, since| clock.since(*since) < lifetime::STALL);
        let wait =
            if self.0.contains_key(&pid) { deadline::STALLED_APP_MESSAGE } else { deadline::SCENE_MESSAGE };
        let result = ask(&ax.within(wait));
        if matches!(result, Err(Fault::Busy)) {
            self.0.entry(pid).or_insert_with(|| clock.now());
        }
        optional("making a scene", result)
    }

    /// Notes that an app has answered. Returns whether it had stalled.
    pub fn end(&mut self, pid: u32) -> bool {
        self.0.remove(&pid).is_some()
    }
}
