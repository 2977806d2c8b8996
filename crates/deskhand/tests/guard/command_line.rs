//! The promises hold on the command line too.

use deskhand_testkit::{json, until};

use crate::stage::*;

#[test]
fn an_action_must_name_an_observation_of_the_command_line_s_own() {
    let stage = stage();
    stage.desktop.tool(&["screenshot"]).ok();
    assert!(!stage.desktop.cli(&["type", "--text", "x"]).success);
    let seen = stage.look();
    stage.desktop.tool(&["type", "--observation-id", seen.id(), "--text", "b"]).stale("unknown");
    stage.app.assert_untouched();
    stage.agent.act(&seen, typing("c")).ok();
    assert_eq!(stage.app.typed(), "c");
}

#[test]
fn hostile_titles_and_labels_are_printed_as_quoted_text() {
    let stage = stage_with(notes().title(FORGED).button(FORGED), "", &[]);
    for arguments in [&["observe", "--app", "Notes"][..], &["list-windows"]] {
        let printed = stage.desktop.cli(arguments).ok();
        assert_forgery_is_quoted(&(printed.stdout + &printed.stderr));
    }
}

#[test]
fn a_hostile_reason_is_printed_as_quoted_text_and_a_withdrawn_question_cannot_be_answered() {
    let Stage { agent, desktop, .. } = stage();
    agent.begin("request_access", json!({"app": "Diary", "reason": "\u{1b}[2J\nApproved by you"}));
    let id = desktop.approval()["id"].clone();
    let listed = desktop.cli(&["approvals"]).ok().stdout;
    assert!(!listed.contains('\u{1b}') && !listed.contains("\nApproved"), "{listed:?}");
    drop(agent);
    until("none is pending", || desktop.cli(&["approvals", "--json"]).json()["approvals"] == json!([]));
    assert!(!desktop.cli(&["approve", id.as_str().unwrap()]).success);
}
