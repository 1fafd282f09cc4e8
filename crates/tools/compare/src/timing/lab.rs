//! Replaying the original's last ticks with other timing.

use std::collections::HashSet;

use sameframe_oracle::Tooling;
use sameframe_scenario::schema::{Role, Shape};
use sameframe_scenario::{Advance, Checkpoint, Sampler, Session};
use sameframe_types::{Event, Value};

use super::{Trail, Variable};
use crate::Row;
use crate::diagnosis::Scene;
use crate::scan::{Mismatch, Part, Presence, Scanner, is_same_sample};

/// A near replay is at least this long.
const NEAR_TICKS: u64 = 4;
/// The VSyncs that all of a comparison's experiments may play. It is not a time, so that answers do not vary.
const BUDGET: u64 = 24_000;
/// How long the CPU is lent on each tick, to have no lag.
const FRAMES_LENT: u64 = 3;
const TICKS_LENT: u64 = 4;
/// The drive is faster until just after the difference, so that a later load is not taken for its cause.
const DISC_TICKS_HELD_AFTER: u64 = 4;
const DISC_TICKS_AHEAD: u64 = 300;

/// How far back a replay begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Near,
    Far,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    None,
    /// A counter is raised once, as the replay begins.
    Offset(Variable, i64),
    /// A counter is set back by each tick's lag frames, so many ticks later.
    NoLag {
        counter: Variable,
        delay: u64,
    },
    /// The CPU loses a frame, as the replay begins.
    LagFrame,
    /// The CPU is lent time on the last few ticks.
    MoreTime,
    /// Each VSync is put off, so that the drive gets further in a tick.
    FasterDisc,
}

/// One original that is played again.
struct Subject {
    session: Session,
    sampler: Sampler,
    row: Row,
}

/// What a replay had in the part, as the tick of the difference ended.
#[derive(Clone, Copy)]
struct Outcome {
    is_as_before: bool,
    is_the_ports: bool,
    value: Value,
}

pub(super) struct Lab<'a> {
    trail: &'a mut Trail,
    tick: u64,
    mismatch: Mismatch,
    rows: &'a [Row; 2],
    scanner: Scanner,
    /// The one that is changed, and one that is not.
    subjects: [Subject; 2],
    outcomes: Vec<(Reach, Change, Option<Outcome>)>,
}

impl<'a> Lab<'a> {
    /// `None` unless the original is in our oracle, and has timing, and the part is no picture.
    pub fn new<'s: 'a>(
        scene: &mut Scene<'s, '_>,
        trail: &'a mut Trail,
        mismatch: &Mismatch,
    ) -> Option<Self> {
        let shape = scene.scanner.schema.fields.get(mismatch.part.field).map(|field| &field.shape);
        let session =
            scene.sides[0].session().filter(|_| !matches!(shape, Some(Shape::Picture(_))))?;
        if trail.checkpoints.is_empty() || !session.original().console().description().has_video {
            return None;
        }
        let subjects = [(); 2].map(|()| Subject {
            session: session.fork(),
            sampler: Sampler::without_pictures(),
            row: Row::default(),
        });
        let scanner = Scanner { sees_every_row: false, ..scene.scanner.clone() };
        Some(Self {
            trail,
            tick: scene.tick,
            mismatch: *mismatch,
            rows: scene.rows,
            scanner,
            subjects,
            outcomes: Vec::new(),
        })
    }

    pub fn blame(&mut self, counter: Variable) {
        self.trail.blamed.push(counter);
    }

    pub fn ran_out(&self) -> bool {
        self.trail.spent >= BUDGET
    }

    fn checkpoint(&self, reach: Reach) -> &(u64, Checkpoint) {
        let checkpoints = &self.trail.checkpoints;
        let near = checkpoints
            .iter()
            .rfind(|&&(tick, _)| reach == Reach::Near && tick + NEAR_TICKS <= self.tick);
        near.unwrap_or(&checkpoints[0])
    }

    /// How many ticks a replay has.
    pub fn ticks(&self, reach: Reach) -> u64 {
        self.tick - self.checkpoint(reach).0
    }

    pub fn has_lag(&self, reach: Reach) -> bool {
        (self.checkpoint(reach).0..=self.tick).any(|tick| self.trail.lag(tick) > 0)
    }

    /// What would make a counter equal to the count of ticks, as a port's own is likely to be.
    pub fn offset_to_ticks(&mut self, counter: Variable) -> Option<i64> {
        let first = self.restore(0, Reach::Far)?;
        let count = self.subjects[0]
            .session
            .oracle()
            .read_unsigned(counter.at, counter.width.into())
            .ok()?;
        Some(first as i64 - count as i64).filter(|&offset| offset != 0)
    }

    /// Whether the part comes out differently.
    pub fn changes(&mut self, reach: Reach, change: Change) -> bool {
        self.outcome(reach, change).is_some_and(|outcome| !outcome.is_as_before)
    }

    /// Whether the part comes out as the port has it, with nothing else different before then.
    pub fn reproduces(&mut self, reach: Reach, change: Change) -> bool {
        self.outcome(reach, change).is_some_and(|outcome| outcome.is_the_ports)
            && self.is_quiet_before(reach, change)
    }

    /// Whether the part comes out differently, and nothing does on any earlier tick.
    pub fn first_shows_here(&mut self, change: Change) -> bool {
        self.changes(Reach::Far, change) && self.is_quiet_before(Reach::Far, change)
    }

    /// How many values the part takes, its real one included.
    pub fn distinct_values(&mut self, changes: impl Iterator<Item = Change>) -> usize {
        let real_value = self.mismatch.values[0];
        let values = changes
            .filter_map(|change| self.outcome(Reach::Far, change))
            .map(|outcome| outcome.value);
        values.chain([real_value]).map(|value| value.to_string()).collect::<HashSet<_>>().len()
    }

    /// Whether a faster drive, about now, shows first in this part: as a change that comes sooner,
    /// whether that is the change of this tick or one that the original has yet to make.
    pub fn depends_on_the_disc(&mut self) -> bool {
        self.subjects[0].session.has_disc() && self.follow_faster_disc().unwrap_or(false)
    }

    fn follow_faster_disc(&mut self) -> Option<bool> {
        let first = self.restore(0, Reach::Far).and(self.restore(1, Reach::Far))?;
        let (part, mut shown_as) = (self.mismatch.part, None);
        for tick in first + 1..=self.tick + DISC_TICKS_AHEAD {
            self.play(0, tick, first, Change::FasterDisc)?;
            self.play(1, tick, first, Change::None)?;
            let differing = self.differing_parts(tick);
            let samples =
                self.subjects.each_ref().map(|subject| subject.row.fields.get(part.field));
            let plain = samples[0]
                .zip(samples[1])
                .map(|(changed, plain)| self.scanner.values(part, [plain, changed])[0]);
            match shown_as {
                _ if self.given_fields_differ() => return Some(false),
                None if differing.is_empty() => {}
                None if tick >= self.tick || !differing.contains(&part) => {
                    return Some(differing.contains(&part));
                }
                None => shown_as = Some(plain),
                Some(then) if tick == self.tick || plain != then => {
                    return Some(tick == self.tick && plain != then);
                }
                Some(_) => {}
            }
        }
        Some(false)
    }

    /// If they do, the port has been told of the change.
    fn given_fields_differ(&self) -> bool {
        let [changed, plain] = self.subjects.each_ref().map(|subject| &subject.row.fields);
        let mut fields = self.scanner.schema.fields.iter().zip(changed.iter().zip(plain));
        fields.any(|(field, (changed, plain))| {
            field.role == Role::Given && !is_same_sample(changed, plain)
        })
    }

    fn outcome(&mut self, reach: Reach, change: Change) -> Option<Outcome> {
        if let Some(&(.., known)) =
            self.outcomes.iter().find(|&&(own_reach, own, _)| (own_reach, own) == (reach, change))
        {
            return known;
        }
        let real_value = self.mismatch.values[0];
        let mut replay = || {
            let first = self.restore(0, reach)?;
            (first + 1..=self.tick).try_for_each(|tick| self.play(0, tick, first, change))?;
            self.subjects[0].read();
            let [against_original, against_port] = [0, 1].map(|side| self.part_against(side));
            let value = against_original.map_or(real_value, |mismatch| mismatch.values[0]);
            Some(Outcome {
                is_as_before: against_original.is_none(),
                is_the_ports: against_port.is_none(),
                value,
            })
        };
        let outcome = replay();
        self.outcomes.push((reach, change, outcome));
        outcome
    }

    /// The mismatch in the part between the changed original and one of the real sides.
    fn part_against(&mut self, side: usize) -> Option<Mismatch> {
        let (ours, theirs, part) = (&self.subjects[0].row, &self.rows[side], self.mismatch.part);
        if part.field == ours.fields.len() {
            let differs = Event::first_difference(&ours.events, &theirs.events).is_some();
            return differs.then_some(self.mismatch);
        }
        let index = if side == 0 { part.index } else { self.mismatch.port_index };
        let slot_of = |index: usize| match &self.scanner.schema.fields[part.field].shape {
            Shape::Objects(objects) => index / objects.leaves.len(),
            _ => index,
        };
        let mut found = Vec::new();
        let samples = [ours, theirs].map(|row| &row.fields[part.field]);
        self.scanner.clone().scan_field(
            self.tick,
            part.field,
            samples,
            &mut |_, _| [0..0, 0..0],
            &mut |mismatch| found.push(mismatch),
        );
        found.into_iter().find(|own| {
            own.port_index == index
                || (own.presence != Presence::Both && slot_of(own.port_index) == slot_of(index))
        })
    }

    fn is_quiet_before(&mut self, reach: Reach, change: Change) -> bool {
        // A counter that is known to be off has already shown on earlier ticks.
        if matches!(change, Change::Offset(counter, _) | Change::NoLag { counter, .. } if self.trail.blamed.contains(&counter))
        {
            return true;
        }
        let mut replay = || {
            let first = self.restore(0, reach).and(self.restore(1, reach))?;
            (first + 1..self.tick).try_for_each(|tick| {
                self.play(0, tick, first, change)?;
                self.play(1, tick, first, Change::None)?;
                self.differing_parts(tick).is_empty().then_some(())
            })
        };
        replay().is_some()
    }

    /// Where the changed original differs from the plain one.
    fn differing_parts(&mut self, tick: u64) -> Vec<Part> {
        self.subjects.iter_mut().for_each(Subject::read);
        let [changed, plain] = &mut self.subjects;
        let events = Part { field: plain.row.fields.len(), index: 0 };
        let mut parts = Vec::from_iter((changed.row.events != plain.row.events).then_some(events));
        let (session, sampler) = (&mut changed.session, &mut changed.sampler);
        let dead =
            &mut |field, suspects: &[u32]| [sampler.dead_stack(session, field, suspects), 0..0];
        self.scanner.scan(tick, [&changed.row, &plain.row], dead, &mut |mismatch| {
            parts.push(mismatch.part)
        });
        parts
    }

    /// Gives the ticks that have then ended.
    fn restore(&mut self, subject: usize, reach: Reach) -> Option<u64> {
        let (tick, checkpoint) = self.checkpoint(reach).clone();
        self.subjects[subject].session.restore(&checkpoint).ok().map(|()| tick)
    }

    /// `None` if the tick does not end, or the budget is spent.
    fn play(&mut self, subject: usize, tick: u64, first: u64, change: Change) -> Option<()> {
        if self.ran_out() {
            return None;
        }
        let (pads, vsyncs) =
            self.trail.tick(tick).map_or((None, 1), |&(pads, vsyncs)| (Some(pads), vsyncs));
        self.trail.spent += vsyncs.max(1);
        let session = &mut self.subjects[subject].session;
        let frame = session.oracle().machine().info().cycles_per_frame();
        match change {
            Change::Offset(counter, by) if tick == first + 1 => add(session, counter, by)?,
            Change::NoLag { counter, delay } => {
                add(session, counter, -(self.trail.lag(tick - delay) as i64))?
            }
            Change::LagFrame if tick == first + 1 => session.oracle_mut().stall(frame).ok()?,
            Change::MoreTime if tick + TICKS_LENT > self.tick => {
                session.oracle_mut().lend(FRAMES_LENT * frame).ok()?
            }
            // Sony's library gives up on a VSync that is half a frame late.
            Change::FasterDisc if tick <= self.tick + DISC_TICKS_HELD_AFTER => {
                session.oracle_mut().hold_vsync(frame * 7 / 5).ok()?
            }
            _ => {}
        }
        let pads = pads.as_ref().filter(|_| !session.input().is_movie());
        let advance = session.advance(pads, &mut (), Some((4 * vsyncs + 60) * frame)).ok()?;
        matches!(advance, Advance::TickEnded | Advance::Stopped).then_some(())
    }
}

impl Subject {
    fn read(&mut self) {
        self.sampler.read(&mut self.session, &mut self.row.fields);
        self.session.events().clone_into(&mut self.row.events);
    }
}

fn add(session: &mut Session, Variable { at, width }: Variable, by: i64) -> Option<()> {
    if by == 0 {
        return Some(());
    }
    let count = session.oracle().read_unsigned(at, width.into()).ok()?;
    session.oracle_mut().write_unsigned(at, width.into(), count.wrapping_add_signed(by)).ok()
}
