//! The HTML report: one page that needs nothing else. It plots what differs, and lists the rest.

use maud::{Markup, html};
use sameframe_html::{image, page};
use sameframe_types::plural;

use crate::history::Track;
use crate::{Comparison, Difference, Verdict};

/// The values shown at first; the rest of the trace is folded away.
const TRACE_LINES: usize = 15;
const WHOLE_TRACE_LINES: usize = 120;

/// The table around the first difference shows this many of the parts that differ there.
const MAX_COLUMNS: usize = 6;
const MAX_PLOTS: usize = 24;
const MAX_LISTED: usize = 500;

/// How one scenario of a run came out.
#[derive(Clone, Copy)]
pub enum Section<'a> {
    Compared(&'a Comparison),
    Failed { scenario: &'a str, error: &'a str },
}

/// One page for the scenarios of a run.
pub fn report_page(sections: &[Section]) -> String {
    let count =
        |is_so: fn(&Section) -> bool| sections.iter().filter(|&section| is_so(section)).count();
    let title = match sections {
        [Section::Compared(only)] => format!("{}: {}", only.scenario, only.headline()),
        [Section::Failed { scenario, .. }] => format!("{scenario}: error"),
        _ => format!(
            "sameframe: {}, {} with a difference, {} with an error",
            plural(sections.len() as u64, "comparison"),
            count(|section| matches!(section, Section::Compared(own) if own.first.is_some())),
            count(|section| matches!(section, Section::Failed { .. }))
        ),
    };
    let body = html! {
        @for section in sections {
            @match section {
                Section::Compared(comparison) => (comparison.section()),
                Section::Failed { scenario, error } => section {
                    h1.differs { "Error" }
                    p.quiet { (scenario) }
                    pre.wrapped { (error) }
                },
            }
        }
    };
    page(&title, body)
}

impl Comparison {
    fn section(&self) -> Markup {
        let class = match self.verdict {
            Verdict::Same => "same",
            Verdict::SameInPart => "partial",
            Verdict::Differs | Verdict::FailsSelfTest => "differs",
            Verdict::Skipped => "skipped",
        };
        let mut headline = self.headline();
        headline[..1].make_ascii_uppercase();
        html! {
            section {
                h1 class=(class) { (headline) }
                p.quiet { (self.scenario) @if !self.port.is_empty() { " against " (self.port) } }
                @for remark in [self.first_remarks(), self.account_remarks()].concat() { p { (remark) } }
                @for warning in &self.warnings { p.quiet { "Warning: " (warning) } }
                @if let Some(first) = &self.first {
                    h2 { "Around tick " (first.tick) }
                    div.beside {
                        @if first.pictures.is_empty() { (self.screen(&format!("on tick {}", first.tick))) }
                        (self.table_around(first))
                    }
                    (details(first))
                    (self.others())
                } @else if self.picture.is_some() {
                    h2 { "The original on the last tick" }
                    (self.screen("on the last tick"))
                }
                (self.plots())
                (self.lists())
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

    /// Those that head a difference come first, and then the rest as they began to differ.
    fn ranked_tracks(&self) -> Vec<&Track> {
        let rank = |track: &&Track| {
            let head =
                self.differences.iter().position(|difference| difference.field == track.name);
            let tally = self.differing.iter().position(|tally| tally.field == track.name);
            (head.unwrap_or(usize::MAX), tally.unwrap_or(usize::MAX))
        };
        let mut tracks: Vec<_> = self.tracks.iter().collect();
        tracks.sort_by_cached_key(rank);
        tracks
    }

    fn table_around(&self, first: &Difference) -> Markup {
        let differs_nearby = |track: &&Track| {
            track.around.iter().any(|&(_, [original, port])| !track.number.same(original, port))
        };
        let tracks: Vec<_> =
            self.ranked_tracks().into_iter().filter(differs_nearby).take(MAX_COLUMNS).collect();
        let ticks: std::collections::BTreeSet<_> =
            tracks.iter().flat_map(|track| &track.around).map(|&(tick, _)| tick).collect();
        if tracks.is_empty() || first.pixels.is_some() {
            return Markup::default();
        }
        html! {
            div.card { table {
                tr { th {} @for track in &tracks { th colspan="2" { (track.name) } } }
                tr { th { "tick" } @for _ in &tracks { th.original { "original" } th.port { "port" } } }
                @for tick in ticks {
                    tr class=[(tick == first.tick).then_some("first")] {
                        th { (tick) }
                        @for track in &tracks {
                            @if let Some(&(_, [original, port])) = track.around.iter().find(|&&(own, _)| own == tick) {
                                @let class = (!track.number.same(original, port)).then_some("differs");
                                td class=[class] { (track.number.show(original)) }
                                td class=[class] { (track.number.show(port)) }
                            } @else {
                                td {} td {}
                            }
                        }
                    }
                }
            } }
        }
    }

    fn others(&self) -> Markup {
        html! {
            @if self.differences.len() > 1 {
                h2 { "Differences that earlier wrong values do not explain" }
                p.quiet { "One mistake in the port can still be behind several of them." }
            }
            @for other in self.differences.iter().skip(1) {
                details {
                    summary { "Tick " (other.tick) ": " (other.sentence()) }
                    @if let Some(note) = &other.note { p { (note) } }
                    @for line in other.timing_lines() { p { (line) } }
                    p { (other.extent(self.account.ticks_compared)) }
                    (details(other))
                }
            }
            @if let Some(remark) = self.unsorted_remark() { p.quiet { (remark) } }
        }
    }

    fn plots(&self) -> Markup {
        let tracks = self.ranked_tracks();
        let plotted: Vec<_> = tracks
            .iter()
            .filter_map(|track| Some((track, track.series.as_ref()?)))
            .take(MAX_PLOTS)
            .collect();
        html! {
            @if !plotted.is_empty() {
                h2 { "What differs, over time" }
                p.quiet {
                    "The " b.original { "original" } " is the broad line, and the " b.port { "port" } " the thin one. "
                    "A picture's line is its count of differing pixels."
                    @if self.first.is_some() { " The dashed line is the first difference." }
                }
                div.plots {
                    @for (track, series) in plotted {
                        div.card {
                            h3 {
                                (track.name) " · "
                                @if let Some(tally) = self.differing.iter().find(|tally| tally.field == track.name) {
                                    span.differs { "differs from tick " (tally.first_tick) ", on " (plural(tally.ticks, "tick")) }
                                } @else {
                                    span.quiet { "within its accepted bounds" }
                                }
                            }
                            (series.svg(self.first.as_ref().map(|first| first.tick)))
                        }
                    }
                }
            }
        }
    }

    fn lists(&self) -> Markup {
        html! {
            @if self.differing_count > MAX_PLOTS {
                details {
                    summary { "All " (self.differing_count) " parts that differ" @if self.differing_count > MAX_LISTED { ": the first " (MAX_LISTED) } }
                    div.card { table {
                        tr { th { "part" } th { "from tick" } th { "ticks" } }
                        @for tally in self.differing.iter().take(MAX_LISTED) {
                            tr { td { (tally.field) } td { (tally.first_tick) } td { (tally.ticks) } }
                        }
                    } }
                }
            }
            @if !self.same_fields.is_empty() && self.account.ticks_compared > 0 {
                h2 { "The same on every tick that was compared" }
                p { (self.same_fields.join(", ")) }
            }
        }
    }
}

/// A difference's pictures, its writes, and where the original's value came from.
fn details(difference: &Difference) -> Markup {
    let (short, whole) = (
        difference.explanation_lines(TRACE_LINES),
        difference.explanation_lines(WHOLE_TRACE_LINES),
    );
    let writes = difference.write_lines();
    html! {
        div.beside {
            @for (picture, caption) in difference.pictures.iter().zip(["The original", "The port", "The pixels that differ"]) {
                figure { (image(picture, caption)) figcaption { (caption) } }
            }
        }
        @if !writes.is_empty() {
            h2 { "Who wrote it" }
            div.card { pre { (writes.join("\n")) } }
        }
        @if !short.is_empty() {
            h2 { "Where the original's value came from" }
            div.card { pre { (short.join("\n")) } }
        }
        @if whole.len() > short.len() {
            details { summary { "The whole trace" } div.card { pre { (whole.join("\n")) } } }
        }
    }
}
