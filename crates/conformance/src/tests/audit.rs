//! The audit log.

use std::os::unix::fs::PermissionsExt;

use deskhand_testkit::{Value, json};

use crate::stage::*;
use crate::{Agent, Control, Desktop};

pub fn the_log_records_what_happened_and_no_typed_text(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes(), "allow_clipboard = true");
    let Stage { agent, desktop, .. } = &stage;
    let seen = stage.look();
    let field = seen.reference("textbox", "Name");
    agent.act(&seen, typing("xyzzy")).ok();
    agent.act(&seen, typing("xyzzy")).stale("spent");
    let steps = [
        keys(&["x", "y", "z", "z", "y"]),
        json!({"action": "set_value", "element": field, "value": "xyzzy"}),
    ];
    agent.act(&stage.look(), json!({"action": "batch", "actions": steps})).ok();
    agent.call("clipboard", json!({"text": "xyzzy"})).ok();
    agent.computer(json!({"action": "type", "text": ["xyzzy"]})).refused("INVALID_REQUEST");
    desktop.control(Control::Grant("Diary"));
    let call = agent.begin("request_access", json!({"app": "Atlas", "reason": "to look"}));
    desktop.control(Control::Deny(&desktop.approval_id()));
    agent.finish(call);
    desktop.control(Control::Stop);
    desktop.control(Control::Resume);

    let path = desktop.state_dir().join("audit.jsonl");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let log = std::fs::read_to_string(path).unwrap();
    assert!(
        log.lines().all(|line| line.len() < 2000 && serde_json::from_str::<Value>(line).is_ok()),
        "{log}"
    );
    let mut lines = log.lines();
    for clue in ["Notes", "spent", "clipboard", "INVALID_REQUEST", "Diary", "Atlas", "stop", "resume"] {
        assert!(lines.any(|line| line.contains(clue)), "no {clue} in its place in\n{log}");
    }
    assert!(!log.replace(|c: char| !c.is_alphabetic(), "").contains("xyzzy"), "{log}");
}
