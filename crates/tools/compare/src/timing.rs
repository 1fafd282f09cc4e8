//! Whether a difference is down to timing, which a port cannot have, and through which variable.
//!
//! That a value depends on timing is not enough, since a real bug may lie in the same code. It takes one of:
//! - a value that was made from a timer or the beam's position, through nothing that the port knows;
//! - a replay with other timing in which the original gives the port's value, and all before stays as it was;
//! - a replay in which other timing first shows on this very tick, and in this part.

mod clocks;
mod counters;
mod lab;
mod trail;

use sameframe_machine::Address;
use sameframe_types::Primitive;
use sameframe_why::Hex;
use serde::Serialize;

use self::lab::{Change, Lab, Reach};
pub(crate) use self::trail::Trail;
use crate::Difference;
use crate::diagnosis::Scene;
use crate::scan::Mismatch;

/// In fewer ticks, a change of timing has had no chance to show anywhere else.
const MIN_QUIET_TICKS: u64 = 4;

#[derive(Clone, Debug, Serialize)]
pub struct Timing {
    /// The variable through which the original's value depends on timing.
    pub address: Hex,
    pub source: Source,
    pub symbol: Option<String>,
    /// A line for the scenario's `[fields]`, which gives that variable to the port.
    pub scenario_line: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Lag,
    Timer,
    Beam,
    Disc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Variable {
    at: Address,
    width: u8,
}

/// Puts the answer into `difference`, unless the question cannot be asked of it.
pub(crate) fn ask(
    scene: &mut Scene,
    trail: &mut Trail,
    mismatch: &Mismatch,
    difference: &mut Difference,
) {
    let own = difference
        .cell
        .as_ref()
        .map(|cell| Variable { at: cell.at, width: cell.number.primitive.width() as u8 });
    let read_from_a_clock = clocks::find(scene, &difference.explanation);
    let counters = counters::find(scene);
    let known: Vec<_> =
        counters.iter().map(|counter| scene.port_knows(counter.at, counter.width.into())).collect();
    let Some(mut lab) = Lab::new(scene, trail, mismatch) else { return };
    let found =
        read_from_a_clock.or_else(|| by_experiment(&mut lab, counters.into_iter().zip(known), own));
    difference.is_timing_known = found.is_some() || !lab.ran_out();
    difference.timing =
        found.and_then(|(variable, source)| Some(describe(scene, variable.or(own)?, source)));
}

/// The variable is `None` if the part itself is the only one that is known.
fn by_experiment(
    lab: &mut Lab,
    counters: impl Iterator<Item = (Variable, bool)>,
    own: Option<Variable>,
) -> Option<(Option<Variable>, Source)> {
    let mut follows_a_counter = false;
    for (counter, is_known_to_port) in counters {
        let is_own = own.is_some_and(|own| {
            own.at.wrapping_sub(counter.at) < counter.width.into()
                || counter.at.wrapping_sub(own.at) < own.width.into()
        });
        let follows = [1, 2].iter().any(|&by| lab.changes(Reach::Far, Change::Offset(counter, by)));
        follows_a_counter |= follows;
        if !is_known_to_port
            && (is_own
                || is_mended_without_lag(lab, counter)
                || (follows && is_mended_by_an_offset(lab, counter)))
        {
            lab.blame(counter);
            return Some((Some(counter), Source::Lag));
        }
    }
    let is_lag = lab.reproduces(Reach::Near, Change::MoreTime)
        || (!follows_a_counter
            && lab.ticks(Reach::Far) >= MIN_QUIET_TICKS
            && lab.first_shows_here(Change::LagFrame));
    if is_lag {
        return Some((None, Source::Lag));
    }
    lab.depends_on_the_disc().then_some((None, Source::Disc))
}

/// Whether the port has what the original would, had its counter not counted the lag frames.
fn is_mended_without_lag(lab: &mut Lab, counter: Variable) -> bool {
    // A game feels a lag frame on the tick that has it, or on the next.
    let trials = [Reach::Near, Reach::Far]
        .into_iter()
        .flat_map(|reach| [0, 1].map(|delay| (reach, Change::NoLag { counter, delay })));
    trials.into_iter().any(|(reach, change)| lab.has_lag(reach) && lab.reproduces(reach, change))
}

/// Whether the port's own count may just have begun elsewhere.
fn is_mended_by_an_offset(lab: &mut Lab, counter: Variable) -> bool {
    let is_long = lab.ticks(Reach::Far) >= MIN_QUIET_TICKS;
    let small = [1, -1, 2, -2].into_iter().filter(|_| is_long);
    let offsets: Vec<_> = small
        .chain(lab.offset_to_ticks(counter).filter(|offset| is_long || offset.abs() > 2))
        .collect();
    let changes = || offsets.iter().map(|&by| Change::Offset(counter, by));
    // A seed of random numbers gives another value for each count, and the port's cannot be guessed.
    changes().any(|change| lab.reproduces(Reach::Far, change))
        || (is_long
            && lab.distinct_values(changes()) > 2
            && lab.first_shows_here(Change::Offset(counter, 1)))
}

fn describe(scene: &mut Scene, Variable { at, width }: Variable, source: Source) -> Timing {
    let symbol = scene.sides[0].session().and_then(|session| {
        session.original().name_of_bytes(session.context().emulator, at, width.into())
    });
    let is_a_name =
        |symbol: &&String| symbol.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let name = symbol.as_ref().filter(is_a_name).map_or("timing", String::as_str);
    let primitive = [Primitive::U8, Primitive::U16]
        .into_iter()
        .find(|own| own.width() == usize::from(width))
        .unwrap_or(Primitive::U32);
    let scenario_line =
        format!(r#"{name} = {{ at = "{at:#X}", type = "{}", give = true }}"#, primitive.name());
    Timing { address: Hex(at), source, symbol, scenario_line }
}
