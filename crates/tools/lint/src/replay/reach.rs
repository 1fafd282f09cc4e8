//! Follows pointers from the table or buffer that they were made for, to see them leave it.
//!
//! Code reaches one variable from another's address on purpose, so an instruction counts only if it
//! is seen on both sides of the edge.

use sameframe_machine::isa::{Effect, MemoryOperand, Op, Operand, RegisterId};
use sameframe_machine::{Address, Machine, Moment};
use smallvec::SmallVec;

use super::decoded::Decoded;
use crate::bounds::{Bounds, Extent};
use crate::finding::Touched;

const REGISTERS: usize = 32;
/// The tables that are followed through one instruction.
const MAX_TABLES: usize = 24;
/// A loop comes round at least this often, and a table that is read once a frame does not.
const TURNS_PER_SECOND: u64 = 500;

/// The constant that a register's value was made from.
#[derive(Clone, Copy, Default)]
enum Base {
    #[default]
    Unknown,
    /// An upper half, or the global pointer, to which the rest has still to be added.
    Upper(Address),
    Whole(Address),
}

/// One instruction's accesses to one table.
pub(crate) struct Reach {
    pub at: Address,
    base: Address,
    pub extent: Option<Extent>,
    /// The accesses inside.
    pub inside: u64,
    /// The first access outside, and how many there were.
    pub outside: Option<(Moment, Touched, u64)>,
    /// The end of its furthest access.
    pub furthest: Address,
    /// It left by one of a quick series of equal steps, as a loop does.
    pub is_stepped: bool,
    /// Its last access: when, where, and how far from the one before.
    last: (Moment, Address, u32),
}

#[derive(Default)]
pub(super) struct Reaches {
    bases: [Base; REGISTERS],
    /// By the index of the decoded instruction.
    pub all: Vec<SmallVec<[Reach; 1]>>,
}

impl Reaches {
    /// Something other than an instruction may have set the registers.
    pub fn forget(&mut self) {
        self.bases = Default::default();
    }

    fn base(&self, machine: &dyn Machine, id: RegisterId) -> Base {
        match machine.isa().architecture().global_pointer {
            Some(gp) if gp == id => Base::Upper(machine.register(id) as Address),
            _ => self.bases.get(usize::from(id)).copied().unwrap_or_default(),
        }
    }

    /// Looks at the instruction that is about to run.
    #[inline]
    pub fn before(
        &mut self,
        machine: &dyn Machine,
        bounds: &Bounds,
        index: usize,
        decoded: &Decoded,
    ) {
        for &(memory, is_write) in &decoded.accesses {
            let base = match memory.address.base.map(|base| self.base(machine, base.id)) {
                None if memory.address.index.is_some() => memory.address.offset,
                Some(Base::Upper(upper)) => upper.wrapping_add(memory.address.offset),
                Some(Base::Whole(base)) => base,
                _ => continue,
            };
            if self.all.len() <= index {
                self.all.resize_with(index + 1, SmallVec::new);
            }
            let known = &mut self.all[index];
            let number = known
                .iter()
                .position(|it| (it.at, it.base) == (decoded.at, base))
                .unwrap_or(known.len());
            if number == known.len() && number < MAX_TABLES {
                known.push(Reach {
                    at: decoded.at,
                    base,
                    extent: bounds.extent(machine.canonical(base)),
                    inside: 0,
                    outside: None,
                    is_stepped: false,
                    furthest: 0,
                    last: (0, 0, 0),
                });
            }
            if let Some(reach) = known.get_mut(number) {
                reach.note(machine, memory, is_write);
            }
        }
        if decoded.moves_pointers {
            for effect in &decoded.instruction.effects {
                if let Operand::Register(part) = effect.target
                    && usize::from(part.id) < REGISTERS
                    && machine.isa().architecture().address_registers.contains(&part.id)
                {
                    self.bases[usize::from(part.id)] = self.result(machine, effect);
                }
            }
        }
    }

    fn result(&self, machine: &dyn Machine, effect: &Effect) -> Base {
        let of = |operand| match operand {
            Operand::Register(part) => self.base(machine, part.id),
            _ => Base::Unknown,
        };
        let is_split = machine.isa().architecture().splits_addresses;
        match (effect.op, &effect.sources[..]) {
            (Op::Copy | Op::SignExtend, &[Operand::Constant(value)]) => match is_split {
                true if value != 0 && value as u16 == 0 => Base::Upper(value),
                true => Base::Unknown,
                false => Base::Whole(value),
            },
            (Op::Copy, &[Operand::AddressOf(address)]) => {
                address.base.map_or(Base::Whole(address.offset), |base| self.base(machine, base.id))
            }
            (Op::Copy | Op::SignExtend, &[from]) => of(from),
            (Op::Add | Op::Or, &[from, Operand::Constant(low)]) => match of(from) {
                Base::Upper(upper) => Base::Whole(upper.wrapping_add(low)),
                other => other,
            },
            (Op::Add | Op::Subtract, &[a, b]) => match (of(a), of(b)) {
                (base, Base::Unknown) => base,
                (Base::Unknown, base) if effect.op == Op::Add => base,
                _ => Base::Unknown,
            },
            _ => Base::Unknown,
        }
    }
}

impl Reach {
    #[inline]
    fn note(&mut self, machine: &dyn Machine, memory: MemoryOperand, is_write: bool) {
        let Some(extent) = &self.extent else { return };
        let (at, length) = memory.resolve(|id| machine.register(id));
        let at = machine.canonical(at);
        let (when, before, stride) = self.last;
        self.last = (machine.now(), at, at.wrapping_sub(before));
        self.furthest = self.furthest.max(at.saturating_add(length.into()));
        if extent.span.contains(&at) {
            self.inside += 1;
        } else if let Some((.., count)) = &mut self.outside {
            *count += 1;
        } else {
            let touched = Touched::in_machine(machine, at, length.into(), is_write);
            self.outside = touched.map(|touched| (machine.now(), touched, 1));
            let is_quick =
                machine.now() - when < machine.info().cycles_per_second / TURNS_PER_SECOND;
            self.is_stepped =
                is_quick && (self.last.2 == stride || self.last.2 == u32::from(length));
        }
    }
}
