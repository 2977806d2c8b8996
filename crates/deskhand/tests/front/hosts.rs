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

#[test]
fn an_error_holds_no_image_and_permits_no_action_on_one() {
    let desktop = desktop();
    let app = desktop.witness(Spec::new("Notes").button("Save"));
    let agent = deskhand_testkit::Mcp::start(&mut desktop.deskhand(&["mcp", "--grant", "Notes"]));
    let call =
        |name: &str, arguments| agent.request("tools/call", json!({"name": name, "arguments": arguments}));
    let seen = call("observe", json!({"app": "Notes"}));
    let text = seen["result"]["content"][0]["text"].as_str().unwrap();
    let id = text.split("observation_id ").nth(1).and_then(|rest| rest.split(':').next()).unwrap();
    app.retitle("Another note");
    let refusal = &call("computer", json!({"action": "type", "text": "x", "observation_id": id}))["result"];
    let said = refusal["content"].to_string();
    assert!(refusal["isError"] == true && refusal["content"].as_array().unwrap().len() == 1, "{said}");
    assert!(said.contains("COMPUTER_TARGET_STALE") && !said.contains("observation_id "), "{said}");
    app.assert_untouched();
}
