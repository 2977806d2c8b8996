//! Which desktop a process is on. That names the service's socket, and decides the service's back end.

use std::env;
use std::path::{Path, PathBuf};

use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Code, Error, Result};

/// What Wayland's own library assumes when no display is named.
const USUAL_WAYLAND_DISPLAY: &str = "wayland-0";

/// One desktop of the person's. Every spelling of it gives the same id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DesktopId {
    /// The screens of a display are one desktop. `host` is empty for a local display.
    X11 { host: String, number: u16 },
    /// The value of `WAYLAND_DISPLAY`: the name of a socket in the runtime folder, or its path.
    Wayland(String),
    /// The person's one graphical session.
    MacOs,
}

impl DesktopId {
    /// The desktop of this process, or why Deskhand cannot serve it.
    pub fn detect() -> Result<Self> {
        if cfg!(target_os = "macos") {
            return Ok(Self::MacOs);
        }
        Self::on_linux(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn on_linux(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        // A Wayland session has a DISPLAY too, which reaches only some of its apps.
        if let Some(name) = variable("WAYLAND_DISPLAY") {
            return Ok(Self::Wayland(name));
        }
        if variable("XDG_SESSION_TYPE").as_deref() == Some("wayland") {
            return Ok(Self::Wayland(USUAL_WAYLAND_DISPLAY.into()));
        }
        let message = "There is no desktop: DISPLAY is not set, nor is WAYLAND_DISPLAY. An MCP host must pass them on. \
                       For a private desktop, run `deskhand desktop -- COMMAND`.";
        Self::of_display(&variable("DISPLAY").ok_or_else(|| Error::new(Code::Disabled, message))?)
    }

    /// The desktop that a value of `DISPLAY` names.
    pub fn of_display(display: &str) -> Result<Self> {
        let (host, rest) = display.rsplit_once(':').unwrap_or_default();
        let number = rest.split('.').next().unwrap_or_default().parse().map_err(|_| {
            Error::new(
                Code::Disabled,
                format!("DISPLAY is {}, which names no X display.", excerpt(display, 80)),
            )
        })?;
        Ok(Self::X11 { host: if host == "unix" { String::new() } else { host.into() }, number })
    }

    /// Where its service listens, given the folder of sockets.
    pub fn socket_in(&self, runtime_dir: &Path) -> PathBuf {
        let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        runtime_dir.join(match self {
            Self::X11 { host, number } => format!("x{}-{number}.sock", plain(host)),
            Self::Wayland(name) => format!("w-{}.sock", plain(name.rsplit('/').next().unwrap_or_default())),
            Self::MacOs => "desktop.sock".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_display_has_one_socket() {
        let socket = |display| DesktopId::of_display(display).ok().map(|id| id.socket_in("".as_ref()));
        for same in [":1", ":1.0", ":01.2", "unix:1"] {
            assert_eq!(socket(same), Some("x-1.sock".into()));
        }
        assert_eq!(socket("localhost:10.0"), Some("xlocalhost-10.sock".into()));
        assert_eq!(socket("../a:1"), Some("x___a-1.sock".into()));
        assert_eq!(socket("wayland-0"), None);
    }

    #[test]
    fn a_wayland_session_is_not_taken_for_its_x_display() {
        let detected =
            DesktopId::on_linux(|name| Some(if name == "DISPLAY" { ":0" } else { "wayland" }.into()));
        assert_eq!(detected, Ok(DesktopId::Wayland("wayland".into())));
    }
}
