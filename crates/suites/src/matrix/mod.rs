//! The matrix: one scenario that uses every action, run in many toolkits and desktops.
//!
//! A [`Setup`] names a toolkit, a scale, a window manager and an input configuration. [`run`] starts such a
//! desktop, opens the form in that toolkit, and takes each step of the scenario. The result is a [`Row`] with
//! one cell for each step. A cell passes or has a [`Shortfall`]. [`support_page`] turns rows into the manual's
//! table.

mod desktop;
pub(crate) mod form;
mod row;
mod run;
mod scenario;
mod setup;
mod support;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

pub use row::Row;
pub use run::Shortfall;
use run::{Outcome, Run};
use scenario::STEPS;
pub use setup::{Input, Scale, Setup, Toolkit, WindowManager};
pub use support::{support_page, totals};

/// Runs the scenario with the `deskhand` program at `binary`.
pub fn run(binary: &Path, setup: Setup) -> Row {
    let started = untested_on_panic(|| {
        let (desktop, servers) = desktop::start(binary, setup);
        Ok((servers, Run::start(desktop, setup)))
    });
    let cells = STEPS.iter().map(|step| {
        let outcome = match &started {
            Ok((_, run)) => take_step(run, step.take),
            Err(shortfall) => Err(shortfall.clone()),
        };
        (step.name, outcome)
    });
    Row { setup, cells: cells.collect() }
}

fn take_step(run: &Run, take: fn(&Run) -> Outcome) -> Outcome {
    if let Some(log) = run.form.ending(&run.desktop) {
        return Err(Shortfall::Untested(format!("the form has ended: {log}")));
    }
    let outcome = untested_on_panic(|| take(run));
    if outcome.as_ref().is_err_and(Shortfall::is_fault) {
        // What a faulty step left behind must not count against the next one.
        run.form.reports.take();
    }
    outcome
}

/// The test kit panics when it cannot do its job. That spoils one cell or row, and the matrix goes on.
fn untested_on_panic<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map_or("the suite panicked", String::as_str);
        Err(Shortfall::Untested(message.to_owned()))
    })
}
