//! The contract between a console and the tools.

use crate::isa::{Isa, RegisterId};
use crate::{
    Access, Address, CallStack, Moment, Notice, Pads, Picture, Snapshot, StateError, Watch,
};

/// The consoles that sameframe models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Console {
    /// Sega's Mega Drive, or Genesis.
    MegaDrive,
    /// Sony's PlayStation.
    PlayStation,
    /// The PlayStation 2's Emotion Engine, without GS or IOP.
    PlayStation2,
    /// Any other, which only a libretro core can run.
    Other {
        /// Whether its CPU stores the most significant byte first.
        big_endian: bool,
    },
}

impl Console {
    /// The name shown to users.
    pub fn name(self) -> &'static str {
        match self {
            Self::MegaDrive => "Mega Drive",
            Self::PlayStation => "PlayStation",
            Self::PlayStation2 => "PlayStation 2",
            Self::Other { .. } => "core's console",
        }
    }

    /// Whether the main CPU stores the most significant byte first.
    pub fn is_big_endian(self) -> bool {
        matches!(self, Self::MegaDrive | Self::Other { big_endian: true })
    }
}

/// Facts about a machine that never change while it runs.
#[derive(Clone, Copy, Debug)]
pub struct MachineInfo {
    pub console: Console,
    /// [`Moment`]s in one emulated second.
    pub cycles_per_second: u64,
    /// 60 or 50, rounded; 0 on a machine with no video.
    pub vsyncs_per_second: u32,
    /// Raised when the timing changes. Older states then play on in the new timing.
    pub model_version: u32,
}

/// Why [`Machine::run`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The limit was reached, [`Machine::vsyncs`] grew, or [`Machine::accesses`] is not empty.
    /// Several can hold at once, so the caller looks at each.
    Paused,
    /// The next step is the instruction at a trap. It has not run.
    Trap,
    /// The function started by [`Machine::begin_call`] returned.
    Returned,
    /// The program ended with this status. Running again gives the same stop.
    Exited(i32),
    /// The guest cannot go on. Running again gives the same stop.
    Fault(Box<Fault>),
}

/// Something that the guest did which ends the run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{message} (at {pc:#x})")]
pub struct Fault {
    /// The instruction at fault. After a bad access it has not taken effect, and is still the
    /// next step, so that the tools can trace where its pointer came from.
    pub pc: Address,
    /// The address that a bad access or jump went to.
    pub address: Option<Address>,
    /// What happened, naming the call or hardware concerned, and what to try.
    pub message: String,
}

/// What a machine will do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Run the instruction at [`Machine::pc`].
    Instruction,
    /// Enter an interrupt or trace handler.
    Interrupt,
    /// Let time pass: the CPU is stopped or off the bus.
    Idle,
    /// Run part of the named routine of a replacement BIOS or kernel.
    Bios(&'static str),
}

/// Where a function goes when it returns, and the stack pointer once it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ReturnPoint {
    pub address: Address,
    pub stack_pointer: Address,
}

/// A span of memory that can be peeked, by its canonical address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: &'static str,
    pub start: Address,
    pub length: u32,
    pub kind: RegionKind,
}

impl Region {
    /// Whether the canonical address `at` lies inside.
    pub fn contains(&self, at: Address) -> bool {
        at.wrapping_sub(self.start) < self.length
    }
}

/// Whether the guest can change a [`Region`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Ram,
    Rom,
}

/// Battery RAM or a memory card, as its usual file would hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Save {
    /// `sram`, `card1` or `card2`.
    pub name: &'static str,
    pub bytes: Vec<u8>,
}

/// No memory answers at an address. Device registers count as unmapped for peeks and pokes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no memory at {0:#x}")]
pub struct Unmapped(pub Address);

/// An emulated console. It advances in [`Step`]s, and can stop between any two.
///
/// The state at a [`Moment`] must not depend on where earlier runs stopped, on traps, watches,
/// drawing, peeks, snapshots, hashes or fast paths. Traps, watches, drawing and fast paths are
/// settings: they are not part of a snapshot, and a restore leaves them alone.
pub trait Machine: Send {
    fn info(&self) -> MachineInfo;

    /// The main CPU's instruction set.
    fn isa(&self) -> &'static dyn Isa;

    /// Takes steps until [`now`](Self::now) is at least `until`; `now() + 1` is one step.
    ///
    /// It returns early after the step in which [`vsyncs`](Self::vsyncs) grows (by one at most) or
    /// a watched byte is accessed, and before an instruction at a trap. The limit is tested
    /// first, and a pending interrupt comes before the trap, so a trap is reported only when its
    /// instruction really is next. With `pass_trap`, the first step ignores traps: that is how
    /// a caller resumes from one.
    fn run(&mut self, until: Moment, pass_trap: bool) -> Stop;

    fn now(&self) -> Moment;

    /// Vertical blanks begun since power-on.
    fn vsyncs(&self) -> u64;

    fn next_step(&self) -> Step;

    /// The address of the next instruction.
    fn pc(&self) -> Address;

    /// Goes on from `pc`, dropping any branch under way.
    fn set_pc(&mut self, pc: Address);

    /// A register as the next instruction would read it. `id` indexes [`Isa::registers`].
    fn register(&self, id: RegisterId) -> u128;

    /// Sets a register, cancelling any load in flight to it.
    fn set_register(&mut self, id: RegisterId, value: u128);

    /// The one address, of all that reach the same byte, that users know it by: `0xFFxxxx` for
    /// Mega Drive RAM, `0x80xxxxxx` for PlayStation RAM, `0x0xxxxxxx` for PS2 RAM.
    fn canonical(&self, at: Address) -> Address;

    fn regions(&self) -> Vec<Region>;

    /// Reads memory with no side effects.
    fn peek(&self, at: Address, out: &mut [u8]) -> Result<(), Unmapped>;

    /// Writes memory, ROM included, without firing watches. The change is part of the state.
    fn poke(&mut self, at: Address, bytes: &[u8]) -> Result<(), Unmapped>;

    /// Stops before the instruction at `at`, through any mirror. Adding twice is adding once.
    fn add_trap(&mut self, at: Address);

    fn remove_trap(&mut self, at: Address);

    /// Replaces the watches. Any region can be watched, through any mirror. Instruction fetch
    /// is not a read.
    fn set_watches(&mut self, watches: &[Watch]);

    /// The watched accesses of the last step of the last run, in order.
    fn accesses(&self) -> &[Access];

    /// Part of snapshots and saved states, but not of the hash.
    fn call_stack(&self) -> &CallStack;

    /// Where the function whose first instruction is next will return to.
    fn return_point(&self) -> ReturnPoint;

    /// Returns from the function whose first instruction is next, without running it.
    fn return_now(&mut self);

    /// Puts the CPU's registers aside (as part of the state; calls nest), masks interrupts, and
    /// enters `function` on a fresh stack frame well below the present one, with a return
    /// address that gives [`Stop::Returned`]. `stack_arguments` go where the callee looks for
    /// them: after the return address on the 68000, at `sp` on MIPS (home slots included).
    /// It works at any moment, power-on included, where the stack pointer and `$gp` are those
    /// that the game's header or symbols give.
    fn begin_call(&mut self, function: Address, stack_arguments: &[u8]) -> Result<(), Unmapped>;

    /// Takes back the registers and call stack that the last `begin_call` put aside.
    fn end_call(&mut self);

    /// Holds these buttons from now on. They are part of the state.
    fn set_pads(&mut self, pads: &Pads);

    /// Costs in proportion to what changed since the last snapshot or restore.
    fn snapshot(&mut self) -> Snapshot;

    /// Accepts snapshots of this machine and of its forks.
    fn restore(&mut self, from: &Snapshot) -> Result<(), StateError>;

    /// False only if the byte at `at` was surely not written between two snapshots of one run.
    fn may_have_written(&self, older: &Snapshot, newer: &Snapshot, at: Address) -> bool;

    /// A second machine in the same state, with no traps or watches and drawing off.
    fn fork(&mut self) -> Box<dyn Machine>;

    /// The whole state, without the game's own bytes. The caller adds a header and a checksum.
    fn save_state(&mut self) -> Vec<u8>;

    fn load_state(&mut self, bytes: &[u8]) -> Result<(), StateError>;

    /// A hash of all that the guest can observe, the same on every host.
    fn state_hash(&mut self) -> u64;

    /// Turns recompiling, idle skipping and other shortcuts on (the default) or off.
    fn set_fast_paths(&mut self, on: bool);

    /// Draws every frame as it goes. Off by default.
    fn set_drawing(&mut self, _on: bool) {}

    /// The last finished frame. `None` if that takes drawing to have been on throughout the
    /// frame, and it was not; or if the machine has no video.
    fn picture(&mut self) -> Option<Picture> {
        None
    }

    /// What the guest has printed. Part of snapshots (share it; keep at most 16 MiB).
    fn tty(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Oddities met since the last time this was asked. They are not part of the state.
    fn take_notices(&mut self) -> Vec<Notice>;

    fn saves(&self) -> Vec<Save> {
        Vec::new()
    }
}
