//! The playroom's port against its PlayStation sample. Both are ours: this holds two programs in two
//! languages to each other, through the emulated CPU, GTE and pad.

use std::collections::BTreeSet;

use sameframe::{Button, Event, Pad, Settings, Value};
use sameframe_mechanics::playroom::{Game, Input, Level};
use sameframe_samples::playroom::{self as sample, FILES, SCENARIO};
use sameframe_scenario::{Scenario, Session};

use crate::program::Scratch;

/// Plays a tick on both sides, and requires every field and event to agree.
fn tick(original: &mut Session, port: &mut Game, pad: Pad) {
    original.advance(Some(&[pad, Pad::default()]), &mut (), None).unwrap();
    let held = |name: &str| pad.buttons.contains(Button::from_name(name).unwrap());
    port.step(Input::from_pad(held, [pad.sticks[0], pad.sticks[1]]));
    for (field, &value) in original.scenario().fields().iter().zip(original.row()) {
        let ours = sample::field(port, &field.name).map(Value::from);
        assert_eq!(Some(value), ours, "{} on tick {}", field.name, port.frame());
    }
    let named = port.events().iter().filter_map(|&event| sample::event(event));
    let events: Vec<_> = named.map(|(name, argument)| Event::new(name, argument)).collect();
    assert_eq!(original.events(), events, "on tick {}", port.frame());
}

fn random_pad(random: &mut fastrand::Rng) -> Pad {
    use Button::*;
    let odds = [
        (Up, 3),
        (Left, 8),
        (Right, 8),
        (Down, 12),
        (Cross, 6),
        (Square, 6),
        (Triangle, 3),
        (L1, 8),
        (R1, 8),
    ];
    let held = odds.into_iter().filter(|&(_, one_in)| random.u8(..one_in) == 0);
    let mut pad = Pad { buttons: held.map(|(button, _)| button).collect(), ..Pad::default() };
    if random.bool() {
        pad.sticks[..2].copy_from_slice(&[random.u8(..), random.u8(..160)]);
    }
    pad
}

/// Random input alone would seldom leave the nursery, so it branches off the tour at 40 places.
/// Drawing is stubbed, since nothing compared depends on it; the demo's test leaves it in.
#[test]
fn port_and_sample_agree_on_the_tour_and_100_000_ticks_of_random_input() {
    let scratch = Scratch::with(&FILES);
    scratch.write("playroom.toml", format!("{SCENARIO}\n[stubs]\npresent_frame = {{}}\n"));
    let scenario = Scenario::load(&scratch.path("playroom.toml"), &Settings::default()).unwrap();
    let mut original = Session::start(&scenario).unwrap();
    let mut port = Game::new(Level::house()).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let (mut random_ticks, mut actions, mut events) = (0, BTreeSet::new(), BTreeSet::new());

    for tour_tick in 1..=original.planned_ticks().unwrap() {
        let mut pad = original.input().for_original(tour_tick)[0];
        tick(&mut original, &mut port, pad);
        actions.insert(port.player().action as i32);
        events.extend(port.events().iter().filter_map(|&event| sample::event(event)));
        if tour_tick % 115 == 0 {
            let (checkpoint, mut branch) = (original.checkpoint(), port.clone());
            for _ in 0..2500 {
                if random.u8(..8) == 0 {
                    pad = random_pad(&mut random);
                }
                tick(&mut original, &mut branch, pad);
                random_ticks += 1;
            }
            original.restore(&checkpoint).unwrap();
        }
    }

    assert_eq!((random_ticks, actions.len()), (100_000, 9));
    let hints = [16, 24, 29, 30, 31, 32].map(|number| ("hint", Some(number)));
    let sounds = [14, 15, 16, 54, 56].map(|number| ("sound", Some(number)));
    let others = [("cinematic", Some(67)), ("goal", None), ("restart", None)];
    assert_eq!(events, hints.into_iter().chain(sounds).chain(others).collect());
}

#[test]
fn each_mistake_is_traced_to_the_function_responsible() {
    let scratch = Scratch::with(&[]);
    let demo = scratch.run(&["demo", "playroom", "--out", ".", "--json"]).json(0);
    let [same, mistakes @ .., tour, search] = &demo["acts"].as_array().unwrap()[..] else {
        panic!("{demo}")
    };
    assert_eq!(same["result"]["status"], "same");
    assert_eq!(tour["result"]["status"], "same");
    assert_eq!(search["result"]["findings"][0]["field"], "camera_heading");
    assert_eq!(mistakes.len(), 3);
    for (act, function) in mistakes.iter().zip(["mover_think", "spinner_think", "slide_along_wall"])
    {
        let writer = &act["result"]["first"]["writer"]["symbol"];
        assert!(writer.as_str().unwrap().starts_with(function), "{writer}");
        assert!(scratch.read(act["report"].as_str().unwrap()).contains(function));
    }
}

#[test]
fn the_served_port_plays_a_level_file_or_says_what_is_wrong_with_it() {
    let scratch = Scratch::with(&FILES);
    let compare =
        |port| scratch.run(&["compare", "playroom.toml", "--ticks", "150", "--port", port]);
    compare("sameframe port playroom").expect(0, &["150"]);
    scratch.write("level.toml", Level::HOUSE_TOML.replace("speed = 32", "speed = 64"));
    compare("sameframe port playroom --level level.toml")
        .expect(1, &["playpen_gate_heading", "hinged_think"]);
    scratch.write("level.toml", "\nrooms = 3");
    scratch.run(&["port", "playroom", "--level", "level.toml"]).expect(2, &["level.toml: line 2"]);
}
