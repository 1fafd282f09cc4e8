//! Playing two sides on one input, a tick at a time.

mod mark;
mod outcome;
mod terms;

use std::ops::Range;

use sameframe_machine::{Pads, Picture};
use sameframe_oracle::{Error, ErrorKind, Result, Tooling};
use sameframe_port::Input;
use sameframe_scenario::schema::{Sample, Schema};
use sameframe_scenario::{InputSource, Scenario, Session};
use sameframe_types::Event;

pub use self::mark::Mark;
use self::terms::Terms;
use crate::account::{Account, Activity, Gap, Matching};
use crate::causes::Causes;
use crate::diagnosis::Scene;
use crate::findings::{Findings, Fresh};
use crate::history::History;
use crate::scan::{Mismatch, Scanner};
use crate::self_test::SelfTest;
use crate::{Answer, Comparison, Difference, Row, Side, intake, steering};

/// With no `ticks`, how long an aligned trace may go without a match before the run ends.
const MAX_GAP: u64 = 36_000;
/// With no `ticks`, how many ticks a trace may skip. More is likelier a column of something else.
const MAX_SKIPPED_TICKS: u64 = 10_000_000;

/// How much a comparison finds out, beyond its verdict.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Asks both sides who wrote what differs.
    pub explains: bool,
    /// Differences that begin before this tick are only identified.
    pub explains_from: u64,
    /// Without `explains`: asks just enough to give each difference its [`Difference::cause`].
    pub identifies: bool,
    /// Tells independent differences from followers, for which a second original is run.
    pub separates: bool,
    /// Keeps what an HTML report needs.
    pub illustrates: bool,
    pub self_test: bool,
    /// Sets the port to the original's values wherever it differs, after each tick.
    pub resets: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            explains: true,
            explains_from: 0,
            identifies: false,
            separates: true,
            illustrates: false,
            self_test: false,
            resets: false,
        }
    }
}

impl Options {
    pub fn illustrated() -> Self {
        Self { illustrates: true, ..Self::default() }
    }
}

/// It owns both sides. They borrow only if the port is a value that the caller keeps.
pub struct Lockstep<'a> {
    scenario: Scenario,
    options: Options,
    terms: Terms,
    input: InputSource,
    /// The original, and the port.
    sides: [Box<dyn Side + 'a>; 2],
    rows: [Row; 2],
    tick: u64,
    account: Account,
    matching: Matching,
    activity: Activity,
    scanner: Scanner,
    findings: Findings,
    history: History,
    causes: Causes,
    self_test: Option<SelfTest>,
    picture: Option<Picture>,
}

impl<'a> Lockstep<'a> {
    pub fn new(
        scenario: &Scenario,
        mut original: Box<dyn Side + 'a>,
        port: Box<dyn Side + 'a>,
        options: Options,
    ) -> Result<Self> {
        let input = original
            .session()
            .map_or_else(|| scenario.input(), |session| Ok(session.input().clone()))?;
        let mut sides = [original, port];
        if options.resets {
            steering::require_settable(sides[1].as_mut(), "--reset")?;
        }
        if scenario.sends_pokes() && sides[1].port().is_some() {
            steering::require_settable(sides[1].as_mut(), "a poke with `send`")?;
            let cause = "a poke with `send` needs the game in our own oracle";
            sides[0].session().ok_or_else(|| Error::bad_input(cause))?;
        }
        let (terms, account) = Terms::agree(scenario, &input, &sides, &options);
        let scanner = Scanner::new(terms.schema.clone());
        let events = scenario.has_events().then_some(terms.event_names.is_some());
        Ok(Self {
            scenario: scenario.clone(),
            options,
            input,
            rows: Default::default(),
            tick: 0,
            account,
            matching: Matching::default(),
            activity: Activity::new(&terms.schema, &scanner.compared),
            findings: Findings::new(scenario, terms.schema.clone()),
            history: History::new(&scanner, options.illustrates),
            causes: Causes::default(),
            self_test: options
                .self_test
                .then(|| SelfTest::new(sides[0].schema(), &scanner, &terms.aligned, events)),
            picture: None,
            scanner,
            sides,
            terms,
        })
    }

    /// How many ticks the run should take, if that is known.
    pub fn length(&self) -> Option<u64> {
        self.account.ticks_asked
    }

    /// Plays to the end, telling `progress` of each tick.
    pub fn run(mut self, mut progress: impl FnMut(u64)) -> Result<Comparison> {
        if self.length().is_none() && self.sides.iter().all(|side| side.trace().is_none()) {
            let cause = "say how long to run: set `ticks`, or give a pad script as `input`";
            return Err(Error::bad_input(cause).context(self.scenario.name()));
        }
        let mut traces = self
            .sides
            .iter()
            .filter_map(|side| side.trace())
            .filter(|_| self.scenario.ticks().is_none());
        if let Some(trace) =
            traces.find(|trace| trace.last_tick() > Some(trace.rows() as u64 + MAX_SKIPPED_TICKS))
        {
            let cause = format!(
                "it skips over {MAX_SKIPPED_TICKS} ticks; check its `tick` column, or set `ticks`"
            );
            return Err(Error::bad_input(cause).context(trace.name()));
        }
        while self.account.can_differ && !self.is_over() {
            self.foresee();
            if !self.step()? {
                break;
            }
            progress(self.tick);
        }
        self.finish()
    }

    /// With no `ticks`, an aligned trace may take the run further than the input does.
    fn is_over(&self) -> bool {
        let awaits_rows = self.scenario.ticks().is_none()
            && !self.terms.aligned.is_empty()
            && self.sides[1].trace().is_some_and(|trace| trace.rows_left() > 0)
            && self.tick - self.matching.last_matched < MAX_GAP;
        !awaits_rows && self.tick >= self.length().unwrap_or(0)
    }

    /// Lets the port play ahead, when all that it will be told is known.
    fn foresee(&mut self) {
        let (input, length) = (&self.input, self.length().unwrap_or(0));
        if self.terms.can_announce
            && self.sides[0].movie_pads().is_none()
            && let Some(port) = self.sides[1].port()
        {
            port.foresee(self.tick + 1, &mut |tick| (tick <= length).then(|| input.for_port(tick)));
        }
    }

    /// Says what the player holds on the next tick, in place of the scenario's input. The run then has no set length.
    pub fn press(&mut self, pads: Pads) {
        self.input.play(self.tick + 1, pads);
        self.account.ticks_asked = None;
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
        if !matches!(original, Answer::Row | Answer::Gap) {
            self.note_end(0, original);
            return Ok(false);
        }
        self.send_pokes()?;
        let port = self.play_port(tick, original)?;
        if port == Answer::Ended {
            self.note_end(1, port);
            return Ok(false);
        }
        self.tick = tick;
        if (original, port) == (Answer::Row, Answer::Row) {
            self.judge()?;
        } else {
            self.note_gap(original);
        }
        Ok(true)
    }

    /// The port is told its input first, so that it plays the tick meanwhile. What a movie holds
    /// is known only afterwards, and so is what the port is given.
    fn play_original(&mut self, tick: u64) -> Result<Answer> {
        let [original, port] = &mut self.sides;
        if self.terms.can_announce
            && original.movie_pads().is_none()
            && let Some(port) = port.port()
        {
            port.announce(&Input::new(tick, self.input.for_port(tick)))?;
        }
        let input = Input::new(tick, self.input.for_original(tick));
        if let Some(session) = original.session().filter(|_| self.options.explains) {
            self.causes.trail.before_tick(session);
        }
        let answer = original.play(&input, None, &mut self.rows[0])?;
        if let Some(pads) = original.movie_pads() {
            self.input.play(tick, pads);
        }
        if let Some(session) = original.session().filter(|_| answer == Answer::Row) {
            let span = session.tick_span(tick).unwrap_or_default();
            let second = session.oracle().machine().info().cycles_per_second;
            self.causes.play(&input, 4 * (span.end - span.start) + second);
            if self.options.explains {
                self.causes.trail.after_tick(session, input.pads);
            }
        }
        Ok(answer)
    }

    /// Another build runs the scenario's pokes by itself, and a trace was made with them or not.
    fn send_pokes(&mut self) -> Result<()> {
        let [original, port] = &mut self.sides;
        let Some(session) = original.session().filter(|_| port.port().is_some()) else {
            return Ok(());
        };
        for (name, value) in session.sent_pokes() {
            steering::set(port.as_mut(), name, *value)?;
            if !self.account.poked.contains(name) {
                self.account.poked.push(name.clone());
            }
        }
        Ok(())
    }

    fn play_port(&mut self, tick: u64, original: Answer) -> Result<Answer> {
        let ([_, port], [ours, theirs]) = (&mut self.sides, &mut self.rows);
        if original == Answer::Gap && port.trace().is_some() {
            return Ok(Answer::Gap);
        }
        let answer = port.play(&Input::new(tick, self.input.for_port(tick)), Some(ours), theirs)?;
        if let Answer::Exited(status) = answer {
            let message = format!("{} ended with status {status} during tick {tick}", port.name());
            return Err(Error::new(ErrorKind::Port, message));
        }
        if let Some(build) = port.session().filter(|_| !self.account.given.is_empty()) {
            steering::give_to_build(build, &self.terms.schema, ours)?;
        }
        for &field in &self.terms.laid_out_apart {
            lay_out_again(&mut theirs.fields[field], field, port.schema(), &self.terms.schema)
                .map_err(|cause| Error::bad_input(format!("in {}, {cause}", port.name())))?;
        }
        // The scenario's `stop` is for the original to decide.
        Ok(if answer == Answer::Stopped { Answer::Row } else { answer })
    }

    fn note_end(&mut self, side: usize, answer: Answer) {
        let (name, tick) = (self.sides[side].name(), self.tick);
        let ending = match answer {
            Answer::Stopped => return self.account.stopped_on_tick = Some(tick + 1),
            Answer::Exited(status) => {
                format!("the original exited with status {status} during tick {}", tick + 1)
            }
            _ => format!("{name} ends after tick {}", self.matching.last_matched),
        };
        let is_aligned_trace = side == 1 && !self.terms.aligned.is_empty();
        let missing = self.length().map_or(0, |length| length.saturating_sub(tick));
        self.account.ticks_unmatched += missing;
        if missing > 0 && !is_aligned_trace {
            self.note_early_end(&ending);
        }
    }

    fn note_early_end(&mut self, ending: &str) {
        let (length, compared) = (self.length().unwrap_or(0), self.matching.last_matched);
        self.account.early_end = Some(format!(
            "{ending}, and the run has {length} ticks. To compare only that much, give --ticks {compared}"
        ));
    }

    fn note_gap(&mut self, answer: Answer) {
        self.account.ticks_unmatched += 1;
        let [original, port] = &mut self.sides;
        if let Some(trace) =
            port.trace().filter(|_| answer == Answer::Row && !self.terms.aligned.is_empty())
        {
            let numbers = || {
                self.rows[0].fields.iter().map(|sample| Sample::Number(sample.number())).collect()
            };
            self.matching.missed(|| Gap {
                tick: self.tick,
                original: numbers(),
                next_row: trace.row_after_last_played(),
                checkpoint: original.session().map(Session::checkpoint),
            });
        }
    }

    fn judge(&mut self) -> Result<()> {
        let (tick, had_differed) = (self.tick, self.first().is_some());
        self.account.ticks_compared += 1;
        self.matching.matched(tick);
        self.keep_compared_events();
        self.activity.record(tick, &self.rows, &self.terms.schema);
        if let Some(self_test) = &mut self.self_test {
            self_test.try_tick(tick, &self.rows, &self.scanner, &self.findings);
        }
        let (fresh, to_reset) = self.scan();
        fresh.iter().for_each(|fresh| self.history.follow(fresh.mismatch.part, &self.scanner));
        let is_new = !fresh.is_empty();
        let mut scene =
            Scene { tick, sides: &mut self.sides, rows: &self.rows, scanner: &self.scanner };
        self.causes.take(&mut scene, fresh, &self.options);
        for record in self.causes.root_records().filter(|_| is_new) {
            self.history.follow_anyway(self.findings.records[record].part, &self.scanner);
        }
        self.history.record(tick, &self.rows, &self.scanner, self.causes.first().is_some());
        self.rows.iter_mut().for_each(Row::mark_seen);
        if !had_differed && self.first().is_some() {
            self.take_picture();
        }
        self.account.ticks_reset += u64::from(!to_reset.is_empty());
        steering::reset(self.sides[1].as_mut(), &self.terms.schema, &self.rows[0], &to_reset)
    }

    fn keep_compared_events(&mut self) {
        match &self.terms.event_names {
            Some(names) => {
                self.rows[1].events.retain(|event| names.is_empty() || names.contains(&event.name))
            }
            None => self.rows.iter_mut().for_each(|row| row.events.clear()),
        }
        self.account.events_compared += self.rows[0].events.len() as u64;
    }

    /// Judges all that differs, and gives the parts for which that is new, and those to reset.
    fn scan(&mut self) -> (Vec<Fresh>, Vec<Mismatch>) {
        let (tick, mut fresh, mut to_reset) = (self.tick, Vec::new(), Vec::new());
        let mut found = |mismatch| {
            fresh.extend(self.findings.note(tick, mismatch));
            to_reset.extend(self.options.resets.then_some(mismatch));
        };
        let dead = &mut |field: usize, suspects: &[u32]| -> [Range<u32>; 2] {
            self.sides.each_mut().map(|side| side.dead_stack(field, suspects))
        };
        self.scanner.scan(tick, self.rows.each_ref(), dead, &mut found);
        if Event::first_difference(&self.rows[0].events, &self.rows[1].events).is_some() {
            found(Mismatch::new(self.terms.schema.fields.len(), 0, Default::default()));
        }
        (fresh, to_reset)
    }

    fn take_picture(&mut self) {
        if self.options.illustrates {
            self.picture = self.sides[0].picture();
        }
    }

    /// The ticks played so far.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub fn schema(&self) -> &Schema {
        &self.terms.schema
    }

    /// The original's last row and the port's.
    pub fn rows(&self) -> &[Row; 2] {
        &self.rows
    }

    pub fn first(&self) -> Option<&Difference> {
        self.causes.first()
    }

    /// The independent differences so far.
    pub fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.causes.differences()
    }

    /// Whether the sides are so far apart that no more independent differences can be found.
    pub fn is_lost(&self) -> bool {
        self.causes.unsorted_from.is_some()
    }

    /// The original, if it is in the oracle.
    pub fn session(&mut self) -> Option<&mut Session> {
        self.sides[0].session()
    }
}

/// Turns a sample of another build's layout into the original's, by the members' names.
fn lay_out_again(
    sample: &mut Sample,
    field: usize,
    from: &Schema,
    to: &Schema,
) -> Result<(), String> {
    let theirs = std::mem::take(sample);
    intake::take(
        &to.fields[field],
        intake::to_data(&from.fields[field].shape, &theirs),
        None,
        sample,
    )
}
