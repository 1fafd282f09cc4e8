//! Playing two sides on one input, a tick at a time.

use sameframe_machine::{Pads, Picture};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_port::Input;
use sameframe_scenario::{InputSource, Scenario, Session};
use sameframe_why::Hex;

use crate::findings::{Culprit, Findings};
use crate::plot::Plots;
use crate::{Answer, Comparison, Difference, Row, Side, Status};

/// With no `ticks`, how long an aligned trace may go without a match before the run ends.
const MAX_GAP: u64 = 36_000;

/// It owns both sides. They borrow only if the port is a value that the caller keeps.
pub struct Lockstep<'a> {
    scenario: Scenario,
    input: InputSource,
    original: Box<dyn Side + 'a>,
    port: Box<dyn Side + 'a>,
    rows: [Row; 2],
    findings: Findings,
    tick: u64,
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
        mut original: Box<dyn Side + 'a>,
        port: Box<dyn Side + 'a>,
        illustrated: bool,
    ) -> Result<Self> {
        let input = original
            .session()
            .map_or_else(|| scenario.input(), |session| Ok(session.input().clone()))?;
        let fields = scenario.fields();
        let (compared, missing): (Vec<_>, Vec<_>) = (0..fields.len())
            .partition(|&field| port.has_field(field) && original.has_field(field));
        let compares_events = scenario.has_events() && port.has_events() && original.has_events();
        let mut not_compared: Vec<_> =
            missing.iter().map(|&field| fields[field].name.clone()).collect();
        not_compared.extend((scenario.has_events() && !compares_events).then(|| "events".into()));
        // The fields that rows are matched by cannot differ.
        let is_aligned =
            |field: &usize| port.rows_left().is_some() && scenario.spec().align.contains(field);
        Ok(Self {
            compares_something: compares_events || !compared.iter().all(is_aligned),
            plots: illustrated.then(|| Plots::new(&compared)),
            findings: Findings::new(scenario, compared, compares_events),
            scenario: scenario.clone(),
            input,
            original,
            port,
            rows: Default::default(),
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
        if self.is_bounded_by_a_trace() {
            self.scenario.ticks()
        } else {
            self.scenario.planned_ticks(&self.input)
        }
    }

    fn is_bounded_by_a_trace(&self) -> bool {
        self.port.rows_left().is_some() || self.original.rows_left().is_some()
    }

    /// Plays to the end, telling `progress` of each tick.
    pub fn run(mut self, mut progress: impl FnMut(u64)) -> Result<Comparison> {
        let length = self.length();
        if length.is_none() && !self.is_bounded_by_a_trace() {
            let cause = "say how long to run: set `ticks`, or give a pad script as `input`";
            return Err(Error::bad_input(cause).context(self.scenario.name()));
        }
        while self.compares_something
            && length.map_or(self.gap < MAX_GAP, |length| self.tick < length)
            && self.step()?
        {
            progress(self.tick);
        }
        Ok(self.finish())
    }

    /// Says what the player holds on the next tick, in place of the scenario's input.
    pub fn press(&mut self, pads: Pads) {
        self.input.play(self.tick + 1, pads);
    }

    /// Plays one tick. Returns false once a side has ended.
    pub fn step(&mut self) -> Result<bool> {
        self.play(self.tick + 1).map_err(|error| match self.first() {
            Some(first) => {
                error.note(format!("  before that, on tick {}, {}", first.tick, first.sentence()))
            }
            None => error,
        })
    }

    fn play(&mut self, tick: u64) -> Result<bool> {
        let original = self.play_original(tick)?;
        if let Answer::Exited(status) = original {
            self.warnings
                .push(format!("the original ended with status {status} during tick {tick}"));
        }
        if !matches!(original, Answer::Row | Answer::Gap) {
            return Ok(false);
        }
        let port = self.play_port(tick, original)?;
        if port == Answer::Ended {
            return self.port_has_ended().map(|()| false);
        }
        self.tick = tick;
        if (original, port) == (Answer::Row, Answer::Row) {
            self.gap = 0;
            self.judge();
        } else {
            self.unmatched += 1;
            self.gap += 1;
        }
        Ok(true)
    }

    /// The port is told its input first, so that it plays the tick meanwhile. What a movie holds
    /// is known only afterwards.
    fn play_original(&mut self, tick: u64) -> Result<Answer> {
        if self.original.movie_pads().is_none() {
            self.port.announce(&Input::new(tick, self.input.for_port(tick)))?;
        }
        let answer = self.original.play(
            &Input::new(tick, self.input.for_original(tick)),
            None,
            &mut self.rows[0],
        )?;
        if let Some(pads) = self.original.movie_pads() {
            self.input.play(tick, pads);
        }
        Ok(answer)
    }

    fn play_port(&mut self, tick: u64, original: Answer) -> Result<Answer> {
        if original == Answer::Gap && self.port.rows_left().is_some() {
            return Ok(Answer::Gap);
        }
        let [ours, theirs] = &mut self.rows;
        match self.port.play(&Input::new(tick, self.input.for_port(tick)), Some(ours), theirs)? {
            // The scenario's `stop` is for the original to decide.
            Answer::Stopped => Ok(Answer::Row),
            Answer::Exited(status) => {
                let message =
                    format!("{} ended with status {status} during tick {tick}", self.port.name());
                Err(Error::new(ErrorKind::Port, message))
            }
            answer => Ok(answer),
        }
    }

    fn judge(&mut self) {
        let [ours, theirs] = &mut self.rows;
        if let Some(plots) = &mut self.plots {
            plots.add(self.tick, &ours.fields, &theirs.fields);
        }
        if let Some(culprit) = self.findings.judge(self.tick, ours, theirs) {
            self.explain(culprit);
            self.take_picture();
        }
    }

    /// A port that died while writing its trace must not pass on the rows that it got to. A trace
    /// that is aligned, or that skips ticks, makes no claim to be whole.
    fn port_has_ended(&mut self) -> Result<()> {
        let is_recording = self.original.rows_left().is_some();
        let should_be_whole = self.scenario.spec().align.is_empty()
            && self.unmatched == 0
            && (self.length().is_some() || is_recording);
        if should_be_whole && self.tick > 0 && self.first().is_none() {
            let (name, tick) = (self.port.name(), self.tick);
            return Err(Error::bad_input(format!(
                "{name} ends after tick {tick}, and the original goes on. It is the same so far; to compare only that much, give --ticks {tick}"
            )));
        }
        self.unmatched +=
            self.length().map_or(is_recording.into(), |length| length.saturating_sub(self.tick));
        Ok(())
    }

    fn explain(&mut self, culprit: Culprit) {
        let (Some(session), Some(first)) = (self.original.session(), &mut self.findings.first)
        else {
            return;
        };
        match culprit {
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
    }

    fn take_picture(&mut self) {
        if self.plots.is_some() {
            self.picture = self.original.picture();
        }
    }

    /// The ticks played so far.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The original's last row and the port's.
    pub fn rows(&self) -> &[Row; 2] {
        &self.rows
    }

    pub fn first(&self) -> Option<&Difference> {
        self.findings.first.as_ref()
    }

    /// The original, if it is in the oracle.
    pub fn session(&mut self) -> Option<&mut Session> {
        self.original.session()
    }

    pub fn finish(mut self) -> Comparison {
        if self.first().is_none() {
            self.take_picture();
        }
        let mut warnings = std::mem::take(&mut self.warnings);
        let rows_unmatched =
            self.port.rows_left().unwrap_or(0) + self.original.rows_left().unwrap_or(0);
        if self.tick > 0 {
            warnings.extend(self.original.take_warnings());
        }
        let absent = self.findings.always_absent();
        warnings.extend(
            absent.iter().map(|name| format!("the field `{name}` was absent on every tick")),
        );
        let absent = absent.len();
        let verdict = self.findings.verdict();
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
