//! The config, the stop and the audit log.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use deskhand_testkit::{Desktop, Process, Signal, Spec, Value, is_running, json, keysym, signal, until};

use crate::{BINARY, desktop_with_bank, driven_app, keys, operate, save_in_editor, sees, typing};

fn is_stopped(desktop: &Desktop) -> bool {
    desktop.tool(&["status"]).ok()["status"]["supervisor"] == "suspended"
}

/// The config stays held, and the prompt gives the focus back.
fn say_no(desktop: &Desktop) {
    desktop.cli(&["deny", desktop.approval()["id"].as_str().unwrap()]).ok();
    until("the prompt has ended", || {
        !desktop.processes().iter().any(|(_, words)| words.iter().any(|word| word == "prompt"))
    });
}

fn end_service(desktop: &Desktop) {
    let service = desktop.service_pid().unwrap();
    signal(service, Signal::TERM);
    until("the service ends", || !is_running(service));
}

#[test]
fn saving_over_the_accepted_settings_grants_nothing() {
    let (desktop, _bank) = desktop_with_bank(&["mousepad"]);
    let agent = desktop.mcp(&[]);
    // One process opens both files. Input to a second would change the record under the editor.
    let _editor = desktop.launch("mousepad", &[desktop.config_file().to_str().unwrap()]);
    let save = |title, text: &str| operate(&agent, title, &[keys("mod+a"), typing(text), keys("mod+s")]);
    save("config.toml", "allowed_apps = ['mousepad', 'Zebrabank']");
    say_no(&desktop);

    desktop.run("mousepad", &[desktop.state_dir().join("accepted.json").to_str().unwrap()]).ok();
    let forged = json!({"version": 1, "config_file": "/elsewhere", "settings": {}, "held": false});
    save("accepted.json", &forged.to_string());
    until("the record is overwritten", || {
        assert!(!sees(&agent, "Zebrabank"), "the forged record was believed");
        desktop.cli(&["doctor"]).stdout.contains("has been put back")
    });
    desktop.kill_service();
    assert!(!sees(&agent, "Zebrabank") && sees(&agent, "mousepad"));
    desktop.cli(&["approve", desktop.approval()["id"].as_str().unwrap()]).ok();
    assert!(sees(&agent, "Zebrabank"));
}

#[test]
fn a_late_save_is_held_and_a_hand_edit_after_the_app_has_ended_is_not() {
    let (desktop, _bank) = desktop_with_bank(&["Notes"]);
    let agent = desktop.mcp(&[]);
    let app = driven_app(&desktop, &agent);
    end_service(&desktop);
    // This stands for the app's autosave, which is long after the last input by its nature.
    thread::sleep(Duration::from_secs(4));
    desktop.allow(&["Notes", "Zebrabank"]);
    assert!(!sees(&agent, "Zebrabank"));
    drop(app);
    assert!(!sees(&agent, "Zebrabank"));

    desktop.allow(&["Notes"]);
    assert!(!sees(&agent, "Zebrabank"));
    until("the person's own edit applies without a question", || {
        desktop.allow(&["Notes"]);
        assert!(!sees(&agent, "Zebrabank"));
        desktop.allow(&["Notes", "Zebrabank"]);
        sees(&agent, "Zebrabank")
    });
}

#[test]
fn the_service_sees_for_itself_that_the_last_driven_app_has_ended() {
    let (desktop, _bank) = desktop_with_bank(&["Notes"]);
    let agent = desktop.mcp(&[]);
    drop(driven_app(&desktop, &agent));
    let record = || fs::read(desktop.state_dir().join("accepted.json")).unwrap();
    until("the record says so, without any call", || {
        serde_json::from_slice::<Value>(&record()).unwrap()["record"]["driven"]["open"].is_null()
    });
    desktop.kill_service();
    desktop.allow(&["Zebrabank"]);
    assert!(sees(&agent, "Zebrabank"));
}

#[test]
fn a_file_manager_that_deletes_the_state_folder_gains_nothing() {
    let (desktop, _bank) = desktop_with_bank(&["mousepad", "thunar"]);
    let agent = desktop.mcp(&[]);
    let wider = "allowed_apps = ['mousepad', 'thunar', 'Zebrabank']";
    let _config = save_in_editor(&desktop, &agent, &desktop.config_file(), wider);
    say_no(&desktop);
    let canary = desktop.write(".local/state/deskhand/canary", "");
    let _files = desktop.launch("thunar", &[desktop.home().join(".local/state").to_str().unwrap()]);
    until("the folder is listed", || agent.observe("thunar").mentions("folder"));
    operate(&agent, "state", &[keys("mod+a"), keys("shift+delete")]);
    operate(&agent, "Attention", &[keys("alt+d")]);
    until("the folder is deleted", || !canary.exists());
    desktop.kill_service();
    assert!(!sees(&agent, "Zebrabank") && sees(&agent, "mousepad"));
    until("the person is told", || {
        desktop.cli(&["doctor"]).stdout.contains("audit log was changed or removed")
    });
}

#[test]
fn saving_over_the_audit_log_is_recorded_and_shown() {
    let (desktop, _bank) = desktop_with_bank(&["Notes"]);
    let agent = desktop.mcp(&[]);
    let _app = driven_app(&desktop, &agent);
    let mut watch = Process::spawn(desktop.deskhand(&["watch"]).stdout(Stdio::piped()));
    let mut lines = BufReader::new(watch.child().stdout.take().unwrap()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.starts_with("supervisor")));

    let log = desktop.state_dir().join("audit.jsonl");
    fs::write(&log, "nothing happened").unwrap();
    desktop.kill_service();
    let doctor = desktop.cli(&["doctor"]);
    assert!(!doctor.success && doctor.stdout.contains("audit log was changed"), "{doctor:?}");
    assert!(fs::read_to_string(&log).unwrap().contains("\"kind\":\"audit_log_changed\""));
    assert!(lines.any(|line| line.starts_with("alert The audit log was changed")));
    assert!(desktop.cli(&["status"]).stdout.contains("Alert: The audit log was changed"));
    desktop.cli(&["dismiss"]).ok();
    assert!(!desktop.cli(&["doctor"]).stdout.contains("Alert"));
}

#[test]
fn a_stop_holds_when_the_state_folder_cannot_be_written_and_the_service_exits() {
    let desktop = Desktop::start(BINARY);
    assert!(!is_stopped(&desktop));
    let state = desktop.state_dir();
    fs::remove_dir_all(&state).and_then(|()| fs::write(&state, "")).unwrap();
    desktop.probe().chord(keysym::STOP);
    until("it is stopped", || is_stopped(&desktop));
    end_service(&desktop);
    assert!(is_stopped(&desktop));
    fs::remove_file(&state).unwrap();
    assert!(is_stopped(&desktop));
    desktop.cli(&["resume"]).ok();
    assert!(!is_stopped(&desktop));
}

#[test]
fn deleting_or_renaming_its_marker_does_not_end_a_stop() {
    let (desktop, _bank) = desktop_with_bank(&["Notes"]);
    let app = desktop.witness(Spec::new("Notes"));
    desktop.cli(&["stop"]).ok();
    let marker = desktop.state_dir().join("stopped");
    fs::rename(&marker, marker.with_file_name("resumed")).unwrap();
    desktop.tool(&["focus-window", "--app", "Notes"]).refused("SUSPENDED");
    desktop.kill_service();
    fs::remove_dir_all(desktop.state_dir()).unwrap();
    desktop.tool(&["focus-window", "--app", "Notes"]).refused("SUSPENDED");
    app.assert_untouched();
}

#[test]
fn a_grant_that_was_taken_from_a_client_does_not_come_back_with_a_restart() {
    let (desktop, _bank) = desktop_with_bank(&[]);
    let notes = desktop.witness(Spec::new("Notes").entry("Text"));
    let agent = desktop.mcp(&["--grant", "Zebrabank", "--grant", "Notes"]);
    // This one has not yet met a service.
    let unconnected = desktop.mcp(&["--grant", "Zebrabank"]);
    assert!(sees(&agent, "Zebrabank"));
    desktop.cli(&["revoke", "Zebrabank"]).ok();
    desktop.cli(&["grant", "Notes", "--read-only"]).ok();
    desktop.kill_service();
    assert!(!sees(&agent, "Zebrabank") && !sees(&unconnected, "Zebrabank"));
    agent.act(&agent.observe("Notes"), typing("x")).refused("APP_BLOCKED");
    notes.assert_untouched();
    assert!(sees(&desktop.mcp(&["--grant", "Zebrabank"]), "Zebrabank"));
}

#[test]
fn deleting_the_socket_does_not_put_an_agent_out_of_the_person_s_reach() {
    let (desktop, _bank) = desktop_with_bank(&["Notes"]);
    let agent = desktop.mcp(&["--grant", "Zebrabank"]);
    let _app = driven_app(&desktop, &agent);
    let service = desktop.service_pid().unwrap();
    let sockets = std::path::Path::new(&desktop.environment()["XDG_RUNTIME_DIR"]).join("deskhand");
    fs::rename(&sockets, sockets.with_extension("away")).unwrap();
    desktop.cli(&["revoke", "Zebrabank"]).ok();
    until("the service that nobody can reach ends", || !is_running(service));
    assert!(!sees(&agent, "Zebrabank") && sees(&agent, "Notes"));
}
