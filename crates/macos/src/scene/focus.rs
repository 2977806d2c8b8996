//! Where keys would go. No one source can be trusted on which app is in front: `NSWorkspace` lags, the
//! system-wide element is silent for Chromium and while a menu is open, and the top window is another
//! app's when this one has none.

use deskhand_core::platform::{Handle, Scene, Surface, SurfaceKind};
use deskhand_protocol::WindowId;

use super::list::layer;
use super::{Desktop, Owners, PATIENCE, WindowRecord, menu_bar, programs};
use crate::ax::names::{attribute as a, role};
use crate::ax::{Ax, Fault, MAX_DEPTH};

/// Stands for the system-wide element where a pid is wanted.
const SYSTEM_WIDE: u32 = 0;

/// What the app that `NSWorkspace` names says of itself.
#[derive(Default)]
pub struct Claim {
    pub frontmost: Option<bool>,
    pub window: Option<Handle>,
    pub menu_bar: Option<Handle>,
}

impl Claim {
    pub fn read(ax: &Ax<'_>, pid: u32) -> Result<Self, Fault> {
        let app = ax.system.application(pid);
        let [frontmost, window, menu_bar] = ax.read(&app, [a::FRONTMOST, a::FOCUSED_WINDOW, a::MENU_BAR])?;
        Ok(Self {
            frontmost: frontmost.flag(),
            window: window.element().cloned(),
            menu_bar: menu_bar.element().cloned(),
        })
    }
}

impl Desktop {
    /// `pid` is the app that `NSWorkspace` names.
    pub(super) fn focus(
        &mut self,
        ax: &Ax<'_>,
        scene: &Scene,
        pid: u32,
        claim: &Claim,
        windows: &[WindowRecord],
        owners: &Owners,
    ) -> Option<WindowId> {
        let is_its = |other| {
            other == pid || owners.get(&other).is_some_and(|(program, _)| program.app.pid == Some(pid))
        };
        let keyboard = self.keyboard_owner(ax, owners);
        let top = windows.iter().find(|window| window.on_screen && window.is_ordinary());
        let confirmed = is_confirmed(keyboard.map(is_its), claim.frontmost, top.map(|top| is_its(top.pid)));
        // An open menu takes every key. Overlays share its layer, so another app's must be known to be one.
        let is_foreign_menu = |window: &WindowRecord| {
            let is_menu = self
                .known(window.id)
                .map_or(window.layer == layer::MENU && is_its(window.pid), |known| known.role == role::MENU);
            is_menu
                && scene.surface(window.id.into()).is_some_and(|surface| surface.kind == SurfaceKind::Shell)
        };
        if !confirmed || windows.iter().any(is_foreign_menu) {
            return None;
        }
        let own = |id: u32| {
            scene
                .surface(id.into())
                .filter(|surface| surface.on_screen && surface.program.app.pid == Some(pid))
        };
        let unfloating = windows.iter().filter(|window| window.layer != layer::FLOATING);
        let top_window = unfloating
            .filter_map(|window| own(window.id))
            .find(|surface| surface.kind == SurfaceKind::Window);
        let named = claim.window.as_ref().map(|window| self.id_of(ax, window).and_then(own));
        let window = match (named, top_window) {
            (Some(Some(named)), _) => Some(named),
            (_, None) => scene.surface(menu_bar::id(pid)),
            // The keys go to something that is no window here, such as Finder's desktop.
            (Some(None), Some(_)) => None,
            (None, top_window) => top_window,
        };
        // The app may name a window whose sheet has the keys.
        std::iter::successors(window, |window| self.sheet_of(scene, window))
            .take(MAX_DEPTH)
            .last()
            .map(|surface| surface.id)
    }

    /// A panel such as Spotlight's takes the keyboard without becoming the front app.
    fn keyboard_owner(&mut self, ax: &Ax<'_>, owners: &Owners) -> Option<u32> {
        let focused =
            self.patiently(ax, SYSTEM_WIDE, |ax| ax.get(&ax.system.system_wide(), a::FOCUSED_APPLICATION))?;
        let pid = ax.system.pid_of(focused.element()?)?;
        // A guest without a window of its own has the keyboard within some app's window, and does not say whose.
        (owners.contains_key(&pid) || !programs::is_guest(&self.programs.get(ax.system, pid))).then_some(pid)
    }

    fn id_of(&self, ax: &Ax<'_>, window: &Handle) -> Option<u32> {
        let surveyed = self.surveys.values().find_map(|survey| survey.id_of(window));
        surveyed.or_else(|| ax.within(PATIENCE).window_id(window)).map(|id| self.stands_for(id))
    }

    fn sheet_of<'a>(&self, scene: &'a Scene, window: &Surface) -> Option<&'a Surface> {
        let known = |surface: &Surface| self.known(surface.id.try_into().ok()?);
        let mut attached = scene.surfaces.iter().filter(|surface| surface.parent == Some(window.id));
        attached.find(|surface| known(surface).is_some_and(|known| known.role == role::SHEET))
    }
}

/// Whether the live sources bear `NSWorkspace` out. Each is `None` when it has nothing to say. The order
/// of the windows is heard only when the others are silent, since an app can raise a window without taking the keys.
fn is_confirmed(has_keyboard: Option<bool>, says_so: Option<bool>, has_top_window: Option<bool>) -> bool {
    match (has_keyboard, says_so) {
        (None, None) => has_top_window == Some(true),
        sources => sources.0 != Some(false) && sources.1 != Some(false),
    }
}
