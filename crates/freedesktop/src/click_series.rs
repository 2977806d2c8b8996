//! Keeps a double click, a triple click or a drag apart from the clicks around it.
//!
//! Neither X11 nor Wayland counts clicks, so each toolkit does, by their times. A double click soon after another
//! click would be a triple one, and GTK 4.8 does not count it at all if that click was elsewhere.
//! A drag soon after a click would begin with a double click.

use std::time::{Duration, Instant};

use deskhand_core::platform::{Event, InputRun};
use deskhand_protocol::{Button, Point, WindowId};

use crate::timing;

/// Presses that are further apart than this many pixels start a new series in every toolkit.
const NEAR: f64 = 8.0;

#[derive(Clone, Copy)]
struct Click {
    window: WindowId,
    at: Point,
    button: Button,
    count: u8,
    /// Whether the button stays down.
    begins_drag: bool,
}

#[derive(Default)]
pub struct LastClick(Option<(Click, Instant)>);

impl LastClick {
    pub fn note(&mut self, run: &InputRun, now: Instant) {
        if let Some(click) = click_in(run) {
            self.0 = Some((click, now));
        }
    }

    /// How long a run must wait so that the app does not count its presses together with the last ones.
    pub fn pause_before(&self, run: &InputRun, now: Instant) -> Duration {
        match (self.0, click_in(run)) {
            (Some((last, when)), Some(next)) => gap(last, next).saturating_sub(now - when),
            _ => Duration::ZERO,
        }
    }
}

/// Single clicks never wait for each other, so that stepping through a button stays fast.
fn gap(last: Click, next: Click) -> Duration {
    if (last.window, last.button) != (next.window, next.button) {
        return Duration::ZERO;
    }
    let is_near = (last.at.x - next.at.x).abs() <= NEAR && (last.at.y - next.at.y).abs() <= NEAR;
    if last.count > 1 && is_near {
        return timing::TRIPLE_CLICK;
    }
    if next.count > 1 || next.begins_drag && is_near { timing::DOUBLE_CLICK } else { Duration::ZERO }
}

fn click_in(run: &InputRun) -> Option<Click> {
    let InputRun::Events { to, events } = run else { return None };
    let [Event::Move(at), ..] = events[..] else { return None };
    let begins_drag = matches!(events.last(), Some(Event::Button { down: true, .. }));
    events.iter().rev().find_map(|event| match *event {
        Event::Button { button, down: true, click } => {
            Some(Click { window: to.id, at, button, count: click, begins_drag })
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_presses_that_would_be_miscounted_wait() {
        let click = |count, x| Click {
            window: 1,
            at: Point::new(x, 0),
            button: Button::Left,
            count,
            begins_drag: false,
        };
        let waits = |(last, next, x)| !gap(click(last, 0), click(next, x)).is_zero();
        assert_eq!([(1, 2, 0), (1, 2, 99), (2, 1, 0)].map(waits), [true; 3]);
        assert_eq!([(1, 1, 0), (2, 1, 99)].map(waits), [false; 2]);
        let drag_waits = |x| !gap(click(1, 0), Click { begins_drag: true, ..click(1, x) }).is_zero();
        assert_eq!([0, 99].map(drag_waits), [true, false]);
        assert!(gap(click(1, 0), Click { window: 2, ..click(2, 0) }).is_zero());
    }
}
