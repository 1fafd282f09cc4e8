//! Runs the passes on a game or a scenario, and gathers what they find.

use std::collections::HashMap;

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_formats::{Content, Game, Symbols};
use sameframe_machine::isa::Operand;
use sameframe_machine::{Address, Moment, Notice, NoticeKind};
use sameframe_oracle::{Error, ErrorKind, Past, Result, Tooling};
use sameframe_scenario::{Advance, Scenario, Session};

use crate::finding::{
    BadAccess, Confidence, Detail, Finding, Kind, Occurrence, Sighting, StrayRead,
};
use crate::replay::{Observations, Seen, replay};
use crate::report::{Report, Run};
use crate::{accepted, clobbers};

/// A scenario that gives no length runs for a minute.
const DEFAULT_TICKS: u64 = 3600;
/// An access below this that faults went through a null pointer.
const NULL_PAGE: Address = 0x8000;

/// The static pass alone. `symbols`, and an ELF's own, give names and more places to look for code.
pub fn lint_game(game: &Game, mut symbols: Symbols) -> Result<Report> {
    if let Content::Elf(elf) = &game.content {
        symbols.merge(Symbols::from_bytes(game.path(), elf.bytes.to_vec())?);
    }
    let program = Program::from_game(game)?;
    symbols.set_address_mask(program.cpu().physical_mask);
    Ok(lint_program(game.path().display().to_string(), &program, &symbols))
}

/// The static pass on bytes that are already at their addresses.
pub fn lint_program(name: String, program: &Program, symbols: &Symbols) -> Report {
    let map = CodeMap::recover(program, &Hints::from_symbols(symbols));
    let findings = clobbers::find(&map, &HashMap::new());
    Report::new(name, &map, findings, &|at| symbols.describe(at))
}

/// Both passes. `progress` hears of each tick that ends, and of how many are planned.
///
/// The scenario's settings should have `no_cache` on: a cached start has no history to replay.
pub fn lint_scenario(scenario: &Scenario, progress: &mut dyn FnMut(u64, u64)) -> Result<Report> {
    let mut session = Session::start(scenario)?;
    let acceptances = accepted::read_all(&session)?;
    let failure = play(&mut session, progress)?;
    let state_hash = session.oracle_mut().state_hash();
    let game = session.original().game.clone();
    let is_from_state = scenario.state_path().is_some();
    let journal = session.oracle().journal();
    let past = session.oracle_mut().past();
    let mut warnings = Vec::from_iter(short_history_warning(&session, &past));
    let is_from_power_on = past.is_whole() && !is_from_state;
    let mut seen = replay(past, &journal, is_from_power_on.then_some(&game), failure.is_some());
    let mut findings = stray_reads(&session, &mut seen);
    let notices = session.oracle_mut().take_notices();
    findings.extend(notices.iter().filter_map(|notice| bad_access(&session, notice)));
    warnings.extend(
        notices
            .iter()
            .filter(|it| {
                matches!(it.kind, NoticeKind::NotModelled | NoticeKind::IllegalInstruction)
            })
            .map(|it| format!("{} (at {:#x})", it.message, it.pc)),
    );
    if let Some(error) = failure {
        let finding = fatal_access(&session, &seen).ok_or(error)?;
        findings.retain(|other| other.at() != finding.at());
        findings.push(finding);
        warnings.push(format!("the run ended on a fault in tick {}", session.ticks() + 1));
    } else if seen.state_hash != state_hash {
        warnings
            .push("the replay did not end in the run's state, so its findings may be wrong".into());
    }
    warnings.extend(session.take_warnings());

    let (machine, original) = (session.oracle().machine(), session.original());
    let mut program = Program::from_machine(machine);
    program
        .entries
        .extend(Program::from_game(&game).into_iter().flat_map(|program| program.entries));
    let named = Hints::from_symbols(&original.symbols);
    let hints =
        Hints { routines: named.routines, labels: named.labels, ..std::mem::take(&mut seen.hints) };
    let map = CodeMap::recover(&program, &hints);
    findings.extend(clobbers_seen(&session, &map, &seen));
    warnings.extend(accepted::apply(&acceptances, &mut findings));

    let mut report = Report::new(scenario.name(), &map, findings, &|at| original.name(machine, at));
    report.run = Some(Run {
        ticks: session.ticks(),
        instructions: seen.instructions,
        state_hash,
        replay_hash: seen.state_hash,
    });
    report.warnings = warnings;
    Ok(report)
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
    if session.tick_span(1).is_some_and(|first| moment < first.start) {
        return 0;
    }
    let (mut low, mut high) = (1, session.ticks() + 1);
    while low < high {
        let middle = low.midpoint(high);
        if session.tick_span(middle).is_some_and(|span| span.end <= moment) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

fn witnessed(kind: Kind, detail: Detail) -> Finding {
    Finding {
        kind,
        confidence: Confidence::Seen,
        score: 0,
        evidence: Vec::new(),
        detail,
        accepted: None,
    }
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

/// The static findings, with what the run saw of each.
fn clobbers_seen(session: &Session, map: &CodeMap, seen: &Observations) -> Vec<Finding> {
    let mut by_site: HashMap<_, Vec<(u8, Seen)>> = HashMap::new();
    for (&(call, register, bytes), &change) in &seen.changes {
        by_site.entry((call, register)).or_default().push((bytes, change));
    }
    by_site
        .values_mut()
        .for_each(|changes| changes.sort_by_key(|(bytes, change)| (change.first, *bytes)));
    let writers = by_site.iter().map(|(&site, changes)| (site, changes[0].1.writer)).collect();
    let mut findings = clobbers::find(map, &writers);
    for finding in &mut findings {
        let Detail::Clobber(clobber) = &mut finding.detail else { continue };
        let changes = by_site.get(&(clobber.call, clobber.register)).into_iter().flatten();
        let changes: Vec<Seen> = changes
            .filter(|(bytes, _)| bytes & clobber.bytes != 0)
            .map(|change| change.1)
            .collect();
        let Some(&Seen { first, before, after, .. }) = changes.first() else { continue };
        let occurrence = Occurrence {
            first_tick: tick_at(session, first),
            count: changes.iter().map(|change| change.count).sum(),
        };
        clobber.sighting = Some(Sighting {
            occurrence,
            calls: seen.calls.get(&clobber.call).copied().unwrap_or(0),
            before,
            after,
        });
        if finding.confidence > Confidence::Weak {
            finding.confidence = Confidence::Seen;
        }
    }
    findings
}
