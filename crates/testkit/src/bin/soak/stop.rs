//! How long input goes on after the person reaches for the stop key, by the display server's clock.

use deskhand_testkit::{Desktop, Spec, Value, json, keysym, until};
use fastrand::Rng;

use crate::{Figure, Options, pause};

pub fn run(options: &Options) -> Vec<Figure> {
    let desktop = Desktop::start(&options.binary);
    let app = desktop.witness(Spec::new("Notes"));
    let agent = desktop.mcp(&["--grant", "Notes"]);
    let mut random = Rng::with_seed(options.seed);
    let typing = json!({"action": "type", "text": "abcdefgh".repeat(6000)});
    let drag = json!({"action": "drag", "x": 120, "y": 120, "to_x": 580, "to_y": 480, "duration_ms": 2000,
                      "modifiers": ["shift"]});
    let (mut figures, mut stuck, mut unstopped) = (Vec::new(), 0, 0);
    let trials = options.size(4, 200);
    for (name, action, first) in [
        ("to the last key, 99th percentile, ms", typing, "key_down"),
        ("to the end of a drag, 99th percentile, ms", drag, "button_down"),
    ] {
        let mut delays = Vec::new();
        for _ in 0..trials {
            let call = agent.begin_act(&agent.screenshot(), action.clone());
            app.await_events(first, 1);
            pause(&mut random, 0..60);
            desktop.probe().chord(keysym::STOP);
            unstopped += usize::from(agent.finish(call)["delivery"] != "partial");
            until("it is suspended", || {
                agent.call("status", json!({}))["status"]["supervisor"] == "suspended"
            });
            stuck += desktop.probe().held().len();
            delays.push(delay(&app.drain()));
            desktop.cli(&["resume"]).ok();
        }
        delays.sort_unstable();
        figures.push(Figure::Goal {
            name,
            value: delays[(trials * 99).div_ceil(100) - 1] as f64,
            limit: 50.0,
        });
    }
    figures.extend([
        Figure::Fact("stops", (2 * trials).to_string()),
        Figure::Faults("actions that were not cut short", unstopped),
        Figure::Faults("stuck keys or buttons", stuck),
    ]);
    figures
}

/// Milliseconds from the chord's first key to the agent's last event, releases included.
fn delay(events: &[Value]) -> u64 {
    let is_chord = |event: &&Value| {
        ["Control_L", "Alt_L", "Meta_L", "Super_L", "Escape"].iter().any(|key| event["key"] == *key)
    };
    let (person, agent): (Vec<_>, Vec<_>) = events.iter().partition(is_chord);
    let time = |event: &Value| event["time"].as_u64();
    let reached = person.into_iter().find_map(time).expect("the app saw the chord begin");
    agent.into_iter().filter_map(time).max().expect("the app saw input").saturating_sub(reached)
}
