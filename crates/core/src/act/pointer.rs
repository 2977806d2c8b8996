//! Clicks, moves, drags and the wheel.

use std::time::{Duration, Instant};

use deskhand_protocol::keys::{Key, parse_modifiers};
use deskhand_protocol::{Button, Drag, Place, Point, Pointing, Result, Scroll, Space, Stale};

use super::reveal::reveal;
use super::{element, keyboard, locate};
use crate::elements::Entry;
use crate::guard::{Expect, Guard, Pasting, Primitive};
use crate::platform::{Event, Surface, SurfaceKind};
use crate::view::View;

/// The time between a drag's moves.
const DRAG_STEP: Duration = Duration::from_millis(12);
const NOTCHES_A_CHUNK: usize = 10;

/// What the pointer is to be put on.
pub(super) enum Mark {
    Point(Point),
    Element(Box<Entry>),
}

/// A point that has passed the checks, and the surface that would receive it.
struct Aim {
    at: Point,
    surface: Surface,
}

impl Aim {
    fn expect(&self) -> Expect {
        Expect::pointer(self.at, &self.surface)
    }
}

/// An element is scrolled into view.
fn mark(guard: &Guard, place: &Place, space: Space) -> Result<Mark> {
    match &place.element {
        Some(target) => Ok(Mark::Element(reveal(guard, element::resolve(guard, target)?)?.into())),
        None => locate(guard.seen, space, place.x.unwrap_or(f64::NAN), place.y.unwrap_or(f64::NAN))
            .map(Mark::Point),
    }
}

fn aim(guard: &Guard, view: &View, mark: &Mark) -> Result<Aim> {
    let entry = match mark {
        Mark::Element(entry) => entry,
        Mark::Point(at) => {
            let surface = receiver(guard, view, *at)?;
            if guard.seen.member(surface.id).is_some_and(|member| member.surface.bounds != surface.bounds) {
                return Err(Stale::Moved.into());
            }
            guard.check_content(view, *at, surface)?;
            return Ok(Aim { at: *at, surface: surface.clone() });
        }
    };
    let part = entry.visible_part(&guard.usable_element(view, entry)?).ok_or(Stale::ElementChanged)?;
    let part =
        view.scene.display_of(&part).and_then(|display| display.bounds.intersection(&part)).unwrap_or(part);
    // Its middle, or else some part of it that nothing covers.
    for (across, down) in [(0.5, 0.5), (0.2, 0.5), (0.8, 0.5), (0.5, 0.2), (0.5, 0.8)] {
        let at = Point::new((part.x + part.width * across).floor(), (part.y + part.height * down).floor());
        match receiver(guard, view, at) {
            Ok(surface) if surface.id == entry.shown_in => return Ok(Aim { at, surface: surface.clone() }),
            Err(error) if error.reason != Some(Stale::Covered) => return Err(error),
            _ => {}
        }
    }
    Err(Stale::Covered.into())
}

/// The app's own tooltip leaves when the pointer moves onto it.
fn receiver<'v>(guard: &Guard, view: &'v View, at: Point) -> Result<&'v Surface> {
    let surface = guard.recipient(view, at)?;
    if surface.kind != SurfaceKind::Tooltip {
        return Ok(surface);
    }
    guard.prepare(
        Primitive::Events { to: surface.clone(), events: vec![Event::Move(at)] },
        &Expect::pointer(at, surface),
    )?;
    Err(Stale::Covered.into())
}

fn check_press(guard: &Guard, view: &View, mark: &Mark, aim: &Aim, button: Button) -> Result<()> {
    if button == Button::Middle {
        guard.check_paste(view, &Pasting::MiddleClick)?;
    }
    match mark {
        Mark::Element(entry) => guard.check_paste(view, &Pasting::Element(entry)),
        Mark::Point(_) => guard.check_paste(view, &Pasting::Click(aim.at, &aim.surface)),
    }
}

fn held(modifiers: Option<&[String]>) -> Result<Vec<Key>> {
    Ok(parse_modifiers(modifiers.unwrap_or_default())?.into_iter().map(Key::Modifier).collect())
}

pub(super) fn click(guard: &Guard, pointing: &Pointing, count: u8, space: Space) -> Result<()> {
    let keys = held(pointing.modifiers.as_deref())?;
    click_on(guard, &mark(guard, &pointing.at, space)?, pointing.button.unwrap_or_default(), count, &keys)
}

pub(super) fn click_on(guard: &Guard, mark: &Mark, button: Button, count: u8, keys: &[Key]) -> Result<()> {
    guard.patiently(|| {
        let view = guard.view(&Expect::Front)?;
        let aim = aim(guard, &view, mark)?;
        check_press(guard, &view, mark, &aim, button)?;
        let clicks =
            (1..=count).flat_map(|click| [true, false].map(|down| Event::Button { button, down, click }));
        let events = [Event::Move(aim.at)].into_iter().chain(keyboard::holding(keys, clicks));
        guard.send_events(&aim.surface, events.collect(), &aim.expect())
    })
}

pub(super) fn hover(guard: &Guard, place: &Place, space: Space) -> Result<()> {
    let mark = mark(guard, place, space)?;
    guard.patiently(|| {
        let aim = aim(guard, &guard.view(&Expect::Front)?, &mark)?;
        guard.send_events(&aim.surface, vec![Event::Move(aim.at)], &aim.expect())
    })
}

pub(super) fn scroll(guard: &Guard, scroll: &Scroll, space: Space) -> Result<()> {
    let (mark, keys) = (mark(guard, &scroll.at, space)?, held(scroll.modifiers.as_deref())?);
    wheel(guard, &mark, (scroll.scroll_x, scroll.scroll_y), &keys)
}

pub(super) fn wheel(guard: &Guard, mark: &Mark, (right, down): (f64, f64), keys: &[Key]) -> Result<()> {
    let turns = notches(down)
        .map(|y| Event::Wheel { x: 0, y })
        .chain(notches(right).map(|x| Event::Wheel { x, y: 0 }));
    let turns: Vec<_> = turns.collect();
    let aim = guard.patiently(|| aim(guard, &guard.view(&Expect::Front)?, mark))?;
    for (index, chunk) in turns.chunks(NOTCHES_A_CHUNK).enumerate() {
        if index > 0 {
            keyboard::pace(guard, &aim.surface)?;
        }
        let events: Vec<_> =
            [Event::Move(aim.at)].into_iter().chain(keyboard::holding(keys, chunk.iter().copied())).collect();
        guard.patiently(|| guard.send_events(&aim.surface, events.clone(), &aim.expect()))?;
    }
    Ok(())
}

/// Splits an amount into as many equal parts as it has notches, to the nearest and at least one.
fn notches(pixels: f64) -> impl Iterator<Item = i32> {
    let total = (pixels.abs().ceil() as i32) * pixels.signum() as i32;
    let count = if total == 0 { 0 } else { ((total.abs() + Event::NOTCH / 2) / Event::NOTCH).max(1) };
    (0..count).map(move |index| total * (index + 1) / count - total * index / count)
}

pub(super) fn drag(guard: &Guard, drag: &Drag, space: Space) -> Result<()> {
    let (button, keys) = (drag.from.button.unwrap_or_default(), held(drag.from.modifiers.as_deref())?);
    let (from, to) = (mark(guard, &drag.from.at, space)?, mark(guard, &drag.to(), space)?);
    let (start, end) = guard.patiently(|| {
        let view = guard.view(&Expect::Front)?;
        let (end, start) = (aim(guard, &view, &to)?, aim(guard, &view, &from)?);
        check_press(guard, &view, &from, &start, button)?;
        check_press(guard, &view, &to, &end, button)?;
        let down = keys.iter().map(|&key| Event::Key { key, down: true }).chain([Event::Button {
            button,
            down: true,
            click: 1,
        }]);
        guard.send_events(
            &start.surface,
            [Event::Move(start.at)].into_iter().chain(down).collect(),
            &start.expect(),
        )?;
        Ok((start, end))
    })?;
    let up = keys.iter().rev().map(|&key| Event::Key { key, down: false });
    let drop: Vec<_> = [Event::Button { button, down: false, click: 1 }].into_iter().chain(up).collect();
    let result = glide(guard, &start, end.at, Duration::from_millis(drag.milliseconds())).and_then(|()| {
        // An app may start its drag late, and accepts a drop only where the pointer has moved since.
        for back in [(start.at.x - end.at.x).clamp(-1.0, 1.0), 0.0] {
            let at = Point::new(end.at.x + back, end.at.y);
            element::settled(guard, || {
                guard.send_events(&start.surface, vec![Event::Move(at)], &Expect::Front)
            })?;
        }
        guard.patiently(|| {
            let view = guard.view(&Expect::Front)?;
            let under = guard.recipient(&view, end.at)?;
            guard.send_events(under, drop.clone(), &Expect::pointer(end.at, under))
        })
    });
    result.inspect_err(|_| guard.retreat(start.at, &start.surface))
}

fn glide(guard: &Guard, start: &Aim, end: Point, duration: Duration) -> Result<()> {
    let (steps, began) = ((duration.div_duration_f64(DRAG_STEP) as u32).max(4), Instant::now());
    for step in 1..=steps {
        let share = f64::from(step) / f64::from(steps);
        std::thread::sleep(duration.mul_f64(share).saturating_sub(began.elapsed()));
        let between = |from: f64, to: f64| if step == steps { to } else { from + (to - from) * share };
        let at = Point::new(between(start.at.x, end.x), between(start.at.y, end.y));
        guard.send_events(&start.surface, vec![Event::Move(at)], &Expect::Front)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::notches;

    #[test]
    fn any_amount_is_at_least_one_notch() {
        let split = |pixels| notches(pixels).collect::<Vec<_>>();
        assert_eq!(split(0.0), [0; 0]);
        assert_eq!(split(0.2), [1]);
        assert_eq!(split(120.0), [120]);
        assert_eq!(split(-300.0), [-100; 3]);
        assert_eq!(split(100_000.0).len(), 1000);
    }
}
