//! The condition codes. N and Z are kept as the last result, in `nz`, and the others in the CPU.
//! None is stored if the scan found that nothing reads it, and a branch uses the host's own flags
//! while they still hold.

use sameframe_m68000::decode::Size;

use super::block::{Compiler, Value, data_register};
use super::memory::register_of;

pub(super) const N: u8 = 1;
pub(super) const Z: u8 = 2;
/// C and V, which are always set together.
pub(super) const CV: u8 = 4;
pub(super) const X: u8 = 8;
pub(super) const NZVC: u8 = N | Z | CV;
pub(super) const ALL: u8 = NZVC | X;

pub(super) const CARRY: i32 = in_cpu!(flags.carry);
pub(super) const OVERFLOW: i32 = in_cpu!(flags.overflow);
pub(super) const EXTEND: i32 = in_cpu!(flags.extend);
// One store of four bytes clears C and V, and leaves X.
const _: () = assert!(OVERFLOW == CARRY + 1 && EXTEND == CARRY + 4);

/// The host's condition codes, as the low bits of its `jcc` and `setcc`. The lowest negates one.
const EQUAL: u8 = 4;
const NOT_EQUAL: u8 = 5;
const NOT_SIGN: u8 = 9;
/// Those for the 68000's conditions HI, CC, NE, VC, PL, GE and GT, each with the flags that it reads.
const CONDITIONS: [(u8, u8); 7] =
    [(7, Z | CV), (3, CV), (NOT_EQUAL, Z), (1, CV), (NOT_SIGN, N), (13, N | CV), (15, NZVC)];

/// None of the methods that set flags changes the host's.
impl Compiler<'_> {
    pub fn is_live(&self, flags: u8) -> bool {
        self.instruction.live & flags != 0
    }

    pub fn set_nz(&mut self, size: Size, result: Value) {
        if !self.is_live(N | Z) {
            return;
        }
        match (size, result) {
            (Size::Byte, Value::Register(result)) => asm!(self.code; movsx nz, Rb(result)),
            (Size::Word, Value::Register(result)) => asm!(self.code; movsx nz, Rw(result)),
            (Size::Long, Value::Register(result)) => asm!(self.code; movsxd nz, Rd(result)),
            (_, Value::Constant(result)) => {
                let unused = 32 - 8 * size as u32;
                asm!(self.code; mov nz, DWORD result << unused >> unused);
            }
        }
    }

    /// The flags of a move or a logical operation.
    pub fn set_logic_flags(&mut self, size: Size, result: Value) {
        self.set_nz(size, result);
        if self.is_live(CV) && !self.cv_is_clear {
            asm!(self.code; mov DWORD [cpu + CARRY], 0);
            self.cv_is_clear = true;
        }
    }

    /// Takes C, and X if it is among `written`, from the host's carry.
    pub fn set_carry(&mut self, written: u8) {
        self.cv_is_clear = false;
        if self.is_live(CV) {
            asm!(self.code; setc BYTE [cpu + CARRY]);
        }
        if self.is_live(written & X) {
            asm!(self.code; setc BYTE [cpu + EXTEND]);
        }
    }

    /// The flags of an addition or a subtraction that the host has just made.
    pub fn set_arithmetic_flags(&mut self, size: Size, result: u8, written: u8) {
        self.set_nz(size, Value::Register(result));
        self.set_carry(written);
        if self.is_live(CV) {
            asm!(self.code; seto BYTE [cpu + OVERFLOW]);
        }
        self.host_flags = NZVC;
    }

    /// Gives a host condition code for a condition other than T and F. It may change `rax`.
    pub fn test_condition(&mut self, condition: u8, host_flags: u8) -> u8 {
        let (mut holds, reads) = CONDITIONS[usize::from(condition / 2 - 1)];
        self.host_flags = host_flags;
        if reads & !host_flags != 0 {
            (self.host_flags, holds) = self.test_stored_flags(condition & !1);
        }
        holds ^ condition & 1
    }

    fn test_stored_flags(&mut self, condition: u8) -> (u8, u8) {
        match condition {
            2 => asm!(self.code; test esi, esi; setz al; or al, [cpu + CARRY]),
            4 => asm!(self.code; cmp BYTE [cpu + CARRY], 0),
            6 => {
                asm!(self.code; test esi, esi);
                return (Z, NOT_EQUAL);
            }
            8 => asm!(self.code; cmp BYTE [cpu + OVERFLOW], 0),
            10 => {
                asm!(self.code; test nz, nz);
                return (N, NOT_SIGN);
            }
            _ => {
                asm!(self.code; mov rax, nz; shr rax, 63; xor al, [cpu + OVERFLOW]);
                if condition == 14 {
                    asm!(self.code; cmp esi, 1; adc eax, 0);
                }
            }
        }
        (0, EQUAL)
    }

    /// Makes `eax` 1 if a condition holds, and otherwise 0.
    pub fn condition_value(&mut self, condition: u8, host_flags: u8) {
        if condition < 2 {
            return asm!(self.code; mov eax, (condition == 0).into());
        }
        let holds = self.test_condition(condition, host_flags);
        // `setcc al`
        self.code.extend([0x0F, 0x90 | holds, 0xC0]);
        asm!(self.code; movzx eax, al);
        self.host_flags = 0;
    }

    pub fn move_from_sr(&mut self) {
        let target = data_register(register_of(self.instruction.parsed.target));
        asm!(self.code
            ; movzx eax, BYTE [cpu + in_cpu!(supervisor)]
            ; shl eax, 5
            ; or al, [cpu + in_cpu!(interrupt_mask)]
            ; shl eax, 4
            ; or al, [cpu + EXTEND]
            ; bt nz, 63
            ; adc eax, eax
            ; cmp esi, 1
            ; adc eax, eax
            ; add eax, eax
            ; or al, [cpu + OVERFLOW]
            ; add eax, eax
            ; or al, [cpu + CARRY]
            ; mov Rw(target), ax
        );
        self.cycles += 2;
    }

    pub fn move_to_ccr(&mut self) {
        let source = data_register(register_of(self.instruction.parsed.source));
        for (bit, flag) in [(0, CARRY), (1, OVERFLOW), (4, EXTEND)] {
            asm!(self.code; bt Rd(source), bit; setc BYTE [cpu + flag]);
        }
        asm!(self.code; mov esi, Rd(source); mov eax, esi; shl nz, 60; not eax; and eax, 4; or nz, rax);
        self.cv_is_clear = false;
        self.cycles += 8;
    }
}
