//! The settings, each defined once. The config file, the panel's form and the reference page derive from this.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::keys::{Chord, Key, Modifier};
pub use crate::rule::Rule;
use crate::table::{self, Field};
use crate::{Access, App, limits};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Apps that agents may see.
    #[serde(alias = "readAppGrants")]
    pub read_app_grants: Vec<Rule>,
    /// Apps that agents may operate. Each must be readable too.
    #[serde(alias = "controlAppGrants")]
    pub control_app_grants: Vec<Rule>,
    /// Apps that no grant can reach.
    #[serde(alias = "deniedAppIdentities")]
    pub denied_app_identities: Vec<Rule>,
    /// Stands in for either grant list that is absent or empty.
    #[serde(alias = "allowedApps")]
    pub allowed_apps: Vec<Rule>,
    /// Password managers and notification centres whose pixels may be captured after all.
    #[serde(alias = "allowedScreenshotApps")]
    pub allowed_screenshot_apps: Vec<Rule>,
    /// Further apps whose pixels are never captured. Their elements stay readable.
    #[serde(alias = "excludedScreenshotApps")]
    pub excluded_screenshot_apps: Vec<Rule>,
    /// Ask before each action that changes the desktop.
    #[serde(alias = "confirmEveryAction")]
    pub confirm_every_action: bool,
    /// Let agents read and set the clipboard, and paste what any app copied.
    #[serde(alias = "allowClipboard")]
    pub allow_clipboard: bool,
    /// Let agents press chords that the system takes, such as the app switcher's.
    #[serde(alias = "allowSystemKeys")]
    pub allow_system_keys: bool,
    /// Seconds for which an observation permits an action: 0.1 to 3600.
    #[serde(alias = "observationTtlSeconds")]
    pub observation_ttl_seconds: f64,
    /// Seconds that one observation, lookup or launch may take: 0.1 to 300.
    #[serde(alias = "commandTimeoutSeconds")]
    pub command_timeout_seconds: f64,
    /// Elements in an observation, unless the agent asks for another number: 1 to 5000.
    #[serde(alias = "maxElements")]
    pub max_elements: usize,
    pub computer: ComputerSettings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ComputerSettings {
    /// Whether agents can use the desktop at all.
    pub enabled: Option<bool>,
    /// Decides in place of `enabled` when that is not set.
    #[serde(alias = "alwaysOn")]
    pub always_on: Option<bool>,
    /// The chord that stops every agent. `super` is Command on macOS.
    #[serde(alias = "stopHotkey")]
    pub stop_hotkey: String,
}

/// Password managers and notification centres.
const EXCLUDED_NAMES: &[&str] = &[
    "1Password",
    "Bitwarden",
    "Dashlane",
    "Enpass",
    "KeePass2",
    "KeePassXC",
    "kwalletmanager5",
    "LastPass",
    "Proton Pass",
    "Seahorse",
    "dunst",
    "xfce4-notifyd",
];
const EXCLUDED_BUNDLE_IDS: &[&str] = &[
    "com.apple.keychainaccess",
    "com.apple.notificationcenterui",
    "com.apple.Passwords",
    "org.gnome.World.Secrets",
];

impl Default for Settings {
    fn default() -> Self {
        Self {
            read_app_grants: Vec::new(),
            control_app_grants: Vec::new(),
            denied_app_identities: Vec::new(),
            allowed_apps: Vec::new(),
            allowed_screenshot_apps: Vec::new(),
            excluded_screenshot_apps: Vec::new(),
            confirm_every_action: false,
            allow_clipboard: false,
            allow_system_keys: false,
            observation_ttl_seconds: 60.0,
            command_timeout_seconds: 15.0,
            max_elements: 400,
            computer: ComputerSettings::default(),
        }
    }
}

impl Default for ComputerSettings {
    fn default() -> Self {
        Self { enabled: None, always_on: None, stop_hotkey: "ctrl+alt+super+escape".into() }
    }
}

/// A setting whose value is of the right type but wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Its dotted key.
    pub key: &'static str,
    pub message: String,
}

impl Settings {
    /// What these settings alone let agents do with an app.
    pub fn access(&self, app: &App) -> Access {
        let listed = |rules: &[Rule]| rules.iter().any(|rule| rule.matches(app));
        if self.denied_app_identities.iter().any(|rule| rule.restricts(app)) {
            Access::Denied
        } else if !listed(self.read_rules()) {
            Access::None
        } else if listed(self.control_rules()) {
            Access::Control
        } else {
            Access::Read
        }
    }

    /// Whether an app's pixels may be captured.
    pub fn screenshots(&self, app: &App) -> bool {
        let restricted = |rules: &[Rule]| rules.iter().any(|rule| rule.restricts(app));
        if restricted(&self.excluded_screenshot_apps) {
            return false;
        }
        !restricted(Self::built_in_exclusions())
            || self.allowed_screenshot_apps.iter().any(|rule| rule.matches(app))
    }

    /// The apps that are excluded from screenshots unless `allowed_screenshot_apps` names them.
    pub fn built_in_exclusions() -> &'static [Rule] {
        static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
            let names = EXCLUDED_NAMES.iter().map(|name| Rule::named(*name));
            names.chain(EXCLUDED_BUNDLE_IDS.iter().map(|id| Rule::bundle(*id))).collect()
        });
        &RULES
    }

    pub fn enabled(&self) -> bool {
        self.computer.enabled.or(self.computer.always_on).unwrap_or(true)
    }

    /// The read rules in force, after the `allowed_apps` fallback.
    pub fn read_rules(&self) -> &[Rule] {
        if self.read_app_grants.is_empty() { &self.allowed_apps } else { &self.read_app_grants }
    }

    /// The control rules in force, after the `allowed_apps` fallback.
    pub fn control_rules(&self) -> &[Rule] {
        if self.control_app_grants.is_empty() { &self.allowed_apps } else { &self.control_app_grants }
    }

    pub fn stop_chord(&self) -> Result<Chord, String> {
        let chord = Chord::parse(&self.computer.stop_hotkey).map_err(|error| error.message)?;
        let guarded = chord.modifiers.iter().any(|m| matches!(m, Modifier::Control | Modifier::Super));
        if !guarded || matches!(chord.key, Key::Modifier(_)) {
            return Err("It needs ctrl or super, and one other key.".into());
        }
        Ok(chord)
    }

    pub fn check(&self) -> Result<(), Problem> {
        let range = |key, value: f64, least: f64, most: f64| {
            if (least..=most).contains(&value) {
                return Ok(());
            }
            Err(Problem { key, message: format!("It is {value}, and must be from {least} to {most}.") })
        };
        range("observation_ttl_seconds", self.observation_ttl_seconds, 0.1, 3600.0)?;
        range("command_timeout_seconds", self.command_timeout_seconds, 0.1, limits::TIMEOUT_SECONDS)?;
        range("max_elements", self.max_elements as f64, 1.0, limits::ELEMENTS as f64)?;
        self.stop_chord().map_err(|message| Problem { key: "computer.stop_hotkey", message })?;
        for (key, rules) in [
            ("denied_app_identities", &self.denied_app_identities),
            ("excluded_screenshot_apps", &self.excluded_screenshot_apps),
        ] {
            if rules.iter().any(Rule::has_wildcard) {
                let message = "A rule holds *, but there are no wildcards. Name each app.".into();
                return Err(Problem { key, message });
            }
        }
        let covered = |rule: &&Rule| self.read_rules().iter().any(|read| read.covers(rule));
        match self.control_rules().iter().find(|rule| !covered(rule)) {
            Some(rule) => Err(Problem {
                key: if self.control_app_grants.is_empty() { "allowed_apps" } else { "control_app_grants" },
                message: format!("No read rule covers the control rule {rule}. Add it to read_app_grants."),
            }),
            None => Ok(()),
        }
    }

    /// Every setting, under its dotted key.
    pub fn fields() -> Vec<Field> {
        let schema = table::schema::<Self>();
        let mut fields = table::fields(&schema);
        fields.retain(|field| field.name != "computer");
        let inner = table::fields(&schema["properties"]["computer"]).into_iter();
        fields.extend(inner.map(|field| Field { name: format!("computer.{}", field.name), ..field }));
        fields
    }

    /// The value under a dotted key, or `null` where it is not set.
    pub fn get(&self, key: &str) -> Value {
        key.split('.').fold(serde_json::json!(self), |value, part| value[part].clone())
    }
}
