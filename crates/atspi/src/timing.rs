//! Every length of time in this crate.

use std::time::Duration;

// Deadlines. They end a wait that went wrong, and cost nothing otherwise.

/// How long the bus may take to let us in when only its health is asked.
pub const BUS_STATUS: Duration = Duration::from_secs(1);
/// How long the apps may take to tell whether they are still inside a change.
pub const CHANGE_STATUS: Duration = Duration::from_secs(2);
/// How long a field may take to show the focus, or the keys that it was sent.
pub const FIELD_ECHO: Duration = Duration::from_secs(1);
/// How long a browser may take to load a page, or to build its first tree.
pub const PAGE_LOAD: Duration = Duration::from_millis(1_200);
/// How long a page's process may take to answer a question that its browser passes on.
pub const PAGE_ANSWER: Duration = Duration::from_millis(800);
/// How long the rows of one table may take to read. Those farthest from the view are left out.
pub const LONG_TABLE: Duration = Duration::from_secs(6);

// Tuned delays. Each follows a habit of some toolkit.

/// A browser ignores its own dialog's buttons for 500 ms, so that a page cannot trick a click out of anyone.
pub const BROWSER_BUTTON_ARMING: Duration = Duration::from_millis(550);
/// GTK's file chooser checks a typed name 150 ms after the last key, and ignores Enter until it has.
pub const GTK_TEXT_VALIDATION: Duration = Duration::from_millis(300);
/// Qt shows a pressed button as down for 100 ms, and clicks it only then.
pub const QT_BUTTON_PRESS: Duration = Duration::from_millis(110);
/// GTK 4 does the same for 250 ms.
pub const GTK4_BUTTON_PRESS: Duration = Duration::from_millis(260);
/// An idle page answers a hit test within a few frames.
pub const PAGE_HIT_TEST: Duration = Duration::from_millis(80);
/// What a hit test has shown is trusted for this long where it cannot be shown again: the span of one action.
pub const HIT_MEMORY: Duration = Duration::from_secs(3);
/// A page that has not told of a scroll after this long has not moved.
pub const PAGE_SCROLL: Duration = Duration::from_millis(200);
/// A browser brings the places in and around a frame up to date within this time of a hit test.
pub const FRAME_PLACES: Duration = Duration::from_millis(150);
/// A failure to reach the accessibility bus is remembered for this long, as every call asks about it.
pub const BUS_FAILURE_MEMORY: Duration = Duration::from_secs(2);
