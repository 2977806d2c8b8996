//! Finding the element at a point, and the one that has the focus.

use deskhand_core::platform::{Handle, Hit, Node, Surface};
use deskhand_protocol::{Point, Result, Role, State};

use super::ask::{Ax, Fault, optional};
use super::describe::{node, outline};
use super::names::attribute as a;
use super::roles;
use crate::raw::{Request, Value};
use crate::timing::{deadline, delay};

/// What lies at a point, as seen from `target`. Only a page is asked: AppKit's and SwiftUI's answers follow
/// their own rules for what may be clicked, and name containers that hide nothing.
pub fn hit_test(ax: &Ax<'_>, surface: &Surface, target: &Handle, point: Point) -> Result<Option<Hit>, Fault> {
    let Some(pid) = ax.system.pid_of(target) else { return Ok(None) };
    let described = outline(ax, surface, target)?;
    if !described.in_web_page {
        return Ok(None);
    }
    // Safari's pages are another process's, whose elements the browser itself finds.
    let app = ax.system.application(surface.program.app.pid.unwrap_or(pid));
    // Chromium first answers with a guess, and starts the real test.
    ax.ask(&app, Request::ElementAt(point))?;
    ax.budget.sleep(delay::PAGE_HIT_TEST).map_err(|_| Fault::Late)?;
    let Value::Element(hit) = ax.ask(&app, Request::ElementAt(point))? else { return Ok(None) };
    if hit == *target {
        return Ok(Some(Hit::Target));
    }
    let around_target: Vec<_> = ax.lineage(target).collect();
    let mut others = Vec::new();
    for element in ax.lineage(&hit) {
        if element == *target || Some(&element) == described.label.as_ref() {
            // A control within the target may keep the click for itself.
            let is_on_other_control = others.iter().copied().any(Role::is_control);
            return Ok(Some(if is_on_other_control { Hit::Probable } else { Hit::Target }));
        }
        if around_target.contains(&element) {
            break;
        }
        let [ax_role, subrole] = ax.read(&element, [a::ROLE, a::SUBROLE])?;
        others.push(roles::role_of(ax_role.text(), subrole.text(), surface));
    }
    Ok(Some(if others.is_empty() { Hit::Behind } else { Hit::Other(others) }))
}

/// The focused element of the surface whose tree starts at `root`.
pub fn focused(ax: &Ax<'_>, surface: &Surface, root: &Handle) -> Result<Option<Node>> {
    let ax = ax.within(deadline::OPTIONAL_MESSAGE);
    let Some(named) = NamedFocus::read(&ax, surface).filter(|named| named.lies_in(&ax, root)) else {
        return Ok(None);
    };
    let mut found = node(&ax, surface, &named.element)?;
    if let Some(found) = &mut found {
        found.states.set(State::Focused, true);
    }
    Ok(found)
}

/// Marks the node that [`focused`] would give. A page's dialog, or a view without `AXFocused`, can have the
/// focus without that state. The guard would then take the focus for lost, and refuse every key.
pub fn mark_focused(ax: &Ax<'_>, surface: &Surface, root: &Handle, nodes: &mut [Option<Node>]) {
    if nodes.iter().flatten().all(|node| node.states.has(State::Focused)) {
        return;
    }
    let ax = ax.within(deadline::OPTIONAL_MESSAGE);
    if let Some(named) = NamedFocus::read(&ax, surface)
        && let Some(node) = nodes.iter_mut().flatten().find(|node| node.handle == named.element)
        && !node.states.has(State::Focused)
        && named.lies_in(&ax, root)
    {
        node.states.set(State::Focused, true);
    }
}

/// The one element that an app names as focused, for all of its windows.
struct NamedFocus {
    element: Handle,
    window: Value,
}

impl NamedFocus {
    fn read(ax: &Ax<'_>, surface: &Surface) -> Option<Self> {
        let app = ax.system.application(surface.program.app.pid?);
        let [element, window] =
            optional("finding the focus", ax.read(&app, [a::FOCUSED_ELEMENT, a::FOCUSED_WINDOW]))?;
        Some(Self { element: element.element()?.clone(), window })
    }

    fn lies_in(&self, ax: &Ax<'_>, root: &Handle) -> bool {
        let around = ax.read(&self.element, [a::TOP_LEVEL_ELEMENT, a::WINDOW]);
        let [top_level, window] = optional("finding the focus's window", around).unwrap_or_default();
        let holder = top_level.element().or(window.element()).or(self.window.element());
        holder == Some(root) && self.element != *root
    }
}
