//! The person's live view of every service that uses their config, private desktops' too. It outlasts restarts.

mod update;
mod worker;

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use deskhand_protocol::Result;
use deskhand_protocol::person::{CallRecord, Command, Report};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{Paths, PersonClient};
use update::Sink;
pub use update::Update;
use worker::{Job, Worker};

pub struct Feed {
    jobs: Sender<Job>,
    sink: Sink,
}

impl Feed {
    /// `sink` is called on the feed's own threads.
    pub fn start(pictures: bool, sink: impl Fn(Update) + Send + Sync + 'static) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let sink: Sink = Arc::new(sink);
        let worker = Worker::new(Paths::from_env()?, pictures, jobs.clone(), sink.clone());
        thread::spawn(move || worker.run(&queue));
        Ok(Self { jobs, sink })
    }

    /// Commands run in order, but a stop waits for nothing.
    pub fn send(&self, command: Command) {
        if command != Command::Stop {
            return self.queue(Job::Send(command));
        }
        let sink = self.sink.clone();
        thread::spawn(move || sink(Update::Done(command, PersonClient::stop_all().map(|()| Report::Done))));
    }

    /// Asks for the state again. Apps start and end without an event.
    pub fn refresh(&self) {
        self.queue(Job::Refresh);
    }

    fn queue(&self, job: Job) {
        if self.jobs.send(job).is_err() {
            tracing::debug!("the feed's thread has ended");
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.queue(Job::End);
    }
}

/// When a call ended, on the person's own clock.
pub fn local_time(record: &CallRecord) -> String {
    let time = record.at.parse().unwrap_or_else(|_| Timestamp::now());
    time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S").to_string()
}
