//! One client of the service. Whatever it sends or fails to read ends, at worst, its own connection.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::thread;

use deskhand_client::socket;
use deskhand_client::wire::{self, FromAgent, Hello, Introduction, Message, Role, ToAgent, VERSION, Welcome};
use deskhand_core::{Agent, Person};
use deskhand_protocol::Cancel;
use deskhand_protocol::person::{Command, Report};
use deskhand_protocol::{Code, Delivery, Error};
use parking_lot::Mutex;
use serde_json::Value;

use super::Service;

/// Each running call has a thread.
const MOST_CALLS: usize = 256;

pub fn serve(service: &Service, stream: &UnixStream) -> io::Result<()> {
    let pid = socket::vet(stream)?;
    let role = match judge(service, wire::receive(stream)?)? {
        Verdict::Accept(role) => role,
        Verdict::Refuse(why) => {
            return wire::send(stream, Welcome { version: VERSION.into(), refusal: Some(why) });
        }
        Verdict::MakeWay => return Ok(()),
    };
    let Some(_client) = service.life.client() else { return Ok(()) };
    stream.set_read_timeout(None)?;
    let connection = Connection { service, stream, writing: Mutex::default(), running: Mutex::default() };
    match role {
        Role::Agent(hello) => connection.serve_agent(&service.engine.agent(hello, pid)),
        Role::Person => connection.serve_person(&service.engine.person()),
    }
}

enum Verdict {
    Accept(Role),
    Refuse(String),
    /// The service ends, so that the client can start one that suits it.
    MakeWay,
}

fn judge(service: &Service, hello: Hello) -> io::Result<Verdict> {
    if hello.version != VERSION {
        if !hello.replace {
            return Ok(Verdict::Refuse(format!("The service is Deskhand {VERSION}.")));
        }
        service.life.end();
        return Ok(Verdict::MakeWay);
    }
    let Introduction { role, files, log_level } = serde_json::from_value(hello.introduction)?;
    if let Some(level) = log_level
        && let Err(error) = crate::debug_log::start(&level)
    {
        return Ok(Verdict::Refuse(error.message));
    }
    let (config, state) = (&service.paths.config_file, &service.paths.state_dir);
    Ok(match files {
        Some(theirs) if (&theirs.0, &theirs.1) == (config, state) => Verdict::Accept(role),
        None => Verdict::Accept(role),
        Some(_) if hello.replace && service.life.end_if_unused() => Verdict::MakeWay,
        Some((their_config, their_state)) => Verdict::Refuse(format!(
            "This desktop's service has other clients, and uses {} and {}, not {} and {}. End those clients, or \
             use their HOME, XDG_CONFIG_HOME and XDG_STATE_HOME.",
            config.display(),
            state.display(),
            their_config.display(),
            their_state.display()
        )),
    })
}

struct Connection<'a> {
    service: &'a Service,
    stream: &'a UnixStream,
    writing: Mutex<()>,
    running: Mutex<HashMap<u64, Cancel>>,
}

impl Connection<'_> {
    /// A client that does not read in time is cut off.
    fn send(&self, message: impl Message) -> io::Result<()> {
        let frame = wire::encode(message);
        let _turn = self.writing.lock();
        frame.and_then(|frame| { self.stream }.write_all(&frame)).inspect_err(|_| self.close())
    }

    fn close(&self) {
        let _ = self.stream.shutdown(Shutdown::Both);
        self.running.lock().values().for_each(Cancel::cancel);
    }

    fn welcome(&self) -> io::Result<()> {
        self.send(Welcome { version: VERSION.into(), refusal: None })
    }

    fn serve_agent(&self, agent: &Agent) -> io::Result<()> {
        self.welcome()?;
        let mut input = BufReader::new(self.stream);
        thread::scope(|scope| {
            loop {
                let served = wire::receive(&mut input).and_then(|message| match message {
                    FromAgent::Call { id, tool, arguments } => {
                        let Some(cancel) = self.register(id) else { return self.refuse(id, &tool) };
                        let call = move || self.answer(agent, id, &tool, arguments, &cancel);
                        thread::Builder::new().spawn_scoped(scope, call).map(drop)
                    }
                    FromAgent::Cancel { id } => {
                        self.running.lock().get(&id).inspect(|cancel| cancel.cancel());
                        Ok(())
                    }
                    FromAgent::Refused { tool, error } => {
                        agent.refused(&tool, error);
                        Ok(())
                    }
                    FromAgent::Ping => self.send(ToAgent::Pong),
                });
                served.inspect_err(|_| self.close())?;
            }
        })
    }

    fn register(&self, id: u64) -> Option<Cancel> {
        let mut running = self.running.lock();
        (running.len() < MOST_CALLS && !running.contains_key(&id))
            .then(|| running.entry(id).or_default().clone())
    }

    fn refuse(&self, id: u64, tool: &str) -> io::Result<()> {
        let error =
            Error::invalid(format!("{MOST_CALLS} calls are running already. Wait for their replies."));
        let reply = deskhand_client::Agent::failure(tool, error, Delivery::NotSent).into();
        self.send(ToAgent::Reply { id, reply })
    }

    fn answer(&self, agent: &Agent, id: u64, tool: &str, arguments: Value, cancel: &Cancel) {
        let _request = self.service.life.request();
        let known = deskhand_protocol::table::tools().iter().any(|spec| spec.name == tool);
        let _span = tracing::debug_span!("call", id, tool = if known { tool } else { "unknown" }).entered();
        let started = std::time::Instant::now();
        // After a panic the caller must hear that no answer is coming.
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| agent.call(tool, arguments, cancel))) {
            Ok(reply) => {
                tracing::debug!(
                    outcome = reply.error.as_ref().map_or("ok".into(), deskhand_protocol::text::outcome),
                    delivery = reply.delivery.map(Delivery::as_str),
                    took = ?started.elapsed(),
                    "answered"
                );
                // Once its starter is updated, macOS refuses the service and yet says that it is permitted.
                if reply.error.as_ref().is_some_and(|error| error.code == Code::PermissionRequired) {
                    self.service.life.end();
                } else if reply.status.is_some() {
                    self.service.end_if_unpermitted();
                }
                drop(self.send(ToAgent::Reply { id, reply: reply.into() }));
            }
            Err(_) => self.service.life.end(),
        }
        self.running.lock().remove(&id);
    }

    fn serve_person(&self, person: &Person) -> io::Result<()> {
        self.welcome()?;
        loop {
            match wire::receive(self.stream)? {
                Command::Subscribe { pictures } => return self.stream_events(person, pictures),
                command => {
                    let _request = self.service.life.request();
                    let may_lack = matches!(command, Command::Diagnose);
                    let report = person.command(command);
                    if may_lack {
                        self.service.end_if_unpermitted();
                    }
                    self.send(report)?;
                }
            }
        }
    }

    fn stream_events(&self, person: &Person, pictures: bool) -> io::Result<()> {
        let events = person.subscribe(pictures);
        self.send(Ok(Report::Done))?;
        let output = self.stream.try_clone()?;
        thread::Builder::new().spawn(move || {
            let _ = events.iter().try_for_each(|event| wire::send(&output, event));
            output.shutdown(Shutdown::Both)
        })?;
        // A subscriber says nothing more, so this returns when it leaves.
        let _ = { self.stream }.read(&mut [0]);
        self.stream.shutdown(Shutdown::Both)
    }
}
