//! Keys and changes of the focus that are addressed to the window of one request.

use deskhand_core::Budget;
use deskhand_core::platform::Surface;
use deskhand_protocol::Result;
use deskhand_protocol::keys::Key;

use crate::desktop::{FocusChange, HeldKey, WindowInput};

/// The most keys that go out between two looks at the budget.
const CHUNK: usize = 32;

pub struct WindowKeys<'a> {
    pub input: &'a dyn WindowInput,
    pub surface: &'a Surface,
    /// Tells whether the window really has the focus.
    pub is_in_front: &'a dyn Fn() -> bool,
}

impl WindowKeys<'_> {
    /// Posts the first few of the keys, and returns how many.
    pub fn post(&self, keys: &[Key], held: HeldKey, budget: &Budget) -> Result<usize> {
        budget.check()?;
        self.input.post_keys(self.surface, &keys[..keys.len().min(CHUNK)], held, budget)
    }

    pub fn feign_focus(&self) -> Result<()> {
        self.input.feign_focus(self.surface, FocusChange::Gained)
    }

    /// Makes the app believe that the window lost the focus, which commits its focused field. Then tells it
    /// the truth again. It takes no budget, because an app must not be left with a false belief.
    pub fn blur(&self) -> Result<()> {
        let lost = self.input.feign_focus(self.surface, FocusChange::Lost);
        let restored = if (self.is_in_front)() { self.feign_focus() } else { Ok(()) };
        lost.and(restored)
    }
}
