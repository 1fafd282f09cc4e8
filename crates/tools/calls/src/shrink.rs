//! Making a failing case simpler while it still fails.

use sameframe_harness::Case;
use sameframe_oracle::Result;
use sameframe_types::{Domain, Number, Value};

use crate::generate::typed;

const MAX_TRIES: usize = 3000;

/// The simplest case found that `fails` too. `numbers` are the types of its values, and `fit` gives
/// its ranges of bytes the lengths that those say.
pub(crate) fn shrink(
    case: Case,
    numbers: &[&Number],
    fit: &dyn Fn(&mut Case),
    fails: impl FnMut(&Case) -> Result<bool>,
) -> Result<Case> {
    let mut shrinker = Shrinker { best: case, numbers, fit, fails, tries: 0 };
    shrinker.simplify_runs()?;
    shrinker.shorten_stubs()?;
    (0..numbers.len()).try_for_each(|index| shrinker.approach_simplest(index))?;
    (0..shrinker.best.blobs.len()).try_for_each(|index| shrinker.simplify_blob(index))?;
    (0..numbers.len()).try_for_each(|index| shrinker.approach_simplest(index))?;
    Ok(shrinker.best)
}

struct Shrinker<'a, F> {
    best: Case,
    numbers: &'a [&'a Number],
    fit: &'a dyn Fn(&mut Case),
    fails: F,
    tries: usize,
}

impl<F: FnMut(&Case) -> Result<bool>> Shrinker<'_, F> {
    /// Keeps a change if the case still fails, and returns whether it did.
    fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> Result<bool> {
        if self.tries == MAX_TRIES {
            return Ok(false);
        }
        let mut candidate = self.best.clone();
        change(&mut candidate);
        (self.fit)(&mut candidate);
        if candidate == self.best {
            return Ok(false);
        }
        self.tries += 1;
        let fails = (self.fails)(&candidate)?;
        if fails {
            self.best = candidate;
        }
        Ok(fails)
    }

    /// Sets all values to their simplest, then each half, and so on down to single ones.
    fn simplify_runs(&mut self) -> Result<()> {
        let numbers = self.numbers;
        let mut width = numbers.len().next_power_of_two();
        while width > 0 {
            for start in (0..numbers.len()).step_by(width) {
                self.attempt(|case| {
                    for (value, number) in
                        case.values.iter_mut().zip(numbers).skip(start).take(width)
                    {
                        *value = simplest(number, *value);
                    }
                })?;
            }
            width /= 2;
        }
        Ok(())
    }

    /// Takes out each half, and so on down to single bytes. A range is padded with zeros again.
    fn simplify_blob(&mut self, index: usize) -> Result<()> {
        let mut width = self.best.blobs[index].len().next_power_of_two();
        while width > 0 {
            for start in (0..self.best.blobs[index].len()).step_by(width).rev() {
                self.attempt(|case| {
                    let blob = &mut case.blobs[index];
                    blob.drain(start.min(blob.len())..(start + width).min(blob.len()));
                })?;
            }
            width /= 2;
        }
        Ok(())
    }

    fn shorten_stubs(&mut self) -> Result<()> {
        for stub in 0..self.best.stubs.len() {
            let halve = |case: &mut Case| {
                let results = &mut case.stubs[stub];
                results.truncate(results.len().div_ceil(2));
            };
            while self.attempt(halve)? {}
        }
        Ok(())
    }

    /// Moves one integer towards its simplest, by bisection.
    fn approach_simplest(&mut self, index: usize) -> Result<()> {
        let (number, present) = (self.numbers[index], self.best.values[index]);
        let (
            Value::Integer(mut value),
            Value::Integer(mut passing),
            Domain::Any | Domain::Range(_),
        ) = (present, simplest(number, present), &number.domain)
        else {
            return Ok(());
        };
        while (value - passing).abs() > 1 {
            let middle = value.midpoint(passing);
            if self.attempt(|case| case.values[index] = typed(number, middle))? {
                value = middle;
            } else {
                passing = middle;
            }
        }
        Ok(())
    }
}

fn simplest(number: &Number, present: Value) -> Value {
    match &number.domain {
        Domain::Any => typed(number, 0),
        Domain::Range(range) => typed(number, 0.clamp(*range.start(), *range.end()).into()),
        Domain::Values(values) => typed(number, values[0].into()),
        Domain::Kept => present,
    }
}

#[cfg(test)]
mod tests {
    use sameframe_types::Primitive;

    use super::*;

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let any = Number::new(Primitive::I32);
        let ranged = Number { domain: Domain::Range(5..=90), ..any.clone() };
        let case = Case {
            values: [77, 1024, 60].map(Value::from).into(),
            blobs: vec![b"50% off".into()],
            stubs: vec![vec![1, 2, 3, 4, 5]],
        };
        let fails = |case: &Case| {
            Ok(case.values[1].to_f64() >= Some(256.0)
                && case.stubs[0].contains(&2)
                && case.blobs[0].contains(&b'%'))
        };
        let smallest = shrink(case, &[&any, &any, &ranged], &|_| {}, fails).unwrap();
        assert_eq!(
            smallest,
            Case {
                values: [0, 256, 5].map(Value::from).into(),
                blobs: vec![b"%".into()],
                stubs: vec![vec![1, 2]]
            }
        );
    }
}
