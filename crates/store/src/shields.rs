//! The processes whose windows no agent may see: the terminal of each `deskhand watch`. Each list is a file that its
//! writer keeps locked, so it binds a service from its first call, and ends with its writer.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::files;

/// Holds for as long as it lives.
pub struct Shield {
    file: NamedTempFile,
    pids: Vec<u8>,
}

impl Shield {
    /// Whether a service that starts now would find it as it was written.
    pub fn is_intact(&self) -> bool {
        let own = self.file.as_file().metadata().map(|found| found.ino()).ok();
        let in_place = fs::metadata(self.file.path()).map(|found| found.ino()).ok();
        own == in_place && fs::read(self.file.path()).is_ok_and(|pids| pids == self.pids)
    }
}

pub struct Shields {
    folder: PathBuf,
    /// A list that has been read stays open, so that changing or removing its file lifts nothing.
    known: Mutex<Vec<KnownShield>>,
}

struct KnownShield {
    file: File,
    inode: u64,
    pids: Vec<u32>,
}

impl Shields {
    pub fn new(state_dir: &Path) -> Self {
        Self { folder: state_dir.join("shields"), known: Mutex::default() }
    }

    pub fn add(&self, pids: &[u32]) -> io::Result<Shield> {
        // Another writer's new file must not be taken for an abandoned one.
        let _lock = files::open_locked(&self.folder.with_extension("lock"))?;
        files::create_private_folder(&self.folder)?;
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if !File::open(entry.path()).is_ok_and(|file| is_locked(&file))
                && let Err(error) = fs::remove_file(entry.path())
            {
                tracing::debug!(%error, "an abandoned shield was not removed");
            }
        }
        let mut shield =
            Shield { file: NamedTempFile::new_in(&self.folder)?, pids: serde_json::to_vec(pids)? };
        shield.file.write_all(&shield.pids)?;
        shield.file.as_file().lock()?;
        Ok(shield)
    }

    pub fn pids(&self) -> Vec<u32> {
        let mut known = self.known.lock();
        known.retain(|shield| is_locked(&shield.file));
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if !known.iter().any(|shield| shield.inode == entry.ino()) {
                known.extend(KnownShield::read(&entry));
            }
        }
        known.iter().flat_map(|shield| shield.pids.clone()).collect()
    }
}

impl KnownShield {
    fn read(entry: &fs::DirEntry) -> Option<Self> {
        let file = File::open(entry.path()).ok().filter(is_locked)?;
        let pids = serde_json::from_slice(&files::read_bounded(&file).ok()?).ok()?;
        Some(Self { file, inode: entry.ino(), pids })
    }
}

/// Whether the file's writer still has it locked.
fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}
