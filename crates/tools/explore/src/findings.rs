//! Explaining the mistakes that were found, each by a whole comparison on its own script.

use sameframe_compare::{Difference, Options};
use sameframe_oracle::Result;
use sameframe_scenario::{Scenario, Session};

use crate::Subject;
use crate::referee::{Cause, Example, Referee};
use crate::report::{Finding, Kind};
use crate::script::Script;

/// `None` if a fresh start does not show the mistake.
pub(crate) fn explain(
    scenario: &Scenario,
    subject: Subject,
    example: &Example,
) -> Result<Option<(Script, Finding)>> {
    let mut finding = Finding {
        kind: if example.cause == Cause::Hang { Kind::Hang } else { Kind::Crash },
        script: Default::default(),
        ticks: example.script.ticks(),
        presses: example.script.presses(),
        message: example.message.clone(),
        after: example.after,
        difference: None,
        also: Vec::new(),
        report: String::new(),
    };
    let session = Session::start(&scenario.with_script("", example.script.to_pad_script()))?;
    if !matches!(example.cause, Cause::Difference(_)) {
        let again = Referee::new(session, subject)?.show(&example.script, &[], None)?;
        return Ok(again
            .iter()
            .any(|own| own.cause == example.cause)
            .then(|| (example.script.clone(), finding)));
    }
    let mut lockstep = subject
        .beside(session, Options { explains_from: example.script.ticks(), ..Options::default() })?;
    while lockstep.tick() < example.script.ticks() && lockstep.step().unwrap_or(false) {}
    let Ok(mut comparison) = lockstep.finish() else { return Ok(None) };
    let is_it = |difference: &Difference| Cause::of(difference) == example.cause;
    let Some(index) = comparison.differences.iter().position(is_it) else { return Ok(None) };
    let difference = comparison.differences.swap_remove(index);
    comparison.differences.clear();
    comparison.shift = comparison.shift.filter(|_| index == 0);
    comparison.first = Some(difference.clone());
    finding.report =
        comparison.to_string().split_once("\n\n").map_or(String::new(), |(_, body)| body.into());
    finding.kind = if difference.timing.is_some() { Kind::Timing } else { Kind::Difference };
    finding.after = index;
    finding.message = difference.sentence();
    finding.difference = Some(difference);
    Ok(Some((example.script.clone(), finding)))
}

/// Puts them in order, and folds those that one line of the port wrote into the first of them.
pub(crate) fn group(mut findings: Vec<(Script, Finding)>) -> Vec<(Script, Finding)> {
    findings
        .sort_by_key(|(_, own)| (own.kind == Kind::Timing, own.after > 0, own.ticks, own.presses));
    let line = |finding: &Finding| {
        let difference = finding.difference.as_ref()?;
        let writer = difference.port_writer.as_ref()?;
        Some((writer.file.clone()?, writer.line?, difference.label.clone(), finding.kind))
    };
    let mut groups: Vec<(Script, Finding)> = Vec::new();
    for (script, finding) in findings {
        match groups.iter_mut().find(|(_, own)| line(own).is_some() && line(own) == line(&finding))
        {
            Some((_, group)) => group.also.push(finding.message),
            None => groups.push((script, finding)),
        }
    }
    groups
}
