//! Whether the window, the focus and the recipient are still the ones that were observed.

use deskhand_protocol::{Code, Error, Point, Result, Stale, WindowId};

use super::Guard;
use crate::platform::{Surface, SurfaceKind};
use crate::view::View;

/// Where a primitive must land.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Expect {
    /// In this surface, through accessibility, wherever the focus is.
    Background(WindowId),
    /// Anywhere, while the app is in front.
    Front,
    /// Keys, in this surface.
    Keys(WindowId),
    /// The pointer at this point, in this surface as it lies now.
    Pointer { at: Point, surface: WindowId, bounds: deskhand_protocol::Rect },
}

impl Expect {
    pub fn pointer(at: Point, surface: &Surface) -> Self {
        Self::Pointer { at, surface: surface.id, bounds: surface.bounds }
    }
}

impl Guard<'_> {
    pub(super) fn check(&self, view: &View, expect: &Expect) -> Result<()> {
        if view.scene.displays != self.seen.displays {
            return Err(Error::new(Code::DisplayStale, "The displays changed size or place. Look again."));
        }
        if !self.has_started() {
            unchanged(view, &self.seen.window)?;
        }
        if let Expect::Background(id) = *expect {
            let surface = view
                .scene
                .surface(id)
                .filter(|surface| self.reaches(view, surface))
                .ok_or(Stale::Replaced)?;
            return view.require_control(surface);
        }
        self.dispatch.require_hands_off()?;
        let focused = self.focused(view)?;
        match *expect {
            Expect::Keys(id) if focused.id != id => Err(Stale::FocusChanged.into()),
            Expect::Pointer { at, surface, bounds } => match self.recipient(view, at)? {
                now if now.id != surface => Err(Stale::Covered.into()),
                now if now.bounds != bounds => Err(Stale::Moved.into()),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Whether input may go to a surface. At first it must have been seen. Once the action has begun,
    /// it may follow the app into its own menus and dialogs, but not into its other windows.
    pub fn reaches(&self, view: &View, surface: &Surface) -> bool {
        let was_seen = |each: &Surface| {
            self.seen
                .member(each.id)
                .is_some_and(|member| member.surface.program.process == each.program.process)
        };
        if was_seen(surface) || !self.has_started() {
            return was_seen(surface);
        }
        let served = |each: &Surface| {
            self.start.lineage(&self.seen.window).any(|old| old.id == each.id && old.program == each.program)
        };
        let opened = |each: &Surface| {
            each.same_process(&self.seen.window)
                && self.start.scene.surface(each.id).is_none_or(|old| old.kind != SurfaceKind::Window)
        };
        let known = view.lineage(surface).any(|each| was_seen(each) || served(each));
        surface.kind != SurfaceKind::Shell && (known || view.lineage(surface).last().is_some_and(opened))
    }

    /// The surface that keys would reach, which must be the app's.
    pub fn focused<'v>(&self, view: &'v View) -> Result<&'v Surface> {
        let hidden = !self.has_started() && !self.seen.window.on_screen;
        let focused = view.scene.focused.and_then(|id| view.scene.surface(id));
        let focused = focused.filter(|surface| self.reaches(view, surface)).ok_or(if hidden {
            Stale::Hidden
        } else {
            Stale::NotFrontmost
        })?;
        view.require_control(focused)?;
        // The OS does not say whose a grab is. It is the app's if it came with one of the app's menus.
        let explains = |menu: &Surface| self.seen.grabbed || self.seen.member(menu.id).is_none();
        if view.scene.grabs != Default::default()
            && !self.dispatch.is_holding()
            && !self.open_menus(view).any(explains)
        {
            return Err(Error::stale(
                Stale::Covered,
                "A menu or another program holds the keyboard or the mouse. Look again.",
            ));
        }
        Ok(focused)
    }

    pub(super) fn open_menus<'v>(&self, view: &'v View) -> impl Iterator<Item = &'v Surface> {
        let menus =
            view.scene.surfaces.iter().filter(|each| each.kind == SurfaceKind::Popup && each.on_screen);
        menus.filter(|menu| self.reaches(view, menu))
    }

    /// The surface that a click would reach, which must be the app's.
    pub fn recipient<'v>(&self, view: &'v View, at: Point) -> Result<&'v Surface> {
        if !view.scene.displays.iter().any(|display| display.bounds.contains(at)) {
            return Err(Error::new(
                Code::CoordInvalid,
                "That part of the window is off every display. Move it with arrange_window.",
            ));
        }
        let surface = self
            .call
            .platform()
            .windows
            .recipient(at, &view.scene, &self.call.budget)?
            .and_then(|id| view.scene.surface(id));
        let own_tooltip = |surface: &Surface| {
            surface.kind == SurfaceKind::Tooltip && surface.same_process(&self.seen.window)
        };
        let surface = surface
            .filter(|surface| self.reaches(view, surface) || own_tooltip(surface))
            .ok_or(Stale::Covered)?;
        if surface.kind != SurfaceKind::Tooltip {
            view.require_control(surface)?;
        }
        if let Some(member) = self.seen.member(surface.id).filter(|_| !self.has_started()) {
            unchanged(view, &member.surface)?;
        }
        Ok(surface)
    }
}

/// The same process, window, place and title.
fn unchanged(view: &View, was: &Surface) -> Result<()> {
    let now = view.scene.surface(was.id).filter(|now| now.program == was.program).ok_or(Stale::Replaced)?;
    let reason = match () {
        () if now.on_screen != was.on_screen => Stale::Hidden,
        () if now.bounds != was.bounds => Stale::Moved,
        () if now.title != was.title => Stale::Renamed,
        () => return Ok(()),
    };
    Err(reason.into())
}
