//! Deskhand over MCP, the command line and the library, with no flag that a user would not have.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use deskhand_testkit::{Mcp, Value, json};

use crate::environment::Environment;

/// What Deskhand or a peer returned, and how long it took.
#[derive(Default)]
pub struct Answer {
    pub ms: f64,
    pub ok: bool,
    pub text: String,
    pub png: Option<Vec<u8>>,
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1e3, result)
}

impl Answer {
    /// The time runs until the response is parsed.
    pub fn of_tool(server: &Mcp, tool: &str, arguments: Value) -> Self {
        let (ms, response) =
            timed(|| server.request("tools/call", json!({"name": tool, "arguments": arguments})));
        let blocks = response["result"]["content"].as_array().map_or(&[][..], Vec::as_slice);
        let text: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
        let png = blocks.iter().rev().find_map(|block| STANDARD.decode(block["data"].as_str()?).ok());
        Self {
            ms,
            ok: !blocks.is_empty() && response["result"]["isError"] != true,
            text: text.join("\n"),
            png,
        }
    }

    /// A library is timed by the program that calls it, so nothing is charged for getting the result here.
    pub fn of_library(caller: &Mcp, function: &str, arguments: Value) -> Self {
        let response = caller.request(function, arguments);
        Self {
            ms: response["ms"].as_f64().expect("a time"),
            ok: response["ok"] == true,
            text: response["text"].as_str().unwrap_or_default().into(),
            png: response["png"].as_str().and_then(|png| STANDARD.decode(png).ok()),
        }
    }

    /// The action, bound to this observation.
    #[track_caller]
    pub fn bind(&self, mut action: Value) -> Value {
        let id = self.text.split_once("observation_id ").and_then(|(_, rest)| rest.split_once(':'));
        action["observation_id"] = id.unwrap_or_else(|| panic!("no observation in {}", self.text)).0.into();
        action
    }

    /// The ref of the first element whose line has this in it.
    #[track_caller]
    pub fn reference(&self, words: &str) -> &str {
        let line = self.text.lines().skip(1).find(|line| line.contains(words));
        line.and_then(|line| line.split_whitespace().next())
            .unwrap_or_else(|| panic!("no {words} in {}", self.text))
    }
}

pub enum Agent<'a> {
    Mcp(Mcp),
    Cli(&'a Environment<'a>, PathBuf),
    Library(Mcp),
}

impl<'a> Agent<'a> {
    pub fn mcp(environment: &Environment) -> Self {
        Self::Mcp(Mcp::start(environment.command(&environment.binary).arg("mcp")))
    }

    pub fn fronts(environment: &'a Environment) -> [(&'static str, Self); 3] {
        let mut caller = environment.command(std::env::current_exe().expect("this program"));
        let library = Mcp::spawn(caller.arg("--library").env("DESKHAND_BIN", &environment.binary));
        [
            ("MCP", Self::mcp(environment)),
            ("CLI", Self::Cli(environment, environment.path("out.png"))),
            ("library", Self::Library(library)),
        ]
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Answer {
        match self {
            Self::Mcp(server) => Answer::of_tool(server, tool, arguments),
            Self::Library(caller) => Answer::of_library(caller, tool, arguments),
            Self::Cli(environment, out) => {
                let mut command = environment.command(&environment.binary);
                flags(command.arg(tool).arg("--out").arg(out), &arguments);
                let _ = std::fs::remove_file(out);
                let (ms, output) = timed(|| command.output().expect("deskhand runs"));
                let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                Answer { ms, ok: output.status.success(), text, png: std::fs::read(out).ok() }
            }
        }
    }

    pub fn observe(&self, window: u64) -> Answer {
        self.call("observe", json!({"window_id": window}))
    }

    pub fn screenshot(&self) -> Answer {
        self.call("computer", json!({"action": "screenshot"}))
    }
}

fn flags(command: &mut Command, arguments: &Value) {
    for (name, value) in arguments.as_object().into_iter().flatten() {
        command.arg(format!("--{name}")).arg(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
}
