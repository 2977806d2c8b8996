//! The person can always stop it, and only the person can resume it.

use deskhand_testkit::json;

use crate::stage::*;
use crate::{Agent, Change, Control, Desktop, Key, Witness};

pub fn stop_suspends_everything_until_resume(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes(), "allow_clipboard = true");
    let seen = stage.look();
    stage.desktop.control(Control::Stop);
    stage.agent.act(&seen, typing("x")).refused("SUSPENDED");
    stage.assert_suspended_until_resumed();
}

pub fn an_observation_does_not_outlive_a_stop(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    stage.desktop.control(Control::Stop);
    stage.desktop.control(Control::Resume);
    stage.agent.act(&seen, typing("x")).stale("desktop_changed");
    stage.app.assert_untouched();
}

pub fn the_stop_command_interrupts_typing_and_waiting(desktop: impl Desktop) {
    let stage = stage(desktop);
    let call = stage.start_typing();
    stage.desktop.control(Control::Stop);
    let reply = stage.agent.finish(call).fails("SUSPENDED");
    stage.assert_partly_typed(&reply);
    assert!(reply.images.is_empty());

    stage.desktop.control(Control::Resume);
    stage.app.drain();
    let steps = [typing("a"), json!({"action": "wait", "ms": 60_000}), typing("b")];
    let call = stage.agent.begin_act(&stage.look(), json!({"action": "batch", "actions": steps}));
    stage.app.await_events("key_down", 1);
    stage.desktop.control(Control::Stop);
    stage.agent.finish(call).fails("SUSPENDED");
    assert_eq!(stage.app.typed(), "a");
}

pub fn the_stop_key_works_while_the_agent_holds_shift(desktop: impl Desktop) {
    let stage = stage(desktop);
    let call = stage.start_dragging();
    stage.desktop.chord(Key::STOP);
    assert_eq!(stage.agent.finish(call)["delivery"], "partial");
    stage.await_suspension();
    stage.await_release();
}

pub fn the_stop_key_works_while_a_menu_holds_the_keyboard(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().menu(&["Rename"]), "");
    let seen = stage.look();
    let receipt =
        stage.agent.act(&seen, at(&seen, (400, 400), json!({"action": "click", "button": "right"})));
    receipt.ok().element("menuitem", "Rename");
    stage.desktop.chord(Key::STOP);
    stage.await_suspension();
}

pub fn the_stop_key_works_while_the_app_hangs(desktop: impl Desktop) {
    let stage = stage(desktop);
    let call = stage.start_typing();
    stage.app.change(Change::Freeze);
    stage.desktop.chord(Key::STOP);
    stage.await_suspension();
    assert_eq!(stage.agent.finish(call)["delivery"], "partial");
    stage.await_release();
}

pub fn the_stop_key_follows_the_config(desktop: impl Desktop) {
    let stage = stage(desktop);
    stage.look();
    stage.desktop.configure("allowed_apps = [\"Notes\"]\n[computer]\nstop_hotkey = \"ctrl+alt+q\"");
    stage.look();
    stage.desktop.chord(&[Key::Control, Key::Letter('q')]);
    stage.assert_works();
    stage.desktop.chord(&[Key::Control, Key::Alt, Key::Letter('q')]);
    stage.await_suspension();
}
