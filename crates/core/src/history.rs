//! What has lately happened on the desktop, which later actions must allow for.

use std::collections::HashMap;
use std::time::{Instant, SystemTime};

use deskhand_protocol::{Point, Rect, WindowId};
use parking_lot::Mutex;

use crate::platform::Scene;
use crate::timing::delay;

/// What Deskhand's own input has lately done, and apps may still be reacting to.
#[derive(Default)]
pub(crate) struct RecentInput {
    /// The points that the pointer has left, and when.
    points: Mutex<Vec<(Point, SystemTime)>>,
    last_text: Mutex<Option<Instant>>,
}

impl RecentInput {
    pub fn note_pointer_left(&self, point: Point, now: SystemTime) {
        let mut points = self.points.lock();
        points.retain(|(_, left)| *left + delay::HOVER_FADING > now);
        points.push((point, now));
    }

    /// The points at which a hover effect may still have been fading at that time.
    pub fn fading_hovers(&self, time: SystemTime) -> Vec<Point> {
        let points = self.points.lock();
        points.iter().filter(|(_, left)| *left + delay::HOVER_FADING > time).map(|(at, _)| *at).collect()
    }

    pub fn note_text(&self, now: Instant) {
        *self.last_text.lock() = Some(now);
    }

    /// When text last went into a field.
    pub fn last_text(&self) -> Option<Instant> {
        *self.last_text.lock()
    }
}

/// The windows that draw by themselves.
#[derive(Default)]
pub(crate) struct AnimatedWindows(Mutex<HashMap<WindowId, Animation>>);

struct Animation {
    last_seen: Instant,
    /// The part of the desktop in which it plays, once that is known.
    area: Option<Rect>,
}

impl AnimatedWindows {
    pub fn last_seen(&self, window: WindowId) -> Option<Instant> {
        self.0.lock().get(&window).map(|animation| animation.last_seen)
    }

    pub fn area(&self, window: WindowId) -> Option<Rect> {
        self.0.lock().get(&window)?.area
    }

    /// An area that touches the known one adds to it. Any other means that the animation has moved.
    pub fn note_area(&self, window: WindowId, area: Rect) {
        if let Some(animation) = self.0.lock().get_mut(&window) {
            let known = animation.area.filter(|known| known.intersection(&area).is_some());
            animation.area = Some(known.map_or(area, |known| known.union(&area)));
        }
    }

    /// Also forgets the windows that have closed.
    pub fn note_animated(&self, window: WindowId, scene: &Scene, now: Instant) {
        let mut animated = self.0.lock();
        animated.retain(|id, _| scene.surface(*id).is_some());
        animated.entry(window).or_insert(Animation { last_seen: now, area: None }).last_seen = now;
    }

    pub fn note_still(&self, window: WindowId) {
        self.0.lock().remove(&window);
    }
}
