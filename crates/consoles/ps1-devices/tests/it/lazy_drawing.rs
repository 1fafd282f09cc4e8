//! Lazy, vectorised drawing against the eager, plain reference, on seeded random commands.

use fastrand::Rng;
use sameframe_ps1_devices::Gpu;

use crate::screen::{Point, Screen, xy};
use crate::through_a_file;

/// Buffers that overlap each other, the texture pages, the palettes and the edges of VRAM.
const BUFFERS: [Point; 5] = [(0, 0), (0, 48), (64, 0), (32, 24), (960, 464)];
const SIZE: Point = (64, 48);

fn point(random: &mut Rng) -> u32 {
    xy((random.i32(-10..75), random.i32(-10..60)))
}

fn place(random: &mut Rng) -> u32 {
    let (x, y) = BUFFERS[random.usize(..BUFFERS.len())];
    if random.bool() { xy((x, y)) } else { xy((x + random.i32(0..40), y + random.i32(0..40))) }
}

fn page(random: &mut Rng) -> u32 {
    random.u32(..0x200) & 0x1E0 | [0, 1, 4, 4, 4, 4, 0x1F][random.usize(..7)]
}

/// A texture coordinate under a palette.
fn texel(random: &mut Rng) -> u32 {
    let palette = [0x10, 0x10, 0x10, 0x10, 0x50, 0x0C41, 0x7FFC][random.usize(..7)];
    palette << 16 | random.u32(..) & if random.u8(..4) == 0 { 0xFFFF } else { 0x1F1F }
}

fn primitive(random: &mut Rng) -> Vec<u32> {
    let colour = if random.u8(..4) == 0 { 0x80_8080 } else { random.u32(..1 << 24) };
    let code = random.u32(0x20..0x80);
    let (textured, more, gouraud) =
        (code & 4 != 0 && code >> 5 != 2, code & 8 != 0, code & 0x10 != 0);
    let mut words = vec![code << 24 | colour];
    let vertices = [0, 3 + usize::from(more), 2 + 2 * usize::from(more), 1][code as usize >> 5];
    for vertex in 0..vertices {
        words.extend((gouraud && vertex > 0).then(|| random.u32(..1 << 24)));
        words.push(if random.u8(..40) == 0 { random.u32(..) & 0x0FFF_0FFF } else { point(random) });
        words.extend(textured.then(|| {
            if vertex == 1 { page(random) << 16 | texel(random) & 0xFFFF } else { texel(random) }
        }));
    }
    words.extend((code >> 5 == 2 && more).then_some(0x5555_5555));
    words.extend((code >> 3 == 0xC).then(|| xy((random.i32(0..70), random.i32(0..50)))));
    words
}

fn command(random: &mut Rng) -> Vec<u32> {
    let colour = random.u32(..1 << 24);
    let size = if random.bool() { SIZE } else { (random.i32(1..80), random.i32(1..60)) };
    match random.u8(..32) {
        0..3 => {
            let (x, y) = BUFFERS[random.usize(..BUFFERS.len())];
            let corner = |x: i32, y: i32| (x.min(1023) | y << 10) as u32;
            let last = corner(x + SIZE.0 - random.i32(0..2), y + SIZE.1 - random.i32(0..2));
            vec![0xE300_0000 | corner(x, y), 0xE400_0000 | last, 0xE500_0000 | (x | y << 11) as u32]
        }
        3..6 => vec![0x0200_0000 | colour, place(random), xy(size)],
        6..8 => vec![0x6000_0000 | colour, 0, xy(SIZE)],
        8 => vec![0x2800_0000 | colour, 0, xy((SIZE.0, 0)), xy((0, SIZE.1)), xy(SIZE)],
        9 => vec![0x8000_0000, place(random), place(random), xy(size)],
        10 => {
            let header = [0xA000_0000, if random.bool() { place(random) } else { 256 }, xy(size)];
            header
                .into_iter()
                .chain((0..(size.0 * size.1 + 1) / 2).map(|_| random.u32(..)))
                .collect()
        }
        11 | 12 => vec![0xE100_0000 | random.u32(..) & 0x3600 | page(random)],
        13 => vec![0xE200_0000 | if random.u8(..3) == 0 { random.u32(..1 << 20) } else { 0 }],
        14 => vec![0xE600_0000 | if random.bool() { random.u32(..4) } else { 0 }],
        15 => vec![0x0100_0000],
        _ => primitive(random),
    }
}

#[test]
fn lazy_and_eager_drawing_agree() {
    for seed in 0..96 {
        let mut random = Rng::with_seed(seed);
        let mut gpus = [true, false].map(|lazy| {
            let mut screen = Screen::new(lazy);
            screen.upload((256, 0), (256, 32), |x, y| (x * 7919 + y * 104_729) * (x % 5));
            screen.0.write_gp1(0, if seed % 4 == 0 { 0x0800_0024 } else { 0x0800_0000 });
            // Show 60 pixels of 24 lines.
            [0x0300_0000, 0x0625_8000, 0x0700_A010]
                .into_iter()
                .for_each(|word| screen.0.write_gp1(0, word));
            screen.0
        });
        // From looking after every few commands to hardly ever.
        let interval = 4 << (seed % 8);
        let mut saved = None;
        for step in 0..600 {
            let (now, words) = (step * 100_000, command(&mut random));
            let (first, second) = words.split_at(random.usize(..=words.len()));
            gpus[0].write_gp0_words(now, first);
            match random.u32(..interval * 4) {
                0 => gpus[0].flush(),
                1 | 2 => {
                    let state = gpus[0].snapshot();
                    gpus[0].write_gp0_words(now, &command(&mut random));
                    gpus[0].flush();
                    gpus[0].restore(&state);
                }
                _ => {}
            }
            gpus[0].write_gp0_bytes(
                now,
                &second.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
            );
            words.iter().for_each(|&word| gpus[1].write_gp0(now, word));
            if random.u32(..interval) == 0 {
                let (x, y) = BUFFERS[random.usize(..BUFFERS.len())];
                let [lazy, eager] = gpus.each_mut().map(|gpu| {
                    gpu.write_gp1(now, 0x0500_0000 | (x | y << 10) as u32);
                    gpu.picture()
                });
                assert!(lazy == eager, "seed {seed}, step {step}");
            }
            if random.u32(..interval) == 0 || step == 599 {
                assert_eq!(gpus[0].hash(), gpus[1].hash(), "seed {seed}, step {step}");
            } else if step == 300 && seed % 30 == 0 {
                saved = Some((gpus[0].snapshot(), gpus[1].vram().to_vec()));
            }
        }
        let [lazy, eager] = gpus.each_mut().map(Gpu::vram);
        assert!(lazy == eager);
        if let Some((state, vram)) = saved {
            gpus[1].restore(&through_a_file(&state));
            assert!(gpus[1].vram() == vram);
        }
    }
}

#[test]
fn frames_that_are_cleared_unseen_are_neither_drawn_nor_kept() {
    let mut screen = Screen::new(true);
    let empty = postcard::to_stdvec(&screen.0.snapshot()).unwrap().len();
    for frame in 0..1000 {
        let top = frame % 2 * 240;
        screen.send(&[
            0xE300_0000 | top << 10,
            0xE400_013F | (top + 239) << 10,
            0xE500_0000 | top << 11,
        ]);
        screen.fill(0xFF_FFFF, (0, top as i32), (320, 240));
        screen.send(&[0x2480_8080, 0, 0x7800_0000, 99, 0x0008_0063, 99 << 16, 0x6300]);
    }
    // White pixels take more bytes to encode than black ones, so drawing would show here too.
    assert!(postcard::to_stdvec(&screen.0.snapshot()).unwrap().len() < empty + 1000);
    assert_eq!(screen.pixel((319, 479)), 0x7FFF);
}

#[test]
fn random_port_traffic_is_survived_alike() {
    let [lazy, eager] = [true, false].map(|lazy| {
        let (mut random, mut gpu, mut read) = (Rng::with_seed(7), Gpu::new(false), 0);
        gpu.set_lazy(lazy);
        for now in (0..20_000).map(|step| step * 500) {
            // Mostly small numbers, since huge primitives only make the test slow.
            let word = random.u32(..) & if random.u8(..8) == 0 { !0 } else { 0xFC3F_FC3F };
            match random.u16(..1000) {
                0 => read ^= gpu.picture().width,
                1..30 => gpu.write_gp1(now, word & 0x1FFF_FFFF),
                30..60 => gpu.write_gp1(now, 0x0100_0000),
                60..90 => read ^= gpu.read_data(now) ^ gpu.status(now),
                _ => gpu.write_gp0(now, word),
            }
        }
        (read, gpu.hash())
    });
    assert_eq!(lazy, eager);
}
