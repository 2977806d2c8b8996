//! Which desktop a process is on. That names the service's socket, and decides the service's back end.

use std::env;
use std::path::{Path, PathBuf};

use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Code, Error, Result};

/// One desktop of the person's. Every spelling of it gives the same id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DesktopId {
    /// The screens of a display are one desktop. `host` is empty for a local display.
    X11 { host: String, number: u16 },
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
        let is_wayland = variable("WAYLAND_DISPLAY").is_some()
            || variable("XDG_SESSION_TYPE").as_deref() == Some("wayland");
        let cause = match variable("DISPLAY") {
            _ if is_wayland => "This is a Wayland session, where Deskhand cannot guard input.",
            None => "There is no desktop: DISPLAY is not set. An MCP host must pass it on.",
            Some(display) => return Self::of_display(&display),
        };
        let message = format!("{cause} For a private desktop, run `deskhand desktop -- COMMAND`.");
        Err(Error::new(Code::Disabled, message))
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
        runtime_dir.join(match self {
            Self::X11 { host, number } => {
                format!("x{}-{number}.sock", host.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
            }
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
        assert!(detected.unwrap_err().message.contains("Wayland"));
    }
}
