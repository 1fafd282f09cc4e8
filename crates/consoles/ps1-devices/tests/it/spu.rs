//! What a game sees of the SPU. Expected values are worked out from the formulas in psx-spx.

use sameframe_ps1_devices::{NEVER, Spu};

const SAMPLE: u64 = 768;
const ENABLED: u16 = 0xC000;

fn write_all(spu: &mut Spu, now: u64, writes: &[(u32, u16)]) {
    writes.iter().for_each(|&(offset, value)| spu.write(now, offset, value));
}

fn read_ram<const N: usize>(spu: &mut Spu, now: u64, address: u32) -> [i16; N] {
    let mut halfwords = [[0; 2]; N];
    spu.write(now, 0x1A6, (address / 8) as u16);
    spu.read_dma(now, halfwords.as_flattened_mut());
    halfwords.map(i16::from_le_bytes)
}

/// Starts voice 1 at 44.1 kHz on blocks at 1000h that have these flags and hold a steady 4000h.
fn playing(flags: &[u8], adsr: [u16; 2]) -> Spu {
    let mut spu = Spu::new();
    write_all(&mut spu, 0, &[(0x1AA, ENABLED), (0x1A6, 0x200)]);
    flags.iter().for_each(|&flags| spu.write_dma(0, &[&[0, flags][..], &[0x44; 14]].concat()));
    write_all(
        &mut spu,
        0,
        &[(0x14, 0x1000), (0x16, 0x200), (0x18, adsr[0]), (0x1A, adsr[1]), (0x188, 2)],
    );
    spu
}

/// The quickest attack, then full volume for ever.
const LOUD: [u16; 2] = [0x00FF, 0x1FC0];

#[test]
fn the_fifo_reaches_sound_ram_in_manual_mode() {
    let mut spu = Spu::new();
    write_all(&mut spu, 0, &[(0x1A6, 0x300), (0x1A8, 11), (0x1A8, 22), (0x1AA, ENABLED | 0x10)]);
    assert_eq!((spu.read(0, 0x1AE), spu.read(0, 0x1A6)), (0x10, 0x300));
    assert_eq!(read_ram(&mut spu, 0, 0x1800), [11, 22, 0]);
    assert_eq!(spu.next_event(), NEVER);
}

#[test]
fn an_envelope_goes_through_its_four_phases() {
    // Attack by 7 a sample, halve, hold at 2000h, and release by 8 a sample.
    let mut spu = playing(&[7], [0x2C03, 0x1FCB]);
    let levels = [100, 4681, 4682, 4683, 9000].map(|sample| spu.read(sample * SAMPLE, 0x1C));
    assert_eq!(levels, [700, 0x7FFF, 0x3FFF, 0x1FFF, 0x1FFF]);
    spu.write(9000 * SAMPLE, 0x18C, 2);
    assert_eq!([9010, 11_000].map(|sample| spu.read(sample * SAMPLE, 0x1C)), [0x1FFF - 80, 0]);
}

#[test]
fn a_volume_sweeps_from_where_it_was() {
    let mut spu = Spu::new();
    write_all(&mut spu, 0, &[(0x20, 0x1000), (0x20, 0xA000 | 12 << 2)]);
    assert_eq!(spu.read(100 * SAMPLE, 0x208), 0x2000 - 50 * 8);
}

#[test]
fn the_end_flag_is_set_after_its_block_and_mutes_unless_it_repeats() {
    for (last, sounds) in [(1, false), (3, true)] {
        let mut spu = playing(&[0, 4, last], LOUD);
        assert_eq!([83, 84].map(|sample| spu.read(sample * SAMPLE, 0x19C)), [0, 2]);
        assert_eq!((spu.peek(0x1E), spu.peek(0x1C) > 0), (0x202, sounds));
        spu.write(84 * SAMPLE, 0x188, 2);
        assert_eq!(spu.peek(0x19C), 0);
    }
}

#[test]
fn the_interrupt_comes_when_a_voice_or_a_capture_reaches_its_address() {
    for (address, sample) in [(0x204, 2 * 28 + 1), (0x120, 0x80 + 1)] {
        let mut spu = playing(&[0, 0, 0, 7], LOUD);
        write_all(&mut spu, 0, &[(0x1A4, address), (0x1AA, ENABLED | 0x40)]);
        let mut now = 0;
        while !spu.take_irq() {
            now = spu.next_event();
            spu.catch_up(now);
        }
        assert_eq!((now / SAMPLE, spu.peek(0x1AE) & 0x40, spu.next_event()), (sample, 0x40, NEVER));
        spu.write(now, 0x1AA, ENABLED);
        assert_eq!(spu.peek(0x1AE) & 0x40, 0);
    }
}

#[test]
fn voice_1_is_captured_and_echoed() {
    let mut spu = playing(&[7], LOUD);
    // Only the left side's first reflection, which then just stores its input, 32 samples ahead.
    write_all(&mut spu, 0, &[(0x1A2, 0xF000), (0x1C4, 0x7FFF), (0x1D4, 8), (0x1FC, 0x7FFF)]);
    write_all(&mut spu, 0, &[(0x10, 0x2000), (0x198, 2), (0x1AA, ENABLED | 0x80)]);
    let [captured] = read_ram(&mut spu, 200 * SAMPLE, 0x800 + 2 * 104);
    let [echoed] = read_ram(&mut spu, 200 * SAMPLE, 0x7_8000 + 2 * 120);
    // Interpolation has a gain of 255/256, and the voice's volume is a half.
    assert!(
        captured.abs_diff(0x3FC0) < 8 && echoed.abs_diff(0x1FE0) < 8,
        "{captured:#x} {echoed:#x}"
    );
}
