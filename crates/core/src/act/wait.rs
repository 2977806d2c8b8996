//! Actions that send nothing: `wait`, `wait_for`, and batches of them and of screenshots.

use std::time::{Duration, Instant};

use deskhand_protocol::text::excerpt;
use deskhand_protocol::{
    Action, Code, Computer, Delivery, Error, Reply, Result, Selector, Stale, Step, WaitFor, fold, limits,
};

use super::steps;
use crate::call::Call;
use crate::elements::{self, Elements, Wanted};
use crate::look::{self, Look};
use crate::observation::Recipe;
use crate::queue::Turn;

/// How often `wait_for` reads the tree again, at most.
const REREAD: Duration = Duration::from_millis(40);

impl Call<'_> {
    pub(super) fn watch(&self, computer: &Computer, image: bool) -> Result<Reply> {
        self.admit()?;
        let (latest, was_bound, named) = {
            let observations = self.client.observations.lock();
            let named = computer
                .options
                .observation_id
                .as_deref()
                .map(|id| observations.recipe_of(id).ok_or(Stale::Unknown));
            (observations.latest(), observations.find(None).is_ok(), named.transpose()?)
        };
        let mut recipe = named.or(latest.as_ref().map(|seen| seen.recipe)).unwrap_or(Recipe::SCREENSHOT);
        let mut reply = Reply { delivery: Some(Delivery::NotSent), ..Reply::default() };
        let (mut reports, mut pictured) = (Vec::new(), false);
        for (step, _) in steps::each(computer) {
            let result = match &step.action {
                Action::Wait(wait) => {
                    self.pause(Duration::from_millis(wait.ms), || self.engine.require_running())
                }
                Action::WaitFor(wait) => {
                    self.wait_for(wait, step.options.timeout, |wanted| self.elements_of(recipe, wanted))
                }
                _ => self.screenshot_step(None, step, &mut reply),
            };
            if matches!(step.action, Action::Screenshot(_)) {
                (recipe, pictured) = (Recipe::SCREENSHOT, true);
            }
            reply.error = result.err();
            reports.push(Step {
                action: step.action.name().into(),
                delivery: Delivery::NotSent,
                ok: reply.error.is_none(),
                error: reply.error.clone(),
            });
            if reply.error.is_some() {
                break;
            }
        }
        reply.steps = matches!(computer.action, Action::Batch(_)).then_some(reports);
        let since = latest.as_deref().filter(|seen| seen.recipe == recipe);
        self.show(&mut reply, None, recipe, since, image, |now| {
            pictured || was_bound && since.is_some_and(|seen| seen.window.program == now.window.program)
        });
        Ok(reply)
    }

    pub(super) fn pause(&self, time: Duration, interrupted: impl Fn() -> Result<()>) -> Result<()> {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed()) {
            interrupted()?;
            std::thread::sleep(left.min(self.budget.slice()?));
        }
        Ok(())
    }

    pub(super) fn wait_for(
        &self,
        wait: &WaitFor,
        timeout: Option<f64>,
        read: impl Fn(&Wanted) -> Result<Elements>,
    ) -> Result<()> {
        let budget = self
            .budget
            .at_most(timeout.map_or(Duration::from_millis(limits::WAIT_MS), Duration::from_secs_f64));
        let (query, gone) = (fold(&wait.query), wait.gone.unwrap_or(false));
        let holds = |elements: &Elements| {
            elements.entries.iter().any(|entry| entry.holds(&query) && !elements.is_in_closed_menu(entry))
        };
        let result = loop {
            let started = Instant::now();
            match read(&Wanted::EVERYTHING).map(|elements| holds(&elements)) {
                Ok(found) if found != gone => break Ok(()),
                Err(error) if error.code == Code::WindowNotFound && gone => break Ok(()),
                Err(error) => break Err(error),
                // A slow tree is read less often, to leave the app time for its work.
                Ok(_) => {
                    if let Err(error) = self.pause(REREAD.max(started.elapsed()), || {
                        budget.check().and(self.engine.require_running())
                    }) {
                        break Err(error);
                    }
                }
            }
        };
        result.map_err(|error| match (error.code, gone) {
            (Code::TimedOut, false) => Error::new(
                Code::TimedOut,
                format!("No element came to hold {} in time.", excerpt(&wait.query, 80)),
            ),
            (Code::TimedOut, true) => {
                Error::new(Code::TimedOut, format!("An element still holds {}.", excerpt(&wait.query, 80)))
            }
            _ => error,
        })
    }

    fn elements_of(&self, recipe: Recipe, wanted: &Wanted) -> Result<Elements> {
        let view = self.view()?;
        let window = view.select(&Selector { window_id: recipe.window, ..Selector::default() })?;
        let elements =
            elements::read(self.platform(), &look::stage(&view, window, recipe), wanted, &self.budget)?;
        elements.ok_or_else(|| {
            Error::failed(
                "This window has no accessibility tree to wait on. Use wait, and look at the image.",
            )
        })
    }

    /// A picture between steps. It is no observation: coordinates still refer to the caller's own.
    pub(super) fn screenshot_step(
        &self,
        turn: Option<&Turn>,
        step: &Computer,
        reply: &mut Reply,
    ) -> Result<()> {
        let look = Look {
            needs_pixels: true,
            ..Look::new(Recipe::SCREENSHOT, step.options.include_screenshot.unwrap_or(true))
        };
        reply.images.extend(self.glance(&look, turn)?.1.images);
        Ok(())
    }
}
