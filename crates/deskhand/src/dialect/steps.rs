//! The pieces from which each dialect builds Deskhand's actions.

use deskhand_protocol::text::printable;
use deskhand_protocol::{Error, Point, Request, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    pub fn scroll(self, at: Point, pixels: f64) -> Value {
        let (right, down) = match self {
            Self::Up => (0.0, -pixels),
            Self::Down => (0.0, pixels),
            Self::Left => (-pixels, 0.0),
            Self::Right => (pixels, 0.0),
        };
        json!({ "action": "scroll", "x": at.x, "y": at.y, "scroll_x": right, "scroll_y": down })
    }
}

/// SDKs write `null` for a field that is absent.
pub fn read<T: DeserializeOwned>(mut object: Value) -> Result<T> {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    serde_json::from_value(object).map_err(|cause| {
        let cause: String = cause.to_string().chars().take(600).collect();
        Error::invalid(format!("The action is not understood: {}.", printable(&cause)))
    })
}

/// An action that came as a name and its fields, with that name among the fields under `tag`.
pub fn tagged(tag: &str, name: String, fields: Option<Map<String, Value>>) -> Value {
    fields.into_iter().flatten().chain([(tag.into(), name.into())]).collect()
}

/// One action as itself, and several as a batch.
pub fn computer(steps: Vec<Value>) -> Result<Request> {
    let call = match <[Value; 1]>::try_from(steps) {
        Ok([only]) => only,
        Err(steps) => json!({ "action": "batch", "actions": steps }),
    };
    Request::parse("computer", call)
}

pub fn click(at: Point, button: &str, count: u8) -> Value {
    json!({ "action": "click", "x": at.x, "y": at.y, "button": button, "count": count })
}

pub fn hover(at: Point) -> Value {
    json!({ "action": "move", "x": at.x, "y": at.y })
}

pub fn drag(from: Point, to: Point) -> Value {
    json!({ "action": "drag", "x": from.x, "y": from.y, "to_x": to.x, "to_y": to.y })
}

pub fn keypress(keys: impl serde::Serialize) -> Value {
    json!({ "action": "keypress", "keys": keys })
}

pub fn type_text(text: String) -> Value {
    json!({ "action": "type", "text": text })
}

pub fn wait(seconds: f64) -> Value {
    json!({ "action": "wait", "ms": (seconds * 1000.0).round() })
}

pub fn screenshot() -> Value {
    json!({ "action": "screenshot" })
}

pub fn holding(modifiers: Vec<String>, mut action: Value) -> Value {
    if !modifiers.is_empty() {
        action["modifiers"] = modifiers.into();
    }
    action
}

pub fn never_held(instead: &str) -> Error {
    Error::invalid(format!("Deskhand cannot guard a key or button that is left down. Use {instead} instead."))
}

/// The vendor's API wants a person's yes, and forwarding the call does not show that there was one.
pub fn unconfirmed(field: &str) -> Error {
    Error::invalid(format!(
        "The model's vendor asks that a person confirm this action. Ask them, then send it without {field}."
    ))
}
