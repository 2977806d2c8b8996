//! The monitors, and which workspace they show.

use deskhand_core::Budget;
use deskhand_core::platform::Display;
use deskhand_protocol::Rect;
use x11rb::protocol::randr;
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::connection::{Connection, numbers_in};
use crate::fault::Result;

pub struct Screen {
    pub displays: Vec<Display>,
    /// The one workspace that is shown. `None` if each monitor may show its own, as under i3, where the
    /// windows of the other workspaces are unmapped anyway.
    pub only_workspace: Option<u32>,
}

pub fn watch(connection: &Connection) -> Result<()> {
    randr::query_version(&connection.x, 1, 5)?;
    let changes = randr::NotifyMask::SCREEN_CHANGE | randr::NotifyMask::CRTC_CHANGE;
    randr::select_input(&connection.x, connection.root, changes)?;
    Ok(())
}

/// Sends the questions, and returns what collects the answers.
pub fn ask(connection: &Connection) -> Result<impl FnOnce(&Budget) -> Result<Screen>> {
    let (x, root, atoms) = (&connection.x, connection.root, &connection.atoms);
    let (monitors, whole) = (randr::get_monitors(x, root, true)?, x.get_geometry(root)?);
    let workspace = connection.ask_property(root, atoms._NET_CURRENT_DESKTOP, 1)?;
    Ok(move |budget: &Budget| {
        let (mut monitors, whole) =
            (connection.reply(monitors, budget)?.monitors, connection.reply(whole, budget)?);
        monitors.sort_by_key(|monitor| !monitor.primary);
        let mut areas: Vec<_> =
            monitors.iter().map(|it| Rect::new(it.x, it.y, it.width, it.height)).collect();
        if areas.is_empty() {
            areas.push(Rect::new(0, 0, whole.width, whole.height));
        }
        let shows_one = areas.len() == 1 || is_kwin(connection, budget)?;
        let workspace = numbers_in(&connection.reply(workspace, budget)?).first().copied();
        Ok(Screen {
            displays: areas
                .into_iter()
                .zip(1..)
                .map(|(bounds, id)| Display { id, bounds, scale: 1.0 })
                .collect(),
            only_workspace: if shows_one { workspace } else { None },
        })
    })
}

/// KWin 5 keeps the windows of other workspaces mapped while it composites, and does not mark them.
fn is_kwin(connection: &Connection, budget: &Budget) -> Result<bool> {
    let announced = connection.numbers(connection.root, connection.atoms._NET_SUPPORTING_WM_CHECK, budget)?;
    let Some(&[window]) = announced.as_deref() else { return Ok(false) };
    let name =
        connection.try_reply(connection.ask_property(window, connection.atoms._NET_WM_NAME, 4)?, budget)?;
    Ok(name.is_some_and(|name| name.value == b"KWin"))
}
