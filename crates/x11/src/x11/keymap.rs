//! The live keymap: which key, with which modifiers, gives a symbol.

use deskhand_core::platform::ChordUse;
use deskhand_protocol::keys::{Chord, Key, Modifier};
use x11rb::protocol::xinput::{self, Device, GrabMode22, GrabOwner, GrabType};
use x11rb::protocol::xkb::{self, GetStateReply, KeySymMap, KeyType, MapPart};
use x11rb::protocol::xproto::{ConnectionExt as _, GrabMode, Keycode, ModMask};
use x11rb::{CURRENT_TIME, NONE};
use xkeysym::{Keysym, key};

use super::{Result, X11};

pub(super) const CORE_KEYBOARD: u16 = 256;

pub(super) struct Keymap {
    first: Keycode,
    keys: Vec<KeySymMap>,
    types: Vec<KeyType>,
    /// The keys that are modifiers, with what each sets.
    modifiers: Vec<(Keycode, u16)>,
    pub state: GetStateReply,
}

/// A key, after the modifier keys that choose its level.
pub(super) type Stroke = Vec<Keycode>;

/// The symbols that a key may have, the usual one first.
pub(super) fn keysyms(key: Key) -> Vec<u32> {
    let one = match key {
        Key::Modifier(Modifier::Control) => return vec![key::Control_L, key::Control_R],
        Key::Modifier(Modifier::Alt) => return vec![key::Alt_L, key::Alt_R],
        Key::Modifier(Modifier::Shift) => return vec![key::Shift_L, key::Shift_R],
        Key::Modifier(Modifier::Super) => return vec![key::Super_L, key::Super_R],
        Key::Char(c @ (' '..='~' | '\u{a0}'..='ÿ')) => c.into(),
        Key::Char(c) => return vec![0x0100_0000 + u32::from(c), Keysym::from_char(c).raw()],
        Key::Function(n) => key::F1 + u32::from(n) - 1,
        Key::Keypad('\n') => key::KP_Enter,
        Key::Keypad(c) => key::KP_Space + u32::from(c),
        Key::Enter => key::Return,
        Key::Tab => key::Tab,
        Key::Escape => key::Escape,
        Key::Backspace => key::BackSpace,
        Key::Delete => key::Delete,
        Key::Insert => key::Insert,
        Key::Home => key::Home,
        Key::End => key::End,
        Key::PageUp => key::Page_Up,
        Key::PageDown => key::Page_Down,
        Key::Left => key::Left,
        Key::Right => key::Right,
        Key::Up => key::Up,
        Key::Down => key::Down,
        Key::ContextMenu => key::Menu,
        Key::CapsLock => key::Caps_Lock,
        Key::NumLock => key::Num_Lock,
        Key::PrintScreen => key::Print,
        Key::Pause => key::Pause,
    };
    vec![one]
}

/// The bits that X keymaps conventionally give the modifiers.
pub(super) fn modifier_mask(modifiers: &[Modifier]) -> ModMask {
    let bit = |modifier: &Modifier| match modifier {
        Modifier::Shift => ModMask::SHIFT,
        Modifier::Control => ModMask::CONTROL,
        Modifier::Alt => ModMask::M1,
        Modifier::Super => ModMask::M4,
    };
    modifiers.iter().map(bit).fold(ModMask::default(), |all, bit| all | bit)
}

impl Keymap {
    fn codes(&self) -> impl Iterator<Item = (Keycode, &KeySymMap)> {
        (self.first..=Keycode::MAX).zip(&self.keys)
    }

    /// The keys that carry a symbol in any group, at any level.
    pub fn keycodes(&self, key: Key) -> impl Iterator<Item = Keycode> {
        let wanted = keysyms(key);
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
        let locks = u16::from(self.state.locked_mods) & !u16::from(ModMask::LOCK);
        let bits = self.modifiers.iter().filter(|(code, _)| held.contains(code)).map(|(_, bits)| bits);
        bits.fold(locks | u16::from(u8::from(self.state.group)) << GROUP_SHIFT, |all, bits| all | bits)
    }

    pub fn shift(&self) -> Option<Keycode> {
        self.modifier(key::Shift_L).map(|(code, _)| code)
    }

    /// How to press a key in the current group, with Caps Lock off and the other locks as they are.
    pub fn stroke(&self, key: Key) -> Option<Stroke> {
        let (wanted, locks) = (keysyms(key), u16::from(self.state.locked_mods) & !u16::from(ModMask::LOCK));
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

impl X11 {
    /// A device's keymap, or the core keyboard's.
    pub(super) fn keymap(&self, device: Option<u16>) -> Result<Keymap> {
        let (parts, none) =
            (MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP, MapPart::default());
        let map = xkb::get_map(
            &self.conn,
            device.unwrap_or(CORE_KEYBOARD),
            parts,
            none,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0,
            0u16.into(),
            0,
            0,
            0,
            0,
            0,
            0,
        )?;
        let state = xkb::get_state(&self.conn, CORE_KEYBOARD)?.reply()?;
        let map = map.reply()?;
        Ok(Keymap {
            first: map.first_key_sym,
            keys: map.map.syms_rtrn.unwrap_or_default(),
            types: map.map.types_rtrn.unwrap_or_default(),
            modifiers: map
                .map
                .modmap_rtrn
                .into_iter()
                .flatten()
                .map(|key| (key.keycode, key.mods.into()))
                .collect(),
            state,
        })
    }

    /// The XTEST keyboard has a keymap of its own, which the core keyboard takes on when we type.
    pub(super) fn typing_keymap(&self) -> Result<Keymap> {
        let keyboard = self
            .xtest_devices()?
            .into_iter()
            .find(|device| device.type_ == xinput::DeviceType::SLAVE_KEYBOARD);
        self.keymap(keyboard.map(|device| device.deviceid))
    }

    pub fn chord_use(&self, chord: &Chord) -> Result<ChordUse> {
        let holds = |modifier| chord.modifiers.contains(&modifier);
        // These are taken by the server or the session without a grab that we could find.
        let reserved = match chord.key {
            Key::Function(_) | Key::Backspace | Key::Delete => {
                holds(Modifier::Control) && holds(Modifier::Alt)
            }
            Key::Tab => holds(Modifier::Alt) || holds(Modifier::Super),
            key => key == Key::Modifier(Modifier::Super),
        };
        let keymap = self.typing_keymap()?;
        let Some(stroke) = keymap.stroke(chord.key) else {
            return Ok(if keymap.spare().next().is_some() { ChordUse::App } else { ChordUse::Unavailable });
        };
        let Some((&code, level)) = stroke.split_last() else { return Ok(ChordUse::Unavailable) };
        let level = keymap
            .modifiers
            .iter()
            .filter(|(code, _)| level.contains(code))
            .fold(0, |all, (_, bits)| all | bits);
        let taken = reserved || self.is_grabbed(code, modifier_mask(&chord.modifiers) | level)?;
        Ok(if taken { ChordUse::System } else { ChordUse::App })
    }

    /// Taking a chord fails when another client has it. Core and XInput grabs are kept apart.
    fn is_grabbed(&self, code: Keycode, modifiers: ModMask) -> Result<bool> {
        let (conn, root, bits) = (&self.conn, self.root, [u32::from(u16::from(modifiers))]);
        let core = conn.grab_key(false, root, modifiers, code, GrabMode::ASYNC, GrabMode::ASYNC)?;
        conn.ungrab_key(code, root, modifiers)?;
        let (device, kind) = (Device::ALL_MASTER, GrabType::KEYCODE);
        let extended = xinput::xi_passive_grab_device(
            conn,
            CURRENT_TIME,
            root,
            NONE,
            code.into(),
            device,
            kind,
            GrabMode22::ASYNC,
            GrabMode::ASYNC,
            GrabOwner::NO_OWNER,
            &[0],
            &bits,
        )?;
        xinput::xi_passive_ungrab_device(conn, root, code.into(), device, kind, &bits)?;
        Ok(core.check().is_err() || !extended.reply()?.modifiers.is_empty())
    }
}
