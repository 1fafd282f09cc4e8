//! The registers that hold known numbers as some step begins, on each short way that leads there.

use sameframe_machine::Address;
use sameframe_machine::isa::{Effect, Op, Operand, RegisterId, RegisterPart};

use super::search::Search;

const MAX_STEPS: usize = 24;
const MAX_WAYS: usize = 48;
const REGISTERS: usize = 32;

#[derive(Clone, Copy, Default)]
struct Known {
    value: u32,
    /// The bits of `value` that are known.
    mask: u32,
    /// The instruction that first gave it a number.
    set: Address,
}

/// The registers at the end of one way.
#[derive(Clone, Default)]
pub(crate) struct Constants([Known; REGISTERS]);

impl Constants {
    pub fn value(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Constant(value) => Some(value),
            Operand::Register(part) if part.low_bit + part.bits <= 32 => {
                let (known, mask) = (self.0.get(usize::from(part.id))?, part.mask() as u32);
                (known.mask & mask == mask).then_some((known.value & mask) >> part.low_bit)
            }
            Operand::AddressOf(address) => address
                .registers()
                .all(|part| self.value(Operand::Register(part)).is_some())
                .then(|| address.resolve(|id| self.0[usize::from(id)].value.into())),
            _ => None,
        }
    }

    /// The low `bits` of a register, and the instruction that set it.
    pub fn register(&self, id: RegisterId, bits: u8) -> Option<(u32, Address)> {
        let value = self.value(Operand::Register(RegisterPart::low(id, bits)))?;
        Some((value, self.0[usize::from(id)].set))
    }

    fn result(&self, effect: &Effect) -> Option<u32> {
        match (effect.op, &effect.sources[..]) {
            (Op::Copy, &[source]) => self.value(source),
            (Op::Add, &[a, b @ Operand::Constant(_)]) => {
                Some(self.value(a)?.wrapping_add(self.value(b)?))
            }
            (Op::Subtract, &[a, b @ Operand::Constant(_)]) => {
                Some(self.value(a)?.wrapping_sub(self.value(b)?))
            }
            _ => None,
        }
    }

    fn run(&mut self, effects: &[Effect], at: Address) {
        let before = self.clone();
        for effect in effects {
            let Operand::Register(part) = effect.target else { continue };
            let Some(known) = self.0.get_mut(usize::from(part.id)) else { continue };
            let mask = part.mask() as u32;
            known.mask &= !mask;
            if let Some(value) = before.result(effect) {
                known.value = known.value & !mask | value.unbounded_shl(part.low_bit.into()) & mask;
                known.mask |= mask;
                if effect.op == Op::Copy {
                    known.set = at;
                }
            }
        }
    }
}

impl Search<'_> {
    /// The registers as `step` is first reached, on each way there. A way starts after any earlier
    /// loop, and goes up into callers only if asked to.
    pub fn constants(&self, step: usize, through_callers: bool) -> Vec<Constants> {
        let code = self.code;
        // Each way lists its steps, latest first, with whether each is a call that is entered.
        let (mut open, mut ways) = (vec![Vec::<(usize, bool)>::new()], Vec::new());
        while let Some(way) = open.pop() {
            let here = way.last().map_or(step, |&(last, _)| last);
            let node = &code.nodes[here];
            let loops_back = |from: usize| {
                !code.step(from).is_call()
                    && code.nodes[from].successors.iter().any(|&to| to <= from)
                    && code.step(from).falls_through
            };
            let before = node.predecessors.iter().filter(|&&it| !loops_back(it));
            let callers = node.callers.iter().filter(|_| through_callers);
            let earlier: Vec<_> =
                before.map(|&it| (it, false)).chain(callers.map(|&it| (it, true))).collect();
            let has_room = ways.len() + open.len() + earlier.len() <= MAX_WAYS;
            if earlier.is_empty() || way.len() == MAX_STEPS || !has_room {
                ways.push(way);
            } else {
                open.extend(earlier.into_iter().map(|one| [&way[..], &[one]].concat()));
            }
        }
        ways.iter().map(|way| self.constants_after(way)).collect()
    }

    fn constants_after(&self, way: &[(usize, bool)]) -> Constants {
        let mut constants = Constants::default();
        for &(index, is_entered) in way.iter().rev() {
            for instruction in self.code.step(index).instructions() {
                constants.run(&instruction.effects, instruction.address);
            }
            let changed = if is_entered { 0 } else { self.changed_by_call(index) };
            for (id, _) in self.code.layout.by_register(changed & self.code.layout.reportable()) {
                constants.0.get_mut(usize::from(id)).into_iter().for_each(|known| known.mask = 0);
            }
        }
        constants
    }
}
