//! The contract between a console and the tools.

use crate::isa::{Isa, RegisterId};
use crate::{
    Access, Address, CallStack, DeviceEvent, Devices, Drawing, Emulator, Moment, Pace, Snapshot,
    StateError, Unmapped, Watch,
};

/// Why [`Machine::run`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The limit was reached, [`Emulator::vsyncs`] grew, or the last step left something in
    /// [`Machine::accesses`], [`Machine::device_events`] or [`Machine::drawing`].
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

/// Battery RAM or a memory card, as its usual file would hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Save {
    /// `sram`, `card1` or `card2`.
    pub name: &'static str,
    pub bytes: Vec<u8>,
}

/// A console that can be debugged. It advances in [`Step`]s, and can stop between any two.
///
/// The state at a [`Moment`] must not depend on where earlier runs stopped, on traps, watches,
/// drawing, peeks, snapshots, hashes or fast paths. Traps, watches, logged devices, the followed
/// pixel, drawing and fast paths are settings: they are not part of a snapshot, and a restore
/// leaves them alone.
pub trait Machine: Emulator {
    /// The main CPU's instruction set.
    fn isa(&self) -> &'static dyn Isa;

    /// Takes steps until [`now`](Self::now) is at least `until`; `now() + 1` is one step.
    ///
    /// It returns early after the step in which [`vsyncs`](Emulator::vsyncs) grows (by one at most) or
    /// a watched byte is accessed, and before an instruction at a trap. The limit is tested
    /// first, and a pending interrupt comes before the trap, so a trap is reported only when its
    /// instruction really is next. With `pass_trap`, the first step ignores traps: that is how
    /// a caller resumes from one.
    fn run(&mut self, until: Moment, pass_trap: bool) -> Stop;

    fn now(&self) -> Moment;

    fn next_step(&self) -> Step;

    /// What the next step is about, for explaining a hang: the interrupts that it takes, or what its
    /// BIOS routine waits for.
    fn awaited(&self) -> Option<String> {
        None
    }

    /// The device or register at an address that is not memory.
    fn port_name(&self, _at: Address) -> Option<&'static str> {
        None
    }

    /// The address of the next instruction.
    fn pc(&self) -> Address;

    /// Goes on from `pc`, dropping any branch under way.
    fn set_pc(&mut self, pc: Address);

    /// A register as the next instruction would read it. `id` indexes [`Isa::registers`].
    fn register(&self, id: RegisterId) -> u128;

    /// The stack pointer's value, which need not be a canonical address.
    #[inline]
    fn stack_pointer(&self) -> Address {
        self.register(self.isa().stack_pointer()) as Address
    }

    /// Sets a register, cancelling any load in flight to it.
    fn set_register(&mut self, id: RegisterId, value: u128);

    /// Stops before the instruction at `at`, through any mirror. Adding twice is adding once.
    fn add_trap(&mut self, at: Address);

    fn remove_trap(&mut self, at: Address);

    /// Replaces the watches. Any region can be watched, through any mirror. Instruction fetch
    /// is not a read.
    fn set_watches(&mut self, watches: &[Watch]);

    /// The watched accesses of the last step of the last run, in order.
    fn accesses(&self) -> &[Access];

    /// Replaces the devices that are logged. A step that reaches one ends the run, as a watch does.
    fn set_logged_devices(&mut self, _devices: Devices) {}

    /// What the last step of the last run told the logged devices, in order.
    fn device_events(&self) -> &[DeviceEvent] {
        &[]
    }

    /// Looks out for whatever draws this column and row of the picture as it is laid out now.
    fn follow_pixel(&mut self, _pixel: Option<(u32, u32)>) {}

    /// What drew the followed pixel: in the last step of the last run if the console has a frame
    /// buffer, and otherwise in the last finished frame, if drawing was on throughout.
    fn drawing(&self) -> Option<&Drawing> {
        None
    }

    /// For stalls and loans. `None` if there is nothing but a CPU.
    fn pace_mut(&mut self) -> Option<&mut Pace> {
        None
    }

    /// Repeats the picture's last line, so that no vertical blank begins in the next `cycles` of
    /// the devices' clock. All else runs on. It replaces an earlier hold, and is part of the state.
    fn hold_vsync(&mut self, _cycles: u64) {}

    /// Skips the rest of the picture, so that the vertical blank is due at once and no time has passed
    /// for the drive. A console with no slow device may do nothing.
    fn hurry_vsync(&mut self) {}

    /// When the next vertical blank begins, unless it is held or the game changes the video mode.
    fn next_vsync(&self) -> Option<Moment> {
        None
    }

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

    /// Costs in proportion to what changed since the last snapshot or restore.
    fn snapshot(&mut self) -> Snapshot;

    /// Accepts snapshots of this machine and of its forks.
    fn restore(&mut self, from: &Snapshot) -> Result<(), StateError>;

    /// How many bytes from `at` on were surely not written between two snapshots of one run. It may say too few.
    fn unwritten_bytes(&self, older: &Snapshot, newer: &Snapshot, at: Address) -> usize;

    /// A second machine in the same state, with no traps or watches and drawing off.
    fn fork(&mut self) -> Box<dyn Machine>;

    /// The whole state, without the game's own bytes. The caller adds a header and a checksum.
    fn save_state(&mut self) -> Vec<u8>;

    fn load_state(&mut self, bytes: &[u8]) -> Result<(), StateError>;

    /// Turns recompiling, idle skipping and other shortcuts on (the default) or off.
    fn set_fast_paths(&mut self, on: bool);

    /// The sector up to which `reader`, a DMA channel or the BIOS, has read the disc, if it reads that.
    fn disc_position(&self, _reader: crate::Source) -> Option<u32> {
        None
    }

    fn saves(&self) -> Vec<Save> {
        Vec::new()
    }
}
