//! What is measured, and beside what.

use std::path::PathBuf;

use sameframe_testkit::{Need, game};

use crate::Arguments;
use crate::commands::{SAMEFRAME, TubeRun};
use crate::cores::Peer;
use crate::guest::Cpu;
use crate::player::Player;
use crate::work::{Sample, Work};

const SONIC_1: (&str, &str) = ("Sonic 1", "69e102855d4389c3fd1a8f3dc7d193f8eee5fe5b");
const SONIC: (&str, &str) = ("Sonic & Knuckles", "88d6499d874dcb5721ff58d76fe1b9af811192e3");
const MINIPLANETS: (&str, &str) = ("Miniplanets", "f5bb5a05bb3a720793f1e43e66efef1377e6029a");
const PSX3D: (&str, &str) = ("psx3d", "8fc08bd818967e2dc7f67390abd5817da97b579e");
const SURVIVAL: (&str, &str) = ("survival", "5626f964a932bdc052a3e8627a512cd1d1f1a59e");
const CUBEWAVE: (&str, &str) = ("cubewave", "bb38e7e48b3c32a195cbe048dafbbbf4a3a9bad6");
const BOW: (&str, &str) = ("bow", "f8ff1662285d3ba046a1c839c3a5167a0825106a");
const ASTEROIDS: (&str, &str) = ("asteroids", "07b417a973cfd2f906f042cc803c66f43414da50");

const SONIC_1_STARTS: &[u64] = &[700];

/// Work, or what it needs that is missing.
pub type Side = Result<Work, String>;

pub struct Row {
    pub name: String,
    pub unit: Unit,
    pub ours: Side,
    pub beside: &'static str,
    pub theirs: Side,
    pub ratio: Ratio,
}

/// How the two sides are set against each other.
#[derive(Clone, Copy)]
pub enum Ratio {
    TimesFaster,
    TimesTheTime,
    SecondsMore,
}

impl Ratio {
    pub fn show(self, ours: Sample, theirs: Sample) -> String {
        let (time, megabytes) = (ours.seconds_each() / theirs.seconds_each(), ours.megabytes);
        match self {
            Self::TimesFaster => format!("{:.2}× as fast, {megabytes} MB", 1.0 / time),
            Self::TimesTheTime => format!("{time:.2}× the time"),
            Self::SecondsMore => format!("{:+.2} s, {megabytes} MB", ours.seconds - theirs.seconds),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Unit {
    PerSecond(&'static str),
    MillionsPerSecond(&'static str),
    Microseconds,
    Seconds,
}

impl Unit {
    pub fn show(self, sample: Sample) -> String {
        match self {
            Self::PerSecond(things) => format!("{:.0} {things}/s", 1.0 / sample.seconds_each()),
            Self::MillionsPerSecond(things) => {
                format!("{:.2} M {things}/s", 1e-6 / sample.seconds_each())
            }
            Self::Microseconds => format!("{:.1} µs", sample.seconds_each() * 1e6),
            Self::Seconds => format!("{:.2} s", sample.seconds),
        }
    }
}

pub fn all(arguments: &Arguments) -> Vec<Row> {
    let mut rows = Vec::new();
    for drawing in [false, true] {
        let starts: [&[u64]; 3] = [SONIC_1_STARTS, &[450, 600], &[500, 620, 740, 860]];
        for (game, starts) in [SONIC_1, SONIC, MINIPLANETS].into_iter().zip(starts) {
            rows.push(arguments.frames(Peer::PicoDrive, game, starts, drawing));
        }
        rows.extend(
            [PSX3D, SURVIVAL, CUBEWAVE, BOW, ASTEROIDS]
                .map(|game| arguments.frames(Peer::PcsxRearmed, game, &[], drawing)),
        );
    }
    for fires in [true, false] {
        rows.extend([Cpu::Mips, Cpu::M68000].map(|cpu| arguments.watched_loop(cpu, fires)));
    }
    rows.extend([arguments.ee_loop(), arguments.calls(), arguments.snapshots(PSX3D)]);
    rows.extend([SONIC, PSX3D].map(|game| arguments.idle_hooks(game)));
    rows.push(arguments.piped());
    rows.push(arguments.compare("a Rust port", TubeRun::RustPort));
    rows.push(arguments.compare("a piped port", TubeRun::PipedPort));
    // The player's position, and a word near the top of the stack.
    rows.extend([arguments.why(SONIC, 0xFF_B010), arguments.why(PSX3D, 0x801F_FE80)]);
    rows
}

fn given(path: &Option<PathBuf>, flag: &str) -> Need {
    path.clone().ok_or_else(|| format!("`{flag}`"))
}

impl Arguments {
    fn scaled(&self, count: u64) -> u64 {
        ((count as f64 * self.scale) as u64).max(1)
    }

    fn core_and_game(&self, peer: Peer, sha1: &str) -> Result<(PathBuf, PathBuf), String> {
        let core = match peer {
            Peer::PicoDrive => given(&self.picodrive, "--picodrive"),
            Peer::PcsxRearmed => given(&self.pcsx_rearmed, "--pcsx-rearmed"),
        };
        Ok((core?, game(sha1)?))
    }

    fn frames(&self, peer: Peer, (name, sha1): (&str, &str), starts: &[u64], drawing: bool) -> Row {
        let player = || Player { starts: starts.to_vec() };
        let frames = self.scaled(if drawing { 4000 } else { 8000 });
        Row {
            name: format!("{name}, {}", if drawing { "drawing every frame" } else { "headless" }),
            unit: Unit::PerSecond("frames"),
            ours: game(sha1).map(|game| Work::Frames { game, player: player(), frames, drawing }),
            beside: peer.name(),
            theirs: self.core_and_game(peer, sha1).map(|(core, game)| Work::CoreFrames {
                peer,
                core,
                game,
                player: player(),
                frames,
                drawing,
            }),
            ratio: Ratio::TimesFaster,
        }
    }

    fn watched_loop(&self, cpu: Cpu, fires: bool) -> Row {
        let passes = self.scaled(100);
        Row {
            name: format!(
                "{} loop, write watch that {}",
                cpu.name(),
                if fires { "fires on every store" } else { "never fires" }
            ),
            unit: Unit::MillionsPerSecond("instructions"),
            ours: Ok(Work::WatchedLoop { cpu, passes, fires }),
            beside: "Unicorn",
            theirs: given(&self.unicorn, "--unicorn").map(|library| Work::UnicornLoop {
                library,
                cpu,
                passes,
                fires,
            }),
            ratio: Ratio::TimesFaster,
        }
    }

    fn ee_loop(&self) -> Row {
        let side = |program| Work::EeLoop { program, rounds: self.scaled(50_000_000) };
        Row {
            name: "Emotion Engine integer loop".into(),
            unit: Unit::MillionsPerSecond("instructions"),
            ours: Ok(side(SAMEFRAME.into())),
            beside: "an older sameframe",
            theirs: given(&self.older_sameframe, "--older-sameframe").map(side),
            ratio: Ratio::TimesFaster,
        }
    }

    fn calls(&self) -> Row {
        let calls = self.scaled(500_000);
        Row {
            name: "Isolated calls of a 50-instruction function".into(),
            unit: Unit::MillionsPerSecond("calls"),
            ours: Ok(Work::Calls { calls }),
            beside: "Unicorn",
            theirs: given(&self.unicorn, "--unicorn")
                .map(|library| Work::UnicornCalls { library, calls }),
            ratio: Ratio::TimesFaster,
        }
    }

    fn snapshots(&self, (name, sha1): (&str, &str)) -> Row {
        let frames = self.scaled(300);
        Row {
            name: format!("{name}, snapshot and restore after a frame"),
            unit: Unit::Microseconds,
            ours: game(sha1).map(|game| Work::Snapshots { game, frames }),
            beside: Peer::PcsxRearmed.name(),
            theirs: self
                .core_and_game(Peer::PcsxRearmed, sha1)
                .map(|(core, game)| Work::CoreSnapshots { core, game, frames }),
            ratio: Ratio::TimesFaster,
        }
    }

    fn piped(&self) -> Row {
        let (ticks, player) = (self.scaled(20_000), || Player { starts: SONIC_1_STARTS.to_vec() });
        let side = |compares| {
            game(SONIC_1.1).map(|game| Work::Piped { game, player: player(), ticks, compares })
        };
        Row {
            name: "`compare` of Sonic 1 with a piped C port".into(),
            unit: Unit::PerSecond("ticks"),
            ours: side(true),
            beside: "`run`",
            theirs: side(false),
            ratio: Ratio::TimesTheTime,
        }
    }

    fn compare(&self, port: &str, run: TubeRun) -> Row {
        let ticks = self.scaled(30_000);
        Row {
            name: format!("`compare` of the tube sample with {port}"),
            unit: Unit::PerSecond("ticks"),
            ours: Ok(Work::Tube { run, ticks }),
            beside: "`run`",
            theirs: Ok(Work::Tube { run: TubeRun::Alone, ticks }),
            ratio: Ratio::TimesTheTime,
        }
    }

    fn why(&self, (name, sha1): (&str, &str), at: u32) -> Row {
        let ticks = self.scaled(100_000);
        let side = |asks| game(sha1).map(|game| Work::Why { game, at, ticks, asks });
        Row {
            name: format!("{name}, `why` at tick {ticks}"),
            unit: Unit::Seconds,
            ours: side(true),
            beside: "`run`",
            theirs: side(false),
            ratio: Ratio::SecondsMore,
        }
    }

    fn idle_hooks(&self, (name, sha1): (&str, &str)) -> Row {
        let side = |hooked| {
            // Not scaled: loading a level clears RAM, and leaves nowhere for a watch to be idle.
            game(sha1).map(|game| Work::IdleHooks { game, frames: 600, hooked })
        };
        Row {
            name: format!("{name}, 100 hooks and watches that never fire"),
            unit: Unit::PerSecond("frames"),
            ours: side(true),
            beside: "no hooks",
            theirs: side(false),
            ratio: Ratio::TimesTheTime,
        }
    }
}
