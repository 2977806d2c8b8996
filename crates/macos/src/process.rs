//! The ways into this crate on a real Mac: starting the service's process, and running it.

use std::io::{stderr, stdin, stdout};
use std::os::fd::AsFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskhand_core::platform::Platform;
use deskhand_protocol::{Error, Result};

use crate::identity::{Started, Starter, handover};
use crate::mac::Mac;
use crate::raw::Workspace;
use crate::recording::{self, Recorder};
use crate::sys::{self, Native};
use crate::{probe, session};

/// Starts `binary` as the service, with this process's standard streams. It runs from Deskhand.app if it can.
pub fn start_service(binary: &Path, private_folder: &Path) -> Result<()> {
    let starter = Starter {
        binary: binary.canonicalize().unwrap_or(binary.into()),
        home: std::env::home_dir().filter(|home| home.is_dir()),
        private_folder: private_folder.into(),
        tools: "/usr/bin".into(),
        environment: std::env::vars_os().collect(),
    };
    let (input, output, errors) = (stdin(), stdout(), stderr());
    let streams = [input.as_fd(), output.as_fd(), errors.as_fd()];
    // Launch Services would start the app on the desktop even for a client that has none, as over SSH.
    if !sys::has_graphic_session() {
        return starter.start_child(streams);
    }
    if let Started::AsChild(cause) = starter.start(streams, is_permitted)? {
        eprintln!("The service does not run from Deskhand.app. {cause}");
    }
    Ok(())
}

/// In Deskhand.app: takes over the standard streams of the process that opened it.
pub fn adopt(socket: &Path) -> Result<()> {
    let [input, output, errors] = handover::take(socket, is_permitted())?;
    rustix::stdio::dup2_stdin(input)
        .and_then(|()| rustix::stdio::dup2_stdout(output))
        .and_then(|()| rustix::stdio::dup2_stderr(errors))
        .map_err(|cause| Error::failed(format!("The service cannot start: {cause}.")))
}

fn is_permitted() -> bool {
    let access = Native.access();
    access.accessibility && access.screen
}

/// Runs AppKit's loop on this thread, which must be the main one, and `serve` on another. The process
/// ends when `serve` returns.
pub fn run(serve: impl FnOnce(Result<Platform>) + Send + 'static) {
    if !sys::has_graphic_session() {
        return serve(Err(session::no_session()));
    }
    sys::run_main_loop(move || {
        std::thread::spawn(move || {
            // The loop would otherwise outlive a panic, and keep the stop key for itself.
            let served = catch_unwind(AssertUnwindSafe(|| serve(Ok(new_mac().into_platform()))));
            std::process::exit(if served.is_ok() { 0 } else { 101 });
        });
    });
}

fn new_mac() -> Mac {
    let Some(folder) = std::env::var_os(recording::VARIABLE).map(PathBuf::from) else {
        return Mac::new(Arc::new(Native));
    };
    match Recorder::new(Arc::new(Native), &folder) {
        Ok(recorder) => {
            let system = recorder.system();
            std::thread::spawn(move || probe::run(&*system, &folder));
            Mac::recorded(recorder)
        }
        // This may be the process that lets go of keys after a crash, which nothing must keep from that.
        Err(cause) => {
            eprintln!("Cannot record into {}: {cause}.", folder.display());
            Mac::new(Arc::new(Native))
        }
    }
}
