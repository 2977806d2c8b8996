//! Runs an action, or the steps of a batch, up to the first failure.

use std::cell::Cell;
use std::time::Duration;

use deskhand_protocol::keys::parse_keys;
use deskhand_protocol::{
    Action, Computer, Delivery, Error, Point, Reply, Result, Space, Stale, Step, Target,
};

use super::{element, keyboard, locate, menu, observed, pointer, value};
use crate::guard::{Expect, Guard};
use crate::observation::Observation;
use crate::platform::SurfaceKind;
use crate::settle::Before;

/// Each step, with the space of its coordinates.
pub(super) fn each(computer: &Computer) -> Vec<(&Computer, Space)> {
    let steps = if let Action::Batch(batch) = &computer.action {
        &batch.actions[..]
    } else {
        std::slice::from_ref(computer)
    };
    steps
        .iter()
        .map(|step| (step, step.options.space.or(computer.options.space).unwrap_or_default()))
        .collect()
}

/// Checks every step's points and refs against the observation, and returns where the steps aim.
pub(super) fn validate(computer: &Computer, seen: &Observation) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    for (step, space) in each(computer) {
        for place in step.action.places() {
            match (place.x, place.y, &place.element) {
                (Some(x), Some(y), _) => points.push(locate(seen, space, x, y)?),
                (_, _, Some(Target::Ref(reference))) => {
                    let entry = observed(seen, reference)?;
                    points.extend(entry.visible_part(&entry.node).map(|part| part.center()));
                }
                _ => {}
            }
        }
    }
    Ok(points)
}

/// Once a batch has begun, a change may be its own doing. So what its later steps aim at is checked first.
fn check_later_steps(guard: &Guard, computer: &Computer) -> Result<()> {
    let (seen, view) = (guard.seen, &guard.start);
    for (step, space) in each(computer).into_iter().skip(1) {
        for place in step.action.places() {
            if let Some(Target::Ref(reference)) = &place.element {
                guard.same_element(view, observed(seen, reference)?)?;
            } else if let (Some(x), Some(y)) = (place.x, place.y) {
                let at = locate(seen, space, x, y)?;
                let under = seen.members_at(at).find(|member| member.surface.kind != SurfaceKind::Tooltip);
                let surface = under.and_then(|member| view.scene.surface(member.surface.id));
                guard.check_content(view, at, surface.ok_or(Stale::ContentChanged)?)?;
            }
        }
    }
    Ok(())
}

/// Returns the reply without its receipt, and whether the app responds. Fails only when nothing was sent.
pub(super) fn run(guard: &Guard, computer: &Computer) -> Result<(Reply, bool)> {
    let (call, dispatch) = (guard.call, guard.dispatch);
    for action in computer.action.steps() {
        if let Action::Keypress(press) = action {
            parse_keys(&press.keys)?.iter().try_for_each(|chord| guard.check_chord(&guard.start, chord))?;
        }
    }
    check_later_steps(guard, computer)?;
    let mut reply = Reply::default();
    let (mut reports, mut responsive) = (Vec::new(), true);
    for (step, space) in each(computer) {
        let (sent, typed) = (dispatch.sent(), Cell::new(0));
        let mut before = Before::default();
        // The call's own budget covers a lone action, and `wait_for` words its own timeout.
        let timeout =
            step.options.timeout.filter(|_| step != computer && !matches!(step.action, Action::WaitFor(_)));
        dispatch
            .step_budget
            .replace(timeout.map(|seconds| call.budget.at_most(Duration::from_secs_f64(seconds))));
        let result = dispatch.view().and_then(|view| {
            if matches!(step.action, Action::Click(_) | Action::Press(_)) {
                keyboard::await_validation(guard)?;
            }
            before = call.before(&view, guard.seen.window.id)?;
            perform(guard, step, space, &typed, &mut reply)
        });
        dispatch.release();
        let delivery = dispatch.delivery(sent, result.is_ok());
        if delivery != Delivery::NotSent {
            // Scrolling glides on for many frames, in an animated window too.
            before.animated &= !matches!(step.action, Action::Scroll(_));
            responsive = call.settle(guard.seen.window.id, before).unwrap_or(true);
            if matches!(step.action, Action::Type(_) | Action::SetValue(_)) {
                keyboard::note_typing(guard);
            }
        }
        reports.push(Step {
            action: step.action.name().into(),
            delivery,
            ok: result.is_ok(),
            error: result.clone().err(),
        });
        if let Err(error) = result {
            reply.characters_sent = Some(typed.get()).filter(|count| *count > 0);
            reply.error = Some(error);
            break;
        }
    }
    reply.delivery = Some(dispatch.delivery(0, reply.error.is_none()));
    if matches!(computer.action, Action::Batch(_)) {
        let at_step = |error: Error| Error {
            message: format!("actions[{}]: {}", reports.len() - 1, error.message),
            ..error
        };
        reply.error = reply.error.map(at_step);
        reply.steps = Some(reports);
    }
    match reply.error {
        Some(error) if dispatch.sent() == 0 && reply.steps.is_none() => Err(error),
        _ => Ok((reply, responsive)),
    }
}

fn perform(
    guard: &Guard,
    step: &Computer,
    space: Space,
    typed: &Cell<usize>,
    reply: &mut Reply,
) -> Result<()> {
    let interrupted = || guard.dispatch.view().map(drop);
    match &step.action {
        Action::Click(click) => pointer::click(guard, &click.pointing, click.count.unwrap_or(1), space),
        Action::DoubleClick(pointing) => pointer::click(guard, pointing, 2, space),
        Action::Move(to) => pointer::hover(guard, &to.at, space),
        Action::Drag(drag) => pointer::drag(guard, drag, space),
        Action::Scroll(scroll) => pointer::scroll(guard, scroll, space),
        Action::Type(typing) => {
            if let Some(target) = &typing.element {
                element::focus(guard, &element::resolve(guard, target)?)?;
            }
            keyboard::type_text(guard, &typing.text, typed)
        }
        Action::Keypress(press) => keyboard::press(guard, &parse_keys(&press.keys)?),
        Action::Press(press) => element::in_place(guard, || {
            element::press(guard, &element::resolve(guard, &press.element)?, press.name.as_deref())
        }),
        Action::SetValue(set) => element::in_place(guard, || {
            value::set(guard, &element::resolve(guard, &set.element)?, &set.value)
        }),
        Action::SelectMenu(select) => menu::select(guard, &select.path),
        Action::Wait(wait) => guard.call.pause(Duration::from_millis(wait.ms), interrupted),
        Action::WaitFor(wait) => guard.call.wait_for(wait, step.options.timeout, |wanted| {
            guard.read_elements(&guard.dispatch.view()?, wanted)
        }),
        Action::Screenshot(_) => {
            guard.view(&Expect::Front)?;
            guard.call.screenshot_step(Some(&guard.dispatch.turn), step, reply)
        }
        Action::Batch(_) => Err(Error::invalid("A batch cannot nest.")),
    }
}
