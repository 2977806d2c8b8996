//! What all the rows share.

use crate::comparison::Line;

/// A row's results. It has none where its apps are not installed.
pub type Lines = Option<Vec<Line>>;

/// How many samples are taken of quick work.
pub const MANY: usize = 20;
/// How many samples are taken of work that takes a peer seconds.
pub const FEW: usize = 3;
