//! The windows' delays.

/// For how many seconds the buttons that say yes ignore input after a question appears or gains the focus. It is
/// longer than a person takes to notice a new window and stop a click or a key that is already on its way.
pub const ARMING_SECONDS: f64 = 0.8;
