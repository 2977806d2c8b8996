//! Draws the terminal view. It uses the terminal's own colours, so it suits light and dark alike.

use deskhand_client::feed::local_time;
use deskhand_protocol::SupervisorState;
use deskhand_protocol::person::{Approval, CallRecord};
use deskhand_protocol::text::{self, printable};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};

use super::state::State;

pub fn draw(frame: &mut Frame, state: &mut State) {
    let area = frame.area().inner(ratatui::layout::Margin::new(1, 0));
    let alerts = state.overview.iter().flat_map(|overview| &overview.alerts);
    let alerts = alerts.map(|alert| Line::from(text::alert(alert).red()));
    let (status, keys) = (wrapped([status(state)].into_iter().chain(alerts).collect()), wrapped(keys(state)));
    let question = state.waiting.first().map(|approval| wrapped(question(approval)));
    let question_rows =
        question.as_ref().map_or(0, |text| rows(text, area.width.saturating_sub(4)).saturating_add(2));
    let [top, feed, middle, bottom] = Layout::vertical([
        Constraint::Length(rows(&status, area.width) + 1),
        Constraint::Fill(1),
        Constraint::Length(question_rows.min(area.height.saturating_sub(5))),
        Constraint::Length(rows(&keys, area.width)),
    ])
    .areas(area);
    frame.render_widget(status, top);
    frame.render_widget(keys, bottom);
    let Some(question) = question else {
        state.scroll = state.scroll.min(state.calls.len().saturating_sub(1));
        return calls(frame, feed, state.calls.iter().skip(state.scroll));
    };
    calls(frame, feed, state.calls.iter());
    let hidden = question_rows.saturating_sub(middle.height);
    state.scroll = state.scroll.min(hidden.into());
    let block = border(state.waiting.len(), usize::from(hidden) - state.scroll);
    frame.render_widget(question.block(block).scroll((state.scroll as u16, 0)), middle);
}

fn wrapped(lines: Vec<Line<'_>>) -> Paragraph<'_> {
    Paragraph::new(lines).wrap(Wrap { trim: false })
}

fn rows(text: &Paragraph, width: u16) -> u16 {
    text.line_count(width).try_into().unwrap_or(u16::MAX)
}

fn status(state: &State) -> Line<'static> {
    let name = " Deskhand ".bold().reversed();
    let overview = match &state.overview {
        Ok(overview) => overview,
        Err(error) => return Line::from(vec![name, format!("  ● {}", printable(&error.message)).yellow()]),
    };
    let supervisor = match overview.supervisor {
        SupervisorState::Suspended => "  ● suspended".red(),
        _ if !overview.settings.enabled() => "  ● switched off".yellow(),
        SupervisorState::NotLive => "  ● the stop key is not live".yellow(),
        SupervisorState::Live => "  ● live".green(),
    };
    let agents: Vec<_> = overview.agents.iter().map(|agent| printable(&agent.name)).collect();
    let agents = if agents.is_empty() { "none".into() } else { agents.join(", ") };
    let mut line = Line::from(vec![name, supervisor.bold(), "   stop key ".dim()]);
    line.extend([
        printable(&overview.settings.computer.stop_hotkey).into(),
        "   agents ".dim(),
        agents.into(),
    ]);
    line.extend(overview.config_error.iter().map(|error| format!("   {}", printable(&error.message)).red()));
    line
}

/// The newest calls that fit, the newest last.
fn calls<'a>(frame: &mut Frame, area: Rect, newest_first: impl Iterator<Item = &'a CallRecord>) {
    let mut lines: Vec<_> = newest_first.take(area.height.into()).map(call).collect();
    lines.reverse();
    if lines.is_empty() {
        lines.push("Each call of an agent will show here.".dim().into());
    }
    let text = wrapped(lines);
    let overflow = rows(&text, area.width).saturating_sub(area.height);
    frame.render_widget(text.scroll((overflow, 0)), area);
}

fn call(record: &CallRecord) -> Line<'static> {
    let line = text::call(record);
    let (what, details) = line.rsplit_once(&format!(": {}", record.outcome)).unwrap_or((&line, ""));
    let color = if record.outcome == "ok" { Color::Green } else { Color::Red };
    Line::from(vec![
        format!("{} ", local_time(record)).dim(),
        format!("{what}: ").into(),
        record.outcome.clone().fg(color),
        details.to_owned().dim(),
    ])
}

fn question(approval: &Approval) -> Vec<Line<'static>> {
    let mut lines = text::approval(approval).into_iter();
    let head = lines.next().map(|head| Line::from(head.bold()));
    let styled =
        |line: String| if line.starts_with("  Warning: ") { line.yellow().into() } else { line.into() };
    head.into_iter().chain(lines.map(styled)).collect()
}

fn border(waiting: usize, rows_below: usize) -> Block<'static> {
    let title =
        if waiting == 1 { " Waiting for you ".into() } else { format!(" Waiting for you: 1 of {waiting} ") };
    let more = if rows_below == 0 { String::new() } else { format!(" ↓ {rows_below} more lines ") };
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(Color::Yellow);
    block.title(title.bold()).title_bottom(more.bold()).padding(Padding::horizontal(1))
}

fn keys(state: &State) -> Vec<Line<'static>> {
    let key = |key: char, label: &str| -> [Span; 2] {
        [key.to_string().cyan().bold(), format!(" {label}   ").into()]
    };
    let line = match &state.unconfirmed {
        Some(choice) => {
            let confirm = key('y', &format!("confirm: {}", choice.label));
            confirm.into_iter().chain(["any other key cancels".dim()]).collect()
        }
        None => state
            .choices()
            .iter()
            .flat_map(|choice| key(choice.key, choice.label))
            .chain(key('q', "quit"))
            .collect(),
    };
    state.notice.iter().map(|notice| printable(notice).yellow().into()).chain([line]).collect()
}
