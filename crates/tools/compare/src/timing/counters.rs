//! Finding the variables in which a game counts VSyncs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sameframe_machine::{AccessKind, Machine, RegionKind, Source, Watch};
use sameframe_oracle::{Past, Tooling};
use sameframe_why::interrupts_in_progress;

use super::Variable;
use crate::diagnosis::Scene;

const FRAMES_WATCHED: u64 = 6;
const MAX_COUNTERS: usize = 4;
/// Music has many counters that rise with each VSync, but only until the next note.
const FRAMES_BACK: [u64; 2] = [60, 300];

/// Those that an interrupt or the BIOS has raised by one in each of the last few frames, the steadiest first.
pub(super) fn find(scene: &mut Scene) -> Vec<Variable> {
    let Some(session) = scene.sides[0].session() else { return Vec::new() };
    let mut past = session.oracle_mut().past();
    let info = past.machine().info();
    if !info.has_video() {
        return Vec::new();
    }
    let frame = info.cycles_per_frame();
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
                matches!(access.source, Source::Bios(_)) || interrupts_in_progress(machine) > 0
            }) {
                *counts.entry((access.address, access.width)).or_default() += 1;
            }
        });
    });
    let vsyncs = past.machine().vsyncs() - first_vsync;
    // A handler's saved registers can count too, but the stack holds nothing for long.
    let stack = past.machine().canonical(past.machine().stack_pointer());
    let is_counter = |&((at, _), count): &((u32, u8), u64)| {
        count.abs_diff(vsyncs) <= 1 && stack.wrapping_sub(at).wrapping_sub(1) >= 128
    };
    let counters = counts.into_iter().filter(is_counter);
    let counters = counters.map(|((at, width), _)| Variable { at, width }).collect();
    steadiest(&mut past, counters, frame)
}

/// Those that have kept up with the VSyncs for longest before the moment that `past` is at.
fn steadiest(past: &mut Past, counters: Vec<Variable>, frame: u64) -> Vec<Variable> {
    if counters.len() < 2 {
        return counters;
    }
    // A true count is always as far from the machine's own.
    let lead = |machine: &dyn Machine, Variable { at, width }: Variable| {
        let count = machine.read_unsigned(at, width.into()).unwrap_or_default();
        count.wrapping_sub(machine.vsyncs())
    };
    let end = past.machine().now();
    let mut ranked: Vec<_> =
        counters.into_iter().map(|counter| (counter, lead(past.machine(), counter), 0)).collect();
    for frames in FRAMES_BACK {
        past.seek(end.saturating_sub(frames * frame));
        for (counter, last_lead, score) in &mut ranked {
            let change = lead(past.machine(), *counter).wrapping_sub(*last_lead);
            let mask = (1 << (8 * counter.width)) - 1;
            *score += u32::from(change.wrapping_add(1) & mask <= 2);
        }
    }
    ranked.sort_by_key(|&(counter, _, score)| Reverse((score, counter.width)));
    ranked.into_iter().map(|(counter, ..)| counter).take(MAX_COUNTERS).collect()
}
