//! What instructions wait for: memory, the multiplier and the GTE.
//!
//! The cost of an access is known when it is compiled. The other waits are paid as they come, so a
//! stretch runs only if the longest that they could be fits before the deadline.

use std::mem::offset_of;

use dynasmrt::DynasmApi;
use sameframe_math::gte;
use sameframe_mips::r3000::Cpu;
use sameframe_mips::r3000::cache::{self, MISS_CYCLES};
use sameframe_mips::r3000::timing::{self, DIVIDE, MULTIPLY, MULTIPLY_LIMITS, RAM_WAIT};
use sameframe_mips::word::Word;

use super::block::Compiler;
use super::fetch::WITHIN_LINE;
use super::operand::{EAX, ECX, Encode, OVERTIME, Operand};
use super::routines::field;
use super::scan::has_slot;

/// The stepper runs a stretch that may not fit before the deadline, so one is cut after about this many cycles.
const LONG_STRETCH: u32 = 72;

/// What works beside the processor.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Multiplier,
    Gte,
}

impl Unit {
    fn ready_time(self) -> i32 {
        match self {
            Unit::Multiplier => offset_of!(Cpu, product_ready) as i32,
            Unit::Gte => offset_of!(Cpu, gte_ready) as i32,
        }
    }
}

/// What each word of a block adds if it reaches RAM, and how many words beyond the block decide that.
pub(super) fn of_accesses(
    pc: u32,
    words: &[Word],
    peek: impl Fn(u32) -> Option<u32>,
) -> (Vec<u32>, usize) {
    let is_slot = |index: usize| index > 0 && has_slot(words[index - 1]);
    let cycles = |index: usize| {
        let next =
            timing::words_after(pc + 4 * index as u32, &peek).take_while(|_| !is_slot(index));
        timing::access_cycles(words[index].0, RAM_WAIT, next)
    };
    let beyond = if is_slot(words.len() - 1) { 0 } else { timing::LOOK_AHEAD };
    ((0..words.len()).map(cycles).collect(), beyond)
}

impl Compiler<'_> {
    /// How many of the words at `pc` make the next stretch, and the most cycles that they can take.
    pub(super) fn measure_stretch(&self, pc: u32, words: &[Word]) -> (usize, u32) {
        let [multiplier, gte] = self.facts.busy_for;
        let (mut multiplier, mut gte) = (multiplier.min(DIVIDE), gte.min(timing::MAX_GTE_COMMAND));
        let (mut cycles, mut end) = (0, words.len());
        for (index, &word) in words.iter().enumerate() {
            let address = pc + 4 * index as u32;
            let starts_line = index == 0 || address & WITHIN_LINE == 0;
            cycles += self.cycles(address);
            cycles += if starts_line && cache::is_cached(pc) { MISS_CYCLES } else { 0 };
            match (word.opcode(), word.function(), word.rs()) {
                (0x00, 0x10 | 0x12, _) => cycles += std::mem::take(&mut multiplier),
                (0x00, 0x18 | 0x19, _) => multiplier = MULTIPLY[2],
                (0x00, 0x1a | 0x1b, _) => multiplier = DIVIDE,
                (0x12, _, 16..) => cycles += std::mem::replace(&mut gte, gte::cycles(word.0)),
                (0x12, _, 0 | 2) | (0x3a, ..) => cycles += std::mem::take(&mut gte),
                _ => {}
            }
            (multiplier, gte) = (multiplier.saturating_sub(1), gte.saturating_sub(1));
            // A load at the end of a stretch would have to be kept in flight.
            let is_load = matches!(word.opcode(), 0x10 | 0x12 | 0x20..=0x26);
            let is_near_branch = words[index..].iter().take(4).any(|&word| has_slot(word));
            if has_slot(word) {
                end = index + 2;
            } else if index + 1 == end || cycles >= LONG_STRETCH && !is_load && !is_near_branch {
                return (index + 1, cycles);
            }
        }
        (end, cycles)
    }

    /// Brings the cache up to the instruction being compiled, and gives how far beyond `overtime`
    /// that starts. It uses `rax`, `rcx` and `rdx`.
    fn start_time(&mut self) -> i32 {
        self.fetch_through(self.site.pc);
        self.facts.unpaid + timing::cycles(self.site.pc) as i32 - 1
    }

    /// It uses `rax`, `rcx` and `rdx`.
    pub(super) fn wait_for(&mut self, unit: Unit) {
        if std::mem::take(&mut self.facts.busy_for[unit as usize]) > 0 {
            let start = self.start_time();
            asm!(self.code
                ; mov rax, [cpu + unit.ready_time()]
                ; sub rax, [BYTE frame + field!(deadline) as i8]
                ; sub rax, start
                ; cmp rax, overtime
                ; cmovg overtime, rax
            );
        }
    }

    /// It uses `rax`, `rcx` and `rdx`.
    pub(super) fn occupy(&mut self, unit: Unit, cycles: u32) {
        let end = self.start_time() + cycles as i32;
        asm!(self.code; mov rax, [BYTE frame + field!(deadline) as i8]);
        self.set_ready_time(unit, end, cycles);
    }

    /// Starts a multiplication by a guest register. It uses `rax`, `rcx` and `rdx`.
    pub(super) fn occupy_multiplier(&mut self, factor: usize, is_signed: bool) {
        let [fast, middle, slow] = MULTIPLY;
        let end = self.start_time() + slow as i32;
        self.read(ECX, factor);
        if is_signed {
            asm!(self.code; mov eax, ecx; sar eax, 31; xor ecx, eax);
        }
        // Each limit that the factor is below takes its share off the slowest time.
        let [low, high] = MULTIPLY_LIMITS.map(|limit| limit as i32);
        asm!(self.code
            ; cmp ecx, low
            ; sbb rax, rax
            ; and rax, BYTE (middle - fast) as i8
            ; cmp ecx, high
            ; sbb rcx, rcx
            ; and rcx, BYTE (slow - middle) as i8
            ; add rcx, rax
            ; mov rax, [BYTE frame + field!(deadline) as i8]
            ; sub rax, rcx
        );
        self.set_ready_time(Unit::Multiplier, end, slow);
    }

    /// The time is `end` after the sum of `rax` and `overtime`, and at most `longest` from now.
    fn set_ready_time(&mut self, unit: Unit, end: i32, longest: u32) {
        let time = Operand::Memory { base: EAX, index: Some(OVERTIME), offset: end };
        self.code.load_address(8, EAX, time);
        asm!(self.code; mov [cpu + unit.ready_time()], rax);
        self.facts.busy_for[unit as usize] = longest;
    }
}
