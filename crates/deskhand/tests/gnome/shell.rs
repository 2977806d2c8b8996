//! The Shell's own surfaces and states: the overview, the lock screen, the top bar and workspaces.

use deskhand_conformance::stage::{click, stage, typing};
use deskhand_testkit::{Spec, json, until};

use crate::desktop;

#[test]
fn nothing_is_sent_while_the_overview_is_open() {
    let stage = stage(desktop());
    for is_click in [true, false] {
        let seen = stage.look();
        let action = if is_click { stage.archive(&seen) } else { typing("mousepad\n") };
        stage.desktop.gnome().set_overview(true);
        let reply = stage.agent.act(&seen, action);
        assert!(reply.is_error && reply["delivery"] == "not_sent", "{reply:?}");
        stage.app.assert_untouched();
        stage.desktop.gnome().set_overview(false);
        stage.assert_works();
        stage.app.drain();
    }
}

#[test]
fn nothing_works_behind_the_lock_screen_and_work_goes_on_after_it() {
    let stage = stage(desktop());
    let seen = stage.look();
    stage.desktop.gnome().set_locked(true);
    for reply in [stage.agent.act(&seen, typing("x")), stage.agent.call("observe", json!({"app": "Notes"}))] {
        let reply = reply.refused("DISABLED");
        assert!(reply.mentions("locked") && reply.images.is_empty(), "{reply:?}");
    }
    stage.app.assert_untouched();
    stage.desktop.gnome().set_locked(false);
    until("the agent is served again", || !stage.agent.call("list_windows", json!({})).is_error);
    stage.assert_works();
}

#[test]
fn a_window_on_another_workspace_gets_input_only_once_it_is_shown() {
    let stage = stage(desktop());
    let _other = stage.desktop.witness(Spec::new("Other").at(700, 100, 300, 300));
    stage.app.focus();
    let (seen, button) = (stage.look(), stage.app.center("Archive"));
    stage.desktop.gnome().move_to_workspace(stage.app.window(), 1);
    stage.agent.act(&seen, click(&seen, button)).refused("TARGET_STALE");
    stage.app.assert_untouched();
    let seen = stage.agent.call("focus_window", json!({"app": "Notes"})).ok();
    stage.agent.act(&seen, click(&seen, button)).ok();
    assert_eq!(stage.app.clicked(), ["Archive"]);
}

/// The Shell asks a covered window for no frames, so its last one is out of date.
#[test]
fn a_covered_window_s_picture_is_fresh() {
    let stage = stage(desktop());
    let blank = stage.app.blank();
    let _cover = stage.desktop.witness(Spec::new("Other").at(40, 40, 900, 700));
    for colour in [[200, 30, 30], [30, 200, 30], [200, 200, 30]] {
        stage.app.recolour_unseen(colour);
        let seen = stage.look();
        assert_eq!(seen.image().at(seen.pixel_of(blank)), colour);
    }
}
