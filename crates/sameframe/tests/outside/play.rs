//! The window, driven by real key events on a virtual X display of the test's own.
//!
//! Expected recordings follow from the keys pressed, and expected states from replaying those with no
//! window. The tests wait on the window's title, so a slow machine only makes them slow.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use sameframe_formats::PadScript;
use sameframe_testkit::{Trial, program, test};
use serde_json::Value as Json;

use crate::program::Scratch;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/playroom/playroom.toml");
const PATIENCE: Duration = Duration::from_secs(120);

/// What [`Driver::step_and_rewind`] leaves.
const STEPPED: &str = "9 up\n4 left\n1 cross\n";

pub fn tests() -> Vec<Trial> {
    let with_display = |name: &str, body: fn(&Scratch)| {
        test(name, [program("Xvfb"), program("xdotool")], move |_| body(&Scratch::with(&[])))
    };
    vec![
        with_display("the_playroom_window_records_what_replays", |scratch| {
            let mut driver = Driver::open(scratch, &[]);
            driver.step_and_rewind();
            driver.keys("keydown Up key p");
            driver.wait_for_title(|title| !title.contains("paused"));
            driver
                .keys("sleep 0.5 keyup Up keydown BackSpace sleep 0.1 keyup BackSpace key space n");
            let played = driver.quit(0);
            let replay = ["play", "--input", "run.pad", "--screenshot", "end.png", "--json"];
            assert_eq!(played, scratch.run(&replay).json(0));
        }),
        with_display("an_original_that_was_rewound_replays_to_the_same_hash", |scratch| {
            let mut driver = Driver::open(scratch, &[SAMPLE]);
            driver.step_and_rewind();
            let played = driver.quit(0);
            assert_recorded(scratch);
            let replayed = scratch.run(&["run", SAMPLE, "--input", "run.pad", "--json"]).json(0);
            assert_eq!(played["state_hash"].as_str().unwrap(), replayed["state_hash"]);
        }),
        with_display("a_port_is_started_again_to_rewind", |scratch| {
            let mut driver = Driver::open(scratch, &[SAMPLE, "--port", "sameframe port playroom"]);
            driver.step_and_rewind();
            assert_eq!(driver.quit(0)["ticks_compared"], 14);
            assert_recorded(scratch);
        }),
        with_display("the_window_pauses_at_the_first_difference", |scratch| {
            let house = sameframe_mechanics::playroom::Level::HOUSE_TOML;
            scratch
                .write("slow.toml", house.replace("character = \"toddler\"", "character.run = 16"));
            let pair = [SAMPLE, "--port", "sameframe port playroom --level slow.toml"];
            let compare = [&["compare", "--ticks", "60", "--json"][..], &pair].concat();
            let first = scratch.run(&compare).json(1)["first"].take();
            let mut driver = Driver::open(scratch, &pair);
            driver.keys("key p");
            driver.wait_for_pause(first["tick"].as_u64().unwrap());
            assert_eq!(driver.quit(1)["first"], first);
        }),
    ]
}

fn assert_recorded(scratch: &Scratch) {
    assert_eq!(scratch.read("run.pad"), PadScript::parse(STEPPED).unwrap().to_string());
}

/// A process that does not outlive a failed test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct Driver {
    player: Process,
    _server: Process,
    display: String,
    window: String,
}

impl Driver {
    /// Opens a window that is paused at tick 0 and records to `run.pad`.
    fn open(scratch: &Scratch, args: &[&str]) -> Self {
        // With -r, a key that a slow machine leaves down does not repeat.
        let options = "-displayfd 1 -screen 0 1024x768x24 -nolisten tcp -noreset -r";
        let mut server = Command::new("Xvfb");
        server.args(options.split(' ')).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Process(server.spawn().unwrap());
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        let display = format!(":{}", number.trim().parse::<u32>().expect("Xvfb did not start"));

        let mut player =
            scratch.command(&["play", "--ticks", "0", "--record", "run.pad", "--json"]);
        player
            .args(args)
            .env("DISPLAY", &display)
            .env_remove("WAYLAND_DISPLAY")
            .stdout(Stdio::piped());
        let player = Process(player.spawn().unwrap());
        let mut driver = Self { player, _server: server, display, window: String::new() };
        driver.wait("a window", |driver| {
            driver.window = driver.xdotool("search --onlyvisible --name sameframe");
            !driver.window.is_empty()
        });
        driver.wait_for_pause(0);
        driver.xdotool(&format!("windowfocus --sync {}", driver.window));
        driver
    }

    fn xdotool(&self, words: &str) -> String {
        let output =
            Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8_lossy(&output.unwrap().stdout).trim().into()
    }

    fn keys(&self, words: &str) {
        self.xdotool(words);
    }

    fn wait(&mut self, what: &str, mut has_happened: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        while !has_happened(self) {
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn wait_for_title(&mut self, fits: impl Fn(&str) -> bool) {
        self.wait("the title to change", |driver| {
            assert_eq!(driver.player.0.try_wait().unwrap(), None, "the program ended early");
            fits(&driver.xdotool(&format!("getwindowname {}", driver.window)))
        });
    }

    fn wait_for_pause(&mut self, tick: u64) {
        self.wait_for_title(|title| title.ends_with(&format!("paused at tick {tick}")));
    }

    fn step_and_rewind(&mut self) {
        self.keys(&format!("keydown Up key{} keyup Up", " n".repeat(20)));
        self.wait_for_pause(20);
        self.keys(&format!("key{}", " BackSpace".repeat(11)));
        self.wait_for_pause(9);
        self.keys("keydown Left key n n n n keyup Left key o space n");
        self.wait_for_pause(14);
    }

    fn quit(mut self, status: i32) -> Json {
        self.keys("key Escape");
        self.wait("the program to end", |driver| driver.player.0.try_wait().unwrap().is_some());
        let mut printed = String::new();
        self.player.0.stdout.as_mut().unwrap().read_to_string(&mut printed).unwrap();
        assert_eq!(self.player.0.wait().unwrap().code(), Some(status), "{printed}");
        serde_json::from_str(&printed).unwrap()
    }
}
