//! Replaying files of captured calls against a port. No game is needed.

use std::collections::HashMap;
use std::path::PathBuf;

use sameframe_harness::Library;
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

/// Adds a tally for each function that `wanted` picks and that has none yet, in the order of their first calls.
pub(crate) fn replay_into(
    tallies: &mut Vec<Tally>,
    files: &[PathBuf],
    port: &mut dyn Port,
    library: Option<&Library>,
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
            library.inspect(|library| library.set_under_test(vec![name.clone()]));
            let failure = examiner.ask(port, &case.call, &case.reply, events);
            examiner.unchecked.iter().for_each(|what| report.count_unchecked(what));
            report.add_borrowed(library.map(Library::take_borrowed).unwrap_or_default());
            report
                .count(|| case.place.clone(), failure.map_err(|error| error.context(&case.place))?);
            progress();
            Ok(())
        })?;
    }
    Ok(())
}
