//! The person's side of the connection.

use std::fs;
use std::io::BufReader;
use std::path::PathBuf;

use deskhand_protocol::person::{Command, Event, Report};
use deskhand_protocol::{Error, Result};
use parking_lot::Mutex;

use crate::connect::{Link, Reception, Replace, connect, greet};
use crate::timing::{SILENCE_DEADLINE, SURVEY_DEADLINE};
use crate::wire::{self, Introduction, Role};
use crate::{Paths, socket};

/// A connection to one service. It does not outlive that service.
pub struct PersonClient(pub(crate) Mutex<Link>);

impl PersonClient {
    /// Connects to this desktop's service, and starts it if need be.
    pub fn connect() -> Result<Self> {
        connect(Introduction::new(Role::Person, None), Replace::Allowed).map(|link| Self(link.into()))
    }

    /// Connects to every running service of the person, those of private desktops too.
    pub fn all() -> Vec<Self> {
        Self::running(&Introduction::new(Role::Person, None))
    }

    /// Stops every agent of the person, even if the stop cannot be saved.
    pub fn stop_all() -> Result<()> {
        let saved = Paths::from_env().and_then(|paths| paths.store().suspend());
        let told = Self::all().iter().filter(|service| service.send(Command::Stop).is_ok()).count();
        saved.map_err(|error| match told {
            0 => error,
            _ => Error::failed(format!(
                "Running agents are stopped, but a restart would forget it. {}",
                error.message
            )),
        })
    }

    /// Connects to every running service that uses this process's config and state.
    pub fn all_sharing(paths: Paths) -> Vec<Self> {
        let files = Some((paths.config_file, paths.state_dir));
        Self::running(&Introduction::new(Role::Person, files))
    }

    fn running(introduction: &Introduction) -> Vec<Self> {
        let reach = |socket: &PathBuf| match greet(socket, introduction, false) {
            Ok(Reception::Accepted(link)) => Some(Self(link.into())),
            _ => None,
        };
        Paths::from_env().map(|paths| sockets(&paths)).unwrap_or_default().iter().filter_map(reach).collect()
    }

    pub fn send(&self, command: Command) -> Result<Report> {
        let link = self.0.lock();
        let deadline = match command {
            Command::Diagnose | Command::Overview => SURVEY_DEADLINE,
            _ => SILENCE_DEADLINE,
        };
        link.stream
            .set_read_timeout(Some(deadline))
            .and_then(|()| wire::send(&link.stream, command))
            .and_then(|()| wire::receive(&link.stream))
            .map_err(|cause| {
                // A late answer must not pass for the next command's.
                socket::close(&link.stream);
                link.failure(&cause)
            })?
    }

    /// The recent calls, then everything that happens. Ends when the service does.
    pub fn subscribe(self, pictures: bool) -> Result<impl Iterator<Item = Event> + Send> {
        self.send(Command::Subscribe { pictures })?;
        let link = self.0.into_inner();
        link.stream.set_read_timeout(None).map_err(|cause| link.failure(&cause))?;
        let mut input = BufReader::new(link.stream);
        Ok(std::iter::from_fn(move || wire::receive(&mut input).ok()))
    }
}

/// The sockets of the person's desktops, with links resolved. This desktop's comes first.
pub(crate) fn sockets(paths: &Paths) -> Vec<PathBuf> {
    let own = paths.socket().ok().and_then(|socket| socket.canonicalize().ok());
    let entries = fs::read_dir(&paths.runtime_dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let named = entries.filter(|path| path.extension().is_some_and(|extension| extension == "sock"));
    let mut sockets: Vec<_> = named.filter_map(|path| path.canonicalize().ok()).collect();
    sockets.sort_by_key(|path| (Some(path) != own.as_ref(), path.clone()));
    sockets
}
