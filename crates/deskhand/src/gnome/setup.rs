//! `deskhand setup gnome`: installs the extension, switches it on, and says whether a log-out is needed.

use std::process::Command;

use deskhand_client::DesktopId;
use deskhand_core::Budget;
use deskhand_gnome::extension::{self, State};
use deskhand_protocol::text::printable;
use deskhand_protocol::{Error, Result};

use super::files::{self, Files};
use super::settings::{self, ALLOW_EXTENSIONS, Switch};
use super::shell::{self, Loading};
use super::situation::{self, LOG_OUT};
use crate::timing::SHELL_DEADLINE;

/// Returns what to tell the person.
pub fn set_up() -> Result<String> {
    check_shell()?;
    // Settings that cannot be used are found before anything is written.
    settings::find()?;
    let before = files::find();
    if before != Files::Current {
        files::install()?;
    }
    settings::switch_on()?;
    let done = match before {
        Files::Missing => "Installed Deskhand's Shell extension in",
        Files::Different => "Updated Deskhand's Shell extension in",
        Files::Current => "Deskhand's Shell extension is up to date in",
    };
    let done = format!("{done} {}.", printable(&files::folder()?.display().to_string()));
    match next_step(before) {
        Ok(next) => Ok(format!("{done}\n{next}\n")),
        Err(error) => Err(Error::failed(format!("{done} {}", error.message))),
    }
}

fn check_shell() -> Result<()> {
    let output = Command::new("gnome-shell").arg("--version").output().map_err(|cause| {
        Error::failed(format!(
            "GNOME Shell cannot be run here: {cause}. X11 needs no extension. On another Wayland desktop, run \
             `deskhand desktop -- COMMAND` for a private one."
        ))
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let refusal = printed.split_whitespace().last().and_then(situation::too_old);
    refusal.map_or(Ok(()), |refusal| Err(Error::failed(refusal)))
}

fn next_step(before: Files) -> Result<String> {
    if settings::find()? == Switch::AllOff {
        return Err(Error::failed(format!(
            "But GNOME's extensions are all switched off. Run `{ALLOW_EXTENSIONS}`, which also starts any others \
             that you have enabled, and then `deskhand doctor`."
        )));
    }
    let (Ok(DesktopId::Wayland(display)), Some(shell)) = (DesktopId::detect(), shell::find()) else {
        return Ok("It starts when you next log in to GNOME on Wayland.".into());
    };
    if before != Files::Current || shell.extension == Loading::NotFound {
        return Ok(format!("{LOG_OUT} Then `deskhand doctor` checks the rest."));
    }
    // The Shell starts an extension that it knows as soon as that is switched on.
    let answer = || Ok(Some(extension::probe(&display)).filter(|state| !matches!(state, State::Absent)));
    match Budget::of(SHELL_DEADLINE).poll(answer).unwrap_or(State::Absent) {
        State::Ready { .. } => Ok("It is running, so you need not log out.".into()),
        state => Err(super::why_not(state)),
    }
}
