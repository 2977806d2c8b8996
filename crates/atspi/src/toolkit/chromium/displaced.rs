//! Chromium describes anew the object that a hit test finds. If that object is scaled or rotated by CSS in
//! something that is scrolled, the transform is then applied to the scroll offset too, and the object is
//! *displaced*: it claims a place that may be far from its own. The hit test's answer is lost with it, since
//! Chromium gives an object only for a point within its claim.
//!
//! So the object whose claim jumps during a hit test is the one that was found, and the jump is its error.

use std::collections::HashMap;
use std::time::Instant;

use deskhand_protocol::{Point, Rect};

use crate::bus::Object;
use crate::timing::HIT_MEMORY;

/// The errors of more objects than this are forgotten. Most are of pages that have closed.
const MOST_ERRORS: usize = 256;
/// Points that are this near, in the app's units, count as one.
const SAME_POINT: f64 = 3.0;

/// An object near a hit test's target, with its claims before and after that test.
pub struct Claims {
    pub object: Object,
    pub before: Rect,
    pub after: Rect,
}

#[derive(Default)]
pub struct Displaced {
    /// What to add to each object's claim.
    errors: HashMap<Object, Point>,
    /// An object jumps only once for each scroll offset, so a second test at a point goes by the first.
    jumps: Vec<Jump>,
}

struct Jump {
    object: Object,
    claim: Rect,
    point: Point,
    /// What Chromium guessed in the object's stead. Whatever comes over the object changes that.
    guess: Option<Object>,
    time: Instant,
}

impl Displaced {
    pub fn contains(&self, object: &Object) -> bool {
        self.errors.contains_key(object)
    }

    pub fn true_place(&self, object: &Object, claim: Rect) -> Rect {
        self.errors.get(object).map_or(claim, |error| claim.translate(error.x, error.y))
    }

    /// The object at a point for which Chromium has answered with `guess`. `unknown` stands in when a displaced
    /// object may lie there, and nothing tells whether it does.
    pub fn judge(
        &mut self,
        (point, now): (Point, Instant),
        near: &[Claims],
        guess: Option<Object>,
        unknown: &Object,
    ) -> Option<Object> {
        self.jumps.retain(|jump| now.duration_since(jump.time) < HIT_MEMORY);
        let moved: Vec<_> = near.iter().filter(|each| each.before != each.after).collect();
        if let [Claims { object, before, after }] = moved[..]
            && let place = self.true_place(object, *before)
            && place.contains(point)
            && (before.width - after.width).abs().max((before.height - after.height).abs()) <= SAME_POINT
        {
            if self.errors.len() >= MOST_ERRORS {
                self.errors.clear();
            }
            self.errors.insert(object.clone(), Point::new(place.x - after.x, place.y - after.y));
            self.jumps.push(Jump { object: object.clone(), claim: *after, point, guess, time: now });
            return Some(object.clone());
        }
        let may_lie_there = |each: &&Claims| {
            !each.after.contains(point) && self.true_place(&each.object, each.after).contains(point)
        };
        if !near.iter().any(|each| may_lie_there(&each)) {
            return guess;
        }
        let is_repeated = |jump: &&Jump| {
            (jump.point.x - point.x).abs().max((jump.point.y - point.y).abs()) <= SAME_POINT
                && jump.guess == guess
                && near.iter().any(|each| each.object == jump.object && each.after == jump.claim)
        };
        Some(self.jumps.iter().rfind(is_repeated).map_or(unknown, |jump| &jump.object).clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_object_that_jumps_was_hit_and_only_that_point_stays_known_for_a_moment() {
        let [field, page, cover] = ["/field", "/page", "/cover"].map(|path| Object::new(":1", path));
        let (place, claim) = (Rect::new(100, 100, 80, 20), Rect::new(100, -500, 80, 20));
        let (mut displaced, start) = (Displaced::default(), Instant::now());
        let mut judge = |x, time, before, guess: &Object| {
            let near = [Claims { object: field.clone(), before, after: claim }];
            displaced.judge((Point::new(x, 110), time), &near, Some(guess.clone()), &page).unwrap()
        };
        assert!(judge(140, start, place, &page) == field);
        assert!(judge(141, start, claim, &page) == field);
        assert!(judge(141, start, claim, &cover) != field);
        assert!(judge(110, start, claim, &page) == page);
        assert!(judge(300, start, claim, &cover) == cover);
        assert!(judge(140, start + HIT_MEMORY, claim, &page) == page);
        assert_eq!(displaced.true_place(&field, claim), place);
    }
}
