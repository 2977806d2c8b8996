//! Keys and text as keysyms, the numbers by which keymaps name what a key types.

use deskhand_core::platform::Event;
use deskhand_protocol::keys::{Chord, Key, Modifier};
use deskhand_protocol::{Code, Error, Result};
use xkeysym::{Keysym, key};

use crate::habits::Habits;

/// A keysym in this range is a Unicode code point plus this number.
const UNICODE_KEYSYMS: u32 = 0x0100_0000;

/// Something that one stroke types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Key(Key),
    /// Half of a character in UTF-16.
    Surrogate(u16),
}

impl From<Key> for Symbol {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

/// The keysyms that stand for a symbol, the usual one first.
pub fn keysyms(symbol: Symbol) -> Vec<u32> {
    let key = match symbol {
        Symbol::Key(key) => key,
        Symbol::Surrogate(half) => return vec![UNICODE_KEYSYMS + u32::from(half)],
    };
    let one = match key {
        Key::Modifier(Modifier::Control) => return vec![key::Control_L, key::Control_R],
        Key::Modifier(Modifier::Alt) => return vec![key::Alt_L, key::Alt_R],
        Key::Modifier(Modifier::Shift) => return vec![key::Shift_L, key::Shift_R],
        Key::Modifier(Modifier::Super) => return vec![key::Super_L, key::Super_R],
        Key::Char(c @ (' '..='~' | '\u{a0}'..='ÿ')) => c.into(),
        Key::Char(c) => return vec![UNICODE_KEYSYMS + u32::from(c), Keysym::from_char(c).raw()],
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

/// The symbols of one character of a text.
pub fn symbols_of_char(c: char, habits: Habits) -> Vec<Symbol> {
    match c {
        '\n' => vec![Key::Enter.into()],
        '\t' => vec![Key::Tab.into()],
        _ if habits.reads_utf16 && c.len_utf16() == 2 => {
            c.encode_utf16(&mut [0; 2]).iter().copied().map(Symbol::Surrogate).collect()
        }
        _ => vec![Key::Char(c).into()],
    }
}

pub fn text_symbols(text: &str, habits: Habits) -> Result<Vec<Symbol>> {
    if habits.crashes_on_wide_characters && text.chars().any(|c| c.len_utf16() > 1) {
        let message = "An emoji or another character past U+FFFF would crash this Java app, through a fault in its accessibility bridge. Leave it out.";
        return Err(Error::new(Code::UnsupportedKey, message));
    }
    Ok(text.chars().flat_map(|c| symbols_of_char(c, habits)).collect())
}

/// The symbol of each key event, in order.
pub fn event_symbols(events: &[Event]) -> Vec<Symbol> {
    let key_of = |event: &Event| if let Event::Key { key, .. } = event { Some((*key).into()) } else { None };
    events.iter().filter_map(key_of).collect()
}

/// The bits that keymaps conventionally give the modifiers.
pub fn modifier_bits(modifiers: &[Modifier]) -> u16 {
    let bit = |modifier: &Modifier| match modifier {
        Modifier::Shift => 1 << 0,
        Modifier::Control => 1 << 2,
        Modifier::Alt => 1 << 3,
        Modifier::Super => 1 << 6,
    };
    modifiers.iter().map(bit).fold(0, |all, bit| all | bit)
}

/// Whether it has the modifiers with which desktops make their own shortcuts.
pub fn has_system_modifiers(chord: &Chord) -> bool {
    let holds = |modifier| chord.modifiers.contains(&modifier);
    holds(Modifier::Super) || holds(Modifier::Control) && holds(Modifier::Alt)
}
