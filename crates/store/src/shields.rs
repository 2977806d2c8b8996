//! The processes whose windows no agent may see: the terminal of each `deskhand watch`. Each list is a file
//! that its writer keeps locked, so it binds a service from its first call, and ends with its writer.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use deskhand_protocol::Result;
use tempfile::NamedTempFile;

use super::{Store, private_dir};

const FOLDER: &str = "shields";

/// Holds for as long as it lives.
pub struct Shield {
    _file: NamedTempFile,
}

impl Store {
    pub fn shield(&self, pids: &[u32]) -> Result<Shield> {
        let folder = self.state_dir.join(FOLDER);
        let create = || -> io::Result<_> {
            // Another writer's new file must not be taken for an abandoned one.
            let _lock = self.lock()?;
            private_dir(&folder)?;
            for abandoned in self.shield_files().filter(|path| held(path).is_none()) {
                fs::remove_file(abandoned).ok();
            }
            let mut file = NamedTempFile::new_in(&folder)?;
            file.write_all(&serde_json::to_vec(pids)?)?;
            file.as_file().lock()?;
            Ok(Shield { _file: file })
        };
        create().map_err(|error| self.unwritable(error))
    }

    pub fn shielded(&self) -> Vec<u32> {
        let pids = |file| serde_json::from_reader::<_, Vec<u32>>(io::BufReader::new(file)).ok();
        self.shield_files().filter_map(|path| pids(held(&path)?)).flatten().collect()
    }

    fn shield_files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.state_dir.join(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

/// The file, if its writer still has it locked.
fn held(path: &Path) -> Option<File> {
    File::open(path).ok().filter(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
