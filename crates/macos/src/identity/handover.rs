//! Passing the three standard streams to a process that Launch Services started, which inherits none.
//!
//! The starter listens on a socket, and the app connects and says whether it has the permissions. The
//! starter then sends the streams, or hangs up. An app that comes too late finds no socket and ends, so there
//! is never a second service.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use deskhand_core::Budget;
use deskhand_protocol::{Error, Result};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};
use tempfile::TempDir;

use crate::timing::deadline;

fn failed(cause: io::Error) -> Error {
    Error::failed(format!("Deskhand.app could not take over: {cause}."))
}

/// The starter's side. Dropping it removes the socket.
pub(super) struct Offer {
    listener: UnixListener,
    folder: TempDir,
}

/// The app that has connected.
pub(super) struct Taker {
    stream: UnixStream,
    pub is_permitted: bool,
}

impl Offer {
    pub fn new(private_folder: &Path) -> Result<Self> {
        let folder = tempfile::tempdir_in(private_folder).map_err(failed)?;
        let listener = UnixListener::bind(folder.path().join("start")).map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        Ok(Self { listener, folder })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("start")
    }

    pub fn await_taker(self, budget: &Budget) -> Result<Taker> {
        let accept = || match self.listener.accept() {
            Ok((stream, _)) => Ok(Some(stream)),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(cause) => Err(failed(cause)),
        };
        let mut stream =
            budget.poll(accept).map_err(|_| Error::failed("Deskhand.app did not start in time."))?;
        let mut is_permitted = [0];
        // On macOS an accepted socket inherits the listener's mode.
        stream.set_nonblocking(false).map_err(failed)?;
        stream.set_read_timeout(Some(deadline::HANDOVER)).map_err(failed)?;
        stream.read_exact(&mut is_permitted).map_err(failed)?;
        Ok(Taker { stream, is_permitted: is_permitted == [1] })
    }
}

impl Taker {
    pub fn give(mut self, streams: [BorrowedFd<'_>; 3]) -> Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut rights = SendAncillaryBuffer::new(&mut space);
        rights.push(SendAncillaryMessage::ScmRights(&streams));
        sendmsg(&self.stream, &[IoSlice::new(&[0])], &mut rights, SendFlags::empty())
            .map_err(|cause| failed(cause.into()))?;
        // macOS may close a socket whose only reference is in flight, so this process outlasts the flight.
        // The streams are the app's whatever this read gives.
        if let Err(cause) = self.stream.read(&mut [0]) {
            tracing::debug!(kind = ?cause.kind(), "Deskhand.app did not confirm the handover");
        }
        Ok(())
    }
}

/// The app's side. It fails if the starter has gone on without it.
pub fn take(socket: &Path, is_permitted: bool) -> Result<[OwnedFd; 3]> {
    let mut stream = UnixStream::connect(socket).map_err(failed)?;
    stream.set_read_timeout(Some(deadline::APP_START)).map_err(failed)?;
    stream.write_all(&[is_permitted.into()]).map_err(failed)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut rights = RecvAncillaryBuffer::new(&mut space);
    recvmsg(&stream, &mut [IoSliceMut::new(&mut [0])], &mut rights, RecvFlags::empty())
        .map_err(|cause| failed(cause.into()))?;
    let streams: Vec<_> = match rights.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(streams)) => streams.collect(),
        _ => Vec::new(),
    };
    streams.try_into().map_err(|_| failed(ErrorKind::ConnectionAborted.into()))
}
