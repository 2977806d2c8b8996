//! The tools that change the desktop without pointer or keys: `focus_window`, `arrange_window` and `clipboard`.

use std::time::Duration;

use deskhand_protocol::person::Question;
use deskhand_protocol::text::quote;
use deskhand_protocol::{
    Access, App, ArrangeWindow, Clipboard, Code, Delivery, Error, Reply, Result, Selector, Stale,
    WindowState, limits,
};

use crate::call::Call;
use crate::guard::{Dispatch, Expect, Guard, Primitive};
use crate::observation::Recipe;
use crate::platform::Surface;
use crate::settle::Before;
use crate::view::View;
use crate::warnings::wide_reach;

/// How long the system gets to move, hide or close a window.
const ARRANGING: Duration = Duration::from_millis(700);

impl Call<'_> {
    /// Asks the person first, if the policy says so.
    pub(super) fn confirm(&mut self, view: &View, app: &App, title: &str, step: String) -> Result<()> {
        if view.policy.confirms_actions() {
            let (app, warning) = (app.clone(), wide_reach(app));
            self.ask(
                Question::Action {
                    app,
                    window_title: title.into(),
                    steps: vec![step],
                    points: Vec::new(),
                    warning,
                },
                None,
            )?;
        }
        Ok(())
    }

    fn controlled(&mut self, selector: &Selector, step: Option<String>) -> Result<Surface> {
        let view = self.view()?;
        let window = view.select(selector)?;
        self.record.get_mut().window(window.id, view.app(window));
        view.require_control(window)?;
        step.into_iter().try_for_each(|step| self.confirm(&view, view.app(window), &window.title, step))?;
        Ok(window.clone())
    }

    pub fn focus_window(&mut self, selector: &Selector) -> Result<Reply> {
        let window = self.controlled(selector, Some("bring the window to the front".into()))?;
        let dispatch = Dispatch::begin(self)?;
        let result = dispatch.raise(&window).map(|()| window);
        Ok(self.arrive(&dispatch, result))
    }

    /// For a host that shares the desktop: its own window is in front, so the agent's goes back there.
    pub(super) fn raise_topmost(&self) -> Result<()> {
        let view = self.view()?;
        let Some(window) =
            view.windows().find(|window| window.on_screen && view.access(window) == Access::Control)
        else {
            return Ok(());
        };
        self.engine.supervisor.await_pause(&self.budget)?;
        let dispatch = Dispatch::begin(self)?;
        dispatch.raise(window)?;
        self.settle(window.id, Before::default()).map(drop)
    }

    /// The reply of a tool that brings a window to the front: a screenshot of it.
    pub(super) fn arrive(&self, dispatch: &Dispatch, result: Result<Surface>) -> Reply {
        let mut reply = Reply { delivery: Some(dispatch.delivery(0, true)), ..Reply::default() };
        match result.and_then(|window| self.settle(window.id, Before::default()).map(|_| window)) {
            Ok(window) => {
                self.show(&mut reply, Some(&dispatch.turn), Recipe::SCREENSHOT, None, true, |seen| {
                    seen.member(window.id).is_some()
                });
            }
            Err(error) => reply.error = Some(error),
        }
        reply
    }

    pub fn arrange_window(&mut self, arrange: &ArrangeWindow) -> Result<Reply> {
        if arrange.state == Some(WindowState::Closed) {
            let named = arrange.observation_id.as_deref();
            return self.close_window(arrange).or_else(|error| Ok(self.refusal(error, named, true)));
        }
        let what = arrange.bounds.map_or_else(
            || format!("make the window {:?}", arrange.state.unwrap_or(WindowState::Normal)).to_lowercase(),
            |to| format!("move the window to {},{} with size {}x{}", to.x, to.y, to.width, to.height),
        );
        let surface = self.controlled(&arrange.window, Some(what))?;
        let dispatch = Dispatch::begin(self)?;
        let view = dispatch.view()?;
        if arrange.bounds.is_some_and(|to| {
            view.scene.displays.iter().all(|display| display.bounds.intersection(&to).is_none())
        }) {
            return Err(Error::new(Code::CoordInvalid, "bounds lies off every display."));
        }
        let primitive = match (arrange.bounds, arrange.state) {
            (Some(bounds), _) => Primitive::SetBounds { surface: surface.clone(), bounds },
            (_, state) => {
                Primitive::SetState { surface: surface.clone(), state: state.unwrap_or(WindowState::Normal) }
            }
        };
        dispatch.perform(primitive, |view| {
            view.require_control(
                view.by_id(surface.id).filter(|now| now.program == surface.program).ok_or(Stale::Replaced)?,
            )
        })?;
        let there = |now: &Surface| match (arrange.bounds, arrange.state) {
            (Some(bounds), _) => now.bounds == bounds,
            (_, Some(WindowState::Minimized)) => !now.on_screen,
            _ => now.on_screen && (!surface.on_screen || now.bounds != surface.bounds),
        };
        Ok(self.arranged(&dispatch, &surface, |view| view.by_id(surface.id).is_none_or(there)))
    }

    fn close_window(&mut self, arrange: &ArrangeWindow) -> Result<Reply> {
        let surface = self.controlled(&arrange.window, None)?;
        let spent = self.spend(arrange.observation_id.as_deref(), |_| {
            Ok((vec!["close the window".into()], Vec::new()))
        })?;
        if spent.seen.window.id != surface.id {
            return Err(Error::stale(
                Stale::Unbound,
                "The observation is of another window. Observe the one to close, and pass its observation_id.",
            ));
        }
        let dispatch = Dispatch::begin(self)?;
        let guard = Guard::new(&dispatch, &spent.seen, spent.age())?;
        if spent.approved {
            guard.reactivate(spent.seen.had_focus())?;
        }
        guard.send(
            Primitive::SetState { surface: surface.clone(), state: WindowState::Closed },
            &Expect::Background(surface.id),
        )?;
        // The app either closes it or asks a question.
        let answered = |view: &View| {
            view.by_id(surface.id)
                .is_none_or(|now| view.family(now).iter().any(|each| spent.seen.member(each.id).is_none()))
        };
        Ok(self.arranged(&dispatch, &surface, answered))
    }

    /// The system may adjust or ignore the request, so the receipt shows where the window really is.
    fn arranged(&self, dispatch: &Dispatch, window: &Surface, done: impl Fn(&View) -> bool) -> Reply {
        let _ = self.budget.at_most(ARRANGING).poll(|| Ok(done(&dispatch.view()?).then_some(())));
        let _ = self.settle(window.id, Before::default());
        let mut reply = Reply { delivery: Some(Delivery::Sent), ..Reply::default() };
        let recipe = Recipe { window: Some(window.id), elements: true, ..Recipe::SCREENSHOT };
        self.show(&mut reply, Some(&dispatch.turn), recipe, None, true, |_| false);
        reply.windows = self.view().ok().and_then(|view| Some(vec![view.window(view.by_id(window.id)?)]));
        reply
    }

    pub fn clipboard(&mut self, clipboard: &Clipboard) -> Result<Reply> {
        let allowed = |view: &View| match view.policy.allows(|settings| settings.allow_clipboard) {
            true => Ok(()),
            false => Err(Error::new(
                Code::AppBlocked,
                "The clipboard is not granted. Only the person can set allow_clipboard.",
            )),
        };
        let view = self.view()?;
        allowed(&view)?;
        let Some(text) = &clipboard.text else {
            let text = self.platform().clipboard.text(&self.budget)?;
            let length = text.as_ref().map_or(0, |text| text.chars().count());
            if length > limits::TEXT_CHARS {
                return Err(Error::failed(format!(
                    "The clipboard holds {length} characters; the limit is {}.",
                    limits::TEXT_CHARS
                )));
            }
            let notes = Vec::from_iter(text.is_none().then(|| "The clipboard holds no text.".into()));
            return Ok(Reply { text: Some(text.unwrap_or_default()), notes, ..Reply::default() });
        };
        self.confirm(
            &view,
            &App { name: "Clipboard".into(), ..App::default() },
            "",
            format!("put {} on the clipboard", quote(text)),
        )?;
        Dispatch::begin(self)?.perform(Primitive::SetClipboard(text.clone()), allowed)?;
        Ok(Reply { delivery: Some(Delivery::Sent), ..Reply::default() })
    }
}
