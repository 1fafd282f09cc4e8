//! The GTE. Moves to and from its plain registers are inline; so are the shortest commands. The
//! others are calls, to [`vector`] or to `sameframe_math`.

mod vector;

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_math::gte::{self, Gte, command, control, data};
use sameframe_mips::r3000::{Cop0, Cpu};
use sameframe_mips::word::Word;

use super::block::{CALL, Cold, Compiler};
use super::operand::{Alu, CPU, EAX, ECX, EDX, Encode, FRAME, Operand, at};
use super::routines::field;
use super::waits::Unit;

const GTE: i32 = offset_of!(Cpu, gte) as i32;
const SR: i32 = offset_of!(Cpu, cop0.sr) as i32;
/// The control registers follow the data registers, and are numbered on from them here.
const CONTROL: usize = 32;
const _: () = assert!(size_of::<Gte>() == 4 * 2 * CONTROL);

/// With the command's number known, this is a direct jump to its code.
extern "sysv64" fn execute<const NUMBER: u32>(gte: &mut Gte, word: u32) {
    gte.execute(word & !command::NUMBER | NUMBER);
}

/// The function for a command; `None` for a number that is not one.
fn executor(word: Word) -> Option<usize> {
    if let Some(executor) = vector::executor(word.0) {
        return Some(executor as usize);
    }
    macro_rules! commands {
        ($($name:ident)*) => {
            match word.function() {
                $(command::$name => Some(execute::<{ command::$name }> as *const () as usize),)*
                _ => None,
            }
        };
    }
    commands!(RTPS RTPT NCLIP OP MVMVA SQR AVSZ3 AVSZ4 NCS NCT NCCS NCCT NCDS NCDT CC CDP DCPL DPCS DPCT INTPL GPF GPL)
}

extern "sysv64" fn read_data(gte: &Gte, index: u32) -> u32 {
    gte.read_data(index as usize)
}

extern "sysv64" fn write(gte: &mut Gte, index: u32, value: u32) {
    match index as usize {
        index @ ..CONTROL => gte.write_data(index, value),
        index => gte.write_control(index, value),
    }
}

fn register(index: usize) -> Operand {
    at(CPU, GTE + 4 * index as i32)
}

/// Whether a register is a view of others.
fn is_computed(index: usize) -> bool {
    matches!(index, data::SXYP | data::IRGB | data::ORGB | data::LZCR)
}

impl Compiler<'_> {
    /// `None` for an encoding that is left to the stepper.
    pub(super) fn geometry(&mut self, word: Word) -> Option<()> {
        let executor = match (word.opcode(), word.rs()) {
            (0x12, 16..) => Some(executor(word)?),
            (0x12, 0 | 2 | 4 | 6) | (0x32 | 0x3a, _) => None,
            _ => return None,
        };
        if !std::mem::replace(&mut self.facts.gte_is_on, true) {
            let bail = self.bail();
            asm!(self.code; test BYTE [cpu + SR + 3], (Cop0::GTE_ENABLED >> 24) as i8; jz =>bail);
        }
        let moved = word.rd() + if word.rs() & 2 == 0 { 0 } else { CONTROL };
        match (word.opcode(), executor) {
            (0x32, _) => {
                let window = self.prepare_access(word);
                let operand = self.locate(word, window);
                self.write_gte(word.rt(), operand);
            }
            (0x3a, _) => self.store_gte(word),
            (_, Some(executor)) => {
                self.wait_for(Unit::Gte);
                self.occupy(Unit::Gte, gte::cycles(word.0));
                self.command(word, executor);
            }
            _ if word.rs() < 4 => {
                self.wait_for(Unit::Gte);
                let (value, host) = (self.read_gte(moved), self.load_destination(word.rt()));
                self.code.load(host, value);
                self.write_loaded(word.rt(), host);
                return Some(());
            }
            _ => self.write_gte(moved, self.operand(word.rt())),
        }
        self.land(0);
        Some(())
    }

    /// The inline commands leave to `executor` any case that would set a flag.
    fn command(&mut self, word: Word, executor: usize) {
        if !matches!(word.function(), command::NCLIP | command::AVSZ3 | command::AVSZ4) {
            return self.call_gte(executor, word.0);
        }
        let (label, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        if word.function() == command::NCLIP {
            self.winding();
            asm!(self.code; movsxd rax, edx; cmp rax, rdx; jne =>label);
        } else {
            self.total_depth(word.function() == command::AVSZ4);
            asm!(self.code; cmp rdx, 0x0fff_ffff; ja =>label; mov eax, edx; shr eax, 12);
            self.code.store(4, register(data::OTZ), EAX);
        }
        self.code.store(4, register(data::MAC0), EDX);
        self.code.store_constant(4, register(CONTROL + control::FLAG), 0);
        asm!(self.code; =>back);
        self.facts.in_edx = None;
        self.cold.push(Cold::Gte { label, function: executor, word: word.0, back });
    }

    /// Puts NCLIP's sum in `rdx`.
    fn winding(&mut self) {
        let x = |corner: usize| GTE + 4 * (data::SXY0 + corner % 3) as i32;
        for corner in 0..3 {
            asm!(self.code
                ; movsx rax, WORD [cpu + x(corner + 1) + 2]
                ; movsx rcx, WORD [cpu + x(corner + 2) + 2]
                ; sub rax, rcx
            );
            if corner == 0 {
                asm!(self.code; movsx rdx, WORD [cpu + x(corner)]; imul rdx, rax);
            } else {
                asm!(self.code; movsx rcx, WORD [cpu + x(corner)]; imul rax, rcx; add rdx, rax);
            }
        }
    }

    /// Puts the scaled sum of AVSZ3 or AVSZ4 in `rdx`.
    fn total_depth(&mut self, has_four: bool) {
        let (oldest, scale) =
            if has_four { (data::SZ0, control::ZSF4) } else { (data::SZ1, control::ZSF3) };
        self.code.load(EAX, register(oldest));
        for depth in oldest + 1..=data::SZ3 {
            self.code.alu(Alu::Add, EAX, register(depth));
        }
        asm!(self.code; movsxd rdx, DWORD [cpu + GTE + 4 * (CONTROL + scale) as i32]; imul rdx, rax);
    }

    fn store_gte(&mut self, word: Word) {
        let window = self.prepare_access(word);
        self.wait_for(Unit::Gte);
        let mut value = self.read_gte(word.rt());
        if is_computed(word.rt()) {
            value = at(FRAME, field!(stored));
            self.code.store(4, value, EAX);
        }
        let operand = self.locate(word, window);
        self.code.load(ECX, value);
        self.code.store(4, operand, ECX);
    }

    pub(super) fn call_gte(&mut self, function: usize, argument: u32) {
        asm!(self.code; mov rax, QWORD function as i64; mov ecx, argument as i32);
        self.transfer(CALL, self.routines.call_gte);
        self.facts.in_edx = None;
    }

    /// Where a register's value is: in the GTE, or in `eax` if it had to be worked out.
    fn read_gte(&mut self, index: usize) -> Operand {
        if !is_computed(index) {
            return register(index);
        }
        self.call_gte(read_data as *const () as usize, index as u32);
        Operand::Register(EAX)
    }

    fn write_gte(&mut self, index: usize, value: Operand) {
        use control::{DQA, FLAG, H, L33, LB3, RT33, ZSF3, ZSF4};
        match (index, index.checked_sub(CONTROL), value) {
            _ if is_computed(index) || index == CONTROL + FLAG => {
                self.code.load(EDX, value);
                return self.call_gte(write as *const () as usize, index as u32);
            }
            (data::VZ0 | data::VZ1 | data::VZ2 | data::IR0..=data::IR3, ..)
            | (_, Some(RT33 | L33 | LB3 | H | DQA | ZSF3 | ZSF4), _) => {
                self.code.load_extended(2, true, ECX, value);
            }
            (data::OTZ | data::SZ0..=data::SZ3, ..) => {
                self.code.load_extended(2, false, ECX, value)
            }
            (.., Operand::Register(host)) => return self.code.store(4, register(index), host),
            _ => self.code.load(ECX, value),
        }
        self.code.store(4, register(index), ECX);
    }
}
