//! The desktop entries of installed apps.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use deskhand_core::platform::Installed;
use deskhand_protocol::App;
use deskhand_store::{Provenance, Store};
use freedesktop_desktop_entry::{DesktopEntry, default_paths, get_languages_from_env};
use parking_lot::Mutex;

use super::command_line::{CommandLine, Fields, candidates, search_path};
use super::process::file_name;

const NO_LOCALES: &[&str] = &[];
/// Wine nests its entries a few folders deep, and a link can make a loop.
const MAX_DEPTH: usize = 6;

/// What a window says of its app.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claims {
    pub instance: String,
    pub class: String,
    pub application_id: String,
    /// From the display server, not from the window.
    pub pid: Option<u32>,
}

#[derive(Default)]
pub struct Entries(Mutex<Loaded>);

#[derive(Default)]
struct Loaded {
    /// Every trusted file, those that hide an app too, in the order of precedence.
    files: Vec<DesktopEntry>,
    entries: Arc<Vec<Entry>>,
    /// When each folder last changed, and when the person last vouched for a file.
    times: Vec<Option<SystemTime>>,
}

pub struct Entry {
    pub installed: Installed,
    pub in_menus: bool,
    pub id: String,
    pub command_line: Option<CommandLine>,
    pub dbus_activatable: bool,
    pub working_folder: Option<PathBuf>,
    class: Option<String>,
    /// What it runs. Absent when there are arguments: the program is then a launcher, or has several uses.
    program: Option<String>,
}

/// Where the session bus looks for the programs that it can start.
pub fn service_folders() -> Vec<PathBuf> {
    let runtime =
        std::env::var_os("XDG_RUNTIME_DIR").map(|folder| Path::new(&folder).join("dbus-1/services"));
    runtime
        .into_iter()
        .chain(default_paths().map(|folder| folder.with_file_name("dbus-1/services")))
        .collect()
}

/// Judges the files in every folder that decides what an app is or what starts it.
pub fn provenance() -> Provenance {
    Store::service_provenance(
        &default_paths().chain(search_path()).chain(service_folders()).collect::<Vec<_>>(),
    )
}

impl Entries {
    pub fn reload(&self) -> Arc<Vec<Entry>> {
        self.0.lock().reload(&provenance())
    }

    /// They are read again only if an app was installed or removed.
    pub fn current(&self) -> Arc<Vec<Entry>> {
        let (mut loaded, provenance) = (self.0.lock(), provenance());
        if loaded.times == times(&provenance) { loaded.entries.clone() } else { loaded.reload(&provenance) }
    }

    /// The app that a window most surely belongs to. `executable` is the file name of its process's program.
    pub fn best_match(&self, claims: &Claims, executable: Option<&str>) -> Option<App> {
        let entries = self.current();
        let ranked = entries.iter().filter_map(|entry| Some((entry.rank(claims, executable)?, entry)));
        ranked
            .min_by_key(|(rank, entry)| (*rank, !entry.in_menus))
            .map(|(_, entry)| entry.installed.app.clone())
    }
}

fn times(provenance: &Provenance) -> Vec<Option<SystemTime>> {
    let folders = default_paths().map(|folder| folder.metadata().and_then(|found| found.modified()).ok());
    folders.chain([provenance.last_vouched()]).collect()
}

impl Loaded {
    fn reload(&mut self, provenance: &Provenance) -> Arc<Vec<Entry>> {
        self.times = times(provenance);
        let locales = get_languages_from_env();
        let mut files = Vec::new();
        for folder in default_paths() {
            let mut paths = Vec::new();
            list_entries(&folder, MAX_DEPTH, &mut paths);
            let known = self.files.iter().filter(|file| file.path.starts_with(&folder));
            paths.extend(known.map(|file| file.path.clone()));
            paths.sort();
            paths.dedup();
            files.extend(paths.iter().filter_map(|path| self.trusted_version(path, provenance, &locales)));
        }
        // The first file with an id hides the later ones.
        let mut ids = HashSet::new();
        let visible = files.iter().filter(|file| ids.insert(file.id()));
        self.entries = Arc::new(visible.filter_map(|file| Entry::new(file, &locales)).collect());
        self.files = files;
        self.entries.clone()
    }

    /// A file that an agent may have changed or removed counts as it was before, if it was read then.
    fn trusted_version(
        &self,
        path: &Path,
        provenance: &Provenance,
        locales: &[String],
    ) -> Option<DesktopEntry> {
        let read = DesktopEntry::from_path(path, Some(locales));
        if provenance.admit(path) {
            return read.inspect_err(|_| tracing::trace!("a desktop entry cannot be read")).ok();
        }
        self.files.iter().find(|known| known.path == path).cloned()
    }
}

/// The paths keep their links, so that a link that an agent made is judged too.
fn list_entries(folder: &Path, depth: usize, paths: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.extension().is_some_and(|extension| extension == "desktop") && path.is_file() {
            paths.push(path);
        } else if depth > 0 && path.is_dir() {
            list_entries(&path, depth - 1, paths);
        }
    }
}

impl Entry {
    fn new(file: &DesktopEntry, locales: &[String]) -> Option<Self> {
        if file.hidden() || file.terminal() || file.type_() != Some("Application") {
            return None;
        }
        if let Some(wanted) = file.try_exec().filter(|wanted| !wanted.is_empty()) {
            candidates(wanted, &search_path()).next()?;
        }
        let name = file.name(locales)?;
        let fields = Fields { name: &name, icon: file.icon(), entry: &file.path.to_string_lossy() };
        let command_line = file.exec().and_then(|line| CommandLine::parse(line, &fields));
        let program = match &command_line {
            None if !file.dbus_activatable() => return None,
            Some(line) if line.arguments().is_empty() => file_name(line.program().as_ref()),
            _ => None,
        };
        let (id, class) = (file.id().to_owned(), file.startup_wm_class().map(String::from));
        let names = [
            class.clone(),
            last_word(&id).map(Into::into),
            program.clone(),
            file.name(NO_LOCALES).map(Into::into),
        ];
        let aliases = names.into_iter().flatten().collect();
        let app = App { name: name.into(), aliases, bundle_id: Some(id.clone()), pid: None };
        Some(Self {
            installed: Installed { app, path: file.path.clone() },
            in_menus: !file.no_display(),
            id,
            command_line,
            dbus_activatable: file.dbus_activatable(),
            working_folder: file.path().map(PathBuf::from),
            class,
            program,
        })
    }

    /// How sure it is that a window is this app's, from 0 for the surest. An entry that declares its
    /// class is not guessed at, unless the window's process runs its very program.
    fn rank(&self, claims: &Claims, executable: Option<&str>) -> Option<usize> {
        let mut words = vec![Some(self.id.as_str()), self.class.as_deref()];
        if self.class.is_none() || executable.is_some() && executable == self.program.as_deref() {
            words.extend([last_word(&self.id), self.program.as_deref()]);
        }
        let claimed = [&claims.application_id, &claims.instance, &claims.class];
        let is_claimed =
            |word: &str| claimed.iter().any(|claim| !claim.is_empty() && claim.eq_ignore_ascii_case(word));
        words.into_iter().position(|word| word.is_some_and(is_claimed))
    }
}

fn last_word(id: &str) -> Option<&str> {
    Some(id.rsplit_once('.')?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declared_class_is_not_guessed_at() {
        let rank = |more: &str, class: &str, executable| {
            let text = format!("[Desktop Entry]\nType=Application\nName=Notes\nExec=acme %F\n{more}");
            let file =
                DesktopEntry::from_str("/applications/org.acme.Notes.desktop", &text, Some(NO_LOCALES))
                    .unwrap();
            Entry::new(&file, &[])
                .unwrap()
                .rank(&Claims { class: class.into(), ..Claims::default() }, Some(executable))
        };
        assert_eq!(rank("", "notes", "other"), Some(2));
        assert_eq!(rank("StartupWMClass=AcmeNotes", "AcmeNotes", "other"), Some(1));
        assert_eq!(rank("StartupWMClass=AcmeNotes", "notes", "other"), None);
        assert_eq!(rank("StartupWMClass=AcmeNotes", "notes", "acme"), Some(2));
    }
}
