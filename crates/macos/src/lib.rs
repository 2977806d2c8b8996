//! Deskhand's back end for macOS 14 and later.
//!
//! [`Mac`] implements the core's platform traits. It works on *raw values*: window dictionaries,
//! accessibility attributes, event records and pixel buffers. The traits of [`raw`] carry those, and only
//! `sys`, which implements them, touches Apple's frameworks. So all else compiles and is tested on any OS,
//! against the synthetic Mac in `fake`.
//!
//! `Mac` hands each concern to a module that owns its state:
//!
//! | Module | Concern |
//! |---|---|
//! | `scene` | Which windows there are, what and whose each is, and where keys and clicks would go |
//! | `ax` | Reading and changing elements |
//! | `input`, `listener` | Posting events, and telling the person's from Deskhand's |
//! | `capture`, `activity`, `windows` | A window's pixels, whether it is still changing, and arranging it |
//! | `apps`, `session`, `clipboard` | Installed apps, the lock and the permissions, and the pasteboard |
//!
//! Every duration is in `timing`, and what is known of particular apps is in `programs`.

mod activity;
mod apps;
mod ax;
mod capture;
mod clipboard;
#[cfg(test)]
mod fake;
mod input;
mod listener;
mod mac;
mod programs;
pub mod raw;
mod scene;
mod session;
#[cfg(target_os = "macos")]
mod sys;
#[cfg(test)]
mod tests;
mod timing;
mod tool;
mod window_list;
mod windows;

pub use mac::Mac;

/// Runs AppKit's loop on this thread, which must be the main one, and `serve` on another. The process
/// ends when `serve` returns.
#[cfg(target_os = "macos")]
pub fn run(
    serve: impl FnOnce(deskhand_protocol::Result<deskhand_core::platform::Platform>) + Send + 'static,
) {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Arc;

    if !sys::has_graphic_session() {
        return serve(Err(session::no_session()));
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
