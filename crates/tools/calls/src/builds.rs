//! `check --port-game`: every function that two builds share, on the calls that the original makes.
//!
//! Both builds play the scenario. A sample of each function's calls is put to the other build, and every
//! call on a tick where something begins to differ. A call that differs is put down to the innermost
//! call inside it that does.

mod data;
mod devices;
mod mapping;
mod pair;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use sameframe_compare::{GameSide, Lockstep, Options};
use sameframe_machine::Address;
use sameframe_oracle::{Breakpoints, Error, ErrorKind, Observer, Oracle, Result, Tooling};
use sameframe_scenario::{Advance, Scenario, Session};
use sameframe_why::is_called;

use self::data::newly_differing;
use self::pair::{Build, Call, Pair, Verdict};
use crate::report::BuildsReport;
use crate::{CheckOptions, Failure, FunctionReport, Report};

/// All of a function's first so many calls are checked, and half as many each time that their number doubles.
const SAMPLED_CALLS: u64 = 64;
/// The ticks on which every call is checked, besides the one on which a field first differs.
const MAX_SUSPECT_TICKS: u32 = 8;
const MAX_CALLS_ON_SUSPECT_TICK: u64 = 5000;
/// After so many of a function's calls have been looked into, the rest are taken to differ as the last did.
const MAX_DESCENTS: u32 = 8;
/// Following a call that does not return takes its whole budget.
const MAX_ENDLESS_CALLS: u32 = 2;

#[derive(Default)]
struct Tally {
    report: FunctionReport,
    calls: u64,
    /// On the present tick.
    checked: u64,
    descents: u32,
    endless: u32,
    /// The first call that was found to differ inside another, unless a sampled one had failed by then.
    found_inside: Option<Failure>,
    /// Whether the last call that was looked into differs of its own accord.
    is_guilty: bool,
}

/// The observer of the original.
struct Sampler {
    pair: Pair,
    tallies: BTreeMap<String, Tally>,
    breakpoints: Arc<Breakpoints>,
    /// Labels that were reached by a jump, and so are not functions.
    passed: HashSet<Address>,
    tick: u64,
    is_suspect: bool,
    /// The first function that was found to differ on the present tick.
    innermost: Option<String>,
}

/// Holds the functions of `other`, which is the same scenario on another build, to the original's.
pub fn check_builds(
    scenario: &Scenario,
    other: &Scenario,
    options: &CheckOptions,
    progress: &mut dyn FnMut(u64),
) -> Result<Report> {
    let mut ours = Session::start(scenario)?;
    let mut theirs = start_other(other)?;
    let length = ours.planned_ticks().ok_or_else(|| {
        Error::bad_input(format!(
            "{}: say how long to run, with `ticks` or --ticks",
            scenario.name()
        ))
    })?;
    if ours.oracle().console() != theirs.oracle().console() {
        return Err(Error::bad_input("the two builds are for different consoles"));
    }
    let by_fields = first_difference(&mut ours, &mut theirs, length)?;
    let mut sampler = Sampler::new(&mut ours, &mut theirs, options)?;
    let mut builds = BuildsReport {
        tick: by_fields.as_ref().map(|own| own.0),
        field: by_fields.clone().map(|own| own.1),
        ..BuildsReport::default()
    };
    let has_fields = !scenario.fields().is_empty() || scenario.has_events();
    let (mut differing, mut suspect_ticks, mut is_other_running) = (HashSet::new(), 0, true);
    let mut first_variable = None;
    for tick in 1..=length {
        let before = ours.checkpoint();
        let is_last = ours.tick()? != Advance::TickEnded;
        sampler.pair.0[0].base = ours.oracle_mut().snapshot();
        let (mut variable, mut is_stopping) = (None, false);
        if is_other_running {
            let played = theirs.tick();
            is_other_running = matches!(played, Ok(Advance::TickEnded));
            is_stopping = played.is_err() || !is_other_running && !is_last;
            if is_stopping {
                let cause = played.err().map_or("it ended".into(), |error| error.to_string());
                builds.stopped = Some(format!("on tick {tick}, and the original did not: {cause}"));
            }
            sampler.pair.0[1].base = theirs.oracle_mut().snapshot();
            if suspect_ticks < MAX_SUSPECT_TICKS {
                variable = newly_differing(
                    &sampler.pair.0[0].mapping,
                    ours.oracle(),
                    theirs.oracle(),
                    &mut differing,
                );
                suspect_ticks += u32::from(variable.is_some());
            }
        }
        first_variable = first_variable.or_else(|| variable.clone().map(|name| (tick, name)));
        ours.restore(&before)?;
        sampler.begin_tick(
            &ours,
            tick,
            variable.is_some() || is_stopping || builds.tick == Some(tick),
        );
        ours.advance(None, &mut sampler, None)?;
        // With no fields to go by, a variable may differ only through timing. It counts once a call does.
        if !has_fields && builds.tick.is_none() && sampler.innermost.is_some() && variable.is_some()
        {
            (builds.tick, builds.field) = (Some(tick), variable);
        }
        if builds.tick == Some(tick) {
            builds.innermost = sampler.innermost.take();
        }
        progress(tick);
        if is_last {
            break;
        }
    }
    builds.differing_data = sampler.pair.0[0].file_data.read_names();
    let report = Report::new(scenario.name(), sampler.reports(&ours));
    let is_explained = report.failed > 0 || builds.differs();
    let variable = first_variable.filter(|_| !is_explained).map(|(tick, name)| {
        format!(
            "`{name}`, which differs between the builds from tick {tick}, though no checked call does. \
             Their data or timing may differ; make it a field to hold them to it"
        )
    });
    Ok(Report {
        warnings: ours.take_warnings(),
        ..report.with_builds(builds, Vec::from_iter(variable))
    })
}

/// The scenario fits the original, so its errors here must say that they are about the other build.
fn start_other(other: &Scenario) -> Result<Session> {
    Session::start(other).map_err(|error| {
        error.context(format_args!("in the other build, {}", other.game_path().display()))
    })
}

/// The tick and the part in which `compare` finds that the builds first differ.
fn first_difference(
    ours: &mut Session,
    theirs: &mut Session,
    length: u64,
) -> Result<Option<(u64, String)>> {
    let scenario = ours.scenario().clone();
    if scenario.fields().is_empty() && !scenario.has_events() {
        return Ok(None);
    }
    let [original, other] = [ours, theirs].map(|session| Box::new(GameSide::new(session.fork())));
    let mut lockstep = Lockstep::new(&scenario, original, other, Options::default())?;
    while lockstep.first().is_none() && lockstep.tick() < length {
        match lockstep.step() {
            Ok(true) => {}
            // The ticks are played again, and a fault is told of then.
            Err(error) if error.kind() != ErrorKind::GuestFault => return Err(error),
            _ => break,
        }
    }
    Ok(lockstep.first().map(|first| (first.tick, first.field.clone())))
}

impl Sampler {
    fn new(ours: &mut Session, theirs: &mut Session, options: &CheckOptions) -> Result<Self> {
        let pair = Pair([Build::new(ours, theirs), Build::new(theirs, ours)]);
        let entries = &pair.0[0].entries;
        if entries.is_empty() {
            return Err(Error::bad_input(
                "the two builds have no function's name in common; give their symbols with --symbols and --port-symbols",
            ));
        }
        if let Some(unknown) = options
            .functions
            .iter()
            .find(|&wanted| entries.values().all(|(_, name, _)| name != wanted))
        {
            return Err(Error::bad_input(format!(
                "the two builds do not both have a function `{unknown}`"
            )));
        }
        let wanted = || entries.iter().filter(|(_, (_, name, _))| options.wants(name));
        let traps = wanted().map(|(&at, _)| at).chain(pair.0[0].tracer.stub_addresses()).collect();
        let functions = wanted().filter(|(_, (.., is_function))| *is_function);
        Ok(Self {
            tallies: functions.map(|(_, (_, name, _))| (name.clone(), Tally::default())).collect(),
            breakpoints: Arc::new(Breakpoints { traps, ..Breakpoints::default() }),
            passed: HashSet::new(),
            tick: 0,
            is_suspect: false,
            innermost: None,
            pair,
        })
    }

    fn begin_tick(&mut self, session: &Session, tick: u64, is_suspect: bool) {
        (self.tick, self.is_suspect, self.innermost) = (tick, is_suspect, None);
        self.pair.0.iter_mut().for_each(|build| build.tracer.tick = tick);
        self.pair.0[0].tracer.stub_calls =
            session.stub_calls().iter().map(|&calls| calls as usize).collect();
        self.tallies.values_mut().for_each(|tally| tally.checked = 0);
        // Moving traps throws compiled code away, so it is done ever less often.
        if tick.is_power_of_two() && !self.passed.is_empty() {
            let is_needed = |at: &Address| {
                !self.passed.contains(at)
                    || self.tallies.contains_key(&self.pair.0[0].entries[at].1)
            };
            let traps = self.breakpoints.traps.iter().copied().filter(is_needed).collect();
            self.breakpoints = Arc::new(Breakpoints { traps, ..Breakpoints::default() });
            self.passed.clear();
        }
    }

    fn check(&mut self, call: &Call, name: &str) -> Result<()> {
        let verdict = self.pair.examine(call)?;
        let tally = self.tallies.entry(name.into()).or_default();
        let failure = match verdict {
            Verdict::Same(unchecked) => {
                tally.report.cases += 1;
                unchecked.into_iter().for_each(|what| tally.report.count_unchecked(what));
                return Ok(());
            }
            Verdict::Unsure(what) => {
                tally.report.count_unchecked(what);
                return Ok(());
            }
            Verdict::Endless => {
                tally.endless += 1;
                tally.report.count_unchecked(
                    "all that it does, since it does not return within the budget",
                );
                return Ok(());
            }
            Verdict::Differs(failure) => *failure,
        };
        let mut inner = None;
        if tally.descents < MAX_DESCENTS || self.is_suspect && self.innermost.is_none() {
            tally.descents += 1;
            inner = self.pair.innermost_within(call, 0, true)?;
            tally.is_guilty = inner.is_none();
        }
        if tally.is_guilty {
            self.blame(name, failure, true);
        } else {
            *tally.report.differs_within.get_or_insert(0) += 1;
            inner.into_iter().for_each(|(name, failure)| self.blame(&name, failure, false));
        }
        Ok(())
    }

    /// A call that was found inside another may also be sampled itself, and must not count twice.
    fn blame(&mut self, name: &str, failure: Failure, is_sampled: bool) {
        self.innermost.get_or_insert_with(|| name.into());
        let tally = self.tallies.entry(name.into()).or_default();
        let source = format!("a call on tick {}", self.tick);
        if is_sampled {
            tally.report.count(|| source, Some(failure));
        } else if tally.report.first.is_none() {
            tally.found_inside.get_or_insert(Failure { source, ..failure });
        }
    }

    fn reports(self, session: &Session) -> Vec<FunctionReport> {
        let report = |(name, Tally { mut report, calls, found_inside, .. }): (String, Tally)| {
            if found_inside.is_some() {
                if report.failed == 0 {
                    report.cases += 1;
                    report.failed = 1;
                }
                report.first = found_inside;
            }
            if let Some(first) = &mut report.first {
                first.symbol = first.address.and_then(|at| session.name_of_byte(at.0));
            }
            let reason = match (report.differs_within, calls) {
                _ if report.cases > 0 => None,
                (Some(_), _) => Some("each of its calls has one inside it that differs".into()),
                (None, 0) if session.stubs().iter().any(|stub| stub.call.name == name) => {
                    Some("it is stubbed".into())
                }
                (None, 0) => Some("the run never calls it".into()),
                (None, _) => {
                    report.unchecked.first().map(|own| format!("not checked: {}", own.what))
                }
            };
            FunctionReport { name, reason, ..report }
        };
        self.tallies.into_iter().map(report).collect()
    }
}

impl Observer for Sampler {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let own = &mut self.pair.0[0];
        let is_stub = own.tracer.count_stub(oracle, at);
        let Some((_, name, is_function)) = own.entries.get(&at).filter(|_| !is_stub) else {
            return Ok(());
        };
        // A label is a function's only if it has just been called.
        if !is_function && !is_called(oracle.machine(), at) {
            self.passed.insert(at);
            return Ok(());
        }
        if !self.tallies.contains_key(name) {
            // Another observer's trap may be on a function that is not wanted.
            if *is_function {
                return Ok(());
            }
            self.tallies.insert(name.clone(), Tally::default());
        }
        let Some(tally) = self.tallies.get_mut(name) else { return Ok(()) };
        let spacing = (2 * tally.calls / SAMPLED_CALLS).max(1).next_power_of_two();
        let is_due = tally.calls < SAMPLED_CALLS || tally.calls.is_multiple_of(spacing);
        let is_suspect = self.is_suspect && tally.checked < MAX_CALLS_ON_SUSPECT_TICK;
        tally.calls += 1;
        if tally.endless >= MAX_ENDLESS_CALLS || !is_due && !is_suspect {
            return Ok(());
        }
        tally.checked += 1;
        let name = name.clone();
        self.check(&Call { side: 0, function: at, entry: oracle.snapshot() }, &name)
    }
}
