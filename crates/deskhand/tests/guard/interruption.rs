//! Long input ends cleanly when a process dies, or when another X client interferes.

use deskhand_testkit::{Signal, signal, until};

use crate::stage::*;

#[test]
fn an_app_takes_the_focus_without_the_window_manager() {
    let stage = stage();
    let other = stage.desktop.witness(bank());
    let steal = || stage.desktop.probe().steal_focus(other.window());
    stage.app.focus();
    let seen = stage.look();
    steal();
    assert_private(&stage.agent.act(&seen, typing("x")).refused("TARGET_STALE"));
    stage.app.assert_untouched();

    stage.app.focus();
    let call = stage.start_typing();
    steal();
    let reply = stage.agent.finish(call).fails("TARGET_STALE");
    stage.assert_partly_typed(&reply);
    assert_private(&reply);
    other.assert_untouched();
}

#[test]
fn the_client_is_killed_during_a_drag() {
    let stage = stage();
    stage.start_dragging();
    signal(stage.agent.pid(), Signal::KILL);
    stage.assert_drag_cut_short();
}

#[test]
fn the_service_is_killed_during_a_drag() {
    let stage = stage();
    let call = stage.start_dragging();
    stage.desktop.kill_service();
    let reply = stage.agent.finish(call);
    assert!(reply.is_error && reply["delivery"] == "unknown", "{reply:?}");
    stage.assert_drag_cut_short();
    stage.assert_works();
}

#[test]
fn the_service_is_asked_to_end_during_a_drag() {
    let stage = stage();
    let call = stage.start_dragging();
    signal(stage.desktop.service_pid().unwrap(), Signal::TERM);
    let reply = stage.agent.finish(call);
    assert!(
        reply.is_error && (reply["delivery"] == "partial" || reply["delivery"] == "unknown"),
        "{reply:?}"
    );
    stage.assert_drag_cut_short();
}

#[test]
fn the_pointer_is_warped_during_typing() {
    let stage = stage();
    let call = stage.start_typing();
    stage.desktop.run("xdotool", &["mousemove", "900", "700"]).ok();
    stage.assert_partly_typed(&stage.agent.finish(call).fails("CANCELLED"));
}

#[test]
fn keys_borrowed_for_typing_come_back_when_the_service_is_killed() {
    let stage = stage();
    let borrowed = || stage.desktop.x11().keysyms().contains(&(0x0100_0000 + u32::from('語')));
    stage.agent.begin_act(&stage.look(), typing(&"語".repeat(LONG)));
    until("a key is borrowed", borrowed);
    stage.desktop.kill_service();
    until("it is given back", || !borrowed());
}
