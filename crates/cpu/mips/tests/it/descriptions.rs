//! Descriptions against execution, on random instructions of every kind.

use std::collections::BTreeSet;

use fastrand::Rng;
use sameframe_machine::isa::{Flow, Isa, Operand};
use sameframe_mips::describe::{R3000, R5900};
use sameframe_mips::{r3000, r5900};

use crate::agreement::{Processor, State};

/// Every opcode, with every value of the fields that select its instructions.
fn encodings(random: &mut Rng) -> Vec<u32> {
    let (rs, rt, function, both) = (31 << 21, 31 << 16, 63, 0x7ff);
    let mut families = vec![(0, 63 << 26, 26), (0, function, 0), (1 << 26, rt, 16)];
    families.extend([0x10, 0x11, 0x12].map(|opcode| (opcode << 26, rs, 21)));
    families.extend([0x4200_0000, 0x4600_0000, 0x4680_0000].map(|base| (base, function, 0)));
    families.extend([(0x7000_0000, both, 0), (0x4a00_0000, both, 0)]);
    families.extend([0x4100_0000, 0x4500_0000, 0x4900_0000].map(|base| (base, 3 << 16, 16)));
    let mut words = Vec::new();
    for (base, field, shift) in families {
        let fixed = match base >> 24 {
            0x41 | 0x45 | 0x49 => 0xffff_0000,
            0x42 | 0x46 => 0xffe0_0000,
            0x4a => 0xfe00_0000,
            _ => 0xfc00_0000,
        };
        for value in 0..=field >> shift {
            for _ in 0..if field == both { 2 } else { 40 } {
                let cleared = [0, 0, rs, rt, 15][random.usize(..5)];
                words.push(base | value << shift | random.u32(..) & !(fixed | field | cleared));
            }
        }
    }
    words
}

fn mnemonics_that_agree<P: Processor>() -> usize {
    let mut random = Rng::with_seed(5);
    let mut ran = BTreeSet::new();
    for word in encodings(&mut random) {
        ran.extend(State::<P>::new(word, &[], &mut random).check(&mut random).unwrap());
    }
    ran.len()
}

#[test]
fn r3000_descriptions_agree_with_execution() {
    let count = mnemonics_that_agree::<r3000::Cpu>();
    assert!(count >= 88, "only {count} kinds of instruction ran");
}

#[test]
fn r5900_descriptions_agree_with_execution() {
    let count = mnemonics_that_agree::<r5900::Cpu>();
    assert!(count >= 290, "only {count} kinds of instruction ran");
}

/// The formula is psx-spx's: SZ3 is the translation's z plus the matrix's last row times V0.
#[test]
fn a_projected_depth_comes_from_one_matrix_row() {
    let name = |operand: &Operand| match operand {
        Operand::Register(part) => R3000.registers()[usize::from(part.id)].name,
        _ => "",
    };
    let rtps = R3000.describe(0, &0x4a18_0001u32.to_le_bytes());
    let depth = rtps.effects.iter().find(|effect| name(&effect.target) == "sz3").unwrap();
    let sources: Vec<_> = depth.sources.iter().map(name).collect();
    assert_eq!(sources, ["vxy0", "vz0", "rt31rt32", "rt33", "trz"]);
}

#[test]
fn text_names_targets_and_survives_rubbish() {
    let text = |isa: &dyn Isa, word: u32| {
        isa.text(0x8001_0000, &word.to_le_bytes(), &|at| (at == 0x8001_0040).then(|| "main".into()))
    };
    assert_eq!(text(&R3000, 0x0c00_4010), "jal main");
    assert_eq!(text(&R3000, 0x8fbf_ffe8), "lw ra, -0x18(sp)");
    assert_eq!(text(&R3000, 0x4a49_e412), "mvmva rt, ir, 0, sf, lm");
    assert_eq!(text(&R3000, 0xffff_ffff), ".word 0xffffffff");
    assert_eq!(text(&R5900, 0x4be4_09bc), "vmulax.xyzw acc, vf1, vf4x");
    assert_eq!(R5900.describe(0, &[0; 3]).flow, Flow::Illegal);
}
