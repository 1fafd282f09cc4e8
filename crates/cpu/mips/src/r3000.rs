//! The R3000A, one instruction at a time: the reference that faster engines are checked against.
//!
//! Source: the "CPU Specifications" page of psx-spx. Modelled: load and branch delays, exceptions,
//! the instruction [`cache`], the GTE, breakpoints and [`timing`]. Left out: user-mode address checks.

mod breakpoints;
mod bus;
pub mod cache;
mod cop0;
mod coprocessors;
mod execute;
mod load_store;
pub mod timing;
pub mod vectors;

pub use bus::{Bus, Transfer};
pub use cache::InstructionCache;
pub use cop0::{Cop0, Exception};
use timing::cycles;

use sameframe_math::gte::Gte;
use serde::{Deserialize, Serialize};

/// Where the processor starts after a reset.
pub const RESET_VECTOR: u32 = 0xBFC0_0000;

/// What the previous instruction makes of the one at `pc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Slot {
    /// It was not a branch.
    #[default]
    None = 0,
    /// It was a branch that was not taken.
    NotTaken = 1,
    /// It was a taken branch or a jump.
    Jump = 2,
    /// It was a taken branch or a jump that links.
    Call = 3,
    /// It was `jr ra`.
    Return = 4,
}

impl Slot {
    /// Whether execution goes on at the branch target after this slot.
    pub fn is_taken(self) -> bool {
        self as u8 >= Slot::Jump as u8
    }
}

/// The whole state of the processor.
///
/// `branch_target` is zero unless `slot` is taken, and `load_value` is zero unless a load is in flight,
/// so that two processors in the same state compare and hash equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C)]
pub struct Cpu {
    /// The general registers. `regs[0]` is zero between instructions.
    pub regs: [u32; 32],
    /// The remainder, or the upper half of a product.
    pub hi: u32,
    /// The quotient, or the lower half of a product.
    pub lo: u32,
    /// The address of the next instruction to run.
    pub pc: u32,
    /// Where execution goes on after a taken delay slot.
    pub branch_target: u32,
    /// The register that a load in flight will land in, or 0.
    pub load_reg: u32,
    /// The value of that load.
    pub load_value: u32,
    /// Whether the instruction at `pc` is in a delay slot, and of what.
    pub slot: Slot,
    /// The system control coprocessor.
    pub cop0: Cop0,
    /// The geometry coprocessor.
    #[serde(with = "coprocessors::gte_registers")]
    pub gte: Gte,
    /// The first cycle at which `hi` and `lo` can be read.
    #[serde(default)]
    pub product_ready: u64,
    /// The first cycle at which the GTE can be read, or be given a command.
    #[serde(default)]
    pub gte_ready: u64,
}

impl Default for Cpu {
    /// The processor just after a reset.
    fn default() -> Self {
        Cpu {
            regs: [0; 32],
            hi: 0,
            lo: 0,
            pc: RESET_VECTOR,
            branch_target: 0,
            load_reg: 0,
            load_value: 0,
            slot: Slot::None,
            cop0: Cop0 { sr: Cop0::BOOT_VECTORS, ..Cop0::default() },
            gte: Gte::default(),
            product_ready: 0,
            gte_ready: 0,
        }
    }
}

/// One instruction word, with its fields by the manual's names.
#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn opcode(self) -> u32 {
        self.0 >> 26
    }
    fn rs(self) -> usize {
        (self.0 >> 21 & 31) as usize
    }
    fn rt(self) -> usize {
        (self.0 >> 16 & 31) as usize
    }
    fn rd(self) -> usize {
        (self.0 >> 11 & 31) as usize
    }
    fn shift(self) -> u32 {
        self.0 >> 6 & 31
    }
    fn function(self) -> u32 {
        self.0 & 63
    }
    fn immediate(self) -> u32 {
        self.0 & 0xFFFF
    }
    fn signed_immediate(self) -> u32 {
        self.0 as i16 as u32
    }
    fn is_gte_command(self) -> bool {
        self.0 >> 25 == 0x25
    }
}

/// An instruction on its way through the pipeline, with what it read before the load in flight landed.
#[derive(Clone, Copy)]
struct Issued {
    word: Word,
    s: u32,
    t: u32,
    /// The register that the previous instruction's load has just landed in, or 0.
    landed: usize,
    /// Its address, unless it is in a delay slot.
    outside_slot: Option<u32>,
}

/// Holds the instruction that has just been counted until it may start.
#[inline(always)]
fn wait_until<B: Bus>(bus: &mut B, ready: u64) {
    let start = started(bus);
    if start < ready {
        bus.spend((ready - start) as u32);
    }
}

/// The cycle at which the instruction that has just been counted starts.
#[inline(always)]
fn started<B: Bus>(bus: &B) -> u64 {
    bus.clock().saturating_sub(1)
}

impl Cpu {
    /// Runs the instruction at `pc`, or enters the exception that it raises.
    #[inline(always)]
    pub fn step<B: Bus>(&mut self, bus: &mut B) {
        let (address, slot, target) = (self.pc, self.slot, self.branch_target);
        let fetched = if address & 3 == 0 { bus.fetch(address) } else { None };
        let Some(word) = fetched else { return self.fail_fetch(bus) };
        bus.spend(cycles(address));

        let word = Word(word);
        let (s, t) = (self.regs[word.rs()], self.regs[word.rt()]);
        let outside_slot = (slot == Slot::None).then_some(address);
        let issued = Issued { word, s, t, landed: self.land_load(), outside_slot };
        self.pc = address.wrapping_add(4);
        if slot != Slot::None {
            if slot.is_taken() {
                self.pc = target;
            }
            (self.slot, self.branch_target) = (Slot::None, 0);
        }

        let outcome = self.execute(bus, issued);
        self.regs[0] = 0;
        if let Err(exception) = outcome {
            (self.pc, self.slot, self.branch_target) = (address, slot, target);
            self.fail(bus, exception, issued);
        } else if slot.is_taken() {
            let transfer =
                Transfer { from: address.wrapping_sub(4), to: target, sp: self.regs[29] };
            match slot {
                Slot::Call => bus.called(transfer),
                Slot::Return => bus.returned(transfer),
                _ => bus.jumped(transfer),
            }
        }
    }

    /// Whether an interrupt may come before `next`, the instruction at `pc`.
    ///
    /// One waits for a delay slot, so that no branch runs twice, and for a GTE command, which the
    /// chip would finish and a handler would then have to skip. A program cannot tell either from
    /// an interrupt that came a moment later.
    pub fn is_interruptible(&self, next: Option<u32>) -> bool {
        self.slot == Slot::None && !next.is_some_and(|word| Word(word).is_gte_command())
    }

    /// Enters the handler of an interrupt that [`Cop0::wants_interrupt`] has announced.
    pub fn take_interrupt<B: Bus>(&mut self, bus: &mut B) {
        bus.spend(1);
        self.enter_exception(bus, Exception::Interrupt, 0);
    }

    /// Continues at `address` with an empty pipeline: the load in flight lands and a branch is forgotten.
    pub fn jump(&mut self, address: u32) {
        self.land_load();
        (self.pc, self.slot, self.branch_target) = (address, Slot::None, 0);
    }

    #[inline(always)]
    fn land_load(&mut self) -> usize {
        let register = self.load_reg as usize & 31;
        if register != 0 {
            self.regs[register] = self.load_value;
            (self.load_reg, self.load_value) = (0, 0);
        }
        register
    }

    /// Puts `value` in flight for `rt`. An earlier load of the same register never lands.
    #[inline(always)]
    fn start_load(&mut self, issued: Issued, value: u32) {
        let register = issued.word.rt();
        if register != 0 {
            if register == issued.landed {
                self.regs[register] = issued.t;
            }
            (self.load_reg, self.load_value) = (register as u32, value);
        }
    }

    #[cold]
    fn fail_fetch<B: Bus>(&mut self, bus: &mut B) {
        let aligned = self.pc & 3 == 0;
        let exception =
            if aligned { Exception::FetchBusError } else { Exception::LoadAddress(self.pc) };
        bus.spend(1);
        if !bus.withhold_exception(exception, 1) {
            self.enter_exception(bus, exception, 0);
        }
    }

    #[cold]
    fn fail<B: Bus>(&mut self, bus: &mut B, exception: Exception, issued: Issued) {
        let Issued { word, s, t, landed, .. } = issued;
        if !bus.withhold_exception(exception, cycles(self.pc)) {
            self.enter_exception(bus, exception, word.opcode() & 3);
        } else if landed != 0 && (landed == word.rs() || landed == word.rt()) {
            // The instruction must meet the same operands if it is tried again.
            (self.load_reg, self.load_value) = (landed as u32, self.regs[landed]);
            self.regs[landed] = if landed == word.rs() { s } else { t };
        }
    }

    #[cold]
    fn enter_exception<B: Bus>(&mut self, bus: &mut B, exception: Exception, coprocessor: u32) {
        let from = self.pc;
        let to = self.cop0.enter(exception, coprocessor, from, self.slot, self.branch_target);
        self.jump(to);
        bus.entered_exception(exception, Transfer { from, to, sp: self.regs[29] });
    }
}
