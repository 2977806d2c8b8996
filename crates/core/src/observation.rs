//! Observations and their owners. An observation permits one action, by its owner, while nothing
//! else has changed the desktop.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use deskhand_protocol::{Point, Stale, WindowId};

use crate::elements::{Elements, Refs};
use crate::image::Geometry;
use crate::platform::{Display, Frame, Surface, SurfaceKind};

/// How many dead observations an owner is still told the true reason for.
const REMEMBERED: usize = 64;

/// What kind of observation to make. A receipt repeats the recipe of the observation that was spent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recipe {
    /// The exact window of an `observe`. A `screenshot` has none: it shows whatever is in front.
    pub window: Option<WindowId>,
    pub elements: bool,
    pub max_elements: Option<usize>,
    pub marks: bool,
}

impl Recipe {
    pub const SCREENSHOT: Self = Self { window: None, elements: false, max_elements: None, marks: false };
}

/// What the service saw, and all that it is bound to.
#[derive(Debug)]
pub(crate) struct Observation {
    pub id: String,
    pub at: SystemTime,
    pub epoch: u64,
    pub recipe: Recipe,
    pub window: Surface,
    /// Front to back.
    pub family: Vec<Member>,
    pub focused: Option<WindowId>,
    pub grabbed: bool,
    pub displays: Vec<Display>,
    pub geometry: Geometry,
    pub elements: Option<Elements>,
    /// Whether elements were asked for, and the app did not give them in time.
    pub unread: bool,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub surface: Surface,
    /// Absent when it is off screen or excluded from screenshots.
    pub frame: Option<Frame>,
}

impl Observation {
    pub fn member(&self, id: WindowId) -> Option<&Member> {
        self.family.iter().find(|member| member.surface.id == id)
    }

    /// Whether the family had the keyboard focus.
    pub fn had_focus(&self) -> bool {
        self.focused.is_some_and(|id| self.member(id).is_some())
    }

    /// Whether a point lies in the image, or on a menu bar, which is listed but not pictured.
    pub fn shows(&self, point: Point) -> bool {
        self.geometry.rect.contains(point)
            || self.members_at(point).any(|member| member.surface.kind == SurfaceKind::MenuBar)
    }

    /// The members that lie under a point, front to back.
    pub fn members_at(&self, point: Point) -> impl Iterator<Item = &Member> {
        self.family.iter().filter(move |member| member.surface.bounds.contains(point))
    }
}

/// One owner's observations.
#[derive(Default)]
pub(crate) struct ObservationStore {
    /// The newest observation, kept after it is spent so that a receipt can differ from it.
    latest: Option<Arc<Observation>>,
    spent: bool,
    /// Whether an action without an id binds to `latest`.
    pub bound: bool,
    past: VecDeque<(String, Stale, Recipe)>,
    pub refs: Refs,
    /// The last unzoomed image's window and geometry, to which a `region` refers.
    pub unzoomed: Option<(Surface, Geometry)>,
}

impl ObservationStore {
    pub fn latest(&self) -> Option<Arc<Observation>> {
        self.latest.clone()
    }

    pub fn record(&mut self, seen: Arc<Observation>, bound: bool) {
        if let Some(old) = self.latest.replace(seen) {
            self.past.truncate(REMEMBERED - 1);
            self.past.push_front((
                old.id.clone(),
                if self.spent { Stale::Spent } else { Stale::Superseded },
                old.recipe,
            ));
        }
        (self.spent, self.bound) = (false, bound);
    }

    /// The observation that an action would spend.
    pub fn find(&self, id: Option<&str>) -> Result<Arc<Observation>, Stale> {
        let latest = self.latest.as_ref().filter(|seen| id.map_or(self.bound, |id| id == seen.id));
        match (latest, id) {
            (Some(seen), _) if !self.spent => Ok(seen.clone()),
            (_, None) => Err(Stale::Unbound),
            (Some(_), _) => Err(Stale::Spent),
            (None, Some(id)) => {
                Err(self.past.iter().find(|old| old.0 == id).map_or(Stale::Unknown, |old| old.1))
            }
        }
    }

    /// Spends an observation. It is checked only afterwards: there is one try, whatever the outcome.
    pub fn spend(&mut self, id: Option<&str>) -> Result<Arc<Observation>, Stale> {
        let seen = self.find(id)?;
        self.spent = true;
        Ok(seen)
    }

    pub fn recipe_of(&self, id: &str) -> Option<Recipe> {
        let latest = self.latest.iter().find(|seen| seen.id == id).map(|seen| seen.recipe);
        latest.or_else(|| self.past.iter().find(|old| old.0 == id).map(|old| old.2))
    }

    #[cfg(test)]
    pub fn age(&mut self, time: Duration) {
        self.latest.iter_mut().filter_map(Arc::get_mut).for_each(|seen| seen.at -= time);
    }

    /// Whether an action could still come for the newest observation.
    pub fn is_live(&self, ttl: Duration) -> bool {
        self.latest.as_ref().is_some_and(|seen| !self.spent && seen.at.elapsed().is_ok_and(|age| age <= ttl))
    }
}
