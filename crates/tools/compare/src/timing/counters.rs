//! Finding the variables in which a game counts VSyncs.

use std::collections::BTreeMap;

use sameframe_machine::{AccessKind, FrameKind, Machine, RegionKind, Source, Watch};
use sameframe_oracle::Tooling;

use super::Variable;
use crate::diagnosis::Scene;

const FRAMES_WATCHED: u64 = 6;
const MAX_COUNTERS: usize = 4;

/// Those that an interrupt or the BIOS has raised by one in each of the last few frames.
pub(super) fn find(scene: &mut Scene) -> Vec<Variable> {
    let Some(session) = scene.sides[0].session() else { return Vec::new() };
    let mut past = session.oracle_mut().past();
    let info = past.machine().info();
    let Some(frame) = info.cycles_per_second.checked_div(info.vsyncs_per_second.into()) else {
        return Vec::new();
    };
    let ram = past.machine().regions().into_iter().filter(|region| region.kind == RegionKind::Ram);
    let watches: Vec<_> = ram
        .map(|ram| Watch { start: ram.start, length: ram.length, kind: AccessKind::Write })
        .collect();

    let end = past.span().end;
    past.seek(end.saturating_sub(FRAMES_WATCHED * frame));
    let (first_vsync, mut counts) = (past.machine().vsyncs(), BTreeMap::<_, u64>::new());
    past.with_breakpoints(&[], &watches, |past| {
        past.run_through(end, |machine, _| {
            let raised = machine
                .accesses()
                .iter()
                .filter(|access| access.new.wrapping_sub(access.old) == 1 && access.width <= 4);
            for access in raised.filter(|access| {
                matches!(access.source, Source::Bios(_)) || is_in_interrupt(machine)
            }) {
                *counts.entry((access.address, access.width)).or_default() += 1;
            }
        });
    });
    let vsyncs = past.machine().vsyncs() - first_vsync;
    // A handler's saved registers can count too, but the stack holds nothing for long.
    let stack = past
        .machine()
        .canonical(past.machine().register(past.machine().isa().stack_pointer()) as u32);
    let is_counter = |&((at, _), count): &((u32, u8), u64)| {
        count.abs_diff(vsyncs) <= 1 && stack.wrapping_sub(at).wrapping_sub(1) >= 128
    };
    counts
        .into_iter()
        .filter(is_counter)
        .map(|((at, width), _)| Variable { at, width })
        .take(MAX_COUNTERS)
        .collect()
}

fn is_in_interrupt(machine: &dyn Machine) -> bool {
    machine.call_stack().frames().iter().any(|frame| frame.kind == FrameKind::Exception)
}
