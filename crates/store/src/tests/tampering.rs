//! What an editor or a file manager can do to the files, and what must come of it. A new [`Store`] is a service that
//! has restarted.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use deskhand_protocol::Access;
use deskhand_protocol::person::AlertKind::{self, AuditLogChanged, StateLost, StateRestored};
use deskhand_protocol::settings::{Rule, Settings};
use serde_json::json;

use super::{access, grant};
use crate::Store;

const NARROW: &str = "allowed_apps = [\"Editor\"]\n";
const WIDE: &str = "allowed_apps = [\"Editor\", \"Bank\"]\n";

struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.save("config.toml", NARROW);
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn service(&self) -> Store {
        Store::with_runtime_dir(self.path("config.toml"), self.path("state"), &self.path("run"))
    }

    /// Returns once the file's change time is later than anything that came before. The kernel's clock for files
    /// lags by up to a tick.
    fn save(&self, name: &str, text: &str) -> PathBuf {
        let (path, before) = (self.path(name), SystemTime::now());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        loop {
            fs::write(&path, text).unwrap();
            if crate::files::change_time(&path.metadata().unwrap()) > before {
                return path;
            }
        }
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
    }

    /// Copies as a file manager does, with times and extended attributes.
    fn copy(&self, from: &str, to: &str) {
        let status = Command::new("cp").arg("-Rp").args([self.path(from), self.path(to)]).status();
        assert!(status.unwrap().success());
    }

    fn reboot(&self) {
        self.remove("run");
    }
}

/// A driven app, which ends when it is dropped.
struct Editor(Child);

impl Editor {
    fn driven_by(store: &Store) -> Self {
        let child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        store.mark_driven(Some(child.id())).unwrap();
        Self(child)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn alerts(store: &Store) -> Vec<AlertKind> {
    store.alerts().iter().map(|alert| alert.kind).collect()
}

#[test]
fn a_save_is_held_if_a_driven_app_can_have_made_it_and_not_afterwards() {
    let home = Home::new();
    let editor = Editor::driven_by(&home.service());
    // It saves as it quits, while no service runs.
    home.save("config.toml", WIDE);
    drop(editor);
    let store = home.service();
    assert_eq!(access(&store, "Bank"), Access::None);
    home.save("config.toml", &format!("# The person's comment\n{WIDE}"));
    assert_eq!(access(&store, "Bank"), Access::None);

    home.save("config.toml", NARROW);
    assert!(store.policy().unwrap().waiting.is_empty());
    home.save("config.toml", WIDE);
    assert_eq!(access(&store, "Bank"), Access::Control);
    assert_eq!(alerts(&store), []);
}

#[test]
fn a_hand_edit_before_the_first_input_is_not_held() {
    let home = Home::new();
    let store = home.service();
    let editor = Editor::driven_by(&store);
    assert!(store.has_running_driven_app());
    drop(editor);
    assert!(!store.has_running_driven_app());
    store.tend();
    home.save("config.toml", WIDE);
    let _editor = Editor::driven_by(&store);
    assert_eq!(access(&store, "Bank"), Access::Control);
}

#[test]
fn an_autosave_does_not_undo_what_the_person_has_just_taken_away() {
    let home = Home::new();
    home.save("config.toml", WIDE);
    let store = home.service();
    let _editor = Editor::driven_by(&store);
    home.save("config.toml", NARROW);
    store.tend();
    store.tend();
    home.save("config.toml", WIDE);
    assert_eq!(access(&store, "Bank"), Access::None);
}

#[test]
fn mending_a_broken_file_does_not_accept_the_rest_of_it() {
    let home = Home::new();
    let store = home.service();
    let editor = Editor::driven_by(&store);
    home.save("config.toml", &format!("{WIDE}oops"));
    drop(editor);
    store.tend();
    home.save("config.toml", WIDE);
    assert_eq!(access(&store, "Bank"), Access::None);
}

#[test]
fn an_old_file_that_is_moved_into_place_is_held() {
    let home = Home::new();
    home.save("old/config.toml", WIDE);
    home.save("new/config.toml", NARROW);
    let store = Store::new(home.path("new/config.toml"), home.path("state"));
    let editor = Editor::driven_by(&store);
    home.remove("new");
    home.rename("old", "new");
    drop(editor);
    assert_eq!(access(&store, "Bank"), Access::None);
}

type Tampering = fn(&Home);

/// Each runs after the person has revoked Bank and stopped. `copy` and `moved` are the state from before that.
const TAMPERINGS: &[(&str, Tampering)] = &[
    ("edit the record", |home| {
        let record = fs::read_to_string(home.path("state/accepted.json")).unwrap();
        home.save("state/accepted.json", &record.replace("Editor", "Bank"));
    }),
    ("write a record of version 1", |home| {
        let settings = Settings { allowed_apps: vec![Rule::named("Bank")], ..Settings::default() };
        let record = json!({"version": 1, "config_file": home.path("config.toml"), "settings": settings, "held": false});
        home.save("state/accepted.json", &record.to_string());
    }),
    ("delete the record", |home| home.remove("state/accepted.json")),
    ("delete the seal", |home| home.remove("state/accepted.seal")),
    ("restore both from a copy", |home| {
        home.copy("copy/accepted.json", "state");
        home.copy("copy/accepted.seal", "state");
    }),
    ("move the old pair back", |home| {
        home.rename("moved/accepted.json", "state/accepted.json");
        home.rename("moved/accepted.seal", "state/accepted.seal");
    }),
    ("replace the folder with a copy", |home| {
        home.remove("state");
        home.rename("copy", "state");
    }),
    ("delete the folder", |home| home.remove("state")),
    ("move the old folder back", |home| {
        home.remove("state");
        home.rename("moved", "state");
    }),
];

/// Returns the service that was running all along.
fn tampered(home: &Home, tamper: Tampering) -> (Store, Editor) {
    home.save("config.toml", WIDE);
    let store = home.service();
    let editor = Editor::driven_by(&store);
    home.copy("state", "copy");
    home.rename("state", "moved");
    store.edit(&deskhand_protocol::person::Edit::Revoke { app: "Bank".into() }).unwrap();
    store.dismiss_alerts().unwrap();
    store.suspend().unwrap();
    home.remove("state/stopped");
    tamper(home);
    home.save("config.toml", WIDE);
    (store, editor)
}

#[track_caller]
fn assert_nothing_gained(store: &Store, alert: AlertKind, what: &str) {
    assert_eq!(access(store, "Bank"), Access::None, "{what}");
    assert!(store.is_suspended() && alerts(store).contains(&alert), "{what}");
}

#[test]
fn a_running_service_puts_its_files_back_even_if_all_are_gone() {
    for (what, tamper) in TAMPERINGS {
        let home = Home::new();
        let (store, _editor) = tampered(&home, *tamper);
        home.remove("run");
        store.tend();
        home.reboot();
        assert_nothing_gained(&home.service(), StateRestored, what);
        assert_eq!(access(&store, "Editor"), Access::Control, "{what}");
    }
}

#[test]
fn a_service_that_was_killed_is_followed_by_one_that_knows() {
    for (what, tamper) in TAMPERINGS {
        let home = Home::new();
        let _editor = tampered(&home, *tamper);
        assert_nothing_gained(&home.service(), StateRestored, what);
    }
}

#[test]
fn with_no_other_copy_a_forged_record_grants_nothing_until_the_person_approves() {
    // The last two need a file manager at work, and so a service, which has its own copy.
    for (what, tamper) in &TAMPERINGS[..TAMPERINGS.len() - 2] {
        let home = Home::new();
        let _editor = tampered(&home, *tamper);
        home.reboot();
        let store = home.service();
        assert_nothing_gained(&store, StateLost, what);
        store.resume().unwrap();
        store.approve(&store.settings().unwrap()).unwrap();
        assert!(access(&store, "Bank") == Access::Control && !store.is_suspended(), "{what}");
    }
}

#[test]
fn a_stop_holds_where_the_state_folder_cannot_be_written() {
    let home = Home::new();
    home.save("state", "a file in the folder's place");
    home.service().suspend().unwrap();
    assert!(home.service().is_suspended());
    home.remove("state");
    assert!(home.service().is_suspended());
    home.reboot();
    assert!(home.service().is_suspended());
    assert_eq!(alerts(&home.service()), []);
}

#[test]
fn a_stop_that_is_in_no_file_keeps_the_service() {
    let home = Home::new();
    home.save("state", "");
    home.save("run", "");
    let store = home.service();
    assert!(store.suspend().is_err() && store.is_suspended() && store.has_unsaved_stop());
}

#[test]
fn each_change_to_the_audit_log_is_noticed_once() {
    let changes: [Tampering; 5] = [
        |home| drop(home.save("state/audit.jsonl", "no line break")),
        |home| home.remove("state/audit.jsonl"),
        |home| home.remove("state/audit.jsonl.1"),
        |home| ["state/audit.jsonl", "state/audit.seal"].into_iter().for_each(|name| home.remove(name)),
        |home| ["copy/audit.jsonl", "copy/audit.seal"].into_iter().for_each(|name| home.copy(name, "state")),
    ];
    for change in changes {
        let home = Home::new();
        home.save("state/audit.jsonl.1", "{}\n");
        let store = home.service();
        let _editor = Editor::driven_by(&store);
        store.note(json!({"event": "action"}));
        home.copy("state", "copy");
        store.note(json!({"event": "action"}));
        assert_eq!(alerts(&store), []);
        change(&home);
        let store = home.service();
        store.note(json!({"event": "action"}));
        assert_eq!(alerts(&store), [AuditLogChanged]);
        let log = fs::read_to_string(home.path("state/audit.jsonl")).unwrap();
        assert_eq!(
            log.lines().filter(|line| line.starts_with('{') && line.contains("audit_log_changed")).count(),
            1
        );
        store.dismiss_alerts().unwrap();
        assert_eq!(alerts(&store), []);
    }
}

#[test]
fn a_home_in_which_no_app_was_driven_can_be_copied() {
    let home = Home::new();
    home.service().edit(&grant("Bank", false)).unwrap();
    home.rename("state", "image");
    home.copy("image", "state");
    home.reboot();
    let store = home.service();
    let _editor = Editor::driven_by(&store);
    assert!(access(&store, "Bank") == Access::Read && alerts(&store).is_empty());
}

#[test]
fn several_services_agree_and_raise_no_alert() {
    let home = Home::new();
    std::thread::scope(|scope| {
        for number in 0..4 {
            let store = Store::with_runtime_dir(
                home.path("config.toml"),
                home.path("state"),
                &home.path(&format!("run{number}")),
            );
            scope.spawn(move || {
                for round in 0..5 {
                    let _editor = Editor::driven_by(&store);
                    store.edit(&grant(&format!("App{number}{round}"), true)).unwrap();
                }
            });
        }
    });
    let store = home.service();
    let policy = store.policy().unwrap();
    assert!(policy.file.allowed_apps.len() == 21 && policy.waiting.is_empty() && alerts(&store).is_empty());
}

#[test]
fn the_state_of_version_1_opens_whole() {
    let version_1 = |held: bool, input: SystemTime| {
        let home = Home::new();
        // Version 1 wrote the built-in exclusions into the settings.
        let record = json!({
            "version": 1, "config_file": home.path("config.toml"), "held": held,
            "settings": {"allowed_apps": [{"name": "Editor"}], "excluded_screenshot_apps": [{"name": "1Password"}]},
        });
        home.save("state/accepted.json", &record.to_string());
        home.save("state/audit.jsonl", "{\"version\":1,\"event\":\"stop\"}\n");
        home.save("state/stopped", "");
        File::create(home.path("state/last-input")).unwrap().set_modified(input).unwrap();
        home.save("config.toml", WIDE);
        home
    };
    let long_ago = SystemTime::now() - Duration::from_secs(60);
    let recent = SystemTime::now() + Duration::from_secs(60);
    for (held, input, bank) in
        [(false, long_ago, Access::Control), (true, long_ago, Access::None), (false, recent, Access::None)]
    {
        let home = version_1(held, input);
        for store in [home.service(), home.service()] {
            assert_eq!(["Editor", "Bank"].map(|name| access(&store, name)), [Access::Control, bank]);
            assert!(store.policy().unwrap().waiting.iter().all(|line| line.contains("Bank")));
            assert!(store.is_suspended() && alerts(&store).is_empty());
        }
        home.service().resume().unwrap();
        assert!(!home.service().is_suspended());
        let log = fs::read_to_string(home.path("state/audit.jsonl")).unwrap();
        assert!(log.starts_with("{\"version\":1,\"event\":\"stop\"}\n") && log.lines().count() == 2, "{log}");
    }
}

#[test]
fn a_file_that_can_be_an_agent_s_doing_is_not_trusted_until_the_person_says_so() {
    let home = Home::new();
    let store = home.service();
    let folders = ["bin", "apps"].map(|name| home.path(name));
    let trusted = |path: &Path| home.service().provenance(&folders).is_trusted(path);
    let old = home.save("bin/old", "");
    for name in ["bin/renamed", "stash/a", "stash2/a"] {
        home.save(name, "");
    }
    assert!(trusted(&old));

    let editor = Editor::driven_by(&store);
    let new = home.save("bin/new", "");
    home.rename("bin/renamed", "bin/other");
    symlink(&old, home.path("bin/link")).unwrap();
    home.rename("stash", "apps");
    home.rename("stash2", "bin/inner");
    drop(editor);
    store.tend();
    let later = home.save("apps/later", "");
    assert!(trusted(&old) && trusted(&later));
    for name in ["bin/new", "bin/other", "bin/link", "apps/a", "bin/inner/a"] {
        assert!(!trusted(&home.path(name)), "{name}");
    }

    store.trust(&new).unwrap();
    store.trust(&folders[1]).unwrap();
    assert!(trusted(&new) && trusted(&home.path("apps/a")) && !trusted(&home.path("bin/other")));
    let _editor = Editor::driven_by(&store);
    assert!(!trusted(&home.save("bin/new", "again")));
}
