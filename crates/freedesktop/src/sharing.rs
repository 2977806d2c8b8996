//! Finds the windows that show other apps because a browser is sharing the screen, or offers to.
//!
//! Chromium draws its picker inside the browser's window, and Firefox's picker takes its keys from there.
//! A page may also show what is being shared. So every window of that browser counts, for as long as it
//! lasts. The signs are what the browser does, which is the same in every language and needs no
//! accessibility tree.

use std::collections::HashMap;

use deskhand_core::Budget;
use deskhand_core::platform::{Process, Scene, Surface};
use deskhand_protocol::WindowId;
use parking_lot::Mutex;

use crate::portal;
use crate::threads::Threads;

/// Every app that is built on Chromium has this thread, Electron's included.
const CHROMIUM: &str = "Chrome_IOThread";
const FIREFOX: &str = "IPC I/O Parent";
/// Chromium runs the first while its picker is open, and the second while it shares a window or the
/// screen. Firefox runs the third while it previews or shares one.
const CAPTURING: [&str; 3] = ["DesktopMediaLis", "desktopCaptureT", "DesktopCapture"];

#[derive(Default)]
pub struct Browsers {
    /// Each process that has a surface. Only a browser's threads are read more than once.
    processes: Mutex<HashMap<Process, Option<Threads>>>,
}

impl Browsers {
    /// The browsers that are capturing, and the others that are Firefox.
    pub fn capturing(&self, scene: &Scene) -> (Vec<Process>, Vec<Process>) {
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
}

/// The surfaces of the browsers that are `sharing`, and those of a portal that offers to share.
pub fn surfaces(scene: &Scene, sharing: &[Process], budget: &Budget) -> Vec<WindowId> {
    let shows_other_apps = |surface: &&Surface| {
        let program = &surface.program;
        program.process.is_some_and(|process| sharing.contains(&process))
            || program.executable.as_ref().is_some_and(|path| portal::may_show_other_apps(path, budget))
    };
    scene.surfaces.iter().filter(shows_other_apps).map(|surface| surface.id).collect()
}
