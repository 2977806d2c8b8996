//! The seam's [`Listener`]. The bridge hears the person, and a bare Wayland connection tells when the Shell has ended.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Listener, Signal, Sink};
use deskhand_freedesktop::symbols::{keysyms, modifier_bits};
use deskhand_protocol::keys::{Chord, Modifier};
use deskhand_protocol::{Code, Error, Result};
use serde_json::json;

use crate::bridge::{self, Bridge};
use crate::facts::State;
use crate::keyboard::{KEYCODE_OFFSET, Keyboard};
use crate::scene::Scenes;
use crate::timing::deadline;

pub struct StopListener {
    bridge: Arc<Bridge>,
    scenes: Arc<Scenes>,
    keyboard: Arc<Keyboard>,
}

impl StopListener {
    pub fn start(
        bridge: Arc<Bridge>,
        scenes: Arc<Scenes>,
        keyboard: Arc<Keyboard>,
        wayland: &Path,
    ) -> Result<Self> {
        let mut display = UnixStream::connect(wayland).map_err(|cause| {
            Error::new(Code::Disabled, format!("Cannot connect to the Wayland display: {cause}."))
        })?;
        let told = bridge.clone();
        bridge::spawn("gnome-display", move || {
            let ending = io::copy(&mut display, &mut io::sink());
            tracing::debug!(failure = ?ending.err().map(|error| error.kind()), "the Wayland display has ended");
            told.signal(Signal::DisplayLost);
        })?;
        Ok(Self { bridge, scenes, keyboard })
    }
}

impl Listener for StopListener {
    fn listen(&self, stop_key: &Chord, sink: Sink) -> Result<()> {
        let budget = Budget::of(deadline::SHELL);
        let layout = self.keyboard.layout(self.scenes.moment(None, &budget)?.facts.keyboard, &budget)?;
        let codes = layout.codes_in_any_group(stop_key.key);
        let Some(first) = codes.first() else {
            let message =
                format!("The keyboard has no key for {stop_key}. Choose another computer.stop_hotkey.");
            return Err(Error::failed(message));
        };
        let name = |modifier: &Modifier| match modifier {
            Modifier::Control => "<Control>",
            Modifier::Alt => "<Alt>",
            Modifier::Shift => "<Shift>",
            Modifier::Super => "<Super>",
        };
        let modifiers: String = stop_key.modifiers.iter().map(name).collect();
        let stop_key = json!({
            "codes": codes,
            "symbol": keysyms(stop_key.key.into())[0],
            "modifiers": modifier_bits(&stop_key.modifiers),
            "accelerator": format!("{modifiers}{:#04x}", first + KEYCODE_OFFSET),
        });
        self.bridge.subscribe(json!({ "op": "listen", "stop_key": stop_key }), sink, &budget)
    }

    fn heartbeat(&self, budget: &Budget) -> Result<()> {
        State::read(&self.bridge, budget).map(drop)
    }
}
