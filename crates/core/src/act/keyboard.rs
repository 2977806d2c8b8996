//! Typing and chords.

use std::cell::Cell;
use std::time::{Duration, Instant};

use deskhand_protocol::keys::{Chord, Key};
use deskhand_protocol::{Result, Stale};

use crate::guard::{Expect, Guard, Pasting, Primitive};
use crate::platform::{Event, Outcome, Surface, SurfaceKind};
use crate::view::View;

/// Keys that were sent cannot be called back, so only this many are ever ahead of the app.
const CHUNK_CHARS: usize = 32;
/// An app that has not taken a chunk after this long is hung.
const HUNG: Duration = Duration::from_secs(5);
/// For an app that cannot tell when it has caught up, the longest wait for it to draw.
const ECHO: Duration = Duration::from_millis(10);
/// GTK's file chooser disables its button while it checks a new name, and drops an Enter that comes meanwhile.
const VALIDATION: Duration = Duration::from_millis(300);

/// Events with keys held down around them.
pub(super) fn holding(keys: &[Key], events: impl Iterator<Item = Event>) -> impl Iterator<Item = Event> {
    let each = |down| move |&key| Event::Key { key, down };
    keys.iter().map(each(true)).chain(events).chain(keys.iter().rev().map(each(false)))
}

/// Waits until the app has taken what was sent.
pub(super) fn pace(guard: &Guard, surface: &Surface) -> Result<()> {
    let platform = guard.call.platform();
    if !platform.windows.caught_up(surface, &guard.call.budget.at_most(HUNG))? {
        platform.windows.activity(
            &[surface],
            platform.windows.activity(&[surface], 0, Duration::ZERO, &guard.call.budget)?,
            ECHO,
            &guard.call.budget,
        )?;
    }
    Ok(())
}

/// Gives a dialog the moment that it would get from a person between the last character and its confirmation.
pub(super) fn await_validation(guard: &Guard) -> Result<()> {
    let typed = *guard.call.engine.trail.typed.lock();
    let left = typed.map_or(Duration::ZERO, |typed| VALIDATION.saturating_sub(typed.elapsed()));
    if left.is_zero() || guard.dispatch.view()?.front().is_none_or(|front| front.parent.is_none()) {
        return Ok(());
    }
    guard.call.pause(left, || guard.dispatch.view().map(drop))
}

pub(super) fn note_typing(guard: &Guard) {
    *guard.call.engine.trail.typed.lock() = Some(Instant::now());
}

/// The surface that the first key would reach.
fn destination(guard: &Guard) -> Result<(View, Surface)> {
    guard.patiently(|| {
        let view = guard.view(&Expect::Front)?;
        let focused = guard.focused(&view)?.clone();
        guard.check_focus(&view, &focused)?;
        Ok((view, focused))
    })
}

/// All of the text goes to one window. `typed` counts the caller's characters as they are sent.
pub(super) fn type_text(guard: &Guard, text: &str, typed: &Cell<usize>) -> Result<()> {
    let (start, surface) = destination(guard)?;
    let expect = Expect::Keys(surface.id);
    let mut rest = text;
    while !rest.is_empty() {
        if typed.get() > 0 {
            pace(guard, &surface)?;
            note_typing(guard);
        }
        if is_enter(rest) {
            await_validation(guard)?;
        }
        let view = guard.patiently(|| guard.view(&expect))?;
        // A dialog takes the keys even before it has the focus.
        if view
            .family(&surface)
            .iter()
            .any(|each| each.kind == SurfaceKind::Window && start.scene.surface(each.id).is_none())
        {
            return Err(Stale::FocusChanged.into());
        }
        guard.check_paste(&view, &Pasting::Text)?;
        let chunk = chunk(rest);
        let offered = chunk.chars().count();
        let count = match guard.send(Primitive::Text(chunk), &expect)? {
            Outcome::Typed(count) => count.clamp(1, offered),
            _ => offered,
        };
        for _ in 0..count {
            let width = if rest.starts_with("\r\n") { 2 } else { 1 };
            rest = rest.char_indices().nth(width).map_or("", |(next, _)| &rest[next..]);
            typed.set(typed.get() + width);
        }
    }
    Ok(())
}

fn is_enter(text: &str) -> bool {
    matches!(text, "\n" | "\r" | "\r\n")
}

/// The next chunk, with any line ending as one `\n`. Enter and Tab end a chunk: they may move the focus.
/// A last Enter goes alone, as it may confirm a dialog.
fn chunk(text: &str) -> String {
    let mut chunk = String::new();
    for (at, c) in text.char_indices().take(CHUNK_CHARS) {
        if at > 0 && is_enter(&text[at..]) {
            break;
        }
        chunk.push(if c == '\r' { '\n' } else { c });
        if c.is_control() {
            break;
        }
    }
    chunk
}

/// Later chords may follow the app into a menu or dialog that an earlier one opened.
pub(super) fn press(guard: &Guard, chords: &[Chord]) -> Result<()> {
    let mut last = None;
    for chord in chords {
        last.iter().try_for_each(|surface| pace(guard, surface))?;
        if chord.key == Key::Enter {
            await_validation(guard)?;
        }
        let (view, surface) = destination(guard)?;
        guard.check_paste(&view, &Pasting::Chord(chord))?;
        let keys: Vec<_> = chord.modifiers.iter().copied().map(Key::Modifier).chain([chord.key]).collect();
        guard.send_events(
            &surface,
            holding(&keys, std::iter::empty()).collect(),
            &Expect::Keys(surface.id),
        )?;
        last = Some(surface);
    }
    Ok(())
}
