//! Private desktops, witness apps and an MCP client, for tests that judge Deskhand from outside.
//!
//! A [`Desktop`] is a private X display with a home of its own. It starts real apps, each a [`Process`], and
//! [`Witness`] apps, which are built from a [`Spec`] and report the input that they receive. Its [`Probe`] asks
//! the display server directly and plays the person. An [`Mcp`] is an agent, and each of its calls gives a [`Reply`].
//!
//! Under `scripts/gnome-root run`, each desktop is a headless GNOME instead, so the same tests run on both.
//!
//! Nothing here links to the product: it is driven as a binary. Every helper panics with the cause
//! when it cannot do its job, and every process ends when its handle is dropped.
//!
//! ```no_run
//! use deskhand_testkit::{Desktop, Spec, json};
//!
//! let desktop = Desktop::start("target/debug/deskhand"); // env!("CARGO_BIN_EXE_deskhand") in a test
//! let app = desktop.witness(Spec::new("Notes").button("Save"));
//! let agent = desktop.mcp(&["--grant", "Notes"]);
//!
//! let seen = agent.call("observe", json!({"app": "Notes"})).ok();
//! agent.act(&seen, json!({"action": "click", "element": seen.reference("button", "Save")})).ok();
//! assert_eq!(app.clicked(), ["Save"]);
//! ```

mod apps;
mod desktop;
mod gnome;
mod image;
mod mcp;
mod probe;
mod process;
mod reply;
mod spec;
mod wait;
mod witness;
mod witness_windows;
mod x11;

pub use desktop::{Desktop, Output};
pub use gnome::{Extension, GnomeProbe, is_gnome};
pub use image::{Image, Rgb};
pub use mcp::Mcp;
pub use probe::{Bounds, Probe, keysym};
pub use process::{Process, freeze, is_running, signal};
pub use reply::Reply;
pub use rustix::process::Signal;
pub use serde_json::{Value, json};
pub use spec::Spec;
pub use wait::{PATIENCE, eventually, poll_for, until, until_fresh};
pub use witness::Witness;
pub use x11::X11Probe;
