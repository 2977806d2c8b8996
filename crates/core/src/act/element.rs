//! Actions on elements. Accessibility is tried first; where an app declines it, nothing has been
//! sent, and real input takes over.

use std::time::Duration;

use deskhand_protocol::text::{excerpt, quote};
use deskhand_protocol::{Button, Code, Error, Result, Role, Stale, State, Target, fold};

use super::pointer::{Mark, click_on};
use super::reveal::reveal;
use super::{keyboard, observed};
use crate::elements::{Elements, Entry, Wanted};
use crate::guard::{Expect, Guard, Pasting, Primitive};
use crate::platform::{Event, Node, NodeOp, Outcome, Readable, Scope, Surface, SurfaceKind};
use crate::view::View;
use crate::warnings::is_browser;

/// How long an element may take to scroll into view or to show a new value.
pub(super) const EFFECT: Duration = Duration::from_secs(3);
/// How long an element that is named by role and name may take to appear, before the action has
/// sent anything and after: an earlier step may have started to open a dialog or to load a page.
const APPEAR: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(5)];

/// A browser ignores its own dialog's buttons at first, lest a page trick the person into a click.
const ARMING: Duration = Duration::from_millis(550);

/// Asks until there is an answer. `None` means that the app never showed one.
pub(super) fn eventually<T>(guard: &Guard, ask: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    within(guard, EFFECT, ask)
}

pub(super) fn within<T>(
    guard: &Guard,
    time: Duration,
    ask: impl FnMut() -> Result<Option<T>>,
) -> Result<Option<T>> {
    match guard.call.budget.at_most(time).poll(ask) {
        Err(error) if error.code == Code::TimedOut => guard.call.budget.check().map(|()| None),
        result => result.map(Some),
    }
}

pub(super) fn read(guard: &Guard, wanted: &Wanted) -> Result<Elements> {
    guard.read_elements(&guard.dispatch.view()?, wanted)
}

pub(super) fn resolve(guard: &Guard, target: &Target) -> Result<Entry> {
    let entry = look_up(guard, target)?;
    if entry.node.role == Role::Button && !entry.scrolls && is_browser(&guard.seen.window.program.app) {
        let was_seen =
            guard.seen.elements.as_ref().is_some_and(|all| all.position(&entry.node.handle).is_some());
        let age = guard.seen.at.elapsed().ok().filter(|_| was_seen).unwrap_or_default();
        guard.call.pause(ARMING.saturating_sub(age), || guard.dispatch.view().map(drop))?;
    }
    Ok(entry)
}

/// A ref is looked up in the observation; a role and name, in the app as it is now.
fn look_up(guard: &Guard, target: &Target) -> Result<Entry> {
    let (role, name) = match target {
        Target::Ref(reference) => return observed(guard.seen, reference).cloned(),
        Target::Match { role, name } => (role.as_deref(), name.as_deref()),
    };
    let fits = |entry: &Entry| {
        role.is_none_or(|role| role == entry.node.role.as_str())
            && name.is_none_or(|name| fold(name.trim()) == fold(entry.node.name.trim()))
    };
    let matching = |wanted: &Wanted| {
        let elements = read(guard, wanted)?;
        let mut found: Vec<_> = elements.entries.iter().filter(|entry| fits(entry)).collect();
        found.retain(|entry| wanted.everything || !entry.is_off_screen());
        // A label is not a rival of its control, nor is what lies behind a dialog of what is in it.
        prefer(&mut found, |entry| entry.node.role.is_control());
        prefer(&mut found, |entry| elements.above(entry).any(|each| each.node.role == Role::Dialog));
        Ok::<Vec<_>, Error>(found.into_iter().cloned().collect())
    };
    let found = within(guard, APPEAR[usize::from(guard.has_started())], || {
        let found = matching(&Wanted::ON_SCREEN)?;
        let found = if found.is_empty() { matching(&Wanted::EVERYTHING)? } else { found };
        Ok(Some(found).filter(|found| !found.is_empty()))
    })?;
    <[Entry; 1]>::try_from(found.unwrap_or_default()).map(|[entry]| entry).map_err(|all| {
        let what = format!("{} {}", role.unwrap_or("element"), name.map(quote).unwrap_or_default());
        let message = format!(
            "{} elements match {}, and exactly one must. Observe, and use a ref.",
            all.len(),
            what.trim()
        );
        Error::stale(Stale::ElementChanged, message)
    })
}

/// Keeps the entries that pass, unless none does.
fn prefer(entries: &mut Vec<&Entry>, passes: impl Fn(&Entry) -> bool) {
    if entries.iter().any(|entry| passes(entry)) {
        entries.retain(|entry| passes(entry));
    }
}

/// The element as it is now. It must be the same, and enabled.
pub(super) fn current(guard: &Guard, entry: &Entry) -> Result<Node> {
    guard.usable_element(&guard.view(&Expect::Background(entry.source))?, entry)
}

pub(super) fn is_in_front(guard: &Guard, entry: &Entry) -> bool {
    let focused = guard.view(&Expect::Front).and_then(|view| guard.focused(&view).map(|surface| surface.id));
    focused.is_ok_and(|id| id == entry.source)
}

/// Returns false when the app declines, having been sent nothing.
pub(super) fn apply(guard: &Guard, entry: &Entry, op: NodeOp) -> Result<bool> {
    let expect = Expect::Background(entry.source);
    let view = guard.view(&expect)?;
    guard.usable_element(&view, entry)?;
    let surface = (*guard.readable(&view, entry.source)?).clone();
    require_no_modal(guard, &view, &surface)?;
    Ok(guard.send(Primitive::Node { surface, node: entry.node.handle.clone(), op }, &expect)?
        != Outcome::Declined)
}

/// Accessibility would reach behind a modal dialog, where the app expects no input.
fn require_no_modal(guard: &Guard, view: &View, surface: &Surface) -> Result<()> {
    let scope = Scope { off_screen: false, only_menus: false, max_nodes: 1 };
    let is_dialog = |each: &Readable| {
        each.kind == SurfaceKind::Window && view.lineage(each).skip(1).any(|above| above.id == surface.id)
    };
    for dialog in view.family(surface).into_iter().filter(is_dialog) {
        let tree = guard
            .call
            .platform()
            .accessibility
            .tree(dialog, scope, &guard.element_budget())?
            .unwrap_or_default();
        if tree.nodes.first().is_some_and(|root| root.states.has(State::Modal)) {
            let message =
                format!("The dialog {} blocks the window. Answer it first.", excerpt(&dialog.title, 80));
            return Err(Error::stale(Stale::Covered, message));
        }
    }
    Ok(())
}

/// For an element that accessibility cannot work.
pub(super) fn require_front(guard: &Guard) -> Result<()> {
    guard.patiently(|| guard.view(&Expect::Front)).map(drop).map_err(|error| match error.reason {
        Some(reason @ Stale::NotFrontmost) => {
            Error::stale(reason, "This element takes only real input. Call focus_window first.")
        }
        _ => error,
    })
}

/// Runs `press` or `set_value`. If it had to click, the pointer goes back to where it was.
pub(super) fn in_place(guard: &Guard, action: impl FnOnce() -> Result<()>) -> Result<()> {
    let platform = guard.call.platform();
    let (was, sent) = (platform.input.pointer(&guard.call.budget)?, guard.dispatch.sent());
    let result = action();
    if guard.dispatch.sent() > sent && platform.input.pointer(&guard.call.budget).is_ok_and(|now| now != was)
    {
        // Some toolkits ask where the pointer is as they handle the click. The guard refuses the
        // move if it was the person who moved it.
        let window = &guard.seen.window;
        let _ = keyboard::pace(guard, window)
            .and_then(|()| guard.send_events(window, vec![Event::Move(was)], &Expect::Front));
    }
    result
}

pub(super) fn click(guard: &Guard, entry: &Entry) -> Result<()> {
    require_front(guard)?;
    click_on(guard, &Mark::Element(reveal(guard, entry.clone())?.into()), Button::Left, 1, &[])
}

/// Does part of an action, and waits for its effect before the next part looks for it.
pub(super) fn settled<T>(guard: &Guard, part: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = guard.call.before(&guard.dispatch.view()?, guard.seen.window.id)?;
    let result = part()?;
    guard.call.settle(guard.seen.window.id, before).map(|_| result)
}

/// Gives an element the keyboard focus, and sees that it has it.
pub(super) fn focus(guard: &Guard, entry: &Entry) -> Result<()> {
    guard.patiently(|| guard.view(&Expect::Front))?;
    let entry = &inner_field(guard, entry).unwrap_or_else(|| entry.clone());
    let has_focus = || Ok(current(guard, entry)?.states.has(State::Focused).then_some(()));
    if !is_in_front(guard, entry) || has_focus()?.is_none() && !apply(guard, entry, NodeOp::Focus)? {
        // To click a button would be to press it.
        if !matches!(
            entry.node.role,
            Role::Textbox | Role::SpinButton | Role::Cell | Role::Terminal | Role::Document | Role::Paragraph
        ) {
            return Err(Error::invalid(format!(
                "This {} cannot be given the focus. Click it, then type.",
                entry.node.role.as_str()
            )));
        }
        click(guard, entry)?;
    }
    eventually(guard, has_focus)?.ok_or_else(|| {
        Error::stale(Stale::FocusChanged, "The element did not take the focus, so nothing was typed.")
    })?;
    guard.mark_started();
    Ok(())
}

/// The text field of an editable combo box.
pub(super) fn inner_field(guard: &Guard, entry: &Entry) -> Option<Entry> {
    let elements = Some(entry)
        .filter(|entry| entry.node.role == Role::Combobox)
        .and_then(|_| read(guard, &Wanted::ON_SCREEN).ok())?;
    elements
        .within(elements.position(&entry.node.handle)?)
        .find(|each| each.node.role == Role::Textbox)
        .cloned()
}

pub(super) fn press(guard: &Guard, entry: &Entry, name: Option<&str>) -> Result<()> {
    let view = guard.dispatch.view()?;
    guard.check_paste(&view, &Pasting::Element(entry))?;
    name.into_iter().try_for_each(|name| guard.check_paste(&view, &Pasting::Action(name)))?;
    if apply(guard, entry, NodeOp::Press(name.map(Into::into)))? {
        return Ok(());
    }
    // A click on a row may do more than select it, so it is the better route where it is open.
    let selects = match entry.node.role {
        Role::Tab | Role::Option => true,
        Role::ListItem | Role::TreeItem | Role::Cell => !is_in_front(guard, entry),
        _ => false,
    };
    if selects && apply(guard, entry, NodeOp::Select)? { Ok(()) } else { click(guard, entry) }
}
