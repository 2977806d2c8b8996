//! Which key to press. Key codes are positions, so a character's code depends on the live layout.

use deskhand_protocol::keys::{Key, Modifier};
use deskhand_protocol::{Error, Result};

use crate::raw::{Keycap, Layouts, System};

/// Carbon's modifier bits.
const COMMAND: u32 = 0x100;
const SHIFT: u32 = 0x200;
const OPTION: u32 = 0x800;
const CONTROL: u32 = 0x1000;
/// The simplest way to a character comes first.
const LAYERS: &[u32] = &[0, SHIFT, OPTION, SHIFT | OPTION, COMMAND];

/// `CGEventFlags` that a real keyboard adds to some keys.
pub const FUNCTION_FLAG: u64 = 0x80_0000;
const KEYPAD_FLAG: u64 = 0x20_0000;

const FUNCTION_KEYS: [u16; 20] =
    [122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111, 105, 107, 113, 106, 64, 79, 80, 90];
#[rustfmt::skip]
const KEYPAD: [(char, u16); 17] = [
    ('0', 82), ('1', 83), ('2', 84), ('3', 85), ('4', 86), ('5', 87), ('6', 88), ('7', 89), ('8', 91), ('9', 92),
    ('.', 65), ('*', 67), ('+', 69), ('/', 75), ('\n', 76), ('-', 78), ('=', 81),
];

pub struct ModifierKey {
    pub code: u16,
    pub carbon: u32,
    /// Its bit in `CGEventFlags`.
    pub flag: u64,
    /// The bit that says that it is the left one. Some apps go by that alone.
    left: u64,
}

impl ModifierKey {
    pub fn flags(&self) -> u64 {
        self.flag | self.left
    }
}

pub const MODIFIERS: [Modifier; 4] = [Modifier::Control, Modifier::Alt, Modifier::Shift, Modifier::Super];

pub fn modifier_key(modifier: Modifier) -> ModifierKey {
    let (code, carbon, flag, left) = match modifier {
        Modifier::Control => (59, CONTROL, 0x4_0000, 0x01),
        Modifier::Alt => (58, OPTION, 0x8_0000, 0x20),
        Modifier::Shift => (56, SHIFT, 0x2_0000, 0x02),
        Modifier::Super => (55, COMMAND, 0x10_0000, 0x08),
    };
    ModifierKey { code, carbon, flag, left }
}

/// One key, with what must go with it to give a character.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stroke {
    pub code: u16,
    /// The Shift and Option that it needs, as Carbon's bits.
    needs: u32,
    pub own_flags: u64,
    pub text: Option<char>,
}

impl Stroke {
    pub fn modifiers(self) -> impl Iterator<Item = Modifier> {
        MODIFIERS.into_iter().filter(move |modifier| self.needs & modifier_key(*modifier).carbon != 0)
    }

    fn of(keycap: &Keycap) -> Self {
        Self { code: keycap.code, needs: keycap.modifiers & !COMMAND, ..Self::default() }
    }

    /// A key whose place is the same on every layout. Those that a Mac lacks are the ones that a PC
    /// keyboard's keys become.
    fn fixed(key: Key) -> Option<Self> {
        let (code, own_flags) = match key {
            Key::Enter => (36, 0),
            Key::Tab => (48, 0),
            Key::Char(' ') => (49, 0),
            Key::Backspace => (51, 0),
            Key::Escape => (53, 0),
            Key::ContextMenu => (110, 0),
            Key::NumLock => (71, FUNCTION_FLAG),
            Key::PrintScreen => (105, FUNCTION_FLAG),
            Key::Pause => (113, FUNCTION_FLAG),
            Key::Insert => (114, FUNCTION_FLAG),
            Key::Home => (115, FUNCTION_FLAG),
            Key::PageUp => (116, FUNCTION_FLAG),
            Key::Delete => (117, FUNCTION_FLAG),
            Key::End => (119, FUNCTION_FLAG),
            Key::PageDown => (121, FUNCTION_FLAG),
            Key::Left => (123, FUNCTION_FLAG | KEYPAD_FLAG),
            Key::Right => (124, FUNCTION_FLAG | KEYPAD_FLAG),
            Key::Down => (125, FUNCTION_FLAG | KEYPAD_FLAG),
            Key::Up => (126, FUNCTION_FLAG | KEYPAD_FLAG),
            Key::Function(number) => {
                (*FUNCTION_KEYS.get(usize::from(number).checked_sub(1)?)?, FUNCTION_FLAG)
            }
            Key::Keypad(label) => (KEYPAD.iter().find(|(own, _)| *own == label)?.1, KEYPAD_FLAG),
            Key::Modifier(modifier) => (modifier_key(modifier).code, 0),
            // A posted event does not toggle Caps Lock.
            Key::Char(_) | Key::CapsLock => return None,
        };
        Some(Self { code, own_flags, ..Self::default() })
    }
}

pub fn main_thread_silent() -> Error {
    Error::failed("Deskhand's main thread is not answering.")
}

/// The layout of the moment, read when it is first needed.
pub struct Layout<'a> {
    system: &'a dyn System,
    read: Option<Layouts>,
}

impl<'a> Layout<'a> {
    pub fn new(system: &'a dyn System) -> Self {
        Self { system, read: None }
    }

    fn layouts(&mut self) -> Result<&Layouts> {
        let layouts = self.read.take().or_else(|| self.system.layouts(LAYERS));
        Ok(self.read.insert(layouts.ok_or_else(main_thread_silent)?))
    }

    /// The event carries the character itself, so it arrives on any layout. The key code is for apps that
    /// go by that, such as Screen Sharing. Option is never held, since a terminal takes it for Meta.
    pub fn typing(&mut self, character: char) -> Result<Stroke> {
        let key = match character {
            '\n' => Key::Enter,
            '\t' => Key::Tab,
            _ => Key::Char(character),
        };
        if let Some(stroke) = Stroke::fixed(key) {
            return Ok(stroke);
        }
        let on_layout = find(&self.layouts()?.current, character, &[0, SHIFT]);
        Ok(Stroke { text: Some(character), ..on_layout.unwrap_or_default() })
    }

    /// `None` when the keyboard has no such key.
    pub fn pressing(&mut self, key: Key, held: &[Modifier]) -> Result<Option<Stroke>> {
        if let Some(stroke) = Stroke::fixed(key) {
            return Ok(Some(stroke));
        }
        let Key::Char(character) = key else { return Ok(None) };
        let Layouts { current, ascii } = self.layouts()?;
        let plain = &LAYERS[..4];
        let stroke = find(current, character, plain);
        Ok(match held {
            [] => stroke.or(Some(Stroke { text: Some(character), ..Stroke::default() })),
            // Some layouts have other letters while Command is down: "м" is then "v". A chord is pressed only
            // under the name that apps will see, which is the one that the guard has judged.
            _ if held.contains(&Modifier::Super) => find(current, character, &[COMMAND])
                .or(stroke)
                .or_else(|| find(ascii, character, plain))
                .filter(|stroke| !is_other_letter(current, stroke.code, character)),
            _ => stroke.or_else(|| find(ascii, character, plain)),
        })
    }
}

/// Whether the key stands for another letter of the Latin alphabet while Command is down.
fn is_other_letter(keycaps: &[Keycap], code: u16, character: char) -> bool {
    let commanded = keycaps.iter().find(|keycap| keycap.code == code && keycap.modifiers == COMMAND);
    commanded.is_some_and(|keycap| keycap.character.is_ascii_alphabetic() && keycap.character != character)
}

/// The keypad is left out, since apps tell its digits from the top row's. So are the codes of keypads long gone.
fn find(keycaps: &[Keycap], character: char, layers: &[u32]) -> Option<Stroke> {
    let fits = |keycap: &&Keycap| keycap.character == character && layers.contains(&keycap.modifiers);
    keycaps.iter().filter(fits).find(|keycap| !matches!(keycap.code, 65..=92 | 95)).map(Stroke::of)
}
