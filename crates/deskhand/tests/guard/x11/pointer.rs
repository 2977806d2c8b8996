//! Each click arrives as what was asked for, whatever the app and the mouse settings.

use deskhand_testkit::{Desktop, json};

use super::{act_on, await_title, in_each_browser, python};
use crate::stage::*;

/// Its title lists the count of each click, as the page got it.
const COUNTING_PAGE: &str = r#"<title>ready</title><body style="height: 100vh; user-select: none"><script>
let counts = ""; onclick = event => document.title = (counts += event.detail) + ".";</script>"#;

#[test]
fn browsers_count_every_double_and_triple_click() {
    in_each_browser(COUNTING_PAGE, |desktop, agent, name| {
        let mut expected = String::new();
        for round in 0..10 {
            let count = 2 + round % 2;
            act_on(agent, name, &json!({"action": "click", "count": count, "x": 100 + 50 * round, "y": 400}));
            expected += &"123"[..count];
            await_title(desktop, &format!("{expected}."));
        }
    });
}

#[test]
fn an_app_that_polls_once_a_frame_sees_each_click_and_key() {
    let desktop = Desktop::start(BINARY);
    let _game = desktop
        .launch_command(python(&desktop, include_str!("game.py"), &[]).env("SDL_VIDEO_X11_WMCLASS", "Game"));
    await_title(&desktop, "0 clicks");
    let agent = desktop.mcp(&["--grant", "Game"]);
    for count in [1, 1, 2, 3] {
        act_on(&agent, "Game", &json!({"action": "click", "count": count, "x": 200, "y": 150}));
    }
    act_on(&agent, "Game", &keys(&["space", "space", "space"]));
    await_title(&desktop, "7 clicks, 3 keys.");
}

#[test]
fn swapped_buttons_and_natural_scrolling_change_nothing_for_the_app() {
    let stage = stage();
    stage.desktop.run("xmodmap", &["-e", "pointer = 3 2 1 5 4"]).ok();
    let actions = [
        json!({"action": "click"}),
        json!({"action": "click", "button": "right"}),
        json!({"action": "scroll", "scroll_x": 0, "scroll_y": 100}),
    ];
    for action in actions {
        let seen = stage.look();
        stage.agent.act(&seen, at(&seen, stage.app.blank(), action)).ok();
    }
    assert_eq!(fields(&stage.app.all("button_down"), &["button"]), json!([[1], [3]]));
    assert_eq!(fields(&stage.app.all("scroll"), &["direction"]), json!([["down"]]));
    stage.start_dragging();
    stage.desktop.kill_service();
    stage.await_release();
}

#[test]
fn a_double_click_is_not_counted_together_with_the_clicks_around_it() {
    let stage = stage();
    let seen = stage.look();
    let click = |count| at(&seen, stage.app.blank(), json!({"action": "click", "count": count}));
    stage.agent.act(&seen, json!({"action": "batch", "actions": [click(1), click(2), click(1)]})).ok();
    let kinds: Vec<_> = stage.app.events().into_iter().map(|event| event["event"].clone()).collect();
    let presses: Vec<_> = kinds.iter().filter(|kind| *kind != "motion" && *kind != "button_up").collect();
    assert_eq!(
        json!(presses),
        json!(["button_down", "button_down", "button_down", "double_click", "button_down"])
    );
}

#[test]
fn a_drag_after_a_click_in_the_same_place_is_no_double_click() {
    let stage = stage();
    let seen = stage.look();
    let drag = json!({"action": "drag", "to_x": 300, "to_y": 300, "duration_ms": 50});
    let steps = [json!({"action": "click"}), drag].map(|step| at(&seen, stage.app.blank(), step));
    stage.agent.act(&seen, json!({"action": "batch", "actions": steps})).ok();
    assert_eq!([stage.app.all("button_down").len(), stage.app.all("double_click").len()], [2, 0]);
}
