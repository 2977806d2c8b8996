//! Keys and buttons stay down when the process that pressed them is killed. So the service tells a child
//! what is held, and that child lets go of it when the service's end of their socket closes.

use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Duration;

use deskhand_client::binary;
use deskhand_core::platform::Held;
use parking_lot::Mutex;

/// The one argument with which the program is the child.
pub const COMMAND: &str = "watchdog";

/// The service's side. The child starts on first need.
#[derive(Default)]
pub struct Watchdog(Mutex<Option<Running>>);

struct Running {
    child: Child,
    input: UnixStream,
}

impl Watchdog {
    pub fn tell(&self, held: &[Held]) -> io::Result<()> {
        let line = serde_json::to_string(held)? + "\n";
        let mut running = self.0.lock();
        if running.as_mut().is_some_and(|running| running.input.write_all(line.as_bytes()).is_ok()) {
            return Ok(());
        }
        running.insert(Running::start()?).input.write_all(line.as_bytes())
    }

    /// The service has let go of everything itself.
    pub fn dismiss(&self) {
        self.0.lock().take();
    }
}

impl Running {
    fn start() -> io::Result<Self> {
        let (input, theirs) = UnixStream::pair()?;
        input.set_write_timeout(Some(Duration::from_secs(1)))?;
        let mut command = Command::new(binary());
        command.arg(COMMAND).stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).process_group(0);
        Ok(Self { child: command.spawn()?, input })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The child's side.
pub fn run() -> ExitCode {
    let told = io::stdin().lines().map_while(Result::ok).filter_map(|line| serde_json::from_str(&line).ok());
    let held: Vec<Held> = told.last().unwrap_or_default();
    super::backend::run(move |platform| {
        if let Err(error) = platform.and_then(|platform| platform.input.release(&held)) {
            eprintln!("Cannot let go of {held:?}: {error}");
        }
    });
    ExitCode::SUCCESS
}
