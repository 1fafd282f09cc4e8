//! The JSON report. `docs/lint.md` lists its keys.

use std::collections::BTreeMap;

use sameframe_machine::Address;
use sameframe_why::Hex;
use serde::Serialize;

use super::Report;
use super::mistakes::bytes_text;
use crate::finding::{Clobber, Decision, Detail, Finding, Mistake, Occurrence, PointerSource};
use crate::proof::{Input, Outcome, Proof};

#[derive(Serialize)]
struct ReportJson<'a> {
    target: &'a str,
    findings: Vec<FindingJson<'a>>,
    accepted: Vec<FindingJson<'a>>,
    left_out: usize,
    coverage: CoverageJson,
    run: Option<RunJson>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct CoverageJson {
    program_bytes: usize,
    code_bytes: usize,
    instructions: usize,
    by_flow: usize,
    by_pointer: usize,
    by_gap: usize,
    routines: usize,
    resolved_jumps: usize,
    unresolved_jumps: usize,
}

#[derive(Serialize)]
struct RunJson {
    ticks: u64,
    instructions: u64,
    state_hash: String,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    kind: &'static str,
    #[serde(flatten)]
    detail: DetailJson<'a>,
    at: Hex,
    symbol: Option<&'a str>,
    message: String,
    confidence: &'static str,
    score: i32,
    evidence: Vec<EvidenceJson>,
    proof: Option<ProofJson<'a>>,
    trials: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum DetailJson<'a> {
    Clobber {
        register: &'a str,
        call: Hex,
        write: Hex,
        read: Hex,
        set: Hex,
        bytes: Vec<u8>,
        callee: Hex,
        chain: Vec<Hex>,
        conditions: Vec<ConditionJson>,
        other_writes: Vec<Hex>,
        read_chain: Vec<Hex>,
        seen: Option<SightingJson>,
    },
    Breach {
        register: &'a str,
        routine: Hex,
        call: Hex,
        write: Hex,
    },
    StrayRead {
        read: Hex,
        address: Hex,
        width: u8,
        value: u64,
        stack: bool,
        pointer: Option<PointerJson<'a>>,
        used: Hex,
        decides: &'static str,
        seen: Occurrence,
    },
    BadAccess {
        pc: Hex,
        address: Hex,
        pointer: Option<PointerJson<'a>>,
        seen: Occurrence,
    },
    Mistake {
        register: Option<&'a str>,
        steps: Vec<StepJson>,
        offset: Option<i32>,
        buffer: Option<BufferJson>,
        memory: Option<MemoryJson>,
        value: Option<u32>,
        seen: Option<Occurrence>,
    },
}

#[derive(Serialize)]
struct StepJson {
    role: &'static str,
    at: Hex,
}

#[derive(Serialize)]
struct BufferJson {
    address: Hex,
    length: usize,
}

#[derive(Serialize)]
struct MemoryJson {
    address: Hex,
    length: u32,
    write: bool,
    bytes: String,
}

#[derive(Serialize)]
struct ProofJson<'a> {
    input: InputJson<'a>,
    expected: u32,
    found: u32,
    effect: &'static str,
    differences: Vec<DifferenceJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum InputJson<'a> {
    Run { run: &'a str, tick: u64 },
    Call { call: Hex, registers: BTreeMap<&'a str, u32>, memory: BTreeMap<String, String> },
}

#[derive(Serialize)]
struct DifferenceJson<'a> {
    address: Hex,
    symbol: Option<&'a str>,
    original: String,
    mended: String,
}

#[derive(Serialize)]
struct EvidenceJson {
    points: i32,
    fact: &'static str,
}

#[derive(Serialize)]
struct ConditionJson {
    test: Option<Hex>,
    branch: Hex,
    taken: bool,
}

#[derive(Serialize)]
struct SightingJson {
    #[serde(flatten)]
    occurrence: Occurrence,
    calls: u64,
    before: u32,
    after: u32,
}

#[derive(Serialize)]
struct PointerJson<'a> {
    register: &'a str,
    pc: Hex,
    loaded_from: Option<Hex>,
}

fn all_hex(addresses: &[Address]) -> Vec<Hex> {
    addresses.iter().copied().map(Hex).collect()
}

impl Report {
    /// The whole report as one object, with a finding for each call site.
    pub fn json(&self) -> serde_json::Value {
        let coverage = &self.coverage;
        let [by_flow, by_pointer, by_gap] = coverage.by_origin;
        serde_json::json!(ReportJson {
            target: &self.target,
            findings: self.open().map(|finding| self.finding_json(finding)).collect(),
            accepted: self.accepted().map(|(finding, _)| self.finding_json(finding)).collect(),
            left_out: self.left_out,
            coverage: CoverageJson {
                program_bytes: coverage.program_bytes,
                code_bytes: coverage.code_bytes,
                instructions: coverage.instructions,
                by_flow,
                by_pointer,
                by_gap,
                routines: coverage.routines,
                resolved_jumps: coverage.resolved_transfers,
                unresolved_jumps: coverage.unresolved_transfers,
            },
            run: self.run.map(|run| RunJson {
                ticks: run.ticks,
                instructions: run.instructions,
                state_hash: format!("{:016x}", run.state_hash),
            }),
            warnings: &self.warnings,
        })
    }

    fn finding_json<'a>(&'a self, finding: &'a Finding) -> FindingJson<'a> {
        let evidence = finding.evidence.iter().map(|&(points, fact)| EvidenceJson { points, fact });
        FindingJson {
            kind: finding.kind.name(),
            detail: self.detail_json(&finding.detail),
            at: Hex(finding.at()),
            symbol: self.name(finding.at()),
            message: self.message(finding),
            confidence: finding.confidence.name(),
            score: finding.score,
            evidence: evidence.collect(),
            proof: finding.proof.as_ref().map(|proof| self.proof_json(proof)),
            trials: finding.trials,
            reason: finding.accepted.as_deref(),
        }
    }

    fn detail_json(&self, detail: &Detail) -> DetailJson<'_> {
        match detail {
            Detail::Clobber(clobber) => self.clobber_json(clobber),
            Detail::Mistake(mistake) => self.mistake_json(mistake),
            Detail::Breach(breach) => DetailJson::Breach {
                register: self.register(breach.register),
                routine: Hex(breach.routine),
                call: Hex(breach.call),
                write: Hex(breach.write),
            },
            Detail::StrayRead(read) => DetailJson::StrayRead {
                read: Hex(read.read),
                address: Hex(read.address),
                width: read.width,
                value: read.value,
                stack: read.is_stack,
                pointer: read.pointer.map(|pointer| self.pointer_json(pointer)),
                used: Hex(read.used),
                decides: if read.decision == Decision::Branch { "branch" } else { "address" },
                seen: read.occurrence,
            },
            Detail::BadAccess(access) => DetailJson::BadAccess {
                pc: Hex(access.pc),
                address: Hex(access.address),
                pointer: access.pointer.map(|pointer| self.pointer_json(pointer)),
                seen: access.occurrence,
            },
        }
    }

    fn mistake_json(&self, mistake: &Mistake) -> DetailJson<'_> {
        DetailJson::Mistake {
            register: mistake.register.map(|id| self.register(id)),
            steps: mistake.steps.iter().map(|&(role, at)| StepJson { role, at: Hex(at) }).collect(),
            offset: mistake.offset,
            buffer: mistake
                .buffer
                .as_ref()
                .map(|it| BufferJson { address: Hex(it.start), length: it.len() }),
            memory: mistake.memory.as_ref().map(|it| MemoryJson {
                address: Hex(it.address),
                length: it.length,
                write: it.is_write,
                bytes: bytes_text(&it.bytes),
            }),
            value: mistake.value,
            seen: mistake.sighting,
        }
    }

    fn proof_json<'a>(&'a self, proof: &'a Proof) -> ProofJson<'a> {
        let input = match &proof.input {
            Input::Run { name, tick } => InputJson::Run { run: name, tick: *tick },
            Input::Call { routine, registers, memory } => InputJson::Call {
                call: Hex(*routine),
                registers: registers
                    .iter()
                    .map(|&(id, value)| (self.register(id), value))
                    .collect(),
                memory: memory
                    .iter()
                    .map(|(at, bytes)| (Hex(*at).to_string(), bytes_text(bytes)))
                    .collect(),
            },
        };
        let (effect, differences) = match &proof.effect {
            Outcome::Memory(differences, _) => ("memory", &differences[..]),
            Outcome::Devices => ("devices", &[][..]),
            Outcome::Returns(_) => ("return", &[][..]),
        };
        let differences = differences.iter().map(|it| DifferenceJson {
            address: Hex(it.address),
            symbol: self.name(it.address),
            original: bytes_text(&it.original),
            mended: bytes_text(&it.mended),
        });
        let Proof { expected, found, .. } = *proof;
        ProofJson { input, expected, found, effect, differences: differences.collect() }
    }

    fn clobber_json(&self, clobber: &Clobber) -> DetailJson<'_> {
        let conditions = clobber.conditions.iter().map(|condition| ConditionJson {
            test: condition.test.map(Hex),
            branch: Hex(condition.branch),
            taken: condition.is_taken,
        });
        DetailJson::Clobber {
            register: self.register(clobber.register),
            call: Hex(clobber.call),
            write: Hex(clobber.write),
            read: Hex(clobber.read),
            set: Hex(clobber.set),
            bytes: (0..4).filter(|byte| clobber.bytes >> byte & 1 != 0).collect(),
            callee: Hex(clobber.callee),
            chain: all_hex(&clobber.chain),
            conditions: conditions.collect(),
            other_writes: all_hex(&clobber.other_writes),
            read_chain: all_hex(&clobber.read_chain),
            seen: clobber.sighting.map(|seen| SightingJson {
                occurrence: seen.occurrence,
                calls: seen.calls,
                before: seen.before,
                after: seen.after,
            }),
        }
    }

    fn pointer_json(&self, pointer: PointerSource) -> PointerJson<'_> {
        PointerJson {
            register: self.register(pointer.register),
            pc: Hex(pointer.pc),
            loaded_from: pointer.loaded_from.map(Hex),
        }
    }
}
