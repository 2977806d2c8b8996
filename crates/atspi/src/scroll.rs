//! Bringing an element into view with its scroll bars, for the toolkits that cannot be asked to.
//! The wheel would not do: over a slider or a combo box it changes the value.

use deskhand_core::platform::Outcome;
use deskhand_protocol::{Rect, Result, Role};

use super::app::{Session, Toolkit};
use super::atspi::{Object, Origin};
use super::roles::Bits;
use super::walk::MAX_DEPTH;

const MAX_PAGES: usize = 5_000;

struct Bar {
    object: Object,
    vertical: bool,
}

pub fn reveal(session: &mut Session<'_>, origin: Origin, target: &Object) -> Result<Outcome> {
    let Some((view, bars)) = scroller(session, origin, target)? else { return Ok(Outcome::Declined) };
    let mut moves = || bars.iter().try_for_each(|bar| bar.reveal(session, origin, target, view));
    Ok(moves().map_or(Outcome::Uncertain, |()| Outcome::Done))
}

/// The place and the bars, the vertical one first, of the nearest ancestor that has any.
fn scroller(session: &mut Session<'_>, origin: Origin, target: &Object) -> Result<Option<(Rect, Vec<Bar>)>> {
    let mut ancestor = target.clone();
    for _ in 0..MAX_DEPTH {
        let Some(parent) = session.one(ancestor.parent())? else { break };
        ancestor = parent;
        if session.one(ancestor.bits())?.is_none_or(|bits| bits.contains(Bits::MANAGES_DESCENDANTS)) {
            continue;
        }
        let mut bars = bars_of(session, origin, &ancestor)?;
        bars.sort_by_key(|bar| !bar.vertical);
        if !bars.is_empty() {
            return Ok(session.one(ancestor.extents(origin))?.map(|view| (view, bars)));
        }
    }
    Ok(None)
}

fn bars_of(session: &mut Session<'_>, origin: Origin, area: &Object) -> Result<Vec<Bar>> {
    let toolkit = session.app.toolkit;
    let mut near = session.one(area.children())?.unwrap_or_default();
    if toolkit == Toolkit::Qt {
        // Each bar lies in a wrapper.
        near = session.all(near.iter().map(|each| each.child(0)))?.into_iter().flatten().collect();
    }
    let kinds = session.all(near.iter().map(Object::kind))?;
    let mut bars = Vec::new();
    for (bar, _) in near
        .into_iter()
        .zip(kinds)
        .filter(|(_, kind)| kind.is_some_and(|kind| kind.role() == Role::ScrollBar))
    {
        let Some(place) = session.one(bar.extents(origin))?.filter(|place| !place.is_empty()) else {
            continue;
        };
        // In GTK 4 the value belongs to a range inside the bar.
        let object = if toolkit == Toolkit::Gtk4 { session.one(bar.child(0))? } else { Some(bar) };
        bars.extend(object.map(|object| Bar { object, vertical: place.height > place.width }));
    }
    Ok(bars)
}

impl Bar {
    fn reveal(&self, session: &mut Session<'_>, origin: Origin, target: &Object, view: Rect) -> Result<()> {
        let span = |rect: Rect| if self.vertical { (rect.y, rect.height) } else { (rect.x, rect.width) };
        let (view_start, view_size) = span(view);
        let place = |session: &mut Session<'_>| Ok(session.one(target.extents(origin))?.map(span));
        let Some((start, size)) = self.search(session, view_size, place)? else { return Ok(()) };
        if start >= view_start && start + size <= view_start + view_size {
            return Ok(());
        }
        let now = session.one(self.object.number())?.unwrap_or(0.0);
        let distance = start - view_start - (view_size - size).max(0.0) / 2.0;
        let mut unit = 1.0;
        if session.app.toolkit == Toolkit::Qt {
            // Its bars may count rows, not pixels.
            session.change(self.object.set_number(now + distance.signum()))?;
            unit = place(session)?.map_or(1.0, |(moved, _)| (moved - start).abs().max(1.0));
        }
        session.change(self.object.set_number((now + distance / unit).round().max(0.0))).map(drop)
    }

    /// GTK 3 tells no place for what is out of view, so it is looked for a page at a time.
    fn search(
        &self,
        session: &mut Session<'_>,
        page: f64,
        place: impl Fn(&mut Session<'_>) -> Result<Option<(f64, f64)>>,
    ) -> Result<Option<(f64, f64)>> {
        if let Some(found) = place(session)? {
            return Ok(Some(found));
        }
        let [Some(was), Some(most)] = session.all([self.object.number(), self.object.most()])?[..] else {
            return Ok(None);
        };
        let step = page * 0.8;
        for value in (0..MAX_PAGES).map(|count| count as f64 * step).take_while(|value| *value < most + step)
        {
            session.change(self.object.set_number(value.min(most)))?;
            if let Some(found) = place(session)? {
                return Ok(Some(found));
            }
        }
        session.change(self.object.set_number(was)).map(|_| None)
    }
}
