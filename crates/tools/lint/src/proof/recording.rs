//! A second replay of a run, at full speed, which stops only where the findings are.
//!
//! It counts the mistakes that happen, notes what they really touch, and tries each spoiled register.

use std::collections::HashMap;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Machine, Moment, Stop};
use sameframe_oracle::Past;

use super::experiment::{Repair, effect};
use super::{Input, Proof};
use crate::bytes::{accesses, describe};
use crate::finding::{Confidence, Detail, Finding, Kind, Mistake, Occurrence, Touched};
use crate::replay::{Observations, is_sampled};

/// What the replay needs to know of the run.
pub(crate) struct Recording<'a> {
    pub name: &'a str,
    pub seen: &'a Observations,
    pub tick_at: &'a dyn Fn(Moment) -> u64,
}

/// How far the run has come through one mistake's steps.
#[derive(Clone, Copy, Default)]
struct Progress {
    passed: usize,
    /// The frame in which it began. Steps in a later one belong to another call.
    frame: u64,
    /// The mistake's register: at the call that deletes, or before the write that spoils it.
    held: u32,
}

struct Replay<'a> {
    recording: &'a Recording<'a>,
    past: Past,
    scratch: Box<dyn Machine>,
    findings: &'a mut [Finding],
    progress: Vec<Progress>,
}

pub(crate) fn examine(mut past: Past, recording: &Recording, findings: &mut [Finding]) {
    let span = past.span();
    past.seek(span.start);
    let mut stops: HashMap<Address, Vec<(usize, usize)>> = HashMap::new();
    let mut trials = Vec::new();
    for (number, finding) in
        findings.iter().enumerate().filter(|it| it.1.confidence > Confidence::Weak)
    {
        match &finding.detail {
            Detail::Mistake(mistake) if !mistake.is_from_run => {
                for (index, step) in mistake.steps.iter().enumerate().rev() {
                    stops
                        .entry(past.machine().canonical(step.1))
                        .or_default()
                        .push((number, index));
                }
            }
            Detail::Clobber(it) => {
                let changes = recording.seen.changes_of(it.call, it.register, it.bytes);
                let returns = changes.flat_map(|seen| &seen.returns);
                let repair = |value| Repair { register: it.register, bytes: it.bytes, value };
                trials.extend(
                    returns.map(|&(moment, value)| (moment, number, repair(value), it.set)),
                );
            }
            _ => {}
        }
    }
    trials.sort_by_key(|&(moment, number, ..)| (moment, number));
    stops.keys().for_each(|&at| past.machine_mut().add_trap(at));
    let (scratch, progress) =
        (past.machine_mut().fork(), vec![Progress::default(); findings.len()]);
    let mut replay = Replay { recording, past, scratch, findings, progress };
    let (mut trials, mut pass_trap) = (trials.into_iter().peekable(), false);
    while replay.past.machine().now() < span.end && (trials.peek().is_some() || !stops.is_empty()) {
        let now = replay.past.machine().now();
        while let Some((_, number, repair, top)) = trials.next_if(|trial| trial.0 <= now) {
            replay.try_repair(number, repair, top);
        }
        let stop = replay.past.run(trials.peek().map_or(span.end, |trial| trial.0), pass_trap);
        pass_trap = stop == Stop::Trap;
        let machine = replay.past.machine();
        match stop {
            Stop::Trap => {
                for &(number, index) in
                    stops.get(&machine.canonical(machine.pc())).into_iter().flatten()
                {
                    replay.arrive(number, index);
                }
            }
            Stop::Paused => {}
            Stop::Returned | Stop::Exited(_) | Stop::Fault(_) => break,
        }
    }
}

impl Replay<'_> {
    fn try_repair(&mut self, number: usize, repair: Repair, top: Address) {
        let (finding, machine) = (&mut self.findings[number], self.past.machine_mut());
        let expected = repair.value;
        let Some((found, _)) = repair.values(machine).filter(|_| finding.proof.is_none()) else {
            return;
        };
        if self.scratch.restore(&machine.snapshot()).is_ok() {
            finding.trials += 1;
            let input = Input::Run {
                name: self.recording.name.into(),
                tick: (self.recording.tick_at)(machine.now()),
            };
            finding.proof = effect(self.scratch.as_mut(), repair, top).map(|effect| Proof {
                input,
                expected,
                found,
                effect,
            });
        }
    }

    /// The step with this index in a mistake's list is about to run.
    fn arrive(&mut self, number: usize, index: usize) {
        let (machine, finding, progress) =
            (self.past.machine(), &mut self.findings[number], &mut self.progress[number]);
        let Detail::Mistake(mistake) = &mut finding.detail else { return };
        if index == 0 {
            progress.frame = machine.vsyncs();
        } else if index != progress.passed || progress.frame != machine.vsyncs() {
            return;
        }
        let value = |id: RegisterId| machine.register(id) as u32;
        let (role, is_last) = (mistake.steps[index].0, index + 1 == mistake.steps.len());
        let access = || {
            let instruction = describe(machine, machine.pc());
            let is_own = |base: RegisterId| value(base) == progress.held;
            let mut all = accesses(&instruction);
            match finding.kind {
                Kind::UseAfterDelete => {
                    all.find(|it| it.0.address.base.is_some_and(|base| is_own(base.id)))
                }
                _ => all
                    .filter(|it| it.1 == (role == "write"))
                    .last()
                    .or(accesses(&instruction).next()),
            }
        };
        // Shared code deletes and uses other objects too.
        if finding.kind == Kind::UseAfterDelete
            && matches!(role, "delete" | "use")
            && access().is_none()
        {
            return;
        }
        if is_last {
            let touched = access().and_then(|(memory, is_write)| {
                let (at, length) = memory.resolve(|id| machine.register(id));
                Touched::in_machine(machine, at, length.into(), is_write)
            });
            note(
                mistake,
                finding.kind,
                (self.recording.tick_at)(machine.now()),
                touched,
                mistake.register.map(value),
            );
        }
        let holds = match finding.kind {
            Kind::UseAfterDelete => "call",
            _ => "write",
        };
        if role == holds {
            progress.held = mistake.register.map_or(0, value);
        }
        progress.passed = if is_last { 0 } else { index + 1 };
        // Any byte that is put back changes a word that is used, so only a likely slip is worth trying.
        let is_due = finding.confidence >= Confidence::Likely
            && mistake.sighting.is_some_and(|seen| is_sampled(seen.count));
        if let Some(register) = mistake
            .register
            .filter(|_| is_last && is_due && finding.kind == Kind::OverwrittenRegister)
        {
            let (repair, top) =
                (Repair { register, bytes: 0b11, value: progress.held }, mistake.steps[0].1);
            self.try_repair(number, repair, top);
        }
    }
}

fn note(
    mistake: &mut Mistake,
    kind: Kind,
    tick: u64,
    touched: Option<Touched>,
    value: Option<u32>,
) {
    if mistake.sighting.is_none() {
        match kind {
            Kind::Overrun | Kind::AbsoluteAddress => {}
            // The last step of a listed object's story is the deletion, which does no wrong.
            Kind::UseAfterDelete if mistake.offset.is_none() => {}
            Kind::OverwrittenRegister | Kind::LoadDelay | Kind::UnsetRegister => {
                mistake.value = value
            }
            _ => mistake.memory = touched.or(mistake.memory.take()),
        }
    }
    mistake.sighting.get_or_insert(Occurrence { first_tick: tick, count: 0 }).count += 1;
}
