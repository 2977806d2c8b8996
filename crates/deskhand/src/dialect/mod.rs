//! The action objects of the vendors' own computer tools, as Deskhand's requests.
//!
//! These are pure conversions. An action names no observation, so it binds to the latest screenshot or its
//! receipts. A [`Session`](crate::Session) with a dialect keeps the [`Context`] for you.
//!
//! ```
//! use deskhand::action;
//! use deskhand::dialect::{Context, Dialect};
//! use deskhand::protocol::Request;
//!
//! let theirs = serde_json::json!({"action": "key", "text": "ctrl+s"});
//! let ours = Dialect::Anthropic.translate(theirs, &Context::default())?;
//! assert_eq!(ours, Request::Computer(action::keypress(&["ctrl+s"]).into()));
//! # Ok::<(), deskhand::protocol::Error>(())
//! ```

mod anthropic;
mod context;
mod gemini;
mod openai;
mod steps;
#[cfg(test)]
mod tests;

use deskhand_protocol::{Request, Result, table};
use serde_json::{Map, Value, json};

pub use context::Context;

/// Whose action objects the `computer` tool takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Dialect {
    /// The input of Claude's computer tool, or a toolset call's name and input
    Anthropic,
    /// An action of OpenAI's computer tool, or several in actions
    #[cfg_attr(feature = "cli", value(name = "openai"))]
    OpenAi,
    /// The name and args of a function call of Gemini's computer use
    Gemini,
}

impl Dialect {
    /// Converts one action object. What cannot be guarded is refused, with what to do instead.
    pub fn translate(self, action: Value, context: &Context) -> Result<Request> {
        match self {
            Self::Anthropic => anthropic::translate(action, context),
            Self::OpenAi => openai::translate(action),
            Self::Gemini => gemini::translate(action, context),
        }
    }

    /// Converts a call of any tool. Claude's toolset calls each action as a tool of its own.
    pub(crate) fn translate_call(self, tool: &str, arguments: Value, context: &Context) -> Result<Request> {
        let ours = table::tools().iter().any(|spec| spec.name == tool);
        match (self, tool) {
            (_, "computer") => self.translate(arguments, context),
            (Self::Anthropic, _) if !ours => {
                self.translate(json!({ "name": tool, "input": arguments }), context)
            }
            _ => Request::parse(tool, arguments),
        }
    }

    /// The `computer` tool's description in this dialect.
    pub fn description(self) -> String {
        let coordinates = if self == Self::Gemini { "run from 0 to 999 across" } else { "are pixels of" };
        format!(
            "Take a screenshot, or operate the app that it showed. Each action returns the next screenshot. \
             Coordinates {coordinates} the latest one. After a refusal, or when another app comes to the front, \
             take a screenshot again."
        )
    }

    /// The `computer` tool's input schema in this dialect: one flat object.
    pub fn input_schema(self) -> Map<String, Value> {
        let properties = match self {
            Self::Anthropic => anthropic::properties(),
            Self::OpenAi => openai::properties(),
            Self::Gemini => gemini::properties(),
        };
        Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties)])
    }
}
