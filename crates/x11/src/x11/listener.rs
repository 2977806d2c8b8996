//! Hears the stop key and the person's own input. Raw XInput events arrive even while a menu holds the keyboard.

use std::collections::HashSet;
use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::{Signal, Sink};
use deskhand_protocol::keys::{Chord, Key};
use deskhand_protocol::{Error, Point};
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, Device, XIEventMask};
use x11rb::protocol::xproto::{ConnectionExt as _, Grab, GrabMode, Keycode, ModMask};

use super::events::Mark;
use super::keymap::modifier_mask;
use super::{Result, X11};

#[derive(Default)]
pub(super) struct Listener {
    stop: Option<(Chord, Sink)>,
    /// The devices through which all XTEST input comes: ours, and a remote desktop user's.
    xtest: Vec<u16>,
    /// We send input only while we hold the server, so XTEST events between our marks are ours.
    sending: bool,
    /// The keys that the person holds.
    down: HashSet<Keycode>,
    /// Where the pointer was after the last chunk of the running step.
    pub pointer: Option<Point>,
}

impl X11 {
    pub fn listen(&self, stop_key: &Chord, sink: Sink) -> Result<()> {
        // The requests below would wait for ever on a frozen server.
        self.barrier(&Budget::of(Duration::from_secs(1)))
            .map_err(|_| Error::failed("The X server does not answer."))?;
        let key = self.keymap(None)?.keycodes(stop_key.key).next();
        let key = key.ok_or_else(|| {
            Error::failed(format!(
                "The keyboard has no key for {stop_key}. Choose another computer.stop_hotkey."
            ))
        })?;
        let xtest = self.xtest_devices()?.into_iter().map(|device| device.deviceid).collect();
        *self.listener.lock() =
            Listener { stop: Some((stop_key.clone(), sink)), xtest, ..Listener::default() };
        let raw = XIEventMask::RAW_KEY_PRESS
            | XIEventMask::RAW_KEY_RELEASE
            | XIEventMask::RAW_BUTTON_PRESS
            | XIEventMask::RAW_MOTION;
        xinput::xi_select_events(
            &self.conn,
            self.root,
            &[xinput::EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![raw] }],
        )?
        .check()?;
        // The grab only keeps the chord from the focused app, so it does not matter if another program has it.
        self.conn.ungrab_key(Grab::ANY, self.root, ModMask::ANY)?;
        for locks in [ModMask::default(), ModMask::LOCK, ModMask::M2, ModMask::LOCK | ModMask::M2] {
            self.conn.grab_key(
                false,
                self.root,
                modifier_mask(&stop_key.modifiers) | locks,
                key,
                GrabMode::ASYNC,
                GrabMode::ASYNC,
            )?;
        }
        Ok(())
    }

    pub(super) fn xtest_devices(&self) -> Result<Vec<xinput::XIDeviceInfo>> {
        let mut devices = xinput::xi_query_device(&self.conn, Device::ALL)?.reply()?.infos;
        devices.retain(|device| device.name.windows(5).any(|part| part == b"XTEST"));
        Ok(devices)
    }

    pub(super) fn signal(&self, signal: Signal) {
        let sink = self.listener.lock().stop.as_ref().map(|(_, sink)| sink.clone());
        sink.into_iter().for_each(|sink| sink(signal));
    }

    /// A warp moves the pointer without any raw event, and some remote desktops move it so.
    pub(super) fn hear_warp(&self, now: Point) {
        let was = self.listener.lock().pointer.replace(now);
        if was.is_some_and(|was| was != now) {
            self.signal(Signal::Pointer);
        }
    }

    pub(super) fn hear_input(&self, event: &Event) -> Result<()> {
        let mut listener = self.listener.lock();
        let is_ours = |listener: &Listener, source: &u16| listener.sending && listener.xtest.contains(source);
        match event {
            Event::ClientMessage(event) if event.type_ == self.atoms._DESKHAND_MARK => {
                match event.data.as_data32()[0] {
                    kind if kind == Mark::InputBegins as u32 => listener.sending = true,
                    kind if kind == Mark::InputEnds as u32 => listener.sending = false,
                    _ => {}
                }
            }
            Event::XinputRawKeyRelease(event) if !is_ours(&listener, &event.sourceid) => {
                listener.down.remove(&(event.detail as Keycode));
            }
            Event::XinputRawKeyPress(event) if !is_ours(&listener, &event.sourceid) => {
                listener.down.insert(event.detail as Keycode);
                let chord = listener
                    .stop
                    .as_ref()
                    .map(|(chord, _)| chord.clone())
                    .filter(|chord| listener.down.len() > chord.modifiers.len());
                let down = listener.down.clone();
                drop(listener);
                self.signal(Signal::Key);
                if let Some(chord) = chord {
                    let keymap = self.keymap(None)?;
                    let mut keys = chord.modifiers.iter().copied().map(Key::Modifier).chain([chord.key]);
                    if keys.all(|key| keymap.keycodes(key).any(|code| down.contains(&code))) {
                        self.signal(Signal::StopKey);
                    }
                }
            }
            Event::XinputRawButtonPress(event) | Event::XinputRawMotion(event)
                if !is_ours(&listener, &event.sourceid) =>
            {
                drop(listener);
                self.signal(Signal::Pointer);
            }
            _ => {}
        }
        Ok(())
    }
}
