//! Loads, the stack, exchanges, block transfers and the interrupt switches.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_machine::isa::RegisterPart;
use sameframe_z80::internals::Argument::{self, *};
use sameframe_z80::internals::{AF, BC, CARRY, COPIED, DE, PARITY, SIGN, ZERO};

use super::block::Compiler;
use super::operands::access_cycles;
use super::routines::{Last, field, guest};
use super::source::Instruction;

impl Compiler<'_> {
    /// Returns the T-states beyond the fetches, or `None` for an instruction of another family.
    pub fn load(&mut self, instruction: &Instruction) -> Option<u32> {
        let alternate = |index: i32| guest!(ALTERNATES) + 2 * index;
        match (instruction.mnemonic, &instruction.arguments[..]) {
            ("ld", &[Register(pair), from]) if pair.bits == 16 => {
                return Some(self.load_pair(instruction, pair, from));
            }
            ("ld", &[to, Register(pair)]) if pair.bits == 16 => {
                let address = self.locate(instruction, to);
                self.get_register(pair);
                self.write(instruction, address);
                let second = self.next_address(address);
                asm!(self.code; shr eax, 8; mov [frame + guest!(WZ)], si);
                self.write(instruction, second);
                return Some(12);
            }
            ("ld", &[to, from]) => return Some(self.load_byte(instruction, to, from)),
            ("push", &[Register(pair)]) => {
                self.get_register(pair);
                self.push(instruction);
                return Some(7);
            }
            ("pop", &[Register(pair)]) => {
                self.pop(instruction);
                self.put_register(pair);
                return Some(6);
            }
            ("ldi" | "ldd" | "ldir" | "lddr", _) => return Some(self.block_load(instruction)),
            ("ex", &[Register(AF), _]) => {
                self.get_register(AF);
                asm!(self.code
                    ; movzx esi, WORD [frame + alternate(3)]
                    ; mov [frame + alternate(3)], ax
                    ; mov eax, esi
                );
                self.put_register(AF);
            }
            ("ex", _) => asm!(self.code; xchg ecx, edx),
            ("exx", _) => asm!(self.code
                ; movzx eax, WORD [frame + alternate(0)]; mov [frame + alternate(0)], bx; mov ebx, eax
                ; movzx eax, WORD [frame + alternate(1)]; mov [frame + alternate(1)], cx; mov ecx, eax
                ; movzx eax, WORD [frame + alternate(2)]; mov [frame + alternate(2)], dx; mov edx, eax
            ),
            ("di" | "ei", _) => {
                let on = i8::from(instruction.mnemonic == "ei");
                asm!(self.code; mov BYTE [frame + guest!(IFF1)], on; mov BYTE [frame + guest!(IFF2)], on);
            }
            ("nop", _) => {}
            _ => return None,
        }
        Some(0)
    }

    fn load_pair(&mut self, instruction: &Instruction, pair: RegisterPart, from: Argument) -> u32 {
        let cycles = if let Absolute(_) = from {
            let address = self.locate(instruction, from);
            self.read_word(instruction, address);
            asm!(self.code; mov [frame + guest!(WZ)], si);
            12
        } else {
            self.get(instruction, from, None);
            if let Word(_) = from { 6 } else { 2 }
        };
        self.put_register(pair);
        cycles
    }

    fn load_byte(&mut self, instruction: &Instruction, to: Argument, from: Argument) -> u32 {
        let address = self.locate(instruction, to).or(self.locate(instruction, from));
        self.get(instruction, from, address);
        self.put(instruction, to, address);
        // Only A can use these addresses, and they leave a trace in MEMPTR.
        let is_traced = |argument| matches!(argument, Absolute(_) | Indirect(BC | DE, _));
        if is_traced(from) {
            asm!(self.code; inc esi; mov [frame + guest!(WZ)], si);
        } else if is_traced(to) {
            asm!(self.code; inc esi; shl eax, 8; mov al, sil; mov [frame + guest!(WZ)], ax);
        }
        match (to, from) {
            // The value is fetched while the displacement is added.
            (Indirect(_, Some(_)), Byte(_)) => access_cycles(to),
            _ => access_cycles(to) + access_cycles(from),
        }
    }

    fn block_load(&mut self, instruction: &Instruction) -> u32 {
        let step = if instruction.mnemonic.starts_with("ldi") { 1 } else { -1 };
        asm!(self.code; mov esi, edx; lea edx, [rdx + step]; movzx edx, dx);
        self.read(instruction, None);
        asm!(self.code; mov esi, ecx; lea ecx, [rcx + step]; movzx ecx, cx);
        self.write(instruction, None);
        let finished = self.code.new_dynamic_label();
        // Bits 3 and 1 of the byte plus A show in flag bits 3 and 5.
        asm!(self.code
            ; add eax, a
            ; and f, (SIGN | ZERO | CARRY).into()
            ; mov edi, eax; and edi, 0x08; or f, edi
            ; shl eax, 4; and eax, 0x20; or f, eax
            ; dec bx
            ; jz =>finished
            ; or f, PARITY.into()
        );
        if instruction.mnemonic.ends_with('r') {
            asm!(self.code
                ; and f, (!COPIED).into()
                ; or f, ((instruction.pc >> 8) as u8 & COPIED).into()
                ; mov WORD [frame + guest!(WZ)], (instruction.pc + 1) as i16
            );
            Last::SetFlags.store(&mut self.code);
            self.pay(instruction, 13);
            self.go_to(instruction.pc);
        }
        asm!(self.code; =>finished);
        8
    }
}
