//! Replaying files of captured calls against a port. No game is needed.

use std::collections::HashMap;
use std::path::PathBuf;

use sameframe_oracle::Result;
use sameframe_port::Port;

use crate::examiner::{Events, Examiner};
use crate::{FunctionReport, read_cases};

/// One function's check so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub examiner: Examiner,
    pub report: FunctionReport,
    /// Whether any recorded call had a result or events, which a port could get wrong.
    pub has_outcomes: bool,
}

/// `wanted` picks functions by name. Their reports come in the order of their first calls.
pub fn replay(
    files: &[PathBuf],
    port: &mut dyn Port,
    wanted: &dyn Fn(&str) -> bool,
    progress: &mut dyn FnMut(),
) -> Result<Vec<FunctionReport>> {
    let mut tallies = Vec::new();
    replay_into(&mut tallies, files, port, wanted, progress)?;
    Ok(tallies.into_iter().map(|tally| tally.report).collect())
}

/// Adds a tally for each function that has none yet.
pub(crate) fn replay_into(
    tallies: &mut Vec<Tally>,
    files: &[PathBuf],
    port: &mut dyn Port,
    wanted: &dyn Fn(&str) -> bool,
    progress: &mut dyn FnMut(),
) -> Result<()> {
    let mut positions: HashMap<_, _> = tallies
        .iter()
        .enumerate()
        .map(|(index, tally)| (tally.report.name.clone(), index))
        .collect();
    for file in files {
        read_cases(file, |case| {
            let name = &case.call.function;
            if !wanted(name) {
                return Ok(());
            }
            let position = *positions.entry(name.clone()).or_insert_with(|| {
                tallies.push(Tally { report: FunctionReport::named(name), ..Tally::default() });
                tallies.len() - 1
            });
            let Tally { examiner, report, has_outcomes } = &mut tallies[position];
            *has_outcomes |= case.has_events || !case.reply.result.is_null();
            let events = if case.has_events { Events::All } else { Events::None };
            let failure = examiner.ask(port, &case.call, &case.reply, events);
            report
                .count(|| case.place.clone(), failure.map_err(|error| error.context(&case.place))?);
            progress();
            Ok(())
        })?;
    }
    Ok(())
}
