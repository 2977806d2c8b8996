//! Recording every call at the `raw` seam on a Mac, and replaying it anywhere.
//!
//! A recording is a file of JSON lines. Most are native calls, each with its answer. The rest are *decisions*:
//! a scene, the recipient of a click or a tree, which the portable code made of the calls before it. A replay
//! makes each decision again from the recorded answers, with today's code, and compares.
//!
//! - `seam` implements the raw traits once, by passing each call to an `Intercept`.
//! - [`Recorder`] is the one that calls macOS and writes. `anonymous` keeps all text out of what it writes.
//! - [`replay`] uses one that answers from the file.

mod anonymous;
mod decision;
mod line;
mod recorder;
mod replay;
mod seam;
#[cfg(test)]
mod tests;

pub(crate) use self::decision::{Decision, Describe};
pub use self::line::{Summary, files, summary};
pub use self::recorder::Recorder;
pub use self::replay::{Replay, replay};

/// Names the folder into which the service records.
pub const VARIABLE: &str = "DESKHAND_RECORD";
