//! The habits of real MCP hosts.

use deskhand_testkit::{Spec, json};

use crate::desktop;

#[test]
fn a_call_with_every_field_filled_in_does_what_it_says() {
    let desktop = desktop();
    let app = desktop.witness(Spec::new("Notes").button("Save"));
    let agent = desktop.mcp(&["--grant", "Notes"]);
    let seen = agent.call("observe", json!({"app": "Notes", "query": "", "wait_for_previous": true})).ok();
    let padded = json!({"action": "click", "element": seen.reference("button", "Save"), "x": 0, "y": 0, "text": "",
                        "keys": [], "scroll_y": 0, "wait_for_previous": true});
    agent.act(&seen, padded).ok();
    assert_eq!(app.clicked(), ["Save"]);
}

#[test]
fn a_long_call_reports_progress_only_if_the_host_asks() {
    let desktop = desktop();
    let agent = desktop.mcp(&[]);
    let wait = json!({"action": "wait", "ms": 3000});
    let unasked = agent.begin("computer", wait.clone());
    agent.request(
        "tools/call",
        json!({"name": "computer", "arguments": wait, "_meta": {"progressToken": "t"}}),
    );
    agent.finish(unasked);
    let notifications = agent.unclaimed();
    assert!(!notifications.is_empty());
    for each in notifications {
        assert!(
            each["method"] == "notifications/progress" && each["params"]["progressToken"] == "t",
            "{each}"
        );
    }
}
