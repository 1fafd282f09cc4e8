//! The instructions that one build has just run, and that another build has changed.

use std::collections::HashSet;
use std::ops::Range;

use sameframe_machine::{Moment, Step, Stop};
use sameframe_oracle::{Oracle, Tooling};
use sameframe_why::{Hex, Names};
use serde::Serialize;

use crate::Session;

/// With more, the builds differ throughout, or their code has moved.
const MAX_CHANGES: usize = 4;
/// A change may show only a tick or two after it ran.
const TICKS: u64 = 3;
const MAX_STEPS: u64 = 3_000_000;

#[derive(Clone, Debug, Serialize)]
pub struct ChangedCode {
    pub pc: Hex,
    pub symbol: Option<String>,
    pub original: String,
    pub port: String,
}

impl Session {
    /// Those of the last few ticks. It is empty if there are many.
    pub fn changed_code(&mut self, other: &Self) -> Vec<ChangedCode> {
        let first_tick = self.ticks().saturating_sub(TICKS - 1).max(1);
        let (start, end) =
            (self.tick_span(first_tick).map_or(0, |span| span.start), self.runner.cycles());
        // A tick that loads a level has too many steps to look at, and its last are the likeliest.
        let late = end.saturating_sub(self.runner.machine().info().cycles_per_second / 4);
        let changes = self.changed_code_in(start.max(late)..end, other);
        if changes.is_empty() && start < late {
            return self.changed_code_in(start..end, other);
        }
        changes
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
