//! The extension's files in the person's data folder.

use std::path::PathBuf;
use std::{env, fs};

use deskhand_gnome::extension::{FILES, UUID};
use deskhand_protocol::text::printable;
use deskhand_protocol::{Error, Result};

/// How the installed files compare with those in this program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Files {
    Missing,
    Different,
    Current,
}

pub fn folder() -> Result<PathBuf> {
    let set = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let data = set.or_else(|| Some(env::home_dir()?.join(".local/share")));
    let data = data.ok_or_else(|| Error::failed("There is no home folder. Set HOME."))?;
    Ok(data.join("gnome-shell/extensions").join(UUID))
}

pub fn find() -> Files {
    let Some(folder) = folder().ok().filter(|folder| folder.is_dir()) else { return Files::Missing };
    let is_current = |(name, content): &(&str, &str)| {
        fs::read(folder.join(name)).is_ok_and(|found| found == content.as_bytes())
    };
    if FILES.iter().all(is_current) { Files::Current } else { Files::Different }
}

pub fn install() -> Result<()> {
    let folder = folder()?;
    let write =
        |(name, content): &(&str, &str)| deskhand_store::replace_file(&folder.join(name), content.as_bytes());
    FILES.iter().try_for_each(write).map_err(|cause| {
        let shown = printable(&folder.display().to_string());
        Error::failed(format!(
            "Cannot write the extension to {shown}: {cause}. Fix that folder, and try again."
        ))
    })
}
