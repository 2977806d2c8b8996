//! Passes each call on to macOS, and writes it down.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Instant;

use deskhand_protocol::Result;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value as Json, json};

use super::anonymous::Anonymizer;
use super::decision::{Decision, Describe};
use super::line::{BEGIN, Line};
use super::seam::{Answer, Intercept, Seam};
use crate::raw::System;

/// A self-test writes a small part of this. It keeps a forgotten recording from filling the disk.
const MAX_BYTES: usize = 256 << 20;

pub struct Recorder {
    system: Arc<dyn System>,
    started: Instant,
    anonymizer: Mutex<Anonymizer>,
    output: Mutex<Output>,
}

struct Output {
    file: File,
    written: usize,
    last_answers: HashMap<String, Json>,
    threads: HashMap<ThreadId, usize>,
}

impl Recorder {
    pub fn new(system: Arc<dyn System>, folder: &Path) -> std::io::Result<Arc<Self>> {
        let file = File::create_new(folder.join(format!("calls-{}.jsonl", std::process::id())))?;
        let output = Output { file, written: 0, last_answers: HashMap::new(), threads: HashMap::new() };
        let recorder = Arc::new(Self {
            system,
            started: Instant::now(),
            anonymizer: Mutex::default(),
            output: Mutex::new(output),
        });
        // This makes the version the first line.
        recorder.system().os_version();
        Ok(recorder)
    }

    /// The Mac, with every call recorded.
    pub fn system(self: &Arc<Self>) -> Arc<dyn System> {
        Arc::new(Seam(self.clone()))
    }

    /// Records a decision around the calls that it makes.
    pub(crate) fn decide<T: Describe>(
        &self,
        decision: Decision,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        self.write(started, BEGIN, Json::Null, Json::Null);
        let result = work();
        let outcome = match &result {
            Ok(decided) => json!(decided.describe()),
            Err(error) => json!({ "Err": error.code }),
        };
        self.write(started, "decide", json!(decision), outcome);
        result
    }

    fn write(&self, started: Instant, call: &str, with: Json, answer: Json) {
        let (at, took) = ((started - self.started).as_micros() as u64, started.elapsed().as_micros() as u64);
        let mut output = self.output.lock();
        if output.written > MAX_BYTES {
            return;
        }
        let next = output.threads.len();
        let thread = *output.threads.entry(std::thread::current().id()).or_insert(next);
        let last = output.last_answers.insert(Line::key(call, &with), answer.clone());
        let gave = if last.as_ref() == Some(&answer) { Vec::new() } else { vec![answer] };
        let text = format!("{}\n", json!(Line { at, took, thread, call: call.into(), with, gave }));
        output.written += text.len();
        if let Err(error) = output.file.write_all(text.as_bytes()) {
            tracing::debug!(kind = ?error.kind(), "the recording ends here");
            output.written = usize::MAX;
        }
    }
}

impl Intercept for Recorder {
    fn call<T: Answer>(
        &self,
        name: &str,
        with: Json,
        native: impl FnOnce(&dyn System) -> T,
        anonymous: impl FnOnce(&T, &mut Anonymizer) -> T,
    ) -> Option<T> {
        let started = Instant::now();
        let answer = native(&*self.system);
        let kept = anonymous(&answer, &mut self.anonymizer());
        self.write(started, name, with, serde_json::to_value(kept).unwrap_or_default());
        Some(answer)
    }

    fn anonymizer(&self) -> MutexGuard<'_, Anonymizer> {
        self.anonymizer.lock()
    }
}
