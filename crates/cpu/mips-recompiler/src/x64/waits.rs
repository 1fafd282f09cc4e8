//! What instructions wait for: memory, the cache, the multiplier and the GTE.
//!
//! A stretch pays beforehand as if all its accesses were to RAM, and gets some back if one is not. The
//! other waits are paid as they come, so the stretch runs only if the longest that they could be fits too.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_math::gte;
use sameframe_mips::r3000::cache::{self, Fill, LINE_BYTES, LINES, MISS_CYCLES, PHYSICAL};
use sameframe_mips::r3000::timing::{self, DIVIDE, MULTIPLY, MULTIPLY_LIMITS, RAM_WAIT};
use sameframe_mips::r3000::{Cpu, InstructionCache};
use sameframe_mips::word::Word;

use super::block::{Code, Cold, Compiler};
use super::routines::field;
use super::scan::{Kind, kind};
use crate::RAM_BYTES;

const TAGS: i32 = offset_of!(InstructionCache, tags) as i32;
const WITHIN_LINE: u32 = LINE_BYTES as u32 - 1;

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
    let is_slot =
        |index: usize| index > 0 && matches!(kind(words[index - 1]), Kind::Branch | Kind::Jump);
    let cycles = |index: usize| {
        let next =
            timing::words_after(pc + 4 * index as u32, &peek).take_while(|_| !is_slot(index));
        timing::access_cycles(words[index].0, RAM_WAIT, next)
    };
    let beyond = if is_slot(words.len() - 1) { 0 } else { timing::LOOK_AHEAD };
    ((0..words.len()).map(cycles).collect(), beyond)
}

/// The most that a stretch can wait for the cache, the multiplier and the GTE.
pub(super) fn longest(pc: u32, stretch: &[Word]) -> u32 {
    let lines = ((pc & WITHIN_LINE) + 4 * stretch.len() as u32).div_ceil(LINE_BYTES as u32);
    let misses = if cache::is_cached(pc) { lines * MISS_CYCLES } else { 0 };
    // What was started before the stretch is waited for once.
    let (mut earlier_product, mut earlier_command, mut started) = (0, 0, 0);
    for word in stretch {
        match (word.opcode(), word.function()) {
            (0x00, 0x10 | 0x12) => earlier_product = DIVIDE,
            (0x00, 0x18 | 0x19) => started += MULTIPLY[2],
            (0x00, 0x1a | 0x1b) => started += DIVIDE,
            (0x12 | 0x3a, _) => earlier_command = timing::MAX_GTE_COMMAND,
            _ => {}
        }
        if word.opcode() == 0x12 && word.rs() >= 16 {
            started += gte::cycles(word.0);
        }
    }
    misses + earlier_product + earlier_command + started
}

impl Compiler<'_> {
    /// Looks the instruction at `pc` up in the cache, if it is the first of its line or of the block.
    /// `ahead` has been paid for it and the rest of its stretch.
    pub(super) fn fetch(&mut self, pc: u32, ahead: u32) {
        let within = pc & WITHIN_LINE;
        if !cache::is_cached(pc) || within != 0 && pc != self.start {
            return;
        }
        let (label, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        let (address, tag) = (pc & PHYSICAL, TAGS + 4 * cache::line_index(pc) as i32);
        asm!(self.code; mov rax, [frame + field!(instruction_cache)]);
        if within == 0 {
            asm!(self.code; cmp DWORD [rax + tag], address as i32; jne =>label);
        } else {
            asm!(self.code; mov ecx, address as i32; sub ecx, [rax + tag]; cmp ecx, within as i32; ja =>label);
        }
        asm!(self.code; =>back);
        self.cold.push(Cold::Miss { label, address, ahead, back });
    }

    /// How far `overtime` is beyond the cycle at which the instruction being compiled starts.
    fn lead(&self) -> i32 {
        (self.site.ahead + 1 - timing::cycles(self.site.pc)) as i32
    }

    /// It uses `rax`.
    pub(super) fn wait_for(&mut self, unit: Unit) {
        if !std::mem::replace(&mut self.facts.is_ready[unit as usize], true) {
            let lead = self.lead();
            asm!(self.code
                ; mov rax, [cpu + unit.ready_time()]
                ; sub rax, [frame + field!(deadline)]
                ; add rax, lead
                ; cmp rax, overtime
                ; cmovg overtime, rax
            );
        }
    }

    /// It uses `rdx`.
    pub(super) fn occupy(&mut self, unit: Unit, cycles: u32) {
        let after = cycles as i32 - self.lead();
        asm!(self.code; lea rdx, [overtime + after]);
        self.set_ready_time(unit);
    }

    /// Starts a multiplication of `eax`. It uses `rdx`, `rsi` and `rdi`.
    pub(super) fn occupy_multiplier(&mut self, is_signed: bool) {
        let [fast, middle, slow] = MULTIPLY.map(|cycles| cycles as i32 - self.lead());
        asm!(self.code; mov esi, eax);
        if is_signed {
            asm!(self.code; cdq; xor esi, edx);
        }
        asm!(self.code; lea rdx, [overtime + fast]);
        for (limit, after) in MULTIPLY_LIMITS.into_iter().zip([middle, slow]) {
            asm!(self.code; lea rdi, [overtime + after]; cmp esi, limit as i32; cmovae rdx, rdi);
        }
        self.set_ready_time(Unit::Multiplier);
    }

    /// `rdx` is the time less the deadline.
    fn set_ready_time(&mut self, unit: Unit) {
        asm!(self.code; add rdx, [frame + field!(deadline)]; mov [cpu + unit.ready_time()], rdx);
        self.facts.is_ready[unit as usize] = false;
    }
}

/// The routine that does what [`InstructionCache::fill`] does to the cache in `rax`, for the physical
/// address in `edx`. `esi` has been paid ahead.
pub(super) fn fill_line(code: &mut Code) {
    const LINE: i32 = offset_of!(InstructionCache, lines) as i32;
    const LAST: i32 = offset_of!(InstructionCache, last_fill) as i32;
    asm!(code
        ; add overtime, MISS_CYCLES as i32
        ; mov rcx, [frame + field!(deadline)]
        ; add rcx, overtime
        ; sub rcx, rsi
        ; mov [rax + LAST + offset_of!(Fill, ended) as i32], rcx
        ; mov [rax + LAST + offset_of!(Fill, address) as i32], edx
        ; mov ecx, edx
        ; and ecx, ((LINES - 1) * LINE_BYTES) as i32
        ; movups xmm0, [rax + rcx + LINE]
        ; movups [rax + LAST + offset_of!(Fill, old_line) as i32], xmm0
        ; mov esi, edx
        ; and esi, (RAM_BYTES - LINE_BYTES) as i32
        ; movups xmm0, [ram + rsi]
        ; movups [rax + rcx + LINE], xmm0
        ; shr ecx, 2
        ; mov esi, [rax + rcx + TAGS]
        ; mov [rax + LAST + offset_of!(Fill, old_tag) as i32], esi
        ; xor esi, edx
        ; cmp esi, WITHIN_LINE as i32
        ; ja >another_line
        ; and edx, !WITHIN_LINE as i32
        ; another_line:
        ; mov [rax + rcx + TAGS], edx
        ; ret
    );
}
