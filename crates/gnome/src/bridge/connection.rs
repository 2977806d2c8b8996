//! One connection to the bridge. A thread reads it, so that no request waits longer than its budget.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};

use deskhand_core::Budget;
use deskhand_core::platform::Signal;
use deskhand_protocol::text::printable;
use deskhand_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{spawn, unreachable};
use crate::extension::{PROTOCOL, State};
use crate::timing::deadline;

/// Who waits for each reply. It is `None` once the connection has ended.
type Waiting = Mutex<Option<HashMap<u64, Sender<(Value, Vec<u8>)>>>>;

pub struct Connection {
    stream: Mutex<UnixStream>,
    waiting: Arc<Waiting>,
    last_id: AtomicU64,
    /// The Shell's process.
    pub peer: u32,
}

/// What the reading thread passes on.
#[derive(Debug, PartialEq)]
pub enum Heard {
    Signal(Signal),
    End,
}

#[derive(Deserialize)]
struct Greeting {
    protocol: u32,
    #[serde(default)]
    version: String,
    #[serde(default)]
    admitted: bool,
}

impl Connection {
    /// Connects, and returns the stream with the Shell's version.
    pub fn greet(socket: &Path, budget: &Budget) -> Result<(UnixStream, String), State> {
        let stream = dial(socket).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => State::Frozen,
            _ => State::Absent,
        })?;
        // Nothing follows the greeting before our first request, so this buffer takes no more than that.
        let (mut reader, mut line) = (BufReader::new(&stream), Vec::new());
        let budget = budget.at_most(deadline::SHELL);
        loop {
            let slice = budget.slice().map_err(|_| State::Frozen)?;
            match stream.set_read_timeout(Some(slice)).and_then(|()| reader.read_until(b'\n', &mut line)) {
                Ok(_) => break,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(_) => return Err(State::Absent),
            }
        }
        match serde_json::from_slice(&line).map_err(|_| State::Absent)? {
            Greeting { protocol, .. } if protocol != PROTOCOL => Err(State::Outdated { protocol }),
            Greeting { admitted: false, .. } => Err(State::Refused),
            Greeting { version, .. } => Ok((stream, version)),
        }
    }

    pub fn start(stream: UnixStream, hear: impl Fn(Heard) + Send + 'static) -> Result<Self> {
        let prepare = || -> io::Result<_> {
            stream.set_read_timeout(None)?;
            stream.set_write_timeout(Some(deadline::SHELL))?;
            Ok((stream.try_clone()?, net::sockopt::socket_peercred(&stream)?.pid))
        };
        let (reading, peer) = prepare().map_err(|_| unreachable(&State::Absent))?;
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let shared = waiting.clone();
        spawn("gnome-bridge", move || {
            let mut reader = BufReader::new(reading);
            while read_one(&mut reader, &shared, &hear).is_ok() {}
            tracing::debug!("a connection to the bridge has ended");
            shared.lock().take();
            hear(Heard::End);
        })?;
        let peer = peer.as_raw_pid().unsigned_abs();
        Ok(Self { stream: stream.into(), waiting, last_id: AtomicU64::new(0), peer })
    }

    pub fn is_open(&self) -> bool {
        self.waiting.lock().is_some()
    }

    pub fn exchange<T: DeserializeOwned>(
        &self,
        mut request: Value,
        payload: &[u8],
        budget: &Budget,
    ) -> Result<(T, Vec<u8>)> {
        let id = self.last_id.fetch_add(1, Relaxed);
        (request["id"], request["bytes"]) = (id.into(), payload.len().into());
        let (sender, receiver) = mpsc::channel();
        self.waiting.lock().as_mut().ok_or_else(|| unreachable(&State::Absent))?.insert(id, sender);
        let received = self.write(&request, payload).and_then(|()| {
            loop {
                match receiver.recv_timeout(budget.slice().map_err(as_frozen)?) {
                    Ok(reply) => return Ok(reply),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Err(unreachable(&State::Absent)),
                }
            }
        });
        self.waiting.lock().as_mut().map(|waiting| waiting.remove(&id));
        let (reply, payload) = received?;
        if let Some(cause) = reply["error"].as_str() {
            return Err(Error::failed(format!("GNOME Shell refused: {}", printable(cause))));
        }
        let unreadable = |_| Error::failed("Deskhand's GNOME extension gave an answer that cannot be read.");
        Ok((serde_json::from_value(reply).map_err(unreadable)?, payload))
    }

    /// For a request that changes the desktop. No interruption ends the wait, because the caller must learn what
    /// happened. `None` means that the Shell did not say.
    pub fn request<T: DeserializeOwned>(&self, request: Value) -> Result<Option<T>> {
        match self.exchange(request, &[], &Budget::of(deadline::SHELL)) {
            Ok((reply, _)) => Ok(serde_json::from_value(reply).ok()),
            Err(error) if error.code == Code::CommandFailed => Err(error),
            Err(error) => {
                tracing::debug!(code = error.code.as_str(), "the Shell did not say what became of a request");
                Ok(None)
            }
        }
    }

    /// Half a request would spoil all later ones, so a failure ends the connection.
    fn write(&self, request: &Value, payload: &[u8]) -> Result<()> {
        let (line, mut stream) = (format!("{request}\n"), self.stream.lock());
        stream.write_all(line.as_bytes()).and_then(|()| stream.write_all(payload)).map_err(|error| {
            end(&stream);
            unreachable(if error.kind() == ErrorKind::WouldBlock { &State::Frozen } else { &State::Absent })
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        end(self.stream.get_mut());
    }
}

/// Connecting would wait without limit once a frozen Shell's queue is full.
fn dial(socket: &Path) -> io::Result<UnixStream> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let stream = UnixStream::from(net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?);
    net::connect(&stream, &SocketAddrUnix::new(socket)?)?;
    stream.set_nonblocking(false)?;
    Ok(stream)
}

fn end(stream: &UnixStream) {
    if let Err(error) = stream.shutdown(Shutdown::Both) {
        tracing::debug!(kind = ?error.kind(), "a connection to the bridge had already ended");
    }
}

fn as_frozen(error: Error) -> Error {
    if error.code == Code::TimedOut { unreachable(&State::Frozen) } else { error }
}

fn read_one(reader: &mut impl BufRead, waiting: &Waiting, hear: &impl Fn(Heard)) -> io::Result<()> {
    let (mut line, mut payload) = (Vec::new(), Vec::new());
    reader.read_until(b'\n', &mut line)?;
    let message: Value = serde_json::from_slice(&line)?;
    let size = message["bytes"].as_u64().unwrap_or_default();
    payload.try_reserve_exact(size as usize)?;
    if reader.take(size).read_to_end(&mut payload)? as u64 != size {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    match message["event"].as_str() {
        Some("stop") => hear(Heard::Signal(Signal::StopKey)),
        Some("key") => hear(Heard::Signal(Signal::Key)),
        Some("pointer") => hear(Heard::Signal(Signal::Pointer)),
        _ => {
            let waiter = message["id"].as_u64().and_then(|id| waiting.lock().as_mut()?.remove(&id));
            if waiter.is_none_or(|waiter| waiter.send((message, payload)).is_err()) {
                tracing::debug!("a reply of the bridge came too late");
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    #[test]
    fn a_late_reply_does_not_pass_for_the_next_and_events_come_first() {
        let (ours, mut theirs) = UnixStream::pair().unwrap();
        let (heard, signals) = mpsc::channel();
        let connection = Connection::start(ours, move |signal| heard.send(signal).unwrap()).unwrap();
        let ask = |time| connection.exchange::<Value>(json!({}), &[], &Budget::of(time));
        assert_eq!(ask(Duration::from_millis(5)).unwrap_err().code, Code::TimedOut);
        std::thread::spawn(move || {
            assert_eq!(BufReader::new(&theirs).lines().take(2).count(), 2);
            let replies = "{\"id\":0,\"bytes\":2}\n0\n{\"event\":\"stop\"}\n{\"id\":1,\"bytes\":3}\n1\n1";
            theirs.write_all(replies.as_bytes()).unwrap();
        });
        assert_eq!(ask(deadline::SHELL).unwrap().1, b"1\n1");
        assert_eq!(signals.try_recv(), Ok(Heard::Signal(Signal::StopKey)));
        assert_eq!(ask(deadline::SHELL).unwrap_err().code, Code::Disabled);
        assert_eq!(signals.recv(), Ok(Heard::End));
    }
}
