//! Findings in words, which the text, JSON and HTML reports share.

use sameframe_machine::Address;

use super::Report;
use crate::finding::{
    Clobber, Confidence, Decision, Detail, Finding, Kind, Occurrence, PointerSource,
};

/// An executable with less code than this, in thousandths of its bytes, is probably packed.
const PACKED_BELOW: usize = 3;
const OTHER_WRITES_SHOWN: usize = 4;

/// An instruction, and the part that it plays in a finding.
pub(super) struct Row {
    pub role: &'static str,
    pub at: Address,
    /// It is the set, call, write or read, rather than a step on the way.
    pub is_key: bool,
}

pub(super) fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    sameframe_types::plural(count.try_into().unwrap_or(u64::MAX), noun)
}

pub(super) fn when(Occurrence { first_tick, .. }: Occurrence) -> String {
    if first_tick == 0 {
        "first before tick 1".into()
    } else {
        format!("first on tick {first_tick}")
    }
}

impl Report {
    pub(super) fn headline(&self) -> String {
        let open = self.open().count();
        let seen = self.open().filter(|finding| finding.confidence == Confidence::Seen).count();
        if open == 0 {
            return "no findings".into();
        }
        let mut headline =
            format!("{} with {}", plural(open, "finding"), plural(self.groups().len(), "cause"));
        match self.open().filter(|finding| finding.proof.is_some()).count() {
            0 => {}
            proved => headline += &format!(", {proved} proved"),
        }
        headline + &self.run.map_or(String::new(), |_| format!(", {seen} seen in the run"))
    }

    /// What was looked at.
    pub(super) fn extent(&self) -> Vec<String> {
        let coverage = &self.coverage;
        let [flow, pointer, gap] = coverage.by_origin;
        let mut lines = vec![
            format!(
                "Reached {} in {}, which fill {} of the {} KiB searched.",
                plural(coverage.instructions, "instruction"),
                plural(coverage.routines, "routine"),
                coverage.code_bytes.div_ceil(1024),
                coverage.program_bytes.div_ceil(1024),
            ),
            format!(
                "Found {flow} by following control flow, {pointer} through pointers and {gap} between routines; {} not followed.",
                plural(coverage.unresolved_transfers, "computed jump")
            ),
        ];
        match self.run {
            Some(run) => lines.push(format!(
                "Replayed {} ({}).",
                plural(run.ticks, "tick"),
                plural(run.instructions, "instruction")
            )),
            None if coverage.code_bytes * 1000 < coverage.program_bytes * PACKED_BELOW => {
                lines.push("That is very little. If the program unpacks itself, run it first with --ticks.".into());
            }
            None => {}
        }
        if self.left_out > 0 {
            lines.push(format!(
                "{} left out; --all shows them.",
                plural(self.left_out, "less likely finding")
            ));
        }
        lines
    }

    /// What the findings of one group have in common.
    pub(super) fn cause(&self, finding: &Finding) -> String {
        if let Detail::Mistake(mistake) = &finding.detail {
            return self.mistake_cause(finding.kind, mistake);
        }
        let at = self.place(finding.cause());
        match (finding.kind, finding.register()) {
            (Kind::Convention, Some(register)) => {
                format!("{} is not restored after {at}", self.register(register))
            }
            (_, Some(register)) => format!("{} is overwritten at {at}", self.register(register)),
            (Kind::NullRead, _) => format!("{at} reads through a null pointer"),
            (Kind::UninitialisedRead, _) => format!("{at} reads memory that nothing has written"),
            (Kind::AddressError, _) => format!("{at} makes a misaligned access"),
            _ => format!("{at} accesses unmapped memory"),
        }
    }

    fn changed_part(&self, clobber: &Clobber) -> String {
        let register = self.register(clobber.register);
        match clobber.bytes {
            bytes if bytes & 0b11 == 0 => format!("the upper half of {register}"),
            bytes if bytes & 1 == 0 => format!("the bytes of {register} above the lowest"),
            _ => register.into(),
        }
    }

    fn pointer_story(&self, pointer: Option<PointerSource>) -> String {
        pointer.map_or(String::new(), |PointerSource { register, pc, loaded_from }| {
            let how = loaded_from
                .map_or("made".into(), |from| format!("loaded from {}", self.place(from)));
            format!(" The pointer in {} was {how} at {}.", self.register(register), self.hex(pc))
        })
    }

    /// One finding in a sentence or two.
    pub(super) fn message(&self, finding: &Finding) -> String {
        match &finding.detail {
            Detail::Clobber(it) => match it.sighting {
                Some(seen) => format!(
                    "{} was {}, not {}, on {} of {} at {}, {}.",
                    self.register(it.register),
                    self.hex(seen.after),
                    self.hex(seen.before),
                    seen.occurrence.count,
                    plural(seen.calls, "call"),
                    self.place(it.call),
                    when(seen.occurrence),
                ),
                None => format!(
                    "The call at {} may change {}, which {} then reads.",
                    self.place(it.call),
                    self.changed_part(it),
                    self.hex(it.read)
                ),
            },
            Detail::Mistake(it) => self.mistake_message(finding.kind, it),
            Detail::Breach(it) => {
                format!(
                    "{} returns with {} changed, against the calling convention.",
                    self.place(it.routine),
                    self.register(it.register)
                )
            }
            Detail::StrayRead(it) => format!(
                "Read {} ({}) from {}{}, and it decided {} {}, {}.{}",
                self.hex(it.value),
                plural(it.width, "byte"),
                if finding.kind == Kind::NullRead {
                    self.hex(it.address)
                } else {
                    self.place(it.address)
                },
                if it.is_stack { " on the stack" } else { "" },
                if it.decision == Decision::Branch { "a branch" } else { "an address" },
                plural(it.occurrence.count, "time"),
                when(it.occurrence),
                self.pointer_story(it.pointer),
            ),
            Detail::BadAccess(it) => format!(
                "At {}: {}; {}, {}.{}",
                self.hex(it.address),
                it.message,
                plural(it.occurrence.count, "time"),
                when(it.occurrence),
                self.pointer_story(it.pointer),
            ),
        }
    }

    /// The other instructions under the same call that write the register.
    pub(super) fn other_writes(&self, finding: &Finding) -> Option<String> {
        let Detail::Clobber(Clobber { other_writes, .. }) = &finding.detail else { return None };
        let shown: Vec<_> =
            other_writes.iter().take(OTHER_WRITES_SHOWN).map(|&at| self.hex(at)).collect();
        let more = if other_writes.len() > shown.len() { " and others" } else { "" };
        (!shown.is_empty()).then(|| format!("Other paths write it at {}{more}.", shown.join(", ")))
    }
}

/// A finding's instructions, in the order that they run.
pub(super) fn rows(finding: &Finding) -> Vec<Row> {
    let key = |role, at| Row { role, at, is_key: true };
    let step = |role, at| Row { role, at, is_key: false };
    let of_pointer =
        |pointer: Option<PointerSource>| pointer.map(|it| step("pointer", it.pc)).into_iter();
    match &finding.detail {
        Detail::Clobber(it) => {
            let mut rows = vec![key("set", it.set), key("call", it.call)];
            let mut chain = it.chain.iter().enumerate().peekable();
            for condition in &it.conditions {
                while let Some((_, &at)) = chain.next_if(|&(depth, _)| depth < condition.depth) {
                    rows.extend(
                        rows.last().is_none_or(|last| last.at != at).then(|| step("through", at)),
                    );
                }
                rows.extend(condition.test.map(|at| step("if", at)));
                rows.push(step(
                    if condition.is_taken { "taken" } else { "not taken" },
                    condition.branch,
                ));
            }
            for (_, &at) in chain {
                rows.extend(
                    rows.last().is_none_or(|last| last.at != at).then(|| step("through", at)),
                );
            }
            rows.push(key("write", it.write));
            rows.extend(it.read_chain.iter().map(|&at| step("later call", at)));
            rows.push(key("read", it.read));
            rows
        }
        Detail::Breach(it) => {
            vec![key("call", it.call), step("entry", it.routine), key("write", it.write)]
        }
        Detail::StrayRead(it) => {
            of_pointer(it.pointer).chain([key("read", it.read), key("decides", it.used)]).collect()
        }
        Detail::BadAccess(it) => of_pointer(it.pointer).chain([key("access", it.pc)]).collect(),
        Detail::Mistake(it) => it.steps.iter().map(|&(role, at)| key(role, at)).collect(),
    }
}
