//! The page on tools and errors, which is generated from the table.

use std::fs;

use deskhand_protocol::table::{self, Field, Spec};
use deskhand_protocol::{Code, Role, Stale, State, limits};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tools.md");

fn code_list(words: impl IntoIterator<Item = &'static str>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn field_table<'a>(fields: impl Iterator<Item = &'a Field>) -> String {
    let row = |field: &Field| {
        let required = if field.required { ", required" } else { "" };
        format!("| `{}` | {}{required} | {} |\n", field.name, field.expects(), field.description)
    };
    let rows: String = fields.map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Field | Type | |\n|---|---|---|\n{rows}") }
}

fn sections(specs: &[Spec], shared: Option<&Spec>) -> String {
    let section = |spec: &Spec| {
        let own =
            spec.fields.iter().filter(|field| shared.is_none_or(|tool| tool.field(&field.name).is_none()));
        format!("\n### `{}`\n\n{}\n{}", spec.name, spec.description, field_table(own))
    };
    specs.iter().map(section).collect()
}

fn page() -> String {
    let code = |code: &Code| {
        let alias = code.alias().map(|alias| format!("`{alias}`")).unwrap_or_default();
        format!("| `{}` | {} | {alias} |\n", code.as_str(), code.meaning())
    };
    let reason = |reason: &Stale| format!("| `{}` | {} |\n", reason.as_str(), reason.meaning());
    format!(
        include_str!("reference.md"),
        tools = sections(table::tools(), None),
        actions = sections(table::actions(), table::tools().iter().find(|tool| tool.name == "computer")),
        roles = code_list(Role::ALL.iter().map(|role| role.as_str())),
        states = code_list(State::ALL.iter().map(|state| state.as_str())),
        codes = Code::ALL.iter().map(code).collect::<String>(),
        reasons = Stale::ALL.iter().map(reason).collect::<String>(),
        request = limits::REQUEST_BYTES >> 20,
        text = limits::TEXT_CHARS,
        label = limits::LABEL_CHARS,
        steps = limits::BATCH_STEPS,
        keys = limits::KEYS,
        wait = limits::WAIT_MS,
        timeout = limits::TIMEOUT_SECONDS,
        elements = limits::ELEMENTS,
        scroll = limits::SCROLL_PIXELS,
    )
}

#[test]
fn the_page_is_current() {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        deskhand_store::replace_file(PAGE.as_ref(), page().as_bytes()).unwrap();
    }
    assert!(
        fs::read_to_string(PAGE).unwrap() == page(),
        "docs/tools.md is stale: its first line says what to run"
    );
}
