//! The manual's support page, from the rows of a full run.

use super::row::Row;
use super::run::{Outcome, Shortfall};
use super::scenario::STEPS;
use super::setup::{Dimension, Setup, Toolkit};

pub fn support_page(rows: &[Row]) -> String {
    let desktops = [
        lines_by(rows, |setup| setup.scale),
        lines_by(rows, |setup| setup.manager),
        lines_by(rows, |setup| setup.input),
    ];
    include_str!("support.md")
        .replace("$SETUPS", &rows.len().to_string())
        .replace("$ACTIONS", &table("Step", &lines_by_step(rows)))
        .replace("$DESKTOPS", &table("Desktop", &desktops.concat()))
        .replace("$TOTALS", &totals(rows))
        .replace("$FAULTS", &faults(rows))
}

/// How many cells came to each result.
pub fn totals(rows: &[Row]) -> String {
    let count = |is_counted: fn(&Outcome) -> bool| {
        rows.iter().flat_map(|row| &row.cells).filter(|(_, outcome)| is_counted(outcome)).count()
    };
    format!(
        "Of {} steps, {} passed, {} were impossible, {} failed, {} were wrong and {} were untested.",
        count(|outcome| *outcome != Err(Shortfall::NotApplicable)),
        count(Outcome::is_ok),
        count(|outcome| *outcome == Err(Shortfall::Impossible)),
        count(|outcome| matches!(outcome, Err(Shortfall::Failed(_)))),
        count(|outcome| matches!(outcome, Err(Shortfall::Wrong(_)))),
        count(|outcome| matches!(outcome, Err(Shortfall::Untested(_)))),
    )
}

fn table(corner: &str, lines: &[String]) -> String {
    let toolkits: Vec<_> = toolkits().map(Toolkit::label).collect();
    let rule = "---|".repeat(toolkits.len() + 1);
    format!("| {corner} | {} |\n|{rule}\n{}", toolkits.join(" | "), lines.join("\n"))
}

fn toolkits() -> impl Iterator<Item = Toolkit> {
    <Toolkit as clap::ValueEnum>::value_variants().iter().copied()
}

/// A line of a table, with the cell that `cell` makes of each toolkit's rows.
fn line(label: &str, rows: &[Row], cell: impl Fn(Vec<&Row>) -> String) -> String {
    let rows_of = |toolkit| rows.iter().filter(|row| row.setup.toolkit == toolkit).collect();
    format!("| {label} | {} |", toolkits().map(rows_of).map(cell).collect::<Vec<_>>().join(" | "))
}

fn lines_by_step(rows: &[Row]) -> Vec<String> {
    let steps = STEPS.iter().enumerate();
    let summary = |rows: Vec<&Row>, index: usize| {
        summarize(&rows.iter().map(|row| &row.cells[index].1).collect::<Vec<_>>())
    };
    steps.map(|(index, step)| line(step.name, rows, |rows| summary(rows, index))).collect()
}

/// What one step came to in all the setups of one toolkit.
fn summarize(outcomes: &[&Outcome]) -> String {
    let shortfalls = || outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    let faults = shortfalls().filter(|shortfall| shortfall.is_fault()).count();
    if faults > 0 {
        let tried = outcomes.len() - shortfalls().filter(|each| **each == Shortfall::NotApplicable).count();
        return format!("**{} of {tried}**", tried - faults);
    }
    if outcomes.iter().any(|outcome| outcome.is_ok()) {
        return "yes".into();
    }
    if shortfalls().any(|shortfall| *shortfall == Shortfall::Impossible) { "no".into() } else { "–".into() }
}

fn lines_by<D: Dimension>(rows: &[Row], value_of: impl Fn(Setup) -> D) -> Vec<String> {
    let cell = |rows: Vec<&Row>, value: D| {
        let with_value = rows.iter().filter(|row| value_of(row.setup) == value);
        match with_value.map(|row| row.faults().count()).sum() {
            0 => "yes".to_owned(),
            1 => "**1 fault**".to_owned(),
            count => format!("**{count} faults**"),
        }
    };
    D::value_variants().iter().map(|&value| line(&value.label(), rows, |rows| cell(rows, value))).collect()
}

fn faults(rows: &[Row]) -> String {
    let mut lines = Vec::new();
    for row in rows {
        let described = row.faults().map(|(step, shortfall)| match shortfall {
            Shortfall::Wrong(_) => format!("{step} (wrong)"),
            Shortfall::Untested(_) => format!("{step} (untested)"),
            _ => step.to_owned(),
        });
        let steps = described.collect::<Vec<_>>().join(", ");
        if !steps.is_empty() {
            lines.push(format!("| `{}` | {steps} |", row.setup));
        }
    }
    if lines.is_empty() {
        return "Every step that was possible passed.".into();
    }
    let legend = "In these steps Deskhand refused or failed, and said so. Where a step is marked *wrong*, the reply \
        was not true.\nWhere it is marked *untested*, the suite could not set the step up.";
    format!("{legend}\n\n| Arguments of `scripts/matrix` | Steps |\n|---|---|\n{}", lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_in_any_setup_shows_in_the_summary() {
        let (failed, impossible) = (Err(Shortfall::Failed(String::new())), Err(Shortfall::Impossible));
        assert_eq!(summarize(&[&Ok(()), &failed, &Err(Shortfall::NotApplicable)]), "**1 of 2**");
        assert_eq!(summarize(&[&Ok(()), &impossible]), "yes");
        assert_eq!(summarize(&[&impossible, &impossible]), "no");
    }
}
