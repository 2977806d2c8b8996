//! Faults of the service, the display and the buses give a clear error, and lose nothing.

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use deskhand_testkit::{Desktop, PATIENCE, Process, Signal, Spec, freeze, is_running, json, signal, until};

use crate::stage::*;

/// Signals the programs of this name that this desktop runs.
fn signal_own(desktop: &Desktop, program: &str, with: Signal) {
    let mut own = desktop.processes();
    own.retain(|(_, arguments)| arguments.iter().any(|argument| argument.ends_with(program)));
    assert!(!own.is_empty(), "{program} does not run");
    own.into_iter().for_each(|(pid, _)| signal(pid, with));
}

/// Connects to the socket that this desktop's own service listens on.
fn connect_to_service(desktop: &Desktop) -> UnixStream {
    let descriptors = fs::read_dir(format!("/proc/{}/fd", desktop.service_pid().unwrap())).unwrap();
    let open: Vec<_> = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok()).collect();
    let sockets = fs::read_to_string("/proc/net/unix").unwrap();
    let path = sockets.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, _, _, _, inode, path] if open.contains(&format!("socket:[{inode}]").into()) => Some(path),
        _ => None,
    });
    UnixStream::connect(path.expect("the service listens")).unwrap()
}

#[test]
fn the_service_is_killed_under_a_live_client() {
    let stage = stage();
    let seen = stage.look();
    stage.desktop.kill_service();
    stage.agent.act(&seen, typing("x")).refused("TARGET_STALE");
    stage.app.assert_untouched();
    stage.assert_works();
}

#[test]
fn the_display_goes() {
    let stage = stage();
    let call = stage.start_dragging();
    let service = stage.desktop.service_pid().unwrap();
    signal_own(&stage.desktop, "Xvfb", Signal::TERM);
    let reply = stage.agent.finish(call);
    assert!(reply.is_error && reply["delivery"] != "not_sent" && reply["delivery"] != "sent", "{reply:?}");
    until("the service ends", || !is_running(service));
    stage.agent.computer(json!({"action": "screenshot"})).fails("DISABLED");
}

#[test]
fn the_accessibility_bus_goes() {
    let stage = stage();
    stage.look();
    signal_own(&stage.desktop, "accessibility.conf", Signal::KILL);
    let late = stage.desktop.witness(Spec::new("Notes").title("Late").at(700, 100, 400, 300).button("Go"));
    let seen = stage.agent.call("observe", json!({"window_id": late.window()})).ok();
    assert!(seen.find("button", "Go").is_some() || seen["notes"].is_array(), "unexplained: {seen:?}");
    stage.agent.act(&seen, click(&seen, late.center("Go"))).ok();
    assert_eq!(late.clicked(), ["Go"]);
}

#[test]
fn garbage_harms_only_its_sender() {
    let stage = stage();
    stage.look();
    let service = stage.desktop.service_pid();
    let garbage: [&[u8]; 4] = [b"", b"\0\0", b"{\"not\": \"a frame\"\n", &vec![0xff; 1 << 20]];
    let _connections = garbage.map(|bytes| {
        let mut connection = connect_to_service(&stage.desktop);
        connection.set_write_timeout(Some(PATIENCE)).unwrap();
        // The service may hang up half way.
        _ = connection.write_all(bytes);
        connection
    });
    stage.agent.write(b"not json\n\xff\xfe\n{\"jsonrpc\": \"2.0\"}\n");
    stage.assert_works();
    assert_eq!(stage.desktop.service_pid(), service);
}

#[test]
fn a_client_that_never_reads_or_is_frozen_blocks_nobody() {
    let stage = stage();
    let mut deaf =
        Process::spawn(stage.desktop.deskhand(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()));
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "deaf", "version": "1"}});
    let mut messages = vec![
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ];
    let shot = json!({"name": "computer", "arguments": {"action": "screenshot"}});
    messages.extend(
        (1..40).map(|id| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": shot})),
    );
    for message in messages {
        writeln!(deaf.child().stdin.as_mut().unwrap(), "{message}").unwrap();
    }
    stage.assert_works();
    freeze(deaf.pid());
    stage.assert_works();
}

#[test]
fn the_display_freezes() {
    let stage = stage_with(notes(), "command_timeout_seconds = 2", &[]);
    stage.look();
    signal_own(&stage.desktop, "Xvfb", Signal::STOP);
    let replies = [(); 3].map(|()| stage.agent.computer(json!({"action": "screenshot"})));
    let status = stage.agent.call("status", json!({}));
    signal_own(&stage.desktop, "Xvfb", Signal::CONT);
    assert!(replies.iter().all(|reply| reply.is_error));
    assert_eq!(status["status"]["supervisor"], "not_live");
    stage.assert_works();
}

#[test]
fn a_stop_outlasts_the_service() {
    let stage = stage_with(notes(), "allow_clipboard = true", &[]);
    stage.look();
    stage.desktop.cli(&["stop"]).ok();
    stage.desktop.kill_service();
    stage.assert_suspended_until_resumed();
}

#[test]
fn a_saved_answer_outlasts_the_service() {
    let Stage { agent, desktop, app: _app } = &stage();
    let _other = desktop.witness(bank());
    let call = agent.begin("request_access", json!({"app": "Zebrabank", "reason": "to pay"}));
    desktop.cli(&["approve", desktop.approval()["id"].as_str().unwrap(), "--always"]).ok();
    agent.finish(call).ok();
    desktop.kill_service();
    let later = desktop.mcp(&[]);
    later.call("focus_window", json!({"app": "Zebrabank"})).ok();
    later.observe("Notes");
}

#[test]
fn a_request_past_the_size_limit_is_refused_and_its_client_carries_on() {
    let stage = stage();
    let reply = stage.agent.act(&stage.look(), typing(&"a".repeat(5 << 20))).refused("INVALID_REQUEST");
    assert!(reply.message().contains("4 MiB"), "{reply:?}");
    stage.app.assert_untouched();
    stage.assert_works();
}
