//! What the command line prints and saves.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use deskhand_protocol::text::printable;
use deskhand_protocol::{Error, Result};
use serde::Serialize;

/// Prints a line. A reader that has left, such as `head`, is no failure.
pub fn print(line: &str) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("Cannot write the output: {cause}.")))
        }
        _ => Ok(()),
    }
}

/// Prints JSON on one line, with every character that could steer a terminal escaped.
pub fn json(value: &impl Serialize) -> Result<()> {
    print(&printable(&serde_json::to_string(value).map_err(|cause| Error::failed(cause.to_string()))?))
}

/// Fails if the image could not be saved, while there is still time to send nothing.
pub fn check_writable(path: &Path) -> Result<()> {
    let existed = path.symlink_metadata().is_ok();
    private()
        .open(path)
        .map_err(|cause| Error::invalid(format!("Cannot write {}: {cause}.", path.display())))?;
    if !existed && let Err(error) = fs::remove_file(path) {
        tracing::debug!(%error, "an empty image file was left behind");
    }
    Ok(())
}

/// The last image is the observation's, and gets the name itself. A batch's earlier ones are numbered.
pub fn save(images: &[Vec<u8>], path: &Path) -> Result<Vec<PathBuf>> {
    let save_one = |(number, png): (usize, &Vec<u8>)| {
        let path =
            if number == images.len() { path.into() } else { path.with_extension(format!("{number}.png")) };
        match private().truncate(true).open(&path).and_then(|mut file| file.write_all(png)) {
            Ok(()) => Ok(path),
            Err(cause) => {
                Err(Error::failed(format!("The call ran, but cannot write {}: {cause}.", path.display())))
            }
        }
    };
    (1..).zip(images).map(save_one).collect()
}

fn private() -> fs::OpenOptions {
    let mut options = File::options();
    options.write(true).create(true).mode(0o600);
    options
}
