//! Playing a retimed movie's cues, which make a frame end where it did for the recorder.

use std::sync::Arc;

use sameframe_formats::{Cue, Milestone};
use sameframe_machine::{Address, Emulator, Region};
use serde::{Deserialize, Serialize};

use crate::timeline::Change;
use crate::{Breakpoints, Observer, Oracle, Result, Tooling};

/// A frame waits this long for its milestone, and then ends without it.
const MAX_HOLD_SECONDS: u64 = 5;

/// A wait for an instruction to come up a number of times.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Countdown {
    address: Address,
    left: u32,
    #[serde(skip)]
    trap: std::sync::OnceLock<Arc<Breakpoints>>,
}

impl Countdown {
    pub fn to(Milestone { address, count }: Milestone) -> Self {
        Self { address, left: count, trap: Default::default() }
    }

    pub fn breakpoints(&self) -> &Arc<Breakpoints> {
        self.trap.get_or_init(|| {
            Arc::new(Breakpoints { traps: vec![self.address], ..Breakpoints::default() })
        })
    }

    /// Counts an arrival at the canonical address `at`, and says whether it is the awaited one.
    pub fn arrive(&mut self, at: Address) -> bool {
        self.left = self.left.saturating_sub((at == self.address).into());
        self.left == 0
    }
}

/// Carries out one frame's cue.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CuePlayer {
    awaited: Option<Countdown>,
    ends_frame: bool,
}

impl CuePlayer {
    /// To be called as a frame begins.
    pub fn begin(oracle: &mut Oracle, cue: Option<Cue>) -> Result<Self> {
        let (milestone, ends_frame) = match cue {
            None => return Ok(Self::default()),
            Some(Cue::Stall) => return stall_through_vsync(oracle).map(|()| Self::default()),
            Some(Cue::Lag(milestone)) => (milestone, true),
            Some(Cue::Done(milestone)) => (milestone, false),
        };
        oracle.hold_vsync(MAX_HOLD_SECONDS * oracle.machine().info().cycles_per_second)?;
        Ok(Self { awaited: Some(Countdown::to(milestone)), ends_frame })
    }

    /// Once the frame has ended, this means that the game went another way.
    pub fn is_waiting(&self) -> bool {
        self.awaited.is_some()
    }

    /// The time that a frame is given after a [`Cue::Done`]: about a thirtieth of it.
    pub fn margin(emulator: &dyn Emulator) -> u64 {
        emulator.info().cycles_per_second / 2000
    }

    /// At least the time from a VSync to its interrupt.
    pub fn interrupt_delay(emulator: &dyn Emulator) -> u64 {
        emulator.info().cycles_per_second / 50_000
    }
}

/// The CPU takes its next step, and then none until the next VSync's interrupt is due.
///
/// The drive is given no time meanwhile. A later cue can wait for one that is behind the recorder's,
/// but nothing can take back an answer that came too soon.
fn stall_through_vsync(oracle: &mut Oracle) -> Result<()> {
    oracle.change(Change::HurryVSync)?;
    let machine = oracle.machine();
    let wait = machine.next_vsync().map_or(0, |vsync| vsync.saturating_sub(machine.now()));
    oracle.stall(wait + CuePlayer::interrupt_delay(machine))
}

impl Observer for CuePlayer {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        self.awaited.iter().for_each(|countdown| plant(countdown.breakpoints()));
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        if self.awaited.take_if(|countdown| countdown.arrive(at)).is_none() {
            Ok(())
        } else if self.ends_frame {
            oracle.hold_vsync(0)?;
            stall_through_vsync(oracle)
        } else {
            oracle.hold_vsync(Self::margin(oracle.machine()))
        }
    }
}

/// The RAM that a libretro core calls the system's.
pub fn main_ram(emulator: &dyn Emulator) -> Option<Region> {
    emulator.regions().into_iter().find(|region| region.name.eq_ignore_ascii_case("ram"))
}

/// A checkpoint's hash: of main RAM, with zeros in place of the `ignored` addresses and lengths.
pub fn checkpoint_hash(
    emulator: &dyn Emulator,
    ignored: impl Iterator<Item = (Address, u32)>,
) -> Option<u32> {
    let ram = main_ram(emulator)?;
    let mut bytes = vec![0; ram.length as usize];
    emulator.peek(ram.start, &mut bytes).ok()?;
    for (address, length) in ignored {
        let start = address.wrapping_sub(ram.start) as usize;
        bytes.get_mut(start..start.saturating_add(length as usize))?.fill(0);
    }
    Some(xxhash_rust::xxh3::xxh3_64(&bytes) as u32)
}
