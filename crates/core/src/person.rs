//! The person's commands. No tool reaches them.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use deskhand_protocol::person::{Agent, Answer, Check, Command, Edit, Event, Overview, Report};
use deskhand_protocol::settings::Settings;
use deskhand_protocol::{Access, App, Error, Result, text};
use serde_json::json;

use crate::platform::{Readable, Scope, Surface, SurfaceKind};
use crate::view::View;
use crate::{Budget, Engine};

const PATIENCE: Duration = Duration::from_secs(10);

/// A connection of the panel, the prompt, `watch` or one of the person's commands.
pub struct Person {
    engine: Arc<Engine>,
}

impl Engine {
    pub fn person(self: &Arc<Self>) -> Person {
        Person { engine: self.clone() }
    }
}

impl Person {
    /// The recent calls, then every event.
    pub fn subscribe(&self, pictures: bool) -> Receiver<Event> {
        self.engine.feed.subscribe(pictures)
    }

    /// Watches the driven apps and Deskhand's own files, and tells subscribers of each new alert. It sleeps while no
    /// driven app runs.
    pub fn tend_forever(&self) -> ! {
        let mut told = Vec::new();
        loop {
            self.engine.store.await_tending();
            let alerts = self.engine.store.alerts();
            if alerts != told {
                self.engine.feed.changed();
                told = alerts;
            }
        }
    }

    pub fn command(&self, command: Command) -> Result<Report> {
        let engine = &self.engine;
        match command {
            Command::Approvals => {
                // Reading the config raises the question about it, if there is one.
                engine.last_good_policy();
                return Ok(Report::Approvals(engine.approvals.list()));
            }
            Command::Overview => return self.overview().map(|overview| Report::Overview(overview.into())),
            Command::Diagnose => return Ok(Report::Checks(self.diagnose())),
            Command::Subscribe { .. } => {
                return Err(Error::invalid("A subscription needs a connection of its own."));
            }
            Command::Stop => engine.stop(),
            Command::Resume => engine.supervisor.resume()?,
            Command::DismissAlerts => drop(engine.store.dismiss_alerts()?),
            Command::Answer { id, answer } => self.answer(&id, answer)?,
            Command::Edit(edit) => {
                if !self.edit(&edit)? {
                    return Ok(Report::Unchanged);
                }
            }
            Command::Shutdown => {
                engine.shutdown();
                engine.host.exit();
            }
        }
        engine.feed.changed();
        Ok(Report::Done)
    }

    fn view(&self, budget: &Budget) -> Result<View> {
        self.engine.view(self.engine.last_good_policy(), Vec::new(), budget)
    }

    fn answer(&self, id: &str, answer: Answer) -> Result<()> {
        let engine = &self.engine;
        engine.approvals.answer(id, answer)?;
        let Some(shown) = engine.settings_asked(id) else { return Ok(()) };
        engine.approvals.close(id);
        engine.store.note(json!({ "event": "approval", "id": id, "about": "config", "answer": answer }));
        if answer == Answer::No { Ok(()) } else { engine.store.approve(&shown) }
    }

    /// Whatever takes access away takes it from running agents too. Returns whether anything changed.
    fn edit(&self, edit: &Edit) -> Result<bool> {
        let budget = Budget::of(PATIENCE);
        let identify = |typed: &str| {
            self.view(&budget).and_then(|view| self.engine.identify(typed, &view, &budget)).ok().flatten()
        };
        let as_typed =
            |typed: &String| App { name: typed.clone(), bundle_id: Some(typed.clone()), ..App::default() };
        let (known, limit) = match edit {
            Edit::Grant { app, control: true } => (identify(app), None),
            Edit::Grant { app, .. } => (identify(app), Some((as_typed(app), Access::Read))),
            Edit::Revoke { app } => (identify(app), Some((as_typed(app), Access::None))),
            Edit::Access { app, access } => (None, Some((app.clone(), *access))),
            Edit::Screenshots { .. } | Edit::Rule { .. } | Edit::Set { .. } => (None, None),
        };
        let mut lowered = false;
        if let Some((app, access)) = limit {
            let app = known.as_ref().unwrap_or(&app);
            if access < Access::Control {
                self.engine.store.limit(app, access);
            }
            lowered = self.engine.clients.limit(app, access);
            self.engine.advance();
        }
        Ok(self.engine.store.edit_as(edit, known.as_ref())? || lowered)
    }

    fn overview(&self) -> Result<Overview> {
        let engine = &self.engine;
        let budget = Budget::of(PATIENCE);
        let view = self.view(&budget)?;
        let agents = engine.clients.all().into_iter().filter_map(|client| {
            let grants: Vec<_> = client
                .grants
                .lock()
                .iter()
                .map(|grant| format!("{} {}", grant.access.as_str(), grant.rule))
                .collect();
            let present = !client.is_cli
                || !grants.is_empty()
                || client.observations.lock().is_live(view.policy.observation_ttl());
            present.then(|| Agent { name: client.name.clone(), pid: client.pid, grants })
        });
        Ok(Overview {
            supervisor: engine.supervisor_state(),
            permissions: engine.platform.session.permissions().unwrap_or_default(),
            config_path: engine.store.config_file().display().to_string(),
            settings: view.policy.file.clone(),
            config_error: engine.policy().err(),
            apps: engine.all_apps(&view, &budget)?,
            agents: agents.collect(),
            alerts: engine.store.alerts(),
        })
    }

    fn diagnose(&self) -> Vec<Check> {
        let check = |name: &str, found: Result<String>| Check {
            name: name.into(),
            ok: found.is_ok(),
            detail: found.unwrap_or_else(|error| error.message),
        };
        let (engine, budget) = (&self.engine, Budget::of(PATIENCE));
        let (permissions, view) = match engine
            .platform
            .session
            .permissions()
            .and_then(|health| Ok((health, self.view(&budget)?)))
        {
            Ok(both) => both,
            Err(error) => return vec![check("Desktop", Err(error))],
        };
        let mut checks: Vec<_> = permissions
            .into_iter()
            .map(|each| {
                check(
                    &each.name,
                    if each.granted { Ok("available".into()) } else { Err(Error::failed(each.remedy)) },
                )
            })
            .collect();
        let key = view.policy.stop_key().map(|key| key.to_string()).unwrap_or_default();
        checks.push(check(
            "Stop key",
            engine.require_live(&view.policy).map(|()| format!("listening for {key}")),
        ));
        let running = engine.require_running().and_then(|()| match view.policy.allows(Settings::enabled) {
            true => Ok(()),
            false => Err(Error::failed("Deskhand is switched off. Set computer.enabled to true.")),
        });
        checks.push(check("Supervisor", running.clone().map(|()| "enabled, and not stopped".into())));
        checks.push(check(
            "Audit log",
            engine.store.audit(json!({ "event": "doctor" })).map(|()| "writable".into()),
        ));
        let refused = engine.store.refused_files();
        checks
            .extend(refused.iter().map(|path| check("Launcher", Err(deskhand_store::untrusted_file(path)))));
        if running.is_ok() {
            // Only sizes and counts are reported, and only to the person, so any window will do.
            let windows =
                view.scene.surfaces.iter().filter(|s| {
                    s.kind == SurfaceKind::Window && s.on_screen && !view.is_shielded(&s.program)
                });
            let windows: Vec<_> = windows.filter(|surface| view.screenshots(surface)).take(4).collect();
            checks.push(check("Capture", self.try_capture(&windows, &budget)));
            checks.push(check("Element tree", self.try_tree(&windows, &budget)));
        }
        checks
    }

    fn try_capture(&self, windows: &[&Surface], budget: &Budget) -> Result<String> {
        let Some(window) = windows.first() else { return Ok("not tried: no window is open".into()) };
        let size = self.engine.platform.capture.capture(Readable::new(window), budget)?.size;
        Ok(format!("{}x{} pixels of {}", size.width, size.height, text::quote(&window.program.app.name)))
    }

    fn try_tree(&self, windows: &[&Surface], budget: &Budget) -> Result<String> {
        let scope = Scope { off_screen: false, only_menus: false, max_nodes: 500 };
        let mut found = Ok("not tried: no open window has a tree".into());
        for window in windows {
            match self.engine.platform.accessibility.tree(
                Readable::new(window),
                scope,
                &budget.at_most(Duration::from_secs(2)),
            ) {
                Ok(Ok(tree)) => {
                    return Ok(format!(
                        "{} nodes of {}",
                        tree.nodes.len(),
                        text::quote(&window.program.app.name)
                    ));
                }
                Ok(Err(_)) => {}
                Err(error) => found = Err(error),
            }
        }
        found
    }
}
