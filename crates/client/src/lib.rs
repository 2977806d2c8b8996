//! The connection to the Deskhand service: where it listens, how it is started, and what goes on the wire.

mod agent;
mod connect;
pub mod feed;
mod paths;
mod person;
pub mod socket;
pub mod wire;

pub use agent::Agent;
pub use connect::{binary, set_binary};
pub use deskhand_protocol::Cancel;
pub use paths::Paths;
pub use person::Person;
pub use wire::log_level;
