//! A file that shows whether Deskhand was the last to write it.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::files::{self, Stamp};

pub struct SealedFile {
    path: PathBuf,
    /// Holds the stamp that the file had when Deskhand had written it.
    seal: PathBuf,
    durability: Durability,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// A write returns once it would outlast a power cut.
    Lasting,
    /// The file need not outlast the login session.
    Temporary,
}

pub enum Found {
    Absent,
    /// There is a file, and no seal beside it.
    Unsealed(Vec<u8>),
    /// Another program has written, moved or removed the file or its seal.
    Broken,
    Intact(Vec<u8>),
}

impl SealedFile {
    pub fn new(path: PathBuf, durability: Durability) -> Self {
        Self { seal: path.with_extension("seal"), path, durability }
    }

    /// While these are the same, so is the result of [`Self::read`].
    pub fn stamps(&self) -> [Option<Stamp>; 2] {
        [Stamp::of(&self.path), Stamp::of(&self.seal)]
    }

    pub fn read(&self) -> Found {
        if self.stamps() == [None, None] {
            return Found::Absent;
        }
        let Ok((bytes, stamp)) = files::read_stamped(&self.path) else { return Found::Broken };
        match files::read_stamped(&self.seal) {
            Ok((seal, _)) if serde_json::from_slice(&seal).ok() == Some(stamp) => Found::Intact(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Found::Unsealed(bytes),
            _ => Found::Broken,
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        files::create_private_folder(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        // The seal is drafted first, so that a full disk leaves the old file and the old seal together.
        let seal = tempfile::NamedTempFile::new_in(folder)?;
        files::overwrite(seal.as_file(), &serde_json::to_vec(&Stamp::new(&draft.as_file().metadata()?))?)?;
        self.sync(draft.as_file())?;
        // The rename makes a new stamp. It is read from the open file, which nobody can have swapped.
        let file = draft.persist(&self.path)?;
        files::overwrite(seal.as_file(), &serde_json::to_vec(&Stamp::new(&file.metadata()?))?)?;
        // The two renames follow each other at once, so that a kill is unlikely to fall between them.
        self.sync(&seal.persist(&self.seal)?)?;
        self.sync(&File::open(folder)?)
    }

    fn sync(&self, file: &File) -> io::Result<()> {
        match self.durability {
            Durability::Lasting => file.sync_all(),
            Durability::Temporary => Ok(()),
        }
    }
}
