//! The audit log: one JSON object a line, owner-only and rotated.

use std::fs;
use std::io::{self, Write};

use deskhand_protocol::Result;
use serde_json::{Value, json};

use super::Store;

const NAME: &str = "audit.jsonl";
const ROTATE_AT: u64 = 8 << 20;
const OLD_FILES: u32 = 4;

impl Store {
    /// Appends an object, with the format's version and the time.
    pub fn audit(&self, entry: Value) -> Result<()> {
        let mut line = json!({ "version": 1, "at": crate::timestamp() });
        for (key, value) in entry.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            line[key] = value.clone();
        }
        // The escapes that `printable` adds inside strings are JSON's own.
        let line = deskhand_protocol::text::printable(&line.to_string()) + "\n";
        self.append(line.as_bytes()).map_err(|error| self.unwritable(error))
    }

    /// Records what the person did. A full disk must not keep them from stopping or revoking.
    pub fn note(&self, entry: Value) {
        let _ = self.audit(entry);
    }

    fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut file = self.open(NAME)?;
        file.lock()?;
        let length = file.metadata()?.len();
        if let Err(error) = file.write_all(line) {
            // Half a line would spoil the next one too.
            let _ = file.set_len(length);
            return Err(error);
        }
        let current = self.state_dir.join(NAME);
        if length >= ROTATE_AT && fs::metadata(&current)?.len() >= ROTATE_AT {
            let old = |age: u32| self.state_dir.join(format!("{NAME}.{age}"));
            for age in (1..OLD_FILES).rev().filter(|age| old(*age).exists()) {
                fs::rename(old(age), old(age + 1))?;
            }
            fs::rename(&current, old(1))?;
            self.open(NAME)?;
        }
        Ok(())
    }
}
