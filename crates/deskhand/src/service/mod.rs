//! The per-desktop service: it puts an [`Engine`] on a socket. A client starts it, with the desktop's lock as its
//! standard input and a socket for its readiness as its standard output.

mod connection;
mod life;
pub mod watchdog;

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io, thread};

use deskhand_client::{Paths, binary, wire};
use deskhand_core::platform::{Held, Platform};
use deskhand_core::{ClipboardBackup, Engine, Host};
#[cfg(target_os = "macos")]
use deskhand_macos as backend;
use deskhand_protocol::{Error, Result};
use deskhand_store::Store;
#[cfg(target_os = "linux")]
use deskhand_x11 as backend;
use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use life::Life;
use watchdog::Watchdog;

#[derive(clap::Args)]
pub struct Options {
    /// Start the service as nobody's child, and return.
    #[arg(long)]
    detach: bool,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if options.detach {
        return detach().map(|()| ExitCode::SUCCESS).map_err(cannot_start);
    }
    let lock = take_lock().map_err(cannot_start)?;
    // The back end may ask about files as soon as it starts.
    let store = Paths::from_env().map(|paths| paths.store());
    store.iter().for_each(Store::serve);
    backend::run(move |platform| {
        let service = platform.and_then(|platform| Service::start(platform, store?));
        let _ = report(service.as_ref().map(drop).map_err(Error::clone));
        if let Ok(service) = service {
            service.run_to_end();
        }
        drop(lock);
    });
    Ok(ExitCode::SUCCESS)
}

fn cannot_start(cause: io::Error) -> Error {
    Error::failed(format!("The service cannot start: {cause}."))
}

/// The service must hold nothing of its first client's: no terminal, folder or pipe that somebody waits on.
fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    close_fds::set_fds_cloexec(3, &[]);
    let home = env::home_dir().filter(|home| home.is_dir());
    Command::new(binary()).arg("service").current_dir(home.unwrap_or("/".into())).spawn().map(drop)
}

/// Moves the lock to where the programs that the service starts do not inherit it.
fn take_lock() -> io::Result<File> {
    let lock = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    if !lock.metadata()?.is_file() {
        return Err(io::Error::other("it is started by its first client, such as `deskhand status`"));
    }
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(lock)
}

fn report(outcome: Result<()>) -> io::Result<()> {
    let client = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdout(File::create("/dev/null")?)?;
    wire::send(client, outcome)
}

struct Service {
    platform: Platform,
    engine: Arc<Engine>,
    store: Store,
    paths: Paths,
    socket: PathBuf,
    life: Arc<Life>,
    watchdog: Arc<Watchdog>,
}

impl Service {
    fn start(platform: Platform, store: Store) -> Result<Arc<Self>> {
        let paths = Paths::from_env()?;
        let socket = paths.socket()?;
        let (life, watchdog) = (Arc::<Life>::default(), Arc::<Watchdog>::default());
        let host =
            Box::new(Process { life: life.clone(), watchdog: watchdog.clone(), prompts: Mutex::default() });
        let service = Arc::new(Self {
            engine: Engine::new(platform.clone(), store.clone(), host),
            store,
            platform,
            paths,
            socket,
            life,
            watchdog,
        });
        let person = service.engine.person();
        thread::Builder::new().spawn(move || person.tend_forever()).map_err(cannot_start)?;
        service.end_on_signal().and_then(|()| service.listen()).map_err(cannot_start)?;
        Ok(service)
    }

    fn end_on_signal(&self) -> io::Result<()> {
        let (mut signals, life) = (Signals::new([SIGHUP, SIGINT, SIGTERM])?, self.life.clone());
        thread::Builder::new().spawn(move || signals.forever().for_each(|_| life.end())).map(drop)
    }

    fn listen(self: &Arc<Self>) -> io::Result<()> {
        let (listener, service) = (bind(&self.socket)?, self.clone());
        let accept = move || {
            for stream in listener.incoming() {
                let service = service.clone();
                let serve =
                    |stream| thread::Builder::new().spawn(move || connection::serve(&service, &stream));
                if stream.and_then(serve).is_err() {
                    // Descriptors or threads have run out, and only a client's leaving frees any.
                    thread::sleep(Duration::from_millis(50));
                }
            }
        };
        thread::Builder::new().spawn(accept).map(drop)
    }

    /// macOS tells a process of a new permission only if it starts afresh, and gives it the permissions of
    /// whoever started it. So a service that has reported a missing one makes way for the next client's.
    fn end_if_unpermitted(&self) {
        if self
            .platform
            .session
            .permissions()
            .is_ok_and(|all| all.iter().any(|each| each.required && !each.granted))
        {
            self.life.end();
        }
    }

    fn run_to_end(&self) {
        self.life.await_end(|| self.engine.is_idle() && !self.store.needs_service());
        let _ = fs::remove_file(&self.socket);
        self.engine.shutdown();
        self.life.await_replies();
        self.store.tend();
        self.watchdog.dismiss();
    }
}

/// This process holds the lock, so a socket that is already there is a dead service's.
fn bind(socket: &Path) -> io::Result<UnixListener> {
    let _ = fs::remove_file(socket);
    let listener = UnixListener::bind(socket)?;
    fs::set_permissions(socket, fs::Permissions::from_mode(0o600))?;
    Ok(listener)
}

struct Process {
    life: Arc<Life>,
    watchdog: Arc<Watchdog>,
    /// By the id of their approval.
    prompts: Mutex<HashMap<String, Child>>,
}

impl Host for Process {
    /// Without a window, the person can still answer from a terminal.
    fn prompt(&self, approval_id: &str) {
        let mut prompt = Command::new(binary());
        prompt.args(["prompt", approval_id]).stdin(Stdio::null()).stdout(Stdio::null());
        let mut prompts = self.prompts.lock();
        prompts.retain(|_, child| matches!(child.try_wait(), Ok(None)));
        prompts.extend(prompt.spawn().map(|child| (approval_id.to_owned(), child)));
    }

    fn dismiss(&self, approval_id: &str) {
        let prompt = self.prompts.lock().remove(approval_id);
        let _ = prompt.map(|mut child| child.kill().and_then(|()| child.wait()));
    }

    fn hold(&self, held: &[Held]) -> Result<()> {
        self.watchdog.hold(held).map_err(|cause| {
            Error::failed(format!("The process that lets go of keys after a crash cannot run: {cause}."))
        })
    }

    fn back_up(&self, backup: &ClipboardBackup) -> Result<()> {
        self.watchdog.back_up(backup).map_err(|cause| {
            Error::failed(format!("The process that keeps it safe from a crash cannot run: {cause}."))
        })
    }

    fn exit(&self) {
        self.life.end();
    }
}
