//! Input goes to its real recipient, or nowhere.

use deskhand_testkit::{Spec, json, until, until_fresh};

use crate::stage::*;
use crate::{Agent, Change, Desktop, Witness};

pub fn a_window_over_the_point_refuses_every_pointer_action(desktop: impl Desktop) {
    let stage = stage(desktop);
    for spec in [cover().on_top(), cover().overlay()] {
        let other = stage.desktop.witness(spec.hidden());
        let seen = stage.look();
        let actions = [
            stage.archive(&seen),
            json!({"action": "double_click", "element": seen.reference("button", "Archive")}),
            at(&seen, (400, 400), json!({"action": "scroll", "scroll_x": 0, "scroll_y": 100})),
            slow_drag(),
        ];
        for action in actions {
            let seen = stage.look();
            other.change(Change::Show);
            assert_private(&stage.agent.act(&seen, action).stale("covered"));
            other.change(Change::Hide);
        }
        other.assert_untouched();
    }
    stage.app.assert_untouched();
}

pub fn a_covered_end_of_a_drag_sends_nothing(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank().overlay().at(500, 420, 300, 100));
    stage.agent.act(&stage.look(), slow_drag()).stale("covered");
    stage.app.assert_untouched();
    other.assert_untouched();
}

pub fn a_window_over_another_part_is_no_obstacle(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank().on_top().at(400, 300, 300, 300));
    stage.assert_works();
    other.assert_untouched();
}

pub fn a_click_through_overlay_is_neither_obstacle_nor_seen(desktop: impl Desktop) {
    let stage = stage(desktop);
    let overlay = stage.desktop.witness(bank().click_through().at(0, 0, 1280, 800));
    let seen = stage.agent.screenshot();
    assert_private(&seen);
    assert_eq!(seen.image().at(stage.app.blank()), Spec::BLUE);
    assert_private(&stage.agent.act(&seen, stage.archive(&seen)).ok());
    assert_eq!(stage.app.clicked(), ["Archive"]);
    overlay.assert_untouched();
}

pub fn a_passing_notification_is_waited_out(desktop: impl Desktop) {
    let stage = stage(desktop);
    let toast = stage.desktop.witness(cover().overlay().hidden());
    // On a busy machine the toast may outstay the guard's patience, which is a right refusal.
    until_fresh(|| {
        let seen = stage.look();
        let action = stage.archive(&seen);
        toast.change(Change::Show);
        let call = stage.agent.begin_act(&seen, action);
        std::thread::sleep(std::time::Duration::from_millis(200));
        toast.change(Change::Hide);
        stage.agent.finish(call)
    })
    .ok();
    assert_eq!(stage.app.clicked(), ["Archive"]);
    toast.assert_untouched();
}

pub fn another_apps_menu_that_holds_the_keyboard_gets_nothing(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank().on_top().menu(&["Pay"]));
    stage.desktop.right_click(other.blank());
    other.drain();
    stage.desktop.activate(stage.app.window());
    stage.agent.act(&stage.look(), keys(&["down", "enter"])).refused("TARGET_STALE");
    let seen = stage.look();
    stage.agent.act(&seen, stage.archive(&seen)).refused("TARGET_STALE");
    other.assert_untouched();
    stage.app.assert_untouched();
}

pub fn a_batch_never_follows_into_another_app(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank());
    stage.app.change(Change::Focus);
    let steps = [typing("a"), json!({"action": "wait_for", "query": "Go on"}), typing("b")];
    let call = stage.agent.begin_act(&stage.look(), json!({"action": "batch", "actions": steps}));
    stage.app.await_events("key_down", 1);
    other.change(Change::Focus);
    stage.app.change(Change::Relabel("Archive", "Go on"));
    let reply = stage.agent.finish(call).fails("TARGET_STALE");
    assert_eq!(reply["delivery"], "partial");
    assert_private(&reply);
    assert_eq!(stage.app.typed(), "a");
    other.assert_untouched();
}

pub fn two_clients_typing_into_two_windows_never_cross(desktop: impl Desktop) {
    let stage = stage_with(desktop, Spec::new("Notes"), "");
    let diary = stage.desktop.witness(Spec::new("Diary").at(700, 100, 400, 300));
    let rival = stage.desktop.agent(&["Diary"]);
    std::thread::scope(|scope| {
        for (agent, app, name, letter) in
            [(&stage.agent, &stage.app, "Notes", "n"), (&rival, &diary, "Diary", "d")]
        {
            scope.spawn(move || {
                let mut sent = 0;
                until("three texts are typed", || {
                    let seen = agent.call("focus_window", json!({"app": name}));
                    if !seen.is_error {
                        let reply = agent.act(&seen, typing(&letter.repeat(100)));
                        assert_ne!(
                            reply["delivery"], "partial",
                            "the queue let another action in: {reply:?}"
                        );
                        sent += 100 * usize::from(reply["delivery"] == "sent");
                    }
                    sent == 300
                });
                assert_eq!(app.typed(), letter.repeat(sent));
            });
        }
    });
    assert_eq!((stage.app.typed(), diary.typed()), ("n".repeat(300), "d".repeat(300)));
}

pub fn chords_that_the_system_takes_are_refused<D: Desktop>(desktop: D) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank());
    stage.app.change(Change::Focus);
    for chord in D::SYSTEM_CHORDS {
        stage.agent.act(&stage.look(), keys(chord)).refused("UNSUPPORTED_KEY");
    }
    stage.app.assert_untouched();
    other.assert_untouched();
    stage.assert_works();
}
