//! The scene. It is read again only after an event has said that it changed, and a barrier makes
//! sure that every such event has been heard.

use std::collections::HashMap;
use std::sync::Arc;

use deskhand_core::Budget;
use deskhand_core::platform::{Display, Grab, Grabs, Program, Scene, Surface, SurfaceKind};
use deskhand_protocol::{Point, Rect, WindowId};
use x11rb::protocol::randr;
use x11rb::protocol::xproto::{ConnectionExt as _, EventMask, GrabMode, GrabStatus, InputFocus, Window};
use x11rb::{CURRENT_TIME, NONE};

use super::facts::Facts;
use super::{Result, X11, xid};
use deskhand_freedesktop::Claims;

#[derive(Default)]
pub(super) struct Layout {
    /// The layout clock at which `scene` was read.
    read_at: Option<u64>,
    scene: Arc<Scene>,
    windows: HashMap<Window, Known>,
}

struct Known {
    top: Window,
    claims: Claims,
    program: Arc<Program>,
}

pub(super) fn pixel(point: Point) -> (i16, i16) {
    (point.x.floor() as i16, point.y.floor() as i16)
}

/// The window of the same process whose identity a popup takes. One that names a class of its own keeps it.
fn namesake<'a>(popup: &Facts, main: &[&'a Facts]) -> Option<&'a Facts> {
    const GENERIC: [&str; 3] = ["", "Menu", "Toplevel"];
    let pid = popup.claims.pid.filter(|_| popup.kind != SurfaceKind::Window)?;
    let own = || main.iter().copied().filter(|window| window.claims.pid == Some(pid));
    let anonymous =
        popup.has_role || popup.transient_for.is_some() || GENERIC.contains(&&*popup.claims.class);
    own()
        .find(|window| popup.transient_for == Some(window.window))
        .or_else(|| own().find(|window| window.claims.class == popup.claims.class))
        .or_else(|| own().next().filter(|_| anonymous))
}

impl X11 {
    pub fn scene(&self, budget: &Budget) -> Result<Arc<Scene>> {
        // A grab on a window that is not shown always fails, and says whether another client has one.
        let keyboard =
            self.conn.grab_keyboard(false, self.own, CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC)?;
        let pointer = self.conn.grab_pointer(
            false,
            self.own,
            EventMask::NO_EVENT,
            GrabMode::ASYNC,
            GrabMode::ASYNC,
            NONE,
            NONE,
            CURRENT_TIME,
        )?;
        let (focus, monitors) =
            (self.conn.get_input_focus()?, randr::get_monitors(&self.conn, self.root, true)?);
        self.barrier(budget)?;
        let holder =
            |status| if status == GrabStatus::ALREADY_GRABBED { Grab::Unknown } else { Grab::Nobody };
        let grabs =
            Grabs { keyboard: holder(keyboard.reply()?.status), pointer: holder(pointer.reply()?.status) };
        let displays = self.displays(monitors.reply()?.monitors)?;
        let mut layout = self.layout.lock();
        let clock = Some(self.heard.lock().layout);
        if layout.read_at != clock {
            self.read_layout(&mut layout)?;
            layout.read_at = clock;
            Arc::make_mut(&mut layout.scene).serial = clock.unwrap_or_default();
        }
        let focused = self.focused(&layout, focus.reply()?.focus)?;
        if (layout.scene.focused, layout.scene.grabs, &layout.scene.displays) != (focused, grabs, &displays) {
            let scene = Arc::make_mut(&mut layout.scene);
            (scene.focused, scene.grabs, scene.displays) = (focused, grabs, displays);
        }
        Ok(layout.scene.clone())
    }

    fn displays(&self, mut monitors: Vec<randr::MonitorInfo>) -> Result<Vec<Display>> {
        if monitors.is_empty() {
            let root = self.conn.get_geometry(self.root)?.reply()?;
            return Ok(vec![Display { id: 1, bounds: Rect::new(0, 0, root.width, root.height), scale: 1.0 }]);
        }
        monitors.sort_by_key(|monitor| !monitor.primary);
        let display = |(it, id): (&randr::MonitorInfo, u64)| Display {
            id,
            bounds: Rect::new(it.x, it.y, it.width, it.height),
            scale: 1.0,
        };
        Ok(monitors.iter().zip(1..).map(display).collect())
    }

    fn read_layout(&self, layout: &mut Layout) -> Result<()> {
        let all = self.facts()?;
        let mut windows = HashMap::<_, Known>::new();
        let (main, popups): (Vec<_>, Vec<_>) =
            all.iter().partition(|facts| facts.kind == SurfaceKind::Window);
        for facts in main.iter().chain(&popups) {
            let sibling = namesake(facts, &main).and_then(|other| windows.get(&other.window));
            let known = layout.windows.get(&facts.window).filter(|known| known.claims == facts.claims);
            let program = sibling
                .or(known)
                .map_or_else(|| Arc::new(self.apps.program(&facts.claims)), |known| known.program.clone());
            windows.insert(facts.window, Known { top: facts.top, claims: facts.claims.clone(), program });
        }
        let surface = |facts: Facts| Surface {
            id: facts.window.into(),
            kind: facts.kind,
            program: windows[&facts.window].program.clone(),
            parent: facts
                .transient_for
                .filter(|parent| *parent != facts.window && windows.contains_key(parent))
                .map(Into::into),
            title: facts.title,
            bounds: facts.bounds,
            on_screen: facts.viewable,
            shows_other_apps: false,
        };
        Arc::make_mut(&mut layout.scene).surfaces = all.into_iter().map(surface).collect();
        layout.windows = windows;
        Ok(())
    }

    /// The focus is often on a child of the client's window.
    fn focused(&self, layout: &Layout, mut window: Window) -> Result<Option<WindowId>> {
        if window == u32::from(InputFocus::POINTER_ROOT) {
            return self.surface_under(layout, self.pointer()?);
        }
        while window != NONE && window != self.root && !layout.windows.contains_key(&window) {
            window = self.conn.query_tree(window)?.reply().map_or(NONE, |tree| tree.parent);
        }
        Ok(layout.windows.contains_key(&window).then_some(window.into()))
    }

    pub fn recipient(&self, point: Point) -> Result<Option<WindowId>> {
        self.surface_under(&self.layout.lock(), point)
    }

    /// The server's own hit test honours shapes, so it passes through a click-through overlay.
    fn surface_under(&self, layout: &Layout, point: Point) -> Result<Option<WindowId>> {
        let ((x, y), mut window) = (pixel(point), self.root);
        while window != NONE && !layout.windows.contains_key(&window) {
            window = self
                .conn
                .translate_coordinates(self.root, window, x, y)?
                .reply()
                .map_or(NONE, |hit| hit.child);
        }
        Ok((window != NONE).then_some(window.into()))
    }

    pub fn pointer(&self) -> Result<Point> {
        let pointer = self.conn.query_pointer(self.root)?.reply()?;
        Ok(Point::new(pointer.root_x, pointer.root_y))
    }

    /// The child of the root that holds a surface.
    pub(super) fn top_of(&self, surface: &Surface) -> Window {
        self.layout.lock().windows.get(&xid(surface)).map_or(xid(surface), |known| known.top)
    }

    /// The focus in the last scene.
    pub(super) fn last_focused(&self) -> Option<Window> {
        self.layout.lock().scene.focused.map(|id| id as Window)
    }
}
