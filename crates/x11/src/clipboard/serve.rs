//! Handing content to an app that asked for it (ICCCM, section 2.2).

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use deskhand_core::Budget;
use deskhand_core::platform::{Content, Format};
use parking_lot::Mutex;
use x11rb::NONE;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt as _, EventMask, PropMode, Property,
    SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, Timestamp, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::connection::Connection;
use crate::fault::Result;
use crate::timing::deadline;

/// The most bytes in one property. It fits the request size that every server allows.
const PIECE: usize = 250_000;

/// Content with the atom of each of its formats. The default is an empty board.
#[derive(Clone, Default)]
pub struct Offered {
    pub content: Arc<Content>,
    targets: Arc<[Atom]>,
}

impl Offered {
    pub fn new(connection: &Connection, content: Option<Arc<Content>>, budget: &Budget) -> Result<Self> {
        let content = content.unwrap_or_default();
        let intern = |format: &Format| Ok(connection.x.intern_atom(false, format.name.as_bytes())?);
        let asked = content.formats.iter().map(intern).collect::<Result<Vec<_>>>()?;
        let targets = asked.into_iter().map(|asked| Ok(connection.reply(asked, budget)?.atom));
        Ok(Self { targets: targets.collect::<Result<_>>()?, content })
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }
}

/// An app's request. Most ask for one target, and `MULTIPLE` asks for several.
pub struct Request {
    pub event: SelectionRequestEvent,
    /// Each target, followed by the property that is to hold it.
    pub pairs: Vec<[Atom; 2]>,
    /// The type of the property in which a `MULTIPLE` request listed its pairs.
    pub list_kind: Option<Atom>,
    pub pid: Option<u32>,
}

pub struct Server {
    connection: Arc<Connection>,
    /// The transfers in pieces, by the window and the property that receive them.
    outgoing: Mutex<HashMap<(Window, Atom), Outgoing>>,
}

struct Outgoing {
    offered: Offered,
    index: usize,
    sent: usize,
    last_progress: Instant,
}

impl Server {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, outgoing: Mutex::default() }
    }

    /// Answers without waiting for anybody. `since` is when we took the selection.
    pub fn answer(&self, request: &Request, offered: &Offered, since: Timestamp) -> Result<()> {
        let (x, event) = (&self.connection.x, &request.event);
        let mut pairs = request.pairs.clone();
        for [target, property] in &mut pairs {
            if *property != NONE && !self.convert(event.requestor, *target, *property, offered, since)? {
                *property = NONE;
            }
        }
        let property = if let Some(kind) = request.list_kind {
            x.change_property32(
                PropMode::REPLACE,
                event.requestor,
                event.property,
                kind,
                pairs.as_flattened(),
            )?;
            event.property
        } else {
            pairs.first().map_or(NONE, |[_, property]| *property)
        };
        let notice = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time: event.time,
            requestor: event.requestor,
            selection: event.selection,
            target: event.target,
            property,
        };
        x.send_event(false, event.requestor, EventMask::NO_EVENT, notice)?;
        self.connection.flush()
    }

    /// Puts one target into a property, and tells whether there is such a target.
    fn convert(
        &self,
        to: Window,
        target: Atom,
        property: Atom,
        offered: &Offered,
        since: Timestamp,
    ) -> Result<bool> {
        let (x, atoms) = (&self.connection.x, &self.connection.atoms);
        let put =
            |kind: Atom, items: &[u32]| x.change_property32(PropMode::REPLACE, to, property, kind, items);
        if target == atoms.TARGETS {
            put(
                AtomEnum::ATOM.into(),
                &[&[atoms.TARGETS, atoms.TIMESTAMP, atoms.MULTIPLE], &*offered.targets].concat(),
            )?;
            return Ok(true);
        }
        if target == atoms.TIMESTAMP {
            put(AtomEnum::INTEGER.into(), &[since])?;
            return Ok(true);
        }
        let Some(index) = offered.targets.iter().position(|each| *each == target) else { return Ok(false) };
        let mut transfer =
            Outgoing { offered: offered.clone(), index, sent: 0, last_progress: Instant::now() };
        let size = offered.content.formats[index].bytes.len();
        if size <= PIECE {
            self.send_piece(to, property, &mut transfer)?;
            return Ok(true);
        }
        let mut outgoing = self.outgoing.lock();
        outgoing.retain(|_, other| other.last_progress.elapsed() < deadline::STALLED_TRANSFER);
        outgoing.insert((to, property), transfer);
        let events = EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY;
        x.change_window_attributes(to, &ChangeWindowAttributesAux::new().event_mask(events))?;
        put(atoms.INCR, &[u32::try_from(size).unwrap_or(u32::MAX)])?;
        Ok(true)
    }

    /// Returns the length of the piece. An empty one ends a transfer.
    fn send_piece(&self, to: Window, property: Atom, transfer: &mut Outgoing) -> Result<usize> {
        let Format { detail: [kind, width], bytes, .. } = &transfer.offered.content.formats[transfer.index];
        let kind = if *kind == NONE { transfer.offered.targets[transfer.index] } else { *kind };
        let width: u8 = match width {
            16 if bytes.len() % 2 == 0 => 16,
            32 if bytes.len() % 4 == 0 => 32,
            _ => 8,
        };
        let piece = &bytes[transfer.sent..bytes.len().min(transfer.sent + PIECE)];
        let items = (piece.len() / usize::from(width / 8)) as u32;
        self.connection.x.change_property(PropMode::REPLACE, to, property, kind, width, items, piece)?;
        transfer.sent += piece.len();
        transfer.last_progress = Instant::now();
        Ok(piece.len())
    }

    pub fn hear(&self, event: &Event) -> Result<()> {
        match event {
            Event::PropertyNotify(change) if change.state == Property::DELETE => {
                let (key, mut outgoing) = ((change.window, change.atom), self.outgoing.lock());
                let Some(transfer) = outgoing.get_mut(&key) else { return Ok(()) };
                if self.send_piece(change.window, change.atom, transfer)? == 0 {
                    outgoing.remove(&key);
                }
                self.connection.flush()?;
            }
            Event::DestroyNotify(gone) => {
                self.outgoing.lock().retain(|(window, _), _| *window != gone.window)
            }
            _ => {}
        }
        Ok(())
    }
}
