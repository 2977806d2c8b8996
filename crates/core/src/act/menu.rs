//! `select_menu`. The entry is looked up first and pressed directly, so a wrong path sends nothing.
//! Where the app builds or enables its menus only as they open, they are opened with real clicks.

use deskhand_protocol::keys::{Chord, Key};
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Error, Result, Role, State, fold};

use super::element::{self, apply, eventually, read};
use super::keyboard;
use crate::elements::{Elements, Entry, Wanted};
use crate::guard::{Expect, Guard, Pasting};
use crate::platform::{NodeOp, Surface, SurfaceKind};

/// A menu with fewer entries than this may be one that is filled as it opens.
const FILLED: usize = 2;

/// A label without its ellipsis.
fn plain(label: &str) -> String {
    fold(label.trim().trim_end_matches(['.', '…']).trim())
}

fn is_item(entry: &Entry) -> bool {
    let role = entry.node.role;
    !entry.node.name.is_empty()
        && matches!(role, Role::MenuItem | Role::MenuItemCheckbox | Role::MenuItemRadio)
}

/// The entries of a menu, or with `None` those at the top that are in view.
fn items<'e>(elements: &'e Elements, menu: Option<&Entry>) -> Vec<&'e Entry> {
    let belongs = |entry: &&Entry| match (elements.above(entry).find(|each| is_item(each)), menu) {
        (Some(above), Some(menu)) => above.node.handle == menu.node.handle,
        (None, None) => entry.is_visible(),
        _ => false,
    };
    elements.entries.iter().filter(|entry| is_item(entry)).filter(belongs).collect()
}

/// `Save As` is not `Save As…` where a menu has both.
fn named<'e>(items: &[&'e Entry], label: &str) -> Option<&'e Entry> {
    let rank = |entry: &&&Entry| (entry.node.states.has(State::Disabled), entry.node.name != label);
    items.iter().filter(|entry| plain(&entry.node.name) == plain(label)).min_by_key(rank).copied()
}

pub(super) fn no_such(what: &str, label: &str, offered: &[&Entry]) -> Error {
    let names: Vec<_> = offered.iter().take(60).map(|entry| excerpt(&entry.node.name, 60)).collect();
    Error::invalid(format!("There is no {what} {}. There are: {}.", excerpt(label, 60), names.join(", ")))
}

pub(super) fn select(guard: &Guard, path: &[String]) -> Result<()> {
    let view = guard.patiently(|| guard.view(&Expect::Front))?;
    let elements = read(guard, &Wanted::MENUS)?;
    if items(&elements, None).is_empty() {
        return Err(Error::invalid("The window shows no menu bar. Click its menu button, if it has one."));
    }
    let entry = look_up(&elements, path)?;
    // A path may also start in a context menu that is open.
    let first = path.first().and_then(|label| named(&items(&elements, None), label));
    if first.is_some_and(|first| {
        view.scene.surface(first.shown_in).is_some_and(|each| each.kind == SurfaceKind::Popup)
    }) {
        return walk(guard, path);
    }
    close(guard)?;
    if let Some(entry) = entry {
        guard.check_paste(&view, &Pasting::Element(entry))?;
        if apply(guard, entry, NodeOp::Press(None))? {
            return Ok(());
        }
    }
    walk(guard, path)
}

/// The enabled command at the end of a path, or `None` when only opening the menus can tell.
fn look_up<'e>(elements: &'e Elements, path: &[String]) -> Result<Option<&'e Entry>> {
    let mut found = None;
    for label in path {
        let offered = items(elements, found);
        match named(&offered, label) {
            Some(entry) if entry.node.states.has(State::Disabled) => return Ok(None),
            Some(entry) => found = Some(entry),
            None if found.is_some() && offered.len() < FILLED => return Ok(None),
            None => return Err(no_such("menu entry", label, &offered)),
        }
    }
    Ok(found.filter(|entry| path.len() > 1 && items(elements, Some(entry)).is_empty()))
}

fn walk(guard: &Guard, path: &[String]) -> Result<()> {
    let mut menu: Option<Entry> = None;
    for (step, label) in path.iter().enumerate() {
        let mut elements = Elements::default();
        let found = eventually(guard, || {
            elements = read(guard, &Wanted::ON_SCREEN)?;
            Ok(named(&shown(&elements, menu.as_ref()), label).cloned())
        })?;
        let refusal = match &found {
            None => Some(no_such("menu entry", label, &shown(&elements, menu.as_ref()))),
            Some(entry) => element::current(guard, entry).err(),
        };
        if let Some(error) = refusal {
            return if step > 0 { close(guard).and(Err(error)) } else { Err(error) };
        }
        // A click would close a menu that is open already.
        if let Some(entry) = found.as_ref().filter(|entry| shown(&elements, Some(entry)).is_empty()) {
            element::settled(guard, || element::click(guard, entry))?;
        }
        menu = found;
    }
    Ok(())
}

fn shown<'e>(elements: &'e Elements, menu: Option<&Entry>) -> Vec<&'e Entry> {
    items(elements, menu).into_iter().filter(|entry| entry.is_visible()).collect()
}

/// Closes the app's open menus.
pub(super) fn close(guard: &Guard) -> Result<()> {
    let open = || {
        let view = guard.dispatch.view()?;
        let is_menu = |surface: &&Surface| surface.kind == SurfaceKind::Popup && surface.on_screen;
        Ok::<_, Error>(
            view.scene.surfaces.iter().filter(is_menu).filter(|menu| guard.reaches(&view, menu)).count(),
        )
    };
    let escape = || keyboard::press(guard, &[Chord::new(&[], Key::Escape)]);
    let mut left = open()?;
    if left == 0 {
        return Ok(());
    }
    while left > 0 {
        escape()?;
        let fewer = eventually(guard, || Ok(Some(open()?).filter(|now| *now < left)))?;
        left = fewer.ok_or_else(|| Error::failed("A menu or list of the app stays open. Look again."))?;
    }
    // Qt leaves the keyboard with the menu bar, where typing would choose entries.
    let elements = read(guard, &Wanted::ON_SCREEN)?;
    let is_armed = items(&elements, None).iter().any(|entry| entry.node.states.has(State::Focused));
    if is_armed { escape() } else { Ok(()) }
}
