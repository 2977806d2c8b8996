//! The feed's thread: it finds the services, keeps this desktop's running, and carries out commands.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use std::time::{Instant, SystemTime};

use deskhand_protocol::person::{Command, Event, Report};
use deskhand_protocol::{Error, Result};

use super::update::{Sink, Update};
use crate::connect::{Reception, Replace, connect, gone, greet};
use crate::person::sockets;
use crate::timing::{RESTART_GAP, SEARCH_INTERVAL};
use crate::wire::{Introduction, Role};
use crate::{Paths, PersonClient};

pub enum Job {
    Send(Command),
    Refresh,
    Lost(PathBuf),
    End,
}

struct Service {
    socket: PathBuf,
    person: PersonClient,
    /// The ids of the approvals that wait there.
    waiting: Vec<String>,
}

pub struct Worker {
    paths: Paths,
    pictures: bool,
    jobs: Sender<Job>,
    sink: Sink,
    /// This desktop's comes first.
    services: Vec<Service>,
    /// Sockets, each with its time of creation, whose services use another config.
    unrelated: HashSet<(PathBuf, Option<SystemTime>)>,
    /// Why this desktop has no service.
    own_failure: Option<Error>,
}

impl Worker {
    pub fn new(paths: Paths, pictures: bool, jobs: Sender<Job>, sink: Sink) -> Self {
        Self {
            paths,
            pictures,
            jobs,
            sink,
            services: Vec::new(),
            unrelated: HashSet::new(),
            own_failure: None,
        }
    }

    pub fn run(mut self, queue: &Receiver<Job>) {
        let mut started = Instant::now();
        self.start_own(Replace::Allowed);
        let mut changed = true;
        loop {
            if self.search() || changed {
                let update = self.state().unwrap_or_else(Update::Offline);
                (self.sink)(update);
            }
            changed = false;
            for job in queue.recv_timeout(SEARCH_INTERVAL).into_iter().chain(queue.try_iter()) {
                changed = true;
                match job {
                    Job::Send(command) => {
                        let report = self.send(&command);
                        (self.sink)(Update::Done(command, report));
                    }
                    Job::Lost(socket) => {
                        self.services.retain(|service| service.socket != socket);
                        (self.sink)(Update::Offline(Error::failed("A service has ended. Reconnecting…")));
                        thread::sleep(RESTART_GAP.saturating_sub(started.elapsed()));
                        started = Instant::now();
                        // An agent of another version may have replaced it, and must keep its own.
                        self.start_own(Replace::Never);
                    }
                    Job::Refresh => {}
                    Job::End => return,
                }
            }
        }
    }

    fn start_own(&mut self, replacing: Replace) {
        let own = connect(Introduction::new(Role::Person, None), replacing);
        self.search();
        self.own_failure = own.err();
    }

    /// Follows each service that is new, and returns whether there was one.
    fn search(&mut self) -> bool {
        let (sockets, before) = (sockets(&self.paths), self.services.len());
        for socket in &sockets {
            let identity = (socket.clone(), socket.metadata().and_then(|meta| meta.modified()).ok());
            if self.unrelated.contains(&identity) || self.services.iter().any(|known| known.socket == *socket)
            {
                continue;
            }
            match self.greet(socket) {
                Ok(Reception::Accepted(link)) if self.subscribe(socket).is_some() => {
                    let person = PersonClient(link.into());
                    self.services.push(Service { socket: socket.clone(), person, waiting: Vec::new() });
                }
                Ok(Reception::Refused(_)) => {
                    self.unrelated.insert(identity);
                }
                _ => {}
            }
        }
        self.services.sort_by_key(|service| sockets.iter().position(|socket| *socket == service.socket));
        self.services.len() > before
    }

    fn greet(&self, socket: &Path) -> Result<Reception> {
        let files = Some((self.paths.config_file.clone(), self.paths.state_dir.clone()));
        greet(socket, &Introduction::new(Role::Person, files), false)
    }

    fn reach(&self, socket: &Path) -> Option<PersonClient> {
        let Ok(Reception::Accepted(link)) = self.greet(socket) else { return None };
        Some(PersonClient(link.into()))
    }

    fn subscribe(&self, socket: &Path) -> Option<()> {
        let events = self.reach(socket)?.subscribe(self.pictures).ok()?;
        let (socket, jobs, sink) = (socket.to_owned(), self.jobs.clone(), self.sink.clone());
        thread::spawn(move || {
            for event in events {
                match event {
                    Event::Call(record) => sink(Update::Call(record)),
                    Event::Changed if jobs.send(Job::Refresh).is_err() => return,
                    Event::Changed => {}
                }
            }
            if jobs.send(Job::Lost(socket)).is_err() {
                tracing::debug!("a service ended after the feed did");
            }
        });
        Some(())
    }

    fn greet_again(&mut self) {
        for index in 0..self.services.len() {
            if let Some(person) = self.reach(&self.services[index].socket) {
                self.services[index].person = person;
            }
        }
    }

    fn state(&mut self) -> Result<Update> {
        let (mut first, mut agents, mut all, mut failure) = (None, Vec::new(), Vec::new(), None);
        for service in &mut self.services {
            match (service.person.send(Command::Overview), service.person.send(Command::Approvals)) {
                (Ok(Report::Overview(mut overview)), Ok(Report::Approvals(approvals))) => {
                    service.waiting = approvals.iter().map(|approval| approval.id.clone()).collect();
                    all.extend(approvals);
                    agents.append(&mut overview.agents);
                    first.get_or_insert(overview);
                }
                (overview, approvals) => failure = overview.and(approvals).err(),
            }
        }
        if failure.is_some() {
            // A connection closes when an answer is late.
            self.greet_again();
        }
        let mut overview = first.ok_or_else(|| failure.or(self.own_failure.clone()).unwrap_or_else(gone))?;
        overview.agents = agents;
        Ok(Update::State(overview, all))
    }

    fn send(&mut self, command: &Command) -> Result<Report> {
        let concerned = |service: &&Service| match command {
            Command::Answer { id, .. } => service.waiting.contains(id),
            _ => true,
        };
        // Each service holds its own agents' grants and its own stop state, so edits and a resume go to all.
        let count = if *command == Command::Diagnose { 1 } else { usize::MAX };
        let targets = self.services.iter().filter(concerned).take(count);
        let report = targets.map(|service| service.person.send(command.clone())).reduce(Result::and);
        let report =
            report.unwrap_or_else(|| Err(Error::failed("That no longer waits, or no service runs.")));
        if report.is_err() {
            self.greet_again();
        }
        report
    }
}
