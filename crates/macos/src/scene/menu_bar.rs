//! The front app's own part of the menu bar.

use std::sync::Arc;

use deskhand_core::platform::{Handle, Program, Surface, SurfaceKind};
use deskhand_protocol::{Rect, WindowId};

use crate::ax::Ax;
use crate::ax::names::attribute;
use crate::raw::System;
use crate::timing::deadline;
use crate::window_list::{WindowRecord, layer};

pub struct MenuBar {
    pub pid: u32,
    pub element: Handle,
    /// `None` while the bar is hidden and its titles have no place.
    titles: Option<Rect>,
}

/// The menu bar is no window of the app's, so its id lies beyond all `CGWindowID`s.
pub fn id(pid: u32) -> WindowId {
    1 << 32 | WindowId::from(pid)
}

impl MenuBar {
    pub fn measure(ax: &Ax<'_>, pid: u32, element: &Handle) -> Self {
        Self { pid, element: element.clone(), titles: titles(&ax.within(deadline::SCENE_MESSAGE), element) }
    }

    pub fn is_measured(&self) -> bool {
        self.titles.is_some()
    }

    /// A hidden bar is a surface too, since its commands can be chosen all the same.
    pub fn surface(&self, system: &dyn System, program: Arc<Program>, windows: &[WindowRecord]) -> Surface {
        let strip = self.titles.and_then(|titles| WindowRecord::menu_bar_under(system, windows, titles));
        Surface {
            id: id(self.pid),
            kind: SurfaceKind::MenuBar,
            program,
            parent: None,
            title: String::new(),
            bounds: self.titles.unwrap_or(Rect::new(0, -1, 1, 1)),
            on_screen: strip.is_some(),
            shows_other_apps: false,
        }
    }
}

/// The bounds of all titles but the Apple menu's.
fn titles(ax: &Ax<'_>, menu_bar: &Handle) -> Option<Rect> {
    let titles = ax.get(menu_bar, attribute::CHILDREN).ok()?.elements();
    let first = ax.frame(titles.get(1)?).ok()??;
    // Titles that do not fit on the display have no frame.
    let last = titles.iter().rev().map_while(|title| ax.frame(title).ok()).flatten().next()?;
    Some(first.union(&last))
}

/// The window server draws the bar. From macOS 27 on an agent and the front app have windows there too.
pub fn is_part_of_bar(window: &WindowRecord, titles: Rect) -> bool {
    (layer::MENU_BAR..=layer::STATUS).contains(&window.layer) && window.is_strip_under(titles)
}

/// It hangs from the menu bar, to the left of the app's own titles. This holds even when the app will not say.
pub fn is_apple_menu(window: &WindowRecord, titles: Rect) -> bool {
    let (gap, lead) = (window.bounds.y - titles.bottom(), titles.x - window.bounds.x);
    window.layer == layer::MENU && gap.abs() < 12.0 && (24.0..80.0).contains(&lead)
}
