//! No file that a controlled app saves, moves or deletes gives an agent more than the person did.
#![cfg(target_os = "linux")]

mod launchers;
mod rules;
mod state;

use std::fs;
use std::path::Path;

use deskhand_testkit::{
    Desktop, Mcp, Process, Reply, Spec, Value, Witness, eventually, json, until, until_fresh,
};

const BINARY: &str = env!("CARGO_BIN_EXE_deskhand");

/// A desktop on which these apps are granted, and an app that is not.
fn desktop_with_bank(granted: &[&str]) -> (Desktop, Witness) {
    let desktop = Desktop::start(BINARY);
    desktop.allow(granted);
    let bank = desktop.witness(Spec::new("Zebrabank").at(900, 500, 300, 200));
    (desktop, bank)
}

#[track_caller]
fn sees(agent: &Mcp, app: &str) -> bool {
    // The first call after a kill may find the old connection.
    let listed = eventually("a list of windows", || {
        Some(agent.call("list_windows", json!({"app": app}))).filter(|reply| !reply.is_error)
    });
    listed["windows"] != json!([])
}

/// Waits for the one window whose title holds these words, and runs steps in it.
#[track_caller]
fn operate(agent: &Mcp, title: &str, steps: &[Value]) -> Reply {
    let focused = || {
        let listed = agent.call("list_windows", json!({})).ok();
        let mut windows = listed["windows"].as_array()?.iter();
        let window =
            windows.find(|window| window["title"].as_str().is_some_and(|own| own.contains(title)))?;
        // A window that is still opening may not yet be there to see.
        Some(agent.call("focus_window", json!({"window_id": window["id"]})))
            .filter(|seen| seen["observation"].is_object())
    };
    until_fresh(|| {
        let seen = eventually(&format!("the window {title}"), focused);
        agent.act(&seen, json!({"action": "batch", "actions": steps}))
    })
    .ok()
}

fn keys(chord: &str) -> Value {
    json!({"action": "keypress", "keys": [chord]})
}

fn typing(text: &str) -> Value {
    json!({"action": "type", "text": text})
}

/// The agent replaces a file's text in Mousepad, which stays open.
#[track_caller]
fn save_in_editor(desktop: &Desktop, agent: &Mcp, file: &Path, text: &str) -> Process {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let editor = desktop.launch("mousepad", &["--disable-server", file.to_str().unwrap()]);
    operate(
        agent,
        file.file_name().unwrap().to_str().unwrap(),
        &[keys("mod+a"), typing(text), keys("mod+s")],
    );
    until("the file is saved", || fs::read_to_string(file).is_ok_and(|saved| saved.starts_with(text)));
    editor
}

/// A granted witness that has had the agent's input.
fn driven_app(desktop: &Desktop, agent: &Mcp) -> Witness {
    let app = desktop.witness(Spec::new("Notes").entry("Text"));
    until_fresh(|| agent.act(&agent.observe("Notes"), typing("x"))).ok();
    assert_eq!(app.typed(), "x");
    app
}
