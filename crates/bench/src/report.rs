//! The results as Markdown tables.

use serde::Serialize;

use crate::comparison::{Line, Series, Table};
use crate::peers::CUA;

#[derive(Default, Serialize)]
pub struct Report {
    pub lines: Vec<Line>,
    pub left_out: Vec<&'static str>,
    pub failed: Vec<&'static str>,
}

/// Formats a figure with no more digits than a timing can support.
pub fn number(value: f64) -> String {
    format!("{value:.*}", usize::from(value.abs() < 99.95))
}

fn wrong(series: &Series) -> String {
    match series.wrong {
        0 => String::new(),
        wrong => format!(" ({wrong} of {} wrong)", series.samples.len()),
    }
}

fn median(series: Option<&Series>) -> String {
    series.map(|series| number(series.median()) + &wrong(series)).unwrap_or_default()
}

fn spread(series: &Series) -> String {
    format!("{} / {}{}", number(series.median()), number(series.percentile(95)), wrong(series))
}

fn goals(line: &Line) -> Vec<String> {
    let others = line.series[1..].iter().filter(|series| series.name != CUA);
    let others: Vec<_> = others.map(|series| format!("{} {}", series.name, median(Some(series)))).collect();
    let lead = |&(peer, _): &(&str, f64)| {
        let ratio = line.ratio(peer)?;
        Some(if peer == CUA { format!("{ratio:.1}×") } else { format!("{ratio:.1}× {peer}") })
    };
    let leads: Vec<_> = line.goals.iter().filter_map(lead).collect();
    let work = format!("{}, {}", line.work, line.unit);
    vec![work, median(line.series.first()), median(line.of(CUA)), others.join(", "), leads.join("; ")]
}

/// A sentence for each goal that a line misses.
fn shortfalls(line: &Line) -> impl Iterator<Item = String> {
    let missed = line.goals.iter().filter(|(peer, goal)| line.ratio(peer).is_some_and(|ratio| ratio < *goal));
    missed.map(|(peer, goal)| format!("{} is short of its goal, {goal}× {peer}.\n", line.work))
}

fn fronts(line: &Line) -> Vec<String> {
    let extra =
        line.of("CLI").zip(line.of("library")).map(|(cli, library)| number(cli.median() - library.median()));
    [line.work.clone()].into_iter().chain(line.series.iter().map(spread)).chain(extra).collect()
}

fn loads(line: &Line) -> Vec<String> {
    let ours = &line.series[0];
    vec![line.work.clone(), spread(ours), number(ours.bytes as f64 / 1e3), median(line.of(CUA))]
}

fn receipts(line: &Line) -> Vec<String> {
    let Series { samples, wrong, .. } = &line.series[0];
    let (median, slow) = (number(line.series[0].median()), number(line.series[0].percentile(95)));
    vec![line.work.clone(), samples.len().to_string(), wrong.to_string(), format!("{median} / {slow}")]
}

impl Report {
    pub fn markdown(&self) -> String {
        let note = |words: &str, rows: &[&str]| match rows {
            [] => String::new(),
            _ => format!("{words}: {}.\n", rows.join(", ")),
        };
        [
            self.table(
                Table::Goals,
                &["Work, over MCP", "Deskhand", CUA, "Others", "Deskhand's lead"],
                goals,
            ),
            self.table(
                Table::Fronts,
                &["Call, ms (median / 95th)", "MCP", "CLI", "Library", "CLI less library"],
                fronts,
            ),
            self.table(
                Table::Loads,
                &["Work, over MCP", "ms (median / 95th)", "Reply, kB", "cua-driver, ms"],
                loads,
            ),
            self.table(Table::Receipts, &["Receipts", "Actions", "Missed", "ms (median / 95th)"], receipts),
            self.lines.iter().filter(|line| line.table == Table::Goals).flat_map(shortfalls).collect(),
            note("Left out, as they need Linux or an app that is not here", &self.left_out),
            note("Failed", &self.failed),
        ]
        .concat()
    }

    fn table(&self, table: Table, heads: &[&str], cells: fn(&Line) -> Vec<String>) -> String {
        let lines = self.lines.iter().filter(|line| line.table == table);
        let rows: String = lines.map(|line| format!("| {} |\n", cells(line).join(" | "))).collect();
        if rows.is_empty() {
            return rows;
        }
        format!("| {} |\n|---|{}\n{rows}\n", heads.join(" | "), "--:|".repeat(heads.len() - 1))
    }
}
