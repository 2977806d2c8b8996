//! Deskhand and its peers do one piece of work in turn, so that a change of load affects them all alike.

use deskhand::protocol::text::excerpt;
use serde::Serialize;

use crate::agent::Answer;
use crate::options::Options;

pub const DESKHAND: &str = "Deskhand";

/// Does the work of a round. Returns the answer, and whether the witness agrees with it.
type Turn<'a> = Box<dyn FnMut(usize) -> (Answer, bool) + 'a>;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Table {
    Goals,
    Fronts,
    Loads,
    Receipts,
}

/// One row of a table. The first series is Deskhand's.
#[derive(Serialize)]
pub struct Line {
    pub table: Table,
    pub work: String,
    pub unit: &'static str,
    /// How many times smaller than each peer's Deskhand's median should be.
    pub goals: Vec<(&'static str, f64)>,
    pub series: Vec<Series>,
}

#[derive(Default, Serialize)]
pub struct Series {
    pub name: &'static str,
    pub samples: Vec<f64>,
    /// Samples that failed, or that the witness contradicts.
    pub wrong: usize,
    /// The size of the last answer.
    pub bytes: usize,
}

impl Series {
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.samples.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

impl Line {
    pub fn of(&self, name: &str) -> Option<&Series> {
        self.series.iter().find(|series| series.name == name)
    }

    /// How many times Deskhand's median goes into a peer's.
    pub fn ratio(&self, peer: &str) -> Option<f64> {
        Some(self.of(peer)?.median() / self.series[0].median())
    }
}

pub struct Comparison<'a> {
    line: Line,
    turns: Vec<Turn<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(table: Table, work: impl Into<String>) -> Self {
        let line = Line { table, work: work.into(), unit: "ms", goals: Vec::new(), series: Vec::new() };
        Self { line, turns: Vec::new() }
    }

    pub fn goal(mut self, peer: &'static str, factor: f64) -> Self {
        self.line.goals.push((peer, factor));
        self
    }

    pub fn enter(mut self, name: &'static str, turn: impl FnMut(usize) -> (Answer, bool) + 'a) -> Self {
        self.line.series.push(Series { name, ..Series::default() });
        self.turns.push(Box::new(turn));
        self
    }

    /// Enters a peer, if it is installed.
    pub fn peer<P>(
        self,
        name: &'static str,
        peer: &'a Option<P>,
        mut turn: impl FnMut(&P, usize) -> (Answer, bool) + 'a,
    ) -> Self {
        let Some(peer) = peer else { return self };
        self.enter(name, move |round| turn(peer, round))
    }

    /// A first round warms each tool up, and does not count.
    pub fn run(mut self, options: &Options, rounds: usize) -> Line {
        for round in 0..=rounds * options.repeat {
            for (series, turn) in self.line.series.iter_mut().zip(&mut self.turns) {
                let (answer, agreed) = turn(round);
                if round == 0 {
                    continue;
                }
                series.samples.push(answer.ms);
                series.bytes = answer.text.len() + answer.png.map_or(0, |png| png.len());
                if !(answer.ok && agreed) {
                    series.wrong += 1;
                    eprintln!(
                        "  {}, {}, round {round} is wrong: {}",
                        self.line.work,
                        series.name,
                        excerpt(&answer.text, 200)
                    );
                }
            }
        }
        self.line
    }
}
