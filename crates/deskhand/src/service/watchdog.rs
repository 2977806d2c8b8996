//! A child process that cleans up after the service, however that ends.
//!
//! Keys and buttons stay down when the process that pressed them is killed, and a clipboard that the
//! service has set aside would die with it. So the service tells the child of both as it goes. When the
//! service's end of their socket closes, the child lets go of the keys and puts the clipboard back.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Duration;

use deskhand_client::binary;
use deskhand_core::platform::{Held, Platform};
use deskhand_core::{ClipboardBackup, Clock};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// The one argument with which the program is the child.
pub const COMMAND: &str = "watchdog";
/// The child does nothing but read, so one that takes longer than this is stuck.
const WRITE_DEADLINE: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
enum Message {
    Held(Vec<Held>),
    Backup(ClipboardBackup),
}

/// What is to be done when the service ends.
#[derive(Default)]
struct Duties {
    held: Vec<Held>,
    backups: Vec<ClipboardBackup>,
}

impl Duties {
    fn update(&mut self, message: Message) {
        match message {
            Message::Held(held) => self.held = held,
            Message::Backup(backup) => {
                self.backups.retain(|older| older.board != backup.board);
                self.backups.extend(backup.content.is_some().then_some(backup));
            }
        }
    }
}

/// The service's side. The child starts on first need.
#[derive(Default)]
pub struct Watchdog(Mutex<(Duties, Option<Running>)>);

struct Running {
    child: Child,
    input: UnixStream,
}

impl Watchdog {
    pub fn hold(&self, held: &[Held]) -> io::Result<()> {
        self.tell(Message::Held(held.to_vec()))
    }

    pub fn back_up(&self, backup: &ClipboardBackup) -> io::Result<()> {
        self.tell(Message::Backup(backup.clone()))
    }

    /// A child that has died is replaced, and its successor is told everything.
    fn tell(&self, message: Message) -> io::Result<()> {
        let (duties, running) = &mut *self.0.lock();
        let was_told = running.as_mut().is_some_and(|running| running.send(&message).is_ok());
        duties.update(message);
        if was_told {
            return Ok(());
        }
        if let Some(old) = running.take() {
            old.end();
        }
        let running = running.insert(Running::start()?);
        running.send(&Message::Held(duties.held.clone()))?;
        duties.backups.iter().try_for_each(|backup| running.send(&Message::Backup(backup.clone())))
    }

    /// The service has let go of everything itself, so the child is needed only for a clipboard.
    pub fn dismiss(&self) {
        let (duties, running) = &mut *self.0.lock();
        if duties.backups.is_empty()
            && let Some(running) = running.take()
        {
            running.end();
        }
    }
}

impl Running {
    fn start() -> io::Result<Self> {
        let (input, theirs) = UnixStream::pair()?;
        input.set_write_timeout(Some(WRITE_DEADLINE))?;
        let mut command = Command::new(binary());
        command.arg(COMMAND).stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).process_group(0);
        Ok(Self { child: command.spawn()?, input })
    }

    /// Each message follows its length.
    fn send(&mut self, message: &Message) -> io::Result<()> {
        let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
        self.input.write_all(&(bytes.len() as u64).to_le_bytes())?;
        self.input.write_all(&bytes)
    }

    fn end(mut self) {
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            tracing::debug!(%error, "the watchdog could not be ended");
        }
    }
}

fn receive(input: &mut impl Read) -> io::Result<Message> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    input.read_exact(&mut length)?;
    input.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// The child's side.
pub fn run() -> ExitCode {
    let (mut duties, mut input) = (Duties::default(), io::stdin().lock());
    while let Ok(message) = receive(&mut input) {
        duties.update(message);
    }
    crate::backend::run(move |platform| match platform {
        Ok(platform) => clean_up(&platform, duties),
        Err(error) => eprintln!("Cannot clean up after the service: {error}"),
    });
    ExitCode::SUCCESS
}

fn clean_up(platform: &Platform, duties: Duties) {
    if let Err(error) = platform.input.release(&duties.held) {
        eprintln!("Cannot let go of {:?}: {error}", duties.held);
    }
    std::thread::scope(|scope| {
        for backup in duties.backups {
            scope.spawn(|| {
                if let Err(error) = backup.restore(&*platform.clipboard, &Clock::default()) {
                    eprintln!("Cannot keep the clipboard: {error}");
                }
            });
        }
    });
}
