//! What keeps the extension from answering, and the words for the step that comes next.

use std::env;

use deskhand_gnome::extension::{OLDEST_SHELL, State};
use deskhand_protocol::text::excerpt;

use super::files::{self, Files};
use super::settings::{self, ALLOW_EXTENSIONS, Switch};
use super::shell::{self, Loading, Shell};

const PRIVATE_DESKTOP: &str = "For a private desktop, run `deskhand desktop -- COMMAND`.";
pub const LOG_OUT: &str = "Log out and in again, because GNOME loads an extension's files only at log-in.";

#[derive(Clone, Debug)]
pub struct Situation {
    /// What the session calls its desktop. It is empty if a host did not pass that on.
    desktop: String,
    shell: Option<Shell>,
    files: Files,
    /// `None` if the settings cannot be read.
    switch: Option<Switch>,
    /// Whether an extension answers, in another version of the protocol.
    is_other_version_running: bool,
}

impl Situation {
    pub fn find(state: &State) -> Self {
        let shell = shell::find();
        Self {
            desktop: env::var("XDG_CURRENT_DESKTOP").unwrap_or_default(),
            switch: shell.as_ref().and_then(|_| settings::find().ok()),
            shell,
            files: files::find(),
            is_other_version_running: matches!(state, State::Outdated { .. }),
        }
    }

    pub fn advice(&self) -> String {
        let Some(shell) = &self.shell else { return self.without_shell() };
        if let Some(refusal) = too_old(&shell.version) {
            return refusal;
        }
        match (self.files, self.switch, &shell.extension) {
            (Files::Missing, ..) => {
                "On GNOME with Wayland, Deskhand needs its Shell extension, which is not installed. \
                 Run `deskhand setup gnome`, and then log out and in again."
                    .into()
            }
            (Files::Different, ..) => "Deskhand's Shell extension is from another version of Deskhand. \
                                       Run `deskhand setup gnome`, and then log out and in again."
                .into(),
            (_, Some(Switch::Off), _) => {
                "Deskhand's Shell extension is switched off. Run `deskhand setup gnome`.".into()
            }
            (_, Some(Switch::AllOff), _) => format!(
                "GNOME's extensions are all switched off, and Deskhand needs its own. Run `{ALLOW_EXTENSIONS}`."
            ),
            _ if self.is_other_version_running => {
                format!("GNOME still runs another version of Deskhand's extension. {LOG_OUT}")
            }
            (.., Loading::NotFound) => format!("Deskhand's Shell extension is installed. {LOG_OUT}"),
            (.., Loading::Unsupported) => format!(
                "The Shell extension that GNOME found at log-in is not made for GNOME {}. If you have just run \
                 `deskhand setup gnome`, log out and in again. Otherwise update Deskhand. {PRIVATE_DESKTOP}",
                excerpt(&shell.version, 40)
            ),
            (.., Loading::Failed(cause)) => format!(
                "Deskhand's Shell extension failed with {}. Log out and in again, and report it if it stays.",
                excerpt(cause, 200)
            ),
            _ if shell.is_locked => "The screen is locked. Deskhand works again once it is unlocked.".into(),
            (.., Loading::Found) => "Deskhand's Shell extension is switched on, but does not answer this process. \
                                     It serves no sandboxed app or container, so start Deskhand outside any, with \
                                     the desktop's WAYLAND_DISPLAY and XDG_RUNTIME_DIR."
                .into(),
        }
    }

    fn without_shell(&self) -> String {
        if self.desktop.is_empty() || self.desktop.split(':').any(|name| name.eq_ignore_ascii_case("gnome")) {
            return format!(
                "This is a Wayland session, where Deskhand can guard input only from inside GNOME Shell, and none \
                 answers on the session bus. On GNOME, an MCP host must pass DBUS_SESSION_BUS_ADDRESS on. \
                 {PRIVATE_DESKTOP}"
            );
        }
        format!(
            "This is a Wayland session of {}, where Deskhand cannot guard input: only code inside the compositor can \
             know which window a click or a key will reach, and Deskhand has such code only for GNOME. {PRIVATE_DESKTOP}",
            excerpt(&self.desktop, 40)
        )
    }
}

/// The refusal for a version of the Shell, such as `43.9`, that the extension cannot run in.
pub fn too_old(version: &str) -> Option<String> {
    let major: u32 = version.split('.').next()?.parse().ok()?;
    (major < OLDEST_SHELL).then(|| {
        format!(
            "This is GNOME {major}, and on Wayland Deskhand needs {OLDEST_SHELL} or later. Log in to an X11 session. \
             {PRIVATE_DESKTOP}"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The advice where all is set up, but for one change.
    fn advice(change: impl FnOnce(&mut Situation, &mut Shell)) -> String {
        let mut shell = Shell { version: "48.7".into(), is_locked: false, extension: Loading::Found };
        let mut situation = Situation {
            desktop: "ubuntu:GNOME".into(),
            shell: None,
            files: Files::Current,
            switch: Some(Switch::On),
            is_other_version_running: false,
        };
        change(&mut situation, &mut shell);
        Situation { shell: Some(shell), ..situation }.advice()
    }

    #[test]
    fn each_obstacle_has_its_own_next_step() {
        for (advice, step) in [
            (advice(|_, shell| shell.version = "43.9".into()), "needs 48 or later"),
            (advice(|it, _| it.files = Files::Missing), "not installed. Run `deskhand setup gnome`"),
            (
                advice(|it, _| it.files = Files::Different),
                "another version of Deskhand. Run `deskhand setup gnome`",
            ),
            (advice(|it, _| it.switch = Some(Switch::Off)), "switched off. Run `deskhand setup gnome`"),
            (advice(|it, _| it.switch = Some(Switch::AllOff)), ALLOW_EXTENSIONS),
            (advice(|it, _| it.is_other_version_running = true), LOG_OUT),
            (advice(|_, shell| shell.extension = Loading::NotFound), LOG_OUT),
            (advice(|_, shell| shell.extension = Loading::Unsupported), "update Deskhand"),
            (advice(|_, shell| shell.extension = Loading::Failed("a\nb".into())), r#"failed with "a\nb""#),
            (advice(|_, shell| shell.is_locked = true), "The screen is locked"),
            (advice(|_, _| {}), "no sandboxed app"),
        ] {
            assert!(advice.contains(step), "no {step:?} in {advice:?}");
        }
    }
}
