//! The events themselves, sent through XTEST while we hold the server.
#![expect(clippy::disallowed_methods, reason = "this is the one module that sends input")]

use std::time::Duration;

use deskhand_core::Budget;
use deskhand_protocol::Point;
use x11rb::protocol::xproto::{
    self, Allow, ConnectionExt as _, EventMask, GrabMode, Keycode, ModMask, Window,
};
use x11rb::protocol::{xkb, xtest};
use x11rb::{CURRENT_TIME, NONE};

use crate::connection::{Connection, Mark, ServerGrab, pixel};
use crate::fault::Result;
use crate::keyboard::keymap::CORE_KEYBOARD;

/// The server serves no other client while this lives, so whatever XTEST sends meanwhile is ours.
pub struct Injector<'a> {
    connection: &'a Connection,
    _server: ServerGrab<'a>,
}

impl<'a> Injector<'a> {
    pub fn new(connection: &'a Connection, budget: &Budget) -> Result<Self> {
        let injector = Self { connection, _server: connection.grab_server(budget)? };
        connection.mark(Mark::InputBegins)?;
        Ok(injector)
    }

    fn fake(&self, kind: u8, detail: u8, (x, y): (i16, i16), delay: Duration) -> Result<()> {
        let (connection, delay) = (self.connection, delay.as_millis() as u32);
        xtest::fake_input(&connection.x, kind, detail, delay, connection.root, x, y, 0)?;
        Ok(())
    }

    fn switch(&self, kind: u8, detail: u8) -> Result<()> {
        self.fake(kind, detail, (0, 0), Duration::ZERO)
    }

    pub fn move_to(&self, point: Point) -> Result<()> {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, pixel(point), Duration::ZERO)
    }

    pub fn press_keys(&self, stroke: &[Keycode]) -> Result<()> {
        stroke.iter().try_for_each(|code| self.switch(xproto::KEY_PRESS_EVENT, *code))
    }

    pub fn release_keys(&self, stroke: &[Keycode]) -> Result<()> {
        stroke.iter().rev().try_for_each(|code| self.switch(xproto::KEY_RELEASE_EVENT, *code))
    }

    /// A window manager catches each press and replays it later, when another window may lie there. So
    /// we catch it first, on the same window, and replay it at once: a replay skips that window's grabs.
    /// If the app's menu holds the pointer, our grab fails and the press goes straight to the menu.
    pub fn press_button(&self, window: Window, button: u8, delay: Duration) -> Result<()> {
        let (x, presses) = (&self.connection.x, EventMask::BUTTON_PRESS);
        x.grab_pointer(false, window, presses, GrabMode::SYNC, GrabMode::ASYNC, NONE, NONE, CURRENT_TIME)?;
        x.allow_events(Allow::SYNC_POINTER, CURRENT_TIME)?;
        self.fake(xproto::BUTTON_PRESS_EVENT, button, (0, 0), delay)?;
        x.allow_events(Allow::REPLAY_POINTER, CURRENT_TIME)?;
        x.ungrab_pointer(CURRENT_TIME)?;
        Ok(())
    }

    pub fn release_button(&self, button: u8) -> Result<()> {
        self.switch(xproto::BUTTON_RELEASE_EVENT, button)
    }

    /// Turns Caps Lock off while `send` runs, and on again afterwards.
    pub fn without_caps_lock(&self, send: impl FnOnce() -> Result<()>) -> Result<()> {
        let set = |locks| {
            let (x, none) = (&self.connection.x, ModMask::default());
            xkb::latch_lock_state(
                x,
                CORE_KEYBOARD,
                ModMask::LOCK,
                locks,
                false,
                xkb::Group::M1,
                none,
                false,
                0,
            )
        };
        set(ModMask::default())?;
        let sent = send();
        set(ModMask::LOCK)?;
        sent
    }
}

impl Drop for Injector<'_> {
    fn drop(&mut self) {
        if let Err(fault) = self.connection.mark(Mark::InputEnds) {
            fault.log("input ended with the connection");
        }
    }
}
