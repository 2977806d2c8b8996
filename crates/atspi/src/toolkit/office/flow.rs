//! The paragraphs of a Writer document. Its children are only those in view, but each paragraph names
//! the one before it and the one after it.

use std::collections::HashSet;

use deskhand_core::platform::Scope;
use deskhand_protocol::Result;

use crate::bus::{Object, Query, Session};
use crate::item::Item;
use crate::toolkit::contract::Children;
use crate::vocabulary::AtspiRole;

/// How deep in tables, frames and their cells a paragraph is looked for.
const MAX_NESTING: usize = 4;

pub fn children(session: &mut Session<'_>, document: &Item, scope: Scope) -> Result<Children> {
    let in_view = session.one(document.object.children())?.unwrap_or_default();
    let body = body_of(session, &in_view)?;
    let first = paragraph_in(session, body.first(), <[Object]>::first)?;
    let last = paragraph_in(session, body.last(), <[Object]>::last)?;

    let room = if scope.off_screen { scope.max_nodes / 2 } else { 0 };
    let mut met: HashSet<_> = in_view.iter().cloned().collect();
    let (mut before, has_more_before) = follow(session, first, Object::previous_in_flow, room, &mut met)?;
    let (after, has_more_after) = follow(session, last, Object::next_in_flow, room, &mut met)?;
    before.reverse();

    let item = |object| Item::new(object, document.inner_context());
    // These claim to be showing, in a corner of the view.
    let away = |object| Item { off_screen: true, ..item(object) };
    let items =
        before.into_iter().map(away).chain(in_view.into_iter().map(item)).chain(after.into_iter().map(away));
    Ok(Children { items: items.collect(), partial: has_more_before || has_more_after || body.is_empty() })
}

/// The children that are part of the running text. Headers, footnotes and frames have flows of their own.
fn body_of(session: &mut Session<'_>, children: &[Object]) -> Result<Vec<Object>> {
    use AtspiRole::{Heading, Paragraph, Table};
    let roles = session.all(children.iter().map(Object::role))?;
    let body = children
        .iter()
        .zip(roles)
        .filter(|(_, role)| role.is_some_and(|role| matches!(role.named(), Heading | Paragraph | Table)));
    Ok(body.map(|(child, _)| child.clone()).collect())
}

/// The object itself if it is a paragraph, or else the paragraph at one end of it.
fn paragraph_in(
    session: &mut Session<'_>,
    object: Option<&Object>,
    end: fn(&[Object]) -> Option<&Object>,
) -> Result<Option<Object>> {
    let mut next = object.cloned();
    for _ in 0..MAX_NESTING {
        let Some(object) = next else { break };
        let role = session.one(object.role())?.unwrap_or_default().named();
        if matches!(role, AtspiRole::Heading | AtspiRole::Paragraph) {
            return Ok(Some(object));
        }
        next = end(&session.one(object.children())?.unwrap_or_default()).cloned();
    }
    Ok(None)
}

/// Up to `room` paragraphs from one onwards, and whether there are more. It leaves half of the time that
/// it has for reading them.
fn follow(
    session: &mut Session<'_>,
    start: Option<Object>,
    step: fn(&Object) -> Query<Object>,
    room: usize,
    met: &mut HashSet<Object>,
) -> Result<(Vec<Object>, bool)> {
    let reserve = session.budget.remaining() / 2;
    let (mut found, mut current) = (Vec::new(), start);
    while let Some(paragraph) = current {
        current = session.one(step(&paragraph))?.filter(|next| met.insert(next.clone()));
        if current.is_some() && (found.len() >= room || session.budget.remaining() < reserve) {
            return Ok((found, true));
        }
        found.extend(current.clone());
    }
    Ok((found, false))
}
