//! The keyboard that Deskhand types on.
//!
//! Symbols that the layout lacks are put on spare keycodes, which are *borrowed* until the action ends.
//! An app looks a key up only when it reads the event, so a borrowed keycode keeps its symbol until then.

pub mod chords;
pub mod echo;
pub mod input_method;
pub mod keymap;
mod plan;

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_protocol::{Code, Error};
use parking_lot::Mutex;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, Keycode, PropMode};
use x11rb::wrapper::ConnectionExt as _;

use crate::connection::{Connection, lock_within};
use crate::fault::Result;
use crate::timing::deadline;
use echo::{Echo, Reader};
use keymap::{Keymap, Stroke, Symbol};

pub struct Keyboard {
    connection: Arc<Connection>,
    echo: Arc<Echo>,
    borrowed: Mutex<Borrowed>,
}

struct Borrowed {
    /// They are also listed on the root window, so that they can be given back if this process is killed.
    codes: Vec<Keycode>,
    /// The window that last got keys while some were borrowed.
    reader: Option<Reader>,
}

impl Keyboard {
    /// It takes over the keycodes that an earlier process left borrowed. It waits for a frozen server.
    pub fn new(connection: Arc<Connection>, echo: Arc<Echo>) -> Result<Self> {
        let list = connection.atoms._DESKHAND_BORROWED_KEYS;
        let codes = connection.ask_property(connection.root, list, 64)?.reply()?.value;
        Ok(Self { connection, echo, borrowed: Mutex::new(Borrowed { codes, reader: None }) })
    }

    /// How to press as many of the symbols as can be mapped at once, at least the first. `reader` is the
    /// window that is to get them.
    pub fn strokes(
        &self,
        keymap: &Keymap,
        symbols: &[Symbol],
        reader: Reader,
        budget: &Budget,
    ) -> Result<Vec<Stroke>> {
        let mut borrowed = lock_within(&self.borrowed, budget)?;
        let plan = plan::plan(keymap, &borrowed.codes, symbols);
        if plan.strokes.is_empty() && !symbols.is_empty() {
            return Err(no_spare_key().into());
        }
        if plan.mapping.is_empty() {
            return Ok(plan.strokes);
        }
        self.await_reader(&mut borrowed, budget)?;
        borrowed.codes.extend(plan.mapping.iter().map(|(code, _)| *code));
        borrowed.codes.sort_unstable();
        borrowed.codes.dedup();
        let (root, list) = (self.connection.root, self.connection.atoms._DESKHAND_BORROWED_KEYS);
        self.connection.x.change_property8(
            PropMode::REPLACE,
            root,
            list,
            AtomEnum::CARDINAL,
            &borrowed.codes,
        )?;
        self.map_keys(&plan.mapping)?;
        // Chromium hears of the new keymap on a second connection, and drops a key that overtakes the
        // news. Between two answers, its main loop has served both.
        for _ in 0..2 {
            self.echo.ping(reader, budget)?;
        }
        Ok(plan.strokes)
    }

    /// Notes that keys went to a window.
    pub fn note_reader(&self, reader: Reader) {
        let mut borrowed = self.borrowed.lock();
        if !borrowed.codes.is_empty() {
            borrowed.reader = Some(reader);
        }
    }

    /// Leaves the keymap as the person had it. Returns whether there was anything to give back.
    pub fn give_back(&self) -> Result<bool> {
        let mut borrowed = self.borrowed.lock();
        if borrowed.codes.is_empty() {
            return Ok(false);
        }
        if let Err(fault) =
            self.await_reader(&mut borrowed, &Budget::of(deadline::PING + deadline::KEYS_READ))
        {
            fault.log("keys are given back before the app has read them");
        }
        let emptied: Vec<_> =
            borrowed.codes.drain(..).map(|code| (code, [xkeysym::NO_SYMBOL.raw(); 2])).collect();
        self.map_keys(&emptied)?;
        self.connection
            .x
            .delete_property(self.connection.root, self.connection.atoms._DESKHAND_BORROWED_KEYS)?;
        Ok(true)
    }

    fn await_reader(&self, borrowed: &mut Borrowed, budget: &Budget) -> Result<()> {
        if let Some(reader) = borrowed.reader {
            self.echo.await_keys_read(reader, budget)?;
        }
        borrowed.reader = None;
        Ok(())
    }

    /// Every request makes every app reload the keymap, so neighbouring keycodes share one.
    fn map_keys(&self, mapping: &[(Keycode, [u32; 2])]) -> Result<()> {
        for run in mapping.chunk_by(|a, b| a.0.checked_add(1) == Some(b.0)) {
            let keysyms: Vec<_> = run.iter().flat_map(|(_, keysyms)| *keysyms).collect();
            self.connection.x.change_keyboard_mapping(run.len() as u8, run[0].0, 2, &keysyms)?;
        }
        Ok(())
    }
}

pub fn no_spare_key() -> Error {
    Error::new(Code::UnsupportedKey, "The layout lacks that character, and has no spare key to put it on.")
}
