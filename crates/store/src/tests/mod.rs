mod tampering;

use std::fs;
use std::os::unix::fs::MetadataExt;

use deskhand_protocol::person::Edit;
use deskhand_protocol::{Access, App, Code};
use serde_json::json;

use crate::Store;

fn store(config: &str) -> (tempfile::TempDir, Store) {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().join("config.toml"), home.path().join("state"));
    fs::write(store.config_file(), config).unwrap();
    (home, store)
}

fn access(store: &Store, name: &str) -> Access {
    store.policy().unwrap().access(&App { name: name.into(), ..App::default() }, &[])
}

fn grant(app: &str, control: bool) -> Edit {
    Edit::Grant { app: app.into(), control }
}

#[test]
fn edits_keep_comments_and_spelling() {
    let (_home, store) = store("# mine\nreadAppGrants = [\n  \"A\", # first\n  \"B\", # second\n]\n");
    store.edit(&grant("C", false)).unwrap();
    store.edit(&Edit::Revoke { app: "b".into() }).unwrap();
    let text = fs::read_to_string(store.config_file()).unwrap();
    assert!(text.starts_with("# mine\nreadAppGrants = [\n  \"A\", # first"), "{text}");
    assert_eq!(["A", "B", "C"].map(|name| access(&store, name)), [Access::Read, Access::None, Access::Read]);
}

#[test]
fn edits_mind_the_fallback() {
    let (_home, store) = store("allowed_apps = [\"A\", \"B\"]\n");
    store.edit(&grant("C", false)).unwrap();
    assert_eq!(
        ["A", "B", "C"].map(|name| access(&store, name)),
        [Access::Control, Access::Control, Access::Read]
    );
    store.edit(&Edit::Revoke { app: "A".into() }).unwrap();
    assert_eq!(["A", "B"].map(|name| access(&store, name)), [Access::None, Access::Control]);
    assert!(!fs::read_to_string(store.config_file()).unwrap().contains("\"A\""));

    let (_home, store) =
        self::store("allowed_apps = [\"A\"]\nread_app_grants = [\"B\"]\ncontrol_app_grants = [\"B\"]\n");
    store.edit(&Edit::Revoke { app: "B".into() }).unwrap();
    assert_eq!(["A", "B"].map(|name| access(&store, name)), [Access::None, Access::None]);
}

#[test]
fn one_rule_changes_one_app() {
    let rule = |key: &str, name: &str, listed| Edit::Rule {
        key: key.into(),
        rule: deskhand_protocol::settings::Rule::named(name),
        listed,
    };
    let (_home, store) = store("allowed_apps = [\"A\", \"B\"]\ncontrol_app_grants = [\"B\"]\n");
    store.edit(&rule("control_app_grants", "B", false)).unwrap();
    store.edit(&rule("read_app_grants", "C", true)).unwrap();
    store.edit(&rule("denied_app_identities", "D", true)).unwrap();
    assert_eq!(
        ["A", "B", "C", "D"].map(|name| access(&store, name)),
        [Access::Read, Access::Read, Access::Read, Access::Denied]
    );
}

#[test]
fn a_grant_does_not_lift_a_denial() {
    let (_home, store) = store("denied_app_identities = [\"Mail\"]\n");
    assert_eq!(store.edit(&grant("mail", true)).unwrap_err().code, Code::AppBlocked);
    store.edit(&Edit::Revoke { app: "Mail".into() }).unwrap();
    assert_eq!(access(&store, "Mail"), Access::Denied);
}

#[test]
fn a_widening_saved_during_input_waits_for_approval() {
    let (_home, store) = store("allowed_apps = [\"A\", \"B\"]\n");
    assert_eq!(access(&store, "A"), Access::Control);
    store.mark_driven(None).unwrap();
    fs::write(store.config_file(), "allowed_apps = [\"A\", \"Bank\"]\n").unwrap();
    assert_eq!(
        ["A", "B", "Bank"].map(|name| access(&store, name)),
        [Access::Control, Access::None, Access::None]
    );

    // Neither the person's own grant nor the passing of time lets it through.
    store.edit(&grant("C", true)).unwrap();
    store.tend();
    assert_eq!(["C", "Bank"].map(|name| access(&store, name)), [Access::Control, Access::None]);

    store.approve(&store.settings().unwrap()).unwrap();
    assert_eq!(access(&store, "Bank"), Access::Control);
}

#[test]
fn a_broken_file_says_where() {
    for (config, expected) in [
        ("\nread_app_grants = [\"A\"\n", "line 2"),
        ("max_elements = 1\nread_apps = []\n", "line 2: unknown field `read_apps`"),
        ("\n\ncontrolAppGrants = [\"A\"]\n", "line 3: control_app_grants: No read rule covers"),
        ("maxElements = \"9\"", "max_elements: invalid type: string \"9\", expected a whole number"),
        ("allow_clipboard =\u{a0}true", "holds U+00A0"),
        ("allowed_apps = [“A”]", "holds U+201C"),
        ("[computer]\nallowed_apps = []", "line 2: allowed_apps is not known here. Write allowed_apps above"),
        ("enabled = false", "Write enabled under [computer]"),
        ("read_app_grants = [{}]", "must name an app"),
        ("denied_app_identities = [\"title=Mail\"]", "must be written as name=X"),
        ("denied_app_identities = [\"com.apple.*\"]", "there are no wildcards"),
        ("[computer]\nstop_hotkey = \"escape\"", "line 2: computer.stop_hotkey"),
    ] {
        let error = store(config).1.policy().unwrap_err();
        assert!(error.code == Code::InvalidConfig && error.message.contains(expected), "{config:?}: {error}");
    }
}

#[test]
fn the_audit_log_is_private_and_rotates() {
    let (home, store) = store("");
    store.mark_driven(None).unwrap();
    for _ in 0..10 {
        store.audit(json!({ "event": "\u{9b}".to_owned() + &"x".repeat(1 << 20) })).unwrap();
    }
    let newest = home.path().join("state/audit.jsonl");
    assert_eq!(fs::metadata(&newest).unwrap().mode() & 0o777, 0o600);
    let lines = fs::read_to_string(home.path().join("state/audit.jsonl.1")).unwrap()
        + &fs::read_to_string(newest).unwrap();
    assert!(!lines.contains('\u{9b}'));
    assert_eq!(
        lines.lines().filter(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()).count(),
        10
    );
    assert_eq!(store.alerts(), []);
}

#[test]
fn a_shield_holds_while_its_writer_has_it() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::new(home.path().join("config.toml"), home.path().into());
    let shield = store.shield(&[7, 8]).unwrap();
    let abandoned = home.path().join("shields/abandoned");
    fs::write(&abandoned, "[9]").unwrap();
    assert_eq!(store.shielded(), [7, 8]);
    fs::rename(home.path().join("shields"), home.path().join("away")).unwrap();
    assert!(store.shielded() == [7, 8] && !shield.is_intact());
    fs::rename(home.path().join("away"), home.path().join("shields")).unwrap();
    drop((shield, store.shield(&[1]).unwrap()));
    assert!(store.shielded().is_empty() && !abandoned.exists());
}

#[test]
fn rules_written_as_tables_keep_their_comments() {
    let (_home, store) =
        store("[[read_app_grants]]\n# mine\nname = \"A\"\n\n[[read_app_grants]]\nname = \"B\"\n");
    store.edit(&grant("C", true)).unwrap();
    store.edit(&Edit::Revoke { app: "B".into() }).unwrap();
    assert!(fs::read_to_string(store.config_file()).unwrap().contains("# mine\nname = \"A\""));
    assert_eq!(
        ["A", "B", "C"].map(|name| access(&store, name)),
        [Access::Read, Access::None, Access::Control]
    );
    ["A", "C"].into_iter().for_each(|app| drop(store.edit(&Edit::Revoke { app: app.into() })));
    assert_eq!(store.settings().unwrap().read_rules(), []);
}

#[test]
fn a_password_manager_stays_excluded_until_it_is_lifted_by_name() {
    let (_home, store) = store("excluded_screenshot_apps = [\"Bank\"]\n");
    let app = |name: &str| App { name: name.into(), ..App::default() };
    let pictured =
        || ["Bank", "KeePassXC", "Bitwarden"].map(|name| store.policy().unwrap().screenshots(&app(name)));
    assert_eq!(pictured(), [false; 3]);
    store.edit(&Edit::Screenshots { app: app("KeePassXC"), allowed: true }).unwrap();
    assert_eq!(pictured(), [false, true, false]);
    store.edit(&Edit::Screenshots { app: app("KeePassXC"), allowed: false }).unwrap();
    assert_eq!(pictured(), [false; 3]);

    store.mark_driven(None).unwrap();
    fs::write(store.config_file(), "allowed_screenshot_apps = [\"Bitwarden\"]\n").unwrap();
    assert_eq!(pictured(), [false; 3]);
}
