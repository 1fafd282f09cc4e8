//! The MDEC's ports. Expected values are worked out from the formulas in psx-spx.

use std::f64::consts::PI;

use sameframe_ps1_devices::Mdec;

use crate::decoder::{decode, with_tables};
use crate::through_a_file;

fn cosine(frequency: usize, position: usize) -> f64 {
    let weight = if frequency == 0 { 0.5f64.sqrt() } else { 1.0 };
    weight * ((2 * position + 1) as f64 * frequency as f64 * PI / 16.0).cos()
}

/// A decoder with the standard cosines and a quantiser of 8 throughout.
fn standard() -> Mdec {
    let cosines =
        (0..64).flat_map(|at| ((cosine(at / 8, at % 8) * 32768.0).floor() as i16).to_le_bytes());
    with_tables(&[8; 128], &cosines.collect::<Vec<_>>())
}

/// Flat blocks with these levels.
fn flat(levels: &[i16]) -> Vec<u8> {
    levels
        .iter()
        .flat_map(|level| [0x400 | level & 0x3FF, -0x200])
        .flat_map(i16::to_le_bytes)
        .collect()
}

#[test]
fn reset_gives_the_documented_status() {
    let mut mdec = standard();
    mdec.write_command(0x3800_0010);
    mdec.write_control(0x8000_0000);
    assert_eq!(mdec.status(), 0x8004_0000);
}

#[test]
fn one_coefficient_gives_its_cosine() {
    // Skipping 7 leads to the ninth coefficient, in row 2 and column 1.
    let codes: Vec<_> =
        [0x400, 7 << 10 | 300, 0xFE00, 0xFE00].into_iter().flat_map(u16::to_le_bytes).collect();
    let samples = decode(&mut standard(), 0x2C00_0000, &codes);
    assert_eq!(samples.len(), 64);
    for (at, sample) in samples.into_iter().enumerate() {
        let exact = 300.0 / 4.0 * cosine(2, at / 8) * cosine(1, at % 8);
        assert!((f64::from(sample as i8) - exact).abs() <= 1.0, "{at}: {sample} for {exact}");
    }
}

#[test]
fn dma_gives_rows_and_the_port_gives_blocks() {
    let (codes, mut mdec) = (flat(&[20, -10, 0, 10, 20, 30]), standard());
    let rows = decode(&mut mdec, 0x3000_0000, &codes);
    assert_eq!([&rows[..3], &rows[8 * 3..][..3]], [[156, 117, 110], [166, 127, 120]]);
    mdec.write_command(0x3000_0006);
    mdec.write_command_bytes(&codes);
    let blocks: Vec<_> = (0..192).flat_map(|_| mdec.read_data().to_le_bytes()).collect();
    assert_eq!([0, 8, 64, 128, 255].map(|pixel| blocks[pixel * 3]), [156, 156, 166, 176, 186]);
    assert_eq!(mdec.status() >> 29, 4);
}

#[test]
fn random_port_traffic_is_survived_and_saved() {
    let (mut random, mut mdec) = (fastrand::Rng::with_seed(3), standard());
    for _ in 0..200_000 {
        match random.u16(..1000) {
            0 => {
                mdec.write_control(random.u32(..));
                mdec.write_command(random.u32(..) & 0x7FFF_01FF);
            }
            1 => assert_eq!(through_a_file(&mdec.snapshot()).hash(), mdec.hash()),
            2..100 => _ = (mdec.read_data(), mdec.status()),
            100..300 => mdec.read_dma(&mut [0; 600][..random.usize(..150) * 4]),
            _ => mdec.write_command(random.u32(..)),
        }
    }
}
