//! Another app takes the focus or the front at the very moment at which input goes out.
//!
//! `DESKHAND_RACE_ROUNDS` makes these longer.

use std::fs;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use deskhand_conformance::stage::{Stage, at, bank, click, stage_with, typing};
use deskhand_testkit::{Desktop, Spec, Witness, json};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ButtonIndex, ConfigureWindowAux, ConnectionExt, CreateWindowAux, EventMask, GrabMode, InputFocus,
    ModMask, StackMode, WindowClass,
};
use x11rb::rust_connection::{DefaultStream, RustConnection};
use x11rb::{CURRENT_TIME, NONE};

use crate::desktop;

const LETTERS: usize = 320;
const CLICKS: usize = 5;

/// Acts until this many actions have got input through, while `intrude` keeps getting in the way, with
/// pauses of up to `most_ms`.
fn race(Stage { app, agent, desktop }: &Stage<Desktop>, rival: &Witness, most_ms: u64, intrude: impl Fn()) {
    let actions =
        std::env::var("DESKHAND_RACE_ROUNDS").map_or(10, |rounds| rounds.parse().expect("a number"));
    let point = app.blank();
    let act = || {
        let (mut done, mut letters) = (0, 0);
        while done < actions {
            let seen = agent.observe("Notes");
            if seen["observation"].is_null() {
                continue;
            }
            let clicks = json!({"action": "batch", "actions": vec![click(&seen, point); CLICKS]});
            let reply = agent.act(&seen, if done % 2 == 0 { typing(&"j".repeat(LETTERS)) } else { clicks });
            assert_ne!(reply["delivery"], "unknown", "{reply:?}");
            if reply["delivery"] != "not_sent" {
                let all = if done % 2 == 0 { LETTERS } else { 0 };
                letters += reply["characters_sent"].as_u64().map_or(all, |count| count as usize);
                done += 1;
            }
        }
        letters
    };
    app.drain();
    let letters = std::thread::scope(|scope| {
        let acting = scope.spawn(act);
        for turn in (0..).take_while(|_| !acting.is_finished()) {
            desktop.probe().activate(app.window());
            std::thread::sleep(Duration::from_micros(turn * 37_013 % (most_ms * 1_000)));
            intrude();
        }
        acting.join().expect("the agent's side passes")
    });
    rival.assert_untouched();
    assert_eq!(app.typed().len(), letters);
    println!("{letters} keys and {} presses arrived, and none strayed", app.all("button_down").len());
}

fn connect_to_xwayland(desktop: &Desktop) -> RustConnection {
    let variables = desktop.environment();
    let socket =
        UnixStream::connect(variables["DISPLAY"].replace(':', "/tmp/.X11-unix/X")).expect("Xwayland");
    let (stream, authority) =
        (DefaultStream::from_unix_stream(socket).unwrap().0, fs::read(&variables["XAUTHORITY"]).unwrap());
    let cookie = authority.last_chunk::<16>().expect("a cookie").to_vec();
    RustConnection::connect_to_stream_with_auth_info(stream, 0, b"MIT-MAGIC-COOKIE-1".to_vec(), cookie)
        .unwrap()
}

#[test]
fn a_wayland_app_gets_nothing_that_was_meant_for_another() {
    let stage = stage_with(desktop(), Spec::new("Notes"), "");
    let rival = stage.desktop.witness(bank().at(100, 100, 500, 400));
    race(&stage, &rival, 250, || stage.desktop.probe().activate(rival.window()));
}

#[test]
fn an_x_app_gets_nothing_that_was_meant_for_another_though_it_goes_past_the_shell() {
    let stage = stage_with(desktop(), Spec::new("Notes").xwayland(), "");
    let (desktop, rival) = (&stage.desktop, stage.desktop.witness(bank().at(100, 100, 500, 400).xwayland()));
    race(&stage, &rival, 250, || desktop.probe().activate(rival.window()));

    let x = connect_to_xwayland(desktop);
    let (root, overlay) = (x.setup().roots[0].root, x.generate_id().unwrap());
    let input = EventMask::KEY_PRESS | EventMask::BUTTON_PRESS;
    let settings = CreateWindowAux::new().override_redirect(1).event_mask(input);
    // The Shell never sees a window of this class, so only Xwayland knows what it covers.
    x.create_window(0, overlay, root, 0, 0, 1280, 800, 0, WindowClass::INPUT_ONLY, 0, &settings).unwrap();
    let flash = || {
        let focus = x.get_input_focus().unwrap().reply().unwrap().focus;
        x.configure_window(overlay, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE)).unwrap();
        x.map_window(overlay).unwrap();
        x.set_input_focus(InputFocus::NONE, overlay, CURRENT_TIME).unwrap().check().unwrap();
        std::thread::sleep(Duration::from_millis(3));
        x.set_input_focus(InputFocus::NONE, focus, CURRENT_TIME).unwrap();
        x.unmap_window(overlay).unwrap().check().unwrap();
    };
    race(&stage, &rival, 40, flash);

    let (mode, button) = (GrabMode::ASYNC, ButtonIndex::M1);
    let taken =
        x.grab_button(false, root, EventMask::BUTTON_PRESS, mode, mode, NONE, NONE, button, ModMask::CONTROL);
    taken.unwrap().check().unwrap();
    stage.app.focus();
    let click_with = |modifiers: &[&str]| {
        let (seen, action) = (stage.look(), json!({"action": "click", "modifiers": modifiers}));
        stage.agent.act(&seen, at(&seen, stage.app.blank(), action))
    };
    click_with(&["ctrl"]).stale("covered");
    click_with(&["shift"]).ok();

    let events: Vec<_> = std::iter::from_fn(|| x.poll_for_event().unwrap()).collect();
    let strays = events.iter().filter(|event| matches!(event, Event::KeyPress(_) | Event::ButtonPress(_)));
    assert_eq!(strays.count(), 0);
}
