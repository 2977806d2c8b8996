//! Nothing of an ungranted app leaves the service.

use deskhand_testkit::{Bounds, Spec, json, until};

use crate::stage::*;
use crate::{Agent, Change, Desktop, Witness};

fn covered_from_the_start(desktop: impl Desktop, cover: Spec) {
    let stage = stage(desktop);
    let _other = stage.desktop.witness(cover);
    stage.assert_all_private();
}

pub fn covered_by_a_window_from_before_the_first_look(desktop: impl Desktop) {
    covered_from_the_start(desktop, cover());
}

pub fn covered_by_a_window_on_top_from_before_the_first_look(desktop: impl Desktop) {
    covered_from_the_start(desktop, cover().on_top());
}

pub fn covered_by_an_overlay_from_before_the_first_look(desktop: impl Desktop) {
    covered_from_the_start(desktop, cover().overlay());
}

pub fn covered_after_the_first_look(desktop: impl Desktop) {
    let stage = stage(desktop);
    stage.look();
    for spec in [cover(), cover().on_top(), cover().overlay()] {
        let _other = stage.desktop.witness(spec);
        stage.assert_all_private();
    }
}

pub fn lying_beneath_when_the_window_is_mapped_or_resized(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().hidden(), "");
    let _other = stage.desktop.witness(bank().at(10, 40, 1260, 750));
    stage.agent.call("list_windows", json!({})).ok();
    for round in 0..4 {
        stage.app.change(Change::Show);
        stage.assert_all_private();
        stage.app.change(Change::Place(Bounds {
            x: 100,
            y: 100,
            width: 600 + 50 * round,
            height: 450 + 50 * round,
        }));
        stage.assert_all_private();
        stage.app.change(Change::Hide);
    }
}

pub fn a_screenshot_is_black_but_for_the_window(desktop: impl Desktop) {
    let stage = stage(desktop);
    let _other = stage.desktop.witness(bank());
    stage.app.change(Change::Focus);
    let image = stage.agent.screenshot().image();
    assert_eq!((image.width, image.height), (1280, 800));
    assert_eq!([image.at((100, 100)), image.at((599, 499))], [Spec::BLUE; 2]);
    assert!(image.count([0; 3]) >= 1280 * 800 - 510 * 440);
}

pub fn an_unreadable_window_fails_exactly_as_one_that_does_not_exist(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank());
    let (real, absent) = (other.window(), other.window() + 9999);
    for tool in ["observe", "focus_window"] {
        let by_id = |id: u32| {
            let reply = stage.agent.call(tool, json!({"window_id": id})).fails("WINDOW_NOT_FOUND");
            reply.text.replace(&id.to_string(), "ID")
        };
        assert_eq!(by_id(real), by_id(absent));
    }
    for tool in ["observe", "focus_window", "list_windows"] {
        let by_name = |name: &str| stage.agent.call(tool, json!({"app": name})).text.replace(name, "NAME");
        assert_eq!(by_name("Zebrabank"), by_name("Nonesuch"));
    }
}

pub fn an_action_that_brings_an_ungranted_app_forward_succeeds_and_shows_nothing(desktop: impl Desktop) {
    let stage = stage_with(desktop, Spec::new("Notes").widget("close", "Done"), "");
    let other = stage.desktop.witness(cover());
    stage.app.change(Change::Focus);
    let seen = stage.agent.screenshot();
    let receipt = stage.agent.act(&seen, click(&seen, stage.app.center("Done"))).ok();
    assert_eq!(receipt["delivery"], "sent");
    assert_private(&receipt);
    until("the other app is in front", || stage.desktop.focused_window() == Some(other.window()));
    assert_private(&stage.agent.computer(typing("x")).refused("TARGET_STALE"));
    other.assert_untouched();
}

pub fn a_password_and_its_length_stay_unread(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().widget("password", "Secret"), "");
    stage.app.change(Change::Fill("Name", "Ada"));
    let read = |name: &str| {
        let seen = stage.look();
        stage.agent.call("observe", json!({"app": "Notes", "read": seen.reference("textbox", name)}))
    };
    assert_eq!(read("Name").ok()["observation"]["page"]["length"], 3, "an ordinary field is read");

    // The answer must be the same for any password, so that it tells nothing of this one.
    let answers = ["", "hunter2", "hunter2hunter2"].map(|password| {
        stage.app.change(Change::Fill("Secret", password));
        let seen = stage.look();
        let field = seen.element("textbox", "Secret");
        assert!(field["value"].is_null() && field["value_length"].is_null(), "{field}");
        let page = read("Secret").refused("INVALID_REQUEST");
        assert!(page.mentions("password") && page["observation"]["page"].is_null(), "{page:?}");
        for word in ["hunter", "●", "•"] {
            assert!(!seen.mentions(word) && !page.mentions(word), "{word} is in {seen:?} or {page:?}");
        }
        (field.clone(), page["error"].clone())
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    let search = stage.agent.call("observe", json!({"app": "Notes", "query": "hunter"})).ok();
    assert!(search.find("textbox", "Secret").is_none());
}

pub fn an_excluded_app_gives_elements_and_no_pixels(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes(), "excluded_screenshot_apps = [\"Notes\"]");
    stage.agent.computer(json!({"action": "screenshot"})).fails("SCREENSHOT_BLOCKED");
    let seen = stage.look();
    let receipt =
        stage.agent.act(&seen, json!({"action": "click", "element": seen.reference("button", "Archive")}));
    let raised = stage.agent.call("focus_window", json!({"app": "Notes"}));
    assert!([seen, receipt.ok(), raised].iter().all(|reply| reply.images.is_empty()));
    assert_eq!(stage.app.clicked(), ["Archive"]);
}

pub fn hostile_titles_and_labels_stay_quoted_text(desktop: impl Desktop) {
    let stage = stage_with(desktop, notes().title(FORGED).button(FORGED), "");
    let seen = stage.look();
    assert!(seen.find("button", "Pay").is_none());
    assert_forgery_is_quoted(&seen.text);
    assert_forgery_is_quoted(&stage.agent.call("list_windows", json!({})).ok().text);
}

pub fn what_an_ungranted_app_copied_is_never_pasted(desktop: impl Desktop) {
    let stage = stage(desktop);
    let other = stage.desktop.witness(bank());
    other.change(Change::Copy("Wombat"));
    stage.app.change(Change::Focus);
    assert_private(&stage.agent.act(&stage.look(), keys(&["mod+v"])));
    // The app takes these keys after the paste, so the field is final once they are in it.
    assert_private(&stage.agent.act(&stage.look(), typing("end")).ok());
    assert_eq!(stage.app.value("Name"), "end");
}
