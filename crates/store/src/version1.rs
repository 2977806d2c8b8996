//! Reads the state that has no seal: version 1 of `accepted.json`, and `last-input`.

use std::fs;
use std::path::Path;
use std::time::Duration;

use deskhand_protocol::settings::Settings;
use serde::Deserialize;

use crate::driven::Driven;
use crate::record::{Accepted, Record};

/// An empty file whose time is that of the last input.
const LAST_INPUT: &str = "last-input";
/// The last stop marker, renamed.
const RESUMED: &str = "resumed";
/// Version 1 held a config that was saved up to this long after the last input.
const AFTER_INPUT: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
struct OldAccepted {
    version: u32,
    config_file: String,
    settings: Settings,
    held: bool,
}

/// Returns `None` if the bytes are not version 1 of `accepted.json`.
pub fn read(state_dir: &Path, bytes: &[u8]) -> Option<Record> {
    let old: OldAccepted = serde_json::from_slice(bytes).ok()?;
    if old.version != 1 {
        return None;
    }
    let mut record = Record::default();
    record.accepted.insert(old.config_file, Accepted { settings: old.settings, held: old.held });
    if let Ok(input) = fs::metadata(state_dir.join(LAST_INPUT)).and_then(|found| found.modified()) {
        record.driven = Driven::during(input, input + AFTER_INPUT);
    }
    Some(record)
}

/// Removes the files that the record has taken the place of.
pub fn remove_markers(state_dir: &Path) {
    for name in [LAST_INPUT, RESUMED] {
        if let Err(error) = fs::remove_file(state_dir.join(name)) {
            tracing::debug!(name, %error, "a marker of version 1 was not removed");
        }
    }
}
