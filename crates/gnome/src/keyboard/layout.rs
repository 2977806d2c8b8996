//! A keymap in one state: which key, with which modifier keys, gives a symbol.

use std::sync::Arc;

use deskhand_freedesktop::symbols::{Symbol, keysyms};
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Error, Result};
use kbvm::lookup::LookupTable;
use kbvm::xkb::Context;
use kbvm::xkb::diagnostic::Diagnostic;
use kbvm::{GroupIndex, Keycode, ModifierMask};
use xkeysym::key;

use super::KEYCODE_OFFSET;
use crate::facts::KeyboardFacts;

/// X apps know no higher keys.
const LAST_KEY: u32 = 247;
/// The keys up to this one are those that every app knows.
const LAST_MAIN_KEY: u32 = 58;
/// XKB allows this many layouts in one keymap.
pub const GROUPS: u32 = 4;

#[derive(Clone)]
pub struct Layout {
    table: Arc<LookupTable>,
    pub state: KeyboardFacts,
}

/// How to press a symbol. Keys have the kernel's numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    /// The modifier keys that choose its level.
    pub level: Vec<u32>,
    pub code: u32,
    pub keysym: u32,
    /// The modifier bits that the level's keys set.
    pub bits: u16,
}

impl Layout {
    pub fn parse(text: &[u8], state: KeyboardFacts) -> Result<Self> {
        let mut context = Context::builder();
        context.enable_default_includes(false);
        let keymap = context.build().keymap_from_bytes(&mut Vec::<Diagnostic>::new(), None, text);
        let keymap = keymap.map_err(|_| Error::failed("The keyboard layout cannot be understood."))?;
        Ok(Self { table: Arc::new(keymap.to_builder().build_lookup_table()), state })
    }

    /// The same keymap in another state.
    pub fn with_state(&self, state: KeyboardFacts) -> Self {
        Self { table: self.table.clone(), state }
    }

    fn keysym(&self, group: u32, modifiers: ModifierMask, code: u32) -> Option<u32> {
        let lookup =
            self.table.lookup(GroupIndex(group), modifiers, Keycode::from_x11(code + KEYCODE_OFFSET));
        let mut symbols = lookup.into_iter().map(|each| each.keysym().0);
        symbols.next().filter(|_| symbols.next().is_none())
    }

    fn modifier_key(&self, keysym: u32) -> Option<u32> {
        (1..=LAST_KEY).find(|code| self.keysym(self.state.group, ModifierMask::NONE, *code) == Some(keysym))
    }

    /// How to press a symbol in the current layout, with the locks as they are.
    pub fn stroke(&self, symbol: Symbol) -> Option<Stroke> {
        let locks = ModifierMask(self.state.lock_bits().into());
        let (shift, third) =
            ((key::Shift_L, ModifierMask::SHIFT), (key::ISO_Level3_Shift, ModifierMask::MOD5));
        let levels: [&[_]; 4] = [&[], &[shift], &[third], &[shift, third]];
        let wanted = keysyms(symbol);
        let find = |codes: std::ops::RangeInclusive<u32>, level: &[(u32, ModifierMask)]| {
            let mask = level.iter().fold(ModifierMask::NONE, |all, (_, mask)| all | *mask);
            let mut keys =
                codes.filter_map(|code| Some((code, self.keysym(self.state.group, mask | locks, code)?)));
            let (code, keysym) = keys.find(|(_, keysym)| wanted.contains(keysym))?;
            let level = level.iter().map(|(keysym, _)| self.modifier_key(*keysym)).collect::<Option<_>>()?;
            Some(Stroke { level, code, keysym, bits: mask.0 as u16 })
        };
        let mut ranges = [1..=LAST_MAIN_KEY, LAST_MAIN_KEY + 1..=LAST_KEY].into_iter();
        ranges.find_map(|codes| levels.iter().find_map(|level| find(codes.clone(), level)))
    }

    /// The keys that carry a symbol in any of the person's layouts, without or with Shift.
    pub fn codes_in_any_group(&self, key: Key) -> Vec<u32> {
        let wanted = keysyms(key.into());
        let states =
            || (0..GROUPS).flat_map(|group| [(group, ModifierMask::NONE), (group, ModifierMask::SHIFT)]);
        let carries = |code: &u32| {
            states().any(|(group, mask)| {
                self.keysym(group, mask, *code).is_some_and(|each| wanted.contains(&each))
            })
        };
        (1..=LAST_KEY).filter(carries).collect()
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// It has Control (29), Shift (42), AltGr (84), and one letter key (30) with `a`, `A`, `@`, and then `ф`.
    pub fn small_layout(state: KeyboardFacts) -> Layout {
        let text = r#"xkb_keymap {
            xkb_keycodes { <LCTL> = 37; <AC01> = 38; <LFSH> = 50; <LVL3> = 92; };
            xkb_types {
                type "LETTER" {
                    modifiers = Shift + Lock + Mod5;
                    map[Shift] = 2; map[Lock] = 2; map[Mod5] = 3; map[Mod5 + Lock] = 3;
                };
            };
            xkb_compat {};
            xkb_symbols {
                key <LCTL> { [Control_L] }; key <LFSH> { [Shift_L] }; key <LVL3> { [ISO_Level3_Shift] };
                key <AC01> { type = "LETTER", [a, A, at], [Cyrillic_ef, Cyrillic_EF] };
            };
        };"#;
        Layout::parse(text.as_bytes(), state).unwrap()
    }

    #[test]
    fn a_stroke_follows_the_layout_and_caps_lock() {
        let levels = |group, caps_lock| {
            let layout = small_layout(KeyboardFacts { group, caps_lock, ..KeyboardFacts::default() });
            ['a', 'A', '@', 'Ф'].map(|c| layout.stroke(Key::Char(c).into()).map(|stroke| stroke.level))
        };
        assert_eq!(levels(0, false), [Some(vec![]), Some(vec![42]), Some(vec![84]), None]);
        assert_eq!(levels(0, true), [Some(vec![42]), Some(vec![]), Some(vec![84]), None]);
        assert_eq!(levels(1, false), [None, None, None, Some(vec![42])]);
    }
}
