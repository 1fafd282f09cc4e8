//! The end of `sameframe demo playroom`: a mistake that the tour misses, and a search that finds it.

use sameframe::{Button, Event, Input, Port, Result, Saveable, Settings, Status, Value};
use sameframe_explore::{Request, Subject, explore};
use sameframe_formats::PadScript;
use sameframe_mechanics::playroom::Original;
use sameframe_scenario::Scenario;
use sameframe_scenario::random::Control;
use serde_json::json;

use super::Stage;
use crate::ports::playroom::{PlayroomPort, start};

const NAME: &str = "playroom-explore";
const BUDGET: u64 = 4000;

/// Reads the camera's buttons only on the ground, where the original always does.
#[derive(Clone)]
struct CameraLocksInTheAir(PlayroomPort<'static>);

impl CameraLocksInTheAir {
    fn new() -> Result<Self> {
        Ok(Self(PlayroomPort { game: start(None)?, rules: &Original }))
    }
}

impl Port for CameraLocksInTheAir {
    fn step(&mut self, input: &Input) -> Result<()> {
        let mut input = *input;
        if self.0.game.player().velocity.y != 0 {
            for button in [Button::L1, Button::R1] {
                Control::of(button).release(&mut input.pads);
            }
        }
        self.0.step(&input)
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.0.field(name)
    }

    fn events(&self) -> Vec<Event> {
        self.0.events()
    }
}

pub fn run(stage: &mut Stage) -> Result<()> {
    stage.announce("A port whose camera cannot be turned in the air. The tour never tries that");
    stage.compare(
        "playroom-camera",
        "playroom.toml",
        &mut CameraLocksInTheAir::new()?,
        |comparison| comparison.status == Status::Same,
    )?;

    stage.announce("`explore` plays the game by itself, against the same port");
    let scenario = Scenario::load(&stage.folder.join("playroom.toml"), &Settings::default())?;
    let start = || Ok(Box::new(Saveable::new(CameraLocksInTheAir::new()?)) as Box<dyn Port>);
    let request = Request {
        scenario: &scenario.with_script("", PadScript::default()),
        subject: Some(Subject::Port { name: NAME, start: &start }),
        budget: BUDGET,
        seed: 0,
        toward: None,
        controls: &[],
        recordings: &[],
        out: &stage.folder.join(NAME),
        jobs: crate::suite::threads(None),
        deadline: None,
        stops_at_first: true,
    };
    let found = explore(&request, &mut |_| {})?;
    let first = found.findings.first().and_then(|finding| finding.difference.as_ref());
    let as_expected = first.is_some_and(|first| first.field == "camera_heading");
    let page = sameframe_html::text_page(NAME, &found.to_string());
    stage.record(NAME, as_expected, &found, json!(found), Some(page))
}
