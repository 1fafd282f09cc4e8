//! Getting and putting operands. A value travels in `eax`, and an address in `esi`.

use std::ops::Range;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_machine::isa::RegisterPart;
use sameframe_machine::{PAGE_BITS, flag};
use sameframe_z80::internals::Argument::{self, *};
use sameframe_z80::internals::{A, AF, BC, DE, HL, IX, SP};

use super::block::{CALL, Compiler, Detour};
use super::routines::{field, guest};
use super::source::Instruction;
use crate::RAM_BYTES;

/// An address that is in `esi`, with its value if that is known now.
pub(super) type Address = Option<u16>;

/// Where IX or IY lies in the frame, with its high byte first.
fn index_register(part: RegisterPart) -> i32 {
    if part.id == IX.id { guest!(IX) } else { guest!(IY) }
}

/// The pair that a byte register is half of, and whether it is the high half.
fn half(part: RegisterPart) -> (RegisterPart, bool) {
    (RegisterPart { low_bit: 0, bits: 16, ..part }, part.low_bit == 8)
}

/// The T-states that reading or writing a byte operand adds to its instruction.
pub(super) fn access_cycles(argument: Argument) -> u32 {
    match argument {
        Byte(_) | Indirect(_, None) => 3,
        Absolute(_) => 9,
        Indirect(_, Some(_)) => 11,
        _ => 0,
    }
}

impl Compiler<'_> {
    pub fn get_register(&mut self, part: RegisterPart) {
        match (part, half(part)) {
            (A, _) => asm!(self.code; mov eax, a),
            (AF, _) => asm!(self.code; mov eax, a; shl eax, 8; or eax, f),
            (BC, _) => asm!(self.code; mov eax, ebx),
            (DE, _) => asm!(self.code; mov eax, ecx),
            (HL, _) => asm!(self.code; mov eax, edx),
            (SP, _) => asm!(self.code; movzx eax, WORD [frame + guest!(SP)]),
            (_, (BC, true)) => asm!(self.code; movzx eax, bh),
            (_, (BC, false)) => asm!(self.code; movzx eax, bl),
            (_, (DE, true)) => asm!(self.code; movzx eax, ch),
            (_, (DE, false)) => asm!(self.code; movzx eax, cl),
            (_, (HL, true)) => asm!(self.code; movzx eax, dh),
            (_, (HL, false)) => asm!(self.code; movzx eax, dl),
            _ if part.bits == 16 => {
                asm!(self.code; movzx eax, WORD [frame + index_register(part)]; rol ax, 8)
            }
            (_, (_, is_high)) => {
                asm!(self.code; movzx eax, BYTE [frame + index_register(part) + i32::from(!is_high)])
            }
        }
    }

    /// Takes as much of `eax` as the register holds.
    pub fn put_register(&mut self, part: RegisterPart) {
        match (part, half(part)) {
            (A, _) => asm!(self.code; movzx a, al),
            (AF, _) => asm!(self.code; movzx f, al; movzx eax, ah; mov a, eax),
            (BC, _) => asm!(self.code; movzx ebx, ax),
            (DE, _) => asm!(self.code; movzx ecx, ax),
            (HL, _) => asm!(self.code; movzx edx, ax),
            (SP, _) => asm!(self.code; mov [frame + guest!(SP)], ax),
            (_, (BC, true)) => asm!(self.code; mov bh, al),
            (_, (BC, false)) => asm!(self.code; mov bl, al),
            (_, (DE, true)) => asm!(self.code; mov ch, al),
            (_, (DE, false)) => asm!(self.code; mov cl, al),
            (_, (HL, true)) => asm!(self.code; mov dh, al),
            (_, (HL, false)) => asm!(self.code; mov dl, al),
            _ if part.bits == 16 => {
                asm!(self.code; rol ax, 8; mov [frame + index_register(part)], ax)
            }
            (_, (_, is_high)) => {
                asm!(self.code; mov [frame + index_register(part) + i32::from(!is_high)], al)
            }
        }
    }

    /// Gets the byte or word that the code holds in `range`, and returns it unless it is volatile.
    pub fn get_immediate(&mut self, range: Range<u16>) -> Option<u16> {
        let at = i32::from(range.start);
        if self.source.is_volatile(range.clone()) {
            match range.len() {
                1 => asm!(self.code; movzx eax, BYTE [ram + at]),
                // Its bytes are often written one at a time, which would stall a wider load.
                _ => {
                    asm!(self.code; movzx eax, BYTE [ram + at]; mov dil, [ram + at + 1]; shl edi, 8; or ax, di)
                }
            }
            return None;
        }
        let byte = |value, at| value << 8 | u16::from(self.source.bytes[usize::from(at)]);
        let value = range.rev().fold(0, byte);
        asm!(self.code; mov eax, value.into());
        Some(value)
    }

    /// Puts a memory operand's address in `esi`. It changes `eax`, and MEMPTR if it is indexed.
    pub fn locate(&mut self, instruction: &Instruction, argument: Argument) -> Address {
        match argument {
            Indirect(pair, Some(_)) => {
                self.get_immediate(instruction.displacement());
                asm!(self.code; movsx esi, al);
                self.get_register(pair);
                asm!(self.code; add eax, esi; movzx esi, ax; mov [frame + guest!(WZ)], si);
                None
            }
            Indirect(pair, None) => {
                self.get_register(pair);
                asm!(self.code; mov esi, eax);
                None
            }
            Absolute(_) => {
                let address = self.get_immediate(instruction.immediate());
                asm!(self.code; mov esi, eax);
                address
            }
            _ => None,
        }
    }

    /// Gets a byte operand. One in memory must have been located.
    pub fn get(&mut self, instruction: &Instruction, argument: Argument, address: Address) {
        match argument {
            Register(part) => self.get_register(part),
            Byte(_) | Word(_) => _ = self.get_immediate(instruction.immediate()),
            _ => self.read(instruction, address),
        }
    }

    pub fn put(&mut self, instruction: &Instruction, argument: Argument, address: Address) {
        match argument {
            Register(part) => self.put_register(part),
            _ => self.write(instruction, address),
        }
    }

    pub fn read(&mut self, instruction: &Instruction, address: Address) {
        let routine = self.routines.read;
        match address {
            Some(at) if usize::from(at) < RAM_BYTES => {
                asm!(self.code; movzx eax, BYTE [ram + i32::from(at)])
            }
            Some(_) => self.call_host(instruction, routine),
            None => {
                let back = self.code.new_dynamic_label();
                let outside = self.detour(instruction.pc, Detour::Call { routine, back });
                asm!(self.code
                    ; cmp esi, RAM_BYTES as i32
                    ; jae =>outside
                    ; movzx eax, BYTE [ram + rsi]
                    ; =>back
                );
            }
        }
    }

    /// Writes `al`, and keeps it.
    pub fn write(&mut self, instruction: &Instruction, address: Address) {
        let routine = self.routines.write;
        if address.is_some_and(|at| usize::from(at) >= RAM_BYTES) {
            return self.call_host(instruction, routine);
        }
        let back = self.code.new_dynamic_label();
        let needs_care = self.detour(instruction.pc, Detour::Call { routine, back });
        if address.is_none() {
            asm!(self.code; cmp esi, RAM_BYTES as i32; jae =>needs_care);
        }
        asm!(self.code
            ; mov edi, esi
            ; shr edi, PAGE_BITS as i8
            ; test BYTE [page_flags + rdi], flag::CLEAN as i8
            ; jnz =>needs_care
            ; test BYTE [marks + rsi], flag::STORE_MASK as i8
            ; jnz =>needs_care
            ; mov [ram + rsi], al
            ; =>back
        );
    }

    fn call_host(&mut self, instruction: &Instruction, routine: usize) {
        asm!(self.code; mov edi, instruction.pc.into());
        self.transfer(CALL, routine);
    }

    /// Moves `esi` on by one.
    pub fn next_address(&mut self, address: Address) -> Address {
        asm!(self.code; inc esi; movzx esi, si);
        address.map(|at| at.wrapping_add(1))
    }

    /// Reads a word, and leaves `esi` at its second byte.
    pub fn read_word(&mut self, instruction: &Instruction, address: Address) {
        self.read(instruction, address);
        asm!(self.code; mov r8d, eax);
        let second = self.next_address(address);
        self.read(instruction, second);
        asm!(self.code; shl eax, 8; or eax, r8d);
    }

    pub fn pop(&mut self, instruction: &Instruction) {
        asm!(self.code
            ; movzx esi, WORD [frame + guest!(SP)]
            ; lea eax, [rsi + 2]
            ; mov [frame + guest!(SP)], ax
        );
        self.read_word(instruction, None);
    }

    /// Pushes `ax`, and keeps `r8`.
    pub fn push(&mut self, instruction: &Instruction) {
        asm!(self.code; movzx esi, WORD [frame + guest!(SP)]);
        for _ in 0..2 {
            asm!(self.code; dec esi; movzx esi, si; rol ax, 8);
            self.write(instruction, None);
        }
        asm!(self.code; mov [frame + guest!(SP)], si);
    }
}
