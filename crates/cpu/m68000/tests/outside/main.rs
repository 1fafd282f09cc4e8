//! The 68000 against SingleStepTests' vectors (from MAME's microcoded core) and GNU binutils.

mod binutils;
mod descriptions;

use sameframe_conformance::run_file;
use sameframe_m68000::vectors;
use sameframe_testkit::{Trial, data, program, run, test};

fn every_case_passes(file: &str) -> Trial {
    test(
        format!("every_case_of_{file}_passes"),
        [data(&format!("vectors/{file}.jsonl.gz"))],
        |[path]| {
            run_file(&path, vectors::run).unwrap().require_all().unwrap();
        },
    )
}

fn main() {
    run(vec![
        every_case_passes("m68000"),
        every_case_passes("m68000-trace-bit"),
        every_case_passes("m68000-flagged"),
        test("descriptions_agree_with_the_vectors", [data("vectors/m68000.jsonl.gz")], |[path]| {
            run_file(&path, descriptions::check).unwrap().require_all().unwrap();
        }),
        test(
            "gnu_as_turns_the_disassembly_of_every_opcode_back_into_it",
            [program("m68k-linux-gnu-as"), program("m68k-linux-gnu-objcopy")],
            |[assembler, objcopy]| binutils::reassemble(&assembler, &objcopy),
        ),
    ]);
}
