//! Finds the windows that show other apps because a browser is sharing the screen, or offers to.
//!
//! Chromium draws its picker inside the browser's window, and Firefox's picker takes its keys from there.
//! A page may also show what is being shared. So every window of that browser counts, for as long as it
//! lasts. The signs are what the browser does, which is the same in every language and needs no
//! accessibility tree.

use std::collections::HashMap;
use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Process, Scene, Surface};
use deskhand_freedesktop::portal;
use deskhand_protocol::WindowId;
use parking_lot::Mutex;

use crate::connection::{Connection, pid_in, xid};
use crate::fault::Result;
use crate::record::Recorder;
use crate::threads::Threads;

/// Every app that is built on Chromium has this thread, Electron's included.
const CHROMIUM: &str = "Chrome_IOThread";
const FIREFOX: &str = "IPC I/O Parent";
/// Chromium runs the first while its picker is open, and the second while it shares a window or the
/// screen. Firefox runs the third while it previews or shares one.
const CAPTURING: [&str; 3] = ["DesktopMediaLis", "desktopCaptureT", "DesktopCapture"];

pub struct ScreenSharing {
    connection: Arc<Connection>,
    recorder: Arc<Recorder>,
    /// Each process that has a surface. Only a browser's threads are read more than once.
    processes: Mutex<HashMap<Process, Option<Threads>>>,
}

impl ScreenSharing {
    pub fn new(connection: Arc<Connection>, recorder: Arc<Recorder>) -> Self {
        Self { connection, recorder, processes: Mutex::default() }
    }

    /// The surfaces that may show other apps now. `panels` are the popups that are panels of controls.
    pub fn surfaces(&self, scene: &Scene, panels: &[WindowId], budget: &Budget) -> Result<Vec<WindowId>> {
        let (mut sharing, firefoxes) = self.read_threads(scene);
        for firefox in firefoxes {
            let own: Vec<_> =
                scene.surfaces.iter().filter(|each| each.program.process == Some(firefox)).collect();
            if own.iter().any(|each| panels.contains(&each.id))
                && self.has_listed_windows(firefox, &own, budget)?
            {
                sharing.push(firefox);
            }
        }
        let shows_other_apps = |surface: &&Surface| {
            let program = &surface.program;
            program.process.is_some_and(|process| sharing.contains(&process))
                || program.executable.as_ref().is_some_and(|path| portal::may_show_other_apps(path, budget))
        };
        Ok(scene.surfaces.iter().filter(shows_other_apps).map(|surface| surface.id).collect())
    }

    /// The browsers that are capturing, and the others that are Firefox.
    fn read_threads(&self, scene: &Scene) -> (Vec<Process>, Vec<Process>) {
        let mut known = self.processes.lock();
        let mut old = std::mem::take(&mut *known);
        let (mut capturing, mut firefoxes) = (Vec::new(), Vec::new());
        for process in scene.surfaces.iter().filter_map(|surface| surface.program.process) {
            known.entry(process).or_insert_with(|| {
                let mut threads = old.remove(&process).unwrap_or_else(|| Some(Threads::default()))?;
                threads.refresh(process.pid);
                if threads.has_any(&CAPTURING) {
                    capturing.push(process);
                } else if threads.has_any(&[FIREFOX]) {
                    firefoxes.push(process);
                } else if !threads.has_any(&[CHROMIUM]) {
                    return None;
                }
                Some(threads)
            });
        }
        (capturing, firefoxes)
    }

    /// Firefox's picker is a panel that names all windows before it previews any. Firefox lists them on a
    /// second connection, which it keeps while the page that asked is open. Any panel may be the picker then.
    fn has_listed_windows(&self, process: Process, own: &[&Surface], budget: &Budget) -> Result<bool> {
        let Some(ledger) = self.recorder.current_ledger(budget)? else { return Ok(false) };
        let client_of = |surface: &&Surface| self.connection.client_of(xid(surface));
        let listers: Vec<_> = ledger.lock().window_listers.iter().copied().collect();
        let others =
            listers.into_iter().filter(|lister| !own.iter().map(client_of).any(|client| client == *lister));
        for asked in others.map(|lister| self.connection.ask_pid(lister)).collect::<Result<Vec<_>>>()? {
            if pid_in(self.connection.try_reply(asked, budget)?) == Some(process.pid) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
