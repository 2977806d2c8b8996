//! The desktop entries of installed apps.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use deskhand_core::platform::Installed;
use deskhand_protocol::App;
use freedesktop_desktop_entry::{DesktopEntry, Iter, default_paths, get_languages_from_env};
use parking_lot::Mutex;

use super::{Claims, file_name};

pub(super) const NO_LOCALES: &[&str] = &[];

/// When each folder of entries last changed.
type FolderTimes = Vec<Option<SystemTime>>;

#[derive(Default)]
pub(super) struct Entries(Mutex<(Arc<Vec<Entry>>, FolderTimes)>);

pub(super) struct Entry {
    pub installed: Installed,
    pub in_menus: bool,
    id: String,
    class: Option<String>,
    /// What it runs. Absent when there are arguments: the program is then a launcher, or has several uses.
    program: Option<String>,
}

impl Entries {
    /// The first entry with an id hides the later ones.
    pub fn reload(&self) -> Arc<Vec<Entry>> {
        let (folders, locales, mut ids) = (folder_times(), get_languages_from_env(), HashSet::new());
        let files = Iter::new(default_paths()).entries(Some(&locales));
        let files = files.filter(|file| ids.insert(file.id().to_owned()));
        let entries = Arc::new(files.filter_map(|file| Entry::new(&file, &locales)).collect::<Vec<_>>());
        *self.0.lock() = (entries.clone(), folders);
        entries
    }

    /// They are read again only if an app was installed or removed.
    pub fn current(&self) -> Arc<Vec<Entry>> {
        let (entries, folders) = self.0.lock().clone();
        if folders == folder_times() { entries } else { self.reload() }
    }
}

fn folder_times() -> FolderTimes {
    default_paths().map(|folder| folder.metadata().and_then(|meta| meta.modified()).ok()).collect()
}

impl Entry {
    fn new(file: &DesktopEntry, locales: &[String]) -> Option<Self> {
        if file.hidden() || file.terminal() || file.type_() != Some("Application") {
            return None;
        }
        let program = match &file.parse_exec().ok()?[..] {
            [program] => file_name(Path::new(program)),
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
        let app = App { name: file.name(locales)?.into(), aliases, bundle_id: Some(id.clone()), pid: None };
        let installed = Installed { app, path: file.path.clone() };
        Some(Self { installed, in_menus: !file.no_display(), id, class, program })
    }

    /// How sure it is that a window is this app's, from 0 for the surest. An entry that declares its
    /// class is not guessed at, unless the window's process runs its very program.
    pub fn rank(&self, claims: &Claims, executable: Option<&str>) -> Option<usize> {
        let guess = self.class.is_none() || executable.is_some() && executable == self.program.as_deref();
        let guesses = [last_word(&self.id), self.program.as_deref()].map(|word| word.filter(|_| guess));
        let claimed = [&claims.application_id, &claims.instance, &claims.class];
        let mut words = [Some(self.id.as_str()), self.class.as_deref()].into_iter().chain(guesses);
        words.position(|word| {
            word.is_some_and(|word| {
                claimed.iter().any(|claim| !claim.is_empty() && claim.eq_ignore_ascii_case(word))
            })
        })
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
