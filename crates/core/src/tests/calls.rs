//! What a call costs in native calls, and states that a real desktop cannot be held in.

use deskhand_protocol::Code;
use deskhand_protocol::person::Edit;
use serde_json::json;

use super::fake::{Rig, call};

/// On macOS each scene is a window-list call and each capture takes tens of milliseconds.
#[test]
fn an_action_reads_the_windows_and_captures_only_a_few_times() {
    let rig = Rig::new(2.0);
    let agent = rig.agent("agent");
    let cost = |arguments| {
        assert_eq!(call(&agent, "computer", arguments).error, None);
        let mut desktop = rig.desktop();
        (std::mem::take(&mut desktop.scenes), std::mem::take(&mut desktop.captures))
    };
    let (scenes, captures) = cost(json!({"action": "screenshot"}));
    assert!(scenes <= 2 && captures == 1, "{scenes} scenes, {captures} captures");
    // One capture checks what is under the point, and one is the receipt.
    let (scenes, captures) = cost(json!({"action": "click", "x": 50, "y": 50}));
    assert!(scenes <= 12 && captures == 2, "{scenes} scenes, {captures} captures");
    // One checks that no dialog has come up in the window.
    let (scenes, captures) = cost(json!({"action": "keypress", "keys": ["tab"]}));
    assert!(scenes <= 12 && captures == 2, "{scenes} scenes, {captures} captures");
}

#[test]
fn nothing_is_captured_without_the_permission_or_a_live_listener() {
    let rig = Rig::new(1.0);
    let agent = rig.agent("agent");
    let refusal = || call(&agent, "computer", json!({"action": "screenshot"})).error;

    rig.desktop().missing_permission = true;
    let error = refusal().unwrap();
    assert!(error.code == Code::PermissionRequired && error.message.contains("Allow Terminal."), "{error}");
    rig.desktop().missing_permission = false;

    rig.desktop().deaf = true;
    rig.store.edit(&Edit::Set { key: "computer.stop_hotkey".into(), value: "ctrl+f12".into() }).unwrap();
    assert_eq!(refusal().unwrap().code, Code::SupervisorNotLive);
    assert_eq!(rig.desktop().captures, 0);

    rig.desktop().deaf = false;
    assert_eq!(refusal(), None);
}

#[test]
fn a_look_that_may_have_to_be_matched_exactly_waits_out_a_transition() {
    let rig = Rig::new(1.0);
    let agent = rig.agent("agent");
    let shade_seen = || {
        rig.desktop().fading = 5;
        call(&agent, "observe", json!({}));
        let seen = rig.engine.clients.all()[0].observations.lock().latest().unwrap();
        seen.family[0].frame.as_ref().unwrap().pixels[0]
    };
    assert_eq!(shade_seen(), 0);
    rig.store.edit(&Edit::Set { key: "confirm_every_action".into(), value: true.into() }).unwrap();
    assert_eq!(shade_seen(), 5);
}
