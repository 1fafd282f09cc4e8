//! What each instruction writes, from what, and where control goes.
//!
//! In an [`Op::Add`] or [`Op::Subtract`], a source narrower than the target is sign-extended.

use sameframe_machine::isa::{
    Effect, EffectiveAddress, Flow, Instruction, MemoryOperand, Op, Operand, RegisterId,
    RegisterPart, Span, Target,
};

use super::{SR, USP};
use crate::alu::sign_extend;
use crate::decode::{Binary, Bit, Extended, Mode, Operation, Shift, Size, Unary};
use crate::parse::{Argument, Parsed};
use Operand::{Constant, Register};

const SP: RegisterId = 15;
const CARRY: Operand = part(SR, 0, 1);
const OVERFLOW: Operand = part(SR, 1, 1);
const ZERO: Operand = part(SR, 2, 1);
const NEGATIVE: Operand = part(SR, 3, 1);
const EXTEND: Operand = part(SR, 4, 1);
const NZVC: Operand = part(SR, 0, 4);
const CCR: Operand = part(SR, 0, 5);

const fn part(id: RegisterId, low_bit: u8, bits: u8) -> Operand {
    Register(RegisterPart { id, low_bit, bits })
}

const fn whole(id: RegisterId) -> Operand {
    part(id, 0, 32)
}

fn based(id: RegisterId, offset: u32) -> EffectiveAddress {
    EffectiveAddress { base: Some(RegisterPart::low(id, 32)), index: None, offset }
}

fn memory(address: EffectiveAddress, width: u8) -> Operand {
    Operand::Memory(MemoryOperand { address, width, span: Span::Whole })
}

fn displaced(address: EffectiveAddress, by: u32) -> EffectiveAddress {
    EffectiveAddress { offset: address.offset.wrapping_add(by), ..address }
}

/// The flags that a condition tests.
fn tested(condition: u8) -> &'static [Operand] {
    match condition >> 1 {
        0 => &[],
        1 => &[CARRY, ZERO],
        2 => &[CARRY],
        3 => &[ZERO],
        4 => &[OVERFLOW],
        5 => &[NEGATIVE],
        6 => &[NEGATIVE, OVERFLOW],
        _ => &[NEGATIVE, OVERFLOW, ZERO],
    }
}

/// The register that an argument names or points through.
fn register_of(argument: Argument) -> Option<RegisterId> {
    match argument.mode {
        Mode::Data(register) => Some(register),
        Mode::Address(register)
        | Mode::Indirect(register)
        | Mode::PostIncrement(register)
        | Mode::PreDecrement(register)
        | Mode::Displaced(register)
        | Mode::Indexed(register) => Some(8 + register),
        _ => None,
    }
}

struct Description<'a> {
    parsed: &'a Parsed,
    instruction: Instruction,
    /// How far the operands seen so far have moved each register. Effects are all in terms of the
    /// registers as the instruction found them, so later operands are offset by this.
    moved: [u32; 16],
}

pub(super) fn describe(parsed: &Parsed) -> Instruction {
    let instruction = Instruction::plain(parsed.address, parsed.length, parsed.mnemonic);
    let mut description = Description { parsed, instruction, moved: [0; 16] };
    description.operation();
    for (id, moved) in (0..).zip(description.moved) {
        if moved != 0
            && description.instruction.effects.iter().all(|effect| effect.target != whole(id))
        {
            description.effect(whole(id), Op::Add, &[whole(id), Constant(moved)]);
        }
    }
    description.instruction
}

impl Description<'_> {
    fn effect(&mut self, target: Operand, op: Op, sources: &[Operand]) {
        self.instruction.effects.push(Effect { target, op, sources: sources.into() });
    }

    fn flags(&mut self, flags: Operand, sources: &[Operand]) {
        self.effect(flags, Op::Other, sources);
    }

    /// An effect whose result also sets `flags`.
    fn flagged(&mut self, target: Operand, op: Op, sources: &[Operand], flags: Operand) {
        self.effect(target, op, sources);
        self.flags(flags, sources);
    }

    fn advance(&mut self, id: RegisterId, by: u32) {
        self.moved[usize::from(id)] = self.moved[usize::from(id)].wrapping_add(by);
    }

    fn address(&mut self, argument: Argument, bytes: u32) -> EffectiveAddress {
        let base = register_of(argument);
        let stride = if bytes == 1 && base == Some(SP) { 2 } else { bytes };
        if let Mode::PreDecrement(register) = argument.mode {
            self.advance(8 + register, stride.wrapping_neg());
        }
        let registers = base.into_iter().chain(argument.index.map(|index| index.id));
        let offset =
            registers.fold(argument.value, |sum, id| sum.wrapping_add(self.moved[usize::from(id)]));
        if let Mode::PostIncrement(register) = argument.mode {
            self.advance(8 + register, stride);
        }
        EffectiveAddress {
            base: base.map(|id| RegisterPart::low(id, 32)),
            index: argument.index,
            offset,
        }
    }

    fn operand(&mut self, argument: Argument, size: Size) -> Operand {
        match argument.mode {
            Mode::Data(register) => part(register, 0, 8 * size as u8),
            Mode::Address(register) => part(8 + register, 0, 8 * size as u8),
            Mode::Absent | Mode::Immediate | Mode::Quick(_) => Constant(argument.value),
            Mode::Ccr => CCR,
            Mode::Sr => part(SR, 0, 16),
            Mode::Usp => whole(USP),
            _ => memory(self.address(argument, size as u32), size as u8),
        }
    }

    fn operands(&mut self) -> (Operand, Operand) {
        let Parsed { source, target, size, .. } = *self.parsed;
        (self.operand(source, size), self.operand(target, size))
    }

    fn push(&mut self, value: Operand) {
        self.advance(SP, 4u32.wrapping_neg());
        self.effect(memory(based(SP, 4u32.wrapping_neg()), 4), Op::Copy, &[value]);
    }

    fn operation(&mut self) {
        let Parsed { operation, source, target, size, .. } = *self.parsed;
        let register = register_of(target).unwrap_or(0);
        match operation {
            Operation::Move => self.moves(),
            Operation::Movem => self.movem(),
            Operation::Movep => self.movep(),
            Operation::Binary(binary) => self.binary(binary),
            Operation::Unary(unary) => self.unary(unary),
            Operation::Extended(extended) => {
                let (source, target) = self.operands();
                // SUBX of a register from itself spreads the X flag over it.
                let ignores_operands = extended == Extended::Subx && source == target;
                let sources = [EXTEND, target, source];
                self.extended(target, &sources[..if ignores_operands { 1 } else { 3 }]);
            }
            Operation::Shift(shift) => self.shift(shift),
            Operation::Bit(bit) => self.bit(bit),
            Operation::Lea => {
                let address = self.address(source, 0);
                self.effect(whole(register), Op::Copy, &[Operand::AddressOf(address)]);
            }
            Operation::Pea => {
                let address = self.address(target, 0);
                self.push(Operand::AddressOf(address));
            }
            Operation::Exg => {
                let (source, target) = self.operands();
                self.effect(target, Op::Copy, &[source]);
                if source != target {
                    self.effect(source, Op::Copy, &[target]);
                }
            }
            Operation::Swap => {
                self.effect(part(register, 0, 16), Op::Copy, &[part(register, 16, 16)]);
                self.effect(part(register, 16, 16), Op::Copy, &[part(register, 0, 16)]);
                self.flags(NZVC, &[whole(register)]);
            }
            Operation::Ext => {
                let bits = 8 * size as u8;
                self.flagged(
                    part(register, 0, bits),
                    Op::SignExtend,
                    &[part(register, 0, bits / 2)],
                    NZVC,
                );
            }
            Operation::Link => {
                let frame = register_of(source).unwrap_or(SP);
                self.push(whole(frame));
                if frame != SP {
                    self.effect(whole(frame), Op::Add, &[whole(SP), Constant(4u32.wrapping_neg())]);
                }
                self.advance(SP, sign_extend::<2>(target.value));
            }
            Operation::Unlk => {
                self.effect(whole(register), Op::Copy, &[memory(based(register, 0), 4)]);
                if register != SP {
                    self.effect(whole(SP), Op::Add, &[whole(register), Constant(4)]);
                }
            }
            Operation::Tst => {
                let (_, target) = self.operands();
                self.flags(NZVC, &[target]);
            }
            Operation::Tas => {
                let (_, target) = self.operands();
                self.flagged(target, Op::Or, &[target, Constant(0x80)], NZVC);
            }
            Operation::Mulu | Operation::Muls | Operation::Chk => {
                let (source, target) = self.operands();
                if operation != Operation::Chk {
                    self.effect(whole(register), Op::Other, &[target, source]);
                }
                self.flags(NZVC, &[target, source]);
            }
            Operation::Divu | Operation::Divs => {
                let (source, _) = self.operands();
                self.flagged(whole(register), Op::Other, &[whole(register), source], NZVC);
            }
            Operation::Scc(condition) => match (condition, self.operands().1) {
                (0, target) => self.effect(target, Op::Copy, &[Constant(0xFF)]),
                (1, target) => self.effect(target, Op::Copy, &[Constant(0)]),
                (_, target) => self.effect(target, Op::Other, tested(condition)),
            },
            Operation::Stop => self.effect(part(SR, 0, 16), Op::Other, &[Constant(target.value)]),
            _ => self.instruction.flow = self.control(),
        }
    }

    fn control(&mut self) -> Flow {
        let Parsed { operation, source, target, .. } = *self.parsed;
        match operation {
            Operation::Bcc(0) | Operation::Jmp => Flow::Jump(self.destination()),
            Operation::Bcc(condition) => {
                Flow::Branch { target: target.value, tests: tested(condition).into() }
            }
            Operation::Dbcc(condition @ 1..) => {
                let counter = self.operand(source, Size::Word);
                let tests = [&[counter], tested(condition)].concat();
                match condition {
                    1 => self.effect(counter, Op::Subtract, &[counter, Constant(1)]),
                    _ => self.effect(counter, Op::Other, &tests),
                }
                Flow::Branch { target: target.value, tests: tests.as_slice().into() }
            }
            Operation::Bsr | Operation::Jsr => {
                let destination = self.destination();
                self.push(Constant(self.instruction.end()));
                Flow::Call(destination)
            }
            Operation::Rts => {
                self.advance(SP, 4);
                Flow::Return
            }
            Operation::Rtr | Operation::Rte => {
                let is_rtr = operation == Operation::Rtr;
                self.flags(if is_rtr { CCR } else { part(SR, 0, 16) }, &[memory(based(SP, 0), 2)]);
                self.advance(SP, 6);
                if is_rtr { Flow::Return } else { Flow::ReturnFromException }
            }
            Operation::Trap => Flow::Trap,
            _ => Flow::Next,
        }
    }

    fn destination(&mut self) -> Target {
        match self.address(self.parsed.target, 0) {
            EffectiveAddress { base: None, index: None, offset } => Target::Direct(offset),
            address => Target::Computed(Operand::AddressOf(address)),
        }
    }

    fn moves(&mut self) {
        let (source, target) = self.operands();
        match (self.parsed.source.mode, self.parsed.target.mode, source) {
            (_, Mode::Address(register), _) if self.parsed.size == Size::Word => match source {
                Constant(value) => {
                    self.effect(whole(8 + register), Op::Copy, &[Constant(sign_extend::<2>(value))])
                }
                _ => self.effect(whole(8 + register), Op::SignExtend, &[source]),
            },
            // The status register drops the bits that it does not implement.
            (_, Mode::Sr, _) => self.flags(target, &[source]),
            (Mode::Sr, ..) | (_, Mode::Address(_) | Mode::Usp | Mode::Ccr, _) => {
                self.effect(target, Op::Copy, &[source])
            }
            _ => self.flagged(target, Op::Copy, &[source], NZVC),
        }
    }

    fn movem(&mut self) {
        let Parsed { source, target, size, .. } = *self.parsed;
        let loads = target.mode == Mode::RegisterList;
        let (mask, place) = if loads { (target.value, source) } else { (source.value, target) };
        let start = self.address(place, mask.count_ones() * size as u32);
        for (slot, id) in (0..).zip((0..16).filter(|id| mask >> id & 1 != 0)) {
            let slot = memory(displaced(start, slot * size as u32), size as u8);
            if !loads {
                self.effect(slot, Op::Copy, &[part(id, 0, 8 * size as u8)]);
            } else if self.moved[usize::from(id)] == 0 {
                self.effect(
                    whole(id),
                    if size == Size::Long { Op::Copy } else { Op::SignExtend },
                    &[slot],
                );
            }
        }
    }

    fn movep(&mut self) {
        let Parsed { source, target, size, .. } = *self.parsed;
        let loads = matches!(target.mode, Mode::Data(_));
        let (register, place) = if loads { (target, source) } else { (source, target) };
        let start = self.address(place, 0);
        for byte in 0..size as u8 {
            let lane = part(register_of(register).unwrap_or(0), 8 * (size as u8 - 1 - byte), 8);
            let slot = memory(displaced(start, 2 * u32::from(byte)), 1);
            let (to, from) = if loads { (lane, slot) } else { (slot, lane) };
            self.effect(to, Op::Copy, &[from]);
        }
    }

    fn binary(&mut self, binary: Binary) {
        let (mut source, mut target) = self.operands();
        let mut op = match binary {
            Binary::Add => Op::Add,
            Binary::Sub => Op::Subtract,
            Binary::And => Op::And,
            Binary::Or => Op::Or,
            Binary::Cmp | Binary::Eor => Op::Other,
        };
        let mut flags = Some(if matches!(binary, Binary::Add | Binary::Sub) { CCR } else { NZVC });
        match self.parsed.target.mode {
            Mode::Address(register) => {
                (target, flags) = (whole(8 + register), None);
                if let (Constant(value), Size::Word) = (source, self.parsed.size) {
                    source = Constant(sign_extend::<2>(value));
                }
                // In `adda (a0)+,a0` the sum has a third term.
                if self.moved[8 + usize::from(register)] != 0 {
                    op = Op::Other;
                }
            }
            Mode::Sr => (op, flags) = (Op::Other, None),
            Mode::Ccr => flags = None,
            _ => {}
        }
        if binary == Binary::Cmp {
            return self.flags(NZVC, &[target, source]);
        }
        let clears = source == target && matches!(binary, Binary::Sub | Binary::Eor);
        let (op, sources): (Op, &[Operand]) =
            if clears { (Op::Copy, &[Constant(0)]) } else { (op, &[target, source]) };
        self.effect(target, op, sources);
        if let Some(flags) = flags {
            self.flags(flags, sources);
        }
    }

    fn unary(&mut self, unary: Unary) {
        let (_, target) = self.operands();
        match unary {
            Unary::Clr => self.flagged(target, Op::Copy, &[Constant(0)], NZVC),
            Unary::Not => self.flagged(target, Op::Other, &[target], NZVC),
            Unary::Neg => self.flagged(target, Op::Subtract, &[Constant(0), target], CCR),
            Unary::Negx | Unary::Nbcd => self.extended(target, &[target, EXTEND]),
        }
    }

    fn extended(&mut self, target: Operand, sources: &[Operand]) {
        self.effect(target, Op::Other, sources);
        self.flags(CCR, &[sources, &[ZERO]].concat());
    }

    fn shift(&mut self, shift: Shift) {
        let (_, target) = self.operands();
        let count = match self.parsed.source.mode {
            Mode::Data(register) => part(register, 0, 6),
            _ => Constant(self.parsed.source.value.max(1)),
        };
        let op = if matches!(shift, Shift::Asl | Shift::Lsl) { Op::ShiftLeft } else { Op::Other };
        match shift {
            Shift::Rol | Shift::Ror => self.flagged(target, op, &[target, count], NZVC),
            Shift::Roxl | Shift::Roxr => self.flagged(target, op, &[target, count, EXTEND], CCR),
            _ if matches!(count, Constant(_)) => self.flagged(target, op, &[target, count], CCR),
            // A count of zero leaves X alone.
            _ => {
                self.flagged(target, op, &[target, count], NZVC);
                self.flags(EXTEND, &[target, count, EXTEND]);
            }
        }
    }

    fn bit(&mut self, bit: Bit) {
        let mut target = self.operand(self.parsed.target, self.parsed.size);
        if let Mode::Data(register) = self.parsed.source.mode {
            let sources =
                [target, part(register, 0, if self.parsed.size == Size::Long { 5 } else { 3 })];
            if bit != Bit::Btst {
                self.effect(target, Op::Other, &sources);
            }
            return self.flags(ZERO, &sources);
        }
        let number = self.parsed.source.value as u8;
        if let Register(register) = target {
            target = part(register.id, number & 24, 8);
        }
        let mask = 1 << (number % 8);
        match bit {
            Bit::Btst => {}
            Bit::Bchg => self.effect(target, Op::Other, &[target, Constant(mask)]),
            Bit::Bclr => self.effect(target, Op::And, &[target, Constant(0xFF ^ mask)]),
            Bit::Bset => self.effect(target, Op::Or, &[target, Constant(mask)]),
        }
        self.flags(ZERO, &[target]);
    }
}
