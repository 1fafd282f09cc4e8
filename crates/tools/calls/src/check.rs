//! Holding a port's functions to the original's: on recorded cases, listed ones and generated ones.

use std::path::PathBuf;

use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_port::{Port, PortCall, PortReply};
use sameframe_scenario::Session;
use serde_json::Value as Json;

use crate::case_file::{case_json, read_cases};
use crate::coverage::Coverage;
use crate::generate::Generator;
use crate::invoke::Invoker;
use crate::signature::Case;
use crate::{Failure, FunctionReport, Report, Signature, mismatch};

/// The cases kept for generated ones to be derived from.
const MOST_KNOWN_CASES: usize = 10_000;

/// Generating gives up once the original has faulted on this many inputs for each one it took.
const MOST_DISCARDS_PER_CASE: u64 = 20;

/// Asks the port. Returns how it failed, and which number of the result that was in, if it did.
fn judge(
    port: &mut dyn Port,
    call: &PortCall,
    expected: &PortReply,
    events: Option<&dyn Fn(&str) -> bool>,
) -> Result<Option<(Failure, Option<usize>)>> {
    let failure = |path, original, port, error| Failure {
        source: String::new(),
        case: case_json(call, expected, events.is_some()),
        shrunk: false,
        path,
        original,
        port,
        error,
        explanation: Default::default(),
    };
    match port.call(call) {
        Ok(mut reply) => {
            reply.events.retain(|event| events.is_some_and(|is_logged| is_logged(&event.name)));
            let found = mismatch::find(expected, &reply, events.is_some());
            Ok(found
                .map(|found| (failure(found.path, found.original, found.port, None), found.number)))
        }
        Err(error) if port.is_broken() => Err(error),
        Err(error) => Ok(Some((
            failure("result".into(), expected.result.clone(), Json::Null, Some(error.to_string())),
            None,
        ))),
    }
}

impl FunctionReport {
    fn count(&mut self, source: impl FnOnce() -> String, failure: Option<Failure>) {
        self.cases += 1;
        if let Some(failure) = failure {
            self.failed += 1;
            self.first.get_or_insert_with(|| Failure { source: source(), ..failure });
        }
    }
}

/// Replays files of captured calls against a port, with no game. `wanted` picks functions by name.
pub fn replay(
    files: &[PathBuf],
    port: &mut dyn Port,
    wanted: &dyn Fn(&str) -> bool,
    progress: &mut dyn FnMut(),
) -> Result<Vec<FunctionReport>> {
    let mut reports: Vec<FunctionReport> = Vec::new();
    for file in files {
        read_cases(file, |case| {
            if !wanted(&case.call.function) {
                return Ok(());
            }
            let index = reports
                .iter()
                .rposition(|report| report.name == case.call.function)
                .unwrap_or_else(|| {
                    reports.push(FunctionReport {
                        name: case.call.function.clone(),
                        ..Default::default()
                    });
                    reports.len() - 1
                });
            let failure =
                judge(port, &case.call, &case.reply, case.has_events.then_some(&|_| true))
                    .map_err(|e| e.context(&case.place))?;
            reports[index].count(|| case.place, failure.map(|(failure, _)| failure));
            progress();
            Ok(())
        })?;
    }
    Ok(reports)
}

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
    coverage: Coverage,
    report: FunctionReport,
    known: Vec<Case>,
    first_failed: Option<Case>,
}

impl Checker<'_> {
    pub fn run(&mut self) -> Result<Report> {
        let declared = Signature::names(self.session)?;
        let (session, functions) = (&*self.session, self.functions);
        let is_wanted =
            |name: &str| functions.is_empty() || functions.iter().any(|wanted| wanted == name);
        let mut reports = replay(
            self.files,
            self.port,
            &|name| is_wanted(name) && session.skip_reason(Some(name)).is_none(),
            self.progress,
        )?;
        let unknown = functions.iter().find(|name| {
            !declared.contains(name) && reports.iter().all(|report| report.name != **name)
        });
        unknown.map(|name| Signature::named(session, name)).transpose()?;
        let mut checked = Vec::new();
        for name in declared.into_iter().filter(|name| is_wanted(name)) {
            let replayed = reports
                .iter()
                .position(|report| report.name == name)
                .map(|index| reports.remove(index));
            let report = replayed.unwrap_or(FunctionReport { name, ..Default::default() });
            checked.push(match self.session.skip_reason(Some(&report.name)) {
                Some(reason) => FunctionReport { reason: Some(reason), ..report },
                None => {
                    self.check_function(&Signature::named(self.session, &report.name)?, report)?
                }
            });
        }
        checked.extend(reports);
        Ok(Report::new(self.session.scenario().name(), checked))
    }

    fn check_function(
        &mut self,
        signature: &Signature,
        report: FunctionReport,
    ) -> Result<FunctionReport> {
        if signature.outputs().next().is_none() && signature.event_names().next().is_none() {
            let reason = Some("it has no result, output or stub, so nothing could differ".into());
            return Ok(FunctionReport { name: report.name, reason, ..Default::default() });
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
        let (invoker, coverage) = (Invoker::new(signature), Coverage::new(self.session, signature));
        let mut trial = Trial {
            signature,
            invoker,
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
        let mut generator = Generator::new(signature, self.generation.seed);
        self.generate(&mut trial, &mut generator)?;
        self.explain_first_failure(&mut trial, &generator)?;
        let (branches, unreached) =
            (Some(trial.coverage.branches()), trial.coverage.unreached(self.session));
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
                    if trial.coverage.end_case() | (trial.known.len() < MOST_KNOWN_CASES) && ran {
                        trial.known.push(case);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn generate(&mut self, trial: &mut Trial, generator: &mut Generator) -> Result<()> {
        let (seed, mut made) = (self.generation.seed, 0);
        while made < self.generation.cases {
            let case = generator.case(&trial.known);
            let fault = self
                .try_case(trial, &case, || format!("generated case {} of seed {seed}", made + 1))?;
            let is_new = trial.coverage.end_case();
            let Some(fault) = fault else {
                made += 1;
                trial.known.extend(is_new.then_some(case));
                continue;
            };
            trial.report.discarded += 1;
            if trial.report.discarded > MOST_DISCARDS_PER_CASE * (made + 3) {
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
            other => other?.map(|(failure, _)| failure),
        };
        if failure.is_some() && trial.report.first.is_none() {
            trial.first_failed = Some(case.clone());
        }
        trial.report.count(source, failure);
        (self.progress)();
        Ok(None)
    }

    fn compare(
        &mut self,
        trial: &mut Trial,
        case: &Case,
    ) -> Result<Option<(Failure, Option<usize>)>> {
        let signature = trial.signature;
        let effects =
            trial.invoker.isolated(self.session.oracle_mut(), case, &mut trial.coverage)?;
        let is_logged = |name: &str| signature.event_names().any(|known| known == name);
        let events = signature.event_names().next().map(|_| &is_logged as &dyn Fn(&str) -> bool);
        judge(self.port, &signature.port_call(case), &signature.reply(&effects), events)
    }

    fn explain_first_failure(&mut self, trial: &mut Trial, generator: &Generator) -> Result<()> {
        let (Some(case), Some(first)) = (trial.first_failed.take(), trial.report.first.clone())
        else {
            return Ok(());
        };
        // A smaller case must fail in the same way, or the report would be of another mistake.
        let mut fails = |case: &Case| match self.compare(trial, case) {
            Err(fault) if fault.kind() == ErrorKind::GuestFault => Ok(None),
            other => Ok::<_, Error>(other?.filter(|(failure, _)| {
                failure.path == first.path && failure.error.is_some() == first.error.is_some()
            })),
        };
        // A recorded call may depend on more of the game than its signature says.
        if fails(&case)?.is_none() {
            return Ok(());
        }
        let smallest =
            generator.shrink(case.clone(), |case| Ok::<_, Error>(fails(case)?.is_some()))?;
        if let Some((failure, number)) = fails(&smallest)? {
            let explanation = number
                .map(|number| trial.invoker.explain_output(self.session, &smallest, number))
                .transpose()?;
            let explanation = explanation.unwrap_or_default();
            trial.report.first = Some(Failure {
                source: first.source,
                shrunk: smallest != case,
                explanation,
                ..failure
            });
        }
        Ok(())
    }
}
