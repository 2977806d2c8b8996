//! An app that has only a tray icon can be used through it, and its neighbours cannot.

use std::process::Stdio;

use deskhand_testkit::{Desktop, Process, json, until};

use super::{act_on, python, start_ready};
use crate::stage::*;

fn tray_app(desktop: &Desktop, name: &str) -> Process {
    start_ready(&mut python(desktop, include_str!("tray_app.py"), &[name]))
}

#[test]
fn an_embedded_icon_is_seen_and_clicked_and_its_menu_is_used() {
    let desktop = Desktop::start(BINARY);
    let _tray = Process::spawn(desktop.command("trayer").args(["--edge", "top"]).stderr(Stdio::null()));
    let probe = desktop.probe();
    until("the tray is there", || !probe.windows().is_empty());
    let _apps = ["Zebrabank", "Backup"].map(|name| tray_app(&desktop, name));
    let agent = desktop.mcp(&["--grant", "Backup"]);
    until("the icon is listed", || agent.call("list_windows", json!({})).ok().mentions("Tray icon"));
    assert_private(&agent.call("focus_window", json!({"app": "Backup"})).ok());
    until("the icon is drawn", || agent.observe("Backup").image().count([0, 0, 255]) > 100);
    assert_private(&act_on(&agent, "Backup", &json!({"action": "click", "button": "right", "x": 8, "y": 8})));
    act_on(&agent, "Backup", &keys(&["down", "enter"]));
    until("the entry was chosen", || desktop.home().join("Backup.synced").exists());
    assert!(!desktop.home().join("Zebrabank.synced").exists());
}

#[test]
fn an_icon_that_the_shell_draws_is_used_through_its_elements() {
    let desktop = Desktop::start(BINARY);
    let _shell = start_ready(&mut python(&desktop, include_str!("watcher.py"), &[]));
    let agent = desktop.mcp(&["--grant", "Backup"]);
    let listed = || agent.call("list_windows", json!({})).ok();
    assert!(!listed().mentions("Tray icon"));
    let _apps = ["Zebrabank", "Backup"].map(|name| tray_app(&desktop, name));
    until("the icon is listed", || listed().mentions("Tray icon"));
    assert_private(&listed());
    let press = |role, name| {
        let seen = agent.observe("Backup");
        agent.act(&seen, json!({"action": "press", "element": seen.reference(role, name)})).ok()
    };
    press("menuitem", "Sync");
    until("the entry was chosen", || desktop.home().join("Backup.synced").exists());
    assert!(!desktop.home().join("Zebrabank.synced").exists());
    press("menuitemcheckbox", "On battery");
    until("the option is on", || {
        agent.observe("Backup").element("menuitemcheckbox", "On battery")["states"] == json!(["checked"])
    });
    press("button", "Tray icon");
    until("its window has taken the icon's place", || listed()["windows"][0]["on_screen"] == true);
    assert!(!listed().mentions("Tray icon"));
}
