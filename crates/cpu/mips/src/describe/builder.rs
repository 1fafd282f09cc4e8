//! Collects one instruction's name, syntax, flow and effects.

use sameframe_machine::Address;
use sameframe_machine::isa::{
    Effect, EffectiveAddress, Flow, Instruction, IsaKind, MemoryOperand, Op, Operand, RegisterId,
    RegisterPart, Span,
};

use crate::word::Word;

pub(super) const ZERO: Operand = Operand::Constant(0);

pub(super) struct Builder {
    pub(super) instruction: Instruction,
    /// How the operands are written; `text` lists the letters.
    pub(super) syntax: &'static str,
    pub(super) word: Word,
    pub(super) is_r5900: bool,
}

/// Some bits of a register; of `zero`, the constant.
pub(super) fn part(id: RegisterId, low_bit: usize, bits: usize) -> Operand {
    let part = RegisterPart { id, low_bit: low_bit as u8, bits: bits as u8 };
    if id == 0 { ZERO } else { Operand::Register(part) }
}

/// The low bits of a general register.
pub(super) fn general(index: usize, bits: usize) -> Operand {
    part(index as RegisterId, 0, bits)
}

impl Builder {
    pub(super) fn decode(kind: IsaKind, address: Address, bytes: &[u8]) -> Self {
        let word = bytes.first_chunk().map(|bytes| u32::from_le_bytes(*bytes));
        let illegal =
            Instruction { flow: Flow::Illegal, ..Instruction::plain(address, 4, ".word") };
        let mut builder = Self {
            instruction: Instruction::plain(address, 4, ""),
            syntax: "",
            word: Word(word.unwrap_or(0)),
            is_r5900: kind == IsaKind::R5900,
        };
        if word.and_then(|_| builder.primary()).is_none() {
            builder.instruction = illegal;
            builder.syntax = if word.is_some() { " W" } else { " ?" };
        }
        builder
    }

    /// Fails on an empty mnemonic, which is how tables mark their gaps.
    pub(super) fn name(&mut self, mnemonic: &'static str, syntax: &'static str) -> Option<()> {
        (self.instruction.mnemonic, self.syntax) = (mnemonic, syntax);
        (!mnemonic.is_empty()).then_some(())
    }

    /// The width of an integer result.
    pub(super) fn native(&self) -> usize {
        if self.is_r5900 { 64 } else { 32 }
    }

    pub(super) fn s(&self, bits: usize) -> Operand {
        general(self.word.rs(), bits)
    }

    pub(super) fn t(&self, bits: usize) -> Operand {
        general(self.word.rt(), bits)
    }

    pub(super) fn d(&self, bits: usize) -> Operand {
        general(self.word.rd(), bits)
    }

    pub(super) fn memory(&self, width: u8, span: Span) -> Operand {
        let base = (self.word.rs() != 0).then(|| RegisterPart::low(self.word.rs() as u8, 32));
        let address = EffectiveAddress { base, index: None, offset: self.word.signed() as u32 };
        Operand::Memory(MemoryOperand { address, width, span })
    }

    /// Adds an effect, unless its target is a constant register.
    pub(super) fn write(&mut self, target: Operand, op: Op, sources: &[Operand]) {
        if !matches!(target, Operand::Constant(_)) {
            self.instruction.effects.push(Effect { target, op, sources: sources.into() });
        }
    }

    pub(super) fn copy(&mut self, target: Operand, source: Operand) {
        self.write(target, Op::Copy, &[source]);
    }

    pub(super) fn compute(&mut self, target: Operand, sources: &[Operand]) {
        self.write(target, Op::Other, sources);
    }

    /// Moves a word into general register `index`, which on the R5900 extends its sign.
    pub(super) fn move_word(&mut self, index: usize, source: Operand) {
        let extends = self.is_r5900 && !matches!(source, Operand::Constant(..0x8000_0000));
        let op = if extends { Op::SignExtend } else { Op::Copy };
        self.write(general(index, self.native()), op, &[source]);
    }

    /// Marks the general register written as arriving one instruction late, as on the R3000A.
    pub(super) fn delay_load(&mut self) {
        self.instruction.has_load_delay = !self.is_r5900 && self.word.rt() != 0;
    }

    pub(super) fn transfer(&mut self, flow: Flow) {
        self.instruction.flow = flow;
        self.instruction.has_delay_slot = true;
    }

    pub(super) fn branch_target(&self) -> Address {
        self.word.branch_target(self.instruction.address)
    }

    pub(super) fn branch(&mut self, tests: &[Operand], likely: bool) {
        self.transfer(Flow::Branch { target: self.branch_target(), tests: tests.into() });
        self.instruction.annuls_delay_slot = likely;
    }

    /// `BCzF`, `BCzT` and the R5900's likely forms, named in that order.
    pub(super) fn branch_on_coprocessor(
        &mut self,
        names: [&'static str; 4],
        tests: &[Operand],
    ) -> Option<()> {
        let form = if self.is_r5900 { self.word.rt() } else { self.word.rt() & 1 };
        self.branch(tests, form & 2 != 0);
        self.name(names.get(form)?, " b")
    }
}
