//! The programs in `cases/playstation` under `SAMEFRAME_TEST_DATA`. Each README there names the source of its lines.

use sameframe_testkit::{Trial, data, test};

use crate::console_logs::output;

/// Four of the loops in `cycles` are left out. Its compiler unrolled them, so they never run from the cache as their
/// expected figures suppose. `tests/it/timing.rs` has those figures.
#[rustfmt::skip]
const CASES: [(&str, &str, &[&str]); 9] = [
    ("card-length", "exe", &["first byte on the card 77", "returns 0, event 1", "event after firstfile 1"]),
    ("cd-interrupt", "iso", &["still running, I_STAT bit 2 is 0"]),
    ("cycles", "exe", &["triangle from the scratchpad: 39 cycles", "straight code: 2 cycles"]),
    ("drive", "iso", &["mode 80, GetlocL INT3", "from a pause 42", "during a seek INT5"]),
    ("getchar", "exe", &["getchar returned"]),
    ("icache", "exe", &["returned"]),
    ("list-dma", "exe", &["while busy 01", "last packet drawn as 2", "looping list busy 1"]),
    ("load-exec", "iso", &["sp 801ff", "interrupts on"]),
    ("stop-pad", "iso", &["game: 240a00a0, three frames later: 240a00a0"]),
];

pub fn tests() -> Vec<Trial> {
    let trial = |(name, ending, parts): (&str, &str, &'static [&str])| {
        let file = data(&format!("cases/playstation/{name}/{name}.{ending}"));
        test(format!("the_{name}_case_is_right"), [file], move |[path]| {
            let text = output(&path, "done\n");
            assert!(parts.iter().chain(&["done\n"]).all(|part| text.contains(part)), "{text}");
        })
    };
    CASES.map(trial).into()
}
