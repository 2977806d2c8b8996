//! What each of the person's edits does to the settings.

use deskhand_protocol::person::Edit;
use deskhand_protocol::settings::{Rule, Settings};
use deskhand_protocol::text::quote;
use deskhand_protocol::{Access, App, Code, Error, Result, fold};
use serde_json::{Value as Json, json};

use crate::policy::typed_rules;

/// `known` is the app that a typed name was found to mean.
pub fn apply(before: &Settings, change: &Edit, known: Option<&App>) -> Result<Settings> {
    let mut after = before.clone();
    match change {
        Edit::Grant { app: typed, control } => {
            let names = |rule: &Rule| is_about(rule, typed, known);
            if typed.trim().is_empty() {
                return Err(Error::invalid("Name the app to grant."));
            }
            let as_typed = App { name: typed.clone(), ..App::default() };
            let denies = |rule: &Rule| names(rule) || rule.restricts(known.unwrap_or(&as_typed));
            if before.denied_app_identities.iter().any(denies) {
                let message =
                    format!("{} is in denied_app_identities, which wins over every grant.", quote(typed));
                return Err(Error::new(Code::AppBlocked, message));
            }
            let rules = match known {
                Some(app) if app.has_name(typed) => vec![Rule::named(typed)],
                Some(_) => vec![Rule::bundle(typed)],
                None => typed_rules(typed),
            };
            let same = |rule: &Rule| rules.iter().any(|new| new.covers(rule) && rule.covers(new));
            let access = if *control { Access::Control } else { Access::Read };
            // A grant only adds, except that a read-only one takes control away.
            set_access(&mut after, &rules, access, &same, if *control { &same } else { &names });
        }
        Edit::Revoke { app: typed } => {
            let names = |rule: &Rule| is_about(rule, typed, known);
            set_access(&mut after, &[], Access::None, &names, &names);
        }
        Edit::Access { app, access } => {
            let names = |rule: &Rule| rule.matches(app);
            set_access(&mut after, &[Rule::for_app(app)], *access, &names, &names);
            set_listed(&mut after.denied_app_identities, app, *access == Access::Denied);
        }
        Edit::Screenshots { app, allowed: true } => {
            set_listed(&mut after.excluded_screenshot_apps, app, false);
            if !after.screenshots(app) {
                after.allowed_screenshot_apps.push(Rule::for_app(app));
            }
        }
        Edit::Screenshots { app, allowed: false } => {
            after.allowed_screenshot_apps.retain(|rule| !rule.matches(app));
            if after.screenshots(app) {
                set_listed(&mut after.excluded_screenshot_apps, app, true);
            }
        }
        Edit::Rule { key, rule, listed } => set_rule(&mut after, key, rule, *listed)?,
        Edit::Set { key, value } => after = with_value(before, key, value)?,
    }
    after.check().map_err(|problem| {
        Error::new(Code::InvalidConfig, format!("{}: {}", problem.key, problem.message))
    })?;
    Ok(after)
}

/// Whether a rule is about the app that the person typed. A bundle id usually ends in the app's name.
fn is_about(rule: &Rule, typed: &str, known: Option<&App>) -> bool {
    let id = rule.bundle_id.as_deref();
    let words = [rule.name.as_deref(), id, id.and_then(|id| id.rsplit('.').next())];
    words.into_iter().flatten().any(|word| fold(word) == fold(typed.trim()))
        || known.is_some_and(|app| rule.matches(app))
}

/// Adds an app to a list of rules that take something away, or removes it.
fn set_listed(rules: &mut Vec<Rule>, app: &App, listed: bool) {
    if !listed {
        rules.retain(|rule| !rule.restricts(app));
    } else if !rules.iter().any(|rule| rule.restricts(app)) {
        rules.push(Rule::for_app(app));
    }
}

type Names<'a> = &'a dyn Fn(&Rule) -> bool;

/// Replaces the app's old read and control rules, and leaves every other app's access as it was.
fn set_access(settings: &mut Settings, rules: &[Rule], access: Access, old_read: Names, old_control: Names) {
    let list = |current: &[Rule], old: Names, wanted: bool| -> Vec<Rule> {
        let added = if wanted { rules } else { &[] };
        let kept = current.iter().filter(|rule| !old(rule) || added.contains(rule));
        kept.chain(added.iter().filter(|rule| !current.contains(rule))).cloned().collect()
    };
    let read = list(settings.read_rules(), old_read, access >= Access::Read);
    let control = list(settings.control_rules(), old_control, access == Access::Control);
    set_grants(settings, read, control);
}

fn set_rule(settings: &mut Settings, key: &str, rule: &Rule, listed: bool) -> Result<()> {
    let changed = |current: &[Rule]| -> Vec<Rule> {
        let mut rules = current.to_vec();
        if !listed {
            rules.retain(|own| own != rule);
        } else if !rules.contains(rule) {
            rules.push(rule.clone());
        }
        rules
    };
    let (read, control) = (settings.read_rules().to_vec(), settings.control_rules().to_vec());
    match key {
        "read_app_grants" => set_grants(settings, changed(&read), control),
        "control_app_grants" => set_grants(settings, read, changed(&control)),
        _ => {
            let current: Vec<Rule> = serde_json::from_value(settings.get(key))
                .map_err(|_| Error::invalid(format!("There is no list of rules {}.", quote(key))))?;
            *settings = with_value(settings, key, &json!(changed(&current)))?;
        }
    }
    Ok(())
}

/// Makes these the rules in force, whatever `allowed_apps` holds.
fn set_grants(settings: &mut Settings, read: Vec<Rule>, control: Vec<Rule>) {
    if settings.read_app_grants.is_empty()
        && settings.control_app_grants.is_empty()
        && !settings.allowed_apps.is_empty()
        && read == control
    {
        settings.allowed_apps = read;
        return;
    }
    // An empty list would fall back on `allowed_apps`.
    if read.is_empty() || control.is_empty() {
        settings.allowed_apps.clear();
    }
    // An app that lost its access would get it back from there once a list became empty.
    let before = settings.control_rules().to_vec();
    settings.allowed_apps.retain(|rule| control.contains(rule) || !before.contains(rule));
    if settings.read_rules() != read {
        settings.read_app_grants = read;
    }
    if settings.control_rules() != control {
        settings.control_app_grants = control;
    }
}

fn with_value(before: &Settings, key: &str, value: &Json) -> Result<Settings> {
    if !Settings::fields().iter().any(|field| field.name == key) {
        return Err(Error::invalid(format!("There is no setting {}.", quote(key))));
    }
    let mut all = json!(before);
    *key.split('.').fold(&mut all, |table, part| &mut table[part]) =
        if value.is_null() { Settings::default().get(key) } else { value.clone() };
    serde_json::from_value(all).map_err(|error| Error::new(Code::InvalidConfig, format!("{key}: {error}.")))
}
