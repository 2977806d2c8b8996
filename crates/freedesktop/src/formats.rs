//! Which of a clipboard's formats, which X calls targets, are its content.

use deskhand_core::platform::Format;

/// The targets that are part of the protocol, or that make the owner do something.
const NOT_CONTENT: [&str; 13] = [
    "TARGETS",
    "MULTIPLE",
    "TIMESTAMP",
    "INCR",
    "SAVE_TARGETS",
    "DELETE",
    "INSERT_SELECTION",
    "INSERT_PROPERTY",
    "_MOTIF_LOSE_SELECTION",
    "_MOTIF_SNAPSHOT",
    // This is the address of a buffer in the owner's memory.
    "GTK_TEXT_BUFFER_CONTENTS",
    // Each of these opens a transfer at the document portal that works only once. The same files are
    // always offered as `text/uri-list` too.
    "application/vnd.portal.filetransfer",
    "application/vnd.portal.files",
];

/// The targets that are ids of the owner's resources, which it frees when it loses the selection.
const RESOURCES: [&str; 4] = ["PIXMAP", "BITMAP", "DRAWABLE", "COLORMAP"];

/// The targets that hold plain text, the best first.
pub const TEXT: [&str; 4] = ["UTF8_STRING", "text/plain;charset=utf-8", "STRING", "text/plain"];

pub fn is_content(target: &str) -> bool {
    !NOT_CONTENT.contains(&target) && !RESOURCES.contains(&target)
}

/// KeePassXC and other password managers mark a secret in this way, for clipboard managers.
pub fn is_secret(formats: &[Format]) -> bool {
    formats.iter().any(|format| format.name == "x-kde-passwordManagerHint" && format.bytes == b"secret")
}
