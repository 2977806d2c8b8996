//! Whether an element, the focus within a window, and what lies under a point are as they were seen.

use std::time::{Duration, Instant};

use deskhand_protocol::{Error, Point, Rect, Result, Stale, State};

use super::{Expect, Guard};
use crate::Budget;
use crate::elements::{self, Elements, Entry, Wanted};
use crate::image::{Motion, Patch};
use crate::platform::{Node, Readable, Surface, SurfaceKind};
use crate::view::View;

/// One element takes a millisecond to read. An app that needs longer is hung, and it holds the queue meanwhile.
const ELEMENT_TIME: Duration = Duration::from_secs(2);
/// How far around a point the picture must be the same, in points: about a button's label.
const REACH: (f64, f64) = (64.0, 14.0);
/// A control up to this size is compared whole.
const CONTROL: (f64, f64) = (480.0, 80.0);
/// How long a difference is watched: enough for a caret to blink back, and to tell a video.
const WATCH: Duration = Duration::from_millis(650);
const SAMPLE: Duration = Duration::from_millis(25);

fn around(at: Point, (across, down): (f64, f64)) -> Rect {
    Rect::new(at.x - across, at.y - down, 2.0 * across, 2.0 * down)
}

impl Guard<'_> {
    pub fn element_budget(&self) -> Budget {
        self.call.budget.at_most(ELEMENT_TIME)
    }

    pub fn readable<'v>(&self, view: &'v View, id: u64) -> Result<Readable<'v>> {
        Ok(view.scene.surface(id).and_then(|surface| view.readable(surface)).ok_or(Stale::ElementChanged)?)
    }

    /// The element as it is now, if it is still that object with that role and name.
    pub fn same_element(&self, view: &View, entry: &Entry) -> Result<Node> {
        let surface = self.readable(view, entry.source)?;
        let read = |handle: &crate::platform::Handle| {
            Ok::<_, Error>(
                self.call
                    .platform()
                    .accessibility
                    .nodes(surface, std::slice::from_ref(handle), &self.element_budget())?
                    .pop()
                    .flatten(),
            )
        };
        if let Some(label) = &entry.label {
            read(&label.handle)?.filter(|now| now.name == label.name).ok_or(Stale::ElementChanged)?;
        }
        let now = read(&entry.node.handle)?;
        Ok(now
            .filter(|now| now.role == entry.node.role && now.name == entry.own_name)
            .ok_or(Stale::ElementChanged)?)
    }

    /// As [`Guard::same_element`], and enabled.
    pub fn usable_element(&self, view: &View, entry: &Entry) -> Result<Node> {
        let node = self.same_element(view, entry)?;
        match node.states.has(State::Disabled) {
            true => Err(Error::stale(Stale::ElementChanged, "The element is disabled.")),
            false => Ok(node),
        }
    }

    /// The elements of the windows that the action can reach now.
    pub fn read_elements(&self, view: &View, wanted: &Wanted) -> Result<Elements> {
        let reached =
            view.scene.surfaces.iter().filter(|surface| surface.on_screen && self.reaches(view, surface));
        let family: Vec<_> = reached.filter_map(|surface| view.readable(surface)).collect();
        Ok(elements::read(self.call.platform(), &family, wanted, &self.call.budget)?.unwrap_or_default())
    }

    /// Keys go to the window and the element that had the focus, where that is known.
    pub fn check_focus(&self, view: &View, focused: &Surface) -> Result<()> {
        if self.has_started() {
            return Ok(());
        }
        let unseen = |surface: &Readable| {
            matches!(surface.kind, SurfaceKind::Window | SurfaceKind::Popup)
                && self.seen.member(surface.id).is_none()
        };
        let moved = self.seen.focused.is_some_and(|was| was != focused.id && self.seen.member(was).is_some());
        if moved || view.family(&self.seen.window).iter().any(unseen) {
            return Err(Stale::FocusChanged.into());
        }
        let Some(entry) = self.seen.elements.as_ref().and_then(|elements| elements.focused(focused.id))
        else {
            return Ok(());
        };
        match self.same_element(view, entry)?.states.has(State::Focused) {
            true => Ok(()),
            false => Err(Stale::FocusChanged.into()),
        }
    }

    /// What lies under a point in the surface that would receive it is what the agent saw there.
    pub fn check_content(&self, view: &View, at: Point, surface: &Surface) -> Result<()> {
        if self.has_started() {
            return Ok(());
        }
        let member = self.seen.member(surface.id).ok_or(Stale::Covered)?;
        // A menu or dialog that lay over the point has closed, and the agent did not see what is beneath.
        let over = self.seen.members_at(at).take_while(|each| each.surface.id != surface.id);
        if over.map(|each| &each.surface).any(|was| {
            was.kind != SurfaceKind::Tooltip && view.scene.surface(was.id).is_none_or(|now| !now.on_screen)
        }) {
            return Err(Stale::ContentChanged.into());
        }
        let seen_control = self.seen_control(view, at, surface)?;
        let Some(frame) = &member.frame else {
            return if view.screenshots(surface) { Err(Stale::ContentChanged.into()) } else { Ok(()) };
        };
        let control = match self.seen.elements {
            Some(_) => seen_control,
            // A wide button's label may be out of reach. Its extent is worth asking for only if something near changed.
            None => {
                let near = around(at, (CONTROL.0 / 2.0, CONTROL.1 / 2.0));
                if self.patch(view, surface, &near)? == Patch::cut(frame, surface.bounds, &near) {
                    return Ok(());
                }
                self.present_control(view, at, surface)
            }
        };
        let small = |bounds: &Rect| bounds.width <= CONTROL.0 && bounds.height <= CONTROL.1;
        let area = control.filter(small).unwrap_or_else(|| around(at, REACH));
        self.compare(&Patch::cut(frame, surface.bounds, &area), surface, &area)
    }

    /// The bounds of the control that was seen at a point. It must still be itself, and there.
    fn seen_control(&self, view: &View, at: Point, surface: &Surface) -> Result<Option<Rect>> {
        let Some(entry) = self.seen.elements.as_ref().and_then(|all| all.control_at(at, surface.id)) else {
            return Ok(None);
        };
        let changed =
            |error: Error| if error.reason.is_some() { Stale::ContentChanged.into() } else { error };
        let bounds = self.same_element(view, entry).map_err(changed)?.bounds;
        Ok(Some(bounds.filter(|bounds| bounds.contains(at)).ok_or(Stale::ContentChanged)?))
    }

    /// The bounds of the control that is at a point now, if the app can tell in good time.
    fn present_control(&self, view: &View, at: Point, surface: &Surface) -> Option<Rect> {
        let (family, budget) = (view.family(view.root(surface)), self.call.budget.at_most(WATCH));
        let all = elements::read(self.call.platform(), &family, &Wanted::ON_SCREEN, &budget).ok()??;
        all.control_at(at, surface.id)?.node.bounds
    }

    fn patch(&self, view: &View, surface: &Surface, area: &Rect) -> Result<Patch> {
        let frame = self.call.platform().capture.capture(self.readable(view, surface.id)?, &self.call.budget);
        // A window that has just shrunk or closed cannot be captured, and that is the cause to name.
        let frame = frame.map_err(|error| self.view(&Expect::Front).err().unwrap_or(error))?;
        Ok(Patch::cut(&frame, surface.bounds, area))
    }

    fn compare(&self, before: &Patch, surface: &Surface, area: &Rect) -> Result<()> {
        let (started, mut motion, mut previous) = (Instant::now(), Motion::default(), None);
        let margin = Rect::from_edges(
            area.x - REACH.0,
            area.y - REACH.1,
            area.right() + REACH.0,
            area.bottom() + REACH.1,
        );
        let hovered = margin.contains(self.call.platform().input.pointer(&self.call.budget)?)
            || self.call.engine.trail.crossed(&margin, self.seen.at);
        loop {
            let now = self.patch(&self.view(&Expect::Front)?, surface, area)?;
            previous.iter().for_each(|previous| motion.add(previous, &now, started.elapsed()));
            if now.looks_like(before, hovered, &motion) {
                return Ok(());
            }
            if started.elapsed() > WATCH {
                return Err(Stale::ContentChanged.into());
            }
            previous = Some(now);
            std::thread::sleep(SAMPLE);
        }
    }
}
