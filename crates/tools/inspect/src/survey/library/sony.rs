//! Sony's routines that give themselves away: by the BIOS function that they call, or by the text that they print.

use sameframe_codemap::{CodeMap, Routine};
use sameframe_machine::{Address, Step};
use sameframe_oracle::Tooling;
use sameframe_scenario::Session;

use super::Name;
use crate::xrefs::strings_of;

const MAX_STUB_STEPS: usize = 3;

/// The graphics library's routines that say their own names, when debugging is on.
const SELF_NAMING: [&str; 12] = [
    "DrawSync",
    "ResetGraph",
    "SetGraphDebug",
    "SetDispMask",
    "DrawSyncCallback",
    "ClearOTag",
    "ClearOTagR",
    "DrawOTag",
    "DrawOTagEnv",
    "PutDrawEnv",
    "PutDispEnv",
    "SetGraphQueue",
];

/// Those that hand their names to a common check.
const RECTANGLE_ROUTINES: [&str; 3] = ["ClearImage", "MoveImage", "StoreImage"];

/// A BIOS function, and the one routine of the library that calls it.
const WRAPPERS: [(&str, &str); 2] = [("PAD_dr", "PadRead"), ("PAD_init2", "PadInit")];

/// A stub only sets a number and jumps to the BIOS, which then says what it is running.
pub(super) fn bios_stubs(session: &mut Session, map: &CodeMap) -> Vec<Name> {
    let mut past = session.oracle_mut().past();
    let machine = past.machine_mut();
    let start = machine.snapshot();
    let is_short = |routine: &&Routine| {
        routine.steps.len() <= MAX_STUB_STEPS
            && routine.steps.iter().filter_map(|&at| map.step(at)).all(|step| !step.is_call())
    };
    let mut bios_function = |entry: Address| {
        machine.restore(&start).ok()?;
        machine.begin_call(entry, &[]).ok()?;
        for _ in 0..12 {
            let is_own = machine.canonical(machine.pc()).wrapping_sub(entry) < 16
                || machine
                    .info()
                    .console
                    .description()
                    .kernel_ram
                    .contains(&machine.canonical(machine.pc()));
            match machine.next_step() {
                Step::Bios(name)
                    if !name.contains(' ')
                        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') =>
                {
                    return Some(name);
                }
                Step::Instruction | Step::Bios(_) if is_own => {
                    _ = machine.run(machine.now() + 1, false)
                }
                _ => return None,
            }
        }
        None
    };
    map.routines()
        .iter()
        .filter(is_short)
        .filter_map(|routine| {
            Some(Name::new(bios_function(routine.entry)?, routine.entry, "its BIOS call"))
        })
        .collect()
}

fn callers(map: &CodeMap, of: Address) -> impl Iterator<Item = Address> {
    map.routines()
        .iter()
        .filter(move |routine| routine.callees.contains(&of))
        .map(|routine| routine.entry)
}

pub(super) fn wrappers(map: &CodeMap, stubs: &[Name]) -> Vec<Name> {
    let wrapped = WRAPPERS.iter().flat_map(|&(inner, outer)| {
        stubs.iter().filter(move |stub| stub.name == inner).map(move |stub| (stub.address.0, outer))
    });
    wrapped
        .flat_map(|(stub, name)| {
            callers(map, stub).map(move |at| Name::new(name, at, "its BIOS call"))
        })
        .collect()
}

pub(super) fn by_strings(map: &CodeMap) -> Vec<Name> {
    let mut names = Vec::new();
    for routine in map.routines() {
        for text in strings_of(map, routine).into_values() {
            let word = text.split(['(', ':']).next().unwrap_or_default();
            let says_its_name = SELF_NAMING.contains(&word) && word.len() < text.len();
            // Of the routines that check a rectangle, only the first of each name is the plain one.
            let is_first = |own: &str| {
                (RECTANGLE_ROUTINES.contains(&own) || own == "LoadImage")
                    && names.iter().all(|known: &Name| known.name != own)
            };
            if says_its_name || is_first(&text) {
                names.push(Name::new(word, routine.entry, "its text"));
            } else if text.starts_with("VSync: timeout") {
                // The text is in the routine that waits for it.
                names.extend(
                    callers(map, routine.entry).map(|at| Name::new("VSync", at, "its text")),
                );
            }
        }
    }
    names
}
