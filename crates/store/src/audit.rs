//! The audit log: one JSON object a line, owner-only and rotated. Its seal holds the stamps of all its files as
//! Deskhand left them, so a change by another program shows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use deskhand_protocol::person::AlertKind;
use deskhand_protocol::text;
use serde_json::{Value, json};

use crate::files::{self, Stamp};

const NAME: &str = "audit.jsonl";
const SEAL: &str = "audit.seal";
const ROTATE_AT: u64 = 8 << 20;
const OLD_FILES: u32 = 4;

pub struct AuditLog {
    folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Integrity {
    Intact,
    /// Another program has written, moved or removed one of the log's files. The log itself now says so.
    Changed,
}

/// Now, in RFC 3339 to the second.
pub fn timestamp() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

impl AuditLog {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Appends an object, after checking the seal.
    pub fn append_checked(&self, entry: &Value) -> (Integrity, io::Result<()>) {
        let seal = match self.lock_seal() {
            Ok(seal) => seal,
            Err(error) => return (Integrity::Intact, Err(error)),
        };
        let integrity = self.check(&seal);
        (integrity, self.write_line(entry).and(self.reseal(&seal)))
    }

    /// Appends an object, and takes the files as they are.
    pub fn append(&self, entry: &Value) -> io::Result<()> {
        let seal = self.lock_seal()?;
        self.write_line(entry).and(self.reseal(&seal))
    }

    pub fn note_alert(&self, kind: AlertKind) {
        log_failure(self.append(&alert_entry(kind)));
    }

    /// Checks the seal. Each change is reported once.
    pub fn verify(&self) -> Integrity {
        let Ok(seal) = self.lock_seal() else { return Integrity::Intact };
        let integrity = self.check(&seal);
        if integrity == Integrity::Changed {
            log_failure(self.reseal(&seal));
        }
        integrity
    }

    /// Seals the files as they are, for a log that no agent can have changed yet.
    pub fn accept_as_it_is(&self) {
        log_failure(self.lock_seal().and_then(|seal| self.reseal(&seal)));
    }

    fn lock_seal(&self) -> io::Result<File> {
        files::open_locked(&self.folder.join(SEAL))
    }

    fn check(&self, seal: &File) -> Integrity {
        if files::read_bounded(seal).is_ok_and(|sealed| sealed == self.stamps()) {
            return Integrity::Intact;
        }
        // What the other program left may end in the middle of a line.
        log_failure(
            self.end_last_line().and_then(|()| self.write_line(&alert_entry(AlertKind::AuditLogChanged))),
        );
        Integrity::Changed
    }

    fn reseal(&self, seal: &File) -> io::Result<()> {
        files::overwrite(seal, &self.stamps())
    }

    fn stamps(&self) -> Vec<u8> {
        let stamps: Vec<_> = (0..=OLD_FILES).map(|age| Stamp::of(&self.file(age))).collect();
        serde_json::to_vec(&stamps).unwrap_or_default()
    }

    fn file(&self, age: u32) -> PathBuf {
        match age {
            0 => self.folder.join(NAME),
            _ => self.folder.join(format!("{NAME}.{age}")),
        }
    }

    fn open(&self) -> io::Result<File> {
        files::open_private(&self.file(0), File::options().read(true).append(true))
    }

    fn end_last_line(&self) -> io::Result<()> {
        let mut file = self.open()?;
        let Some(last) = file.metadata()?.len().checked_sub(1) else { return Ok(()) };
        let mut byte = [0];
        std::os::unix::fs::FileExt::read_exact_at(&file, &mut byte, last)?;
        if byte == *b"\n" { Ok(()) } else { file.write_all(b"\n") }
    }

    fn write_line(&self, entry: &Value) -> io::Result<()> {
        let mut line = json!({ "version": 1, "at": timestamp() });
        for (key, value) in entry.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            line[key] = value.clone();
        }
        // The escapes that `printable` adds inside strings are JSON's own.
        let line = text::printable(&line.to_string()) + "\n";
        let mut file = self.open()?;
        let length = file.metadata()?.len();
        if let Err(error) = file.write_all(line.as_bytes()) {
            // Half a line would spoil the next one too.
            log_failure(file.set_len(length));
            return Err(error);
        }
        if length >= ROTATE_AT {
            self.rotate()?;
        }
        Ok(())
    }

    fn rotate(&self) -> io::Result<()> {
        for age in (0..OLD_FILES).rev().filter(|age| self.file(*age).exists()) {
            fs::rename(self.file(age), self.file(age + 1))?;
        }
        self.open().map(drop)
    }
}

fn alert_entry(kind: AlertKind) -> Value {
    json!({ "event": "alert", "kind": kind })
}

fn log_failure(result: io::Result<()>) {
    if let Err(error) = result {
        tracing::debug!(%error, "the audit log could not be written");
    }
}
