//! Which surface a click would reach. Rectangles cannot tell: the Dock, the Screenshot tool and screen
//! dimmers keep windows over the whole display, and the list does not say that clicks pass through them.

use deskhand_core::platform::{Scene, Surface, SurfaceKind};
use deskhand_protocol::{Point, WindowId};

use super::PATIENCE;
use crate::ax::Ax;
use crate::raw::Request;

/// `hit` is the window server's own answer.
pub fn recipient(ax: &Ax<'_>, scene: &Scene, point: Point, hit: Option<u32>) -> Option<WindowId> {
    let is_overlay = |surface: &Surface| {
        surface.kind == SurfaceKind::Shell
            && scene.displays.iter().any(|display| surface.bounds.encloses(&display.bounds))
    };
    match hit.map(|id| scene.surface(id.into())) {
        Some(Some(surface)) if !is_overlay(surface) => Some(surface.id),
        Some(Some(_)) | None => by_accessibility(ax, scene, point).map(|surface| surface.id),
        // The menu bar's window is the system's, and in no scene. Any other such window is too new to trust.
        Some(None) => by_accessibility(ax, scene, point)
            .filter(|surface| surface.kind == SurfaceKind::MenuBar)
            .map(|bar| bar.id),
    }
}

/// The top surface there of the process that accessibility finds there. This process has no window, so
/// the question cannot come back to it.
fn by_accessibility<'a>(ax: &Ax<'_>, scene: &'a Scene, point: Point) -> Option<&'a Surface> {
    let found = ax.within(PATIENCE * 3).ask(&ax.system.system_wide(), Request::ElementAt(point)).ok()?;
    let pid = ax.system.pid_of(found.element()?)?;
    let is_there = |surface: &&Surface| {
        surface.on_screen && surface.kind != SurfaceKind::Tooltip && surface.bounds.contains(point)
    };
    scene.surfaces.iter().filter(is_there).find(|surface| surface.program.app.pid == Some(pid))
}
