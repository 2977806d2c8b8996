//! The thread that reads events, and the ways to wait on it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use deskhand_core::Budget;
use deskhand_core::platform::{Signal, Surface};
use deskhand_protocol::{Code, Error};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt as _, EventMask, Window,
};

use super::capture::Track;
use super::{Result, X11, xid};

/// The kinds of message that we send to ourselves. They come back in order with all other events.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Barrier,
    InputBegins,
    InputEnds,
}

#[derive(Default)]
pub(super) struct Heard {
    lost: bool,
    /// Counts events. The other counters hold its value at their last event.
    clock: u64,
    /// When a window last opened, closed, moved, restacked or changed a property that the scene holds.
    pub layout: u64,
    /// As `layout`, or when the focus last moved.
    activity: u64,
    /// Numbers our barriers and pings.
    serial: u32,
    barrier: u32,
    /// Pings that wait for an answer, with the window that was asked.
    pings: Vec<(u32, Window)>,
    pub tracks: HashMap<Window, Track>,
    /// What we offer on the clipboard.
    pub offer: String,
    /// The property in which the clipboard's owner has answered us.
    pub transfer: Option<Atom>,
}

impl X11 {
    pub(super) fn read_events(&self) {
        while let Ok(event) = self.conn.wait_for_event() {
            // A failure here is of the connection, which ends the loop, or of a window that has closed.
            let _ = self
                .hear_input(&event)
                .and_then(|()| self.serve_clipboard(&event))
                .and_then(|()| self.hear(event));
        }
        self.heard.lock().lost = true;
        self.changed.notify_all();
        self.signal(Signal::DisplayLost);
    }

    fn hear(&self, event: Event) -> Result<()> {
        let mut guard = self.heard.lock();
        let heard = &mut *guard;
        heard.clock += 1;
        let (atoms, now) = (&self.atoms, heard.clock);
        let in_scene = |atom: Atom| {
            let standard =
                [AtomEnum::WM_NAME, AtomEnum::WM_CLASS, AtomEnum::WM_TRANSIENT_FOR].map(Atom::from);
            standard.contains(&atom)
                || [atoms._NET_WM_NAME, atoms._NET_CLIENT_LIST, atoms._NET_WM_WINDOW_TYPE].contains(&atom)
        };
        let mut reshaped = |window: Window, size: Option<(u16, u16)>| {
            (heard.layout, heard.activity) = (now, now);
            heard
                .tracks
                .iter_mut()
                .filter(|(id, track)| **id == window || track.top == window)
                .for_each(|(id, track)| track.reshape(size, *id == window));
        };
        match event {
            Event::ConfigureNotify(event) => reshaped(event.window, Some((event.width, event.height))),
            Event::MapNotify(event) => reshaped(event.window, None),
            Event::ReparentNotify(event) => reshaped(event.window, None),
            Event::UnmapNotify(event) => {
                reshaped(event.window, None);
                heard.pings.retain(|(_, window)| *window != event.window);
            }
            Event::DestroyNotify(event) => {
                reshaped(event.window, None);
                heard.pings.retain(|(_, window)| *window != event.window);
                heard.tracks.remove(&event.window).map(|track| track.free(self)).transpose()?;
            }
            Event::CirculateNotify(_)
            | Event::GravityNotify(_)
            | Event::RandrNotify(_)
            | Event::RandrScreenChangeNotify(_) => {
                (heard.layout, heard.activity) = (now, now);
            }
            Event::PropertyNotify(event) if in_scene(event.atom) => {
                (heard.layout, heard.activity) = (now, now)
            }
            Event::PropertyNotify(event) if event.atom == atoms._NET_ACTIVE_WINDOW => heard.activity = now,
            Event::DamageNotify(event) => {
                heard.tracks.get_mut(&event.drawable).into_iter().for_each(|track| track.damage(now))
            }
            Event::SelectionNotify(event) => heard.transfer = Some(event.property),
            Event::ClientMessage(event) => match event.data.as_data32() {
                [kind, serial, ..] if event.type_ == atoms._DESKHAND_MARK && kind == Mark::Barrier as u32 => {
                    heard.barrier = serial
                }
                [protocol, serial, ..] if protocol == atoms._NET_WM_PING => {
                    heard.pings.retain(|(asked, _)| *asked != serial)
                }
                _ => return Ok(()),
            },
            _ => return Ok(()),
        }
        drop(guard);
        self.changed.notify_all();
        Ok(())
    }

    pub fn is_lost(&self) -> bool {
        self.heard.lock().lost
    }

    /// Asks for a window's structure and property events, and `more`.
    pub(super) fn watch(&self, window: Window, more: EventMask) -> Result<()> {
        let mask = EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE | more;
        self.conn.change_window_attributes(window, &ChangeWindowAttributesAux::new().event_mask(mask))?;
        Ok(())
    }

    pub(super) fn wait_until(&self, budget: &Budget, mut done: impl FnMut(&mut Heard) -> bool) -> Result<()> {
        self.conn.flush()?;
        let mut heard = self.heard.lock();
        while !done(&mut heard) {
            if heard.lost {
                return Err(Error::new(Code::Disabled, "The X display is gone.").into());
            }
            self.changed.wait_for(&mut heard, budget.slice()?);
        }
        Ok(())
    }

    /// Returns the mark's serial.
    pub(super) fn mark(&self, mark: Mark) -> Result<u32> {
        // The lock is held while sending, so that serials go out in order.
        let mut heard = self.heard.lock();
        heard.serial = heard.serial.wrapping_add(1);
        let message = ClientMessageEvent::new(
            32,
            self.own,
            self.atoms._DESKHAND_MARK,
            [mark as u32, heard.serial, 0, 0, 0],
        );
        self.conn.send_event(false, self.own, EventMask::NO_EVENT, message)?;
        Ok(heard.serial)
    }

    /// Returns once the server has handled all our requests, and the event thread all events until then.
    pub fn barrier(&self, budget: &Budget) -> Result<()> {
        let serial = self.mark(Mark::Barrier)?;
        self.wait_until(budget, |heard| heard.barrier.wrapping_sub(serial) < u32::MAX / 2)
    }

    pub(super) fn supports(&self, window: Window, protocol: Atom) -> Result<Option<bool>> {
        let protocols =
            self.conn.get_property(false, window, self.atoms.WM_PROTOCOLS, AtomEnum::ATOM, 0, 32)?.reply();
        Ok(protocols
            .ok()
            .map(|protocols| protocols.value32().is_some_and(|mut all| all.any(|atom| atom == protocol))))
    }

    pub(super) fn send_protocol(&self, window: Window, protocol: Atom, time: u32) -> Result<()> {
        let message =
            ClientMessageEvent::new(32, window, self.atoms.WM_PROTOCOLS, [protocol, time, window, 0, 0]);
        self.conn.send_event(false, window, EventMask::NO_EVENT, message)?;
        Ok(())
    }

    /// An app answers a ping after the events that came before it. Returns false if it takes no pings.
    pub fn ping(&self, window: Window, budget: &Budget) -> Result<bool> {
        // Listed first, so that the window's closing at any time from now on ends the wait.
        let serial = self.mark(Mark::Barrier)?;
        self.heard.lock().pings.push((serial, window));
        let answered = self.supports(window, self.atoms._NET_WM_PING).and_then(|supported| match supported {
            Some(true) => {
                self.send_protocol(window, self.atoms._NET_WM_PING, serial)?;
                self.wait_until(budget, |heard| !heard.pings.contains(&(serial, window))).map(|()| true)
            }
            other => Ok(other.is_none()),
        });
        self.heard.lock().pings.retain(|ping| *ping != (serial, window));
        answered
    }

    pub fn activity(&self, surfaces: &[&Surface], seen: u64, wait: Duration) -> Result<u64> {
        let deadline = Instant::now() + wait;
        surfaces.iter().filter(|surface| surface.on_screen).try_for_each(|surface| self.track(surface))?;
        let mut heard = self.heard.lock();
        loop {
            let mut latest = heard.activity;
            for surface in surfaces {
                if let Some(track) = heard.tracks.get_mut(&xid(surface)) {
                    latest = latest.max(track.collect(self)?);
                }
            }
            self.conn.flush()?;
            if latest > seen || wait.is_zero() || self.changed.wait_until(&mut heard, deadline).timed_out() {
                return Ok(latest.max(seen));
            }
        }
    }
}
