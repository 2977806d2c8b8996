//! Which windows are surfaces, and whose they are.

use deskhand_testkit::{Desktop, json, until};

use super::{python, start_ready};
use crate::stage::*;

#[test]
fn a_toolkit_s_helper_window_changes_nothing() {
    let stage = stage();
    let before = stage.look();
    let helper = stage.app.open(deskhand_testkit::Spec::new("Notes").overlay().at(-99, -99, 1, 1).hidden());
    stage.desktop.run("xdotool", &["windowmap", "--sync", &helper.to_string()]).ok();
    let after = stage.look();
    assert_eq!(after["observation"]["capture_geometry"], before["observation"]["capture_geometry"]);
    assert_eq!(after["notes"], before["notes"]);
}

/// Opens a window of each class that it is given, in one process.
const SUITE: &str = "import sys, time, Xlib.display
display = Xlib.display.Display()
for name in sys.argv[1:]:
    window = display.screen().root.create_window(0, 0, 200, 200, 0, 0, background_pixel=0)
    window.set_wm_class(name, name)
    window.set_wm_name(name)
    window.map()
display.sync()
print(flush=True)
time.sleep(600)";

/// The titles that an agent sees of a process with windows of these classes. `Slides` and `Ledger` are installed.
fn titles_seen(classes: &[&str], config: &str) -> Vec<String> {
    let desktop = Desktop::start(BINARY);
    for name in ["Slides", "Ledger"] {
        let entry =
            format!("[Desktop Entry]\nType=Application\nName={name}\nExec=true\nStartupWMClass={name}\n");
        desktop.write(format!(".local/share/applications/{name}.desktop"), entry);
    }
    desktop.configure(&format!("allowed_apps = [\"Slides\"]\n{config}"));
    let _app = start_ready(&mut python(&desktop, SUITE, classes));
    until("the windows are managed", || desktop.probe().windows().len() == classes.len());
    let listed = desktop.mcp(&[]).call("list_windows", json!({})).ok();
    let mut titles: Vec<String> =
        listed["windows"].as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap().into()).collect();
    titles.sort();
    titles
}

#[test]
fn a_window_of_another_class_shares_its_process_s_grant_unless_it_is_another_app_or_denied() {
    assert_eq!(titles_seen(&["Slides", "Show"], ""), ["Show", "Slides"]);
    assert_eq!(titles_seen(&["Slides", "Ledger"], ""), ["Slides"]);
    assert_eq!(titles_seen(&["Slides", "Show"], "denied_app_identities = [\"Show\"]"), ["Slides"]);
}
