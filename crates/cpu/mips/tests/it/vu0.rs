//! VU0's floating point. No console log covers it, so the expected values are worked by hand
//! from the VU manual, with numbers that are exact in any rounding.

use sameframe_conformance::FlatMemory;
use sameframe_machine::isa::Isa;
use sameframe_mips::describe::R5900;
use sameframe_mips::r5900::Cpu;

fn quad(fields: [f32; 4]) -> u128 {
    fields.iter().rev().fold(0, |quad, field| quad << 32 | u128::from(field.to_bits()))
}

/// Runs `words` with `vf1` upwards set to `vectors`, and gives a reader of registers.
fn run(words: &[u32], vectors: &[[f32; 4]]) -> impl Fn(&str) -> u128 + use<> {
    let id = |name: &str| R5900.register_named(name).unwrap();
    let (mut cpu, mut memory) = (Cpu::new(0), FlatMemory::default());
    (1..).zip(vectors).for_each(|(n, &vector)| cpu.set_register(id("vf0") + n, quad(vector)));
    (0..)
        .zip(words.iter().flat_map(|word| word.to_le_bytes()))
        .for_each(|(at, byte)| memory.set(at, byte));
    words.iter().for_each(|_| cpu.step(&mut memory).unwrap());
    move |name| cpu.register(id(name))
}

#[test]
fn the_accumulator_chain_applies_a_matrix() {
    // vmulax acc, vf1, vf4x; vmadday acc, vf2, vf4y; vmaddz vf5, vf3, vf4z
    let vectors = [[1., 2., 3., 0.], [0., 1., 0., 2.], [5., 0., -9., 1.], [2., 3., 4., 9.]];
    let register = run(&[0x4be4_09bc, 0x4be4_10bd, 0x4be4_194a], &vectors);
    assert_eq!(register("vf5"), quad([22., 7., -30., 10.]));
    assert_eq!(register("mac"), 0x0020, "only z is negative");
}

#[test]
fn the_outer_product_pair_gives_a_cross_product() {
    // vopmula.xyz acc, vf1, vf2; vopmsub.xyz vf3, vf2, vf1
    let register = run(&[0x4bc2_0afe, 0x4bc1_10ee], &[[1., 2., 3., 0.], [4., 5., 6., 0.], [9.; 4]]);
    assert_eq!(register("vf3"), quad([-3., 6., -3., 9.]));
}

#[test]
fn a_reciprocal_root_in_q_normalises_a_vector() {
    // vrsqrt q, vf0w, vf2x; vwaitq; vmulq.xyz vf3, vf1, q; vftoi4 vf4, vf3
    let words = [0x4a62_03be, 0x4a00_03bf, 0x4bc0_08dc, 0x4be4_197d];
    let register = run(&words, &[[0., -4., 2., 1.], [16.; 4]]);
    assert_eq!(register("vf3"), quad([0., -1., 0.5, 0.]));
    assert_eq!(register("vf4"), 8 << 64 | u128::from(-16i32 as u32) << 32);
}

#[test]
fn clipping_flags_keep_the_earlier_judgements() {
    // vclipw.xyz vf1, vf2; vclipw.xyz vf2, vf1
    let register = run(&[0x4bc2_09ff, 0x4bc1_11ff], &[[3., -3., 2., 1.], [0., 0., -5., -2.]]);
    assert_eq!(register("clipping"), 0b00_1001 << 6 | 0b10_0000);
}
