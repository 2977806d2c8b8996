//! Finds the processes whose windows may show this terminal, so that the service keeps agents out of them.

use std::collections::{BTreeSet, HashMap};
use std::process::{self, Command};

/// Programs whose clients attach from any terminal, and are no ancestors of what they show.
const MULTIPLEXERS: [&str; 4] = ["tmux", "screen", "zellij", "dtach"];

struct Process {
    parent: u32,
    name: String,
}

#[derive(Clone, PartialEq)]
pub struct Terminals {
    pids: BTreeSet<u32>,
    /// Whether another terminal can attach later.
    pub is_multiplexed: bool,
}

impl Terminals {
    pub fn find() -> Self {
        Self::of(process::id(), &processes(), tmux_clients)
    }

    pub fn pids(&self) -> Vec<u32> {
        self.pids.iter().copied().collect()
    }

    fn of(own: u32, table: &HashMap<u32, Process>, tmux_clients: impl FnOnce() -> Option<Vec<u32>>) -> Self {
        let mut tmux_clients = Some(tmux_clients);
        let mut found = Self { pids: BTreeSet::new(), is_multiplexed: false };
        let mut expanded = BTreeSet::new();
        let mut pending = vec![own];
        while let Some(pid) = pending.pop() {
            let Some(process) = table.get(&pid) else { continue };
            if !found.pids.insert(pid) {
                continue;
            }
            pending.push(process.parent);
            let Some(kind) = multiplexer(process).filter(|kind| expanded.insert(*kind)) else { continue };
            found.is_multiplexed = true;
            // Only tmux tells which clients are this server's. For the others, every client is taken for one.
            let told = tmux_clients.take_if(|_| kind == "tmux").and_then(|ask| ask());
            let alike =
                table.iter().filter(|(_, other)| multiplexer(other) == Some(kind)).map(|(pid, _)| *pid);
            pending.extend(told.unwrap_or_else(|| alike.collect()));
        }
        found
    }
}

fn multiplexer(process: &Process) -> Option<&'static str> {
    let program = process.name.split([':', ' ']).next()?;
    MULTIPLEXERS.into_iter().find(|name| name.eq_ignore_ascii_case(program))
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output =
        Command::new(program).args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn tmux_clients() -> Option<Vec<u32>> {
    std::env::var_os("TMUX")?;
    output("tmux", &["list-clients", "-F", "#{client_pid}"])?.lines().map(|pid| pid.parse().ok()).collect()
}

#[cfg(target_os = "linux")]
fn processes() -> HashMap<u32, Process> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        Some((pid, Process { parent: rest.split_whitespace().nth(1)?.parse().ok()?, name: name.into() }))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn processes() -> HashMap<u32, Process> {
    let read = |line: &str| {
        let mut words = line.split_whitespace();
        let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some((pid, Process { parent, name: words.next()?.into() }))
    };
    let table = output("/bin/ps", &["-A", "-o", "pid=", "-o", "ppid=", "-o", "ucomm="]).unwrap_or_default();
    table.lines().filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A synthetic table: tmux (20) is shown by a client (12) inside screen (11), which xterm 30 shows.
    fn table() -> HashMap<u32, Process> {
        let rows = [
            (1, 0, "init"),
            (11, 1, "SCREEN"),
            (12, 11, "tmux: client"),
            (20, 1, "tmux: server"),
            (21, 20, "deskhand"),
            (30, 1, "xterm"),
            (31, 30, "screen"),
            (40, 1, "xterm"),
            (41, 40, "tmux: client"),
            (50, 1, "screenkey"),
            (51, 50, "deskhand"),
        ];
        rows.into_iter().map(|(pid, parent, name)| (pid, Process { parent, name: name.into() })).collect()
    }

    #[test]
    fn attached_clients_are_followed_through_nested_multiplexers() {
        let found = Terminals::of(21, &table(), || Some(vec![12]));
        assert_eq!(found.pids(), [1, 11, 12, 20, 21, 30, 31]);
        assert!(found.is_multiplexed);
    }

    #[test]
    fn every_client_counts_when_tmux_cannot_be_asked() {
        assert!(Terminals::of(21, &table(), || None).pids.contains(&40));
    }

    #[test]
    fn a_plain_terminal_shields_only_the_ancestors() {
        let found = Terminals::of(51, &table(), || None);
        assert_eq!(found.pids(), [1, 50, 51]);
        assert!(!found.is_multiplexed);
    }
}
