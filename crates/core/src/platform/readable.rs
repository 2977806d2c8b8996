//! The proof that a surface may be read. Only the core can make one, so an ungranted read does not compile.

use std::ops::Deref;

use super::Surface;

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
