//! Ranked findings, with all that it takes to show them.

mod html;
mod json;
mod mistakes;
mod story;
mod text;

use std::cmp::Reverse;
use std::collections::HashMap;

use sameframe_codemap::{CodeMap, Coverage};
use sameframe_machine::Address;
use sameframe_machine::isa::{Isa, RegisterId};

use crate::finding::{Confidence, Detail, Finding, Kind};
use crate::proof::{Input, Outcome};

/// The run that a report's run-time pass looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// Ticks that ended.
    pub ticks: u64,
    /// Instructions replayed, those of the scenario's start included.
    pub instructions: u64,
    /// The hash where the run ended, as `run` gives it.
    pub state_hash: u64,
    /// The hash where the watched replay ended.
    pub replay_hash: u64,
}

#[derive(Clone, Debug, Default)]
struct Line {
    name: Option<String>,
    instruction: String,
}

/// What lint found in one game or scenario.
#[derive(Clone)]
pub struct Report {
    /// The game or scenario.
    pub target: String,
    /// Proved ones first, and then the likeliest. Weak and accepted ones are included; see [`Report::keep`] and [`Report::open`].
    pub findings: Vec<Finding>,
    /// How much code the static pass reached.
    pub coverage: Coverage,
    /// The run, if there was one.
    pub run: Option<Run>,
    /// Doubts about the run and the scenario.
    pub warnings: Vec<String>,
    isa: &'static dyn Isa,
    lines: HashMap<Address, Line>,
    /// The findings that [`Report::keep`] dropped.
    left_out: usize,
}

impl Report {
    pub(crate) fn new(
        target: String,
        map: &CodeMap,
        mut findings: Vec<Finding>,
        name: &dyn Fn(Address) -> Option<String>,
    ) -> Self {
        findings.sort_by_key(|it| {
            let rank = (it.proof.is_some(), it.confidence, it.kind == Kind::Clobber, it.score);
            (Reverse(rank), it.kind, it.at(), it.register(), it.cause())
        });
        let program = map.program();
        let exact = |at| name(at).filter(|name| !name.contains('+'));
        let line = |at| (at, Line { name: name(at), instruction: program.text(at, &exact) });
        let lines = findings
            .iter()
            .flat_map(|it| [addresses(it), proof_addresses(it)].concat())
            .map(line)
            .collect();
        let (coverage, isa) = (map.coverage(), program.isa());
        Self {
            target,
            findings,
            coverage,
            run: None,
            warnings: Vec::new(),
            isa,
            lines,
            left_out: 0,
        }
    }

    /// Drops the findings that are less sure than `least`.
    pub fn keep(&mut self, least: Confidence) {
        let before = self.findings.len();
        self.findings.retain(|finding| finding.confidence >= least);
        self.left_out += before - self.findings.len();
    }

    /// The findings that are not accepted.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.accepted.is_none())
    }

    fn accepted(&self) -> impl Iterator<Item = (&Finding, &str)> {
        self.findings.iter().filter_map(|finding| Some((finding, finding.accepted.as_deref()?)))
    }

    /// The open findings, grouped by cause, in the order of each group's likeliest.
    fn groups(&self) -> Vec<Vec<&Finding>> {
        let (mut groups, mut numbers) = (Vec::<Vec<&Finding>>::new(), HashMap::new());
        for finding in self.open() {
            let number = *numbers
                .entry((finding.kind, finding.cause(), finding.register()))
                .or_insert(groups.len());
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(finding);
        }
        groups
    }

    fn register(&self, id: RegisterId) -> &'static str {
        self.isa.registers().get(usize::from(id)).map_or("?", |register| register.name)
    }

    fn name(&self, at: Address) -> Option<&str> {
        self.lines.get(&at)?.name.as_deref()
    }

    fn instruction(&self, at: Address) -> &str {
        self.lines.get(&at).map_or("", |line| &line.instruction)
    }

    /// A number as this CPU's programmers write it.
    fn hex(&self, value: impl Into<u64>) -> String {
        match value.into() {
            value @ ..10 => value.to_string(),
            value => (self.isa.architecture().hex)(value),
        }
    }

    /// An address, with its name if it has one.
    fn place(&self, at: Address) -> String {
        self.name(at).map_or_else(|| self.hex(at), |name| format!("{} ({name})", self.hex(at)))
    }
}

/// Every address that a finding shows.
fn addresses(finding: &Finding) -> Vec<Address> {
    let of_pointer = |pointer: Option<crate::PointerSource>| {
        pointer.into_iter().flat_map(|it| [Some(it.pc), it.loaded_from]).flatten()
    };
    match &finding.detail {
        Detail::Clobber(it) => {
            let conditions = it
                .conditions
                .iter()
                .flat_map(|condition| condition.test.into_iter().chain([condition.branch]));
            let chains = it.chain.iter().chain(&it.read_chain).copied();
            [it.set, it.call, it.callee, it.write, it.read]
                .into_iter()
                .chain(chains)
                .chain(conditions)
                .collect()
        }
        Detail::Breach(it) => vec![it.routine, it.write, it.call],
        Detail::StrayRead(it) => {
            [it.read, it.used, it.address].into_iter().chain(of_pointer(it.pointer)).collect()
        }
        Detail::BadAccess(it) => of_pointer(it.pointer).chain([it.pc]).collect(),
        Detail::Mistake(it) => {
            let data =
                [it.buffer.as_ref().map(|it| it.start), it.memory.as_ref().map(|it| it.address)];
            it.steps
                .iter()
                .map(|step| step.1)
                .chain(data.into_iter().flatten())
                .chain(it.elsewhere)
                .collect()
        }
    }
}

fn proof_addresses(finding: &Finding) -> Vec<Address> {
    let mut all = Vec::new();
    if let Some(proof) = &finding.proof {
        if let Input::Call { routine, memory, .. } = &proof.input {
            all.extend(memory.iter().map(|poke| poke.0).chain([*routine]));
        }
        if let Outcome::Memory(differences, _) = &proof.effect {
            all.extend(differences.iter().map(|difference| difference.address));
        }
    }
    all
}
