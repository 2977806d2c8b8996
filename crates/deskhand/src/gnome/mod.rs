//! Getting Deskhand's extension into GNOME Shell, and saying which step is missing where it does not answer.
//!
//! `files` and `settings` read and change what the Shell loads at log-in, and `shell` asks the one that runs. What they
//! find is a [`Situation`], which names the next step. `setup` is the command that takes those steps.

mod files;
mod settings;
mod setup;
mod shell;
mod situation;

use deskhand_gnome::extension::{self, State};
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Code, Error, Result};

pub use setup::set_up;
use situation::Situation;

/// Why a Wayland session cannot be served, whose extension is in this state, and what to do about it.
pub fn why_not(state: State) -> Error {
    Error::new(Code::Disabled, Situation::find(&state).advice())
}

/// Whether this session has a GNOME Shell.
pub fn is_running() -> bool {
    shell::find().is_some()
}

/// Describes the extension of this Wayland display, if it answers.
pub fn check(display: &str) -> Result<String> {
    match extension::probe(display) {
        State::Ready { shell } => {
            let update = match files::find() {
                files::Files::Current => "",
                _ => " Its files are not this version's: `deskhand setup gnome` replaces them.",
            };
            Ok(format!("Deskhand's extension answers in GNOME Shell {}.{update}", excerpt(&shell, 40)))
        }
        state => Err(why_not(state)),
    }
}
