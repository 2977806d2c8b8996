//! A frozen X server holds up no call for longer than its time, and no stop.

use std::time::{Duration, Instant};

use deskhand_testkit::{Signal, freeze, json, signal};

use crate::stage::*;

/// Far less than a call's default time, and enough for a loaded machine.
const SOON: Duration = Duration::from_secs(10);

/// The X server stands still until this is dropped.
struct Frozen(u32);

impl Frozen {
    fn new(stage: &Stage) -> Self {
        let is_server = |arguments: &[String]| arguments.first().is_some_and(|name| name == "Xvfb");
        let (pid, _) =
            stage.desktop.processes().into_iter().find(|(_, arguments)| is_server(arguments)).unwrap();
        freeze(pid);
        Self(pid)
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        signal(self.0, Signal::CONT);
    }
}

#[test]
fn calls_time_out_and_nothing_arrives_after_the_thaw() {
    let stage = stage();
    let seen = stage.look();
    let frozen = Frozen::new(&stage);
    let began = Instant::now();
    stage.agent.act(&seen, json!({"action": "type", "text": "late", "timeout": 2})).refused("TIMED_OUT");
    stage.agent.computer(json!({"action": "screenshot", "timeout": 1})).fails("TIMED_OUT");
    assert!(began.elapsed() < SOON, "{:?}", began.elapsed());
    drop(frozen);
    stage.app.assert_untouched();
    stage.assert_works();
}

#[test]
fn a_stop_ends_a_drag_that_waits_for_the_server_and_all_is_released_after_the_thaw() {
    let stage = stage();
    let call = stage.start_dragging();
    let frozen = Frozen::new(&stage);
    let began = Instant::now();
    stage.desktop.cli(&["stop"]).ok();
    let reply = stage.agent.finish(call);
    assert!(reply.is_error && reply["delivery"] == "partial", "{reply:?}");
    assert!(began.elapsed() < SOON, "{:?}", began.elapsed());
    drop(frozen);
    stage.await_release();
}
