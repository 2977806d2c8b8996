//! What only GNOME has, on a headless one. `scripts/gnome` runs these, with the tests that every desktop shares.
#![cfg(target_os = "linux")]

mod bridge;
mod clipboard;
mod displays;
mod keyboard;
mod races;
mod sandboxes;
mod setup;
mod shell;
mod xwayland;

use deskhand_testkit::{Desktop, Extension};

const BINARY: &str = env!("CARGO_BIN_EXE_deskhand");

fn desktop() -> Desktop {
    Desktop::start_gnome(BINARY, &[(1280, 800)], Extension::SetUp)
}
