//! Which windows are surfaces, and whose they are.

use deskhand_testkit::{Desktop, json, until};

use super::{python, start_ready};
use crate::stage::*;

/// Opens a window, and the helper window that GTK 3 leaves mapped after a drag.
const WITH_HELPER: &str = "import time, Xlib.display
display = Xlib.display.Display()
for place, size, is_helper in (300, 200, 0), (-99, 1, 1):
    window = display.screen().root.create_window(
        place, place, size, size, 0, 0, background_pixel=0, override_redirect=is_helper)
    window.set_wm_class('Files', 'Files')
    window.map()
display.sync()
print(flush=True)
time.sleep(600)";

#[test]
fn a_toolkit_s_helper_window_is_no_part_of_the_observation() {
    let desktop = Desktop::start(BINARY);
    let _app = start_ready(&mut python(&desktop, WITH_HELPER, &[]));
    until("the window is in front", || desktop.probe().active().is_some());
    let seen = desktop.mcp(&["--grant", "Files"]).observe("Files");
    assert_eq!(
        seen["observation"]["capture_geometry"]["capture_pixels"],
        json!({"width": 200, "height": 200})
    );
    assert!(!seen.mentions("menu"), "{seen:?}");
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
