//! Every call after which a register that the callee may overwrite goes on to matter.

use std::collections::{BTreeMap, HashMap};

use sameframe_machine::isa::RegisterId;

use super::lanes::{Lanes, each};
use super::search::{Read, Search, Set};
use super::summary::Summary;

pub(super) struct Suspect {
    pub call: usize,
    pub register: RegisterId,
    /// The lanes that are overwritten and then matter.
    pub lanes: Lanes,
    /// They decide a branch or an address, rather than only being stored or returned.
    pub decides: bool,
    /// The register's low byte does not matter: the caller has reloaded it, or shifts it out.
    pub is_leftover: bool,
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
            if let Some(read) = (lanes != 0).then(|| search.read(next, lanes)).flatten() {
                let (set, decides) = (search.set(call, lanes), lanes & after.uses.decide != 0);
                let is_leftover = code.layout.bytes(matter & code.layout.whole(register)) & 1 == 0;
                survey.suspects.push(Suspect {
                    call,
                    register,
                    lanes,
                    decides,
                    is_leftover,
                    set,
                    read,
                    writers: writers_of(lanes),
                });
            }
        }
    }
    survey
}
