//! What the server knows of each window, read in a few pipelined rounds.

use std::collections::{HashMap, HashSet};

use deskhand_core::platform::SurfaceKind;
use deskhand_protocol::Rect;
use x11rb::protocol::res::{self, ClientIdMask, ClientIdSpec};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, EventMask, GetPropertyReply, MapState, Window, WindowClass,
};

use super::{Result, X11};
use deskhand_freedesktop::Claims;

/// In 4-byte units.
const PROPERTY_LENGTH: u32 = 1024;

pub(super) struct Facts {
    pub window: Window,
    /// The child of the root that holds it: its frame, or itself.
    pub top: Window,
    pub kind: SurfaceKind,
    /// Whether it declares itself a menu, a tooltip or the like.
    pub has_role: bool,
    pub transient_for: Option<Window>,
    pub title: String,
    pub bounds: Rect,
    pub viewable: bool,
    pub claims: Claims,
}

fn numbers(property: &GetPropertyReply) -> Vec<u32> {
    property.value32().into_iter().flatten().collect()
}

/// X's own `STRING` type is Latin-1.
fn text(property: &GetPropertyReply) -> String {
    match property.type_ == Atom::from(AtomEnum::STRING) && std::str::from_utf8(&property.value).is_err() {
        true => property.value.iter().copied().map(char::from).collect(),
        false => String::from_utf8_lossy(&property.value).into_owned(),
    }
}

impl X11 {
    /// Every managed window and every shown popup, front to back. One that closes meanwhile is left out.
    pub(super) fn facts(&self) -> Result<Vec<Facts>> {
        let listed = self.conn.get_property(
            false,
            self.root,
            self.atoms._NET_CLIENT_LIST,
            AtomEnum::WINDOW,
            0,
            u32::MAX,
        )?;
        let tops = self.conn.query_tree(self.root)?.reply()?.children;
        let attributes = tops
            .iter()
            .map(|top| self.conn.get_window_attributes(*top))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let mut clients = self.by_top(numbers(&listed.reply()?), &tops.iter().copied().collect())?;
        let mut wanted = Vec::new();
        for (top, attributes) in tops.into_iter().zip(attributes).rev() {
            let shown = attributes
                .reply()
                .ok()
                .filter(|it| it.map_state == MapState::VIEWABLE && it.class == WindowClass::INPUT_OUTPUT);
            match clients.remove(&top) {
                Some(managed) => wanted.extend(managed.into_iter().map(|window| (window, top, false))),
                None => wanted.extend(shown.map(|it| (top, top, it.override_redirect))),
            }
        }
        let pending = wanted
            .into_iter()
            .map(|(window, top, unmanaged)| self.ask(window, top, unmanaged))
            .collect::<Result<Vec<_>>>()?;
        Ok(pending.into_iter().filter_map(|answer| answer()).collect())
    }

    /// Groups windows by the child of the root that holds each.
    fn by_top(&self, windows: Vec<Window>, tops: &HashSet<Window>) -> Result<HashMap<Window, Vec<Window>>> {
        let mut groups = HashMap::<_, Vec<_>>::new();
        let mut climbing: Vec<_> = windows.into_iter().map(|window| (window, window)).collect();
        while !climbing.is_empty() {
            let mut asked = Vec::new();
            for (window, ancestor) in climbing {
                match tops.contains(&ancestor) {
                    true => groups.entry(ancestor).or_default().push(window),
                    false => asked.push((window, self.conn.query_tree(ancestor)?)),
                }
            }
            climbing = asked
                .into_iter()
                .filter_map(|(window, tree)| Some((window, tree.reply().ok()?.parent)))
                .collect();
        }
        Ok(groups)
    }

    /// Sends the questions about one window, and returns what collects the answers.
    fn ask(&self, window: Window, top: Window, unmanaged: bool) -> Result<impl FnOnce() -> Option<Facts>> {
        // First, so that no later change goes unheard.
        self.watch(window, EventMask::NO_EVENT)?;
        let property =
            |name: Atom| self.conn.get_property(false, window, name, AtomEnum::ANY, 0, PROPERTY_LENGTH);
        let (title, old_title) = (property(self.atoms._NET_WM_NAME)?, property(AtomEnum::WM_NAME.into())?);
        let (class, application_id) =
            (property(AtomEnum::WM_CLASS.into())?, property(self.atoms._GTK_APPLICATION_ID)?);
        let (transient_for, types) =
            (property(AtomEnum::WM_TRANSIENT_FOR.into())?, property(self.atoms._NET_WM_WINDOW_TYPE)?);
        let (attributes, geometry) =
            (self.conn.get_window_attributes(window)?, self.conn.get_geometry(window)?);
        let (origin, pid) =
            (self.conn.translate_coordinates(window, self.root, 0, 0)?, self.ask_pid(window)?);
        Ok(move || {
            let (origin, geometry, class) =
                (origin.reply().ok()?, geometry.reply().ok()?, text(&class.reply().ok()?));
            let mut halves = class.split('\0').map(String::from);
            let (instance, class) = (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
            let title = Some(title.reply().ok()?).filter(|title| title.type_ != x11rb::NONE);
            let types = numbers(&types.reply().ok()?);
            Some(Facts {
                window,
                top,
                kind: self.kind(&types, unmanaged),
                has_role: types.first().is_some_and(|first| *first != self.atoms._NET_WM_WINDOW_TYPE_NORMAL),
                transient_for: numbers(&transient_for.reply().ok()?).first().copied(),
                title: text(&title.or_else(|| old_title.reply().ok())?),
                bounds: Rect::new(origin.dst_x, origin.dst_y, geometry.width, geometry.height),
                viewable: attributes.reply().ok()?.map_state == MapState::VIEWABLE,
                claims: Claims {
                    instance,
                    class,
                    application_id: text(&application_id.reply().ok()?),
                    pid: pid(),
                },
            })
        })
    }

    /// The pid that the server knows. `_NET_WM_PID` is only the client's claim.
    pub(super) fn ask_pid(&self, window: Window) -> Result<impl FnOnce() -> Option<u32>> {
        let ids = res::query_client_ids(
            &self.conn,
            &[ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID }],
        )?;
        Ok(move || ids.reply().ok()?.ids.first()?.value.first().copied().filter(|pid| *pid != 0))
    }

    fn kind(&self, types: &[Atom], unmanaged: bool) -> SurfaceKind {
        let atoms = &self.atoms;
        let is = |any: &[Atom]| types.iter().any(|each| any.contains(each));
        let shell = [
            atoms._NET_WM_WINDOW_TYPE_DESKTOP,
            atoms._NET_WM_WINDOW_TYPE_DOCK,
            atoms._NET_WM_WINDOW_TYPE_NOTIFICATION,
            atoms._NET_WM_WINDOW_TYPE_SPLASH,
        ];
        match () {
            () if is(&[atoms._NET_WM_WINDOW_TYPE_TOOLTIP, atoms._NET_WM_WINDOW_TYPE_DND]) => {
                SurfaceKind::Tooltip
            }
            () if is(&shell) => SurfaceKind::Shell,
            () if unmanaged => SurfaceKind::Popup,
            () => SurfaceKind::Window,
        }
    }
}
