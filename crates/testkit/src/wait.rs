//! Waiting for conditions.

use std::time::{Duration, Instant};

use crate::Reply;

/// How long anything may take before a test fails. It is generous, as test machines are loaded.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `probe` yields a value. `what` names the condition in the panic.
#[track_caller]
pub fn eventually<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    match poll_for(PATIENCE, probe) {
        Some(value) => value,
        None => panic!("timed out waiting for: {what}"),
    }
}

/// Polls until `probe` yields a value, or until the time is up.
pub fn poll_for<T>(limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return Some(value);
        }
        if start.elapsed() >= limit {
            return None;
        }
        std::thread::sleep(
            (start.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(100)),
        );
    }
}

/// Polls until `condition` holds.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(what, || condition().then_some(()));
}

/// Looks and acts again while the action is refused as stale, as an agent would. A window that has just
/// opened may still change its title, size or focus.
#[track_caller]
pub fn until_fresh(look_and_act: impl Fn() -> Reply) -> Reply {
    let is_stale =
        |reply: &Reply| reply["error"]["code"] == "COMPUTER_TARGET_STALE" && reply["delivery"] == "not_sent";
    eventually("an action that is not refused as stale", || {
        Some(look_and_act()).filter(|reply| !is_stale(reply))
    })
}
