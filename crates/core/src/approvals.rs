//! Questions that wait for the person.

use std::time::Instant;

use deskhand_protocol::person::{Answer, Approval, Question};
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Code, Error, Result};
use parking_lot::Mutex;

use crate::timing::deadline::APPROVAL;

/// So that agents cannot bury the desktop in prompts.
const MAX_PENDING: usize = 8;

#[derive(Default)]
pub(crate) struct Approvals(Mutex<Vec<Pending>>);

struct Pending {
    approval: Approval,
    /// Absent for a config change, which no call waits on.
    deadline: Option<Instant>,
    answer: Option<Answer>,
}

impl Approvals {
    pub fn open(&self, agent: &str, question: Question, picture: Option<Vec<u8>>) -> Result<String> {
        let mut pending = self.0.lock();
        let deadline = (!matches!(question, Question::Config { .. })).then(|| Instant::now() + APPROVAL);
        if deadline.is_some() && pending.len() >= MAX_PENDING {
            return Err(Error::new(
                Code::ApprovalDenied,
                "Too many questions already wait for the person. Try later.",
            ));
        }
        let id = crate::random::id(6)?;
        let approval =
            Approval { id: id.clone(), agent: agent.into(), question, seconds_left: None, picture };
        pending.push(Pending { approval, deadline, answer: None });
        Ok(id)
    }

    pub fn close(&self, id: &str) {
        self.0.lock().retain(|pending| pending.approval.id != id);
    }

    pub fn list(&self) -> Vec<Approval> {
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now()).as_secs();
        let shown = |pending: &Pending| Approval {
            seconds_left: pending.deadline.map(left),
            ..pending.approval.clone()
        };
        self.0.lock().iter().filter(|pending| pending.answer.is_none()).map(shown).collect()
    }

    pub fn answer(&self, id: &str, answer: Answer) -> Result<()> {
        let mut all = self.0.lock();
        let pending = all.iter_mut().find(|pending| pending.approval.id == id && pending.answer.is_none());
        let gone = || {
            Error::invalid(format!("No approval {} is waiting. See `deskhand approvals`.", excerpt(id, 40)))
        };
        pending.ok_or_else(gone)?.answer = Some(answer);
        Ok(())
    }

    /// Whether some call waits for an answer. No input is sent meanwhile.
    pub fn block_input(&self) -> bool {
        self.0.lock().iter().any(|pending| pending.deadline.is_some())
    }

    pub fn answer_to(&self, id: &str) -> Option<Answer> {
        self.0.lock().iter().find(|pending| pending.approval.id == id)?.answer
    }
}
