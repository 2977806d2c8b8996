//! Which of an app's top-level objects is a given X window, and where its coordinates lie.

use deskhand_core::platform::Surface;
use deskhand_protocol::{Point, Rect, Result};

use super::app::{Session, Toolkit};
use super::atspi::{Object, Origin};
use super::roles::{Bits, Kind};

/// The most that a title bar or a shadow adds to a window's width or height.
const TRIM: f64 = 128.0;

/// A window's top-level object, and the map from its toolkit's coordinates to root pixels.
pub struct Frame {
    pub object: Object,
    pub origin: Origin,
    scale: f64,
    shift: Point,
    pub lift: Option<Lift>,
    /// Where the app's popups are, if it is GTK 4.
    pub popups: Vec<Rect>,
}

/// LibreOffice places its own widgets too high, as it forgets the menu bar that GTK draws for it.
#[derive(Clone, Copy)]
pub struct Lift {
    /// In the toolkit's units.
    pub by: f64,
    /// The screen position that such widgets, unlike GTK's, take for the top of the window.
    pub window_top: f64,
}

#[derive(Clone)]
struct Candidate {
    object: Object,
    bits: Bits,
    title: String,
    extents: Rect,
    /// GTK 3 counts the title bar in, and tells its size as the extents' place within the window.
    within: Rect,
}

impl Frame {
    /// `None` unless exactly one object fits. `focused` tells apart windows that are alike in all else.
    pub fn find(
        session: &mut Session<'_>,
        surface: &Surface,
        focused: &dyn Fn() -> bool,
    ) -> Result<Option<Self>> {
        let app = session.app;
        let objects = session.one(app.root.children())?.unwrap_or_default();
        let known = {
            let mut windows = app.windows.lock();
            windows.retain(|_, object| objects.contains(object));
            windows.get(&surface.id).cloned()
        };
        if let Some(object) = known {
            return Self::of(session, surface, object);
        }
        let mut candidates = describe(session, objects)?;
        candidates.retain(|candidate| candidate.fits(surface, app.toolkit));
        narrow(&mut candidates, |candidate| candidate.title == surface.title);
        narrow(&mut candidates, |candidate| {
            !app.windows.lock().values().any(|taken| *taken == candidate.object)
        });
        if candidates.len() > 1 && candidates.iter().any(|candidate| candidate.bits.contains(Bits::ACTIVE)) {
            let focused = focused();
            narrow(&mut candidates, |candidate| candidate.bits.contains(Bits::ACTIVE) == focused);
        }
        let [Candidate { object, .. }] = candidates.as_slice() else { return Ok(None) };
        app.windows.lock().insert(surface.id, object.clone());
        Self::of(session, surface, object.clone())
    }

    /// `None` when the object is gone.
    fn of(session: &mut Session<'_>, surface: &Surface, object: Object) -> Result<Option<Self>> {
        let relative = session.app.toolkit == Toolkit::Gtk4;
        let origin = if relative { Origin::Window } else { Origin::Screen };
        let extents = session.one(object.extents(origin))?.unwrap_or(surface.bounds);
        let (bounds, scale) = (surface.bounds, scale(&extents, &surface.bounds));
        // GTK 4 counts from inside the border or shadow that it draws all round.
        let inset = |outer: f64, inner: f64| ((outer - inner * scale) / 2.0).floor();
        let corner = Point::new(
            bounds.x + inset(bounds.width, extents.width),
            bounds.y + inset(bounds.height, extents.height),
        );
        let lift = if session.app.toolkit == Toolkit::Office { lift(session, &object)? } else { None };
        Ok(Some(Self {
            object,
            origin,
            scale,
            shift: if relative { corner } else { Point::default() },
            lift,
            popups: Vec::new(),
        }))
    }

    pub fn to_root(&self, extents: Rect) -> Rect {
        let Rect { x, y, width, height } = extents;
        Rect::new(x * self.scale, y * self.scale, width * self.scale, height * self.scale)
            .translate(self.shift.x, self.shift.y)
    }

    pub fn to_toolkit(&self, point: Point) -> Point {
        Point::new((point.x - self.shift.x) / self.scale, (point.y - self.shift.y) / self.scale)
    }
}

/// LibreOffice's root pane fills the last GTK widget of the window, so the two should lie alike.
fn lift(session: &mut Session<'_>, window: &Object) -> Result<Option<Lift>> {
    let mut line = vec![window.clone()];
    for _ in 0..3 {
        let children = session.all(line.last().map(Object::children))?.pop().flatten().unwrap_or_default();
        line.extend(if line.len() == 2 { children.last() } else { children.first() }.cloned());
    }
    let [_, _, holder, pane] = line.as_slice() else { return Ok(None) };
    if session.one(pane.kind())? != Some(Kind::ROOT_PANE) {
        return Ok(None);
    }
    let asked = [(holder, Origin::Screen), (pane, Origin::Screen), (pane, Origin::Window)];
    let places = session.all(asked.map(|(object, origin)| object.extents(origin)))?;
    let [Some(holder), Some(pane), Some(within)] = places[..] else { return Ok(None) };
    Ok((holder.y != pane.y).then_some(Lift { by: holder.y - pane.y, window_top: pane.y - within.y }))
}

/// On a high-density display, GTK counts in units of several pixels.
fn scale(extents: &Rect, bounds: &Rect) -> f64 {
    (bounds.width / extents.width.max(1.0)).min(bounds.height / extents.height.max(1.0)).round().max(1.0)
}

fn describe(session: &mut Session<'_>, objects: Vec<Object>) -> Result<Vec<Candidate>> {
    let (bits, extents, within) = Default::default();
    let mut all: Vec<_> = objects
        .into_iter()
        .map(|object| Candidate { object, bits, title: String::new(), extents, within })
        .collect();
    session.fill(&mut all, |each| Some(each.object.bits()), |each, bits| each.bits = bits)?;
    all.retain(|each| each.bits.intersects(Bits::SHOWING | Bits::VISIBLE));
    session.fill(&mut all, |each| Some(each.object.name()), |each, title| each.title = title)?;
    session.fill(&mut all, |each| Some(each.object.extents(Origin::Window)), |each, at| each.within = at)?;
    match session.app.toolkit {
        Toolkit::Gtk4 => all.iter_mut().for_each(|each| each.extents = each.within),
        _ => session.fill(
            &mut all,
            |each| Some(each.object.extents(Origin::Screen)),
            |each, at| each.extents = at,
        )?,
    }
    Ok(all)
}

impl Candidate {
    fn fits(&self, surface: &Surface, toolkit: Toolkit) -> bool {
        let (bounds, scale) = (surface.bounds, scale(&self.extents, &surface.bounds));
        let near = |theirs: f64, ours: f64, slack: f64| (theirs * scale - ours).abs() <= slack * scale;
        let sized =
            near(self.extents.width, bounds.width, TRIM) && near(self.extents.height, bounds.height, TRIM);
        let at = |x: f64, y: f64| near(x, bounds.x, 1.0) && near(y, bounds.y, 1.0);
        let Rect { x, y, .. } = self.extents;
        match toolkit {
            _ if !surface.on_screen => self.title == surface.title,
            Toolkit::Gtk4 => sized && (self.title == surface.title || surface.title.is_empty()),
            Toolkit::Atk | Toolkit::Office => sized && at(x - self.within.x, y - self.within.y),
            Toolkit::Chromium | Toolkit::Qt => sized && at(x, y),
        }
    }
}

/// Keeps the candidates that pass, unless none does.
fn narrow(candidates: &mut Vec<Candidate>, passes: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(&passes) {
        candidates.retain(passes);
    }
}
