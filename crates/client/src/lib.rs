//! The connection to the Deskhand service: where it listens, how it is started, and what goes on the wire.
//!
//! Each desktop has one *service*, and a *client* is a process that talks to it. A [`DesktopId`] and the [`Paths`] say
//! where its socket is. The first client to find none there starts it with the [`binary`].
//!
//! - An [`AgentClient`] calls tools. It connects again when the service has gone, and never sends a call twice.
//! - A [`PersonClient`] carries the person's commands to one service.
//! - A [`feed::Feed`] follows all of the person's services, for the panel and `deskhand watch`.
//!
//! The service uses [`wire`] and [`socket`] too, so both ends agree on the frames and on who may connect.

mod agent;
mod connect;
mod desktop;
pub mod feed;
mod paths;
mod person;
pub mod socket;
pub mod timing;
pub mod wire;

pub use agent::AgentClient;
pub use connect::{binary, set_binary};
pub use deskhand_protocol::Cancel;
pub use desktop::DesktopId;
pub use paths::Paths;
pub use person::PersonClient;
pub use wire::log_level;
