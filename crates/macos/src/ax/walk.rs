//! Walking one surface's tree, what is on screen first.

use std::collections::{HashMap, HashSet, VecDeque};

use deskhand_core::platform::{Handle, Node, Scope, Surface, SurfaceKind, Tree};
use deskhand_protocol::{Rect, Result, Role, State};

use super::ask::{Ax, Fault, MAX_DEPTH};
use super::describe::{Outline, Rows, Surroundings, outline};
use super::names::role;

/// Among more children than this, those in view are found by bisection.
const MANY: usize = 128;
/// Children that are read all the same at each end of such a list, where pages keep their fixed parts,
/// and on each side of what bisection found.
const MARGIN: usize = 12;

/// An element that is still to be read.
struct Job {
    element: Handle,
    /// Its index among its siblings at each level. Sorting by this gives document order.
    path: Vec<usize>,
    /// What its enclosing scroll areas show.
    view: Rect,
    around: Surroundings,
    offscreen: bool,
    /// Kept from the first look at an element that then had to wait.
    outline: Option<Outline>,
}

struct Walk<'a> {
    ax: &'a Ax<'a>,
    surface: &'a Surface,
    scope: Scope,
    seen: HashSet<Handle>,
    on_screen: Vec<Job>,
    off_screen: VecDeque<Job>,
    found: Vec<(Vec<usize>, Node)>,
    partial: bool,
    cut_short: bool,
}

/// `elsewhere` holds the sheets and menus that are surfaces of their own, with their own trees.
pub fn walk(
    ax: &Ax<'_>,
    surface: &Surface,
    root: &Handle,
    elsewhere: &[Handle],
    scope: Scope,
) -> Result<Option<Tree>> {
    let first = Job {
        element: root.clone(),
        path: Vec::new(),
        view: surface.bounds,
        around: Surroundings::default(),
        offscreen: false,
        outline: None,
    };
    let mut walk = Walk {
        ax,
        surface,
        scope,
        seen: elsewhere.iter().chain([root]).cloned().collect(),
        on_screen: vec![first],
        off_screen: VecDeque::new(),
        found: Vec::new(),
        partial: false,
        cut_short: false,
    };
    while let Some(job) = walk.on_screen.pop().or_else(|| walk.off_screen.pop_front()) {
        let visited = if walk.found.len() < scope.max_nodes { walk.visit(job) } else { Err(Fault::Late) };
        match visited {
            Ok(()) => {}
            Err(fault) if fault.is_lasting() && walk.found.is_empty() => return Err(fault.into()),
            Err(fault) if fault.is_lasting() => {
                tracing::debug!(?fault, nodes = walk.found.len(), "a tree was cut short");
                walk.cut_short = true;
                break;
            }
            // An element came or went meanwhile.
            Err(fault) => tracing::debug!(?fault, "an element was left out"),
        }
    }
    Ok(walk.into_tree())
}

/// Chromium reports what is scrolled away as a sliver at the edge of its scroll area.
fn without_edge(view: Rect) -> Rect {
    Rect::from_edges(view.x + 1.0, view.y + 1.0, view.right() - 1.0, view.bottom() - 1.0)
}

impl Walk<'_> {
    fn visit(&mut self, mut job: Job) -> Result<(), Fault> {
        let mut outline =
            job.outline.take().map_or_else(|| outline(self.ax, self.surface, &job.element), Ok)?;
        // A table's columns list its cells a second time.
        if outline.ax_role == role::COLUMN {
            return Ok(());
        }
        let (bounds, is_menu) = (outline.node.bounds, outline.ax_role == role::MENU);
        if is_menu && !outline.in_web_page {
            job.view = bounds.unwrap_or(job.view);
        }
        let scrolled_away = self.surface.kind != SurfaceKind::MenuBar
            && bounds.is_some_and(|bounds| bounds.intersection(&without_edge(job.view)).is_none());
        if !job.path.is_empty() && !job.offscreen && (scrolled_away || is_menu && bounds.is_none()) {
            if scrolled_away && !self.reads_all() {
                self.partial = true;
            } else {
                self.defer(Job { outline: Some(outline), ..job });
            }
            return Ok(());
        }
        let rows = if self.reads_all() { Rows::All } else { Rows::Visible };
        let mut children = outline.complete(self.ax, job.around, rows)?;
        if outline.is_services_menu(&children) {
            return Ok(());
        }
        if job.path.is_empty() && self.surface.kind == SurfaceKind::MenuBar && !children.is_empty() {
            // The first title is the Apple menu, which is the system's.
            children.remove(0);
        }
        let around = outline.within(job.around);
        let mut node = outline.node;
        node.states.set(State::Offscreen, job.offscreen);
        if let Some(bounds) = bounds {
            let has_hidden_rows =
                matches!(node.role, Role::Table | Role::Tree) && bounds.height > job.view.height;
            self.partial |= has_hidden_rows && !self.reads_all();
            if node.clips {
                job.view = bounds.intersection(&job.view).unwrap_or(job.view);
            }
        }
        self.descend(&job, around, children);
        self.found.push((job.path, node));
        Ok(())
    }

    /// Whether what is scrolled away is wanted, and not only closed menus.
    fn reads_all(&self) -> bool {
        self.scope.off_screen && (!self.scope.only_menus || self.surface.kind == SurfaceKind::MenuBar)
    }

    fn defer(&mut self, job: Job) {
        if self.scope.off_screen {
            self.off_screen.push_back(Job { offscreen: true, ..job });
        }
    }

    fn descend(&mut self, parent: &Job, around: Surroundings, children: Vec<Handle>) {
        if parent.path.len() >= MAX_DEPTH {
            self.cut_short |= !children.is_empty();
            return;
        }
        let count = children.len();
        let (first, end) =
            if count > MANY && !parent.offscreen { self.in_view(&children, parent.view) } else { (0, count) };
        let mut near = Vec::new();
        for (index, element) in children.into_iter().enumerate() {
            let is_near = index < MARGIN
                || index + MARGIN >= count
                || (index + MARGIN >= first && index < end + MARGIN);
            if !is_near && !self.reads_all() {
                self.partial = true;
            } else if self.seen.insert(element.clone()) {
                let path = [&parent.path[..], &[index]].concat();
                let job = Job { element, path, view: parent.view, around, offscreen: false, outline: None };
                if is_near && !parent.offscreen { near.push(job) } else { self.defer(job) }
            }
        }
        self.on_screen.extend(near.into_iter().rev());
    }

    /// The first child in view and the first below it, if the children run down the page.
    fn in_view(&self, children: &[Handle], view: Rect) -> (usize, usize) {
        let (frame, view) = (|child: &Handle| self.ax.frame(child).ok().flatten(), without_edge(view));
        let first = children.partition_point(|child| frame(child).is_some_and(|own| own.bottom() <= view.y));
        let shown =
            children[first..].partition_point(|child| frame(child).is_none_or(|own| own.y < view.bottom()));
        (first, first + shown)
    }

    fn into_tree(mut self) -> Option<Tree> {
        self.found.sort_by(|a, b| a.0.cmp(&b.0));
        let (paths, mut nodes): (Vec<_>, Vec<_>) = self.found.into_iter().unzip();
        let index: HashMap<&[usize], usize> = paths.iter().map(Vec::as_slice).zip(0..).collect();
        for (node, path) in nodes.iter_mut().zip(&paths) {
            node.parent = path.split_last().and_then(|(_, parent)| index.get(parent).copied());
        }
        let (partial, cut_short) = (self.partial || self.cut_short, self.cut_short);
        (!nodes.is_empty()).then_some(Tree { nodes, partial, cut_short })
    }
}
