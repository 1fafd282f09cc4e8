//! Showing scripts to the port, and saying which mistakes they bring out.

use sameframe_compare::{Difference, Lockstep, Mark, Options};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_scenario::Session;
use serde::{Deserialize, Serialize};

use crate::Subject;
use crate::script::Script;
use crate::tours::{Leg, Trail, ticks_of};

/// Each takes the port's whole timeout. After so many, the rest of a tour is not shown.
const MAX_HANGS: usize = 3;

/// What tells one mistake from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Cause {
    Difference(String),
    /// The message, without its numbers.
    Crash(String),
    Hang,
}

impl Cause {
    /// In another build, the one changed instruction that has just run is the cause of all that it does.
    pub fn of(difference: &Difference) -> Self {
        Self::Difference(match &difference.changed_code[..] {
            [only] => only.pc.to_string(),
            _ => difference.cause.clone(),
        })
    }

    fn of_failure(message: &str) -> Self {
        match message.contains("hung: ") {
            true => Self::Hang,
            false => Self::Crash(message.replace(|c: char| c.is_ascii_digit(), "")),
        }
    }
}

/// A script that ends on the tick on which a mistake shows.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Example {
    pub cause: Cause,
    pub script: Script,
    /// How many differences came before it.
    pub after: usize,
    pub message: String,
}

impl Example {
    /// The smaller, the better it shows its mistake.
    pub fn size(&self) -> (bool, u64, u64) {
        (self.after > 0, self.script.ticks(), self.script.presses())
    }
}

#[derive(Default)]
pub(crate) struct Showing {
    pub examples: Vec<Example>,
    /// Scripts that were left out, since the port kept hanging.
    pub unshown: u64,
    /// Those for which time ran out.
    pub postponed: Vec<Script>,
}

impl Showing {
    /// Of those that come after another difference, only each mistake's best is of use.
    fn add(&mut self, example: Example) {
        let is_like = |own: &&mut Example| own.after > 0 && own.cause == example.cause;
        match self.examples.iter_mut().find(is_like) {
            Some(own) if example.size() < own.size() => *own = example,
            Some(_) => {}
            None => self.examples.push(example),
        }
    }
}

pub(crate) struct Referee<'a> {
    lockstep: Lockstep<'a>,
    trail: Trail<Mark>,
    is_at_start: bool,
    /// The tick on which the last script's comparison could not go on.
    ended_on: Option<u64>,
    /// Each script ends at its first difference.
    pub stops_at_first: bool,
    /// The original's, so far.
    pub ticks: u64,
}

impl<'a> Referee<'a> {
    pub fn new(start: Session, subject: Subject<'a>) -> Result<Self> {
        let options = Options { explains: false, identifies: true, ..Options::default() };
        let mut lockstep = subject.beside(start, options)?;
        let trail = Trail::new(lockstep.mark(0)?);
        Ok(Self {
            lockstep,
            trail,
            is_at_start: true,
            ended_on: None,
            stops_at_first: false,
            ticks: 0,
        })
    }

    /// After a hang, the rest is shown without the controls that went down last, to get past it.
    pub fn show_tour(&mut self, tour: &[Leg], is_late: impl Fn() -> bool) -> Result<Showing> {
        let (mut showing, mut hangs, mut avoided) = (Showing::default(), 0, Vec::new());
        let limit = self.ticks + ticks_of(tour);
        for leg in tour {
            let script = leg.script.without(&avoided);
            if self.ended_on.is_some_and(|tick| tick <= self.trail.shared_ticks(&script)) {
                continue;
            } else if is_late() {
                showing.postponed.push(leg.script.clone());
                continue;
            }
            let from = self.trail.last_mark_on(&script);
            if hangs >= MAX_HANGS || self.ticks + script.ticks() - from > limit {
                showing.unshown += 1;
                continue;
            }
            for example in self.show(&script, &leg.marks, None)? {
                if example.cause == Cause::Hang {
                    hangs += 1;
                    avoided.extend(example.script.last_press());
                }
                if example.script.ticks() > from {
                    showing.add(example);
                }
            }
        }
        Ok(showing)
    }

    /// Plays a script to its end or until `wanted` shows, so that later ones can go on from the `marks`.
    pub fn show(
        &mut self,
        script: &Script,
        marks: &[u64],
        wanted: Option<&Cause>,
    ) -> Result<Vec<Example>> {
        let (from, mark) = self.trail.turn_to(script);
        if !std::mem::take(&mut self.is_at_start) {
            self.lockstep.go_back(mark)?;
        }
        let mut failure = None;
        self.ended_on = None;
        for tick in from + 1..=script.ticks() {
            if wanted.is_some_and(|wanted| {
                self.own_differences().any(|(_, own)| Cause::of(own) == *wanted)
            }) {
                break;
            }
            self.ticks += 1;
            self.lockstep.press(script.pads_at(tick));
            let stepped = self.lockstep.step();
            let is_enough = self.stops_at_first && self.lockstep.first().is_some();
            if !matches!(stepped, Ok(true)) || self.lockstep.is_lost() || is_enough {
                self.ended_on = Some(tick);
                failure =
                    stepped.err().and_then(|error| self.port_failure(&error, &script.first(tick)));
                break;
            } else if marks.contains(&tick) {
                let mark = self.lockstep.mark(self.trail.depth() as u32)?;
                self.trail.push(tick, mark);
            }
        }
        let example = |(after, difference): (usize, &Difference)| Example {
            cause: Cause::of(difference),
            script: script.first(difference.tick),
            after,
            message: difference.sentence(),
        };
        Ok(self.own_differences().map(example).chain(failure).collect())
    }

    fn own_differences(&self) -> impl Iterator<Item = (usize, &Difference)> {
        self.lockstep.differences().enumerate().filter(|(_, difference)| difference.stands_alone)
    }

    /// `None` if it was the original that failed.
    fn port_failure(&mut self, error: &Error, script: &Script) -> Option<Example> {
        let has_original_ended_tick = self.lockstep.session()?.ticks() == script.ticks();
        let message = error.to_string().lines().next()?.to_owned();
        (has_original_ended_tick || error.kind() == ErrorKind::Port).then(|| Example {
            cause: Cause::of_failure(&message),
            script: script.clone(),
            after: self.lockstep.differences().count(),
            message,
        })
    }
}
