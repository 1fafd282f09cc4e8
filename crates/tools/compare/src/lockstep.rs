//! Playing two sides on one input, a tick at a time.

use std::collections::VecDeque;

use sameframe_formats::PadScript;
use sameframe_machine::{Pads, Picture};
use sameframe_oracle::{Error, Result};
use sameframe_scenario::{Advance, Scenario, Session};
use sameframe_why::Hex;

use crate::judge::{Culprit, Judge};
use crate::plot::Plots;
use crate::{Answer, Comparison, Difference, Frame, Side, Status};
use sameframe_port::Input;

/// With no `ticks`, how long an aligned trace may go without a match before the run ends.
const LONGEST_GAP: u64 = 36_000;

/// The original. Only one in the oracle can be asked why.
pub enum Reference<'a> {
    Oracle(&'a mut Session),
    /// A recorded trace, or another emulator.
    Outside(&'a mut dyn Side),
}

pub struct Lockstep<'a> {
    scenario: Scenario,
    original: Reference<'a>,
    port: &'a mut dyn Side,
    input: PadScript,
    judge: Judge,
    frames: [Frame; 2],
    tick: u64,
    /// Input on its way to the side that gets it late.
    delayed: VecDeque<Pads>,
    unmatched: u64,
    gap: u64,
    not_compared: Vec<String>,
    compares_something: bool,
    plots: Option<Plots>,
    picture: Option<Picture>,
    warnings: Vec<String>,
}

impl<'a> Lockstep<'a> {
    /// With `illustrated`, it also keeps what an HTML report needs.
    pub fn new(
        scenario: &Scenario,
        original: Reference<'a>,
        port: &'a mut dyn Side,
        illustrated: bool,
    ) -> Result<Self> {
        let (input, outside) = match &original {
            Reference::Oracle(session) => (session.input().clone(), None),
            Reference::Outside(side) => (scenario.input()?, Some(&**side)),
        };
        let fields = scenario.fields();
        let (compared, missing): (Vec<_>, Vec<_>) = (0..fields.len()).partition(|&field| {
            port.has_field(field) && outside.is_none_or(|side| side.has_field(field))
        });
        let compares_events =
            scenario.has_events() && port.has_events() && outside.is_none_or(Side::has_events);
        let mut not_compared: Vec<_> =
            missing.iter().map(|&field| fields[field].name.clone()).collect();
        not_compared.extend((scenario.has_events() && !compares_events).then(|| "events".into()));
        // The fields that rows are matched by cannot differ.
        let is_aligned =
            |field: &usize| port.rows_left().is_some() && scenario.align().contains(field);
        Ok(Self {
            compares_something: compares_events || !compared.iter().all(is_aligned),
            plots: illustrated.then(|| Plots::new(&compared)),
            judge: Judge::new(scenario, compared, compares_events),
            delayed: std::iter::repeat_n(
                Pads::default(),
                scenario.latency().unsigned_abs() as usize,
            )
            .collect(),
            scenario: scenario.clone(),
            original,
            port,
            input,
            frames: Default::default(),
            tick: 0,
            unmatched: 0,
            gap: 0,
            not_compared,
            picture: None,
            warnings: Vec::new(),
        })
    }

    /// How many ticks the run will take, if that is known.
    pub fn length(&self) -> Option<u64> {
        match &self.original {
            _ if self.is_bounded_by_a_trace() => self.scenario.ticks(),
            Reference::Oracle(session) => session.planned_ticks(),
            Reference::Outside(_) => {
                self.scenario.ticks().or(Some(self.input.ticks()).filter(|&ticks| ticks > 0))
            }
        }
    }

    fn is_bounded_by_a_trace(&self) -> bool {
        self.port.rows_left().is_some()
            || matches!(&self.original, Reference::Outside(side) if side.rows_left().is_some())
    }

    /// Plays to the end, telling `progress` of each tick.
    pub fn run(mut self, mut progress: impl FnMut(u64) -> Result<()>) -> Result<Comparison> {
        let length = self.length();
        if length.is_none() && !self.is_bounded_by_a_trace() {
            let cause = "say how long to run: set `ticks`, or give a pad script as `input`";
            return Err(Error::bad_input(cause).context(self.scenario.name()));
        }
        while self.compares_something
            && length.map_or(self.gap < LONGEST_GAP, |length| self.tick < length)
        {
            if !self.step(None)? {
                break;
            }
            progress(self.tick)?;
        }
        Ok(self.finish())
    }

    /// Plays one tick on `pads`, or else on the scenario's input. Returns false once a side has ended.
    pub fn step(&mut self, pads: Option<Pads>) -> Result<bool> {
        self.play(pads).map_err(|error| match &self.judge.first {
            Some(first) => {
                error.note(format!("  before that, on tick {}, {}", first.tick, first.sentence()))
            }
            None => error,
        })
    }

    fn play(&mut self, pads: Option<Pads>) -> Result<bool> {
        let tick = self.tick + 1;
        // A movie goes by VSync, so what it held is known only once the original has played.
        let follows_movie = pads.is_none()
            && matches!(&self.original, Reference::Oracle(s) if s.next_pads().is_none());
        let mut inputs = (!follows_movie)
            .then(|| self.inputs(tick, pads.unwrap_or_else(|| self.input.pads_at(tick))));
        if let Some([_, for_port]) = &inputs {
            self.port.announce(for_port)?;
        }
        let [ours, _] = &mut self.frames;
        let original = match (&mut self.original, inputs) {
            (Reference::Oracle(session), _) => {
                match session.advance(inputs.as_ref().map(|[own, _]| &own.pads), &mut (), None)? {
                    Advance::TickEnded => {
                        ours.copy_session(session);
                        let held = session.held_pads();
                        inputs = inputs.or_else(|| Some(self.inputs(tick, held)));
                        Answer::Frame
                    }
                    Advance::Exited(status) => {
                        self.warnings.push(format!(
                            "the original ended with status {status} during tick {tick}"
                        ));
                        Answer::Ended
                    }
                    Advance::Paused | Advance::Stopped => Answer::Ended,
                }
            }
            (Reference::Outside(side), Some([own, _])) => side.play(&own, None, ours)?,
            (Reference::Outside(_), None) => Answer::Ended,
        };
        let (Some([_, for_port]), Answer::Frame | Answer::Gap) = (inputs, original) else {
            return Ok(false);
        };
        let [ours, theirs] = &mut self.frames;
        let port = match original {
            Answer::Gap if self.port.rows_left().is_some() => Answer::Gap,
            _ => self.port.play(&for_port, Some(&ours.row), theirs)?,
        };
        if port == Answer::Ended {
            return self.port_has_ended().map(|()| false);
        }
        self.tick = tick;
        if (original, port) != (Answer::Frame, Answer::Frame) {
            (self.unmatched, self.gap) = (self.unmatched + 1, self.gap + 1);
            return Ok(true);
        }
        self.gap = 0;
        if let Some(plots) = &mut self.plots {
            plots.add(tick, &ours.row, &theirs.row);
        }
        if let Some(culprit) = self.judge.judge(tick, ours, theirs) {
            self.explain(culprit);
        }
        Ok(true)
    }

    /// A port that died while writing its trace must not pass on the rows that it got to. A trace
    /// that is aligned, or that skips ticks, makes no claim to be whole.
    fn port_has_ended(&mut self) -> Result<()> {
        let is_recording =
            matches!(&self.original, Reference::Outside(side) if side.rows_left().is_some());
        let should_be_whole = self.scenario.align().is_empty()
            && self.unmatched == 0
            && (self.length().is_some() || is_recording);
        if should_be_whole && self.tick > 0 && self.judge.first.is_none() {
            let (name, tick) = (self.port.name(), self.tick);
            return Err(Error::bad_input(format!(
                "{name} ends after tick {tick}, and the original goes on. It is the same so far; to compare only that much, give --ticks {tick}"
            )));
        }
        self.unmatched +=
            self.length().map_or(is_recording.into(), |length| length.saturating_sub(self.tick));
        Ok(())
    }

    /// The original's input and the port's.
    fn inputs(&mut self, tick: u64, pads: Pads) -> [Input; 2] {
        self.delayed.push_back(pads);
        let late = self.delayed.pop_front().unwrap_or(pads);
        if self.scenario.latency() > 0 { [pads, late] } else { [late, pads] }
            .map(|pads| Input::new(tick, pads))
    }

    fn explain(&mut self, culprit: Culprit) {
        let (Reference::Oracle(session), Some(first)) = (&mut self.original, &mut self.judge.first)
        else {
            return;
        };
        match culprit {
            _ if session.is_outside() => {}
            Culprit::Field(field) => {
                first.address = session.field_address(field).map(Hex);
                first.is_explained = !first.original.is_null();
                first.explanation = session.explain(field, None);
            }
            Culprit::Event(index) if index < session.events().len() => {
                first.is_explained = true;
                first.explanation = session.explain_event(index);
            }
            Culprit::Event(_) => {}
        }
        self.take_picture();
    }

    fn take_picture(&mut self) {
        if let (Reference::Oracle(session), Some(_)) = (&mut self.original, &self.plots) {
            self.picture = session.oracle_mut().picture();
        }
    }

    /// The ticks played so far.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The original's last frame and the port's.
    pub fn frames(&self) -> &[Frame; 2] {
        &self.frames
    }

    pub fn first(&self) -> Option<&Difference> {
        self.judge.first.as_ref()
    }

    /// The original, if it is in the oracle.
    pub fn session(&mut self) -> Option<&mut Session> {
        match &mut self.original {
            Reference::Oracle(session) => Some(session),
            Reference::Outside(_) => None,
        }
    }

    pub fn finish(mut self) -> Comparison {
        if self.judge.first.is_none() {
            self.take_picture();
        }
        let mut warnings = std::mem::take(&mut self.warnings);
        let mut rows_unmatched = self.port.rows_left().unwrap_or(0);
        match &mut self.original {
            Reference::Oracle(session) if self.tick > 0 => warnings.extend(session.take_warnings()),
            Reference::Oracle(_) => {}
            Reference::Outside(side) => rows_unmatched += side.rows_left().unwrap_or(0),
        }
        let absent = self.judge.always_absent();
        warnings.extend(
            absent.iter().map(|name| format!("the field `{name}` was absent on every tick")),
        );
        let absent = absent.len();
        let verdict = self.judge.verdict();
        let reason = match (self.compares_something, verdict.ticks_compared) {
            (false, _) if self.not_compared.is_empty() => {
                Some("the scenario has no fields or events to compare".into())
            }
            (false, _) => {
                Some(format!("the trace has no column for {}", self.not_compared.join(", ")))
            }
            (true, 0) if rows_unmatched > 0 && self.tick > 0 => Some(format!(
                "none of the trace's {rows_unmatched} rows matched any of {} ticks",
                self.tick
            )),
            (true, 0) => Some("no tick was compared".into()),
            (true, _)
                if verdict.fields_compared == absent
                    && verdict.events_compared == 0
                    && verdict.first.is_none() =>
            {
                Some("no field was ever present, and no event happened".into())
            }
            _ => None,
        };
        Comparison {
            scenario: self.scenario.name(),
            port: self.port.name(),
            status: match (&reason, &verdict.first) {
                (Some(_), _) => Status::Skipped,
                (None, Some(_)) => Status::Differs,
                (None, None) => Status::Same,
            },
            reason,
            ticks_unmatched: self.unmatched,
            rows_unmatched,
            not_compared: self.not_compared,
            warnings,
            plots: self.plots,
            picture: self.picture,
            ..verdict
        }
    }
}
