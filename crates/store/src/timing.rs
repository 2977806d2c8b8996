//! The store's deadlines and delays.

use std::time::Duration;

// Deadlines.

/// How long to wait for another process to finish with a file. It takes milliseconds, unless it is frozen.
pub const LOCK_DEADLINE: Duration = Duration::from_secs(2);

// Tuned delays.

/// The pause between two tries for a lock. An append to the audit log holds one for less than this.
pub const LOCK_RETRY: Duration = Duration::from_micros(200);

/// How often a service looks at the driven apps and at its own files while a driven app runs. A config that the
/// person saves sooner than this after closing the last such app may still be held.
pub const TEND_INTERVAL: Duration = Duration::from_secs(1);
