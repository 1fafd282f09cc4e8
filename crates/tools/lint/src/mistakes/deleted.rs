//! An object that is used after a call has deleted it.
//!
//! To delete an object is to fill its record with zeros, so the later code reads zeros, or writes
//! into a slot that counts as free. That code may also be whatever goes through a list, if the object
//! was put on it just before it was deleted.

use std::collections::{HashMap, HashSet, VecDeque};

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Instruction, Op, Operand, RegisterId};

use crate::bytes::accesses;
use crate::finding::{Finding, Kind, Mistake};
use crate::flow::loops::{Loop, constant_move};
use crate::flow::search::Search;
use crate::score::{LIKELY, facts};

const RECORD_BYTES: std::ops::RangeInclusive<u32> = 16..=256;
const MAX_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 24;
/// How far after the call a use is looked for, in steps.
const MAX_USE_STEPS: usize = 400;
/// And how far into a call a list is.
const MAX_LIST_STEPS: usize = 1500;
const RETURN_ADDRESS_BYTES: i32 = 4;

/// One bit for each register that holds the object's address.
type Holders = u32;

/// A loop that fills a record with zeros.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Wipe {
    register: RegisterId,
    store: Address,
}

/// What a routine may do to the object that it is given.
#[derive(Clone, Copy, Default)]
struct Fate {
    /// It may delete the object and return,
    deletes: Option<Wipe>,
    /// or do so and return to its caller's caller,
    deletes_and_skips: Option<Wipe>,
    /// or leave the object alive.
    spares: bool,
}

struct Deletions<'a> {
    search: &'a Search<'a>,
    wipes: HashMap<usize, Wipe>,
    /// The steps from which a wipe can be reached.
    leads_to_wipe: Vec<bool>,
    fates: HashMap<(usize, RegisterId), Fate>,
}

pub(super) fn find(search: &Search, loops: &[Loop]) -> Vec<Finding> {
    let code = search.code;
    let wipes: HashMap<_, _> =
        loops.iter().filter_map(|it| Some((it.top, wipe(search, it)?))).collect();
    let (mut leads_to_wipe, mut pending) =
        (vec![false; code.nodes.len()], Vec::from_iter(wipes.keys()));
    while let Some(&step) = pending.pop() {
        if !std::mem::replace(&mut leads_to_wipe[step], true) {
            pending.extend(code.nodes[step].predecessors.iter().chain(&code.nodes[step].callers));
        }
    }
    let mut deletions = Deletions { search, wipes, leads_to_wipe, fates: HashMap::new() };
    let registers = code.layout.cpu.address_registers.clone();
    let calls = (0..code.nodes.len()).filter(|&call| code.step(call).is_call());
    let pairs = calls.flat_map(|call| registers.clone().map(move |register| (call, register)));
    let found =
        |(call, id)| deletions.after_call(call, id).or_else(|| deletions.after_listing(call, id));
    pairs.filter_map(found).collect()
}

fn wipe(search: &Search, found: &Loop) -> Option<Wipe> {
    let cursor = search.cursors(found).find(|cursor| cursor.fill.is_some() && cursor.stride > 0)?;
    let is_record = search.constants(found.top, false).iter().any(|way| {
        let bytes = way
            .register(found.counter, 16)
            .map(|it| (it.0 + 1).saturating_mul(cursor.stride as u32));
        cursor.fill.and_then(|fill| way.value(fill)) == Some(0)
            && way.register(cursor.register, 32).is_none()
            && bytes.is_some_and(|bytes| RECORD_BYTES.contains(&bytes))
    });
    (is_record && cursor.span == (0..cursor.stride))
        .then_some(Wipe { register: cursor.register, store: cursor.access })
}

fn holds(holders: Holders, id: RegisterId) -> bool {
    holders.unbounded_shr(id.into()) & 1 != 0
}

/// The fields that the instruction touches: each one's offset and width, and whether it is written.
fn fields(
    instruction: &Instruction,
    holders: Holders,
) -> impl Iterator<Item = (RegisterId, u32, u8, bool)> {
    accesses(instruction).filter_map(move |(memory, is_write)| {
        let base = memory.address.base.filter(|base| holds(holders, base.id))?;
        Some((base.id, memory.address.offset, memory.width, is_write))
    })
}

impl Deletions<'_> {
    /// The registers that hold the object after the step, and after any routine that it calls.
    fn holders_after(&self, index: usize, before: Holders) -> Holders {
        let (code, mut after) = (self.search.code, before);
        for effect in &code.step(index).instruction.effects {
            let Operand::Register(to) = effect.target else { continue };
            let is_copy = match (effect.op, &effect.sources[..]) {
                (Op::Copy, &[Operand::Register(from)]) => holds(before, from.id),
                (Op::Copy, &[Operand::AddressOf(from)]) => {
                    from.offset == 0
                        && from.index.is_none()
                        && from.base.is_some_and(|it| holds(before, it.id))
                }
                _ => false,
            };
            let bit = 1u32.unbounded_shl(to.id.into());
            after = if is_copy && to.bits == 32 { after | bit } else { after & !bit };
        }
        let lost =
            code.layout.by_register(self.search.lost_in_call(index) & code.layout.reportable());
        lost.fold(after, |after, (id, _)| after & !(1 << id))
    }

    fn fate(&mut self, entry: usize, register: RegisterId, depth: usize) -> Fate {
        let untouched = Fate { spares: true, ..Fate::default() };
        if !self.leads_to_wipe[entry] || depth == MAX_DEPTH {
            return untouched;
        }
        if let Some(&known) = self.fates.get(&(entry, register)) {
            return known;
        }
        // This stands while a routine that calls itself is being followed.
        self.fates.insert((entry, register), untouched);
        let fate = self.follow(entry, register, depth);
        self.fates.insert((entry, register), fate);
        fate
    }

    fn follow(&mut self, entry: usize, register: RegisterId, depth: usize) -> Fate {
        let code = self.search.code;
        let mut fate = Fate::default();
        // A step, the object's holders, the stack pointer, and what has deleted the object.
        let start = (entry, 1 << register, 0, None::<Wipe>);
        let (mut seen, mut pending) = (HashSet::from([start]), vec![start]);
        while let Some((index, holders, mut stack, mut wiped)) =
            pending.pop().filter(|_| seen.len() < MAX_STEPS)
        {
            let step = code.step(index);
            if let Some(&wipe) = self.wipes.get(&index).filter(|it| holds(holders, it.register)) {
                wiped = Some(wipe);
            } else if fields(&step.instruction, holders)
                .any(|(_, offset, _, is_write)| is_write && offset == 0)
            {
                // The slot has been given a new object.
                wiped = None;
            }
            if wiped.is_none() && (holders == 0 || !self.leads_to_wipe[index]) {
                fate.spares = true;
                continue;
            }
            let mut outcomes = vec![wiped];
            if step.instruction.flow == Flow::Return {
                match stack {
                    0 => fate.deletes = fate.deletes.or(wiped),
                    RETURN_ADDRESS_BYTES => {
                        fate.deletes_and_skips = fate.deletes_and_skips.or(wiped)
                    }
                    _ => {}
                }
            } else if !step.is_call() {
                let is_stack =
                    |to| matches!(to, Operand::Register(it) if it.id == code.layout.stack_pointer);
                let moves =
                    step.instruction.effects.iter().filter(|effect| is_stack(effect.target));
                stack = moves.filter_map(constant_move).fold(stack, i32::wrapping_add);
            } else if wiped.is_none() {
                let held =
                    code.layout.cpu.address_registers.clone().filter(|&id| holds(holders, id));
                for (id, &callee) in
                    held.flat_map(|id| code.nodes[index].callees.iter().map(move |it| (id, it)))
                {
                    let inner = self.fate(callee, id, depth + 1);
                    outcomes.extend(inner.deletes.map(Some));
                    fate.deletes = fate.deletes.or(inner.deletes_and_skips.filter(|_| stack == 0));
                }
            }
            let holders = self.holders_after(index, holders);
            for &next in &code.nodes[index].successors {
                let states = outcomes.iter().map(|&wiped| (next, holders, stack, wiped));
                pending.extend(states.filter(|&state| seen.insert(state)));
            }
        }
        fate
    }

    fn after_call(&mut self, call: usize, register: RegisterId) -> Option<Finding> {
        let code = self.search.code;
        let (next, lanes) = (code.next(call)?, code.layout.whole(register));
        let keeps = |callee: &&usize| {
            lanes != 0 && self.search.summaries.of(**callee).kept & lanes == lanes
        };
        let callees: Vec<usize> = code.nodes[call].callees.iter().filter(keeps).copied().collect();
        let fates: Vec<Fate> =
            callees.iter().map(|&callee| self.fate(callee, register, 0)).collect();
        let (callee, wipe) =
            callees.iter().zip(&fates).find_map(|(&it, fate)| Some((it, fate.deletes?)))?;
        let (user, later_call, holders) = self.first_use(next, register)?;
        let instruction = &code.step(user).instruction;
        let field = fields(instruction, holders).last();
        let reads_it_too = instruction.effects.iter().any(|it| it.sources.contains(&it.target));
        let is_write = field.is_some_and(|field| field.3) && !reads_it_too;
        // A record that is always cleared and then filled in is a new object's.
        if is_write && !fates.iter().any(|fate| fate.spares) {
            return None;
        }
        let answer = self.search.changed_by_call(call);
        let is_branch =
            |index: usize| matches!(code.step(index).instruction.flow, Flow::Branch { .. });
        let is_guarded = is_branch(next)
            || code.nodes[next].reads() & answer & !lanes != 0
                && code.nodes[next].writes() & !code.layout.flags() == 0;
        let evidence = facts([
            (true, LIKELY, "a path through the callee clears the record and returns"),
            (is_guarded, -4, "the caller first branches on the callee's answer"),
        ]);
        let at = |index: usize| code.step(index).address();
        let mut steps = vec![("call", at(call)), ("enters", at(callee)), ("delete", wipe.store)];
        steps.dedup_by_key(|step| step.1);
        steps.extend(later_call.map(|call| ("later call", at(call))));
        steps.push(("use", at(user)));
        let mistake = Mistake {
            at: at(call),
            register: Some(register),
            offset: field.map(|field| field.1 as i32),
            ..Mistake::of(steps)
        };
        Some(Finding::mistake(Kind::UseAfterDelete, evidence, mistake))
    }

    /// A call that puts the object on a list, and after which it may be deleted.
    fn after_listing(&mut self, call: usize, register: RegisterId) -> Option<Finding> {
        let code = self.search.code;
        let lanes = code.layout.whole(register);
        let next = code.next(call).filter(|&next| self.leads_to_wipe[next])?;
        let is_stored = self
            .search
            .summaries
            .called_by(call)
            .any(|it| it.exit.is_some() && it.uses.stored & lanes != 0);
        (is_stored && self.search.changed_by_call(call) & lanes == 0).then_some(())?;
        let list = self.listing(call, register)?;
        let fate = self.fate(next, register, 0);
        let wipe = fate.deletes.or(fate.deletes_and_skips)?;
        let at = code.step(call).address();
        let steps = [("call", at), ("list", list), ("delete", wipe.store)];
        let mistake = Mistake { at, cause: list, register: Some(register), ..Mistake::of(steps) };
        let evidence =
            vec![(LIKELY, "a path from the call clears the record while the list holds it")];
        Some(Finding::mistake(Kind::UseAfterDelete, evidence, mistake))
    }

    /// An instruction under the call that stores the object's address in a list. A store at an offset
    /// is taken for a link from another object, which will check on it.
    fn listing(&self, call: usize, register: RegisterId) -> Option<Address> {
        let code = self.search.code;
        let entries = &code.nodes[call].callees;
        let mut seen: HashSet<usize> = entries.iter().copied().collect();
        let mut pending: VecDeque<_> =
            entries.iter().map(|&entry| (entry, 1 << register)).collect();
        while let Some((index, holders)) =
            pending.pop_front().filter(|_| seen.len() < MAX_LIST_STEPS)
        {
            let (instruction, node) = (&code.step(index).instruction, &code.nodes[index]);
            if let Some(effect) =
                instruction.effects.first().filter(|_| instruction.mnemonic == "move")
                && let (Operand::Memory(to), &[Operand::Register(from)]) =
                    (effect.target, &effect.sources[..])
                && holds(holders, from.id)
                && to.address.offset == 0
                && to
                    .address
                    .base
                    .is_some_and(|it| it.id != code.layout.stack_pointer && !holds(holders, it.id))
            {
                return Some(instruction.address);
            }
            let after = self.holders_after(index, holders);
            let entered = node.callees.iter().map(|&callee| (callee, holders));
            let onward = entered.chain(node.successors.iter().map(|&next| (next, after)));
            pending.extend(onward.filter(|&(next, holders)| holders != 0 && seen.insert(next)));
        }
        None
    }

    /// The first step to do more with the deleted object than test it, the call that leads there,
    /// and the object's holders then.
    fn first_use(
        &self,
        start: usize,
        register: RegisterId,
    ) -> Option<(usize, Option<usize>, Holders)> {
        let code = self.search.code;
        let (mut seen, mut pending) =
            (HashSet::from([start]), VecDeque::from([(start, None, 1 << register)]));
        while let Some((index, call, holders)) =
            pending.pop_front().filter(|_| seen.len() < MAX_USE_STEPS)
        {
            let (instruction, node) = (&code.step(index).instruction, &code.nodes[index]);
            let mut touched = fields(instruction, holders).peekable();
            let is_test = matches!(instruction.mnemonic, "tst" | "btst" | "cmpi");
            let mut onward: Vec<_> = node.successors.iter().map(|&next| (next, call)).collect();
            if self.wipes.contains_key(&index) {
                continue;
            } else if touched.peek().is_some() && is_test {
                onward = self.way_after_zero(index).map_or(Vec::new(), |next| vec![(next, call)]);
            } else if touched.peek().is_some() {
                let is_renewal = touched.any(|(_, offset, _, is_write)| is_write && offset == 0);
                if is_renewal {
                    continue;
                }
                return Some((index, call, holders));
            }
            let entered = node.callees.iter().filter(|&&callee| seen.insert(callee));
            pending.extend(entered.map(|&callee| (callee, call.or(Some(index)), holders)));
            let holders = self.holders_after(index, holders);
            let onward = onward.into_iter().filter(|&(next, _)| holders != 0 && seen.insert(next));
            pending.extend(onward.map(|(next, call)| (next, call, holders)));
        }
        None
    }

    /// Where the branch after a test of a field goes, now that the field is zero.
    fn way_after_zero(&self, test: usize) -> Option<usize> {
        let code = self.search.code;
        let (instruction, branch) = (&code.step(test).instruction, code.next(test)?);
        let is_equal = match instruction.effects.first()?.sources[..] {
            [_, Operand::Constant(other)] => other == 0,
            _ => true,
        };
        let is_taken = match (instruction.mnemonic, code.step(branch).instruction.mnemonic) {
            (_, "beq") => is_equal,
            (_, "bne") => !is_equal,
            ("tst", "bpl" | "bge" | "ble") | ("cmpi", "bls") => true,
            ("tst", "bmi" | "blt" | "bgt") | ("cmpi", "bhi") => false,
            ("cmpi", "bcs") => !is_equal,
            ("cmpi", "bcc") => is_equal,
            _ => return None,
        };
        if is_taken {
            code.map.index_of(*code.step(branch).targets.first()?)
        } else {
            code.next(branch)
        }
    }
}
