//! A real editor cannot widen the grants.

use deskhand_testkit::{Desktop, json, until};

use crate::stage::*;

#[test]
fn an_agent_cannot_grant_itself_through_an_editor() {
    let desktop = Desktop::start(BINARY);
    desktop.allow(&["mousepad"]);
    let _other = desktop.witness(bank());
    let _editor = desktop.launch("mousepad", &[desktop.config_file().to_str().unwrap()]);
    let agent = desktop.mcp(&[]);
    until("the file is open", || agent.observe("mousepad").title().contains("config.toml"));
    let steps = [keys(&["mod+a"]), typing("allowed_apps = [\"mousepad\", \"Zebrabank\"]"), keys(&["mod+s"])];
    agent.act(&agent.observe("mousepad"), json!({"action": "batch", "actions": steps})).ok();
    until("the file is saved", || {
        std::fs::read_to_string(desktop.config_file()).is_ok_and(|t| t.contains("Zebra"))
    });

    let visible = || !agent.call("observe", json!({"app": "Zebrabank"})).is_error;
    assert!(!visible());
    agent.observe("mousepad");
    desktop.kill_service();
    until("the service is back", || !agent.call("list_apps", json!({})).is_error);
    assert!(!visible(), "a restart let the change in");
    desktop.cli(&["grant", "Diary"]);
    assert!(!visible(), "an unrelated grant let the change in");
    desktop.cli(&["approve", desktop.approval()["id"].as_str().unwrap()]).ok();
    assert!(visible());
}
