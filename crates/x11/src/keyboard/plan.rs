//! Which keys type some symbols, when those that the layout lacks go on spare keycodes.

use std::collections::HashMap;

use deskhand_protocol::keys::Key;
use x11rb::protocol::xproto::Keycode;

use super::keymap::{Keymap, Stroke, Symbol, keysyms};

#[derive(Debug, PartialEq)]
pub struct Plan {
    /// For the first symbols, as many as there is room for.
    pub strokes: Vec<Stroke>,
    /// The keysyms that some keycodes must get first, without and with Shift.
    pub mapping: Vec<(Keycode, [u32; 2])>,
}

/// `borrowed` are the spare keycodes that already carry symbols of ours.
pub fn plan(keymap: &Keymap, borrowed: &[Keycode], symbols: &[Symbol]) -> Plan {
    let mut known = HashMap::new();
    let mut look_up =
        |symbol: &Symbol| known.entry(*symbol).or_insert_with(|| keymap.stroke(*symbol)).clone();
    if let Some(strokes) = symbols.iter().map(&mut look_up).collect() {
        return Plan { strokes, mapping: Vec::new() };
    }
    let mut spare: Vec<_> = keymap.spare().chain(borrowed.iter().copied()).collect();
    spare.sort_unstable();
    spare.dedup();
    // A second level doubles the room, but a chord's own Shift would choose it.
    let is_chord = symbols.iter().any(|symbol| matches!(symbol, Symbol::Key(Key::Modifier(_))));
    let shift = if is_chord { None } else { keymap.shift() };
    let levels = if shift.is_some() { 2 } else { 1 };
    let (mut placed, mut strokes) = (Vec::new(), Vec::new());
    for symbol in symbols {
        if let Some(stroke) = look_up(symbol)
            && !stroke.iter().any(|code| spare.contains(code))
        {
            strokes.push(stroke);
            continue;
        }
        let keysym = keysyms(*symbol)[0];
        let slot = placed.iter().position(|other| *other == keysym).unwrap_or(placed.len());
        let Some(&code) = spare.get(slot / levels) else { break };
        if slot == placed.len() {
            placed.push(keysym);
        }
        strokes.push(match shift {
            Some(shift) if slot % levels == 1 => vec![shift, code],
            _ => vec![code],
        });
    }
    let both_levels = placed.chunks(levels).map(|keysyms| [keysyms[0], keysyms[keysyms.len() - 1]]);
    Plan { strokes, mapping: spare.into_iter().zip(both_levels).collect() }
}

#[cfg(test)]
mod tests {
    use deskhand_protocol::keys::Modifier;

    use super::*;
    use crate::keyboard::keymap::tests::{SHIFT, small_keymap};

    fn plan_for(keys: impl IntoIterator<Item = Key>) -> Plan {
        plan(&small_keymap(0), &[], &keys.into_iter().map(Symbol::from).collect::<Vec<_>>())
    }

    #[test]
    fn missing_symbols_fill_both_levels_of_the_spare_keys_and_then_the_plan_ends() {
        let plan = plan_for("a121345a".chars().map(Key::Char));
        assert_eq!(plan.strokes, [&[10][..], &[11], &[SHIFT, 11], &[11], &[12], &[SHIFT, 12]]);
        assert_eq!(plan.mapping, [(11, [0x31, 0x32]), (12, [0x33, 0x34])]);
    }

    #[test]
    fn a_chord_s_key_is_the_same_on_both_levels() {
        let plan = plan_for([Key::Modifier(Modifier::Shift), Key::Char('1'), Key::Char('2')]);
        assert_eq!(plan.mapping, [(11, [0x31; 2]), (12, [0x32; 2])]);
    }
}
