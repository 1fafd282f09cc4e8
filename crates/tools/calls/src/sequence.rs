//! Cases that are sequences of calls. Both sides keep their state from call to call, and start each
//! case afresh.

use fastrand::Rng;
use sameframe_coverage::Coverage;
use sameframe_harness::{Case, Effects, Invoker};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_scenario::spec::SequenceSpec;
use serde_json::json;

use crate::case_file::case_json;
use crate::check::{Checker, MAX_DISCARDS_PER_CASE, coverage_of, unreached};
use crate::examiner::{Events, Examiner};
use crate::generate::Generator;
use crate::shrink::shrink;
use crate::{Failure, FunctionReport};

/// The runs that shrinking one sequence may take. Each may start the port anew.
const MAX_SHRINKING_RUNS: u32 = 1500;

/// Each call is a function's place among the trial's, and its inputs.
type Calls = Vec<(usize, Case)>;

/// The call that failed, and how.
type Failed = (usize, Failure);

struct Trial<'a> {
    name: &'a str,
    invokers: &'a [Invoker],
    examiners: Vec<Examiner>,
    coverage: Coverage,
    report: FunctionReport,
    first_failed: Option<(Calls, Failed)>,
    runs_left: u32,
}

impl Checker<'_> {
    pub fn check_sequence(&mut self, spec: &SequenceSpec) -> Result<FunctionReport> {
        let (names, report) = (spec.called(), FunctionReport::named(&spec.name));
        let skip = names
            .iter()
            .chain([&&*spec.name])
            .find_map(|name| self.session.skip_reason(Some(name)));
        let is_empty = spec.cases.is_empty() && self.options.generate == 0;
        if let Some(reason) = skip.or(is_empty.then(|| "it has no cases; give --generate N".into()))
        {
            return Ok(FunctionReport { reason: Some(reason), ..report });
        }
        let invokers =
            names.iter().map(|name| self.functions.declared(name)).collect::<Result<Vec<_>>>()?;
        let signatures: Vec<_> = invokers.iter().map(|invoker| &*invoker.signature).collect();
        if signatures.iter().all(|own| own.result.is_none() && own.event_names().next().is_none()) {
            let reason = Some(
                "none of its functions has a result, output or stub, so nothing could differ"
                    .into(),
            );
            return Ok(FunctionReport { reason, ..report });
        }
        self.library.set_under_test(names.iter().map(|&name| name.into()).collect());
        let mut trial = Trial {
            name: &spec.name,
            invokers: &invokers,
            examiners: signatures.iter().map(|signature| Examiner::of(signature)).collect(),
            coverage: coverage_of(self.session, &signatures),
            report,
            first_failed: None,
            runs_left: MAX_SHRINKING_RUNS,
        };
        let place = |name: &String| names.iter().position(|own| own == name).unwrap_or_default();
        let mut known = Vec::new();
        for (number, listed) in (1..).zip(&spec.cases) {
            let call = |(name, case): &(String, _)| {
                Ok((place(name), signatures[place(name)].listed_case(case, self.session.scope())?))
            };
            let calls = listed.iter().map(call).collect::<Result<Calls>>()?;
            let source = format!("case {number} of `{}`", spec.name);
            self.try_sequence(&mut trial, &calls, &source)?
                .map_or(Ok(()), |fault| Err(fault.context(source)))?;
            known.push(calls);
        }
        self.generate_sequences(
            &mut trial,
            spec.length,
            &spec.functions.iter().map(place).collect::<Vec<_>>(),
            known,
        )?;
        trial.report.accepted = trial.examiners.iter().flat_map(Examiner::accepted).collect();
        trial.report.add_borrowed(self.library.take_borrowed());
        self.shrink_sequence(&mut trial)?;
        self.library.take_borrowed();
        let (branches, unreached) =
            (Some(trial.coverage.branches()), unreached(self.session, &trial.coverage));
        Ok(FunctionReport { branches, unreached, ..trial.report })
    }

    /// Most cases go on from a part of one that reached new code, with arguments like those before them.
    fn generate_sequences(
        &mut self,
        trial: &mut Trial,
        length: usize,
        choices: &[usize],
        mut known: Vec<Calls>,
    ) -> Result<()> {
        let (seed, invokers) = (self.options.seed, trial.invokers);
        let mut random = Rng::with_seed(seed);
        let mut generators: Vec<_> =
            invokers.iter().map(|own| Generator::new(&own.signature, random.u64(..))).collect();
        let mut made = 0;
        while made < self.options.generate {
            let length = if random.bool() { length } else { random.usize(1..=length) };
            let mut calls =
                random.choice(&known).filter(|_| random.u8(..4) > 0).cloned().unwrap_or_default();
            calls.truncate(random.usize(..length));
            while calls.len() < length {
                let function = choices[random.usize(..choices.len())];
                let alike = calls.iter().filter(|(own, _)| *own == function).map(|(_, case)| case);
                let alike: Vec<_> =
                    alike.chain(&invokers[function].signature.cases).cloned().collect();
                let again = random.choice(&alike).filter(|_| random.u8(..3) == 0).cloned();
                calls.push((function, again.unwrap_or_else(|| generators[function].case(&alike))));
            }
            let fault = self.try_sequence(
                trial,
                &calls,
                &format!("generated case {} of seed {seed}", made + 1),
            )?;
            let is_new = trial.coverage.end_run();
            let Some(fault) = fault else {
                made += 1;
                known.extend(is_new.then_some(calls));
                continue;
            };
            trial.report.discarded += 1;
            if trial.report.discarded > MAX_DISCARDS_PER_CASE * (made + 3) {
                let name = trial.name;
                return Err(fault.context(format_args!(
                    "the original faults on nearly all sequences of `{name}`; narrow their inputs, or lower `length`. The last"
                )));
            }
        }
        Ok(())
    }

    /// Counts a case, unless the original faults on it: then gives the fault.
    fn try_sequence(
        &mut self,
        trial: &mut Trial,
        calls: &Calls,
        source: &str,
    ) -> Result<Option<Error>> {
        if let Some((function, case)) = calls.first() {
            self.doubt(&trial.invokers[*function], case);
        }
        let failed = match self.compare_sequence(trial, calls) {
            Err(fault) if fault.kind() == ErrorKind::GuestFault => return Ok(Some(fault)),
            other => other?,
        };
        if trial.first_failed.is_none() {
            trial.first_failed = failed.clone().map(|failed| (calls.clone(), failed));
        }
        trial.report.count(|| source.into(), failed.map(|(_, failure)| failure));
        (self.progress)();
        Ok(None)
    }

    fn compare_sequence(&mut self, trial: &mut Trial, calls: &Calls) -> Result<Option<Failed>> {
        let invokers = trial.invokers;
        let effects: Vec<Effects> = self.session.oracle_mut().isolated(|oracle| {
            let call = |(number, (function, case)): (usize, &(usize, Case))| {
                let (invoker, name) = (&invokers[*function], &invokers[*function].signature.name);
                let effects = invoker.kept(oracle, case, &mut trial.coverage);
                effects.map_err(|error| error.context(format_args!("call {number}, of `{name}`")))
            };
            (1..).zip(calls).map(call).collect()
        })?;
        self.reset_port()?;
        let mut made = Vec::new();
        for (index, ((function, case), effects)) in calls.iter().zip(effects).enumerate() {
            let signature = &*invokers[*function].signature;
            let (call, events) = (signature.port_call(case, &effects.stubs), Events::of(signature));
            let failure =
                trial.examiners[*function].ask(self.port, &call, &effects.reply, events)?;
            made.push((call, effects.reply, !matches!(events, Events::None)));
            if let Some(failure) = failure {
                let calls: Vec<_> = made
                    .iter()
                    .map(|(call, reply, has_events)| case_json(call, reply, *has_events))
                    .collect();
                return Ok(Some((
                    index,
                    Failure { case: json!({"sequence": trial.name, "calls": calls}), ..failure },
                )));
            }
        }
        Ok(None)
    }

    /// How it fails, if that is in a call of the same function and in the same place.
    fn sequence_fails_like(
        &mut self,
        trial: &mut Trial,
        calls: &Calls,
        like: (usize, &Failure),
    ) -> Result<Option<Failed>> {
        let Some(runs_left) = trial.runs_left.checked_sub(1) else { return Ok(None) };
        trial.runs_left = runs_left;
        let is_alike = |(index, failure): &Failed| {
            calls[*index].0 == like.0
                && failure.path == like.1.path
                && failure.error.is_some() == like.1.error.is_some()
        };
        match self.compare_sequence(trial, calls) {
            Err(fault) if fault.kind() == ErrorKind::GuestFault => Ok(None),
            other => Ok(other?.filter(is_alike)),
        }
    }

    /// Takes out the calls that the first failure does not need, simplifies the rest, and explains it.
    fn shrink_sequence(&mut self, trial: &mut Trial) -> Result<()> {
        let Some((whole, (index, first))) = trial.first_failed.take() else { return Ok(()) };
        let like = (whole[index].0, &first);
        let mut calls = whole[..=index].to_vec();
        // A simpler call may make others needless.
        loop {
            let before = calls.clone();
            self.drop_calls(trial, &mut calls, like)?;
            self.simplify_calls(trial, &mut calls, like)?;
            if calls == before {
                break;
            }
        }
        trial.runs_left = 1;
        let Some((index, mut failure)) = self.sequence_fails_like(trial, &calls, like)? else {
            return Ok(());
        };
        if let Some(leaf) = failure.leaf {
            let before = self.session.oracle_mut().snapshot();
            for (function, case) in &calls[..index] {
                trial.invokers[*function].kept(self.session.oracle_mut(), case, &mut ())?;
            }
            failure.explanation =
                trial.invokers[like.0].explain_output(self.session, &calls[index].1, leaf)?;
            self.session.oracle_mut().restore(&before)?;
        }
        let source = trial.report.first.take().map(|first| first.source).unwrap_or_default();
        trial.report.first = Some(Failure { source, shrunk: calls != whole, ..failure });
        Ok(())
    }

    fn drop_calls(
        &mut self,
        trial: &mut Trial,
        calls: &mut Calls,
        like: (usize, &Failure),
    ) -> Result<()> {
        let mut width = calls.len().next_power_of_two() / 2;
        while width > 0 {
            let mut start = 0;
            while start + 1 < calls.len() {
                let fewer =
                    [&calls[..start], &calls[(start + width).min(calls.len() - 1)..]].concat();
                match self.sequence_fails_like(trial, &fewer, like)? {
                    Some((index, _)) => *calls = fewer[..=index].to_vec(),
                    None => start += width,
                }
            }
            width /= 2;
        }
        Ok(())
    }

    /// Calls that have the same inputs often must, so those are first simplified together.
    fn simplify_calls(
        &mut self,
        trial: &mut Trial,
        calls: &mut Calls,
        like: (usize, &Failure),
    ) -> Result<()> {
        for index in 0..calls.len() {
            let twins: Vec<_> =
                (0..calls.len()).filter(|&other| calls[other] == calls[index]).collect();
            let together = (twins.len() > 1 && twins[0] == index).then_some(&twins[..]);
            for places in together.into_iter().chain([&[index][..]]) {
                let signature = &*trial.invokers[calls[index].0].signature;
                let with = |calls: &Calls, case: &Case| {
                    let mut calls = calls.clone();
                    places.iter().for_each(|&place| calls[place].1.clone_from(case));
                    calls
                };
                let fit = |case: &mut Case| signature.fit_blobs(case);
                let simplest =
                    shrink(calls[index].1.clone(), &signature.input_numbers(), &fit, |case| {
                        Ok(self.sequence_fails_like(trial, &with(calls, case), like)?.is_some())
                    })?;
                *calls = with(calls, &simplest);
            }
        }
        Ok(())
    }
}
