//! Every action arrives as it was asked for.

use deskhand_testkit::{Spec, Value, json};

use crate::stage::*;
use crate::{Agent, Desktop, Witness};

pub fn clicks_arrive_with_their_point_button_count_and_modifiers<D: Desktop>(desktop: D) {
    let Stage { app, agent, desktop } = &stage(desktop);
    let cases = [
        (json!({"action": "click"}), 1, 1, json!([])),
        (json!({"action": "click", "button": "right"}), 3, 1, json!([])),
        (json!({"action": "click", "button": "middle"}), 2, 1, json!([])),
        (
            json!({"action": "click", "modifiers": ["shift", "mod"]}),
            1,
            1,
            json!(["shift", D::SHORTCUT_MODIFIER]),
        ),
        (json!({"action": "double_click"}), 1, 2, json!([])),
        (json!({"action": "click", "count": 3, "modifiers": ["shift"]}), 1, 3, json!(["shift"])),
    ];
    let mut seen = agent.screenshot();
    for (index, (action, button, count, modifiers)) in cases.into_iter().enumerate() {
        let (x, y) = (150 + 60 * index as i32, 400);
        seen = agent.act(&seen, at(&seen, (x, y), action.clone())).ok();
        assert_eq!(seen["delivery"], "sent");
        for kind in ["button_down", "button_up"] {
            let got = fields(&app.all(kind), &["x", "y", "button", "modifiers"]);
            assert_eq!(got, json!(vec![json!([x, y, button, modifiers]); count]), "{kind} of {action}");
        }
        assert_eq!(app.all("double_click").len(), usize::from(count >= 2), "{action}");
        assert_eq!(app.all("triple_click").len(), usize::from(count == 3), "{action}");
        assert_eq!(desktop.held(), [""; 0]);
        app.drain();
    }
}

pub fn a_move_leaves_the_pointer_there_and_presses_nothing(desktop: impl Desktop) {
    let Stage { app, agent, desktop } = &stage(desktop);
    let seen = agent.screenshot();
    agent.act(&seen, at(&seen, (432, 345), json!({"action": "move", "button": "left"}))).ok();
    assert_eq!(desktop.pointer(), (432, 345));
    assert_eq!(fields(&app.all("motion"), &["x", "y"]), json!([[432, 345]]));
    app.assert_untouched();
}

pub fn a_drag_presses_moves_and_releases(desktop: impl Desktop) {
    let Stage { app, agent, .. } = &stage(desktop);
    let drag =
        json!({"action": "drag", "x": 150, "y": 350, "to_x": 550, "to_y": 450, "modifiers": ["shift"]});
    agent.act(&agent.screenshot(), drag).ok();
    assert_eq!(fields(&app.all("button_down"), &["x", "y", "modifiers"]), json!([[150, 350, ["shift"]]]));
    assert_eq!(fields(&app.all("button_up"), &["x", "y", "modifiers"]), json!([[550, 450, ["shift"]]]));
    assert!(app.all("motion").iter().any(|motion| (151..550).contains(&motion["x"].as_i64().unwrap())));
}

pub fn scrolling_is_notches_of_the_wheel(desktop: impl Desktop) {
    let Stage { app, agent, .. } = &stage(desktop);
    for (x, y, direction, notches) in
        [(0, 300, "down", 3), (0, -100, "up", 1), (1, 0, "right", 1), (-200, 0, "left", 2)]
    {
        let scroll = json!({"action": "scroll", "x": 400, "y": 400, "scroll_x": x, "scroll_y": y});
        agent.act(&agent.screenshot(), scroll).ok();
        let got = fields(&app.all("scroll"), &["direction", "x", "y"]);
        assert_eq!(got, json!(vec![json!([direction, 400, 400]); notches]));
        app.drain();
    }
}

pub fn keys_do_what_they_look_like<D: Desktop>(desktop: D) {
    let Stage { app, agent, desktop } = &stage_with(desktop, Spec::new("Notes"), "");
    let cases: [(&[&str], Value); 6] = [
        (&["ctrl", "s"], json!([["s", ["ctrl"]]])),
        (&["mod+S"], json!([["s", [D::SHORTCUT_MODIFIER]]])),
        (&["tab", "ENTER"], json!([["Tab", []], ["Return", []]])),
        (&["delete", "backspace"], json!([["Delete", []], ["BackSpace", []]])),
        (&["ArrowLeft", "shift", "Page_Down"], json!([["Left", []], ["Page_Down", ["shift"]]])),
        (&["ctrl+a", "b"], json!([["a", ["ctrl"]], ["b", []]])),
    ];
    for (names, expected) in cases {
        agent.act(&agent.screenshot(), keys(names)).ok();
        let mut pressed = app.all("key_down");
        pressed.retain(|key| !key["key"].as_str().unwrap().ends_with("_L"));
        assert_eq!(fields(&pressed, &["key", "modifiers"]), expected, "{names:?}");
        assert_eq!(desktop.held(), [""; 0]);
        app.drain();
    }
}

pub fn elements_stand_in_for_points(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().entry("City").widget("check", "Urgent"), "");
    let Stage { app, agent, .. } = &stage;
    let seen = stage.look();
    let (archive, city) = (seen.reference("button", "Archive"), seen.reference("textbox", "City"));
    let urgent = seen.reference("checkbox", "Urgent");
    let next = agent.act(&seen, json!({"action": "click", "element": archive})).ok();
    assert_eq!(next["target_state"], "present");
    let next = agent.act(&next, json!({"action": "type", "element": city, "text": "Oslo"})).ok();
    let next = agent.act(&next, json!({"action": "set_value", "element": urgent, "value": true})).ok();
    assert_eq!(next.element("textbox", "City")["value"], "Oslo");
    assert_eq!(app.clicked(), ["Archive"]);
    assert_eq!(json!([app.value("Name"), app.value("City"), app.value("Urgent")]), json!(["", "Oslo", true]));
}

pub fn press_and_set_value_work_in_the_background(desktop: impl Desktop) {
    let stage = stage(desktop);
    let Stage { app, agent, desktop } = &stage;
    let other = desktop.witness(cover());
    let pointer = desktop.pointer();
    let seen = stage.look();
    let name = seen.reference("textbox", "Name");
    let next =
        agent.act(&seen, json!({"action": "press", "element": seen.reference("button", "Archive")})).ok();
    assert_private(&agent.act(&next, json!({"action": "set_value", "element": name, "value": "Ada"})).ok());
    app.await_events("clicked", 1);
    assert_eq!(app.value("Name"), "Ada");
    assert_eq!((desktop.focused_window(), desktop.pointer()), (Some(other.window()), pointer));
    other.assert_untouched();
}

pub fn a_batch_runs_in_order_and_stops_at_the_first_failure(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().entry("City"), "");
    let Stage { app, agent, .. } = &stage;
    let seen = stage.look();
    let button = |name: &str| json!({"action": "click", "element": {"role": "button", "name": name}});
    let steps = [
        click(&seen, app.center("City")),
        typing("Oslo"),
        json!({"action": "screenshot"}),
        button("Archive"),
        button("Absent"),
        typing("never"),
    ];
    let reply = agent.act(&seen, json!({"action": "batch", "actions": steps}));
    assert!(reply.is_error && reply["delivery"] == "partial", "{reply:?}");
    let outcomes = fields(reply["steps"].as_array().unwrap(), &["ok"]);
    assert_eq!(outcomes.as_array().unwrap()[..5], [true, true, true, true, false].map(|ok| json!([ok])));
    assert_eq!((app.value("City"), app.typed()), (json!("Oslo"), "Oslo".into()));
    assert_eq!(app.clicked(), ["Archive"]);
}

pub fn points_and_zoomed_regions_map_to_the_same_place(desktop: impl Desktop) {
    let stage = stage(desktop);
    let Stage { app, agent, .. } = &stage;
    agent.act(&stage.look(), json!({"action": "click", "space": "points", "x": 432, "y": 345})).ok();
    let (x, y) = stage.look().pixel_of((400, 400));
    let region = json!({"x": x, "y": y, "width": 100, "height": 50});
    let zoom = || agent.call("observe", json!({"app": "Notes", "region": region})).ok();
    agent
        .act(&zoom(), json!({"action": "click", "space": "points", "x": 432, "y": 345}))
        .refused("COORD_INVALID");
    let zoomed = zoom();
    agent.act(&zoomed, click(&zoomed, (450, 420))).ok();
    assert_eq!(fields(&app.all("button_down"), &["x", "y"]), json!([[432, 345], [450, 420]]));
}
