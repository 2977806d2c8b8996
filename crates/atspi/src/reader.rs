//! What every piece of work on a window has at hand.

use crate::bus::Session;
use crate::geometry::{Units, Window};
use crate::item::Context;
use crate::toolkit::{Profile, Toolkit};

/// A session with an app, that app's rules, and the window that the work is about.
pub struct Reader<'a> {
    pub session: Session<'a>,
    pub toolkit: &'a dyn Toolkit,
    pub window: Window,
}

impl Reader<'_> {
    pub fn profile(&self) -> &'static Profile {
        self.toolkit.profile()
    }

    /// The units of a point that the app is given, and of the place of some text.
    pub fn point_units(&self, context: Context) -> Units {
        if self.profile().scales_only_objects { Units::Points } else { context.units(&self.window.map) }
    }
}
