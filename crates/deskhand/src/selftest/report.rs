//! What the self-test prints, and the same in its folder.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use deskhand::View;
use deskhand_protocol::text::{self, printable};
use deskhand_protocol::{Error, Result};
use serde_json::json;

use crate::output::print;
use crate::trial::{self, ON_MAC};

pub struct Report {
    out: PathBuf,
    text: String,
    failed: usize,
}

impl Report {
    pub fn new(out: PathBuf) -> Result<Self> {
        let mut report = Self { out, text: String::new(), failed: 0 };
        report.say(&format!("Deskhand {} on {}\n", env!("CARGO_PKG_VERSION"), os_version()))?;
        Ok(report)
    }

    /// The file is written anew with each line, so that it is whole if the run is cut short.
    pub fn say(&mut self, line: &str) -> Result<()> {
        self.text += line;
        self.text.push('\n');
        trial::write(&self.out.join("report.txt"), self.text.as_bytes())?;
        print(line)
    }

    pub fn add(&mut self, name: &str, took: Duration, result: &Result<String>) -> Result<()> {
        let verdict = if result.is_ok() { "ok  " } else { "FAIL" };
        self.failed += usize::from(result.is_err());
        let milliseconds = took.as_secs_f64() * 1000.0;
        self.say(&format!("{verdict}  {name:17} {milliseconds:>8.1} ms  {}", printable(&detail(result))))
    }

    /// Saves what a row last saw.
    pub fn save_view(&self, name: &str, result: &Result<String>, view: Option<View>) -> Result<()> {
        let stem = self.out.join(name.replace(' ', "-"));
        let observation = view.as_ref().map(|view| &view.observation);
        let row = json!({ "ok": result.is_ok(), "detail": detail(result), "observation": observation });
        trial::write(&stem.with_extension("json"), format!("{row:#}\n").as_bytes())?;
        match view.and_then(|view| view.png) {
            Some(png) => trial::write(&stem.with_extension("png"), &png),
            None => Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        let folder = printable(&self.out.to_string_lossy());
        self.say(&format!("\nThe report, the pictures and the logs are in {folder}"))?;
        match self.failed {
            0 => self.say("Everything works."),
            failed => Err(Error::failed(format!(
                "{failed} of the checks failed. Attach that folder to a bug report."
            ))),
        }
    }
}

fn detail(result: &Result<String>) -> String {
    match result {
        Ok(detail) => detail.clone(),
        Err(error) => format!("{}: {}", text::outcome(error), error.message),
    }
}

fn os_version() -> String {
    let system = if ON_MAC {
        let printed =
            Command::new("/usr/bin/sw_vers").output().map(|output| output.stdout).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        Vec::from_iter(printed.lines().filter_map(|line| Some(line.split_once(':')?.1.trim()))).join(" ")
    } else {
        let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
        let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="));
        name.unwrap_or("Linux").trim_matches('"').to_owned()
    };
    printable(&format!("{system}, {}", std::env::consts::ARCH))
}
