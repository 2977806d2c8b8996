//! D-Bus, and the AT-SPI calls on it. Nothing here knows a toolkit or a window.

mod change;
#[cfg(test)]
pub mod fake;
mod fault;
mod object;
mod session;
#[cfg(test)]
mod tests;

pub use deskhand_freedesktop::bus::Connection;
pub use object::{Cached, Depth, Object, Query, applications, bus_address, pid_of};
pub use session::{ChangeRoute, Peer, Session, ask, ask_one, join_bus};
