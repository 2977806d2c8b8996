//! The two processes behind a private desktop. The one that the person started only passes signals on. Its
//! child, the keeper, runs the servers and the command. Whichever is killed, the other clears up.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use deskhand_client::{DesktopId, Paths, binary};
use deskhand_protocol::{Error, Result};
use rustix::process::{Pid, Signal, getpgrp, getppid, set_parent_process_death_signal, setpgid};

use super::options::Options;
use super::processes::Descendants;
use super::servers;

pub fn run(options: &Options) -> Result<ExitCode> {
    let ended = match &options.keep {
        Some(folder) => keep(options, folder),
        None => start_keeper(options),
    };
    ended
        .map(ExitCode::from)
        .map_err(|cause| Error::failed(format!("Cannot run a private desktop: {cause}.")))
}

/// A desktop's processes and files, which go when this is dropped.
struct Desktop {
    descendants: Descendants,
    /// Its `XDG_RUNTIME_DIR`.
    folder: PathBuf,
    outside: Paths,
}

impl Desktop {
    fn new(folder: PathBuf) -> io::Result<Self> {
        Ok(Self {
            descendants: Descendants::adopt()?,
            folder,
            outside: Paths::from_env().map_err(io::Error::other)?,
        })
    }

    /// Lets the person's `approvals`, `watch` and `panel` find this desktop's service from outside.
    fn link(&self, display: &str) -> io::Result<()> {
        let id = DesktopId::of_display(display).map_err(io::Error::other)?;
        let inside = Paths { runtime_dir: self.folder.join("deskhand"), ..self.outside.clone() };
        for paths in [&inside, &self.outside] {
            paths.create_runtime_dir().map_err(io::Error::other)?;
        }
        let link = id.socket_in(&self.outside.runtime_dir);
        // The display's number was free, so whatever has this name is left over.
        log_leftover(fs::remove_file(&link));
        symlink(id.socket_in(&inside.runtime_dir), link)
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // The link goes first: once the X server has ended, another desktop may take its number.
        for entry in fs::read_dir(&self.outside.runtime_dir).into_iter().flatten().flatten() {
            if fs::read_link(entry.path()).is_ok_and(|target| target.starts_with(&self.folder)) {
                log_leftover(fs::remove_file(entry.path()));
            }
        }
        self.descendants.end();
        log_leftover(fs::remove_dir_all(&self.folder));
    }
}

fn log_leftover(removal: io::Result<()>) {
    if let Err(error) = removal
        && error.kind() != ErrorKind::NotFound
    {
        tracing::debug!(%error, "a private desktop's file was not removed");
    }
}

fn start_keeper(options: &Options) -> io::Result<u8> {
    servers::check_installed()?;
    // Sockets go in the folder, and their paths must be short.
    let temporary = Some(env::temp_dir()).filter(|path| path.is_absolute() && path.as_os_str().len() <= 40);
    let folder = tempfile::Builder::new()
        .prefix("deskhand-desktop-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(temporary.unwrap_or("/tmp".into()))?;
    let mut desktop = Desktop::new(folder.path().into())?;
    let size = format!("{}x{}", options.size.width, options.size.height);
    let mut keeper = Command::new(binary());
    keeper.args(["desktop", "--size", &size, "--parent", &std::process::id().to_string()]);
    keeper.arg("--keep").arg(folder.path()).arg("--").args(&options.command);
    desktop.descendants.wait_for(&keeper.spawn()?, || false)
}

fn keep(options: &Options, folder: &Path) -> io::Result<u8> {
    let callers_group = getpgrp();
    let mut desktop = Desktop::new(folder.into())?;
    // This wakes `wait_for`, and is not passed on.
    set_parent_process_death_signal(Some(Signal::CHILD))?;
    // Ctrl-C, and a signal to the caller's whole group, must reach the command but not the servers.
    setpgid(None, None)?;
    let mut session = servers::start(folder, options.size)?;
    if !session.has_socket() {
        desktop.descendants.end();
        session = servers::start(folder, options.size)?;
    }
    desktop.link(&session.display)?;
    let (program, arguments) = options.command.split_first().ok_or(ErrorKind::InvalidInput)?;
    match session.command(program).args(arguments).process_group(callers_group.as_raw_pid()).spawn() {
        Ok(command) => {
            desktop.descendants.wait_for(&command, || Some(Pid::as_raw(getppid())) != options.parent)
        }
        Err(cause) => Ok(unrunnable(program, &cause)),
    }
}

/// Says so, with the exit status that a shell gives.
fn unrunnable(program: &OsStr, cause: &io::Error) -> u8 {
    eprintln!("deskhand: Cannot run {program:?}: {cause}.");
    if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }
}
