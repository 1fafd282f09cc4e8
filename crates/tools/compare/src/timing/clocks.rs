//! Values that were made from a timer or from the beam's position, as `why`'s trace shows.

use sameframe_machine::{Clock, Console};
use sameframe_why::{Explanation, Hex, Origin, TracedValue};

use super::{Source, Variable};
use crate::diagnosis::Scene;

/// The clock, with the variable that its reading was first kept in.
pub(super) fn find(
    scene: &mut Scene,
    explanation: &Explanation,
) -> Option<(Option<Variable>, Source)> {
    let console = scene.sides[0].session()?.original().console();
    let tested = explanation.decided_by.iter().flat_map(|decision| &decision.inputs);
    explanation.inputs.iter().find_map(|input| behind(scene, console, input)).or_else(|| {
        // Code that only waits on a clock tests it directly, and that decides no value.
        tested.into_iter().find_map(|input| {
            behind(scene, console, input).filter(|(variable, _)| variable.is_some())
        })
    })
}

fn behind(
    scene: &mut Scene,
    console: Console,
    value: &TracedValue,
) -> Option<(Option<Variable>, Source)> {
    let width = value.bits / 8;
    match value.address {
        Some(Hex(at)) if value.origin == Origin::Device => {
            return source_at(console, at).map(|source| (None, source));
        }
        Some(Hex(at)) if scene.port_knows(at, width.into()) => return None,
        _ => {}
    }
    let (variable, source) = value.inputs.iter().find_map(|input| behind(scene, console, input))?;
    let own = value.address.filter(|_| value.is_variable).map(|Hex(at)| Variable { at, width });
    Some((variable.or(own), source))
}

fn source_at(console: Console, at: u32) -> Option<Source> {
    let description = console.description();
    let (_, clock) = description
        .clocks
        .iter()
        .find(|(ports, _)| ports.contains(&(at & description.address_mask)))?;
    Some(match clock {
        Clock::Timer => Source::Timer,
        Clock::Beam => Source::Beam,
    })
}
