//! Ending a call early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A switch that the caller's side throws to end a call early.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}
