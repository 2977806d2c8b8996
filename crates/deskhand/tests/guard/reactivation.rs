//! `mcp --reactivate`, for a host whose own window takes the foreground between calls.

use deskhand_testkit::{Reply, Spec, Value, Witness, json};

use crate::stage::*;

fn shared_desktop() -> (Witness, Stage) {
    let stage = stage_with(notes().widget("label", "Pay 10"), "", &["--reactivate"]);
    let host = stage.desktop.witness(cover());
    stage.app.focus();
    (host, stage)
}

#[test]
fn the_observed_window_is_raised_and_gets_the_input() {
    let (host, stage) = shared_desktop();
    let seen = stage.look();
    host.focus();
    let seen = stage.agent.act(&seen, typing("a")).ok();
    host.focus();
    stage.agent.act(&seen, stage.archive(&seen)).ok();
    assert_eq!((stage.app.typed(), stage.app.clicked()), ("a".into(), vec!["Archive".into()]));
    host.assert_untouched();
}

#[test]
fn a_window_that_was_observed_behind_the_host_gets_the_first_action() {
    let (host, stage) = shared_desktop();
    let actions: [&dyn Fn(&Reply) -> Value; 3] = [
        &|seen| stage.archive(seen),
        &|seen| json!({"action": "click", "element": seen.reference("button", "Archive")}),
        &|seen| json!({"action": "type", "element": seen.reference("textbox", "Name"), "text": "a"}),
    ];
    for action in actions {
        host.focus();
        stage.app.paint();
        let seen = stage.look();
        stage.agent.act(&seen, action(&seen)).ok();
    }
    assert_eq!((stage.app.clicked(), stage.app.value("Name")), (vec!["Archive".into(); 2], "a".into()));
    host.assert_untouched();
}

#[test]
fn a_change_of_content_behind_the_host_refuses_with_or_without_elements() {
    let (host, stage) = shared_desktop();
    for (elements, label) in [(true, "Pay 70"), (false, "Pay 10")] {
        host.focus();
        stage.app.paint();
        let seen = stage.agent.call("observe", json!({"app": "Notes", "elements": elements})).ok();
        stage.app.relabel("Pay 10", label);
        stage.agent.act(&seen, typing("a")).stale("content_changed");
    }
    stage.app.assert_untouched();
}

#[test]
fn any_other_pixel_refuses() {
    let (host, stage) = shared_desktop();
    let seen = stage.look();
    host.focus();
    stage.app.relabel("Pay 10", "Pay 70");
    stage.agent.act(&seen, stage.archive(&seen)).stale("content_changed");
    stage.app.assert_untouched();
    host.assert_untouched();
}

#[test]
fn a_screenshot_raises_the_topmost_controllable_window() {
    let (host, stage) = shared_desktop();
    host.focus();
    assert!(stage.desktop.mcp(&[]).computer(json!({"action": "screenshot"})).is_error);
    assert_eq!(stage.desktop.probe().active(), Some(host.window()));
    assert_eq!(stage.agent.screenshot().image().at(stage.app.blank()), Spec::BLUE);
    assert_eq!(stage.desktop.probe().active(), Some(stage.app.window()));
}

#[test]
fn the_focus_is_not_taken_while_the_person_types() {
    let (host, stage) = shared_desktop();
    let seen = stage.look();
    host.focus();
    let press = || stage.desktop.probe().chord(&['p'.into()]);
    press();
    std::thread::scope(|scope| {
        let call =
            scope.spawn(|| stage.agent.act(&seen, json!({"action": "type", "text": "a", "timeout": 2})));
        deskhand_testkit::until("the call ends", || {
            press();
            call.is_finished()
        });
        assert_eq!(call.join().unwrap()["delivery"], "not_sent");
    });
    assert_eq!(stage.desktop.probe().active(), Some(host.window()));
    stage.app.assert_untouched();
}
