//! `open_app`: resolves one installed app without launching anything, then launches or raises it.

use std::time::{Duration, Instant};

use deskhand_protocol::{Access, Code, Error, OpenApp, Reply, Result, fold, text};

use crate::call::Call;
use crate::guard::{Dispatch, Primitive};
use crate::platform::{Installed, Surface, SurfaceKind};
use crate::view::{View, no_control};

/// An app has the menu bar before it has a window. One that has none after this long is taken to want none.
const FIRST_WINDOW: Duration = Duration::from_secs(2);

impl Call<'_> {
    pub fn open_app(&mut self, open: &OpenApp) -> Result<Reply> {
        let view = self.view()?;
        let installed = resolve(self.platform().apps.installed(&self.budget)?, open, &view)?;
        let running = window_of(&view, &installed);
        // A running app may be granted by what only its window has, such as its pid.
        let allowed = |view: &View| match window_of(view, &installed)
            .map_or_else(|| view.app_access(&installed.app), |window| view.access(window))
        {
            Access::Control => Ok(()),
            _ => Err(blocked(open)),
        };
        allowed(&view)?;
        self.confirm(
            &view,
            &installed.app,
            running.map_or("", |window| &window.title),
            "open the app".into(),
        )?;
        let dispatch = Dispatch::begin(self)?;
        if window_of(&dispatch.view()?, &installed).is_none_or(|shown| shown.kind == SurfaceKind::MenuBar) {
            dispatch.perform(Primitive::Launch(installed.clone()), allowed)?;
        }
        let result = self.bring_up(&dispatch, &installed);
        Ok(self.arrive(&dispatch, result))
    }

    fn bring_up(&self, dispatch: &Dispatch, installed: &Installed) -> Result<Surface> {
        let mut bare_since = None;
        let mut is_final = |shown: &Surface| {
            shown.kind == SurfaceKind::Window
                || bare_since.get_or_insert_with(Instant::now).elapsed() > FIRST_WINDOW
        };
        loop {
            let shown = || Ok(window_of(&dispatch.view()?, installed).cloned().filter(&mut is_final));
            let window = self.budget.poll(shown).map_err(|error| match error.code {
                Code::TimedOut => Error::new(
                    error.code,
                    "The app was started, but showed no granted window in time. See list_windows.",
                ),
                _ => error,
            })?;
            match dispatch.raise(&window) {
                // A first window may give way to the real one.
                Err(error) if error.reason == Some(deskhand_protocol::Stale::Replaced) => {}
                result => return result.map(|()| window),
            }
        }
    }
}

/// The app's topmost readable window. Its menu bar stands in when it has the focus and no window.
fn window_of<'a>(view: &'a View, installed: &Installed) -> Option<&'a Surface> {
    let bare_menu_bar = view.readable_front().filter(|front| front.kind == SurfaceKind::MenuBar);
    let own = |surface: &&Surface| {
        installed.app.bundle_id.as_ref().is_some_and(|id| surface.program.app.has_bundle_id(id))
    };
    let windows = view.windows().chain(bare_menu_bar).filter(own);
    windows.min_by_key(|window| !window.on_screen)
}

/// It names the app as the caller did: the resolved identity of an ungranted app stays in the service.
fn blocked(open: &OpenApp) -> Error {
    no_control(&deskhand_protocol::App {
        name: open.name.clone().or(open.bundle_id.clone()).unwrap_or_default(),
        ..Default::default()
    })
}

fn resolve(mut all: Vec<Installed>, open: &OpenApp, view: &View) -> Result<Installed> {
    all.retain(|each| {
        open.name.as_ref().is_none_or(|name| each.app.answers_to(name))
            && open.bundle_id.as_ref().is_none_or(|id| each.app.has_bundle_id(id))
    });
    // An app's own name wins over another's alias.
    let titled = |each: &Installed| open.name.as_ref().is_some_and(|name| fold(name) == fold(&each.app.name));
    if all.iter().any(titled) {
        all.retain(titled);
    }
    if all.len() > 1 {
        let readable = all.iter().filter(|each| view.app_access(&each.app) >= Access::Read);
        let listed: String = readable.map(|each| format!(" {}.", text::app(&each.app))).collect();
        return Err(Error::new(
            Code::AppAmbiguous,
            format!("Several installed apps match. Pass bundle_id.{listed}"),
        ));
    }
    all.pop().ok_or_else(|| {
        Error::new(Code::AppNotFound, "No installed app has that name or bundle id. See list_apps with installed; for a running app, use focus_window.")
    })
}
