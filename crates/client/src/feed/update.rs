//! What a feed tells its owner.

use std::sync::Arc;

use deskhand_protocol::person::{Approval, CallRecord, Command, Overview, Report};
use deskhand_protocol::{Error, Result};

pub enum Update {
    Call(CallRecord),
    /// Follows each change and command. The overview is of this desktop if it has a service; the agents
    /// and the approvals are those of all.
    State(Box<Overview>, Vec<Approval>),
    /// How a command of `Feed::send` ended.
    Done(Command, Result<Report>),
    /// No service answers. The feed keeps trying.
    Offline(Error),
}

pub type Sink = Arc<dyn Fn(Update) + Send + Sync>;
