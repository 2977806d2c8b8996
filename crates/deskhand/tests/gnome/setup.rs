//! `deskhand setup gnome`, what `doctor` and each call say until it is done, and the self-test afterwards.

use std::fs;
use std::path::PathBuf;

use deskhand_testkit::{Desktop, Extension, Spec, json, until};

use crate::{BINARY, desktop};

const UUID: &str = "deskhand@deskhand.dev";

fn folder(desktop: &Desktop) -> PathBuf {
    desktop.home().join(".local/share/gnome-shell/extensions").join(UUID)
}

fn set(desktop: &Desktop, key: &str, value: &str) {
    desktop.run("gsettings", &["set", "org.gnome.shell", key, value]).ok();
}

/// Asserts that `doctor` and the self-test fail with these words.
#[track_caller]
fn assert_person_told(desktop: &Desktop, words: &str) {
    let (doctor, selftest) = (desktop.cli(&["doctor"]), desktop.cli(&["selftest"]));
    assert!(!doctor.success && doctor.stdout.contains(words), "{doctor:#?}");
    assert!(!selftest.success && selftest.stderr.contains(words), "{selftest:#?}");
}

/// Asserts that an agent's call fails with them too.
#[track_caller]
fn assert_told(desktop: &Desktop, words: &str) {
    assert_person_told(desktop, words);
    let reply = desktop.mcp(&[]).call("list_windows", json!({})).refused("DISABLED");
    assert!(reply.message().contains(words), "{reply:?}");
}

#[test]
fn a_first_installation_needs_a_log_out_and_keeps_other_extensions() {
    let desktop = Desktop::start_gnome(BINARY, &[(1280, 800)], Extension::Missing);
    assert_told(&desktop, "not installed. Run `deskhand setup gnome`");
    assert!(!desktop.cli(&["setup", "gnome", "--print"]).success && !folder(&desktop).exists());

    for done in ["Installed", "up to date"] {
        let said = desktop.cli(&["setup", "gnome"]).ok().stdout;
        assert!(said.contains(done) && said.contains("Log out and in again"), "{said}");
    }
    let enabled = desktop.run("gsettings", &["get", "org.gnome.shell", "enabled-extensions"]).stdout;
    assert_eq!(enabled.trim(), format!("['probe@deskhand.test', '{UUID}']"));
    assert_told(&desktop, "Log out and in again");

    fs::write(folder(&desktop).join("extension.js"), "// Another version.").expect("write the file");
    assert_told(&desktop, "another version of Deskhand. Run `deskhand setup gnome`");
    assert!(desktop.cli(&["setup", "gnome"]).ok().stdout.contains("Updated"));
    assert_told(&desktop, "Log out and in again");
}

#[test]
fn an_extension_that_was_switched_off_is_named_and_comes_back_without_a_log_out() {
    let desktop = desktop();
    let app = desktop.witness(Spec::new("Notes").button("Save"));
    let agent = desktop.mcp(&["--grant", "Notes"]);
    agent.observe("Notes");
    let await_loss = || {
        until("the agent is told", || {
            agent.call("list_windows", json!({})).mentions("`deskhand setup gnome`")
        });
    };

    set(&desktop, "disabled-extensions", &format!("['{UUID}']"));
    await_loss();
    assert_person_told(&desktop, "switched off. Run `deskhand setup gnome`");

    let said = desktop.cli(&["setup", "gnome"]).ok().stdout;
    assert!(said.contains("need not log out"), "{said}");
    until("the agent is served again", || !agent.call("list_windows", json!({})).is_error);
    let seen = agent.observe("Notes");
    agent.act(&seen, json!({"action": "click", "element": seen.reference("button", "Save")})).ok();
    assert_eq!(app.clicked(), ["Save"]);
    assert!(desktop.cli(&["doctor"]).ok().stdout.contains("answers in GNOME Shell"));

    set(&desktop, "disable-user-extensions", "true");
    await_loss();
    assert_person_told(&desktop, "disable-user-extensions false");
    assert!(!desktop.cli(&["setup", "gnome"]).success);
}

#[test]
fn the_self_test_passes_on_the_session_that_it_is_started_in() {
    let desktop = desktop();
    let before = desktop.witness(Spec::new("Notes")).window();
    let report = desktop.cli(&["selftest", "--out", "report"]).ok().stdout;
    assert!(report.contains("Everything works"), "{report}");
    // GNOME numbers its windows in order, so the editor's have been here.
    assert!(desktop.witness(Spec::new("Notes")).window() > before + 2);
}
