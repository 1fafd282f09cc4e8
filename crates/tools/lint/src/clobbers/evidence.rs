//! Tells a clobber from a result.
//!
//! Hand-written code declares neither, so each suspect is weighed by how it is written. A result is
//! made on every path, close to the entry, for the caller alone, and its callers all look at it. An
//! accident is made on some paths, deep down, for the callee's own use, and few callers notice.

use std::cell::RefCell;
use std::collections::HashMap;

use sameframe_machine::isa::{Flow, Op, Operand, RegisterId};

use super::suspects::{Survey, Suspect};
use crate::flow::code::Code;
use crate::flow::lanes::Lanes;
use crate::flow::lowering::{Source, Spot};
use crate::flow::search::{Search, Set};
use crate::flow::summary::Summary;
use crate::score::{Evidence, POSSIBLE, facts};

/// A write is shared code's once this many calls pass it back.
const MANY_CALLS: u32 = 8;
/// Steps from set to call, or from call to read, that a programmer keeps in view.
const NEAR: usize = 24;
const FAR: usize = 64;
const SAMPLED_CALLS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Habit {
    /// Calls after which the register is read,
    readers: u32,
    /// and those among them that had put nothing in it.
    unprepared: u32,
}

pub(super) struct Weigher<'a> {
    search: &'a Search<'a>,
    survey: &'a Survey,
    by_callee: HashMap<(usize, RegisterId), Habit>,
    by_writer: HashMap<(usize, RegisterId), Habit>,
    put_to_use: RefCell<HashMap<(usize, Lanes), bool>>,
}

impl<'a> Weigher<'a> {
    pub fn new(search: &'a Search<'a>, survey: &'a Survey) -> Self {
        let mut weigher = Self {
            search,
            survey,
            by_callee: HashMap::new(),
            by_writer: HashMap::new(),
            put_to_use: RefCell::default(),
        };
        for suspect in &survey.suspects {
            let is_prepared = suspect.set.is_some_and(|set| !set.is_result && set.height == 0);
            let note = |habit: &mut Habit| {
                habit.readers += 1;
                habit.unprepared += u32::from(!is_prepared);
            };
            for callee in search.code.all_callees(suspect.call) {
                note(weigher.by_callee.entry((callee, suspect.register)).or_default());
            }
            for &writer in suspect.writers.keys() {
                note(weigher.by_writer.entry((writer, suspect.register)).or_default());
            }
        }
        weigher
    }

    /// Whether at least half the calls of `callee` are followed by a read of the register.
    fn is_usually_read(&self, callee: usize, register: RegisterId) -> bool {
        let readers = self.by_callee.get(&(callee, register)).map_or(0, |habit| habit.readers);
        2 * readers as usize >= self.search.code.nodes[callee].callers.len()
    }

    pub fn weigh(&self, suspect: &Suspect, set: Set, writer: usize, callee: usize) -> Evidence {
        if suspect.is_after_join {
            return self.of_join(suspect, callee);
        }
        let mut evidence = self.of_write(suspect, set, writer, callee);
        evidence.extend(self.of_set(suspect, set, callee));
        evidence.extend(self.of_read(suspect, callee));
        evidence
    }

    /// The write is a result, and is used as one. The accident is that it also reaches the other arm's read.
    fn of_join(&self, suspect: &Suspect, callee: usize) -> Evidence {
        let is_argument = self.search.summaries.of(callee).needs(self.search.code.layout.flags())
            & suspect.lanes
            != 0;
        facts([
            (
                true,
                POSSIBLE,
                "a result that one arm has finished with replaces the value that both arms read",
            ),
            (is_argument, -3, "it is also an argument of the call"),
        ])
    }

    /// Whether the caller loads a constant and stores it, and after the call stores the register again.
    fn is_constant_reused(&self, suspect: &Suspect, set: Set) -> bool {
        let code = self.search.code;
        let is_store = |step: usize| {
            code.step(step).instruction.effects.first().is_some_and(|effect| {
                matches!((effect.target, effect.op, &effect.sources[..]), (Operand::Memory(_), Op::Copy, &[Operand::Register(from)])
                    if from.id == suspect.register)
            })
        };
        matches!(self.loaded_by(set.step, suspect.register), Some(Operand::Constant(_)))
            && !set.is_result
            && set.height == 0
            && is_store(suspect.read.step)
            && code
                .next(set.step)
                .and_then(|next| self.search.read(next, suspect.lanes))
                .is_some_and(|first| {
                    is_store(first.step)
                        && first.calls.first().unwrap_or(&first.step) < &suspect.call
                })
    }

    /// Whether the callee hands back just what `writer` put in the lanes.
    fn is_left_alone(&self, writer: usize, lanes: Lanes) -> bool {
        let after = |&next: &usize| self.search.summaries.follow(next, lanes).changed;
        self.search.code.nodes[writer].successors.iter().all(|next| after(next) & lanes == 0)
    }

    fn of_write(&self, suspect: &Suspect, set: Set, writer: usize, callee: usize) -> Evidence {
        let (code, register) = (self.search.code, suspect.register);
        let summary = self.search.summaries.of(callee);
        let is_kept = suspect.lanes & summary.overwritten & !summary.kept == 0;
        let is_argument = summary.needs(code.layout.flags()) & suspect.lanes != 0;
        let is_wasted = !is_kept
            && !is_argument
            && !set.is_result
            && !set.is_used
            && set.height == 0
            && self.loaded_by(set.step, register).is_some();
        let written = code.nodes[writer].writes() & code.layout.whole(register);
        let is_scratch =
            code.nodes[writer].successors.iter().any(|&next| self.is_put_to_use(next, written));
        let is_compiled = code.layout.returns_by_stack() && summary.uses.stack_reach > 4;
        let is_stored_callee = !code.nodes[suspect.call].callees.contains(&callee);
        let exposures = self.survey.exposures.get(&(writer, register)).copied().unwrap_or(1);
        let readers = self.by_writer.get(&(writer, register)).map_or(0, |habit| habit.readers);
        let own_steps =
            code.map.routine(code.step(callee).address()).map_or(&[][..], |routine| &routine.steps);
        let is_deep = own_steps.binary_search(&code.step(writer).address()).is_err();
        let is_shared = exposures >= MANY_CALLS;
        let callers = self.by_callee.get(&(callee, register)).copied().unwrap_or_default();
        let others_unprepared =
            callers.unprepared - u32::from(set.is_result || set.height > 0).min(callers.unprepared);
        let is_promised = code.layout.preserved_by_convention() & suspect.lanes != 0;
        let is_same = set.step == writer
            || !set.is_result
                && self.write_the_same(set.step, writer, suspect)
                && self.is_left_alone(writer, suspect.lanes);
        let is_reused = !is_kept && is_scratch && self.is_constant_reused(suspect, set);
        facts([
            (is_promised, 8, "the calling convention promises to preserve it"),
            (
                is_promised && may_be_restore(code, summary, writer, suspect.lanes),
                -20,
                "the write may restore it from memory",
            ),
            (is_kept, 3, "the callee leaves it alone on other paths"),
            (is_wasted, 2, "the value set can reach no other read"),
            (
                !is_kept && !is_wasted && !is_reused,
                -4,
                "the callee overwrites it on every path, as it would a result",
            ),
            (
                is_reused,
                5,
                "the caller stored its constant before the call, and stores it again after",
            ),
            (is_scratch, 2, "the callee uses the value itself"),
            (!is_scratch, -3, "the callee makes no use of the value, as with a result"),
            (is_deep, 2, "the write is in another routine than the one called"),
            (
                is_shared && 8 * readers <= exposures,
                2,
                "few of the calls that lead to the write read it",
            ),
            (is_shared && 2 * readers >= exposures && !is_deep, -2, "most callers read it"),
            (
                !is_deep
                    && callers.readers > 1
                    && callers.readers as usize >= code.nodes[callee].callers.len()
                    && !is_promised,
                -4,
                "every caller of the routine that writes it reads it",
            ),
            (
                is_compiled && register == 0,
                -6,
                "a routine with stack arguments returns its result there",
            ),
            (
                code.step(writer).instruction.mnemonic == "exg",
                -4,
                "the write only exchanges registers",
            ),
            (
                !is_stored_callee
                    && others_unprepared > 0
                    && self.is_usually_read(callee, register),
                -4,
                "other callers take it as a result",
            ),
            (
                self.search.is_compiled
                    && code.layout.returns_by_stack()
                    && !code.layout.cpu.is_callee_saved(register),
                -4,
                "a compiler keeps a value there only if it knows that the callee does",
            ),
            (is_same, -8, "the write puts back the value that was set"),
        ])
    }

    fn of_set(&self, suspect: &Suspect, set: Set, callee: usize) -> Evidence {
        let code = self.search.code;
        let is_junk = set.is_result
            && !suspect.is_packed
            && !(set.is_used
                || code
                    .all_callees(set.step)
                    .any(|earlier| self.is_usually_read(earlier, suspect.register)));
        let is_partial = !set.is_result && suspect.lanes & !code.nodes[set.step].writes() != 0;
        let is_argument =
            self.search.summaries.of(callee).needs(code.layout.flags()) & suspect.lanes != 0;
        // A pointer that the callee works through is wanted, however far up it was made.
        let is_handed_down = is_argument
            && !set.is_result
            && code.layout.cpu.address_registers.contains(&suspect.register);
        let is_wholesale = !set.is_result
            && code
                .layout
                .by_register(code.nodes[set.step].writes() & code.layout.reportable())
                .count()
                > 8;
        facts([
            (is_argument, 1, "it is also an argument of the call"),
            (suspect.is_packed, 2, "it holds two words, and the caller swaps to the second"),
            (set.is_result && !suspect.is_packed, -2, "the value is one that an earlier call left"),
            (is_junk || is_wholesale, -5, "nothing shows that the value was wanted"),
            (is_partial, -1, "the set does not cover all that is read"),
            (
                suspect.is_leftover
                    && !suspect.is_packed
                    && !matches!(
                        self.loaded_by(set.step, suspect.register),
                        Some(Operand::Constant(_))
                    ),
                -5,
                "only upper bytes matter, and the set did not clear them",
            ),
            (set.height > 0 && !is_handed_down, -1, "it is set by a caller further up"),
            (set.height > 1 && !is_handed_down, -2, "it is set several callers up"),
            (set.distance as usize > FAR, -2, "the set is far from the call"),
        ])
    }

    fn of_read(&self, suspect: &Suspect, callee: usize) -> Evidence {
        let (code, read) = (self.search.code, &suspect.read);
        let reader = code.step(read.step);
        let is_direct = read.calls.is_empty();
        let is_stepped = is_direct && reader.instruction.effects.iter().any(|effect| {
            matches!((effect.op, &effect.sources[..]), (Op::Add | Op::Subtract, &[from, Operand::Constant(_)])
                if from == effect.target && matches!(from, Operand::Register(part) if part.id == suspect.register))
        });
        let is_passed_again =
            read.calls.first().is_some_and(|&call| code.nodes[call].callees.contains(&callee))
                || read
                    .path
                    .iter()
                    .any(|&step| code.step(step).address() == code.step(callee).address());
        let guard = self.guard(suspect);
        let is_fresh = suspect.set.is_some_and(|set| !set.is_result && set.height == 0);
        let is_counted = is_fresh
            && reader.targets.first().is_some_and(|&top| top <= code.step(suspect.call).address());
        let is_only_tested = code.nodes[read.step].writes() & !code.layout.flags() == 0
            && matches!(reader.instruction.mnemonic, "tst" | "cmpi" | "btst")
            && code.nodes[read.step].lowered[0].decides & suspect.lanes == 0;
        facts([
            (is_stepped, 2, "the caller steps it, as a counter or pointer"),
            (
                is_stepped && is_counted && reader.instruction.mnemonic == "dbf",
                3,
                "it counts the loop that makes the call",
            ),
            (
                is_direct && code.layout.cpu.is_usually_compiled && is_fresh,
                4,
                "the calling convention returns nothing there",
            ),
            (
                !is_direct
                    && !is_passed_again
                    && !suspect.set.is_some_and(|set| self.is_constant_reused(suspect, set))
                    && !self.is_parameter(read.calls[0], suspect),
                -5,
                "the later callee is not usually given it",
            ),
            (
                self.is_own_variable(suspect),
                -7,
                "the later callee gives it a value itself on the way to the read",
            ),
            (is_passed_again, 1, "it is passed to the same routine again"),
            (
                is_direct && is_only_tested && read.path.len() <= 2,
                -3,
                "it is tested at once, as a result would be",
            ),
            (guard != 0, -3, "the read depends on how the callee said it went"),
            (self.is_status(guard, callee), -4, "the callee has a status register just to say so"),
            (!suspect.decides, -1, "it decides no branch or address nearby"),
            (
                code.layout.bytes(suspect.lanes) & 0b11 == 0 && !suspect.is_packed,
                -2,
                "only its upper half matters",
            ),
            (read.path.len() > NEAR, -1, "the read is some way from the call"),
            (read.path.len() > FAR || read.calls.len() > 2, -2, "the read is far from the call"),
        ])
    }

    /// Whether the values that `lanes` have at `start` go on to do more than be returned.
    fn is_put_to_use(&self, start: usize, lanes: Lanes) -> bool {
        *self.put_to_use.borrow_mut().entry((start, lanes)).or_insert_with(|| {
            let after = self.search.summaries.follow(start, lanes);
            (after.uses.decide | after.uses.stored) & lanes != 0
        })
    }

    /// Whether most calls of what `call` calls come soon after a set of the suspect's lanes. If not,
    /// the path on which the callee reads them is probably one that it never takes.
    fn is_parameter(&self, call: usize, suspect: &Suspect) -> bool {
        let code = self.search.code;
        let sites = code.nodes[call]
            .callees
            .iter()
            .flat_map(|&callee| &code.nodes[callee].callers)
            .take(SAMPLED_CALLS);
        let votes = sites.map(|&site| match self.search.set(site, suspect.lanes) {
            Some(set)
                if !set.is_result
                    && set.height <= 1
                    && !(code.layout.cpu.is_usually_compiled && set.is_used) =>
            {
                1
            }
            _ => -1,
        });
        votes.sum::<i32>() > 0
    }

    /// Whether the read is inside a later callee that has a path to it with a write of its own.
    fn is_own_variable(&self, suspect: &Suspect) -> bool {
        let entries = suspect
            .read
            .calls
            .last()
            .map_or(&[][..], |&call| &self.search.code.nodes[call].callees);
        entries
            .iter()
            .any(|&entry| self.search.is_written_between(entry, suspect.read.step, suspect.lanes))
    }

    /// If the first thing after the call is a branch on the callee's answer, the flags and other
    /// lanes that make up that answer.
    fn guard(&self, suspect: &Suspect) -> Lanes {
        let code = self.search.code;
        let changed = self.search.changed_by_call(suspect.call);
        let (mut answer, mut consulted) = (changed & !code.layout.whole(suspect.register), 0);
        let before_read = &suspect.read.path[..suspect.read.path.len() - 1];
        for &step in before_read.iter().take(4) {
            let (node, instruction) = (&code.nodes[step], &code.step(step).instruction);
            consulted |= node.reads() & answer;
            if matches!(instruction.flow, Flow::Branch { .. }) {
                let is_guard = node.lowered[0].decides & answer != 0
                    && !instruction.mnemonic.starts_with("db");
                return if is_guard { consulted } else { 0 };
            }
            answer = if node.reads() & answer != 0 {
                answer | node.writes()
            } else {
                answer & !node.writes()
            };
        }
        0
    }

    /// Whether `callee` only ever puts constants in the registers among `lanes`.
    fn is_status(&self, lanes: Lanes, callee: usize) -> bool {
        let layout = self.search.code.layout;
        layout.by_register(lanes & !layout.flags()).any(|(register, lanes)| {
            let writers = self.search.summaries.of(callee).writers(lanes);
            let is_constant = |&writer: &usize| {
                matches!(self.loaded_by(writer, register), Some(Operand::Constant(_)))
            };
            !writers.is_empty() && writers.iter().all(is_constant)
        })
    }

    /// What the step copies into the register, if that is how it writes it.
    fn loaded_by(&self, step: usize, register: RegisterId) -> Option<Operand> {
        let mut effects =
            self.search.code.step(step).instructions().flat_map(|instruction| &instruction.effects);
        let effect = effects
            .find(|it| matches!(it.target, Operand::Register(part) if part.id == register))?;
        matches!(effect.op, Op::Copy | Op::SignExtend).then(|| effect.sources[0])
    }

    /// Whether two steps load the same thing into the suspect's lanes.
    fn write_the_same(&self, a: usize, b: usize, suspect: &Suspect) -> bool {
        let code = self.search.code;
        let bytes = code.layout.bytes(suspect.lanes);
        match (self.loaded_by(a, suspect.register), self.loaded_by(b, suspect.register)) {
            (Some(Operand::Constant(a)), Some(Operand::Constant(b))) => {
                (0..4).all(|byte| bytes >> byte & 1 == 0 || (a ^ b) >> (8 * byte) & 0xFF == 0)
            }
            (Some(Operand::Register(_)), _) | (None, _) => false,
            (a, b) => a == b,
        }
    }
}

/// Whether `writer` loads lanes that its routine stored somewhere, through a pointer that is not followed.
pub(super) fn may_be_restore(code: &Code, summary: &Summary, writer: usize, lanes: Lanes) -> bool {
    let is_load = |assignment: &(Spot, Source)| match *assignment {
        (Spot::Lane(lane), Source::Copy(Spot::Memory(_))) => lanes >> lane & 1 != 0,
        _ => false,
    };
    let loads = code.nodes[writer].lowered.iter().flat_map(|part| &part.assignments).any(is_load);
    loads && summary.uses.stored & lanes != 0
}
