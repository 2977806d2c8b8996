//! Finds the windows that show other apps. Only X11 shows us that Firefox has listed all windows for its picker.

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Process, Scene, Surface};
use deskhand_freedesktop::sharing::{self, Browsers};
use deskhand_protocol::WindowId;

use crate::connection::{Connection, pid_in, xid};
use crate::fault::Result;
use crate::record::Recorder;

pub struct ScreenSharing {
    connection: Arc<Connection>,
    recorder: Arc<Recorder>,
    browsers: Browsers,
}

impl ScreenSharing {
    pub fn new(connection: Arc<Connection>, recorder: Arc<Recorder>) -> Self {
        Self { connection, recorder, browsers: Browsers::default() }
    }

    /// The surfaces that may show other apps now. `panels` are the popups that are panels of controls.
    pub fn surfaces(&self, scene: &Scene, panels: &[WindowId], budget: &Budget) -> Result<Vec<WindowId>> {
        let (mut sharing, firefoxes) = self.browsers.capturing(scene);
        for firefox in firefoxes {
            let own: Vec<_> =
                scene.surfaces.iter().filter(|each| each.program.process == Some(firefox)).collect();
            if own.iter().any(|each| panels.contains(&each.id))
                && self.has_listed_windows(firefox, &own, budget)?
            {
                sharing.push(firefox);
            }
        }
        Ok(sharing::surfaces(scene, &sharing, budget))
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
