//! The tools that neither look at a window nor send input to one.

use deskhand_protocol::person::{Answer, Edit, Question};
use deskhand_protocol::settings::{Rule, Settings};
use deskhand_protocol::{
    Access, App, Code, Error, ListApps, ListWindows, Reply, RequestAccess, Result, Status, text,
};
use deskhand_store::{Grant, typed_rules};
use serde_json::json;

use crate::apps;
use crate::call::Call;
use crate::warnings::wide_reach;

pub(crate) fn status(call: &Call) -> Result<Reply> {
    let policy = call.engine.policy()?;
    let grants = call.client.grants.lock().clone();
    let with_own = |mut rules: Vec<Rule>, access| {
        rules.extend(grants.iter().filter(|grant| grant.access >= access).map(|grant| grant.rule.clone()));
        rules
    };
    let permissions = call.platform().session.permissions();

    let mut notes = Vec::new();
    if let Err(error) = &permissions {
        notes.push(error.message.clone());
    }
    if !policy.waiting.is_empty() {
        notes.push("A change to the config file waits for the person's approval.".into());
    }
    notes.extend(call.engine.store.alerts().iter().map(|alert| format!("Alert: {}", text::alert(alert))));
    let status = Status {
        version: env!("CARGO_PKG_VERSION").into(),
        enabled: policy.allows(Settings::enabled) && permissions.is_ok(),
        supervisor: call.engine.supervisor_state(),
        stop_hotkey: policy.stop_key().map(|key| key.to_string()).unwrap_or_default(),
        permissions: permissions.unwrap_or_default(),
        read_grants: with_own(policy.rules(Settings::read_rules), Access::Read),
        control_grants: with_own(policy.rules(Settings::control_rules), Access::Control),
        allow_clipboard: policy.allows(|settings| settings.allow_clipboard),
        confirm_every_action: policy.confirms_actions(),
    };
    Ok(Reply { status: Some(status), notes, ..Reply::default() })
}

pub(crate) fn list_apps(call: &Call, list: &ListApps) -> Result<Reply> {
    let view = call.view()?;
    let mut apps = if list.installed == Some(true) {
        apps::all(call.platform(), &view, &call.budget)?
    } else {
        view.running()
    };
    apps.retain(|entry| entry.access >= Access::Read);
    Ok(Reply { apps: Some(apps), ..Reply::default() })
}

pub(crate) fn list_windows(call: &Call, list: &ListWindows) -> Result<Reply> {
    let view = call.view()?;
    let windows = view.windows().map(|surface| view.window(surface));
    let wanted = windows.filter(|window| list.app.as_ref().is_none_or(|name| window.app.answers_to(name)));
    Ok(Reply { windows: Some(wanted.collect()), ..Reply::default() })
}

/// The app that an agent asks for.
enum Requested {
    Known(App),
    /// No running or installed app has this name.
    Unknown(String),
}

impl Requested {
    fn app(&self) -> App {
        match self {
            Self::Known(app) => app.clone(),
            Self::Unknown(name) => App { name: name.clone(), ..App::default() },
        }
    }
}

pub(crate) fn request_access(call: &mut Call, ask: &RequestAccess) -> Result<Reply> {
    let view = call.view()?;
    let requested = match apps::identify(call.platform(), &ask.app, &view, &call.budget)? {
        Some(app) => Requested::Known(app),
        None => Requested::Unknown(ask.app.trim().into()),
    };
    let app = requested.app();
    let mut access = view.app_access(&app);
    if access == Access::Denied || app.has_name("deskhand") {
        let message = format!("The person has denied {} for good. Do without it.", text::quote(&ask.app));
        return Err(Error::new(Code::AppBlocked, message));
    }
    let control = ask.control.unwrap_or(true);
    let wanted = if control { Access::Control } else { Access::Read };
    if access < wanted {
        let question = Question::Access {
            warning: if control { wide_reach(&app) } else { None },
            app,
            found: matches!(requested, Requested::Known(_)),
            control,
            reason: ask.reason.clone(),
        };
        if let Answer::Yes { always, read_only } = call.ask(question, None)? {
            access = if read_only { Access::Read } else { wanted };
            if always {
                grant_in_config(call, requested, access)?;
            } else {
                grant_to_client(call, &requested, access);
            }
        }
    }
    let note = format!("You have {} access to {}.", access.as_str(), text::quote(&ask.app));
    Ok(Reply { notes: vec![note], ..Reply::default() })
}

fn grant_in_config(call: &Call, requested: Requested, access: Access) -> Result<()> {
    let edit = match requested {
        Requested::Known(app) => Edit::Access { app, access },
        Requested::Unknown(app) => Edit::Grant { app, control: access == Access::Control },
    };
    call.engine.store.edit(&edit).map(drop)
}

fn grant_to_client(call: &Call, requested: &Requested, access: Access) {
    let rules = match requested {
        Requested::Known(app) => vec![Rule::for_app(app)],
        Requested::Unknown(name) => typed_rules(name),
    };
    call.client.grants.lock().extend(rules.into_iter().map(|rule| Grant { rule, access }));
    let (engine, app) = (call.engine, requested.app().name);
    engine.store.note(json!({ "event": "grant", "agent": call.client.name, "app": app, "access": access }));
    engine.advance();
    engine.feed.changed();
}
