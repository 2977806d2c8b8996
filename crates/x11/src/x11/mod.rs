//! The X11 side. All threads share one connection, and one thread reads its events.

mod capture;
mod clipboard;
mod events;
mod facts;
mod input;
mod keyboard;
mod keymap;
mod listener;
mod pixels;
mod post;
mod scene;
mod shared;
mod windows;

use std::sync::Arc;

use deskhand_core::platform::Surface;
use deskhand_protocol::text::printable;
use deskhand_protocol::{Code, Error};
use parking_lot::{Condvar, Mutex};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt as _, CreateWindowAux, EventMask, Window, WindowClass,
};
use x11rb::protocol::{composite, damage, randr, xfixes, xinput, xkb};
use x11rb::rust_connection::RustConnection;

use deskhand_freedesktop::Apps;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        AT_SPI_BUS,
        CLIPBOARD,
        INCR,
        TARGETS,
        UTF8_STRING,
        WM_CHANGE_STATE,
        WM_DELETE_WINDOW,
        WM_PROTOCOLS,
        _DESKHAND_BORROWED_KEYS,
        _DESKHAND_MARK,
        _DESKHAND_TRANSFER,
        _GTK_APPLICATION_ID,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST,
        _NET_FRAME_EXTENTS,
        _NET_MOVERESIZE_WINDOW,
        _NET_REQUEST_FRAME_EXTENTS,
        _NET_SUPPORTED,
        _NET_WM_NAME,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_FULLSCREEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP,
        _NET_WM_WINDOW_TYPE_DND,
        _NET_WM_WINDOW_TYPE_DOCK,
        _NET_WM_WINDOW_TYPE_NORMAL,
        _NET_WM_WINDOW_TYPE_NOTIFICATION,
        _NET_WM_WINDOW_TYPE_SPLASH,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
    }
}

const EXTENSIONS: [&str; 8] =
    ["Composite", "DAMAGE", "RANDR", "X-Resource", "XFIXES", "XInputExtension", "XKEYBOARD", "XTEST"];

pub(crate) struct X11 {
    conn: RustConnection,
    root: Window,
    /// A window of ours that is never shown. It gets our messages to ourselves, and owns the clipboard.
    own: Window,
    atoms: Atoms,
    /// What the event thread has heard. `changed` is notified whenever it hears more.
    heard: Mutex<events::Heard>,
    changed: Condvar,
    listener: Mutex<listener::Listener>,
    layout: Mutex<scene::Layout>,
    spares: shared::Spares,
    borrowed: Mutex<keyboard::Borrowed>,
    pub apps: Apps,
}

/// An [`Error`] that `?` can make of X's own errors too.
pub(crate) struct Fault(Error);

type Result<T> = std::result::Result<T, Fault>;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<ConnectionError> for Fault {
    fn from(error: ConnectionError) -> Self {
        Self(Error::new(Code::Disabled, format!("The X display is gone: {error}.")))
    }
}

impl From<ReplyOrIdError> for Fault {
    fn from(error: ReplyOrIdError) -> Self {
        match error {
            ReplyOrIdError::ConnectionError(error) => error.into(),
            ReplyOrIdError::X11Error(error) => {
                let (request, kind) = (error.request_name.unwrap_or("a request"), error.error_kind);
                Self(Error::failed(format!(
                    "The X server refused {request} ({kind:?}). The window may have closed: look again."
                )))
            }
            ReplyOrIdError::IdsExhausted => Self(Error::failed("The X server has no more ids.")),
        }
    }
}

impl From<ReplyError> for Fault {
    fn from(error: ReplyError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

pub(crate) fn xid(surface: &Surface) -> Window {
    surface.id as Window
}

fn unsupported(cause: &str) -> Fault {
    Fault(Error::new(
        Code::Disabled,
        format!("{cause} For a private desktop, use `deskhand desktop -- COMMAND`."),
    ))
}

impl X11 {
    pub fn connect() -> Result<Arc<Self>> {
        const WAYLAND: &str = "This is a Wayland session, where Deskhand cannot see what covers a window.";
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        if variable("WAYLAND_DISPLAY").is_some()
            || variable("XDG_SESSION_TYPE").is_some_and(|kind| kind == "wayland")
        {
            return Err(unsupported(WAYLAND));
        }
        let display =
            variable("DISPLAY").ok_or_else(|| unsupported("DISPLAY is not set, so there is no desktop."))?;
        let (conn, screen) = x11rb::connect(Some(&display)).map_err(|error| {
            let cause = printable(error.to_string().trim());
            let hint = match error {
                x11rb::errors::ConnectError::IoError(_)
                | x11rb::errors::ConnectError::DisplayParsingError(_) => "Check DISPLAY.",
                _ => {
                    "The X authority is wrong or missing: set XAUTHORITY to the file that this display uses."
                }
            };
            unsupported(&format!("Cannot connect to the X display {}: {cause}. {hint}", printable(&display)))
        })?;
        EXTENSIONS.iter().try_for_each(|name| conn.prefetch_extension_information(name))?;
        if conn.extension_information("XWAYLAND")?.is_some() {
            return Err(unsupported(WAYLAND));
        }
        for name in EXTENSIONS {
            conn.extension_information(name)?
                .ok_or_else(|| unsupported(&format!("The X server lacks the {name} extension.")))?;
        }
        let x11 = Arc::new(Self::set_up(conn, screen)?);
        let reader = x11.clone();
        let spawned =
            std::thread::Builder::new().name("x11-events".into()).spawn(move || reader.read_events());
        spawned.map_err(|error| Error::failed(format!("Cannot start a thread: {error}.")))?;
        Ok(x11)
    }

    fn set_up(conn: RustConnection, screen: usize) -> Result<Self> {
        let root = conn.setup().roots[screen].root;
        // Each extension wants to hear our version before anything else.
        composite::query_version(&conn, 0, 4)?;
        damage::query_version(&conn, 1, 1)?;
        xfixes::query_version(&conn, 4, 0)?;
        randr::query_version(&conn, 1, 5)?;
        xinput::xi_query_version(&conn, 2, 2)?;
        xkb::use_extension(&conn, 1, 0)?;
        let own = conn.generate_id()?;
        conn.create_window(
            0,
            own,
            root,
            -1,
            -1,
            1,
            1,
            0,
            WindowClass::INPUT_ONLY,
            0,
            &CreateWindowAux::new().override_redirect(1),
        )?;
        randr::select_input(&conn, root, randr::NotifyMask::SCREEN_CHANGE | randr::NotifyMask::CRTC_CHANGE)?;
        let atoms = Atoms::new(&conn)?.reply()?;
        let (heard, listener, layout, spares, borrowed, apps) = Default::default();
        let x11 = Self {
            conn,
            root,
            own,
            atoms,
            heard,
            changed: Condvar::new(),
            listener,
            layout,
            spares,
            borrowed,
            apps,
        };
        x11.watch(root, EventMask::SUBSTRUCTURE_NOTIFY)?;
        Ok(x11)
    }

    /// The address that the accessibility bus has published on the root window.
    pub fn accessibility_bus(&self) -> Option<String> {
        let property = self
            .conn
            .get_property(false, self.root, self.atoms.AT_SPI_BUS, AtomEnum::STRING, 0, 1024)
            .ok()?;
        String::from_utf8(property.reply().ok()?.value).ok().filter(|address| !address.is_empty())
    }
}
