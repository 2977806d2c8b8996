//! `deskhand setup`: registers the MCP server in a client's own configuration file.

mod json;
mod toml;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::{env, fs};

use deskhand_protocol::text::printable;
use deskhand_protocol::{Error, Result};

/// What the server finds the desktop, the settings and the installed apps by.
const VARIABLES: &[&str] = if cfg!(target_os = "macos") {
    &["XDG_CONFIG_HOME", "XDG_STATE_HOME"]
} else {
    &[
        "DISPLAY",
        "XAUTHORITY",
        "DBUS_SESSION_BUS_ADDRESS",
        "AT_SPI_BUS_ADDRESS",
        "WAYLAND_DISPLAY",
        "XDG_SESSION_TYPE",
        "XDG_CURRENT_DESKTOP",
        "XDG_RUNTIME_DIR",
        "XDG_CONFIG_HOME",
        "XDG_STATE_HOME",
        "XDG_DATA_HOME",
        "XDG_DATA_DIRS",
    ]
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    /// Claude Code
    Claude,
    /// Codex
    Codex,
    /// Cursor
    Cursor,
    /// Gemini CLI
    Gemini,
}

impl Client {
    fn file(self) -> Result<PathBuf> {
        let set = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = env::home_dir();
        let (folder, file) = match self {
            Self::Claude => (set("CLAUDE_CONFIG_DIR").or(home), ".claude.json"),
            Self::Codex => (set("CODEX_HOME").or(home.map(|home| home.join(".codex"))), "config.toml"),
            Self::Cursor => (home, ".cursor/mcp.json"),
            Self::Gemini => (set("GEMINI_CLI_HOME").or(home), ".gemini/settings.json"),
        };
        Ok(folder.ok_or_else(|| Error::failed("There is no home folder. Set HOME."))?.join(file))
    }

    /// The file's text with our entry in it, or what is wrong with that text.
    fn register(self, text: &str, command: &str) -> Result<String, String> {
        // These two expand a reference to an unset variable into a wrong value, so only those that are set go in.
        let references = |reference: fn(&str) -> String| -> Vec<_> {
            let wanted = |name: &&&str| **name == "DISPLAY" || env::var_os(name).is_some();
            VARIABLES.iter().filter(wanted).map(|name| (*name, reference(name))).collect()
        };
        match self {
            // It passes on its whole environment.
            Self::Claude => json::register(text, command, true, &[]),
            Self::Codex => toml::register(text, command, VARIABLES),
            Self::Cursor => {
                json::register(text, command, true, &references(|name| format!("${{env:{name}}}")))
            }
            Self::Gemini => json::register(text, command, false, &references(|name| format!("${{{name}}}"))),
        }
    }
}

/// The words that an entry's arguments lack. Flags that the person added there stay.
fn missing_arguments(present: &[String]) -> Result<Vec<&'static str>, String> {
    if present.first().is_some_and(|first| first != "mcp") {
        return Err("its deskhand entry runs something other than `deskhand mcp`".into());
    }
    Ok(["mcp", "--reactivate"].into_iter().filter(|word| !present.iter().any(|own| own == word)).collect())
}

const REMOTE: &str = "its deskhand entry names a remote server";

pub fn run(client: Client, print: bool) -> Result<()> {
    let file = client.file()?;
    let shown = printable(&file.display().to_string());
    let command = own_path()?;
    let untouched =
        |cause: String| Error::failed(format!("{shown} was left as it is: {cause}. Mend it, and try again."));
    let report = if print {
        eprintln!("For {shown}:");
        client.register("", &command).map_err(untouched)?
    } else {
        let old = match fs::read_to_string(&file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|cause| untouched(cause.to_string()))?,
        };
        let new = client.register(&old, &command).map_err(untouched)?;
        if new == old {
            format!("Deskhand is already registered in {shown}.\n")
        } else {
            // Through a link, such as into a repository of dotfiles.
            let target = fs::canonicalize(&file).unwrap_or(file);
            deskhand_store::replace_file(&target, new.as_bytes())
                .map_err(|cause| untouched(cause.to_string()))?;
            format!(
                "Registered Deskhand in {shown}.\n\
                 Restart the client. Its agent will ask you before it sees any app; `deskhand doctor` checks the rest.\n"
            )
        }
    };
    io::stdout().write_all(report.as_bytes()).map_err(|cause| Error::failed(cause.to_string()))
}

/// This program's absolute path. A package manager's link on the `PATH` is preferred: it outlives an upgrade.
fn own_path() -> Result<String> {
    let own = env::current_exe().and_then(fs::canonicalize);
    let own =
        own.map_err(|cause| Error::failed(format!("This program cannot find its own file: {cause}.")))?;
    let search = env::var_os("PATH").unwrap_or_default();
    let mut links = env::split_paths(&search).map(|folder| folder.join("deskhand"));
    let link =
        links.find(|link| link.is_absolute() && fs::canonicalize(link).is_ok_and(|target| target == own));
    let path = link.unwrap_or(own).into_os_string().into_string();
    path.map_err(|_| Error::failed("This program's path is not UTF-8, so no client could store it. Move it."))
}
