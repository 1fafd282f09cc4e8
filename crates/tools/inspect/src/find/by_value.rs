//! Variables that equal a number on some ticks, or that change when an expression does.

use std::collections::BTreeMap;

use sameframe_oracle::Result;
use sameframe_types::Primitive;

use super::{Found, Match, Reading, ranking};
use crate::memory::Memory;
use crate::{Playback, listing};

/// A zero is nearly everywhere.
const MAX_MATCHES: usize = 200_000;

pub(super) fn equal_to(
    playback: &mut Playback,
    readings: &[Reading],
    tick: Option<u64>,
) -> Result<Found> {
    let default = playback.named_tick(tick).unwrap_or(playback.length());
    let mut readings: Vec<_> =
        readings.iter().map(|&Reading(value, tick)| (tick.unwrap_or(default), value)).collect();
    readings.sort();
    let mut memories = Vec::new();
    for &(tick, value) in &readings {
        playback.seek(tick)?;
        memories.push((Memory::of(&playback.session)?, value));
    }
    let is_signed = readings.iter().any(|&(_, value)| value < 0);
    let primitives = if is_signed {
        [Primitive::I32, Primitive::I16, Primitive::I8]
    } else {
        [Primitive::U32, Primitive::U16, Primitive::U8]
    };
    let mut matches = Vec::new();
    for primitive in primitives.into_iter().chain([Primitive::F32]) {
        let Some(words) = memories
            .iter()
            .map(|&(_, value)| primitive.bits(value.into()))
            .collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let step = primitive
            .width()
            .min(playback.session.original().console().description().max_alignment as usize);
        let Memory { start, bytes, .. } = &memories[0].0;
        let places = (*start..start + bytes.len() as u32).step_by(step);
        let holds = |&at: &u32| {
            memories
                .iter()
                .zip(&words)
                .all(|((memory, _), &word)| memory.word(at, primitive) == Some(word))
        };
        matches.extend(
            places.filter(holds).map(|at| Match { at, primitive, score: 0 }).take(MAX_MATCHES + 1),
        );
    }
    if matches.len() > MAX_MATCHES {
        return Err(listing::nothing_found(format!(
            "over {MAX_MATCHES} places hold that; add a tick on which it has another value, as --equals NUMBER@TICK"
        )));
    }
    ranking::rank(&mut playback.session.fork(), matches)
}

pub(super) fn changing_with(
    playback: &mut Playback,
    expression: &str,
    tick: Option<u64>,
) -> Result<Found> {
    let (expr, last) = (
        playback.session.scope().parse_value(expression)?,
        playback.named_tick(tick).unwrap_or(playback.length()),
    );
    playback.seek(1)?;
    let (mut before, mut value) =
        (Memory::of(&playback.session)?, expr.evaluate(playback.session.context()));
    // For each byte that has changed: on how many of the expression's changes, or `None` once it has changed alone.
    let (mut together, mut changes) = (BTreeMap::new(), 0);
    while playback.session.ticks() < last && playback.step(&mut ())? {
        let (now, new_value) =
            (Memory::of(&playback.session)?, expr.evaluate(playback.session.context()));
        let has_changed = std::mem::replace(&mut value, new_value) != new_value;
        changes += u32::from(has_changed);
        for at in now.differing(&before) {
            let count = together.entry(at).or_insert(Some(0u32));
            *count = count.filter(|_| has_changed).map(|count| count + 1);
        }
        before = now;
    }
    if changes == 0 {
        return Err(listing::nothing_found(format!(
            "`{expression}` did not change in {last} ticks; try more ticks, or other input"
        )));
    }
    // A variable's low byte can come round to the same value now and then.
    let bytes = together
        .into_iter()
        .filter_map(|(at, count)| Some((at, count.filter(|&count| count * 10 >= changes * 9)?)));
    // The game's own writes then choose among the widths. With none to go by, the byte itself wins.
    let max_alignment = playback.session.original().console().description().max_alignment;
    let holding = |(at, score): (u32, u32)| {
        [Primitive::U8, Primitive::I16, Primitive::I32].map(|primitive| {
            let alignment = (primitive.width() as u32).min(max_alignment);
            Match {
                at: at - at % alignment,
                primitive,
                score: score - u32::from(primitive != Primitive::U8),
            }
        })
    };
    let matches = bytes.flat_map(holding).collect();
    ranking::rank(&mut playback.session.fork(), matches)
}
