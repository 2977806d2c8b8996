//! The `computer` tool: binds an action to an observation, runs its steps under the guard, and
//! returns a receipt.

mod element;
mod keyboard;
mod menu;
mod open;
mod pointer;
mod receipt;
mod reveal;
mod steps;
mod value;
mod wait;
mod window;

use std::sync::Arc;
use std::time::Duration;

use deskhand_protocol::person::Question;
use deskhand_protocol::{Action, Code, Computer, Delivery, Error, Point, Reply, Result, Space, Stale};

use crate::call::Call;
use crate::describe::{self, Detail};
use crate::guard::{Dispatch, Guard};
use crate::image;
use crate::look::Look;
use crate::observation::{Observation, Recipe};
use crate::warnings::wide_reach;

const BASE_TIME: Duration = Duration::from_secs(30);
/// Slow apps take about this long for a character, in a script that the layout lacks.
const CHARACTER_TIME: Duration = Duration::from_millis(10);

/// An observation that has been spent on an action.
pub(crate) struct Spent {
    pub seen: Arc<Observation>,
    /// Its age, without any wait for the person.
    age: Duration,
    since: std::time::Instant,
    /// Whether an action without an id would have bound to it.
    pub bound: bool,
    /// Whether the person has just said yes.
    pub approved: bool,
}

fn default_timeout(action: &Action) -> Duration {
    let needed = |step: &&Action| match step {
        Action::Wait(wait) => Duration::from_millis(wait.ms),
        Action::Drag(drag) => Duration::from_millis(drag.milliseconds()),
        Action::Type(typing) => CHARACTER_TIME * typing.text.chars().count() as u32,
        _ => Duration::ZERO,
    };
    BASE_TIME + action.steps().iter().map(needed).sum::<Duration>()
}

impl Call<'_> {
    pub fn computer(&mut self, computer: &Computer) -> Result<Reply> {
        let Computer { action, options } = computer;
        let timeout = options.timeout.map(Duration::from_secs_f64);
        let image = options.include_screenshot.unwrap_or(true);
        if !matches!(action, Action::Screenshot(_)) || timeout.is_some() {
            self.budget = self.budget.renewed(timeout.unwrap_or_else(|| default_timeout(action)));
        }
        let result = match action {
            Action::Screenshot(_) => self.screenshot(image),
            _ if action.is_input() => self.input(computer, image),
            _ => self.watch(computer, image),
        };
        if result.as_ref().map_or(true, |reply| reply.error.is_some()) {
            self.client.observations.lock().bound = false;
        }
        result.or_else(|error| Ok(self.refusal(error, options.observation_id.as_deref(), image)))
    }

    fn screenshot(&self, image: bool) -> Result<Reply> {
        let look = Look { needs_pixels: true, ..Look::new(Recipe::SCREENSHOT, image) };
        if self.client.reactivate && self.view()?.readable_front().is_none() {
            self.raise_topmost()?;
        }
        self.look(&look, None, |_| true)
    }

    fn input(&mut self, computer: &Computer, image: bool) -> Result<Reply> {
        let action = &computer.action;
        let spent = self.spend(computer.options.observation_id.as_deref(), |seen| {
            let points = steps::validate(computer, seen)?;
            Ok((
                action.steps().iter().map(|step| describe::step(step, Some(seen), Detail::Prompt)).collect(),
                points,
            ))
        })?;
        self.record.get_mut().action(action, Some(&spent.seen));
        let dispatch = Dispatch::begin(self)?;
        let guard = Guard::new(&dispatch, &spent.seen, spent.age())?;
        steps::validate(computer, &spent.seen)?;
        let needs_front = action
            .steps()
            .iter()
            .any(|step| step.is_input() && !matches!(step, Action::Press(_) | Action::SetValue(_)));
        if spent.approved || needs_front && self.client.reactivate && !guard.is_in_front() {
            guard.reactivate(needs_front || spent.seen.had_focus())?;
        }
        let (mut reply, responsive) = steps::run(&guard, computer)?;
        drop(guard);
        self.receipt(&mut reply, dispatch, responsive, &spent, image);
        Ok(reply)
    }

    /// Spends an observation, after asking the person if the policy says so. `explain` gives the
    /// prompt's lines and the points to mark.
    pub fn spend(
        &mut self,
        id: Option<&str>,
        explain: impl Fn(&Observation) -> Result<(Vec<String>, Vec<Point>)>,
    ) -> Result<Spent> {
        let policy = self.admit()?;
        if id.is_none() && self.client.is_cli {
            return Err(Error::stale(
                Stale::Unbound,
                "Pass --observation-id, with the id of your last look.",
            ));
        }
        let seen = self.client.observations.lock().find(id)?;
        self.record.get_mut().window(seen.window.id, &seen.window.program.app);
        let age = seen.at.elapsed().unwrap_or(Duration::MAX);
        let approved = policy.confirms_actions();
        let question = approved.then(|| self.question(&seen, age, explain));
        let question = question
            .transpose()
            .inspect_err(|_| drop(self.client.observations.lock().spend(Some(&seen.id))))?;
        if let Some((question, picture)) = question {
            self.ask(question, picture)?;
        }
        let mut observations = self.client.observations.lock();
        Ok(Spent {
            bound: observations.bound,
            seen: observations.spend(Some(&seen.id))?,
            age,
            approved,
            since: std::time::Instant::now(),
        })
    }

    /// The person is not asked about an action that is sure to be refused.
    fn question(
        &self,
        seen: &Observation,
        age: Duration,
        explain: impl Fn(&Observation) -> Result<(Vec<String>, Vec<Point>)>,
    ) -> Result<(Question, Option<Vec<u8>>)> {
        let dispatch = Dispatch::begin(self)?;
        let app = Guard::new(&dispatch, seen, age)?.start.app(&seen.window).clone();
        let (steps, points) = explain(seen)?;
        let picture = image::png(&seen.geometry, &seen.family, &[])?;
        let points = points.into_iter().map(|point| seen.geometry.to_pixel(point)).collect();
        Ok((
            Question::Action {
                warning: wide_reach(&app),
                app,
                window_title: seen.window.title.clone(),
                steps,
                points,
            },
            picture,
        ))
    }

    /// When a named observation is stale, or was spent on a mistake, the refusal carries a fresh one.
    pub fn refusal(&mut self, error: Error, named: Option<&str>, image: bool) -> Reply {
        let looks_again = matches!(
            error.code,
            Code::TargetStale | Code::DisplayStale | Code::CoordInvalid | Code::InvalidRequest
        );
        let (recipe, latest) = {
            let observations = self.client.observations.lock();
            (named.filter(|_| looks_again).and_then(|id| observations.recipe_of(id)), observations.latest())
        };
        let since = latest.as_deref().filter(|seen| Some(seen.recipe) == recipe);
        let fresh = recipe
            .and_then(|recipe| self.look(&Look { since, ..Look::new(recipe, image) }, None, |_| false).ok());
        Reply { error: Some(error), delivery: Some(Delivery::NotSent), ..fresh.unwrap_or_default() }
    }
}

impl Spent {
    /// The time in the queue counts too.
    pub fn age(&self) -> Duration {
        self.age.saturating_add(self.since.elapsed())
    }
}

/// A caller's point in global points. It must lie in the image, and in the observed window or its family.
fn locate(seen: &Observation, space: Space, x: f64, y: f64) -> Result<Point> {
    let invalid = |why: String| Err(Error::new(Code::CoordInvalid, format!("{x},{y} is outside {why}.")));
    let size = seen.geometry.size;
    let point = match space {
        Space::Points if seen.recipe.window.is_none() => {
            return Err(Error::invalid(
                "space \"points\" needs an observe result. After a screenshot, use the image's pixels.",
            ));
        }
        Space::Points if seen.shows(Point::new(x, y)) => Point::new(x, y),
        Space::Points => return invalid("what the observation shows".into()),
        Space::Pixels if deskhand_protocol::Rect::from(size).contains(Point::new(x, y)) => {
            seen.geometry.to_point(Point::new(x, y))
        }
        Space::Pixels => return invalid(format!("the {}x{} image", size.width, size.height)),
    };
    match seen.members_at(point).next() {
        Some(_) => Ok(point),
        None => invalid("the observed window and its menus and dialogs".into()),
    }
}

/// The observed element that a ref names.
fn observed<'a>(seen: &'a Observation, reference: &str) -> Result<&'a crate::elements::Entry> {
    match &seen.elements {
        Some(elements) => elements.by_ref(reference).ok_or_else(|| crate::elements::unknown_ref(reference)),
        None => Err(Error::stale(
            Stale::ElementChanged,
            "The observation lists no elements. Use observe, and pass its observation_id.",
        )),
    }
}
