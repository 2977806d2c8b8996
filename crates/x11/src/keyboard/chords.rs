//! Whether a chord reaches the focused app, or is taken by the system.
//!
//! X has no list of the chords that programs have taken. But taking one fails when another client has it,
//! so we try to, and let go at once. That goes by keycode, and so holds however the chord is spelt.

use deskhand_core::Budget;
use deskhand_core::platform::ChordUse;
use deskhand_freedesktop::symbols::has_system_modifiers;
use deskhand_protocol::keys::{Chord, Key, Modifier};
use x11rb::protocol::xinput::{self, Device, GrabMode22, GrabOwner, GrabType};
use x11rb::protocol::xproto::{ConnectionExt as _, GrabMode, Keycode, ModMask, Window};
use x11rb::{CURRENT_TIME, NONE};

use super::keymap::{Keymap, modifier_mask};
use crate::connection::Connection;
use crate::fault::Result;

/// A chord as the server sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Combination {
    pub code: Keycode,
    pub modifiers: ModMask,
}

/// `focused` is the app's window, and `stop_key` what Deskhand itself has taken.
pub fn chord_use(
    connection: &Connection,
    keymap: &Keymap,
    chord: &Chord,
    focused: Option<Window>,
    stop_key: Option<Combination>,
    budget: &Budget,
) -> Result<ChordUse> {
    let combinations = combinations(keymap, chord);
    if is_reserved(chord) || stop_key.is_some_and(|stop_key| combinations.contains(&stop_key)) {
        return Ok(ChordUse::System);
    }
    // A window manager binds a symbol as soon as it appears on a borrowed key, so there is nothing to try.
    if combinations.is_empty() && has_system_modifiers(chord) {
        return Ok(ChordUse::System);
    }
    if keymap.stroke(chord.key.into()).is_none() && keymap.spare().next().is_none() {
        return Ok(ChordUse::Unavailable);
    }
    let is_taken = is_taken(connection, &combinations, focused, budget)?;
    Ok(if is_taken { ChordUse::System } else { ChordUse::App })
}

/// The server or the session takes these without a grab that we could find.
fn is_reserved(chord: &Chord) -> bool {
    let holds = |modifier| chord.modifiers.contains(&modifier);
    match chord.key {
        Key::Function(_) | Key::Backspace | Key::Delete => holds(Modifier::Control) && holds(Modifier::Alt),
        Key::Tab => holds(Modifier::Alt) || holds(Modifier::Super),
        key => key == Key::Modifier(Modifier::Super),
    }
}

/// The chord in the active layout, or else on each key that has its symbol in another of the layouts.
fn combinations(keymap: &Keymap, chord: &Chord) -> Vec<Combination> {
    let modifiers = modifier_mask(&chord.modifiers);
    match keymap.stroke(chord.key.into()).as_deref() {
        Some([level @ .., code]) => {
            vec![Combination { code: *code, modifiers: modifiers | keymap.bits_of(level) }]
        }
        _ => keymap.keycodes(chord.key).map(|code| Combination { code, modifiers }).collect(),
    }
}

/// Most programs take their chords on the root. Mutter takes those that act on a window, such as Alt+F4,
/// on its frame, or through XInput on the window itself if it has no frame. A core grab on the window
/// itself is the app's own, as Motif's accelerators are.
pub fn is_taken(
    connection: &Connection,
    combinations: &[Combination],
    focused: Option<Window>,
    budget: &Budget,
) -> Result<bool> {
    let mut windows = Vec::new();
    let mut next = focused;
    while let Some(window) = next.filter(|window| *window != connection.root) {
        windows.push(window);
        next = connection.parent(window, budget)?;
    }
    windows.push(connection.root);

    let x = &connection.x;
    let (mut core_trials, mut xinput_trials) = (Vec::new(), Vec::new());
    for window in windows {
        for &Combination { code, modifiers } in combinations {
            if Some(window) != focused {
                core_trials.push(x.grab_key(
                    false,
                    window,
                    modifiers,
                    code,
                    GrabMode::ASYNC,
                    GrabMode::ASYNC,
                )?);
                x.ungrab_key(code, window, modifiers)?;
            }
            let (device, kind, bits) =
                (Device::ALL_MASTER, GrabType::KEYCODE, [u32::from(u16::from(modifiers))]);
            xinput_trials.push(xinput::xi_passive_grab_device(
                x,
                CURRENT_TIME,
                window,
                NONE,
                code.into(),
                device,
                kind,
                GrabMode22::ASYNC,
                GrabMode::ASYNC,
                GrabOwner::NO_OWNER,
                &[0],
                &bits,
            )?);
            xinput::xi_passive_ungrab_device(x, window, code.into(), device, kind, &bits)?;
        }
    }
    for trial in core_trials {
        if !connection.accepted(trial, budget)? {
            return Ok(true);
        }
    }
    for trial in xinput_trials {
        if connection.try_reply(trial, budget)?.is_some_and(|refused| !refused.modifiers.is_empty()) {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keyboard::keymap::tests::small_keymap;

    #[test]
    fn a_chord_is_the_same_combination_in_either_layout_s_spelling() {
        let expected = [Combination { code: 10, modifiers: ModMask::M4 }];
        for (group, spelling) in [(0, "super+a"), (0, "super+ф"), (1, "super+a"), (1, "super+ф")] {
            assert_eq!(combinations(&small_keymap(group), &Chord::parse(spelling).unwrap()), expected);
        }
    }
}
