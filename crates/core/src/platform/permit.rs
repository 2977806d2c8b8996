//! The proof that the guard has passed a request. Only the core can make one, so unguarded input does not compile.

use deskhand_protocol::Result;

use crate::budget::Interrupt;

/// Leave to carry out one request. It is consumed.
pub struct Permit<T> {
    request: T,
    interrupt: Interrupt,
}

impl<T> Permit<T> {
    pub(crate) fn new(request: T, interrupt: Interrupt) -> Self {
        Self { request, interrupt }
    }

    /// The request, for preparing it. Change nothing on the desktop before [`Permit::redeem`].
    pub fn preview(&self) -> &T {
        &self.request
    }

    /// Yields the request, unless the action has been interrupted. It only reads a few counters.
    pub fn redeem(self) -> Result<T> {
        self.interrupt.check().map(|()| self.request)
    }
}

/// What became of a request. An `Err` in its place means that nothing was sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// This many characters from the start of the text were sent, at least one.
    Typed(usize),
    /// Nothing was sent, because the precondition no longer held. The core checks again.
    Outdated,
    /// Nothing was sent, as this route does not work for that element. The core may try real input.
    Declined,
    /// It was sent, and may or may not have taken effect. It must not be repeated.
    Uncertain,
}
