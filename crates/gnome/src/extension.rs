//! The Shell extension's files, and whether it is running.

use deskhand_core::Budget;

use crate::bridge::{Connection, Sockets};
use crate::timing::deadline;

pub const UUID: &str = "deskhand@deskhand.dev";
/// The version of the protocol. It changes with every change of the extension that the service relies on.
pub const PROTOCOL: u32 = 1;
pub const OLDEST_SHELL: u32 = 48;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../extension/", $name)))),*] };
}

/// The name and the content of each file in the extension's folder.
pub const FILES: &[(&str, &str)] = files![
    "boards.js",
    "changes.js",
    "client.js",
    "devices.js",
    "extension.js",
    "input.js",
    "keymap.js",
    "listener.js",
    "main_loop.js",
    "many_formats.js",
    "metadata.json",
    "pictures.js",
    "requests.js",
    "scene.js",
    "server.js",
    "windows.js",
];

/// What answers at the extension's socket.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// `shell` is GNOME's version, such as `48.7`.
    Ready {
        shell: String,
    },
    /// It speaks another version of the protocol.
    Outdated {
        protocol: u32,
    },
    /// It lets in no process of a sandbox, as this one is.
    Refused,
    /// The socket is there, but the Shell does not answer.
    Frozen,
    Absent,
}

pub fn probe(wayland_display: &str) -> State {
    match Connection::greet(&Sockets::of(wayland_display).bridge, &Budget::of(deadline::SHELL)) {
        Ok((_, shell)) => State::Ready { shell },
        Err(state) => state,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(name: &str) -> &'static str {
        FILES.iter().find(|(each, _)| *each == name).unwrap().1
    }

    #[test]
    fn every_file_of_the_folder_is_embedded() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/extension")).unwrap();
        let mut names: Vec<_> =
            folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        assert_eq!(names, FILES.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    }

    #[test]
    fn the_extension_agrees_with_the_constants() {
        let metadata: serde_json::Value = serde_json::from_str(file("metadata.json")).unwrap();
        assert_eq!(metadata["uuid"], UUID);
        assert_eq!(metadata["shell-version"][0], OLDEST_SHELL.to_string());
        assert!(file("server.js").contains(&format!("const PROTOCOL = {PROTOCOL};")));
    }
}
