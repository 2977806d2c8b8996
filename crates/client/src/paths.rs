//! Where the person's config, state and sockets are.

use std::env;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use deskhand_protocol::{Code, Error, Result};
use deskhand_store::Store;
use rustix::process::geteuid;

use crate::desktop::DesktopId;

/// A socket's whole path must fit in about 100 bytes.
const LONGEST_RUNTIME_BASE: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paths {
    pub config_file: PathBuf,
    pub state_dir: PathBuf,
    /// Holds a socket for each of the person's desktops.
    pub runtime_dir: PathBuf,
}

impl Paths {
    /// Touches no file, and needs no desktop.
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            config_file: base("XDG_CONFIG_HOME", ".config")?.join("deskhand/config.toml"),
            state_dir: base("XDG_STATE_HOME", ".local/state")?.join("deskhand"),
            runtime_dir: runtime_dir(),
        })
    }

    pub fn store(&self) -> Store {
        let (config_file, state_dir) = (self.config_file.clone(), self.state_dir.clone());
        match self.create_runtime_dir() {
            Ok(()) => Store::with_runtime_dir(config_file, state_dir, &self.runtime_dir),
            // No service can run then, and the person must still be able to stop and to revoke.
            Err(_) => Store::new(config_file, state_dir),
        }
    }

    /// The socket of this process's desktop, in a folder that only the person can enter.
    pub fn socket(&self) -> Result<PathBuf> {
        let socket = DesktopId::detect()?.socket_in(&self.runtime_dir);
        self.create_runtime_dir()?;
        // `deskhand desktop` links the socket of its display here, so that all reach the one service.
        let linked = fs::read_link(&socket).ok().filter(|target| target.parent().is_some_and(Path::exists));
        Ok(linked.unwrap_or(socket))
    }

    /// Fails if the folder exists and is not the person's alone.
    pub fn create_runtime_dir(&self) -> Result<()> {
        create_private(&self.runtime_dir).map_err(|cause| {
            Error::failed(format!("Cannot keep sockets in {}: {cause}.", self.runtime_dir.display()))
        })
    }
}

fn absolute(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn base(variable: &str, in_home: &str) -> Result<PathBuf> {
    let home = || env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join(in_home));
    absolute(variable).or_else(home).ok_or_else(|| {
        Error::new(Code::InvalidConfig, format!("There is no home folder. Set HOME or {variable}."))
    })
}

/// MCP hosts pass on different parts of the environment, so the fallbacks depend on none of it.
fn runtime_dir() -> PathBuf {
    let uid = geteuid().as_raw();
    let usable = |base: &PathBuf| {
        cfg!(target_os = "linux")
            && base.as_os_str().len() <= LONGEST_RUNTIME_BASE
            && base.metadata().is_ok_and(|found| found.is_dir() && found.uid() == uid)
    };
    let mut bases = absolute("XDG_RUNTIME_DIR").into_iter().chain([format!("/run/user/{uid}").into()]);
    bases.find(usable).map_or_else(|| format!("/tmp/deskhand-{uid}").into(), |base| base.join("deskhand"))
}

fn create_private(folder: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(0o700).create(folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    let found = folder.symlink_metadata()?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(());
    }
    Err(io::Error::other("it must be a folder of your own with mode 700. Remove it, and try again"))
}
