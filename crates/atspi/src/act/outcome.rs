//! The outcome of a request of several parts.

use deskhand_core::platform::Outcome;
use deskhand_protocol::Result;

/// `rest` is what became of the parts after the first, which was sent.
pub fn after_start(rest: Result<()>) -> Outcome {
    match rest {
        Ok(()) => Outcome::Done,
        Err(error) => {
            tracing::debug!(code = ?error.code, reason = ?error.reason, "an element request ended midway");
            Outcome::Uncertain
        }
    }
}
