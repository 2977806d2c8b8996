//! Requests to the window manager.

use std::time::Duration;

use deskhand_core::Budget;
use deskhand_core::platform::Surface;
use deskhand_protocol::{Error, Rect, WindowState};
use x11rb::CURRENT_TIME;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, Gravity,
    InputFocus, StackMode, Window,
};

use super::{Result, X11, xid};

/// Requests that say they come from a pager count as the person's own, and are not held back.
const PAGER: u32 = 2;
const ICONIC: u32 = 3;
const MANAGER_TIME: Duration = Duration::from_millis(250);

impl X11 {
    fn ask_manager(&self, surface: &Surface, request: Atom, data: [u32; 5]) -> Result<()> {
        self.ask_about(xid(surface), request, data)
    }

    fn ask_about(&self, window: Window, request: Atom, data: [u32; 5]) -> Result<()> {
        let message = ClientMessageEvent::new(32, window, request, data);
        self.conn.send_event(
            false,
            self.root,
            EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY,
            message,
        )?;
        Ok(self.conn.flush()?)
    }

    fn manager_takes(&self, request: Atom) -> Result<bool> {
        let supported =
            self.conn.get_property(false, self.root, self.atoms._NET_SUPPORTED, AtomEnum::ATOM, 0, 1024)?;
        Ok(supported.reply()?.value32().is_some_and(|mut all| all.any(|atom| atom == request)))
    }

    /// Returns once the manager has handled what apps asked of it so far, such as to show a dialog.
    /// It answers this question, about a window of ours, in its turn.
    pub fn await_manager(&self, budget: &Budget) -> Result<()> {
        let (request, answer) = (self.atoms._NET_REQUEST_FRAME_EXTENTS, self.atoms._NET_FRAME_EXTENTS);
        if !self.manager_takes(request)? {
            return Ok(());
        }
        self.conn.delete_property(self.own, answer)?;
        self.ask_about(self.own, request, [0; 5])?;
        let answered = || {
            let extents = self
                .conn
                .get_property(false, self.own, answer, AtomEnum::ANY, 0, 4)
                .ok()
                .and_then(|cookie| cookie.reply().ok());
            Ok(extents.is_none_or(|extents| extents.value_len > 0).then_some(()))
        };
        // A manager that has died must not pass for a hung app.
        let _ = budget.at_most(MANAGER_TIME).poll(answered);
        Ok(())
    }

    /// Later attempts also do it directly, for a desktop without a window manager.
    pub fn activate(&self, surface: &Surface, attempt: u32) -> Result<()> {
        if attempt > 0 {
            self.conn
                .configure_window(xid(surface), &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
            self.conn.set_input_focus(InputFocus::PARENT, xid(surface), CURRENT_TIME)?;
        }
        self.ask_manager(surface, self.atoms._NET_ACTIVE_WINDOW, [PAGER, CURRENT_TIME, 0, 0, 0])
    }

    fn maximize(&self, surface: &Surface, on: bool) -> Result<()> {
        let atoms = &self.atoms;
        self.ask_manager(surface, atoms._NET_WM_STATE, [0, atoms._NET_WM_STATE_FULLSCREEN, 0, PAGER, 0])?;
        self.ask_manager(
            surface,
            atoms._NET_WM_STATE,
            [on.into(), atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT, PAGER, 0],
        )?;
        if surface.on_screen { Ok(()) } else { self.activate(surface, 0) }
    }

    pub fn set_bounds(&self, surface: &Surface, bounds: Rect) -> Result<()> {
        self.maximize(surface, false)?;
        // Static gravity places the client's own corner, whatever its frame. Bits 8 to 11 say that all four numbers follow.
        let flags = u32::from(Gravity::STATIC) | 0xf << 8 | PAGER << 12;
        let [x, y, width, height] =
            [bounds.x, bounds.y, bounds.width, bounds.height].map(|n| (n.round() as i32).cast_unsigned());
        if !self.manager_takes(self.atoms._NET_MOVERESIZE_WINDOW)? {
            let place =
                ConfigureWindowAux::new().x(x.cast_signed()).y(y.cast_signed()).width(width).height(height);
            return Ok(self.conn.configure_window(xid(surface), &place)?.check()?);
        }
        self.ask_manager(surface, self.atoms._NET_MOVERESIZE_WINDOW, [flags, x, y, width, height])
    }

    pub fn set_state(&self, surface: &Surface, state: WindowState) -> Result<()> {
        match state {
            WindowState::Minimized | WindowState::Maximized
                if !self.manager_takes(self.atoms._NET_WM_STATE)? =>
            {
                Err(Error::failed("This desktop has no window manager to do that. Pass bounds instead.")
                    .into())
            }
            WindowState::Normal | WindowState::Maximized => {
                self.maximize(surface, state == WindowState::Maximized)
            }
            WindowState::Minimized => {
                self.ask_manager(surface, self.atoms.WM_CHANGE_STATE, [ICONIC, 0, 0, 0, 0])
            }
            // Asked of the app itself: a window manager would kill one that does not take the request.
            WindowState::Closed
                if self.supports(xid(surface), self.atoms.WM_DELETE_WINDOW)? == Some(true) =>
            {
                self.send_protocol(xid(surface), self.atoms.WM_DELETE_WINDOW, CURRENT_TIME)?;
                Ok(self.conn.flush()?)
            }
            WindowState::Closed => {
                Err(Error::failed("The window takes no request to close. Use the app's own command.").into())
            }
        }
    }
}
