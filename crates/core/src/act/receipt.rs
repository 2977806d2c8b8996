//! The observation that follows an action.

use std::time::Duration;

use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Code, Reply, Result, TargetState};

use super::Spent;
use crate::call::Call;
use crate::guard::Dispatch;
use crate::look::Look;
use crate::observation::{Observation, Recipe};
use crate::platform::SurfaceKind;
use crate::queue::Turn;
use crate::view::View;

/// A receipt has its own time, so that an action that ran out of time still shows how far it got.
const RECEIPT_TIME: Duration = Duration::from_secs(5);

impl Call<'_> {
    /// The queue is held meanwhile, so that the receipt shows this action's effect and no other's.
    pub(super) fn receipt(
        &self,
        reply: &mut Reply,
        dispatch: Dispatch,
        responsive: bool,
        spent: &Spent,
        image: bool,
    ) {
        let (before, dispatch) = (&*spent.seen, responsive.then_some(dispatch));
        let mut recipe = before.recipe;
        if !responsive {
            reply.notes.push(
                "The app is not responding, so it may not have handled the input yet. Do not repeat it."
                    .into(),
            );
            recipe.elements = false;
        }
        let bound = spent.bound && reply.error.is_none();
        let same_app = |now: &Observation| {
            now.family.iter().any(|member| member.surface.program == before.window.program)
        };
        self.show(
            reply,
            dispatch.as_ref().map(|dispatch| &dispatch.turn),
            recipe,
            Some(before),
            image,
            |now| bound && same_app(now),
        );
    }

    /// Adds an observation to a reply. The action's outcome stands even if there is nothing to show.
    pub(super) fn show(
        &self,
        reply: &mut Reply,
        turn: Option<&Turn>,
        recipe: Recipe,
        since: Option<&Observation>,
        image: bool,
        binds: impl Fn(&Observation) -> bool,
    ) {
        let time = self.engine.policy().map_or(RECEIPT_TIME, |policy| policy.command_timeout());
        let call = Call { budget: self.budget.renewed(time), record: Default::default(), ..*self };
        reply.target_state = recipe.window.is_none().then_some(TargetState::Unscoped);
        // The window may close between the choice and the look, and then the choice is made again.
        let mut attempt = || call.shown(reply, turn, recipe, since, image, &binds);
        match attempt()
            .or_else(|error| if error.code == Code::WindowNotFound { attempt() } else { Err(error) })
        {
            Ok(shown) => {
                reply.observation = shown.observation;
                reply.notes.extend(shown.notes);
                reply.images.extend(shown.images);
            }
            Err(error) => {
                self.client.observations.lock().bound = false;
                match error.code {
                    _ if reply.error.as_ref().is_some_and(|own| own.code == error.code) => {}
                    Code::WindowNotFound => {
                        reply.notes.push("No granted window is in front now, so nothing is shown.".into())
                    }
                    _ => reply.notes.push(format!("There is no receipt: {}", error.message)),
                }
            }
        }
    }

    fn shown(
        &self,
        reply: &mut Reply,
        turn: Option<&Turn>,
        mut recipe: Recipe,
        mut since: Option<&Observation>,
        image: bool,
        binds: impl Fn(&Observation) -> bool,
    ) -> Result<Reply> {
        let view = self.view()?;
        if let Some(id) = recipe.window {
            let present = view.by_id(id).is_some();
            reply.target_state = Some(if present { TargetState::Present } else { TargetState::Missing });
            // What took the foreground from the target is not readable, so nothing is shown.
            let displaced = since
                .is_some_and(|seen| seen.focused.is_some_and(|id| seen.member(id).is_some()))
                && turn.is_some();
            if !present || displaced && view.scene.focused.is_some() && view.readable_front().is_none() {
                recipe.window = Some(view.select(&Default::default())?.id);
                since = None;
            }
        }
        let news = since.map(|seen| news(&view, seen)).unwrap_or_default();
        let mut shown = self.look(&Look { since, ..Look::new(recipe, image) }, turn, binds)?;
        shown.notes.splice(0..0, news);
        Ok(shown)
    }
}

/// Dialogs, menus and windows that came or went.
fn news(view: &View, before: &Observation) -> Vec<String> {
    let mut news = Vec::new();
    let family = view.by_id(before.window.id).map(|window| view.family(window)).unwrap_or_default();
    for surface in family.iter().filter(|surface| before.member(surface.id).is_none()) {
        match surface.kind {
            SurfaceKind::Window => {
                news.push(format!("A dialog opened: window {} {}.", surface.id, excerpt(&surface.title, 80)))
            }
            SurfaceKind::Popup => news.push("A menu or list opened.".into()),
            _ => {}
        }
    }
    for gone in before
        .family
        .iter()
        .map(|member| &member.surface)
        .filter(|was| was.kind == SurfaceKind::Window && view.scene.surface(was.id).is_none())
    {
        news.push(format!("{} closed.", excerpt(&gone.title, 80)));
    }
    let elsewhere = view.readable_front().filter(|front| {
        Some(front.id) != before.focused && family.iter().all(|member| member.id != front.id)
    });
    if let Some(front) = elsewhere.filter(|_| before.recipe.window.is_some()) {
        news.push(format!(
            "Now in front: window {} {}. Observe it to work there.",
            front.id,
            excerpt(&front.title, 80)
        ));
    }
    news
}
