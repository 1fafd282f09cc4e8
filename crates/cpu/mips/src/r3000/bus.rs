//! All that the processor knows of the machine around it.

use super::Exception;

/// A change in the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The branch or jump, or the instruction that an exception stopped.
    pub from: u32,
    /// The next instruction to run.
    pub to: u32,
    /// The stack pointer on arrival.
    pub sp: u32,
}

/// Memory, the clock, and whoever follows the flow of control.
///
/// Addresses are virtual. An access is 1 to 4 bytes within one aligned word: LWL, LWR, SWL and SWR
/// touch exactly the bytes that they use. Branches are announced after their delay slot has run.
pub trait Bus {
    /// The instruction at an aligned address, or `None` for a bus error. A miss in the cache is counted here.
    fn fetch(&mut self, address: u32) -> Option<u32>;

    /// The instruction that memory holds at an aligned address, whatever the cache does.
    fn peek_code(&self, _address: u32) -> Option<u32> {
        None
    }

    /// Reads `size` bytes, zero-extended, or `None` for a bus error.
    fn load(&mut self, address: u32, size: u32) -> Option<u32>;

    /// Writes the low `size` bytes of `value`, or returns `None` for a bus error.
    /// The other bytes of the register come along, as some ports latch them.
    fn store(&mut self, address: u32, size: u32, value: u32) -> Option<()>;

    /// A store was made while the cache was isolated.
    fn store_isolated(&mut self, _address: u32) {}

    /// The least that a read here adds to its instruction; 0 for what is inside the processor.
    fn wait_states(&self, _address: u32, _size: u32) -> u32 {
        0
    }

    /// Counts cycles: an instruction's own before it runs, and its waits as they come.
    fn spend(&mut self, _cycles: u32) {}

    /// The cycles counted so far.
    fn clock(&self) -> u64 {
        0
    }

    /// Offers the machine an instruction with a reserved primary opcode.
    /// If it accepts, the instruction does nothing instead of raising an exception.
    fn claim_reserved(&mut self, _word: u32) -> bool {
        false
    }

    /// Lets the machine stop at an instruction that raises an exception, instead of entering the
    /// handler. If it does, that instruction is still the next, and it should take back `spent`.
    fn withhold_exception(&mut self, _exception: Exception, _spent: u32) -> bool {
        false
    }

    /// SR or CAUSE was written, so an interrupt may have become due or the cache isolated.
    fn status_changed(&mut self) {}

    /// A branch or jump was taken that is neither a call nor a return.
    fn jumped(&mut self, _transfer: Transfer) {}

    /// A function was called. It returns to `from + 8`.
    fn called(&mut self, _transfer: Transfer) {}

    /// `jr ra` ran.
    fn returned(&mut self, _transfer: Transfer) {}

    /// An exception or interrupt was taken.
    fn entered_exception(&mut self, _exception: Exception, _transfer: Transfer) {}

    /// RFE ran.
    fn left_exception(&mut self) {}
}
