//! What a witness calls its windows, and what the desktop calls them.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::desktop::Server;
use crate::{Bounds, Spec};

/// What a witness speaks to the display server.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Protocol {
    X11,
    Wayland,
}

impl Protocol {
    pub fn of(server: &Server, first: &Spec) -> Self {
        let needs_x11 = !first.0["layer"].is_null() || !first.0["xwayland"].is_null();
        if matches!(server, Server::X11(_)) || needs_x11 { Self::X11 } else { Self::Wayland }
    }
}

/// Each window's id and last place, by the app's own number for it. On an X11 desktop the id is that number.
#[derive(Default)]
pub(crate) struct Windows(Mutex<BTreeMap<u32, (u32, Bounds)>>);

impl Windows {
    pub fn add(&self, number: u32, id: u32, bounds: Bounds) {
        self.0.lock().insert(number, (id, bounds));
    }

    pub fn set_id(&self, number: u32, id: u32) {
        self.0.lock().entry(number).and_modify(|window| window.0 = id);
    }

    pub fn set_bounds(&self, number: u32, bounds: Bounds) {
        self.0.lock().entry(number).and_modify(|window| window.1 = bounds);
    }

    pub fn id(&self, number: u32) -> u32 {
        self.0.lock().get(&number).map_or(number, |window| window.0)
    }

    pub fn last_bounds(&self, number: u32) -> Bounds {
        self.0.lock().get(&number).map(|window| window.1).unwrap_or_default()
    }

    pub fn number(&self, id: u32) -> u32 {
        *self.0.lock().iter().rfind(|(_, window)| window.0 == id).expect("a window of this witness").0
    }
}
