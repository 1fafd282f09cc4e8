//! The instructions that one build has just run, and that another build has changed.

use std::collections::HashSet;
use std::ops::Range;

use sameframe_machine::{Moment, Step, Stop};
use sameframe_oracle::{Oracle, Tooling};
use sameframe_why::{Hex, Names};
use serde::Serialize;

use crate::{Cell, Session};

/// With more, the builds differ throughout, or their code has moved.
const MAX_CHANGES: usize = 4;
/// A change may show only a tick or two after it ran.
const TICKS: u64 = 3;
const MAX_STEPS: u64 = 3_000_000;
/// How many quarters of a second are looked at, back from the end of a long tick.
const MAX_SPANS: u64 = 16;

#[derive(Clone, Debug, Serialize)]
pub struct ChangedCode {
    pub pc: Hex,
    pub symbol: Option<String>,
    pub original: String,
    pub port: String,
}

impl Session {
    /// Those of the last few ticks. It is empty if there are many. `cell` is what differs.
    pub fn changed_code(&mut self, other: &Self, cell: Option<&Cell>) -> Vec<ChangedCode> {
        let first_tick = self.ticks().saturating_sub(TICKS - 1).max(1);
        let (start, end) =
            (self.tick_span(first_tick).map_or(0, |span| span.start), self.runner.cycles());
        let reach = self.runner.machine().info().cycles_per_second / 4;
        if end - start <= reach {
            return self.changed_code_in(start..end, other);
        }
        // A tick that loads a level has too many steps to look at, so the likeliest come first.
        let written = cell.and_then(|cell| self.last_write_moments(std::slice::from_ref(cell))[0]);
        let latest = (0..MAX_SPANS)
            .map_while(|spans| end.checked_sub(spans * reach).filter(|&to| to > start));
        let likeliest =
            written.into_iter().chain(latest).map(|to| to.saturating_sub(reach).max(start)..to);
        let spans = likeliest.chain(std::iter::once(start..end));
        spans
            .map(|span| self.changed_code_in(span, other))
            .find(|changes| !changes.is_empty())
            .unwrap_or_default()
    }

    fn changed_code_in(&mut self, span: Range<Moment>, other: &Self) -> Vec<ChangedCode> {
        let (mut past, theirs) = (self.runner.past(), other.oracle().machine());
        past.seek(span.start);
        let (mut seen, mut changes) = (HashSet::new(), Vec::new());
        for _ in 0..MAX_STEPS {
            let (ours, pc) = (past.machine(), past.machine().pc());
            if ours.next_step() == Step::Instruction && seen.insert(pc) {
                let code = Oracle::code_at(ours, pc);
                let length = usize::from(ours.isa().describe(pc, &code).length).min(code.len());
                changes.extend((!theirs.holds(pc, &code[..length])).then(|| ChangedCode {
                    pc: Hex(pc),
                    symbol: self.name(ours, pc),
                    original: self.disassemble(ours, pc),
                    port: other.disassemble(theirs, pc),
                }));
            }
            let now = ours.now();
            if changes.len() > MAX_CHANGES
                || now >= span.end
                || past.run(now + 1, true) != Stop::Paused
            {
                break;
            }
        }
        if changes.len() > MAX_CHANGES { Vec::new() } else { changes }
    }
}
