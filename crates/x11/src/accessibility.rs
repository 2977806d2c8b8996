//! What AT-SPI needs from X11.

use std::sync::Arc;

use deskhand_atspi::{Desktop, FocusChange, HeldKey, WindowInput};
use deskhand_core::Budget;
use deskhand_core::platform::{Scene, Surface};
use deskhand_protocol::Result;
use deskhand_protocol::keys::Key;
use x11rb::protocol::xproto::KeyButMask;

use crate::x11::X11;

impl Desktop for X11 {
    fn bus_address(&self) -> Option<String> {
        self.accessibility_bus()
    }

    fn scene(&self, budget: &Budget) -> Result<Arc<Scene>> {
        Ok(X11::scene(self, budget)?)
    }

    fn window_input(&self) -> Option<&dyn WindowInput> {
        Some(self)
    }
}

impl WindowInput for X11 {
    fn feign_focus(&self, surface: &Surface, change: FocusChange) -> Result<()> {
        Ok(X11::feign_focus(self, surface, change == FocusChange::Gained)?)
    }

    fn post_keys(&self, surface: &Surface, keys: &[Key], held: HeldKey, budget: &Budget) -> Result<usize> {
        let state = match held {
            HeldKey::Nothing => 0,
            HeldKey::Control => KeyButMask::CONTROL.into(),
        };
        Ok(X11::post_keys(self, surface, keys, state, budget)?)
    }
}
