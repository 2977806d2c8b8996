//! Whose each window is.
//!
//! A file panel is two windows. A service draws one, and the app has another in the same place, which shows
//! the service's pixels. A scene has only the app's, and counts the service's other windows as the app's too.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use deskhand_core::platform::{Process, Program};

use crate::apps::{Apps, is_app};
use crate::programs;
use crate::raw::{Bundle, System};
use crate::window_list::{WindowRecord, overlap};

/// The two windows of a panel may differ by a border, or while the panel changes its size.
const SAME_PLACE: f64 = 0.8;
/// Without the system's word on whose service it is, the windows must match all but exactly.
const EXACT_PLACE: f64 = 0.98;

/// Programs by pid, kept for as long as the process is the same.
#[derive(Default)]
pub struct Programs {
    apps: Arc<Apps>,
    by_pid: HashMap<u32, Arc<Program>>,
}

impl Programs {
    pub fn new(apps: Arc<Apps>) -> Self {
        Self { apps, by_pid: HashMap::new() }
    }

    pub fn get(&mut self, system: &dyn System, pid: u32) -> Arc<Program> {
        let process = Some(Process { pid, started: system.start_time(pid).unwrap_or(0) });
        if let Some(program) = self.by_pid.get(&pid).filter(|program| program.process == process) {
            return program.clone();
        }
        let executable = system.executable(pid);
        // A program that a terminal starts can be registered as that terminal, and must not share its grant.
        let is_bundled =
            |path: &Path| path.ancestors().any(|folder| folder.ends_with("Contents") || is_app(folder));
        let bundle =
            if executable.as_deref().is_none_or(is_bundled) { system.running_app(pid) } else { None };
        let bundle = bundle.unwrap_or_default();
        // A program without a bundle goes by its file's name.
        let file_name =
            executable.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().into());
        let bundle = Bundle { name: bundle.name.or(file_name), ..bundle };
        let program =
            Arc::new(Program { app: self.apps.identify(system, &bundle, pid), process, executable });
        self.by_pid.insert(pid, program.clone());
        program
    }

    /// Launch Services learns of a new app a moment late, so one without a bundle id is looked up again.
    pub fn keep_only(&mut self, pids: &HashSet<u32>) {
        self.by_pid.retain(|pid, program| pids.contains(pid) && program.app.bundle_id.is_some());
    }
}

pub struct Owner {
    /// The program that the process's windows are shown as.
    pub program: Arc<Program>,
    /// Whether the process is a panel service that works for that program.
    pub is_panel_service: bool,
}

/// The owners of one scene's windows.
#[derive(Default)]
pub struct Owners {
    pub by_pid: HashMap<u32, Owner>,
    /// A panel's window in its service, and the app's window that shows it.
    shown_as: HashMap<u32, u32>,
}

impl Owners {
    pub fn read(system: &dyn System, programs: &mut Programs, windows: &[WindowRecord]) -> Self {
        let mut owners = Self::default();
        for pid in windows.iter().map(|window| window.pid).collect::<HashSet<_>>() {
            let own = programs.get(system, pid);
            let is_service = own.executable.as_deref().is_some_and(programs::is_panel_service);
            let host = if is_service { panel_host(system, pid, windows) } else { None };
            let Some(host) = host else {
                owners.by_pid.insert(pid, Owner { program: own, is_panel_service: false });
                continue;
            };
            for panel in windows.iter().filter(|window| window.pid == pid) {
                let in_its_place = same_place(panel, windows, SAME_PLACE).filter(|other| other.pid == host);
                let nearest = in_its_place.max_by(|a, b| {
                    overlap(a.bounds, panel.bounds).total_cmp(&overlap(b.bounds, panel.bounds))
                });
                owners.shown_as.extend(nearest.map(|shown| (panel.id, shown.id)));
            }
            owners.by_pid.insert(pid, Owner { program: programs.get(system, host), is_panel_service: true });
        }
        owners
    }

    /// The window of the scene that a window of the window server is shown as.
    pub fn shown_as(&self, id: u32) -> u32 {
        self.shown_as.get(&id).copied().unwrap_or(id)
    }

    /// The app that a process works for, which is mostly the process itself.
    pub fn app_of(&self, pid: u32) -> u32 {
        self.by_pid.get(&pid).and_then(|owner| owner.program.app.pid).unwrap_or(pid)
    }

    pub fn shows_panel(&self, id: u32) -> bool {
        self.shown_as.values().any(|shown| *shown == id)
    }
}

/// The app that a panel service works for: the only one with a window in the very place of the panel, or
/// else the one whose permissions the service has.
fn panel_host(system: &dyn System, service: u32, windows: &[WindowRecord]) -> Option<u32> {
    let panels = windows.iter().filter(|window| window.pid == service);
    let in_place = panels.flat_map(|panel| same_place(panel, windows, EXACT_PLACE));
    let candidates: HashSet<_> = in_place.map(|other| other.pid).collect();
    match Vec::from_iter(candidates)[..] {
        [only] => Some(only),
        _ => system.responsible(service).filter(|host| *host != service),
    }
}

/// Other processes' windows that lie where a panel does.
fn same_place<'a>(
    panel: &'a WindowRecord,
    windows: &'a [WindowRecord],
    least: f64,
) -> impl Iterator<Item = &'a WindowRecord> {
    windows.iter().filter(move |other| {
        panel.on_screen
            && other.on_screen
            && other.pid != panel.pid
            && overlap(panel.bounds, other.bounds) >= least
    })
}
