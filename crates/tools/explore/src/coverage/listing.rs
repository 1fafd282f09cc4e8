//! The disassembly with each instruction marked, as a page and as an lcov tracefile.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use maud::{Markup, html};
use sameframe_coverage::{Block, Never, Probes};
use sameframe_oracle::Tooling;
use sameframe_scenario::Session;
use sameframe_why::Hex;

use super::Coverage;
use super::report::{Count, FunctionSummary, OneWay, ways_gone};

struct Line {
    address: Hex,
    text: String,
    /// Its file and line, if the debug information says.
    source: Option<(String, u32)>,
    is_reached: bool,
    /// It ran only after the port had differed.
    is_unheld: bool,
    /// For a conditional branch, what it has never been.
    branch: Option<Option<Never>>,
}

struct Function {
    name: String,
    address: Hex,
    lines: Vec<Line>,
}

pub struct Listing(Vec<Function>);

impl Listing {
    pub(super) fn new(session: &Session, reached: &Probes, held: Option<&Probes>) -> Self {
        let (original, machine) = (session.original(), session.oracle().machine());
        let exact_name =
            |at| original.symbols.at(machine.canonical(at)).map(|symbol| symbol.describe(0));
        let line = |block: &Block, at| Line {
            address: Hex(at),
            text: reached.outline().text(block, at, &exact_name),
            source: original.source_line(at).map(|source| (source.file, source.line)),
            is_reached: reached.has_reached(block),
            is_unheld: reached.has_reached(block)
                && held.is_some_and(|held| !held.has_reached(block)),
            branch: (block.branch == Some(at)).then(|| reached.never(block)),
        };
        let functions = reached.outline().functions().into_iter().map(|function| Function {
            name: exact_name(function.entry).unwrap_or_else(|| format!("sub_{:x}", function.entry)),
            address: Hex(function.entry),
            lines: function
                .blocks
                .iter()
                .flat_map(|block| block.instructions.iter().map(|&at| line(block, at)))
                .collect(),
        });
        Self(functions.collect())
    }

    pub(super) fn summaries(&self) -> Vec<FunctionSummary> {
        self.0.iter().map(Function::summary).collect()
    }

    pub fn page(&self, coverage: &Coverage) -> String {
        let title = format!("Coverage of {}", coverage.game);
        let body = html! {
            h1 { (title) }
            @for sentence in coverage.summary() { p { (sentence) } }
            p.quiet {
                span.same { "+ ran" } ", " span.partial { "~ ran, but one way only"
                @if coverage.held.is_some() { ", or only after a difference" } } ", " span.differs { "- never ran" }
            }
            @for (title, is_reached) in [("Reached", true), ("Never reached", false)] {
                h2 { (title) }
                @for (function, summary) in self.0.iter().zip(&coverage.functions) {
                    @if summary.reached == is_reached { (function.markup(summary)) }
                }
            }
        };
        sameframe_html::page(&title, body)
    }

    /// The tracefile. Code with no source line stands on lines of a disassembly, which is also
    /// returned if there is any, and belongs at `listing`.
    pub fn lcov(&self, listing: &Path) -> (String, Option<String>) {
        let (mut files, mut text) = (BTreeMap::<String, Record>::new(), Vec::new());
        for function in &self.0 {
            let has_source = function.lines.iter().any(|line| line.source.is_some());
            text.extend((!has_source).then(|| format!("{}:", function.name)));
            let mut is_named = false;
            for line in &function.lines {
                text.extend((!has_source).then(|| format!("    {}  {}", line.address, line.text)));
                let own = (!has_source).then(|| (listing.display().to_string(), text.len() as u32));
                let Some((file, number)) = own.or_else(|| line.source.clone()) else { continue };
                let record = files.entry(file).or_default();
                if !std::mem::replace(&mut is_named, true) {
                    record.functions.push((
                        number,
                        &function.name,
                        function.lines.iter().any(|line| line.is_reached),
                    ));
                }
                *record.lines.entry(number).or_default() |= line.is_reached;
                record.branches.extend(line.branch.map(|never| (number, never)));
            }
        }
        let records = files.iter().map(|(file, record)| record.text(file));
        (records.collect(), (!text.is_empty()).then(|| text.join("\n") + "\n"))
    }
}

impl Function {
    fn summary(&self) -> FunctionSummary {
        let (mut instructions, mut branches, mut one_way) =
            (Count::default(), Count::default(), Vec::new());
        for line in &self.lines {
            instructions.add(1, line.is_reached);
            line.branch.inspect(|&never| branches.add_ways(never));
            one_way.extend(line.one_way().map(|never| OneWay { address: line.address, never }));
        }
        let (name, address) = (self.name.clone(), self.address);
        FunctionSummary {
            name,
            address,
            reached: instructions.reached > 0,
            instructions,
            branches,
            one_way,
        }
    }

    fn markup(&self, summary: &FunctionSummary) -> Markup {
        let (Count { reached, total }, mark) = (summary.instructions, |line: &Line| line.mark());
        let is_whole = self.lines.iter().all(|line| mark(line) == WHOLE);
        let (_, class) = if is_whole {
            WHOLE
        } else if summary.reached {
            PARTLY
        } else {
            MISSED
        };
        html! {
            details {
                summary { code class=(class) { (self.address) " " (self.name) } " " span.quiet { (reached) " of " (total) } }
                pre.card {
                    @for lines in self.lines.chunk_by(|one, next| mark(one) == mark(next)) {
                        span class=(mark(&lines[0]).1) {
                            @for line in lines {
                                (mark(line).0) " " (line.address) "  " (line.text)
                                @if let Some(never) = line.one_way() { "    ; never " (never) }
                                "\n"
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A sign, and the style sheet's class.
type Mark = (char, &'static str);
const WHOLE: Mark = ('+', "same");
const PARTLY: Mark = ('~', "partial");
const MISSED: Mark = ('-', "differs");

impl Line {
    fn one_way(&self) -> Option<&'static str> {
        self.branch?.filter(|&never| never != Never::Reached).map(Never::words)
    }

    fn mark(&self) -> Mark {
        match self.is_reached {
            false => MISSED,
            true if self.is_unheld || self.one_way().is_some() => PARTLY,
            true => WHOLE,
        }
    }
}

/// One file's part of a tracefile. Traps do not count, so whatever ran ran once.
#[derive(Default)]
struct Record<'a> {
    functions: Vec<(u32, &'a str, bool)>,
    lines: BTreeMap<u32, bool>,
    branches: Vec<(u32, Option<Never>)>,
}

impl Record<'_> {
    fn text(&self, file: &str) -> String {
        let (mut text, mut counts) =
            (format!("SF:{}\n", file.replace('\n', " ")), [Count::default(); 3]);
        for &(line, name, is_reached) in &self.functions {
            let name = name.replace([',', '\n'], " ");
            _ = writeln!(text, "FN:{line},{name}\nFNDA:{},{name}", u8::from(is_reached));
            counts[0].add(1, is_reached);
        }
        for (block, &(line, never)) in self.branches.iter().enumerate() {
            for (way, is_gone) in ways_gone(never).into_iter().enumerate() {
                let times = if never == Some(Never::Reached) {
                    "-"
                } else {
                    ["0", "1"][usize::from(is_gone)]
                };
                _ = writeln!(text, "BRDA:{line},{block},{way},{times}");
            }
            counts[1].add_ways(never);
        }
        for (line, &is_reached) in &self.lines {
            _ = writeln!(text, "DA:{line},{}", u8::from(is_reached));
            counts[2].add(1, is_reached);
        }
        for (key, Count { reached, total }) in ["FN", "BR", "L"].into_iter().zip(counts) {
            _ = writeln!(text, "{key}F:{total}\n{key}H:{reached}");
        }
        text + "end_of_record\n"
    }
}
