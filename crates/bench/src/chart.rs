//! The goal table as a bar chart. Each row has its own scale, on which its longest bar is the full width.

use crate::comparison::{DESKHAND, Line, Series, Table};
use crate::report::number;

const WIDTH: f64 = 820.0;
const BARS_AT: f64 = 300.0;
const LONGEST_BAR: f64 = 350.0;
const PITCH: f64 = 18.0;
const GAP: f64 = 14.0;

const STYLE: &str = "text { font: 13px system-ui, sans-serif; fill: #1f2328 } .page { fill: #fff } \
rect { fill: #afb8c1 } .ours rect { fill: #0969da } .ours text, .title { font-weight: 600 }";

pub fn svg(lines: &[Line]) -> String {
    let (mut body, mut y) = (String::new(), 48.0);
    for line in lines.iter().filter(|line| line.table == Table::Goals) {
        let longest = line.series.iter().map(Series::median).fold(0.0, f64::max);
        body += &format!(
            "<text x='{}' y='{}' text-anchor='end'>{}</text>\n",
            BARS_AT - 12.0,
            y + 12.0,
            line.work
        );
        for series in &line.series {
            let length = (series.median() / longest * LONGEST_BAR).max(1.0);
            let class = if series.name == DESKHAND { "ours" } else { "peer" };
            let label = format!("{} {} {}", series.name, number(series.median()), line.unit);
            body += &format!(
                "<g class='{class}'><rect x='{BARS_AT}' y='{y}' width='{length:.1}' height='15' rx='2'/>"
            );
            body += &format!("<text x='{:.1}' y='{}'>{label}</text></g>\n", BARS_AT + length + 6.0, y + 12.0);
            y += PITCH;
        }
        y += GAP;
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{y}' viewBox='0 0 {WIDTH} {y}' role='img'>\n\
         <style>{STYLE}</style>\n<rect class='page' width='100%' height='100%' rx='8'/>\n\
         <text class='title' x='{BARS_AT}' y='28'>Medians. Shorter is better; each row has its own scale.</text>\n\
         {body}</svg>\n"
    )
}
