//! The terminal report.

use std::fmt::Write;

use super::Report;
use super::story::{Row, plural, rows};
use crate::finding::Finding;

/// Of the way down to a write, the last steps say most about when it happens.
const STEPS_SHOWN: usize = 7;
const SITES_SHOWN: usize = 12;

impl Report {
    /// The first `detailed` causes in full, and the rest a line each.
    pub fn text(&self, detailed: usize) -> String {
        let mut text = format!("{}: {}\n", self.target, self.headline());
        for (index, group) in self.groups().iter().enumerate() {
            let (first, number) = (group[0], index + 1);
            let sites = if group.len() > 1 {
                format!(", {}", plural(group.len(), "call"))
            } else {
                String::new()
            };
            let gap = if index <= detailed { "\n" } else { "" };
            _ = write!(text, "{gap}{number}. {} [{}{sites}]", self.cause(first), first.standing());
            if index < detailed {
                _ = writeln!(text, "\n   {}", self.message(first));
                self.proof_lines(first).iter().for_each(|line| _ = writeln!(text, "   {line}"));
                self.write_rows(&mut text, first);
                group[1..]
                    .iter()
                    .take(SITES_SHOWN)
                    .for_each(|other| _ = writeln!(text, "   Also: {}", self.message(other)));
                if group.len() > SITES_SHOWN + 1 {
                    _ = writeln!(text, "   And {} more.", group.len() - SITES_SHOWN - 1);
                }
            } else if group.iter().any(|finding| finding.at() != finding.cause()) {
                let sites: Vec<_> =
                    group.iter().take(SITES_SHOWN).map(|finding| self.hex(finding.at())).collect();
                _ = writeln!(text, " under {}", sites.join(", "));
            } else {
                text.push('\n');
            }
        }
        text.push('\n');
        for (finding, reason) in self.accepted() {
            _ = writeln!(
                text,
                "Accepted: {} at {}: {reason}",
                finding.kind.name(),
                self.place(finding.at())
            );
        }
        self.extent().iter().for_each(|line| _ = writeln!(text, "{line}"));
        text
    }

    fn write_rows(&self, text: &mut String, finding: &Finding) {
        let rows = rows(finding);
        let mut hidden = rows.iter().filter(|row| !row.is_key).count().saturating_sub(STEPS_SHOWN);
        let column = rows.iter().map(|row| self.instruction(row.at).len()).max().unwrap_or(0);
        let was_hidden = hidden;
        for &Row { role, at, is_key } in &rows {
            if !is_key && hidden > 0 {
                hidden -= 1;
                if hidden == 0 {
                    _ = writeln!(text, "       ({} on the way)", plural(was_hidden, "more step"));
                }
                continue;
            }
            let role = if is_key { role.into() } else { format!("  {role}") };
            let line = format!(
                "     {role:<12} {:>10}  {:<column$}  {}",
                self.hex(at),
                self.instruction(at),
                self.name(at).unwrap_or("")
            );
            _ = writeln!(text, "{}", line.trim_end());
        }
        self.other_writes(finding).iter().for_each(|others| _ = writeln!(text, "   {others}"));
    }
}
