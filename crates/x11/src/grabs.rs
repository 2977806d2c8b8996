//! Who holds the keyboard and the pointer.
//!
//! X tells a client only that a grab exists, by refusing it one. The [`Recorder`] shows us each
//! grab request that another client makes, with its reply, and so whose the grab is. Focus events would
//! not do: they name the grab's window, which may be the root or another client's.

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Grab, Grabs};
use parking_lot::Mutex;
use x11rb::protocol::xproto::{
    ConnectionExt as _, EventMask, GrabKeyboardReply, GrabMode, GrabPointerReply, GrabStatus, MapState,
};
use x11rb::{CURRENT_TIME, NONE};

use crate::connection::{Asked, Connection, Watched, pid_in};
use crate::fault::Result;
use crate::record::{Device, Ledger, Recorder};

pub struct GrabTracker {
    connection: Arc<Connection>,
    recorder: Arc<Recorder>,
    /// The process that got the press of a button which Deskhand still holds down. The server gives it
    /// the pointer until the release, without any request.
    pressed_in: Mutex<Option<u32>>,
}

/// Two grabs that were tried on a window which is not shown. They always fail, and tell why.
pub struct Probe<'a> {
    keyboard: Asked<'a, GrabKeyboardReply>,
    pointer: Asked<'a, GrabPointerReply>,
}

impl GrabTracker {
    pub fn new(connection: Arc<Connection>, recorder: Arc<Recorder>) -> Self {
        Self { connection, recorder, pressed_in: Mutex::default() }
    }

    pub fn set_pressed_in(&self, pid: Option<u32>) {
        *self.pressed_in.lock() = pid;
    }

    /// Sends the questions for [`GrabTracker::holders`], so that they share a round trip with others.
    pub fn probe(&self) -> Result<Probe<'_>> {
        let (x, own, mode) = (&self.connection.x, self.connection.own, GrabMode::ASYNC);
        Ok(Probe {
            keyboard: x.grab_keyboard(false, own, CURRENT_TIME, mode, mode)?,
            pointer: x.grab_pointer(false, own, EventMask::NO_EVENT, mode, mode, NONE, NONE, CURRENT_TIME)?,
        })
    }

    /// It talks only to the X server, so it may run while the server is grabbed.
    pub fn holders(&self, probe: Probe, budget: &Budget) -> Result<Grabs> {
        let grabs = self.read(probe, budget)?;
        if [grabs.keyboard, grabs.pointer].contains(&Grab::Unknown) {
            // The grab may have ended between the probe and our look at the ledger.
            return self.read(self.probe()?, budget);
        }
        Ok(grabs)
    }

    fn read(&self, probe: Probe, budget: &Budget) -> Result<Grabs> {
        let keyboard = self.connection.reply(probe.keyboard, budget)?.status;
        let pointer = self.connection.reply(probe.pointer, budget)?.status;
        if ![keyboard, pointer].contains(&GrabStatus::ALREADY_GRABBED) {
            return Ok(Grabs::default());
        }
        let ledger = self.recorder.current_ledger(budget)?;
        let holder = |device, status| match ledger {
            _ if status != GrabStatus::ALREADY_GRABBED => Ok(Grab::Nobody),
            Some(ledger) => self.recorded_holder(ledger, device, budget),
            None => Ok(self.unrecorded_holder(device)),
        };
        Ok(Grabs {
            keyboard: holder(Device::Keyboard, keyboard)?,
            pointer: holder(Device::Pointer, pointer)?,
        })
    }

    fn recorded_holder(&self, ledger: &Watched<Ledger>, device: Device, budget: &Budget) -> Result<Grab> {
        let Some(grab) = ledger.lock().granted(device) else { return Ok(self.unrecorded_holder(device)) };
        let connection = &self.connection;
        let (window, pid) =
            (connection.x.get_window_attributes(grab.window)?, connection.ask_pid(grab.client)?);
        let window = connection.try_reply(window, budget)?;
        if window.is_none_or(|window| window.map_state != MapState::VIEWABLE) {
            return Ok(self.unrecorded_holder(device));
        }
        Ok(pid_in(connection.try_reply(pid, budget)?).map_or(Grab::Unknown, Grab::Process))
    }

    /// A grab that no recorded request explains began with a key or a button, or before we connected.
    fn unrecorded_holder(&self, device: Device) -> Grab {
        match (device, *self.pressed_in.lock()) {
            (Device::Pointer, Some(pid)) => Grab::Process(pid),
            _ => Grab::Unknown,
        }
    }
}
