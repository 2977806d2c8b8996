//! What this crate needs from the back end that uses it.

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Scene, Surface};
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Rect, Result};

/// The display server's side of accessibility.
pub trait Desktop: Send + Sync {
    /// The address of the accessibility bus, if the display server keeps one. It is preferred to the
    /// environment, which may be that of another desktop.
    fn bus_address(&self) -> Option<String>;

    /// The surfaces and the focus as they are now.
    fn scene(&self, budget: &Budget) -> Result<Arc<Scene>>;

    /// All that a surface's app draws, its shadow included, counted from the surface's corner. It is `None` where
    /// apps know their windows' places on the screen, which under Wayland they do not.
    fn drawn_area(&self, surface: &Surface) -> Option<Rect>;

    /// `None` if events cannot be addressed to one window. Requests that need them are then declined.
    fn window_input(&self) -> Option<&dyn WindowInput>;
}

/// Events that are addressed to one window. They reach it wherever the focus is, and reach no other.
/// They are only sent while the core's permit for an element request is being carried out.
pub trait WindowInput {
    /// Tells a window that its focus has changed, while the real focus stays where it is. Returns once
    /// the app has handled that.
    fn feign_focus(&self, surface: &Surface, change: FocusChange) -> Result<()>;

    /// Presses at least one of the keys, in order, and returns how many once the app has handled them.
    fn post_keys(&self, surface: &Surface, keys: &[Key], held: HeldKey, budget: &Budget) -> Result<usize>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FocusChange {
    Gained,
    Lost,
}

/// The modifier that is down while posted keys are pressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeldKey {
    Nothing,
    Control,
}
