//! Seeded inputs.

use fastrand::Rng;
use sameframe_harness::{Case, Length, Signature};
use sameframe_types::{Domain, Number, Primitive, Value};

/// How many results a generated case scripts for a stub that has a `range`.
const SCRIPTED_RESULTS: usize = 32;

/// A generated string that is made afresh has up to this many characters.
const MAX_NEW_TEXT: usize = 24;

pub(crate) struct Generator<'a> {
    signature: &'a Signature,
    numbers: Vec<&'a Number>,
    random: Rng,
}

impl<'a> Generator<'a> {
    pub fn new(signature: &'a Signature, seed: u64) -> Self {
        Self { signature, numbers: signature.input_numbers(), random: Rng::with_seed(seed) }
    }

    /// Real cases reach paths that random numbers seldom do, so most new ones are small changes to
    /// one of `known`.
    pub fn case(&mut self, known: &[Case]) -> Case {
        let zeros = || Case {
            values: self.numbers.iter().map(|number| typed(number, 0)).collect(),
            blobs: self.signature.input_lengths().map(|_| Vec::new()).collect(),
            stubs: self.signature.stubs.iter().map(|stub| stub.returns.clone()).collect(),
        };
        let mut case = self.random.choice(known).cloned().unwrap_or_else(zeros);
        let changes = if known.is_empty() || self.random.u8(..5) == 0 {
            self.numbers.len()
        } else {
            1 + self.random.usize(..=self.numbers.len().min(32) / 4 + 1)
        };
        for (index, number) in self.numbers.iter().enumerate() {
            if self.random.usize(..self.numbers.len()) < changes
                && !matches!(number.domain, Domain::Kept)
            {
                let borrowed = self.random.choice(known).map(|other| other.values[index]);
                case.values[index] = vary(number, case.values[index], borrowed, &mut self.random);
            }
        }
        self.signature.fit_blobs(&mut case);
        for (length, blob) in self.signature.input_lengths().zip(&mut case.blobs) {
            match length {
                Length::Text(room) => vary_text(blob, room, &mut self.random),
                Length::Fixed(_) | Length::Item(_) => vary_bytes(blob, &mut self.random),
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
}

/// It stays printable, and within its room.
fn vary_text(text: &mut Vec<u8>, room: u32, random: &mut Rng) {
    // Code looks for few characters besides those that real cases have.
    let character = |text: &[u8], random: &mut Rng| match random.u8(..8) {
        0..3 if !text.is_empty() => text[random.usize(..text.len())],
        3 => b" \n%0-"[random.usize(..5)],
        _ => random.u8(b' '..=b'~'),
    };
    let at = random.usize(..=text.len());
    match random.u8(..8) {
        0 => text.truncate(at),
        1 | 2 => text.insert(at, character(text, random)),
        3 | 4 if at < text.len() => text[at] = character(text, random),
        5 if !text.is_empty() => {}
        _ => *text = (0..random.usize(..=MAX_NEW_TEXT)).map(|_| character(text, random)).collect(),
    }
    text.truncate(room.saturating_sub(1) as usize);
}

fn vary_bytes(bytes: &mut [u8], random: &mut Rng) {
    if bytes.iter().all(|&byte| byte == 0) || random.u8(..4) == 0 {
        return random.fill(bytes);
    }
    for _ in 0..random.usize(..3) {
        bytes[random.usize(..bytes.len())] = within(0, 255, random) as u8;
    }
}

/// A value of the number, from a whole one that may be written signed or unsigned.
pub(crate) fn typed(number: &Number, value: i128) -> Value {
    match number.primitive {
        Primitive::F32 => Value::Float(value as f32),
        _ => number.value((value as u64) << number.shift),
    }
}

fn vary(number: &Number, present: Value, borrowed: Option<Value>, random: &mut Rng) -> Value {
    let bits = 8 * number.primitive.width();
    let (low, high) = match &number.domain {
        Domain::Values(values) => {
            return typed(number, values[random.usize(..values.len())].into());
        }
        Domain::Range(range) => (i128::from(*range.start()), i128::from(*range.end())),
        _ if number.primitive == Primitive::F32 => (-1_000_000, 1_000_000),
        _ if number.primitive.is_signed() => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
        _ => (0, (1 << bits) - 1),
    };
    match (random.u8(..4), present, borrowed) {
        (0, _, Some(borrowed)) => borrowed,
        (1, Value::Integer(present), Some(_)) => {
            typed(number, (present + i128::from(random.i8(-16..=16))).clamp(low, high))
        }
        (choice, ..) if number.primitive == Primitive::F32 && choice > 0 => Value::Float(
            (within(low, high, random) as f32 + random.f32()).clamp(low as f32, high as f32),
        ),
        _ => typed(number, within(low, high, random)),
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
