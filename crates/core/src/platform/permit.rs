//! Proofs that only the core can make, so that unguarded input and ungranted reads do not compile.

use std::ops::Deref;

use deskhand_protocol::{Point, Result, WindowId};

use super::{Grabs, InputRun, Surface};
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

/// Leave to send one run of real input while the desktop is as the guard saw it.
pub struct InputPermit {
    permit: Permit<InputRun>,
    precondition: Precondition,
}

impl InputPermit {
    pub(crate) fn new(permit: Permit<InputRun>, precondition: Precondition) -> Self {
        Self { permit, precondition }
    }

    pub fn preview(&self) -> &InputRun {
        self.permit.preview()
    }

    pub fn precondition(&self) -> &Precondition {
        &self.precondition
    }

    /// Yields the input if `now`, which the back end has just read, equals the precondition. `None`
    /// means that it does not. It does no I/O, so it may run while the display server is held.
    pub fn redeem(self, now: &Precondition) -> Result<Option<InputRun>> {
        let run = self.permit.redeem()?;
        Ok((*now == self.precondition).then_some(run))
    }
}

/// The facts on which the guard's verdict on a run of input rests.
#[derive(Clone, Debug, PartialEq)]
pub struct Precondition {
    /// [`Scene::serial`](super::Scene::serial).
    pub scene_serial: u64,
    pub focused: Option<WindowId>,
    pub grabs: Grabs,
    /// For the pointer: a point, and the surface that a click there reaches.
    pub recipient: Option<(Point, Option<WindowId>)>,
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

/// A surface that the policy lets the caller read.
#[derive(Clone, Copy, Debug)]
pub struct Readable<'a>(&'a Surface);

impl<'a> Readable<'a> {
    pub(crate) fn new(surface: &'a Surface) -> Self {
        Self(surface)
    }
}

impl Deref for Readable<'_> {
    type Target = Surface;

    fn deref(&self) -> &Surface {
        self.0
    }
}
