//! What apps saved, read without Deskhand.

use std::fs;

use deskhand_testkit::{Desktop, Image, eventually};

use crate::agent::becomes;

/// A file under the home as text. It is empty until the file exists.
pub fn text(desktop: &Desktop, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(desktop.home().join(file)).unwrap_or_default()).into_owned()
}

/// Waits until what `read` gives holds each of these parts.
#[track_caller]
pub fn assert_holds(parts: &[&str], read: impl Fn() -> String) {
    becomes(&parts.join(" "), || {
        let content = read();
        parts.iter().copied().filter(|part| content.contains(part)).collect::<Vec<_>>().join(" ")
    });
}

/// Waits until a PDF file has each of these parts in its text.
#[track_caller]
pub fn assert_pdf_holds(desktop: &Desktop, file: &str, parts: &[&str]) {
    assert_holds(parts, || desktop.run("pdftotext", &[file, "-"]).stdout);
}

/// Waits until a PNG file is whole, and decodes it.
#[track_caller]
pub fn image(desktop: &Desktop, file: &str) -> Image {
    const LAST_CHUNK: &[u8] = b"IEND\xae\x42\x60\x82";
    let read = || fs::read(desktop.home().join(file)).ok().filter(|bytes| bytes.ends_with(LAST_CHUNK));
    Image::decode(&eventually(file, read))
}
