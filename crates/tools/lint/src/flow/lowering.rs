//! Instructions reduced to what the static pass needs: which lane gets what.

use sameframe_machine::isa::{
    Effect, Instruction, MemoryOperand, Op, Operand, RegisterId, RegisterPart,
};

use super::lanes::{Lane, Lanes, Layout};
use crate::bytes::{deciding, is_half_load, steering, width};

/// Memory at a fixed distance from a register, or at a fixed address.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub base: Option<RegisterId>,
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Spot {
    Lane(Lane),
    Memory(Place),
    /// Indexed memory, or a register that is not followed.
    Elsewhere,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    /// The same bits as are there.
    Copy(Spot),
    /// Worked out from these lanes, and perhaps from memory.
    Computed { lanes: Lanes, memory: Option<Place>, is_update: bool },
}

/// How a register that may point into the stack changes.
#[derive(Clone, Copy)]
pub(crate) enum PointerMove {
    To {
        base: RegisterId,
        offset: i32,
    },
    /// By an amount that is not a constant.
    Slides,
    Replaced,
}

#[derive(Default)]
pub(crate) struct Lowered {
    pub assignments: Box<[(Spot, Source)]>,
    pub pointer_moves: Box<[(RegisterId, PointerMove)]>,
    /// Lanes that make an address, or that a branch or jump depends on.
    pub decides: Lanes,
    /// Lanes that it reads, other than to push them.
    pub reads: Lanes,
    pub pushes: Lanes,
    pub writes: Lanes,
    /// The written lanes that it loads from the stack.
    pub pops: Lanes,
}

pub(crate) fn lower(layout: Layout, instruction: &Instruction) -> Lowered {
    let mut lowered = Lowered::default();
    let (mut assignments, mut pointer_moves) = (Vec::new(), Vec::new());
    lowered.decides = steering(instruction)
        .iter()
        .fold(0, |lanes, &operand| lanes | lanes_of(layout, operand, u16::MAX));
    for effect in &instruction.effects {
        for operand in effect.sources.iter().chain([&effect.target]) {
            if let Operand::Memory(memory) = operand {
                lowered.decides |= lanes_of(layout, Operand::AddressOf(memory.address), u16::MAX);
            }
        }
        if let Operand::Register(part) = effect.target
            && layout.cpu.address_registers.contains(&part.id)
        {
            pointer_moves.push((part.id, pointer_move(effect)));
        }
        for byte in 0..if layout.has_byte_lanes { width(effect.target) } else { 1 } {
            let target = spot(layout, effect.target, byte);
            let source = source(layout, instruction, effect, byte);
            lowered.note(layout, target, source);
            assignments.push((target, source));
        }
        // A write to all the flags is listed under NZVC's lane alone; X goes with them.
        if let Operand::Register(part) = effect.target
            && layout.lanes(part, 1) & layout.flags() != 0
            && part.bits > 4
        {
            let extend = Operand::Register(RegisterPart { low_bit: 4, bits: 1, ..part });
            assignments.push((spot(layout, extend, 0), source(layout, instruction, effect, 0)));
        }
    }
    lowered.reads |= lowered.decides;
    Lowered { assignments: assignments.into(), pointer_moves: pointer_moves.into(), ..lowered }
}

impl Lowered {
    fn note(&mut self, layout: Layout, target: Spot, source: Source) {
        let is_stack =
            |spot| matches!(spot, Spot::Memory(place) if place.base == Some(layout.stack_pointer));
        let read = match source {
            Source::Copy(Spot::Lane(lane)) => 1 << lane,
            Source::Copy(_) => 0,
            Source::Computed { lanes, .. } => lanes,
        };
        match target {
            _ if is_stack(target) => self.pushes |= read,
            // Nearly every instruction sets the flags from what it reads; only a test has no other result.
            Spot::Lane(lane)
                if 1 << lane & layout.flags() != 0 && self.pushes | self.writes != 0 => {}
            _ => self.reads |= read,
        }
        if let Spot::Lane(lane) = target {
            self.writes |= 1 << lane;
            if matches!(source, Source::Copy(from) if is_stack(from)) {
                self.pops |= 1 << lane;
            }
        }
    }
}

fn lanes_of(layout: Layout, operand: Operand, bytes: u16) -> Lanes {
    match operand {
        Operand::Register(part) => layout.lanes(part, bytes),
        // The 68000 has no lines for an address's top byte.
        Operand::AddressOf(address) => {
            address.registers().fold(0, |lanes, part| lanes | layout.lanes(part, 0b111))
        }
        _ => 0,
    }
}

fn place(layout: Layout, memory: MemoryOperand, byte: u8) -> Option<Place> {
    let within =
        if layout.has_byte_lanes { memory.width - 1 - byte.min(memory.width - 1) } else { 0 };
    let offset = memory.address.offset.wrapping_add(within.into());
    memory
        .address
        .index
        .is_none()
        .then_some(Place { base: memory.address.base.map(|base| base.id), offset })
}

fn spot(layout: Layout, operand: Operand, byte: u8) -> Spot {
    match operand {
        Operand::Register(part) => layout.lane(part, byte).map_or(Spot::Elsewhere, Spot::Lane),
        Operand::Memory(memory) => {
            place(layout, memory, byte).map_or(Spot::Elsewhere, Spot::Memory)
        }
        _ => Spot::Elsewhere,
    }
}

fn source(layout: Layout, instruction: &Instruction, effect: &Effect, byte: u8) -> Source {
    if let (Op::Copy | Op::SignExtend, &[from @ (Operand::Register(_) | Operand::Memory(_))]) =
        (effect.op, &effect.sources[..])
        && if layout.has_byte_lanes {
            byte < width(from)
        } else {
            width(from).min(width(effect.target)) >= 4
        }
    {
        return Source::Copy(spot(layout, from, byte));
    }
    let own = lanes_of(layout, effect.target, u16::MAX);
    let (mut lanes, mut memory) = (0, None);
    for &from in &effect.sources {
        let bytes = if layout.has_byte_lanes {
            deciding(instruction, effect, from, byte)
        } else {
            u16::MAX
        };
        lanes |= lanes_of(layout, from, bytes);
        if let Operand::Memory(from) = from {
            memory = place(layout, from, byte);
        }
    }
    if is_half_load(instruction) {
        lanes &= !own;
    }
    Source::Computed { lanes, memory, is_update: lanes & own != 0 }
}

fn pointer_move(effect: &Effect) -> PointerMove {
    let to = |base, offset: u32| PointerMove::To { base, offset: offset as i32 };
    match (effect.op, &effect.sources[..]) {
        (Op::Copy | Op::SignExtend, &[Operand::Register(from)]) => to(from.id, 0),
        (Op::Copy, &[Operand::AddressOf(from)]) => match (from.base, from.index) {
            (Some(base), None) => to(base.id, from.offset),
            (Some(_), Some(_)) => PointerMove::Slides,
            _ => PointerMove::Replaced,
        },
        (Op::Add, &[Operand::Register(from), Operand::Constant(by)]) => to(from.id, by),
        (Op::Subtract, &[Operand::Register(from), Operand::Constant(by)]) => {
            to(from.id, by.wrapping_neg())
        }
        (Op::Add | Op::Subtract | Op::And, _) => PointerMove::Slides,
        _ => PointerMove::Replaced,
    }
}
