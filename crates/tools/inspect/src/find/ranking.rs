//! Making variables of matches, and putting the one that the others are copied from first.
//!
//! Each is changed, and the game played on. A copy is set anew at once, while its source keeps the change and passes it on.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use sameframe_machine::{Access, AccessKind, Address, Source, Watch};
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_types::{Primitive, Value};
use sameframe_why::Hex;

use super::{Candidate, Found, Match};
use crate::place::Named;
use crate::pressing::hold;

const MAX_WATCHED: usize = 4000;
const MAX_TRIED: usize = 200;
const TICKS_WATCHED: u64 = 4;
const TICKS_TRIED: u64 = 6;
/// In this time friction undoes a change of speed, while a change of position lasts.
const TICKS_TO_SETTLE: u64 = 48;
const MAX_SETTLED: usize = 6;

/// For each byte, the last write to it.
struct LastWrites(Arc<Breakpoints>, HashMap<Address, Access>);

impl Observer for LastWrites {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.0);
    }

    fn accessed(&mut self, _: &mut Oracle, access: &Access) -> Result<()> {
        if access.kind == AccessKind::Write && access.source == Source::Cpu {
            self.1.extend(
                (0..access.width)
                    .map(|offset| (access.address.wrapping_add(offset.into()), *access)),
            );
        }
        Ok(())
    }
}

pub(super) fn rank(session: &mut Session, mut matches: Vec<Match>) -> Result<Found> {
    let tick = session.ticks();
    if matches.is_empty() {
        return Ok(Found { tick, candidates: Vec::new() });
    }
    matches.sort_by_key(|own| Reverse(own.score));
    matches.truncate(MAX_WATCHED);
    let start = session.checkpoint();
    let watches = matches
        .iter()
        .map(|own| Watch {
            start: own.at,
            length: own.primitive.width() as u32,
            kind: AccessKind::Write,
        })
        .collect();
    let mut writes =
        LastWrites(Arc::new(Breakpoints { watches, ..Breakpoints::default() }), HashMap::new());
    let (pads, second) = (session.held_pads(), session.oracle().machine().info().cycles_per_second);
    (0..TICKS_WATCHED).for_each(|_| _ = session.advance(Some(&pads), &mut writes, Some(second)));
    let variables = as_variables(&matches, &writes.1);

    session.restore(&start)?;
    let values = read(session, &variables);
    hold(session, None, TICKS_TRIED);
    let untouched = read(session, &variables);
    let mut ranked = Vec::new();
    for (index, &(own, writer)) in variables.iter().enumerate() {
        session.restore(&start)?;
        let changed =
            if index < MAX_TRIED && nudge(session, own) && hold(session, None, TICKS_TRIED) {
                read(session, &variables)
                    .iter()
                    .zip(&untouched)
                    .map(|(now, then)| now != then)
                    .collect()
            } else {
                vec![false; variables.len()]
            };
        let keeps_its_value = changed[index];
        ranked.push(Candidate {
            place: Named { address: Hex(own.at), symbol: session.name_of(own.at) },
            ty: own.primitive.name(),
            value: values[index],
            writer: writer.map(Hex),
            keeps_its_value,
            copies: changed.iter().filter(|&&has_changed| has_changed).count()
                - usize::from(keeps_its_value),
            score: own.score,
        });
    }
    // Those that fit far worse than the best come after it, whatever they move.
    let best = ranked.iter().map(|own| own.score).max().unwrap_or(0);
    let mut ranked: Vec<_> = ranked.into_iter().zip(&variables).collect();
    ranked.sort_by_key(|(own, _)| {
        let is_source = own.keeps_its_value && own.copies > 0;
        Reverse((is_source, own.score * 3 >= best * 2, own.keeps_its_value, own.copies, own.score))
    });
    // A speed changes more variables than its position does, so the position is told by lasting.
    let sources = ranked
        .iter()
        .take(MAX_SETTLED)
        .take_while(|(own, _)| own.copies > 0 && own.keeps_its_value)
        .count();
    if sources > 1 {
        let mut settled = |variable: &(Match, _), is_changed: bool| {
            let plays =
                session.restore(&start).is_ok() && (!is_changed || nudge(session, variable.0));
            (plays && hold(session, None, TICKS_TO_SETTLE)).then(|| read(session, &[*variable]))
        };
        ranked[..sources].sort_by_cached_key(|(_, variable)| {
            settled(variable, true) == settled(variable, false)
        });
    }
    session.restore(&start)?;
    Ok(Found { tick, candidates: ranked.into_iter().map(|(own, _)| own).collect() })
}

/// One match for each variable, by the widths of the game's own writes; each with its writer.
fn as_variables(
    matches: &[Match],
    writes: &HashMap<Address, Access>,
) -> Vec<(Match, Option<Address>)> {
    let write_of = |own: &Match| {
        writes
            .get(&(own.at + own.primitive.width() as u32 - 1))
            .filter(|write| write.address <= own.at)
    };
    let fits = |own: &Match| {
        write_of(own).is_some_and(|write| {
            write.address == own.at && usize::from(write.width) == own.primitive.width()
        })
    };
    let mut ordered: Vec<_> = matches.iter().collect();
    // Any float that fits also rises and falls as an integer, and not the other way round.
    ordered.sort_by_key(|own| {
        Reverse((
            fits(own),
            write_of(own).is_some(),
            own.score,
            own.primitive.width(),
            own.primitive == Primitive::F32,
        ))
    });
    let mut taken = BTreeMap::<Address, Address>::new();
    let mut variables = Vec::new();
    for &own in ordered {
        let end = own.at + own.primitive.width() as u32;
        if taken.range(..end).next_back().is_none_or(|(_, &earlier_end)| earlier_end <= own.at) {
            taken.insert(own.at, end);
            variables.push((own, write_of(&own).map(|write| write.pc)));
        }
    }
    // Only the first are tried. Display lists can hold many matches, and usually lie above the variables.
    let best = matches.iter().map(|own| own.score).max().unwrap_or(0);
    variables.sort_by_key(|(own, _)| (own.score * 3 < best * 2, own.at));
    variables
}

fn read(session: &Session, variables: &[(Match, Option<Address>)]) -> Vec<Value> {
    let value = |own: &Match| {
        session
            .oracle()
            .read_unsigned(own.at, own.primitive.width())
            .map_or(Value::Absent, |word| own.primitive.value(word))
    };
    variables.iter().map(|(own, _)| value(own)).collect()
}

/// Changes a variable by enough to show in copies that drop its fraction.
fn nudge(session: &mut Session, own: Match) -> bool {
    let Ok(word) = session.oracle().read_unsigned(own.at, own.primitive.width()) else {
        return false;
    };
    let size = own.primitive.extend(word).unsigned_abs();
    let changed = match own.primitive {
        Primitive::F32 => (f32::from_bits(word as u32) + 3.0).to_bits().into(),
        _ => word.wrapping_add((size / 24).max(3)),
    };
    session
        .oracle_mut()
        .write_unsigned(own.at, own.primitive.width(), changed & own.primitive.mask())
        .is_ok()
}
