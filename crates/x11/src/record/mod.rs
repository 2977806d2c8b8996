//! Follows two things that other clients do, through the RECORD extension: taking grabs, and listing all
//! windows. Nothing else of theirs is recorded, and no input is.

mod ledger;

use std::sync::Arc;

use deskhand_core::Budget;
use parking_lot::Mutex;
use x11rb::connection::{Connection as _, RequestConnection};
use x11rb::protocol::record::{self, CS, ExtRange, Range, Range8, Range16};
use x11rb::protocol::xinput;
use x11rb::protocol::xproto::{self, ConnectionExt as _};

use crate::connection::{self, Address, Connection, Watched};
use crate::fault::Result;
use crate::timing::deadline;
pub use ledger::{Device, Ledger};

pub struct Recorder {
    connection: Arc<Connection>,
    /// `None` on a server without RECORD.
    ledger: Option<Arc<Watched<Ledger>>>,
    /// How many marks we have put into the record, to learn when it has caught up.
    marks: Mutex<u64>,
}

impl Recorder {
    /// It waits for a frozen server.
    pub fn start<'a>(connection: Arc<Connection>, display: impl Into<Address<'a>>) -> Result<Self> {
        let ledger = start_recording(&connection, display.into())?;
        Ok(Self { connection, ledger, marks: Mutex::default() })
    }

    /// The ledger, once it holds all that happened before this call.
    pub fn current_ledger(&self, budget: &Budget) -> Result<Option<&Watched<Ledger>>> {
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
        if let Err(fault) = self.connection.wait_for(ledger, &budget.at_most(deadline::RECORD), caught_up) {
            budget.check()?;
            fault.log("the record is late");
            return Ok(None);
        }
        Ok(Some(ledger))
    }
}

/// The recording has a connection and a thread of its own.
fn start_recording(connection: &Connection, display: Address) -> Result<Option<Arc<Watched<Ledger>>>> {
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
    let of_others = [
        Range { core_requests: only(xproto::QUERY_TREE_REQUEST), ..Range::default() },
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
    record::create_context(x, context, 0, &[CS::ALL_CLIENTS.into()], &of_others)?;
    record::register_clients(x, context, 0, &[connection.own], &marks)?.check()?;

    let (recorder, _) = connection::dial(display)?;
    let ledger = Arc::new(Watched::new(Ledger::new(xinput.major_opcode, connection.root)));
    let (writer, (started, has_started)) = (ledger.clone(), std::sync::mpsc::channel::<()>());
    connection::spawn("x11-record", move || {
        let mut started = Some(started);
        for piece in record::enable_context(&recorder, context).into_iter().flatten().map_while(|it| it.ok())
        {
            started.take();
            writer.update(|ledger| ledger.record(&piece));
        }
        tracing::debug!("the recording has ended");
    })?;
    // The thread drops its end at the first piece, which says that the recording has begun.
    has_started.iter().for_each(drop);
    Ok(Some(ledger))
}
