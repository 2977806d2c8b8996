//! Tells whether one set of settings allows more than another.

use deskhand_protocol::settings::{Rule, Settings};
use deskhand_protocol::text::quote;

/// A line for each way in which `new` allows more than `old`.
pub fn list(old: &Settings, new: &Settings) -> Vec<String> {
    if old == new {
        return Vec::new();
    }
    let beyond = |verb: &str, rules: &[Rule], within: &[Rule]| -> Vec<String> {
        let uncovered = rules.iter().filter(|rule| !within.iter().any(|known| known.covers(rule)));
        uncovered.map(|rule| format!("{verb} {rule}")).collect()
    };
    // A built-in exclusion holds without being listed.
    let mut still_excluded = new.excluded_screenshot_apps.clone();
    if new.allowed_screenshot_apps.is_empty() {
        still_excluded.extend_from_slice(Settings::built_in_exclusions());
    }
    let switches = [
        (!old.enabled() && new.enabled(), "Switch Deskhand on".to_owned()),
        (old.confirm_every_action && !new.confirm_every_action, "Stop asking before each action".into()),
        (!old.allow_clipboard && new.allow_clipboard, "Allow the clipboard".into()),
        (!old.allow_system_keys && new.allow_system_keys, "Allow system keys".into()),
        (
            new.observation_ttl_seconds > old.observation_ttl_seconds,
            format!("Let observations last {} seconds", new.observation_ttl_seconds),
        ),
        (
            new.stop_chord() != old.stop_chord(),
            format!("Change the stop key to {}", quote(&new.computer.stop_hotkey)),
        ),
    ];
    [
        beyond("Allow reading", new.read_rules(), old.read_rules()),
        beyond("Allow control of", new.control_rules(), old.control_rules()),
        beyond("Stop denying", &old.denied_app_identities, &new.denied_app_identities),
        beyond("Allow screenshots of", &old.excluded_screenshot_apps, &still_excluded),
        beyond("Allow screenshots of", &new.allowed_screenshot_apps, &old.allowed_screenshot_apps),
        switches.into_iter().filter(|(wider, _)| *wider).map(|(_, line)| line).collect(),
    ]
    .concat()
}
