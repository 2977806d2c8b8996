//! The messages that an app's window declares in `WM_PROTOCOLS`: pings, and the request to close.

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_protocol::Error;
use x11rb::CURRENT_TIME;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{Atom, ClientMessageEvent, ConnectionExt as _, EventMask, Window};

use crate::connection::{Connection, Watched};
use crate::fault::Result;

pub struct Protocols {
    connection: Arc<Connection>,
    pings: Watched<Pings>,
}

#[derive(Default)]
struct Pings {
    last_number: u32,
    /// The number of each ping that waits for an answer, with the window that was asked.
    unanswered: Vec<(u32, Window)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ping {
    /// The app has read all earlier events, or the window is gone.
    Answered,
    Unsupported,
}

impl Protocols {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, pings: Watched::default() }
    }

    /// Runs on the reading thread.
    pub fn hear(&self, event: &Event) {
        let end_pings_of =
            |gone| self.pings.update(|pings| pings.unanswered.retain(|(_, window)| *window != gone));
        match event {
            Event::UnmapNotify(event) => end_pings_of(event.window),
            Event::DestroyNotify(event) => end_pings_of(event.window),
            Event::ClientMessage(message) => {
                let [protocol, number, ..] = message.data.as_data32();
                if protocol == self.connection.atoms._NET_WM_PING {
                    self.end_ping(number);
                }
            }
            _ => {}
        }
    }

    /// An app answers a ping after the events that came before it.
    pub fn ping(&self, window: Window, budget: &Budget) -> Result<Ping> {
        // It is listed first, so that the window's closing at any time from now on ends the wait.
        let number = self.pings.update(|pings| {
            pings.last_number = pings.last_number.wrapping_add(1);
            pings.unanswered.push((pings.last_number, window));
            pings.last_number
        });
        let result = self.send_ping(window, number, budget);
        self.end_ping(number);
        result
    }

    fn send_ping(&self, window: Window, number: u32, budget: &Budget) -> Result<Ping> {
        let atoms = &self.connection.atoms;
        let Some(supported) = self.connection.numbers(window, atoms.WM_PROTOCOLS, budget)? else {
            return Ok(Ping::Answered);
        };
        if !supported.contains(&atoms._NET_WM_PING) {
            return Ok(Ping::Unsupported);
        }
        self.send(window, atoms._NET_WM_PING, number)?;
        self.connection.wait_for(&self.pings, budget, |pings| {
            (!pings.unanswered.contains(&(number, window))).then_some(Ping::Answered)
        })
    }

    fn end_ping(&self, number: u32) {
        self.pings.update(|pings| pings.unanswered.retain(|(each, _)| *each != number));
    }

    /// Asks the app itself, because a window manager would kill one that does not take the request.
    pub fn close(&self, window: Window, budget: &Budget) -> Result<()> {
        let atoms = &self.connection.atoms;
        let supported = self.connection.numbers(window, atoms.WM_PROTOCOLS, budget)?.unwrap_or_default();
        if !supported.contains(&atoms.WM_DELETE_WINDOW) {
            return Err(
                Error::failed("The window takes no request to close. Use the app's own command.").into()
            );
        }
        self.send(window, atoms.WM_DELETE_WINDOW, CURRENT_TIME)
    }

    fn send(&self, window: Window, protocol: Atom, time: u32) -> Result<()> {
        let kind = self.connection.atoms.WM_PROTOCOLS;
        let message = ClientMessageEvent::new(32, window, kind, [protocol, time, window, 0, 0]);
        self.connection.x.send_event(false, window, EventMask::NO_EVENT, message)?;
        self.connection.flush()
    }
}
