//! Every call after which a register that the callee may overwrite goes on to matter.

use std::collections::{BTreeMap, HashMap};

use sameframe_machine::isa::{Flow, Operand, RegisterId, Target};

use crate::bytes::accesses;
use crate::flow::lanes::{Lanes, each};
use crate::flow::search::{Read, Search, Set};
use crate::flow::summary::Summary;

/// How far after a call its arm may join the other, and how far before it a dispatcher may jump.
const NEAR: usize = 12;

pub(super) struct Suspect {
    pub call: usize,
    pub register: RegisterId,
    /// The lanes that are overwritten and then matter.
    pub lanes: Lanes,
    /// They decide a branch or an address, rather than only being stored or returned.
    pub decides: bool,
    /// The register's low byte does not matter: the caller has reloaded it, or shifts it out.
    pub is_leftover: bool,
    /// The set is a whole long, and the read swaps its upper word down.
    pub is_packed: bool,
    /// The call is on one arm of a branch and its answer is tested there. The read comes after the
    /// arms have joined.
    pub is_after_join: bool,
    pub set: Option<Set>,
    pub read: Read,
    /// Each write that the caller may see, and the first callee through which it does.
    pub writers: BTreeMap<usize, usize>,
}

/// The suspects, and for each write and register the number of calls that pass it back.
pub(super) struct Survey {
    pub suspects: Vec<Suspect>,
    pub exposures: HashMap<(usize, RegisterId), u32>,
}

/// The starting lanes that end up in another register, which may be a result.
fn returned(after: &Summary, search: &Search) -> Lanes {
    let layout = search.code.layout;
    let results = layout.whole(layout.cpu.result);
    let cells =
        after.exit.iter().flat_map(|cells| each(results).map(|lane| cells[usize::from(lane)]));
    cells.fold(0, |all, cell| all | cell.depends & !results)
}

pub(super) fn survey(search: &Search) -> Survey {
    let (code, summaries) = (search.code, search.summaries);
    let mut survey = Survey { suspects: Vec::new(), exposures: HashMap::new() };
    for call in (0..code.nodes.len()).filter(|&step| code.step(step).is_call()) {
        let overwritten = code
            .all_callees(call)
            .fold(0, |lanes, callee| lanes | summaries.of(callee).overwritten);
        let overwritten = overwritten & code.layout.reportable();
        let Some(next) = code.next(call).filter(|_| overwritten != 0) else { continue };
        let after = summaries.follow(next, overwritten);
        let matter = after.uses.decide | after.uses.stored | returned(&after, search);
        for (register, changed) in code.layout.by_register(overwritten) {
            let writers_of = |lanes| {
                let mut writers = BTreeMap::new();
                for callee in code.all_callees(call) {
                    let summary = summaries.of(callee);
                    for writer in summary.writers(lanes & summary.overwritten) {
                        writers.entry(writer).or_insert(callee);
                    }
                }
                writers
            };
            for &writer in writers_of(changed).keys() {
                *survey.exposures.entry((writer, register)).or_default() += 1;
            }
            let lanes = changed & matter;
            let Some(read) = (lanes != 0).then(|| search.read(next, lanes)).flatten() else {
                continue;
            };
            let set = search.set(call, lanes);
            // What a routine further up has only put back was never meant for this one.
            let is_restored =
                |set: Set| set.height > 0 && code.step(set.step).instruction.mnemonic == "movem";
            if set.is_some_and(|set| is_restored(set) || is_jump_pointer(search, call, set, lanes))
                || is_anothers_input(search, &read, lanes)
            {
                continue;
            }
            let joined = set.and_then(|set| read_after_join(search, call, set, &read, lanes));
            survey.suspects.push(Suspect {
                call,
                register,
                lanes,
                decides: lanes & after.uses.decide != 0,
                is_leftover: code.layout.bytes(matter & code.layout.whole(register)) & 1 == 0,
                is_packed: set.is_some_and(|set| is_packed(search, call, set, &read, register)),
                is_after_join: joined.is_some(),
                set,
                read: joined.unwrap_or(read),
                writers: writers_of(lanes),
            });
        }
    }
    survey
}

fn is_computed(search: &Search, step: usize) -> bool {
    let flow = &search.code.step(step).instruction.flow;
    matches!(flow, Flow::Call(Target::Computed(_)) | Flow::Jump(Target::Computed(_)))
}

/// Whether the value was made only to find where a dispatcher goes. Nobody wants it afterwards.
fn is_jump_pointer(search: &Search, call: usize, set: Set, lanes: Lanes) -> bool {
    let code = search.code;
    let mut made = lanes;
    for step in std::iter::successors(code.next(set.step), |&it| code.next(it)).take(NEAR) {
        let node = &code.nodes[step];
        if is_computed(search, step) {
            // A pointer to a record is wanted for more than the routine that is found in it.
            return !set.is_result && node.reads() & made != 0;
        } else if step == call || code.step(step).is_call() {
            break;
        }
        let is_index = accesses(&code.step(step).instruction).all(|(memory, _)| {
            memory.address.base.is_none_or(|base| code.layout.whole(base.id) & made == 0)
        });
        made = if node.reads() & made != 0 && is_index {
            made | node.writes()
        } else {
            made & !node.writes()
        };
    }
    false
}

/// Whether the read is in one of the routines that a dispatcher goes to, and most of them do not
/// want the register. Then it is no argument, and the mistake, if any, is that routine's.
fn is_anothers_input(search: &Search, read: &Read, lanes: Lanes) -> bool {
    let code = search.code;
    read.calls.iter().filter(|&&call| is_computed(search, call)).any(|&call| {
        let needs =
            |&callee: &usize| search.summaries.of(callee).needs(code.layout.flags()) & lanes != 0;
        2 * code.all_callees(call).filter(needs).count() < code.all_callees(call).count()
    })
}

fn is_packed(search: &Search, call: usize, set: Set, read: &Read, register: RegisterId) -> bool {
    let (code, whole) = (search.code, search.code.layout.whole(register));
    let is_long_load = |step: usize| {
        let instruction = &code.step(step).instruction;
        let is_constant = instruction
            .effects
            .first()
            .is_some_and(|it| matches!(it.sources[..], [Operand::Constant(_)]));
        code.nodes[step].writes() & whole == whole
            && !is_constant
            && instruction.mnemonic != "movem"
    };
    // A callee builds its answer in ways that cannot be told apart, so the caller's use must show it.
    code.step(read.step).instruction.mnemonic == "swap"
        && read.calls.is_empty()
        && search.set(call, whole).is_some_and(|set| set.is_used)
        && set.height == 0
        && (set.is_result || is_long_load(set.step))
}

/// The read after the join, if the first read only tests the callee's answer, and the set reaches
/// that later one by a branch around the call.
fn read_after_join(
    search: &Search,
    call: usize,
    set: Set,
    first: &Read,
    lanes: Lanes,
) -> Option<Read> {
    let code = search.code;
    let node = &code.nodes[first.step];
    let is_test = node.writes() & !code.layout.flags() == 0
        && accesses(&code.step(first.step).instruction).all(|(_, is_write)| !is_write)
        && node.lowered[0].decides & lanes == 0;
    (is_test
        && first.calls.is_empty()
        && first.path.len() <= 2
        && !set.is_result
        && set.height == 0)
        .then_some(())?;
    let arm: Vec<usize> =
        std::iter::successors(Some(first.step), |&it| code.next(it)).take(NEAR).collect();
    let is_around = |&from: &usize| {
        (set.step..call).contains(&from)
            && search.set(from, lanes).is_some_and(|it| it.height == 0 && !it.is_result)
    };
    let join = arm.iter().position(|&step| code.nodes[step].predecessors.iter().any(is_around))?;
    let is_kept = arm[..join]
        .iter()
        .all(|&step| (code.nodes[step].writes() | search.changed_by_call(step)) & lanes == 0);
    search.read(arm[join], lanes).filter(|read| join > 1 && is_kept && read.path.len() <= NEAR)
}
