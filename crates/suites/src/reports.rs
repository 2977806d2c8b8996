//! An app's own account of what it received.

use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;
use std::time::Duration;

use deskhand_testkit::poll_for;
use parking_lot::Mutex;

/// The lines that an app has reported. Clones share them.
#[derive(Clone, Default)]
pub struct Reports(Arc<Mutex<Lines>>);

#[derive(Default)]
struct Lines {
    all: Vec<String>,
    taken: usize,
}

impl Reports {
    /// Adds each line of a process's output as it comes.
    pub fn follow(&self, output: impl Read + Send + 'static) {
        let reports = self.clone();
        std::thread::spawn(move || {
            BufReader::new(output).split(b'\n').map_while(Result::ok).for_each(|line| {
                reports.add(&String::from_utf8_lossy(&line));
            });
        });
    }

    pub fn add(&self, line: &str) {
        self.0.lock().all.push(line.to_owned());
    }

    /// The lines that have come since the last call.
    pub fn take(&self) -> Vec<String> {
        let mut lines = self.0.lock();
        let new = lines.all[lines.taken..].to_vec();
        lines.taken = lines.all.len();
        new
    }

    /// The rest of the newest line that starts with `prefix`, whether it was taken or not.
    pub fn latest(&self, prefix: &str) -> Option<String> {
        self.0.lock().all.iter().rev().find_map(|line| line.strip_prefix(prefix)).map(str::to_owned)
    }

    /// Takes lines until they are complete or the time is up, and returns them.
    pub fn wait(&self, limit: Duration, is_complete: impl Fn(&[String]) -> bool) -> Vec<String> {
        let mut lines = Vec::new();
        poll_for(limit, || {
            lines.extend(self.take());
            is_complete(&lines).then_some(())
        });
        lines
    }
}
