use sameframe_math::ee::{Float, Rand};

const FRACTION: u32 = 0x7f_ffff;

const fn float(bits: u32) -> Float {
    Float::from_bits(bits)
}

/// Console results, posted in PCSX2's pull request 12001.
#[test]
fn a_sum_that_underflows_keeps_its_fraction() {
    let difference = float(0x0080_008b) - float(0x0080_00ea);
    assert_eq!(difference.to_bits(), 0x803e_0000);
    for [a, b, console] in [
        [0x8080_002c, 0x0080_00ec, 0x0040_0000],
        [0x8080_0036, 0x0082_9f6a, 0x0027_cd00],
        [0x80c1_aa65, 0x0120_0000, 0x007c_ab36],
    ] {
        let sum = float(a).flagged_add(float(b));
        assert_eq!(sum.value.to_bits(), console);
        assert!(sum.underflow && sum.value.is_zero());
        assert_eq!(float(a).madd(float(b), Float::ONE).to_bits(), console);
    }
}

/// From the same posts.
#[test]
fn an_inexact_quotient_and_root_match_the_console() {
    assert_eq!((Float::ONE / float(0x3f80_0001)).to_bits(), 0x3f7f_ffff);
    assert_eq!(float(0x7fff_fff0).sqrt().to_bits(), 0x5fb5_04ed);
}

/// Recorded from release b6c5464, not from a console. Each is one below the truncated product.
#[test]
fn a_lost_carry_shortens_the_product() {
    for [a, b, product, swapped] in [
        [0x3f81_a58d, 0x3fa8_28f9, 0x3faa_52c8, 0x3faa_52c9],
        [0x3ff7_7909, 0x3fcc_76ef, 0x4045_a76b, 0x4045_a76c],
        [0x3fdf_4638, 0x3ff7_79a6, 0x4057_d6d8, 0x4057_d6d8],
        [0x3f9a_0e75, 0x3fa7_a280, 0x3fc9_c270, 0x3fc9_c270],
    ] {
        assert_eq!((float(a) * float(b)).to_bits(), product);
        assert_eq!((float(b) * float(a)).to_bits(), swapped);
    }
}

/// Recorded from release b6c5464, not from a console.
#[test]
fn quotients_and_roots_are_neither_truncated_nor_rounded_to_nearest() {
    // The nearest is one more.
    assert_eq!((float(0x3f92_6495) / float(0x3fe8_dda5)).to_bits(), 0x3f20_efb7);
    assert_eq!(float(0x3fc5_5962).sqrt().to_bits(), 0x3f9e_efa5);
    // Truncation gives one less.
    assert_eq!((float(0x3fa3_f0a7) / float(0x3fe7_ec21)).to_bits(), 0x3f34_f5bd);
}

/// The digests were recorded from release b6c5464, not from a console.
#[test]
fn seeded_operands_give_the_recorded_results() {
    let mut rand = Rand::new();
    let mut any_float = || float((rand.draw() as u32) << 1 ^ rand.draw() as u32);
    let pairs: Vec<_> = (0..200_000).map(|_| [any_float(), any_float()]).collect();
    assert_eq!(digest(&pairs, |a, b| a * b), 0xda5d_5bd5_6dd2_c356);
    assert_eq!(digest(&pairs, |a, b| a / b), 0x209b_5f27_59d3_de9e);
    assert_eq!(digest(&pairs, |a, _| a.sqrt()), 0xc545_44d7_0133_7236);
    assert_eq!(digest(&pairs, Float::rsqrt), 0x3ff9_d902_9e49_fef4);
}

/// Such fractions make long carries, and products that end in zeros. The digests were recorded from
/// release b6c5464, not from a console.
#[test]
fn every_run_of_ones_or_zeros_gives_the_recorded_results() {
    let runs = (0..23).flat_map(|low| (low..23).map(move |high| (2 << high) - (1 << low)));
    let fractions = runs.flat_map(|run: u32| [run, run ^ FRACTION]);
    let pair = |a, b| [float(0x3f80_0000 | a), float(0x4000_0000 | b)];
    let pairs: Vec<_> =
        fractions.clone().flat_map(|a| fractions.clone().map(move |b| pair(a, b))).collect();
    assert_eq!(digest(&pairs, |a, b| a * b), 0xb483_088a_c99a_b72b);
    assert_eq!(digest(&pairs, |a, b| a / b), 0x7dfc_912b_a41b_00c0);
    assert_eq!(digest(&pairs, |a, _| a.sqrt()), 0xae27_79b2_eb45_88cf);
    assert_eq!(digest(&pairs, Float::rsqrt), 0x001a_9282_e02b_7040);
}

fn digest(pairs: &[[Float; 2]], operation: fn(Float, Float) -> Float) -> u64 {
    pairs.iter().fold(0xcbf2_9ce4_8422_2325, |digest, &[a, b]| {
        (digest.rotate_left(5) ^ u64::from(operation(a, b).to_bits())).wrapping_mul(0x100_0000_01b3)
    })
}
