//! The deadlines for starting apps. Those of D-Bus calls are in `bus::timing`.

use std::time::Duration;

/// How long after a launch a wrapper may start the app itself. Some check for updates or unpack themselves first.
pub const WRAPPER_DEADLINE: Duration = Duration::from_secs(60);

/// How long the session bus may take to start an app. The bus itself gives up after two minutes.
pub const ACTIVATION_DEADLINE: Duration = Duration::from_secs(120);
