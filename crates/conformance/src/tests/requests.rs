//! A bad request is refused whole, with its cause.

use deskhand_testkit::json;

use crate::stage::*;
use crate::{Agent, Desktop, Witness};

pub fn bad_arguments_and_passed_limits_send_nothing(desktop: impl Desktop) {
    let stage = stage(desktop);
    let batch = |steps| json!({"action": "batch", "actions": steps});
    let cases = [
        (json!({"action": "teleport"}), "teleport"),
        (json!({"action": "click", "x": 200}), "y"),
        (json!({"action": "click", "x": 200, "y": 200, "text": "a"}), "text"),
        (json!({"action": "click", "x": 200, "y": 200, "count": 4}), "count"),
        (json!({"action": "drag", "x": 200, "y": 200, "toX": 9, "to_y": 9}), "to_x"),
        (
            json!({"action": "drag", "x": 200, "y": 200, "to_x": 9, "to_y": 9, "duration_ms": 49}),
            "duration_ms",
        ),
        (json!({"action": "scroll", "x": 200, "y": 200, "scroll_x": 0, "scroll_y": 100_001}), "scroll_y"),
        (json!({"action": "type", "text": "a", "timeout": 301}), "timeout"),
        (typing(&"é".repeat(50_001)), "text"),
        (batch(vec![typing("a"); 101]), "100"),
        (batch(vec![typing("a"), json!({"action": "wait", "ms": 60_001})]), "ms"),
        (batch(vec![typing("a"), batch(vec![typing("b")])]), "batch"),
    ];
    for (action, clue) in cases {
        let reply = stage.agent.act(&stage.look(), action).refused("INVALID_REQUEST");
        assert!(reply.message().contains(clue), "no {clue:?} in {reply:?}");
    }
    stage.agent.call("observe", json!({"app": "Notes", "max_elements": 5001})).refused("INVALID_REQUEST");
    stage
        .agent
        .act(&stage.look(), batch(vec![typing("a"), keys(&["b", "hyperspace"])]))
        .refused("UNSUPPORTED_KEY");
    stage.app.assert_untouched();
    stage.assert_works();
}

pub fn points_outside_the_window_are_never_clamped(desktop: impl Desktop) {
    let stage = stage(desktop);
    let point = |x: f64, y: f64| json!({"action": "click", "x": x, "y": y});
    let actions = [
        point(-1.0, 200.0),
        point(1280.0, 200.0),
        point(1e300, 200.0),
        point(900.0, 700.0),
        json!({"action": "drag", "x": 400, "y": 400, "to_x": 900, "to_y": 700}),
        json!({"action": "batch", "actions": [typing("a"), point(400.0, 800.0)]}),
    ];
    for action in actions {
        let reply = stage.agent.act(&stage.agent.screenshot(), action).refused("COORD_INVALID");
        assert_eq!(reply["error"]["alias"], "MACOS_USE_TARGET_STALE");
    }
    let seen = stage.look();
    stage.agent.act(&seen, point(seen.image().width.into(), 200.0)).refused("COORD_INVALID");
    assert_eq!(json!(stage.app.events()), json!([]));
    stage.agent.act(&stage.agent.screenshot(), point(599.0, 499.0)).ok();
    assert_eq!(fields(&stage.app.all("button_down"), &["x", "y"]), json!([[599, 499]]));
}
