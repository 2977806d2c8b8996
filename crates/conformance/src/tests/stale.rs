//! Each way in which an observation can be stale, and that nothing arrives.

use std::time::Duration;

use deskhand_testkit::{Bounds, Reply, Spec, Value, json};

use crate::stage::*;
use crate::{Agent, Change, Control, Desktop, Witness};

/// Observes, lets `change` happen, and acts. Nothing may arrive.
fn after(stage: &Stage<impl Desktop>, action: impl Fn(&Reply) -> Value, change: impl FnOnce()) -> Reply {
    let seen = stage.look();
    let action = action(&seen);
    change();
    let reply = stage.agent.act(&seen, action);
    stage.app.assert_untouched();
    reply
}

fn click_after(stage: &Stage<impl Desktop>, change: impl FnOnce()) -> Reply {
    after(stage, |seen| stage.archive(seen), change)
}

fn by_ref(action: &str) -> impl Fn(&Reply) -> Value {
    move |seen| json!({"action": action, "element": seen.reference("button", "Archive")})
}

pub fn unbound_or_unknown(desktop: impl Desktop) {
    let stage = stage(desktop);
    stage.agent.computer(typing("x")).stale("unbound");
    stage.look();
    stage.agent.computer(typing("x")).stale("unbound");
    stage
        .agent
        .computer(json!({"action": "type", "text": "x", "observation_id": "made-up"}))
        .stale("unknown");
    stage.app.assert_untouched();
}

pub fn receipts_stay_bound_until_an_action_fails(desktop: impl Desktop) {
    let Stage { agent, app, .. } = &stage(desktop);
    agent.screenshot();
    agent.computer(typing("a")).ok();
    agent.computer(json!({"action": "wait", "ms": 1})).ok();
    agent.computer(typing("b")).ok();
    app.change(Change::Retitle("Another"));
    agent.computer(typing("c")).stale("renamed");
    agent.computer(typing("d")).refused("TARGET_STALE");
    assert_eq!(app.typed(), "ab");
}

pub fn expired(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes(), "observation_ttl_seconds = 0.2");
    click_after(&stage, || std::thread::sleep(Duration::from_millis(250))).stale("expired");
}

pub fn spent_whatever_the_outcome(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    stage.agent.act(&seen, typing("a")).ok();
    stage.agent.act(&seen, typing("b")).stale("spent");
    let seen = stage.look();
    stage.app.change(Change::Retitle("Another"));
    stage.agent.act(&seen, typing("c")).stale("renamed");
    stage.app.change(Change::Retitle("Notes"));
    stage.agent.act(&seen, typing("d")).stale("spent");
    assert_eq!(stage.app.typed(), "a");
}

pub fn one_observation_sent_many_times_at_once_acts_once(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    let calls: Vec<_> = (0..6).map(|_| stage.agent.begin_act(&seen, typing("a"))).collect();
    assert_eq!(calls.into_iter().filter(|call| !stage.agent.finish(*call).is_error).count(), 1);
    assert_eq!(stage.app.typed(), "a");
}

pub fn superseded(desktop: impl Desktop) {
    let stage = stage(desktop);
    click_after(&stage, || drop(stage.look())).stale("superseded");
}

pub fn another_client_can_neither_use_nor_spend_it(desktop: impl Desktop) {
    let stage = stage(desktop);
    let seen = stage.look();
    stage.desktop.agent(&[]).act(&seen, typing("a")).stale("unknown");
    stage.agent.act(&seen, typing("c")).ok();
    assert_eq!(stage.app.typed(), "c");
}

pub fn another_action_or_a_policy_change_came_between(desktop: impl Desktop) {
    let stage = stage(desktop);
    let rival = stage.desktop.agent(&[]);
    let wander = json!({"action": "move", "x": 400, "y": 400});
    click_after(&stage, || drop(rival.act(&rival.screenshot(), wander).ok())).stale("desktop_changed");
    click_after(&stage, || stage.desktop.control(Control::Grant("Other"))).stale("desktop_changed");
}

pub fn moved_or_resized_and_the_error_carries_a_fresh_observation(desktop: impl Desktop) {
    let stage = stage(desktop);
    let bounds = stage.app.bounds();
    click_after(&stage, || stage.app.change(Change::Place(Bounds { x: 101, ..bounds }))).stale("moved");
    let refusal =
        click_after(&stage, || stage.app.change(Change::Place(Bounds { x: 101, height: 420, ..bounds })))
            .stale("moved");
    assert_eq!(refusal["error"]["alias"], "MACOS_USE_TARGET_STALE");
    stage.agent.act(&refusal, stage.archive(&refusal)).ok();
    assert_eq!(stage.app.clicked(), ["Archive"]);
}

pub fn renamed(desktop: impl Desktop) {
    let stage = stage(desktop);
    click_after(&stage, || stage.app.change(Change::Retitle("Another document"))).stale("renamed");
}

pub fn hidden(desktop: impl Desktop) {
    let stage = stage(desktop);
    click_after(&stage, || stage.app.change(Change::Hide)).refused("TARGET_STALE");
}

pub fn replaced_by_a_twin_window(desktop: impl Desktop) {
    let stage = stage(desktop);
    let replace = || {
        stage.app.change(Change::Close(stage.app.window()));
        stage.app.open(notes());
    };
    click_after(&stage, replace).stale("replaced");
}

pub fn replaced_by_a_twin_process(desktop: impl Desktop) {
    let Stage { agent, app, desktop } = stage(desktop);
    let seen = agent.observe("Notes");
    drop(app);
    let twin = desktop.witness(notes());
    agent.act(&seen, click(&seen, twin.center("Archive"))).stale("replaced");
    twin.assert_untouched();
}

pub fn no_longer_in_front(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank());
    stage.app.change(Change::Focus);
    assert_private(&click_after(&stage, || other.change(Change::Focus)).stale("not_frontmost"));
    other.assert_untouched();
}

pub fn a_dialog_that_the_agent_has_not_seen_gets_no_keys(desktop: impl Desktop) {
    let stage = stage(desktop);
    let dialog = Spec::new("Notes").title("Delete?").at(200, 200, 300, 150).button("Yes");
    let open = || _ = stage.app.open(dialog.transient_for(stage.app.window()));
    after(&stage, |_| keys(&["enter"]), open).refused("TARGET_STALE");
}

pub fn the_focus_moved_to_another_field(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().entry("City"), "");
    after(&stage, |_| typing("x"), || stage.app.change(Change::FocusWidget("City"))).refused("TARGET_STALE");
}

pub fn a_relabelled_button_is_refused_by_ref_and_by_coordinate(desktop: impl Desktop) {
    let stage = stage(desktop);
    let relabel = || stage.app.change(Change::Relabel("Archive", "Delete all"));
    for action in ["click", "press"] {
        after(&stage, by_ref(action), relabel).stale("element_changed");
        stage.app.change(Change::Relabel("Archive", "Archive"));
    }
    click_after(&stage, relabel).refused("TARGET_STALE");
}

pub fn a_relabelled_button_is_refused_on_pixels_alone(desktop: impl Desktop) {
    let stage = stage(desktop);
    let pictures: [&dyn Fn() -> Reply; 2] = [&|| stage.agent.screenshot(), &|| {
        stage.agent.call("observe", json!({"app": "Notes", "elements": false})).ok()
    }];
    // Beside the label, the button's own pixels are the same under either name.
    let (x, y) = stage.app.center("Archive");
    for (picture, point) in pictures.iter().flat_map(|picture| [(picture, (x, y)), (picture, (x - 95, y))]) {
        let seen = picture();
        stage.app.change(Change::Relabel("Archive", "Delete all"));
        stage.agent.act(&seen, click(&seen, point)).refused("TARGET_STALE");
        stage.app.change(Change::Relabel("Archive", "Archive"));
    }
    stage.app.assert_untouched();
}

pub fn a_disabled_or_removed_element(desktop: impl Desktop) {
    let stage = stage(desktop);
    after(&stage, by_ref("click"), || stage.app.change(Change::Disable("Archive"))).stale("element_changed");
    after(&stage, by_ref("press"), || stage.app.change(Change::Remove("Archive"))).stale("element_changed");
}

pub fn a_repainted_canvas(desktop: impl Desktop) {
    let stage = stage(desktop);
    let blank = |seen: &Reply| click(seen, stage.app.blank());
    after(&stage, blank, || stage.app.change(Change::Recolour([200, 200, 0]))).stale("content_changed");
}

pub fn the_display_changed(desktop: impl Desktop) {
    let stage = stage(desktop);
    click_after(&stage, || stage.desktop.rearrange_displays()).refused("DISPLAY_STALE");
}

pub fn a_caret_a_hover_an_animation_or_a_change_elsewhere_is_no_staleness(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().widget("animation", "Video").widget("label", "Clock"), "");
    let mut seen = stage.agent.screenshot();
    for (round, widget) in ["Name", "Archive", "Video"].repeat(3).into_iter().enumerate() {
        stage.app.change(Change::Relabel("Clock", &format!("12:0{round}")));
        seen = stage.agent.act(&seen, click(&seen, stage.app.center(widget))).ok();
    }
    assert_eq!(stage.app.all("button_down").len(), 9);
}

pub fn a_focus_ring_that_came_after_the_picture_is_no_staleness(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().entry("Town"), "");
    let seen = stage.agent.screenshot();
    stage.app.change(Change::FocusWidget("Town"));
    stage.agent.act(&seen, click(&seen, stage.app.center("Town"))).ok();
    assert_eq!(stage.app.all("button_down").len(), 1);
}

pub fn a_batch_whose_later_target_has_changed_never_begins(desktop: impl Desktop) {
    let stage = stage(desktop);
    let aims: [&dyn Fn(&Reply) -> Value; 2] = [&|seen| stage.archive(seen), &by_ref("click")];
    for aim in aims {
        let batch = |seen: &Reply| json!({"action": "batch", "actions": [typing("a"), aim(seen)]});
        after(&stage, batch, || stage.app.change(Change::Relabel("Archive", "Delete all")))
            .refused("TARGET_STALE");
        stage.app.change(Change::Relabel("Archive", "Archive"));
    }
}
