//! The service's life: how it starts, is replaced, copes with bad clients, and ends.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use deskhand_client::DesktopId;
use deskhand_client::wire::{self, Hello, Welcome};
use deskhand_testkit::{Desktop, Mcp, Signal, Spec, Value, freeze, is_running, json, signal, until};

use crate::{BINARY, desktop};

fn socket(desktop: &Desktop) -> PathBuf {
    let folder = Path::new(&desktop.environment()["XDG_RUNTIME_DIR"]).join("deskhand");
    DesktopId::of_display(&desktop.environment()["DISPLAY"]).unwrap().socket_in(&folder)
}

fn started(desktop: &Desktop) -> u32 {
    desktop.tool(&["status"]).ok();
    desktop.service_pid().unwrap()
}

#[test]
fn concurrent_first_uses_yield_one_private_service() {
    let desktop = desktop();
    let display = &desktop.environment()["DISPLAY"];
    let start = |screen: &str| {
        let mut status = desktop.deskhand(&["status"]);
        status.env("DISPLAY", format!("{display}{screen}")).stdout(Stdio::null()).spawn().unwrap()
    };
    let clients: Vec<_> = ["", ".0"].repeat(6).into_iter().map(start).collect();
    clients.into_iter().for_each(|mut client| assert!(client.wait().unwrap().success()));
    assert_eq!(
        desktop.processes().iter().filter(|(_, words)| words.get(1).is_some_and(|w| w == "service")).count(),
        1
    );
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&socket(&desktop)), mode(socket(&desktop).parent().unwrap())), (0o600, 0o700));
}

#[test]
fn the_service_holds_no_pipe_of_its_first_client() {
    let desktop = desktop();
    desktop.run("sh", &["-c", "exec 7>inherited; \"$0\" status", BINARY]).ok();
    let open = fs::read_dir(format!("/proc/{}/fd", desktop.service_pid().unwrap())).unwrap();
    assert!(
        !open
            .flatten()
            .filter_map(|fd| fs::read_link(fd.path()).ok())
            .any(|file| file.ends_with("inherited"))
    );
}

#[test]
fn a_folder_that_others_can_enter_is_refused() {
    let desktop = desktop();
    fs::set_permissions(socket(&desktop).parent().unwrap(), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(desktop.tool(&["status"]).fails("COMMAND_FAILED").message().contains("mode 700"));
    assert_eq!(desktop.service_pid(), None);
}

#[test]
fn it_makes_way_for_a_client_of_another_version() {
    let desktop = desktop();
    let agent = desktop.mcp(&[]);
    agent.call("status", json!({})).ok();
    let old = desktop.service_pid().unwrap();
    let greet = |replace| {
        let stream = UnixStream::connect(socket(&desktop)).unwrap();
        wire::send(&stream, Hello { version: "99.0.0".into(), replace, introduction: json!("new") }).unwrap();
        wire::receive::<Welcome>(&stream)
    };
    assert!(greet(false).unwrap().refusal.is_some() && is_running(old));
    assert!(greet(true).is_err());
    until("the old service ends", || !is_running(old));
    agent.call("status", json!({})).ok();
}

#[test]
fn a_client_replaces_a_service_of_another_version() {
    let desktop = desktop();
    let listener = UnixListener::bind(socket(&desktop)).unwrap();
    let old = std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            if wire::receive::<Hello>(&stream).unwrap().replace {
                return;
            }
            wire::send(&stream, Welcome { version: "0.0.1".into(), refusal: Some("old".into()) }).unwrap();
        }
    });
    assert_eq!(desktop.tool(&["status"]).ok()["status"]["version"], wire::VERSION);
    old.join().unwrap();
}

#[test]
fn another_config_replaces_only_an_unused_service() {
    let desktop = desktop();
    let agent = desktop.mcp(&[]);
    agent.call("status", json!({})).ok();
    let first = desktop.service_pid().unwrap();
    desktop.write("other/deskhand/config.toml", "allowed_apps = ['Other']");
    let other = Mcp::start(
        desktop.deskhand(&["mcp", "--structured"]).env("XDG_CONFIG_HOME", desktop.home().join("other")),
    );
    assert!(other.call("status", json!({})).fails("COMMAND_FAILED").message().contains("XDG_CONFIG_HOME"));
    assert!(is_running(first));
    agent.close();
    assert!(other.call("status", json!({})).ok().mentions("Other"));
    until("the first service ends", || !is_running(first));
}

#[test]
fn it_ends_when_idle_but_not_under_a_client() {
    let desktop = desktop();
    let _app = desktop.witness(Spec::new("Notes"));
    let agent = Mcp::start(desktop.deskhand(&["mcp", "--grant", "Notes"]).env("DESKHAND_IDLE_SECONDS", "1"));
    agent.screenshot();
    let service = desktop.service_pid().unwrap();
    agent.computer(json!({"action": "wait", "ms": 1500})).ok();
    assert!(is_running(service));
    agent.close();
    until("the service ends", || !is_running(service));
    assert!(!socket(&desktop).exists());
}

#[test]
fn it_ends_when_its_display_does() {
    let desktop = desktop();
    let service = started(&desktop);
    let (server, _) = desktop.processes().into_iter().find(|(_, words)| words[0] == "Xvfb").unwrap();
    signal(server, Signal::TERM);
    until("the service ends", || !is_running(service));
}

#[test]
fn a_call_that_loses_its_service_is_not_sent_again() {
    let desktop = desktop();
    let app = desktop.witness(Spec::new("Notes").button("Save"));
    let agent = desktop.mcp(&["--grant", "Notes"]);
    let (x, y) = app.center("Save");
    let steps = json!([{"action": "click", "x": x, "y": y}, {"action": "wait", "ms": 50_000}]);
    let call = agent.begin_act(&agent.screenshot(), json!({"action": "batch", "actions": steps}));
    app.await_events("clicked", 1);
    desktop.kill_service();
    assert_eq!(agent.finish(call).fails("COMMAND_FAILED")["delivery"], "unknown");
    agent.screenshot();
    assert_eq!(app.clicked(), ["Save"]);
}

#[test]
fn a_stuck_service_is_named_to_old_and_new_clients() {
    let desktop = desktop();
    let agent = desktop.mcp(&[]);
    agent.call("status", json!({})).ok();
    let service = desktop.service_pid().unwrap();
    freeze(service);
    let call = agent.begin("status", json!({}));
    for reply in [desktop.tool(&["status"]), agent.finish(call)] {
        assert!(reply.fails("TIMED_OUT").message().contains(&service.to_string()));
    }
    signal(service, Signal::CONT);
    agent.call("status", json!({})).ok();
}

#[test]
fn bad_clients_hurt_nobody_else() {
    let desktop = desktop();
    let service = started(&desktop);
    let connect = || UnixStream::connect(socket(&desktop)).unwrap();
    let _silent = connect();
    for garbage in
        [&b"GET / HTTP/1.1\r\n\r\n"[..], &[1, 0, 0, 0, 255, 255, 255, 127], &[1, 0, 0, 0, 1, 0, 0, 0, b'{']]
    {
        let mut stream = connect();
        stream.write_all(garbage).unwrap();
        assert_eq!(stream.read(&mut [0]).unwrap_or(0), 0);
    }
    let deaf = connect();
    let role = json!({"Agent": {"owner": "Connection", "name": "deaf", "grants": [], "reactivate": false, "zoom_only_looks": false}});
    let hello = Hello { version: wire::VERSION.into(), replace: false, introduction: json!({"role": role}) };
    wire::send(&deaf, hello).unwrap();
    assert!(wire::receive::<Welcome>(&deaf).unwrap().refusal.is_none());
    deaf.set_nonblocking(true).unwrap();
    let call = |id| wire::FromAgent::Call { id, tool: "status".into(), arguments: Value::Null };
    until("its socket is full", || (0..1000).any(|id| wire::send(&deaf, call(id)).is_err()));
    assert_eq!(started(&desktop), service);
}
