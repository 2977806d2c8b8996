//! What a Wayland compositor cannot tell of its X apps.
//!
//! Xwayland routes every event again, by its own focus, stacking and grabs. An X app can change those without the
//! compositor, and a request of the compositor's can overtake an event. So a back end [holds](Xwayland::hold) the
//! server against the apps, checks where it would send the events, and keeps the compositor still until it has.

mod busy;

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Board, Grabs};
use deskhand_protocol::{Error, Point, Result};
use parking_lot::{Mutex, MutexGuard};
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, Device, GrabMode22, GrabOwner, GrabType, XIEventMask};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, EventMask, GrabMode, ModMask, Window};
use x11rb::{CURRENT_TIME, NONE};

use crate::connection::{self, Address, Connection, Watched, lock_within, pid_in, pixel};
use crate::fault;
use crate::grabs::GrabTracker;
use crate::keyboard::chords::{self, Combination};
use crate::protocols::{Ping, Protocols};
use crate::record::Recorder;
use busy::BusyClient;

/// Xwayland may serve one of our requests before it reads what the compositor has already written, but not this many.
const ROUND_TRIPS: usize = 2;

pub struct Xwayland {
    connection: Arc<Connection>,
    busy: Mutex<BusyClient>,
    grabs: GrabTracker,
    protocols: Arc<Protocols>,
    /// How many presses and releases the server has routed while it was held.
    routed: Arc<Watched<usize>>,
}

/// The server serves only us and the compositor while this lives.
pub struct Hold<'a> {
    xwayland: &'a Xwayland,
    busy: MutexGuard<'a, BusyClient>,
}

impl Xwayland {
    /// `authority` is the content of the file in which the compositor has put the display's cookie.
    pub fn connect(display: String, authority: Vec<u8>) -> Result<Self> {
        let work = move || Self::assemble(Address { display: &display, cookie: first_cookie(&authority) });
        Ok(connection::set_up(work)?)
    }

    fn assemble(display: Address) -> fault::Result<Self> {
        let connection = Connection::open(display)?;
        // From version 2.1 on, raw events come even while an app has a grab.
        xinput::xi_query_version(&connection.x, 2, 2)?.reply()?;
        // Apps answer pings to the root.
        connection.follow_window(connection.root, EventMask::SUBSTRUCTURE_NOTIFY)?;
        let recorder = Arc::new(Recorder::start(connection.clone(), display)?);
        let xwayland = Self {
            busy: BusyClient::start(display, &connection)?.into(),
            grabs: GrabTracker::new(connection.clone(), recorder),
            protocols: Arc::new(Protocols::new(connection.clone())),
            routed: Arc::default(),
            connection: connection.clone(),
        };
        let (protocols, routed) = (xwayland.protocols.clone(), xwayland.routed.clone());
        connection::spawn("x11-events", move || {
            connection.read_events(|event| {
                protocols.hear(event);
                if let Event::XinputRawKeyPress(_)
                | Event::XinputRawKeyRelease(_)
                | Event::XinputRawButtonPress(_)
                | Event::XinputRawButtonRelease(_) = event
                {
                    routed.update(|count| *count += 1);
                }
                Ok(())
            });
        })?;
        Ok(xwayland)
    }

    pub fn is_alive(&self) -> bool {
        self.connection.require_alive().is_ok()
    }

    /// `pressed_in` is the process that got the press of a button which Deskhand still holds down.
    pub fn grabs(&self, pressed_in: Option<u32>, budget: &Budget) -> Result<Grabs> {
        self.grabs.set_pressed_in(pressed_in);
        Ok(self.grabs.holders(self.grabs.probe()?, budget)?)
    }

    /// Returns `true` once the app has read all earlier events, and `false` at once if it answers no pings.
    pub fn ping(&self, window: Window, budget: &Budget) -> Result<bool> {
        self.connection.follow_window(window, EventMask::NO_EVENT)?;
        Ok(self.protocols.ping(window, budget)? == Ping::Answered)
    }

    /// Whether an X app has taken a chord for itself, wherever the focus is. `code` is an X keycode.
    pub fn is_taken(&self, code: u8, modifiers: u16, budget: &Budget) -> Result<bool> {
        let combination = Combination { code, modifiers: modifiers.into() };
        Ok(chords::is_taken(&self.connection, &[combination], None, budget)?)
    }

    /// The process from which X apps would paste.
    pub fn owner(&self, board: Board, budget: &Budget) -> Result<Option<u32>> {
        let connection = &self.connection;
        let selection = match board {
            Board::Clipboard => connection.atoms.CLIPBOARD,
            Board::Selection => AtomEnum::PRIMARY.into(),
        };
        let read = || -> fault::Result<_> {
            let owner = connection.reply(connection.x.get_selection_owner(selection)?, budget)?.owner;
            if owner == NONE {
                return Ok(None);
            }
            Ok(pid_in(connection.try_reply(connection.ask_pid(owner)?, budget)?))
        };
        Ok(read()?)
    }

    /// Returns once the server has handled all that the compositor had asked of it.
    pub fn hold(&self, budget: &Budget) -> Result<Hold<'_>> {
        let mut hold = Hold { xwayland: self, busy: lock_within(&self.busy, budget)? };
        hold.renew(budget)?;
        hold.busy.set(true, &self.connection)?;
        self.select(
            XIEventMask::RAW_KEY_PRESS
                | XIEventMask::RAW_KEY_RELEASE
                | XIEventMask::RAW_BUTTON_PRESS
                | XIEventMask::RAW_BUTTON_RELEASE,
        )?;
        self.catch_up(budget)?;
        *self.routed.lock() = 0;
        Ok(hold)
    }

    fn select(&self, events: XIEventMask) -> fault::Result<()> {
        let masks = [xinput::EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![events] }];
        xinput::xi_select_events(&self.connection.x, self.connection.root, &masks)?;
        Ok(())
    }

    fn catch_up(&self, budget: &Budget) -> fault::Result<()> {
        (0..ROUND_TRIPS).try_for_each(|_| self.connection.sync(budget))
    }
}

impl Hold<'_> {
    /// A hold lasts a tenth of a second or so from each call of this. Returns whether it has lasted until now.
    pub fn renew(&mut self, budget: &Budget) -> Result<bool> {
        Ok(self.busy.refill(&self.xwayland.connection, budget)?)
    }

    /// Whether keys would reach a window. The focus is often on a child of the app's window.
    pub fn has_focus(&self, window: Window, budget: &Budget) -> Result<bool> {
        let connection = &self.xwayland.connection;
        let climb = || -> fault::Result<_> {
            let mut next = Some(connection.reply(connection.x.get_input_focus()?, budget)?.focus);
            while let Some(other) = next.filter(|other| *other != window) {
                next = connection.parent(other, budget)?;
            }
            Ok(next.is_some())
        };
        Ok(climb()?)
    }

    /// Whether a click would reach a window. `share` is the point as parts of the window's width and height, because
    /// X counts in other units than the compositor on a scaled display.
    pub fn is_hit(&self, window: Window, share: Point, budget: &Budget) -> Result<bool> {
        let (connection, x) = (&self.xwayland.connection, &self.xwayland.connection.x);
        let descend = || -> fault::Result<_> {
            let Some(size) = connection.try_reply(x.get_geometry(window)?, budget)? else { return Ok(false) };
            let (left, top) =
                pixel(Point::new(share.x * f64::from(size.width), share.y * f64::from(size.height)));
            let mut holder = connection.root;
            while holder != window && holder != NONE {
                let hit =
                    connection.try_reply(x.translate_coordinates(window, holder, left, top)?, budget)?;
                holder = hit.map_or(NONE, |hit| hit.child);
            }
            Ok(holder == window)
        };
        Ok(descend()?)
    }

    /// Whether an X app has taken a button for itself, wherever the pointer is. Trying to take it too then fails.
    pub fn is_button_taken(&self, button: u8, modifiers: u16, budget: &Budget) -> Result<bool> {
        let (connection, x) = (&self.xwayland.connection, &self.xwayland.connection.x);
        let attempt = || -> fault::Result<_> {
            let (root, mode, mask) = (connection.root, GrabMode::ASYNC, ModMask::from(modifiers));
            let core =
                x.grab_button(false, root, EventMask::NO_EVENT, mode, mode, NONE, NONE, button.into(), mask)?;
            x.ungrab_button(button.into(), root, mask)?;
            let (device, kind, bits) = (Device::ALL_MASTER, GrabType::BUTTON, [u32::from(modifiers)]);
            let (detail, own_mode, owner) = (button.into(), GrabMode22::ASYNC, GrabOwner::NO_OWNER);
            let extended = xinput::xi_passive_grab_device(
                x,
                CURRENT_TIME,
                root,
                NONE,
                detail,
                device,
                kind,
                own_mode,
                mode,
                owner,
                &[0],
                &bits,
            )?;
            xinput::xi_passive_ungrab_device(x, root, detail, device, kind, &bits)?;
            Ok(!connection.accepted(core, budget)?
                || connection
                    .try_reply(extended, budget)?
                    .is_some_and(|refused| !refused.modifiers.is_empty()))
        };
        Ok(attempt()?)
    }

    /// Returns once the server has routed this many presses and releases, and the moves that came with them.
    pub fn await_routed(&self, count: usize, budget: &Budget) -> Result<()> {
        let Xwayland { connection, routed, .. } = self.xwayland;
        connection.wait_for(routed, budget, |routed| (*routed >= count).then_some(()))?;
        self.xwayland.catch_up(budget).map_err(Error::from)
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let unselected = self.xwayland.select(XIEventMask::default());
        if let Err(fault) = self.busy.set(false, &self.xwayland.connection).and(unselected) {
            fault.log("the hold ended with the connection");
        }
    }
}

/// An entry is a number and four fields, each after its length: the host, the display, the scheme and the cookie.
fn first_cookie(authority: &[u8]) -> Option<&[u8]> {
    let (mut field, mut rest) = authority.split_at_checked(2)?;
    for _ in 0..4 {
        let (length, after) = rest.split_first_chunk()?;
        (field, rest) = after.split_at_checked(u16::from_be_bytes(*length).into())?;
    }
    Some(field)
}
