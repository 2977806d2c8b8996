//! Sending a request for a change, and telling what became of it.

use deskhand_core::Budget;
use deskhand_core::platform::Outcome;
use deskhand_protocol::Result;
use parking_lot::Mutex;
use zbus::Message;

use super::object::{Object, Query};
use deskhand_freedesktop::bus::Connection;

/// The connections that have carried a change to one app.
///
/// The handler of a change may open a modal dialog, whose loop then runs inside our call. ATK's bridge
/// (2.46) is still dispatching that connection then. If anything more arrives there, even its closing,
/// the app deadlocks on its next key. So each change has a connection of its own, which stays open and
/// silent for as long as the app has a window that came after it.
#[derive(Default)]
pub struct ParkedConnections(Mutex<Vec<Parked>>);

struct Parked {
    connection: Connection,
    windows_before: Vec<Object>,
}

impl Parked {
    fn is_free(&mut self, windows: &[Object]) -> bool {
        self.connection.is_ready() && windows.iter().all(|window| self.windows_before.contains(window))
    }
}

impl ParkedConnections {
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn any_is_busy(&self, windows: &[Object]) -> bool {
        self.0.lock().iter_mut().any(|parked| !parked.is_free(windows))
    }

    /// Uses a connection that is free again, or else the one that `open` makes.
    pub fn send(
        &self,
        query: &Query<bool>,
        windows: Vec<Object>,
        open: impl FnOnce() -> Result<Connection>,
        budget: &Budget,
    ) -> Result<Outcome> {
        let Some(call) = &query.message else { return Ok(Outcome::Declined) };
        let free = self.0.lock().extract_if(.., |parked| parked.is_free(&windows)).last();
        let mut connection = match free {
            Some(free) => free.connection,
            None => open()?,
        };
        budget.check()?;
        let replies = connection.exchange(&[call], 1, budget);
        self.0.lock().push(Parked { connection, windows_before: windows });
        Ok(outcome(query, replies))
    }
}

/// An app may hold back the reply for as long as a dialog that the change opened is there. It still
/// serves a question that follows, and that answer proves that the change has begun.
pub fn send_with_probe(
    connection: &mut Connection,
    query: &Query<bool>,
    root: &Object,
    budget: &Budget,
) -> Result<Outcome> {
    let probe = root.states();
    let (Some(call), Some(probe)) = (&query.message, &probe.message) else { return Ok(Outcome::Declined) };
    budget.check()?;
    let replies = connection.exchange(&[call, probe], 1, budget);
    // Most changes are over at once, and then the connection can be used again.
    if connection.exchange(&[], 0, &budget.at_most(Budget::SLICE)).is_err() {
        tracing::debug!("a change is still running, so its connection is given up");
    }
    Ok(outcome(query, replies))
}

/// `replies` are those to the change and to its probe, if it had one.
fn outcome(query: &Query<bool>, replies: Result<Vec<Option<Message>>>) -> Outcome {
    match replies.as_deref() {
        Ok([Some(reply), ..]) => match query.read(reply) {
            Ok(true) => Outcome::Done,
            Ok(false) => Outcome::Declined,
            Err(fault) => {
                tracing::debug!(method = query.method, %fault, "a change was answered with an error");
                if fault.is_refusal() { Outcome::Declined } else { Outcome::Uncertain }
            }
        },
        Ok([None, Some(probe)]) if probe.message_type() == zbus::message::Type::MethodReturn => Outcome::Done,
        _ => {
            tracing::debug!(method = query.method, "a change was sent and not answered");
            Outcome::Uncertain
        }
    }
}
