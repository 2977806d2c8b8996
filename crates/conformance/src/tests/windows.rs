//! Naming, focusing and arranging windows.

use deskhand_testkit::{Bounds, json, until};

use crate::stage::*;
use crate::{Agent, Change, Control, Desktop, Witness};

pub fn a_selector_means_exactly_one_window(desktop: impl Desktop) {
    let Stage { app, agent, desktop } = &stage(desktop);
    let second = app.open(notes().title("Second").at(700, 100, 400, 300));
    let listed = agent.call("list_windows", json!({})).ok();
    assert_eq!(fields(listed["windows"].as_array().unwrap(), &["id"]), json!([[second], [app.window()]]));
    let ambiguous = agent.call("observe", json!({"app": "Notes"})).fails("WINDOW_AMBIGUOUS");
    assert!([second, app.window()].iter().all(|id| ambiguous.message().contains(&id.to_string())));
    agent.call("observe", json!({"app": "Notes", "title": "Sec"})).fails("WINDOW_NOT_FOUND");

    agent.call("focus_window", json!({"app": "Notes", "title": "Notes"})).ok();
    assert_eq!(desktop.focused_window(), Some(app.window()));
    agent.computer(typing("a")).ok();
    assert_eq!(fields(&app.all("key_down"), &["window"]), json!([[app.window()]]));
    app.change(Change::Close(second));
    agent.call("observe", json!({"window_id": second})).fails("WINDOW_NOT_FOUND");
}

pub fn arranging_moves_minimizes_maximizes_and_restores(desktop: impl Desktop) {
    let stage = stage(desktop);
    let Stage { app, agent, desktop } = &stage;
    let arrange = |key: &str, value| agent.call("arrange_window", json!({"app": "Notes", key: value})).ok();
    let listed = || agent.call("list_windows", json!({})).ok()["windows"][0].clone();
    let (before, mut bounds) = (app.bounds(), listed()["bounds"].clone());
    for (key, step) in [("x", 50), ("y", 30), ("width", 20)] {
        bounds[key] = json!(bounds[key].as_i64().unwrap() + step);
    }
    arrange("bounds", bounds.clone());
    let moved = Bounds { x: before.x + 50, y: before.y + 30, width: before.width + 20, ..before };
    assert_eq!((app.bounds(), &listed()["bounds"]), (moved, &bounds));

    arrange("state", json!("maximized"));
    assert_eq!(app.bounds().width, 1280);
    arrange("state", json!("minimized"));
    assert!(!desktop.is_on_screen(app.window()));
    assert_eq!(listed()["on_screen"], false);
    arrange("state", json!("normal"));
    assert!(desktop.is_on_screen(app.window()));
    assert_eq!(app.bounds(), moved);
    stage.assert_works();
}

pub fn closing_spends_an_observation_of_that_window(desktop: impl Desktop) {
    let Stage { app, agent, desktop } = &stage(desktop);
    let second = app.open(notes().title("Second").at(700, 100, 400, 300));
    let observe = |window: u32| agent.call("observe", json!({"window_id": window})).ok();
    let close = |id: Option<&str>| {
        agent.call("arrange_window", json!({"window_id": second, "state": "closed", "observation_id": id}))
    };
    assert!(close(None).is_error);
    assert!(close(Some(observe(app.window()).id())).is_error);
    app.assert_untouched();
    close(Some(observe(second).id())).ok();
    until("the window is gone", || !desktop.is_on_screen(second) && desktop.is_on_screen(app.window()));
    assert_eq!(fields(&app.all("close"), &["window"]), json!([[second]]));
}

pub fn a_window_that_changed_while_the_person_was_asked_is_not_closed(desktop: impl Desktop) {
    let Stage { app, agent, desktop } = &stage_with(desktop, notes(), "confirm_every_action = true");
    let seen = agent.observe("Notes");
    let close = json!({"app": "Notes", "state": "closed", "observation_id": seen.id()});
    let call = agent.begin("arrange_window", close);
    let approval = desktop.approval_id();
    app.change(Change::Recolour([0, 0, 0]));
    desktop.control(Control::Approve(&approval));
    agent.finish(call).stale("content_changed");
    assert!(app.all("close").is_empty());
}
