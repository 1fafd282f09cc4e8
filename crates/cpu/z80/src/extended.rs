//! The instructions behind the prefix ED, among them the block transfers.
//!
//! The flags of a block instruction's unfinished round follow David Banks' measurements (2018).

use crate::Bus;
use crate::alu::{
    CARRY, COPIED, HALF, PARITY, SIGN, SUBTRACT, ZERO, flag, parity, sign_zero, sign_zero_parity,
};
use crate::execute::Core;
use crate::registers::{A, B, BC, C, DE, F, HL, Kind, L};

impl Core<'_> {
    #[inline(never)]
    pub(crate) fn extended_instruction(&mut self, bus: &mut impl Bus) -> u32 {
        let opcode = self.opcode(bus);
        match opcode {
            0x40..=0x7F => self.miscellaneous(bus, opcode),
            0xA0..=0xBF if opcode & 4 == 0 => self.block(bus, opcode),
            _ => 8,
        }
    }

    fn miscellaneous(&mut self, bus: &mut impl Bus, opcode: u8) -> u32 {
        let row = usize::from(opcode >> 3 & 7);
        match opcode & 7 {
            0 => {
                self.z80.wz = self.z80.pair(BC).wrapping_add(1);
                let value = bus.input(self.z80.pair(BC));
                self.z80.set_flags(sign_zero_parity(value) | self.z80.carry());
                if row != 6 {
                    self.z80.bytes[row] = value;
                }
                12
            }
            1 => {
                self.z80.wz = self.z80.pair(BC).wrapping_add(1);
                bus.output(self.z80.pair(BC), if row == 6 { 0 } else { self.z80.bytes[row] });
                12
            }
            2 if opcode & 8 == 0 => {
                self.z80.subtract_from_hl_with_carry(self.z80.coded_pair::<HL>(opcode));
                15
            }
            2 => {
                self.z80.add_to_hl_with_carry(self.z80.coded_pair::<HL>(opcode));
                15
            }
            3 if opcode & 8 == 0 => {
                self.store_absolute(bus, self.z80.coded_pair::<HL>(opcode));
                20
            }
            3 => {
                let value = self.load_absolute(bus);
                self.z80.set_coded_pair::<HL>(opcode, value);
                20
            }
            4 => {
                self.z80.bytes[A] = self.z80.subtract(0, self.z80.bytes[A], 0);
                8
            }
            5 => {
                self.z80.iff1 = self.z80.iff2;
                self.return_from_call(bus);
                14
            }
            6 => {
                self.z80.interrupt_mode = [0, 0, 1, 2][row & 3];
                8
            }
            _ => self.special(bus, row),
        }
    }

    /// Moves to and from I and R, and the digit rotations.
    fn special(&mut self, bus: &mut impl Bus, row: usize) -> u32 {
        let a = self.z80.bytes[A];
        if matches!(row, 1 | 3) {
            bus.refresh_was_used();
        }
        match row {
            0 => self.z80.i = a,
            1 => (self.refresh, self.z80.refresh_bit_7) = (a, a & 0x80),
            2 | 3 => {
                self.z80.bytes[A] = if row == 2 {
                    self.z80.i
                } else {
                    self.refresh & 0x7F | self.z80.refresh_bit_7
                };
                self.z80.set_flags(
                    sign_zero(self.z80.bytes[A]) | flag(PARITY, self.z80.iff2) | self.z80.carry(),
                );
                self.z80.last.kind = Kind::ReadIff2;
            }
            4 | 5 => {
                let address = self.z80.pair(HL);
                let value = bus.read(address);
                let (digit, stored) = if row == 4 {
                    (value & 15, a << 4 | value >> 4)
                } else {
                    (value >> 4, value << 4 | a & 15)
                };
                bus.write(address, stored);
                self.z80.bytes[A] = a & 0xF0 | digit;
                self.z80.wz = address.wrapping_add(1);
                self.z80.set_flags(sign_zero_parity(self.z80.bytes[A]) | self.z80.carry());
                return 18;
            }
            _ => return 8,
        }
        9
    }

    /// One round of LDI, CPI, INI, OUTI and their decrementing and repeating forms.
    fn block(&mut self, bus: &mut impl Bus, opcode: u8) -> u32 {
        let step = if opcode & 8 == 0 { 1 } else { 0xFFFF };
        let address = self.z80.pair(HL);
        self.z80.set_pair(HL, address.wrapping_add(step));
        let unfinished = match opcode & 3 {
            0 => self.block_load(bus, address, step),
            1 => self.block_compare(bus.read(address), step),
            2 => {
                self.z80.wz = self.z80.pair(BC).wrapping_add(step);
                let value = bus.input(self.z80.pair(BC));
                bus.write(address, value);
                self.z80.bytes[B] = self.z80.bytes[B].wrapping_sub(1);
                self.block_port_flags(value, self.z80.bytes[C].wrapping_add(step as u8))
            }
            _ => {
                let value = bus.read(address);
                self.z80.bytes[B] = self.z80.bytes[B].wrapping_sub(1);
                bus.output(self.z80.pair(BC), value);
                self.z80.wz = self.z80.pair(BC).wrapping_add(step);
                self.block_port_flags(value, self.z80.bytes[L])
            }
        };
        if opcode & 0x10 == 0 || !unfinished {
            return 16;
        }
        self.pc = self.pc.wrapping_sub(2);
        self.z80.wz = self.pc.wrapping_add(1);
        self.z80.set_flags(self.z80.bytes[F] & !COPIED | (self.pc >> 8) as u8 & COPIED);
        if opcode & 2 != 0 {
            self.repeating_port_flags();
        }
        21
    }

    fn count_down_bc(&mut self) -> bool {
        self.z80.set_pair(BC, self.z80.pair(BC).wrapping_sub(1));
        self.z80.pair(BC) != 0
    }

    fn block_load(&mut self, bus: &mut impl Bus, address: u16, step: u16) -> bool {
        let value = bus.read(address);
        bus.write(self.z80.pair(DE), value);
        self.z80.set_pair(DE, self.z80.pair(DE).wrapping_add(step));
        let more = self.count_down_bc();
        let copied = block_copied(value.wrapping_add(self.z80.bytes[A]));
        self.z80.set_flags(self.z80.bytes[F] & (SIGN | ZERO | CARRY) | copied | flag(PARITY, more));
        more
    }

    fn block_compare(&mut self, value: u8, step: u16) -> bool {
        let result = self.z80.bytes[A].wrapping_sub(value);
        let half = (self.z80.bytes[A] ^ value ^ result) & HALF;
        let more = self.count_down_bc();
        self.z80.wz = self.z80.wz.wrapping_add(step);
        let copied = block_copied(result.wrapping_sub(half >> 4));
        self.z80.set_flags(
            sign_zero(result) & !COPIED
                | copied
                | half
                | flag(PARITY, more)
                | SUBTRACT
                | self.z80.carry(),
        );
        more && result != 0
    }

    fn block_port_flags(&mut self, value: u8, addend: u8) -> bool {
        let b = self.z80.bytes[B];
        let (sum, carry) = value.overflowing_add(addend);
        self.z80.set_flags(
            sign_zero(b) | value >> 6 & SUBTRACT | flag(HALF | CARRY, carry) | parity(sum & 7 ^ b),
        );
        b != 0
    }

    fn repeating_port_flags(&mut self) {
        let (b, flags) = (self.z80.bytes[B], self.z80.bytes[F]);
        let next = match (flags & CARRY != 0, flags & SUBTRACT != 0) {
            (false, _) => b,
            (true, true) => b.wrapping_sub(1),
            (true, false) => b.wrapping_add(1),
        };
        self.z80.set_flags((flags & !HALF | (b ^ next) & HALF) ^ parity(next & 7) ^ PARITY);
    }
}

/// Block loads and compares show bit 1 of a hidden sum in flag bit 5.
fn block_copied(sum: u8) -> u8 {
    sum & 0x08 | sum << 4 & 0x20
}
