//! `sameframe play` with no window. Expected values come from `run` and `compare` on the same input.

use crate::program::Scratch;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/playroom/playroom.toml");
const TOUR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/playroom/playroom.pad");

#[test]
fn the_native_playroom_goes_where_the_playstation_sample_does() {
    let scratch = Scratch::with(&[]);
    let play = ["play", "--input", TOUR, "--ticks", "150", "--screenshot", "a.png", "--json"];
    let ours = scratch.run(&play).json(0);
    let original = scratch.run(&["run", SAMPLE, "--ticks", "150", "--json"]).json(0);
    for field in ["x", "y", "z", "heading"] {
        assert_eq!(ours["fields"][field], original["fields"][field], "{field}");
    }
}

#[test]
fn the_tour_is_won_and_the_overlay_changes_its_picture() {
    let scratch = Scratch::with(&[]);
    let tour = ["play", "--input", TOUR, "--json", "--screenshot"];
    let picture = |more: &[&str]| {
        assert_eq!(scratch.run(&[&tour, more].concat()).json(0)["won"], true);
        std::fs::read(scratch.path(more[0])).unwrap()
    };
    let plain = picture(&["a.png"]);
    assert!(plain == picture(&["b.png"]) && plain != picture(&["c.png", "--overlay"]));
}

#[test]
fn a_pair_stops_on_the_tick_that_compare_reports() {
    let house = sameframe_mechanics::playroom::Level::HOUSE_TOML;
    let scratch = Scratch::with(&[(
        "slow.toml",
        house.replace("character = \"toddler\"", "character.run = 16").as_bytes(),
    )]);
    let pair =
        [SAMPLE, "--port", "sameframe port playroom --level slow.toml", "--ticks", "60", "--json"];
    let compared = scratch.run(&[&["compare"][..], &pair].concat()).json(1);
    let play = ["play", "--screenshot", "a.png", "--record", "a.pad"];
    let played = scratch.run(&[&play[..], &pair].concat()).json(1);
    assert_eq!(played["first"], compared["first"]);
    assert_eq!(played["ticks_compared"], compared["first"]["tick"]);
    let recorded = sameframe_formats::PadScript::open(scratch.path("a.pad")).unwrap();
    assert_eq!(recorded.ticks(), compared["first"]["tick"]);
}

#[test]
fn a_recording_keeps_the_tick_that_stopped_the_scenario() {
    let folder = SAMPLE.trim_end_matches("playroom.toml");
    let scenario = format!(
        "game = '{folder}playroom.exe'\nsymbols = ['{folder}playroom.sym']\ninput = '{TOUR}'\n\
         tick = 'frame_done'\nstop = 'tick == 30'\n"
    );
    let scratch = Scratch::with(&[("s.toml", scenario.as_bytes())]);
    let play = ["play", "s.toml", "--screenshot", "a.png", "--record", "a.pad", "--json"];
    let played = scratch.run(&play).json(0);
    let replayed = scratch.run(&["run", "s.toml", "--input", "a.pad", "--json"]).json(0);
    assert_eq!(played["ticks"], 30);
    assert_eq!(played["state_hash"], replayed["state_hash"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_window_with_no_display_is_an_error_that_says_what_to_try() {
    let scratch = Scratch::with(&[]);
    let mut command = scratch.command(&["play"]);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.contains("no display") && message.contains("--screenshot"), "{message}");
}

#[test]
fn mistakes_are_refused_before_play_begins() {
    let scratch = Scratch::with(&[("a.pad", b"5 up\n"), ("bad.toml", b"\nmap = 3\n")]);
    let play = |more: &[&str]| scratch.run(&[&["play", "--screenshot", "a.png"], more].concat());
    play(&["--level", "bad.toml"]).expect(2, &["bad.toml", "line 2"]);
    play(&["--input", "a.pad", "--record", "a.pad"]).expect(2, &["is an input"]);
    play(&["--record", "absent/a.pad"]).expect(2, &["folder that exists"]);
    play(&["--port", "anything"]).expect(2, &["TARGET"]);
    assert!(!scratch.path("a.png").exists());
}
