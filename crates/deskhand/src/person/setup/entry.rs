//! The command that a host is to run, whatever the format of its file.

use deskhand_protocol::limits;

/// Hosts give up on a call sooner than an approval and a long action can take together.
pub const CALL_SECONDS: i64 = limits::TIMEOUT_SECONDS as i64 + 60;

pub const REMOTE: &str = "its deskhand entry names a remote server";

pub struct Entry {
    /// The absolute path of this program.
    pub program: String,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The person's own desktop, unless the entry already makes a private one.
    AsItIs,
    PrivateDesktop,
}

/// What must change in an entry's arguments. Flags that the person added there stay.
#[derive(Default)]
pub struct Changes {
    /// These go in front.
    pub before: Vec<String>,
    /// The position of the argument that names this program, which may have moved.
    pub program_at: Option<usize>,
    pub after: Vec<&'static str>,
}

impl Entry {
    pub fn changes(&self, present: &[String]) -> Result<Changes, String> {
        let mut changes = Changes::default();
        let has = |word: &str| present.iter().any(|own| own == word);
        match present.first().map(String::as_str) {
            None | Some("mcp") if self.place == Place::PrivateDesktop => {
                changes.before = vec!["desktop".into(), "--".into(), self.program.clone()];
            }
            None | Some("mcp") => {}
            Some("desktop") if let Some(at) = present.windows(2).position(runs_mcp) => {
                changes.program_at = Some(at)
            }
            Some(_) => return Err("its deskhand entry runs something other than `deskhand mcp`".into()),
        }
        if !has("mcp") {
            changes.after.push("mcp");
        }
        // On a private desktop, no window of the host can take the focus.
        if self.place == Place::AsItIs && changes.program_at.is_none() && !has("--reactivate") {
            changes.after.push("--reactivate");
        }
        Ok(changes)
    }
}

fn runs_mcp(words: &[String]) -> bool {
    matches!(words, [program, verb] if program.contains("deskhand") && verb == "mcp")
}
