//! Turns the core's events into those that `CGEventPost` takes, with the pauses that apps need.

use std::time::Duration;

use deskhand_core::platform::Event;
use deskhand_protocol::keys::{Key, Modifier};
use deskhand_protocol::{Button, Code, Error, Point, Result};

use super::layout::{Layout, Stroke, modifier_key};
use crate::raw::{Detail, Outgoing, System, kind};
use crate::timing::delay;

const DOWNS: [u32; 3] = [kind::LEFT_DOWN, kind::RIGHT_DOWN, kind::OTHER_DOWN];
const UPS: [u32; 3] = [kind::LEFT_UP, kind::RIGHT_UP, kind::OTHER_UP];
const DRAGS: [u32; 3] = [kind::LEFT_DRAGGED, kind::RIGHT_DRAGGED, kind::OTHER_DRAGGED];

/// A button's number in events, which is also its index in `DOWNS`, `UPS` and `DRAGS`.
fn index(button: Button) -> usize {
    match button {
        Button::Left => 0,
        Button::Right => 1,
        Button::Middle => 2,
    }
}

/// What Deskhand holds down, and where its pointer is. A posted event stands alone, so each must repeat this.
#[derive(Clone, Default)]
pub struct Devices {
    pub modifiers: Vec<Modifier>,
    pub button: Option<Button>,
    /// Where the last move went. The pointer itself may not be there yet.
    pub at: Option<Point>,
    /// A key comes up by the stroke that it went down by, even if the layout has changed.
    keys: Vec<(Key, Stroke)>,
    /// The event number of the last press. Recent versions of macOS ignore a drag or release that lacks it.
    press_number: Option<u32>,
    /// The type of the last event.
    last_kind: Option<u32>,
}

/// Events in the making, and the state that posting them will lead to.
pub struct Sequence<'a> {
    system: &'a dyn System,
    layout: Layout<'a>,
    pub devices: Devices,
    events: Vec<Outgoing>,
}

impl<'a> Sequence<'a> {
    pub fn new(system: &'a dyn System, devices: Devices) -> Self {
        Self { system, layout: Layout::new(system), devices, events: Vec::new() }
    }

    /// The events that were added since the last time.
    pub fn take(&mut self) -> Vec<Outgoing> {
        std::mem::take(&mut self.events)
    }

    /// The caller waits after the last event itself, so the next needs no pause.
    pub fn omit_next_pause(&mut self) {
        self.devices.last_kind = None;
    }

    pub fn add(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Move(to) => self.add_move(to)?,
            Event::Button { button, down, click } => {
                let number = self.devices.press_number.unwrap_or_else(|| self.presses_so_far());
                let number = number.wrapping_add(down.into());
                let (index, at) = (index(button), self.at()?);
                let detail = Detail::Mouse { at, button: index as u32, click, number, delta: (0, 0) };
                self.push(if down { DOWNS[index] } else { UPS[index] }, 0, detail);
                self.devices.press_number = Some(number);
                self.devices.button = down.then_some(button);
            }
            Event::Wheel { x, y } => {
                self.push(kind::SCROLL, 0, Detail::Wheel { at: self.at()?, vertical: -y, horizontal: -x });
            }
            Event::Key { key: Key::Modifier(modifier), down: true } => self.press_modifier(modifier),
            Event::Key { key: Key::Modifier(modifier), down: false } => self.release_modifier(modifier),
            Event::Key { key, down } => {
                let stroke = self.take_stroke(key)?;
                if down {
                    self.devices.keys.push((key, stroke));
                    self.press(stroke);
                } else {
                    self.release(stroke);
                }
            }
        }
        Ok(())
    }

    /// One character goes in each event: many apps read only the first of several, and macOS drops a
    /// text that begins with a line break.
    pub fn add_character(&mut self, character: char) -> Result<()> {
        let stroke = self.layout.typing(character)?;
        let first = self.events.len();
        self.press(stroke);
        self.release(stroke);
        // The event carries the character, so no app has to notice the Shift in time.
        for event in &mut self.events[first..] {
            event.pause = event.pause.min(delay::BETWEEN_KEYS);
        }
        Ok(())
    }

    fn add_move(&mut self, to: Point) -> Result<()> {
        let from = self.at()?;
        let delta = ((to.x - from.x).round() as i64, (to.y - from.y).round() as i64);
        match self.devices.button.map(index) {
            Some(index) => {
                let number = self.devices.press_number.unwrap_or(0);
                let detail = Detail::Mouse { at: to, button: index as u32, click: 1, number, delta };
                self.push(DRAGS[index], 0, detail);
            }
            None => {
                self.push(kind::MOVED, 0, Detail::Mouse { at: to, button: 0, click: 0, number: 0, delta })
            }
        }
        self.devices.at = Some(to);
        Ok(())
    }

    /// The system numbers the presses of all buttons in one sequence.
    fn presses_so_far(&self) -> u32 {
        DOWNS.iter().fold(0, |sum: u32, kind| sum.wrapping_add(self.system.event_count(*kind)))
    }

    fn at(&self) -> Result<Point> {
        self.devices.at.map_or_else(|| pointer(self.system), Ok)
    }

    /// The stroke by which a key is down, or else the one that the layout has for it.
    fn take_stroke(&mut self, key: Key) -> Result<Stroke> {
        if let Some(place) = self.devices.keys.iter().position(|(held, _)| *held == key) {
            return Ok(self.devices.keys.remove(place).1);
        }
        self.layout.pressing(key, &self.devices.modifiers)?.ok_or_else(|| {
            let message = format!("This keyboard has no key for {key}. For text, use the type action.");
            Error::new(Code::UnsupportedKey, message)
        })
    }

    fn press_modifier(&mut self, modifier: Modifier) {
        if !self.devices.modifiers.contains(&modifier) {
            self.devices.modifiers.push(modifier);
        }
        self.push(kind::FLAGS_CHANGED, 0, Detail::Key { code: modifier_key(modifier).code, text: None });
    }

    fn release_modifier(&mut self, modifier: Modifier) {
        self.devices.modifiers.retain(|held| *held != modifier);
        self.push(kind::FLAGS_CHANGED, 0, Detail::Key { code: modifier_key(modifier).code, text: None });
    }

    /// A Shift or Option that the key needs comes up straight after the key goes down, so that it is never
    /// held between runs, where nobody would know to release it.
    fn press(&mut self, stroke: Stroke) {
        let needed: Vec<_> =
            stroke.modifiers().filter(|each| !self.devices.modifiers.contains(each)).collect();
        for modifier in &needed {
            self.press_modifier(*modifier);
        }
        self.push(kind::KEY_DOWN, stroke.own_flags, Detail::Key { code: stroke.code, text: stroke.text });
        for modifier in needed.iter().rev() {
            self.release_modifier(*modifier);
        }
    }

    fn release(&mut self, stroke: Stroke) {
        self.push(kind::KEY_UP, stroke.own_flags, Detail::Key { code: stroke.code, text: stroke.text });
    }

    /// Flags are set even when there are none, or the person's Caps Lock and held keys would leak in.
    fn push(&mut self, kind: u32, own_flags: u64, detail: Detail) {
        let held = self.devices.modifiers.iter();
        let flags = held.fold(own_flags, |flags, held| flags | modifier_key(*held).flags());
        let pause = self.devices.last_kind.replace(kind).map_or(Duration::ZERO, |last| pause(last, kind));
        self.events.push(Outgoing { kind, flags, detail, pause });
    }
}

/// How long to wait between two events of these types.
fn pause(last: u32, next: u32) -> Duration {
    match (last, next) {
        _ if DOWNS.contains(&last) => delay::PRESS,
        _ if UPS.contains(&last) && DOWNS.contains(&next) => delay::BETWEEN_CLICKS,
        (kind::MOVED, _) if DOWNS.contains(&next) => delay::AFTER_MOVE,
        _ if DRAGS.contains(&last) && UPS.contains(&next) => delay::AFTER_MOVE,
        (kind::FLAGS_CHANGED, kind::FLAGS_CHANGED) => delay::BETWEEN_KEYS,
        (kind::FLAGS_CHANGED, _) | (_, kind::FLAGS_CHANGED) => delay::AROUND_CHORD_KEY,
        (kind::KEY_DOWN | kind::KEY_UP, _) => delay::BETWEEN_KEYS,
        _ => Duration::ZERO,
    }
}

pub fn pointer(system: &dyn System) -> Result<Point> {
    system.pointer().ok_or_else(|| Error::failed("macOS did not say where the pointer is. Try again."))
}
