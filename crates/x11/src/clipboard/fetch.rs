//! Getting one format of a selection from its owner (ICCCM, section 2.4).
//!
//! The reading thread carries each transfer to its end, even when nobody waits for it any more. Owners
//! such as xclip serve nobody else while one is unfinished, and exit if its window is destroyed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use deskhand_core::Budget;
use deskhand_protocol::{Code, Error};
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _, Property, Window};
use x11rb::{CURRENT_TIME, NONE};

use crate::connection::{Connection, Watched, create_hidden_window};
use crate::fault::Result;
use crate::timing::deadline;

/// What an owner put into a property.
#[derive(Default)]
pub struct Data {
    pub kind: Atom,
    /// The size of each item, in bits.
    pub width: u8,
    pub bytes: Vec<u8>,
}

pub enum Fetched {
    Data(Data),
    Refused,
    TooLarge,
}

pub struct Fetcher {
    connection: Arc<Connection>,
    transfers: Watched<Transfers>,
}

/// Each transfer has a window to itself, so that a late answer cannot pass for the next one.
#[derive(Default)]
struct Transfers {
    running: HashMap<Window, Transfer>,
    idle_windows: Vec<Window>,
}

struct Transfer {
    target: Atom,
    /// Bytes past this many are read and dropped.
    limit: usize,
    stage: Stage,
    fetched: Fetched,
    last_progress: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Requested,
    InPieces,
    Finished,
}

impl Fetcher {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, transfers: Watched::default() }
    }

    pub fn fetch(&self, selection: Atom, target: Atom, limit: usize, budget: &Budget) -> Result<Fetched> {
        let window = self.begin(target, limit)?;
        let property = self.connection.atoms._DESKHAND_TRANSFER;
        self.connection.x.convert_selection(window, selection, target, property, CURRENT_TIME)?;
        let ending = self.connection.wait_for(&self.transfers, budget, |transfers| {
            match transfers.running.get(&window) {
                Some(transfer) if transfer.stage == Stage::Finished => {
                    transfers.idle_windows.push(window);
                    Some(transfers.running.remove(&window))
                }
                Some(transfer) if transfer.last_progress.elapsed() < deadline::CLIPBOARD_OWNER => None,
                _ => Some(None),
            }
        });
        if let Some(abandoned) = self.transfers.lock().running.get_mut(&window)
            && !matches!(ending, Ok(Some(_)))
        {
            (abandoned.limit, abandoned.fetched) = (0, Fetched::TooLarge);
        }
        let silent = "The app that holds the clipboard does not answer. It may be busy or frozen.";
        Ok(ending?.ok_or_else(|| Error::new(Code::TimedOut, silent))?.fetched)
    }

    fn begin(&self, target: Atom, limit: usize) -> Result<Window> {
        let (x, mut transfers) = (&self.connection.x, self.transfers.lock());
        let is_stalled = |transfer: &Transfer| transfer.last_progress.elapsed() > deadline::STALLED_TRANSFER;
        for (window, _) in transfers.running.extract_if(|_, transfer| is_stalled(transfer)) {
            x.destroy_window(window)?;
        }
        let window = match transfers.idle_windows.pop() {
            Some(window) => window,
            None => create_hidden_window(x, self.connection.root)?,
        };
        let (stage, fetched) = (Stage::Requested, Fetched::Data(Data::default()));
        transfers
            .running
            .insert(window, Transfer { target, limit, stage, fetched, last_progress: Instant::now() });
        Ok(window)
    }

    /// Runs on the reading thread.
    pub fn hear(&self, event: &Event) -> Result<()> {
        let state_of = |window| self.transfers.lock().running.get(&window).map(|it| (it.stage, it.target));
        match event {
            Event::SelectionNotify(answer)
                if state_of(answer.requestor) == Some((Stage::Requested, answer.target)) =>
            {
                let data = if answer.property == NONE { None } else { Some(self.take(answer.requestor)?) };
                self.advance(answer.requestor, |transfer| match data {
                    Some(data) if data.kind == self.connection.atoms.INCR => transfer.stage = Stage::InPieces,
                    Some(data) if data.kind != NONE => {
                        transfer.append(data);
                        transfer.stage = Stage::Finished;
                    }
                    _ => (transfer.stage, transfer.fetched) = (Stage::Finished, Fetched::Refused),
                });
            }
            Event::PropertyNotify(change)
                if change.state == Property::NEW_VALUE
                    && matches!(state_of(change.window), Some((Stage::InPieces, _))) =>
            {
                let piece = self.take(change.window)?;
                self.advance(change.window, |transfer| {
                    // The property is absent if one read took what two changes had put there.
                    if piece.kind != NONE && piece.bytes.is_empty() {
                        transfer.stage = Stage::Finished;
                    }
                    transfer.append(piece);
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads and deletes the property. The deletion asks the owner for the next piece.
    fn take(&self, window: Window) -> Result<Data> {
        let (x, property) = (&self.connection.x, self.connection.atoms._DESKHAND_TRANSFER);
        let reply = x.get_property(true, window, property, AtomEnum::ANY, 0, u32::MAX / 8)?.reply()?;
        Ok(Data { kind: reply.type_, width: reply.format, bytes: reply.value })
    }

    fn advance(&self, window: Window, change: impl FnOnce(&mut Transfer)) {
        self.transfers.update(|transfers| {
            if let Some(transfer) = transfers.running.get_mut(&window) {
                transfer.last_progress = Instant::now();
                change(transfer);
            }
        });
    }
}

impl Transfer {
    fn append(&mut self, piece: Data) {
        match &mut self.fetched {
            Fetched::Data(all) if all.bytes.len() + piece.bytes.len() > self.limit => {
                self.fetched = Fetched::TooLarge;
            }
            Fetched::Data(all) if all.kind == NONE => *all = piece,
            Fetched::Data(all) => all.bytes.extend(piece.bytes),
            Fetched::Refused | Fetched::TooLarge => {}
        }
    }
}
