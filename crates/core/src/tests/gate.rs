//! What the gate does on every route: the stop, the lock, grabs, the person's typing, and `delivery`.

use std::time::Duration;

use deskhand_protocol::{App, Code, Delivery, Point, Rect, Reply, Role, Stale};
use serde_json::{Value, json};

use super::fake::{
    FOREIGN, Received, Rig, Ui, Widget, act, call, click_at, observe, pid_of, reference, window,
};
use crate::platform::{Grab, Installed, Signal, Surface, SurfaceKind};

fn rig() -> Rig {
    let mut ui = Ui::new(vec![
        Widget::new(Role::Textbox, "Name", Rect::new(10, 10, 200, 26)),
        Widget::new(Role::Button, "Save", Rect::new(10, 100, 80, 26)),
    ]);
    ui.focus_on("Name");
    let rig = Rig::with_apps([ui.clone(), ui]);
    let app = App { name: "app1".into(), bundle_id: Some("org.example.new".into()), ..App::default() };
    rig.desktop().installed.push(Installed { app, path: Default::default() });
    rig
}

/// One request for each way in which a call can change the desktop.
fn routes(seen: &Reply) -> Vec<(&'static str, Value)> {
    let id = &seen.observation.as_ref().unwrap().observation_id;
    let computer = |mut action: Value| {
        action["observation_id"] = id.clone().into();
        ("computer", action)
    };
    vec![
        computer(click_at(seen, Point::new(40, 110))),
        computer(json!({"action": "type", "text": "a"})),
        computer(json!({"action": "keypress", "keys": ["enter"]})),
        computer(json!({"action": "press", "element": reference(seen, Role::Button, "Save")})),
        computer(
            json!({"action": "set_value", "element": reference(seen, Role::Textbox, "Name"), "value": "x"}),
        ),
        ("focus_window", json!({"app": "app1"})),
        ("open_app", json!({"bundle_id": "org.example.new"})),
        ("arrange_window", json!({"app": "app1", "state": "maximized"})),
        ("arrange_window", json!({"app": "app0", "state": "closed", "observation_id": id})),
    ]
}

fn outcome(reply: &Reply) -> (Option<Code>, Option<Delivery>) {
    (reply.error.as_ref().map(|error| error.code), reply.delivery)
}

#[test]
fn nothing_works_behind_a_locked_screen() {
    for route in 0..9 {
        let rig = rig();
        let agent = rig.agent("agent");
        let (tool, arguments) = routes(&observe(&agent, 0)).swap_remove(route);
        rig.desktop().locked = true;
        assert_eq!(
            outcome(&call(&agent, tool, arguments)),
            (Some(Code::Disabled), Some(Delivery::NotSent)),
            "{route}"
        );
        assert_eq!(outcome(&observe(&agent, 0)).0, Some(Code::Disabled));
        assert_eq!(rig.received(), []);
    }
}

#[test]
fn whatever_may_move_the_focus_waits_for_the_person_to_pause() {
    for route in [3, 5, 6, 7, 8] {
        let rig = rig();
        let agent = rig.agent("agent");
        rig.desktop().raise(FOREIGN);
        let (tool, arguments) = routes(&observe(&agent, 0)).swap_remove(route);
        rig.signal(Signal::Key);
        let typed = rig.clock.now();
        call(&agent, tool, arguments);
        assert!(rig.clock.since(typed) >= Duration::from_millis(1500), "route {route} did not wait");
    }
}

#[test]
fn a_launched_app_that_takes_the_focus_from_a_typing_person_gives_it_back() {
    let rig = rig();
    rig.desktop().raise(FOREIGN);
    rig.desktop().hook = Some(Box::new(|desktop| desktop.sink.as_ref().unwrap()(Signal::Key)));
    let agent = rig.agent("agent");
    rig.store
        .edit(&deskhand_protocol::person::Edit::Set {
            key: "command_timeout_seconds".into(),
            value: 1.into(),
        })
        .unwrap();
    let reply = call(&agent, "open_app", json!({"bundle_id": "org.example.new"}));
    assert_eq!(outcome(&reply), (Some(Code::TimedOut), Some(Delivery::Sent)));
    assert_eq!(rig.desktop().scene.focused, Some(FOREIGN));
}

#[test]
fn only_the_app_s_own_grab_lets_input_through() {
    for (grab, is_sent) in
        [(Grab::Process(pid_of(0)), true), (Grab::Process(pid_of(FOREIGN)), false), (Grab::Unknown, false)]
    {
        let rig = rig();
        let agent = rig.agent("agent");
        let popup = Surface { id: 7, kind: SurfaceKind::Popup, ..window(0, Rect::new(200, 200, 50, 50)) };
        rig.desktop().scene.surfaces.insert(0, popup);
        rig.desktop().scene.grabs.keyboard = grab;
        act(&agent, &observe(&agent, 0), json!({"action": "type", "text": "a"}));
        assert_eq!(rig.received().len(), usize::from(is_sent), "{grab:?}");
    }
}

#[test]
fn a_window_that_comes_between_the_checks_and_the_input_gets_nothing() {
    for route in 0..3 {
        let rig = rig();
        let agent = rig.agent("agent");
        let (tool, arguments) = routes(&observe(&agent, 0)).swap_remove(route);
        rig.desktop().hook = Some(Box::new(|desktop| {
            desktop.surface(FOREIGN).bounds.x = 0.0;
            desktop.raise(FOREIGN);
        }));
        let reply = call(&agent, tool, arguments);
        assert_eq!(
            (reply.error.unwrap().reason, reply.delivery),
            (Some(Stale::NotFrontmost), Some(Delivery::NotSent))
        );
        assert!(rig.received().is_empty() && rig.desktop().presses.is_empty());
    }
}

#[test]
fn a_stop_ends_a_request_inside_the_back_end() {
    let rig = rig();
    let agent = rig.agent("agent");
    let (tool, arguments) = routes(&observe(&agent, 0)).swap_remove(4);
    rig.desktop().hook = Some(Box::new(|desktop| desktop.sink.as_ref().unwrap()(Signal::StopKey)));
    assert_eq!(outcome(&call(&agent, tool, arguments)), (Some(Code::Suspended), Some(Delivery::Unknown)));
    assert_eq!(rig.desktop().ui(0).named("Name").value.as_deref(), Some(""));
}

#[test]
fn a_move_that_ends_a_tooltip_is_not_the_action() {
    let rig = rig();
    let agent = rig.agent("agent");
    let seen = observe(&agent, 0);
    let tooltip = Surface { id: 7, kind: SurfaceKind::Tooltip, ..window(0, Rect::new(0, 90, 120, 50)) };
    rig.desktop().scene.surfaces.insert(0, tooltip);
    let reply = act(&agent, &seen, click_at(&seen, Point::new(40, 110)));
    assert_eq!(rig.desktop().pointer, Point::new(40, 110), "the pointer did move");
    assert_eq!(
        (reply.error.unwrap().reason, reply.delivery),
        (Some(Stale::Covered), Some(Delivery::NotSent))
    );
}

#[test]
fn a_refused_later_step_makes_a_batch_partial() {
    let rig = rig();
    let agent = rig.agent("agent");
    let steps = json!([{"action": "type", "text": "a"}, {"action": "click", "element": {"name": "Absent"}}]);
    let reply = act(&agent, &observe(&agent, 0), json!({"action": "batch", "actions": steps}));
    let deliveries: Vec<_> = reply.steps.unwrap().iter().map(|step| step.delivery).collect();
    assert_eq!(
        (reply.delivery, deliveries),
        (Some(Delivery::Partial), vec![Delivery::Sent, Delivery::NotSent])
    );
    assert_eq!(rig.received(), [Received::Keys("Name".into())]);
}

#[test]
fn a_screen_picker_is_neither_shown_nor_operable() {
    let rig = rig();
    let agent = rig.agent("agent");
    let seen = observe(&agent, 0);
    rig.desktop().surface(0).shows_other_apps = true;
    assert_eq!(
        act(&agent, &seen, json!({"action": "keypress", "keys": ["enter"]})).delivery,
        Some(Delivery::NotSent)
    );
    assert!(observe(&agent, 0).error.unwrap().message.contains("share"));
    assert_eq!(rig.received(), []);
}

#[test]
fn an_arrangement_that_the_system_ignores_is_reported() {
    let rig = rig();
    let agent = rig.agent("agent");
    let arrange = |x: i32| {
        call(
            &agent,
            "arrange_window",
            json!({"app": "app0", "bounds": {"x": x, "y": 0, "width": 400, "height": 300}}),
        )
    };
    assert_eq!(outcome(&arrange(5)), (None, Some(Delivery::Sent)));
    rig.desktop().ignores_arranging = true;
    assert_eq!(outcome(&arrange(9)), (Some(Code::CommandFailed), Some(Delivery::Sent)));
}
