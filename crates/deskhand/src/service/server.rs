//! Listens on the desktop's socket, and ends the service in order.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io, thread};

use deskhand_client::Paths;
use deskhand_core::Engine;
use deskhand_core::platform::Platform;
use deskhand_protocol::Result;
use deskhand_store::Store;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::connection::{self, Service};
use super::host::ServiceHost;
use super::lifetime::Lifetime;
use super::start::cannot_start;
use super::watchdog::Watchdog;
use crate::timing::{ACCEPT_RETRY, IDLE_DEADLINE};

pub struct Server {
    service: Arc<Service>,
    store: Store,
    socket: SocketFile,
    watchdog: Arc<Watchdog>,
}

/// The name under which clients find this service.
#[derive(Clone)]
struct SocketFile {
    path: PathBuf,
    inode: u64,
}

impl Server {
    pub fn start(platform: Platform, paths: Paths, store: Store) -> Result<Self> {
        let socket = paths.socket()?;
        let (lifetime, watchdog) = (Arc::<Lifetime>::default(), Arc::<Watchdog>::default());
        let host = Box::new(ServiceHost::new(lifetime.clone(), watchdog.clone()));
        let engine = Engine::new(platform.clone(), store.clone(), host);
        let service = Arc::new(Service { platform, engine, paths, lifetime });
        end_on_signal(&service.lifetime).map_err(cannot_start)?;
        let (listener, socket) = SocketFile::bind(&socket).map_err(cannot_start)?;
        let server = Self { service, store, socket, watchdog };
        server.tend().and_then(|()| server.accept(listener)).map_err(cannot_start)?;
        Ok(server)
    }

    /// A controlled file manager can delete the socket. The person's commands would then miss this service and its
    /// agents, so it makes way for one that they reach.
    fn tend(&self) -> io::Result<()> {
        let (service, socket) = (self.service.clone(), self.socket.clone());
        let tend = move || {
            service.engine.person().tend_forever(|| {
                if !socket.is_in_place() {
                    service.lifetime.end();
                }
            })
        };
        thread::Builder::new().name("tend".into()).spawn(tend).map(drop)
    }

    fn accept(&self, listener: UnixListener) -> io::Result<()> {
        let service = self.service.clone();
        let accept = move || {
            for stream in listener.incoming() {
                let service = service.clone();
                let serve =
                    |stream| thread::Builder::new().spawn(move || connection::serve(&service, &stream));
                if let Err(error) = stream.and_then(serve) {
                    tracing::debug!(%error, "a client was not accepted");
                    thread::sleep(ACCEPT_RETRY);
                }
            }
        };
        thread::Builder::new().name("accept".into()).spawn(accept).map(drop)
    }

    pub fn run_to_end(&self) {
        let Service { engine, lifetime, .. } = &*self.service;
        let chosen = chosen_idle_time();
        // Leaving before a driven app does is safe, but costs the person a question after their next hand edit.
        let watches_app = || chosen.is_none() && self.store.has_running_driven_app();
        lifetime.await_end(chosen.unwrap_or(IDLE_DEADLINE), || {
            engine.is_idle() && !self.store.has_unsaved_stop() && !watches_app()
        });
        if self.socket.is_in_place() {
            remove(&self.socket.path);
        }
        engine.shutdown();
        lifetime.await_replies();
        self.store.tend();
        self.watchdog.dismiss();
    }
}

fn chosen_idle_time() -> Option<Duration> {
    let seconds: u32 = env::var("DESKHAND_IDLE_SECONDS").ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds.max(1).into()))
}

fn end_on_signal(lifetime: &Arc<Lifetime>) -> io::Result<()> {
    let (mut signals, lifetime) = (Signals::new([SIGHUP, SIGINT, SIGTERM])?, lifetime.clone());
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || signals.forever().for_each(|_| lifetime.end()))
        .map(drop)
}

impl SocketFile {
    /// This process holds the lock, so a socket that is already there is a dead service's.
    fn bind(path: &Path) -> io::Result<(UnixListener, Self)> {
        remove(path);
        let listener = UnixListener::bind(path)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        Ok((listener, Self { path: path.into(), inode: fs::metadata(path)?.ino() }))
    }

    fn is_in_place(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|found| found.ino() == self.inode)
    }
}

fn remove(socket: &Path) {
    if let Err(error) = fs::remove_file(socket)
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::debug!(%error, "the socket was not removed");
    }
}
