//! Finds the icons that apps have docked in the system tray (freedesktop's System Tray Protocol).
//!
//! Such an icon is a small window of its app, which the tray has taken into one of its own.

use deskhand_core::Budget;
use x11rb::protocol::xproto::{ConnectionExt as _, EventMask, Window};

use crate::connection::Connection;
use crate::fault::Result;

/// Bounds the search through panels.
const MAX_WINDOWS: usize = 500;

/// An icon, and the panel that it is in.
pub struct Icon {
    pub window: Window,
    pub panel: Window,
}

/// `tray` is the window that owns the tray's selection, and `panels` the surfaces that may hold its icons.
pub fn icons(
    connection: &Connection,
    tray: Window,
    panels: Vec<Window>,
    budget: &Budget,
) -> Result<Vec<Icon>> {
    let is_tray_s = |window| connection.client_of(window) == connection.client_of(tray);
    let (mut icons, mut searched) = (Vec::new(), 0);
    let mut level: Vec<_> = panels.into_iter().map(|panel| (panel, panel)).collect();
    while !level.is_empty() && searched < MAX_WINDOWS {
        searched += level.len();
        let ask = |(window, panel)| Ok((window, panel, connection.x.query_tree(window)?));
        for (parent, panel, tree) in level.drain(..).map(ask).collect::<Result<Vec<_>>>()? {
            for window in connection.try_reply(tree, budget)?.into_iter().flat_map(|tree| tree.children) {
                if is_tray_s(parent) && !is_tray_s(window) {
                    icons.push(Icon { window, panel });
                    continue;
                }
                if is_tray_s(window) {
                    // An icon moves with the windows that hold it, and gets no event of its own for that.
                    connection.follow_window(window, EventMask::NO_EVENT)?;
                }
                level.push((window, panel));
            }
        }
    }
    Ok(icons)
}
