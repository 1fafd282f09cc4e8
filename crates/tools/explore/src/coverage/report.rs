//! Coverage as plain data, and in words. Its serialised form is the JSON that users see.

use std::cmp::Reverse;
use std::fmt;

use sameframe_coverage::{Never, Probes};
use sameframe_types::plural;
use sameframe_why::Hex;
use serde::Serialize;

const MAX_LISTED: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Count {
    pub reached: u64,
    pub total: u64,
}

impl Count {
    pub(super) fn add(&mut self, count: u64, is_reached: bool) {
        self.reached += if is_reached { count } else { 0 };
        self.total += count;
    }

    /// Counts a branch's two ways.
    pub(super) fn add_ways(&mut self, never: Option<Never>) {
        ways_gone(never).into_iter().for_each(|is_gone| self.add(1, is_gone));
    }

    /// `3 of 8 functions (37.5%)`, rounded down so that 100% means all.
    fn of(self, things: &str) -> String {
        let share = 1000 * self.reached / self.total.max(1);
        format!("{} of {} {things} ({}.{}%)", self.reached, self.total, share / 10, share % 10)
    }
}

/// Whether a branch was taken, and whether it fell through.
pub(super) fn ways_gone(never: Option<Never>) -> [bool; 2] {
    [Never::Taken, Never::FallenThrough]
        .map(|way| never != Some(way) && never != Some(Never::Reached))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub functions: Count,
    pub instructions: Count,
    /// Two ways for each conditional branch.
    pub branches: Count,
}

impl Totals {
    pub(crate) fn of(probes: &Probes) -> Self {
        let mut totals = Self::default();
        for function in probes.outline().functions() {
            totals.functions.add(1, function.blocks.iter().any(|block| probes.has_reached(block)));
            for block in function.blocks {
                totals.instructions.add(block.instructions.len() as u64, probes.has_reached(block));
                block.branch.inspect(|_| totals.branches.add_ways(probes.never(block)));
            }
        }
        totals
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (functions, instructions) =
            (self.functions.of("functions"), self.instructions.of("instructions"));
        write!(f, "{functions}, {instructions} and {}", self.branches.of("ways of branches"))
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct FunctionSummary {
    pub name: String,
    pub address: Hex,
    /// Whether any of it ran.
    pub reached: bool,
    pub instructions: Count,
    pub branches: Count,
    /// Its branches that ran, and went only one way.
    pub one_way: Vec<OneWay>,
}

#[derive(Clone, Debug, Serialize)]
pub struct OneWay {
    pub address: Hex,
    /// `taken` or `fallen through`.
    pub never: &'static str,
}

/// A run, and the tick from which it holds the port to nothing.
#[derive(Clone, Debug, Serialize)]
pub struct Differing {
    pub scenario: String,
    pub tick: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    pub game: String,
    pub runs: usize,
    pub ticks: u64,
    pub reached: Totals,
    pub port: Option<String>,
    /// What ran before each run's first difference.
    pub held: Option<Totals>,
    pub differing: Vec<Differing>,
    /// All of them, by address.
    pub functions: Vec<FunctionSummary>,
}

impl Coverage {
    /// The figures, a sentence each.
    pub(super) fn summary(&self) -> Vec<String> {
        let runs =
            format!("{} of {} in all", plural(self.runs as u64, "run"), plural(self.ticks, "tick"));
        let held = self.held.map(|held| format!("The port has been held to {held}."));
        let differing =
            self.differing.iter().take(MAX_LISTED).map(|Differing { scenario, tick }| {
                format!(
                    "{scenario} differs on tick {tick}, and counts for the port only before that."
                )
            });
        [format!("{runs} reached {}.", self.reached)]
            .into_iter()
            .chain(held)
            .chain(differing)
            .collect()
    }

    /// The largest gaps, or with `is_whole` all of them.
    pub fn text(&self, is_whole: bool) -> String {
        let mut lines = vec![format!("{}: {}", self.game, self.summary().join("\n"))];
        let mut gaps: Vec<_> = self.functions.iter().collect();
        gaps.sort_by_key(|own| Reverse(own.instructions.total - own.instructions.reached));
        let never = gaps.iter().filter(|own| !own.reached).map(|own| {
            format!(
                "{} {}: {}",
                own.address,
                own.name,
                plural(own.instructions.total, "instruction")
            )
        });
        let is_partial = |own: &&&FunctionSummary| {
            own.reached
                && (own.instructions.reached < own.instructions.total || !own.one_way.is_empty())
        };
        let partly = gaps.iter().filter(is_partial).map(|own| {
            let shown = if is_whole { usize::MAX } else { 2 };
            let ways = own
                .one_way
                .iter()
                .take(shown)
                .map(|way| format!("; {} never {}", way.address, way.never));
            let more =
                own.one_way.get(shown).map(|_| format!("; {} more", own.one_way.len() - shown));
            format!(
                "{} {}: {}{}",
                own.address,
                own.name,
                own.instructions.of("instructions"),
                ways.chain(more).collect::<String>()
            )
        });
        for (title, items) in
            [("Never reached", never.collect::<Vec<_>>()), ("Reached in part", partly.collect())]
        {
            let shown = if is_whole { items.len() } else { items.len().min(MAX_LISTED) };
            lines.extend((shown > 0).then(|| format!("\n{title}:")));
            lines.extend(items[..shown].iter().map(|item| format!("  {item}")));
            lines.extend(
                (shown < items.len())
                    .then(|| format!("  and {} more; --all lists them", items.len() - shown)),
            );
        }
        lines.join("\n")
    }
}
