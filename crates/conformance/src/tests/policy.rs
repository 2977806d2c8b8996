//! Grants decide what is seen and done.

use deskhand_testkit::{Spec, json};

use crate::stage::*;
use crate::{Agent, Control, Desktop, Witness};

fn sees(stage: &Stage<impl Desktop>) -> bool {
    !stage.agent.call("observe", json!({"app": "Notes"})).is_error
}

pub fn with_no_grants_nothing_is_visible(desktop: impl Desktop) {
    let _app = desktop.witness(bank());
    let agent = desktop.agent(&[]);
    assert_eq!(agent.call("list_apps", json!({})).ok()["apps"], json!([]));
    assert_eq!(agent.call("list_windows", json!({})).ok()["windows"], json!([]));
    for reply in [agent.computer(json!({"action": "screenshot"})), agent.call("observe", json!({}))] {
        assert!(reply.is_error && reply.images.is_empty(), "{reply:?}");
        assert_private(&reply);
    }
}

pub fn a_read_grant_permits_no_change(desktop: impl Desktop) {
    let stage = stage(desktop);
    stage.desktop.configure("read_app_grants = [\"Notes\"]");
    let seen = stage.look();
    let (button, field) = (seen.reference("button", "Archive"), seen.reference("textbox", "Name"));
    let actions = [
        stage.archive(&seen),
        typing("x"),
        json!({"action": "press", "element": button}),
        json!({"action": "set_value", "element": field, "value": "x"}),
        json!({"action": "batch", "actions": [keys(&["a"])]}),
    ];
    for action in actions {
        stage.agent.act(&stage.look(), action).refused("APP_BLOCKED");
    }
    stage.agent.call("focus_window", json!({"app": "Notes"})).refused("APP_BLOCKED");
    stage.agent.call("arrange_window", json!({"app": "Notes", "state": "minimized"})).refused("APP_BLOCKED");
    stage.app.assert_untouched();
}

pub fn a_rule_matches_only_if_all_that_it_names_does(desktop: impl Desktop) {
    let stage = stage(desktop);
    let pid = stage.app.pid();
    for (config, visible) in [
        ("readAppGrants = [\"nOTES\"]".to_owned(), true),
        ("read_app_grants = [\"Note\"]".to_owned(), false),
        (format!("read_app_grants = [{{ pid = {pid} }}]"), true),
        (format!("read_app_grants = [{{ name = \"Notes\", pid = {} }}]", pid + 1), false),
        ("read_app_grants = [{ name = \"Notes\", bundle_id = \"org.example\" }]".to_owned(), false),
        ("allowed_apps = [\"Notes\"]\nread_app_grants = []".to_owned(), true),
        (format!("allowed_apps = [\"Notes\"]\ndenied_app_identities = [{{ pid = {pid} }}]"), false),
    ] {
        stage.desktop.configure(&config);
        assert_eq!(sees(&stage), visible, "{config}");
    }
}

pub fn names_compare_in_every_script(desktop: impl Desktop) {
    let _app = desktop.witness(Spec::new("Заметки Caf\u{e9}"));
    desktop.configure("allowed_apps = [\"зАМЕТКИ CAFE\u{301}\"]");
    assert_eq!(
        desktop.agent(&[]).call("list_windows", json!({})).ok()["windows"].as_array().unwrap().len(),
        1
    );
}

pub fn a_process_grant_is_that_process_alone_and_yields_to_a_denial(desktop: impl Desktop) {
    let stage = stage(desktop);
    stage.desktop.configure("");
    let granted = stage.desktop.agent(&["Notes"]);
    granted.observe("Notes");
    assert!(!sees(&stage));
    stage.desktop.configure("denied_app_identities = [\"Notes\"]");
    assert!(granted.call("observe", json!({"app": "Notes"})).is_error);
}

pub fn revoking_ends_an_observation_and_granting_applies_at_once(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    stage.desktop.control(Control::Revoke("Notes"));
    let refusal = stage.agent.act(&seen, stage.archive(&seen));
    assert!(refusal.is_error && refusal["observation"].is_null() && refusal.images.is_empty(), "{refusal:?}");
    stage.app.assert_untouched();
    stage.desktop.control(Control::Grant("Notes"));
    stage.assert_works();
}

pub fn revoking_stops_running_input(desktop: impl Desktop) {
    let stage = stage(desktop);
    let call = stage.start_typing();
    stage.desktop.control(Control::Revoke("Notes"));
    let reply = stage.agent.finish(call);
    stage.assert_partly_typed(&reply);
    assert!(reply.images.is_empty() && reply["observation"].is_null(), "{reply:?}");
}

pub fn switched_off_nothing_is_captured(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    let configure =
        |table: &str| stage.desktop.configure(&format!("allowed_apps = [\"Notes\"]\n[computer]\n{table}"));
    for table in ["enabled = false", "alwaysOn = false", "enabled = false\nalways_on = true"] {
        configure(table);
        let replies = [
            stage.agent.act(&seen, typing("x")),
            stage.agent.computer(json!({"action": "screenshot"})),
            stage.agent.call("observe", json!({"app": "Notes"})),
            stage.agent.call("list_windows", json!({})),
        ];
        assert!(replies.into_iter().all(|reply| reply.refused("DISABLED").images.is_empty()));
    }
    stage.app.assert_untouched();
    configure("enabled = true\nalways_on = false");
    stage.assert_works();
}

pub fn a_broken_file_says_where_and_permits_nothing(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    for (config, clue) in [
        ("allowed_apps = [\"Notes\"]\nmax_elements = = 3", "line 2"),
        ("allowed_apps = [\"Notes\"]\ndenied_apps = [\"Notes\"]", "denied_apps"),
        ("allowed_apps = [{}]", "line 1"),
        ("read_app_grants = [\"Diary\"]\ncontrol_app_grants = [\"Notes\"]", "control_app_grants"),
    ] {
        stage.desktop.configure(config);
        for reply in [stage.agent.act(&seen, typing("x")), stage.agent.call("list_apps", json!({}))] {
            let reply = reply.refused("INVALID_CONFIG");
            assert!(reply.message().contains("config.toml") && reply.message().contains(clue), "{reply:?}");
        }
    }
    stage.app.assert_untouched();
}

pub fn another_process_s_dialog_shares_the_grant_of_its_parent(desktop: impl Desktop) {
    let stage = stage(desktop);
    let spec = Spec::new("Portal").title("Open").at(200, 200, 300, 200).button("Choose");
    let dialog = stage.desktop.witness(spec.transient_for(stage.app.window()));
    let seen = stage.agent.screenshot();
    stage.agent.act(&seen, click(&seen, dialog.center("Choose"))).ok();
    let seen = stage.agent.call("observe", json!({"window_id": dialog.window()})).ok();
    stage.agent.act(&seen, json!({"action": "click", "element": seen.reference("button", "Choose")})).ok();
    assert_eq!(dialog.clicked(), ["Choose"; 2]);
}

pub fn a_denied_app_gains_nothing_by_being_a_dialog(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes(), "denied_app_identities = [\"Zebrabank\"]");
    let _dialog = stage.desktop.witness(bank().transient_for(stage.app.window()));
    assert_private(&stage.look());
    assert_private(&stage.agent.computer(json!({"action": "screenshot"})));
}

pub fn the_person_can_narrow_or_grant_just_after_an_agent_s_input(desktop: impl Desktop) {
    let stage = stage(desktop);
    let _diary = stage.desktop.witness(Spec::new("Diary").at(700, 100, 300, 300));
    stage.assert_works();
    stage.desktop.control(Control::Grant("Diary"));
    stage.agent.observe("Diary");
    stage.desktop.configure("allowed_apps = [\"Diary\"]");
    assert!(!sees(&stage));
    assert_eq!(json!(stage.desktop.approvals()), json!([]));
}
