//! The batched SPU against the sample-by-sample reference, on seeded random register traffic.

use fastrand::Rng;
use sameframe_ps1_devices::Spu;

use crate::through_a_file;

/// An address in the capture buffers, the samples, or the reverb's work area.
fn address(random: &mut Rng) -> u16 {
    [0x200, 0x200, 0x200, 0x200, 0x200, 0x200, 0x1E0, 0xFFB0][random.usize(..8)]
        + random.u16(..0x40)
}

/// Even seeds get mostly sensible values, so that things stay quiet for long enough to be skipped.
fn write(random: &mut Rng, wild: bool) -> (u32, u16) {
    let (voice, any) = (random.u32(..5) * 16, random.u16(..));
    match random.u8(..if wild { 24 } else { 17 }) {
        0 | 1 => (voice + 4, any >> random.u32(..5)),
        2 | 3 => (voice + 6, address(random)),
        4 => (voice + 8, any & 0x9FFF),
        5 => (voice + 10, any & 0xFFE7),
        6 => (voice + random.u32(..2) * 2, any),
        7 | 8 => (0x188, 1 << random.u32(..5)),
        9 | 10 => (0x18C, any),
        11 => (0x198, any & random.u16(..)),
        12 => (0x1A4, address(random)),
        13 | 14 => (0x1AA, 0xC000 | any | if random.bool() { 0x80 } else { 0 }),
        15 => (0x1A2, 0xFFC0 + any % 0x40),
        16 => (0x1C0 + random.u32(..32) * 2, any),
        17 => (0x190 + random.u32(..2) * 4, any),
        18 => (voice + 14, address(random)),
        _ => (random.u32(..0x400), any),
    }
}

#[test]
fn batches_and_single_samples_agree_and_no_interrupt_comes_early() {
    for seed in 0..16 {
        let mut random = Rng::with_seed(seed);
        let (mut spus, mut now) = ([Spu::new(), Spu::new()], 0);
        spus[1].set_batched(false);
        let samples: Vec<_> = (0..0x300)
            .map(|at| random.u8(..) & if at % 16 == 1 { random.u8(..) } else { !0 })
            .collect();
        for spu in &mut spus {
            spu.write(0, 0x1A6, 0x200);
            spu.write_dma(0, &samples);
            spu.write(0, 0x1A2, 0xFFC0);
        }
        for step in 0..500 {
            now += random.u64(..768 * 1200) >> random.u32(..8);
            let promised = spus[0].next_event();
            spus[0].catch_up(now.min(promised - 1));
            assert!(!spus[0].take_irq(), "seed {seed}, step {step}");
            let (offset, value) = write(&mut random, seed % 2 == 1);
            let [batched, single] = spus.each_mut().map(|spu| {
                let before = spu.read(now, offset ^ 2);
                spu.write(now, offset, value);
                (before, spu.take_irq(), spu.hash())
            });
            assert_eq!(batched, single, "seed {seed}, step {step}");
            if step == 250 {
                let state = through_a_file(&spus[0].snapshot());
                spus[0].write_dma(now + 100_000, &samples);
                spus[0].restore(&state);
            }
        }
    }
}
