//! The HTML report: one page that needs nothing else.

use std::fmt::Write;

use sameframe_html::{escape, page};

use super::Report;
use super::story::{plural, rows};
use crate::finding::Finding;

const STYLE: &str = "<style>\n\
    .lint td { text-align: left; }\n\
    .lint .key td { font-weight: bold; }\n\
    .lint summary { margin: 4px 0; overflow-wrap: anywhere; }\n\
    .lint ul { margin: 8px 0; padding-left: 20px; }\n\
    .lint details + details { border-top: 1px solid var(--line); }\n\
    </style>\n";

impl Report {
    /// A whole page, with every step of every finding.
    pub fn html(&self) -> String {
        let class = if self.open().next().is_some() { "differs" } else { "same" };
        let title = format!("{}: {}", self.target, self.headline());
        let mut html = format!(
            "{STYLE}<section class=\"lint\">\n<h1 class=\"{class}\">{}</h1>\n",
            escape(&title)
        );
        _ = writeln!(html, "<p class=\"quiet\">{}</p>", escape(self.extent().join(" ")));
        self.warnings.iter().for_each(|warning| {
            _ = writeln!(html, "<p class=\"quiet\">Warning: {}</p>", escape(warning))
        });
        for (number, group) in (1..).zip(self.groups()) {
            let (cause, confidence) = (escape(self.cause(group[0])), group[0].confidence.name());
            let sites = plural(group.len(), "place");
            _ = writeln!(
                html,
                "<h2>{number}. {cause} <span class=\"quiet\">· {confidence}, {sites}</span></h2>\n<div class=\"card\">"
            );
            for (index, finding) in group.into_iter().enumerate() {
                self.write_finding(&mut html, finding, index == 0);
            }
            html += "</div>\n";
        }
        if self.accepted().next().is_some() {
            html += "<h2>Accepted</h2>\n<div class=\"card\">\n";
            self.accepted().for_each(|(finding, _)| self.write_finding(&mut html, finding, false));
            html += "</div>\n";
        }
        page(&title, &(html + "</section>\n"))
    }

    fn write_finding(&self, html: &mut String, finding: &Finding, is_open: bool) {
        let reason = finding
            .accepted
            .as_ref()
            .map_or(String::new(), |reason| format!(" <em>{}</em>", escape(reason)));
        let open = if is_open { " open" } else { "" };
        _ = writeln!(
            html,
            "<details{open}><summary>{}{reason}</summary>\n<table>",
            escape(self.message(finding))
        );
        for row in rows(finding) {
            let class = if row.is_key { "key" } else { "quiet" };
            let blame =
                if row.is_key && row.at == finding.cause() { " class=\"differs\"" } else { "" };
            _ = writeln!(
                html,
                "<tr class=\"{class}\"><td>{}</td><td>{}</td><td{blame}>{}</td><td>{}</td></tr>",
                row.role,
                self.hex(row.at),
                escape(self.instruction(row.at)),
                escape(self.name(row.at).unwrap_or("")),
            );
        }
        *html += "</table>\n";
        self.other_writes(finding)
            .iter()
            .for_each(|others| _ = writeln!(html, "<p>{}</p>", escape(others)));
        if !finding.evidence.is_empty() {
            *html += "<ul class=\"quiet\">";
            finding.evidence.iter().for_each(|(points, fact)| {
                _ = write!(html, "<li>{points:+}: {}</li>", escape(fact))
            });
            *html += "</ul>\n";
        }
        *html += "</details>\n";
    }
}
