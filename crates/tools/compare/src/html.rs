//! The HTML report: one page that needs nothing else.

use std::fmt::Write;

use sameframe_html::{escape, image, page};

use crate::text::plural;
use crate::{Comparison, Difference, Status};

/// The values shown at first; the rest of the trace is folded away.
const TRACE_LINES: usize = 15;
const WHOLE_TRACE_LINES: usize = 120;

/// The table around the first difference shows this many of the fields that differ there.
const MOST_COLUMNS: usize = 6;

/// One page for the comparisons of a run.
pub fn report_page(comparisons: &[&Comparison]) -> String {
    let title = match comparisons {
        [only] => format!("{}: {}", only.scenario, only.headline()),
        _ => format!("sameframe: {}", plural(comparisons.len() as u64, "comparison")),
    };
    page(&title, &comparisons.iter().map(|comparison| comparison.section()).collect::<String>())
}

impl Comparison {
    fn section(&self) -> String {
        let class = match self.status {
            Status::Same => "same",
            Status::Differs => "differs",
            Status::Skipped => "skipped",
        };
        let mut headline = self.headline();
        headline[..1].make_ascii_uppercase();
        let against = if self.port.is_empty() {
            String::new()
        } else {
            format!(" against {}", escape(&self.port))
        };
        let mut html = format!(
            "<section>\n<h1 class=\"{class}\">{}</h1>\n<p class=\"quiet\">{}{against}</p>\n",
            escape(headline),
            escape(&self.scenario)
        );
        self.remarks().iter().for_each(|remark| _ = writeln!(html, "<p>{}</p>", escape(remark)));
        self.warnings.iter().for_each(|warning| {
            _ = writeln!(html, "<p class=\"quiet\">Warning: {}</p>", escape(warning))
        });
        let picture = |when: &str| {
            self.picture
                .as_ref()
                .map_or(String::new(), |p| image(p, &format!("The original's picture {when}")))
        };
        match &self.first {
            Some(first) => {
                let (table, picture) =
                    (self.table_around(first), picture(&format!("on tick {}", first.tick)));
                _ = writeln!(
                    html,
                    "<h2>Around tick {}</h2>\n<div class=\"beside\">{picture}{table}</div>",
                    first.tick
                );
                let lines = first.explanation_lines(TRACE_LINES);
                if !lines.is_empty() {
                    let trace = escape(lines.join("\n"));
                    _ = writeln!(
                        html,
                        "<h2>Where the original's value came from</h2>\n<div class=\"card\"><pre>{trace}</pre></div>"
                    );
                }
                let whole = first.explanation_lines(WHOLE_TRACE_LINES);
                if whole.len() > lines.len() {
                    let trace = escape(whole.join("\n"));
                    _ = writeln!(
                        html,
                        "<details><summary>The whole trace</summary><div class=\"card\"><pre>{trace}</pre></div></details>"
                    );
                }
            }
            None if self.picture.is_some() => {
                _ = writeln!(
                    html,
                    "<h2>The original on the last tick</h2>\n{}",
                    picture("on the last tick")
                )
            }
            None => {}
        }
        html + &self.plot_cards() + "</section>\n"
    }

    fn table_around(&self, first: &Difference) -> String {
        let nearby = self
            .differing
            .iter()
            .filter(|tally| self.around.last().is_some_and(|last| tally.first_tick <= last.tick));
        let fields: Vec<_> = nearby
            .filter_map(|tally| self.formats.iter().position(|format| format.name == tally.field))
            .take(MOST_COLUMNS)
            .collect();
        if fields.is_empty() {
            return String::new();
        }
        let mut html = String::from("<div class=\"card\"><table>\n<tr><th></th>");
        fields.iter().for_each(|&field| {
            _ = write!(html, "<th colspan=\"2\">{}</th>", escape(&self.formats[field].name))
        });
        html += "</tr>\n<tr><th>tick</th>";
        html += &"<th class=\"original\">original</th><th class=\"port\">port</th>"
            .repeat(fields.len());
        html += "</tr>\n";
        for rows in &self.around {
            _ = write!(
                html,
                "<tr{}><th>{}</th>",
                if rows.tick == first.tick { " class=\"first\"" } else { "" },
                rows.tick
            );
            for &field in &fields {
                let (format, pair) =
                    (&self.formats[field], [rows.original[field], rows.port[field]]);
                let class = if format.same(pair[0], pair[1]) { "" } else { " class=\"differs\"" };
                pair.iter().for_each(|&value| {
                    _ = write!(html, "<td{class}>{}</td>", escape(format.show(value)))
                });
            }
            html += "</tr>\n";
        }
        html + "</table></div>"
    }

    /// The fields that differ come first, in the order in which they began to.
    fn plot_cards(&self) -> String {
        let Some(plots) = self.plots.as_ref().filter(|_| self.ticks_compared > 0) else {
            return String::new();
        };
        let tally = |field: usize| {
            self.differing.iter().find(|tally| tally.field == self.formats[field].name)
        };
        let mut fields: Vec<_> = plots.fields().collect();
        fields.sort_by_key(|&field| tally(field).map_or(u64::MAX, |tally| tally.first_tick));
        let mark =
            if self.first.is_some() { " The dashed line is the first difference." } else { "" };
        let mut html = format!(
            "<h2>Fields over time</h2>\n<p class=\"quiet\">The <b class=\"original\">original</b> is the broad line, and the \
             <b class=\"port\">port</b> the thin one.{mark}</p>\n<div class=\"plots\">\n"
        );
        for field in fields {
            let name = &self.formats[field].name;
            let verdict = match tally(field) {
                Some(tally) => format!(
                    "<span class=\"differs\">differs from tick {}, on {}</span>",
                    tally.first_tick,
                    plural(tally.ticks, "tick")
                ),
                None if self.accepted.iter().any(|used| used.field == *name && used.ticks > 0) => {
                    "<span class=\"quiet\">within its accepted bounds</span>".into()
                }
                None => "<span class=\"same\">same</span>".into(),
            };
            let svg = plots.svg(field, self.first.as_ref().map(|first| first.tick));
            _ = writeln!(
                html,
                "<div class=\"card\"><h3>{} · {verdict}</h3>{svg}</div>",
                escape(name)
            );
        }
        html + "</div>\n"
    }
}
