//! Operands: their addresses, the checks that these are plain memory, and loads and stores.
//!
//! An operand that has been located is at `[rcx]`. Locating changes `rax`, but not `rdx`.

use dynasmrt::DynamicLabel;
use sameframe_m68000::ADDRESS_MASK;
use sameframe_m68000::decode::{Mode, Size};
use sameframe_m68000::parse::Argument;
use sameframe_machine::{PAGE_BITS, PAGE_SIZE, flag};

use super::block::{Compiler, EAX, EDX, Value, address_register, data_register};
use super::scan::{is_fixed, is_memory};
use crate::{Bank, FIRST_RAM_MIRROR, RAM_BYTES};

/// `MOVEM` of every register, with the word that it reads too many.
pub(super) const MAX_ACCESS_BYTES: i32 = 66;
/// Added to an address, this clears the bits of `FIRST_RAM_MIRROR` if and only if it is in RAM.
const BIAS: i32 = (ADDRESS_MASK + 1 - FIRST_RAM_MIRROR) as i32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Write,
    Modify,
}

/// The number of the register that a mode names, among those of its kind.
pub(super) fn register_of(argument: Argument) -> u8 {
    use Mode::*;
    match argument.mode {
        Data(number) | Address(number) | Indirect(number) | PostIncrement(number) => number,
        PreDecrement(number) | Displaced(number) | Indexed(number) => number,
        mode => unreachable!("{mode:?} has no register"),
    }
}

/// An operand that has no extension word.
pub(super) fn argument(mode: Mode) -> Argument {
    Argument { mode, value: 0, index: None }
}

/// The bytes that a check covers.
#[derive(Clone, Copy)]
struct Span {
    length: i32,
    /// The marks that none of them may have.
    marks: u8,
    bail: DynamicLabel,
}

impl Span {
    fn misaligned(self) -> i32 {
        (self.length > 1).into()
    }
}

impl Compiler<'_> {
    /// Puts an operand's address, plus `bias`, in `ecx`. `(An)+` and `-(An)` will move by `stride`.
    pub fn address(&mut self, operand: Argument, stride: i32, bias: i32) {
        let mut offset = bias.wrapping_add(operand.value as i32);
        if is_fixed(operand.mode) || operand.mode == Mode::PcIndexed {
            asm!(self.code; mov ecx, offset);
        } else {
            let number = register_of(operand);
            // The stack pointer stays even.
            let stride = if stride == 1 && number == 7 { 2 } else { stride };
            offset +=
                self.steps.iter().filter(|step| step.0 == number).map(|step| step.1).sum::<i32>();
            match operand.mode {
                Mode::PostIncrement(_) => self.steps.push((number, stride)),
                Mode::PreDecrement(_) => {
                    self.steps.push((number, -stride));
                    offset -= stride;
                }
                _ => {}
            }
            asm!(self.code; mov ecx, [cpu + address_register(number)]);
            if offset != 0 {
                asm!(self.code; add ecx, offset);
            }
        }
        if let Some(index) = operand.index {
            match (index.id.checked_sub(8).map(address_register), index.bits) {
                (None, 16) => asm!(self.code; movsx eax, Rw(data_register(index.id)); add ecx, eax),
                (None, _) => asm!(self.code; add ecx, Rd(data_register(index.id))),
                (Some(at), 16) => asm!(self.code; movsx eax, WORD [cpu + at]; add ecx, eax),
                (Some(at), _) => asm!(self.code; add ecx, [cpu + at]),
            }
            self.cycles += 2;
        }
    }

    /// Makes the steps of `(An)+` and `-(An)`. The instruction must not bail out after this.
    pub fn commit(&mut self) {
        for (number, step) in std::mem::take(&mut self.steps) {
            asm!(self.code; add DWORD [cpu + address_register(number)], step);
        }
    }

    /// Locates an operand of an ordinary size, and counts the cycles of getting at it.
    pub fn locate(&mut self, operand: Argument, size: Size, usage: Use) {
        self.locate_bytes(operand, size as i32, size as i32, usage);
        let accesses = if usage == Use::Modify { 2 } else { 1 };
        self.cycles += accesses * if size == Size::Long { 8 } else { 4 };
        if usage != Use::Write && matches!(operand.mode, Mode::PreDecrement(_)) {
            self.cycles += 2;
        }
    }

    pub fn locate_bytes(&mut self, operand: Argument, length: i32, stride: i32, usage: Use) {
        let reads = self.setting.checks_reads && usage != Use::Write;
        let marks = if reads { flag::READ_WATCHED } else { 0 }
            | if usage == Use::Read { 0 } else { flag::STORE_MASK };
        let span = Span { length, marks, bail: self.bail() };
        let fixed = self.map.locate(operand.value, length as usize);
        if let (true, Some((Bank::Ram, offset))) = (is_fixed(operand.mode), fixed)
            && offset as i32 & span.misaligned() == 0
            && offset % PAGE_SIZE + length as usize <= PAGE_SIZE
        {
            asm!(self.code; mov ecx, offset as i32);
            if marks != 0 {
                asm!(self.code; mov eax, (offset >> PAGE_BITS) as i32);
                self.check_page(span);
            }
            return asm!(self.code; add rcx, [frame + field!(ram.bytes)]);
        }
        self.address(operand, stride, BIAS);
        if usage != Use::Read {
            return self.find_in_ram(span, span.bail);
        }
        let is_likely_rom = if is_fixed(operand.mode) || operand.mode == Mode::PcIndexed {
            matches!(fixed, Some((Bank::Rom, _)))
        } else {
            self.points_to_rom[usize::from(register_of(operand))]
        };
        let [likely, unlikely] = if is_likely_rom {
            [Self::find_in_rom, Self::find_in_ram]
        } else {
            [Self::find_in_ram, Self::find_in_rom]
        };
        let found = self.code.new_dynamic_label();
        let otherwise = self.cold(move |compiler| {
            unlikely(compiler, span, span.bail);
            asm!(compiler.code; jmp =>found);
        });
        likely(self, span, otherwise);
        asm!(self.code; =>found);
    }

    /// Takes a biased address in `ecx`, and leaves it there for `elsewhere`.
    fn find_in_ram(&mut self, span: Span, elsewhere: DynamicLabel) {
        asm!(self.code
            ; test ecx, FIRST_RAM_MIRROR as i32 | span.misaligned()
            ; jnz =>elsewhere
            ; movzx ecx, cx
        );
        if span.length > 2 && span.marks == 0 {
            asm!(self.code; cmp ecx, RAM_BYTES as i32 - span.length; ja =>span.bail);
        } else if span.length > 2 {
            asm!(self.code
                ; mov eax, ecx
                ; and eax, PAGE_SIZE as i32 - 1
                ; cmp eax, PAGE_SIZE as i32 - span.length
                ; ja =>span.bail
            );
        }
        if span.marks != 0 {
            asm!(self.code; mov eax, ecx; shr eax, PAGE_BITS as i8);
            self.check_page(span);
        }
        asm!(self.code; add rcx, [frame + field!(ram.bytes)]);
    }

    fn find_in_rom(&mut self, span: Span, elsewhere: DynamicLabel) {
        asm!(self.code
            ; lea eax, [rcx - BIAS]
            ; and eax, ADDRESS_MASK as i32
            ; cmp eax, [frame + field!(rom_last)]
            ; jg =>elsewhere
        );
        if span.length > 1 {
            asm!(self.code; test al, 1; jnz =>span.bail);
        }
        if span.marks != 0 {
            asm!(self.code; mov ecx, eax);
            self.check_marks(span, field!(rom.marks));
            asm!(self.code; mov eax, ecx);
        }
        asm!(self.code; mov rcx, [frame + field!(rom.bytes)]; add rcx, rax);
    }

    /// For offset `ecx`, in page `eax` of RAM.
    fn check_page(&mut self, span: Span) {
        let plain = self.code.new_dynamic_label();
        let flagged = self.cold(move |compiler| {
            if span.marks & flag::CLEAN != 0 {
                asm!(compiler.code; test BYTE [rax], flag::CLEAN as i8; jnz =>span.bail);
            }
            compiler.check_marks(span, field!(ram.marks));
            asm!(compiler.code; jmp =>plain);
        });
        asm!(self.code
            ; add rax, [frame + field!(ram.flags)]
            ; test BYTE [rax], span.marks as i8
            ; jnz =>flagged
            ; =>plain
        );
    }

    fn check_marks(&mut self, Span { length, marks, bail }: Span, in_frame: i32) {
        asm!(self.code; mov rax, [frame + in_frame]);
        for at in (0..length).step_by(4) {
            match length - at {
                1 => asm!(self.code; test BYTE [rax + rcx], marks as i8),
                2 => asm!(self.code; test WORD [rax + rcx + at], i16::from_ne_bytes([marks; 2])),
                _ => asm!(self.code; test DWORD [rax + rcx + at], i32::from_ne_bytes([marks; 4])),
            }
            asm!(self.code; jnz =>bail);
        }
    }

    /// Loads from `at` bytes into the located operand.
    pub fn load(&mut self, size: Size, register: u8, at: i32) {
        match size {
            Size::Byte => asm!(self.code; movzx Rd(register), BYTE [rcx + at]),
            Size::Word => {
                asm!(self.code; movzx Rd(register), WORD [rcx + at]; rol Rw(register), 8)
            }
            Size::Long => asm!(self.code; mov Rd(register), [rcx + at]; bswap Rd(register)),
        }
    }

    /// Changes `eax`, but not the host's flags unless none of those is in use.
    pub fn store(&mut self, size: Size, value: Value, at: i32) {
        match (size, value) {
            (Size::Byte, Value::Constant(value)) => {
                asm!(self.code; mov BYTE [rcx + at], value as i8)
            }
            (Size::Word, Value::Constant(value)) => {
                asm!(self.code; mov WORD [rcx + at], (value as i16).to_be())
            }
            (Size::Long, Value::Constant(value)) => {
                asm!(self.code; mov DWORD [rcx + at], value.to_be())
            }
            (Size::Byte, Value::Register(from)) => asm!(self.code; mov [rcx + at], Rb(from)),
            (Size::Word, Value::Register(from)) => {
                asm!(self.code; mov eax, Rd(from));
                if self.host_flags == 0 {
                    asm!(self.code; rol ax, 8);
                } else {
                    asm!(self.code; xchg al, ah);
                }
                asm!(self.code; mov [rcx + at], ax);
            }
            (Size::Long, Value::Register(from)) => {
                asm!(self.code; mov eax, Rd(from); bswap eax; mov [rcx + at], eax)
            }
        }
    }

    /// An operand's value. If it has to be loaded, that is into `edx`.
    pub fn read(&mut self, operand: Argument, size: Size) -> Value {
        match operand.mode {
            Mode::Data(number) => return Value::Register(data_register(number)),
            Mode::Address(number) => asm!(self.code; mov edx, [cpu + address_register(number)]),
            mode if is_memory(mode) => {
                self.locate(operand, size, Use::Read);
                self.load(size, EDX, 0);
            }
            _ => return Value::Constant(operand.value as i32),
        }
        Value::Register(EDX)
    }

    /// The same, sign-extended to 32 bits.
    pub fn read_extended(&mut self, operand: Argument, size: Size) -> Value {
        match (size, self.read(operand, size)) {
            (Size::Word, Value::Constant(value)) => Value::Constant((value as i16).into()),
            (Size::Word, Value::Register(from)) => {
                asm!(self.code; movsx edx, Rw(from));
                Value::Register(EDX)
            }
            (_, value) => value,
        }
    }

    /// Ends an instruction by rewriting its operand, which `change` finds in the register that it is
    /// given. `change` may use `eax`.
    pub fn modify(&mut self, operand: Argument, size: Size, change: impl FnOnce(&mut Self, u8)) {
        if let Mode::Data(number) = operand.mode {
            self.commit();
            return change(self, data_register(number));
        }
        self.locate(operand, size, Use::Modify);
        self.commit();
        self.load(size, EDX, 0);
        change(self, EDX);
        self.store(size, Value::Register(EDX), 0);
    }

    /// Sets an address register.
    pub fn set_address(&mut self, number: u8, value: Value) {
        let at = address_register(number);
        match value {
            Value::Register(from) => asm!(self.code; mov [cpu + at], Rd(from)),
            Value::Constant(value) => {
                asm!(self.code; mov DWORD [cpu + at], value);
                let place = self.map.locate(value as u32, 1);
                self.points_to_rom[usize::from(number)] = matches!(place, Some((Bank::Rom, _)));
            }
        }
    }

    /// One of the sixteen registers. An address register is loaded into `eax`.
    pub fn any_register(&mut self, index: u8) -> u8 {
        let Some(number) = index.checked_sub(8) else { return data_register(index) };
        asm!(self.code; mov eax, [cpu + address_register(number)]);
        EAX
    }

    pub fn set_any_register(&mut self, index: u8, from: u8) {
        match index.checked_sub(8) {
            None => asm!(self.code; mov Rd(data_register(index)), Rd(from)),
            Some(number) => self.set_address(number, Value::Register(from)),
        }
    }
}
