//! What the server knows of each window, read in a few pipelined rounds.

use std::collections::{HashMap, HashSet};

use deskhand_core::Budget;
use deskhand_core::platform::SurfaceKind;
use deskhand_freedesktop::{Claims, identity};
use deskhand_protocol::Rect;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, EventMask, GetPropertyReply, MapState, Window, WindowClass,
};

use super::tray;
use crate::connection::{Asked, Atoms, Connection, numbers_in, pid_in, text_in};
use crate::fault::Result;
use crate::manager::{EVERY_WORKSPACE, ICONIC};

/// How much of a property is read, in words of four bytes.
const PROPERTY_WORDS: u32 = 1024;

#[derive(Clone)]
pub struct Facts {
    pub window: Window,
    /// The child of the root that holds it: its frame, or itself.
    pub top: Window,
    pub kind: SurfaceKind,
    /// Whether it declares itself a menu, a tooltip or the like.
    pub has_role: bool,
    /// Whether it declares itself a panel of controls.
    pub is_panel: bool,
    pub is_tray_icon: bool,
    pub transient_for: Option<Window>,
    pub title: String,
    pub bounds: Rect,
    /// Whether it is mapped, and not marked as hidden. Mutter keeps even minimized windows mapped.
    pub is_shown: bool,
    /// `None` for a window that is on all of them, or that the manager does not know.
    pub workspace: Option<u32>,
    pub claims: Claims,
}

impl Facts {
    pub fn for_identity(&self) -> identity::Facts {
        identity::Facts {
            window: self.window.into(),
            kind: self.kind,
            has_role: self.has_role,
            transient_for: self.transient_for.map(Into::into),
            claims: self.claims.clone(),
        }
    }
}

/// A window that belongs in the scene.
#[derive(Clone, Copy)]
struct Listed {
    window: Window,
    top: Window,
    bypasses_manager: bool,
}

/// Every managed window and every shown popup, front to back. One that closes meanwhile is left out.
///
/// The tray icon of an app that has no other window comes last, as a window. Its app can be reached in no
/// other way, while an app that has a window is better named by that.
pub fn read_all(connection: &Connection, budget: &Budget) -> Result<Vec<Facts>> {
    let tray = connection.x.get_selection_owner(connection.tray_selection)?;
    let mut all = read(connection, list(connection, budget)?, budget)?;
    let tray = connection.reply(tray, budget)?.owner;
    if tray != x11rb::NONE {
        let has_window =
            |pid| all.iter().any(|facts| facts.kind == SurfaceKind::Window && facts.claims.pid == pid);
        let mut icons = read_icons(connection, tray, &all, budget)?;
        icons.retain(|icon| icon.is_shown && !has_window(icon.claims.pid));
        all.extend(icons);
    }
    Ok(all)
}

fn read_icons(connection: &Connection, tray: Window, all: &[Facts], budget: &Budget) -> Result<Vec<Facts>> {
    let panels =
        all.iter().filter(|facts| facts.kind != SurfaceKind::Window && facts.is_shown).map(|facts| facts.top);
    let icons = tray::icons(connection, tray, panels.collect(), budget)?;
    let listed =
        icons.iter().map(|icon| Listed { window: icon.window, top: icon.panel, bypasses_manager: true });
    let as_window = |facts| Facts {
        kind: SurfaceKind::Window,
        is_tray_icon: true,
        title: deskhand_freedesktop::tray::TITLE.into(),
        workspace: None,
        ..facts
    };
    Ok(read(connection, listed.collect(), budget)?.into_iter().map(as_window).collect())
}

fn read(connection: &Connection, windows: Vec<Listed>, budget: &Budget) -> Result<Vec<Facts>> {
    let asked =
        windows.into_iter().map(|listed| ask(connection, listed, budget)).collect::<Result<Vec<_>>>()?;
    connection.sync(budget)?;
    Ok(asked.into_iter().filter_map(|answer| answer()).collect())
}

fn list(connection: &Connection, budget: &Budget) -> Result<Vec<Listed>> {
    let (x, root) = (&connection.x, connection.root);
    let clients = connection.ask_property(root, connection.atoms._NET_CLIENT_LIST, u32::MAX / 8)?;
    let tops = connection.reply(x.query_tree(root)?, budget)?.children;
    let attributes = tops.iter().map(|top| Ok(x.get_window_attributes(*top)?)).collect::<Result<Vec<_>>>()?;
    let clients = numbers_in(&connection.reply(clients, budget)?);
    let mut clients = group_by_top(connection, clients, &tops.iter().copied().collect(), budget)?;
    let mut listed = Vec::new();
    for (top, attributes) in tops.into_iter().zip(attributes).rev() {
        if let Some(managed) = clients.remove(&top) {
            listed.extend(managed.into_iter().map(|window| Listed { window, top, bypasses_manager: false }));
        } else if let Some(attributes) = connection.try_reply(attributes, budget)?
            && attributes.map_state == MapState::VIEWABLE
            && attributes.class == WindowClass::INPUT_OUTPUT
        {
            listed.push(Listed { window: top, top, bypasses_manager: attributes.override_redirect });
        }
    }
    Ok(listed)
}

/// Groups windows by the child of the root that holds each.
fn group_by_top(
    connection: &Connection,
    windows: Vec<Window>,
    tops: &HashSet<Window>,
    budget: &Budget,
) -> Result<HashMap<Window, Vec<Window>>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    let mut climbing: Vec<_> = windows.into_iter().map(|window| (window, window)).collect();
    while !climbing.is_empty() {
        let mut asked = Vec::new();
        for (window, ancestor) in climbing.drain(..) {
            if tops.contains(&ancestor) {
                groups.entry(ancestor).or_default().push(window);
            } else {
                asked.push((window, connection.x.query_tree(ancestor)?));
            }
        }
        for (window, tree) in asked {
            climbing.extend(connection.try_reply(tree, budget)?.map(|tree| (window, tree.parent)));
        }
    }
    Ok(groups)
}

/// Sends the questions about one window, and returns what collects the answers after a sync.
fn ask(connection: &Connection, listed: Listed, budget: &Budget) -> Result<impl FnOnce() -> Option<Facts>> {
    let (x, atoms, window) = (&connection.x, &connection.atoms, listed.window);
    // This comes first, so that no later change goes unheard.
    connection.follow_window(window, EventMask::NO_EVENT)?;
    let property = |name: Atom| connection.ask_property(window, name, PROPERTY_WORDS);
    let (title, old_title) = (property(atoms._NET_WM_NAME)?, property(AtomEnum::WM_NAME.into())?);
    let (class, application_id) =
        (property(AtomEnum::WM_CLASS.into())?, property(atoms._GTK_APPLICATION_ID)?);
    let (transient_for, types) =
        (property(AtomEnum::WM_TRANSIENT_FOR.into())?, property(atoms._NET_WM_WINDOW_TYPE)?);
    let (states, old_state) = (property(atoms._NET_WM_STATE)?, property(atoms.WM_STATE)?);
    let (workspace, pid) = (property(atoms._NET_WM_DESKTOP)?, connection.ask_pid(window)?);
    let (attributes, geometry) = (x.get_window_attributes(window)?, x.get_geometry(window)?);
    let origin = x.translate_coordinates(window, connection.root, 0, 0)?;
    Ok(move || {
        // After the sync, a reply can fail only because the window has closed.
        let read = |asked: Asked<GetPropertyReply>| connection.reply(asked, budget).ok();
        let text = |asked| read(asked).map(|property| text_in(property.type_, &property.value));
        let numbers = |asked| read(asked).as_ref().map(numbers_in);
        let (origin, geometry) =
            (connection.reply(origin, budget).ok()?, connection.reply(geometry, budget).ok()?);
        let is_mapped = connection.reply(attributes, budget).ok()?.map_state == MapState::VIEWABLE;
        let is_hidden = numbers(states)?.contains(&atoms._NET_WM_STATE_HIDDEN)
            || numbers(old_state)?.first() == Some(&ICONIC);
        let (title, types, class) = (read(title)?, numbers(types)?, text(class)?);
        let mut halves = class.split('\0').map(String::from);
        Some(Facts {
            window,
            top: listed.top,
            kind: kind_of(listed, &types, atoms),
            has_role: types.first().is_some_and(|first| *first != atoms._NET_WM_WINDOW_TYPE_NORMAL),
            is_tray_icon: false,
            is_panel: types.contains(&atoms._NET_WM_WINDOW_TYPE_UTILITY),
            transient_for: numbers(transient_for)?.first().copied(),
            title: if title.type_ == x11rb::NONE {
                text(old_title)?
            } else {
                text_in(title.type_, &title.value)
            },
            bounds: Rect::new(origin.dst_x, origin.dst_y, geometry.width, geometry.height),
            is_shown: is_mapped && (listed.bypasses_manager || !is_hidden),
            workspace: numbers(workspace)?.first().copied().filter(|number| *number != EVERY_WORKSPACE),
            claims: Claims {
                instance: halves.next().unwrap_or_default(),
                class: halves.next().unwrap_or_default(),
                application_id: text(application_id)?,
                pid: pid_in(connection.reply(pid, budget).ok()),
            },
        })
    })
}

fn kind_of(listed: Listed, types: &[Atom], atoms: &Atoms) -> SurfaceKind {
    let is_any_of = |wanted: &[Atom]| types.iter().any(|each| wanted.contains(each));
    if is_any_of(&[atoms._NET_WM_WINDOW_TYPE_TOOLTIP, atoms._NET_WM_WINDOW_TYPE_DND]) {
        return SurfaceKind::Tooltip;
    }
    if is_any_of(&[
        atoms._NET_WM_WINDOW_TYPE_DESKTOP,
        atoms._NET_WM_WINDOW_TYPE_DOCK,
        atoms._NET_WM_WINDOW_TYPE_NOTIFICATION,
        atoms._NET_WM_WINDOW_TYPE_SPLASH,
    ]) {
        return SurfaceKind::Shell;
    }
    if listed.bypasses_manager { SurfaceKind::Popup } else { SurfaceKind::Window }
}
