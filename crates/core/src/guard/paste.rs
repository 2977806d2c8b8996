//! Refuses chords that the system would take, and pastes of what an unreadable app copied.

use deskhand_protocol::keys::{Chord, Key, Modifier};
use deskhand_protocol::{Access, Code, Error, Point, Result, Role, State, fold};

use super::Guard;
use crate::elements::{Entry, Wanted};
use crate::platform::{Board, ChordUse, Source, Surface, SurfaceKind};
use crate::view::View;

/// "Paste", folded, in the languages that desktops ship most.
const PASTE_WORDS: &[&str] = &[
    "paste",
    "einfügen",
    "einsetzen",
    "coller",
    "pegar",
    "incolla",
    "colar",
    "plakken",
    "plak",
    "wklej",
    "vložit",
    "klistra in",
    "lim inn",
    "sæt ind",
    "indsæt",
    "liitä",
    "beillesztés",
    "lipește",
    "yapıştır",
    "tempel",
    "dán",
    "вставить",
    "вставити",
    "επικόλληση",
    "הדבק",
    "لصق",
    "貼り付け",
    "ペースト",
    "粘贴",
    "貼上",
    "붙여넣기",
    "붙여 넣기",
];

/// Input that may paste.
pub(crate) enum Pasting<'a> {
    Chord(&'a Chord),
    /// Typed letters choose entries of an open menu.
    Text,
    MiddleClick,
    Click(Point, &'a Surface),
    Element(&'a Entry),
    /// An accessibility action, by its name.
    Action(&'a str),
}

fn says_paste(name: &str) -> bool {
    let name = fold(name);
    let starts = |word: &&str| {
        name.strip_prefix(*word)
            .is_some_and(|rest| !word.is_ascii() || !rest.starts_with(char::is_alphabetic))
    };
    PASTE_WORDS.iter().any(starts) || name.ends_with(".paste")
}

fn pastes(entry: &Entry) -> bool {
    matches!(entry.node.role, Role::MenuItem | Role::Button) && says_paste(&entry.node.name)
}

fn blocked(lead: &str) -> Error {
    let message = format!(
        "{lead} what an app outside your grants copied. Copy in a granted app first, or type the text."
    );
    Error::new(Code::AppBlocked, message)
}

impl Guard<'_> {
    pub fn check_chord(&self, view: &View, chord: &Chord) -> Result<()> {
        let refuse = |why: &str| {
            Err(Error::new(
                Code::UnsupportedKey,
                format!("{} {why}", deskhand_protocol::text::quote(&chord.to_string())),
            ))
        };
        if view.policy.stop_key().as_ref() == Some(chord) {
            return refuse("is the person's stop key.");
        }
        match self.call.platform().input.chord_use(chord, &self.call.budget)? {
            ChordUse::Unavailable => refuse("cannot be pressed on this keyboard."),
            ChordUse::System if !view.policy.allows(|settings| settings.allow_system_keys) => refuse(
                "would go to the system, not to the app. Use focus_window or open_app; only the person can set allow_system_keys.",
            ),
            _ => Ok(()),
        }
    }

    pub fn check_paste(&self, view: &View, input: &Pasting) -> Result<()> {
        if view.policy.allows(|settings| settings.allow_clipboard) {
            return Ok(());
        }
        let menu_is_open = self.open_menus(view).next().is_some();
        let foreign = |board| self.is_foreign(view, board);
        let shown = || self.read_elements(view, &Wanted::ON_SCREEN).map(|elements| elements.entries);
        let offered = |test: &dyn Fn(&Entry) -> bool| -> Result<bool> {
            let entries = shown()?;
            if menu_is_open && entries.is_empty() {
                return Err(blocked("This app's menus cannot be read, so that might paste"));
            }
            Ok(entries.iter().any(|entry| pastes(entry) && entry.is_visible() && test(entry)))
        };
        let in_menu = |entry: &Entry| entry.node.role == Role::MenuItem;
        let current =
            |entry: &Entry| entry.node.states.has(State::Focused) || entry.node.states.has(State::Selected);
        let leaks = match input {
            Pasting::Chord(Chord { modifiers, key: Key::Char('v') })
                if modifiers.contains(&Modifier::PRIMARY) =>
            {
                foreign(Board::Clipboard)?
            }
            Pasting::Chord(Chord { modifiers, key: Key::Insert | Key::Keypad('0') })
                if modifiers.contains(&Modifier::Shift) =>
            {
                foreign(Board::Clipboard)? || foreign(Board::Selection)?
            }
            Pasting::Chord(Chord { key: Key::Enter | Key::Keypad('\n') | Key::Char(' '), .. }) => {
                foreign(Board::Clipboard)? && offered(&current)?
            }
            Pasting::Chord(Chord { key: Key::Char(_), .. }) | Pasting::Text => {
                menu_is_open && foreign(Board::Clipboard)? && offered(&in_menu)?
            }
            // Tk, which has no accessibility tree, pastes on these two.
            Pasting::Chord(Chord { key: Key::Function(18), .. }) => foreign(Board::Clipboard)?,
            Pasting::Chord(Chord { key: Key::Insert, .. }) => {
                foreign(Board::Selection)? && shown()?.is_empty()
            }
            Pasting::Chord(_) => false,
            Pasting::MiddleClick => foreign(Board::Selection)?,
            Pasting::Click(at, surface) => {
                let under = |entry: &Entry| {
                    entry.shown_in == surface.id
                        && entry.node.bounds.is_some_and(|bounds| bounds.contains(*at))
                };
                foreign(Board::Clipboard)? && offered(&under)?
            }
            Pasting::Element(entry) => pastes(entry) && foreign(Board::Clipboard)?,
            Pasting::Action(name) => says_paste(name) && foreign(Board::Clipboard)?,
        };
        if leaks { Err(blocked("That would paste")) } else { Ok(()) }
    }

    fn is_foreign(&self, view: &View, board: Board) -> Result<bool> {
        Ok(match self.call.platform().clipboard.holding(board, &self.call.budget)?.source {
            Source::Empty | Source::Deskhand => false,
            Source::Unknown => true,
            Source::Process(pid) => {
                let windows = view
                    .scene
                    .surfaces
                    .iter()
                    .filter(|s| s.kind == SurfaceKind::Window && s.program.app.pid == Some(pid));
                let windowless = view.scene.windowless.iter().filter(|program| program.app.pid == Some(pid));
                let access = windows
                    .map(|surface| view.access(surface))
                    .chain(windowless.map(|program| view.program_access(program)));
                access.min().is_none_or(|least| least < Access::Read)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::says_paste;

    #[test]
    fn paste_is_known_by_its_label() {
        for name in ["Paste", "Paste Special…", "EINFÜGEN", "貼り付け(P)", "clipboard.paste"] {
            assert!(says_paste(name), "{name}");
        }
        assert!(!says_paste("Pastebin") && !says_paste("Copy"));
    }
}
