//! COP0, the system control coprocessor, as far as a program in user code meets it.

use serde::{Deserialize, Serialize};

use super::{Cpu, Exception, Word};

const COUNT: usize = 9;
pub(super) const STATUS: usize = 12;
const EPC: usize = 14;
const PRID: usize = 15;
const ERROR_EPC: usize = 30;

const EXCEPTION_LEVEL: u32 = 1 << 1;
const ERROR_LEVEL: u32 = 1 << 2;
const INTERRUPTS_ENABLED: u32 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cop0 {
    /// Count is kept as its distance from the clock.
    pub(super) registers: [u32; 32],
}

impl Cop0 {
    pub(super) fn new() -> Self {
        let mut registers = [0; 32];
        // All coprocessors usable, user mode, EI and DI allowed, interrupts on.
        registers[STATUS] = 0x7003_0c11;
        registers[PRID] = 0x2e20;
        Self { registers }
    }
}

impl Cpu {
    pub(super) fn system_control<E>(&mut self, word: Word, clock: u64) -> Result<(), Exception<E>> {
        let origin = if word.rd() == COUNT { clock as u32 } else { 0 };
        let t = self.word(word.rt());
        let registers = &mut self.cop0.registers;
        match (word.rs(), word.function()) {
            (0x00, _) => {
                let value = registers[word.rd()].wrapping_add(origin);
                self.set_word(word.rt(), value);
            }
            (0x04, _) if word.rd() == PRID => {}
            (0x04, _) => registers[word.rd()] = t.wrapping_sub(origin),
            (0x08, _) => return Err(Exception::Unmodelled("the DMA controller (BC0)")),
            (0x10, 0x01 | 0x02 | 0x06 | 0x08) => return Err(Exception::Unmodelled("the TLB")),
            (0x10, 0x18) => {
                let in_error = registers[STATUS] & ERROR_LEVEL != 0;
                registers[STATUS] &= !if in_error { ERROR_LEVEL } else { EXCEPTION_LEVEL };
                let target = registers[if in_error { ERROR_EPC } else { EPC }];
                self.set_pc(target);
            }
            (0x10, 0x38) => registers[STATUS] |= INTERRUPTS_ENABLED,
            (0x10, 0x39) => registers[STATUS] &= !INTERRUPTS_ENABLED,
            _ => return Err(Exception::Reserved),
        }
        Ok(())
    }
}
