//! Guards: one test of a base register that covers all the accesses through it that follow.
//!
//! A guard expects a [`Window`], by a guess. If it fails, the stepper runs the instruction and the
//! block ends. One that fails often is compiled again with a better guess, or with none.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use sameframe_machine::{PAGE_BITS, PAGE_SIZE, RawRam, flag};
use sameframe_mips::r3000::cache::LINE_BYTES;
use sameframe_mips::word::Word;

use super::arithmetic::simple_result;
use super::block::{Code, Cold, Compiler};
use super::operand::{Alu, EAX, ECX, Encode, FRAME, Operand, RAM, Shift, at};
use super::routines::field;
use crate::instruction::access_size;
use crate::{Bank, RAM_BYTES, SCRATCHPAD, SCRATCHPAD_BYTES};

/// The `ram` register points this far below RAM, so that an address in KSEG0 is an index as it is.
pub(super) const RAM_ORIGIN: u32 = 0x8000_0000;
/// The bits that are clear in an address of RAM in KUSEG or KSEG0.
pub(super) const OUTSIDE_RAM: u32 = 0x7f80_0000;
/// A guard covers no more than this, and so at most two pages.
const MAX_SPAN: i32 = 256;
const _: () = assert!(SCRATCHPAD_BYTES <= PAGE_SIZE && MAX_SPAN as usize <= PAGE_SIZE / 2);

/// The scratchpad, or one mirror of RAM without its first page, whose reads are always watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Window {
    /// The address of the memory's first byte.
    origin: u32,
}

impl Window {
    const USUAL: Self = Self { origin: RAM_ORIGIN };

    pub(super) fn around(address: u32) -> Option<Self> {
        let is_ram = address & OUTSIDE_RAM == 0 || address >> 23 == 0xa000_0000 >> 23;
        let origin = if is_ram { address & !(RAM_BYTES as u32 - 1) } else { SCRATCHPAD };
        Some(Self { origin }).filter(|window| window.holds(address, 1))
    }

    pub(super) fn bank(self) -> Bank {
        if self.origin == SCRATCHPAD { Bank::Scratchpad } else { Bank::Ram }
    }

    /// The first offset in the memory, and the length from there.
    fn extent(self) -> (u32, u32) {
        match self.bank() {
            Bank::Scratchpad => (0, SCRATCHPAD_BYTES as u32),
            _ => (PAGE_SIZE as u32, (RAM_BYTES - PAGE_SIZE) as u32),
        }
    }

    fn holds(self, address: u32, bytes: u32) -> bool {
        let (first, length) = self.extent();
        address.wrapping_sub(self.origin + first) <= length - bytes
    }
}

/// Offsets from a base register, and what that must be a multiple of.
#[derive(Clone, Copy)]
struct Span {
    start: i32,
    end: i32,
    alignment: i32,
}

impl Span {
    /// What an access may touch. An unaligned one reaches the word around its address.
    fn of(word: Word) -> Option<Self> {
        let (offset, size) = (word.signed(), access_size(word) as i32);
        match word.opcode() {
            0x22 | 0x26 | 0x2a | 0x2e => {
                Some(Self { start: offset - 3, end: offset + 4, alignment: 1 })
            }
            0x20..=0x25 | 0x28..=0x2b | 0x32 | 0x3a if offset % size == 0 => {
                Some(Self { start: offset, end: offset + size, alignment: size })
            }
            _ => None,
        }
    }

    fn hull(self, other: Self) -> Self {
        let alignment = self.alignment.max(other.alignment);
        let start = self.start.min(other.start) & -alignment;
        Self { start, end: self.end.max(other.end), alignment }
    }

    fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end && other.alignment <= self.alignment
    }

    fn len(self) -> i32 {
        self.end - self.start
    }
}

/// What is known or guessed of a register as the base of an address.
#[derive(Clone, Copy, Default)]
pub(super) struct Pointer {
    /// A value that it is likely to be near.
    sample: Option<u32>,
    /// Guards on it have kept failing.
    is_irregular: bool,
    inside: Option<(Window, Span)>,
    /// The parts of `inside` that need no care when read, and when written.
    unmarked: [Option<Span>; 2],
}

impl Pointer {
    pub(super) fn like(sample: u32) -> Self {
        Self { sample: Some(sample), ..Self::default() }
    }

    /// The same pointer with a constant added.
    pub(super) fn moved(self, by: i32) -> Self {
        let moved = |span: Span| {
            (by % span.alignment == 0).then_some(Span {
                start: span.start - by,
                end: span.end - by,
                ..span
            })
        };
        Self {
            sample: self.sample.map(|sample| sample.wrapping_add_signed(by)),
            is_irregular: self.is_irregular,
            inside: self.inside.and_then(|(window, span)| Some((window, moved(span)?))),
            unmarked: self.unmarked.map(|span| span.and_then(moved)),
        }
    }

    /// The sum of two registers, of which one is probably an index.
    pub(super) fn plus(self, other: Self) -> Self {
        let sample = match (self.sample, other.sample) {
            (Some(a), Some(b)) => Some(a.wrapping_add(b)),
            (a, b) => a.or(b).filter(|&address| address >= SCRATCHPAD),
        };
        Self { sample, ..Self::default() }
    }
}

pub(super) fn is_store(word: Word) -> bool {
    word.opcode() & 8 != 0
}

impl Compiler<'_> {
    /// Makes sure that an access is to plain memory, unless that is not to be expected. It uses `rax`,
    /// `rcx` and `rdx`.
    pub(super) fn guard(&mut self, word: Word) -> Option<Window> {
        let (base, own) = (word.rs(), Span::of(word)?);
        if self.lessons.window(self.site.pc) == Some(None) {
            self.facts.pointers[base].is_irregular = true;
            return None;
        }
        let window = match self.facts.pointers[base].inside {
            Some((window, span)) if span.covers(own) => window,
            _ => self.guard_place(word, own)?,
        };
        let kind = usize::from(is_store(word));
        let may_be_marked = is_store(word) || self.lessons.watches_reads;
        let Pointer { inside, unmarked, .. } = self.facts.pointers[base];
        if may_be_marked && !unmarked[kind].is_some_and(|span| span.covers(own)) {
            let inside = inside?.1;
            let span = self.span_ahead(word, own, |next, span| {
                is_store(next) == is_store(word) && inside.covers(span)
            });
            self.guard_marks(word, window, span);
            self.facts.pointers[base].unmarked[kind] = Some(span);
        }
        Some(window)
    }

    /// Widens `span` by the coming accesses through the same base that are `wanted`.
    fn span_ahead(&self, word: Word, mut span: Span, wanted: impl Fn(Word, Span) -> bool) -> Span {
        let base = word.rs();
        let changes_base = |word: Word| {
            let is_load = matches!(word.opcode(), 0x20..=0x26) && word.rt() == base;
            is_load || simple_result(word) == Some(base)
        };
        let mut previous = word;
        for &next in self.upcoming {
            if changes_base(std::mem::replace(&mut previous, next)) {
                break;
            }
            if let Some(more) = Span::of(next).filter(|_| next.rs() == base)
                && wanted(next, span.hull(more))
                && span.hull(more).len() <= MAX_SPAN
            {
                span = span.hull(more);
            }
        }
        span
    }

    /// Tests that the base is aligned, and that what it reaches is in the window expected.
    fn guard_place(&mut self, word: Word, own: Span) -> Option<Window> {
        let (base, span) = (word.rs(), self.span_ahead(word, own, |_, _| true));
        let (pointer, lesson) = (self.facts.pointers[base], self.lessons.window(self.site.pc));
        if pointer.is_irregular {
            return None;
        }
        let guess = |sample: u32| Window::around(sample.wrapping_add_signed(word.signed()));
        let window = match self.facts.constants[base] {
            Some(value) => guess(value).filter(|window| {
                window.holds(value.wrapping_add_signed(span.start), span.len() as u32)
                    && value.is_multiple_of(span.alignment as u32)
            })?,
            None => {
                let window = lesson.or(pointer.sample.map(guess)).unwrap_or(Some(Window::USUAL))?;
                let ((first, length), bits) = (window.extent(), span.alignment.trailing_zeros());
                let (host, bail) = (self.base(base), self.bail_from_guard(window));
                let offset = span.start.wrapping_sub_unsigned(window.origin + first);
                self.code.load_address(4, EAX, at(host, offset));
                // The rotation makes a misaligned address a very large one.
                self.code.shift(Shift::RotateRight, EAX, Some(bits));
                let last = (length - span.len() as u32) >> bits;
                asm!(self.code; cmp eax, last as i32; ja =>bail);
                window
            }
        };
        let (first, length) = window.extent();
        let (sample, inside) = (Some(window.origin + first + length / 2), Some((window, span)));
        self.facts.pointers[base] = Pointer { sample, inside, ..Pointer::default() };
        Some(window)
    }

    /// Tests the flags of the pages that a span inside the window lies on.
    fn guard_marks(&mut self, word: Word, window: Window, span: Span) {
        let (label, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        let bits = if is_store(word) { flag::STORE_MASK } else { flag::READ_WATCHED };
        let (host, bail) = (self.base(word.rs()), self.bail_from_guard(window));
        let offset = |within: i32| within.wrapping_sub_unsigned(window.origin);
        self.code.encode(8, &[0x8b], ECX, at(FRAME, raw(window.bank(), offset_of!(RawRam, flags))));
        let is_one_page = window.bank() == Bank::Scratchpad || span.len() <= span.alignment;
        let constant = self.facts.constants[word.rs()];
        let mut tested = None;
        for within in [span.start, span.end - 1].into_iter().take(2 - usize::from(is_one_page)) {
            let page = match constant {
                _ if window.bank() == Bank::Scratchpad => at(ECX, 0),
                Some(base) => at(ECX, offset(within).wrapping_add_unsigned(base) >> PAGE_BITS),
                None => {
                    self.code.load_address(4, EAX, at(host, offset(within)));
                    self.code.shift(Shift::Right, EAX, Some(PAGE_BITS as u32));
                    Operand::Memory { base: ECX, index: Some(EAX), offset: 0 }
                }
            };
            if constant.is_none() || tested.replace(page) != Some(page) {
                self.code.test_byte(page, bits);
                asm!(self.code; jnz =>label);
            }
        }
        asm!(self.code; =>back);
        let routine = self.routines.check_span[window.bank() as usize][usize::from(is_store(word))];
        let (start, length) = (at(host, offset(span.start)), span.len());
        self.cold.push(Cold::Flagged { label, routine, start, length, back, bail });
    }

    /// The memory at `offset` from a base that a guard has covered. It may use `rax` and `rdx`.
    pub(super) fn guarded(&mut self, window: Window, base: usize, offset: i32) -> Operand {
        let host = self.base(base);
        let below = RAM_ORIGIN.wrapping_sub(window.origin) as i32;
        if window.bank() == Bank::Scratchpad {
            asm!(self.code; mov rax, [BYTE frame + field!(scratchpad.bytes) as i8]);
            Operand::Memory { base: EAX, index: Some(host), offset: offset - SCRATCHPAD as i32 }
        } else if window.origin >= RAM_ORIGIN {
            Operand::Memory { base: RAM, index: Some(host), offset: offset + below }
        } else {
            self.code.load_address(4, EAX, at(host, below));
            Operand::Memory { base: RAM, index: Some(EAX), offset }
        }
    }
}

/// The offset in the frame of a field of a bank's [`RawRam`].
pub(super) fn raw(bank: Bank, field: usize) -> i32 {
    field as i32 + if bank == Bank::Ram { field!(ram) } else { field!(scratchpad) }
}

/// The routine for `ecx` bytes at offset `eax` that lie on a flagged page. It sets ZF if the lines
/// of the cache that they touch have no mark, and calls `make_dirty` for a store to a clean page.
pub(super) fn check_span(code: &mut Code, bank: Bank, is_store: bool, make_dirty: DynamicLabel) {
    let bits = if is_store { flag::STORE_MASK } else { flag::READ_WATCHED };
    asm!(code
        ; push rdx
        ; push rsi
        ; push rdi
        ; lea ecx, [rax + rcx - 1]
        ; mov rsi, [frame + raw(bank, offset_of!(RawRam, marks))]
        ; mov rdi, QWORD i64::from_ne_bytes([bits; 8])
        ; mov edx, eax
        ; and edx, -(LINE_BYTES as i32)
        ; next:
        ; test [rsi + rdx], rdi
        ; jnz >done
        ; test [rsi + rdx + 8], rdi
        ; jnz >done
        ; add edx, LINE_BYTES as i32
        ; cmp edx, ecx
        ; jbe <next
    );
    if is_store {
        asm!(code
            ; mov rsi, [frame + raw(bank, offset_of!(RawRam, flags))]
            ; mov edx, eax
            ; shr edx, PAGE_BITS as i8
            ; movzx edi, BYTE [rsi + rdx]
            ; mov edx, ecx
            ; shr edx, PAGE_BITS as i8
            ; or dil, [rsi + rdx]
            ; test dil, flag::CLEAN as i8
            ; jz >done
            ; pop rdi
            ; pop rsi
            ; mov edx, ecx
            ; mov ecx, eax
            ; call =>make_dirty
            ; pop rdx
            ; xor eax, eax
            ; ret
        );
    } else {
        code.alu(Alu::Xor, EAX, Operand::Register(EAX));
    }
    asm!(code; done:; pop rdi; pop rsi; pop rdx; ret);
}
