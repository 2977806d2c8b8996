//! Recognises a screen locker that tells nobody that it has locked the screen, as i3lock and slock do not.

use deskhand_core::platform::{Grab, Scene, Surface, SurfaceKind};

/// Lockers whose windows are not in the scene: xtrlock's is transparent, and XSecureLock draws above the
/// compositor.
const WINDOWLESS_LOCKERS: [&str; 4] = ["xtrlock", "xsecurelock", "alock", "pyxtrlock"];

/// A locker takes the keyboard, and covers every display with windows that bypass the window manager.
pub fn is_locker_active(scene: &Scene, name_of: impl Fn(u32) -> Option<String>) -> bool {
    let holder = match scene.grabs.keyboard {
        Grab::Nobody => return false,
        Grab::Process(pid) => Some(pid),
        Grab::Unknown => None,
    };
    if holder.and_then(name_of).is_some_and(|name| WINDOWLESS_LOCKERS.contains(&&*name)) {
        return true;
    }
    // The process that holds the keyboard is not always the one that draws: XScreenSaver 6 has two. But an
    // app whose own menu holds the keyboard, under some other program's overlay, locks nothing.
    let has_window = |pid| {
        scene.surfaces.iter().any(|it| it.kind == SurfaceKind::Window && it.program.app.pid == Some(pid))
    };
    if holder.is_some_and(has_window) {
        return false;
    }
    let covers = |surface: &Surface, area| {
        surface.kind != SurfaceKind::Window
            && surface.on_screen
            && surface.bounds.intersection(&area) == Some(area)
    };
    // A desktop's background covers its display too, but lies behind the windows.
    let in_front = || scene.surfaces.iter().take_while(|it| it.kind != SurfaceKind::Window || !it.on_screen);
    scene.displays.iter().all(|display| in_front().any(|surface| covers(surface, display.bounds)))
}

pub fn process_name(pid: u32) -> Option<String> {
    Some(std::fs::read_to_string(format!("/proc/{pid}/comm")).ok()?.trim_end().into())
}

#[cfg(test)]
mod tests {
    use deskhand_core::platform::{Display, Grabs, Program};
    use deskhand_protocol::{App, Rect};

    use super::*;

    /// Each surface is given as its kind, its process and its width. The display is 100 wide.
    fn is_locked(keyboard: Grab, surfaces: &[(SurfaceKind, u32, u16)]) -> bool {
        let surface = |&(kind, pid, width): &(SurfaceKind, u32, u16)| Surface {
            id: pid.into(),
            kind,
            program: Program { app: App { pid: Some(pid), ..App::default() }, ..Program::default() }.into(),
            parent: None,
            title: String::new(),
            bounds: Rect::new(0, 0, width, 100),
            on_screen: true,
            shows_other_apps: false,
        };
        let scene = Scene {
            displays: vec![Display { id: 1, bounds: Rect::new(0, 0, 100, 100), scale: 1.0 }],
            surfaces: surfaces.iter().map(surface).collect(),
            grabs: Grabs { keyboard, ..Grabs::default() },
            ..Scene::default()
        };
        is_locker_active(&scene, |pid| (pid == 9).then(|| "xtrlock".into()))
    }

    #[test]
    fn only_a_grab_with_a_cover_in_front_is_a_lock() {
        let (app, cover, bar) =
            ((SurfaceKind::Window, 1, 100), (SurfaceKind::Popup, 2, 100), (SurfaceKind::Popup, 2, 50));
        assert!(is_locked(Grab::Process(2), &[cover, app]));
        assert!(is_locked(Grab::Unknown, &[cover, app]));
        assert!(is_locked(Grab::Process(9), &[app]));
        assert!(!is_locked(Grab::Nobody, &[cover, app]));
        assert!(!is_locked(Grab::Process(1), &[cover, app]));
        assert!(!is_locked(Grab::Process(2), &[bar, app, cover]));
    }
}
