//! Chromium's pages. They live in other processes, so what it tells of them may lag behind.

use std::time::Duration;

use deskhand_protocol::{Code, Point, Result, Role};

use super::app::Session;
use super::atspi::Object;
use super::roles::{Bits, Kind};
use super::walk::MAX_DEPTH;

/// How long the page may take to correct Chromium's first guess at what lies at a point, and how
/// long an element is given to come out from under something.
const GUESS: Duration = Duration::from_millis(25);
const COVER: Duration = Duration::from_millis(200);
const LOADING: Duration = Duration::from_millis(1_200);

/// Polls for a while. `None` when the time passes without an answer.
fn within<T>(
    session: &mut Session<'_>,
    time: Duration,
    mut ask: impl FnMut(&mut Session<'_>) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let budget = session.budget;
    match budget.at_most(time).poll(|| ask(session)) {
        Err(error) if error.code == Code::TimedOut => budget.check().map(|()| None),
        result => result.map(Some),
    }
}

/// Chromium builds no tree until it is asked what only an assistive tool would ask.
pub fn wake(session: &mut Session<'_>, window: &Object) -> Result<()> {
    if session.one(window.child(0))?.is_none() {
        session.one(window.attributes())?;
        within(session, LOADING, |session| {
            let Some(page) = session.one(window.embedded())? else { return Ok(None) };
            session.one(page.child(0))
        })?;
    }
    Ok(())
}

/// Waits while the window's page loads. A page that never finishes is waited for once.
pub fn await_page(session: &mut Session<'_>, window: &Object) -> Result<()> {
    let mut page = None;
    let loaded = within(session, LOADING, |session| {
        page = session.one(window.embedded())?;
        let Some(page) = page.as_ref().filter(|page| session.app.endless.lock().as_ref() != Some(page))
        else {
            return Ok(Some(()));
        };
        Ok(session.one(page.bits())?.filter(|bits| !bits.contains(Bits::BUSY)).map(drop))
    })?;
    if loaded.is_none() {
        *session.app.endless.lock() = page;
    }
    Ok(())
}

/// Of `count` children, those that are showing and the few at each end, where a pinned header or banner lies.
pub fn children_near_view(
    session: &mut Session<'_>,
    parent: &Object,
    count: i32,
) -> Result<Option<Vec<Object>>> {
    const ENDS: i32 = 3;
    let Some(mut showing) = session.one(parent.showing(false))? else { return Ok(None) };
    let ends = session.all((0..ENDS).chain(count - ENDS..count).map(|index| parent.child(index)))?;
    showing.retain(|child| !ends.iter().flatten().any(|end| end == child));
    let (first, last) = ends.split_at(ENDS as usize);
    Ok(Some(first.iter().flatten().chain(&showing).chain(last.iter().flatten()).cloned().collect()))
}

/// Whether another part of the page, such as a pinned header, lies over an element at a point.
pub fn is_covered(session: &mut Session<'_>, target: &Object, point: Point) -> Result<bool> {
    let mut line = Vec::new();
    let mut next = Some(target.clone());
    let document = loop {
        let Some(object) = next.filter(|_| line.len() < MAX_DEPTH) else { return Ok(false) };
        line.push(object.clone());
        if session.one(object.kind())?.is_some_and(|kind| kind.role() == Role::Document) {
            break object;
        }
        next = session.one(object.parent())?;
    };
    let is_clear = |session: &mut Session<'_>| {
        let hit = session.one(document.child_at(point))?;
        leads_to(session, hit, &line)
    };
    if within(session, GUESS, |session| Ok((!is_clear(session)?).then_some(())))?.is_none() {
        return Ok(false);
    }
    Ok(within(session, COVER, |session| Ok(is_clear(session)?.then_some(())))?.is_none())
}

/// Whether a click on `hit` is as good as one on the first of `line`, which goes on with its
/// ancestors: it is part of that element, or a label, or mere text beside it.
fn leads_to(session: &mut Session<'_>, mut hit: Option<Object>, line: &[Object]) -> Result<bool> {
    let mut only_text = true;
    for _ in 0..MAX_DEPTH {
        let Some(object) = hit else { break };
        if let Some(height) = line.iter().position(|each| *each == object) {
            return Ok(height == 0 || only_text);
        }
        match session.one(object.kind())? {
            Some(Kind::LABEL) => return Ok(true),
            kind => only_text &= kind.is_some_and(|kind| kind.role() == Role::Text),
        }
        hit = session.one(object.parent())?;
    }
    Ok(only_text)
}
