//! Raising, moving and closing windows.

use deskhand_core::platform::{Handle, Outcome, Surface, SurfaceKind};
use deskhand_protocol::{Error, Point, Rect, Result, WindowId, WindowState};
use parking_lot::Mutex;

use crate::ax::names::{action, attribute, role};
use crate::ax::{Ax, Fault, outcome};
use crate::raw::Value;

/// Activation is only a request, so each attempt asks harder. The core checks what came of it.
pub fn activate(ax: &Ax<'_>, surface: &Surface, root: Option<Handle>, attempt: u32) -> Result<Outcome> {
    let pid = pid(surface)?;
    if let Some(window) = root.filter(|_| surface.kind == SurfaceKind::Window) {
        // A window that does not answer may still come forward with its app.
        let _ = raise(ax, window);
    }
    ax.system.activate(pid, ax.system.frontmost().filter(|_| attempt % 2 == 1));
    if attempt > 0 {
        // This raises all of the app's windows, so it is not the first thing to try.
        let _ = ax.set(&ax.system.application(pid), attribute::FRONTMOST, Value::Bool(true));
    }
    Ok(Outcome::Done)
}

/// An app whose Apple menu or Services is open cannot be given the focus, and no input may reach those menus.
pub fn dismiss(ax: &Ax<'_>, menus: &[Handle]) {
    for menu in menus {
        let _ = ax.perform(menu, action::CANCEL);
    }
}

fn raise(ax: &Ax<'_>, window: Handle) -> Result<(), Fault> {
    let [own_role, parent] = ax.read(&window, [attribute::ROLE, attribute::PARENT])?;
    let window = parent.element().filter(|_| own_role.text() == role::SHEET).unwrap_or(&window);
    turn_off(ax, window, attribute::MINIMIZED)?;
    // A panel cannot be the main window, and can be raised all the same.
    let _ = ax.set(window, attribute::MAIN, Value::Bool(true));
    ax.perform(window, action::RAISE)
}

/// Returns whether it was on.
fn turn_off(ax: &Ax<'_>, element: &Handle, name: &str) -> Result<bool, Fault> {
    let on = ax.get(element, name)?.is_true();
    if on { ax.set(element, name, Value::Bool(false)).map(|()| true) } else { Ok(false) }
}

fn pid(surface: &Surface) -> Result<u32> {
    surface.program.app.pid.ok_or_else(|| Error::failed("The window's app is not known."))
}

fn reachable(root: Option<Handle>) -> Result<Handle> {
    root.ok_or_else(|| {
        Error::failed("The app does not offer this window to accessibility, so it cannot be arranged.")
    })
}

/// The core has no other route for a window, so a refusal is an error.
fn arranged(result: Result<(), Fault>, verb: &str) -> Result<Outcome> {
    match outcome(result)? {
        Outcome::Declined => Err(Error::failed(format!("The app does not let this window be {verb}."))),
        outcome => Ok(outcome),
    }
}

pub fn set_bounds(ax: &Ax<'_>, surface: &Surface, root: Option<Handle>, bounds: Rect) -> Result<Outcome> {
    let (window, app) = (reachable(root)?, ax.system.application(pid(surface)?));
    // While this is on, the app animates each step and drops the next.
    let enhanced = ax.get(&app, attribute::ENHANCED_INTERFACE)?.is_true();
    if enhanced {
        let _ = ax.set(&app, attribute::ENHANCED_INTERFACE, Value::Bool(false));
    }
    // The size is limited by the display that the window is on, and the position by the size.
    let resize = || ax.set(&window, attribute::SIZE, Value::Size(bounds.width, bounds.height));
    let resized = resize();
    let moved = ax.set(&window, attribute::POSITION, Value::Point(Point::new(bounds.x, bounds.y)));
    let _ = resize();
    if enhanced {
        let _ = ax.set(&app, attribute::ENHANCED_INTERFACE, Value::Bool(true));
    }
    arranged(moved.or(resized), "moved or resized")
}

/// The green button means full screen, on a Space of its own, and zoom means what each app likes. So
/// `Maximized` fills the work area, and `Normal` undoes that.
#[derive(Default)]
pub struct Arranger {
    /// The windows last maximised, with the bounds that they had.
    restore: Mutex<Vec<(WindowId, Rect)>>,
}

impl Arranger {
    const REMEMBERED: usize = 32;

    pub fn set_state(
        &self,
        ax: &Ax<'_>,
        surface: &Surface,
        root: Option<Handle>,
        state: WindowState,
    ) -> Result<Outcome> {
        let window = reachable(root)?;
        match state {
            WindowState::Closed => arranged(close(ax, &window), "closed"),
            WindowState::Minimized => {
                arranged(ax.set(&window, attribute::MINIMIZED, Value::Bool(true)), "minimized")
            }
            WindowState::Maximized => {
                let area = work_area(ax, surface)?;
                turn_off(ax, &window, attribute::MINIMIZED)?;
                if !fills(surface.bounds, area) {
                    let mut restore = self.restore.lock();
                    restore.insert(0, (surface.id, surface.bounds));
                    restore.truncate(Self::REMEMBERED);
                }
                set_bounds(ax, surface, Some(window), area)
            }
            WindowState::Normal => {
                if turn_off(ax, &window, attribute::MINIMIZED)?
                    || turn_off(ax, &window, attribute::FULL_SCREEN)?
                {
                    return Ok(Outcome::Done);
                }
                let earlier =
                    self.restore.lock().iter().find(|(id, _)| *id == surface.id).map(|(_, bounds)| *bounds);
                match earlier {
                    Some(bounds) if fills(surface.bounds, work_area(ax, surface)?) => {
                        set_bounds(ax, surface, Some(window), bounds)
                    }
                    _ => Ok(Outcome::Done),
                }
            }
        }
    }
}

/// A sheet has no close button, but may have Cancel.
fn close(ax: &Ax<'_>, window: &Handle) -> Result<(), Fault> {
    let buttons = ax.read(window, [attribute::CLOSE_BUTTON, attribute::CANCEL_BUTTON])?;
    ax.perform(buttons.iter().find_map(Value::element).ok_or(Fault::Unsupported)?, action::PRESS)
}

fn work_area(ax: &Ax<'_>, surface: &Surface) -> Result<Rect> {
    let share = |area: &Rect| area.intersection(&surface.bounds).map_or(0.0, |part| part.area());
    let most = ax.system.work_areas().into_iter().rev().max_by(|a, b| share(a).total_cmp(&share(b)));
    most.ok_or_else(crate::input::main_thread_silent)
}

/// A terminal keeps to whole rows and columns.
fn fills(bounds: Rect, area: Rect) -> bool {
    bounds.area() > area.area() * 0.95
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{EDITOR, Fake, budget};

    #[test]
    fn activation_restores_and_raises_the_one_window_before_it_asks_harder() {
        let (fake, budget) = (Fake::editor(), budget());
        let (ax, window) = (Ax::new(&fake, &budget), fake.root(10));
        fake.put(&window, attribute::MINIMIZED, Value::Bool(true));
        activate(&ax, &fake.surface(10), Some(window.clone()), 0).unwrap();
        assert_eq!(
            fake.changes(),
            ["AXMinimized=Bool(false)", "AXMain=Bool(true)", "AXRaise", "activate None"]
        );
        activate(&ax, &fake.surface(10), Some(window), 1).unwrap();
        assert_eq!(
            fake.changes()[2..],
            [format!("activate Some({EDITOR})"), "AXFrontmost=Bool(true)".into()]
        );
    }

    #[test]
    fn maximizing_is_undone_and_the_enhanced_interface_is_off_meanwhile() {
        let (fake, budget, arranger) = (Fake::editor(), budget(), Arranger::default());
        let ax = Ax::new(&fake, &budget);
        let set = |state| arranger.set_state(&ax, &fake.surface(10), Some(fake.root(10)), state);
        fake.put(&fake.app(EDITOR), attribute::ENHANCED_INTERFACE, Value::Bool(true));
        set(WindowState::Maximized).unwrap();
        let changes = fake.changes();
        assert_eq!(changes[..2], ["AXEnhancedUserInterface=Bool(false)", "AXSize=Size(1440.0, 876.0)"]);
        assert_eq!(changes[4], "AXEnhancedUserInterface=Bool(true)");
        fake.edit_window(10, |window| window.bounds = Rect::new(0, 24, 1440, 876));
        set(WindowState::Normal).unwrap();
        assert_eq!(fake.changes()[1], "AXSize=Size(600.0, 400.0)");
        assert_eq!(
            set(WindowState::Closed).unwrap_err().message,
            "The app does not let this window be closed."
        );
    }
}
