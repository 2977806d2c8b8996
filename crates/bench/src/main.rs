//! Times Deskhand and its peers in turn, from the client's side. `scripts/bench` builds and runs it.
//!
//! Each of the `rows` starts an `Environment`, which is a desktop, and opens an `App` in it. It then runs a
//! `Comparison`, in which Deskhand and its peers (the other tools that are timed) do the same work in turn. Each
//! gives an `Answer`, which is checked against the app. The samples become a `Line` of the `Report`.

mod agent;
mod app;
mod chart;
mod comparison;
mod environment;
mod library;
mod options;
mod peers;
mod report;
mod rows;

use std::panic::catch_unwind;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use options::Options;
use report::Report;

#[derive(Parser)]
#[command(about = "Times Deskhand and its peers on the same desktop")]
struct Arguments {
    /// The rows to run. All, if none is named
    #[arg(value_parser = PossibleValuesParser::new(rows::ALL.iter().map(|(name, _)| name)))]
    rows: Vec<String>,
    #[command(flatten)]
    options: Options,
    /// Be the program that calls the library, inside the desktop under test
    #[arg(long, hide = true)]
    library: bool,
}

fn main() -> std::io::Result<ExitCode> {
    let Arguments { rows: chosen, options, library } = Arguments::parse();
    if library {
        return library::serve().map(|()| ExitCode::SUCCESS);
    }
    let mut report = Report::default();
    let wanted = |name: &str| chosen.is_empty() || chosen.iter().any(|row| row == name);
    for (name, row) in rows::ALL.iter().filter(|(name, _)| wanted(name)) {
        eprintln!("{name}");
        match catch_unwind(|| row(&options)) {
            Ok(Some(lines)) => report.lines.extend(lines),
            Ok(None) => report.left_out.push(name),
            Err(_) => report.failed.push(name),
        }
    }
    let tables = report.markdown();
    println!("{tables}");
    std::fs::create_dir_all(&options.out)?;
    std::fs::write(options.out.join("tables.md"), tables)?;
    std::fs::write(options.out.join("figures.json"), serde_json::to_vec_pretty(&report)?)?;
    std::fs::write(options.out.join("chart.svg"), chart::svg(&report.lines))?;
    Ok(if report.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
