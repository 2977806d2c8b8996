//! Rules that take something away, and what the person and the model are told.

use deskhand_testkit::{Desktop, Spec, json};

use crate::{BINARY, desktop_with_bank, sees};

#[test]
fn a_denial_holds_however_it_is_spelt() {
    let (desktop, _bank) = desktop_with_bank(&[]);
    let agent = desktop.mcp(&["--grant", "Zebrabank"]);
    for (denial, visible) in [("Zebra", true), ("name=Zebrabank", false), ("Zebra Bank", false)] {
        desktop.configure(&format!("denied_app_identities = ['{denial}']"));
        assert_eq!(sees(&agent, "Zebrabank"), visible, "{denial}");
    }
    desktop.configure("denied_app_identities = ['app=Zebrabank']");
    agent.call("list_windows", json!({})).fails("INVALID_CONFIG");
}

#[test]
fn a_password_manager_has_no_picture_until_it_is_lifted_by_name() {
    let desktop = Desktop::start(BINARY);
    let _vault = desktop.witness(Spec::new("KeePassXC"));
    let agent = desktop.mcp(&["--grant", "KeePassXC"]);
    desktop.configure("excluded_screenshot_apps = ['Zebrabank']");
    assert!(agent.observe("KeePassXC").images.is_empty());
    desktop.configure("allowed_screenshot_apps = ['KeePassXC']");
    assert_eq!(agent.observe("KeePassXC").images.len(), 1);
}

#[test]
fn invisible_characters_do_not_reach_the_model() {
    let desktop = Desktop::start(BINARY);
    let hidden = "\u{e0049}\u{e0067}";
    let _app =
        desktop.witness(Spec::new("Notes").title(&format!("Inbox{hidden}")).button(&format!("OK{hidden}")));
    let seen = desktop.mcp(&["--grant", "Notes"]).observe("Notes");
    for shown in [seen.text.clone(), seen.json.to_string()] {
        assert!(shown.contains("Inbox\\") && shown.contains("OK\\") && !shown.contains(hidden), "{shown}");
    }
}

#[test]
fn the_person_is_told_that_control_reaches_their_files() {
    let desktop = Desktop::start(BINARY);
    let _app = desktop.witness(Spec::new("Ledger"));
    let agent = desktop.mcp(&[]);
    agent.begin("request_access", json!({"app": "Ledger", "reason": "to add up"}));
    desktop.approval();
    let question = desktop.cli(&["approvals"]).ok().stdout;
    assert!(question.contains("your other files") && !question.contains("browser"), "{question}");
}

#[test]
fn granting_an_unknown_app_names_the_nearest() {
    let desktop = Desktop::start(BINARY);
    let _app = desktop.witness(Spec::new("Notes"));
    assert!(!desktop.cli(&["grant", "notes"]).ok().stdout.contains("no such app"));
    let without_desktop = desktop.deskhand(&["grant", "mousepd"]).env_remove("DISPLAY").output().unwrap();
    for said in
        [desktop.cli(&["grant", "mousepd"]).ok().stdout, String::from_utf8(without_desktop.stdout).unwrap()]
    {
        assert!(
            said.contains("no such app is known") && said.to_lowercase().contains("mean \"mousepad\""),
            "{said}"
        );
    }
}
