//! Arithmetic, shifts and bit instructions.
//!
//! `lahf` gives S, Z, H and C in the Z80's places. The other flags come from the frame's tables.

use dynasmrt::DynasmApi;
use sameframe_machine::isa::RegisterPart;
use sameframe_z80::internals::Argument::{self, *};
use sameframe_z80::internals::{CARRY, COPIED, HALF, PARITY, SIGN, SUBTRACT, ZERO};

use super::block::Compiler;
use super::operands::access_cycles;
use super::routines::{Last, field, guest};
use super::source::Instruction;

impl Compiler<'_> {
    /// Returns the T-states beyond the fetches.
    pub fn arithmetic(&mut self, instruction: &Instruction) -> (u32, Last) {
        let mnemonic = instruction.mnemonic;
        let cycles = match (mnemonic, &instruction.arguments[..]) {
            ("inc" | "dec", &[Register(pair)]) if pair.bits == 16 => {
                self.get_register(pair);
                asm!(self.code; add eax, if mnemonic == "inc" { 1 } else { -1 });
                self.put_register(pair);
                return (2, Last::Plain);
            }
            (_, &[Register(pair), Register(other)]) if pair.bits == 16 => {
                self.add_pairs(mnemonic, pair, other);
                7
            }
            ("add" | "adc" | "sub" | "sbc" | "and" | "xor" | "or" | "cp", &[.., operand]) => {
                self.locate(instruction, operand);
                self.get(instruction, operand, None);
                self.accumulate(mnemonic);
                access_cycles(operand)
            }
            (_, []) => {
                self.on_a(mnemonic);
                0
            }
            ("res" | "set", &[Number(bit), operand, ref copy @ ..]) => {
                return (self.modify(instruction, operand, copy, 1 << bit), Last::Plain);
            }
            (_, &[Number(bit), operand]) => self.test_bit(instruction, operand, 1 << bit),
            (_, &[operand, ref copy @ ..]) => self.modify(instruction, operand, copy, 0),
        };
        (cycles, Last::SetFlags)
    }

    /// Sets F to the `kept` flags of the host's last operation, with its overflow and `others`.
    fn take_host_flags(&mut self, kept: u8, others: u8) {
        asm!(self.code
            ; lahf
            ; seto dil
            ; movzx esi, ah
            ; movzx edi, dil
            ; and esi, kept.into()
            ; lea f, [rsi + rdi * 4 + i32::from(others)]
        );
    }

    /// Combines A with `al`.
    fn accumulate(&mut self, mnemonic: &str) {
        match mnemonic {
            "add" => asm!(self.code; add a_byte, al),
            "adc" => asm!(self.code; bt f, 0; adc a_byte, al),
            "sub" => asm!(self.code; sub a_byte, al),
            "sbc" => asm!(self.code; bt f, 0; sbb a_byte, al),
            "and" => asm!(self.code; and a, eax),
            "xor" => asm!(self.code; xor a, eax),
            "or" => asm!(self.code; or a, eax),
            _ => asm!(self.code; cmp a_byte, al),
        }
        match mnemonic {
            "and" | "xor" | "or" => {
                asm!(self.code; movzx f, BYTE [frame + a_index + field!(flags.sign_zero_parity)]);
                if mnemonic == "and" {
                    asm!(self.code; or f, HALF.into());
                }
            }
            "cp" => {
                self.take_host_flags(SIGN | ZERO | HALF | CARRY, SUBTRACT);
                asm!(self.code; and al, COPIED as i8; or f_byte, al);
            }
            _ => {
                self.take_host_flags(
                    HALF | CARRY,
                    if mnemonic.starts_with('s') { SUBTRACT } else { 0 },
                );
                asm!(self.code; or f_byte, [frame + a_index + field!(flags.sign_zero)]);
            }
        }
    }

    /// The instructions that name no operand.
    fn on_a(&mut self, mnemonic: &str) {
        asm!(self.code; mov eax, a);
        match mnemonic {
            "neg" => {
                asm!(self.code; xor a, a);
                return self.accumulate("sub");
            }
            "cpl" => {
                asm!(self.code; not al; and f, (!COPIED).into(); or f, (HALF | SUBTRACT).into())
            }
            _ => {
                self.shift(&mnemonic[..mnemonic.len() - 1]);
                asm!(self.code; setc dil; and f, (SIGN | ZERO | PARITY).into(); or f_byte, dil);
            }
        }
        asm!(self.code; mov a, eax; and eax, COPIED.into(); or f, eax);
    }

    /// Shifts `al`, and leaves the carry in the host's.
    fn shift(&mut self, mnemonic: &str) {
        match mnemonic {
            "rlc" => asm!(self.code; rol al, 1),
            "rrc" => asm!(self.code; ror al, 1),
            "rl" => asm!(self.code; bt f, 0; adc al, al),
            "rr" => asm!(self.code; bt f, 0; rcr al, 1),
            "sla" => asm!(self.code; add al, al),
            "sra" => asm!(self.code; sar al, 1),
            "sll" => asm!(self.code; stc; adc al, al),
            _ => asm!(self.code; shr al, 1),
        }
    }

    /// Reads a byte, changes it and writes it back. An indexed form may leave a `copy` in a register.
    fn modify(
        &mut self,
        instruction: &Instruction,
        operand: Argument,
        copy: &[Argument],
        mask: u8,
    ) -> u32 {
        self.locate(instruction, operand);
        self.get(instruction, operand, None);
        match instruction.mnemonic {
            "res" => asm!(self.code; and eax, (!mask).into()),
            "set" => asm!(self.code; or eax, mask.into()),
            "inc" => asm!(self.code
                ; inc al; and f, CARRY.into(); or f_byte, [frame + rax + field!(flags.increment)]
            ),
            "dec" => asm!(self.code
                ; dec al; and f, CARRY.into(); or f_byte, [frame + rax + field!(flags.decrement)]
            ),
            shift => {
                self.shift(shift);
                asm!(self.code; setc f_byte; or f_byte, [frame + rax + field!(flags.sign_zero_parity)]);
            }
        }
        for &place in [operand].iter().chain(copy) {
            self.put(instruction, place, None);
        }
        if let Register(_) = operand { 0 } else { access_cycles(operand) + 4 }
    }

    fn test_bit(&mut self, instruction: &Instruction, operand: Argument, mask: u8) -> u32 {
        self.locate(instruction, operand);
        self.get(instruction, operand, None);
        let cycles = if let Register(_) = operand {
            asm!(self.code; mov edi, eax);
            0
        } else {
            asm!(self.code; movzx edi, BYTE [frame + guest!(WZ) + 1]);
            access_cycles(operand) + 1
        };
        asm!(self.code
            ; and edi, COPIED.into()
            ; and f, CARRY.into()
            ; and eax, mask.into()
            ; movzx eax, BYTE [frame + rax + field!(flags.sign_zero_parity)]
            ; and eax, (!COPIED).into()
            ; lea eax, [rax + rdi + i32::from(HALF)]
            ; or f, eax
        );
        cycles
    }

    /// `ADD`, `ADC` and `SBC` on pairs, a byte at a time.
    fn add_pairs(&mut self, mnemonic: &str, pair: RegisterPart, other: RegisterPart) {
        self.get_register(other);
        asm!(self.code; mov esi, eax; mov r9d, eax; shr r9d, 8);
        self.get_register(pair);
        asm!(self.code; lea edi, [rax + 1]; mov [frame + guest!(WZ)], di; mov r8d, eax; shr r8d, 8);
        if mnemonic == "add" {
            asm!(self.code
                ; add al, sil
                ; adc r8b, r9b
                ; lahf
                ; movzx esi, ah
                ; and esi, (HALF | CARRY).into()
                ; and f, (SIGN | ZERO | PARITY).into()
                ; or f, esi
            );
        } else if mnemonic == "adc" {
            asm!(self.code; bt f, 0; adc al, sil; adc r8b, r9b);
            self.take_host_flags(SIGN | HALF | CARRY, 0);
        } else {
            asm!(self.code; bt f, 0; sbb al, sil; sbb r8b, r9b);
            self.take_host_flags(SIGN | HALF | CARRY, SUBTRACT);
        }
        asm!(self.code
            ; mov edi, r8d; and edi, COPIED.into(); or f, edi
            ; movzx eax, al; shl r8d, 8; or eax, r8d
        );
        if mnemonic != "add" {
            asm!(self.code; cmp eax, 1; sbb edi, edi; and edi, ZERO.into(); or f, edi);
        }
        self.put_register(pair);
    }
}
