//! A frozen app or a full disk gives a clear error in bounded time, and other clients carry on.

use std::fs;

use deskhand_testkit::{Spec, json};

use crate::stage::*;
use crate::{Agent, Change, Control, Desktop, Key, Witness};

pub fn a_frozen_app_stalls_only_calls_about_itself(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes(), "command_timeout_seconds = 3");
    let diary = stage.desktop.witness(Spec::new("Diary").at(700, 100, 400, 300).button("Go"));
    let rival = stage.desktop.agent(&["Diary"]);
    stage.look();
    stage.app.change(Change::Freeze);
    let call = stage.agent.begin("observe", json!({"app": "Notes"}));
    let seen = rival.observe("Diary");
    rival.act(&seen, json!({"action": "click", "element": seen.reference("button", "Go")})).ok();
    assert_eq!(diary.clicked(), ["Go"]);
    let reply = stage.agent.finish(call);
    assert!(reply.code() == "TIMED_OUT" || reply["notes"].is_array(), "unlabelled: {reply:?}");
    stage.app.change(Change::Thaw);
    stage.assert_works();
}

pub fn an_app_that_freezes_during_typing_is_not_flooded(desktop: impl Desktop) {
    let stage = stage(desktop);
    let action = json!({"action": "type", "text": long_text(), "timeout": 4});
    let call = stage.agent.begin_act(&stage.look(), action);
    stage.app.await_events("key_down", 1);
    stage.app.change(Change::Freeze);
    let reply = stage.agent.finish(call);
    stage.app.change(Change::Thaw);
    stage.assert_partly_typed(&reply);
}

pub fn when_nothing_can_be_written_no_input_goes_unrecorded_and_the_stop_key_works(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    // A file in the folder's place fails every write, as a full disk does, and for root too.
    let state = stage.desktop.state_dir();
    fs::create_dir_all(&state).and_then(|()| fs::rename(&state, state.with_extension("away"))).unwrap();
    fs::write(&state, "").unwrap();
    let reply = stage.agent.act(&seen, typing("x")).refused("COMMAND_FAILED");
    assert!(reply.message().contains(state.to_str().unwrap()), "{reply:?}");
    stage.app.assert_untouched();
    stage.desktop.chord(Key::STOP);
    stage.await_suspension();

    fs::remove_file(&state).and_then(|()| fs::rename(state.with_extension("away"), &state)).unwrap();
    stage.desktop.control(Control::Resume);
    stage.assert_works();
}
