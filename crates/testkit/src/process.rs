//! Child processes that end with their handle.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::{PATIENCE, eventually, until};

/// A child in a process group of its own. Dropping it kills the group.
#[must_use = "the process is killed when this is dropped"]
pub struct Process(pub(crate) Child);

impl Process {
    #[track_caller]
    pub fn spawn(command: &mut Command) -> Self {
        match command.process_group(0).spawn() {
            Ok(child) => Self(child),
            Err(error) => {
                panic!("cannot start {:?} (run scripts/setup test): {error}", command.get_program())
            }
        }
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// The child itself, for a test that needs its pipes.
    pub fn child(&mut self) -> &mut Child {
        &mut self.0
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the process exits", || self.0.try_wait().expect("waitpid"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Once the child is reaped, its id may be another's.
        if let Ok(None) = self.0.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
            let _ = self.0.wait();
        }
    }
}

/// Signals a process of the test's own. One that is already gone is no error.
pub fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).expect("a pid"), signal);
}

/// The state letter of each of a process's threads.
fn thread_states(pid: u32) -> Vec<char> {
    let state = |task: std::fs::DirEntry| {
        std::fs::read_to_string(task.path().join("stat")).ok()?.rsplit_once(") ")?.1.chars().next()
    };
    std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten().filter_map(state).collect()
}

/// A process has its sockets until its last thread is gone. A listing of threads may skip some as others end.
pub fn is_running(pid: u32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"));
    status.is_ok_and(|status| !(status.contains("State:\tZ") && status.contains("Threads:\t1\n")))
}

/// Stops a process of the test's own, and returns once all its threads stand still.
#[track_caller]
pub fn freeze(pid: u32) {
    signal(pid, Signal::STOP);
    until("the process stops", || thread_states(pid).iter().all(|state| *state == 'T'));
}

/// A child that speaks JSON lines on its standard input and output.
pub(crate) struct JsonProcess {
    pub process: Process,
    input: Mutex<Option<ChildStdin>>,
    output: Arc<(Mutex<Output>, Condvar)>,
}

#[derive(Default)]
struct Output {
    lines: Vec<Value>,
    ended: bool,
}

impl JsonProcess {
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let input = Mutex::new(process.0.stdin.take());
        let reader = BufReader::new(process.0.stdout.take().expect("piped"));
        let output = Arc::<(Mutex<Output>, Condvar)>::default();
        let shared = output.clone();
        std::thread::spawn(move || {
            for line in reader.lines().map_while(Result::ok) {
                let value = serde_json::from_str(&line).unwrap_or(Value::String(line));
                shared.0.lock().lines.push(value);
                shared.1.notify_all();
            }
            shared.0.lock().ended = true;
            shared.1.notify_all();
        });
        Self { process, input, output }
    }

    #[track_caller]
    pub fn write(&self, bytes: &[u8]) {
        self.input
            .lock()
            .as_mut()
            .expect("input is open")
            .write_all(bytes)
            .expect("the child reads its input");
    }

    pub fn close_input(&self) {
        self.input.lock().take();
    }

    /// Waits for the first line that is `wanted`, and removes it.
    #[track_caller]
    pub fn take(&self, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = std::time::Instant::now() + 2 * PATIENCE;
        let mut output = self.output.0.lock();
        loop {
            if let Some(index) = output.lines.iter().position(&wanted) {
                return output.lines.remove(index);
            }
            assert!(!output.ended, "the child exited before {what}");
            assert!(
                !self.output.1.wait_until(&mut output, deadline).timed_out(),
                "timed out waiting for {what}"
            );
        }
    }

    /// The lines that nobody has taken.
    pub fn with_lines<T>(&self, read: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        read(&mut self.output.0.lock().lines)
    }
}
