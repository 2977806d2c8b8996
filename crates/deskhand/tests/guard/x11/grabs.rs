//! Input goes out while a grab is the target app's own, and never while it is another program's.

use std::io::{Read, Write};
use std::process::Stdio;

use deskhand_testkit::{Desktop, Process, json, until};

use super::{SWING, act_on, await_title, swing};
use crate::stage::*;

#[test]
fn a_launcher_that_holds_the_keyboard_gets_nothing_while_the_app_shows_a_popup() {
    let stage = stage();
    stage.look();
    let mut launcher =
        Process::spawn(stage.desktop.command("dmenu").stdin(Stdio::piped()).stdout(Stdio::piped()));
    launcher.child().stdin.take().unwrap().write_all(b"untouched\n").unwrap();
    until("the launcher is shown", || {
        stage.desktop.run("xwininfo", &["-root", "-tree"]).stdout.contains("dmenu")
    });
    stage.app.open(notes().overlay().at(400, 400, 100, 100));
    // The launcher takes the focus as well, but the app may take that back.
    stage.desktop.probe().steal_focus(stage.app.window());
    stage.agent.act(&stage.look(), typing("secret")).refused("TARGET_STALE");
    stage.desktop.probe().chord(&[deskhand_testkit::keysym::RETURN]);
    let mut chosen = String::new();
    launcher.child().stdout.take().unwrap().read_to_string(&mut chosen).unwrap();
    assert_eq!(chosen, "untouched\n");
}

#[test]
fn a_swing_menu_which_is_drawn_in_its_window_works() {
    let desktop = Desktop::start(BINARY);
    let _app = swing(&desktop);
    let agent = desktop.mcp(&["--grant", SWING]);
    for action in [keys(&["alt+f"]), keys(&["escape"]), json!({"action": "click", "x": 15, "y": 10})] {
        act_on(&agent, SWING, &action);
    }
    act_on(&agent, SWING, &json!({"action": "click", "x": 20, "y": 32}));
    await_title(&desktop, "printed");
}
