//! The tests of Deskhand's four promises, written once for every back end.
//!
//! A back end supplies three types. A [`Desktop`] runs Deskhand and plays the person. A [`Witness`] is an app
//! on that desktop, which reports the input that it really received. An [`Agent`] is a client that calls
//! tools. Each test takes a new desktop, and most begin by building a [`Stage`] on it: one granted witness
//! and one agent. [`conformance_tests!`] makes a `#[test]` of each:
//!
//! ```ignore
//! deskhand_conformance::conformance_tests!(MyDesktop::start());
//! ```
//!
//! The `linux` module implements the three traits with the test kit's desktops, and is the example to
//! follow. To add a test, write it in a module of `tests` and add its name to the list in `list.rs`.

mod agent;
mod desktop;
mod linux;
mod list;
pub mod stage;
mod tests;
mod witness;

pub use agent::Agent;
pub use deskhand_testkit::{Bounds, Reply, Rgb, Spec};
pub use desktop::{Control, Desktop, Key};
pub use list::listed;
pub use stage::Stage;
pub use witness::{Change, Witness};
