//! One app on the bus, and what is remembered of it between calls.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use deskhand_core::Budget;
use deskhand_protocol::{Result, WindowId};
use parking_lot::Mutex;

use crate::bus::{self, Connection, Object, Peer};
use crate::read::Focus;
use crate::toolkit::{self, Toolkit};
use crate::window::KnownWindows;

pub struct App {
    pub peer: Peer,
    pub toolkit: Box<dyn Toolkit>,
    pub windows: KnownWindows,
    /// Where the focus last was in each window.
    pub focus: Mutex<HashMap<WindowId, Focus>>,
    /// Whether it has too many objects for the bulk read to pay when only the screen is wanted.
    pub is_large: AtomicBool,
}

impl App {
    /// `pid` is the process that owns the app's windows.
    pub fn new(
        root: Object,
        pid: u32,
        bus_address: &str,
        bus: &mut Connection,
        budget: &Budget,
    ) -> Result<Self> {
        let mut names = bus::ask(bus, &[root.toolkit(), root.name()], budget)?.into_iter();
        let mut next_name = || names.next().flatten().unwrap_or_default();
        let toolkit = toolkit::recognize(&next_name(), &next_name());
        tracing::debug!(pid, toolkit = toolkit.profile().name, "found an app on the accessibility bus");
        Ok(Self {
            peer: Peer::new(root, pid, bus_address, toolkit.profile().change_route),
            toolkit,
            windows: KnownWindows::default(),
            focus: Mutex::default(),
            is_large: AtomicBool::default(),
        })
    }
}
