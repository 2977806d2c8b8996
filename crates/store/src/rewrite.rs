//! Writes changed settings into the config file's text, and keeps its comments and spellings.

use deskhand_protocol::settings::{Rule, Settings};
use deskhand_protocol::{Error, Result};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Value as Json, json};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use crate::config::spelling;

/// The file's text with only the settings that differ rewritten.
pub fn changed_settings(text: &str, before: &Settings, after: &Settings) -> Result<String> {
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
        let comments = match before.rfind('\n') {
            Some(end) if before.contains('#') => &before[..end],
            _ => "",
        };
        let joined = |after: &str| {
            let line_break = if comments.is_empty() || after.contains('\n') { "" } else { "\n" };
            format!("{comments}{line_break}{after}")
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
        Json::Object(rule) if rule.len() == 1 && rule.get("name").is_some_and(is_plain_name) => {
            to_toml(&rule["name"])
        }
        Json::Object(rule) => rule.iter().map(|(key, value)| (key, to_toml(value))).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

/// Whether a name that stands alone is read back as that name.
fn is_plain_name(name: &Json) -> bool {
    name.as_str().is_some_and(|name| name.parse() == Ok(Rule::named(name)))
}
