//! Apps without a toolkit: no accessibility tree, no pings, and no manners.

use std::process::Stdio;

use deskhand_testkit::{Process, json, until};

use crate::stage::*;

const WHITE: [u8; 3] = [255; 3];

/// Runs `bare.py` with these arguments until it is ready.
fn bare(stage: &Stage, arguments: &[&str]) -> Process {
    let mut command = stage.desktop.command("/usr/bin/python3");
    let mut app =
        Process::spawn(command.args(["-c", include_str!("bare.py")]).args(arguments).stdout(Stdio::piped()));
    std::io::Read::read_exact(app.child().stdout.as_mut().unwrap(), &mut [0]).unwrap();
    app
}

fn stage_for_bare() -> Stage {
    stage_with(notes(), "", &["--grant", "Bare"])
}

#[test]
fn the_first_image_has_what_the_app_draws_on_its_background() {
    let stage = stage_for_bare();
    let _app = bare(&stage, &["window"]);
    assert_eq!(stage.agent.observe("Bare").image().count(WHITE), 50 * 50);
}

#[test]
fn a_popup_of_another_class_in_the_same_process_is_not_shown() {
    let stage = stage_for_bare();
    let _app = bare(&stage, &["window", "popup=Zebrabank"]);
    assert_private(&stage.agent.observe("Bare"));
}

#[test]
fn an_old_popup_does_not_excuse_another_program_s_grab() {
    let stage = stage();
    stage.app.open(notes().overlay().at(400, 400, 100, 100));
    let seen = stage.look();
    let _thief = bare(&stage, &["grab"]);
    stage.agent.act(&seen, typing("secret")).stale("covered");
}

#[test]
fn a_menu_without_elements_works_while_the_person_s_clipboard_is_full() {
    let stage = stage_for_bare();
    let other = stage.desktop.witness(bank());
    let _app = bare(&stage, &["window", "popup=Menu"]);
    until("it is in front", || stage.desktop.probe().active().is_some_and(|id| id != other.window()));
    other.copy("Wombat");
    let choose = json!({"action": "click", "space": "points", "x": 320, "y": 320});
    stage.agent.act(&stage.agent.observe("Bare"), choose).ok();
    assert_eq!(stage.desktop.probe().pointer(), (320, 320));
}
