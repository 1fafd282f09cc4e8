//! Looks in the new build's bytes for old routines that were not found among its code.
//!
//! Nothing may lead to a routine, and data may hide where it starts. With the old one in hand, it can
//! be recognised by its opcodes alone.

use rustc_hash::FxHashMap;
use sameframe_codemap::Program;
use sameframe_machine::Address;
use sameframe_machine::isa::Flow;

use crate::body::{Body, UseKind};
use crate::build::Build;

/// How many of a routine's first instructions are compared, at least and at most.
const MIN_LINES: usize = 5;
const MAX_LINES: usize = 16;
/// A routine that is seen in more places than this is not told by its opening.
const MAX_PLACES: usize = 3;
/// The bits of a jump's or call's opcode that do not hold its target.
const TRANSFER_MASK: u32 = 0xFC00;

/// Each instruction's offset, the bits of its opcode that count, and their values.
type Pattern = Vec<(u32, u32, u32)>;

/// The half of the instruction at `at` that says what it does.
fn opcode(program: &Program, at: Address) -> Option<u32> {
    program.read(at.wrapping_add(crate::idioms::of(program).opcode_offset), 2)
}

fn pattern(program: &Program, body: &Body) -> Option<Pattern> {
    let onwards = body.lines.iter().take_while(|line| line.address >= body.entry).take(MAX_LINES);
    let pattern = onwards.map(|line| {
        let leaves = line.uses.iter().any(|it| it.kind == UseKind::Transfer);
        let mask = if leaves && line.address != body.entry { TRANSFER_MASK } else { 0xFFFF };
        Some((line.address - body.entry, mask, opcode(program, line.address)? & mask))
    });
    pattern.collect::<Option<Pattern>>().filter(|pattern| pattern.len() >= MIN_LINES)
}

/// Whether the bytes before `at` read as a return or a jump.
fn follows_an_end(program: &Program, at: Address) -> bool {
    let distances = crate::idioms::of(program).end_distances;
    let flow = |distance: &u32| program.describe(at.wrapping_sub(*distance)).flow;
    distances
        .iter()
        .map(flow)
        .any(|flow| matches!(flow, Flow::Return | Flow::ReturnFromException | Flow::Jump(_)))
}

/// Where `wanted`, which are `old`'s routines, seem to begin in `new`, if no routine does yet.
pub(crate) fn entries<'a>(
    old: &Build,
    wanted: impl Iterator<Item = &'a Body>,
    new: &Build,
) -> Vec<Address> {
    let mut sought = FxHashMap::<u32, Vec<(Address, Pattern, Vec<Address>)>>::default();
    for body in wanted.filter(|body| !body.lines[0].is_run_into) {
        if let Some(pattern) = pattern(&old.program, body) {
            sought.entry(pattern[0].2).or_default().push((body.entry, pattern, Vec::new()));
        }
    }
    let program = &new.program;
    let places = program
        .code_spans()
        .iter()
        .flat_map(|span| span.clone().step_by(program.alignment() as usize));
    for at in places {
        let Some(first) = opcode(program, at) else { continue };
        for (entry, pattern, places) in sought.get_mut(&first).into_iter().flatten() {
            let matches = |&(offset, mask, value): &(u32, u32, u32)| {
                opcode(program, at.wrapping_add(offset)).is_some_and(|it| it & mask == value)
            };
            // The same data before both says where code starts, even if that data reads as code.
            let follows_the_same_data = || {
                !old.follows_code(*entry)
                    && old.program.read(entry.wrapping_sub(2), 2)
                        == program.read(at.wrapping_sub(2), 2)
            };
            if places.len() <= MAX_PLACES
                && pattern.iter().all(matches)
                && (new.entered_at(at).is_some()
                    || follows_the_same_data()
                    || !new.is_code(at)
                        && (follows_an_end(program, at) || !old.follows_code(*entry)))
            {
                places.push(at);
            }
        }
    }
    let found = sought.into_values().flatten().map(|(.., places)| places);
    found
        .filter(|places| places.len() <= MAX_PLACES)
        .flatten()
        .filter(|&at| new.entered_at(at).is_none())
        .collect()
}
