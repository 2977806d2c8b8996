//! Element trees: read from a window's family, pruned, named by refs and listed.

mod changes;
mod labels;
mod list;
mod place;
mod prune;
mod refs;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::time::Duration;

use deskhand_protocol::text::excerpt;
use deskhand_protocol::{
    Element, Error, Page, Point, Rect, Result, Role, Stale, State, WindowId, fold, limits,
};

pub(crate) use refs::Refs;

use crate::Budget;
use crate::platform::{Handle, Node, Platform, Readable, Scope, Surface, SurfaceKind, Tree};

/// What is on screen takes milliseconds to read. An app that needs longer is hung.
const ON_SCREEN_TIME: Duration = Duration::from_secs(2);
/// Most nodes are wrappers, so more are read than can be listed.
const MAX_NODES: usize = 8 * limits::ELEMENTS;

/// Which elements the caller asked for.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub query: Option<&'a str>,
    pub limit: usize,
    /// Also what is off screen.
    pub everything: bool,
    /// Of what is off screen, only the entries of menus and selects are needed.
    pub only_menus: bool,
}

impl Wanted<'_> {
    pub const ON_SCREEN: Self =
        Self { query: None, limit: limits::ELEMENTS, everything: false, only_menus: false };
    pub const EVERYTHING: Self = Self { everything: true, ..Self::ON_SCREEN };
    pub const MENUS: Self = Self { only_menus: true, ..Self::EVERYTHING };
}

/// The elements of a family that are worth a line, in reading order.
#[derive(Debug, Default)]
pub(crate) struct Elements {
    pub entries: Vec<Entry>,
    /// Whether the window has more that was not read.
    pub partial: bool,
    /// Entries of earlier observations that were not read again, and whose refs still serve.
    inherited: Vec<Entry>,
    /// What to call each dialog or popup that shows no element.
    blind: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// Its name is the one that is listed.
    pub node: Node,
    /// Its name as the back end gives it.
    pub own_name: String,
    /// The element from which it has its listed name, if that is another.
    pub label: Option<Label>,
    /// The index of the nearest entry that encloses it.
    pub parent: Option<usize>,
    /// The surface in whose tree it was found.
    pub source: WindowId,
    /// The surface that shows it: a menu's items lie in their window's tree.
    pub shown_in: WindowId,
    /// The part of the desktop in which it can show.
    pub clip: Rect,
    /// Whether it lies in something that scrolls.
    pub scrolls: bool,
    /// The bounds of the innermost row, list item, form or alert around it, listed or not.
    pub section: Option<Rect>,
    /// The same for a dialog, which may be one that the app draws inside its window.
    pub dialog: Option<Rect>,
    /// Set once it has been listed.
    pub reference: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub handle: Handle,
    pub name: String,
}

impl Entry {
    /// The part of `node`, this element as read at any time, that is in view.
    pub fn visible_part(&self, node: &Node) -> Option<Rect> {
        node.bounds.filter(|_| !node.states.has(State::Offscreen))?.intersection(&self.clip)
    }

    pub fn is_visible(&self) -> bool {
        self.visible_part(&self.node).is_some()
    }

    pub fn is_off_screen(&self) -> bool {
        self.node.states.has(State::Offscreen)
    }

    fn is_blank_cell(&self) -> bool {
        self.node.role == Role::Cell && self.node.value.as_deref() == Some("")
    }

    /// `query` is folded.
    pub fn holds(&self, query: &str) -> bool {
        [&self.node.name].into_iter().chain(&self.node.value).any(|text| fold(text).contains(query))
    }
}

impl Elements {
    /// Adds one surface's tree. A node in `known` came with another surface, and is skipped whole.
    fn add(&mut self, tree: Tree, surface: &Surface, family: &[&Surface], known: &mut HashSet<Handle>) {
        self.partial |= tree.partial;
        prune::append(&mut self.entries, place::entries(tree.nodes, surface, family, known));
    }

    fn find_blind(&mut self, family: &[&Surface]) {
        let is_blind = |surface: &&&Surface| self.entries.iter().all(|entry| entry.shown_in != surface.id);
        let name = |surface: &&Surface| match surface.kind {
            SurfaceKind::Window => Some(format!("The window {}", excerpt(&surface.title, 80))),
            SurfaceKind::Popup => Some("The open menu or list".to_owned()),
            _ => None,
        };
        self.blind =
            family.iter().filter(|surface| surface.on_screen).filter(is_blind).filter_map(name).collect();
        self.blind.dedup();
    }

    pub fn position(&self, handle: &Handle) -> Option<usize> {
        self.entries.iter().position(|entry| entry.node.handle == *handle)
    }

    /// The entries that enclose one, nearest first.
    pub fn above(&self, entry: &Entry) -> impl Iterator<Item = &Entry> {
        let parent = |entry: &Entry| self.entries.get(entry.parent?);
        std::iter::successors(parent(entry), move |entry| parent(entry))
    }

    pub fn by_ref(&self, reference: &str) -> Option<&Entry> {
        self.entries.iter().chain(&self.inherited).find(|entry| entry.reference.as_deref() == Some(reference))
    }

    /// The innermost control under a point.
    pub fn control_at(&self, point: Point, surface: WindowId) -> Option<&Entry> {
        let under = |entry: &&Entry| entry.visible_part(&entry.node).is_some_and(|part| part.contains(point));
        self.entries
            .iter()
            .rev()
            .filter(|entry| entry.shown_in == surface && entry.node.role.is_control())
            .find(under)
    }

    pub fn focused(&self, surface: WindowId) -> Option<&Entry> {
        // A toolkit may also mark what encloses the control, or what mirrors it.
        let marked = self
            .entries
            .iter()
            .filter(|entry| entry.shown_in == surface && entry.node.states.has(State::Focused));
        marked.max_by_key(|entry| entry.node.role.is_control())
    }

    pub fn is_in_closed_menu(&self, entry: &Entry) -> bool {
        let is_menu = |each: &Entry| matches!(each.node.role, Role::Menu | Role::MenuItem | Role::Combobox);
        !entry.is_visible() && self.above(entry).any(is_menu)
    }

    /// The entries that one encloses.
    pub fn within(&self, index: usize) -> impl Iterator<Item = &Entry> {
        self.entries[index + 1..].iter().take_while(move |entry| entry.parent >= Some(index))
    }
}

/// Whether `marks` draws it.
pub(crate) fn is_marked(element: &Element) -> bool {
    element.role.is_control() && !element.states.has(State::Offscreen)
}

pub(crate) fn unknown_ref(reference: &str) -> Error {
    Error::stale(
        Stale::ElementChanged,
        format!("The observation has no element {}. Use a ref that it lists.", excerpt(reference, 40)),
    )
}

/// Reads a family's elements, or `None` when none of it has a tree.
pub(crate) fn read(
    platform: &Platform,
    family: &[Readable],
    wanted: &Wanted,
    budget: &Budget,
) -> Result<Option<Elements>> {
    let off_screen = wanted.everything || wanted.query.is_some();
    let scope = Scope { off_screen, only_menus: wanted.only_menus, max_nodes: MAX_NODES };
    let budget = if scope.off_screen {
        budget.at_most(budget.remaining().mul_f32(0.8))
    } else {
        budget.at_most(ON_SCREEN_TIME)
    };
    let mut elements = None::<Elements>;
    let (mut known, surfaces) = (HashSet::new(), family.iter().map(|each| &**each).collect::<Vec<_>>());
    for surface in family.iter().filter(|surface| surface.kind != SurfaceKind::Tooltip) {
        if let Ok(tree) = platform.accessibility.tree(*surface, scope, &budget)? {
            elements.get_or_insert_default().add(tree, surface, &surfaces, &mut known);
        }
    }
    elements.iter_mut().for_each(|elements| elements.find_blind(&surfaces));
    Ok(elements)
}

/// A page of the text that an element and all within it show, a line for each.
pub(crate) fn page(
    platform: &Platform,
    surface: Readable,
    entry: &Entry,
    offset: usize,
    count: usize,
    budget: &Budget,
) -> Result<Page> {
    let elements = read(platform, &[surface], &Wanted::EVERYTHING, budget)?.unwrap_or_default();
    let index = elements.position(&entry.node.handle).ok_or(Stale::ElementChanged)?;
    let mut lines = Vec::new();
    let parts = [&elements.entries[index]].into_iter().chain(elements.within(index));
    for Entry { node, .. } in parts.filter(|each| !each.is_blank_cell()) {
        let value = match node.value_length {
            Some(length) => Some(platform.accessibility.text(surface, &node.handle, 0, length, budget)?.text),
            None => node.value.clone(),
        };
        lines.push(
            [node.name.clone()]
                .into_iter()
                .chain(value)
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
    lines.retain(|line| !line.is_empty());
    let whole = lines.join("\n");
    let length = whole.chars().count();
    Ok(Page { text: whole.chars().skip(offset).take(count).collect(), offset: offset.min(length), length })
}
