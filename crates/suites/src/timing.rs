//! The suites' deadlines. A run that passes never waits for the whole of one.

use std::time::Duration;

/// How long an app may take to report input that Deskhand says it has sent.
pub const REPORT_DEADLINE: Duration = Duration::from_secs(4);

/// How long an app that has just opened a window or a page may take to show its elements.
pub const TREE_DEADLINE: Duration = Duration::from_secs(15);

/// How long an input method that has just started may take to compose one syllable, before it is tried again.
pub const COMPOSE_DEADLINE: Duration = Duration::from_secs(7);

/// How long a form gets to draw what the person has typed, before the agent looks at it.
pub const DRAWING: Duration = Duration::from_millis(500);
