//! Giving the service an identity of its own.
//!
//! macOS gives permissions to the *responsible* process, which for a plain executable is whatever started it:
//! a terminal, an editor or an agent's host. An app that Launch Services starts is responsible for itself. So
//! the service runs from a small `Deskhand.app`, and the person gives the permissions once, for every host.
//!
//! A client starts `deskhand service --detach` with the desktop's lock, a socket for the service's readiness and
//! the log as its three standard streams. That process is the [`Starter`]. It writes the `bundle`, opens it,
//! and passes the streams on by a `handover`. If any of that fails, it starts the service as its own child.

mod bundle;
pub mod handover;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::process::Command;

use deskhand_core::{Budget, Clock};
use deskhand_protocol::{Cancel, Error, Result};

use self::bundle::AppBundle;
pub use self::bundle::BUNDLE_ID;
use self::handover::Offer;
use crate::timing::deadline;
use crate::tool;

/// Set to `0`, it keeps the service out of Deskhand.app.
const SWITCH: &str = "DESKHAND_APP";
/// What Finder would give an app.
const KEPT_VARIABLES: [&str; 8] =
    ["HOME", "LANG", "LOGNAME", "RUST_BACKTRACE", "SHELL", "TMPDIR", "USER", "__CF_USER_TEXT_ENCODING"];

/// Starts the service.
pub struct Starter {
    /// The `deskhand` program.
    pub binary: PathBuf,
    pub home: Option<PathBuf>,
    /// A folder that only the person can enter.
    pub private_folder: PathBuf,
    /// The folder of `open`, `codesign` and `tccutil`.
    pub tools: PathBuf,
    /// The environment of the host that started this process.
    pub environment: Vec<(OsString, OsString)>,
}

/// How the service was started.
#[derive(Debug, PartialEq)]
pub enum Started {
    AsApp,
    /// It has the permissions of whatever started the starter. The text says why.
    AsChild(String),
}

impl Starter {
    /// `is_permitted` tells whether this process has the permissions itself.
    pub fn start(
        &self,
        streams: [BorrowedFd<'_>; 3],
        is_permitted: impl FnOnce() -> bool,
    ) -> Result<Started> {
        match self.start_app(streams, is_permitted) {
            Ok(()) => Ok(Started::AsApp),
            Err(error) => self.start_child(streams).map(|()| Started::AsChild(error.message)),
        }
    }

    pub fn start_child(&self, streams: [BorrowedFd<'_>; 3]) -> Result<()> {
        let spawn = || {
            let [input, output, errors] = streams.map(|stream| stream.try_clone_to_owned());
            let mut service = Command::new(&self.binary);
            service.arg("service").env_clear().envs(self.service_environment());
            service.current_dir(self.home.clone().unwrap_or("/".into()));
            service.stdin(input?).stdout(output?).stderr(errors?).spawn().map(drop)
        };
        spawn().map_err(|cause| Error::failed(format!("The service cannot start: {cause}.")))
    }

    fn start_app(&self, streams: [BorrowedFd<'_>; 3], is_permitted: impl FnOnce() -> bool) -> Result<()> {
        if self.environment.iter().any(|(name, value)| name == SWITCH && value == "0") {
            return Err(Error::failed(format!("{SWITCH} is 0.")));
        }
        let home = self.home.as_ref().ok_or_else(|| Error::failed("There is no home folder."))?;
        let failure = Cancel::default();
        let budget = Budget::new(deadline::APP_START, failure.clone(), Clock::default());
        let app = AppBundle { path: home.join("Applications/Deskhand.app"), tools: &self.tools };
        app.install(&self.binary, &budget)?;

        let offer = Offer::new(&self.private_folder)?;
        let mut open = Command::new(self.tools.join("open"));
        // These ask for a new process, which does not take the focus.
        open.args(["-n", "-g"]).env_clear().envs(self.service_environment());
        for (name, value) in self.service_environment() {
            open.arg("--env").arg([name, value].join(OsStr::new("=")));
        }
        open.arg(&app.path).args(["--args", "service", "--adopt"]).arg(offer.path());

        // `open` may wait until the app runs its loop, which it does only after the handover.
        std::thread::scope(|scope| {
            let opening = scope.spawn(|| tool::run(&mut open, &budget).inspect_err(|_| failure.cancel()));
            let taker = match offer.await_taker(&budget) {
                Ok(taker) => taker,
                Err(late) => return Err(opening.join().ok().and_then(Result::err).unwrap_or(late)),
            };
            // The person has given the permissions to this host, as GitHub's runners do, and they go on working.
            if !taker.is_permitted && is_permitted() {
                return Err(Error::failed("The program that started Deskhand has the permissions already."));
            }
            taker.give(streams)
        })
    }

    /// Apps inherit the environment of the process that asks Launch Services for them. A host's may hold an API
    /// key, or `ELECTRON_RUN_AS_NODE`, under which an Electron app starts as Node.
    fn service_environment(&self) -> Vec<(OsString, OsString)> {
        let is_deskhand_s = |name: &str| name.starts_with("DESKHAND_") || name.starts_with("XDG_");
        let is_kept = |name: &str| KEPT_VARIABLES.contains(&name) || is_deskhand_s(name);
        let kept = self.environment.iter().filter(|(name, _)| name.to_str().is_some_and(is_kept));
        kept.cloned().chain([("PATH".into(), "/usr/bin:/bin:/usr/sbin:/sbin".into())]).collect()
    }
}
