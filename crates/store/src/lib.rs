//! What Deskhand keeps on disk: the config, the settings last accepted, the stop state and the audit
//! log. All of a user's desktops share it, and it works without a service.

mod audit;
mod config;
mod edit;
mod policy;
mod shields;
mod widening;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use deskhand_protocol::person::Edit;
use deskhand_protocol::settings::Settings;
use deskhand_protocol::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use policy::{Grant, Policy, typed_rules};
pub use shields::Shield;

/// How long after an agent's input a save may still be that input's doing.
const AFTER_INPUT: Duration = Duration::from_secs(3);

/// An empty file: while it exists, everything is suspended.
const STOPPED: &str = "stopped";
/// The last stop marker, renamed. Its time tells a service of a stop that it slept through.
const RESUMED: &str = "resumed";
/// An empty file whose time is that of the last input sent.
const LAST_INPUT: &str = "last-input";
const ACCEPTED: &str = "accepted.json";

#[derive(Clone, Debug)]
pub struct Store {
    config_file: PathBuf,
    state_dir: PathBuf,
}

/// The settings that the person is known to have made.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Accepted {
    version: u32,
    config_file: String,
    settings: Settings,
    /// The config file has been wider since a time of input. It stays so until approved or undone, so
    /// that a later save cannot pass the change off as the person's.
    held: bool,
}

/// The files that a policy was made from. While they are the same, so is the policy.
#[derive(Debug, PartialEq)]
pub struct Sources(Result<String>, Option<Vec<u8>>);

impl Store {
    pub fn new(config_file: PathBuf, state_dir: PathBuf) -> Self {
        Self { config_file, state_dir }
    }

    pub fn config_file(&self) -> &Path {
        &self.config_file
    }

    /// The settings as the file has them, approved or not.
    pub fn settings(&self) -> Result<Settings> {
        config::parse(&self.config_file, &config::read(&self.config_file)?)
    }

    /// Makes the person's own change, which needs no approval. Returns whether the settings differ for it.
    pub fn edit(&self, change: &Edit) -> Result<bool> {
        self.edit_as(change, None)
    }

    /// As [`Store::edit`], for an app whose typed name the service has resolved.
    pub fn edit_as(&self, change: &Edit, known: Option<&deskhand_protocol::App>) -> Result<bool> {
        let _lock = self.lock().map_err(|error| self.unwritable(error))?;
        let text = config::read(&self.config_file)?;
        let before = config::parse(&self.config_file, &text)?;
        let accepted = self.judge(&before)?;
        let after = edit::apply(&before, change, known)?;
        let text = edit::rewrite(&text, &before, &after)?;
        let changed = after != before;
        let settings = if accepted.held { edit::apply(&accepted.settings, change, known)? } else { after };
        let target = fs::canonicalize(&self.config_file).unwrap_or_else(|_| self.config_file.clone());
        replace_file(&target, text.as_bytes())
            .map_err(|error| Error::failed(format!("Cannot write {}: {error}.", target.display())))?;
        self.accept(&Accepted { settings, ..accepted })?;
        let event =
            if matches!(change, Edit::Set { .. } | Edit::Screenshots { .. }) { "setting" } else { "grant" };
        self.note(json!({ "event": event, "change": change }));
        Ok(changed)
    }

    pub fn sources(&self) -> Sources {
        Sources(config::read(&self.config_file), fs::read(self.state_dir.join(ACCEPTED)).ok())
    }

    /// The policy in force: the file's, less any widening that waits for approval.
    pub fn policy(&self) -> Result<Policy> {
        let _lock = self.lock();
        let file = self.settings()?;
        let accepted = self.judge(&file)?;
        // Input is refused while the record cannot be saved, so reading may go on without it.
        let saved = self.accept(&accepted);
        let waiting = widening::list(&accepted.settings, &file);
        Ok(Policy::new(file, accepted.held.then_some((accepted.settings, waiting)), saved.err()))
    }

    /// The person approves the settings that they were shown.
    pub fn approve(&self, shown: &Settings) -> Result<()> {
        let _lock = self.lock();
        self.accept(&self.record(shown.clone(), self.settings().as_ref() != Ok(shown)))
    }

    fn record(&self, settings: Settings, held: bool) -> Accepted {
        Accepted { version: 1, config_file: self.config_file.to_string_lossy().into_owned(), settings, held }
    }

    fn accepted(&self) -> Result<Option<Accepted>> {
        let path = self.state_dir.join(ACCEPTED);
        let Ok(bytes) = fs::read(&path) else { return Ok(None) };
        let accepted: Accepted = serde_json::from_slice(&bytes).map_err(|error| {
            let path = path.display();
            Error::failed(format!("{path} is damaged ({error}). Check the config file, then delete {path}."))
        })?;
        Ok(Some(accepted).filter(|accepted| accepted.config_file == self.config_file.to_string_lossy()))
    }

    fn judge(&self, file: &Settings) -> Result<Accepted> {
        Ok(match self.accepted()? {
            Some(known)
                if !widening::list(&known.settings, file).is_empty()
                    && (known.held || self.saved_by_input()) =>
            {
                self.record(known.settings, true)
            }
            _ => self.record(file.clone(), false),
        })
    }

    fn accept(&self, accepted: &Accepted) -> Result<()> {
        if self.accepted()?.as_ref() == Some(accepted) {
            return Ok(());
        }
        replace_file(&self.state_dir.join(ACCEPTED), json!(accepted).to_string().as_bytes())
            .map_err(|error| self.unwritable(error))
    }

    /// The config is judged before every input, so a change still unjudged came after that input began.
    /// This uses the inode's change time, which no program can set.
    fn saved_by_input(&self) -> bool {
        let changed = |meta: io::Result<fs::Metadata>| {
            let meta = meta.ok()?;
            Some(
                SystemTime::UNIX_EPOCH
                    + Duration::new(meta.ctime().try_into().ok()?, meta.ctime_nsec().try_into().ok()?),
            )
        };
        let nearest = |path: &Path| changed(fs::metadata(path)).max(changed(fs::symlink_metadata(path)));
        let saved = self.config_file.ancestors().find_map(nearest);
        self.time_of(LAST_INPUT).is_some_and(|input| saved.is_none_or(|saved| saved <= input + AFTER_INPUT))
    }

    pub fn mark_input(&self) -> Result<()> {
        self.touch(LAST_INPUT)
    }

    /// Suspends every agent, on all of this user's desktops.
    pub fn suspend(&self) -> Result<()> {
        if !self.is_suspended() {
            self.touch(STOPPED)?;
            self.note(json!({ "event": "stop" }));
        }
        Ok(())
    }

    pub fn resume(&self) -> Result<()> {
        match fs::rename(self.state_dir.join(STOPPED), self.state_dir.join(RESUMED)) {
            Ok(()) => self.note(json!({ "event": "resume" })),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(self.unwritable(error)),
        }
        Ok(())
    }

    pub fn is_suspended(&self) -> bool {
        self.time_of(STOPPED).is_some()
    }

    /// Differs after each stop that has since been resumed.
    pub fn last_stop(&self) -> Option<SystemTime> {
        self.time_of(RESUMED)
    }

    fn time_of(&self, name: &str) -> Option<SystemTime> {
        fs::metadata(self.state_dir.join(name)).and_then(|meta| meta.modified()).ok()
    }

    fn touch(&self, name: &str) -> Result<()> {
        self.open(name)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .map_err(|error| self.unwritable(error))
    }

    fn lock(&self) -> io::Result<File> {
        let file = self.open("lock")?;
        file.lock()?;
        Ok(file)
    }

    /// Opens an owner-only state file for appending.
    fn open(&self, name: &str) -> io::Result<File> {
        let open = || File::options().append(true).create(true).mode(0o600).open(self.state_dir.join(name));
        open().or_else(|_| private_dir(&self.state_dir).and_then(|()| open()))
    }

    fn unwritable(&self, error: io::Error) -> Error {
        let folder = self.state_dir.display();
        Error::failed(format!(
            "Cannot write Deskhand's state in {folder}: {error}. Free some space, or fix the folder."
        ))
    }
}

/// Now, in RFC 3339 to the second.
pub fn timestamp() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

fn private_dir(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Writes a whole file or none of it, keeping its permissions.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    private_dir(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    if let Ok(meta) = fs::metadata(path) {
        file.as_file().set_permissions(meta.permissions())?;
        file.as_file().sync_data()?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

#[cfg(test)]
mod tests;
