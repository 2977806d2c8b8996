//! The front app's own part of the menu bar.

use deskhand_core::platform::{Handle, Surface, SurfaceKind};
use deskhand_protocol::{Rect, WindowId};

use super::list::layer;
use super::{Desktop, PATIENCE, WindowRecord};
use crate::ax::Ax;
use crate::ax::names::attribute;

pub struct MenuBar {
    pub pid: u32,
    pub element: Handle,
    titles: Rect,
}

/// The menu bar is no window of the app's, so its id lies beyond all `CGWindowID`s.
pub fn id(pid: u32) -> WindowId {
    1 << 32 | WindowId::from(pid)
}

impl Desktop {
    /// `element` is given when it is to be measured. What was last measured stands while the app is too busy.
    pub(super) fn menu_bar(
        &mut self,
        ax: &Ax<'_>,
        pid: u32,
        element: Option<&Handle>,
        windows: &[WindowRecord],
    ) -> Option<Surface> {
        if let Some(element) = element
            && let Some(titles) = titles(&ax.within(PATIENCE), element)
        {
            self.menu_bar = Some(MenuBar { pid, element: element.clone(), titles });
        }
        let bounds = self.menu_bar.as_ref()?.titles;
        Some(Surface {
            id: id(pid),
            kind: SurfaceKind::MenuBar,
            program: self.programs.get(ax.system, pid),
            parent: None,
            title: String::new(),
            bounds,
            on_screen: WindowRecord::menu_bar_under(ax.system, windows, bounds).is_some(),
            shows_other_apps: false,
        })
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
