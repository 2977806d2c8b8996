//! All windows, on screen or not, at the cost of one list in the steady state.

use std::collections::HashSet;
use std::time::Instant;

use crate::ax::Ax;
use crate::raw::WindowSet;
use crate::timing::lifetime;
use crate::window_list::{WindowRecord, layer};

pub struct Listing {
    /// Those on screen come first, front to back.
    pub windows: Vec<WindowRecord>,
    /// The apps in the Dock.
    pub apps: Vec<u32>,
    /// Whether everything was read anew.
    pub is_fresh: bool,
}

#[derive(Default)]
pub struct WindowLists(Option<Hidden>);

/// What is slow to read, and cannot receive input.
struct Hidden {
    read: Instant,
    /// The front app and the windows on screen at that time.
    shown: (Option<u32>, HashSet<u32>),
    windows: Vec<WindowRecord>,
    apps: Vec<u32>,
}

impl WindowLists {
    pub fn read(&mut self, ax: &Ax<'_>, front: Option<u32>) -> Listing {
        let clock = ax.budget.clock();
        let mut windows = WindowRecord::list(ax.system, WindowSet::OnScreen);
        windows.retain(is_real);
        let shown = (front, windows.iter().map(|window| window.id).collect::<HashSet<_>>());
        self.0.take_if(|old| old.shown != shown || clock.since(old.read) > lifetime::HIDDEN_WINDOWS);
        let is_fresh = self.0.is_none();
        let hidden = self.0.get_or_insert_with(|| {
            let (mut all, apps) = (WindowRecord::list(ax.system, WindowSet::All), ax.system.regular_apps());
            // One that came on screen between the two lists is left for the next scene.
            let is_hidden = |window: &WindowRecord| !window.on_screen && !shown.1.contains(&window.id);
            let is_an_app_s =
                |window: &WindowRecord| window.layer < layer::DOCK && apps.contains(&window.pid);
            all.retain(|window| is_real(window) && is_hidden(window) && is_an_app_s(window));
            Hidden { read: clock.now(), shown, windows: all, apps }
        });
        windows.extend_from_slice(&hidden.windows);
        Listing { windows, apps: hidden.apps.clone(), is_fresh }
    }
}

/// Accessibility calls on this process would run inside AppKit, on the wrong thread.
fn is_real(window: &WindowRecord) -> bool {
    !window.is_invisible() && window.pid != std::process::id()
}
