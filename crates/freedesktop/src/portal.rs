//! The desktop portal's dialog for choosing what to share of the screen.
//!
//! It comes from the same process as the portal's file chooser, and like that it serves an app's window.
//! What tells them apart in any language is that the portal holds a *session* for sharing the screen.

use std::path::Path;

use deskhand_core::Budget;
use deskhand_protocol::Result;

use crate::bus::{Bus, Service};
use crate::timing::QUESTION;

/// The portal back ends that can share the screen.
const SHARING_BACK_ENDS: [&str; 2] = ["gnome", "kde"];

/// Whether a program is a portal whose windows may now show other apps. One that does not answer may.
pub fn may_show_other_apps(executable: &Path, budget: &Budget) -> bool {
    let back_end = executable.file_name().and_then(|name| name.to_str()?.strip_prefix("xdg-desktop-portal-"));
    let Some(back_end) = back_end.filter(|back_end| SHARING_BACK_ENDS.contains(back_end)) else {
        return false;
    };
    has_session(back_end, &budget.at_most(QUESTION)).unwrap_or_else(|error| {
        tracing::debug!(code = error.code.as_str(), "a portal did not list its sessions");
        true
    })
}

fn has_session(back_end: &str, budget: &Budget) -> Result<bool> {
    let sessions = Service {
        name: &format!("org.freedesktop.impl.portal.desktop.{back_end}"),
        path: "/org/freedesktop/portal/desktop/session",
        interface: "org.freedesktop.DBus.Introspectable",
    };
    let description = Bus::session().call::<String>(sessions.call("Introspect", &())?, budget)?;
    Ok(description.is_some_and(|xml| xml.matches("<node").count() > 1))
}
