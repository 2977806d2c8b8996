//! Hears the stop key and the person's own input. Raw XInput events arrive even while a menu holds the keyboard.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use deskhand_core::Budget;
use deskhand_core::platform::{Listener, Signal, Sink};
use deskhand_protocol::keys::{Chord, Key};
use deskhand_protocol::{Error, Point};
use parking_lot::Mutex;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, Device, XIEventMask};
use x11rb::protocol::xproto::{ConnectionExt as _, Grab, GrabMode, Keycode, ModMask};

use crate::connection::{Connection, Mark};
use crate::devices::XtestDevices;
use crate::fault::Result;
use crate::keyboard::chords::Combination;
use crate::keyboard::keymap::{CORE_KEYBOARD, Keymap, modifier_mask};
use crate::timing::{deadline, tuned};

pub struct RawListener {
    connection: Arc<Connection>,
    devices: XtestDevices,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    subscription: Option<Subscription>,
    /// We send input only while we hold the server, so XTEST events between our marks are ours.
    is_sending: bool,
    /// The keys that the person holds.
    keys_down: HashSet<Keycode>,
    /// Where the running action last left the pointer.
    expected_pointer: Option<Point>,
    person_last_heard: Option<Instant>,
}

#[derive(Clone)]
struct Subscription {
    stop_key: Chord,
    grabbed: Combination,
    sink: Sink,
}

impl RawListener {
    pub fn new(connection: Arc<Connection>, devices: XtestDevices) -> Self {
        Self { connection, devices, state: Mutex::default() }
    }

    pub fn stop_key(&self) -> Option<Combination> {
        self.state.lock().subscription.as_ref().map(|subscription| subscription.grabbed)
    }

    pub fn was_person_just_heard(&self) -> bool {
        if let Err(fault) = self.connection.sync(&Budget::of(deadline::LISTENER)) {
            fault.log("the listener may be behind");
        }
        self.state.lock().person_last_heard.is_some_and(|heard| heard.elapsed() < tuned::PERSON_JUST_HEARD)
    }

    pub fn expect_pointer(&self, at: Option<Point>) {
        self.state.lock().expected_pointer = at;
    }

    /// A warp moves the pointer without any raw event, and some remote desktops move it so.
    pub fn notice_warp(&self, pointer: Point) {
        let expected = self.state.lock().expected_pointer.replace(pointer);
        if expected.is_some_and(|expected| expected != pointer) {
            self.hear_person(Signal::Pointer);
        }
    }

    pub fn signal(&self, signal: Signal) {
        let sink = self.state.lock().subscription.as_ref().map(|subscription| subscription.sink.clone());
        if let Some(sink) = sink {
            sink(signal);
        }
    }

    /// Runs on the reading thread.
    pub fn hear(&self, event: &Event) -> Result<()> {
        match self.connection.mark_of(event) {
            Some(Mark::InputBegins) => self.state.lock().is_sending = true,
            Some(Mark::InputEnds) => self.state.lock().is_sending = false,
            Some(Mark::Sync) | None => {}
        }
        match event {
            Event::XinputRawKeyRelease(key) if !self.is_ours(key.sourceid) => {
                self.state.lock().keys_down.remove(&(key.detail as Keycode));
            }
            Event::XinputRawKeyPress(key) if !self.is_ours(key.sourceid) => {
                self.state.lock().keys_down.insert(key.detail as Keycode);
                self.hear_person(Signal::Key);
                if self.is_stop_key_down()? {
                    self.signal(Signal::StopKey);
                }
            }
            Event::XinputRawButtonPress(event) | Event::XinputRawMotion(event)
                if !self.is_ours(event.sourceid) =>
            {
                self.hear_person(Signal::Pointer);
            }
            _ => {}
        }
        Ok(())
    }

    fn is_ours(&self, source: u16) -> bool {
        self.state.lock().is_sending && [self.devices.keyboard, self.devices.pointer].contains(&source)
    }

    fn hear_person(&self, signal: Signal) {
        self.state.lock().person_last_heard = Some(Instant::now());
        self.signal(signal);
    }

    fn is_stop_key_down(&self) -> Result<bool> {
        let (chord, down) = {
            let state = self.state.lock();
            let Some(subscription) = &state.subscription else { return Ok(false) };
            (subscription.stop_key.clone(), state.keys_down.clone())
        };
        if down.len() <= chord.modifiers.len() {
            return Ok(false);
        }
        let keymap = Keymap::read_directly(&self.connection)?;
        let mut keys = chord.modifiers.iter().copied().map(Key::Modifier).chain([chord.key]);
        Ok(keys.all(|key| keymap.keycodes(key).any(|code| down.contains(&code))))
    }

    fn subscribe(&self, stop_key: &Chord, sink: Sink) -> Result<()> {
        let (connection, budget) = (&self.connection, Budget::of(deadline::SERVER));
        let Some(code) = Keymap::read(connection, CORE_KEYBOARD, &budget)?.keycodes(stop_key.key).next()
        else {
            let message =
                format!("The keyboard has no key for {stop_key}. Choose another computer.stop_hotkey.");
            return Err(Error::failed(message).into());
        };
        let grabbed = Combination { code, modifiers: modifier_mask(&stop_key.modifiers) };
        self.state.lock().subscription = Some(Subscription { stop_key: stop_key.clone(), grabbed, sink });
        let raw = XIEventMask::RAW_KEY_PRESS
            | XIEventMask::RAW_KEY_RELEASE
            | XIEventMask::RAW_BUTTON_PRESS
            | XIEventMask::RAW_MOTION;
        let masks = [xinput::EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![raw] }];
        let selected = xinput::xi_select_events(&connection.x, connection.root, &masks)?;
        // The grab only keeps the chord from the focused app, so it does not matter if another program has it.
        connection.x.ungrab_key(Grab::ANY, connection.root, ModMask::ANY)?;
        let (caps_lock, num_lock, mode) = (ModMask::LOCK, ModMask::M2, GrabMode::ASYNC);
        for locks in [ModMask::default(), caps_lock, num_lock, caps_lock | num_lock] {
            connection.x.grab_key(false, connection.root, grabbed.modifiers | locks, code, mode, mode)?;
        }
        if !connection.accepted(selected, &budget)? {
            return Err(Error::failed("The X server does not report the person's input.").into());
        }
        Ok(())
    }
}

impl Listener for RawListener {
    fn listen(&self, stop_key: &Chord, sink: Sink) -> deskhand_protocol::Result<()> {
        Ok(self.subscribe(stop_key, sink)?)
    }

    fn heartbeat(&self, budget: &Budget) -> deskhand_protocol::Result<()> {
        Ok(self.connection.sync(budget)?)
    }
}
