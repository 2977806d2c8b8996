//! What an unreadable app copied stays out of reach.

use std::process::Stdio;

use deskhand_testkit::{Desktop, Process, Spec, Value, json, keysym, until, until_fresh};

use crate::stage::*;

#[test]
fn the_clipboard_tool_needs_its_own_grant() {
    let stage = stage();
    stage.app.copy("Wombat");
    for arguments in [json!({}), json!({"text": "x"})] {
        let reply = stage.agent.call("clipboard", arguments).refused("APP_BLOCKED");
        assert!(reply.message().contains("allow_clipboard"), "{reply:?}");
        assert_private(&reply);
    }
}

#[test]
fn with_its_grant_the_clipboard_is_read_set_and_pasted() {
    let stage = stage_with(notes(), "allow_clipboard = true", &[]);
    let other = stage.desktop.witness(bank());
    for text in ["naïve 日本語".to_owned(), "long ".repeat(9000)] {
        other.copy(&text);
        assert_eq!(stage.agent.call("clipboard", json!({})).ok()["text"], text);
    }
    stage.agent.call("clipboard", json!({"text": "Café 한국어"})).ok();
    stage.app.focus();
    stage.agent.act(&stage.look(), keys(&["mod+v"])).ok();
    until("the text is pasted", || stage.app.value("Name") == "Café 한국어");
}

/// What the person gets when they paste in an app of their own.
fn persons_paste(desktop: &Desktop, target: &str) -> String {
    desktop.run("xclip", &["-o", "-selection", "clipboard", "-t", target]).stdout
}

#[test]
fn no_route_pastes_an_unreadable_app_s_copy_and_the_person_keeps_it() {
    let stage = stage_with(notes().widget("paste", "Fill in"), "", &[]);
    let other = stage.desktop.witness(bank());
    stage.app.focus();
    let seen = stage.look();
    let button = seen.reference("button", "Fill in");
    let actions = [
        keys(&["mod+v"]),
        keys(&["shift+insert"]),
        at(&seen, stage.app.center("Name"), json!({"action": "click", "button": "middle"})),
        json!({"action": "press", "element": button}),
        click(&seen, stage.app.center("Fill in")),
        json!({"action": "type", "element": button, "text": " "}),
    ];
    for action in actions {
        other.copy("Wombat");
        let reply = stage.agent.act(&stage.look(), action).ok();
        assert_private(&reply);
        assert_eq!(stage.app.value("Name"), "");
        assert_eq!(persons_paste(&stage.desktop, "UTF8_STRING"), "Wombat");
    }
    assert_eq!(stage.app.clicked(), ["Fill in"; 3]);
    // The same button does paste once the content is the agent's to read.
    stage.app.copy("Tuesday");
    stage.agent.act(&stage.look(), json!({"action": "press", "element": button})).ok();
    until("the text is pasted", || stage.app.value("Name") == "Tuesday");
}

#[test]
fn a_chord_under_another_layout_pastes_nothing() {
    let stage = stage();
    stage.desktop.run("setxkbmap", &["ru,us"]).ok();
    let other = stage.desktop.witness(bank());
    other.copy("Wombat");
    stage.app.focus();
    assert_private(&stage.agent.act(&stage.look(), keys(&["ctrl+м"])).ok());
    assert_eq!(stage.app.value("Name"), "");
}

/// FeatherPad's menus have no elements while they are open, so nothing could recognise these.
#[test]
fn an_editor_s_menus_work_and_paste_nothing() {
    let desktop = Desktop::start(BINARY);
    let other = desktop.witness(bank());
    let file = desktop.write("note.txt", "");
    let _editor = desktop.launch("featherpad", &[file.to_str().unwrap()]);
    let agent = desktop.mcp(&["--grant", "featherpad"]);
    until("the menu bar is there", || agent.observe("featherpad").mentions("Edit"));
    let batch = |steps: &[Value]| json!({"action": "batch", "actions": steps});
    let routes = [
        batch(&[json!({"action": "click", "x": 300, "y": 300, "button": "right"}), keys(&["p"])]),
        batch(&[keys(&["alt"]), typing("ep")]),
        json!({"action": "select_menu", "path": ["Edit", "Paste"]}),
    ];
    for route in routes {
        other.copy("Wombat");
        assert_private(&agent.act(&agent.observe("featherpad"), route));
        assert_private(&agent.act(&agent.observe("featherpad"), keys(&["escape", "escape", "escape"])));
    }
    let finish = [
        json!({"action": "click", "x": 300, "y": 300}),
        typing("end"),
        json!({"action": "select_menu", "path": ["File", "Save"]}),
    ];
    until_fresh(|| agent.act(&agent.observe("featherpad"), batch(&finish)));
    until("the note is saved", || std::fs::read_to_string(&file).unwrap().contains("end"));
    assert!(!std::fs::read_to_string(&file).unwrap().contains("Wombat"));
}

#[test]
fn gimp_s_menus_work_while_the_person_s_clipboard_is_full() {
    let desktop = Desktop::start(BINARY);
    let other = desktop.witness(bank());
    desktop.write(".config/GIMP/2.10/gimprc", "");
    let _gimp = desktop.launch("gimp", &["--no-splash", "--no-data", "--no-fonts"]);
    other.copy("Wombat");
    let agent = desktop.mcp(&["--grant", "gimp"]);
    // GIMP 2 has no elements. File is the first menu, and New its first entry.
    let click = |x: i32, y: i32| {
        until_fresh(|| agent.act(&agent.observe("gimp"), json!({"action": "click", "x": x, "y": y})))
    };
    click(15, 12).ok();
    click(40, 38).ok();
    until("the dialog opens", || {
        desktop.probe().active().is_some_and(|id| desktop.probe().title(id).contains("New Image"))
    });
    assert_eq!(persons_paste(&desktop, "UTF8_STRING"), "Wombat");
}

#[test]
fn the_person_can_paste_into_the_driven_app_when_they_return_to_it() {
    let stage = stage();
    let other = stage.desktop.witness(bank());
    other.copy("Wombat");
    stage.app.focus();
    assert!(stage.agent.act(&stage.look(), keys(&["mod+v"])).ok().mentions("got nothing"));
    until("the person's paste arrives", || {
        stage.desktop.probe().chord(&[keysym::CONTROL, 'v'.into()]);
        stage.app.value("Name").as_str().unwrap().starts_with("Wombat")
    });
}

#[test]
fn a_large_picture_survives_the_agent_s_own_copy_and_the_service_s_death() {
    let stage = stage();
    let picture: String = ('a'..='w').cycle().take(3 << 20).collect();
    let file = stage.desktop.write("picture", &picture);
    let arguments = ["-quiet", "-selection", "clipboard", "-t", "image/png", file.to_str().unwrap()];
    let _owner = Process::spawn(stage.desktop.command("xclip").args(arguments).stderr(Stdio::null()));
    let is_back = || persons_paste(&stage.desktop, "image/png") == picture;
    until("the person has copied", is_back);
    let steps = [typing("ab"), keys(&["mod+a", "mod+c"]), keys(&["end", "mod+v"])];
    stage.agent.act(&stage.look(), json!({"action": "batch", "actions": steps})).ok();
    until("the agent has pasted its own copy", || stage.app.value("Name") == "abab");
    until("the picture is back once the agent rests", is_back);
    stage.desktop.kill_service();
    until("the picture outlives the service", is_back);
}

#[test]
fn a_password_manager_s_clearing_still_works() {
    let stage = stage();
    let other = stage.desktop.witness(bank());
    other.copy("Wombat");
    stage.app.focus();
    stage.agent.act(&stage.look(), typing("a")).ok();
    // A manager looks whether its secret is still there, and then clears the clipboard.
    assert_eq!(persons_paste(&stage.desktop, "UTF8_STRING"), "Wombat");
    stage.desktop.run("xsel", &["--clear", "--clipboard"]).ok();
    stage.agent.act(&stage.look(), typing("b")).ok();
    stage.desktop.kill_service();
    stage.agent.act(&stage.look(), typing("c")).ok();
    assert_eq!(persons_paste(&stage.desktop, "UTF8_STRING"), "");
}

#[test]
fn a_copy_between_two_granted_apps_works() {
    let stage = stage_with(notes(), "", &["--grant", "Diary"]);
    let other = stage.desktop.witness(bank());
    other.copy("Wombat");
    let diary = stage.desktop.witness(Spec::new("Diary").at(700, 450, 400, 300).entry("Entry"));
    diary.fill("Entry", "Tuesday");
    stage.agent.act(&stage.agent.screenshot(), keys(&["mod+a", "mod+c"])).ok();
    stage.agent.call("focus_window", json!({"app": "Notes"})).ok();
    stage.agent.computer(keys(&["mod+v"])).ok();
    until("the text is pasted", || stage.app.value("Name") == "Tuesday");
}
