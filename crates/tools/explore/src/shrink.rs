//! Making a script as short and as plain as it can be while it still shows its mistake.

use sameframe_machine::Pads;
use sameframe_oracle::Result;
use sameframe_scenario::random::{Control, Dice};

use crate::referee::{Cause, Example, Referee};
use crate::script::Script;

/// A mistake may show a little later in a changed script, so each is tried with this many more ticks.
const SLACK: u64 = 8;
/// The original's ticks that one script may cost: for each of its own, as a share of the search's, and at least and at most.
const TICKS_PER_TICK: u64 = 30;
const SHARES: u64 = 10;
const BUDGET: [u64; 2] = [6000, 60_000];
const MAX_TRIALS: u32 = 600;
/// A trial that hangs takes the port's whole timeout.
const MAX_HANGS: u32 = 4;
const MARKS: u64 = 12;
/// How much of a script's end is tried after less of its beginning.
const ENDINGS: [u64; 3] = [12, 40, 120];
/// A script that stays longer is tried against so many made-up ones of this length.
const GUESS_TICKS: u64 = 56;
const GUESSES: u32 = 40;
const MAX_HOLD_TICKS: u64 = 500;

struct Shrinker<'a, 'b> {
    referee: &'a mut Referee<'b>,
    best: Example,
    /// The referee's count of ticks at which the pass under way must end.
    limit: u64,
    trials: u32,
    hangs: u32,
    is_late: &'a dyn Fn() -> bool,
}

pub(crate) fn shrink(
    referee: &mut Referee,
    example: Example,
    search_budget: u64,
    is_late: &dyn Fn() -> bool,
) -> Result<Example> {
    let budget = (TICKS_PER_TICK * example.script.ticks())
        .min(search_budget / SHARES)
        .clamp(BUDGET[0], BUDGET[1]);
    let end = referee.ticks + budget;
    let mut shrinker =
        Shrinker { referee, best: example, limit: end, trials: 0, hangs: 0, is_late };
    shrinker.keep_only_the_end()?;
    shrinker.hold_one_control()?;
    shrinker.within(budget / 4, Shrinker::guess)?;
    shrinker.within(budget / 3, Shrinker::cut_the_middle)?;
    while !shrinker.is_spent() {
        let size = shrinker.best.size();
        // A few trials rid a script of most of its presses, so they come first.
        shrinker.drop_controls()?;
        shrinker
            .within(end.saturating_sub(shrinker.referee.ticks) * 2 / 3, Shrinker::drop_ticks)?;
        shrinker.drop_presses()?;
        if shrinker.best.size() == size {
            break;
        }
    }
    Ok(shrinker.best)
}

impl Shrinker<'_, '_> {
    fn is_spent(&self) -> bool {
        self.referee.ticks >= self.limit
            || self.trials >= MAX_TRIALS
            || self.hangs >= MAX_HANGS
            || (self.is_late)()
    }

    /// Makes a pass that may play only so many ticks.
    fn within(&mut self, ticks: u64, pass: fn(&mut Self) -> Result<()>) -> Result<()> {
        let end = self.limit;
        self.limit = end.min(self.referee.ticks + ticks);
        pass(self)?;
        self.limit = end;
        Ok(())
    }

    fn ticks(&self) -> u64 {
        self.best.script.ticks()
    }

    /// Returns whether it is the best now.
    fn attempt(&mut self, script: Script) -> Result<bool> {
        let marks: Vec<_> =
            (1..MARKS).map(|mark| mark * script.ticks() / MARKS / 32 * 32).collect();
        self.attempt_with_marks(script, &marks)
    }

    fn attempt_with_marks(&mut self, script: Script, marks: &[u64]) -> Result<bool> {
        if self.is_spent() || script == self.best.script {
            return Ok(false);
        }
        let script = script.then([(SLACK, script.pads_at(script.ticks()))]).first(self.ticks());
        let examples = self.referee.show(&script, marks, Some(&self.best.cause))?;
        self.trials += 1;
        self.hangs += u32::from(examples.iter().any(|example| example.cause == Cause::Hang));
        let better = examples
            .into_iter()
            .find(|own| own.cause == self.best.cause && own.size() < self.best.size());
        Ok(better.map(|better| self.best = better).is_some())
    }

    /// Most mistakes do not need the way that led to them: no input, one held for long, or the last few ticks will do.
    fn keep_only_the_end(&mut self) -> Result<()> {
        let script = self.best.script.clone();
        let last_held: Vec<_> = script.runs().map(|(_, pads)| pads).collect();
        for &pads in [Pads::default()].iter().chain(last_held.iter().rev().take(3)) {
            self.attempt([(100, pads)].into_iter().collect())?;
        }
        for kept in [4, 12, 32, 96, 256] {
            if 2 * kept < self.ticks() {
                self.attempt(script.slice(script.ticks() - kept..u64::MAX).collect())?;
            }
        }
        Ok(())
    }

    /// The two controls that are held longest, each by itself all the way: it may be enough to get there.
    fn hold_one_control(&mut self) -> Result<()> {
        let mut held = Vec::<(Pads, u64)>::new();
        for (ticks, pads) in self.best.script.runs() {
            for alone in each_alone(pads) {
                match held.iter_mut().find(|(own, _)| *own == alone) {
                    Some((_, total)) => *total += ticks,
                    None => held.push((alone, ticks)),
                }
            }
        }
        held.sort_by_key(|&(_, ticks)| std::cmp::Reverse(ticks));
        for &(pads, _) in held.iter().take(2) {
            self.attempt([(self.ticks().min(MAX_HOLD_TICKS), pads)].into_iter().collect())?;
        }
        Ok(())
    }

    /// Short scripts that are made of the last few runs, and of their controls one by one. They
    /// find the quick way to a mistake which the script met late, in a place that has no part in it.
    fn guess(&mut self) -> Result<()> {
        let runs: Vec<_> = self.best.script.runs().map(|(_, pads)| pads).collect();
        let mut choices = vec![Pads::default()];
        for &pads in runs.iter().rev().take(8) {
            for choice in each_alone(pads).chain([pads]) {
                choices.extend((!choices.contains(&choice)).then_some(choice));
            }
        }
        let dice = &mut Dice::new(0);
        for _ in 0..GUESSES {
            if self.ticks() <= GUESS_TICKS {
                break;
            }
            let run = |_| Some((dice.within(2..=32), *dice.pick(&choices)?));
            let script: Script = (0..GUESS_TICKS / 2).filter_map(run).collect();
            self.attempt(script.first(GUESS_TICKS - SLACK))?;
        }
        Ok(())
    }

    /// The script's end is tried after ever more of its beginning. That is played only once, so a
    /// trial costs a few ticks however long the script is.
    fn cut_the_middle(&mut self) -> Result<()> {
        let (script, mut kept) = (self.best.script.clone(), 16);
        let length = script.ticks();
        while kept + ENDINGS[2] < length && !self.is_spent() {
            for ending in ENDINGS {
                let cut = script.slice(0..kept).chain(script.slice(length - ending..length));
                if self.attempt_with_marks(cut.collect(), &[kept])? {
                    return Ok(());
                }
            }
            kept += (kept / 3).clamp(16, (length / MARKS).max(16));
        }
        Ok(())
    }

    /// Spans of halving length are cut out, the last first, so that what comes before need not be played again.
    fn drop_ticks(&mut self) -> Result<()> {
        let mut span = self.ticks();
        while span > 1 && !self.is_spent() {
            span = span.min(self.ticks()).div_ceil(2);
            let mut end = self.ticks();
            while end > 0 && !self.is_spent() {
                let (script, start) = (self.best.script.clone(), end.saturating_sub(span));
                self.attempt(script.slice(0..start).chain(script.slice(end..u64::MAX)).collect())?;
                end = start.min(self.ticks());
            }
        }
        Ok(())
    }

    fn drop_controls(&mut self) -> Result<()> {
        let mut tried = Vec::new();
        for control in self.best.script.clone().runs().flat_map(|(_, pads)| Control::held_in(pads))
        {
            if !tried.contains(&control) {
                tried.push(control);
                self.attempt(self.best.script.without(&[control]))?;
            }
        }
        Ok(())
    }

    /// Each run is tried as part of a neighbour, and without each of its controls.
    fn drop_presses(&mut self) -> Result<()> {
        for index in (0..self.best.script.runs().count()).rev() {
            let runs: Vec<_> = self.best.script.runs().collect();
            let Some(&(ticks, pads)) = runs.get(index).filter(|_| !self.is_spent()) else {
                continue;
            };
            let neighbours = [index.wrapping_sub(1), index + 1]
                .into_iter()
                .filter_map(|index| Some(runs.get(index)?.1));
            for other in
                neighbours.chain(Control::held_in(pads).map(|control| without(pads, control)))
            {
                let mut changed = runs.clone();
                changed[index] = (ticks, other);
                let changed = Script::from(changed);
                if changed.presses() < self.best.script.presses() && self.attempt(changed)? {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn without(mut pads: Pads, control: Control) -> Pads {
    control.release(&mut pads);
    pads
}

/// For each control that is held, the pads with no other.
fn each_alone(pads: Pads) -> impl Iterator<Item = Pads> {
    Control::held_in(pads)
        .map(move |own| Control::held_in(pads).filter(|&other| other != own).fold(pads, without))
}
