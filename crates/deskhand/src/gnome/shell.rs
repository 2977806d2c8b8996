//! What the running GNOME Shell says of itself and of the extension, on the session bus.

use std::collections::HashMap;

use deskhand_core::Budget;
use deskhand_freedesktop::bus::{Bus, Service};
use deskhand_freedesktop::screen_lock::ScreenLock;
use deskhand_gnome::extension::UUID;
use deskhand_protocol::Result;
use zbus::OwnedVariant;

use crate::timing::SHELL_DEADLINE;

const EXTENSIONS: Service =
    Service { name: "org.gnome.Shell", path: "/org/gnome/Shell", interface: "org.gnome.Shell.Extensions" };

// Values of `ExtensionState` in the Shell's `misc/extensionUtils.js`.
const ERROR: f64 = 3.0;
const OUT_OF_DATE: f64 = 4.0;

#[derive(Clone, Debug)]
pub struct Shell {
    pub version: String,
    pub is_locked: bool,
    pub extension: Loading,
}

/// What came of the extension that the Shell found at log-in.
#[derive(Clone, Debug, PartialEq)]
pub enum Loading {
    NotFound,
    Found,
    /// It does not name this version of the Shell.
    Unsupported,
    Failed(String),
}

/// `None` if no Shell answers.
pub fn find() -> Option<Shell> {
    ask(&Budget::of(SHELL_DEADLINE)).unwrap_or_else(|error| {
        tracing::debug!(code = error.code.as_str(), "GNOME Shell could not be asked");
        None
    })
}

fn ask(budget: &Budget) -> Result<Option<Shell>> {
    let mut bus = Bus::session();
    let Some(version) = bus.call::<OwnedVariant>(EXTENSIONS.get("ShellVersion")?, budget)? else {
        return Ok(None);
    };
    let facts =
        bus.call::<HashMap<String, OwnedVariant>>(EXTENSIONS.call("GetExtensionInfo", &(UUID,))?, budget)?;
    let mut facts = facts.unwrap_or_default();
    let text = |value: OwnedVariant| String::try_from(value).unwrap_or_default();
    let extension = match facts.remove("state").and_then(|state| f64::try_from(state).ok()) {
        None => Loading::NotFound,
        Some(ERROR) => Loading::Failed(facts.remove("error").map(text).unwrap_or_default()),
        Some(OUT_OF_DATE) => Loading::Unsupported,
        Some(_) => Loading::Found,
    };
    let is_locked = ScreenLock::from_environment().is_locked(budget)?;
    Ok(Some(Shell { version: text(version), is_locked, extension }))
}
