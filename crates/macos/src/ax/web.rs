//! Web pages. Chromium, Electron and Firefox build a page's tree only once they are asked to.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use deskhand_core::platform::{Handle, Process, Surface, SurfaceKind, Tree};
use deskhand_protocol::{Point, Result, Role};
use parking_lot::Mutex;

use super::describe::outline;
use super::names::{attribute, role};
use super::{Ax, Fault, MAX_DEPTH};
use crate::raw::{Request, Value};

/// Chrome lets two seconds pass before it acts on the request.
const BUILD_TIME: Duration = Duration::from_secs(3);

/// The processes that have been looked at; for a web app, until when its page may still be coming.
#[derive(Default)]
pub struct WebApps(Mutex<HashMap<Process, Option<Instant>>>);

impl WebApps {
    /// Reads a tree; for a web app that has just been asked, again and again until its page is in it.
    pub fn with_tree(
        &self,
        ax: &Ax<'_>,
        surface: &Surface,
        read: impl Fn() -> Result<Option<Tree>>,
    ) -> Result<Option<Tree>> {
        let due = self.switch_on(ax, surface).and_then(|due| due.checked_duration_since(Instant::now()));
        let Some(left) = due.filter(|_| surface.kind == SurfaceKind::Window) else { return read() };
        match ax.budget.at_most(left.min(ax.budget.remaining() / 2)).poll(|| Ok(read()?.filter(has_page))) {
            Ok(tree) => Ok(Some(tree)),
            Err(_) => Ok(read()?.map(|tree| Tree { partial: true, ..tree })),
        }
    }

    fn switch_on(&self, ax: &Ax<'_>, surface: &Surface) -> Option<Instant> {
        let process = surface.program.process?;
        if let Some(due) = self.0.lock().get(&process) {
            return *due;
        }
        let is_web_app = surface.program.executable.as_deref().is_some_and(has_web_engine);
        let app = ax.system.application(process.pid);
        // Only Electron has the first. The second also slows down window animations, and its answer misleads.
        if is_web_app && ax.set(&app, attribute::MANUAL_ACCESSIBILITY, Value::Bool(true)).is_err() {
            let _ = ax.set(&app, attribute::ENHANCED_INTERFACE, Value::Bool(true));
        }
        // If the time ran out, the requests may not have been sent.
        ax.budget.check().ok()?;
        let mut known = self.0.lock();
        known.retain(|other, _| ax.system.start_time(other.pid) == Some(other.started));
        *known.entry(process).or_insert(is_web_app.then(|| Instant::now() + BUILD_TIME))
    }
}

/// Whether a page's pinned header or overlay lies over an element at a point. Only in a page can one
/// part of a window hide another without the tree showing it.
pub fn is_covered(ax: &Ax<'_>, surface: &Surface, element: &Handle, point: Point) -> Result<bool, Fault> {
    let Some(pid) = ax.system.pid_of(element) else { return Ok(false) };
    if !outline(ax, surface, element)?.in_web_page {
        return Ok(false);
    }
    let lineage = |element: &Handle| {
        let parent = |child: &Handle| ax.get(child, attribute::PARENT).ok()?.element().cloned();
        std::iter::successors(Some(element.clone()), parent).take(MAX_DEPTH)
    };
    // Chromium first answers with a guess, and starts the real test.
    let app = ax.system.application(pid);
    ax.ask(&app, Request::ElementAt(point))?;
    let Value::Element(hit) = ax.ask(&app, Request::ElementAt(point))? else { return Ok(false) };
    // Text that lies over a control is its label or its placeholder.
    let is_text = ax.get(&hit, attribute::ROLE)?.text() == role::STATIC_TEXT;
    Ok(!is_text
        && !lineage(&hit).any(|above| above == *element)
        && !lineage(element).any(|above| above == hit))
}

fn has_page(tree: &Tree) -> bool {
    tree.nodes
        .iter()
        .filter_map(|node| tree.nodes.get(node.parent?))
        .any(|parent| parent.role == Role::Document)
}

/// Every Chromium ships as "Something Framework.framework", and Gecko as XUL. The shim of a web app that
/// Chrome installed has neither, and one fixed name.
fn has_web_engine(executable: &Path) -> bool {
    let frameworks =
        executable.ancestors().nth(2).and_then(|contents| contents.join("Frameworks").read_dir().ok());
    let is_chromium =
        |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().ends_with(" Framework.framework");
    frameworks.into_iter().flatten().flatten().any(is_chromium)
        || executable.with_file_name("XUL").exists()
        || executable.ends_with("app_mode_loader")
}
