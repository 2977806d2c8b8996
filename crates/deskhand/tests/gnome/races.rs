//! Another app takes the focus or the front at the very moment at which input goes out.
//!
//! `DESKHAND_RACE_ROUNDS` makes these longer.

use std::time::Duration;

use deskhand_conformance::stage::{Stage, bank, click, stage_with, typing};
use deskhand_testkit::{Desktop, Spec, Witness, json};

use crate::desktop;

const LETTERS: usize = 320;
const CLICKS: usize = 5;

/// Acts until this many actions have got input through, while `intrude` keeps bringing the rival forward.
fn race(Stage { app, agent, desktop }: &Stage<Desktop>, rival: &Witness, intrude: impl Fn()) {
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
            std::thread::sleep(Duration::from_micros(turn * 37_013 % 250_000));
            intrude();
        }
        acting.join().expect("the agent's side passes")
    });
    rival.assert_untouched();
    assert_eq!(app.typed().len(), letters);
    println!("{letters} keys and {} presses arrived, and none strayed", app.all("button_down").len());
}

#[test]
fn a_wayland_app_gets_nothing_that_was_meant_for_another() {
    let stage = stage_with(desktop(), Spec::new("Notes"), "");
    let rival = stage.desktop.witness(bank().at(100, 100, 500, 400));
    race(&stage, &rival, || stage.desktop.probe().activate(rival.window()));
}

#[test]
fn an_x_app_gets_nothing_that_was_meant_for_another_though_it_goes_past_the_shell() {
    let stage = stage_with(desktop(), Spec::new("Notes").xwayland(), "");
    let (desktop, rival) = (&stage.desktop, stage.desktop.witness(bank().at(100, 100, 500, 400).xwayland()));
    race(&stage, &rival, || desktop.probe().activate(rival.window()));
    let found = desktop.run("xdotool", &["search", "--onlyvisible", "--name", "Quokka"]).ok().stdout;
    let window = found.lines().last().expect("the rival's X window");
    race(&stage, &rival, || drop(desktop.run("xdotool", &["windowfocus", window]).ok()));
}
