//! Long input stops when it must, says how far it got, and leaves nothing down.

use deskhand_testkit::{Spec, json};

use crate::stage::*;
use crate::{Agent, Change, Desktop, Key, Witness};

pub fn another_app_takes_the_focus_during_typing(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank());
    stage.app.change(Change::Focus);
    let call = stage.start_typing();
    other.change(Change::Focus);
    let reply = stage.agent.finish(call).fails("TARGET_STALE");
    stage.assert_partly_typed(&reply);
    assert_private(&reply);
    other.assert_untouched();
}

pub fn the_window_closes_during_typing(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(cover());
    stage.app.change(Change::Focus);
    let call = stage.start_typing();
    stage.app.change(Change::Close(stage.app.window()));
    assert_eq!(stage.agent.finish(call)["delivery"], "partial");
    other.assert_untouched();
}

pub fn a_window_appears_over_the_end_of_a_drag(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank().overlay().at(200, 300, 600, 300).hidden());
    let call = stage.start_dragging();
    other.change(Change::Show);
    let reply = stage.agent.finish(call).fails("TARGET_STALE");
    assert!(reply["error"]["reason"] == "covered" && reply["delivery"] == "partial", "{reply:?}");
    stage.assert_drag_cut_short();
    assert!(stage.desktop.pointer().0 < 200, "the drop was over the other app");
    other.assert_untouched();
}

pub fn the_client_cancels(desktop: impl Desktop) {
    let stage = stage(desktop);
    stage.agent.cancel(stage.start_dragging());
    stage.assert_drag_cut_short();
    stage.app.drain();
    stage.agent.cancel(stage.start_typing());
    // A capture waits for running input to finish.
    stage.agent.screenshot();
    assert!(stage.app.typed().len() < LONG);
    stage.assert_works();
}

pub fn a_queued_action_that_is_cancelled_or_late_never_starts(desktop: impl Desktop) {
    let stage = stage_with(desktop, Spec::new("Notes"), "");
    let (late, cancelled) = (stage.desktop.agent(&[]), stage.desktop.agent(&[]));
    let seen = [late.observe("Notes"), cancelled.observe("Notes")];
    let drag = stage.start_dragging();
    cancelled.cancel(cancelled.begin_act(&seen[1], typing("c")));
    let reply = late.act(&seen[0], json!({"action": "type", "text": "l", "timeout": 0.2}));
    assert!(reply.is_error && reply["delivery"] == "not_sent", "{reply:?}");
    stage.agent.cancel(drag);
    stage.agent.screenshot();
    assert_eq!(stage.app.typed(), "");
}

pub fn the_timeout_passes(desktop: impl Desktop) {
    let stage = stage(desktop);
    let reply = stage.agent.act(&stage.look(), json!({"action": "type", "text": long_text(), "timeout": 3}));
    stage.assert_partly_typed(&reply.fails("TIMED_OUT"));
}

pub fn the_person_presses_a_key_during_typing(desktop: impl Desktop) {
    let stage = stage(desktop);
    let call = stage.start_typing();
    stage.desktop.chord(&[Key::Escape]);
    stage.assert_partly_typed(&stage.agent.finish(call).fails("CANCELLED"));
    stage.assert_works();
}

pub fn the_person_moves_the_mouse_during_typing_or_a_drag(desktop: impl Desktop) {
    let stage = stage(desktop);
    let call = stage.start_typing();
    stage.desktop.move_pointer((1000, 700));
    stage.assert_partly_typed(&stage.agent.finish(call).fails("CANCELLED"));
    let call = stage.start_dragging();
    stage.desktop.move_pointer((300, 480));
    assert_eq!(stage.agent.finish(call).fails("CANCELLED")["delivery"], "partial");
    stage.assert_drag_cut_short();
}

pub fn a_modifier_that_the_person_holds_never_turns_text_into_shortcuts(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    stage.desktop.press(Key::Control);
    let reply = stage.agent.act(&seen, typing("q"));
    assert!(reply.is_error && reply["delivery"] == "not_sent", "{reply:?}");
    assert_eq!(stage.app.typed(), "");
    assert_eq!(stage.desktop.held().len(), 1, "the person's key is theirs to release");
}

pub fn a_step_s_own_timeout_passes(desktop: impl Desktop) {
    let stage = stage(desktop);
    let steps = [json!({"action": "wait", "ms": 60_000, "timeout": 0.1}), typing("a")];
    stage.agent.act(&stage.look(), json!({"action": "batch", "actions": steps})).refused("TIMED_OUT");
    stage.app.assert_untouched();
}
