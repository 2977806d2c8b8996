//! When apps that an agent had driven were running.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

const MAX_PERIODS: usize = 256;

/// The driven periods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Driven {
    /// The start and end of each period that is over, oldest first.
    ended: Vec<(SystemTime, SystemTime)>,
    open: Option<OpenPeriod>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OpenPeriod {
    start: SystemTime,
    boot: Boot,
    /// A pid that is used again can only make the period longer.
    processes: BTreeSet<Process>,
}

/// A process whose end the open period waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Process {
    App(u32),
    /// A service that has driven an app whose process it cannot tell.
    Service(u32),
}

/// One run of the computer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Boot {
    /// Linux names each run. Without a name, the time decides, which setting the clock can mislead.
    pub id: Option<String>,
    pub time: SystemTime,
}

impl Boot {
    pub fn current() -> Self {
        // Both clocks count from the boot, and go on while the computer sleeps.
        #[cfg(target_os = "linux")]
        let uptime = clock_gettime(ClockId::Boottime);
        #[cfg(not(target_os = "linux"))]
        let uptime = clock_gettime(ClockId::Monotonic);
        Self {
            id: std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok(),
            time: SystemTime::now() - Duration::try_from(uptime).unwrap_or_default(),
        }
    }
}

impl Process {
    fn is_running(self) -> bool {
        let (Self::App(pid) | Self::Service(pid)) = self;
        let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
        pid.is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
    }
}

impl Driven {
    pub fn during(start: SystemTime, end: SystemTime) -> Self {
        Self { ended: vec![(start, end)], open: None }
    }

    pub fn ever(&self) -> bool {
        self.is_open() || !self.ended.is_empty()
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn includes(&self, process: Process) -> bool {
        self.open.as_ref().is_some_and(|open| open.processes.contains(&process))
    }

    pub fn has_running_app(&self) -> bool {
        let mut processes = self.open.iter().flat_map(|open| &open.processes);
        processes.any(|process| matches!(process, Process::App(_)) && process.is_running())
    }

    /// Whether a time lies in a period.
    pub fn covers(&self, time: SystemTime) -> bool {
        self.open.as_ref().is_some_and(|open| time >= open.start)
            || self.ended.iter().any(|(start, end)| (*start..=*end).contains(&time))
    }

    /// Whether every period was over by a time.
    pub fn ended_before(&self, time: SystemTime) -> bool {
        !self.is_open() && self.ended.last().is_none_or(|(_, end)| *end < time)
    }

    pub fn add(&mut self, process: Process, now: SystemTime) {
        let open = self.open.get_or_insert_with(|| OpenPeriod {
            start: now,
            boot: Boot::current(),
            processes: BTreeSet::new(),
        });
        open.processes.retain(|known| known.is_running());
        open.processes.insert(process);
    }

    /// The latest time at which the open period can have ended, if it is over.
    pub fn end_of_open_period(&self, boot: &Boot, now: SystemTime) -> Option<SystemTime> {
        let open = self.open.as_ref()?;
        let rebooted = match &boot.id {
            Some(_) => boot.id != open.boot.id,
            None => boot.time > open.start,
        };
        if rebooted {
            return Some(boot.time.max(open.start));
        }
        if open.processes.iter().any(|process| process.is_running()) {
            return None;
        }
        Some(now)
    }

    pub fn close(&mut self, end: SystemTime) {
        let Some(open) = self.open.take() else { return };
        self.ended.push((open.start, end));
        if self.ended.len() > MAX_PERIODS {
            self.join_nearest();
        }
    }

    /// Joining two periods can only make more files suspect, and joining the nearest makes the fewest so.
    fn join_nearest(&mut self) {
        let gap_before =
            |index: &usize| self.ended[*index].0.duration_since(self.ended[index - 1].1).unwrap_or_default();
        if let Some(index) = (1..self.ended.len()).min_by_key(gap_before) {
            self.ended[index - 1].1 = self.ended.remove(index).1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    #[test]
    fn a_reboot_ends_a_period_whoever_has_the_pid_now() {
        let mut driven = Driven::default();
        driven.add(Process::App(std::process::id()), at(10));
        assert_eq!(driven.end_of_open_period(&Boot { time: at(5), ..Boot::current() }, at(30)), None);
        for id in [None, Some("another".into())] {
            assert_eq!(driven.end_of_open_period(&Boot { id, time: at(20) }, at(30)), Some(at(20)));
        }
    }

    #[test]
    fn the_number_of_periods_is_bounded_and_none_is_forgotten() {
        let mut driven = Driven::default();
        for day in 1..1000 {
            driven.add(Process::App(1), at(day * day));
            driven.close(at(day * day + 1));
        }
        assert_eq!(driven.ended.len(), MAX_PERIODS);
        assert!((1..1000).all(|day| driven.covers(at(day * day))));
        assert!(!driven.covers(at(998 * 998 + 2)));
    }
}
