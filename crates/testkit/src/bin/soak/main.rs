//! The race and soak suite: prints the figures of `docs/safety.md`. Run it through `scripts/soak`.

mod chaos;
mod errand;
mod honest;
mod person;
mod race;
mod resources;
mod stop;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(bin_name = "scripts/soak", about = "Races Deskhand against a hostile desktop, judged by witnesses")]
struct Options {
    /// The deskhand binary.
    #[arg(long, hide = true)]
    binary: PathBuf,
    /// A small run. It fails on a broken promise, but not on a rate or a timing.
    #[arg(long)]
    short: bool,
    /// Decides every action and disturbance, though not how the threads interleave.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The length of the full race. Each round has 500 actions.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(4..))]
    rounds: u16,
    /// Run only this part.
    #[arg(long)]
    only: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Race,
    Honest,
    Stop,
}

impl Options {
    fn size(&self, short: usize, full: usize) -> usize {
        if self.short { short } else { full }
    }
}

/// One line of the report.
enum Figure {
    Fact(&'static str, String),
    /// A count that must be zero in any run.
    Faults(&'static str, usize),
    /// A value that must be under its limit in a full run.
    Goal {
        name: &'static str,
        value: f64,
        limit: f64,
    },
}

impl Figure {
    /// Prints it, and returns whether it passes.
    fn report(&self, short: bool) -> bool {
        let (name, text, passes) = match self {
            Self::Fact(name, text) => (name, text.clone(), true),
            Self::Faults(name, count) => (name, count.to_string(), *count == 0),
            Self::Goal { name, value, limit } => {
                (name, format!("{value:.2} (goal: under {limit})"), short || value < limit)
            }
        };
        println!("  {name:<44}{text}{}", if passes { "" } else { "  FAILED" });
        passes
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let parts = [
        (Part::Race, "Four clients on a hostile desktop", race::run as fn(&Options) -> Vec<Figure>),
        (Part::Honest, "Honest work in GTK, Qt and Chromium", honest::run),
        (Part::Stop, "The stop key", stop::run),
    ];
    let mut failures = 0;
    for (part, title, run) in parts {
        if options.only.is_none_or(|only| only == part) {
            println!("{title} (seed {})", options.seed);
            failures += run(&options).iter().filter(|figure| !figure.report(options.short)).count();
        }
    }
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Lets a random time pass, so that events fall at every moment of an action.
fn pause(random: &mut fastrand::Rng, milliseconds: std::ops::Range<u64>) {
    let microseconds = random.u64(milliseconds.start * 1000..milliseconds.end * 1000);
    std::thread::sleep(std::time::Duration::from_micros(microseconds));
}
