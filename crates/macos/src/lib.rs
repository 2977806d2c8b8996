//! Deskhand's back end for macOS 14 and later.
//!
//! Only `sys` touches Apple's frameworks, and only on macOS. It implements the traits of [`raw`]. All
//! else interprets raw values, and so compiles and is tested on any OS.

mod activity;
mod apps;
mod ax;
mod capture;
mod clipboard;
#[cfg(any(test, target_os = "macos"))]
mod dump;
#[cfg(test)]
mod fake;
mod health;
mod helper;
mod input;
mod listener;
mod mac;
pub mod raw;
mod scene;
#[cfg(target_os = "macos")]
mod sys;
#[cfg(test)]
mod tests;
mod windows;

pub use mac::Mac;

/// What macOS says of one app and of the windows on screen, for a bug report.
#[cfg(target_os = "macos")]
pub fn raw_values(pid: u32) -> Vec<String> {
    dump::lines(&sys::Native, pid)
}

/// Runs AppKit's loop on this thread, which must be the main one, and `serve` on another. The process
/// ends when `serve` returns.
#[cfg(target_os = "macos")]
pub fn run(
    serve: impl FnOnce(deskhand_protocol::Result<deskhand_core::platform::Platform>) + Send + 'static,
) {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Arc;

    if !sys::has_graphic_session() {
        return serve(Err(health::no_session()));
    }
    sys::run_main_loop(move || {
        std::thread::spawn(move || {
            // The loop would otherwise outlive a panic, and keep the stop key for itself.
            let served =
                catch_unwind(AssertUnwindSafe(|| serve(Ok(Mac::new(Arc::new(sys::Native)).into_platform()))));
            std::process::exit(if served.is_ok() { 0 } else { 101 });
        });
    });
}
