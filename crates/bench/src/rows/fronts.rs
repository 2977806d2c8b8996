//! Every tool and action, through MCP, the CLI and the library.

use std::time::Duration;

use deskhand_testkit::{Spec, Value, json};

use super::common::Lines;
use super::looks::{picture, reading};
use crate::agent::{Agent, Answer};
use crate::app::{App, OldText};
use crate::comparison::{Comparison, Line, Table};
use crate::environment::Environment;
use crate::options::Options;

const ROUNDS: usize = 20;

struct Fronts<'a> {
    options: &'a Options,
    agents: [(&'static str, Agent<'a>); 3],
}

impl Fronts<'_> {
    /// `turn` gets a number that grows by one with each call.
    fn comparison(&self, name: &str, turn: impl Fn(&Agent, usize) -> (Answer, bool)) -> Line {
        let (turn, mut comparison) = (&turn, Comparison::new(Table::Fronts, format!("`{name}`")));
        for (index, (front, agent)) in self.agents.iter().enumerate() {
            comparison = comparison.enter(front, move |round| {
                // In a steady rhythm each front would always meet the app at the same point of its frame.
                std::thread::sleep(Duration::from_millis(round as u64 * 7 % 17));
                turn(agent, round * self.agents.len() + index)
            });
        }
        comparison.run(self.options, ROUNDS)
    }

    /// A tool whose reply must have these words in it.
    fn says(&self, tool: &str, arguments: Value, words: &str) -> Line {
        self.comparison(tool, |agent, _| saying(agent.call(tool, arguments.clone()), words))
    }
}

fn saying(answer: Answer, words: &str) -> (Answer, bool) {
    let said = answer.text.contains(words);
    (answer, said)
}

/// All but the pointer and the keyboard, on a text editor.
pub fn tools(options: &Options) -> Lines {
    let environment = Environment::new(options);
    let (app, fronts) = (App::editor(&environment), Fronts { options, agents: Agent::fronts(&environment) });
    let (window, id) = (app.window, app.window.to_string());
    Some(vec![
        fronts.says("status", json!({}), "supervisor live"),
        fronts.says("list_apps", json!({}), &app.name),
        fronts.says("list_windows", json!({}), &id),
        fronts.says("request_access", json!({"app": app.name, "reason": "It is granted"}), "You have control"),
        fronts.comparison("observe", |agent, n| reading(&app, n, "", || agent.observe(window))),
        fronts.comparison("screenshot", |agent, n| picture(&app, n, app.screen, || agent.screenshot())),
        fronts.says("open_app", json!({"name": app.name}), &id),
        fronts.says("focus_window", json!({"window_id": window}), &id),
        fronts.comparison("clipboard", |agent, n| {
            let text = format!("copy {n}.");
            let answer = agent.call("clipboard", json!({"text": text}));
            (answer, agent.call("clipboard", json!({})).text.contains(&text))
        }),
        fronts.comparison("select_menu", |agent, _| {
            let action = json!({"action": "select_menu", "path": ["Edit", "Select All"]});
            let answer = agent.call("computer", agent.observe(window).bind(action));
            let stamp = app.next_stamp(false);
            app.enter(&stamp, OldText::Kept);
            (answer, agent.observe(window).text.contains(&format!("=\"{stamp}\"")))
        }),
        fronts.comparison("arrange_window", |agent, n| {
            let bounds = json!({"x": 200 + n % 2 * 50, "y": 200, "width": app.bounds.width, "height": app.bounds.height});
            let answer = agent.call("arrange_window", json!({"window_id": window, "bounds": bounds}));
            (answer, agent.call("list_windows", json!({})).text.contains(&format!("at {},200", bounds["x"])))
        }),
    ])
}

/// The pointer and the keyboard, on an app that logs what it receives.
pub fn actions(options: &Options) -> Lines {
    let environment = Environment::new(options);
    let witness = environment.private.as_ref()?.witness(Spec::new("Witness").entry("Name").button("Save"));
    let fronts = Fronts { options, agents: Agent::fronts(&environment) };
    // The action is made from what was seen and a changing number, and must cause this event.
    let causes = |event: &str, action: &dyn Fn(&Answer, usize) -> Value| {
        let name = action(&fronts.agents[0].1.observe(witness.window().into()), 0)["action"].take();
        fronts.comparison(name.as_str().unwrap_or_default(), |agent, n| {
            let seen = agent.observe(witness.window().into());
            let answer = agent.call("computer", seen.bind(action(&seen, n)));
            let events = witness.drain();
            (answer, events.iter().any(|it| it["event"] == event))
        })
    };
    let waits = |action: Value| {
        fronts.comparison(action["action"].as_str().unwrap_or_default(), |agent, _| {
            agent.observe(witness.window().into());
            saying(agent.call("computer", action.clone()), "observation_id")
        })
    };
    let x = |n: usize| 300 + n % 2 * 40;
    let (key, text) =
        (json!({"action": "keypress", "keys": ["mod+a"]}), json!({"action": "type", "text": "ten chars."}));
    Some(vec![
        causes("changed", &|_, _| text.clone()),
        causes("key_down", &|_, _| json!({"action": "keypress", "keys": ["backspace"]})),
        causes("changed", &|_, _| json!({"action": "batch", "actions": [key, text]})),
        causes(
            "changed",
            &|seen, n| json!({"action": "set_value", "element": seen.reference("textbox"), "value": format!("v{n}")}),
        ),
        causes("clicked", &|seen, _| json!({"action": "press", "element": seen.reference("button")})),
        causes("clicked", &|seen, _| json!({"action": "click", "element": seen.reference("button")})),
        causes("double_click", &|_, n| json!({"action": "double_click", "x": x(n), "y": 300})),
        causes("motion", &|_, n| json!({"action": "move", "x": x(n), "y": 250})),
        causes(
            "button_up",
            &|_, n| json!({"action": "drag", "x": x(n), "y": 300, "to_x": 100, "to_y": 300, "duration_ms": 50}),
        ),
        causes(
            "scroll",
            &|_, n| json!({"action": "scroll", "x": x(n), "y": 300, "scroll_x": 0, "scroll_y": 100}),
        ),
        waits(json!({"action": "wait", "ms": 1})),
        waits(json!({"action": "wait_for", "query": "Save"})),
    ])
}
