//! Whether a file can be an agent's doing.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use deskhand_protocol::Error;
use deskhand_protocol::text::quote;
use parking_lot::Mutex;
use rustix::fs::{Access, access};

use crate::files::change_time;
use crate::record::Record;

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Judges the files that say what an app is, or what starts it: desktop entries, programs and app bundles.
/// Ask about a file after reading it, so that the answer covers what was read.
///
/// The default trusts everything, as befits a home in which no agent has ever driven an app.
#[derive(Clone, Default)]
pub struct Provenance {
    pub(crate) record: Arc<Record>,
    /// The files that were refused, for `deskhand doctor`.
    pub(crate) refused: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Provenance {
    /// A file is not trusted if the person can write it, it changed in a driven period, and they have not vouched for
    /// it since. The same goes for each link on the way to it. The absence of a file is judged by its folder.
    pub fn is_trusted(&self, path: &Path) -> bool {
        if !self.record.driven.ever() {
            return true;
        }
        let vouched = self.record.trusted.iter().filter(|(trusted, _)| path.starts_with(trusted));
        let vouched_at = vouched.map(|(_, at)| *at).max();
        let mut changes = changes_to(path);
        let latest = changes.iter().max().copied();
        // A folder that was moved into place brings files whose own stamps are old.
        for (folder, known) in self.record.folders.iter().filter(|(folder, _)| path.starts_with(folder)) {
            if latest.is_some() && known.replaced_at > latest.max(vouched_at) {
                return false;
            }
            let is_subfolder = |each: &&Path| each.starts_with(folder) && *each != Path::new(folder);
            changes.extend(path.ancestors().skip(1).take_while(is_subfolder).flat_map(changes_to));
        }
        !changes.into_iter().any(|change| Some(change) > vouched_at && self.record.driven.covers(change))
    }

    /// As [`Self::is_trusted`], for a file that will not be used if it is not. The person is shown such files.
    pub fn admit(&self, path: &Path) -> bool {
        let trusted = self.is_trusted(path);
        if !trusted {
            self.refused.lock().insert(path.into());
        }
        trusted
    }

    /// Whether a folder holds a file that is not trusted. What its links lead to is not looked at.
    pub fn has_untrusted_file(&self, folder: &Path) -> bool {
        if !self.record.driven.ever() || changes_to(folder).is_empty() {
            return false;
        }
        let was_replaced =
            folder.to_str().and_then(|name| self.record.folders.get(name)?.replaced_at).is_some();
        let is_suspect = |entry: &fs::DirEntry| {
            was_replaced || entry.metadata().is_ok_and(|found| self.record.driven.covers(change_time(&found)))
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter(is_suspect).any(|entry| !self.is_trusted(&entry.path()))
    }

    /// What was last passed to `Store::service_remember` for a folder. It stands in for files that are not trusted.
    pub fn remembered(&self, folder: &Path) -> Option<&serde_json::Value> {
        self.record.remembered.get(folder.to_str()?)
    }

    /// Differs after the person has vouched for a file.
    pub fn last_vouched(&self) -> Option<SystemTime> {
        self.record.trusted.values().max().copied()
    }
}

/// Tells the person why a file is not used, and how to vouch for it.
pub fn untrusted_file(path: &Path) -> Error {
    Error::failed(format!(
        "{} is not used, because it changed while an app that an agent has operated was running. If that was no \
         agent's doing, the person can say so with `deskhand trust PATH`.",
        quote(&path.to_string_lossy())
    ))
}

/// When a file and each link on the way to it last changed, leaving out those that the person cannot write. For a
/// file that does not exist, it is the last folder on the way that does.
pub fn changes_to(path: &Path) -> Vec<SystemTime> {
    let mut changes = Vec::new();
    let mut note = |path: &Path, found: &Metadata| {
        if person_can_change(path, found) {
            changes.push(change_time(found));
        }
    };
    let mut reached = PathBuf::new();
    let mut remaining = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut links = 0;
    while let Some(step) = remaining.components().next() {
        let rest: PathBuf = remaining.components().skip(1).collect();
        let next = match step {
            Component::ParentDir => reached.parent().unwrap_or(&reached).to_owned(),
            _ => reached.join(step),
        };
        let Ok(found) = fs::symlink_metadata(&next) else { break };
        remaining = match fs::read_link(&next) {
            Ok(target) if links < MAX_LINKS => {
                note(&next, &found);
                links += 1;
                target.join(rest)
            }
            _ => {
                reached = next;
                rest
            }
        };
    }
    if let Ok(found) = fs::symlink_metadata(&reached) {
        note(&reached, &found);
    }
    changes
}

/// An app that runs as the person can change a file that they own or may write, or whose folder they may write.
fn person_can_change(path: &Path, found: &Metadata) -> bool {
    let may_write = |path: &Path| access(path, Access::WRITE_OK).is_ok();
    found.uid() == rustix::process::geteuid().as_raw()
        || !found.is_symlink() && may_write(path)
        || path.parent().is_some_and(may_write)
}

pub fn inode_of(folder: &Path) -> Option<u64> {
    fs::metadata(folder).ok().map(|found| found.ino())
}
