//! Asking an app for a change. Its handler may open a modal dialog, whose loop then runs inside our call.
//!
//! ATK's bridge is still dispatching that connection then. If anything more arrives there, even its
//! closing, the app deadlocks on its next key. So each change has a connection of its own, which stays
//! open and silent while a window that came after it is there.

use deskhand_core::Budget;
use deskhand_protocol::Result;
use zbus::Message;

use super::app::Session;
use super::atspi::{Object, Query};
use super::wire::Connection;

/// A connection that has carried a change.
pub struct Parked {
    connection: Connection,
    /// The app's windows before it.
    windows: Vec<Object>,
}

impl Parked {
    fn is_free(&mut self, windows: &[Object]) -> bool {
        self.connection.is_ready() && windows.iter().all(|window| self.windows.contains(window))
    }
}

impl Session<'_> {
    /// An `Err` means that nothing was sent, and `None` that the app did not say whether it made the change.
    pub fn change(&mut self, query: Query<bool>) -> Result<Option<bool>> {
        let Some(call) = &query.message else { return Ok(Some(false)) };
        let is_own = query.owner == self.app.root.owner;
        let replies = match self.direct_address().filter(|_| is_own && self.app.toolkit.is_atk()) {
            Some(address) => self.apart(&address, call)?,
            None => self.probed(is_own, call)?,
        };
        Ok(replies
            .ok()
            .map(|replies| replies[0].as_ref().is_none_or(|reply| query.read(reply) == Some(true))))
    }

    /// Whether an action, which ATK's bridge answers before it runs, can be kept from deadlocking the app.
    pub fn can_act(&self) -> bool {
        !self.app.toolkit.is_atk() || self.direct_address().is_some()
    }

    /// Whether the app may still be inside a change.
    pub fn is_changing(&mut self) -> Result<bool> {
        let windows = self.windows()?;
        Ok(self.app.parked.lock().iter_mut().any(|parked| !parked.is_free(&windows)))
    }

    fn windows(&mut self) -> Result<Vec<Object>> {
        Ok(self.one(self.app.root.children())?.unwrap_or_default())
    }

    fn apart(&mut self, address: &str, call: &Message) -> Result<Result<Vec<Option<Message>>>> {
        let windows = self.windows()?;
        let free = self.app.parked.lock().extract_if(.., |parked| parked.is_free(&windows)).last();
        let mut connection =
            free.map_or_else(|| Connection::open(address, self.budget), |free| Ok(free.connection))?;
        self.budget.check()?;
        let replies = connection.exchange(&[call], 1, self.budget);
        self.app.parked.lock().push(Parked { connection, windows });
        Ok(replies)
    }

    /// Qt holds back the reply while its dialog is open, but serves a probe behind it.
    fn probed(&mut self, is_own: bool, call: &Message) -> Result<Result<Vec<Option<Message>>>> {
        let (probe, budget) = (self.app.root.bits(), self.budget);
        let connection = self.connection(is_own)?;
        budget.check()?;
        let replies =
            connection.exchange(&Vec::from_iter([call].into_iter().chain(&probe.message)), 1, budget);
        // Most changes are over at once, and then the connection can be kept.
        let _ = connection.exchange(&[], 0, &budget.at_most(Budget::SLICE));
        Ok(replies)
    }
}
