//! Instructions as sequences of bus cycles and idle clocks, in the hardware's order. Their timing
//! falls out of those sequences.
//!
//! Handlers are specialised by const parameters: `S` is a size in bytes, `M` a class of addressing
//! mode (see [`operand`]), and `O` the number of an operation within its family.
//!
//! Left out: bus errors, vectored interrupts and function codes, which no Mega Drive uses.

mod arithmetic;
mod bits;
mod control;
mod exception;
mod movement;
mod multiply;
mod operand;
mod table;

pub(crate) use exception::{interrupt, reset, trace};
pub(crate) use table::handler;

use crate::bus::{BUS_CYCLE, Bus, Purpose, Transfer, WordOrder};
use crate::cpu::{Cpu, SP};

/// The address lines.
pub const ADDRESS_MASK: u32 = 0xFF_FFFF;

/// An exception cut the instruction short. It has been taken by the time this is returned.
pub(crate) struct Aborted;

pub(crate) type Outcome<T = ()> = Result<T, Aborted>;

/// A CPU wired to its bus. Passed by value, it travels in two host registers.
pub(crate) struct Core<'a, B> {
    pub cpu: &'a mut Cpu,
    pub bus: &'a mut B,
}

impl<B: Bus> Core<'_, B> {
    #[inline(always)]
    fn reborrow(&mut self) -> Core<'_, B> {
        Core { cpu: self.cpu, bus: self.bus }
    }

    #[inline(always)]
    fn idle(&mut self, clocks: u32) {
        self.cpu.clock.now += u64::from(clocks);
    }

    #[inline(always)]
    fn fetch(&mut self, address: u32) -> u16 {
        let word = self.bus.fetch(&mut self.cpu.clock, address & (ADDRESS_MASK - 1));
        self.cpu.clock.now += BUS_CYCLE;
        word
    }

    /// Takes the next word from the queue and leaves the gap, as instructions that jump do.
    #[inline(always)]
    fn take_word(&mut self) -> u16 {
        self.cpu.pc = self.cpu.pc.wrapping_add(2);
        self.cpu.next_word
    }

    #[inline(always)]
    fn refill(&mut self) {
        self.cpu.next_word = self.fetch(self.cpu.pc.wrapping_add(2));
    }

    #[inline(always)]
    fn extension(&mut self) -> u16 {
        let word = self.take_word();
        self.refill();
        word
    }

    /// Moves the queue on to the next instruction.
    #[inline(always)]
    fn prefetch(&mut self) {
        self.cpu.opcode = self.extension();
    }

    /// The first of the two fetches that fill the queue from a new address.
    #[inline(always)]
    fn begin_jump(&mut self, target: u32) -> Outcome {
        self.require_even(target, Purpose::Fetch)?;
        self.cpu.opcode = self.fetch(target);
        self.cpu.pc = target;
        Ok(())
    }

    #[inline(always)]
    fn jump(&mut self, target: u32) -> Outcome {
        self.begin_jump(target)?;
        self.refill();
        Ok(())
    }

    #[inline(always)]
    fn require_even(&mut self, address: u32, purpose: Purpose) -> Outcome {
        if address & 1 != 0 {
            return Err(exception::address_error(self.reborrow(), address, purpose));
        }
        Ok(())
    }

    #[inline(always)]
    fn read<const S: u32>(&mut self, address: u32) -> Outcome<u32> {
        if S != 1 {
            self.require_even(address, Purpose::Read)?;
        }
        let (clock, address) = (&mut self.cpu.clock, address & ADDRESS_MASK);
        let value = match S {
            1 => self.bus.read_byte(clock, address).into(),
            2 => self.bus.read_word(clock, address).into(),
            _ => self.bus.read_long(clock, address),
        };
        clock.now += BUS_CYCLE;
        Ok(value)
    }

    #[inline(always)]
    fn write<const S: u32>(&mut self, address: u32, value: u32, order: WordOrder) -> Outcome {
        if S != 1 {
            let first = if S == 4 && order == WordOrder::LowFirst {
                address.wrapping_add(2)
            } else {
                address
            };
            self.require_even(first, Purpose::Write)?;
        }
        let (clock, address) = (&mut self.cpu.clock, address & ADDRESS_MASK);
        match S {
            1 => self.bus.write_byte(clock, address, value as u8),
            2 => self.bus.write_word(clock, address, value as u16),
            _ => self.bus.write_long(clock, address, value, order),
        }
        clock.now += BUS_CYCLE;
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, value: u32) -> Outcome {
        self.cpu.registers[SP] = self.cpu.registers[SP].wrapping_sub(4);
        self.write::<4>(self.cpu.registers[SP], value, WordOrder::HighFirst)
    }

    #[inline(always)]
    fn pop<const S: u32>(&mut self) -> Outcome<u32> {
        let value = self.read::<S>(self.cpu.registers[SP])?;
        self.cpu.registers[SP] = self.cpu.registers[SP].wrapping_add(S);
        Ok(value)
    }

    /// Replaces the low `S` bytes of a register.
    #[inline(always)]
    fn set_register<const S: u32>(&mut self, index: usize, value: u32) {
        let mask = u32::MAX >> (32 - 8 * S);
        let register = &mut self.cpu.registers[index];
        *register = *register & !mask | value & mask;
    }

    #[inline(always)]
    fn announce(&mut self, transfer: Transfer) {
        self.bus.transferred(&mut self.cpu.clock, transfer);
    }
}

/// The register in bits 0 to 2 of an opcode.
#[inline(always)]
fn low_register(opcode: u16) -> usize {
    usize::from(opcode & 7)
}

/// The register in bits 9 to 11 of an opcode.
#[inline(always)]
fn high_register(opcode: u16) -> usize {
    usize::from(opcode >> 9 & 7)
}
