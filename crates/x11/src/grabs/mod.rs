//! Who holds the keyboard and the pointer.
//!
//! X tells a client only that a grab exists, by refusing it one. The RECORD extension shows us each
//! grab request that another client makes, with its reply, and so whose the grab is. Focus events would
//! not do: they name the grab's window, which may be the root or another client's.

mod ledger;

use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Grab, Grabs};
use parking_lot::Mutex;
use x11rb::connection::{Connection as _, RequestConnection};
use x11rb::protocol::record::{self, CS, ExtRange, Range, Range8, Range16};
use x11rb::protocol::xinput;
use x11rb::protocol::xproto::{
    self, ConnectionExt as _, EventMask, GrabKeyboardReply, GrabMode, GrabPointerReply, GrabStatus, MapState,
};
use x11rb::{CURRENT_TIME, NONE};

use crate::connection::{self, Asked, Connection, Watched, pid_in};
use crate::fault::Result;
use crate::timing::deadline;
use ledger::{Device, Ledger};

pub struct GrabTracker {
    connection: Arc<Connection>,
    /// `None` on a server without RECORD.
    ledger: Option<Arc<Watched<Ledger>>>,
    /// How many marks we have put into the record, to learn when it has caught up.
    marks: Mutex<u64>,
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
    /// It waits for a frozen server.
    pub fn start(connection: Arc<Connection>, display: &str) -> Result<Self> {
        let ledger = start_recording(&connection, display)?;
        Ok(Self { connection, ledger, marks: Mutex::default(), pressed_in: Mutex::default() })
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
        let ledger = self.current_ledger(budget)?;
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

    /// The ledger, once it holds all that happened before this call.
    fn current_ledger(&self, budget: &Budget) -> Result<Option<&Watched<Ledger>>> {
        let Some(ledger) = &self.ledger else { return Ok(None) };
        let mark = {
            let mut marks = self.marks.lock();
            self.connection.x.no_operation()?;
            *marks += 1;
            *marks
        };
        // The server sends what it has recorded only along with some other output.
        self.connection.sync(budget)?;
        let caught_up = |ledger: &mut Ledger| (ledger.marks >= mark).then_some(());
        if let Err(fault) =
            self.connection.wait_for(ledger, &budget.at_most(deadline::GRAB_RECORD), caught_up)
        {
            budget.check()?;
            fault.log("the record of grabs is late");
            return Ok(None);
        }
        Ok(Some(ledger))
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

/// Records other clients' grab requests and nothing else of theirs, on a connection and a thread of its own.
fn start_recording(connection: &Connection, display: &str) -> Result<Option<Arc<Watched<Ledger>>>> {
    let x = &connection.x;
    let (Some(_), Some(xinput)) = (
        x.extension_information(record::X11_EXTENSION_NAME)?,
        x.extension_information(xinput::X11_EXTENSION_NAME)?,
    ) else {
        tracing::debug!("the X server lacks RECORD, so every grab is an unknown program's");
        return Ok(None);
    };
    let only = |opcode| Range8 { first: opcode, last: opcode };
    let core = |grab, ungrab| Range {
        core_requests: Range8 { first: grab, last: ungrab },
        core_replies: only(grab),
        ..Range::default()
    };
    let of_xinput = |first: u8, last: u8| ExtRange {
        major: only(xinput.major_opcode),
        minor: Range16 { first: first.into(), last: last.into() },
    };
    let grabs = [
        core(xproto::GRAB_POINTER_REQUEST, xproto::UNGRAB_POINTER_REQUEST),
        core(xproto::GRAB_KEYBOARD_REQUEST, xproto::UNGRAB_KEYBOARD_REQUEST),
        Range {
            ext_requests: of_xinput(xinput::XI_GRAB_DEVICE_REQUEST, xinput::XI_UNGRAB_DEVICE_REQUEST),
            ext_replies: of_xinput(xinput::XI_GRAB_DEVICE_REQUEST, xinput::XI_GRAB_DEVICE_REQUEST),
            client_died: true,
            ..Range::default()
        },
    ];
    let marks = [Range { core_requests: only(xproto::NO_OPERATION_REQUEST), ..Range::default() }];
    let context = x.generate_id()?;
    record::create_context(x, context, 0, &[CS::ALL_CLIENTS.into()], &grabs)?;
    record::register_clients(x, context, 0, &[connection.own], &marks)?.check()?;

    let (recorder, _) = connection::dial(display)?;
    let ledger = Arc::new(Watched::new(Ledger::new(xinput.major_opcode)));
    let (writer, (started, has_started)) = (ledger.clone(), std::sync::mpsc::channel::<()>());
    connection::spawn("x11-grabs", move || {
        let mut started = Some(started);
        for piece in record::enable_context(&recorder, context).into_iter().flatten().map_while(|it| it.ok())
        {
            started.take();
            writer.update(|ledger| ledger.record(&piece));
        }
        tracing::debug!("the record of grabs has ended");
    })?;
    // The thread drops its end at the first piece, which says that the recording has begun.
    has_started.iter().for_each(drop);
    Ok(Some(ledger))
}
