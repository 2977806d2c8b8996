//! Keeps the policy in step with the files on disk.

use std::sync::Arc;

use deskhand_protocol::Result;
use deskhand_protocol::person::Question;
use deskhand_protocol::settings::Settings;
use deskhand_store::{Policy, Sources};

use crate::Engine;
use crate::supervisor::Stops;

/// What was last read from disk.
#[derive(Default)]
pub(crate) struct Known {
    policy: Option<(Sources, Result<Arc<Policy>>)>,
    last_good: Option<Arc<Policy>>,
    stops: Stops,
    /// The open question about a widened config, and the settings that it shows.
    question: Option<(String, Settings)>,
}

impl Engine {
    /// The policy as the files have it now. Any change to it, and any stop, advances the epoch.
    pub(crate) fn policy(&self) -> Result<Arc<Policy>> {
        let mut known = self.known.lock();
        let stops = self.supervisor.stops();
        if std::mem::replace(&mut known.stops, stops) != stops {
            self.advance();
        }
        let sources = self.store.sources();
        let current =
            |policy: &Result<Arc<Policy>>| policy.as_ref().map_or(true, |policy| policy.unsaved.is_none());
        if let Some((_, policy)) =
            known.policy.as_ref().filter(|(old, policy)| *old == sources && current(policy))
        {
            return policy.clone();
        }
        let policy = self.store.policy().map(Arc::new);
        if known.policy.as_ref().is_none_or(|(_, old)| *old != policy) {
            self.advance();
            if let Ok(policy) = &policy {
                self.raise_widening(&mut known, policy);
                known.last_good = Some(policy.clone());
            }
            self.feed.changed();
        }
        known.policy = Some((sources, policy.clone()));
        policy
    }

    /// For the person's side, which must work while the file is broken.
    pub(crate) fn last_good_policy(&self) -> Arc<Policy> {
        let fallback = || self.known.lock().last_good.clone();
        self.policy()
            .ok()
            .or_else(fallback)
            .unwrap_or_else(|| Arc::new(Policy::new(Settings::default(), None, None)))
    }

    fn raise_widening(&self, known: &mut Known, policy: &Policy) {
        if let Some((id, _)) = known.question.take() {
            self.approvals.close(&id);
        }
        let question = Question::Config { changes: policy.waiting.clone() };
        if let Some(Ok(id)) =
            (!policy.waiting.is_empty()).then(|| self.approvals.open("config file", question, None))
        {
            self.announce(&id);
            known.question = Some((id, policy.file.clone()));
        }
    }

    /// The settings that an approval is about, if it is about the config.
    pub(crate) fn settings_asked(&self, approval_id: &str) -> Option<Settings> {
        self.known
            .lock()
            .question
            .as_ref()
            .filter(|(id, _)| id == approval_id)
            .map(|(_, settings)| settings.clone())
    }
}
