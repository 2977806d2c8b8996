//! The live keymap: which key, with which modifiers, gives a symbol.

use deskhand_core::Budget;
use deskhand_freedesktop::symbols::modifier_bits;
pub use deskhand_freedesktop::symbols::{Symbol, keysyms};
use deskhand_protocol::keys::{Key, Modifier};
use x11rb::connection::RequestConnection;
use x11rb::protocol::xkb::{self, GetMapReply, GetMapRequest, GetStateReply, KeySymMap, KeyType, MapPart};
use x11rb::protocol::xproto::{Keycode, ModMask};
use xkeysym::key;

use crate::connection::{Asked, Connection};
use crate::fault::Result;

pub const CORE_KEYBOARD: u16 = 256;

pub struct Keymap {
    first: Keycode,
    keys: Vec<KeySymMap>,
    types: Vec<KeyType>,
    /// The keys that are modifiers, with what each sets.
    modifiers: Vec<(Keycode, u16)>,
    pub state: GetStateReply,
}

/// A key, after the modifier keys that choose its level.
pub type Stroke = Vec<Keycode>;

pub fn modifier_mask(modifiers: &[Modifier]) -> ModMask {
    modifier_bits(modifiers).into()
}

impl Keymap {
    pub fn read(connection: &Connection, device: u16, budget: &Budget) -> Result<Self> {
        let (map, state) = Self::ask(connection, device)?;
        Ok(Self::new(connection.reply(map, budget)?, connection.reply(state, budget)?))
    }

    /// The core keyboard's keymap, for the thread that reads events.
    pub fn read_directly(connection: &Connection) -> Result<Self> {
        let (map, state) = Self::ask(connection, CORE_KEYBOARD)?;
        Ok(Self::new(map.reply()?, state.reply()?))
    }

    fn ask(
        connection: &Connection,
        device: u16,
    ) -> Result<(Asked<'_, GetMapReply>, Asked<'_, GetStateReply>)> {
        let full = MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP;
        let request = GetMapRequest { device_spec: device, full, ..GetMapRequest::default() };
        Ok((
            connection.x.send_trait_request_with_reply(request)?,
            xkb::get_state(&connection.x, CORE_KEYBOARD)?,
        ))
    }

    fn new(map: GetMapReply, state: GetStateReply) -> Self {
        let modifiers = map.map.modmap_rtrn.into_iter().flatten();
        Self {
            first: map.first_key_sym,
            keys: map.map.syms_rtrn.unwrap_or_default(),
            types: map.map.types_rtrn.unwrap_or_default(),
            modifiers: modifiers.map(|key| (key.keycode, key.mods.into())).collect(),
            state,
        }
    }

    fn codes(&self) -> impl Iterator<Item = (Keycode, &KeySymMap)> {
        (self.first..=Keycode::MAX).zip(&self.keys)
    }

    /// The keys that carry a symbol in any group, at any level.
    pub fn keycodes(&self, key: Key) -> impl Iterator<Item = Keycode> {
        let wanted = keysyms(key.into());
        self.codes()
            .filter(move |(_, map)| map.syms.iter().any(|sym| wanted.contains(sym)))
            .map(|(code, _)| code)
    }

    /// Keys with no symbol. Browsers take keycode 8 for no key at all.
    pub fn spare(&self) -> impl Iterator<Item = Keycode> {
        self.codes()
            .filter(|(code, map)| *code > 8 && map.syms.iter().all(|sym| *sym == 0))
            .map(|(code, _)| code)
    }

    /// What a key gives in the current group with these modifiers.
    fn symbol(&self, map: &KeySymMap, modifiers: u16) -> Option<u32> {
        let group =
            usize::from(u8::from(self.state.group)).checked_rem(usize::from(map.group_info & 0x0f))?;
        let kind = self.types.get(usize::from(*map.kt_index.get(group)?))?;
        let relevant = modifiers & u16::from(kind.mods_mask);
        let level = kind
            .map
            .iter()
            .find(|entry| entry.active && u16::from(entry.mods_mask) == relevant)
            .map_or(0, |entry| entry.level);
        map.syms.get(group * usize::from(map.width) + usize::from(level)).copied()
    }

    fn modifier(&self, sym: u32) -> Option<(Keycode, u16)> {
        let gives = |code: Keycode| {
            self.keys.get(usize::from(code - self.first)).and_then(|map| self.symbol(map, 0)) == Some(sym)
        };
        self.modifiers.iter().copied().find(|(code, _)| gives(*code))
    }

    /// The state field of a key event while these modifier keys are down, with Caps Lock off.
    pub fn event_state(&self, held: &[Keycode]) -> u16 {
        const GROUP_SHIFT: u16 = 13;
        self.locks() | self.bits_of(held) | u16::from(u8::from(self.state.group)) << GROUP_SHIFT
    }

    /// The modifier bits that these keys set.
    pub fn bits_of(&self, held: &[Keycode]) -> u16 {
        self.modifiers.iter().filter(|(code, _)| held.contains(code)).fold(0, |all, (_, bits)| all | bits)
    }

    /// The locked modifiers, without Caps Lock.
    fn locks(&self) -> u16 {
        u16::from(self.state.locked_mods) & !u16::from(ModMask::LOCK)
    }

    pub fn shift(&self) -> Option<Keycode> {
        self.modifier(key::Shift_L).map(|(code, _)| code)
    }

    /// How to press a key in the current group, with Caps Lock off and the other locks as they are.
    pub fn stroke(&self, symbol: Symbol) -> Option<Stroke> {
        let (wanted, locks) = (keysyms(symbol), self.locks());
        let (shift, level3) = (self.modifier(key::Shift_L), self.modifier(key::ISO_Level3_Shift));
        [[None, None], [shift, None], [None, level3], [shift, level3]].into_iter().find_map(|held| {
            let modifiers = held.iter().flatten().fold(locks, |all, (_, bits)| all | bits);
            let (code, _) = self
                .codes()
                .find(|(_, map)| self.symbol(map, modifiers).is_some_and(|sym| wanted.contains(&sym)))?;
            Some(held.iter().flatten().map(|(code, _)| *code).chain([code]).collect())
        })
    }
}

#[cfg(test)]
pub mod tests {
    use x11rb::protocol::xkb::KTMapEntry;

    use crate::keyboard::keymap::*;

    pub const SHIFT: Keycode = 9;

    /// Keycode 9 is Shift, 10 has `a` and `ф` in two groups, and 11 and 12 are spare.
    pub fn small_keymap(group: u8) -> Keymap {
        let key = |groups, syms: &[u32]| KeySymMap {
            kt_index: [0; 4],
            group_info: groups,
            width: 2,
            syms: syms.into(),
        };
        let shifted = KTMapEntry { active: true, mods_mask: ModMask::SHIFT, level: 1, ..Default::default() };
        let letter = [key::a, key::A, key::Cyrillic_ef, key::Cyrillic_EF];
        Keymap {
            first: 8,
            keys: vec![key(0, &[]), key(1, &[key::Shift_L; 2]), key(2, &letter), key(0, &[]), key(0, &[])],
            types: vec![KeyType { mods_mask: ModMask::SHIFT, map: vec![shifted], ..Default::default() }],
            modifiers: vec![(SHIFT, ModMask::SHIFT.into())],
            state: GetStateReply { group: group.into(), ..Default::default() },
        }
    }

    #[test]
    fn a_stroke_is_found_only_in_the_active_group() {
        let strokes = |group| ['a', 'A', 'Ф'].map(|c| small_keymap(group).stroke(Key::Char(c).into()));
        assert_eq!(strokes(0), [Some(vec![10]), Some(vec![SHIFT, 10]), None]);
        assert_eq!(strokes(1), [None, None, Some(vec![SHIFT, 10])]);
        assert_eq!(small_keymap(1).keycodes(Key::Char('a')).collect::<Vec<_>>(), [10]);
    }
}
