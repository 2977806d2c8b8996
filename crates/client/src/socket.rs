//! Who is at the other end of a socket.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;

use crate::timing::SILENCE_DEADLINE;

/// Checks that the peer runs as the person, and bounds every wait for it. Returns its pid where that is known.
pub fn vet(stream: &UnixStream) -> io::Result<Option<u32>> {
    let (uid, pid) = peer(stream)?;
    if uid != rustix::process::geteuid().as_raw() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "another account is at the other end"));
    }
    // macOS refuses to set an option once the peer has closed.
    let bounded =
        stream.set_read_timeout(Some(SILENCE_DEADLINE)).and(stream.set_write_timeout(Some(SILENCE_DEADLINE)));
    bounded.map_err(|cause| io::Error::new(ErrorKind::NotConnected, cause))?;
    Ok(u32::try_from(pid).ok().filter(|pid| *pid != 0))
}

#[cfg(target_os = "linux")]
fn peer(stream: &UnixStream) -> io::Result<(u32, i32)> {
    let peer = nix::sys::socket::getsockopt(stream, nix::sys::socket::sockopt::PeerCredentials)?;
    Ok((peer.uid(), peer.pid()))
}

#[cfg(target_os = "macos")]
fn peer(stream: &UnixStream) -> io::Result<(u32, i32)> {
    let (uid, _) = nix::unistd::getpeereid(stream)?;
    Ok((uid.as_raw(), nix::sys::socket::getsockopt(stream, nix::sys::socket::sockopt::LocalPeerPid)?))
}

/// Ends a connection for every thread that holds it.
pub fn close(stream: &UnixStream) {
    if let Err(error) = stream.shutdown(std::net::Shutdown::Both) {
        tracing::trace!(%error, "a connection had already ended");
    }
}
