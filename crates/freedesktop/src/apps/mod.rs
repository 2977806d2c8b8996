//! Which app a window belongs to, and launching one.

mod entries;

use std::collections::VecDeque;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use deskhand_core::platform::{Installed, Process, Program};
use deskhand_protocol::text::printable;
use deskhand_protocol::{App, Error, Result};
use freedesktop_desktop_entry::DesktopEntry;
use parking_lot::Mutex;

use entries::{Entries, NO_LOCALES};

const REMEMBERED_LAUNCHES: usize = 64;
/// A wrapper script starts the real program within this many hundredths of a second. What an app
/// starts later is another app.
const WRAPPER_TICKS: u64 = 300;

#[derive(Default)]
pub struct Apps {
    entries: Entries,
    /// What was launched here, newest first: its windows may not tell which entry they are of.
    launched: Mutex<VecDeque<(Process, App)>>,
}

/// What a window says of its app.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claims {
    pub instance: String,
    pub class: String,
    pub application_id: String,
    /// From the X server, not from the window.
    pub pid: Option<u32>,
}

impl Apps {
    /// An entry that menus hide is left out when it only duplicates one that they show.
    pub fn installed(&self) -> Vec<Installed> {
        let entries = self.entries.reload();
        let shown =
            |name: &str| entries.iter().any(|other| other.in_menus && other.installed.app.has_name(name));
        let listed = entries.iter().filter(|entry| entry.in_menus || !shown(&entry.installed.app.name));
        listed.map(|entry| entry.installed.clone()).collect()
    }

    pub fn program(&self, claims: &Claims) -> Program {
        let (process, group) = claims.pid.and_then(stat).unzip();
        let executable = claims.pid.and_then(|pid| fs::read_link(format!("/proc/{pid}/exe")).ok());
        let executable =
            executable.map(|path| PathBuf::from(path.to_string_lossy().trim_end_matches(" (deleted)")));
        let file = executable.as_deref().and_then(file_name);
        let launched = |is_it: &dyn Fn(Process, Process) -> bool| {
            self.launched
                .lock()
                .iter()
                .find(|(first, _)| process.is_some_and(|own| is_it(*first, own)))
                .map(|(_, app)| app.clone())
        };
        let by_class = || {
            let entries = self.entries.current();
            let ranked = entries
                .iter()
                .filter_map(|entry| Some(((entry.rank(claims, file.as_deref())?, !entry.in_menus), entry)));
            ranked.min_by_key(|(rank, _)| *rank).map(|(_, entry)| entry.installed.app.clone())
        };
        let wrapped = |first: Process, own: Process| {
            group == Some(first.pid) && own.started.wrapping_sub(first.started) <= WRAPPER_TICKS
        };
        let entry = launched(&|first, own| first == own).or_else(by_class).or_else(|| launched(&wrapped));
        let mut names: Vec<String> = Vec::new();
        for name in [&claims.class, &claims.instance].into_iter().chain(entry.as_ref().map(|app| &app.name)) {
            if !name.is_empty() && !names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                names.push(name.clone());
            }
        }
        let name = if names.is_empty() { file.unwrap_or_default() } else { names.remove(0) };
        let app =
            App { name, aliases: names, bundle_id: entry.and_then(|app| app.bundle_id), pid: claims.pid };
        Program { app, process, executable }
    }

    pub fn launch(&self, installed: &Installed) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::failed(format!("Cannot start the app: {}.", printable(&cause.to_string())))
        };
        let file =
            DesktopEntry::from_path(&installed.path, Some(NO_LOCALES)).map_err(|error| failed(&error))?;
        let words = file.parse_exec().map_err(|error| failed(&error))?;
        let (program, arguments) = words.split_first().ok_or_else(|| failed(&"its Exec line is empty"))?;
        let mut command = Command::new(program);
        command.args(arguments).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.envs([("ACCESSIBILITY_ENABLED", "1"), ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1")]);
        command.env_remove("NO_AT_BRIDGE");
        if let Some(folder) = file.path().filter(|path| Path::new(path).is_dir()) {
            command.current_dir(folder);
        }
        let mut launched = self.launched.lock();
        let mut child = command.spawn().map_err(|error| failed(&error))?;
        if let Some((process, _)) = stat(child.id()) {
            launched.truncate(REMEMBERED_LAUNCHES - 1);
            launched.push_front((process, installed.app.clone()));
        }
        std::thread::spawn(move || child.wait());
        Ok(())
    }
}

fn file_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

/// A process and its group.
fn stat(pid: u32) -> Option<(Process, u32)> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name in brackets may hold anything, so fields are counted from its end.
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    Some((Process { pid, started: fields.get(19)?.parse().ok()? }, fields.get(2)?.parse().ok()?))
}
