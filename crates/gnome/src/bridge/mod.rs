//! Requests to the bridge. The Shell restarts an extension whenever it disables an earlier one, so a connection that
//! has ended is made again at the next request, or at once if it is the one that hears the stop key.

mod connection;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::thread;

use deskhand_core::Budget;
use deskhand_core::platform::{Signal, Sink};
use deskhand_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::extension::State;
use crate::timing::{deadline, tuned};
pub use connection::Connection;
use connection::Heard;

/// Where a Wayland display and its bridge listen.
pub struct Sockets {
    pub wayland: PathBuf,
    pub bridge: PathBuf,
}

impl Sockets {
    pub fn of(wayland_display: &str) -> Self {
        // MCP hosts often leave the variable out.
        let usual = || format!("/run/user/{}", rustix::process::geteuid().as_raw()).into();
        let runtime = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|path| path.is_absolute());
        let runtime = runtime.unwrap_or_else(usual);
        let name = Path::new(wayland_display).file_name().unwrap_or_default().to_string_lossy();
        Self {
            wayland: runtime.join(wayland_display),
            bridge: runtime.join(format!("deskhand-bridge/{name}.sock")),
        }
    }
}

pub struct Bridge {
    this: Weak<Self>,
    socket: PathBuf,
    connection: Mutex<Option<Arc<Connection>>>,
    /// The request for events, which each new connection begins with, and who is told of them.
    subscription: Mutex<Option<(Value, Sink)>>,
    /// Each attempt that fails half way ends a connection too, and one thread is enough to try again.
    resubscribing: Mutex<()>,
}

impl Bridge {
    pub fn new(socket: PathBuf) -> Arc<Self> {
        let (connection, subscription, resubscribing) = Default::default();
        Arc::new_cyclic(|this| Self { this: this.clone(), socket, connection, subscription, resubscribing })
    }

    pub fn ask<T: DeserializeOwned>(&self, request: Value, budget: &Budget) -> Result<T> {
        Ok(self.exchange(request, &[], budget)?.0)
    }

    /// For a request whose reply says only that it was carried out.
    pub fn tell(&self, request: Value, budget: &Budget) -> Result<()> {
        self.ask::<Value>(request, budget).map(drop)
    }

    /// As [`Bridge::ask`], with a payload each way.
    pub fn exchange<T: DeserializeOwned>(
        &self,
        request: Value,
        payload: &[u8],
        budget: &Budget,
    ) -> Result<(T, Vec<u8>)> {
        self.connection(budget)?.exchange(request, payload, budget)
    }

    pub fn subscribe(&self, request: Value, sink: Sink, budget: &Budget) -> Result<()> {
        *self.subscription.lock() = Some((request.clone(), sink));
        self.tell(request, budget)
    }

    pub fn signal(&self, signal: Signal) {
        let sink = self.subscription.lock().as_ref().map(|(_, sink)| sink.clone());
        if let Some(sink) = sink {
            sink(signal);
        }
    }

    /// The person may press the stop key while no call is running, so the next request would be too late.
    fn resubscribe(&self) {
        let Some(_turn) = self.resubscribing.try_lock() else { return };
        while self.subscription.lock().is_some() && self.connection(&Budget::of(deadline::SHELL)).is_err() {
            thread::sleep(tuned::RECONNECTING);
        }
    }

    pub fn connection(&self, budget: &Budget) -> Result<Arc<Connection>> {
        let mut current = budget.poll(|| Ok(self.connection.try_lock_for(Budget::SLICE)))?;
        if let Some(open) = current.as_ref().filter(|connection| connection.is_open()) {
            return Ok(open.clone());
        }
        let (stream, _) = Connection::greet(&self.socket, budget).map_err(|state| match budget.check() {
            Err(error) if error.code != Code::TimedOut => error,
            _ => unreachable(&state),
        })?;
        let this = self.this.clone();
        let connection = Arc::new(Connection::start(stream, move |heard| match (this.upgrade(), heard) {
            (Some(this), Heard::Signal(signal)) => this.signal(signal),
            (Some(this), Heard::End) => this.resubscribe(),
            (None, _) => {}
        })?);
        let request = self.subscription.lock().as_ref().map(|(request, _)| request.clone());
        if let Some(request) = request {
            connection.exchange::<Value>(request, &[], budget)?;
        }
        Ok(current.insert(connection).clone())
    }
}

fn unreachable(state: &State) -> Error {
    if *state == State::Frozen {
        return Error::new(
            Code::TimedOut,
            "The time ran out while waiting for GNOME Shell. It may be frozen.",
        );
    }
    Error::new(
        Code::Disabled,
        "Deskhand's GNOME extension is no longer running. Ask the person to run `deskhand setup gnome`.",
    )
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = thread::Builder::new().name(name.into()).spawn(work);
    thread.map(drop).map_err(|error| Error::failed(format!("Cannot start a thread: {error}.")))
}
