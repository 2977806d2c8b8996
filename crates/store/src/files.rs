//! Owner-only files, locks and stamps.

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use deskhand_protocol::Error;
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::timing::{LOCK_DEADLINE, LOCK_RETRY};

/// No file of Deskhand's own that is read whole comes near this size.
const MAX_BYTES: u64 = 16 << 20;

/// What the kernel says of a file, and no app can choose. The device is left out, because its number may differ
/// after a reboot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    changed: SystemTime,
    length: u64,
}

impl Stamp {
    pub fn new(found: &Metadata) -> Self {
        Self { inode: found.ino(), changed: change_time(found), length: found.len() }
    }

    /// Returns `None` if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|found| Self::new(&found))
    }
}

/// When a file was last written, renamed or linked. Unlike the modification time, no program can set it.
pub fn change_time(found: &Metadata) -> SystemTime {
    let seconds = found.ctime().try_into().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::new(seconds, found.ctime_nsec().try_into().unwrap_or_default())
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens an owner-only file, and creates it and its folder if need be.
pub fn open_private(path: &Path, options: &mut fs::OpenOptions) -> io::Result<File> {
    options.create(true).mode(0o600);
    options.open(path).or_else(|_| {
        create_private_folder(path.parent().unwrap_or(Path::new(".")))?;
        options.open(path)
    })
}

/// Opens a small file to be changed in place. A link in its place would lead the write to another file, so it is
/// removed first.
pub fn open_in_place(path: &Path) -> io::Result<File> {
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    open_private(path, File::options().read(true).write(true).custom_flags(flags))
}

/// Replaces the content of an open file. It needs no new block, so it works on most full disks.
pub fn overwrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, 0)?;
    let length = bytes.len() as u64;
    if file.metadata()?.len() > length { file.set_len(length) } else { Ok(()) }
}

/// Reads a file, and takes its stamp afterwards, so that the stamp covers every change to what was read.
pub fn read_stamped(path: &Path) -> io::Result<(Vec<u8>, Stamp)> {
    let file = File::options().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)?;
    let bytes = read_bounded(&file)?;
    Ok((bytes, Stamp::new(&file.metadata()?)))
}

pub fn read_bounded(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Opens a file as [`open_in_place`] does, and keeps other processes out until it is closed.
pub fn open_locked(path: &Path) -> io::Result<File> {
    let file = open_in_place(path)?;
    let deadline = Instant::now() + LOCK_DEADLINE;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => thread::sleep(LOCK_RETRY),
            Err(TryLockError::WouldBlock) => return Err(io::Error::other("another process keeps it locked")),
        }
    }
}

/// Writes a whole file or none of it, keeping its permissions.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
        file.as_file().sync_data()?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

pub fn unwritable(state_dir: &Path, cause: &io::Error) -> Error {
    let folder = state_dir.display();
    Error::failed(format!(
        "Cannot write Deskhand's state in {folder}: {cause}. Free some space, or fix the folder."
    ))
}
