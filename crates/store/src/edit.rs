//! Changes to the config: first to the settings, then to the file's text, which keeps its comments.

use deskhand_protocol::person::Edit;
use deskhand_protocol::settings::{Rule, Settings};
use deskhand_protocol::text::quote;
use deskhand_protocol::{Access, App, Code, Error, Result, fold};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Value as Json, json};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use super::config::spelling;
use crate::policy::typed_rules;

/// `known` is the app that a typed name was found to mean.
pub(super) fn apply(before: &Settings, change: &Edit, known: Option<&App>) -> Result<Settings> {
    let mut after = before.clone();
    match change {
        Edit::Grant { app: typed, control } => {
            let names = |rule: &Rule| is_about(rule, typed, known);
            if typed.trim().is_empty() {
                return Err(Error::invalid("Name the app to grant."));
            }
            if before.denied_app_identities.iter().any(names) {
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
        Edit::Screenshots { app, allowed } => set_listed(&mut after.excluded_screenshot_apps, app, !allowed),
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

fn set_listed(rules: &mut Vec<Rule>, app: &App, listed: bool) {
    if !listed {
        rules.retain(|rule| !rule.matches(app));
    } else if !rules.iter().any(|rule| rule.matches(app)) {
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
        let kept = current.iter().filter(|own| listed || *own != rule);
        kept.chain((listed && !current.contains(rule)).then_some(rule)).cloned().collect()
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
    // An app that lost its access must not lie in wait there.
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

/// The file's text with only the settings that differ rewritten.
pub(super) fn rewrite(text: &str, before: &Settings, after: &Settings) -> Result<String> {
    let mut document: DocumentMut = text.parse().map_err(|error| Error::failed(format!("{error}")))?;
    for field in Settings::fields().iter().filter(|field| before.get(&field.name) != after.get(&field.name)) {
        let (table, key): (&mut dyn TableLike, _) = match field.name.split_once('.') {
            Some((section, key)) => {
                let section = document.entry(section).or_insert(toml_edit::table()).as_table_like_mut();
                (section.ok_or_else(|| Error::failed(format!("{} is not in a table.", field.name)))?, key)
            }
            None => (document.as_table_mut(), field.name.as_str()),
        };
        let key = spelling(table, key);
        match after.get(&field.name) {
            Json::Null => drop(table.remove(&key)),
            value => write(table.entry(&key).or_insert(Item::None), &value),
        }
    }
    let written = document.to_string();
    Ok(if text.contains("\r\n") { written.replace("\r\n", "\n").replace('\n', "\r\n") } else { written })
}

fn write(item: &mut Item, wanted: &Json) {
    if let (Item::ArrayOfTables(tables), Some(rules @ [_, ..])) =
        (&mut *item, wanted.as_array().map(Vec::as_slice))
    {
        return write_tables(tables, rules);
    }
    *item = std::mem::take(item).into_value().map_or_else(|none| none, Item::Value);
    match (item.as_value_mut(), wanted) {
        (Some(Value::Array(array)), Json::Array(rules)) => write_rules(array, rules),
        (Some(old), _) => {
            let decor = old.decor().clone();
            *old = to_toml(wanted);
            *old.decor_mut() = decor;
        }
        (None, _) => *item = Item::Value(to_toml(wanted)),
    }
}

fn rule(value: &Value) -> Option<Json> {
    Rule::deserialize(value.clone().into_deserializer()).ok().map(|rule| json!(rule))
}

/// Rules that are written as `[[key]]` stay so, each with its comments.
fn write_tables(tables: &mut ArrayOfTables, wanted: &[Json]) {
    let rule = |table: &Table| rule(&table.clone().into_inline_table().into());
    tables.retain(|table| rule(table).is_some_and(|rule| wanted.contains(&rule)));
    let present: Vec<_> = tables.iter().filter_map(rule).collect();
    tables.extend(wanted.iter().filter(|new| !present.contains(new)).map(|new| match to_toml(new) {
        Value::InlineTable(table) => table.into_table(),
        name => Table::from_iter([("name", name)]),
    }));
}

fn write_rules(array: &mut Array, wanted: &[Json]) {
    let prefix =
        |value: &Value| value.decor().prefix().and_then(|raw| raw.as_str()).unwrap_or_default().to_owned();
    let indent =
        array.iter().last().map(prefix).and_then(|text| text.rfind('\n').map(|at| text[at..].to_owned()));
    for index in (0..array.len()).rev() {
        if array.get(index).and_then(rule).is_some_and(|rule| wanted.contains(&rule)) {
            continue;
        }
        // What precedes an entry holds the comments above it, and the one beside the entry before.
        let before = prefix(&array.remove(index));
        let comments = before.rfind('\n').filter(|_| before.contains('#')).map_or("", |end| &before[..end]);
        let joined = |after: &str| match comments.is_empty() || after.contains('\n') {
            true => format!("{comments}{after}"),
            false => format!("{comments}\n{after}"),
        };
        match array.get_mut(index) {
            Some(next) => {
                let text = if prefix(next).contains('\n') || !comments.is_empty() {
                    joined(&prefix(next))
                } else {
                    before.clone()
                };
                next.decor_mut().set_prefix(text);
            }
            None => array.set_trailing(joined(array.trailing().as_str().unwrap_or_default())),
        }
    }
    let present: Vec<_> = array.iter().filter_map(rule).collect();
    for new in wanted.iter().filter(|new| !present.contains(new)) {
        match &indent {
            Some(indent) => {
                let beside = array.trailing().as_str().unwrap_or_default().trim_end().to_owned();
                array.push_formatted(to_toml(new).decorated(format!("{beside}{indent}"), ""));
                array.set_trailing("\n");
                array.set_trailing_comma(true);
            }
            None => array.push(to_toml(new)),
        }
    }
}

fn to_toml(value: &Json) -> Value {
    match value {
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => match number.as_f64().unwrap_or_default() {
            whole if whole.fract() == 0.0 => (whole as i64).into(),
            other => other.into(),
        },
        Json::Array(items) => items.iter().map(to_toml).collect(),
        Json::Object(rule) if rule.len() == 1 && rule.contains_key("name") => to_toml(&rule["name"]),
        Json::Object(rule) => rule.iter().map(|(key, value)| (key, to_toml(value))).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}
