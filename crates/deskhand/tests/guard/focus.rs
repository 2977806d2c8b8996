//! Nothing takes the focus while the person is typing, since the rest of their text would follow it.

use std::time::Duration;

use deskhand_testkit::{Spec, json};

use crate::stage::*;

#[test]
fn every_call_that_may_move_the_focus_leaves_a_typing_person_alone() {
    let stage = stage_with(notes(), "", &["--grant", "mousepad", "--grant", "Diary"]);
    let diary = stage.desktop.witness(Spec::new("Diary").at(700, 450, 400, 300));
    stage.agent.call("arrange_window", json!({"app": "Diary", "state": "minimized"})).ok();
    let person = stage.desktop.witness(bank());
    let seen = stage.look();
    let calls = [
        (
            "computer",
            json!({"action": "press", "element": seen.reference("button", "Archive"), "observation_id": seen.id()}),
        ),
        ("focus_window", json!({"app": "Notes"})),
        ("open_app", json!({"name": "mousepad"})),
        ("arrange_window", json!({"app": "Diary", "state": "normal"})),
    ];
    let mut typed = 0;
    let mut press = || {
        stage.desktop.probe().chord(&['p'.into()]);
        typed += 1;
    };
    for (tool, arguments) in calls {
        press();
        std::thread::scope(|scope| {
            let call = scope.spawn(|| stage.agent.call(tool, arguments));
            while !call.is_finished() {
                press();
                std::thread::sleep(Duration::from_millis(100));
            }
            assert!(call.join().unwrap().refused("CANCELLED").message().contains("typing"), "{tool}");
        });
    }
    assert_eq!(person.typed(), "p".repeat(typed));
    stage.app.assert_untouched();
    diary.assert_untouched();
    // After a pause it works.
    stage.agent.call("focus_window", json!({"app": "Notes"})).ok();
    assert_eq!(stage.desktop.probe().active(), Some(stage.app.window()));
}
