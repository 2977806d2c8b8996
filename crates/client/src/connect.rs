//! Reaching a desktop's service, and starting or replacing it where that is needed.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Instant;
use std::{env, thread};

use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Code, Error, Result};

use crate::timing::{CONNECT_RETRY, SILENCE_DEADLINE};
use crate::wire::{self, Hello, Introduction, VERSION, Welcome};
use crate::{Paths, socket};

static BINARY: OnceLock<PathBuf> = OnceLock::new();

/// The `deskhand` program: the one given to [`set_binary`], else `$DESKHAND_BIN`, else the one on the `PATH`.
pub fn binary() -> &'static Path {
    BINARY.get_or_init(|| {
        env::var_os("DESKHAND_BIN").filter(|b| !b.is_empty()).unwrap_or("deskhand".into()).into()
    })
}

/// Names the program that starts the service. It has no effect after the first connection.
pub fn set_binary(path: PathBuf) {
    BINARY.get_or_init(|| path);
}

/// A connection that the service has accepted.
pub(crate) struct Link {
    pub stream: UnixStream,
    pid: Option<u32>,
}

/// How a service took a client's greeting.
pub(crate) enum Reception {
    Accepted(Link),
    Refused(Welcome),
    /// Nothing listens, or the service is on its way out.
    Absent,
}

impl Link {
    pub fn stuck(&self) -> Error {
        let pid = self.pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
        let message =
            format!("The Deskhand service{pid} does not answer. End it, and the next call starts a new one.");
        Error::new(Code::TimedOut, message)
    }

    pub fn failure(&self, cause: &io::Error) -> Error {
        match cause.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => self.stuck(),
            _ => gone(),
        }
    }
}

pub(crate) fn gone() -> Error {
    Error::failed(
        "The Deskhand service ended before it answered. The next call starts a new one: look again.",
    )
}

/// Whether a service that does not suit this client is asked to make way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replace {
    Allowed,
    Never,
}

/// Connects to the service of this process's desktop, which must use this process's config and state.
pub(crate) fn connect(mut introduction: Introduction, replacing: Replace) -> Result<Link> {
    let paths = Paths::from_env()?;
    let socket = paths.socket()?;
    introduction.files = Some((paths.config_file, paths.state_dir));
    let deadline = Instant::now() + SILENCE_DEADLINE;
    let mut replace = false;
    while Instant::now() < deadline {
        match greet(&socket, &introduction, replace)? {
            Reception::Accepted(link) => return Ok(link),
            Reception::Refused(welcome) if replace || replacing == Replace::Never => {
                return Err(Error::failed(welcome.refusal.unwrap_or_default()));
            }
            Reception::Refused(_) => replace = check_binary().map(|()| true)?,
            Reception::Absent => match lock(&socket).map_err(cannot_start)? {
                Some(lock) => start(lock, &socket).map_err(cannot_start)??,
                // Another client is starting one, or the last one is still letting go of its keys.
                None => thread::sleep(CONNECT_RETRY),
            },
        }
    }
    let message = format!("No Deskhand service came up at {}. End the one that is stuck.", socket.display());
    Err(Error::new(Code::TimedOut, message))
}

pub(crate) fn greet(socket: &Path, introduction: &Introduction, replace: bool) -> Result<Reception> {
    let unreachable = |cause: io::Error| Error::failed(format!("Cannot use {}: {cause}.", socket.display()));
    let connected =
        UnixStream::connect(socket).and_then(|stream| Ok(Link { pid: socket::vet(&stream)?, stream }));
    let link = match connected {
        Ok(link) => link,
        Err(cause) if is_absence(&cause) => return Ok(Reception::Absent),
        Err(cause) => return Err(unreachable(cause)),
    };
    let introduction = serde_json::to_value(introduction).map_err(|cause| unreachable(cause.into()))?;
    let hello = Hello { version: VERSION.into(), replace, introduction };
    match wire::send(&link.stream, hello).and_then(|()| wire::receive::<Welcome>(&link.stream)) {
        Ok(welcome) if welcome.refusal.is_some() => Ok(Reception::Refused(welcome)),
        Ok(_) => Ok(Reception::Accepted(link)),
        Err(cause) if is_absence(&cause) => Ok(Reception::Absent),
        Err(cause) => Err(link.failure(&cause)),
    }
}

fn is_absence(cause: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(
        cause.kind(),
        NotFound | ConnectionRefused | ConnectionReset | NotConnected | BrokenPipe | UnexpectedEof
    )
}

/// A client that outlived an upgrade must not end a service that it cannot replace.
fn check_binary() -> Result<()> {
    let output = Command::new(binary()).arg("--version").output().map_err(cannot_start)?;
    let theirs = String::from_utf8_lossy(&output.stdout);
    if theirs.split_whitespace().last() == Some(VERSION) {
        return Ok(());
    }
    Err(Error::failed(format!(
        "This client is Deskhand {VERSION}, but {} is {}. Restart the client, or install the same version.",
        binary().display(),
        excerpt(theirs.trim(), 60)
    )))
}

/// The right to be a desktop's service. The client that gets it hands it to the service, which holds it for life.
fn lock(socket: &Path) -> io::Result<Option<File>> {
    let file = File::create(socket.with_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

/// Returns what the service says once it listens, or knows that it cannot.
fn start(lock: File, socket: &Path) -> io::Result<Result<()>> {
    let log = socket.with_extension("log");
    let (ready, theirs) = UnixStream::pair()?;
    ready.set_read_timeout(Some(SILENCE_DEADLINE))?;
    Command::new(binary())
        .args(["service", "--detach"])
        .stdin(lock)
        .stdout(OwnedFd::from(theirs))
        .stderr(File::create(&log)?)
        .status()?;
    wire::receive(&ready).map_err(|_| io::Error::other(format!("it did not come up; see {}", log.display())))
}

fn cannot_start(cause: io::Error) -> Error {
    let remedy = match cause.kind() {
        ErrorKind::NotFound => " Put `deskhand` on the PATH, or name it in DESKHAND_BIN.",
        _ => "",
    };
    Error::failed(format!("Cannot start the service with {}: {cause}.{remedy}", binary().display()))
}
