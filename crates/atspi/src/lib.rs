//! Accessibility through AT-SPI. It has no thread and listens to nothing: every call asks the app
//! afresh, on the caller's thread.
#![cfg(target_os = "linux")]

mod act;
mod app;
mod atspi;
mod cache;
mod change;
mod desktop;
mod detail;
mod field;
mod item;
mod popover;
mod roles;
mod scroll;
mod sheet;
mod table;
mod walk;
mod web;
mod window;
mod wire;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::{
    self, Accessibility, AppTraits, ElementRequest, Handle, Hit, NoTree, Node, NodeOp, Outcome, Permit,
    Process, Readable, Scope, Surface, Tree,
};
use deskhand_protocol::{Code, Error, Page, Point, Rect, Result, Role, Stale};
use parking_lot::Mutex;
use rustix::process::{Pid, test_kill_process};

use app::{App, Session, Toolkit};
use atspi::Object;
pub use desktop::{Desktop, FocusChange, HeldKey, WindowInput};
use field::Field;
use item::{Cell, Item, Target};
use roles::{Bits, Kind};
use window::Frame;
use wire::Connection;

pub struct AtSpi {
    desktop: Arc<dyn Desktop>,
    /// An idle connection to the bus, with its address.
    bus: Mutex<Option<(String, Connection)>>,
    apps: Mutex<HashMap<Process, Vec<Arc<App>>>>,
}

impl AtSpi {
    pub fn new(desktop: Arc<dyn Desktop>) -> Self {
        Self { desktop, bus: Mutex::default(), apps: Mutex::default() }
    }

    /// Whether the bus can be reached.
    pub fn status(&self) -> Result<()> {
        self.on_bus(&Budget::of(Duration::from_secs(1)), |_, _| Ok(()))
    }

    fn read_tree(&self, surface: &Surface, scope: Scope, budget: &Budget) -> Result<Option<Tree>> {
        self.in_window(surface, budget, |session, frame| {
            if session.app.toolkit == Toolkit::Chromium {
                web::wake(session, &frame.object)?;
            }
            walk::tree(session, frame, surface, scope)
        })
    }

    fn node(&self, surface: &Surface, node: &Handle, budget: &Budget) -> Result<Option<Node>> {
        let node = self.in_window(surface, budget, |session, frame| {
            let Some(mut item) = resolve(session, node)? else { return Ok(None) };
            detail::place(session, frame, &mut [&mut item], |_| true)?;
            item.off_screen |= item.is_cell_out_of_view();
            if let Some(offset) = popover::enclosing_offset(session, frame, &item.object)? {
                item.bounds = item.bounds.map(|bounds| bounds.translate(offset.x, offset.y));
            }
            detail::complete(session, &mut [&mut item])?;
            Ok(Some(item.into_node(None)))
        });
        node.map(Option::flatten)
    }

    fn read_text(
        &self,
        surface: &Surface,
        node: &Handle,
        offset: usize,
        count: usize,
        budget: &Budget,
    ) -> Result<Page> {
        self.with_item(surface, node, budget, |session, _, item| {
            // Only reading its value shows whether a GTK 4 field is a password's.
            let mut item = item.clone();
            detail::complete(session, &mut [&mut item])?;
            page(session, &item, offset, count)
        })
    }

    fn apply(&self, surface: &Surface, node: &Handle, op: &NodeOp, budget: &Budget) -> Result<Outcome> {
        self.with_item(surface, node, budget, |session, frame, item| {
            act::apply(session, frame, &Field { item, surface, desktop: &*self.desktop }, op)
        })
    }

    /// Whether some app would deadlock if our connections to it closed. One that is too busy to tell might.
    pub fn is_changing(&self) -> bool {
        let budget = Budget::of(Duration::from_secs(2));
        let apps: Vec<_> = self.apps.lock().values().flatten().cloned().collect();
        apps.iter().filter(|app| !app.parked.lock().is_empty()).any(|app| {
            let changing = app.session(&budget).and_then(|mut session| session.is_changing());
            changing.unwrap_or_else(|error| error.code == Code::TimedOut)
        })
    }

    /// Call it when a window has been redrawn. Chromium holds back news of what has moved for half a
    /// second, unless it is asked what lies at some point.
    pub fn refresh(&self, surface: &Surface) {
        let centre = surface.bounds.center();
        // The answer does not matter, nor whether there is one.
        let _ = self.in_browser(surface, &Budget::of(Budget::SLICE), |session, window| {
            session.one(window.child_at(centre))
        });
    }

    /// Returns once a browser's page has loaded, or after a moment.
    pub fn await_page(&self, surface: &Surface, budget: &Budget) {
        // The caller has other ways to notice an app that does not answer.
        let _ = self.in_browser(surface, budget, web::await_page);
    }

    /// Only Chromium can tell.
    fn is_covered(&self, surface: &Surface, node: &Handle, point: Point, budget: &Budget) -> Result<bool> {
        let Some(target) = node.get::<Target>() else { return Ok(false) };
        self.in_browser(surface, budget, |session, _| web::is_covered(session, &target.object, point))
    }

    /// Does some work if the window is known to be Chromium's. Other apps are not asked anything.
    fn in_browser<T: Default>(
        &self,
        surface: &Surface,
        budget: &Budget,
        work: impl FnOnce(&mut Session<'_>, &Object) -> Result<T>,
    ) -> Result<T> {
        let apps = surface.program.process.map(|process| self.known(process)).unwrap_or_default();
        let mut browsers = apps.iter().filter(|app| app.toolkit == Toolkit::Chromium);
        match browsers.find_map(|app| Some((app, app.windows.lock().get(&surface.id)?.clone()))) {
            Some((app, window)) => work(&mut app.session(budget)?, &window),
            None => Ok(T::default()),
        }
    }

    fn with_item<T>(
        &self,
        surface: &Surface,
        node: &Handle,
        budget: &Budget,
        work: impl FnOnce(&mut Session<'_>, &Frame, &Item) -> Result<T>,
    ) -> Result<T> {
        let done = self.in_window(surface, budget, |session, frame| {
            resolve(session, node)?.map(|item| work(session, frame, &item)).transpose()
        });
        done?.flatten().ok_or_else(|| Stale::ElementChanged.into())
    }

    /// Does some work with the app that has the window, or answers `None` when no app has.
    fn in_window<T>(
        &self,
        surface: &Surface,
        budget: &Budget,
        work: impl FnOnce(&mut Session<'_>, &Frame) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(process) = surface.program.process else { return Ok(None) };
        let is_focused = || self.desktop.scene(budget).is_ok_and(|scene| scene.focused == Some(surface.id));
        // A process may register again at any time, so a miss among the known apps asks the bus.
        for fresh in [false, true] {
            let apps = if fresh { self.discover(process, budget)? } else { self.known(process) };
            for app in apps {
                let found = app.session(budget).and_then(|mut session| {
                    Ok(Frame::find(&mut session, surface, &is_focused)?.map(|frame| (session, frame)))
                });
                match found {
                    Ok(Some((mut session, mut frame))) => {
                        if app.toolkit == Toolkit::Gtk4 {
                            frame.popups = self.popups(surface, budget)?;
                        }
                        return work(&mut session, &frame).map(Some);
                    }
                    Err(error) if error.code != Code::CommandFailed => return Err(error),
                    Err(_) => drop(self.apps.lock().remove(&process)),
                    Ok(None) => {}
                }
            }
        }
        Ok(None)
    }

    fn popups(&self, window: &Surface, budget: &Budget) -> Result<Vec<Rect>> {
        let is_open = |each: &&Surface| {
            each.kind == platform::SurfaceKind::Popup && each.on_screen && each.same_process(window)
        };
        Ok(self.desktop.scene(budget)?.surfaces.iter().filter(is_open).map(|popup| popup.bounds).collect())
    }

    /// Also forgets the processes that have ended.
    fn known(&self, process: Process) -> Vec<Arc<App>> {
        let lives = |pid: u32| Pid::from_raw(pid as i32).is_some_and(|pid| test_kill_process(pid).is_ok());
        let mut apps = self.apps.lock();
        apps.retain(|process, _| lives(process.pid));
        apps.get(&process).cloned().unwrap_or_default()
    }

    /// The apps of a process that were not known before. Without a bus, there are none.
    fn discover(&self, process: Process, budget: &Budget) -> Result<Vec<Arc<App>>> {
        let mut apps = self.known(process);
        let found = self.on_bus(budget, |address, bus| {
            let roots = app::roots_of(process.pid, bus, budget)?;
            apps.retain(|app| roots.contains(&app.root));
            let unknown = roots.into_iter().filter(|root| apps.iter().all(|app| app.root != *root));
            unknown.map(|root| App::new(root, process.pid, address, bus, budget).map(Arc::new)).collect()
        });
        let found: Vec<_> = match found {
            Err(error) if error.code == Code::CommandFailed => return Ok(Vec::new()),
            found => found?,
        };
        apps.extend(found.iter().cloned());
        self.apps.lock().insert(process, apps);
        Ok(found)
    }

    fn on_bus<T>(&self, budget: &Budget, work: impl FnOnce(&str, &mut Connection) -> Result<T>) -> Result<T> {
        let idle = self.bus.lock().take();
        let (address, mut bus) = match idle.and_then(|mut idle| idle.1.is_ready().then_some(idle)) {
            Some(idle) => idle,
            None => self.join(budget)?,
        };
        let result = work(&address, &mut bus);
        *self.bus.lock() = Some((address, bus));
        result
    }

    /// The display's own word comes first, as the environment may be another desktop's.
    fn join(&self, budget: &Budget) -> Result<(String, Connection)> {
        let from_session = || {
            let mut session = app::join_bus(&zbus::Address::session().ok()?.to_string(), budget).ok()?;
            app::ask_one(&mut session, atspi::bus_address(), budget).ok()?
        };
        let sources: [&dyn Fn() -> Option<String>; 3] =
            [&|| self.desktop.bus_address(), &|| std::env::var("AT_SPI_BUS_ADDRESS").ok(), &from_session];
        let joined = sources.iter().find_map(|source| {
            let address = source()?;
            app::join_bus(&address, budget).ok().map(|bus| (address, bus))
        });
        joined.ok_or_else(|| {
            Error::failed("No accessibility bus can be reached. Install and start at-spi2-core.")
        })
    }
}

impl Accessibility for AtSpi {
    fn tree(&self, surface: Readable<'_>, scope: Scope, budget: &Budget) -> Result<Result<Tree, NoTree>> {
        Ok(self.read_tree(&surface, scope, budget)?.ok_or(NoTree::NotOffered))
    }

    fn nodes(&self, surface: Readable<'_>, nodes: &[Handle], budget: &Budget) -> Result<Vec<Option<Node>>> {
        nodes.iter().map(|node| self.node(&surface, node, budget)).collect()
    }

    fn focused(&self, _: Readable<'_>, _: &Budget) -> Result<Option<Node>> {
        Ok(None)
    }

    fn text(
        &self,
        surface: Readable<'_>,
        node: &Handle,
        offset: usize,
        count: usize,
        budget: &Budget,
    ) -> Result<Page> {
        self.read_text(&surface, node, offset, count, budget)
    }

    fn hit_test(
        &self,
        surface: Readable<'_>,
        target: &Handle,
        point: Point,
        budget: &Budget,
    ) -> Result<Option<Hit>> {
        let is_covered = self.is_covered(&surface, target, point, budget)?;
        Ok(is_covered.then(|| Hit::Other(vec![Role::Generic])))
    }

    fn traits(&self, surface: &Surface, _: &Budget) -> AppTraits {
        let is_chromium = surface.program.app.has_name("chromium");
        AppTraits {
            button_arming: Duration::from_millis(if is_chromium { 550 } else { 0 }),
            text_validation: Duration::from_millis(300),
            menu_bar_keeps_keyboard: true,
            completes_cell_entries: true,
            ..AppTraits::default()
        }
    }

    fn perform(&self, permit: Permit<ElementRequest>, budget: &Budget) -> Result<Outcome> {
        let ElementRequest { surface, node, op } = permit.redeem()?;
        self.apply(&surface, &node, &op, budget)
    }
}

/// The object behind a handle, with its kind, states and own name; `None` when it is gone.
fn resolve(session: &mut Session<'_>, node: &Handle) -> Result<Option<Item>> {
    let Some(target) = node.get::<Target>() else { return Ok(None) };
    let item = match &target.cell {
        // A sheet's objects last only seconds. A tree's follow their rows.
        Some(Cell { table, address, row_name: None }) => {
            sheet::read(session, table, [*address].into_iter())?.pop()
        }
        _ => Some(Item::new(target.object.clone(), target.setting)),
    };
    let Some(mut item) = item else { return Ok(None) };
    let Some(bits) = session.one(item.object.bits())?.filter(|bits| !bits.contains(Bits::DEFUNCT)) else {
        return Ok(None);
    };
    item.bits = bits;
    item.off_screen = !item.is_showing(session.app.toolkit);
    if !item.is_in_sheet() {
        item.kind = session.one(item.object.kind())?.unwrap_or_default();
        let name = if item.may_be_named() { session.one(item.object.name())? } else { None };
        item.set_name(name.unwrap_or_default(), session.app.toolkit);
    }
    Ok(Some(item).filter(|item| !item.is_hidden(session.app.toolkit)))
}

fn page(session: &mut Session<'_>, item: &Item, offset: usize, count: usize) -> Result<Page> {
    if item.kind == Kind::PASSWORD {
        return Ok(Page::default());
    }
    let units = session.one(item.object.text_length())?.unwrap_or(0).max(0);
    // Qt counts UTF-16 units, so its text is cut here.
    if session.app.toolkit == Toolkit::Qt {
        let whole = session.one(item.object.text(0, units))?.unwrap_or_default();
        return Ok(Page {
            text: whole.chars().skip(offset).take(count).collect(),
            offset,
            length: whole.chars().count(),
        });
    }
    let within = |position: usize| position.min(units as usize) as i32;
    let text = session.one(item.object.text(within(offset), within(offset.saturating_add(count))))?;
    Ok(Page { text: text.unwrap_or_default(), offset, length: units as usize })
}
