//! Where keys would go. No one source can be trusted on which app is in front: `NSWorkspace` lags, the
//! system-wide element is silent for Chromium and while a menu is open, and the top window is another
//! app's when this one has none.

use deskhand_core::platform::{Handle, Scene, Surface, SurfaceKind};
use deskhand_protocol::WindowId;

use super::app_windows::WindowElements;
use super::menu_bar;
use super::owners::Owners;
use crate::ax::names::{attribute as a, role};
use crate::ax::{Ax, Fault, MAX_DEPTH};
use crate::timing::deadline;
use crate::window_list::{WindowRecord, layer};

/// What the app that `NSWorkspace` names says of itself.
#[derive(Default)]
pub struct FrontApp {
    pub is_frontmost: Option<bool>,
    pub window: Option<Handle>,
    pub menu_bar: Option<Handle>,
}

impl FrontApp {
    pub fn read(ax: &Ax<'_>, pid: u32) -> Result<Self, Fault> {
        let app = ax.system.application(pid);
        let [frontmost, window, menu_bar] = ax.read(&app, [a::FRONTMOST, a::FOCUSED_WINDOW, a::MENU_BAR])?;
        Ok(Self {
            is_frontmost: frontmost.flag(),
            window: window.element().cloned(),
            menu_bar: menu_bar.element().cloned(),
        })
    }
}

/// All that is known of where keys would go.
pub struct Sources<'a> {
    /// The app that `NSWorkspace` names.
    pub pid: u32,
    pub app: &'a FrontApp,
    /// The process that the system-wide element names. A panel such as Spotlight's takes the keyboard
    /// without becoming the front app.
    pub keyboard: Option<u32>,
    pub scene: &'a Scene,
    pub windows: &'a [WindowRecord],
    pub owners: &'a Owners,
    pub elements: &'a WindowElements,
}

impl Sources<'_> {
    pub fn focused(&self, ax: &Ax<'_>) -> Option<WindowId> {
        let top = self.windows.iter().find(|window| window.on_screen && window.is_ordinary());
        let has_keyboard = self.keyboard.map(|pid| self.works_for_app(pid));
        // While its panel service has the keyboard, an app may say that it is not in front.
        let service_has_keyboard = has_keyboard == Some(true) && self.keyboard != Some(self.pid);
        let says_so = if service_has_keyboard { None } else { self.app.is_frontmost };
        if !is_confirmed(has_keyboard, says_so, top.map(|top| self.works_for_app(top.pid))) {
            tracing::debug!(?has_keyboard, ?says_so, "the sources disagree on the front app");
            return None;
        }
        if self.windows.iter().any(|window| self.is_foreign_menu(window)) {
            return None;
        }
        // The app may name a window whose sheet has the keys.
        let sheets = std::iter::successors(self.window(ax), |window| self.sheet_of(window));
        sheets.take(MAX_DEPTH).last().map(|surface| surface.id)
    }

    fn works_for_app(&self, pid: u32) -> bool {
        self.owners.app_of(pid) == self.pid
    }

    /// An open menu takes every key. Overlays share its layer, so another app's must be known to be one.
    fn is_foreign_menu(&self, window: &WindowRecord) -> bool {
        let is_menu = match self.elements.get(window.id) {
            Some(element) => element.role == role::MENU,
            None => window.layer == layer::MENU && self.works_for_app(window.pid),
        };
        is_menu
            && self.scene.surface(window.id.into()).is_some_and(|surface| surface.kind == SurfaceKind::Shell)
    }

    fn window(&self, ax: &Ax<'_>) -> Option<&Surface> {
        let named = self.app.window.as_ref().and_then(|window| self.id_of(ax, window));
        if let Some(named) = named.and_then(|id| self.own_surface(id)) {
            return Some(named);
        }
        let unfloating = self.windows.iter().filter(|window| window.layer != layer::FLOATING);
        let mut own = unfloating.filter_map(|window| self.own_surface(window.id));
        match own.find(|surface| surface.kind == SurfaceKind::Window) {
            None => self.scene.surface(menu_bar::id(self.pid)),
            // The keys go to something that is no window here, such as Finder's desktop.
            Some(_) if self.app.window.is_some() => None,
            top => top,
        }
    }

    fn own_surface(&self, id: u32) -> Option<&Surface> {
        let surface = self.scene.surface(id.into())?;
        (surface.on_screen && surface.program.app.pid == Some(self.pid)).then_some(surface)
    }

    fn id_of(&self, ax: &Ax<'_>, window: &Handle) -> Option<u32> {
        let id = self.elements.id_of(window).or_else(|| ax.within(deadline::SCENE_MESSAGE).window_id(window));
        id.map(|id| self.owners.shown_as(id))
    }

    fn sheet_of(&self, window: &Surface) -> Option<&Surface> {
        let element = |surface: &Surface| self.elements.get(surface.id.try_into().ok()?);
        let mut attached = self.scene.surfaces.iter().filter(|surface| surface.parent == Some(window.id));
        attached.find(|surface| element(surface).is_some_and(|element| element.role == role::SHEET))
    }
}

/// Whether the live sources bear `NSWorkspace` out. Each is `None` when it has nothing to say. The order
/// of the windows counts only when the others are silent, since an app can raise a window without taking the keys.
fn is_confirmed(has_keyboard: Option<bool>, says_so: Option<bool>, has_top_window: Option<bool>) -> bool {
    match (has_keyboard, says_so) {
        (None, None) => has_top_window == Some(true),
        (Some(false), _) | (_, Some(false)) => false,
        _ => true,
    }
}
