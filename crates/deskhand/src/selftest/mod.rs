//! `deskhand selftest`: one scenario that tries capture, trees and every kind of input on this desktop. Input is judged
//! by the file that the editor saves.
//!
//! One run must explain any failure. So every row runs whatever failed before it, in a new note if need be, and
//! the folder always gets the OS's version, the logs and the report. On a Mac it also gets a recording.

mod checks;
mod editor;
#[cfg(target_os = "macos")]
mod mac;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use deskhand_protocol::Result;

use self::editor::Editor;
use self::report::Report;
use crate::trial::{self, Evidence, Venue};

pub fn run(options: trial::Options) -> Result<ExitCode> {
    trial::run("selftest", options, Evidence::Kept, venue()?, run_rows)
}

/// A private desktop is an X11 one, and would say nothing of GNOME's back end.
fn venue() -> Result<Venue> {
    #[cfg(target_os = "linux")]
    if let Ok(deskhand_client::DesktopId::Wayland(display)) = deskhand_client::DesktopId::detect()
        && crate::gnome::is_running()
    {
        return crate::gnome::check(&display).map(|_| Venue::Own);
    }
    Ok(Venue::USUAL)
}

fn run_rows(out: PathBuf) -> Result<()> {
    let mut report = Report::new(out.clone())?;
    #[cfg(target_os = "macos")]
    mac::report_primitives(&mut report)?;
    let mut editor = Editor::new(out);
    editor.check_alone()?;
    #[cfg(target_os = "macos")]
    let rows = checks::ALL.iter().chain(mac::ROWS);
    #[cfg(not(target_os = "macos"))]
    let rows = checks::ALL.iter();
    for row in rows {
        let started = Instant::now();
        let prepared = row.note.map_or(Ok(()), |text| editor.require_note(&text()));
        let result = prepared.and_then(|()| (row.check)(&mut editor));
        if result.is_err() && row.note.is_some() {
            // Nobody knows what the note holds now, or what is open over it.
            editor.abandon_note();
        }
        report.add(row.name, started.elapsed(), &result)?;
        report.save_view(row.name, &result, editor.take_last_view())?;
    }
    editor.end_started_apps();
    report.finish()
}
