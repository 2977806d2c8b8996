//! A run of input, resolved into the bridge's steps before anything is sent.

use deskhand_core::platform::{Event, InputRun, Outcome};
use deskhand_freedesktop::habits::Habits;
use deskhand_freedesktop::symbols::{Symbol, event_symbols, modifier_bits, symbols_of_char, text_symbols};
use deskhand_freedesktop::timing::BETWEEN_PRESSES;
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Button, Error, Result};
use serde::Serialize;

use crate::facts::{KeyboardFacts, WindowFacts};
use crate::keyboard::{self, Layout, Stroke};

const WHEEL: [&str; 4] = ["up", "down", "left", "right"];

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Step {
    Move {
        x: f64,
        y: f64,
    },
    Button {
        code: u8,
        down: bool,
    },
    /// The bridge sends nothing unless the key gives `symbol`.
    Key {
        code: u32,
        down: bool,
        symbol: Option<u32>,
    },
    Wheel {
        direction: &'static str,
    },
    Pause {
        ms: u128,
    },
    /// Text that goes to the focused field as an input method's does.
    Commit {
        text: String,
    },
}

impl Step {
    /// `Some(true)` for a press, and `Some(false)` for a release.
    pub fn is_down(&self) -> Option<bool> {
        if let Self::Button { down, .. } | Self::Key { down, .. } = self { Some(*down) } else { None }
    }

    /// The button that it presses for an X app, which has the wheel as four more buttons.
    pub fn x_button(&self) -> Option<u8> {
        match self {
            Self::Button { code, down: true } => Some(*code),
            Self::Wheel { direction } => {
                (4..).zip(WHEEL).find(|(_, each)| each == direction).map(|(code, _)| code)
            }
            _ => None,
        }
    }

    pub fn is_key(&self) -> bool {
        matches!(self, Self::Key { .. } | Self::Commit { .. })
    }
}

pub enum Resolved {
    /// With what comes of sending them. They may be only the start of a text.
    Steps(Vec<Step>, Outcome),
    /// Keys must be borrowed for these first.
    Lacking(Vec<Symbol>),
}

pub fn resolve(run: &InputRun, window: &WindowFacts, habits: Habits, layout: &Layout) -> Result<Resolved> {
    let text = match run {
        InputRun::Text { text, .. } => text,
        InputRun::Events { events, .. } => {
            let steps = of_events(events, layout);
            return Ok(match steps {
                Some(steps) => Resolved::Steps(steps, Outcome::Done),
                None => Resolved::Lacking(event_symbols(events)),
            });
        }
    };
    // The bridge keeps keys from the Shell's input method, but these apps pass them to one themselves.
    if layout.state.composing && (window.x_window.is_some() || habits.talks_to_input_method) {
        return Err(Error::failed(
            "The input method would change the text in this app. Use set_value, or ask the person to choose a plain keyboard layout.",
        ));
    }
    let is_cut = |c: char| habits.cuts_wide_keys_on_wayland && window.x_window.is_none() && c.len_utf16() > 1;
    let text = match text.find(is_cut) {
        Some(0) => {
            let text: String = text.chars().take_while(|c| is_cut(*c)).collect();
            let count = text.chars().count();
            return Ok(Resolved::Steps(vec![Step::Commit { text }], Outcome::Typed(count)));
        }
        end => &text[..end.unwrap_or(text.len())],
    };
    let symbols = text_symbols(text, habits)?;
    let (steps, count) = of_text(text, habits, layout);
    Ok(if count > 0 { Resolved::Steps(steps, Outcome::Typed(count)) } else { Resolved::Lacking(symbols) })
}

fn key(code: u32, down: bool) -> Step {
    Step::Key { code, down, symbol: None }
}

/// The steps for the characters up to the first that the layout lacks, and how many characters that is.
fn of_text(text: &str, habits: Habits, layout: &Layout) -> (Vec<Step>, usize) {
    let strokes_of = |c| symbols_of_char(c, habits).into_iter().map(|symbol| layout.stroke(symbol)).collect();
    let characters: Vec<Vec<Stroke>> = text.chars().map_while(strokes_of).collect();
    let mut steps = Vec::new();
    for Stroke { level, code, keysym, .. } in characters.iter().flatten() {
        steps.extend(level.iter().map(|code| key(*code, true)));
        steps.extend([Step::Key { code: *code, down: true, symbol: Some(*keysym) }, key(*code, false)]);
        steps.extend(level.iter().rev().map(|code| key(*code, false)));
    }
    (steps, characters.len())
}

/// `None` if the layout lacks one of the keys.
fn of_events(events: &[Event], layout: &Layout) -> Option<Vec<Step>> {
    let keys =
        events.iter().filter_map(|event| if let Event::Key { key, .. } = event { Some(*key) } else { None });
    let is_shortcut = keyboard::is_shortcut(keys);
    let (mut steps, mut held) = (Vec::new(), Vec::new());
    for event in events {
        match *event {
            Event::Move(point) => steps.push(Step::Move { x: point.x, y: point.y }),
            Event::Wheel { x, y } => {
                let turns =
                    WHEEL.into_iter().zip([y < 0, y > 0, x < 0, x > 0]).filter(|(_, is_turned)| *is_turned);
                steps.extend(turns.map(|(direction, _)| Step::Wheel { direction }));
            }
            Event::Button { button, down, click } => {
                if down && click > 1 {
                    steps.push(Step::Pause { ms: BETWEEN_PRESSES.as_millis() });
                }
                let code = match button {
                    Button::Left => 1,
                    Button::Middle => 2,
                    Button::Right => 3,
                };
                steps.push(Step::Button { code, down });
            }
            Event::Key { key: pressed, down } => {
                let stroke = keyboard::chord_stroke(layout, pressed, is_shortcut)?;
                // The chord may itself hold the Shift that the key's level needs.
                let level = stroke.level.into_iter().filter(|code| !held.contains(code));
                let mut codes: Vec<_> = level.chain([stroke.code]).collect();
                held.retain(|code| *code != stroke.code);
                if down {
                    held.push(stroke.code);
                } else {
                    codes.reverse();
                }
                steps.extend(codes.into_iter().map(|code| key(code, down)));
            }
        }
    }
    Some(steps)
}

/// The bits of the modifiers that a run holds down, and of the locks.
pub fn modifiers(run: &InputRun, keyboard: KeyboardFacts) -> u16 {
    let events = if let InputRun::Events { events, .. } = run { &events[..] } else { &[] };
    let modifier = |event: &Event| match event {
        Event::Key { key: Key::Modifier(modifier), .. } => Some(*modifier),
        _ => None,
    };
    modifier_bits(&events.iter().filter_map(modifier).collect::<Vec<_>>()) | keyboard.lock_bits()
}

/// The parts between which an app that polls its input must get time to read it.
pub fn parts(steps: &[Step]) -> impl Iterator<Item = &[Step]> {
    steps.chunk_by(|before, after| match (before.is_down(), after) {
        (Some(false), Step::Pause { .. }) => false,
        (Some(was_down), _) => after.is_down().is_none_or(|is_down| is_down == was_down),
        (None, _) => true,
    })
}

#[cfg(test)]
mod tests {
    use deskhand_protocol::Point;
    use deskhand_protocol::keys::Modifier;

    use super::*;
    use crate::keyboard::small_layout;

    #[test]
    fn text_ends_before_the_first_character_that_the_layout_lacks() {
        let (steps, count) = of_text("Aéa", Habits::default(), &small_layout(Default::default()));
        let letter = Step::Key { code: 30, down: true, symbol: Some(0x41) };
        assert_eq!((steps, count), (vec![key(42, true), letter, key(30, false), key(42, false)], 1));
    }

    #[test]
    fn shift_goes_down_once_though_the_chord_and_the_level_both_need_it() {
        let (shift, letter) = (Key::Modifier(Modifier::Shift), Key::Char('A'));
        let events = [(shift, true), (letter, true), (letter, false), (shift, false)];
        let steps =
            of_events(&events.map(|(key, down)| Event::Key { key, down }), &small_layout(Default::default()));
        assert_eq!(steps, Some(vec![key(42, true), key(30, true), key(30, false), key(42, false)]));
    }

    #[test]
    fn a_double_click_has_a_part_for_each_press_and_release() {
        let press = |click| [true, false].map(|down| Event::Button { button: Button::Left, down, click });
        let events = [&[Event::Move(Point::new(1, 1))][..], &press(1), &press(2)].concat();
        let steps = of_events(&events, &small_layout(Default::default())).unwrap();
        assert_eq!(parts(&steps).map(<[Step]>::len).collect::<Vec<_>>(), [2, 1, 2, 1]);
    }
}
