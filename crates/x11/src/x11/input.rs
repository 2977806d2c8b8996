//! Real input, through XTEST. The guard's last check and the events go out while we hold the server,
//! so no other client can move, raise or focus anything in between.
#![expect(clippy::disallowed_methods, reason = "this is the one module that sends input")]

use std::collections::HashMap;
use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::{
    Event, Held, InputPermit, InputRun, Outcome, Precondition, Surface, SurfaceKind,
};
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Button, Code, Error};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{self, Allow, ConnectionExt as _, EventMask, GrabMode, ModMask, Window};
use x11rb::protocol::{xkb, xtest};
use x11rb::{CURRENT_TIME, NONE};

use super::events::Mark;
use super::keymap::{CORE_KEYBOARD, Stroke};
use super::scene::pixel;
use super::{Result, X11, xid};

/// The server serves no other client while this lives. Whatever XTEST sends meanwhile is ours.
struct Exclusive<'a>(&'a X11);

impl<'a> Exclusive<'a> {
    fn new(x11: &'a X11) -> Result<Self> {
        x11.conn.grab_server()?;
        let exclusive = Self(x11);
        x11.mark(Mark::InputBegins)?;
        Ok(exclusive)
    }

    fn fake(&self, kind: u8, detail: u8, (x, y): (i16, i16)) -> Result<()> {
        xtest::fake_input(&self.0.conn, kind, detail, CURRENT_TIME, self.0.root, x, y, 0)?;
        Ok(())
    }

    fn keys(&self, stroke: &Stroke, down: bool) -> Result<()> {
        match down {
            true => stroke.iter().try_for_each(|code| self.fake(xproto::KEY_PRESS_EVENT, *code, (0, 0))),
            false => {
                stroke.iter().rev().try_for_each(|code| self.fake(xproto::KEY_RELEASE_EVENT, *code, (0, 0)))
            }
        }
    }

    /// A window manager catches each press and replays it later, when another window may lie there. So
    /// we catch it first, on the same window, and replay it at once: a replay skips that window's grabs.
    /// If the app's menu holds the pointer, our grab fails and the press goes straight to the menu.
    fn press(&self, window: Window, button: u8) -> Result<()> {
        let conn = &self.0.conn;
        conn.grab_pointer(
            false,
            window,
            EventMask::BUTTON_PRESS,
            GrabMode::SYNC,
            GrabMode::ASYNC,
            NONE,
            NONE,
            CURRENT_TIME,
        )?;
        conn.allow_events(Allow::SYNC_POINTER, CURRENT_TIME)?;
        self.fake(xproto::BUTTON_PRESS_EVENT, button, (0, 0))?;
        conn.allow_events(Allow::REPLAY_POINTER, CURRENT_TIME)?;
        conn.ungrab_pointer(CURRENT_TIME)?;
        Ok(())
    }

    fn lift(&self, button: u8) -> Result<()> {
        self.fake(xproto::BUTTON_RELEASE_EVENT, button, (0, 0))
    }

    fn caps_lock(&self, on: bool) -> Result<()> {
        let (none, locks) = (ModMask::default(), if on { ModMask::LOCK } else { ModMask::default() });
        xkb::latch_lock_state(
            &self.0.conn,
            CORE_KEYBOARD,
            ModMask::LOCK,
            locks,
            false,
            xkb::Group::M1,
            none,
            false,
            0,
        )?;
        Ok(())
    }

    fn events(&self, to: &Surface, events: &[Event], strokes: &HashMap<Key, Stroke>) -> Result<()> {
        for event in events {
            match *event {
                Event::Move(point) => self.fake(xproto::MOTION_NOTIFY_EVENT, 0, pixel(point))?,
                Event::Button { button, down: true, .. } => self.press(xid(to), number(button))?,
                Event::Button { button, .. } => self.lift(number(button))?,
                Event::Key { key, down } => {
                    strokes.get(&key).into_iter().try_for_each(|stroke| self.keys(stroke, down))?
                }
                Event::Wheel { x, y } => {
                    for (_, button) in [(y < 0, 4), (y > 0, 5), (x < 0, 6), (x > 0, 7)]
                        .into_iter()
                        .filter(|(turns, _)| *turns)
                    {
                        self.press(xid(to), button)?;
                        self.lift(button)?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Drop for Exclusive<'_> {
    fn drop(&mut self) {
        // These fail only when the connection is gone, and the grab with it.
        let _ = self.0.mark(Mark::InputEnds);
        let _ = self.0.conn.ungrab_server();
        let _ = self.0.conn.flush();
    }
}

fn number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

fn keys_of(run: &InputRun) -> Vec<Key> {
    let typed = |c| match c {
        '\n' => Key::Enter,
        '\t' => Key::Tab,
        c => Key::Char(c),
    };
    match run {
        InputRun::Text { text, .. } => text.chars().map(typed).collect(),
        InputRun::Events { events, .. } => events
            .iter()
            .filter_map(|event| if let Event::Key { key, .. } = event { Some(*key) } else { None })
            .collect(),
    }
}

impl X11 {
    pub fn send_input(&self, permit: InputPermit, budget: &Budget) -> Result<Outcome> {
        let keys = keys_of(permit.preview());
        let keymap = (!keys.is_empty()).then(|| self.typing_keymap()).transpose()?;
        let strokes = keymap
            .as_ref()
            .map(|keymap| self.strokes(keymap, &keys, self.last_focused(), budget))
            .transpose()?
            .unwrap_or_default();
        let exclusive = Exclusive::new(self)?;
        let state = xkb::get_state(&self.conn, CORE_KEYBOARD)?;
        self.hear_warp(self.pointer()?);
        let scene = self.scene(budget)?;
        let recipient = match permit.precondition().recipient {
            Some((point, _)) => Some((point, self.recipient(point)?)),
            None => None,
        };
        let now = Precondition {
            scene_serial: scene.serial,
            focused: scene.focused,
            grabs: scene.grabs,
            recipient,
        };
        let Some(run) = permit.redeem(&now)? else { return Ok(Outcome::Outdated) };
        let state = state.reply()?;
        let presses = |event: &Event| {
            matches!(
                event,
                Event::Key { down: true, .. } | Event::Button { down: true, .. } | Event::Wheel { .. }
            )
        };
        let begins = !matches!(&run, InputRun::Events { events, .. } if !events.iter().any(presses));
        if begins
            && (state.base_mods != ModMask::default()
                || keymap.is_some_and(|keymap| keymap.state.group != state.group))
        {
            return Err(Error::new(
                Code::Cancelled,
                "The person is holding a modifier key. Wait a moment, then look again.",
            )
            .into());
        }
        let caps =
            state.locked_mods.contains(ModMask::LOCK) && keys.iter().any(|key| matches!(key, Key::Char(_)));
        if caps {
            exclusive.caps_lock(false)?;
        }
        let outcome = match &run {
            InputRun::Events { to, events } => {
                exclusive.events(to, events, &keys.iter().copied().zip(strokes).collect())?;
                if matches!(events[..], [Event::Move(_), ..]) {
                    let pointer = self.pointer().ok();
                    self.listener.lock().pointer = pointer;
                }
                // The window manager did not see the click, so it is told to do what it would have done.
                let clicked = events.iter().any(|event| matches!(event, Event::Button { down: true, .. }));
                if clicked && to.kind == SurfaceKind::Window && self.last_focused() != Some(xid(to)) {
                    self.activate(to, 0)?;
                }
                Outcome::Done
            }
            _ => {
                strokes.iter().try_for_each(|stroke| {
                    exclusive.keys(stroke, true).and_then(|()| exclusive.keys(stroke, false))
                })?;
                Outcome::Typed(strokes.len())
            }
        };
        if caps {
            exclusive.caps_lock(true)?;
        }
        if !keys.is_empty() {
            self.note_reader(self.last_focused());
        }
        Ok(outcome)
    }

    pub fn release(&self, held: &[Held]) -> Result<()> {
        self.listener.lock().pointer = None;
        if !held.is_empty() {
            let keymap = self.typing_keymap()?;
            let exclusive = Exclusive::new(self)?;
            for held in held.iter().rev() {
                match *held {
                    Held::Button(button) => exclusive.lift(number(button))?,
                    Held::Key(key) => exclusive.keys(&keymap.stroke(key).unwrap_or_default(), false)?,
                }
            }
        }
        self.give_back_keys()?;
        self.barrier(&Budget::of(Duration::from_secs(1)))
    }
}
