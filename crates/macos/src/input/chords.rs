//! Chords that macOS takes before any app sees them.

use deskhand_core::platform::ChordUse;
use deskhand_protocol::Result;
use deskhand_protocol::keys::{Chord, Key};

use super::layout::{FUNCTION_FLAG, Layout, MODIFIERS, Stroke, main_thread_silent, modifier_key};
use crate::raw::{System, Value};

/// Those that System Settings does not list, since they cannot be changed, and the Apple menu's.
const FIXED: &str = "cmd+tab cmd+shift+tab cmd+space cmd+alt+space cmd+alt+escape cmd+alt+shift+escape ctrl+cmd+q \
                     cmd+shift+q cmd+alt+shift+q cmd+alt+h cmd+alt+d";
/// From macOS 15 on the system lists Minimize, but it is the app's own Window menu that carries it out.
const LISTED_BUT_THE_APP_S: &str = "cmd+m";
/// Carbon's bit for the Fn or Globe key.
const GLOBE: u32 = 1 << 17;

/// A key code with the four modifiers, whatever else was down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortcut {
    pub code: u16,
    modifiers: u32,
}

impl Shortcut {
    pub fn new(code: u16, flags: u64) -> Self {
        let down = MODIFIERS.into_iter().map(modifier_key).filter(|key| flags & key.flag != 0);
        Self { code, modifiers: down.fold(0, |bits, key| bits | key.carbon) }
    }

    pub fn carbon_modifiers(self) -> u32 {
        self.modifiers
    }

    fn of(chord: &Chord, stroke: Stroke) -> Self {
        let all = chord.modifiers.iter().copied().chain(stroke.modifiers());
        Self::new(stroke.code, all.fold(0, |flags, modifier| flags | modifier_key(modifier).flag))
    }
}

pub fn shortcut(system: &dyn System, chord: &Chord) -> Result<Option<Shortcut>> {
    Ok(Layout::new(system).pressing(chord.key, &chord.modifiers)?.map(|stroke| Shortcut::of(chord, stroke)))
}

/// Chords are compared as the keys that they come to, so no other spelling gets past.
pub fn chord_use(system: &dyn System, chord: &Chord) -> Result<ChordUse> {
    let mut layout = Layout::new(system);
    let Some(stroke) = layout.pressing(chord.key, &chord.modifiers)? else {
        return Ok(ChordUse::Unavailable);
    };
    let (pressed, with_globe) = (Shortcut::of(chord, stroke), stroke.own_flags & FUNCTION_FLAG != 0);
    // Every system shortcut has a modifier or is a function key, so plain keys need no list.
    // F12 alone is listed too, but the system does not take it.
    let may_be_listed = matches!(chord.key, Key::Function(..=11 | 13..) | Key::PrintScreen | Key::Pause);
    if pressed.modifiers == 0 && !may_be_listed {
        return Ok(ChordUse::App);
    }
    if is_among(FIXED, pressed, &mut layout)? {
        return Ok(ChordUse::System);
    }
    if is_among(LISTED_BUT_THE_APP_S, pressed, &mut layout)? {
        return Ok(ChordUse::App);
    }
    let listed = system.system_hot_keys().ok_or_else(main_thread_silent)?;
    let taken = listed.list().iter().any(|hot_key| is_hot_key(hot_key, pressed, with_globe));
    Ok(if taken { ChordUse::System } else { ChordUse::App })
}

fn is_among(chords: &str, pressed: Shortcut, layout: &mut Layout<'_>) -> Result<bool> {
    for chord in chords.split_whitespace().filter_map(|text| Chord::parse(text).ok()) {
        if let Some(stroke) = layout.pressing(chord.key, &chord.modifiers)?
            && Shortcut::of(&chord, stroke) == pressed
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_hot_key(hot_key: &Value, pressed: Shortcut, with_globe: bool) -> bool {
    let number = |key| hot_key.get(key).number().map(|number| number as u32);
    let modifiers = number("kHISymbolicHotKeyModifiers").unwrap_or(0);
    hot_key.get("kHISymbolicHotKeyEnabled").is_true()
        && number("kHISymbolicHotKeyCode") == Some(pressed.code.into())
        && modifiers & Shortcut::new(0, u64::MAX).modifiers == pressed.modifiers
        && (with_globe || modifiers & GLOBE == 0)
}
