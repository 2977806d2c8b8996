//! A socket whose writes never wait, so that a frozen X server cannot hold up the thread that writes.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use parking_lot::Mutex;
use x11rb::rust_connection::{DefaultStream, PollMode, Stream};
use x11rb::utils::RawFdContainer;

pub struct Socket(Arc<Shared>);

struct Shared {
    stream: DefaultStream,
    /// What did not fit into the kernel's buffer. While there is any, a thread is writing it out.
    backlog: Mutex<VecDeque<Pending>>,
}

struct Pending {
    bytes: Vec<u8>,
    files: Vec<RawFdContainer>,
}

impl Socket {
    pub fn new(stream: DefaultStream) -> Self {
        Self(Arc::new(Shared { stream, backlog: Mutex::default() }))
    }
}

impl Stream for Socket {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        if mode.writable() { Ok(()) } else { self.0.stream.poll(mode) }
    }

    fn read(&self, bytes: &mut [u8], files: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.stream.read(bytes, files)
    }

    fn write(&self, bytes: &[u8], files: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        let mut backlog = self.0.backlog.lock();
        if backlog.is_empty() {
            match self.0.stream.write(bytes, files) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
            let shared = self.0.clone();
            std::thread::Builder::new().name("x11-backlog".into()).spawn(move || shared.write_backlog())?;
        }
        backlog.push_back(Pending { bytes: bytes.to_vec(), files: std::mem::take(files) });
        Ok(bytes.len())
    }
}

impl Shared {
    fn write_backlog(&self) {
        loop {
            let writable = self.stream.poll(PollMode::Writable);
            let mut backlog = self.backlog.lock();
            let Some(next) = backlog.front_mut() else { return };
            match writable.and_then(|()| self.stream.write(&next.bytes, &mut next.files)) {
                Ok(count) if count == next.bytes.len() => drop(backlog.pop_front()),
                Ok(count) => drop(next.bytes.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => {
                    tracing::debug!(kind = ?error.kind(), "the X connection broke with requests unsent");
                    backlog.clear();
                }
            }
            if backlog.is_empty() {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[test]
    fn writes_to_a_peer_that_does_not_read_return_and_arrive_later_in_order() {
        let (ours, mut theirs) = UnixStream::pair().unwrap();
        let socket = Socket::new(DefaultStream::from_unix_stream(ours).unwrap().0);
        let sent: Vec<u8> = (0..1_000_000_u32).flat_map(u32::to_le_bytes).collect();
        let mut rest = &sent[..];
        while !rest.is_empty() {
            rest = &rest[socket.write(&rest[..rest.len().min(10_007)], &mut Vec::new()).unwrap()..];
        }
        let mut received = vec![0; sent.len()];
        theirs.read_exact(&mut received).unwrap();
        assert!(received == sent);
    }
}
