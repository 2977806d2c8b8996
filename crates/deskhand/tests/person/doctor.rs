use deskhand_testkit::{Desktop, Spec, Value, eventually, until};

use crate::desktop;

/// The details of the checks that fail under these variables. The exit status must agree.
fn failures(desktop: &Desktop, variables: &[(&str, &str)]) -> Vec<String> {
    let output =
        desktop.deskhand(&["doctor", "--json"]).envs(variables.iter().copied()).output().expect("it runs");
    let report: Value = serde_json::from_slice(&output.stdout).expect("JSON");
    let failed = report["checks"].as_array().expect("checks").iter().filter(|check| check["ok"] == false);
    let details: Vec<_> =
        failed.map(|check| check["detail"].as_str().expect("a detail").to_owned()).collect();
    assert_eq!(output.status.success(), details.is_empty(), "{report}");
    assert_eq!(report["ok"], details.is_empty());
    details
}

#[track_caller]
fn assert_one_failure(details: &[String], words: &[&str]) {
    assert!(matches!(details, [only] if words.iter().all(|word| only.contains(word))), "{details:?}");
}

#[test]
fn a_healthy_desktop_passes_after_a_real_capture_and_tree() {
    let desktop = desktop();
    let _notes = desktop.witness(Spec::new("Notes").at(100, 100, 432, 321).button("Save"));
    let report = desktop.cli(&["doctor"]).ok().stdout;
    for found in ["432x321 pixels", "nodes of \"Notes\"", "Stop key", "Everything works"] {
        assert!(report.contains(found), "no {found} in {report}");
    }
}

#[test]
fn a_wrong_x_authority_is_named_whether_or_not_a_service_runs() {
    let desktop = desktop();
    let empty = desktop.write("wrong-authority", "");
    let wrong = [("XAUTHORITY", empty.to_str().expect("UTF-8"))];
    assert_one_failure(&failures(&desktop, &wrong), &["X authority", "wrong-authority", "Set XAUTHORITY"]);
    assert_eq!(failures(&desktop, &[]), [""; 0]);
    assert_one_failure(&failures(&desktop, &wrong), &["X authority"]);
}

#[test]
fn each_failure_comes_with_its_remedy() {
    let desktop = desktop();
    assert_one_failure(&failures(&desktop, &[("DISPLAY", "")]), &["DISPLAY is not set", "deskhand desktop"]);
    desktop.configure("\n\nmax_elements = 0\n");
    assert_one_failure(&failures(&desktop, &[]), &["config.toml, line 3", "from 1 to 5000"]);
    desktop.configure("");
    desktop.cli(&["stop"]).ok();
    assert_one_failure(&failures(&desktop, &[]), &["deskhand resume"]);
}

/// One process with two windows. The second is made without the toolkit, so no part of the tree describes it.
const TWO_WINDOWS: &str = r#"
import gi, Xlib.display
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
for title in ("One", "Two"):
    Gtk.Window(title=title).show_all()
display = Xlib.display.Display()
window = display.screen().root.create_window(700, 400, 333, 222, 0, display.screen().root_depth)
window.set_wm_class("puzzle", "Puzzle")
window.set_wm_name("Unlike the others")
window.map()
display.sync()
Gtk.main()
"#;

#[test]
fn an_app_whose_tree_cannot_be_matched_is_named_with_the_cause() {
    let desktop = desktop();
    let _notes = desktop.witness(Spec::new("Notes").button("Save"));
    let _puzzle = desktop.launch("/usr/bin/python3", &["-c", TWO_WINDOWS]);
    let details =
        eventually("a failure", || Some(failures(&desktop, &[])).filter(|details| !details.is_empty()));
    assert!(
        details.iter().any(|each| each.contains("\"Puzzle\"") && each.contains("matches its window")),
        "{details:?}"
    );
}

#[test]
fn a_browser_is_asked_for_its_tree_only_once_it_is_granted() {
    let desktop = desktop();
    let _browser = desktop.chromium("about:blank");
    let says = |words: &str| desktop.cli(&["doctor"]).stdout.to_lowercase().contains(words);
    until("it is left alone", || says("not tried for \"chromium\""));
    desktop.cli(&["grant", "chromium", "--read-only"]).ok();
    until("it is read", || says("nodes of \"chromium\""));
}
