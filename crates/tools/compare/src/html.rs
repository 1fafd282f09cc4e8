//! The HTML report: one page that needs nothing else.

use maud::{Markup, html};
use sameframe_html::{image, page};
use sameframe_types::plural;

use crate::plot::Plots;
use crate::{Comparison, Difference, Status};

/// The values shown at first; the rest of the trace is folded away.
const TRACE_LINES: usize = 15;
const WHOLE_TRACE_LINES: usize = 120;

/// The table around the first difference shows this many of the fields that differ there.
const MAX_COLUMNS: usize = 6;

/// One page for the comparisons of a run.
pub fn report_page(comparisons: &[&Comparison]) -> String {
    let title = match comparisons {
        [only] => format!("{}: {}", only.scenario, only.headline()),
        _ => format!("sameframe: {}", plural(comparisons.len() as u64, "comparison")),
    };
    page(&title, html! { @for comparison in comparisons { (comparison.section()) } })
}

impl Comparison {
    fn section(&self) -> Markup {
        let class = match self.status {
            Status::Same => "same",
            Status::Differs => "differs",
            Status::Skipped => "skipped",
        };
        let mut headline = self.headline();
        headline[..1].make_ascii_uppercase();
        html! {
            section {
                h1 class=(class) { (headline) }
                p.quiet { (self.scenario) @if !self.port.is_empty() { " against " (self.port) } }
                @for remark in self.remarks() { p { (remark) } }
                @for warning in &self.warnings { p.quiet { "Warning: " (warning) } }
                @if let Some(first) = &self.first {
                    h2 { "Around tick " (first.tick) }
                    div.beside {
                        (self.screen(&format!("on tick {}", first.tick)))
                        (self.table_around(first))
                    }
                    (explanation(first))
                } @else if self.picture.is_some() {
                    h2 { "The original on the last tick" }
                    (self.screen("on the last tick"))
                }
                @if let Some(plots) = self.plots.as_ref().filter(|_| self.ticks_compared > 0) {
                    (self.plot_cards(plots))
                }
            }
        }
    }

    fn screen(&self, when: &str) -> Markup {
        html! {
            @if let Some(picture) = &self.picture {
                (image(picture, &format!("The original's picture {when}")))
            }
        }
    }

    fn table_around(&self, first: &Difference) -> Markup {
        let nearby = self
            .differing
            .iter()
            .filter(|tally| self.around.last().is_some_and(|last| tally.first_tick <= last.tick));
        let fields: Vec<_> = nearby
            .filter_map(|tally| self.formats.iter().position(|format| format.name == tally.field))
            .take(MAX_COLUMNS)
            .collect();
        if fields.is_empty() {
            return Markup::default();
        }
        html! {
            div.card { table {
                tr { th {} @for &field in &fields { th colspan="2" { (self.formats[field].name) } } }
                tr { th { "tick" } @for _ in &fields { th.original { "original" } th.port { "port" } } }
                @for rows in &self.around {
                    tr class=[(rows.tick == first.tick).then_some("first")] {
                        th { (rows.tick) }
                        @for &field in &fields {
                            @let format = &self.formats[field];
                            @let (original, port) = (rows.original[field], rows.port[field]);
                            @let class = (!format.number.same(original, port)).then_some("differs");
                            td class=[class] { (format.number.show(original)) }
                            td class=[class] { (format.number.show(port)) }
                        }
                    }
                }
            } }
        }
    }

    /// The fields that differ come first, in the order in which they began to.
    fn plot_cards(&self, plots: &Plots) -> Markup {
        let tally = |field: usize| {
            self.differing.iter().find(|tally| tally.field == self.formats[field].name)
        };
        let is_accepted =
            |name: &str| self.accepted.iter().any(|used| used.field == name && used.ticks > 0);
        let mut fields: Vec<_> = plots.fields().collect();
        fields.sort_by_key(|&field| tally(field).map_or(u64::MAX, |tally| tally.first_tick));
        html! {
            h2 { "Fields over time" }
            p.quiet {
                "The " b.original { "original" } " is the broad line, and the "
                b.port { "port" } " the thin one."
                @if self.first.is_some() { " The dashed line is the first difference." }
            }
            div.plots {
                @for field in fields {
                    @let name = &self.formats[field].name;
                    div.card {
                        h3 {
                            (name) " · "
                            @if let Some(tally) = tally(field) {
                                span.differs {
                                    "differs from tick " (tally.first_tick)
                                    ", on " (plural(tally.ticks, "tick"))
                                }
                            } @else if is_accepted(name) {
                                span.quiet { "within its accepted bounds" }
                            } @else {
                                span.same { "same" }
                            }
                        }
                        (plots.svg(field, self.first.as_ref().map(|first| first.tick)))
                    }
                }
            }
        }
    }
}

fn explanation(first: &Difference) -> Markup {
    let short = first.explanation_lines(TRACE_LINES);
    let whole = first.explanation_lines(WHOLE_TRACE_LINES);
    html! {
        @if !short.is_empty() {
            h2 { "Where the original's value came from" }
            div.card { pre { (short.join("\n")) } }
        }
        @if whole.len() > short.len() {
            details { summary { "The whole trace" } div.card { pre { (whole.join("\n")) } } }
        }
    }
}
