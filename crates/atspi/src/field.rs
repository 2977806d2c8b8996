//! Putting text into a field so that the app really takes it.

use std::time::Duration;

use deskhand_core::platform::{Outcome, Surface};
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Result, Role};

use super::act::{self, send};
use super::app::{Session, Toolkit};
use super::item::Item;
use super::roles::{Bits, Kind};
use crate::desktop::{Desktop, FocusChange, HeldKey};
use deskhand_core::Budget;
use deskhand_protocol::Error;

/// The stop key cannot cut one request short, so a longer text is left to real typing.
const MAX_POSTED: usize = 400;
const CHUNK: usize = 32;
/// How long a field may take to show the focus, or the keys that it was sent.
const ECHO: Duration = Duration::from_secs(1);

/// A text field, with the window that it lies in.
pub struct Field<'a> {
    pub item: &'a Item,
    pub surface: &'a Surface,
    pub desktop: &'a dyn Desktop,
}

impl Field<'_> {
    pub fn replace(&self, session: &mut Session<'_>, text: &str) -> Result<Outcome> {
        let outcome = send(session, self.item.object.set_text(text))?;
        let is_line = !self.item.bits.contains(Bits::MULTI_LINE);
        if outcome != Outcome::Done || !is_line || session.app.toolkit == Toolkit::Qt {
            return Ok(outcome);
        }
        // Many fields commit only when the focus leaves them. Behind another window, none says that
        // it is the one that the focus would return to.
        let in_front = self.is_in_front(session);
        if in_front && !self.item.bits.contains(Bits::FOCUSED) {
            return Ok(outcome);
        }
        let blink = [!in_front, in_front].map(|gained| self.feign_focus(gained));
        Ok(if blink.iter().all(Result::is_ok) { outcome } else { Outcome::Uncertain })
    }

    /// Chromium has no request that sets text. It takes keys that are addressed to its window, once
    /// it believes that the window has the focus.
    pub fn retype(&self, session: &mut Session<'_>, text: &str) -> Result<Outcome> {
        let is_multiline = self.item.bits.contains(Bits::MULTI_LINE);
        let is_typable = text.chars().all(|c| !c.is_control() || c == '\n' && is_multiline);
        if !is_typable || text.chars().count() > MAX_POSTED || !self.item.bits.contains(Bits::EDITABLE) {
            return Ok(Outcome::Declined);
        }
        // Unlike a request for the focus, this does not raise the window.
        match act::perform(session, self.item, "activate")? {
            Outcome::Done => {}
            outcome => return Ok(outcome),
        }
        let typed = self.type_over(session, text);
        // The loss of the focus commits the field, and ends the pretence.
        let blurred = self.feign_focus(false).is_ok();
        let restored = !self.is_in_front(session) || self.feign_focus(true).is_ok();
        Ok(if typed.is_ok() && blurred && restored { Outcome::Done } else { Outcome::Uncertain })
    }

    fn type_over(&self, session: &mut Session<'_>, text: &str) -> Result<()> {
        let (object, budget) = (&self.item.object, session.budget);
        let await_focus = |session: &mut Session<'_>| {
            budget
                .at_most(ECHO)
                .poll(|| Ok(session.one(object.bits())?.filter(|bits| bits.contains(Bits::FOCUSED))))
        };
        self.feign_focus(true)?;
        await_focus(session)?;
        self.post_keys(&[Key::Char('a')], HeldKey::Control, budget)?;
        self.post_keys(&[Key::Backspace], HeldKey::Nothing, budget)?;
        let keys: Vec<_> = text.chars().map(|c| if c == '\n' { Key::Enter } else { Key::Char(c) }).collect();
        let mut keys = keys.as_slice();
        while !keys.is_empty() {
            await_focus(session)?;
            keys = &keys[self.post_keys(&keys[..keys.len().min(CHUNK)], HeldKey::Nothing, budget)?..];
        }
        // A page may change the text as it comes, so the wait may end in vain.
        let lengths = [text.chars().count(), text.encode_utf16().count()];
        let arrived =
            || Ok(session.one(object.text_length())?.filter(|shown| lengths.contains(&(*shown as usize))));
        let _ = budget.at_most(ECHO).poll(arrived);
        Ok(())
    }

    fn feign_focus(&self, gained: bool) -> Result<()> {
        let input = self.desktop.window_input().ok_or_else(|| Error::failed("No input."))?;
        input.feign_focus(self.surface, if gained { FocusChange::Gained } else { FocusChange::Lost })
    }

    pub fn post_keys(&self, keys: &[Key], held: HeldKey, budget: &Budget) -> Result<usize> {
        let input = self.desktop.window_input().ok_or_else(|| Error::failed("No input."))?;
        input.post_keys(self.surface, keys, held, budget)
    }

    fn is_in_front(&self, session: &Session<'_>) -> bool {
        self.desktop.scene(session.budget).is_ok_and(|scene| scene.focused == Some(self.surface.id))
    }
}

/// A field that is given the focus has its text selected in GTK and its caret at the start in
/// Chromium. Typing should add to it, as after a click at its end.
pub fn focus(session: &mut Session<'_>, item: &Item) -> Result<Outcome> {
    let outcome = send(session, item.object.grab_focus())?;
    // An editor has its own caret, and an address bar is meant to be typed over.
    let keeps_caret = item.bits.contains(match session.app.toolkit {
        Toolkit::Chromium => Bits::SUPPORTS_AUTOCOMPLETION,
        _ => Bits::MULTI_LINE,
    });
    if outcome == Outcome::Done && item.role() == Role::Textbox && item.kind != Kind::PASSWORD && !keeps_caret
    {
        // The focus has moved, whatever becomes of the caret.
        if let Ok(Some(end @ 1..)) = session.one(item.object.text_length()) {
            let _ = session.change(item.object.set_caret(end));
        }
    }
    Ok(outcome)
}
