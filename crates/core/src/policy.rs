//! Keeps the policy in step with the files on disk.

use std::sync::Arc;

use deskhand_protocol::Result;
use deskhand_protocol::person::Question;
use deskhand_protocol::settings::Settings;
use deskhand_store::{Policy, Sources, Store};
use parking_lot::Mutex;

use crate::approvals::Approvals;
use crate::supervisor::Stops;

/// The policy as it was last read. Reading it again costs a few system calls while no file has changed.
#[derive(Default)]
pub(crate) struct PolicyCache(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    latest: Option<(Sources, Result<Arc<Policy>>)>,
    last_good: Option<Arc<Policy>>,
    stops: Stops,
    /// The open question about a held config: its id, and the settings that it shows.
    question: Option<(String, Settings)>,
}

/// What a reading found to be new. Each makes every observation stale.
pub(crate) enum Change<'a> {
    Stop,
    Policy,
    /// The config is held, and the approval with this id asks the person about it.
    HeldConfig(&'a str),
}

impl PolicyCache {
    /// The policy as the files have it now. `changed` is called before any other thread can get the new policy.
    pub fn read(
        &self,
        store: &Store,
        approvals: &Approvals,
        stops: impl FnOnce() -> Stops,
        changed: impl Fn(Change),
    ) -> Result<Arc<Policy>> {
        let mut cached = self.0.lock();
        let stops = stops();
        if std::mem::replace(&mut cached.stops, stops) != stops {
            changed(Change::Stop);
        }
        let sources = store.sources();
        if let Some((known, policy)) = &cached.latest
            && *known == sources
        {
            return policy.clone();
        }
        let policy = store.policy().map(Arc::new);
        if cached.latest.as_ref().is_none_or(|(_, old)| *old != policy) {
            match policy.as_ref().ok().and_then(|policy| cached.adopt(policy, approvals)) {
                Some(id) => changed(Change::HeldConfig(&id)),
                None => changed(Change::Policy),
            }
        }
        cached.latest = Some((sources, policy.clone()));
        policy
    }

    /// The last policy from a file that was not in error. Before there was one, it grants nothing.
    pub fn last_good(&self) -> Arc<Policy> {
        let last_good = self.0.lock().last_good.clone();
        last_good.unwrap_or_else(|| Arc::new(Policy::new(Settings::default(), None, None)))
    }

    /// The settings that an approval is about, if it is about the config.
    pub fn settings_asked(&self, approval_id: &str) -> Option<Settings> {
        match &self.0.lock().question {
            Some((id, settings)) if id == approval_id => Some(settings.clone()),
            _ => None,
        }
    }
}

impl Cached {
    /// Replaces the question about the old config. Returns the id of the new one, if the new config is held.
    fn adopt(&mut self, policy: &Arc<Policy>, approvals: &Approvals) -> Option<String> {
        self.last_good = Some(policy.clone());
        if let Some((id, _)) = self.question.take() {
            approvals.close(&id);
        }
        if policy.waiting.is_empty() {
            return None;
        }
        let id = approvals
            .open("config file", Question::Config { changes: policy.waiting.clone() }, None)
            .inspect_err(
                |error| tracing::debug!(code = ?error.code, "the person is not asked about a held config"),
            )
            .ok()?;
        self.question = Some((id.clone(), policy.file.clone()));
        Some(id)
    }
}
