//! Exception processing: reset, interrupts, traps, tracing and address errors.
//!
//! An address error's frame has the right shape, address and access kind. The program counter in it
//! and the registers that the instruction had half updated can differ from the chip's, whose
//! values depend on where its microcode stood.

use super::{ADDRESS_MASK, Aborted, Core, Outcome};
use crate::bus::{AddressError, Bus, Purpose, Transfer, WordOrder};
use crate::cpu::{Cpu, SP, Status};

const ADDRESS_ERROR: u8 = 3;
const ILLEGAL_INSTRUCTION: u8 = 4;
pub(super) const ZERO_DIVIDE: u8 = 5;
pub(super) const CHK: u8 = 6;
pub(super) const TRAPV: u8 = 7;
const PRIVILEGE_VIOLATION: u8 = 8;
const TRACE: u8 = 9;
const LINE_A: u8 = 10;
const LINE_F: u8 = 11;
const AUTOVECTOR_0: u8 = 24;
pub(super) const TRAP_0: u8 = 32;

impl<B: Bus> Core<'_, B> {
    /// Switches to supervisor mode without tracing, and gives the status register as it was.
    fn enter_supervisor(&mut self) -> u16 {
        let sr = self.cpu.sr();
        self.cpu.set_sr(sr & 0x7FFF | 0x2000);
        self.cpu.status = Status::Running;
        sr
    }

    /// Writes a word `offset` bytes below the stack pointer.
    fn stack_word(&mut self, offset: u32, value: u32) -> Outcome {
        self.write::<2>(self.cpu.registers[SP].wrapping_sub(offset), value, WordOrder::HighFirst)
    }

    /// Pushes three words in the chip's order: the long's low half, the word, the long's high half.
    fn stack_frame(&mut self, word: u16, long: u32, between: impl FnOnce(&mut Self)) -> Outcome {
        self.stack_word(2, long)?;
        between(self);
        self.stack_word(6, word.into())?;
        self.stack_word(4, long >> 16)?;
        self.cpu.registers[SP] = self.cpu.registers[SP].wrapping_sub(6);
        Ok(())
    }

    fn enter_handler(&mut self, vector: u8, from: u32, returns_to: u32) -> Outcome {
        let to = self.read::<4>(u32::from(vector) * 4)?;
        if vector == ADDRESS_ERROR && to & 1 != 0 {
            return Err(self.halt());
        }
        self.begin_jump(to)?;
        self.idle(2);
        self.refill();
        self.announce(Transfer::Exception {
            vector,
            from,
            to,
            returns_to,
            sp: self.cpu.registers[SP],
        });
        Ok(())
    }

    fn halt(&mut self) -> Aborted {
        self.cpu.status = Status::Halted;
        Aborted
    }
}

/// Takes an exception with the ordinary six-byte frame.
#[inline(never)]
pub(super) fn take<B: Bus>(mut core: Core<B>, vector: u8, from: u32, returns_to: u32) -> Outcome {
    let sr = core.enter_supervisor();
    core.stack_frame(sr, returns_to, |_| {})?;
    core.enter_handler(vector, from, returns_to)
}

/// Takes an exception that returns to the next instruction.
pub(super) fn trap_after<B: Bus>(core: Core<B>, vector: u8) -> Outcome {
    let (from, returns_to) = (core.cpu.last_pc, core.cpu.pc.wrapping_add(2));
    take(core, vector, from, returns_to)
}

/// Takes an exception in place of an instruction, which is therefore not traced.
#[cold]
fn refuse<B: Bus>(mut core: Core<B>, vector: u8) -> Outcome {
    let pc = core.cpu.pc;
    core.cpu.trace_pending = false;
    core.idle(4);
    take(core, vector, pc, pc)?;
    Err(Aborted)
}

pub(super) fn illegal<B: Bus>(core: Core<B>, opcode: u16) -> Outcome {
    let vector = match opcode >> 12 {
        0xA => LINE_A,
        0xF => LINE_F,
        _ => ILLEGAL_INSTRUCTION,
    };
    refuse(core, vector)
}

#[inline(always)]
pub(super) fn require_supervisor<B: Bus>(core: &mut Core<B>) -> Outcome {
    if core.cpu.supervisor { Ok(()) } else { refuse(core.reborrow(), PRIVILEGE_VIOLATION) }
}

pub(crate) fn trace<B: Bus>(core: Core<B>) {
    _ = refuse(core, TRACE);
}

pub(crate) fn interrupt<B: Bus>(mut core: Core<B>, level: u8) {
    let pc = core.cpu.pc;
    let sr = core.enter_supervisor();
    core.cpu.interrupt_mask = level;
    core.idle(6);
    let acknowledge = |core: &mut Core<B>| {
        core.bus.acknowledge_interrupt(&mut core.cpu.clock, level);
        core.idle(8);
    };
    if core.stack_frame(sr, pc, acknowledge).is_ok() {
        _ = core.enter_handler(AUTOVECTOR_0 + level, pc, pc);
    }
}

#[cold]
#[inline(never)]
pub(super) fn address_error<B: Bus>(mut core: Core<B>, address: u32, purpose: Purpose) -> Aborted {
    let from = core.cpu.last_pc;
    core.bus.address_error(&mut core.cpu.clock, AddressError { pc: from, address, purpose });
    core.cpu.trace_pending = false;
    let opcode = core.cpu.running_opcode;
    let function_code =
        u16::from(core.cpu.supervisor) << 2 | if purpose == Purpose::Fetch { 2 } else { 1 };
    let access = opcode & 0xFFE0 | u16::from(purpose != Purpose::Write) << 4 | function_code;
    let returns_to = core.cpu.pc.wrapping_add(2);
    let sr = core.enter_supervisor();
    core.idle(12);
    if core.cpu.registers[SP] & 1 != 0 {
        return core.halt();
    }
    let mut enter = || {
        core.stack_frame(sr, returns_to, |_| {})?;
        core.stack_word(2, opcode.into())?;
        core.cpu.registers[SP] = core.cpu.registers[SP].wrapping_sub(2);
        core.stack_frame(access, address, |_| {})?;
        core.enter_handler(ADDRESS_ERROR, from, returns_to)
    };
    enter().err().unwrap_or(Aborted)
}

pub(crate) fn reset<B: Bus>(cpu: &mut Cpu, bus: &mut B) {
    let mut core = Core { cpu, bus };
    core.enter_supervisor();
    core.cpu.interrupt_mask = 7;
    core.cpu.trace_pending = false;
    core.idle(16);
    let mut vector =
        |address: u32| u32::from(core.fetch(address)) << 16 | u32::from(core.fetch(address + 2));
    let (sp, pc) = (vector(0), vector(4));
    core.cpu.registers[SP] = sp;
    if pc & 1 != 0 || core.jump(pc).is_err() {
        core.cpu.pc = pc & ADDRESS_MASK;
        core.halt();
    }
}
