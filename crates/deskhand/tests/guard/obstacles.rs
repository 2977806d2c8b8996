//! The window manager's own chords.

use crate::stage::*;

#[test]
fn system_chords_can_be_allowed() {
    let stage = stage_with(notes(), "allow_system_keys = true", &[]);
    let reply = stage.agent.act(&stage.look(), keys(&["alt+f4"])).ok();
    assert_eq!(reply["delivery"], "sent");
    stage.app.await_events("close", 1);
    stage.await_release();
}
