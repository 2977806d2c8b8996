//! Decides how an entry's app is started.

use std::env;
use std::path::Path;
use std::process::Command;

use deskhand_protocol::{Error, Result};

use super::activation::BusService;
use super::command_line::{CommandLine, Search};
use super::entries::{self, Entry};
use super::environment;

pub enum Start {
    Command(Command),
    Activation(BusService),
}

/// An entry's command comes before its D-Bus service. The bus would start the app in the bus's own environment, which
/// may name another display and have accessibility off.
pub fn prepare(entry: &Entry) -> Result<Start> {
    let folder = entry.working_folder.clone().filter(|folder| folder.is_dir());
    let folder = folder.or_else(env::home_dir).filter(|folder| folder.is_dir()).unwrap_or("/".into());
    let search = Search::new(entries::provenance(), folder);
    let command = match &entry.command_line {
        Some(line) if !(entry.dbus_activatable && is_placeholder(line)) => command(line, &search),
        _ => {
            Err(Error::failed("Cannot start the app: its desktop entry has no command and no D-Bus service."))
        }
    };
    if command.is_err()
        && entry.dbus_activatable
        && let Some(service) = BusService::find(&entry.id, &search)?
    {
        return Ok(Start::Activation(service));
    }
    command.map(Start::Command)
}

/// An entry that is started over D-Bus may hold a command only because old launchers demand one.
fn is_placeholder(line: &CommandLine) -> bool {
    ["true", "false"].iter().any(|name| Path::new(line.program()).ends_with(name))
}

fn command(line: &CommandLine, search: &Search) -> Result<Command> {
    let program = line.vet(search)?;
    let mut variables = environment::of_desktop();
    variables.insert("PATH".into(), search.path_variable());
    if let Some(java) = line.java(&program, search) {
        environment::add_java_accessibility(&mut variables, &java);
    }
    let mut command = Command::new(program);
    std::os::unix::process::CommandExt::arg0(&mut command, line.program());
    command.args(line.arguments()).env_clear().envs(variables).current_dir(&search.working_folder);
    Ok(command)
}
