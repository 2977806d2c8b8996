//! `deskhand watch`: the live feed in a terminal, which agents are kept out of for as long as it runs.

mod state;
mod terminals;
mod view;

use std::collections::HashSet;
use std::io::{self, ErrorKind, IsTerminal, Write, stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use deskhand_client::Paths;
use deskhand_client::feed::{Feed, Update, local_time};
use deskhand_protocol::text::{self, printable};
use deskhand_protocol::{Error, Result};
use deskhand_store::{Shield, Store};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::{cursor, execute};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::termios::{self, Winsize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::timing::SHIELD_POLL;
use state::State;
use terminals::Terminals;

enum Input {
    Feed(Update),
    /// With the time at which it was read: a slow frame must not pass for a pause in typing.
    Terminal(Event, Instant),
    Quit,
}

pub fn run() -> Result<()> {
    let (store, terminals) = (Paths::from_env()?.store(), Terminals::find());
    let shield = store.shield(&terminals.pids())?;
    thread::spawn(move || keep_shield(&store, terminals, shield));
    let (sender, inputs) = mpsc::channel();
    let updates = sender.clone();
    let feed = Feed::start(false, move |update| drop(updates.send(Input::Feed(update))))?;
    let outcome = if stdout().is_terminal() {
        interactive(&feed, sender, &inputs)
    } else {
        match inputs.recv() {
            // A script is told at once that there is no desktop. A person may wait for one.
            Ok(Input::Feed(Update::Offline(error))) => return Err(error),
            first => plain(first.into_iter().chain(inputs)),
        }
    };
    match outcome {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("Cannot show the feed: {cause}.")))
        }
        _ => Ok(()),
    }
}

/// Writes the shield again when another terminal attaches, or when another program has changed its file.
fn keep_shield(store: &Store, mut terminals: Terminals, mut shield: Shield) {
    loop {
        let now = if terminals.is_multiplexed { Terminals::find() } else { terminals.clone() };
        // The old one outlasts the pause, for a service that listed the shields before the new one was there.
        let mut _old = None;
        if (now != terminals || !shield.is_intact())
            && let Ok(new) = store.shield(&now.pids())
        {
            terminals = now;
            _old = Some(std::mem::replace(&mut shield, new));
        }
        thread::sleep(SHIELD_POLL);
    }
}

/// A line for each call, each new question or alert, and each change of the supervisor's state.
fn plain(inputs: impl Iterator<Item = Input>) -> io::Result<()> {
    let mut asked = HashSet::new();
    let mut standing = String::new();
    let mut alerts = Vec::new();
    for input in inputs {
        let (now, waiting) = match input {
            Input::Feed(Update::Call(record)) => {
                writeln!(stdout(), "{} {}", local_time(&record), text::call(&record))?;
                continue;
            }
            Input::Feed(Update::State(overview, waiting)) => {
                for alert in overview.alerts.iter().filter(|alert| !alerts.contains(*alert)) {
                    writeln!(stdout(), "alert {}", text::alert(alert))?;
                }
                alerts = overview.alerts;
                (format!("supervisor {}", overview.supervisor.as_str()), waiting)
            }
            Input::Feed(Update::Offline(error)) => (printable(&error.message), Vec::new()),
            _ => continue,
        };
        if now != standing {
            writeln!(stdout(), "{now}")?;
            standing = now;
        }
        for approval in waiting.iter().filter(|approval| !asked.contains(&approval.id)) {
            writeln!(stdout(), "approval {}", text::approval(approval).join("\n"))?;
        }
        asked = waiting.into_iter().map(|approval| approval.id).collect();
    }
    Ok(())
}

fn interactive(feed: &Feed, sender: Sender<Input>, inputs: &Receiver<Input>) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let quit = sender.clone();
    thread::spawn(move || signals.forever().for_each(|_| drop(quit.send(Input::Quit))));
    // Only a session's leader is signalled when the terminal closes, and `event::read` then spins.
    let quit = sender.clone();
    thread::spawn(move || {
        if await_hang_up() {
            drop(quit.send(Input::Quit));
        }
    });
    // A serial line, or a bare pseudo-terminal, has no size and would show nothing.
    let size = termios::tcgetwinsize(stdout())?;
    if size.ws_row == 0 || size.ws_col == 0 {
        termios::tcsetwinsize(stdout(), Winsize { ws_row: 24, ws_col: 80, ..size })?;
    }
    // Its destructor panics when the terminal has been closed, so the cursor is shown by hand.
    let mut terminal = ManuallyDrop::new(ratatui::try_init()?);
    thread::spawn(move || {
        while event::read().is_ok_and(|event| sender.send(Input::Terminal(event, Instant::now())).is_ok()) {}
        drop(sender.send(Input::Quit));
    });
    // So that neither a paste nor keys that follow a change of focus pass for an answer.
    let outcome = execute!(stdout(), event::EnableBracketedPaste, event::EnableFocusChange)
        .and_then(|()| event_loop(&mut terminal, feed, inputs));
    let restored = execute!(stdout(), event::DisableBracketedPaste, event::DisableFocusChange, cursor::Show);
    if let Err(error) = ratatui::try_restore().and(restored) {
        tracing::debug!(%error, "the terminal is gone, so nobody is left to tell");
        return Ok(());
    }
    outcome
}

fn await_hang_up() -> bool {
    let output = stdout();
    let mut terminal = [PollFd::new(&output, PollFlags::empty())];
    retry_on_intr(|| poll(&mut terminal, None)).is_ok() && terminal[0].revents().contains(PollFlags::HUP)
}

fn event_loop(terminal: &mut DefaultTerminal, feed: &Feed, inputs: &Receiver<Input>) -> io::Result<()> {
    let mut state = State::new(Instant::now());
    for input in inputs {
        match input {
            Input::Quit => break,
            Input::Feed(update) => state.apply(update, Instant::now()),
            Input::Terminal(Event::Key(key), _) if quits(key) => break,
            Input::Terminal(Event::Key(key), now) => press(&mut state, feed, key, now),
            Input::Terminal(Event::Resize(..), _) => {}
            Input::Terminal(_, now) => state.disturb(now),
        }
        terminal.draw(|frame| view::draw(frame, &mut state))?;
    }
    Ok(())
}

fn quits(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('q')
        || (key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL)
}

fn press(state: &mut State, feed: &Feed, key: KeyEvent, now: Instant) {
    let down = match key.code {
        KeyCode::Char(letter) if key.modifiers.is_empty() => {
            return state.press(letter, now).into_iter().for_each(|command| feed.send(command));
        }
        KeyCode::Down => 1,
        KeyCode::Up => -1,
        KeyCode::PageDown => 10,
        KeyCode::PageUp => -10,
        _ => return state.disturb(now),
    };
    state.scroll = state.scroll.saturating_add_signed(if state.waiting.is_empty() { -down } else { down });
}
