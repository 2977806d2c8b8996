//! What the processes cost: their start, and their memory.

use std::process::Command;

use deskhand_testkit::{Mcp, json};

use super::common::{Lines, MANY};
use crate::agent::{Answer, timed};
use crate::app::App;
use crate::comparison::{Comparison, DESKHAND, Line, Series, Table};
use crate::environment::Environment;
use crate::options::Options;
use crate::peers::{CUA, Cua};

/// From starting the server, with no service running, to its list of windows.
pub fn start(options: &Options) -> Lines {
    let environment = Environment::new(options);
    let app = App::editor(&environment);
    let first_result = |command: &mut Command| {
        let (ms, server) = timed(|| Mcp::start(command));
        let answer = Answer::of_tool(&server, "list_windows", json!({}));
        let lists_the_app = answer.text.contains(&app.window.to_string());
        (Answer { ms: ms + answer.ms, ..answer }, lists_the_app)
    };
    let mut comparison = Comparison::new(Table::Goals, "Cold start to first result").enter(DESKHAND, |_| {
        environment.end_service();
        first_result(environment.command(&environment.binary).arg("mcp"))
    });
    if let Some(mut command) = Cua::command(&environment) {
        comparison = comparison.enter(CUA, move |_| first_result(&mut command));
    }
    Some(vec![comparison.goal(CUA, 3.0).run(options, MANY)])
}

/// Read after each round of looking and typing. Deskhand's is that of all its processes.
fn resident(environment: &Environment, app: &App, table: Table, work: &str, rounds: usize) -> Line {
    let sampled = |name, round: &dyn Fn() -> ([Answer; 3], Vec<u32>)| {
        let mut series = Series { name, ..Series::default() };
        for _ in 0..rounds * environment.options.repeat {
            let (answers, pids) = round();
            series.wrong += usize::from(answers.iter().any(|answer| !answer.ok));
            series.samples.push(environment.resident(&pids));
        }
        series
    };
    environment.end_service();
    let server = Mcp::start(environment.command(&environment.binary).arg("mcp"));
    let ours = sampled(DESKHAND, &|| {
        let screen = Answer::of_tool(&server, "computer", json!({"action": "screenshot"}));
        let seen =
            Answer::of_tool(&server, "observe", json!({"window_id": app.window, "max_elements": 5000}));
        let typed = Answer::of_tool(&server, "computer", seen.bind(json!({"action": "type", "text": "a"})));
        ([screen, seen, typed], [environment.service(), vec![server.pid()]].concat())
    });
    let theirs = Cua::start(environment).map(|cua| {
        let keys = json!({"text": "a", "delivery_mode": "foreground"});
        let whole = json!({"max_elements": 5000, "timeout_ms": 60000});
        sampled(CUA, &|| {
            (
                [cua.screen(), cua.state(app, whole.clone()), cua.call(app, "type_text", keys.clone())],
                vec![cua.0.pid()],
            )
        })
    });
    let series = [ours].into_iter().chain(theirs).collect();
    Line { table, work: work.into(), unit: "MiB", goals: vec![(CUA, 2.0)], series }
}

pub fn memory(options: &Options) -> Lines {
    let environment = Environment::new(options);
    let small = resident(
        &environment,
        &App::typical(&environment),
        Table::Goals,
        "Resident memory, at work in one small app",
        8,
    );
    let large = App::page(&environment, "200").map(|app| {
        resident(&environment, &app, Table::Goals, "Resident memory, at work in the long page", 4)
    });
    Some([small].into_iter().chain(large).collect())
}
