//! Questions that only the person answers.

use deskhand_testkit::{Bounds, Reply, Spec, json, until};

use crate::stage::*;
use crate::{Agent, Change, Control, Desktop, Witness};

fn await_no_approvals(stage: &Stage<impl Desktop>) {
    until("none is pending", || stage.desktop.approvals().is_empty());
}

fn ask_for_bank(stage: &Stage<impl Desktop>, control: bool) -> u64 {
    stage.agent.begin("request_access", json!({"app": "Zebrabank", "reason": "to pay", "control": control}))
}

/// Clicks under `confirm_every_action`. `meanwhile` happens while the question is open; the answer is yes.
fn confirmed_click(stage: &Stage<impl Desktop>, meanwhile: impl FnOnce()) -> Reply {
    let seen = stage.look();
    let call = stage.agent.begin_act(&seen, stage.archive(&seen));
    stage.desktop.approval();
    stage.app.assert_untouched();
    meanwhile();
    stage.desktop.control(Control::Approve(&stage.desktop.approval_id()));
    stage.agent.finish(call)
}

fn confirming<D: Desktop>(desktop: D, spec: Spec) -> Stage<D> {
    stage_with(desktop, spec, "confirm_every_action = true")
}

/// It takes fifty seconds.
pub fn a_question_that_nobody_answers_is_a_no(desktop: impl Desktop) {
    let stage = confirming(desktop, notes());
    let seen = stage.look();
    let call = stage.agent.begin_act(&seen, stage.archive(&seen));
    stage.desktop.approval();
    assert!(stage.agent.finish(call).refused("APPROVAL_DENIED").message().contains("50 seconds"));
    await_no_approvals(&stage);
    stage.app.assert_untouched();
}

pub fn access_is_denied_given_to_one_client_or_saved<D: Desktop>(desktop: D) {
    let stage = stage(desktop);
    let _other = stage.desktop.witness(bank());
    let sees = |agent: &D::Agent| !agent.call("observe", json!({"app": "Zebrabank"})).is_error;
    let call = ask_for_bank(&stage, true);
    stage.desktop.control(Control::Deny(&stage.desktop.approval_id()));
    stage.agent.finish(call).fails("APPROVAL_DENIED");
    assert!(!sees(&stage.agent));

    let call = ask_for_bank(&stage, false);
    stage.desktop.control(Control::Approve(&stage.desktop.approval_id()));
    stage.agent.finish(call).ok();
    assert!(sees(&stage.agent) && !sees(&stage.desktop.agent(&[])));
    stage.agent.call("focus_window", json!({"app": "Zebrabank"})).refused("APP_BLOCKED");

    let call = ask_for_bank(&stage, true);
    stage.desktop.control(Control::ApproveAlways(&stage.desktop.approval_id()));
    stage.agent.finish(call).ok();
    let later = stage.desktop.agent(&[]);
    later.call("focus_window", json!({"app": "Zebrabank"})).ok();
    later.observe("Notes");
}

pub fn no_input_is_sent_while_a_question_is_open(desktop: impl Desktop) {
    let stage = stage(desktop);
    let rival = stage.desktop.agent(&[]);
    let call = ask_for_bank(&stage, true);
    stage.desktop.approval();
    let seen = rival.observe("Notes");
    let press = json!({"action": "press", "element": seen.reference("button", "Archive"), "timeout": 0.5});
    let reply = rival.act(&seen, press);
    assert!(reply.is_error && reply["delivery"] == "not_sent", "{reply:?}");
    stage.app.assert_untouched();
    stage.agent.cancel(call);
    await_no_approvals(&stage);
}

pub fn a_stop_or_a_departed_client_withdraws_the_question(desktop: impl Desktop) {
    let stage = stage(desktop);
    let call = ask_for_bank(&stage, true);
    stage.desktop.approval();
    stage.desktop.control(Control::Stop);
    assert!(stage.agent.finish(call).is_error);
    stage.desktop.control(Control::Resume);
    await_no_approvals(&stage);

    let leaver = stage.desktop.agent(&[]);
    leaver.begin("request_access", json!({"app": "Diary", "reason": "to read"}));
    stage.desktop.approval();
    drop(leaver);
    await_no_approvals(&stage);
}

pub fn a_no_sends_nothing_and_the_question_shows_what_would_happen(desktop: impl Desktop) {
    let stage = confirming(desktop, notes());
    let call = stage.agent.begin_act(&stage.look(), typing("Dear Ada"));
    let question = stage.desktop.approval().to_string();
    assert!(question.contains("Notes") && question.contains("Dear Ada"), "{question}");
    stage.desktop.control(Control::Deny(&stage.desktop.approval_id()));
    stage.agent.finish(call).refused("APPROVAL_DENIED");
    let call = stage.agent.begin("arrange_window", json!({"app": "Notes", "state": "minimized"}));
    stage.desktop.control(Control::Deny(&stage.desktop.approval_id()));
    stage.agent.finish(call).refused("APPROVAL_DENIED");
    assert!(stage.desktop.is_on_screen(stage.app.window()));
    stage.app.assert_untouched();
}

pub fn a_yes_raises_the_window_once_and_acts_despite_a_caret(desktop: impl Desktop) {
    let stage = confirming(desktop, notes());
    let terminal = stage.desktop.witness(cover());
    stage.app.change(Change::Focus);
    confirmed_click(&stage, || terminal.change(Change::Focus)).ok();
    assert_eq!(stage.app.clicked(), ["Archive"]);
    terminal.assert_untouched();
}

pub fn the_wait_counts_against_neither_timeout_nor_age(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes(), "confirm_every_action = true\nobservation_ttl_seconds = 3");
    let call = stage.agent.begin_act(&stage.look(), json!({"action": "type", "text": "a", "timeout": 4}));
    until("more than both have passed", || stage.desktop.approval()["seconds_left"].as_u64() < Some(45));
    stage.desktop.control(Control::Approve(&stage.desktop.approval_id()));
    stage.agent.finish(call).ok();
    assert_eq!(stage.app.typed(), "a");
}

pub fn a_yes_does_not_cover_a_window_that_changed_anywhere(desktop: impl Desktop) {
    let stage = confirming(desktop, notes().widget("label", "Pay 10"));
    let app = &stage.app;
    let changes: [&dyn Fn(); 3] = [
        &|| app.change(Change::Relabel("Pay 10", "Pay 70")),
        &|| app.change(Change::Retitle("Another")),
        &|| app.change(Change::Place(Bounds { x: 120, ..app.bounds() })),
    ];
    for change in changes {
        app.change(Change::Focus);
        confirmed_click(&stage, change).refused("TARGET_STALE");
    }
    app.assert_untouched();
}
