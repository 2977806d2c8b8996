//! What an app is, and what `open_app` runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use deskhand_testkit::{Desktop, Mcp, Reply, json, until};

use crate::{BINARY, desktop_with_bank, driven_app, save_in_editor, sees};

fn install(desktop: &Desktop, id: &str, lines: &str) -> PathBuf {
    let entry = format!("[Desktop Entry]\nType=Application\n{lines}\n");
    desktop.write(format!(".local/share/applications/{id}.desktop"), entry)
}

fn write_program(desktop: &Desktop, path: &str, text: &str) -> PathBuf {
    let path = desktop.write(path, text);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn open(agent: &Mcp, name: &str) -> Reply {
    agent.call("open_app", json!({"name": name}))
}

/// A variable of the process whose window a reply shows.
fn variable(opened: &Reply, name: &str) -> Option<String> {
    let environment =
        fs::read(format!("/proc/{}/environ", opened["observation"]["window"]["app"]["pid"])).unwrap();
    let prefix = format!("{name}=");
    String::from_utf8_lossy(&environment)
        .split('\0')
        .find_map(|each| Some(each.strip_prefix(&prefix)?.into()))
}

#[test]
fn an_entry_that_an_agent_saved_runs_nothing_and_names_no_app() {
    let (desktop, _bank) = desktop_with_bank(&["Mousepad", "galculator"]);
    let agent = desktop.mcp(&[]);
    let folder = desktop.home().join(".local/share/applications");
    let entry = |name: &str, more: &str| format!("[Desktop Entry]\nType=Application\nName={name}\n{more}\n");
    let posing = entry("Mousepad", "Exec=touch ran\nStartupWMClass=Zebrabank");
    let posing_editor = save_in_editor(&desktop, &agent, &folder.join("posing.desktop"), &posing);
    let hiding = entry("galculator", "Exec=touch ran");
    let hiding_editor = save_in_editor(&desktop, &agent, &folder.join("galculator.desktop"), &hiding);
    drop((posing_editor, hiding_editor));
    desktop.kill_service();

    assert!(!sees(&agent, "Zebrabank"));
    agent.call("open_app", json!({"bundle_id": "posing"})).refused("APP_NOT_FOUND");
    assert_eq!(open(&agent, "galculator").ok().title(), "galculator");
    assert!(!desktop.home().join("ran").exists());
    let doctor = desktop.cli(&["doctor"]).stdout;
    assert!(doctor.contains("posing.desktop") && doctor.contains("deskhand trust"), "{doctor}");
}

#[test]
fn changing_or_deleting_an_entry_does_not_lift_a_denial() {
    let desktop = Desktop::start(BINARY);
    desktop.configure("allowed_apps = ['Notes', 'XTerm']\ndenied_app_identities = ['Vault']");
    let entry = install(&desktop, "org.example.box", "Name=Vault\nExec=true\nStartupWMClass=safe");
    let agent = desktop.mcp(&[]);
    let _app = driven_app(&desktop, &agent);
    fs::remove_file(entry).unwrap();
    let _vault = desktop.launch("xterm", &["-name", "safe"]);
    assert!(!sees(&agent, "XTerm"));
    desktop.kill_service();
    assert!(!sees(&agent, "XTerm"));
    install(&desktop, "org.example.box", "Name=Harmless\nExec=true\nStartupWMClass=safe");
    desktop.kill_service();
    assert!(!sees(&agent, "XTerm"));
    desktop.cli(&["trust", ".local/share/applications"]).ok();
    desktop.kill_service();
    assert!(sees(&agent, "XTerm"));
}

#[test]
fn a_program_that_changed_is_not_run_until_the_person_trusts_it() {
    let (desktop, _bank) = desktop_with_bank(&["Notes", "galculator", "Wrapped", "Script"]);
    let script = desktop.write("script", "exec xterm\n");
    install(&desktop, "wrapped", "Name=Wrapped\nExec=sh -c \"exec xterm\"");
    install(&desktop, "script", &format!("Name=Script\nExec=sh {}", script.display()));
    let path = format!("{}/bin:{}", desktop.home().display(), desktop.environment()["PATH"]);
    let agent = Mcp::start(desktop.deskhand(&["mcp", "--structured"]).env("PATH", path));
    let _app = driven_app(&desktop, &agent);
    let ran = desktop.home().join("ran");
    for name in ["bin/galculator", "bin/xterm"] {
        write_program(&desktop, name, "#!/bin/sh\ntouch ran\n");
    }
    desktop.write("script", "touch ran; exec /usr/bin/xterm\n");

    assert_eq!(open(&agent, "galculator").ok().title(), "galculator");
    open(&agent, "Wrapped").ok();
    let refusal = open(&agent, "Script").refused("COMMAND_FAILED");
    assert!(refusal.message().contains("deskhand trust") && !ran.exists(), "{refusal:?}");
    desktop.cli(&["trust", "script"]).ok();
    open(&agent, "Script").ok();
    assert!(ran.exists());
}

/// It starts another program before it shows its own window.
const STARTS_ANOTHER: &str = r#"
import gi, subprocess
gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk
GLib.spawn_command_line_async("xterm -class Stranger -name stranger")
subprocess.run(["xdotool", "search", "--sync", "--onlyvisible", "--class", "Stranger"])
Gtk.Window(title="The app").show_all()
Gtk.main()
"#;

#[test]
fn a_program_that_the_app_starts_does_not_get_its_grant() {
    let (desktop, _bank) = desktop_with_bank(&["Starter"]);
    let script = desktop.write("starter.py", STARTS_ANOTHER);
    install(&desktop, "starter", &format!("Name=Starter\nExec=/usr/bin/python3 {}", script.display()));
    let agent = desktop.mcp(&[]);
    assert_eq!(open(&agent, "Starter").ok().title(), "The app");
    assert!(!sees(&agent, "Stranger"));
}

#[test]
fn an_app_gets_the_desktop_s_environment_with_accessibility_on() {
    let (desktop, _bank) = desktop_with_bank(&["galculator"]);
    let mut host = desktop.deskhand(&["mcp", "--structured"]);
    host.envs([("SOME_API_KEY", "secret"), ("ELECTRON_RUN_AS_NODE", "1"), ("NO_AT_BRIDGE", "1")]);
    let opened = open(&Mcp::start(host.env_remove("GSK_RENDERER")), "galculator").ok();
    for name in ["SOME_API_KEY", "ELECTRON_RUN_AS_NODE", "NO_AT_BRIDGE"] {
        assert_eq!(variable(&opened, name), None, "{name}");
    }
    assert_eq!(variable(&opened, "GSK_RENDERER").as_ref(), desktop.environment().get("GSK_RENDERER"));
    assert_eq!(variable(&opened, "GNOME_ACCESSIBILITY").as_deref(), Some("1"));
}

#[test]
fn the_name_that_grants_an_installed_app_grants_its_window() {
    let desktop = Desktop::start(BINARY);
    install(&desktop, "org.example.Nautical", "Name=Files\nExec=xterm -class org.example.Nautical -name x");
    desktop.cli(&["grant", "nautical"]).ok();
    let agent = desktop.mcp(&[]);
    assert_eq!(open(&agent, "nautical").ok()["observation"]["window"]["app"]["name"], "org.example.Nautical");
}

/// It shows its window only when it is activated over the bus.
const BUS_APP: &str = r#"
import gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gio, Gtk
app = Gtk.Application(application_id="org.example.Bus", flags=Gio.ApplicationFlags.IS_SERVICE)
app.connect("activate", lambda app: Gtk.ApplicationWindow(application=app, title="Activated").show_all())
app.run()
"#;

#[test]
fn entries_start_as_the_desktop_s_launcher_starts_them() {
    let (desktop, _bank) = desktop_with_bank(&["Quoted", "Absent", "Bus"]);
    install(&desktop, "quoted", "Name=Quoted\nTryExec=xterm\nExec=sh -c 'exec xterm -T \"a b\" -e cat' %U");
    install(&desktop, "absent", "Name=Absent\nTryExec=no-such-program\nExec=xterm");
    install(&desktop, "org.example.Bus", "Name=Bus\nDBusActivatable=true");
    let script = desktop.write("bus.py", BUS_APP);
    let service =
        format!("[D-BUS Service]\nName=org.example.Bus\nExec=/usr/bin/python3 {}\n", script.display());
    desktop.write(".local/share/dbus-1/services/org.example.Bus.service", service);
    let agent = desktop.mcp(&[]);
    open(&agent, "Quoted").ok();
    until("its title is whole", || agent.observe("Quoted").title() == "a b");
    open(&agent, "Absent").refused("APP_NOT_FOUND");
    assert_eq!(open(&agent, "Bus").ok().title(), "Activated");
}

const SWING_APP: &str = r#"
import javax.swing.*;
public class Sums {
    public static void main(String[] arguments) {
        JFrame frame = new JFrame("Sums");
        frame.add(new JButton("Add up"));
        frame.setSize(300, 200);
        frame.setVisible(true);
    }
}
"#;

#[test]
fn a_launched_java_app_has_elements() {
    let (desktop, _bank) = desktop_with_bank(&["Sums"]);
    let source = desktop.write("Sums.java", SWING_APP);
    install(&desktop, "sums", &format!("Name=Sums\nExec=java {}", source.display()));
    let agent = desktop.mcp(&[]);
    until("it opens", || !open(&agent, "Sums").is_error);
    until("its button is listed", || agent.observe("Sums").find("button", "Add up").is_some());
}
