//! Colours, type and the few widgets that both windows are made of.

mod blocks;
mod controls;
mod icons;
mod theme;

pub use blocks::*;
pub use controls::*;
pub use icons::{Icon, logo, window_icon};
pub use theme::*;
