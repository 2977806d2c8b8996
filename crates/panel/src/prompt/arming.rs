//! Tells a yes from input that was meant for another window.
//!
//! The buttons that say yes are *armed* only a moment after a question appears or its window gains the focus. Typing
//! starts that moment again, and so does a click that comes too early, so whoever types or clicks on blindly says no yes.

use eframe::egui::{Event, Key};

use crate::timing::ARMING_SECONDS;

#[derive(Default)]
pub struct Arming {
    /// When they are armed, on egui's clock. Unset until the question has been drawn.
    armed_at: Option<f64>,
    /// Whether the last press of a mouse button came while they were armed.
    pressed_while_armed: bool,
}

/// What one frame's input amounts to.
#[derive(Debug, Default, PartialEq)]
pub struct Intent {
    /// A button that was activated in this frame may say yes.
    pub deliberate: bool,
    /// Keys were typed that have no meaning here.
    pub stray: bool,
}

impl Arming {
    /// Seconds until they are armed.
    pub fn wait(&self, now: f64) -> f64 {
        self.armed_at.map_or(ARMING_SECONDS, |at| (at - now).max(0.0))
    }

    pub fn pass(&mut self, now: f64, events: &[Event]) -> Intent {
        let mut armed = self.wait(now) == 0.0;
        let mut disturbed = self.armed_at.is_none();
        let mut intent = Intent::default();
        for event in events {
            let early = match event {
                Event::WindowFocused(focused) => *focused,
                Event::PointerButton { pressed: true, .. } => {
                    self.pressed_while_armed = armed;
                    !armed
                }
                Event::PointerButton { pressed: false, .. } => {
                    intent.deliberate |= std::mem::take(&mut self.pressed_while_armed);
                    false
                }
                Event::Key { key: Key::Enter, pressed: true, repeat, modifiers, .. } => {
                    intent.deliberate |= modifiers.command && !repeat;
                    intent.stray |= !armed;
                    !armed
                }
                Event::Text(_) | Event::Paste(_) | Event::Key { key: Key::Space, pressed: true, .. } => {
                    intent.stray = true;
                    true
                }
                Event::AccessKitActionRequest(_) => {
                    intent.deliberate = true;
                    false
                }
                _ => false,
            };
            disturbed |= early;
            armed &= !early;
        }
        if disturbed {
            self.armed_at = Some(now + ARMING_SECONDS);
        }
        Intent { deliberate: intent.deliberate && armed, ..intent }
    }
}

#[cfg(test)]
mod tests {
    use eframe::egui::{Modifiers, PointerButton, Pos2};

    use super::*;

    fn mouse(pressed: bool) -> Event {
        Event::PointerButton {
            pos: Pos2::ZERO,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        }
    }

    fn key(key: Key, modifiers: Modifiers) -> Event {
        Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }
    }

    /// Whether any of the frames, each a time and its events, may say yes to a question drawn at time 0.
    fn says_yes(frames: &[(f64, &[Event])]) -> bool {
        let mut arming = Arming::default();
        arming.pass(0.0, &[]);
        frames.iter().any(|(now, events)| arming.pass(*now, events).deliberate)
    }

    #[test]
    fn a_click_counts_only_if_it_began_after_the_delay() {
        let click = [mouse(true), mouse(false)];
        assert!(says_yes(&[(1.0, &click)]));
        assert!(!says_yes(&[(0.5, &click)]));
        assert!(!says_yes(&[(0.5, &[mouse(true)]), (3.0, &[mouse(false)])]));
        assert!(!says_yes(&[(0.5, &click), (1.0, &click), (1.5, &click), (2.0, &click)]));
    }

    #[test]
    fn the_click_that_brings_the_focus_does_not_count() {
        assert!(!says_yes(&[(5.0, &[Event::WindowFocused(true), mouse(true)]), (5.1, &[mouse(false)])]));
        assert!(!says_yes(&[(5.0, &[mouse(true)]), (5.1, &[Event::WindowFocused(true), mouse(false)])]));
    }

    #[test]
    fn only_the_chord_counts_and_not_amid_typing() {
        let chord = [key(Key::Enter, Modifiers::COMMAND)];
        assert!(says_yes(&[(1.0, &[key(Key::Tab, Modifiers::NONE)]), (1.1, &chord)]));
        assert!(!says_yes(&[(1.0, &[key(Key::Enter, Modifiers::NONE)])]));
        assert!(!says_yes(&[(1.0, &[key(Key::Space, Modifiers::NONE)])]));
        assert!(!says_yes(&[(1.0, &[Event::Text("y".into())]), (1.5, &chord)]));
    }
}
