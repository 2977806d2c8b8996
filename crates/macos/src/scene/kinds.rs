//! What each window is, and which window it serves.

use deskhand_core::platform::{Surface, SurfaceKind};
use deskhand_protocol::WindowId;

use super::WindowRecord;
use super::list::layer;
use super::survey::Known;
use crate::ax::names::role;

/// The system puts badges, such as the signs of Caps Lock and screen sharing, into an app as dialogs smaller than this.
const BADGE: f64 = 100.0;

pub struct Facts<'a> {
    pub record: &'a WindowRecord,
    pub known: Option<&'a Known>,
    /// Whether its app is the one in front.
    pub in_front: bool,
    /// Whether it is a file panel service's.
    pub hosted: bool,
    /// The app's windows behind it, nearest first.
    pub behind: &'a [&'a Surface],
}

/// A window's layer alone says little: a file panel can be at 8 and a find bar at 0.
pub fn classify(facts: &Facts<'_>) -> (SurfaceKind, Option<WindowId>) {
    let Facts { record, known, in_front, hosted, behind } = *facts;
    let (ax_role, subrole) = known.map_or(("", ""), |known| (known.role.as_str(), known.subrole.as_str()));
    let beneath = behind.iter().find(|window| window.bounds.intersection(&record.bounds).is_some());
    let owner = known.and_then(|known| known.parent).map(WindowId::from).or(beneath.map(|window| window.id));
    let is_dialog = [role::DIALOG, role::SYSTEM_DIALOG, role::FLOATING_WINDOW].contains(&subrole);
    let is_modal = known.is_some_and(|known| known.modal) || record.layer == layer::MODAL_PANEL;
    let is_small = record.bounds.width < BADGE && record.bounds.height < BADGE;
    let among_apps = record.layer < layer::DOCK;
    match (ax_role, record.layer) {
        _ if known.is_some_and(|known| known.withheld) => (SurfaceKind::Shell, None),
        // Only a real window is listed while it is not shown.
        _ if !record.on_screen => (SurfaceKind::Window, None),
        (role::SHEET, _) => (SurfaceKind::Window, owner),
        (role::HELP_TAG, _) | ("", layer::TOOLTIP | layer::HELP | layer::DRAGGING) => {
            (SurfaceKind::Tooltip, None)
        }
        // The core gives a menu to the window that has the focus.
        (role::MENU, _) | ("", layer::MENU) => {
            (if in_front { SurfaceKind::Popup } else { SurfaceKind::Shell }, None)
        }
        _ if is_modal || hosted && among_apps => {
            (SurfaceKind::Window, owner.or(behind.first().map(|window| window.id)))
        }
        _ if is_dialog && is_small => (SurfaceKind::Tooltip, owner),
        _ if is_dialog || subrole == role::STANDARD_WINDOW => (SurfaceKind::Window, None),
        ("", _) if among_apps && !is_small && !record.title.is_empty() => (SurfaceKind::Window, None),
        (role::POPOVER, _) => (SurfaceKind::Popup, owner),
        _ if owner.is_some() && (among_apps || in_front) => (SurfaceKind::Attached, owner),
        // A launcher, a game or a player, without a title bar.
        _ if !is_small && (record.layer == layer::NORMAL || ax_role == role::WINDOW && in_front) => {
            (SurfaceKind::Window, None)
        }
        _ => (SurfaceKind::Shell, None),
    }
}
