//! Coverage by traps, against the counter's listing and against single steps of the same runs.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use sameframe_machine::{Address, Step};
use sameframe_oracle::Tooling;
use sameframe_samples::{playroom, tube};
use sameframe_scenario::{Advance, Scenario, Session, Settings};
use sameframe_testkit::counter;

use super::unpack;
use crate::coverage::{Count, measure, outline_of};

#[test]
fn the_counters_gaps_are_those_of_its_listing() {
    let folder = counter::folder("", "");
    let mut settings = Settings::default();
    settings.ticks = Some(4);
    let scenario = Scenario::load(&folder.path().join("s.toml"), &settings).unwrap();
    let (coverage, listing) = measure(&[scenario], None, 1, &|| {}).unwrap();
    let function = |name: &str| coverage.functions.iter().find(|own| own.name == name).unwrap();
    assert!(["roll", "rand", "spin"].iter().all(|name| !function(name).reached));
    // The count stays below 5, so `ble` is always taken and `moveq` never runs.
    assert_eq!(function("clamp").instructions, Count { reached: 3, total: 4 });
    assert!(coverage.text(false).contains("0x304 never fallen through"));
    assert_eq!(coverage.reached.branches, Count { reached: 3, total: 4 });

    let (tracefile, text) = listing.lcov(Path::new("code.s"));
    let line = 1 + text.unwrap().lines().position(|line| line.contains("0x304")).unwrap();
    for part in [
        "SF:code.s\n".into(),
        "FNDA:0,roll\n".into(),
        format!("DA:{line},1\nDA:{},0\n", line + 1),
        "BRF:4\nBRH:3\n".into(),
    ] {
        assert!(tracefile.contains(&part), "{part} in {tracefile}");
    }
}

/// Each instruction that runs, and those that ran one and two steps after it.
fn single_steps(scenario: &Scenario, ticks: u64) -> HashMap<Address, [BTreeSet<Address>; 2]> {
    let (mut session, mut ran) =
        (Session::start(scenario).unwrap(), HashMap::<_, [BTreeSet<_>; 2]>::new());
    let mut recent = [None; 2];
    while session.ticks() < ticks {
        let (machine, before) = (session.oracle().machine(), session.oracle().cycles());
        let at =
            (machine.next_step() == Step::Instruction).then(|| machine.canonical(machine.pc()));
        let advance = session.advance(None, &mut (), Some(1)).unwrap();
        assert!(matches!(advance, Advance::Paused | Advance::TickEnded));
        if let Some(at) = at.filter(|_| session.oracle().cycles() > before) {
            ran.entry(at).or_default();
            for (distance, earlier) in recent.iter().enumerate() {
                earlier.inspect(|earlier| _ = ran.get_mut(earlier).unwrap()[distance].insert(at));
            }
            recent = [Some(at), recent[0]];
        }
    }
    ran
}

#[test]
fn traps_see_what_single_steps_do() {
    for (files, name, ticks, slot) in
        [(&tube::FILES[..], "tube.toml", 60, 0), (&playroom::FILES[..], "playroom.toml", 2, 1)]
    {
        let (_folder, scenario) = unpack(files, name);
        let script: crate::script::Script = scenario.input().unwrap().script().runs().collect();
        let scenario = scenario.with_script("", script.first(ticks).to_pad_script());
        let (ran, session) = (single_steps(&scenario, ticks), Session::start(&scenario).unwrap());
        let (coverage, _) = measure(&[scenario], None, 1, &|| {}).unwrap();
        let outline = outline_of(&session);
        for (function, summary) in outline.functions().iter().zip(&coverage.functions) {
            // The last tick ends at the head of a block, or in the middle of one.
            let has_run = |block: &&&sameframe_coverage::Block| {
                ran.contains_key(&block.instructions[0])
                    || block.instructions[0] == session.oracle().pc()
            };
            let instructions: usize =
                function.blocks.iter().filter(has_run).map(|block| block.instructions.len()).sum();
            let ways = function.blocks.iter().filter_map(|block| {
                let sameframe_machine::isa::Flow::Branch { target, .. } =
                    session.oracle().describe(block.branch?).flow
                else {
                    return None;
                };
                Some(
                    ran.get(&block.branch?)?[slot]
                        .iter()
                        .filter(|&&next| next == target || next == block.end)
                        .count(),
                )
            });
            let expected = (instructions as u64, ways.sum::<usize>() as u64);
            assert_eq!(
                (summary.instructions.reached, summary.branches.reached),
                expected,
                "{}",
                summary.name
            );
        }
        assert!(
            coverage.reached.branches.reached > 40
                && coverage.reached.branches.reached < coverage.reached.branches.total
        );
    }
}
