//! What lies at a point in a frame, judged by places alone. It is for a browser whose own hit test gets no
//! further than the frame, and it takes anything that overlaps the target for a cover.

use deskhand_core::platform::Hit;
use deskhand_protocol::{Result, Role};

use super::identify;
use crate::bus::Object;
use crate::geometry::{WindowPoint, WindowRect};
use crate::item::{Item, Target};
use crate::reader::Reader;

/// Of a link's characters, so many are looked at.
const MOST_CHARACTERS: i32 = 200;

/// `line` is the target's object and those that enclose it, out to the frame's document.
pub fn hit(reader: &mut Reader<'_>, target: &Target, line: &[Object], point: WindowPoint) -> Result<Hit> {
    let item = |object: &Object| Item::new(object.clone(), target.context);
    let mut enclosing: Vec<_> = line.iter().map(item).collect();
    identify::places(reader, &mut enclosing.iter_mut().collect::<Vec<_>>())?;
    let mut places = enclosing.iter().filter_map(|each| each.bounds).filter(|place| !place.is_empty());
    if !places.all(|place| place.contains(point)) {
        return Ok(Hit::Behind);
    }
    let lists = reader.session.all(line.iter().map(Object::children))?;
    let mut parts = Vec::new();
    for (depth, (parent, list)) in enclosing.iter().zip(lists).enumerate() {
        let mut others: Vec<_> =
            list.iter().flatten().filter(|each| !line.contains(each)).map(item).collect();
        identify::places(reader, &mut others.iter_mut().collect::<Vec<_>>())?;
        // What fills all of its parent, and comes first, is a background.
        let is_first = |each: &Item| list.iter().flatten().next() == Some(&each.object);
        let fills = |place: WindowRect| parent.bounds.is_some_and(|whole| place.0.encloses(&whole.0));
        others.retain(|each| {
            each.bounds.is_some_and(|at| at.contains(point) && !(fills(at) && is_first(each)))
        });
        identify::states_and_roles(reader, &mut others.iter_mut().collect::<Vec<_>>())?;
        match others.last() {
            Some(_) if depth == 0 => parts = others,
            Some(cover) => return Ok(Hit::Other(vec![cover.role()])),
            None => {}
        }
    }
    identify::states_and_roles(reader, &mut [&mut enclosing[0]])?;
    let is_text = parts.iter().all(|part| part.role() == Role::Text);
    if enclosing[0].role() == Role::Link && is_text && !is_on_words(reader, target, point)? {
        return Ok(Hit::Behind);
    }
    Ok(if parts.iter().any(|part| part.role().is_control()) { Hit::Probable } else { Hit::Target })
}

/// The bounds of a link that wraps over lines are mostly not the link. One without words of its own fills them.
fn is_on_words(reader: &mut Reader<'_>, target: &Target, point: WindowPoint) -> Result<bool> {
    let (map, object) = (reader.window.map, &target.object);
    let text = reader.session.one(object.text(0, MOST_CHARACTERS))?.unwrap_or_default();
    if !super::text::has_words(&text) {
        return Ok(true);
    }
    let characters = (0..text.chars().count() as i32).map(|at| object.text_extents(at, at + 1, map.asked_in));
    let claims = reader.session.all(characters)?;
    let units = target.context.units(&map);
    Ok(claims.into_iter().flatten().any(|claim| map.to_window(claim, units).contains(point)))
}
