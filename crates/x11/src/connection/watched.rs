//! State that one thread changes and others wait on, and locks that respect a budget.

use std::time::Instant;

use deskhand_core::Budget;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::fault::Result;

#[derive(Default)]
pub struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    pub fn new(value: T) -> Self {
        Self { value: Mutex::new(value), changed: Condvar::new() }
    }

    /// For reading, and for changes that nobody waits for.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock()
    }

    /// Changes the value, and wakes all who wait.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.value.lock());
        self.changed.notify_all();
        result
    }

    /// Releases the lock until the next update, or until the deadline.
    pub fn await_update(&self, guard: &mut MutexGuard<'_, T>, deadline: Instant) {
        self.changed.wait_until(guard, deadline);
    }
}

/// Takes a lock whose holder may be waiting for the X server or an app, with a longer budget than ours.
pub fn lock_within<'a, T>(mutex: &'a Mutex<T>, budget: &Budget) -> Result<MutexGuard<'a, T>> {
    let mut guard = mutex.try_lock();
    loop {
        if let Some(guard) = guard {
            return Ok(guard);
        }
        guard = mutex.try_lock_for(budget.slice()?);
    }
}
