//! Runs data that other projects recorded on real Macs through the classing of windows and the mapping of roles.
//!
//! Each recording is put on the synthetic Mac, and read by the same code that reads a real one. A folder of
//! data sets has `windows.jsonl` files and `.txt` trees, at any depth. The data is not part of this project.

mod findings;
mod trees;
mod windows;

use std::path::{Path, PathBuf};

use deskhand_protocol::{Error, Result};

pub use self::findings::Findings;

pub fn replay(folder: &Path) -> Result<Findings> {
    let mut findings = Findings::default();
    for file in files(folder) {
        let read = |file: &Path| {
            std::fs::read_to_string(file)
                .map_err(|cause| Error::failed(format!("Cannot read {}: {cause}.", file.display())))
        };
        if file.ends_with("windows.jsonl") {
            let expected = read(&file.with_file_name("expected.tsv")).unwrap_or_default();
            windows::replay(&read(&file)?, &expected, &mut findings)?;
        } else if file.extension().is_some_and(|kind| kind == "txt") {
            trees::replay(
                &file.file_name().unwrap_or_default().to_string_lossy(),
                &read(&file)?,
                &mut findings,
            );
        }
    }
    Ok(findings)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// All three files are synthetic.
    #[test]
    fn each_format_is_read_and_a_wrong_class_or_a_nameless_control_is_a_fault() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        let window = |name: &str| {
            let app = r#"{"AXFrontmost":1,"AXFocusedWindow":{"id":1},"AXWindows":[{"id":1},{"id":2}]}"#;
            format!(
                r#"{{"name":"{name}","id":2,"layer":101,"frame":[9,90,160,120],"AXRole":"AXWindow","AXSubrole":"AXDialog","app":{app}}}"#
            )
        };
        write("windows.jsonl", &[window("first"), window("second")].join("\n"));
        write("expected.tsv", "first\tPopup\nsecond\tWindow\n");
        write("page.txt", "AXWebArea\n++AXList\n++++AXStaticText AXValue='An option'\n");
        write(
            "app.txt",
            "# a comment\nAXGroup\n  AXSlider id=\"speed\" value=number\n  AXButton enabled=true\n",
        );
        write("LICENSE.txt", "No tree is in here.\n");
        let findings = replay(folder.path()).unwrap();
        assert_eq!((findings.windows, findings.labelled, findings.trees), (2, 2, 2));
        let said = findings.lines.join("\n");
        assert!(said.contains("option \"An option\"") && said.contains("slider \"speed\""), "{said}");
        assert_eq!(findings.faults, ["app.txt: a button has no name", "second is Popup, not Window"]);
    }
}
