//! The clipboard: who owns it, reading its text, and offering ours.

use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::{Board, Source};
use deskhand_protocol::Error;
use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt as _, EventMask, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::{Result, X11};

const OWNER_TIME: Duration = Duration::from_secs(2);
/// In 4-byte units: well past the limit on text.
const MAX_LENGTH: u32 = 1 << 18;

impl X11 {
    pub fn clipboard_source(&self, board: Board) -> Result<Source> {
        let selection =
            if board == Board::Clipboard { self.atoms.CLIPBOARD } else { AtomEnum::PRIMARY.into() };
        Ok(match self.conn.get_selection_owner(selection)?.reply()?.owner {
            NONE => Source::Empty,
            owner if owner == self.own => Source::Deskhand,
            owner => self.ask_pid(owner)?().map_or(Source::Unknown, Source::Process),
        })
    }

    pub fn clipboard_text(&self, budget: &Budget) -> Result<Option<String>> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let atoms = &self.atoms;
        self.heard.lock().transfer = None;
        self.conn.convert_selection(
            self.own,
            atoms.CLIPBOARD,
            atoms.UTF8_STRING,
            atoms._DESKHAND_TRANSFER,
            CURRENT_TIME,
        )?;
        self.wait_until(&budget.at_most(OWNER_TIME), |heard| heard.transfer.is_some())?;
        if self.heard.lock().transfer == Some(NONE) {
            return Ok(None);
        }
        let content = self
            .conn
            .get_property(false, self.own, atoms._DESKHAND_TRANSFER, AtomEnum::ANY, 0, MAX_LENGTH)?
            .reply()?;
        if content.type_ == atoms.INCR || content.bytes_after > 0 {
            return Err(
                Error::failed("The clipboard holds more text than the limit of 50000 characters.").into()
            );
        }
        self.conn.delete_property(self.own, atoms._DESKHAND_TRANSFER)?;
        Ok(Some(String::from_utf8_lossy(&content.value).into_owned()))
    }

    pub fn set_clipboard(&self, text: String) -> Result<()> {
        self.heard.lock().offer = text;
        Ok(self.conn.set_selection_owner(self.own, self.atoms.CLIPBOARD, CURRENT_TIME)?.check()?)
    }

    pub(super) fn serve_clipboard(&self, event: &Event) -> Result<()> {
        let Event::SelectionRequest(request) = event else { return Ok(()) };
        let (atoms, to) = (&self.atoms, request.requestor);
        let mut property = if request.property == NONE { request.target } else { request.property };
        if request.target == atoms.TARGETS {
            self.conn.change_property32(
                PropMode::REPLACE,
                to,
                property,
                AtomEnum::ATOM,
                &[atoms.TARGETS, atoms.UTF8_STRING],
            )?;
        } else if request.target == atoms.UTF8_STRING {
            let text = self.heard.lock().offer.clone();
            self.conn.change_property8(
                PropMode::REPLACE,
                to,
                property,
                atoms.UTF8_STRING,
                text.as_bytes(),
            )?;
        } else {
            property = NONE;
        }
        let (time, selection, target) = (request.time, request.selection, request.target);
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor: to,
            selection,
            target,
            property,
        };
        self.conn.send_event(false, to, EventMask::NO_EVENT, answer)?;
        Ok(self.conn.flush()?)
    }
}
