//! Sony's routines that give themselves away: by the BIOS function that they call, or by the text that they print.

use sameframe_codemap::{CodeMap, Routine};
use sameframe_machine::{Address, Step};
use sameframe_oracle::Tooling;
use sameframe_scenario::Session;

use super::Name;
use crate::xrefs::strings_of;

const STUB_BYTES: u32 = 12;
const MAX_STEPS_TO_THE_BIOS: usize = 24;
const WRAPPER_CALLEES: usize = 6;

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
const RECTANGLE_ROUTINES: [&str; 4] = ["ClearImage", "LoadImage", "MoveImage", "StoreImage"];

/// BIOS names that are not given to stubs: SDKs disagree on the first six, and the rest are not functions.
const NOT_GIVEN: [&str; 11] = [
    "HookEntryInt",
    "ResetEntryInt",
    "firstfile2",
    "InitCARD2",
    "StartCARD2",
    "StopCARD2",
    "kernel",
    "unused",
    "unassigned",
    "SyscallException",
    "ExceptionHandler",
];

/// The BIOS's pad functions. Later libraries wrap each in a routine that takes its name, and add a 2 to the stub's.
const WRAPPED: [&str; 4] = ["InitPAD", "StartPAD", "StopPAD", "PAD_init"];

/// A stub only sets a number and jumps to the BIOS, which then says what it is running.
fn bios_stubs(session: &mut Session, map: &CodeMap) -> Vec<Name> {
    let mut past = session.oracle_mut().past();
    let machine = past.machine_mut();
    let (start, kernel) = (machine.snapshot(), &machine.info().console.description().kernel_ram);
    let mut bios_function = |entry: Address| {
        machine.restore(&start).ok()?;
        machine.begin_call(entry, &[]).ok()?;
        for _ in 0..MAX_STEPS_TO_THE_BIOS {
            let pc = machine.canonical(machine.pc());
            let is_on_the_way = pc.wrapping_sub(entry) < STUB_BYTES || kernel.contains(&pc);
            match machine.next_step() {
                Step::Bios(name) if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                    return Some(name);
                }
                Step::Instruction | Step::Bios(_) if is_on_the_way => {
                    _ = machine.run(machine.now() + 1, false)
                }
                _ => return None,
            }
        }
        None
    };
    let entries =
        map.routines().iter().map(|routine| routine.entry).filter(|entry| !kernel.contains(entry));
    entries
        .filter_map(|entry| Some(Name::new(bios_function(entry)?, entry, "its BIOS call")))
        .collect()
}

fn callers(map: &CodeMap, of: Address) -> impl Iterator<Item = &Routine> {
    map.routines().iter().filter(move |routine| routine.callees.contains(&of))
}

/// The stubs that call the BIOS, and the pad routines above them.
pub(super) fn by_bios_calls(session: &mut Session, map: &CodeMap) -> Vec<Name> {
    let mut names = bios_stubs(session, map);
    names.retain(|own| !NOT_GIVEN.contains(&own.name.as_str()));
    let find = |names: &[Name], name: &str| {
        names.iter().find(|own| own.name == name).map(|own| own.address.0)
    };
    let add_callers = |names: &mut Vec<Name>, of: &str, name: &str| {
        let found = find(names, of).into_iter().flat_map(|at| callers(map, at));
        names.extend(found.map(|routine| Name::new(name, routine.entry, "its BIOS call")));
    };
    // A game's own routine would start the pads too; the wrapper patches the BIOS instead.
    let is_wrapper = |routine: &Routine| {
        let calls = |name| find(&names, name).is_some_and(|at| routine.callees.contains(&at));
        calls("ChangeClearPAD") && !calls("StartPAD2") && routine.callees.len() >= WRAPPER_CALLEES
    };
    let has_wrappers = ["InitPAD2", "PAD_init2"]
        .iter()
        .filter_map(|name| find(&names, name))
        .any(|stub| callers(map, stub).any(is_wrapper));
    for name in WRAPPED {
        let stub = format!("{name}2");
        if has_wrappers {
            add_callers(&mut names, &stub, name);
        } else {
            names.iter_mut().filter(|own| own.name == stub).for_each(|own| own.name = name.into());
        }
    }
    add_callers(&mut names, "PAD_dr", "PadRead");
    add_callers(&mut names, "PAD_init", "PadInit");
    names
}

pub(super) fn by_strings(map: &CodeMap) -> Vec<Name> {
    let mut names = Vec::new();
    for routine in map.routines() {
        for text in strings_of(map, routine).into_values() {
            let word = text.split(['(', ':']).next().unwrap_or_default();
            let says_its_name = SELF_NAMING.contains(&word) && word.len() < text.len();
            // Of the routines that check a rectangle, only the first of each name is the plain one.
            let is_first = |own: &str| {
                RECTANGLE_ROUTINES.contains(&own)
                    && names.iter().all(|known: &Name| known.name != own)
            };
            if says_its_name || is_first(&text) {
                names.push(Name::new(word, routine.entry, "its text"));
            } else if text.contains("DrawSync() timeout") {
                // PSn00bSDK's.
                names.push(Name::new("DrawSync", routine.entry, "its text"));
            }
        }
    }
    names
}
