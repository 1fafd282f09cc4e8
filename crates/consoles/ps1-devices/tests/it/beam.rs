//! Video timing. Expected values are from psx-spx, "GPU Timings".

use sameframe_ps1_devices::{Blank, CPU_HZ, Gpu, VideoClock};

#[test]
fn fields_come_at_the_documented_rates() {
    for (mode, millihertz) in [(0x00, 59_826), (0x20, 59_940), (0x08, 49_761), (0x28, 50_000)] {
        let mut gpu = Gpu::new(false);
        gpu.write_gp1(0, 0x0800_0000 | mode);
        let first = gpu.beam().next_vblank(CPU_HZ);
        let last = (0..1000).fold(first, |time, _| gpu.beam().next_vblank(time));
        let (fields, seconds) = gpu.beam().field_rate();
        // The documents' whole numbers of video cycles a line are good to about 1 in 5,000.
        for measured in [1_000_000 * CPU_HZ / (last - first), 1000 * fields / seconds] {
            assert!(measured.abs_diff(millihertz) <= 15, "mode {mode:#x}: {measured}");
        }
    }
}

#[test]
fn a_line_has_the_documented_dots() {
    for (mode, dots) in [(0, 341), (1, 426), (2, 682), (3, 853), (0x40, 487), (8, 340), (9, 426)] {
        let mut gpu = Gpu::new(false);
        gpu.write_gp1(0, 0x0800_0000 | mode);
        let at_line = |line| {
            gpu.beam().ticks(VideoClock::Dot, gpu.beam().time_of_tick(VideoClock::HBlank, line))
        };
        assert_eq!((at_line(2000) - at_line(1000) + 500) / 1000, dots, "mode {mode:#x}");
    }
}

#[test]
fn predictions_agree_with_counts_whatever_is_written() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut gpu, mut now) = (Gpu::new(true), 0);
    for _ in 0..20_000 {
        now += random.u64(..300_000);
        let counts = |gpu: &Gpu| {
            [VideoClock::Dot, VideoClock::HBlank].map(|clock| gpu.beam().ticks(clock, now))
        };
        let before = counts(&gpu);
        gpu.write_gp1(now, random.u32(0x0600_0000..0x0900_0000));
        assert_eq!(counts(&gpu)[1], before[1]);
        let beam = gpu.beam();
        for (clock, count) in [VideoClock::Dot, VideoClock::HBlank].into_iter().zip(counts(&gpu)) {
            let count = count + random.u64(1..1000);
            let time = beam.time_of_tick(clock, count);
            assert!(beam.ticks(clock, time - 1) < count && beam.ticks(clock, time) >= count);
        }
        let (blank, edge) = beam.blanking(Blank::Vertical, now);
        assert!(edge > now && beam.blanking(Blank::Horizontal, now).1 > now);
        assert_eq!(
            [edge - 1, edge].map(|time| beam.blanking(Blank::Vertical, time).0),
            [blank, !blank]
        );
        assert!(beam.next_vblank(now) - now < 2 * CPU_HZ / 49);
        assert_eq!(gpu.status(gpu.status_stable_until(now) - 1), gpu.status(now));
    }
}
