//! Reading a window's tree, many objects to a round trip, what is on screen first.

use std::collections::{HashMap, HashSet, VecDeque};

use deskhand_core::platform::{Scope, Surface, Tree};
use deskhand_protocol::{Point, Rect, Result, Role};

use super::app::{Session, Toolkit};
use super::atspi::Object;
use super::cache::Cache;
use super::item::{Cell, Item, Setting};
use super::roles::{Bits, Kind};
use super::window::Frame;
use super::{detail, popover, sheet, table, web};

/// Bounds a climb through parents, which an app may tie in a loop.
pub const MAX_DEPTH: usize = 200;
/// How many objects are opened in one round.
const ROUND: usize = 512;
/// With this many children, the app is asked to sift out those that are showing.
const MANY: i32 = 32;

/// An item, and where it lies in the tree.
struct Branch {
    item: Item,
    parent: usize,
    children: Vec<usize>,
    /// What its scrolling ancestors let one see, if it has any.
    view: Option<Rect>,
    /// Whether `item` has its kind and name.
    known: bool,
    /// What is added to the place that the app tells.
    offset: Point,
}

struct Walk<'a, 'b> {
    session: &'a mut Session<'b>,
    frame: &'a Frame,
    scope: Scope,
    toolkit: Toolkit,
    cache: Cache,
    branches: Vec<Branch>,
    /// An app may list an object twice, or in a cycle.
    met: HashSet<Object>,
    cells: HashMap<Object, Cell>,
    partial: bool,
}

pub fn tree(session: &mut Session<'_>, frame: &Frame, surface: &Surface, scope: Scope) -> Result<Tree> {
    let cache = if scope.max_nodes > 1 { Cache::read(session, scope)? } else { Cache::default() };
    let toolkit = session.app.toolkit;
    let mut walk = Walk {
        session,
        frame,
        scope,
        toolkit,
        cache,
        branches: Vec::new(),
        met: HashSet::new(),
        cells: HashMap::new(),
        partial: false,
    };
    let mut root = vec![walk.branch(frame.object.clone(), 0, Setting::Plain, None)];
    walk.read_bits(&mut root)?;
    walk.identify(&mut root)?;
    walk.branches = root;
    walk.branches[0].item.bounds = Some(surface.bounds);
    walk.grow()?;
    walk.finish()
}

impl Walk<'_, '_> {
    /// Opens branches until none is left. New ones go to the front of their queue, so that a tree
    /// that is cut short ends in whole sections, not in a layer of empty wrappers.
    fn grow(&mut self) -> Result<()> {
        let (mut on_screen, mut off_screen) = (VecDeque::from([0]), VecDeque::new());
        while !(on_screen.is_empty() && off_screen.is_empty()) {
            if self.branches.len() >= self.scope.max_nodes {
                self.partial = true;
                break;
            }
            let queue = if on_screen.is_empty() { &mut off_screen } else { &mut on_screen };
            let parents: Vec<usize> = queue.drain(..queue.len().min(ROUND)).collect();
            let first = self.branches.len();
            self.open(&parents)?;
            for index in (first..self.branches.len()).rev() {
                let queue =
                    if self.branches[index].item.off_screen { &mut off_screen } else { &mut on_screen };
                queue.push_front(index);
            }
        }
        Ok(())
    }

    fn branch(&self, object: Object, parent: usize, setting: Setting, view: Option<Rect>) -> Branch {
        let mut item = Item::new(object, setting);
        let offset = self.branches.get(parent).map(|parent| parent.offset).unwrap_or_default();
        item.cell = self.cells.get(&item.object).cloned();
        let cached = self.cache.get(&item.object);
        if let Some(cached) = cached {
            (item.kind, item.bits) = (cached.kind, cached.bits);
            item.set_name(cached.name.clone(), self.toolkit);
        }
        Branch { item, parent, children: Vec::new(), view, known: cached.is_some(), offset }
    }

    /// Adds the children of some branches, if they are wanted.
    fn open(&mut self, parents: &[usize]) -> Result<()> {
        let mut found = Vec::new();
        for (parent, children) in self.children(parents)? {
            let (setting, view) = (self.branches[parent].item.inner_setting(), self.inner_view(parent));
            for child in children {
                if self.met.insert(child.clone()) {
                    found.push(self.branch(child, parent, setting, view));
                }
            }
        }
        self.read_bits(&mut found)?;
        self.find_pinned(&mut found)?;
        found.retain_mut(|branch| self.admits(branch));
        self.identify(&mut found)?;
        self.locate(&mut found)?;
        self.find_unmapped(&mut found)?;
        found.iter_mut().try_for_each(|branch| self.follow_popover(branch))?;
        found.retain_mut(|branch| self.admits_place(branch));
        found.into_iter().for_each(|branch| self.attach(branch));
        Ok(())
    }

    fn reads_all(&self) -> bool {
        self.scope.off_screen && !self.scope.only_menus
    }

    fn attach(&mut self, branch: Branch) {
        let index = self.branches.len();
        self.branches[branch.parent].children.push(index);
        self.branches.push(branch);
    }

    /// A menu floats above whatever scrolls.
    fn inner_view(&self, parent: usize) -> Option<Rect> {
        let Branch { item, view, .. } = &self.branches[parent];
        let view = view.filter(|_| !matches!(item.kind.role(), Role::Menu | Role::Combobox));
        match (item.bounds.filter(|_| item.clips()), view) {
            (Some(own), Some(outer)) => Some(own.intersection(&outer).unwrap_or_default()),
            (own, outer) => own.or(outer),
        }
    }

    fn children(&mut self, parents: &[usize]) -> Result<Vec<(usize, Vec<Object>)>> {
        let mut lists = Vec::new();
        for &parent in parents {
            let item = &self.branches[parent].item;
            let is_leaf = item.is_in_sheet()
                || item.kind == Kind::PASSWORD
                || matches!(
                    item.role(),
                    Role::ScrollBar | Role::Separator | Role::Slider | Role::ProgressBar
                );
            if item.bits.contains(Bits::MANAGES_DESCENDANTS) {
                lists.push((parent, item.object.clone(), Some(self.managed(parent)?)));
            } else if !is_leaf {
                lists.push((parent, item.object.clone(), self.cache.children(&item.object)));
            }
        }
        if !self.reads_all() && self.toolkit == Toolkit::Chromium {
            self.sift(&mut lists)?;
        }
        self.session.fill(
            &mut lists,
            |(_, object, children)| children.is_none().then(|| object.children()),
            |(_, _, children), read| *children = Some(read),
        )?;
        Ok(lists.into_iter().map(|(parent, _, children)| (parent, children.unwrap_or_default())).collect())
    }

    /// Settles the lists that are empty, or so long that only a part is wanted.
    fn sift(&mut self, lists: &mut [(usize, Object, Option<Vec<Object>>)]) -> Result<()> {
        let mut open: Vec<_> = lists.iter_mut().filter(|(.., children)| children.is_none()).collect();
        let counts = self.session.all(open.iter().map(|(_, object, _)| object.child_count()))?;
        for ((parent, object, children), count) in open.iter_mut().map(|list| &mut **list).zip(counts) {
            match count {
                Some(0) => *children = Some(Vec::new()),
                Some(count @ MANY..) if !self.branches[*parent].item.drops_down() => {
                    let near = web::children_near_view(self.session, object, count)?;
                    self.partial |= near.as_ref().is_some_and(|near| near.len() < count as usize);
                    *children = near;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The wanted children of an object that may have too many to list.
    fn managed(&mut self, parent: usize) -> Result<Vec<Object>> {
        let view = self.inner_view(parent).unwrap_or_default();
        let item = &self.branches[parent].item;
        let room = self.scope.max_nodes.saturating_sub(self.branches.len());
        let off_screen = self.reads_all() || self.scope.off_screen && item.setting == Setting::Select;
        let scope = Scope { max_nodes: room, off_screen, ..self.scope };
        if item.setting != Setting::Spreadsheet {
            let children = table::children(self.session, self.frame, item, view, scope)?;
            self.partial |= children.partial;
            self.cells.extend(children.cells);
            return Ok(children.objects);
        }
        let (cells, partial) = sheet::cells(self.session, self.frame, &item.object, view, scope)?;
        self.partial |= partial;
        for item in cells {
            self.attach(Branch {
                item,
                parent,
                children: Vec::new(),
                view: Some(view),
                known: true,
                offset: Point::default(),
            });
        }
        Ok(Vec::new())
    }

    fn read_bits(&mut self, found: &mut [Branch]) -> Result<()> {
        let query = |branch: &Branch| (!branch.known).then(|| branch.item.object.bits());
        self.session.fill(found, query, |branch, bits| branch.item.bits = bits)
    }

    fn identify(&mut self, found: &mut [Branch]) -> Result<()> {
        let toolkit = self.toolkit;
        let query = |branch: &Branch| (!branch.known).then(|| branch.item.object.kind());
        self.session.fill(found, query, |branch, kind| branch.item.kind = kind)?;
        let query = |branch: &Branch| {
            (!branch.known && branch.item.may_be_named()).then(|| branch.item.object.name())
        };
        self.session.fill(found, query, |branch, name| branch.item.set_name(name, toolkit))
    }

    /// Part of a web page may be pinned to the screen while its parent is scrolled away.
    fn find_pinned(&mut self, found: &mut [Branch]) -> Result<()> {
        let may_hold = |Branch { item, parent, .. }: &Branch| {
            let is_away = item.bits & (Bits::VISIBLE | Bits::SHOWING) == Bits::VISIBLE;
            self.toolkit == Toolkit::Chromium && is_away && !self.branches[*parent].item.off_screen
        };
        self.session.fill(
            found,
            |branch| may_hold(branch).then(|| branch.item.object.showing(true)),
            |branch, showing| branch.item.bits.set(Bits::SHOWING, !showing.is_empty()),
        )
    }

    /// In GTK 4 the hidden pages of a stack keep their states and places, but contain no point.
    fn find_unmapped(&mut self, found: &mut [Branch]) -> Result<()> {
        if self.toolkit != Toolkit::Gtk4 {
            return Ok(());
        }
        let corner = |Branch { item, parent, .. }: &Branch| {
            item.bounds.filter(|at| !at.is_empty()).map(|at| (*parent, at.x as i64, at.y as i64))
        };
        let mut corners = HashSet::new();
        let shared: HashSet<_> =
            found.iter().filter_map(corner).filter(|each| !corners.insert(*each)).collect();
        self.session.fill(
            found,
            |branch| {
                // The bulk read has a placeless object for each page; in a walk, pages share a corner.
                let is_page =
                    |at: (usize, i64, i64)| shared.contains(&at) || self.branches[at.0].item.bounds.is_none();
                let bounds = branch.item.bounds.filter(|_| corner(branch).is_some_and(is_page))?;
                Some(branch.item.object.contains(self.frame.to_toolkit(bounds.center())))
            },
            |branch, mapped| {
                branch.item.bounds = branch.item.bounds.map(|at| if mapped { at } else { Rect::default() })
            },
        )
    }

    /// Judges by its states whether a child is on screen, off screen or hidden.
    fn admits(&mut self, branch: &mut Branch) -> bool {
        let (item, parent) = (&mut branch.item, &self.branches[branch.parent].item);
        let visible = item.bits.contains(Bits::VISIBLE);
        if item.bits.contains(Bits::DEFUNCT) {
            // LibreOffice's formula bar, which lies in a GTK box, only claims to be defunct.
            return self.toolkit == Toolkit::Office && parent.kind == Kind::FILLER && !parent.off_screen;
        }
        if item.is_showing(self.toolkit) && !parent.off_screen {
            return true;
        }
        item.off_screen = true;
        if item.drops_down() {
            // Only GTK 3 tells a hidden entry from one whose menu is closed.
            let tells = self.toolkit.is_atk() && parent.role() != Role::Combobox;
            return self.scope.off_screen && (visible || !tells);
        }
        let scrolled_away = (visible
            || parent.clips() && self.toolkit == Toolkit::Qt && parent.role() != Role::Generic)
            && (branch.view.is_some() || parent.off_screen)
            && parent.role() != Role::Tab;
        let is_content = parent.kind != Kind::SCROLL_PANE || !self.toolkit.is_atk();
        self.partial |= scrolled_away && is_content && !self.reads_all();
        scrolled_away && self.reads_all()
    }

    /// Reads the places that the walk itself depends on.
    fn locate(&mut self, found: &mut [Branch]) -> Result<()> {
        let decides = |Branch { item, view, .. }: &Branch| {
            let by_place = self.toolkit == Toolkit::Gtk4 || self.toolkit == Toolkit::Qt && view.is_some();
            !item.off_screen
                && (by_place
                    || item.setting == Setting::Spreadsheet
                    || item.clips()
                    || item.kind == Kind::CELL && self.toolkit.is_atk()
                    || item.role() == Role::MenuBar)
        };
        let mut items: Vec<_> =
            found.iter_mut().filter(|branch| decides(branch)).map(|branch| &mut branch.item).collect();
        detail::place(self.session, self.frame, &mut items, |_| true)
    }

    fn follow_popover(&mut self, Branch { item, view, offset, .. }: &mut Branch) -> Result<()> {
        let Some(claimed) = item.bounds else { return Ok(()) };
        if let Some(own) = popover::offset(self.session, self.frame, &item.object, claimed)? {
            (*offset, *view) = (own, None);
        }
        item.bounds = Some(claimed.translate(offset.x, offset.y));
        Ok(())
    }

    /// Judges a child by its place, where that is known.
    fn admits_place(&mut self, Branch { item, view, .. }: &mut Branch) -> bool {
        if item.bounds.is_some_and(|bounds| bounds.is_empty()) {
            // LibreOffice has a second menu bar of no height, and its deleted shapes have no size.
            return item.role() != Role::MenuBar
                && item.setting != Setting::Spreadsheet
                && self.toolkit != Toolkit::Gtk4;
        }
        let is_outside =
            item.bounds.zip(*view).is_some_and(|(bounds, view)| view.intersection(&bounds).is_none());
        item.off_screen |=
            is_outside && item.role() != Role::Menu || self.toolkit.is_atk() && item.is_cell_out_of_view();
        let wanted = !item.off_screen || self.reads_all() || self.scope.off_screen && item.drops_down();
        self.partial |= !wanted;
        wanted
    }

    /// Reads what is left to know, and puts the nodes in document order.
    fn finish(mut self) -> Result<Tree> {
        let mut items: Vec<_> = self.branches.iter_mut().map(|branch| &mut branch.item).collect();
        detail::place(self.session, self.frame, &mut items, |item| !item.off_screen && !item.is_wrapper())?;
        detail::complete(self.session, &mut items)?;

        let redundant = sheet::redundant(&items);
        let kept = |(index, branch)| (!redundant.contains(&index)).then_some(branch);
        let mut branches: Vec<_> = self.branches.into_iter().enumerate().map(kept).collect();
        let (mut nodes, mut stack) = (Vec::with_capacity(branches.len()), vec![(0, None)]);
        while let Some((index, parent)) = stack.pop() {
            let Some(branch) = branches[index].take() else { continue };
            stack.extend(branch.children.iter().rev().map(|child| (*child, Some(nodes.len()))));
            nodes.push(branch.item.into_node(parent));
        }
        Ok(Tree { nodes, partial: self.partial, cut_short: false })
    }
}
