//! The entry in a host's JSON file. All other text stays byte for byte.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use super::entry::{Entry, REMOTE};

/// Comments and trailing commas are common in these files. Anything looser is a mistake that the host would reject.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// How a host wants its entries.
pub struct Shape {
    /// The key under which the servers are listed.
    pub list: &'static str,
    /// The value of `type`, for a host that wants the transport named.
    pub transport: Option<&'static str>,
    pub timeout_ms: Option<i64>,
    /// For a host that passes on only the variables that an entry names: each, with the host's reference to it.
    pub variables: Vec<(&'static str, String)>,
}

pub fn register(text: &str, wanted: &Entry, shape: &Shape) -> Result<String, String> {
    let root =
        CstRootNode::parse(text, &SYNTAX).map_err(|cause| format!("it is not valid JSON ({cause})"))?;
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let entry = object(&object(&top, shape.list)?, "deskhand")?;
    if entry.get("url").or(entry.get("httpUrl")).is_some() {
        return Err(REMOTE.into());
    }
    if let Some(transport) = shape.transport {
        set(&entry, "type", transport);
    }
    set(&entry, "command", &wanted.program);

    let arguments = entry.array_value_or_create("args").ok_or("args of its deskhand entry is not a list")?;
    let present: Vec<String> = serde_json::from_value(arguments.to_serde_value().unwrap_or_default())
        .map_err(|_| "args of its deskhand entry holds more than text")?;
    let changes = wanted.changes(&present)?;
    if let Some(at) = changes.program_at
        && let Some(program) = arguments.elements().get(at).and_then(|word| word.as_string_lit())
    {
        program.set_raw_value(serde_json::Value::from(wanted.program.as_str()).to_string());
    }
    for (at, word) in changes.before.into_iter().enumerate() {
        arguments.insert(at, word.into());
    }
    for word in changes.after {
        arguments.append(word.into());
    }
    if let Some(timeout) = shape.timeout_ms
        && entry.get("timeout").is_none()
    {
        entry.append("timeout", CstInputValue::Number(timeout.to_string()));
    }
    for (name, reference) in &shape.variables {
        let variables = object(&entry, "env")?;
        if variables.get(name).is_none() {
            variables.append(name, reference.into());
        }
    }
    Ok(root.to_string())
}

fn object(parent: &CstObject, name: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(name).ok_or_else(|| format!("{name} in it is not an object"))
}

fn set(entry: &CstObject, name: &str, value: &str) {
    match entry.get(name) {
        Some(property) => property.set_value(value.into()),
        None => drop(entry.append(name, value.into())),
    }
}
