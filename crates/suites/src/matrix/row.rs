//! The result of one run.

use std::fmt;

use super::run::{Outcome, Shortfall};
use super::setup::Setup;

/// What became of each step in one setup.
pub struct Row {
    pub setup: Setup,
    pub cells: Vec<(&'static str, Outcome)>,
}

impl Row {
    /// The steps that are faults, each with its reason.
    pub fn faults(&self) -> impl Iterator<Item = (&'static str, &Shortfall)> {
        let shortfalls =
            self.cells.iter().filter_map(|(step, outcome)| Some((*step, outcome.as_ref().err()?)));
        shortfalls.filter(|(_, shortfall)| shortfall.is_fault())
    }
}

/// The setup and its faults. Steps that follow each other with the same fault share a line.
impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults: Vec<_> = self.faults().collect();
        writeln!(out, "{}: {} faults", self.setup, faults.len())?;
        for group in faults.chunk_by(|first, second| first.1 == second.1) {
            let steps: Vec<_> = group.iter().map(|(step, _)| *step).collect();
            writeln!(out, "  {}\n    in {}", group[0].1, steps.join(", "))?;
        }
        Ok(())
    }
}
