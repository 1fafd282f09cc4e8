//! The replacement BIOS against OpenBIOS, which is run as a dump: `openbios.bin` under `SAMEFRAME_PEERS`.

mod kernel;
mod sequences;

use kernel::{Action, Kernel, Seen};
use sameframe_formats::Game;
use sameframe_testkit::{Trial, peer, test};

const SEEDS: u64 = 6;
/// OpenBIOS delivers this when `open` has to read a directory. Ours reads the image without the drive.
const DISC_TRANSFER: [u32; 2] = [0xF000_0003, 0x10];

pub fn tests() -> Vec<Trial> {
    let trial = |(name, sequence): (&str, sequences::Sequence)| {
        test(format!("{name}_are_as_under_openbios"), [peer("openbios.bin")], move |[dump]| {
            let disc =
                concat!(env!("CARGO_MANIFEST_DIR"), "/../../../samples/ps1-tests/overlays.iso");
            let disc = Game::open(disc).unwrap();
            let mut kernels =
                [None, Some(std::fs::read(dump).unwrap())].map(|bios| Kernel::boot(&disc, bios));
            let differences: std::collections::BTreeSet<_> = (0..SEEDS)
                .filter_map(|seed| {
                    first_difference(&mut kernels, &sequence(&mut fastrand::Rng::with_seed(seed)))
                })
                .collect();
            assert!(differences.is_empty(), "{}", Vec::from_iter(differences).join("\n"));
        })
    };
    sequences::SEQUENCES.map(trial).into()
}

fn first_difference(kernels: &mut [Kernel; 2], actions: &[Action]) -> Option<String> {
    kernels.iter_mut().for_each(Kernel::restart);
    actions.iter().enumerate().find_map(|(index, action)| {
        let difference = match kernels.each_mut().map(|kernel| kernel.act(action)) {
            [Some(ours), Some(theirs)] => difference(action, &ours, &theirs)?,
            [ours, _] => {
                format!("{} did not come back", if ours.is_none() { "ours" } else { "OpenBIOS" })
            }
        };
        Some(format!("{:x?}: {difference}", &actions[index.saturating_sub(1)..=index]))
    })
}

fn difference(action: &Action, ours: &Seen, theirs: &Seen) -> Option<String> {
    let is_printing = matches!(action, Action::Call("printf", ..));
    let is_opening = matches!(action, Action::Call("open", ..));
    let parts = |seen: &Seen, other: &Seen| {
        let first_change =
            |a: &[u8], b: &[u8]| a.iter().zip(b).position(|(a, b)| a != b).map(|at| (at, a[at]));
        let is_shown = |event: &&[u32; 3]| !(is_opening && [event[0], event[2]] == DISC_TRANSFER);
        let events =
            seen.events.iter().filter(is_shown).filter(|event| !other.events.contains(event));
        let events: Vec<_> = events.collect();
        [
            format!("result {:x?}", seen.result),
            format!("text {:?}", is_printing.then_some(&seen.printed)),
            format!("interrupts {:x?}", (seen.interrupts_on, seen.mask, seen.pending)),
            format!("events {:x?}", (seen.events.len(), events)),
            format!("buffer {:x?}", first_change(&seen.buffer, &other.buffer)),
            format!("card {:x?}", first_change(&seen.card, &other.card)),
        ]
    };
    let pairs = parts(ours, theirs).into_iter().zip(parts(theirs, ours));
    let lines: Vec<_> =
        pairs.filter(|(a, b)| a != b).map(|(a, b)| format!("\n    our {a}, its {b}")).collect();
    (!lines.is_empty()).then(|| lines.concat())
}
