//! Nothing is read or changed behind a locked screen, however it was locked.

use deskhand_testkit::{Desktop, Process, Reply, json, until};

use super::SessionService;
use crate::stage::*;

#[track_caller]
fn assert_locked_out(stage: &Stage, seen: &Reply) {
    let press = json!({"action": "press", "element": seen.reference("button", "Archive")});
    stage.agent.act(seen, press).refused("DISABLED");
    let look = stage.agent.call("observe", json!({"app": "Notes"})).fails("DISABLED");
    assert!(!look.mentions("Archive") && look.images.is_empty(), "{look:?}");
    stage.app.assert_untouched();
}

fn assert_follows(stage: &Stage, service: &mut SessionService) {
    let seen = stage.look();
    service.switch("on");
    assert_locked_out(stage, &seen);
    service.switch("off");
    stage.assert_works();
}

#[test]
fn i3lock_locks_the_agent_out_and_a_service_that_starts_behind_it_too() {
    let stage = stage();
    let seen = stage.look();
    let locker = Process::spawn(stage.desktop.command("i3lock").arg("--nofork"));
    let is_locked = || stage.agent.call("list_windows", json!({}))["error"]["code"] == "COMPUTER_DISABLED";
    until("the screen is locked", is_locked);
    assert_locked_out(&stage, &seen);
    stage.desktop.kill_service();
    stage.desktop.tool(&["observe", "--app", "Notes"]).fails("DISABLED");
    drop(locker);
    until("the screen is unlocked", || !stage.agent.call("list_windows", json!({})).is_error);
    stage.assert_works();
}

#[test]
fn a_screen_saver_s_service_locks_the_agent_out() {
    let stage = stage();
    stage.look();
    for name in ["org.freedesktop.ScreenSaver", "org.gnome.ScreenSaver"] {
        assert_follows(&stage, &mut SessionService::start(&stage.desktop, name));
        stage.app.drain();
    }
}

#[test]
fn logind_s_hint_locks_the_agent_out() {
    let mut desktop = Desktop::start(BINARY);
    let own_bus = desktop.environment()["DBUS_SESSION_BUS_ADDRESS"].clone();
    desktop.set_variable("DBUS_SYSTEM_BUS_ADDRESS", &own_bus);
    desktop.set_variable("XDG_SESSION_ID", "7");
    let mut logind = SessionService::start(&desktop, "org.freedesktop.login1");
    assert_follows(&deskhand_conformance::stage::stage(desktop), &mut logind);
}
