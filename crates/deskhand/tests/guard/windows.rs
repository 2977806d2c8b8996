//! Desktop entries, and a display without a window manager.

use deskhand_testkit::{Bounds, Signal, Value, is_running, json, signal, until};

use crate::stage::*;

#[test]
fn open_app_launches_nothing_that_is_ambiguous_or_ungranted() {
    let stage = stage_with(notes(), "", &["--grant", "Twin"]);
    let mark = stage.desktop.home().join("launched");
    for (id, name) in [("one", "Twin"), ("two", "Twin"), ("three", "Stranger")] {
        let entry =
            format!("[Desktop Entry]\nType=Application\nName={name}\nExec=touch {}\n", mark.display());
        stage.desktop.write(format!(".local/share/applications/org.example.{id}.desktop"), entry);
    }
    let open = |name: &str| stage.agent.call("open_app", json!({"name": name}));
    open("Twin").refused("APP_AMBIGUOUS");
    open("Stranger").refused("APP_BLOCKED");
    assert!(open(&format!("touch {}", mark.display())).is_error);
    assert!(!mark.exists());
}

#[test]
fn open_app_follows_a_wrapper_script_to_its_window() {
    let Stage { agent, desktop, .. } = &stage_with(notes(), "", &["--grant", "org.example.wrapped"]);
    let script = desktop.write("wrapper", "xterm -class Unheard -name unheard &\n");
    let entry = format!("[Desktop Entry]\nType=Application\nName=Wrapped\nExec=sh {}\n", script.display());
    desktop.write(".local/share/applications/org.example.wrapped.desktop", entry);
    let opened = agent.call("open_app", json!({"name": "Wrapped"})).ok();
    assert_eq!(opened["observation"]["window"]["app"]["name"], "Unheard");
    assert_eq!(opened["observation"]["window"]["id"], json!(desktop.probe().active()));
}

#[test]
fn without_a_window_manager_a_window_is_moved_but_not_maximized() {
    let stage = stage();
    let (manager, _) =
        stage.desktop.processes().into_iter().find(|(_, words)| words[0] == "openbox").unwrap();
    signal(manager, Signal::TERM);
    until("the manager is gone", || !is_running(manager));
    let arrange = |mut arguments: Value| {
        arguments["window_id"] = stage.app.window().into();
        stage.agent.call("arrange_window", arguments)
    };
    arrange(json!({"bounds": {"x": 200, "y": 150, "width": 520, "height": 300}})).ok();
    assert_eq!(stage.app.bounds(), Bounds { x: 200, y: 150, width: 520, height: 300 });
    assert!(
        arrange(json!({"state": "maximized"})).refused("COMMAND_FAILED").message().contains("window manager")
    );
}
