//! Deskhand's requests, replies, errors, settings and tool table. This crate does no I/O.

mod app;
mod cancel;
mod check;
mod element;
mod error;
mod escape;
mod geometry;
pub mod keys;
pub mod limits;
mod parse;
pub mod person;
mod reply;
mod request;
mod rule;
pub mod settings;
pub mod table;
pub mod text;
pub mod wire;

pub use app::{Access, App, AppEntry, Window, WindowId, fold};
pub use cancel::Cancel;
pub use element::{Changes, Element, Role, State, States};
pub use error::{Code, Error, Result, Stale};
pub use geometry::{Point, Rect, Size};
pub use reply::*;
pub use request::*;
