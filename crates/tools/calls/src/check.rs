//! Holding a port's functions to the original's: on recorded cases, listed ones and generated ones.

use std::path::PathBuf;

use sameframe_coverage::{Coverage, Scope};
use sameframe_harness::{Case, Functions, Invoker, Library, Signature};
use sameframe_oracle::{Error, ErrorKind, Result, Tooling};
use sameframe_port::{Ability, Hello, Port, PortCall};
use sameframe_scenario::{Scenario, Session};
use sameframe_why::{Hex, Names};

use crate::case_file::read_cases;
use crate::examiner::{Events, Examiner};
use crate::generate::Generator;
use crate::replay::{Tally, replay_into};
use crate::report::Unreached;
use crate::shrink::shrink;
use crate::{Failure, FunctionReport, Report};

/// The cases kept for generated ones to be derived from.
const MAX_KNOWN_CASES: usize = 10_000;

/// Generating gives up once the original has faulted on this many inputs for each one it took.
pub(crate) const MAX_DISCARDS_PER_CASE: u64 = 20;

/// The slot in which a port that can save keeps the state that each sequence starts from.
const FRESH_SLOT: u32 = 0;

/// What `check` is to do, besides the cases that the scenario lists.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Files of captured calls.
    pub files: Vec<PathBuf>,
    /// The functions and sequences to check; if empty, all.
    pub functions: Vec<String>,
    /// How many cases to make for each.
    pub generate: u64,
    /// The seed of those.
    pub seed: u64,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self::generating(0)
    }
}

impl CheckOptions {
    /// So many generated cases for each function, from the seed 1.
    pub fn generating(cases: u64) -> Self {
        Self { files: Vec::new(), functions: Vec::new(), generate: cases, seed: 1 }
    }

    pub(crate) fn wants(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|wanted| wanted == name)
    }
}

/// Greets a port, and checks it by a scenario, or with none by files of calls alone. `name` is for the
/// report, and `progress` is called for each case.
pub fn check(
    scenario: Option<&Scenario>,
    name: &str,
    port: &mut dyn Port,
    options: &CheckOptions,
    progress: &mut dyn FnMut(),
) -> Result<Report> {
    let (session, missing_game) = match scenario.map(Session::start).transpose() {
        // Recorded calls need no game, and one that fails must not go unseen for want of it.
        Err(error) if error.kind() == ErrorKind::NothingChecked && !options.files.is_empty() => {
            (None, Some(error))
        }
        started => (started?, None),
    };
    let mut hello = scenario.map(Hello::of).unwrap_or_default();
    hello.fields.clear();
    let Some(mut session) = session else {
        port.start(&hello)?;
        let report = replay(name, port, options, progress);
        return match missing_game {
            Some(error) if report.as_ref().is_ok_and(|report| report.failed == 0) => Err(error),
            _ => report,
        };
    };
    session.play(session.scenario().settings().ticks.unwrap_or(0))?;
    let (functions, library) =
        (Functions::of(&session), Library::new(session.scenario(), session.ticks()));
    hello.lender = library.lender();
    port.start(&hello)?;
    Checker {
        session: &mut session,
        port,
        options,
        functions,
        library,
        progress,
        warnings: Vec::new(),
    }
    .run()
}

fn replay(
    name: &str,
    port: &mut dyn Port,
    options: &CheckOptions,
    progress: &mut dyn FnMut(),
) -> Result<Report> {
    let mut tallies = Vec::new();
    replay_into(&mut tallies, &options.files, port, None, &|name| options.wants(name), progress)?;
    let reports: Vec<_> = tallies.into_iter().map(|tally| tally.report).collect();
    match options
        .functions
        .iter()
        .find(|&wanted| reports.iter().all(|report| report.name != *wanted))
    {
        Some(unknown) => Err(Error::bad_input(format!("{name} has no call of `{unknown}`"))),
        None => Ok(Report::new(name.into(), reports)),
    }
}

/// A check with the game at hand.
pub(crate) struct Checker<'a> {
    pub session: &'a mut Session,
    pub port: &'a mut dyn Port,
    pub options: &'a CheckOptions,
    pub functions: Functions,
    pub library: Library,
    pub progress: &'a mut dyn FnMut(),
    pub warnings: Vec<String>,
}

/// One function's check, as it goes.
struct Trial<'a> {
    signature: &'a Signature,
    invoker: &'a Invoker,
    examiner: Examiner,
    coverage: Coverage,
    report: FunctionReport,
    known: Vec<Case>,
    first_failed: Option<Case>,
    /// A sequence calls it, so the port keeps state for it.
    is_stateful: bool,
}

impl Checker<'_> {
    fn run(mut self) -> Result<Report> {
        let (scenario, options) = (self.session.scenario().clone(), self.options);
        let sequences = &scenario.spec().sequences;
        if !sequences.is_empty() && self.port.can(Ability::Save) {
            self.port.save(FRESH_SLOT)?;
        }
        let (mut invokers, mut tallies) = (Vec::new(), Vec::new());
        for name in self.functions.names().filter(|name| options.wants(name)) {
            let reason = self.session.skip_reason(Some(name));
            let invoker = reason.is_none().then(|| self.functions.declared(name)).transpose()?;
            tallies.push(Tally {
                examiner: invoker
                    .as_ref()
                    .map(|own| Examiner::of(&own.signature))
                    .unwrap_or_default(),
                has_outcomes: false,
                report: FunctionReport { reason, ..FunctionReport::named(name) },
            });
            invokers.push(invoker);
        }
        let is_replayed =
            |name: &str| options.wants(name) && self.session.skip_reason(Some(name)).is_none();
        replay_into(
            &mut tallies,
            &options.files,
            self.port,
            Some(&self.library),
            &is_replayed,
            self.progress,
        )?;
        let known = || {
            tallies
                .iter()
                .map(|tally| &tally.report.name)
                .chain(sequences.iter().map(|own| &own.name))
        };
        if let Some(unknown) = options.functions.iter().find(|&name| known().all(|own| own != name))
        {
            self.functions.declared(unknown)?;
        }
        let (mut invokers, mut reports) = (invokers.into_iter(), Vec::new());
        for tally in tallies {
            let is_stateful =
                sequences.iter().any(|own| own.called().contains(&&*tally.report.name));
            reports.push(match invokers.next().flatten() {
                // Its sequences check it.
                Some(own)
                    if is_stateful && own.signature.cases.is_empty() && tally.report.cases == 0 =>
                {
                    continue;
                }
                Some(invoker) => self.check_function(&invoker, tally, is_stateful)?,
                None => tally.report,
            });
        }
        for sequence in sequences {
            if options.wants(&sequence.name)
                || sequence.called().iter().any(|name| options.wants(name))
            {
                reports.push(self.check_sequence(sequence)?);
            }
        }
        for failure in reports.iter_mut().filter_map(|report| report.first.as_mut()) {
            failure.symbol = failure.address.and_then(|at| self.session.name_of_byte(at.0));
        }
        self.warnings.extend(self.library.take_warnings());
        Ok(Report { warnings: self.warnings, ..Report::new(scenario.name(), reports) })
    }

    /// Takes the port back to where it started.
    pub fn reset_port(&mut self) -> Result<()> {
        if self.port.can(Ability::Save) {
            return self.port.restore(FRESH_SLOT);
        }
        self.port.restart()?.then_some(()).ok_or_else(|| {
            Error::bad_input("each sequence starts afresh, so the port must save and restore; wrap it in `Saveable`")
        })
    }

    /// Warns, once for each function, if it is called before the start-up that it needs.
    pub fn doubt(&mut self, invoker: &Invoker, case: &Case) {
        self.warnings.extend(self.functions.doubt_start_up(
            self.session.oracle_mut(),
            invoker,
            case,
        ));
    }

    fn check_function(
        &mut self,
        invoker: &Invoker,
        tally: Tally,
        is_stateful: bool,
    ) -> Result<FunctionReport> {
        let (Tally { examiner, report, has_outcomes }, signature) = (tally, &*invoker.signature);
        if signature.result.is_none() && signature.event_names().next().is_none() {
            // Recorded calls stand if they have a result, whatever the declaration says.
            let reason = Some("it has no result, output or stub, so nothing could differ".into());
            let skipped = FunctionReport { reason, ..FunctionReport::named(&report.name) };
            return Ok(if has_outcomes || report.failed > 0 { report } else { skipped });
        }
        if report.cases + signature.cases.len() as u64 + self.options.generate == 0 {
            return Ok(FunctionReport {
                reason: Some("it has no cases; give --generate N".into()),
                ..report
            });
        }
        let recorded_failure = report
            .first
            .as_ref()
            .and_then(|first| signature.case(&PortCall::from_json(&first.case).ok()?).ok());
        let coverage = coverage_of(self.session, &[signature]);
        self.library.set_under_test(vec![signature.name.clone()]);
        let mut trial = Trial {
            signature,
            invoker,
            examiner,
            coverage,
            report,
            known: Vec::new(),
            first_failed: recorded_failure,
            is_stateful,
        };
        self.learn_from_files(&mut trial)?;
        for (number, case) in (1..).zip(&signature.cases) {
            let source = || format!("case {number} of `{}`", signature.name);
            if let Some(fault) = self.try_case(&mut trial, case, source)? {
                return Err(trial
                    .invoker
                    .explain_fault(self.session, case, fault)
                    .context(source()));
            }
            trial.known.push(case.clone());
        }
        if !is_stateful {
            self.generate(&mut trial)?;
        }
        trial.report.accepted = trial.examiner.accepted();
        trial.report.add_borrowed(self.library.take_borrowed());
        self.explain_first_failure(&mut trial)?;
        self.library.take_borrowed();
        let (branches, unreached) =
            (Some(trial.coverage.branches()), unreached(self.session, &trial.coverage));
        Ok(FunctionReport { branches, unreached, ..trial.report })
    }

    /// Runs the recorded cases on the original, for its branches, and keeps them to derive others from.
    fn learn_from_files(&mut self, trial: &mut Trial) -> Result<()> {
        for file in &self.options.files {
            read_cases(file, |recorded| {
                if recorded.call.function == trial.signature.name && recorded.call.address.is_none()
                {
                    let case = trial
                        .signature
                        .case(&recorded.call)
                        .map_err(|cause| Error::bad_input(cause).context(&recorded.place))?;
                    let ran = trial
                        .invoker
                        .isolated(self.session.oracle_mut(), &case, &mut trial.coverage)
                        .is_ok();
                    let is_new = trial.coverage.end_run();
                    if ran && (is_new || trial.known.len() < MAX_KNOWN_CASES) {
                        trial.known.push(case);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn generate(&mut self, trial: &mut Trial) -> Result<()> {
        let seed = self.options.seed;
        let mut generator = Generator::new(trial.signature, seed);
        let mut made = 0;
        while made < self.options.generate {
            let case = generator.case(&trial.known);
            let fault = self
                .try_case(trial, &case, || format!("generated case {} of seed {seed}", made + 1))?;
            let is_new = trial.coverage.end_run();
            let Some(fault) = fault else {
                made += 1;
                trial.known.extend(is_new.then_some(case));
                continue;
            };
            trial.report.discarded += 1;
            if trial.report.discarded > MAX_DISCARDS_PER_CASE * (made + 3) {
                let context = format!(
                    "`{}` faults on nearly all generated inputs; narrow them with `range` or `values`. The last",
                    trial.signature.name
                );
                return Err(trial
                    .invoker
                    .explain_fault(self.session, &case, fault)
                    .context(context));
            }
        }
        Ok(())
    }

    /// Counts a case, unless the original faults on it: then gives the fault.
    fn try_case(
        &mut self,
        trial: &mut Trial,
        case: &Case,
        source: impl FnOnce() -> String,
    ) -> Result<Option<Error>> {
        self.doubt(trial.invoker, case);
        let failure = match self.compare(trial, case) {
            Err(fault) if fault.kind() == ErrorKind::GuestFault => return Ok(Some(fault)),
            other => other?,
        };
        if failure.is_some() && trial.report.first.is_none() {
            trial.first_failed = Some(case.clone());
        }
        trial.report.count(source, failure);
        (self.progress)();
        Ok(None)
    }

    fn compare(&mut self, trial: &mut Trial, case: &Case) -> Result<Option<Failure>> {
        let signature = trial.signature;
        let effects =
            trial.invoker.isolated(self.session.oracle_mut(), case, &mut trial.coverage)?;
        if trial.is_stateful {
            self.reset_port()?;
        }
        let call = signature.port_call(case, &effects.stubs);
        trial.examiner.ask(self.port, &call, &effects.reply, Events::of(signature))
    }

    /// The case's failure, if it is like `first`. Any other would be a report of another mistake.
    fn fails_like(
        &mut self,
        trial: &mut Trial,
        case: &Case,
        first: &Failure,
    ) -> Result<Option<Failure>> {
        let is_alike = |failure: &Failure| {
            failure.path == first.path && failure.error.is_some() == first.error.is_some()
        };
        match self.compare(trial, case) {
            Err(fault) if fault.kind() == ErrorKind::GuestFault => Ok(None),
            other => Ok(other?.filter(is_alike)),
        }
    }

    /// Replaces the first failure with its simplest form, and says where the original's value came from.
    fn explain_first_failure(&mut self, trial: &mut Trial) -> Result<()> {
        let (Some(case), Some(first)) = (trial.first_failed.take(), trial.report.first.clone())
        else {
            return Ok(());
        };
        // A recorded call may depend on more of the game than its signature says.
        if self.fails_like(trial, &case, &first)?.is_none() {
            return Ok(());
        }
        let (signature, numbers) = (trial.signature, trial.signature.input_numbers());
        let smallest = shrink(case.clone(), &numbers, &|case| signature.fit_blobs(case), |case| {
            Ok(self.fails_like(trial, case, &first)?.is_some())
        })?;
        let Some(mut failure) = self.fails_like(trial, &smallest, &first)? else { return Ok(()) };
        if let Some(leaf) = failure.leaf {
            failure.explanation = trial.invoker.explain_output(self.session, &smallest, leaf)?;
        }
        trial.report.first =
            Some(Failure { source: first.source, shrunk: smallest != case, ..failure });
        Ok(())
    }
}

/// The branches of some functions and of all that they call, stubs aside.
pub(crate) fn coverage_of(session: &Session, signatures: &[&Signature]) -> Coverage {
    const MAX_ROUTINES: usize = 200;
    let entries: Vec<_> = signatures.iter().map(|signature| signature.spot.address).collect();
    let stubs = signatures.iter().flat_map(|signature| &signature.stubs);
    let stubs: Vec<_> = stubs.map(|stub| stub.call.address()).collect();
    let scope = Scope { entries: &entries, excluded: &stubs, max_routines: MAX_ROUTINES };
    Coverage::new(session.oracle().machine(), &scope)
}

pub(crate) fn unreached(session: &Session, coverage: &Coverage) -> Vec<Unreached> {
    let machine = session.oracle().machine();
    let described = coverage.unreached().map(|(at, never)| Unreached {
        pc: Hex(at),
        symbol: session.name_of(at),
        instruction: session.disassemble(machine, at),
        never: never.words(),
    });
    described.collect()
}
