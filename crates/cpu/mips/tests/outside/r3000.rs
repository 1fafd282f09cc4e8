//! The R3000A against outside cases: SingleStepTests (from ares), a real PS2's I/O processor, and
//! PCSX-Redux's GTE assertions (verified on an SCPH-5501).

use sameframe_mips::r3000::vectors;
use sameframe_testkit::{Trial, data, test};

pub fn tests() -> Vec<Trial> {
    let passes = |file| {
        test(
            format!("every_case_of_{file}_passes"),
            [data(&format!("vectors/{file}.jsonl.gz"))],
            |[path]| {
                sameframe_conformance::run_file(&path, vectors::run)
                    .unwrap()
                    .require_all()
                    .unwrap();
            },
        )
    };
    ["r3000a", "r3000a-iop-hardware", "gte-redux", "r3000a-branch-in-delay-slot"].map(passes).into()
}
