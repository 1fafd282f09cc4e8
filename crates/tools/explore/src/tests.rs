//! Searches of our own samples. The expected findings are the mistakes that each test plants in a port.

mod coverage;

use std::path::Path;
use std::time::Instant;

use sameframe_machine::{Button, Pad};
use sameframe_mechanics::tube::Behaviour;
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_port::{Input, Port, Saveable};
use sameframe_samples::tube::{self, Buttons, Game};
use sameframe_scenario::random::Dice;
use sameframe_scenario::{Scenario, Settings};
use sameframe_testkit::counter;
use sameframe_types::Value;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::report::Kind;
use crate::script::Script;
use crate::tours::{MAX_MARKS, Trail, ticks_of, tours};
use crate::{Exploration, Request, StartPort, Subject, explore};

/// A folder with a sample's files, and its scenario with no input.
fn unpack(files: &[(&str, &[u8])], scenario: &str) -> (TempDir, Scenario) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let scenario = Scenario::load(&folder.path().join(scenario), &Settings::default()).unwrap();
    (folder, scenario)
}

pub(crate) fn tube_with_no_input() -> (TempDir, Scenario) {
    let (folder, scenario) = unpack(&tube::FILES, "tube.toml");
    (folder, scenario.with_script("", Default::default()))
}

/// Tube Runners with three mistakes: the camera is off whenever player 1 runs left, player 2's
/// picture is wrong while player 1 rises, and it crashes when player 1 is far to the right.
#[derive(Clone)]
struct Faulty(Game);

impl Faulty {
    fn new() -> Self {
        Self(Game::new(Behaviour::Faithful))
    }

    fn own(&self, name: &str) -> i64 {
        self.0.field(name).unwrap()
    }
}

impl Port for Faulty {
    fn step(&mut self, input: &Input) -> Result<()> {
        self.0.step(input.pads.map(|pad| {
            let [left, right, b, start] = [Button::Left, Button::Right, Button::B, Button::Start]
                .map(|own| pad.buttons.contains(own));
            Buttons { left, right, b, start }
        }));
        match self.own("p1_x") > 280 {
            true => {
                Err(Error::new(ErrorKind::Port, format!("it fell over on tick {}", input.tick)))
            }
            false => Ok(()),
        }
    }

    fn field(&self, name: &str) -> Option<Value> {
        let is_wrong = match name {
            "camera_y" => self.own("p1_x_speed") < 0,
            "p2_frame" => self.own("p1_y_speed") < 0,
            _ => false,
        };
        Some((self.own(name) + i64::from(is_wrong)).into())
    }
}

pub(crate) fn start_saving() -> Result<Box<dyn Port>> {
    Ok(Box::new(Saveable::new(Faulty::new())))
}

pub(crate) fn request<'a>(
    scenario: &'a Scenario,
    start: Option<StartPort<'a>>,
    out: &'a Path,
) -> Request<'a> {
    Request {
        scenario,
        subject: start.map(|start| Subject::Port { name: "faulty", start }),
        budget: 6000,
        seed: 1,
        toward: Some("p1_x"),
        controls: &[],
        recordings: &[],
        out,
        jobs: 1,
        deadline: None,
        stops_at_first: false,
    }
}

/// With the folder's name left out.
fn json_of(exploration: &Exploration, out: &Path) -> Json {
    let folder = json!(out).to_string();
    serde_json::from_str(&json!(exploration).to_string().replace(folder.trim_matches('"'), ""))
        .unwrap()
}

#[test]
fn each_mistake_is_found_once_and_shrunk_however_the_port_goes_back() {
    let (folder, scenario) = tube_with_no_input();
    let (saving, plain) = (folder.path().join("saving"), folder.path().join("plain"));
    let found = explore(&request(&scenario, Some(&start_saving), &saving), &mut |_| {}).unwrap();
    assert!(found.ticks <= 6000 && found.warnings.is_empty(), "{found:?}");

    let summary = |finding: &crate::Finding| {
        (finding.kind, finding.difference.as_ref().map(|own| own.field.clone()))
    };
    let mut kinds: Vec<_> = found.findings.iter().map(summary).collect();
    kinds.sort_by_key(|kind| kind.1.clone());
    let difference = |field: &str| (Kind::Difference, Some(field.to_owned()));
    assert_eq!(
        kinds,
        [(Kind::Crash, None), difference("camera_y"), difference("p2_frame")],
        "{found}"
    );
    for finding in &found.findings {
        assert_eq!(finding.presses, 1, "{found}");
        assert!(finding.ticks < if finding.kind == Kind::Crash { 100 } else { 5 }, "{found}");
    }

    let start_plain = || Ok(Box::new(Faulty::new()) as Box<dyn Port>);
    let again = explore(
        &Request { jobs: 3, ..request(&scenario, Some(&start_plain), &plain) },
        &mut |_| {},
    );
    assert_eq!(json_of(&again.unwrap(), &plain), json_of(&found, &saving));
}

#[test]
fn a_search_that_is_stopped_and_resumed_ends_as_one_that_was_not() {
    let (folder, scenario) = tube_with_no_input();
    let (whole, parts) = (folder.path().join("whole"), folder.path().join("parts"));
    let mut times = Vec::new();
    let expected =
        explore(&request(&scenario, None, &whole), &mut |_| times.push(Instant::now())).unwrap();
    assert!(times.len() > 2);
    // The sample reads these of each pad.
    assert_eq!(expected.buttons, ["left", "right", "b", "2:left", "2:right", "2:b"]);

    // The first round is held up until the deadline has passed.
    let deadline = Instant::now() + std::time::Duration::from_secs(2);
    let wait = &mut |_| std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
    let stopped =
        explore(&Request { deadline: Some(deadline), ..request(&scenario, None, &parts) }, wait)
            .unwrap();
    assert!(!stopped.finished && stopped.ticks < expected.ticks);
    let mut rounds = 0;
    let resumed = explore(&request(&scenario, None, &parts), &mut |_| rounds += 1).unwrap();
    assert_eq!(rounds, times.len() - usize::from(stopped.ticks > 0));
    assert_eq!(json_of(&resumed, &parts), json_of(&expected, &whole));
}

/// The counter's `early` stops at 3, and goes on only when `count` turns negative. Started at 29,000,
/// that is on tick 3,768, and no tick before it runs anything new.
#[test]
fn code_that_follows_a_long_quiet_stretch_is_reached() {
    let folder = counter::folder("", "[[poke]]\nfield = 'count'\nvalue = 29000");
    let scenario = Scenario::load(&folder.path().join("s.toml"), &Settings::default()).unwrap();
    let out = folder.path().join("out");
    let request = Request { budget: 30_000, toward: None, ..request(&scenario, None, &out) };
    let found = explore(&request, &mut |_| {}).unwrap();
    assert_eq!(found.reached.branches.reached, found.reached.branches.total, "{found}");
}

/// Is wrong whenever player 1 jumps while running left at full speed, wherever that is.
#[derive(Clone)]
struct WrongInAFastJump(Faulty);

impl Port for WrongInAFastJump {
    fn step(&mut self, input: &Input) -> Result<()> {
        _ = self.0.step(input);
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        let is_wrong = self.0.own("p1_x_speed") < -0x500 && self.0.own("p1_y_speed") < 0;
        Some((self.0.own(name) + i64::from(is_wrong && name == "camera_y")).into())
    }
}

/// There is no room for that run-up at the start, so the shortest script goes right first.
#[test]
fn a_long_script_shrinks_to_the_way_that_its_mistake_needs() {
    let (folder, scenario) = tube_with_no_input();
    let dawdling = "9 right\n25 -\n3 b\n50 -\n9 left\n25 -\n".repeat(25);
    let (path, out) = (folder.path().join("long.pad"), folder.path().join("out"));
    std::fs::write(&path, format!("28 right\n50 -\n{dawdling}28 left\n2 left b\n")).unwrap();
    let start = || Ok(Box::new(Saveable::new(WrongInAFastJump(Faulty::new()))) as Box<dyn Port>);
    let request =
        Request { budget: 0, recordings: &[path], ..request(&scenario, Some(&start), &out) };
    let found = explore(&request, &mut |_| {}).unwrap();
    assert!(found.findings[0].ticks < 80, "{found}");
}

#[test]
fn tours_play_every_script_at_the_cost_that_they_state() {
    let dice = &mut Dice::new(5);
    let mut scripts = vec![Script::default()];
    for _ in 0..400 {
        let base = dice.pick(&scripts).unwrap().clone();
        let pad = Pad::holding(&[*dice.pick(&[Button::A, Button::B, Button::C]).unwrap()]);
        let kept = dice.within(base.ticks() / 2..=base.ticks());
        scripts.push(base.first(kept).then([(dice.within(1..=120), [pad, Pad::default()])]));
    }
    // A comb, whose first script would need a mark for each tooth.
    let [spine, tooth] =
        [Button::Up, Button::Down].map(|own| [Pad::holding(&[own]), Pad::default()]);
    scripts.extend((1..400).map(|ticks| Script::from(vec![(ticks, spine), (1, tooth)])));
    let (tours, mut deepest) = (tours(&scripts), 0);
    assert!(tours.len() > 1);
    for tour in &tours {
        let (mut trail, mut played) = (Trail::new(Script::default()), 0);
        for leg in tour {
            let (from, marked) = trail.turn_to(&leg.script);
            assert_eq!(*marked, leg.script.first(from));
            played += leg.script.ticks() - from;
            (from + 1..=leg.script.ticks())
                .filter(|tick| leg.marks.contains(tick))
                .for_each(|tick| trail.push(tick, leg.script.first(tick)));
            deepest = deepest.max(trail.depth());
        }
        assert_eq!(played, ticks_of(tour));
    }
    assert_eq!(deepest, 1 + MAX_MARKS);
    assert!(
        scripts
            .iter()
            .all(|script| tours.iter().flatten().any(|leg| leg.script.begins_with(script)))
    );
}
