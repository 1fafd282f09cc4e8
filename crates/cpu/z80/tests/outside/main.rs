//! The Z80 against SingleStepTests' cases, whose expected values come from another emulator.

use sameframe_testkit::{data, run, test};

fn main() {
    run(vec![test(
        "every_z80_case_passes_cycles_included",
        [data("vectors/z80.jsonl.gz")],
        |[path]| {
            sameframe_conformance::run_file(&path, sameframe_z80::vectors::run)
                .unwrap()
                .require_all()
                .unwrap();
        },
    )]);
}
