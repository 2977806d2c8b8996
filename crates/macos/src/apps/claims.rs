//! Which of the names and the id that a bundle claims are really its own.
//!
//! Grants are matched against these. A controlled editor can rewrite a bundle's `Info.plist`, and a controlled
//! Finder can rename a bundle, so a claim counts only if no better placed app makes it too. An unsigned bundle
//! that may have been rewritten in that way has no claims at all, and is not launched.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use deskhand_core::Budget;
use deskhand_protocol::{App, Code};
use deskhand_store::Provenance;
use parking_lot::Mutex;

use crate::raw::{Bundle, System};
use crate::timing::deadline;
use crate::tool;

/// Where a bundle lies, from the hardest place to write to the easiest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    SealedVolume,
    Applications,
    Elsewhere,
}

fn place(bundle: &Bundle) -> Place {
    match bundle.path.as_deref() {
        Some(path) if is_sealed(path) => Place::SealedVolume,
        Some(path) if path.starts_with("/Applications") => Place::Applications,
        _ => Place::Elsewhere,
    }
}

/// `/System/Volumes` leads back to where anyone can write, except for the sealed images that hold Safari.
pub fn is_sealed(path: &Path) -> bool {
    let is_other_volume = path.starts_with("/System/Volumes");
    path.starts_with("/System") && !is_other_volume || path.starts_with("/System/Volumes/Preboot/Cryptexes")
}

/// Whether an agent may have changed what a bundle says or runs. An app that updates itself stays signed.
pub fn is_suspect(bundle: &Bundle, provenance: &Provenance, signatures: &Signatures) -> bool {
    let Some(path) = bundle.path.as_deref() else { return false };
    if is_sealed(path) {
        return false;
    }
    let programs = path.join("Contents/MacOS").read_dir().into_iter().flatten().flatten();
    let mut files = programs.map(|entry| entry.path()).chain([path.join("Contents/Info.plist")]);
    let Some(changed) = files.find(|file| !provenance.is_trusted(file)) else { return false };
    !signatures.is_signed(bundle) && !provenance.admit(&changed)
}

/// An identity that no grant for another app matches.
pub fn unverified(bundle: &Bundle) -> App {
    App { name: format!("{} (unverified)", claimed(bundle).name), ..App::default() }
}

/// The identity of a bundle, given the bundles in the folders of apps.
pub fn identity(system: &dyn System, bundle: &Bundle, installed: &[Bundle], signatures: &Signatures) -> App {
    let mut app = claimed(bundle);
    let own_place = place(bundle);
    if own_place == Place::SealedVolume {
        return app;
    }
    let rivals = installed.iter().filter(|other| other.path != bundle.path && place(other) <= own_place);
    // Signatures are slow to check, so they are asked for only when two bundles make the same claim.
    let loses_id_to = |rival: &Bundle| {
        !signatures.is_signed(bundle) && (place(rival) < own_place || signatures.is_signed(rival))
    };
    if bundle.id.is_some() && rivals.clone().any(|rival| rival.id == bundle.id && loses_id_to(rival)) {
        tracing::debug!("an unsigned bundle claims another app's id");
        app.bundle_id = None;
    }
    // The name that Launch Services shows follows the file's name, but the one in the signed plist does not.
    let is_in_plist = |name: &str| {
        let on_disk = bundle.path.as_deref().and_then(|path| system.bundle(path));
        on_disk.is_some_and(|on_disk| on_disk.name.as_deref() == Some(name))
    };
    let id = app.bundle_id.clone();
    let is_taken = |name: &str| {
        let mut namesakes = rivals.clone().filter(|rival| rival.id != id && claimed(rival).answers_to(name));
        namesakes.any(|rival| place(rival) < own_place || loses_id_to(rival) || !is_in_plist(name))
    };
    app.aliases.retain(|alias| !is_taken(alias));
    if is_taken(&app.name) {
        tracing::debug!("a bundle claims another app's name");
        app.name = format!("{} ({})", app.name, id.as_deref().unwrap_or("unverified"));
    }
    app
}

/// The bundle's file name is an alias, since it is the name that people know in every language.
fn claimed(bundle: &Bundle) -> App {
    let stem =
        bundle.path.as_deref().and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
    // Some apps, such as WhatsApp, begin their name with a direction mark.
    let shown = bundle.name.as_deref().map(|name| name.trim_matches(['\u{200e}', '\u{200f}', ' ']));
    let name = shown.filter(|name| !name.is_empty()).map(str::to_owned).or(stem.clone()).unwrap_or_default();
    let aliases = stem.into_iter().filter(|stem| *stem != name).collect();
    App { name, aliases, bundle_id: bundle.id.clone(), pid: None }
}

/// Whether bundles, with their `Info.plist`, are as a developer whom Apple certified signed them. Each answer
/// is kept with the time at which that file last changed.
#[derive(Default)]
pub struct Signatures(Mutex<HashMap<(PathBuf, Option<i64>), bool>>);

impl Signatures {
    fn is_signed(&self, bundle: &Bundle) -> bool {
        let Some(path) = bundle.path.clone() else { return false };
        let changed = path.join("Contents/Info.plist").metadata().ok().map(|plist| plist.ctime());
        let key = (path, changed);
        if let Some(answer) = self.0.lock().get(&key) {
            return *answer;
        }
        let mut command = Command::new("/usr/bin/codesign");
        command.args(["--verify", "--ignore-resources", "-R=anchor apple generic"]).arg(&key.0);
        let result = tool::run(&mut command, &Budget::of(deadline::APP_IDENTITY));
        if !result.as_ref().is_err_and(|error| error.code == Code::TimedOut) {
            self.0.lock().insert(key, result.is_ok());
        }
        result.is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::Fake;

    fn bundle(path: &str, name: &str, id: &str) -> Bundle {
        Bundle { name: Some(name.into()), id: Some(id.into()), path: Some(path.into()) }
    }

    /// The identity of a running bundle beside the system's editor and a signed vault.
    fn identify(running: &Bundle, name_in_plist: &str, is_signed: bool) -> App {
        let (fake, signatures) = (Fake::default(), Signatures::default());
        let installed = vec![
            bundle("/System/Applications/Writer.app", "Writer", "test.writer"),
            bundle("/Applications/Safe.app", "Vault", "test.vault"),
            Bundle { name: Some(name_in_plist.into()), ..running.clone() },
        ];
        signatures.0.lock().insert(("/Applications/Safe.app".into(), None), true);
        signatures.0.lock().insert((running.path.clone().unwrap(), None), is_signed);
        fake.state().bundles = installed.clone();
        identity(&fake, running, &installed, &signatures)
    }

    #[test]
    fn an_app_answers_to_its_local_name_and_its_file_name() {
        let path = Some("/System/Applications/Calculator.app".into());
        let app = claimed(&Bundle { name: Some("\u{200e}Rechner".into()), id: None, path });
        assert_eq!((app.name.as_str(), &app.aliases[..]), ("Rechner", &["Calculator".to_owned()][..]));
    }

    #[test]
    fn a_rewritten_plist_gains_neither_the_id_nor_the_name_of_another_app() {
        for (name, id) in [("Writer", "test.writer"), ("Vault", "test.vault")] {
            for path in ["/Users/a/Applications/Game.app", "/Applications/Game.app"] {
                let app = identify(&bundle(path, name, id), name, false);
                assert!(!app.answers_to(name) && !app.answers_to(id) && app.answers_to("Game"), "{app:?}");
            }
        }
    }

    #[test]
    fn a_renamed_bundle_does_not_gain_another_app_s_name_and_keeps_its_id() {
        for name in ["Writer", "Vault", "test.vault"] {
            let app =
                identify(&bundle(&format!("/Applications/{name}.app"), name, "test.mail"), "Mail", true);
            assert!(!app.answers_to(name) && app.answers_to("test.mail"), "{app:?}");
        }
    }

    #[test]
    fn an_unsigned_bundle_that_changed_while_an_app_was_driven_is_suspect() {
        let home = tempfile::tempdir().unwrap();
        let store = deskhand_store::Store::new(home.path().join("config.toml"), home.path().join("state"));
        let path = home.path().join("Game.app");
        std::fs::create_dir_all(path.join("Contents/MacOS")).unwrap();
        std::fs::write(path.join("Contents/Info.plist"), "").unwrap();
        let (game, signatures) = (bundle(path.to_str().unwrap(), "Game", "test.game"), Signatures::default());
        assert!(!is_suspect(&game, &store.provenance(&[]), &signatures));

        store.mark_driven(Some(std::process::id())).unwrap();
        std::fs::write(path.join("Contents/MacOS/Game"), "#!/bin/sh").unwrap();
        assert!(is_suspect(&game, &store.provenance(&[]), &signatures));
        signatures.0.lock().values_mut().for_each(|is_signed| *is_signed = true);
        assert!(!is_suspect(&game, &store.provenance(&[]), &signatures));
    }

    #[test]
    fn a_signed_copy_is_the_app_itself() {
        let app = identify(&bundle("/Users/a/Downloads/Safe.app", "Vault", "test.vault"), "Vault", true);
        assert!(["Vault", "Safe", "test.vault"].iter().all(|name| app.answers_to(name)), "{app:?}");
    }
}
