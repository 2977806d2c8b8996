//! Which of a selection's targets are its content, and the targets in which text is offered.

use deskhand_core::platform::{Content, Format};
use x11rb::protocol::xproto::{Atom, AtomEnum};

use crate::connection::text_in;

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

pub fn text_of(content: &Content) -> Option<String> {
    let format = TEXT.iter().find_map(|name| content.formats.iter().find(|format| format.name == *name))?;
    Some(text_in(format.detail[0], &format.bytes))
}

/// Text in each target that can hold it exactly. `utf8` is the atom `UTF8_STRING`.
pub fn from_text(text: &str, utf8: Atom) -> Content {
    let format =
        |name: &str, kind, bytes: &[u8]| Format { name: name.into(), detail: [kind, 8], bytes: bytes.into() };
    let mut formats = vec![
        format("UTF8_STRING", utf8, text.as_bytes()),
        format("text/plain;charset=utf-8", x11rb::NONE, text.as_bytes()),
        format("TEXT", utf8, text.as_bytes()),
    ];
    if let Ok(latin1) = text.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>() {
        formats.push(format("STRING", AtomEnum::STRING.into(), &latin1));
    }
    if text.is_ascii() {
        formats.push(format("text/plain", x11rb::NONE, text.as_bytes()));
    }
    Content { formats, is_secret: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_offered_only_in_targets_that_hold_it_exactly() {
        let bytes_of = |text, name| {
            from_text(text, 300).formats.into_iter().find(|format| format.name == name).map(|it| it.bytes)
        };
        assert_eq!(bytes_of("é", "STRING"), Some(vec![0xe9]));
        assert_eq!([bytes_of("é", "text/plain"), bytes_of("日", "STRING")], [None, None]);
        assert_eq!(text_of(&from_text("é日", 300)).as_deref(), Some("é日"));
    }
}
