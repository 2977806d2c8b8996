//! Whole jobs in real apps, through each front end.

use std::fs;
use std::path::Path;

use deskhand::protocol::{Delivery, Role, Selector, Stale};
use deskhand::{Options, Session, action};
use deskhand_testkit::{Desktop, Image, Reply, Spec, Value, eventually, json, until, until_fresh};

use crate::{BINARY, Headless, desktop};

const TEXT: &str = "Café naïve 12345\n日本語 한국어\n";

/// Opens mousepad, types, and saves through its dialog.
fn write_a_note(desktop: &Desktop, call: impl Fn(&str, Value) -> Reply) {
    let act = |seen: &Reply, mut action: Value| {
        action["observation_id"] = seen.id().into();
        call("computer", action)
    };
    let file = desktop.home().join("résumé.txt");
    let open = || call("open_app", json!({"name": "mousepad"})).ok();
    let typed = until_fresh(|| act(&open(), json!({"action": "type", "text": TEXT}))).ok();
    act(&typed, json!({"action": "keypress", "keys": ["mod", "s"]})).ok();
    let dialog = |ready: fn(&Value) -> bool| {
        let shown = |seen: &Reply| seen.find("button", "Save").is_some_and(ready);
        eventually("the Save button", || Some(call("observe", json!({}))).filter(shown))
    };
    let steps = json!([{"action": "keypress", "keys": ["mod+a"]}, {"action": "type", "text": file}]);
    until_fresh(|| act(&dialog(|_| true), json!({"action": "batch", "actions": steps}))).ok();
    let named = dialog(|save| save["states"] == json!([]));
    act(&named, json!({"action": "click", "element": named.reference("button", "Save")})).ok();
    until("the file holds the text", || fs::read(&file).is_ok_and(|bytes| bytes == TEXT.as_bytes()));
}

#[test]
fn a_note_is_saved_over_mcp() {
    let desktop = desktop();
    let agent = desktop.mcp(&["--grant", "mousepad"]);
    write_a_note(&desktop, |tool, arguments| agent.call(tool, arguments));
}

#[test]
fn a_note_is_saved_from_the_command_line() {
    let desktop = desktop();
    desktop.cli(&["grant", "mousepad"]).ok();
    write_a_note(&desktop, |tool, mut arguments| {
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let fields = arguments.as_object_mut().unwrap();
        let mut words =
            vec![fields.remove("action").map_or(tool.into(), |action| word(&action)).replace('_', "-")];
        words.extend(
            fields.iter().flat_map(|(name, value)| [format!("--{}", name.replace('_', "-")), word(value)]),
        );
        desktop.tool(&words.iter().map(String::as_str).collect::<Vec<_>>())
    });
}

/// A session finds its desktop in the environment, so this test runs itself again inside one.
#[test]
fn the_library_acts_once_on_a_view() {
    if std::env::var_os("DESKHAND_TEST_INSIDE").is_none() {
        let desktop = desktop();
        let app = desktop.witness(Spec::new("Notes").button("Save"));
        let mut inside = desktop.command(std::env::current_exe().unwrap());
        inside.args(["--exact", "jobs::the_library_acts_once_on_a_view"]);
        let output = inside.env("DESKHAND_TEST_INSIDE", "1").env("DESKHAND_BIN", BINARY).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        return assert_eq!(app.clicked(), ["Save"]);
    }
    assert!(Session::new("stranger").list_windows().unwrap().is_empty());
    let session =
        Session::with(Options { name: "test".into(), grants: vec!["Notes".into()], ..Options::default() });
    assert_eq!(session.list_apps().unwrap()[0].app.name, "Notes");
    let view = session.observe(Selector::app("Notes")).unwrap();
    assert!(view.png.as_ref().unwrap().starts_with(b"\x89PNG"));
    let click = action::click(view.find(Role::Button, "Save").unwrap());
    assert!(session.act(&view, click.clone()).unwrap().is_some());
    let again = session.act(&view, click).unwrap_err();
    assert_eq!((again.error.reason, again.delivery), (Some(Stale::Spent), Delivery::NotSent));
}

#[test]
fn the_selftest_passes_and_saves_what_it_saw() {
    let user = Headless::new();
    let output = user.deskhand(&["selftest", "--out", "report"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{said}{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(said.lines().filter(|line| line.starts_with("ok  ")).count(), 20, "{said}");
    assert_eq!(fs::read_to_string(user.path("report/note.txt")).unwrap(), "allally!");
    assert!(fs::read_to_string(user.path("report/tree.json")).unwrap().contains("line 1"));
    assert_eq!(fs::read_to_string(user.path("report/copy.txt")).unwrap(), "allally!");
    assert_eq!(fs::read_to_string(user.path("report/report.txt")).unwrap(), said);
    assert!(fs::read_to_string(user.path("report/debug.log")).unwrap().contains("computer"));
    assert!(Image::decode(&fs::read(user.path("report/capture.png")).unwrap()).count([255; 3]) > 10_000);
}

#[test]
fn the_selftest_names_the_check_that_fails() {
    let user = Headless::new();
    // The editor's desktop entry is hidden, so it cannot be launched.
    let mut command = user.deskhand(&["selftest", "--out", "report"]);
    let data = user.path("data/applications");
    fs::create_dir_all(&data).unwrap();
    for entry in ["mousepad.desktop", "org.xfce.mousepad.desktop"] {
        fs::write(data.join(entry), "[Desktop Entry]\nHidden=true\n").unwrap();
    }
    let dirs = format!("{}:/usr/local/share:/usr/share", user.path("data").display());
    let output = command.env("XDG_DATA_DIRS", dirs).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        !output.status.success() && said.contains("FAIL  launch") && !said.contains("Everything"),
        "{said}"
    );
    assert_eq!(
        said.lines().filter(|line| line.starts_with("ok  ")).count(),
        19,
        "later rows are hidden: {said}"
    );
}

#[test]
fn the_demo_saves_its_note_and_leaves_the_home_alone() {
    let user = Headless::new();
    let output = user.deskhand(&["demo", "--out", "shown"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{said}{}", String::from_utf8_lossy(&output.stderr));
    assert!(said.contains("COMPUTER_TARGET_STALE") && said.contains(user.path("shown").to_str().unwrap()));
    assert!(fs::read_to_string(user.path("shown/note.txt")).unwrap().contains("Café, 日本語"));
    for picture in ["1-typed", "2-dialog", "3-screenshot"] {
        let image = Image::decode(&fs::read(user.path(&format!("shown/{picture}.png"))).unwrap());
        assert!(image.count([255, 255, 255]) > 10_000, "{picture} shows no editor");
    }
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().count();
    assert_eq!((entries(&user.path("")), entries(&user.path("tmp"))), (3, 0));
}
