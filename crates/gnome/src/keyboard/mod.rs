//! The keyboard that Deskhand types on.
//!
//! Symbols that the layout lacks are put on the third level of the printing keys, which are *borrowed* until the step
//! ends. Spare keycodes would not do, because Chromium drops a key that it does not know.

mod layout;
mod wayland;

use std::path::PathBuf;
use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_freedesktop::symbols::{Symbol, keysyms, modifier_bits};
use deskhand_protocol::keys::{Key, Modifier};
use deskhand_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use serde_json::json;

use crate::bridge::Bridge;
use crate::facts::KeyboardFacts;
#[cfg(test)]
pub use layout::tests::small_layout;
pub use layout::{Layout, Stroke};

/// An XKB keycode is the kernel's number for the key plus this.
pub const KEYCODE_OFFSET: u32 = 8;
/// XKB's names for the rows of printing keys, and how many keys each has.
const ROWS: [(&str, usize); 4] = [("AD", 12), ("AC", 11), ("AB", 10), ("AE", 12)];

pub struct Keyboard {
    bridge: Arc<Bridge>,
    wayland: PathBuf,
    latest: Mutex<Option<Layout>>,
    /// The keysyms that were last borrowed, the newest first.
    borrowed: Mutex<Vec<u32>>,
}

impl Keyboard {
    pub fn new(bridge: Arc<Bridge>, wayland: PathBuf) -> Self {
        Self { bridge, wayland, latest: Mutex::default(), borrowed: Mutex::default() }
    }

    /// The keymap may be newer than `state`. Then so is the scene, and the bridge sends nothing.
    pub fn layout(&self, state: KeyboardFacts, budget: &Budget) -> Result<Layout> {
        if let Some(known) = self.latest.lock().as_ref().filter(|known| known.state.keymap == state.keymap) {
            return Ok(known.with_state(state));
        }
        let layout = Layout::parse(&wayland::read_keymap(&self.wayland, budget)?, state)?;
        Ok(self.latest.lock().insert(layout).clone())
    }

    /// Makes the first of the symbols typable, as many as there is room for.
    pub fn borrow(&self, layout: &Layout, symbols: &[Symbol], budget: &Budget) -> Result<()> {
        let names =
            ROWS.into_iter().flat_map(|(row, count)| (1..=count).map(move |key| format!("{row}{key:02}")));
        // A new keymap is slow, so earlier symbols stay while there is room. A whole alphabet then fits.
        let (mut wanted, earlier) = (to_borrow(layout, symbols), self.borrowed.lock().clone());
        wanted.extend(earlier.into_iter().filter(|keysym| !wanted.contains(keysym)).collect::<Vec<_>>());
        let keys: Vec<_> =
            names.zip(&wanted).map(|(name, symbol)| json!({ "name": name, "symbol": symbol })).collect();
        wanted.truncate(keys.len());
        *self.borrowed.lock() = wanted;
        self.bridge.tell(json!({ "op": "borrow_keys", "keys": keys }), budget)
    }

    /// Leaves the keymap as the person had it.
    pub fn give_back(&self, budget: &Budget) -> Result<()> {
        self.borrowed.lock().clear();
        self.bridge.tell(json!({ "op": "return_keys" }), budget)
    }
}

/// The keysyms that the first two levels lack, each once. What the third level has may be about to be replaced.
fn to_borrow(layout: &Layout, symbols: &[Symbol]) -> Vec<u32> {
    let shift = modifier_bits(&[Modifier::Shift]);
    let mut wanted = Vec::new();
    for symbol in symbols {
        let keysym = keysyms(*symbol)[0];
        if !wanted.contains(&keysym) && layout.stroke(*symbol).is_none_or(|stroke| stroke.bits & !shift != 0)
        {
            wanted.push(keysym);
        }
    }
    wanted
}

/// How to press one key of a chord. A shortcut means the same key whether or not Caps Lock is on, and apps find
/// Ctrl+C in another of the person's layouts if the current one has no C.
pub fn chord_stroke(layout: &Layout, key: Key, is_shortcut: bool) -> Option<Stroke> {
    if !is_shortcut {
        return layout.stroke(key.into());
    }
    let in_group = |group| {
        layout.with_state(KeyboardFacts { caps_lock: false, group, ..layout.state }).stroke(key.into())
    };
    let is_letter = matches!(key, Key::Char(c) if c.is_ascii_alphabetic());
    in_group(layout.state.group)
        .or_else(|| if is_letter { (0..layout::GROUPS).find_map(in_group) } else { None })
}

/// Whether these keys, held together, make a shortcut and not a character.
pub fn is_shortcut(keys: impl IntoIterator<Item = Key>) -> bool {
    keys.into_iter().any(|key| matches!(key, Key::Modifier(modifier) if modifier != Modifier::Shift))
}

pub fn no_such_key() -> Error {
    Error::new(Code::UnsupportedKey, "The layout lacks that character, and no key could be borrowed for it.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shortcut_takes_its_letter_from_another_layout() {
        let russian = small_layout(KeyboardFacts { group: 1, caps_lock: true, ..KeyboardFacts::default() });
        let stroke =
            |is_shortcut| chord_stroke(&russian, Key::Char('a'), is_shortcut).map(|it| (it.level, it.code));
        assert_eq!([stroke(true), stroke(false)], [Some((vec![], 30)), None]);
    }

    #[test]
    fn the_third_level_is_borrowed_again_with_what_is_missing() {
        let symbols: Vec<_> = "aé@Aé".chars().map(|c| Key::Char(c).into()).collect();
        assert_eq!(to_borrow(&small_layout(KeyboardFacts::default()), &symbols), [0xe9, 0x40]);
    }
}
