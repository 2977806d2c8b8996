//! What a dialect remembers from one call to the next.

use deskhand_protocol::{Point, Reply, Request, Size};

/// What some actions leave unsaid. Points are pixels of the image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Context {
    /// The size of the latest full image.
    pub image: Option<Size>,
    /// The middle of the window in it.
    pub middle: Option<Point>,
    /// Where the last action left the pointer.
    pub pointer: Option<Point>,
}

impl Context {
    /// Takes note of a finished request.
    pub fn learn(&mut self, request: &Request, reply: &Reply) {
        if let (Request::Computer(call), None) = (request, &reply.error) {
            let last = call.action.steps().iter().flat_map(|step| step.places()).last();
            self.pointer = last.map_or(self.pointer, |at| at.x.zip(at.y).map(|(x, y)| Point { x, y }));
        }
        // No action binds to what `observe` returns.
        if matches!(request, Request::Observe(_)) {
            return;
        }
        let Some(seen) = &reply.observation else { return };
        let (size, screen) = (seen.capture_geometry.capture_pixels, seen.capture_geometry.global_point_rect);
        let scale = f64::from(size.width) / screen.width;
        let middle = seen.window.bounds.intersection(&screen).map(|visible| visible.center());
        self.middle = middle.map(|at| Point::new((at.x - screen.x) * scale, (at.y - screen.y) * scale));
        self.image = Some(size);
    }
}
