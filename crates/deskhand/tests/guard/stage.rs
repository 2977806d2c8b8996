//! The conformance suite's stage on a private X11 desktop, where a test can also reach the X server, the
//! command line and the service's process.

pub use deskhand_conformance::stage::*;
use deskhand_testkit::{Desktop, Spec};

pub const BINARY: &str = env!("CARGO_BIN_EXE_deskhand");

pub type Stage = deskhand_conformance::Stage<Desktop>;

pub fn stage() -> Stage {
    stage_with(notes(), "", &[])
}

/// `config` follows the line that grants the app; `flags` are those of `deskhand mcp`.
pub fn stage_with(spec: Spec, config: &str, flags: &[&str]) -> Stage {
    let desktop = Desktop::start(BINARY);
    grant_notes(&desktop, config);
    Stage { app: desktop.witness(spec), agent: desktop.mcp(flags), desktop }
}
