//! The pixels of a surface.

use std::fmt::Debug;
use std::ops::DerefMut;

use deskhand_protocol::{Result, Size};

use super::Readable;
use crate::Budget;

pub trait Capture: Send + Sync {
    /// One surface's own pixels, covering exactly its bounds, at the display's scale. Where it has
    /// none, they are transparent or black: never another app's.
    fn capture(&self, surface: Readable<'_>, budget: &Budget) -> Result<Frame>;
}

/// The pixels of one surface at one moment: premultiplied BGRA, top row first, without padding.
#[derive(Debug)]
pub struct Frame {
    pub size: Size,
    pub pixels: Box<dyn Pixels>,
    /// When false, the fourth byte of each pixel means nothing and the frame is opaque.
    pub has_alpha: bool,
}

/// Bytes in whatever memory a back end got them.
pub trait Pixels: DerefMut<Target = [u8]> + Debug + Send + Sync {}

impl<T: DerefMut<Target = [u8]> + Debug + Send + Sync> Pixels for T {}
