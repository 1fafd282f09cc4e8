//! What the 68000 sees of the machine around it: memory, interrupt lines and a shared clock.

use serde::{Deserialize, Serialize};

/// CPU clocks that a bus cycle takes without wait states.
pub const BUS_CYCLE: u64 = 4;

/// The CPU's clock, lent to the bus during each access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Clock {
    /// CPU clocks since power-on. During an access it is the start of that bus cycle: the bus adds
    /// only its wait states, and the CPU adds [`BUS_CYCLE`] afterwards.
    pub now: u64,
    /// Where the running slice ends. Zero between slices, so the state never shows how a run was cut.
    #[serde(skip)]
    pub(crate) until: u64,
}

impl Clock {
    /// Makes `Cpu::run` return once the current instruction is complete. The bus must call this
    /// when an access changes its interrupt level or brings an event forward.
    #[inline(always)]
    pub fn end_slice(&mut self) {
        self.until = 0;
    }
}

/// Which half of a long word is written first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordOrder {
    /// The word at the lower address goes first.
    HighFirst,
    /// The word at the higher address goes first: predecrement moves and read-modify-write.
    LowFirst,
}

/// A word or long access to an odd address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressError {
    /// The instruction that made the access.
    pub pc: u32,
    /// The odd address, with all 32 bits.
    pub address: u32,
    /// What the access was for.
    pub purpose: Purpose,
}

/// Why the CPU ran a bus cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To fill the prefetch queue.
    Fetch,
    /// To read an operand.
    Read,
    /// To write a result.
    Write,
}

/// A change of routine. `from` is the instruction's address; `sp` is the address of the return
/// address (or exception frame) that was pushed or popped, so a return matches its call's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// `BSR` or `JSR`.
    Call { from: u32, to: u32, returns_to: u32, sp: u32 },
    /// `RTS` or `RTR`.
    Return { from: u32, to: u32, sp: u32 },
    /// Any exception. Interrupts have vectors 25 to 31, and `from` is the instruction put off.
    Exception { vector: u8, from: u32, to: u32, returns_to: u32, sp: u32 },
    /// `RTE`.
    ReturnFromException { from: u32, to: u32, sp: u32 },
}

/// The machine around a 68000. Addresses have 24 bits, and those of words are even.
///
/// The memory methods are inlined into several hundred handlers: keep their common path to a few
/// instructions, and put the rest behind one `#[inline(never)]` call.
pub trait Bus {
    /// Reads a word into the prefetch queue. This is not a data read.
    fn fetch(&mut self, clock: &mut Clock, address: u32) -> u16;
    /// Reads a byte of data.
    fn read_byte(&mut self, clock: &mut Clock, address: u32) -> u8;
    /// Reads a word of data.
    fn read_word(&mut self, clock: &mut Clock, address: u32) -> u16;
    /// Writes a byte.
    fn write_byte(&mut self, clock: &mut Clock, address: u32, value: u8);
    /// Writes a word.
    fn write_word(&mut self, clock: &mut Clock, address: u32, value: u16);

    /// Reads two words. An override must also add the [`BUS_CYCLE`] between them.
    #[inline(always)]
    fn read_long(&mut self, clock: &mut Clock, address: u32) -> u32 {
        let high = self.read_word(clock, address);
        clock.now += BUS_CYCLE;
        u32::from(high) << 16 | u32::from(self.read_word(clock, (address + 2) & 0xFF_FFFF))
    }

    /// Writes two words. An override must also add the [`BUS_CYCLE`] between them.
    #[inline(always)]
    fn write_long(&mut self, clock: &mut Clock, address: u32, value: u32, order: WordOrder) {
        let high = (address, (value >> 16) as u16);
        let low = ((address + 2) & 0xFF_FFFF, value as u16);
        let (first, second) = if order == WordOrder::HighFirst { (high, low) } else { (low, high) };
        self.write_word(clock, first.0, first.1);
        clock.now += BUS_CYCLE;
        self.write_word(clock, second.0, second.1);
    }

    /// The write half of `TAS`'s indivisible cycle, which some machines drop.
    fn write_back_tas(&mut self, clock: &mut Clock, address: u32, value: u8) {
        self.write_byte(clock, address, value);
    }

    /// The level on the interrupt lines, 0 to 7. Sampled as each slice or step begins.
    fn interrupt_level(&self) -> u8 {
        0
    }

    /// The acknowledge cycle of an autovectored interrupt. The CPU charges 44 clocks for the whole
    /// exception; the bus adds any wait for the E clock.
    fn acknowledge_interrupt(&mut self, _clock: &mut Clock, _level: u8) {}

    /// The `RESET` instruction pulsed the reset line.
    fn reset_devices(&mut self, _clock: &mut Clock) {}

    /// Whether `Cpu::run` must stop before the instruction at `pc` (all 32 bits). Asked before
    /// every instruction, so the usual answer should cost one table look-up.
    #[inline(always)]
    fn stops_at(&self, _pc: u32) -> bool {
        false
    }

    /// The CPU entered or left a routine.
    #[inline(always)]
    fn transferred(&mut self, _clock: &mut Clock, _transfer: Transfer) {}

    /// A `Bcc` or `BRA` at `from` went back to `to`, which is how a wait loop shows itself.
    #[inline(always)]
    fn branched_back(&mut self, _clock: &mut Clock, _from: u32, _to: u32) {}

    /// The CPU is about to take an address error exception.
    fn address_error(&mut self, _clock: &mut Clock, _error: AddressError) {}
}
