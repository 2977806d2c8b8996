//! The debug log that `DESKHAND_LOG` switches on: `debug.log` in the state folder, for the person alone.
//!
//! Only Deskhand's own crates write to it. Libraries such as the D-Bus client and the MCP SDK trace whole
//! messages, which hold titles and typed text.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use deskhand_client::Paths;
use deskhand_protocol::text::excerpt;
use deskhand_protocol::{Error, Result};
use parking_lot::Mutex;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;

const NAME: &str = "debug.log";
/// The log is set aside at this size, and replaces the one that was set aside before.
const ROTATE_AT: u64 = 4 << 20;

/// Starts logging at a level such as `debug`. The first level that a process is given stays.
pub fn start(level: &str) -> Result<()> {
    let level: LevelFilter = level.parse().map_err(|_| {
        let level = excerpt(level, 40);
        Error::invalid(format!("DESKHAND_LOG is {level}. Use off, error, warn, info, debug or trace."))
    })?;
    if level == LevelFilter::OFF || tracing::dispatcher::has_been_set() {
        return Ok(());
    }
    let log = RotatingFile { folder: Paths::from_env()?.state_dir, turn: Mutex::default() };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::sync::Arc::new(log));
    let subscriber = tracing_subscriber::registry()
        .with(lines.log_internal_errors(false))
        .with(Targets::new().with_target("deskhand", level));
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        tracing::debug!(pid = std::process::id(), version = env!("CARGO_PKG_VERSION"), "the log starts");
    }
    Ok(())
}

/// Several processes share the log, so it is opened for each line: another may have set it aside.
struct RotatingFile {
    folder: PathBuf,
    turn: Mutex<()>,
}

impl Write for &RotatingFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _turn = self.turn.lock();
        let path = self.folder.join(NAME);
        if path.metadata().is_ok_and(|found| found.len() >= ROTATE_AT) {
            fs::rename(&path, self.folder.join(format!("{NAME}.1")))?;
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        File::options().append(true).create(true).mode(0o600).open(path)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let log = RotatingFile { folder: folder.path().into(), turn: Mutex::default() };
        let line = vec![b'x'; 1 << 20];
        for _ in 0..15 {
            (&log).write_all(&line).unwrap();
        }
        let sizes = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert_eq!(sizes.sum::<u64>(), 7 << 20);
    }
}
