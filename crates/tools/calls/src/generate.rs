//! Seeded inputs, and smaller versions of one that failed.

use fastrand::Rng;
use sameframe_scenario::{Type, Value};

use crate::shape::{Domain, Leaf};
use crate::signature::{Case, Signature};

/// How many results a generated case scripts for a stub that has a `range`.
const SCRIPTED_RESULTS: usize = 32;

const MOST_SHRINK_TRIES: usize = 3000;

pub(crate) struct Generator<'a> {
    signature: &'a Signature,
    leaves: Vec<&'a Leaf>,
    random: Rng,
}

impl<'a> Generator<'a> {
    pub fn new(signature: &'a Signature, seed: u64) -> Self {
        Self {
            signature,
            leaves: signature.inputs().flat_map(|item| &item.shape.leaves).collect(),
            random: Rng::with_seed(seed),
        }
    }

    /// Real cases reach paths that random numbers seldom do, so most new ones are small changes to
    /// one of `known`.
    pub fn case(&mut self, known: &[Case]) -> Case {
        let zeros = || Case {
            values: self.leaves.iter().map(|leaf| leaf.kind.value(0)).collect(),
            stubs: self.signature.stubs.iter().map(|stub| stub.returns.clone()).collect(),
        };
        let mut case = self.random.choice(known).cloned().unwrap_or_else(zeros);
        let changes = if known.is_empty() || self.random.u8(..5) == 0 {
            self.leaves.len()
        } else {
            1 + self.random.usize(..=self.leaves.len().min(32) / 4 + 1)
        };
        for (index, leaf) in self.leaves.iter().enumerate() {
            if self.random.usize(..self.leaves.len()) < changes
                && !matches!(leaf.domain, Domain::Kept)
            {
                let borrowed = self.random.choice(known).map(|other| other.values[index]);
                case.values[index] = vary(leaf, case.values[index], borrowed, &mut self.random);
            }
        }
        for (stub, results) in self.signature.stubs.iter().zip(&mut case.stubs) {
            if let Some(range) = &stub.range {
                *results = (0..SCRIPTED_RESULTS)
                    .map(|_| {
                        within(
                            i128::from(*range.start()),
                            i128::from(*range.end()),
                            &mut self.random,
                        ) as u32
                    })
                    .collect();
            } else if results.is_empty() {
                results.clone_from(&stub.returns);
            }
        }
        case
    }

    /// The simplest case found that `fails` too.
    pub fn shrink<E>(
        &self,
        mut best: Case,
        mut fails: impl FnMut(&Case) -> Result<bool, E>,
    ) -> Result<Case, E> {
        let mut tries = 0;
        let mut attempt = |best: &mut Case, change: &dyn Fn(&mut Case)| {
            let mut candidate = best.clone();
            change(&mut candidate);
            tries += usize::from(candidate != *best);
            let is_better = candidate != *best && tries <= MOST_SHRINK_TRIES && fails(&candidate)?;
            if is_better {
                *best = candidate;
            }
            Ok(is_better)
        };
        let leaves = &self.leaves;
        let mut width = leaves.len().next_power_of_two();
        while width > 0 {
            for start in (0..leaves.len()).step_by(width) {
                let range = start..leaves.len().min(start + width);
                attempt(&mut best, &|case| {
                    range.clone().for_each(|i| case.values[i] = simplest(leaves[i], case.values[i]))
                })?;
            }
            width /= 2;
        }
        for stub in 0..best.stubs.len() {
            while attempt(&mut best, &|case| {
                let half = case.stubs[stub].len().div_ceil(2);
                case.stubs[stub].truncate(half)
            })? {}
        }
        for (index, leaf) in leaves
            .iter()
            .enumerate()
            .filter(|(_, leaf)| matches!(leaf.domain, Domain::Any | Domain::Range(_)))
        {
            let (Value::Integer(value), Value::Integer(goal)) =
                (best.values[index], simplest(leaf, best.values[index]))
            else {
                continue;
            };
            let (mut value, mut step) = (value, (value - goal) / 2);
            while step != 0 {
                if attempt(&mut best, &|case| case.values[index] = Value::Integer(value - step))? {
                    value -= step;
                }
                step /= 2;
            }
        }
        Ok(best)
    }
}

/// A value of the leaf's type, from a whole number that may be written signed or unsigned.
fn typed(kind: Type, value: i128) -> Value {
    if kind == Type::F32 { Value::Float(value as f32) } else { kind.value(value as u64) }
}

fn simplest(leaf: &Leaf, present: Value) -> Value {
    match &leaf.domain {
        Domain::Any => typed(leaf.kind, 0),
        Domain::Range(range) => typed(leaf.kind, 0.clamp(*range.start(), *range.end()).into()),
        Domain::Values(values) => typed(leaf.kind, values[0].into()),
        Domain::Kept => present,
    }
}

fn vary(leaf: &Leaf, present: Value, borrowed: Option<Value>, random: &mut Rng) -> Value {
    let bits = 8 * leaf.kind.width();
    let (low, high) = match &leaf.domain {
        Domain::Values(values) => {
            return typed(leaf.kind, values[random.usize(..values.len())].into());
        }
        Domain::Range(range) => (i128::from(*range.start()), i128::from(*range.end())),
        _ if leaf.kind == Type::F32 => (-1_000_000, 1_000_000),
        _ if leaf.kind.is_signed() => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
        _ => (0, (1 << bits) - 1),
    };
    match (random.u8(..4), present, borrowed) {
        (0, _, Some(borrowed)) => borrowed,
        (1, Value::Integer(present), Some(_)) => {
            typed(leaf.kind, (present + i128::from(random.i8(-16..=16))).clamp(low, high))
        }
        (choice, ..) if leaf.kind == Type::F32 && choice > 0 => Value::Float(
            (within(low, high, random) as f32 + random.f32()).clamp(low as f32, high as f32),
        ),
        _ => typed(leaf.kind, within(low, high, random)),
    }
}

/// Mistakes gather at the ends of a range, around powers of two, and at every scale of size.
fn within(low: i128, high: i128, random: &mut Rng) -> i128 {
    let scale = 1i128 << random.u32(..=low.unsigned_abs().max(high.unsigned_abs()).max(1).ilog2());
    let sign = if low < 0 && random.bool() { -1 } else { 1 };
    let pick = match random.u8(..16) {
        0 => low,
        1 => high,
        2..5 => sign * scale + random.i128(-1..=1),
        5..10 => sign * random.i128(0..=2 * scale),
        _ => random.i128(low..=high),
    };
    if (low..=high).contains(&pick) { pick } else { random.i128(low..=high) }
}
