//! The running and the installed apps, as one list.

use deskhand_protocol::{App, AppEntry, Result};

use crate::Budget;
use crate::platform::Platform;
use crate::view::View;

/// Running apps, then the installed ones that are not running.
pub(crate) fn all(platform: &Platform, view: &View, budget: &Budget) -> Result<Vec<AppEntry>> {
    let mut apps = view.running();
    for installed in platform.apps.installed(budget)? {
        let id = &installed.app.bundle_id;
        if id.is_none() || !apps.iter().any(|entry| entry.app.bundle_id == *id) {
            apps.push(view.entry(&installed.app));
        }
    }
    Ok(apps)
}

/// The app that a typed name or bundle id means. A running app wins over an installed one.
pub(crate) fn identify(
    platform: &Platform,
    typed: &str,
    view: &View,
    budget: &Budget,
) -> Result<Option<App>> {
    let apps = all(platform, view, budget)?;
    Ok(apps.into_iter().map(|entry| entry.app).find(|app| app.answers_to(typed.trim())))
}
