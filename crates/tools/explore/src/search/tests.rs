//! What a search keeps, under limits small enough for a short one to meet.

use std::collections::HashSet;

use super::*;
use crate::tests::{request, start_saving, tube_with_no_input};

/// The most that was kept after any round: snapshots, places a round could bring back, witnesses,
/// and bytes of scripts for the port.
fn peaks(search: &mut Search) -> [u64; 4] {
    let mut peaks = [0; 4];
    search.begin().unwrap();
    while search.state.spent_budget.is_none() {
        search.advance().unwrap();
        let saved = postcard::to_stdvec(&search.state).unwrap();
        let checkpoints =
            search.state.archive.places_mut().filter_map(|own| own.checkpoint.as_ref());
        let checkpoints = checkpoints.map(Arc::as_ptr).collect::<HashSet<_>>().len();
        // Planning changes the state, so it is done on a copy.
        let mut copy = postcard::from_bytes(&saved).unwrap();
        std::mem::swap(&mut search.state, &mut copy);
        let stops = search.plan().iter().map(|task| task.max_stops + 1).sum::<usize>();
        search.state = copy;
        let pending = search.state.pending.iter().map(Script::bytes).sum();
        let now = [checkpoints as u64, stops as u64, search.state.witnesses.len() as u64, pending];
        peaks = std::array::from_fn(|index| peaks[index].max(now[index]));
    }
    peaks
}

#[test]
fn all_that_is_kept_stays_within_its_limit() {
    let (folder, scenario) = tube_with_no_input();
    let (free, tight) = (folder.path().join("free"), folder.path().join("tight"));
    let allowed = [12, 10, 2, 2000];
    let request = |out| Request { budget: 8000, ..request(&scenario, Some(&start_saving), out) };

    let unlimited = peaks(&mut Search::new(&request(&free)).unwrap());
    assert!(unlimited.iter().zip(allowed).all(|(&peak, limit)| peak > limit), "{unlimited:?}");

    let request = request(&tight);
    let mut search = Search::new(&request).unwrap();
    let snapshot = search.limits.snapshot;
    search.limits = Limits {
        places: allowed[0] * snapshot,
        round: allowed[1] * snapshot,
        // The sample has more than 200 goals.
        witnesses: allowed[2] * cover::bytes_to_measure(&Script::default(), 200),
        pending: allowed[3],
        snapshot,
    };
    let limited = peaks(&mut search);
    assert!(limited.iter().zip(allowed).all(|(&peak, limit)| peak <= limit), "{limited:?}");
    assert!(search.warnings().iter().any(|warning| warning.contains("the cover lacks")));
}

#[test]
fn witnesses_that_are_replaced_by_their_cover_still_reach_all() {
    let (folder, scenario) = tube_with_no_input();
    let request = Request { budget: 3000, ..request(&scenario, None, folder.path()) };
    let mut search = Search::new(&request).unwrap();
    peaks(&mut search);
    let State { witnesses, archive, goals, .. } = &mut search.state;
    witnesses.extend(archive.places_mut().map(|place| place.script.clone()));
    let bytes: u64 = witnesses.iter().map(|own| cover::bytes_to_measure(own, *goals)).sum();
    let count = witnesses.len();
    search.limits.witnesses = bytes - 1;
    search.limit_witnesses().unwrap();
    assert!(search.state.witnesses.len() < count / 2);

    let found = search.finish().unwrap();
    let run = |path| scenario.with_script("", PadScript::open(path).unwrap());
    let runs: Vec<_> = found.cover.iter().map(run).collect();
    let (replayed, _) = crate::coverage::measure(&runs, None, 1, &|| {}).unwrap();
    assert_eq!(replayed.reached.instructions, found.reached.instructions);
}
