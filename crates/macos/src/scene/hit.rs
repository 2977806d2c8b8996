//! Which surface a click would reach. Rectangles cannot tell: the Dock, the Screenshot tool and screen
//! dimmers keep windows over the whole display, and the list does not say that clicks pass through them.

use std::collections::HashSet;

use deskhand_core::platform::{Scene, Surface, SurfaceKind};
use deskhand_protocol::{Point, WindowId};

use crate::ax::{Ax, optional};
use crate::programs;
use crate::raw::{Request, WindowSet};
use crate::timing::deadline;
use crate::window_list::WindowRecord;

/// What the window server says of a point, in the terms of the last scene.
pub struct WindowHit {
    pub window: Option<u32>,
    /// The windows that show a file panel.
    pub panels: HashSet<WindowId>,
}

impl WindowHit {
    pub fn recipient(&self, ax: &Ax<'_>, scene: &Scene, point: Point) -> Option<WindowId> {
        let Some(id) = self.window else {
            return self.by_accessibility(ax, scene, point).map(|found| found.id);
        };
        let is_overlay = |surface: &Surface| {
            surface.kind == SurfaceKind::Shell
                && scene.displays.iter().any(|display| surface.bounds.encloses(&display.bounds))
        };
        let found = match scene.surface(id.into()) {
            Some(surface) if !is_overlay(surface) => Some(surface),
            Some(_) => self.by_accessibility(ax, scene, point),
            None => self.by_accessibility(ax, scene, point).filter(|found| self.is_drawn_by(ax, found, id)),
        };
        found.map(|surface| surface.id)
    }

    /// The menu bar's window and a file panel's inner one are in no scene. Any other window that is not in
    /// the scene is too new to trust.
    fn is_drawn_by(&self, ax: &Ax<'_>, surface: &Surface, id: u32) -> bool {
        if !self.panels.contains(&surface.id) {
            return surface.kind == SurfaceKind::MenuBar;
        }
        let listed = WindowRecord::list(ax.system, WindowSet::OnScreen);
        listed
            .iter()
            .all(|window| window.id != id || window.is_invisible() || is_panel_service(ax, window.pid))
    }

    /// The top surface there of the process that accessibility finds there. This process has no window, so
    /// the question cannot come back to it.
    fn by_accessibility<'a>(&self, ax: &Ax<'_>, scene: &'a Scene, point: Point) -> Option<&'a Surface> {
        let asked =
            ax.within(deadline::OPTIONAL_MESSAGE).ask(&ax.system.system_wide(), Request::ElementAt(point));
        let pid = ax.system.pid_of(optional("a hit test", asked)?.element()?)?;
        let is_there = |surface: &&Surface| {
            surface.on_screen && surface.kind != SurfaceKind::Tooltip && surface.bounds.contains(point)
        };
        let mut there = scene.surfaces.iter().filter(is_there);
        if is_panel_service(ax, pid) {
            return there
                .find(|surface| surface.kind != SurfaceKind::Shell)
                .filter(|top| self.panels.contains(&top.id));
        }
        there.find(|surface| surface.program.app.pid == Some(pid))
    }
}

fn is_panel_service(ax: &Ax<'_>, pid: u32) -> bool {
    ax.system.executable(pid).as_deref().is_some_and(programs::is_panel_service)
}
