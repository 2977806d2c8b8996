//! The `deskhand` program: the service, and every front end to it.

mod cli;
mod debug_log;
mod demo;
mod desktop;
mod mcp;
mod person;
mod selftest;
mod service;
mod trial;

use std::process::ExitCode;

fn main() -> ExitCode {
    // It only waits, and a parsed command line would double what it holds meanwhile.
    if std::env::args_os().skip(1).eq([service::watchdog::COMMAND]) {
        return service::watchdog::run();
    }
    if let Ok(own) = std::env::current_exe() {
        deskhand_client::set_binary(own);
    }
    cli::main()
}
