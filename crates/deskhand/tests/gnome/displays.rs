//! Fractional scales and several monitors.

use deskhand_conformance::stage::{Stage, click, fields, notes, stage, stage_with};
use deskhand_testkit::{Desktop, Extension, Spec, json};

use crate::BINARY;

/// The picture shows the window, and a click arrives where it was aimed, by ref and by pixel.
#[track_caller]
fn assert_aim_is_true(stage: &Stage<Desktop>) {
    let Stage { agent, app, .. } = stage;
    let (seen, (x, y)) = (stage.look(), app.blank());
    assert_eq!(seen.image().at(seen.pixel_of((x, y))), Spec::BLUE);
    agent.act(&seen, click(&seen, (x, y))).ok();
    assert_eq!(fields(&app.all("button_down"), &["x", "y"]), json!([[x, y]]));
    let seen = stage.look();
    agent.act(&seen, json!({"action": "click", "element": seen.reference("button", "Archive")})).ok();
    assert_eq!(app.clicked(), ["Archive"]);
}

#[test]
fn clicks_arrive_at_a_fractional_scale() {
    let desktop = Desktop::start_gnome(BINARY, &[(1600, 1000)], Extension::SetUp);
    desktop.gnome().set_scale(1.25);
    assert_aim_is_true(&stage(desktop));
}

#[test]
fn clicks_arrive_on_a_second_monitor() {
    let desktop = Desktop::start_gnome(BINARY, &[(1024, 768), (1024, 768)], Extension::SetUp);
    assert_aim_is_true(&stage_with(desktop, notes().at(1200, 100, 500, 400), ""));
}
