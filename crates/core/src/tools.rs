//! The tools that neither look at a window nor send input to one.

use deskhand_protocol::person::{Answer, Edit, Question};
use deskhand_protocol::settings::{Rule, Settings};
use deskhand_protocol::{
    Access, App, AppEntry, Code, Error, ListApps, ListWindows, Reply, RequestAccess, Result, Status,
};
use deskhand_protocol::{SupervisorState, text};
use serde_json::json;

use crate::call::Call;
use crate::view::View;
use crate::warnings::wide_reach;
use crate::{Budget, Engine};
use deskhand_store::{Grant, typed_rules};

impl Engine {
    /// Running apps, then the installed ones that are not running.
    pub(crate) fn all_apps(&self, view: &View, budget: &Budget) -> Result<Vec<AppEntry>> {
        let mut apps = view.running();
        for installed in self.platform.apps.installed(budget)? {
            if !apps
                .iter()
                .any(|entry| entry.app.bundle_id.is_some() && entry.app.bundle_id == installed.app.bundle_id)
            {
                apps.push(view.entry(&installed.app));
            }
        }
        Ok(apps)
    }

    /// The app that a typed name or bundle id means. A running app wins over an installed one.
    pub(crate) fn identify(&self, typed: &str, view: &View, budget: &Budget) -> Result<Option<App>> {
        let apps = self.all_apps(view, budget)?;
        Ok(apps.into_iter().map(|entry| entry.app).find(|app| app.answers_to(typed.trim())))
    }

    /// Tries the listener first, so that the answer is as of now.
    pub(crate) fn supervisor_state(&self) -> SupervisorState {
        let _ = self.require_live(&self.last_good_policy());
        self.supervisor.state()
    }
}

impl Call<'_> {
    pub fn status(&self) -> Result<Reply> {
        let policy = self.engine.policy()?;
        let grants = self.client.grants.lock().clone();
        let with_own = |mut rules: Vec<Rule>, access| {
            rules
                .extend(grants.iter().filter(|grant| grant.access >= access).map(|grant| grant.rule.clone()));
            rules
        };
        let health = self.platform().session.permissions();

        let mut notes = Vec::from_iter(health.as_ref().err().map(|error| error.message.clone()));
        if !policy.waiting.is_empty() {
            notes.push("A change to the config file waits for the person's approval.".into());
        }
        let status = Status {
            version: env!("CARGO_PKG_VERSION").into(),
            enabled: policy.allows(Settings::enabled) && health.is_ok(),
            supervisor: self.engine.supervisor_state(),
            stop_hotkey: policy.stop_key().map(|key| key.to_string()).unwrap_or_default(),
            permissions: health.unwrap_or_default(),
            read_grants: with_own(policy.rules(Settings::read_rules), Access::Read),
            control_grants: with_own(policy.rules(Settings::control_rules), Access::Control),
            allow_clipboard: policy.allows(|settings| settings.allow_clipboard),
            confirm_every_action: policy.confirms_actions(),
        };
        Ok(Reply { status: Some(status), notes, ..Reply::default() })
    }

    pub fn list_apps(&self, list: &ListApps) -> Result<Reply> {
        let view = self.view()?;
        let mut apps = if list.installed == Some(true) {
            self.engine.all_apps(&view, &self.budget)?
        } else {
            view.running()
        };
        apps.retain(|entry| entry.access >= Access::Read);
        Ok(Reply { apps: Some(apps), ..Reply::default() })
    }

    pub fn list_windows(&self, list: &ListWindows) -> Result<Reply> {
        let view = self.view()?;
        let windows = view.windows().map(|surface| view.window(surface));
        let wanted =
            windows.filter(|window| list.app.as_ref().is_none_or(|name| window.app.answers_to(name)));
        Ok(Reply { windows: Some(wanted.collect()), ..Reply::default() })
    }

    pub fn request_access(&mut self, ask: &RequestAccess) -> Result<Reply> {
        let view = self.view()?;
        let found = self.engine.identify(&ask.app, &view, &self.budget)?;
        let app = found.clone().unwrap_or_else(|| App { name: ask.app.trim().into(), ..App::default() });
        let control = ask.control.unwrap_or(true);
        let wanted = if control { Access::Control } else { Access::Read };
        let current = if app.has_name("deskhand") { Access::Denied } else { view.app_access(&app) };
        if current == Access::Denied {
            let message = format!("The person has denied {} for good. Do without it.", text::quote(&ask.app));
            return Err(Error::new(Code::AppBlocked, message));
        }
        let mut access = current;
        if current < wanted {
            let warning = wide_reach(&app).filter(|_| control);
            let question = Question::Access {
                app: app.clone(),
                found: found.is_some(),
                control,
                reason: ask.reason.clone(),
                warning,
            };
            if let Answer::Yes { always, read_only } = self.ask(question, None)? {
                access = if read_only { Access::Read } else { wanted };
                self.grant(&app, found.is_some(), access, always)?;
            }
        }
        let note = format!("You have {} access to {}.", access.as_str(), text::quote(&ask.app));
        Ok(Reply { notes: vec![note], ..Reply::default() })
    }

    fn grant(&self, app: &App, found: bool, access: Access, always: bool) -> Result<()> {
        if always {
            let edit = match found {
                true => Edit::Access { app: app.clone(), access },
                false => Edit::Grant { app: app.name.clone(), control: access == Access::Control },
            };
            return self.engine.store.edit(&edit).map(drop);
        }
        let rules = if found { vec![Rule::for_app(app)] } else { typed_rules(&app.name) };
        self.client.grants.lock().extend(rules.into_iter().map(|rule| Grant { rule, access }));
        self.engine
            .store
            .note(json!({ "event": "grant", "agent": self.client.name, "app": app.name, "access": access }));
        self.engine.advance();
        self.engine.feed.changed();
        Ok(())
    }
}
