//! `DESKHAND_LOG`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use deskhand_testkit::{Mcp, Spec, json};

use crate::desktop;

#[test]
fn the_log_shows_calls_and_refusals_and_nothing_of_the_screen() {
    let desktop = desktop();
    let app = desktop.witness(Spec::new("Notes").title("Quokka diary").entry("Wombat"));
    let agent = Mcp::start(
        desktop.deskhand(&["mcp", "--structured", "--grant", "Notes"]).env("DESKHAND_LOG", "trace"),
    );
    let seen = agent.observe("Notes");
    agent.act(&seen, json!({"action": "type", "text": "xyzzy"})).ok();
    agent.act(&seen, json!({"action": "type", "text": "xyzzy"})).stale("spent");
    agent.call("xyzzy", json!({"xyzzy": 1})).fails("INVALID_REQUEST");
    assert_eq!(app.typed(), "xyzzy");

    let path = desktop.state_dir().join("debug.log");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let log = fs::read_to_string(path).unwrap();
    for clue in ["tool=\"observe\"", "delivery=\"sent\"", "COMPUTER_TARGET_STALE (spent)"] {
        assert!(log.contains(clue), "no {clue} in\n{log}");
    }
    for secret in ["xyzzy", "Quokka", "Wombat"] {
        assert!(!log.contains(secret), "{secret} is in\n{log}");
    }
}

#[test]
fn a_client_switches_the_log_on_in_a_running_service() {
    let desktop = desktop();
    let path = desktop.state_dir().join("debug.log");
    desktop.cli(&["status"]).ok();
    assert!(!path.exists());
    let status = |level| desktop.deskhand(&["status"]).env("DESKHAND_LOG", level).output().unwrap();
    assert!(String::from_utf8_lossy(&status("loud").stderr).contains("DESKHAND_LOG is \"loud\""));
    assert!(status("debug").status.success());
    assert!(fs::read_to_string(path).unwrap().contains("tool=\"status\""));
}
