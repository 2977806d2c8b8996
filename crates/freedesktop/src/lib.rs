//! What every Linux desktop has in common, whatever its display server: installed apps, the app
//! that a window belongs to, and launching one.
#![cfg(target_os = "linux")]

mod apps;
pub mod bus;
pub mod input_method;
pub mod portal;
pub mod screen_lock;

pub use apps::{Apps, Claims};
