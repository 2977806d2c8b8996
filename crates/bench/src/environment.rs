//! Where a row runs: a private desktop on Linux, and elsewhere the real one with a private config.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use deskhand_testkit::{Desktop, Signal, signal, until};
use tempfile::TempDir;

use crate::options::Options;

const CONFIG: &str = r#"allow_clipboard = true
allowed_apps = ["Witness", "mousepad", "featherpad", "gtk3-widget-factory", "gtk4-widget-factory", "chromium",
    "libreoffice-calc", "TextEdit", "Google Chrome"]
"#;

pub struct Environment<'a> {
    pub options: &'a Options,
    pub binary: PathBuf,
    pub private: Option<Desktop>,
    files: TempDir,
}

impl<'a> Environment<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self::sized(options, 1920, 1080)
    }

    /// The real desktop keeps its size.
    pub fn sized(options: &'a Options, width: u32, height: u32) -> Self {
        let binary = options.binary.canonicalize().expect("the deskhand binary exists");
        let private = cfg!(target_os = "linux").then(|| Desktop::with_size(&binary, width, height));
        let environment =
            Self { options, binary, private, files: TempDir::new().expect("a temporary folder") };
        match &environment.private {
            Some(desktop) => desktop.configure(CONFIG),
            None => drop(environment.write("deskhand/config.toml", CONFIG)),
        }
        environment
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let Some(desktop) = &self.private else {
            let mut command = Command::new(program);
            command.env("XDG_CONFIG_HOME", self.files.path()).env("XDG_STATE_HOME", self.files.path());
            return command;
        };
        desktop.command(program)
    }

    /// Runs a program to its end, and returns what it printed.
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
        let output = self.command(program).args(arguments).stderr(Stdio::inherit()).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.files.path().join(name)
    }

    /// Returns the file's path.
    pub fn write(&self, name: &str, content: &str) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new("."))).expect("create the folder");
        std::fs::write(&path, content).expect("write the file");
        path.display().to_string()
    }

    /// The service and its watchdog.
    pub fn service(&self) -> Vec<u32> {
        let binary = self.binary.display().to_string();
        let serves = |line: &str| {
            line.strip_prefix(&binary)
                .is_some_and(|rest| !rest.starts_with(" mcp") && !rest.starts_with(" desktop"))
        };
        let Some(desktop) = &self.private else {
            let all = self.run("ps", &["-axo", "pid=,command="]).expect("ps");
            let all = all.lines().filter_map(|line| line.trim().split_once(' '));
            return all.filter(|(_, line)| serves(line)).filter_map(|(pid, _)| pid.parse().ok()).collect();
        };
        desktop
            .processes()
            .into_iter()
            .filter(|(_, words)| serves(&words.join(" ")))
            .map(|(pid, _)| pid)
            .collect()
    }

    pub fn end_service(&self) {
        self.service().into_iter().for_each(|pid| signal(pid, Signal::TERM));
        until("the service ends", || self.service().is_empty());
    }

    /// In MiB. A page that two of them share counts twice.
    pub fn resident(&self, pids: &[u32]) -> f64 {
        let one =
            |pid: &u32| self.run("ps", &["-o", "rss=", "-p", &pid.to_string()])?.trim().parse::<f64>().ok();
        pids.iter().map(|pid| one(pid).expect("a resident size") / 1024.0).sum()
    }
}

impl Drop for Environment<'_> {
    fn drop(&mut self) {
        if self.private.is_none() {
            self.end_service();
        }
    }
}
