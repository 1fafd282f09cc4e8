//! Comparisons of the counter cartridge. Expected values follow from its listing in `testkit`.

mod causes;
mod reports;
mod traces;
mod verdicts;
mod whole_state;

use std::path::PathBuf;

use sameframe_oracle::Result;
use sameframe_port::{Data, Input, Port};
use sameframe_scenario::{Scenario, Session, Settings};
use sameframe_testkit::counter;
use serde_json::{Value as Json, json};

use crate::{Comparison, GameSide, Lockstep, Options, PortSide, Side, TraceRecorder, TraceSide};

/// The counter's three variables as a tick ends.
fn truth(tick: u64) -> [u64; 3] {
    [tick, tick.min(5), tick.min(3)]
}

/// A port that is true to the counter, but for the fields that `answer` gives.
struct Model<F> {
    answer: F,
    tick: u64,
}

impl<F: Fn(u64, &str) -> Option<Json>> Port for Model<F> {
    fn step(&mut self, input: &Input) -> Result<()> {
        self.tick = input.tick;
        Ok(())
    }

    fn data(&self, name: &str) -> Option<Data<'_>> {
        let true_value = || {
            Some(json!(
                truth(self.tick)
                    [["count", "clamped", "early"].iter().position(|&own| own == name)?]
            ))
        };
        Data::from_json((self.answer)(self.tick, name).or_else(true_value)?).ok()
    }
}

struct Setup {
    folder: tempfile::TempDir,
    settings: Settings,
    options: Options,
}

impl Setup {
    /// `top` goes among the scenario's plain keys, and `rest` after its three fields.
    fn new(top: &str, rest: &str) -> Self {
        Self {
            folder: counter::folder(top, rest),
            settings: Settings::default(),
            options: Options::illustrated(),
        }
    }

    /// The same, with only the fields in `rest`.
    fn with_fields(top: &str, rest: &str) -> Self {
        let setup = Self::new(top, "");
        setup.edit(|text| format!("{}[fields]\n{rest}", text.split("[fields]").next().unwrap()));
        setup
    }

    fn edit(&self, change: impl Fn(&str) -> String) {
        let text = std::fs::read_to_string(self.path("s.toml")).unwrap();
        std::fs::write(self.path("s.toml"), change(&text)).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn scenario(&self) -> Result<Scenario> {
        Scenario::load(&self.path("s.toml"), &self.settings)
    }

    fn game(&self) -> Result<Box<dyn Side>> {
        Ok(Box::new(GameSide::new(Session::start(&self.scenario()?)?)))
    }

    fn run(&self, original: Box<dyn Side>, port: Box<dyn Side + '_>) -> Result<Comparison> {
        Lockstep::new(&self.scenario()?, original, port, self.options)?.run(|_| {})
    }

    fn against_trace(&self, trace: &str) -> Result<Comparison> {
        std::fs::write(self.path("port.csv"), trace).unwrap();
        let original = self.game()?;
        let port = TraceSide::port(&self.path("port.csv"), &self.scenario()?, original.schema())?;
        self.run(original, Box::new(port))
    }

    fn against(&self, answer: impl Fn(u64, &str) -> Option<Json>) -> Result<Comparison> {
        self.side_against(self.game()?, answer)
    }

    fn side_against(
        &self,
        original: Box<dyn Side>,
        answer: impl Fn(u64, &str) -> Option<Json>,
    ) -> Result<Comparison> {
        let port: &mut dyn Port = &mut Model { answer, tick: 0 };
        let port = PortSide::start(port, "model", &self.scenario()?, original.schema())?;
        self.run(original, Box::new(port))
    }

    /// The original's trace, which is also left in `original.csv`.
    fn record(&self) -> String {
        let scenario = self.scenario().unwrap();
        let mut session = Session::start(&scenario).unwrap();
        let mut recorder = TraceRecorder::create(&self.path("original.csv"), &mut session).unwrap();
        for _ in 0..scenario.ticks().unwrap() {
            session.tick().unwrap();
            recorder.record(&mut session).unwrap();
        }
        recorder.finish().unwrap();
        std::fs::read_to_string(self.path("original.csv")).unwrap()
    }

    /// The text report or the error, with no folder in it.
    fn text(&self, outcome: Result<Comparison>) -> String {
        let text =
            outcome.map_or_else(|error| error.to_string(), |comparison| comparison.to_string());
        text.replace(&self.path("").display().to_string(), "")
    }

    #[track_caller]
    fn expect(&self, outcome: Result<Comparison>, words: &[&str]) {
        let text = self.text(outcome);
        assert!(words.iter().all(|word| text.contains(word)), "wanted {words:?} in:\n{text}");
    }
}

/// All of the counter's RAM as a port with no stack would have it.
fn ram(tick: u64, change: impl Fn(&mut [u8])) -> Option<Json> {
    let mut bytes = vec![0; 0x10000];
    let words = truth(tick).map(|value| (value as u16).to_be_bytes());
    bytes[..6].copy_from_slice(words.as_flattened());
    change(&mut bytes);
    Some(json!(Data::bytes(&bytes)))
}
