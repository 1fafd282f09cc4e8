//! Whether a port's number counts as the original's, given the differences that are accepted.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{Number, Pattern, Value};

/// A difference that a port's author lives with, and the bounds past which it fails again.
#[derive(Clone, Debug)]
pub struct Accepted {
    pub pattern: Pattern,
    pub reason: String,
    /// The furthest that the two values may be apart.
    pub within: Option<f64>,
    /// The most ticks on which they may differ.
    pub ticks: Option<u64>,
    pub during: RangeInclusive<u64>,
}

/// How much of an accepted difference's allowance was used.
#[derive(Clone, Debug, Serialize)]
pub struct AcceptedUse {
    pub field: String,
    pub reason: String,
    pub ticks: u64,
    /// The furthest that the values were apart.
    pub largest: f64,
    #[serde(skip)]
    last_tick: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    Same,
    Accepted,
    /// With a sentence on an accepted difference that grew, or on the likely kind of mistake.
    Differs(Option<String>),
}

/// The judge of fields on ticks, and of functions' results, for which each case is a tick.
#[derive(Clone, Debug, Default)]
pub struct Judge {
    accepted: Vec<(Accepted, AcceptedUse)>,
    /// For each part that has differed, the entries of `accepted` that cover it.
    covering: HashMap<String, Vec<usize>>,
}

impl Judge {
    pub fn new(accepted: &[Accepted]) -> Self {
        let unused = |accepted: &Accepted| AcceptedUse {
            field: accepted.pattern.to_string(),
            reason: accepted.reason.clone(),
            ticks: 0,
            largest: 0.0,
            last_tick: None,
        };
        let accepted = accepted.iter().map(|accepted| (accepted.clone(), unused(accepted)));
        Self { accepted: accepted.collect(), covering: HashMap::new() }
    }

    /// Rules on the part `path` of the field `name`. The values are the original's and the port's.
    pub fn rule(
        &mut self,
        tick: u64,
        (name, path): (&str, &str),
        number: &Number,
        [original, port]: [Value; 2],
    ) -> Ruling {
        if number.same(original, port) {
            return Ruling::Same;
        }
        let covering = self.covering.entry([name, path].concat()).or_insert_with(|| {
            let covers = |&index: &usize| self.accepted[index].0.pattern.matches(name, path);
            (0..self.accepted.len()).filter(covers).collect()
        });
        let mut note = None;
        for &index in covering.iter() {
            let (accepted, used) = &mut self.accepted[index];
            if accepted.during.contains(&tick) {
                match accepted.charge(used, tick, number.distance(original, port)) {
                    Ok(()) => return Ruling::Accepted,
                    Err(excess) => note = Some(excess),
                }
            }
        }
        Ruling::Differs(note.or_else(|| sign_note(number, original, port)))
    }

    pub fn uses(&self) -> Vec<AcceptedUse> {
        self.accepted.iter().map(|(_, used)| used.clone()).collect()
    }
}

impl Accepted {
    /// Counts a difference against the bounds. The error says which one it has passed.
    fn charge(&self, used: &mut AcceptedUse, tick: u64, distance: f64) -> Result<(), String> {
        used.ticks += u64::from(used.last_tick.replace(tick) != Some(tick));
        used.largest = used.largest.max(distance);
        let excess = match (self.within, self.ticks) {
            (Some(within), _) if distance > within => {
                format!("{distance} apart, and {within} is accepted")
            }
            (_, Some(ticks)) if used.ticks > ticks => {
                format!("it has differed on over {ticks} ticks")
            }
            _ => return Ok(()),
        };
        Err(format!("An accepted difference has grown: {excess} ({}).", self.reason))
    }
}

fn sign_note(number: &Number, original: Value, port: Value) -> Option<String> {
    let bits = |value| number.primitive.bits(value);
    (number.is_declared && bits(port).is_some() && bits(port) == bits(original))
        .then(|| "The bits are the same: one side is signed, and the other is not.".into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Primitive;

    fn judge(within: Option<f64>, ticks: Option<u64>) -> Judge {
        let pattern = Pattern::new("toys[*].x");
        Judge::new(&[Accepted { pattern, reason: "why".into(), within, ticks, during: 2..=9 }])
    }

    fn rule(judge: &mut Judge, tick: u64, path: &str, port: i32) -> Ruling {
        judge.rule(tick, ("toys", path), &Number::new(Primitive::I16), [0.into(), port.into()])
    }

    #[test]
    fn a_difference_is_accepted_only_in_its_parts_ticks_and_distance() {
        let judge = &mut judge(Some(3.0), None);
        assert_eq!(rule(judge, 1, "[0].x", 1), Ruling::Differs(None));
        assert_eq!(rule(judge, 2, "[0].x", 0), Ruling::Same);
        assert_eq!(rule(judge, 2, "[1].x", -3), Ruling::Accepted);
        assert_eq!(rule(judge, 2, "[1].y", 1), Ruling::Differs(None));
        assert!(
            matches!(rule(judge, 3, "[1].x", 4), Ruling::Differs(Some(note)) if note.contains("4 apart"))
        );
    }

    #[test]
    fn many_parts_that_differ_on_one_tick_use_one_tick_of_the_allowance() {
        let judge = &mut judge(None, Some(1));
        assert_eq!(rule(judge, 2, "[0].x", 1), Ruling::Accepted);
        assert_eq!(rule(judge, 2, "[1].x", 1), Ruling::Accepted);
        assert!(matches!(rule(judge, 3, "[0].x", 1), Ruling::Differs(Some(_))));
    }
}
