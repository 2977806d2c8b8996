//! `deskhand setup`: registers the MCP server in a host's own configuration file, or sets GNOME up.

mod entry;
mod hosts;
mod json;
mod toml;

use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;
use std::{env, fs};

use clap::ValueEnum;
use clap::builder::PossibleValue;
use deskhand_protocol::text::printable;
use deskhand_protocol::{Error, Result};

use entry::{Entry, Place};
use hosts::Host;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  deskhand setup claude
  deskhand setup vscode --private-desktop
  deskhand setup codex --print
  deskhand setup gnome")]
pub struct Options {
    #[arg(value_name = "HOST")]
    subject: Subject,
    /// Only show the entry; change nothing
    #[arg(long)]
    print: bool,
    /// Let the agent work on a private desktop, and not on yours. Wayland needs this, except on GNOME
    #[arg(long)]
    private_desktop: bool,
}

#[derive(Clone, Copy)]
enum Subject {
    Host(Host),
    Gnome,
}

impl ValueEnum for Subject {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Subject>> = LazyLock::new(|| {
            Host::value_variants().iter().copied().map(Subject::Host).chain([Subject::Gnome]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Host(host) => host.to_possible_value(),
            Self::Gnome => Some(
                PossibleValue::new("gnome").help("Not a host: the extension that GNOME on Wayland needs"),
            ),
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let report = match options.subject {
        Subject::Host(host) => register(host, options)?,
        Subject::Gnome if options.print || options.private_desktop => {
            return Err(Error::invalid(
                "--print and --private-desktop are for hosts. Run `deskhand setup gnome` alone.",
            ));
        }
        #[cfg(target_os = "linux")]
        Subject::Gnome => crate::gnome::set_up()?,
        #[cfg(not(target_os = "linux"))]
        Subject::Gnome => return Err(Error::invalid("GNOME needs Linux. This desktop needs no extension.")),
    };
    io::stdout().write_all(report.as_bytes()).map_err(|cause| Error::failed(cause.to_string()))
}

/// Returns what to tell the person.
fn register(host: Host, options: &Options) -> Result<String> {
    if options.private_desktop && !cfg!(target_os = "linux") {
        return Err(Error::invalid("Private desktops need Linux. Leave out --private-desktop."));
    }
    let file = host.file()?;
    let shown = printable(&file.display().to_string());
    let place = if options.private_desktop { Place::PrivateDesktop } else { Place::AsItIs };
    let entry = Entry { program: own_path()?, place };
    let untouched =
        |cause: String| Error::failed(format!("{shown} was left as it is: {cause}. Mend it, and try again."));
    let report = if options.print {
        eprintln!("For {shown}:");
        host.register("", &entry).map_err(untouched)?
    } else {
        let old = match fs::read_to_string(&file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|cause| untouched(cause.to_string()))?,
        };
        let new = host.register(&old, &entry).map_err(untouched)?;
        if new == old {
            format!("Deskhand is already registered in {shown}.\n")
        } else {
            // Through a link, such as into a repository of dotfiles.
            let target = fs::canonicalize(&file).unwrap_or(file);
            deskhand_store::replace_file(&target, new.as_bytes())
                .map_err(|cause| untouched(cause.to_string()))?;
            format!(
                "Registered Deskhand in {shown}.\n\
                 Restart the host. Its agent will ask you before it sees any app; `deskhand doctor` checks the rest.\n"
            )
        }
    };
    Ok(report)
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
    path.map_err(|_| Error::failed("This program's path is not UTF-8, so no host could store it. Move it."))
}
