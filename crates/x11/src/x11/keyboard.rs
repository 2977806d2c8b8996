//! Symbols that the layout lacks are put on spare keycodes for as long as an action needs them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use deskhand_core::Budget;
use deskhand_protocol::keys::Key;
use deskhand_protocol::{Code, Error};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _, Keycode, PropMode, Window};
use x11rb::wrapper::ConnectionExt as _;

use super::keymap::{Keymap, Stroke, keysyms};
use super::{Result, X11};

/// An app looks a key up when it reads the event, so a borrowed keycode must keep its symbol until
/// then. This is how long we wait for an app that answers pings, and for one that does not.
const READ_BY_PING: Duration = Duration::from_secs(2);
const READ_BLIND: Duration = Duration::from_millis(120);

#[derive(Default)]
pub(super) struct Borrowed {
    codes: Vec<Keycode>,
    /// The window that last got keys while some were borrowed, and when.
    pub reader: Option<(Window, Instant)>,
}

impl X11 {
    /// How to press as many of the keys as can be mapped at once, at least the first. `reader` is to get them.
    pub(super) fn strokes(
        &self,
        keymap: &Keymap,
        keys: &[Key],
        reader: Option<Window>,
        budget: &Budget,
    ) -> Result<Vec<Stroke>> {
        let mut borrowed = self.borrowed.lock();
        let mut known = HashMap::new();
        let mut lookup = |key: &Key| known.entry(*key).or_insert_with(|| keymap.stroke(*key)).clone();
        if let Some(strokes) = keys.iter().map(&mut lookup).collect() {
            return Ok(strokes);
        }
        let mut codes: Vec<_> = keymap.spare().chain(borrowed.codes.iter().copied()).collect();
        codes.sort_unstable();
        codes.dedup();
        // A second level doubles the room, but a chord's own Shift would choose it.
        let shift = keymap.shift().filter(|_| !keys.iter().any(|key| matches!(key, Key::Modifier(_))));
        let levels = 1 + usize::from(shift.is_some());
        let (mut lent, mut strokes) = (Vec::new(), Vec::new());
        for key in keys {
            if let Some(stroke) = lookup(key).filter(|stroke| !stroke.iter().any(|code| codes.contains(code)))
            {
                strokes.push(stroke);
                continue;
            }
            let sym = keysyms(*key)[0];
            let slot = lent.iter().position(|known| *known == sym).unwrap_or(lent.len());
            let Some(&code) = codes.get(slot / levels) else { break };
            lent.extend((slot == lent.len()).then_some(sym));
            strokes.push(shift.filter(|_| slot % levels == 1).into_iter().chain([code]).collect());
        }
        if strokes.is_empty() {
            return Err(Error::new(
                Code::UnsupportedKey,
                "The layout lacks that character, and has no spare key to put it on.",
            )
            .into());
        }
        self.await_reader(&mut borrowed, budget)?;
        let pairs: Vec<_> = codes
            .iter()
            .zip(lent.chunks(levels))
            .map(|(code, syms)| (*code, [syms[0], syms[syms.len() - 1]]))
            .collect();
        borrowed.codes.extend(pairs.iter().map(|(code, _)| *code));
        borrowed.codes.sort_unstable();
        borrowed.codes.dedup();
        // On the root window, so that they can be given back even if this process is killed.
        self.conn.change_property8(
            PropMode::REPLACE,
            self.root,
            self.atoms._DESKHAND_BORROWED_KEYS,
            AtomEnum::CARDINAL,
            &borrowed.codes,
        )?;
        self.map_keys(&pairs)?;
        // Chromium hears of the new keymap on a second connection, and drops a key that overtakes the
        // news. Between two answers, its main loop has served both.
        for window in [reader; 2].into_iter().flatten() {
            self.ping(window, &budget.at_most(READ_BY_PING))?;
        }
        Ok(strokes)
    }

    /// Notes that keys went to a window.
    pub(super) fn note_reader(&self, window: Option<Window>) {
        let mut borrowed = self.borrowed.lock();
        borrowed.reader =
            window.filter(|_| !borrowed.codes.is_empty()).map(|window| (window, Instant::now()));
    }

    fn await_reader(&self, borrowed: &mut Borrowed, budget: &Budget) -> Result<()> {
        if let Some((window, sent)) = borrowed.reader.take()
            && !self.ping(window, &budget.at_most(READ_BY_PING))?
        {
            std::thread::sleep(READ_BLIND.saturating_sub(sent.elapsed()));
        }
        Ok(())
    }

    /// Every request makes every app reload the keymap, so neighbouring keycodes share one.
    fn map_keys(&self, pairs: &[(Keycode, [u32; 2])]) -> Result<()> {
        for run in pairs.chunk_by(|a, b| a.0.checked_add(1) == Some(b.0)) {
            let syms: Vec<_> = run.iter().flat_map(|(_, syms)| *syms).collect();
            self.conn.change_keyboard_mapping(run.len() as u8, run[0].0, 2, &syms)?;
        }
        Ok(())
    }

    pub(super) fn give_back_keys(&self) -> Result<()> {
        let mut borrowed = self.borrowed.lock();
        // A hung app cannot keep the person's keyboard altered.
        let _ = self.await_reader(&mut borrowed, &Budget::of(READ_BY_PING));
        borrowed.codes.clear();
        let codes = self
            .conn
            .get_property(true, self.root, self.atoms._DESKHAND_BORROWED_KEYS, AtomEnum::CARDINAL, 0, 64)?
            .reply()?
            .value;
        self.map_keys(&codes.into_iter().map(|code| (code, [0; 2])).collect::<Vec<_>>())
    }
}
