//! One tool call, from its JSON to its reply and its line in the log.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use deskhand_protocol::person::CallRecord;
use deskhand_protocol::settings::Settings;
use deskhand_protocol::wire::AgentHello;
use deskhand_protocol::{Code, Delivery, Error, Reply, Request, Result, table, text};
use serde_json::{Value, json};

use crate::clients::Client;
use crate::describe::Record;
use crate::platform::Platform;
use crate::view::View;
use crate::{Budget, Cancel, Engine};
use deskhand_store::Policy;

/// An agent's connection. Dropping it ends the observations and grants that were its alone.
pub struct Agent {
    client: Arc<Client>,
    /// After `client`, so that the feed hears of its leaving once it is gone.
    presence: Presence,
}

struct Presence(Arc<Engine>);

pub(crate) struct Call<'a> {
    pub engine: &'a Engine,
    pub client: &'a Client,
    pub budget: Budget,
    pub record: RefCell<Record>,
}

impl Engine {
    pub fn agent(self: &Arc<Self>, hello: AgentHello, pid: Option<u32>) -> Agent {
        let client = self.clients.join(&hello, pid);
        self.feed.changed();
        Agent { client, presence: Presence(self.clone()) }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.0.feed.changed();
    }
}

impl Agent {
    /// Checks and runs one tool call. It blocks, and calls may overlap.
    pub fn call(&self, tool: &str, arguments: Value, cancel: &Cancel) -> Reply {
        self.answer(tool, Request::parse(tool, arguments), cancel)
    }

    /// Logs a call that the client has refused itself.
    pub fn refused(&self, tool: &str, error: Error) {
        self.answer(tool, Err(error), &Cancel::default());
    }

    fn answer(&self, tool: &str, request: Result<Request>, cancel: &Cancel) -> Reply {
        let started = Instant::now();
        let budget = Budget::new(Duration::ZERO, cancel.clone(), crate::Clock::default());
        let known = table::tools().iter().find(|spec| spec.name == tool);
        let record = RefCell::new(Record::new(known.map_or("unknown", |spec| &spec.name)));
        let mut call = Call { engine: &self.presence.0, client: &self.client, budget, record };
        let mut reply = request.and_then(|request| call.run(&request)).unwrap_or_else(Reply::from);
        if reply.error.is_some() && known.is_some_and(|spec| spec.effect() != table::Effect::ReadOnly) {
            reply.delivery.get_or_insert(Delivery::NotSent);
        }
        call.log(&mut reply, started.elapsed());
        reply
    }
}

impl<'a> Call<'a> {
    pub fn platform(&self) -> &'a Platform {
        &self.engine.platform
    }

    fn run(&mut self, request: &Request) -> Result<Reply> {
        self.record.get_mut().request(request);
        self.budget = self.budget.renewed(self.engine.policy()?.command_timeout());
        match request {
            Request::Status(_) => self.status(),
            Request::ListApps(list) => self.list_apps(list),
            Request::ListWindows(list) => self.list_windows(list),
            Request::Observe(observe) => self.observe(observe),
            Request::Computer(computer) => self.computer(computer),
            Request::OpenApp(open) => self.open_app(open),
            Request::FocusWindow(selector) => self.focus_window(selector),
            Request::ArrangeWindow(arrange) => self.arrange_window(arrange),
            Request::Clipboard(clipboard) => self.clipboard(clipboard),
            Request::RequestAccess(ask) => self.request_access(ask),
        }
    }

    /// The checks that every look and every input must pass, in the contract's order.
    pub fn admit(&self) -> Result<Arc<Policy>> {
        let policy = self.engine.policy()?;
        if !policy.allows(Settings::enabled) {
            return Err(Error::new(
                Code::Disabled,
                "Deskhand is switched off (computer.enabled). Only the person can switch it on.",
            ));
        }
        self.budget.check()?;
        self.engine.require_running()?;
        if self.platform().session.is_locked(&self.budget)? {
            return Err(Error::new(Code::Disabled, "The screen is locked. Ask the person to unlock it."));
        }
        let permissions = self.platform().session.permissions()?;
        self.engine.require_live(&policy)?;
        match permissions.iter().find(|permission| permission.required && !permission.granted) {
            Some(missing) => Err(Error::new(
                Code::PermissionRequired,
                format!("The {} permission is missing. {}", missing.name, missing.remedy),
            )),
            None => Ok(policy),
        }
    }

    /// The desktop as this client may see it now.
    pub fn view(&self) -> Result<View> {
        let policy = self.admit()?;
        let grants = self.client.grants.lock().clone();
        self.engine.view(policy, grants, &self.budget)
    }

    fn log(self, reply: &mut Reply, duration: Duration) {
        let mut record = self.record.into_inner();
        let engine = self.engine;
        if let Some(seen) = &reply.observation {
            record.window(seen.window.id, &seen.window.app);
        }
        if reply.error.is_some() || !matches!(record.tool, "status" | "list_apps" | "list_windows") {
            let error = reply.error.as_ref();
            let entry = json!({
                "event": if error.is_some() { "refusal" } else { "action" },
                "agent": self.client.name,
                "tool": record.tool,
                "action": record.action,
                "detail": record.plain(),
                "app": record.app,
                "window_id": record.window_id,
                "delivery": reply.delivery,
                "code": error.map(|error| error.code),
                "reason": error.and_then(|error| error.reason),
            });
            let failure = engine.store.audit(entry).err();
            reply.notes.extend(
                failure.iter().map(|error| format!("{} No input is sent until then.", error.message)),
            );
            *engine.audit_failure.lock() = failure;
        }
        let pictured = reply.observation.as_ref().filter(|_| !reply.images.is_empty());
        engine.feed.call(CallRecord {
            at: deskhand_store::timestamp(),
            agent: self.client.name.clone(),
            summary: record.summary(),
            outcome: reply.error.as_ref().map_or_else(|| "ok".into(), text::outcome),
            delivery: reply.delivery,
            duration_ms: duration.as_secs_f64() * 1e3,
            image: pictured.map(|seen| seen.capture_geometry.capture_pixels),
            supervisor: engine.supervisor.state(),
            picture: reply.images.last().cloned(),
        });
    }
}
