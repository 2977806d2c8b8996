//! Keeps the three copies of the record in step.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use deskhand_protocol::person::AlertKind;
use deskhand_protocol::{Error, Result};
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};

use crate::audit::{AuditLog, Integrity, timestamp};
use crate::files::{self, Stamp};
use crate::record::{Record, later};
use crate::sealed::{Durability, Found, SealedFile};
use crate::version1;

const VERSION: u32 = 2;
const RECORD: &str = "accepted.json";
/// An empty file that begins a stop, and is there for as long as one holds. It can be made on a disk that is too
/// full for the record. Removing it ends nothing.
const STOP_MARKER: &str = "stopped";

pub struct Copies {
    state_dir: PathBuf,
    in_state: SealedFile,
    in_runtime: Option<SealedFile>,
    audit: AuditLog,
    memory: Mutex<Memory>,
    changed: Condvar,
}

#[derive(Default)]
struct Memory {
    newest: Option<Edition>,
    /// The files, as they were when they last agreed with `newest`.
    agreed: Option<Stamps>,
    saved: Saved,
}

type Stamps = ([Option<Stamp>; 2], Option<[Option<Stamp>; 2]>, Option<Stamp>);

/// The record as of one change.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Edition {
    version: u32,
    made_at: SystemTime,
    /// The state folder could not be written, so an older edition there is no sign of tampering.
    missed_state: bool,
    record: Arc<Record>,
}

/// Where the newest edition is.
#[derive(Clone, Debug, Default)]
pub enum Saved {
    #[default]
    InState,
    /// The state folder failed for this reason, and the runtime folder has it.
    InRuntime(Error),
    Nowhere(Error),
}

impl Saved {
    pub fn in_state(self) -> Result<()> {
        match self {
            Self::InState => Ok(()),
            Self::InRuntime(error) | Self::Nowhere(error) => Err(error),
        }
    }

    pub fn anywhere(self) -> Result<()> {
        match self {
            Self::InState | Self::InRuntime(_) => Ok(()),
            Self::Nowhere(error) => Err(error),
        }
    }
}

/// What the state folder holds.
enum InState {
    Nothing,
    Version1(Box<Record>),
    Tampered,
    Intact(Edition),
}

impl Edition {
    fn first(record: Record) -> Self {
        Self { version: VERSION, made_at: SystemTime::now(), missed_state: false, record: Arc::new(record) }
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice::<Self>(bytes).ok().filter(|edition| edition.version == VERSION)
    }

    /// The greatest is the one that counts.
    fn rank(&self) -> (bool, SystemTime, bool) {
        (self.record.must_last(), self.made_at, !self.missed_state)
    }

    fn write_to(&self, file: &SealedFile) -> io::Result<()> {
        file.write(&serde_json::to_vec(self)?)
    }
}

impl Copies {
    pub fn new(state_dir: PathBuf, runtime_file: Option<PathBuf>) -> Self {
        Self {
            in_state: SealedFile::new(state_dir.join(RECORD), Durability::Lasting),
            in_runtime: runtime_file.map(|path| SealedFile::new(path, Durability::Temporary)),
            audit: AuditLog::new(state_dir.clone()),
            state_dir,
            memory: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// The record as it is now. This costs five calls of `stat` while no file has changed.
    pub fn current(&self) -> (Arc<Record>, Saved) {
        let memory = self.memory.lock();
        if let Some(newest) = &memory.newest
            && memory.agreed == Some(self.stamps())
        {
            return (newest.record.clone(), memory.saved.clone());
        }
        drop(memory);
        let (record, saved) = self.update(|record| record.clone());
        (Arc::new(record), saved)
    }

    /// Changes the record, with every other thread and process kept out, and mends each copy that differs.
    pub fn update<T>(&self, change: impl FnOnce(&mut Record) -> T) -> (T, Saved) {
        let mut memory = self.memory.lock();
        let _lock = self.lock();
        let stamps = self.stamps();
        let (in_state, in_runtime) = (self.read_state(), self.read_runtime());
        let mut edition = self.choose(&in_state, [memory.newest.take(), in_runtime.clone()]);

        let mut record = Record::clone(&edition.record);
        if self.has_stop_marker() {
            record.stop.begin(SystemTime::now());
        }
        let outcome = change(&mut record);
        if record != *edition.record {
            edition.made_at = later(SystemTime::now(), Some(edition.made_at));
            edition.record = Arc::new(record);
        }

        memory.saved = self.save(&mut edition, &in_state, in_runtime.as_ref());
        // After a write, the stamps differ from these, so the next call checks what was written.
        memory.agreed = match memory.saved {
            Saved::InState => Some(stamps),
            _ => None,
        };
        memory.newest = Some(edition);
        self.changed.notify_all();
        (outcome, memory.saved.clone())
    }

    /// Sleeps until this process has seen a driven period open.
    pub fn await_open_period(&self) {
        let is_open = |memory: &Memory| memory.newest.iter().any(|newest| newest.record.driven.is_open());
        self.changed.wait_while(&mut self.memory.lock(), |memory| !is_open(memory));
    }

    /// A stop must work where the lock cannot be had, so going on without it is the lesser evil.
    fn lock(&self) -> Option<File> {
        files::open_locked(&self.state_dir.join("lock"))
            .inspect_err(|error| tracing::debug!(%error, "going on without the state folder's lock"))
            .ok()
    }

    fn stamps(&self) -> Stamps {
        let marker = Stamp::of(&self.state_dir.join(STOP_MARKER));
        (self.in_state.stamps(), self.in_runtime.as_ref().map(SealedFile::stamps), marker)
    }

    fn has_stop_marker(&self) -> bool {
        self.state_dir.join(STOP_MARKER).exists()
    }

    fn read_state(&self) -> InState {
        match self.in_state.read() {
            Found::Absent => InState::Nothing,
            Found::Broken => InState::Tampered,
            Found::Intact(bytes) => Edition::parse(&bytes).map_or(InState::Tampered, InState::Intact),
            Found::Unsealed(bytes) => version1::read(&self.state_dir, &bytes)
                .map(Box::new)
                .map_or(InState::Tampered, InState::Version1),
        }
    }

    fn read_runtime(&self) -> Option<Edition> {
        match self.in_runtime.as_ref()?.read() {
            Found::Intact(bytes) => Edition::parse(&bytes),
            _ => None,
        }
    }

    /// Picks the edition that counts, and raises an alert if the state folder should have had it.
    fn choose(&self, in_state: &InState, others: [Option<Edition>; 2]) -> Edition {
        let mut intact: Vec<Edition> = others.into_iter().flatten().collect();
        if let InState::Intact(edition) = in_state {
            intact.push(edition.clone());
        }
        intact.sort_by_key(Edition::rank);
        let mut newest = intact.pop().unwrap_or_else(|| Edition::first(Record::default()));
        for older in intact {
            let mut stop = newest.record.stop;
            stop.merge(older.record.stop);
            if stop != newest.record.stop {
                Arc::make_mut(&mut newest.record).stop = stop;
            }
        }
        let was_in_state = newest.record.must_last() && !newest.missed_state;
        match in_state {
            InState::Intact(edition) if edition.made_at == newest.made_at => newest,
            _ if was_in_state => self.with_alert(newest, AlertKind::StateRestored),
            _ if newest.record.must_last() => newest,
            InState::Tampered => {
                self.with_alert(Edition::first(Record::after_loss(SystemTime::now())), AlertKind::StateLost)
            }
            InState::Version1(record) if record.must_last() => {
                self.audit.accept_as_it_is();
                version1::remove_markers(&self.state_dir);
                Edition::first(Record::clone(record))
            }
            _ => newest,
        }
    }

    fn with_alert(&self, mut edition: Edition, kind: AlertKind) -> Edition {
        tracing::debug!(?kind, "the state folder does not hold the record");
        let record = Arc::make_mut(&mut edition.record);
        record.raise(kind, timestamp());
        if record.driven.ever() && self.audit.verify() == Integrity::Changed {
            record.raise(AlertKind::AuditLogChanged, timestamp());
        }
        self.audit.note_alert(kind);
        // Another process may know a newer edition, which must still win.
        edition.made_at = later(edition.made_at, Some(edition.made_at));
        edition
    }

    fn save(&self, edition: &mut Edition, in_state: &InState, in_runtime: Option<&Edition>) -> Saved {
        edition.missed_state = false;
        let is_current = matches!(in_state, InState::Intact(known) if known == edition);
        let marked = self.set_stop_marker(edition.record.stop.holds());
        let written =
            if is_current || !edition.record.must_last() { Ok(()) } else { edition.write_to(&self.in_state) };
        edition.missed_state = written.is_err();
        let runtime_has_it = match &self.in_runtime {
            None => false,
            Some(_) if in_runtime == Some(edition) => true,
            Some(file) => edition
                .write_to(file)
                .inspect_err(|error| tracing::debug!(%error, "the runtime folder has no copy of the record"))
                .is_ok(),
        };
        match written.and(marked).map_err(|cause| files::unwritable(&self.state_dir, &cause)) {
            Ok(()) => Saved::InState,
            Err(error) if runtime_has_it => Saved::InRuntime(error),
            Err(error) => Saved::Nowhere(error),
        }
    }

    fn set_stop_marker(&self, stopped: bool) -> io::Result<()> {
        let marker: &Path = &self.state_dir.join(STOP_MARKER);
        match (stopped, marker.exists()) {
            (true, false) => files::open_in_place(marker).map(drop),
            (false, true) if marker.is_dir() => fs::remove_dir(marker),
            (false, true) => fs::remove_file(marker),
            _ => Ok(()),
        }
    }
}
