//! One side of one row, as it is handed to the process that measures it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::commands::TubeRun;
use crate::cores::Peer;
use crate::guest::Cpu;
use crate::player::Player;
use crate::{Result, commands, cores, ee_loop, ours, piped, unicorn, usage};

#[derive(Clone, Serialize, Deserialize)]
pub enum Work {
    Frames {
        game: PathBuf,
        player: Player,
        frames: u64,
        drawing: bool,
    },
    IdleHooks {
        game: PathBuf,
        frames: u64,
        hooked: bool,
    },
    CoreFrames {
        peer: Peer,
        core: PathBuf,
        game: PathBuf,
        player: Player,
        frames: u64,
        drawing: bool,
    },
    /// `fires` says whether the watch is on the word that the loop stores to, or on one that it never touches.
    WatchedLoop {
        cpu: Cpu,
        passes: u64,
        fires: bool,
    },
    UnicornLoop {
        library: PathBuf,
        cpu: Cpu,
        passes: u64,
        fires: bool,
    },
    EeLoop {
        program: PathBuf,
        rounds: u64,
    },
    Calls {
        calls: u64,
    },
    UnicornCalls {
        library: PathBuf,
        calls: u64,
    },
    Snapshots {
        game: PathBuf,
        frames: u64,
    },
    CoreSnapshots {
        core: PathBuf,
        game: PathBuf,
        frames: u64,
    },
    /// The command `compare` with a C port, or else `run`.
    Piped {
        game: PathBuf,
        player: Player,
        ticks: u64,
        compares: bool,
    },
    Tube {
        run: TubeRun,
        ticks: u64,
    },
    /// The command `why`, or else `run`, with one field at the address `at`.
    Why {
        game: PathBuf,
        at: u32,
        ticks: u64,
        asks: bool,
    },
}

/// What some work cost.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    /// Frames, instructions or calls.
    pub count: u64,
    pub megabytes: u64,
    /// What the guest computed, where both sides must agree on it; otherwise 0.
    pub answer: u64,
}

impl Sample {
    /// Times `work`, which does `count` things and gives the answer.
    pub fn of(count: u64, work: impl FnOnce() -> Result<u64>) -> Result<Self> {
        let start = usage::cpu_seconds();
        let answer = work()?;
        Ok(Self {
            seconds: usage::cpu_seconds() - start,
            count,
            megabytes: usage::peak_megabytes(),
            answer,
        })
    }

    /// Times only `part`, `count` times over, with `between` before each. The parts take microseconds, which is
    /// too short for the kernel's accounts, so this takes the median by the clock, where pre-emption does not show.
    pub fn of_parts<T>(
        count: u64,
        subject: &mut T,
        between: impl Fn(&mut T) -> Result<()>,
        mut part: impl FnMut(&mut T) -> Result<()>,
    ) -> Result<Self> {
        let mut times = Vec::new();
        for _ in 0..count {
            between(subject)?;
            let start = std::time::Instant::now();
            part(subject)?;
            times.push(start.elapsed());
        }
        times.sort();
        Ok(Self {
            seconds: times[times.len() / 2].as_secs_f64(),
            count: 1,
            megabytes: usage::peak_megabytes(),
            answer: 0,
        })
    }

    pub fn seconds_each(self) -> f64 {
        self.seconds / self.count as f64
    }
}

impl Work {
    pub fn measure(self) -> Result<Sample> {
        match self {
            Self::Frames { game, player, frames, drawing } => {
                ours::frames(&game, &player, frames, drawing)
            }
            Self::IdleHooks { game, frames, hooked } => ours::idle_hooks(&game, frames, hooked),
            Self::CoreFrames { peer, core, game, player, frames, drawing } => {
                cores::frames(peer, &core, &game, &player, frames, drawing)
            }
            Self::WatchedLoop { cpu, passes, fires } => ours::watched_loop(cpu, passes, fires),
            Self::UnicornLoop { library, cpu, passes, fires } => {
                unicorn::watched_loop(&library, cpu, passes, fires)
            }
            Self::EeLoop { program, rounds } => ee_loop::measure(&program, rounds),
            Self::Calls { calls } => ours::calls(calls),
            Self::UnicornCalls { library, calls } => unicorn::calls(&library, calls),
            Self::Snapshots { game, frames } => ours::snapshots(&game, frames),
            Self::CoreSnapshots { core, game, frames } => cores::snapshots(&core, &game, frames),
            Self::Piped { game, player, ticks, compares } => {
                piped::measure(&game, &player, ticks, compares)
            }
            Self::Tube { run, ticks } => commands::tube(run, ticks),
            Self::Why { game, at, ticks, asks } => commands::why(&game, at, ticks, asks),
        }
    }
}
