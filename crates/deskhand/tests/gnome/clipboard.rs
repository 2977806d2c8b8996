//! The person's clipboard, which Wayland lets no program keep from single apps.

use deskhand_conformance::stage::{Stage, assert_private, bank, keys, notes, stage, typing};
use deskhand_testkit::{Desktop, until};

use crate::desktop;

#[track_caller]
fn assert_pastes_nothing(stage: &Stage<Desktop>) {
    stage.app.fill("Name", "");
    stage.app.focus();
    assert_private(&stage.agent.act(&stage.look(), keys(&["ctrl+v"])).ok());
    stage.agent.act(&stage.look(), typing("end")).ok();
    assert_eq!(stage.app.value("Name"), "end");
}

fn await_clipboard(desktop: &Desktop, text: &str) {
    until("the clipboard has the text", || desktop.gnome().clipboard().as_deref() == Some(text));
}

#[test]
fn every_format_comes_back_when_the_person_does_or_the_service_is_killed() {
    let stage = stage(desktop());
    let desktop = &stage.desktop;
    let script = desktop.write("copier.py", include_str!("copier.py"));
    let formats = ["text/plain;charset=utf-8", "Wombat", "text/html", "<b>Wombat</b>"];
    let _copier = desktop.launch("python3", &[&[script.to_str().unwrap()][..], &formats].concat());
    until("the app has copied", || {
        desktop.probe().chord(&['c'.into()]);
        desktop.gnome().clipboard().is_some()
    });
    let assert_whole = || {
        await_clipboard(desktop, "Wombat");
        assert_eq!(desktop.run("wl-paste", &["--no-newline", "--type", "text/html"]).ok().stdout, formats[3]);
    };
    assert_pastes_nothing(&stage);
    desktop.probe().move_pointer((900, 700));
    assert_whole();
    assert_pastes_nothing(&stage);
    desktop.kill_service();
    assert_whole();
}

#[test]
fn an_x_app_pastes_its_own_copy_and_not_another_x_app_s() {
    let mut desktop = desktop();
    let (app, other) = (desktop.witness(notes().xwayland()), desktop.witness(bank().xwayland()));
    // An MCP host may not pass this on.
    desktop.set_variable("XAUTHORITY", "/nowhere");
    let stage = Stage { agent: desktop.mcp(&["--grant", "Notes"]), app, desktop };
    other.copy("Wombat");
    assert_pastes_nothing(&stage);
    stage.agent.act(&stage.look(), keys(&["ctrl+a", "ctrl+c", "end", "ctrl+v"])).ok();
    until("the paste has arrived", || stage.app.value("Name") == "endend");
    stage.desktop.probe().move_pointer((900, 700));
    await_clipboard(&stage.desktop, "Wombat");
}
