//! The targets in which text is offered.

use deskhand_core::platform::{Content, Format};
pub use deskhand_freedesktop::formats::{TEXT, is_content, is_secret};
use x11rb::protocol::xproto::{Atom, AtomEnum};

use crate::connection::text_in;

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
