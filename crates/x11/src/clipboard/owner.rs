//! Who owns each board, and what each app gets while Deskhand does.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use deskhand_core::Budget;
use deskhand_core::platform::{Board, Content, Holding, Offer, Source};
use parking_lot::Mutex;
use x11rb::protocol::Event;
use x11rb::protocol::xfixes::{self, SelectionEventMask};
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _, SelectionRequestEvent, Timestamp, Window};
use x11rb::{CURRENT_TIME, NONE};

use super::audience::{Audience, audience, parent_of};
use super::serve::{Offered, Request, Server};
use crate::connection::{self, Connection, numbers_in, pid_in};
use crate::fault::Result;
use crate::timing::tuned;

const BOARDS: [Board; 2] = [Board::Clipboard, Board::Selection];
/// The most targets that one `MULTIPLE` request may name.
const MAX_PAIRS: u32 = 1024;

/// Tells whether the person has just used the keyboard or the mouse.
pub type PersonCheck = Box<dyn Fn() -> bool + Send + Sync>;

pub struct Owner {
    connection: Arc<Connection>,
    server: Server,
    boards: [Mutex<State>; 2],
    empty_pastes: AtomicU64,
    was_person_just_heard: PersonCheck,
}

struct State {
    holding: Holding,
    /// The server's time at which the board was filled.
    since: Timestamp,
    driven: Vec<u32>,
    for_driven: Offered,
    for_others: Offered,
    /// Requests that may be the person's own paste. They wait for the core's next offer.
    delayed: Vec<Request>,
}

pub fn selection_of(connection: &Connection, board: Board) -> Atom {
    match board {
        Board::Clipboard => connection.atoms.CLIPBOARD,
        Board::Selection => AtomEnum::PRIMARY.into(),
    }
}

/// Asks for an event each time that a board is filled or cleared, or its owner exits.
pub fn watch_boards(connection: &Connection) -> Result<()> {
    let changes = SelectionEventMask::SET_SELECTION_OWNER
        | SelectionEventMask::SELECTION_WINDOW_DESTROY
        | SelectionEventMask::SELECTION_CLIENT_CLOSE;
    for board in BOARDS {
        xfixes::select_selection_input(
            &connection.x,
            connection.own,
            selection_of(connection, board),
            changes,
        )?;
    }
    Ok(())
}

/// Only for the reading thread, or before it starts.
fn source_of(connection: &Connection, owner: Window) -> Result<Source> {
    Ok(match owner {
        NONE => Source::Empty,
        _ if owner == connection.own => Source::Deskhand,
        _ => pid_in(connection.ask_pid(owner)?.reply().ok()).map_or(Source::Unknown, Source::Process),
    })
}

impl State {
    fn new(holding: Holding) -> Self {
        let (since, driven, for_driven, for_others, delayed) = Default::default();
        Self { holding, since, driven, for_driven, for_others, delayed }
    }
}

impl Owner {
    /// It waits for a frozen server.
    pub fn new(connection: Arc<Connection>, was_person_just_heard: PersonCheck) -> Result<Self> {
        watch_boards(&connection)?;
        let state = |board| -> Result<_> {
            let owner = connection.x.get_selection_owner(selection_of(&connection, board))?.reply()?.owner;
            Ok(Mutex::new(State::new(Holding { serial: 1, source: source_of(&connection, owner)? })))
        };
        let boards = [state(Board::Clipboard)?, state(Board::Selection)?];
        let (server, empty_pastes) = (Server::new(connection.clone()), AtomicU64::new(0));
        Ok(Self { connection, server, boards, empty_pastes, was_person_just_heard })
    }

    pub fn holding(&self, board: Board, budget: &Budget) -> Result<Holding> {
        self.connection.sync(budget)?;
        Ok(self.boards[board as usize].lock().holding)
    }

    pub fn empty_pastes(&self) -> u64 {
        self.empty_pastes.load(Ordering::SeqCst)
    }

    /// What Deskhand offers to driven apps, and to the others.
    pub fn offered(&self, board: Board) -> (Arc<Content>, Arc<Content>) {
        let state = self.boards[board as usize].lock();
        (state.for_driven.content.clone(), state.for_others.content.clone())
    }

    /// Fills a board, unless its serial is no longer `replacing`. Returns the new serial.
    ///
    /// Deskhand becomes the owner even of an empty offer, because clipboard managers refill a board that
    /// has none. It takes the board anew each time, because apps keep its targets until they hear of that.
    pub fn offer(
        &self,
        board: Board,
        offer: Offer,
        replacing: Option<u64>,
        budget: &Budget,
    ) -> Result<Option<u64>> {
        let connection = &*self.connection;
        let for_driven = Offered::new(connection, offer.for_driven, budget)?;
        let for_others = Offered::new(connection, offer.for_others, budget)?;
        let serial = {
            let _server = connection.grab_server(budget)?;
            let serial = self.holding(board, budget)?.serial;
            if replacing.is_some_and(|replacing| replacing != serial) {
                return Ok(None);
            }
            let mut state = self.boards[board as usize].lock();
            (state.driven, state.for_driven, state.for_others) = (offer.driven, for_driven, for_others);
            connection.x.set_selection_owner(
                connection.own,
                selection_of(connection, board),
                CURRENT_TIME,
            )?;
            // Nobody else can change the board before the server has taken that request.
            serial + 1
        };
        // The board is ours whatever becomes of this wait, and the core must learn that. It only makes
        // sure that the next scene has heard of the change.
        if let Err(fault) = connection.sync(budget) {
            fault.log("an offer was made but not confirmed");
        }
        self.answer_delayed(board);
        Ok(Some(serial))
    }

    /// Runs on the reading thread.
    pub fn hear(self: &Arc<Self>, event: &Event) -> Result<()> {
        let board_of = |atom| BOARDS.into_iter().find(|board| selection_of(&self.connection, *board) == atom);
        match event {
            Event::XfixesSelectionNotify(change) => {
                let Some(board) = board_of(change.selection) else { return Ok(()) };
                let source = source_of(&self.connection, change.owner)?;
                let mut state = self.boards[board as usize].lock();
                state.holding = Holding { serial: state.holding.serial + 1, source };
                state.since = change.selection_timestamp;
                if source != Source::Deskhand {
                    (state.driven, state.for_driven, state.for_others) = Default::default();
                }
                Ok(())
            }
            Event::SelectionRequest(event) => match board_of(event.selection) {
                Some(board) => self.take_request(board, self.read_request(*event)?),
                None => Ok(()),
            },
            _ => self.server.hear(event),
        }
    }

    fn read_request(&self, event: SelectionRequestEvent) -> Result<Request> {
        let connection = &self.connection;
        let pid = pid_in(connection.ask_pid(event.requestor)?.reply().ok());
        if event.target == connection.atoms.MULTIPLE && event.property != NONE {
            let list = connection.ask_property(event.requestor, event.property, 2 * MAX_PAIRS)?.reply()?;
            let pairs = numbers_in(&list).as_chunks().0.to_vec();
            return Ok(Request { event, pairs, list_kind: Some(list.type_), pid });
        }
        // Clients from before the ICCCM name no property.
        let property = if event.property == NONE { event.target } else { event.property };
        Ok(Request { event, pairs: vec![[event.target, property]], list_kind: None, pid })
    }

    fn take_request(self: &Arc<Self>, board: Board, request: Request) -> Result<()> {
        let mut state = self.boards[board as usize].lock();
        let audience = audience(request.pid, &state.driven, parent_of);
        let is_kept_back = audience != Audience::Other && !state.for_others.is_empty();
        if !is_kept_back || !(self.was_person_just_heard)() {
            return self.answer(&state, &request, audience);
        }
        state.delayed.push(request);
        if state.delayed.len() > 1 {
            return Ok(());
        }
        let owner = self.clone();
        connection::spawn("x11-paste", move || {
            std::thread::sleep(tuned::PASTE_DELAY);
            owner.answer_delayed(board);
        })
    }

    fn answer_delayed(&self, board: Board) {
        let mut state = self.boards[board as usize].lock();
        for request in std::mem::take(&mut state.delayed) {
            if let Err(fault) = self.answer(&state, &request, audience(request.pid, &state.driven, parent_of))
            {
                fault.log("a delayed paste was not answered");
            }
        }
    }

    fn answer(&self, state: &State, request: &Request, audience: Audience) -> Result<()> {
        let offered = if audience == Audience::Other { &state.for_others } else { &state.for_driven };
        // Apps ask for the targets whenever the board changes or a menu opens, so that is no paste.
        let atoms = &self.connection.atoms;
        let is_paste =
            request.pairs.iter().any(|[target, _]| ![atoms.TARGETS, atoms.TIMESTAMP].contains(target));
        if audience == Audience::Driven && is_paste && offered.is_empty() && !state.for_others.is_empty() {
            self.empty_pastes.fetch_add(1, Ordering::SeqCst);
        }
        self.server.answer(request, offered, state.since)
    }
}
