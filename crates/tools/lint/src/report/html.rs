//! The HTML report: one page that needs nothing else.

use maud::{Markup, PreEscaped, html};
use sameframe_html::page;

use super::Report;
use super::story::{plural, rows};
use crate::finding::Finding;

const STYLE: &str = "\
    .lint td { text-align: left; }\n\
    .lint .key td { font-weight: bold; }\n\
    .lint summary { margin: 4px 0; overflow-wrap: anywhere; }\n\
    .lint ul { margin: 8px 0; padding-left: 20px; }\n\
    .lint details + details { border-top: 1px solid var(--line); }\n";

impl Report {
    /// A whole page, with every step of every finding.
    pub fn html(&self) -> String {
        let class = if self.open().next().is_some() { "differs" } else { "same" };
        let title = format!("{}: {}", self.target, self.headline());
        let body = html! {
            style { (PreEscaped(STYLE)) }
            section.lint {
                h1 class=(class) { (title) }
                p.quiet { (self.extent().join(" ")) }
                @for warning in &self.warnings { p.quiet { "Warning: " (warning) } }
                @for (number, group) in (1..).zip(self.groups()) { (self.group_html(number, &group)) }
                @if self.accepted().next().is_some() {
                    h2 { "Accepted" }
                    div.card {
                        @for (finding, _) in self.accepted() { (self.finding_html(finding, false)) }
                    }
                }
            }
        };
        page(&title, body)
    }

    fn group_html(&self, number: usize, group: &[&Finding]) -> Markup {
        html! {
            h2 {
                (number) ". " (self.cause(group[0])) " "
                span.quiet { "· " (group[0].standing()) ", " (plural(group.len(), "place")) }
            }
            div.card {
                @for (index, finding) in group.iter().enumerate() {
                    (self.finding_html(finding, index == 0))
                }
            }
        }
    }

    fn finding_html(&self, finding: &Finding, is_open: bool) -> Markup {
        html! {
            details open[is_open] {
                summary {
                    (self.message(finding))
                    @if let Some(reason) = &finding.accepted { " " em { (reason) } }
                }
                @for line in self.proof_lines(finding) { p { (line) } }
                table {
                    @for row in rows(finding) {
                        @let is_cause = row.is_key && row.at == finding.cause();
                        tr class=(if row.is_key { "key" } else { "quiet" }) {
                            td { (row.role) }
                            td { (self.hex(row.at)) }
                            td class=[is_cause.then_some("differs")] { (self.instruction(row.at)) }
                            td { (self.name(row.at).unwrap_or("")) }
                        }
                    }
                }
                @if let Some(others) = self.other_writes(finding) { p { (others) } }
                @if !finding.evidence.is_empty() {
                    ul.quiet {
                        @for (points, fact) in &finding.evidence {
                            li { (format!("{points:+}")) ": " (fact) }
                        }
                    }
                }
            }
        }
    }
}
