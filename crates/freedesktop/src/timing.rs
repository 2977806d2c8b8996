//! Every length of time in this crate.

use std::time::Duration;

// Deadlines.

/// A peer that says nothing for this long is frozen, whatever is left of the budget.
pub const SILENCE: Duration = Duration::from_secs(3);
/// For a service to tell a fact that it has at hand, such as whether the screen is locked.
pub const QUESTION: Duration = Duration::from_secs(1);

/// For a tray icon to tell its name. An app that is too slow is named after its program.
pub const TRAY_NAME: Duration = Duration::from_millis(300);

/// How long after a launch a wrapper may start the app itself. Some check for updates or unpack themselves first.
pub const WRAPPER_DEADLINE: Duration = Duration::from_secs(60);

/// How long the session bus may take to start an app. The bus itself gives up after two minutes.
pub const ACTIVATION_DEADLINE: Duration = Duration::from_secs(120);

// Tuned delays.

/// The least time that an app needs for one call. Replies are left to gather for this long each.
pub const QUICKEST_CALL: Duration = Duration::from_micros(4);
/// A bus that has failed is left alone for this long, so that it does not slow every call.
pub const RETRY_AFTER: Duration = Duration::from_secs(5);
