//! Which of an app's top-level objects is a given surface, and how its coordinates are mapped.

use std::collections::HashMap;

use atspi_common::CoordType;
use deskhand_core::platform::Surface;
use deskhand_core::platform::rules::keep_preferred;
use deskhand_protocol::{Point, Rect, Result, WindowId};
use parking_lot::Mutex;

use crate::bus::{Object, Session};
use crate::geometry::{self, CoordinateMap, Window, WindowRect};
use crate::toolkit::{Profile, Scaling, Toolkit};
use crate::vocabulary::{AtspiState, StateSet};

/// The most that a title bar or a shadow adds to a window's width or height, in the toolkit's units.
const MAX_DECORATION: f64 = 128.0;

/// The windows of one app that have been recognised.
#[derive(Default)]
pub struct KnownWindows(Mutex<HashMap<WindowId, Known>>);

#[derive(Clone)]
struct Known {
    object: Object,
    anchor: Object,
    /// It is kept for the moments of a resize in which the app and the window system disagree.
    scale: f64,
    /// A match by the title alone is made anew each time, because a better one may have appeared.
    is_certain: bool,
}

/// Where an app says that a window is.
#[derive(Clone, Copy, Debug, Default)]
struct Claim {
    /// In the coordinates that the toolkit gets right.
    place: Rect,
    /// Its position in window coordinates, which is not zero if it counts a title bar in or a shadow out.
    inset: Point,
}

struct Candidate {
    object: Object,
    anchor: Object,
    states: StateSet,
    title: String,
    claim: Claim,
}

impl KnownWindows {
    /// The top-level object of a window that has been recognised. It asks the app nothing.
    pub fn object_of(&self, id: WindowId) -> Option<Object> {
        self.0.lock().get(&id).map(|known| known.object.clone())
    }

    /// `None` unless exactly one object fits. `drawn` is [`crate::Desktop::drawn_area`], and `is_focused` tells apart
    /// windows that are alike in all else.
    pub fn find(
        &self,
        session: &mut Session<'_>,
        toolkit: &dyn Toolkit,
        surface: &Surface,
        drawn: Option<Rect>,
        is_focused: &dyn Fn() -> bool,
    ) -> Result<Option<Window>> {
        let profile = toolkit.profile();
        let objects = session.windows()?;
        let known = {
            let mut windows = self.0.lock();
            windows.retain(|id, known| {
                objects.contains(&known.object) && (known.is_certain || *id != surface.id)
            });
            windows.get(&surface.id).cloned()
        };
        let known = match known {
            Some(known) => known,
            None => {
                let candidates = describe(session, toolkit, objects)?;
                let Some(known) = self.choose(candidates, profile, surface, drawn, is_focused) else {
                    return Ok(None);
                };
                known
            }
        };
        let claim = claims(session, profile, &[&known.anchor])?.pop().flatten();
        let claim = claim.unwrap_or(Claim { place: surface.bounds, inset: Point::default() });
        let scale = claim.scale(profile, &surface.bounds, drawn).unwrap_or(known.scale);
        let map = CoordinateMap {
            asked_in: profile.coordinates,
            corner: claim.corner(profile, &surface.bounds, drawn, scale),
            scale,
            page_units: profile.page_units,
            misplaced: toolkit.misplaced_widgets(session, &known.object)?,
        };
        let object = known.object.clone();
        self.0.lock().insert(surface.id, Known { scale, ..known });
        let bounds = WindowRect::from_global(surface.bounds, &surface.bounds);
        Ok(Some(Window { object, map, bounds, popups: Vec::new() }))
    }

    fn choose(
        &self,
        mut candidates: Vec<Candidate>,
        profile: &Profile,
        surface: &Surface,
        drawn: Option<Rect>,
        is_focused: &dyn Fn() -> bool,
    ) -> Option<Known> {
        let taken: Vec<_> = self.0.lock().values().map(|known| known.object.clone()).collect();
        let is_certain = |each: &Candidate| each.is_certainly(profile, surface, drawn);
        candidates.retain(|each| {
            is_certain(each) || each.may_be(profile, surface, drawn) && !taken.contains(&each.object)
        });
        keep_preferred(&mut candidates, is_certain);
        keep_preferred(&mut candidates, |each| each.title == surface.title);
        keep_preferred(&mut candidates, |each| !taken.contains(&each.object));
        let is_active = |each: &Candidate| each.states.contains(AtspiState::Active);
        if candidates.len() > 1 && candidates.iter().any(is_active) {
            let is_focused = is_focused();
            keep_preferred(&mut candidates, |each| is_active(each) == is_focused);
        }
        let [only] = candidates.as_slice() else {
            tracing::debug!(fitting = candidates.len(), "no single top-level object is that surface");
            return None;
        };
        Some(Known {
            object: only.object.clone(),
            anchor: only.anchor.clone(),
            scale: only.claim.scale(profile, &surface.bounds, drawn).unwrap_or(1.0),
            is_certain: is_certain(only),
        })
    }
}

fn describe(
    session: &mut Session<'_>,
    toolkit: &dyn Toolkit,
    objects: Vec<Object>,
) -> Result<Vec<Candidate>> {
    let states = session.all(objects.iter().map(Object::states))?;
    let mut shown = Vec::new();
    for (object, states) in objects.into_iter().zip(states) {
        if let Some(states) =
            states.filter(|states| states.intersects(AtspiState::Showing | AtspiState::Visible))
        {
            let anchor = toolkit.window_anchor(session, &object)?;
            shown.push(Candidate { object, anchor, states, title: String::new(), claim: Claim::default() });
        }
    }
    session.fill(&mut shown, |each| Some(each.object.name()), |each, title| each.title = title)?;
    let claims =
        claims(session, toolkit.profile(), &shown.iter().map(|each| &each.anchor).collect::<Vec<_>>())?;
    for (candidate, claim) in shown.iter_mut().zip(claims) {
        candidate.claim = claim.unwrap_or_default();
    }
    Ok(shown)
}

fn claims(session: &mut Session<'_>, profile: &Profile, anchors: &[&Object]) -> Result<Vec<Option<Claim>>> {
    let both = |anchor: &&Object| [anchor.extents(profile.coordinates), anchor.extents(CoordType::Window)];
    let answers = session.all(anchors.iter().flat_map(both))?;
    let claim = |pair: &[Option<Rect>]| {
        let within = pair[1].unwrap_or_default();
        Some(Claim { place: pair[0]?, inset: Point::new(within.x, within.y) })
    };
    Ok(answers.chunks(2).map(claim).collect())
}

impl Claim {
    /// `None` if no scale makes it the size of the surface.
    fn scale(&self, profile: &Profile, surface: &Rect, drawn: Option<Rect>) -> Option<f64> {
        // This comes first, because a frame's size may pass for a scale a little off 1.
        let with_frame = |drawn: Rect| {
            if profile.counts_own_frame {
                geometry::exact_scale(&self.place, &drawn)
            } else {
                geometry::scale_within_frame(&self.place, surface)
            }
        };
        if profile.scaling == Scaling::Fractional
            && let Some(scale) =
                drawn.and_then(with_frame).or_else(|| geometry::exact_scale(&self.place, surface))
        {
            return Some(scale);
        }
        let scale = geometry::whole_scale(&self.place, surface);
        let is_near = |claimed: f64, real: f64| (claimed - real / scale).abs() <= MAX_DECORATION;
        (is_near(self.place.width, surface.width) && is_near(self.place.height, surface.height))
            .then_some(scale)
    }

    fn is_size_of(&self, area: &Rect, scale: f64) -> bool {
        (area.width / scale - self.place.width).abs() <= 2.0
            && (area.height / scale - self.place.height).abs() <= 2.0
    }

    /// Where the app takes the surface's corner to be.
    fn corner(&self, profile: &Profile, surface: &Rect, drawn: Option<Rect>, scale: f64) -> Point {
        let excess =
            Point::new(surface.width / scale - self.place.width, surface.height / scale - self.place.height);
        if profile.coordinates == CoordType::Window {
            // The window is counted from inside a border or a shadow that goes all round it.
            return Point::new(-(excess.x / 2.0).floor(), -(excess.y / 2.0).floor());
        }
        let is_whole_surface = self.is_size_of(surface, scale);
        match drawn {
            _ if is_whole_surface => {}
            Some(drawn) if profile.counts_own_frame && self.is_size_of(&drawn, scale) => {
                return Point::new(self.place.x - drawn.x / scale, self.place.y - drawn.y / scale);
            }
            // The border is as wide at the bottom as at the sides, and the rest is the title bar.
            Some(_) if !profile.counts_own_frame => {
                let border = (excess.x / 2.0).floor();
                return Point::new(self.place.x - border, self.place.y - (excess.y - border));
            }
            _ => {}
        }
        if is_whole_surface || !profile.tells_window_inset {
            return Point::new(self.place.x, self.place.y);
        }
        Point::new(self.place.x - self.inset.x, self.place.y - self.inset.y)
    }
}

impl Candidate {
    fn is_certainly(&self, profile: &Profile, surface: &Surface, drawn: Option<Rect>) -> bool {
        if !surface.on_screen {
            return self.title == surface.title;
        }
        let Some(scale) = self.claim.scale(profile, &surface.bounds, drawn) else { return false };
        if profile.coordinates == CoordType::Window {
            return self.title == surface.title || surface.title.is_empty();
        }
        let corner = self.claim.corner(profile, &surface.bounds, drawn, scale);
        // A fractional scale is known only as exactly as the window's size tells it.
        let slack = |real: f64, size: f64| scale + 1.0 + (scale.fract().ceil() * real.abs() / size.max(1.0));
        let is_near =
            |claimed: f64, real: f64, size: f64| (claimed * scale - real).abs() <= slack(real, size);
        let Rect { x, y, width, height } = surface.bounds;
        is_near(corner.x, x, width) && is_near(corner.y, y, height)
    }

    /// An app may not know where its window is: under Wayland, or among displays of several scales.
    fn may_be(&self, profile: &Profile, surface: &Surface, drawn: Option<Rect>) -> bool {
        let Some(scale) = self.claim.scale(profile, &surface.bounds, drawn) else { return false };
        if !self.title.is_empty() && !surface.title.is_empty() {
            return self.title == surface.title;
        }
        // Under Wayland, a menu or an alert has only its size to be known by.
        drawn.is_some_and(|drawn| {
            [drawn, surface.bounds].iter().any(|area| self.claim.is_size_of(area, scale))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::surface;
    use crate::toolkit::recognize;

    fn candidate(title: &str, place: Rect, inset: Point) -> Candidate {
        let object = Object::new(":1.1", &format!("/at/{}", place.x));
        Candidate {
            anchor: object.clone(),
            object,
            states: StateSet::empty(),
            title: title.into(),
            claim: Claim { place, inset },
        }
    }

    #[test]
    fn each_toolkit_s_claim_leads_to_the_corner_of_the_surface() {
        let cases = [
            ("gtk", Rect::new(639, 287, 642, 505), Point::new(-1, -20), Rect::new(640, 307, 640, 480), 1.0),
            ("Gecko", Rect::new(639, 103, 1280, 972), Point::new(1, 20), Rect::new(639, 103, 1280, 972), 1.0),
            ("Gecko", Rect::new(0, 10, 959, 527), Point::new(0, 10), Rect::new(1, 20, 1918, 1054), 2.0),
            ("Chromium", Rect::new(100, 50, 900, 600), Point::new(0, 0), Rect::new(150, 75, 1350, 900), 1.5),
            ("Qt", Rect::new(100, 100, 300, 400), Point::new(0, -100), Rect::new(125, 125, 375, 500), 1.25),
        ];
        for (toolkit, place, inset, bounds, scale) in cases {
            let known = KnownWindows::default().choose(
                vec![candidate("", place, inset)],
                recognize(toolkit, "").profile(),
                &surface(bounds),
                None,
                &|| true,
            );
            assert_eq!(known.map(|known| (known.is_certain, known.scale)), Some((true, scale)), "{toolkit}");
        }
    }

    #[test]
    fn under_wayland_a_shadow_or_a_title_bar_of_the_app_s_own_moves_the_corner() {
        for (toolkit, claimed, real, drawn, corner) in [
            ("gtk", (692, 569), (640, 517), Rect::new(-26, -23, 692, 569), Point::new(26, 23)),
            ("Qt", (700, 500), (702, 540), Rect::new(-10, -10, 722, 560), Point::new(-1, -39)),
            ("Chromium", (945, 1060), (921, 1035), Rect::new(-12, -10, 945, 1060), Point::new(12, 10)),
            ("Qt", (220, 600), (222, 640), Rect::new(-10, -10, 242, 660), Point::new(-1, -39)),
            ("Gecko", (1280, 768), (1280, 768), Rect::new(0, 0, 1280, 768), Point::new(0, 0)),
        ] {
            let claim = Claim { place: Rect::new(0, 0, claimed.0, claimed.1), inset: Point::default() };
            let (profile, surface) = (recognize(toolkit, "").profile(), Rect::new(300, 200, real.0, real.1));
            assert_eq!(claim.scale(profile, &surface, Some(drawn)), Some(1.0), "{toolkit}");
            assert_eq!(claim.corner(profile, &surface, Some(drawn), 1.0), corner, "{toolkit}");
        }
    }

    #[test]
    fn a_window_that_does_not_know_its_place_is_matched_by_its_title_and_size() {
        let is_certain = |titles: &[&str]| {
            let at_corner = |title: &&str| candidate(title, Rect::new(0, 0, 300, 400), Point::default());
            let (profile, surface) = (recognize("Qt", "").profile(), surface(Rect::new(500, 500, 300, 400)));
            let candidates = titles.iter().map(at_corner).collect();
            KnownWindows::default()
                .choose(candidates, profile, &surface, None, &|| true)
                .map(|known| known.is_certain)
        };
        assert_eq!(is_certain(&["Other", "Notes"]), Some(false));
        assert_eq!([is_certain(&["Other"]), is_certain(&["Notes", "Notes"])], [None, None]);
    }
}
