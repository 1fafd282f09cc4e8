//! The instructions behind the prefix CB: shifts, and testing, clearing and setting a bit.

use crate::Bus;
use crate::alu::{COPIED, HALF, PARITY, SIGN, ZERO, flag, sign_zero_parity};
use crate::execute::Core;
use crate::registers::HL;

impl Core<'_> {
    #[inline(never)]
    pub(crate) fn bit_instruction(&mut self, bus: &mut impl Bus) -> u32 {
        let opcode = self.opcode(bus);
        let register = usize::from(opcode & 7);
        if register == 6 {
            return if self.on_memory_bits(bus, opcode, self.z80.pair(HL)).is_some() {
                15
            } else {
                12
            };
        }
        let value = self.z80.bytes[register];
        if let Some(result) = self.on_bits(opcode, value, value) {
            self.z80.bytes[register] = result;
        }
        8
    }

    /// DD CB and FD CB: the operand is always in memory, and a register that is named gets a copy of the result.
    pub(crate) fn indexed_bit_instruction(&mut self, bus: &mut impl Bus, address: u16) -> u32 {
        let opcode = self.byte(bus);
        let Some(result) = self.on_memory_bits(bus, opcode, address) else { return 16 };
        if opcode & 7 != 6 {
            self.z80.bytes[usize::from(opcode & 7)] = result;
        }
        19
    }

    fn on_memory_bits(&mut self, bus: &mut impl Bus, opcode: u8, address: u16) -> Option<u8> {
        let result = self.on_bits(opcode, bus.read(address), (self.z80.wz >> 8) as u8)?;
        bus.write(address, result);
        Some(result)
    }

    /// The value to write back, if any. `BIT` takes flag bits 3 and 5 from `leaked`.
    #[inline]
    fn on_bits(&mut self, opcode: u8, value: u8, leaked: u8) -> Option<u8> {
        let bit = 1 << (opcode >> 3 & 7);
        match opcode >> 6 {
            0 => {
                let (result, carry) = self.z80.shifted(opcode >> 3, value);
                self.z80.set_flags(sign_zero_parity(result) | carry);
                Some(result)
            }
            1 => {
                let tested = value & bit;
                self.z80.set_flags(
                    tested & SIGN
                        | flag(ZERO | PARITY, tested == 0)
                        | leaked & COPIED
                        | HALF
                        | self.z80.carry(),
                );
                None
            }
            2 => Some(value & !bit),
            _ => Some(value | bit),
        }
    }
}
