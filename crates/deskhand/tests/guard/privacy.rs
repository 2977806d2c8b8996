//! What only X11 could leak: old pixels in a new pixmap, and a terminal that shows the controls.

use deskhand_testkit::{Signal, freeze, json, signal, until};

use crate::stage::*;

/// A new pixmap starts as a copy of the screen, and a frozen app never paints over it.
#[test]
fn a_window_that_cannot_repaint_shows_nothing_of_its_neighbours() {
    let stage = stage_with(notes(), "command_timeout_seconds = 2", &[]);
    let other = stage.desktop.witness(bank().at(300, 200, 900, 550));
    freeze(stage.app.pid());
    let picture = || stage.agent.call("observe", json!({"app": "Notes", "elements": false}));
    assert_private(&picture());
    stage.desktop.probe().activate(stage.app.window());
    assert_private(&picture());
    stage.desktop.run("xdotool", &["windowsize", &stage.app.window().to_string(), "900", "600"]).ok();
    stage.desktop.probe().settle();
    assert_private(&picture());
    signal(stage.app.pid(), Signal::CONT);
    other.focus();
    stage.assert_all_private();
}

#[test]
fn a_terminal_that_runs_watch_is_never_readable() {
    let stage = stage();
    let agent = stage.desktop.mcp(&["--grant", "XTerm"]);
    let terminals =
        || agent.call("list_windows", json!({"app": "XTerm"}))["windows"].as_array().map_or(0, Vec::len);
    let _plain = stage.desktop.launch("xterm", &["-e", "cat"]);
    assert_eq!(terminals(), 1);
    let _watching = stage.desktop.launch("xterm", &["-e", BINARY, "watch"]);
    let window = stage.desktop.probe().active();
    until("the watching terminal is hidden", || terminals() == 1);
    agent.call("observe", json!({"window_id": window})).fails("WINDOW_NOT_FOUND");
}
