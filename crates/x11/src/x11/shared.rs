//! Memory that the server writes an image into. The frame stays there, so it is never copied.

use std::fs::File;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use memmap2::{MmapMut, MmapOptions};
use parking_lot::Mutex;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use x11rb::connection::Connection;
use x11rb::protocol::shm;

use super::X11;

/// Enough for a window, its dialog and a menu. A new segment costs a page fault for every thousand pixels.
const SPARES: usize = 3;

/// Segments whose frames are gone, oldest first.
pub(super) type Spares = Arc<Mutex<Vec<Segment>>>;

#[derive(Clone, Debug)]
pub(super) struct Segment {
    id: shm::Seg,
    file: Arc<File>,
    bytes: usize,
}

/// A segment that is mapped for one frame.
#[derive(Debug)]
pub(super) struct Shared {
    map: MmapMut,
    segment: Segment,
    spares: Spares,
}

impl X11 {
    /// There is none for a server on another machine.
    pub(super) fn share(&self, bytes: usize) -> Option<Shared> {
        let segment = self.spare(bytes).or_else(|| self.attach(bytes))?;
        #[expect(unsafe_code, reason = "a file cannot be mapped without it")]
        // SAFETY: The file is sealed against shrinking. Only the server has it besides, and writes to it only
        // during our request for an image, while nothing borrows the map.
        let map = unsafe { MmapOptions::new().len(bytes).map_mut(&*segment.file) };
        Some(Shared { map: map.ok()?, segment, spares: self.spares.clone() })
    }

    fn spare(&self, bytes: usize) -> Option<Segment> {
        let mut spares = self.spares.lock();
        let fitting = spares.iter().rposition(|spare| (bytes..2 * bytes).contains(&spare.bytes));
        let found = fitting.map(|index| spares.remove(index));
        let excess = spares.len().saturating_sub(SPARES - 1);
        spares.drain(..excess).for_each(|old| drop(shm::detach(&self.conn, old.id)));
        found
    }

    fn attach(&self, bytes: usize) -> Option<Segment> {
        std::env::var("DISPLAY").ok().filter(|name| name.starts_with(':') || name.starts_with("unix:"))?;
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let file = File::from(memfd_create("deskhand-image", flags).ok()?);
        file.set_len(bytes as u64).ok()?;
        fcntl_add_seals(&file, SealFlags::SHRINK).ok()?;
        let id = self.conn.generate_id().ok()?;
        shm::attach_fd(&self.conn, id, file.try_clone().ok()?, false).ok()?.check().ok()?;
        Some(Segment { id, file: file.into(), bytes })
    }
}

impl Shared {
    pub fn id(&self) -> shm::Seg {
        self.segment.id
    }
}

impl Deref for Shared {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map
    }
}

impl DerefMut for Shared {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.spares.lock().push(self.segment.clone());
    }
}
