//! Events addressed to one window. They reach it wherever the focus is, and can reach no other.
#![expect(clippy::disallowed_types, reason = "only an accessibility primitive, under its permit, leads here")]

use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::Surface;
use deskhand_protocol::keys::Key;
use x11rb::protocol::xproto::{self, ConnectionExt as _, EventMask, FocusInEvent, KeyPressEvent};
use x11rb::{CURRENT_TIME, NONE};

use super::{Result, X11, xid};

impl X11 {
    /// Tells a window that it has gained or lost the focus, which stays where it is.
    pub fn feign_focus(&self, surface: &Surface, gained: bool) -> Result<()> {
        let event = FocusInEvent {
            response_type: if gained { xproto::FOCUS_IN_EVENT } else { xproto::FOCUS_OUT_EVENT },
            detail: xproto::NotifyDetail::NONLINEAR,
            sequence: 0,
            event: xid(surface),
            mode: xproto::NotifyMode::NORMAL,
        };
        self.conn.send_event(false, xid(surface), EventMask::NO_EVENT, event)?;
        self.ping(xid(surface), &Budget::of(Duration::from_secs(1))).map(drop)
    }

    /// Presses as many of the keys as can be mapped at once, each with `held` modifier bits, and tells how many.
    pub fn post_keys(&self, surface: &Surface, keys: &[Key], held: u16, budget: &Budget) -> Result<usize> {
        let (window, keymap) = (xid(surface), self.keymap(None)?);
        let strokes = self.strokes(&keymap, keys, Some(window), budget)?;
        for stroke in &strokes {
            let Some((code, modifiers)) = stroke.split_last() else { continue };
            for response_type in [xproto::KEY_PRESS_EVENT, xproto::KEY_RELEASE_EVENT] {
                let event = KeyPressEvent {
                    response_type,
                    detail: *code,
                    time: CURRENT_TIME,
                    root: self.root,
                    event: window,
                    child: NONE,
                    state: (keymap.event_state(modifiers) | held).into(),
                    same_screen: true,
                    ..KeyPressEvent::default()
                };
                self.conn.send_event(false, window, EventMask::NO_EVENT, event)?;
            }
        }
        self.note_reader(Some(window));
        self.ping(window, budget)?;
        Ok(strokes.len())
    }
}
