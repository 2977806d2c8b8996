//! Listening for the stop key and the person's own input.
//!
//! The stop key comes by two routes. A Carbon hot key needs no permission and works in password fields,
//! where a tap gets no keys. The tap gets it even if another app has taken the hot key.

use std::sync::Arc;
use std::time::Instant;

use deskhand_core::Budget;
use deskhand_core::platform::{Signal, Sink};
use deskhand_protocol::keys::Chord;
use deskhand_protocol::{Code, Error, Result};
use parking_lot::Mutex;

use crate::input::{self, Shortcut, TAG};
use crate::raw::kind;
use crate::raw::{Incoming, System};
use crate::session::Pane;
use crate::timing::{delay, lifetime};

const KEYS: [u32; 2] = [kind::KEY_DOWN, kind::FLAGS_CHANGED];
const PRESSES: [u32; 4] = [kind::LEFT_DOWN, kind::RIGHT_DOWN, kind::OTHER_DOWN, kind::SCROLL];
const MOVES: [u32; 4] = [kind::MOVED, kind::LEFT_DRAGGED, kind::RIGHT_DRAGGED, kind::OTHER_DRAGGED];

/// When the person pressed a modifier that they still hold.
#[derive(Clone, Default)]
pub struct PersonModifiers(Arc<Mutex<Option<Instant>>>);

impl PersonModifiers {
    /// Any other event also carries the modifiers that Deskhand holds, so it can show only that none is down.
    fn note(&self, kind: u32, pressed: Shortcut, now: Instant) {
        if pressed.carbon_modifiers() == 0 {
            *self.0.lock() = None;
        } else if kind == kind::FLAGS_CHANGED {
            *self.0.lock() = Some(now);
        }
    }

    /// Posted events carry their own flags, but some apps ask for the state of the real keyboard.
    pub fn require_released(&self) -> Result<()> {
        if self.0.lock().is_some_and(|since| since.elapsed() < lifetime::HELD_MODIFIER) {
            let message = "The person is holding a modifier key. Wait a moment, then look again.";
            return Err(Error::new(Code::Cancelled, message));
        }
        Ok(())
    }
}

pub fn listen(system: &dyn System, stop_key: &Chord, held: PersonModifiers, sink: Sink) -> Result<()> {
    let unusable =
        |cause| Error::failed(format!("The stop key {stop_key} {cause}. Change computer.stop_hotkey."));
    let stop =
        input::shortcut(system, stop_key)?.ok_or_else(|| unusable("is not on this keyboard".into()))?;
    let filter = Mutex::new(Filter { stop, held, own_scroll: None });
    system.set_incoming_handler(Arc::new(move |incoming| {
        let signal = filter.lock().signal(incoming, Instant::now());
        if let Some(signal) = signal {
            sink(signal);
        }
    }));
    match system.register_hot_key(stop.code, stop.carbon_modifiers()).ok_or_else(input::main_thread_silent)? {
        0 => Ok(()),
        status => Err(unusable(format!("was refused by macOS (error {status})"))),
    }
}

/// The tap is made here, not in `listen`, so that it starts once the permission is given and returns
/// after macOS has taken it away.
pub fn heartbeat(system: &dyn System, budget: &Budget) -> Result<()> {
    if !system.main_answers(budget.remaining()) {
        return Err(input::main_thread_silent());
    }
    let answers = || system.tap_answers(budget.remaining() / 2);
    if !answers() {
        if !system.access().accessibility {
            // No input can be sent either, so there is none to interrupt.
            return Ok(());
        }
        tracing::debug!("starting the event tap");
        let mask = KEYS.iter().chain(&PRESSES).chain(&MOVES).fold(0, |mask, kind| mask | 1 << kind);
        if !system.start_tap(mask) || !answers() {
            return Err(cannot_listen(system));
        }
    }
    // Without Input Monitoring, macOS creates the tap but takes the keys out of its mask.
    if system.tap_mask().is_some_and(|mask| mask & 1 << kind::KEY_DOWN == 0) {
        return Err(cannot_listen(system));
    }
    Ok(())
}

fn cannot_listen(system: &dyn System) -> Error {
    let remedy = Pane::InputMonitoring.remedy(system);
    Error::failed(format!("macOS does not let Deskhand hear the keyboard and mouse. {remedy}"))
}

/// Whether this process, or another of Deskhand's, posted an event.
pub fn is_own(tag: i64, pid: i64) -> bool {
    tag == TAG || pid == i64::from(std::process::id())
}

/// Tells the person's input from all else that the tap sees.
struct Filter {
    stop: Shortcut,
    held: PersonModifiers,
    /// When Deskhand last turned the wheel.
    own_scroll: Option<Instant>,
}

impl Filter {
    fn signal(&mut self, incoming: Incoming, now: Instant) -> Option<Signal> {
        let Incoming::Event { kind, code, flags, moved, tag, pid } = incoming else {
            return Some(Signal::StopKey);
        };
        if is_own(tag, pid) {
            if kind == kind::SCROLL {
                self.own_scroll = Some(now);
            }
            return None;
        }
        let pressed = Shortcut::new(code, flags);
        self.held.note(kind, pressed, now);
        let follows_own_scroll = self.own_scroll.is_some_and(|at| now - at < delay::SMOOTHED_SCROLL);
        match kind {
            kind::KEY_DOWN if pressed == self.stop => Some(Signal::StopKey),
            // Letting go of the last modifier ends something that was already reported.
            kind::FLAGS_CHANGED if pressed.carbon_modifiers() == 0 => None,
            // Another program is posting Deskhand's scroll again. Hardware has no pid.
            kind::SCROLL if pid != 0 && follows_own_scroll => None,
            _ if KEYS.contains(&kind) => Some(Signal::Key),
            _ if PRESSES.contains(&kind) => Some(Signal::Pointer),
            // The window server makes up a move of no length when what is under the pointer changes.
            _ if MOVES.contains(&kind) && moved => Some(Signal::Pointer),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{Fake, budget};

    #[test]
    fn the_person_is_heard_and_deskhand_is_not() {
        let (fake, signals) = (Fake::default(), Arc::new(Mutex::new(Vec::new())));
        let log = signals.clone();
        let stop_key = Chord::parse("ctrl+alt+super+escape").unwrap();
        listen(&fake, &stop_key, PersonModifiers::default(), Arc::new(move |signal| log.lock().push(signal)))
            .unwrap();
        assert_eq!(fake.state().hot_key, Some((53, 0x1900)));

        let handler = fake.state().handler.clone().unwrap();
        let report = |incoming| {
            handler(incoming);
            signals.lock().pop()
        };
        let event = |kind, flags, moved, tag, pid| Incoming::Event { kind, code: 53, flags, moved, tag, pid };
        let with_caps_lock = 0x1d_0129;
        assert_eq!(report(Incoming::HotKey), Some(Signal::StopKey));
        assert_eq!(report(event(kind::KEY_DOWN, with_caps_lock, false, 0, 0)), Some(Signal::StopKey));
        assert_eq!(report(event(kind::KEY_DOWN, 0, false, 0, 0)), Some(Signal::Key));
        assert_eq!(report(event(kind::MOVED, 0, true, 0, 0)), Some(Signal::Pointer));
        assert_eq!(report(event(kind::LEFT_DOWN, 0, false, 0, 99)), Some(Signal::Pointer));
        assert_eq!(report(event(kind::MOVED, 0, false, 0, 0)), None);
        assert_eq!(report(event(kind::FLAGS_CHANGED, 0x100, false, 0, 0)), None);
        assert_eq!(report(event(kind::KEY_DOWN, 0, false, TAG, 0)), None);
        assert_eq!(report(event(kind::LEFT_DOWN, 0, false, 0, std::process::id().into())), None);
    }

    #[test]
    fn a_scroll_that_another_program_posts_again_is_not_the_person_s() {
        let (mut filter, start) = (
            Filter { stop: Shortcut::new(53, 0), held: PersonModifiers::default(), own_scroll: None },
            Instant::now(),
        );
        let scroll =
            |tag, pid| Incoming::Event { kind: kind::SCROLL, code: 0, flags: 0, moved: false, tag, pid };
        assert_eq!(filter.signal(scroll(0, 99), start), Some(Signal::Pointer));
        assert_eq!(filter.signal(scroll(TAG, 0), start), None);
        assert_eq!(filter.signal(scroll(0, 99), start), None);
        assert_eq!(filter.signal(scroll(0, 0), start), Some(Signal::Pointer));
        assert_eq!(filter.signal(scroll(0, 99), start + delay::SMOOTHED_SCROLL), Some(Signal::Pointer));
    }

    #[test]
    fn only_the_person_s_own_press_of_a_modifier_holds_input_back() {
        let (held, shift) = (PersonModifiers::default(), Shortcut::new(56, 0x2_0000));
        held.note(kind::MOVED, shift, Instant::now());
        assert_eq!(held.require_released(), Ok(()));
        held.note(kind::FLAGS_CHANGED, shift, Instant::now() + lifetime::APP_LIST);
        assert!(held.require_released().is_err());
        held.note(kind::MOVED, Shortcut::new(0, 0), Instant::now());
        assert_eq!(held.require_released(), Ok(()));
    }

    #[test]
    fn a_tap_that_gets_no_keys_fails_the_heartbeat() {
        let fake = Fake::default();
        fake.state().access.listen_to_events = false;
        assert!(heartbeat(&fake, &budget()).unwrap_err().message.contains("Input Monitoring"));
    }

    #[test]
    fn the_heartbeat_starts_the_tap_once_it_is_allowed_and_again_when_it_dies() {
        let fake = Fake::default();
        let starts = || heartbeat(&fake, &budget()).map(|()| fake.calls("start_tap"));
        fake.state().access.accessibility = false;
        assert_eq!(starts(), Ok(0));
        fake.state().access.accessibility = true;
        assert_eq!([starts(), starts()], [Ok(1), Ok(1)]);
        fake.state().tap_alive = false;
        assert_eq!(starts(), Ok(2));
        fake.state().main_alive = false;
        assert!(starts().is_err());
    }
}
