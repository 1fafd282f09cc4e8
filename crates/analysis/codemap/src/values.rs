//! What an operand may hold, found by walking back to the instructions that made it.
//!
//! It knows just enough for addresses: constants, arrays, and entries read from tables.

use sameframe_machine::Address;
use sameframe_machine::isa::{Effect, EffectiveAddress, Op, Operand, RegisterPart};
use smallvec::{SmallVec, smallvec};

use crate::graph::Graph;

/// Steps visited for one question, and instructions chained for one value.
const MAX_STEPS: usize = 400;
const MAX_DEPTH: u32 = 6;
const MAX_VALUES: usize = 8;
/// A smaller constant added to an unknown is arithmetic, not the start of an array.
const MIN_ARRAY_ADDRESS: u32 = 0x100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Constant(u32),
    /// This address plus an unknown index.
    Indexed(Address),
    /// `origin` plus some signed entry of the table at `table`.
    Entry {
        table: Address,
        width: u8,
        origin: u32,
    },
    Unknown,
}

pub(crate) type Values = SmallVec<[Value; 2]>;

fn add(a: Value, b: Value) -> Value {
    use Value::*;
    match (a, b) {
        (Constant(a), Constant(b)) => Constant(a.wrapping_add(b)),
        (Constant(_), _) => add(b, a),
        (Indexed(base), Constant(offset)) => Indexed(base.wrapping_add(offset)),
        (Entry { table, width, origin }, Constant(more)) => {
            Entry { table, width, origin: origin.wrapping_add(more) }
        }
        (Unknown, Constant(base)) if (base as i32).unsigned_abs() >= MIN_ARRAY_ADDRESS => {
            Indexed(base)
        }
        (Indexed(base), Unknown) | (Unknown, Indexed(base)) => Indexed(base),
        _ => Unknown,
    }
}

fn insert(values: &mut Values, value: Value) {
    let value = if values.len() < MAX_VALUES { value } else { Value::Unknown };
    if !values.contains(&value) {
        values.push(value);
    }
}

fn combine(left: &[Value], right: &[Value], operation: impl Fn(Value, Value) -> Value) -> Values {
    let mut values = Values::new();
    for (&a, &b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
        insert(&mut values, operation(a, b));
    }
    values
}

/// One question about the values at some step.
pub(crate) struct Query<'a> {
    graph: &'a Graph<'a>,
    steps_left: usize,
    depth: u32,
}

impl<'a> Query<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Self {
        Self { graph, steps_left: MAX_STEPS, depth: 0 }
    }

    /// What `operand` holds as the step with index `at` begins.
    pub fn operand(&mut self, at: usize, operand: Operand) -> Values {
        match operand {
            Operand::Constant(value) => smallvec![Value::Constant(value)],
            Operand::Register(part) => self.register(at, part),
            Operand::AddressOf(address) => self.address(at, address),
            Operand::Memory(memory) => {
                let places = self.address(at, memory.address);
                places.into_iter().map(|place| self.load(place, memory.width)).collect()
            }
        }
    }

    fn load(&self, place: Value, width: u8) -> Value {
        let program = self.graph.program;
        match place {
            Value::Indexed(table) if matches!(width, 2 | 4) && !program.bytes(table).is_empty() => {
                Value::Entry { table: program.canonical(table), width, origin: 0 }
            }
            _ => Value::Unknown,
        }
    }

    pub fn address(&mut self, at: usize, address: EffectiveAddress) -> Values {
        let offset = [Value::Constant(address.offset)];
        let base = match address.base {
            // A field of an unknown record is no array, however far into the record it lies.
            Some(base) => combine(&self.register(at, base), &offset, |base, offset| match base {
                Value::Unknown => base,
                _ => add(base, offset),
            }),
            None => offset.into_iter().collect(),
        };
        let Some(index) = address.index else { return base };
        combine(&base, &self.register(at, index), |base, index| match index {
            Value::Entry { .. } => add(base, index),
            _ => add(base, Value::Unknown),
        })
    }

    /// The value that `effect`, part of the step with index `at`, writes.
    pub fn result(&mut self, at: usize, effect: &Effect) -> Values {
        match (effect.op, &effect.sources[..]) {
            (Op::Copy | Op::SignExtend, &[source]) => self.operand(at, source),
            (Op::Add, &[a, b]) => combine(&self.operand(at, a), &self.operand(at, b), add),
            (Op::Or, &[a, b]) => {
                combine(&self.operand(at, a), &self.operand(at, b), |a, b| match (a, b) {
                    (Value::Constant(a), Value::Constant(b)) => Value::Constant(a | b),
                    _ => Value::Unknown,
                })
            }
            _ => smallvec![Value::Unknown],
        }
    }

    fn register(&mut self, at: usize, part: RegisterPart) -> Values {
        let graph = self.graph;
        let cpu = graph.program.cpu();
        if let Some(gp) = graph.global_pointer.filter(|_| Some(part.id) == cpu.global_pointer) {
            return smallvec![Value::Constant(gp)];
        }
        if self.depth == MAX_DEPTH
            || part.low_bit != 0
            || part.id == graph.program.isa().stack_pointer()
        {
            return smallvec![Value::Unknown];
        }
        let survives_calls = cpu.is_callee_saved(part.id);
        let mut values = Values::new();
        let mut seen: SmallVec<[u32; 16]> = graph.predecessors[at].iter().copied().collect();
        let mut next = 0;
        self.depth += 1;
        while let Some(index) = seen.get(next).map(|&index| index as usize) {
            next += 1;
            if self.steps_left == 0 {
                insert(&mut values, Value::Unknown);
                break;
            }
            self.steps_left -= 1;
            let step = &graph.steps[index];
            let mut effects =
                step.instructions().rev().flat_map(|instruction| &instruction.effects);
            let write = effects.find_map(|effect| match effect.target {
                Operand::Register(target) if target.id == part.id => Some((effect, target)),
                _ => None,
            });
            match write {
                _ if step.is_call() && !survives_calls => insert(&mut values, Value::Unknown),
                Some((effect, target))
                    if target.low_bit == 0 && target.bits >= part.bits.min(32) =>
                {
                    self.result(index, effect)
                        .into_iter()
                        .for_each(|value| insert(&mut values, value));
                }
                None if !graph.predecessors[index].is_empty() => {
                    for &earlier in &graph.predecessors[index] {
                        if !seen.contains(&earlier) {
                            seen.push(earlier);
                        }
                    }
                }
                _ => insert(&mut values, Value::Unknown),
            }
        }
        self.depth -= 1;
        if values.is_empty() {
            values.push(Value::Unknown);
        }
        values
    }
}
