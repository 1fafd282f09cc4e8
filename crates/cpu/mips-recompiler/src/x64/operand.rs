//! Instructions whose operand may be a host register or memory, in their shortest encodings
//! (Intel's manual, volume 2, "Instruction Format"). The assembler's macro must know an operand's
//! kind beforehand, and gives every computed offset four bytes.

use dynasmrt::DynasmApi;

use super::block::Code;

pub(super) const EAX: u8 = 0;
pub(super) const ECX: u8 = 1;
pub(super) const EDX: u8 = 2;
/// These have the same names in the `asm` macro.
pub(super) const CPU: u8 = 3;
pub(super) const FRAME: u8 = 5;
pub(super) const CACHE: u8 = 13;
pub(super) const RAM: u8 = 14;
pub(super) const OVERTIME: u8 = 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Register(u8),
    Memory { base: u8, index: Option<u8>, offset: i32 },
}

pub(super) fn at(base: u8, offset: i32) -> Operand {
    Operand::Memory { base, index: None, offset }
}

/// The operations that share their encodings, by their numbers in those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy)]
pub(super) enum Shift {
    RotateRight = 1,
    Left = 4,
    Right = 5,
    Arithmetic = 7,
}

/// Operands have 32 bits unless a size in bytes is given.
pub(super) trait Encode {
    /// `register` is the other operand, or more of the opcode.
    fn encode(&mut self, size: u32, opcode: &[u8], register: u8, operand: Operand);
    /// An immediate operand, or a displacement.
    fn constant(&mut self, size: u32, value: i32);

    fn load(&mut self, to: u8, from: Operand) {
        if from != Operand::Register(to) {
            self.encode(4, &[0x8b], to, from);
        }
    }

    fn load_extended(&mut self, size: u32, is_signed: bool, to: u8, from: Operand) {
        match size {
            4 => self.load(to, from),
            _ => self.encode(4, &[0x0f, 0xb5 + size as u8 + 8 * u8::from(is_signed)], to, from),
        }
    }

    fn load_address(&mut self, size: u32, to: u8, of: Operand) {
        self.encode(size, &[0x8d], to, of);
    }

    fn store(&mut self, size: u32, to: Operand, from: u8) {
        if to != Operand::Register(from) {
            self.encode(size, &[0x88 + u8::from(size > 1)], from, to);
        }
    }

    fn store_constant(&mut self, size: u32, to: Operand, value: i32) {
        self.encode(size, &[0xc6 + u8::from(size > 1)], 0, to);
        self.constant(size, value);
    }

    fn alu(&mut self, operation: Alu, to: u8, from: Operand) {
        self.encode(4, &[8 * operation as u8 + 3], to, from);
    }

    fn alu_constant(&mut self, size: u32, operation: Alu, to: Operand, value: i32) {
        let is_short = i8::try_from(value).is_ok();
        self.encode(size, &[if is_short { 0x83 } else { 0x81 }], operation as u8, to);
        self.constant(if is_short { 1 } else { 4 }, value);
    }

    /// With no amount, it shifts by `cl`.
    fn shift(&mut self, shift: Shift, register: u8, amount: Option<u32>) {
        let operand = Operand::Register(register);
        match amount {
            None => self.encode(4, &[0xd3], shift as u8, operand),
            Some(0) => {}
            Some(amount) => {
                self.encode(4, &[0xc1], shift as u8, operand);
                self.constant(1, amount as i32);
            }
        }
    }

    fn test_byte(&mut self, operand: Operand, bits: u8) {
        self.encode(1, &[0xf6], 0, operand);
        self.constant(1, bits.into());
    }
}

impl Encode for Code {
    fn encode(&mut self, size: u32, opcode: &[u8], register: u8, operand: Operand) {
        /// As a base, this number asks for a further byte; as an index, it means none.
        const ESCAPE: u8 = 4;
        let (base, index) = match operand {
            Operand::Register(base) => (base, None),
            Operand::Memory { base, index, .. } => (base, index),
        };
        if size == 2 {
            self.push(0x66);
        }
        let rex = u8::from(size == 8) << 3
            | register >> 3 << 2
            | index.unwrap_or(0) >> 3 << 1
            | base >> 3;
        // Without the prefix, byte registers 4 to 7 are `ah` to `bh`.
        if rex != 0 || size == 1 && register >= 4 {
            self.push(0x40 | rex);
        }
        self.extend(opcode);
        let (register, base) = ((register & 7) << 3, base & 7);
        let Operand::Memory { offset, .. } = operand else {
            return self.push(0xc0 | register | base);
        };
        let (mode, offset_size) = match offset {
            0 if base != FRAME => (0, 0),
            -128..128 => (0x40, 1),
            _ => (0x80, 4),
        };
        if index.is_some() || base == ESCAPE {
            self.extend([mode | register | ESCAPE, (index.unwrap_or(ESCAPE) & 7) << 3 | base]);
        } else {
            self.push(mode | register | base);
        }
        self.constant(offset_size, offset);
    }

    fn constant(&mut self, size: u32, value: i32) {
        self.extend(&value.to_le_bytes()[..size as usize]);
    }
}
