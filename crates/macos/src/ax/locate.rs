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

/// An app has one focused element for all of its windows, so it is given only if it lies in this one.
pub fn focused(ax: &Ax<'_>, surface: &Surface, root: &Handle) -> Result<Option<Node>> {
    let Some(pid) = surface.program.app.pid else { return Ok(None) };
    let ax = ax.within(deadline::OPTIONAL_MESSAGE);
    let asked = ax.read(&ax.system.application(pid), [a::FOCUSED_ELEMENT, a::FOCUSED_WINDOW]);
    let Some([Value::Element(element), focused_window]) = optional("finding the focus", asked) else {
        return Ok(None);
    };
    let around = ax.read(&element, [a::TOP_LEVEL_ELEMENT, a::WINDOW]);
    let [top_level, window] = optional("finding the focus's window", around).unwrap_or_default();
    let holder = top_level.element().or(window.element()).or(focused_window.element());
    if holder != Some(root) || element == *root {
        return Ok(None);
    }
    let mut found = node(&ax, surface, &element)?;
    if let Some(found) = &mut found {
        found.states.set(State::Focused, true);
    }
    Ok(found)
}
