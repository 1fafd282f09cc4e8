//! One run of a scenario: playing it, and turning what its replays saw into findings.

use sameframe_machine::isa::Operand;
use sameframe_machine::{Address, Moment, Notice, NoticeKind, RegionKind};
use sameframe_oracle::{Error, ErrorKind, Past, Result, Tooling};
use sameframe_scenario::{Advance, Scenario, Session};
use sameframe_why::Names;

use crate::bounds::Bounds;
use crate::finding::{
    BadAccess, Confidence, Detail, Finding, Kind, Mistake, Occurrence, Sighting, StrayRead,
};
use crate::proof::recording::{Recording, examine};
use crate::replay::{Observations, Reach, replay};
use crate::score::{POSSIBLE, facts};

/// A scenario that gives no length runs for a minute.
const DEFAULT_TICKS: u64 = 3600;
/// Code that means to read on into the next table does so more often than once in so many times.
const RARELY: u64 = 8;
/// An access below this that faults went through a null pointer.
const NULL_PAGE: Address = 0x8000;

/// A scenario that has been played to its end.
pub(crate) struct Played {
    pub session: Session,
    /// The guest's fault, if that is what ended it.
    failure: Option<Error>,
}

impl Played {
    pub fn new(scenario: &Scenario, progress: &mut dyn FnMut(u64, u64)) -> Result<Self> {
        let mut session = Session::start(scenario)?;
        // A bad acceptance should not wait for a long run.
        crate::accepted::read_all(&session)?;
        let failure = play(&mut session, progress)?;
        Ok(Self { session, failure })
    }

    /// Replays it a step at a time, and adds what only a run can find, unless an earlier run has.
    pub fn observe(
        &mut self,
        all: &mut Vec<Finding>,
        warnings: &mut Vec<String>,
    ) -> Result<Observations> {
        let session = &mut self.session;
        let state_hash = session.oracle_mut().state_hash();
        let journal = session.oracle().journal();
        let past = session.oracle_mut().past();
        warnings.extend(short_history_warning(session, &past));
        let (machine, original) = (session.oracle().machine(), session.original());
        let is_from_power_on = past.is_whole() && session.scenario().state_path().is_none();
        let game = is_from_power_on.then_some(&*original.game);
        let is_big_endian = machine.isa().architecture().is_big_endian;
        let bounds = Bounds::new(&original.symbols, is_big_endian, |at| machine.canonical(at));
        let mut seen = replay(past, &journal, game, &bounds, self.failure.is_some());
        let mut findings = stray_reads(session, &mut seen);
        let reaches = std::mem::take(&mut seen.reaches);
        findings
            .extend(reaches.into_iter().filter_map(|reach| out_of_bounds(session, &bounds, reach)));
        let notices = session.oracle_mut().take_notices();
        findings.extend(notices.iter().filter_map(|notice| bad_access(session, notice)));
        let is_doubt = |it: &&Notice| {
            matches!(it.kind, NoticeKind::NotModelled | NoticeKind::IllegalInstruction)
        };
        warnings.extend(
            notices.iter().filter(is_doubt).map(|it| format!("{} (at {:#x})", it.message, it.pc)),
        );
        if let Some(error) = self.failure.take() {
            let finding = fatal_access(session, &seen).ok_or(error)?;
            findings.retain(|other| other.at() != finding.at());
            findings.push(finding);
            warnings.push(format!("the run ended on a fault in tick {}", session.ticks() + 1));
        } else if seen.state_hash != state_hash {
            warnings.push(
                "the replay did not end in the run's state, so its findings may be wrong".into(),
            );
        }
        warnings.extend(session.take_warnings());
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.confidence));
        for finding in findings {
            if !all.iter().any(|known| (known.kind, known.at()) == (finding.kind, finding.at())) {
                all.push(finding);
            }
        }
        Ok(seen)
    }

    /// Adds what this run saw of the static findings, and any proofs that it gives.
    pub fn confirm(&mut self, seen: &Observations, findings: &mut [Finding]) {
        let past = self.session.oracle_mut().past();
        let (session, name) = (&self.session, self.session.scenario().name());
        findings.iter_mut().for_each(|finding| note_sighting(session, seen, finding));
        examine(
            past,
            &Recording { name: &name, seen, tick_at: &|at| tick_at(session, at) },
            findings,
        );
    }
}

fn short_history_warning(session: &Session, past: &Past) -> Option<String> {
    (!past.is_whole()).then(|| {
        format!(
            "pokes and stubs changed so much that the history begins only on tick {}: earlier ticks \
             were not checked, nor were reads of unwritten memory; lint fewer ticks",
            tick_at(session, past.span().start)
        )
    })
}

/// Runs the scenario to its end. Gives the guest's fault, if that is what ended it.
fn play(session: &mut Session, progress: &mut dyn FnMut(u64, u64)) -> Result<Option<Error>> {
    let ticks = session.planned_ticks().unwrap_or(DEFAULT_TICKS);
    while session.ticks() < ticks {
        match session.tick() {
            Ok(Advance::TickEnded | Advance::Paused) => progress(session.ticks(), ticks),
            Ok(Advance::Stopped | Advance::Exited(_)) => break,
            Err(error) if error.kind() == ErrorKind::GuestFault => return Ok(Some(error)),
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

/// The tick that holds `moment`, or 0 for the scenario's start.
fn tick_at(session: &Session, moment: Moment) -> u64 {
    session.tick_at(moment + 1)
}

fn witnessed(kind: Kind, detail: Detail) -> Finding {
    Finding { confidence: Confidence::Seen, ..Finding::new(kind, Vec::new(), detail) }
}

fn out_of_bounds(session: &Session, bounds: &Bounds, reach: Reach) -> Option<Finding> {
    let (extent, (moment, mut touched, count)) = reach.extent.zip(reach.outside)?;
    let regions = session.oracle().machine().regions();
    let is_rom =
        regions.iter().any(|it| it.kind == RegionKind::Rom && it.contains(extent.span.start));
    // In RAM, the next name is as often a part of the same array as the start of another.
    (reach.inside > 0 && (extent.is_declared || is_rom)).then_some(())?;
    let beyond = reach.furthest.saturating_sub(extent.span.end);
    let is_slight = beyond <= touched.length
        || beyond as usize <= extent.span.len() && !bounds.is_named(reach.furthest);
    let is_compiled = session.oracle().machine().isa().architecture().is_usually_compiled;
    let evidence = facts([
        (true, POSSIBLE, "the same instruction was seen inside the table"),
        (extent.is_declared, 3, "the symbols declare where it ends"),
        (
            !extent.is_declared && !reach.is_stepped && reach.inside >= RARELY * count,
            3,
            "it seldom leaves",
        ),
        (
            reach.is_stepped && !is_slight,
            -6,
            "the loop covers several things, as one that clears memory does",
        ),
        (
            reach.is_stepped && !is_compiled && beyond > touched.length,
            -1,
            "hand-written loops often cover a neighbour",
        ),
    ]);
    let mistake = Mistake {
        buffer: Some(extent.span),
        sighting: Some(Occurrence { first_tick: tick_at(session, moment), count }),
        is_from_run: true,
        ..Mistake::of([(if touched.is_write { "write" } else { "read" }, reach.at)])
    };
    if reach.is_stepped {
        touched.length = touched.length.max(reach.furthest.saturating_sub(touched.address));
    }
    let kind = if reach.is_stepped { Kind::Overrun } else { Kind::OutOfBounds };
    Some(Finding::mistake(kind, evidence, Mistake { memory: Some(touched), ..mistake }))
}

fn stray_reads(session: &Session, seen: &mut Observations) -> Vec<Finding> {
    let finding = |(kind, moment, mut read): (Kind, Moment, StrayRead)| {
        read.occurrence.first_tick = tick_at(session, moment);
        witnessed(kind, Detail::StrayRead(read))
    };
    seen.strays.drain(..).map(finding).collect()
}

fn bad_access(session: &Session, notice: &Notice) -> Option<Finding> {
    let kind = match notice.kind {
        NoticeKind::AddressError => Kind::AddressError,
        NoticeKind::Unmapped => Kind::Unmapped,
        _ => return None,
    };
    let occurrence =
        Occurrence { first_tick: tick_at(session, notice.moment), count: notice.count };
    let pc = session.oracle().machine().canonical(notice.pc);
    let access = BadAccess {
        pc,
        address: notice.address,
        message: notice.message.clone(),
        pointer: None,
        occurrence,
    };
    Some(witnessed(kind, Detail::BadAccess(access)))
}

/// The fault that ended the run, if it was a bad access.
fn fatal_access(session: &Session, seen: &Observations) -> Option<Finding> {
    let (fault, pointer) = seen.fault.clone()?;
    let (machine, address) = (session.oracle().machine(), fault.address?);
    let is_load = session
        .oracle()
        .describe(fault.pc)
        .effects
        .iter()
        .any(|effect| effect.sources.iter().any(|source| matches!(source, Operand::Memory(_))));
    let kind = match address {
        _ if address % 16 != 0
            && address >= NULL_PAGE
            && machine.peek(address, &mut [0]).is_ok() =>
        {
            Kind::AddressError
        }
        ..NULL_PAGE if is_load => Kind::NullRead,
        _ => Kind::Unmapped,
    };
    let occurrence = Occurrence { first_tick: session.ticks() + 1, count: 1 };
    let access = BadAccess {
        pc: machine.canonical(fault.pc),
        address,
        message: fault.message,
        pointer,
        occurrence,
    };
    Some(witnessed(kind, Detail::BadAccess(access)))
}

fn note_sighting(session: &Session, seen: &Observations, finding: &mut Finding) {
    let Detail::Clobber(clobber) = &mut finding.detail else { return };
    let changes = || seen.changes_of(clobber.call, clobber.register, clobber.bytes);
    let Some(first) = changes().min_by_key(|change| change.first) else { return };
    let count: u64 = changes().map(|change| change.count).sum();
    let sighting = clobber.sighting.get_or_insert(Sighting {
        occurrence: Occurrence { first_tick: tick_at(session, first.first), count: 0 },
        calls: 0,
        before: first.before,
        after: first.after,
    });
    sighting.occurrence.count += count;
    sighting.calls += seen.calls.get(&clobber.call).copied().unwrap_or(0);
}
