//! The port's part in a search: it is shown what is new, and its mistakes are shrunk and explained.

use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Result, Tooling};
use sameframe_scenario::Session;

use super::Search;
use crate::folder::DIFFERS;
use crate::referee::{Cause, Example, Referee};
use crate::script::Script;
use crate::shrink::shrink;
use crate::{Finding, findings, parallel, tours};

/// Each showing plays its scripts from the start, so they come ever more seldom, within these bounds.
const TICKS_BETWEEN_SHOWINGS: [u64; 2] = [2000, 400_000];
const MAX_MISTAKES: usize = 100;

impl Search<'_> {
    /// Does `work` for each item, with a referee of its own.
    fn with_referees<I: Sync, T: Send>(
        &mut self,
        items: &[I],
        work: impl Fn(&mut Referee, &I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Some(subject) = self.request.subject else { return Ok(Vec::new()) };
        let is_fast = !self.request.scenario.settings().plain;
        let stops_at_first = self.request.stops_at_first;
        let mut starts: Vec<_> =
            (0..self.scouts.len().min(items.len())).map(|_| self.start.fork()).collect();
        parallel::map(&mut starts, items, |start: &mut Session, item| {
            let mut original = start.fork();
            original.oracle_mut().set_fast_paths(is_fast);
            let mut referee = Referee::new(original, subject)?;
            referee.stops_at_first = stops_at_first;
            work(&mut referee, item)
        })
    }

    /// Refuses a scenario with nothing to compare, and a port that cannot play one tick with no input.
    pub(super) fn check_port(&mut self) -> Result<()> {
        let Some(subject) = self.request.subject else { return Ok(()) };
        let options =
            sameframe_compare::Options { explains: false, separates: false, ..Default::default() };
        let mut lockstep = subject.beside(self.start.fork(), options)?;
        lockstep.press(Pads::default());
        lockstep.step()?;
        match lockstep.finish()?.reason {
            Some(reason) => Err(Error::new(ErrorKind::NothingChecked, reason)),
            None => Ok(()),
        }
    }

    pub(super) fn show_pending(&mut self) -> Result<()> {
        let (request, tours) =
            (self.request, tours::tours(&std::mem::take(&mut self.state.pending)));
        let showings = self.with_referees(&tours, |referee, tour| {
            Ok((referee.show_tour(tour, || request.is_late())?, referee.ticks))
        })?;
        let (state, mut examples) = (&mut self.state, Vec::new());
        for (showing, ticks) in showings {
            state.ticks += ticks;
            state.ticks_compared += ticks;
            state.unshown += showing.unshown;
            state.pending.extend(showing.postponed);
            examples.extend(showing.examples);
        }
        state.next_showing =
            state.ticks + state.ticks.clamp(TICKS_BETWEEN_SHOWINGS[0], TICKS_BETWEEN_SHOWINGS[1]);
        let firsts: Vec<_> = examples.iter().filter(|example| example.after == 0).collect();
        for place in state.archive.places_mut().filter(|place| !place.is_spoilt) {
            place.is_spoilt = firsts.iter().any(|first| place.script.begins_with(&first.script));
        }
        self.shrink_new(examples)
    }

    /// Shrinks the best example of each mistake that is new, or that now has a better one.
    fn shrink_new(&mut self, mut examples: Vec<Example>) -> Result<()> {
        let (request, known) = (self.request, &self.state.mistakes);
        let (mut causes, mut room) = (Vec::<Cause>::new(), MAX_MISTAKES - known.len());
        examples.sort_by_cached_key(Example::size);
        examples.truncate(if request.stops_at_first { 1 } else { usize::MAX });
        examples.retain(|example| {
            let is_wanted = !causes.contains(&example.cause)
                && match known.iter().find(|own| own.cause == example.cause) {
                    Some(own) => example.size() < own.size(),
                    None => room.checked_sub(1).map(|left| room = left).is_some(),
                };
            causes.extend(is_wanted.then(|| example.cause.clone()));
            is_wanted
        });
        let shrunk = self.with_referees(&examples, |referee, example| {
            shrink(referee, example.clone(), request.budget, &|| request.is_late())
        })?;
        self.state.mistakes.retain(|own| !causes.contains(&own.cause));
        self.state.mistakes.extend(shrunk);
        if !causes.is_empty() {
            let scripts: Vec<_> =
                self.state.mistakes.iter().map(|own| (&own.script, own.message.as_str())).collect();
            self.folder.replace(DIFFERS, &scripts)?;
        }
        Ok(())
    }

    /// A mistake that does not show again from a fresh start is dropped, with a warning.
    pub(super) fn explain_mistakes(&mut self, warnings: &mut Vec<String>) -> Result<Vec<Finding>> {
        let Some(subject) = self.request.subject else { return Ok(Vec::new()) };
        let (scenario, mistakes) = (self.request.scenario, &mut self.state.mistakes);
        let explained = parallel::map(&mut self.scouts, mistakes, |_, example| {
            findings::explain(scenario, subject, example)
        })?;
        let mut is_shown = explained.iter().map(Option::is_some);
        for gone in mistakes.extract_if(.., |_| is_shown.next() == Some(false)) {
            warnings.push(format!(
                "this did not happen again from a fresh start: {}. Unless the port was changed since, it is not \
                 deterministic, or its saves leave something out",
                gone.message
            ));
        }
        if mistakes.len() == MAX_MISTAKES {
            warnings.push(format!("only the first {MAX_MISTAKES} mistakes were kept"));
        }
        let (scripts, mut findings): (Vec<Script>, Vec<_>) =
            findings::group(explained.into_iter().flatten().collect()).into_iter().unzip();
        let commented: Vec<_> = scripts
            .iter()
            .zip(&findings)
            .map(|(script, own)| (script, own.message.as_str()))
            .collect();
        let paths = self.folder.replace(DIFFERS, &commented)?;
        findings.iter_mut().zip(paths).for_each(|(finding, path)| finding.script = path);
        Ok(findings)
    }
}
