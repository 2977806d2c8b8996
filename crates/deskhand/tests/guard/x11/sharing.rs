//! A picker for sharing the screen is the person's: an agent can neither see nor operate it.

use std::time::Duration;

use deskhand_testkit::{Desktop, Mcp, json, keysym, poll_for, until};

use super::{SessionService, in_each_browser, start_ready};
use crate::stage::*;

const ASKING_PAGE: &str = r#"<title>ready</title><body style="height: 100vh"><script>
onclick = () => navigator.mediaDevices.getDisplayMedia()
    .then(() => document.title = "shared", () => document.title = "declined");</script>"#;

fn readable_windows(agent: &Mcp) -> usize {
    agent.call("list_windows", json!({})).ok()["windows"].as_array().map_or(0, Vec::len)
}

#[test]
fn a_browser_is_out_of_reach_while_its_picker_is_open() {
    in_each_browser(ASKING_PAGE, |desktop, agent, name| {
        let browser = desktop.probe().active().unwrap();
        let _other = desktop.witness(bank());
        desktop.probe().activate(browser);
        let seen = agent.observe(name);
        desktop.probe().click((300, 700), 1);
        until("the browser is hidden", || readable_windows(agent) == 0);
        let replies = [
            agent.act(&seen, keys(&["tab", "down", "enter"])),
            agent.call("observe", json!({"app": name})),
            agent.computer(json!({"action": "screenshot"})),
        ];
        for reply in replies {
            assert!(reply.is_error && reply.images.is_empty(), "{reply:?}");
            assert_private(&reply);
        }
        until("the person has dismissed the picker", || {
            desktop.probe().chord(&[keysym::ESCAPE]);
            // Firefox ignores a key that comes soon after the last one.
            poll_for(Duration::from_secs(2), || (readable_windows(agent) == 1).then_some(())).is_some()
        });
        assert!(!desktop.probe().title(browser).starts_with("shared"));
    });
}

/// Shows a dialog of the window whose id is its argument.
const DIALOG: &str = "import sys, time, Xlib.display
display = Xlib.display.Display()
window = display.screen().root.create_window(0, 0, 200, 200, 0, 0, background_pixel=0xFF00FF)
window.set_wm_transient_for(display.create_resource_object('window', int(sys.argv[1])))
window.map()
display.sync()
print(flush=True)
time.sleep(600)";

fn portal_dialog(desktop: &Desktop, parent: u32) -> deskhand_testkit::Process {
    let program = desktop.home().join("xdg-desktop-portal-gnome");
    desktop.run("cp", &["/usr/bin/python3", &program.to_string_lossy()]).ok();
    start_ready(desktop.command(program).args(["-c", DIALOG, &parent.to_string()]))
}

#[test]
fn a_portal_s_dialog_shares_the_app_s_grant_only_while_the_portal_has_no_session() {
    let stage = stage();
    let mut portal = SessionService::start(&stage.desktop, "org.freedesktop.impl.portal.desktop.gnome");
    let _dialog = portal_dialog(&stage.desktop, stage.app.window());
    until("the dialog is readable", || readable_windows(&stage.agent) == 2);
    portal.switch("on");
    assert_eq!(readable_windows(&stage.agent), 1);
    assert_private(&stage.look());
}
