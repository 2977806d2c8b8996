//! The desktop as a scene. One is made before every chunk of input, so in the steady state it takes one
//! list of the windows on screen and two accessibility messages.

mod focus;
mod hit;
mod kinds;
mod list;
mod menu_bar;
mod programs;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_core::platform::{Handle, Program, Scene, Surface, SurfaceKind};
use deskhand_protocol::{Code, Error, Result};
use parking_lot::Mutex;

use self::focus::Claim;
pub use self::hit::recipient;
use self::kinds::Facts;
pub use self::list::WindowRecord;
use self::list::layer;
use self::menu_bar::{MenuBar, is_apple_menu, is_part_of_bar};
use self::programs::Programs;
use self::survey::{Known, Survey};
use crate::ax::names::{attribute, role};
use crate::ax::{Ax, Fault};

/// How long a scene waits for any one app, and for one that has just failed to answer.
const PATIENCE: Duration = Duration::from_millis(100);
const LOST_PATIENCE: Duration = Duration::from_millis(25);
const STALL_MEMORY: Duration = Duration::from_secs(2);
/// How long the background is kept while the screen shows the same windows.
const BACKGROUND_LIFE: Duration = Duration::from_millis(500);

/// What is slow to read, and cannot receive input.
struct Background {
    read: Instant,
    /// The front app and the windows on screen at that time.
    under: (Option<u32>, HashSet<u32>),
    off_screen: Vec<WindowRecord>,
    apps: Vec<u32>,
}

/// What is remembered from one scene to the next.
#[derive(Default)]
pub struct Desktop {
    background: Option<Background>,
    programs: Programs,
    surveys: HashMap<u32, Survey>,
    stalls: HashMap<u32, Instant>,
    menu_bar: Option<MenuBar>,
    /// A file panel's window in its service, and the app's window that shows it.
    twins: HashMap<u32, u32>,
}

/// The program that each pid's windows are shown as, and whether it is standing in for a panel service.
type Owners = HashMap<u32, (Arc<Program>, bool)>;

/// A window has no root if its app was too busy to say, as it is while it opens a sheet. So the app is
/// waited for, without the lock that every other call needs, and asked again.
pub fn insist_on_root(desktop: &Mutex<Desktop>, ax: &Ax<'_>, surface: &Surface) -> Result<Option<Handle>> {
    let root = desktop.lock().root(surface);
    let (None, SurfaceKind::Window, Some(pid)) = (&root, surface.kind, surface.program.app.pid) else {
        return Ok(root);
    };
    if let Err(fault @ (Fault::Busy | Fault::Late)) =
        ax.get(&ax.system.application(pid), attribute::FRONTMOST)
    {
        return ax.budget.check().and(Err(fault.into()));
    }
    let mut desktop = desktop.lock();
    desktop.forgive(pid);
    desktop.scene(ax).map(|_| desktop.root(surface))
}

impl Desktop {
    pub fn scene(&mut self, ax: &Ax<'_>) -> Result<Scene> {
        let mut displays = ax.system.displays();
        if displays.is_empty() {
            return Err(Error::new(Code::Disabled, "No display is awake. Ask the person to wake the Mac."));
        }
        // The main display has the origin.
        displays.sort_by_key(|display| (display.bounds.x, display.bounds.y) != (0.0, 0.0));
        let front = ax.system.frontmost().filter(|pid| *pid != std::process::id());
        let (mut windows, apps, is_fresh) = self.windows(ax, front);
        let owners = self.owners(ax, &windows);
        windows.retain(|window| !self.twins.contains_key(&window.id));
        let claim = front.and_then(|pid| self.claim(ax, pid)).unwrap_or_default();
        self.survey(ax, &windows, &owners, &apps);

        self.menu_bar.take_if(|bar| Some(bar.pid) != front);
        let to_measure = claim.menu_bar.as_ref().filter(|_| is_fresh || self.menu_bar.is_none());
        let menu_bar = front.and_then(|pid| self.menu_bar(ax, pid, to_measure, &windows));
        let mut surfaces = self.surfaces(&windows, &owners, front, menu_bar.as_ref());
        // After the windows, none of which it overlaps, so that their elements are listed first.
        surfaces.extend(menu_bar);
        let has_window = |pid: &&u32| {
            surfaces
                .iter()
                .any(|each| each.kind == SurfaceKind::Window && each.program.app.pid == Some(**pid))
        };
        let windowless = apps
            .iter()
            .filter(|pid| !has_window(pid))
            .map(|pid| self.programs.get(ax.system, *pid))
            .collect();
        let mut scene = Scene { displays, surfaces, windowless, ..Scene::default() };
        scene.focused = front.and_then(|pid| self.focus(ax, &scene, pid, &claim, &windows, &owners));
        // Whatever went unasked for want of time would make the scene wrong.
        ax.budget.check().map(|()| scene)
    }

    /// The element at the top of a surface's tree.
    pub fn root(&self, surface: &Surface) -> Option<Handle> {
        match &self.menu_bar {
            Some(bar) if surface.id == menu_bar::id(bar.pid) => Some(bar.element.clone()),
            _ => self
                .known(surface.id.try_into().ok()?)
                .filter(|known| !known.nested)
                .map(|known| known.element.clone()),
        }
    }

    pub fn all_roots(&self) -> Vec<Handle> {
        self.surveys
            .values()
            .flat_map(|survey| survey.known.values())
            .filter(|known| !known.nested)
            .map(|known| known.element.clone())
            .collect()
    }

    /// The open menus of an app that no agent may use. It has no focus until they are closed.
    pub fn withheld_menus(&self, pid: u32) -> Vec<Handle> {
        let known = self.surveys.get(&pid).into_iter().flat_map(|survey| survey.known.values());
        known.filter(|known| known.withheld).map(|known| known.element.clone()).collect()
    }

    /// The window of the scene that a window of the window server is shown as.
    pub fn stands_for(&self, id: u32) -> u32 {
        self.twins.get(&id).copied().unwrap_or(id)
    }

    fn known(&self, id: u32) -> Option<&Known> {
        self.surveys.values().find_map(|survey| survey.known.get(&id))
    }

    /// A hung app costs one scene its full patience, and those that follow little.
    fn patiently<T>(
        &mut self,
        ax: &Ax<'_>,
        pid: u32,
        ask: impl FnOnce(&Ax<'_>) -> Result<T, Fault>,
    ) -> Option<T> {
        self.stalls.retain(|_, since| since.elapsed() < STALL_MEMORY);
        let result = ask(&ax.within(if self.stalls.contains_key(&pid) { LOST_PATIENCE } else { PATIENCE }));
        if matches!(result, Err(Fault::Busy)) {
            self.stalls.entry(pid).or_insert_with(Instant::now);
        }
        result.ok()
    }

    fn claim(&mut self, ax: &Ax<'_>, pid: u32) -> Option<Claim> {
        let claim = self.patiently(ax, pid, |ax| Claim::read(ax, pid))?;
        if self.stalls.contains_key(&pid) {
            self.forgive(pid);
        }
        Some(claim)
    }

    /// The app answers again, so what it failed to say can be asked at once.
    fn forgive(&mut self, pid: u32) {
        self.stalls.remove(&pid);
        self.surveys.get_mut(&pid).into_iter().for_each(Survey::hurry);
    }

    /// All windows, those on screen first; the apps in the Dock; and whether the background was read anew.
    fn windows(&mut self, ax: &Ax<'_>, front: Option<u32>) -> (Vec<WindowRecord>, Vec<u32>, bool) {
        // Accessibility calls on this process would run inside AppKit, on the wrong thread.
        let is_real = |window: &WindowRecord| !window.is_phantom() && window.pid != std::process::id();
        let mut windows = WindowRecord::list(ax.system, true);
        windows.retain(is_real);
        let under = (front, windows.iter().map(|window| window.id).collect::<HashSet<_>>());
        self.background.take_if(|old| old.under != under || old.read.elapsed() > BACKGROUND_LIFE);
        let is_fresh = self.background.is_none();
        let background = self.background.get_or_insert_with(|| {
            let (mut off_screen, apps) = (WindowRecord::list(ax.system, false), ax.system.regular_apps());
            // One that came on screen between the two lists is left for the next scene.
            off_screen.retain(|window| {
                is_real(window)
                    && !window.on_screen
                    && window.layer < layer::DOCK
                    && !under.1.contains(&window.id)
                    && apps.contains(&window.pid)
            });
            self.programs
                .keep(&windows.iter().map(|window| window.pid).chain(apps.iter().copied()).collect());
            Background { read: Instant::now(), under, off_screen, apps }
        });
        windows.extend_from_slice(&background.off_screen);
        (windows, background.apps.clone(), is_fresh)
    }

    fn owners(&mut self, ax: &Ax<'_>, windows: &[WindowRecord]) -> Owners {
        self.twins.clear();
        let mut owners = Owners::new();
        for pid in windows.iter().map(|window| window.pid).collect::<HashSet<_>>() {
            let program = self.programs.get(ax.system, pid);
            let host = programs::is_panel_service(&program)
                .then(|| programs::panel_host(ax.system, pid, windows))
                .flatten();
            if let Some(host) = host {
                let twins = programs::twins(pid, windows).filter(|(_, twin)| twin.pid == host);
                self.twins.extend(twins.map(|(panel, twin)| (panel.id, twin.id)));
            }
            owners.insert(
                pid,
                (host.map_or(program, |host| self.programs.get(ax.system, host)), host.is_some()),
            );
        }
        owners
    }

    fn survey(&mut self, ax: &Ax<'_>, windows: &[WindowRecord], owners: &Owners, apps: &[u32]) {
        let mut surveys = std::mem::take(&mut self.surveys);
        for (&pid, (program, _)) in owners {
            let is_of_interest = |window: &&WindowRecord| {
                !window.is_restless() || apps.contains(&pid) && window.bounds.height > 100.0
            };
            let own: Vec<_> =
                windows.iter().filter(|window| window.pid == pid).filter(is_of_interest).collect();
            if !own.is_empty() && !programs::is_shell(program) {
                let mut survey = surveys.remove(&pid).unwrap_or_default();
                self.patiently(ax, pid, |ax| survey.update(ax, pid, &own));
                self.surveys.insert(pid, survey);
            }
        }
    }

    /// Back to front, since what a window is depends on what lies behind it.
    fn surfaces(
        &self,
        windows: &[WindowRecord],
        owners: &Owners,
        front: Option<u32>,
        menu_bar: Option<&Surface>,
    ) -> Vec<Surface> {
        let mut surfaces: Vec<Surface> = Vec::new();
        for record in windows.iter().rev() {
            let Some((program, hosted)) = owners.get(&record.pid) else { continue };
            let known = self.surveys.get(&record.pid).and_then(|survey| survey.known.get(&record.id));
            let is_menu_bar = (programs::is_shell(program) || program.app.pid == front)
                && menu_bar.is_some_and(|bar| is_part_of_bar(record, bar.bounds));
            if is_menu_bar || !record.on_screen && known.is_none_or(|known| known.role != role::WINDOW) {
                continue;
            }
            let is_sibling = |other: &&Surface| {
                other.kind == SurfaceKind::Window && other.on_screen && other.program == *program
            };
            let behind: Vec<_> = surfaces.iter().rev().filter(is_sibling).collect();
            let facts =
                Facts { record, known, in_front: program.app.pid == front, hosted: *hosted, behind: &behind };
            let is_systems =
                programs::is_shell(program) || menu_bar.is_some_and(|bar| is_apple_menu(record, bar.bounds));
            let (kind, parent) =
                if is_systems { (SurfaceKind::Shell, None) } else { kinds::classify(&facts) };
            let WindowRecord { id, ref title, bounds, on_screen, .. } = *record;
            surfaces.push(Surface {
                id: id.into(),
                kind,
                program: program.clone(),
                parent,
                title: title.clone(),
                bounds,
                on_screen,
                shows_other_apps: false,
            });
        }
        surfaces.reverse();
        surfaces
    }
}
