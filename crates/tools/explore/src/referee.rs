//! Showing scripts to the port, and saying which mistakes they bring out.

use sameframe_compare::{Difference, Lockstep, Mark, Options};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_scenario::Session;
use serde::{Deserialize, Serialize};

use crate::Subject;
use crate::script::Script;
use crate::tours::{Leg, Trail};

/// Each takes the port's whole timeout. After so many, the rest of a tour is not shown.
const MAX_HANGS: usize = 2;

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

pub(crate) struct Referee<'a> {
    lockstep: Lockstep<'a>,
    trail: Trail<Mark>,
    is_at_start: bool,
    /// The tick on which the last script's comparison could not go on.
    ended_on: Option<u64>,
    /// The original's, so far.
    pub ticks: u64,
}

impl<'a> Referee<'a> {
    pub fn new(start: Session, subject: Subject<'a>) -> Result<Self> {
        let options = Options { explains: false, identifies: true, ..Options::default() };
        let mut lockstep = subject.beside(start, options)?;
        let trail = Trail::new(lockstep.mark(0)?);
        Ok(Self { lockstep, trail, is_at_start: true, ended_on: None, ticks: 0 })
    }

    pub fn show_tour(&mut self, tour: &[Leg], is_late: impl Fn() -> bool) -> Result<Showing> {
        let (mut showing, mut hangs) = (Showing::default(), 0);
        for leg in tour {
            if self.ended_on.is_some_and(|tick| tick <= leg.from) {
                continue;
            } else if is_late() {
                showing.postponed.push(leg.script.clone());
                continue;
            } else if hangs >= MAX_HANGS {
                showing.unshown += 1;
                continue;
            }
            let examples = self.show(&leg.script, &leg.marks, None)?;
            hangs += examples.iter().filter(|example| example.cause == Cause::Hang).count();
            showing
                .examples
                .extend(examples.into_iter().filter(|example| example.script.ticks() > leg.from));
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
            if !matches!(stepped, Ok(true)) || self.lockstep.is_lost() {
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
