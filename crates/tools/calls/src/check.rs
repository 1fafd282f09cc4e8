//! Holding a port's functions to the original's: on recorded cases, listed ones and generated ones.

use std::path::PathBuf;

use sameframe_coverage::{Coverage, Scope};
use sameframe_oracle::{Error, ErrorKind, Result, Tooling};
use sameframe_port::{Port, PortCall};
use sameframe_scenario::Session;
use sameframe_why::{Hex, Names};

use crate::case_file::read_cases;
use crate::examiner::{Events, Examiner};
use crate::generate::Generator;
use crate::invoke::Invoker;
use crate::replay::{Tally, replay_into};
use crate::report::Unreached;
use crate::shrink::shrink;
use crate::signature::Case;
use crate::{Failure, FunctionReport, Report, Signature};

/// The cases kept for generated ones to be derived from.
const MAX_KNOWN_CASES: usize = 10_000;

/// Generating gives up once the original has faulted on this many inputs for each one it took.
const MAX_DISCARDS_PER_CASE: u64 = 20;

/// How many inputs to make for each function, and from what seed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Generation {
    pub cases: u64,
    pub seed: u64,
}

/// A check with the game at hand.
pub struct Checker<'a> {
    pub session: &'a mut Session,
    /// It has been greeted.
    pub port: &'a mut dyn Port,
    /// Files of captured calls.
    pub files: &'a [PathBuf],
    /// The functions to check; if empty, all.
    pub functions: &'a [String],
    pub generation: Generation,
    /// Called for each case.
    pub progress: &'a mut dyn FnMut(),
}

/// One function's check, as it goes.
struct Trial<'a> {
    signature: &'a Signature,
    invoker: Invoker<'a>,
    examiner: Examiner,
    coverage: Coverage,
    report: FunctionReport,
    known: Vec<Case>,
    first_failed: Option<Case>,
}

impl Checker<'_> {
    pub fn run(&mut self) -> Result<Report> {
        let (session, functions) = (&*self.session, self.functions);
        let is_wanted =
            |name: &str| functions.is_empty() || functions.iter().any(|wanted| wanted == name);
        let (mut signatures, mut tallies) = (Vec::new(), Vec::new());
        for name in Signature::names(session).iter().filter(|name| is_wanted(name)) {
            let reason = session.skip_reason(Some(name));
            let signature =
                reason.is_none().then(|| Signature::named(session, name)).transpose()?;
            let examiner = signature.as_ref().map(Examiner::of).unwrap_or_default();
            tallies.push(Tally {
                examiner,
                has_outcomes: false,
                report: FunctionReport { reason, ..FunctionReport::named(name) },
            });
            signatures.push(signature);
        }
        let is_replayed = |name: &str| is_wanted(name) && session.skip_reason(Some(name)).is_none();
        replay_into(&mut tallies, self.files, self.port, &is_replayed, self.progress)?;
        if let Some(unknown) =
            functions.iter().find(|&name| tallies.iter().all(|tally| tally.report.name != *name))
        {
            Signature::named(session, unknown)?;
        }
        let mut signatures = signatures.into_iter();
        let mut reports = Vec::new();
        for tally in tallies {
            reports.push(match signatures.next().flatten() {
                Some(signature) => self.check_function(&signature, tally)?,
                None => tally.report,
            });
        }
        Ok(Report::new(self.session.scenario().name(), reports))
    }

    fn check_function(&mut self, signature: &Signature, tally: Tally) -> Result<FunctionReport> {
        let Tally { examiner, report, has_outcomes } = tally;
        if signature.result.is_none() && signature.event_names().next().is_none() {
            // Recorded calls stand if they have a result, whatever the declaration says.
            let reason = Some("it has no result, output or stub, so nothing could differ".into());
            let skipped = FunctionReport { reason, ..FunctionReport::named(&report.name) };
            return Ok(if has_outcomes || report.failed > 0 { report } else { skipped });
        }
        if report.cases + signature.cases.len() as u64 + self.generation.cases == 0 {
            return Ok(FunctionReport {
                reason: Some("it has no cases; give --generate N".into()),
                ..report
            });
        }
        let recorded_failure = report
            .first
            .as_ref()
            .and_then(|first| signature.case(&PortCall::from_json(&first.case).ok()?).ok());
        let (invoker, coverage) = (Invoker::new(signature), coverage_of(self.session, signature));
        let mut trial = Trial {
            signature,
            invoker,
            examiner,
            coverage,
            report,
            known: Vec::new(),
            first_failed: recorded_failure,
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
        self.generate(&mut trial)?;
        trial.report.accepted = trial.examiner.accepted();
        self.explain_first_failure(&mut trial)?;
        let (branches, unreached) =
            (Some(trial.coverage.branches()), unreached(self.session, &trial.coverage));
        Ok(FunctionReport { branches, unreached, ..trial.report })
    }

    /// Runs the recorded cases on the original, for its branches, and keeps them to derive others from.
    fn learn_from_files(&mut self, trial: &mut Trial) -> Result<()> {
        for file in self.files {
            read_cases(file, |recorded| {
                if recorded.call.function == trial.signature.name {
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
        let seed = self.generation.seed;
        let mut generator = Generator::new(trial.signature, seed);
        let mut made = 0;
        while made < self.generation.cases {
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
        let events =
            signature.event_names().next().map_or(Events::None, |_| Events::LoggedBy(signature));
        trial.examiner.ask(
            self.port,
            &signature.port_call(case),
            &signature.reply(&effects),
            events,
        )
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
        let numbers = trial.signature.input_numbers();
        let smallest = shrink(case.clone(), &numbers, |case| {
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

/// The branches of a function and of all that it calls, stubs aside.
fn coverage_of(session: &Session, signature: &Signature) -> Coverage {
    const MAX_ROUTINES: usize = 200;
    let stubs: Vec<_> = signature.stubs.iter().map(|stub| stub.call.address()).collect();
    let scope =
        Scope { entries: &[signature.spot.address], excluded: &stubs, max_routines: MAX_ROUTINES };
    Coverage::new(session.oracle().machine(), &scope)
}

fn unreached(session: &Session, coverage: &Coverage) -> Vec<Unreached> {
    let machine = session.oracle().machine();
    let described = coverage.unreached().map(|(at, never)| Unreached {
        pc: Hex(at),
        symbol: session.name_of(at),
        instruction: session.disassemble(machine, at),
        never: never.words(),
    });
    described.collect()
}
