//! Keeping track of every descendant of this process, daemons included.

use std::collections::HashSet;
use std::process::Child;
use std::time::Instant;
use std::{fs, io, thread};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpid, kill_process, set_child_subreaper, wait,
};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::timing::{EXIT_DEADLINE, PROCESS_POLL};

pub struct Descendants(SignalsInfo<WithRawSiginfo>);

impl Descendants {
    /// From now on, orphaned descendants become this process's children, and signals wait for `wait_for`.
    pub fn adopt() -> io::Result<Self> {
        set_child_subreaper(Some(getpid()))?;
        // A signal that is ignored, as under `nohup`, is inherited as ignored only while nobody catches it.
        let ignored = ignored_signals().unwrap_or_default();
        let passed_on = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter();
        SignalsInfo::new(passed_on.filter(|signal| ignored >> (signal - 1) & 1 == 0).chain([SIGCHLD]))
            .map(Self)
    }

    /// Passes signals on to the child until it ends, and returns its status as a shell would.
    pub fn wait_for(&mut self, child: &Child, abandoned: impl Fn() -> bool) -> io::Result<u8> {
        let child = Pid::from_child(child);
        while !abandoned() {
            while let Some((pid, status)) = wait(WaitOptions::NOHANG)? {
                if pid == child {
                    return Ok(code(status));
                }
            }
            for caught in self.0.wait() {
                // What is typed at a terminal reaches the command by itself.
                let typed = matches!(caught.si_signo, SIGINT | SIGQUIT) && caught.si_code > 0;
                if let Some(signal) = Signal::from_named_raw(caught.si_signo)
                    && signal != Signal::CHILD
                    && !typed
                {
                    send(child, signal);
                }
            }
        }
        Ok(1)
    }

    /// Ends every descendant. Only children are signalled, as only their pids cannot be reused meanwhile;
    /// their own children become ours in turn.
    pub fn end(&self) {
        let began = Instant::now();
        let mut asked = HashSet::new();
        while began.elapsed() < EXIT_DEADLINE * 3 {
            match wait(WaitOptions::NOHANG) {
                Err(Errno::CHILD) => return,
                Ok(Some(_)) => continue,
                _ => {}
            }
            for child in children() {
                if began.elapsed() > EXIT_DEADLINE {
                    send(child, Signal::KILL);
                } else if asked.insert(child) {
                    send(child, Signal::TERM);
                    // A stopped process takes the signal only once it runs again.
                    send(child, Signal::CONT);
                }
            }
            thread::sleep(PROCESS_POLL);
        }
    }
}

fn send(child: Pid, signal: Signal) {
    if let Err(error) = kill_process(child, signal) {
        tracing::debug!(%error, ?signal, "a child was not signalled");
    }
}

fn ignored_signals() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.trim(), 16).ok()
}

fn code(status: WaitStatus) -> u8 {
    status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

fn children() -> Vec<Pid> {
    let own = getpid().as_raw_pid().to_string();
    let child = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The name comes in brackets and may hold anything; the state and the parent follow it.
        let parent = stat.rsplit(|byte| *byte == b')').next()?.split(|byte| *byte == b' ').nth(2)?;
        if parent == own.as_bytes() { Some(pid) } else { None }
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}
