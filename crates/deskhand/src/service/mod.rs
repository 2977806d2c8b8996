//! The service of one desktop: it puts the core's engine on a socket.
//!
//! A client starts it, as [`start`] describes. The [`Server`] then accepts clients, each of which gets a `connection`,
//! until its `lifetime` is over. `host` does for the engine what needs other processes: the prompt, and the
//! [`watchdog`] that lets go of keys after a crash.

mod connection;
mod host;
mod lifetime;
mod server;
mod start;
pub mod watchdog;

use std::process::ExitCode;

use deskhand_client::Paths;
use deskhand_protocol::{Error, Result};

use crate::backend;
use server::Server;
use start::cannot_start;

#[derive(clap::Args)]
pub struct Options {
    /// Start the service as nobody's child, and return.
    #[arg(long)]
    detach: bool,
    /// Take the standard streams from the process that listens here. Deskhand.app is opened with this.
    #[cfg(target_os = "macos")]
    #[arg(long, hide = true, value_name = "SOCKET")]
    adopt: Option<std::path::PathBuf>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if options.detach {
        return start::detach().map(|()| ExitCode::SUCCESS);
    }
    #[cfg(target_os = "macos")]
    if let Some(socket) = &options.adopt {
        deskhand_macos::adopt(socket)?;
    }
    let lock = start::take_lock().map_err(cannot_start)?;
    let paths = Paths::from_env()?;
    // The back end may ask about files as soon as it starts.
    let store = paths.store();
    store.serve();
    backend::run(move |platform| {
        let server = platform.and_then(|platform| Server::start(platform, paths, store));
        if let Err(error) = start::report(server.as_ref().map(drop).map_err(Error::clone)) {
            tracing::debug!(%error, "the client that started the service has left");
        }
        if let Ok(server) = server {
            server.run_to_end();
        }
        drop(lock);
    });
    Ok(ExitCode::SUCCESS)
}
