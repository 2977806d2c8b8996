//! What every Linux desktop has in common, whatever its display server. Each Linux back end builds on it.
//!
//! - [`Apps`] lists the installed apps, tells from a window's [`Claims`] which app it belongs to, and launches one.
//! - [`bus`] makes D-Bus calls within a budget. Through it, [`screen_lock`] asks whether the screen is locked, and
//!   [`input_method`] switches composing off while exact text is typed.
//! - [`portal`] knows the dialog in which the person chooses what to share of the screen.
//! - [`tray`] makes surfaces and elements of the tray icons that the desktop's shell draws.
#![cfg(target_os = "linux")]

mod apps;
pub mod bus;
pub mod input_method;
pub mod portal;
pub mod screen_lock;
mod timing;
pub mod tray;

pub use apps::{Apps, Claims};
