//! The platform seam, in terms of the other modules.

use std::sync::Arc;
use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::{self, *};
use deskhand_protocol::keys::Chord;
use deskhand_protocol::{Error, Page, Permission, Point, Result, Role, WindowId};
use parking_lot::Mutex;

use crate::activity::{self, Activity};
use crate::apps::{self, Apps};
use crate::ax::{self, Ax};
use crate::capture::Camera;
use crate::clipboard::Clipboard;
use crate::input::{self, Hands};
use crate::raw::System;
use crate::scene::{self, Desktop};
use crate::windows::{self, Arranger};
use crate::{health, listener};

/// Menus of history and bookmarks can run to thousands of entries.
const MENU_BAR_TIME: Duration = Duration::from_secs(1);

/// A Mac, as the core sees it.
pub struct Mac {
    system: Arc<dyn System>,
    desktop: Mutex<Desktop>,
    hands: Mutex<Hands>,
    activity: Activity,
    apps: Apps,
    arranger: Arranger,
    camera: Camera,
    clipboard: Clipboard,
    web_apps: ax::WebApps,
}

impl Mac {
    pub fn new(system: Arc<dyn System>) -> Self {
        Self {
            desktop: Mutex::default(),
            hands: Mutex::default(),
            activity: Activity::default(),
            apps: Apps::default(),
            arranger: Arranger::default(),
            camera: Camera::default(),
            clipboard: Clipboard::new(system.clone()),
            web_apps: ax::WebApps::default(),
            system,
        }
    }

    pub fn into_platform(self) -> Platform {
        Platform::from_one(Arc::new(self))
    }

    fn ax<'a>(&'a self, budget: &'a Budget) -> Ax<'a> {
        Ax::new(&*self.system, budget)
    }

    fn root(&self, surface: &Surface) -> Option<Handle> {
        self.desktop.lock().root(surface)
    }
}

impl Session for Mac {
    fn permissions(&self) -> Result<Vec<Permission>> {
        health::require_unlocked(&*self.system)?;
        Ok(health::permissions(&*self.system))
    }

    fn is_locked(&self, _: &Budget) -> Result<bool> {
        health::require_unlocked(&*self.system).map(|()| false)
    }

    fn must_stay_running(&self) -> bool {
        false
    }
}

impl platform::Apps for Mac {
    fn installed(&self, budget: &Budget) -> Result<Vec<Installed>> {
        self.apps.installed(&*self.system, budget)
    }

    fn launch(&self, permit: Permit<Installed>, budget: &Budget) -> Result<()> {
        apps::launch(&*self.system, &permit.redeem()?, budget).map(drop)
    }
}

impl Windows for Mac {
    fn scene(&self, budget: &Budget) -> Result<Arc<Scene>> {
        health::require_unlocked(&*self.system)?;
        self.desktop.lock().scene(&self.ax(budget)).map(Arc::new)
    }

    fn recipient(&self, point: Point, scene: &Scene, budget: &Budget) -> Result<Option<WindowId>> {
        let hit = self.system.window_at(point).map(|id| self.desktop.lock().stands_for(id));
        Ok(scene::recipient(&self.ax(budget), scene, point, hit))
    }

    fn caught_up(&self, surface: &Surface, budget: &Budget) -> Result<bool> {
        surface.program.app.pid.map_or(Ok(false), |pid| activity::caught_up(&self.ax(budget), pid))
    }

    fn activity(&self, surfaces: &[&Surface], seen: u64, wait: Duration, _: &Budget) -> Result<u64> {
        Ok(self.activity.wait(&*self.system, surfaces, seen, wait))
    }

    fn arrange(&self, permit: Permit<(Surface, WindowRequest)>, budget: &Budget) -> Result<Outcome> {
        let (surface, request) = permit.redeem()?;
        let (ax, root) = (self.ax(budget), self.root(&surface));
        match request {
            WindowRequest::Activate { attempt } => {
                let menus = surface.program.app.pid.map(|pid| self.desktop.lock().withheld_menus(pid));
                windows::dismiss(&ax, &menus.unwrap_or_default());
                windows::activate(&ax, &surface, root, attempt)
            }
            WindowRequest::SetBounds(bounds) => windows::set_bounds(&ax, &surface, root, bounds),
            WindowRequest::SetState(state) => self.arranger.set_state(&ax, &surface, root, state),
        }
    }
}

impl Capture for Mac {
    fn capture(&self, surface: Readable<'_>, budget: &Budget) -> Result<Frame> {
        self.camera.capture(&*self.system, &surface, budget)
    }
}

impl Input for Mac {
    fn pointer(&self, _: &Budget) -> Result<Point> {
        input::pointer(&*self.system)
    }

    fn chord_use(&self, chord: &Chord, _: &Budget) -> Result<ChordUse> {
        input::chord_use(&*self.system, chord)
    }

    fn send(&self, permit: InputPermit, budget: &Budget) -> Result<Outcome> {
        let (system, run) = (&*self.system, permit.preview().clone());
        let redeem = || {
            let scene = self.scene(budget)?;
            let recipient = match permit.precondition().recipient {
                Some((point, _)) => Some((point, self.recipient(point, &scene, budget)?)),
                None => None,
            };
            let now = Precondition {
                scene_serial: scene.serial,
                focused: scene.focused,
                grabs: scene.grabs,
                recipient,
            };
            permit.redeem(&now)?.map(drop).ok_or(deskhand_protocol::Stale::Covered.into())
        };
        match run {
            InputRun::Events { to, events } => {
                self.clipboard.expect_copy(&to);
                self.hands.lock().send(system, &events, redeem)
            }
            InputRun::Text { text, .. } => self.hands.lock().type_text(system, &text, redeem),
        }
    }

    fn release(&self, held: &[Held]) -> Result<()> {
        self.hands.lock().release(&*self.system, held)
    }
}

impl Listener for Mac {
    fn listen(&self, stop_key: &Chord, sink: Sink) -> Result<()> {
        health::prompt_if_missing(&*self.system);
        listener::listen(&*self.system, stop_key, sink)
    }

    fn heartbeat(&self, budget: &Budget) -> Result<()> {
        listener::heartbeat(&*self.system, budget)
    }
}

impl platform::Clipboard for Mac {
    fn abilities(&self) -> ClipboardAbilities {
        ClipboardAbilities { tells_readers_apart: false, keeps_offer_after_exit: true }
    }

    fn holding(&self, board: Board, _: &Budget) -> Result<Holding> {
        let source = if board == Board::Clipboard { self.clipboard.source() } else { Source::Empty };
        Ok(Holding { serial: 0, source })
    }

    fn save(&self, _: Board, _: &Budget) -> Result<Content> {
        Err(Error::failed("The clipboard cannot be copied."))
    }

    fn offer(&self, _: Board, _: Offer, _: u64, _: &Budget) -> Result<Option<u64>> {
        Err(Error::failed("The clipboard cannot be filled."))
    }

    fn empty_pastes(&self) -> u64 {
        0
    }

    fn text(&self, budget: &Budget) -> Result<Option<String>> {
        self.clipboard.text(budget)
    }

    fn set_text(&self, permit: Permit<String>, _: &Budget) -> Result<()> {
        self.clipboard.set(&permit.redeem()?).map(drop)
    }
}

impl Accessibility for Mac {
    fn tree(&self, surface: Readable<'_>, scope: Scope, budget: &Budget) -> Result<Result<Tree, NoTree>> {
        let ax = self.ax(budget);
        let Some(root) = scene::insist_on_root(&self.desktop, &ax, &surface)? else {
            return Ok(Err(NoTree::NotOffered));
        };
        let elsewhere = self.desktop.lock().all_roots();
        let tree = if surface.kind == SurfaceKind::MenuBar && !scope.only_menus {
            // It is read last, and the windows' elements must not be lost for want of it.
            let budget = budget.at_most(MENU_BAR_TIME);
            ax::walk(&self.ax(&budget), &surface, &root, &elsewhere, scope).unwrap_or_default()
        } else {
            self.web_apps.with_tree(&ax, &surface, || ax::walk(&ax, &surface, &root, &elsewhere, scope))?
        };
        Ok(tree.ok_or(NoTree::NotOffered))
    }

    fn nodes(&self, surface: Readable<'_>, nodes: &[Handle], budget: &Budget) -> Result<Vec<Option<Node>>> {
        nodes.iter().map(|node| ax::node(&self.ax(budget), &surface, node)).collect()
    }

    fn focused(&self, _: Readable<'_>, _: &Budget) -> Result<Option<Node>> {
        Ok(None)
    }

    fn text(
        &self,
        _: Readable<'_>,
        node: &Handle,
        offset: usize,
        count: usize,
        budget: &Budget,
    ) -> Result<Page> {
        ax::page(&self.ax(budget), node, offset, count)
    }

    fn hit_test(
        &self,
        surface: Readable<'_>,
        target: &Handle,
        point: Point,
        budget: &Budget,
    ) -> Result<Option<Hit>> {
        let is_covered = ax::is_covered(&self.ax(budget), &surface, target, point).unwrap_or(false);
        Ok(is_covered.then(|| Hit::Other(vec![Role::Generic])))
    }

    fn traits(&self, _: &Surface, _: &Budget) -> AppTraits {
        AppTraits::default()
    }

    fn perform(&self, permit: Permit<ElementRequest>, budget: &Budget) -> Result<Outcome> {
        let ElementRequest { surface, node, op } = permit.redeem()?;
        self.clipboard.expect_copy(&surface);
        ax::apply(&self.ax(budget), &surface, &node, &op)
    }
}
