//! The breakpoints of the debug registers (psx-spx, "COP0 - Debug Registers"). Left out: the trace bit.

use super::{Bus, Cpu, Exception, Word};

// Indices into `Cop0::debug`.
const CODE_ADDRESS: usize = 0;
const DATA_ADDRESS: usize = 1;
const CONTROL: usize = 2;
const DATA_MASK: usize = 3;
const CODE_MASK: usize = 4;

const HIT: u32 = 1;
const HIT_CODE: u32 = 1 << 1;
const HIT_DATA: u32 = 1 << 2;
const HIT_READ: u32 = 1 << 3;
const HIT_WRITE: u32 = 1 << 4;
const ENABLED: u32 = 1 << 23;
/// Kernel and user mode, which are not told apart: a console breaks in kernel mode with only the
/// second set (PCSX-Redux's cop0 suite).
const MODES: u32 = 3 << 29;
const ON_CODE: u32 = 1 << 24;
const ON_DATA: u32 = 1 << 25;
const ON_READ: u32 = 1 << 26;
const ON_WRITE: u32 = 1 << 27;
const TRAPS: u32 = 1 << 31;

/// The debug vector lies this far below the general one.
const VECTOR_OFFSET: u32 = 0x40;

impl Cpu {
    /// Whether instructions must be run by [`Cpu::step_with_breakpoints`].
    #[inline]
    pub fn has_breakpoints(&self) -> bool {
        let control = self.cop0.debug[CONTROL];
        control & ENABLED != 0 && control & MODES != 0 && control & (ON_CODE | ON_DATA) != 0
    }

    /// As [`Cpu::step`]. A breakpoint on code comes before its instruction, and one on data after the access.
    pub fn step_with_breakpoints<B: Bus>(&mut self, bus: &mut B) {
        let debug = self.cop0.debug;
        let is_on_code = debug[CONTROL] & ON_CODE != 0
            && (self.pc ^ debug[CODE_ADDRESS]) & debug[CODE_MASK] == 0;
        if is_on_code && self.record_hit(HIT_CODE) {
            bus.spend(1);
            return self.enter_debug_handler(bus);
        }
        let data_hit = bus.peek_code(self.pc & !3).and_then(|word| self.data_hit(Word(word)));
        let (pc, slot, target, status) = (self.pc, self.slot, self.branch_target, self.cop0.sr);
        self.step(bus);
        let has_run = self.pc != pc && self.cop0.sr == status;
        if has_run && data_hit.is_some_and(|hit| self.record_hit(hit)) {
            (self.pc, self.slot, self.branch_target) = (pc, slot, target);
            self.enter_debug_handler(bus);
        }
    }

    fn data_hit(&self, word: Word) -> Option<u32> {
        let debug = self.cop0.debug;
        let (wanted, hit) = match (word.is_load(), word.is_store()) {
            (true, _) => (ON_DATA | ON_READ, HIT_READ),
            (_, true) => (ON_DATA | ON_WRITE, HIT_WRITE),
            _ => return None,
        };
        let address = self.regs[word.rs()].wrapping_add(word.signed_immediate());
        let is_match = (address ^ debug[DATA_ADDRESS]) & debug[DATA_MASK] == 0;
        (is_match && debug[CONTROL] & wanted == wanted).then_some(HIT_DATA | hit)
    }

    /// Says whether the hit is to be an exception.
    fn record_hit(&mut self, bits: u32) -> bool {
        self.cop0.debug[CONTROL] |= HIT | bits;
        self.cop0.debug[CONTROL] & TRAPS != 0
    }

    fn enter_debug_handler<B: Bus>(&mut self, bus: &mut B) {
        self.enter_exception(bus, Exception::Break, 0);
        self.pc -= VECTOR_OFFSET;
    }
}
