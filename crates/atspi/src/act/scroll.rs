//! Bringing an element into view with its scroll bars, for the toolkits that cannot be asked to.
//! The wheel would not do, because over a slider or a combo box it changes the value.

use deskhand_core::platform::Outcome;
use deskhand_protocol::{Error, Rect, Result, Role};

use super::outcome::after_start;
use crate::bus::Object;
use crate::reader::Reader;
use crate::toolkit::ScrollBars;
use crate::vocabulary::AtspiState;

const MAX_PAGES: usize = 5_000;
/// Pages of a search overlap, so that no row can fall between two.
const PAGE_STEP: f64 = 0.8;

/// Places here are the app's own claims, because its scroll bars count in the same units.
struct Bar {
    object: Object,
    axis: Axis,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Axis {
    Vertical,
    Horizontal,
}

/// A rectangle along one axis.
#[derive(Clone, Copy)]
struct Span {
    start: f64,
    size: f64,
}

impl Axis {
    fn span(self, rect: Rect) -> Span {
        match self {
            Self::Vertical => Span { start: rect.y, size: rect.height },
            Self::Horizontal => Span { start: rect.x, size: rect.width },
        }
    }
}

/// Scrolls each area around the target, the innermost first.
pub fn reveal(reader: &mut Reader<'_>, target: &Object) -> Result<Outcome> {
    if reader.profile().scroll_bars == ScrollBars::Immovable {
        return Ok(Outcome::Declined);
    }
    let areas = scrolling_areas(reader, target)?;
    if areas.is_empty() {
        return Ok(Outcome::Declined);
    }
    let mut scroll = || {
        for (area, bars) in &areas {
            let Some(view) = reader.session.one(area.extents(reader.window.map.asked_in))? else { continue };
            bars.iter().try_for_each(|bar| bar.reveal(reader, target, bar.axis.span(view)))?;
        }
        Ok(())
    };
    Ok(after_start(scroll()))
}

/// The ancestors that have scroll bars, each with the vertical one first.
fn scrolling_areas(reader: &mut Reader<'_>, target: &Object) -> Result<Vec<(Object, Vec<Bar>)>> {
    let line = reader.session.ancestry(target, &reader.window.object)?;
    let states = reader.session.all(line.iter().map(Object::states))?;
    let mut areas = Vec::new();
    for (ancestor, states) in line.into_iter().zip(states).skip(1) {
        if states.is_none_or(|states| states.contains(AtspiState::ManagesDescendants)) {
            continue;
        }
        let mut bars = bars_of(reader, &ancestor)?;
        bars.sort_by_key(|bar| bar.axis);
        if !bars.is_empty() {
            areas.push((ancestor, bars));
        }
    }
    Ok(areas)
}

fn bars_of(reader: &mut Reader<'_>, area: &Object) -> Result<Vec<Bar>> {
    let (style, coordinates) = (reader.profile().scroll_bars, reader.window.map.asked_in);
    let session = &mut reader.session;
    let mut near = session.one(area.children())?.unwrap_or_default();
    if style == ScrollBars::WrappedWithOwnUnit {
        near = session.all(near.iter().map(|each| each.child(0)))?.into_iter().flatten().collect();
    }
    let roles = session.all(near.iter().map(Object::role))?;
    let mut bars = Vec::new();
    for (bar, role) in near.into_iter().zip(roles) {
        if role.unwrap_or_default().role() != Role::ScrollBar {
            continue;
        }
        let Some(place) = session.one(bar.extents(coordinates))?.filter(|place| !place.is_empty()) else {
            continue;
        };
        let object = if style == ScrollBars::WithInnerRange { session.one(bar.child(0))? } else { Some(bar) };
        let axis = if place.height > place.width { Axis::Vertical } else { Axis::Horizontal };
        bars.extend(object.map(|object| Bar { object, axis }));
    }
    Ok(bars)
}

impl Bar {
    fn reveal(&self, reader: &mut Reader<'_>, target: &Object, view: Span) -> Result<()> {
        let Some(place) = self.search(reader, target, view.size)? else { return Ok(()) };
        if place.start >= view.start && place.start + place.size <= view.start + view.size {
            return Ok(());
        }
        let now = reader.session.one(self.object.number())?.unwrap_or(0.0);
        let distance = place.start - view.start - (view.size - place.size).max(0.0) / 2.0;
        let mut unit = 1.0;
        if reader.profile().scroll_bars == ScrollBars::WrappedWithOwnUnit {
            self.set(reader, now + distance.signum())?;
            unit =
                self.place(reader, target)?.map_or(1.0, |moved| (moved.start - place.start).abs().max(1.0));
        }
        self.set(reader, (now + distance / unit).round().max(0.0))
    }

    /// A toolkit may tell no place for what is out of view, which is then looked for a page at a time.
    fn search(&self, reader: &mut Reader<'_>, target: &Object, page: f64) -> Result<Option<Span>> {
        if let Some(found) = self.place(reader, target)? {
            return Ok(Some(found));
        }
        let [Some(was), Some(most)] = reader.session.all([self.object.number(), self.object.most()])?[..]
        else {
            return Ok(None);
        };
        let step = page * PAGE_STEP;
        for value in (0..MAX_PAGES).map(|count| count as f64 * step).take_while(|value| *value < most + step)
        {
            self.set(reader, value.min(most))?;
            if let Some(found) = self.place(reader, target)? {
                return Ok(Some(found));
            }
        }
        self.set(reader, was).map(|()| None)
    }

    fn place(&self, reader: &mut Reader<'_>, target: &Object) -> Result<Option<Span>> {
        Ok(reader.session.one(target.extents(reader.window.map.asked_in))?.map(|claim| self.axis.span(claim)))
    }

    /// It fails, and sends nothing, once the budget has ended.
    fn set(&self, reader: &mut Reader<'_>, value: f64) -> Result<()> {
        match reader.session.change(self.object.set_number(value))? {
            Outcome::Uncertain => Err(Error::failed("A scroll bar did not answer.")),
            _ => Ok(()),
        }
    }
}
