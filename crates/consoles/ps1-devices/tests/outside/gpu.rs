//! Scenes whose every compared pixel has to equal the dump's, in both rasterisers.

use sameframe_testkit::{Trial, game, test};

use crate::dump;
use crate::screen::{Point, Screen, xy};

type Compared = fn(Point) -> bool;

pub fn tests() -> Vec<Trial> {
    let all: Compared = |_| true;
    vec![
        scene("triangle", "28033ce7eea3234b028e9d1f681ca8cd8be9337b", triangles, all),
        scene("uv-interpolation", "42fb41f268faafacbcf654273d574558c67bea9a", ramps, all),
        scene("quad", "7c072970b1dfc6431c361667fe200a19524218a6", seams, all),
        scene("transparency", "f5e1d884994aa2c4f0882e3f574ddfc10e523999", blends, all),
        scene("texture-flip", "d08a075ffbf6f5c3fa9f2d8e35dcc4dac24757f3", flips, all),
        // Left out: a circle from the SDK's sine table, and two polylines with an unset colour.
        scene("lines", "38eca1fe1af342cfbb884a05832fc9fe245597fa", lines, |(x, y)| {
            x < 150 || y < 140
        }),
        // Left out: three rows that draw over their own palette from other textures.
        scene("clut-cache", "d8766d715ff1b4fdca3613c4e3621b0a405bb683", palettes, |(_, y)| y >= 84),
        // Left out: the grid, its labels and their font.
        scene(
            "vram-to-vram-overlap",
            "a20543ac7da6f04697df29efefc249f199cc1540",
            copies,
            |(x, y)| {
                (42..22 * 42).contains(&x)
                    && y < 7 * 42
                    && (1..26).contains(&(x % 42))
                    && (1..26).contains(&(y % 42))
            },
        ),
    ]
}

fn scene(name: &str, sha1: &str, draw: fn(&mut Screen), compared: Compared) -> Trial {
    test(format!("gpu/{name}_matches_its_dump"), [game(sha1)], move |[path]| {
        let expected = dump::read(&path);
        for lazy in [false, true] {
            let mut screen = Screen::new(lazy);
            draw(&mut screen);
            let points = (0..1024 * 512).map(|at| (at % 1024, at / 1024)).zip(&expected);
            let wrong: Vec<_> = (points.filter(|&(at, _)| compared(at)))
                .map(|(at, &expected)| (at, expected, screen.pixel(at) & 0x7FFF))
                .filter(|(_, expected, got)| expected != got)
                .collect();
            assert!(
                wrong.is_empty(),
                "{} differ: {:?}",
                wrong.len(),
                &wrong[..wrong.len().min(12)]
            );
        }
    })
}

const MODE: u32 = 0xE100_0400;
const DITHERED: u32 = MODE | 0x200;

fn white(screen: &mut Screen) {
    screen.fill(0xFF_FFFF, (0, 0), (1023, 256));
    screen.fill(0xFF_FFFF, (0, 256), (1023, 256));
}

/// The colour with `level` in the channels that the low three bits of `index` choose.
fn primary(index: i32, level: u32) -> u32 {
    (0..3).map(|channel| ((index as u32 >> channel & 1) * level) << (8 * channel)).sum()
}

fn corners((x, y): Point, (width, height): Point) -> [u32; 4] {
    [(x, y), (x + width, y), (x, y + height), (x + width, y + height)].map(xy)
}

fn triangles(screen: &mut Screen) {
    white(screen);
    for (mode, x, half, top, bottom) in
        [(MODE, 160, 120, 16, 223), (MODE, 768, 250, 39, 472), (DITHERED, 160, 120, 256, 463)]
    {
        let [a, b, c] = [(x - half, bottom), (x + half, bottom), (x, top)].map(xy);
        screen.send(&[mode, 0x3000_00FF, a, 0xFF00, b, 0xFF_0000, c]);
    }
}

fn ramps(screen: &mut Screen) {
    screen.upload((512, 0), (2, 1), |x, _| 0x1F << (5 * x));
    for width in 0..256 {
        let [a, b, c, d] = corners((0, width), (width, 1));
        screen.send(&[MODE, 0x2C80_8080, a, 0, b, 0x0108_0001, c, 0, d, 1]);
        for (mode, x) in [(MODE, 0), (DITHERED, 256)] {
            let [a, b, c, d] = corners((x, 256 + width), (width, 1));
            screen.send(&[mode, 0x3800_00FF, a, 0xFF00, b, 0xFF, c, 0xFF00, d]);
        }
    }
}

fn seams(screen: &mut Screen) {
    white(screen);
    let [a, b, c, d] = [(48, 48), (176, 32), (64, 144), (208, 160)].map(xy);
    let [e, f, g, h] = corners((0, 0), (320, 240));
    let quads = [
        (0, [a, b, c, d]),
        (1, [e, a, g, c]),
        (2, [e, f, a, b]),
        (4, [b, f, d, h]),
        (5, [c, d, g, h]),
    ];
    let big = quads.map(|(colour, vertices)| (primary(colour, 0xFF), vertices));
    let small = (0..16).map(|at| {
        (
            primary(at, if at < 8 { 0xA0 } else { 0xFF }),
            corners((64 + at % 8 * 16, 192 + at / 8 * 16), (16, 16)),
        )
    });
    for (colour, [a, b, c, d]) in big.into_iter().chain(small) {
        screen.send(&[0x2A00_0000 | colour, a, b, c, d]);
    }
}

fn blends(screen: &mut Screen) {
    white(screen);
    for (strip, grey) in (0..).zip([0, 64, 128, 255]) {
        screen.fill(primary(7, grey), (80 * strip, 0), (80, 240));
    }
    for (mode, column) in (0..4).flat_map(|mode| (0..32).map(move |column| (mode, column))) {
        let at = xy((1 + 10 * column, 64 + 24 * mode));
        screen.send(&[
            MODE | (mode as u32) << 5,
            0x6200_0000 | primary(column, 128),
            at,
            xy((8, 8)),
        ]);
    }
}

fn flips(screen: &mut Screen) {
    white(screen);
    screen.upload((640, 0), (256, 256), |x, y| y * 256 + x);
    let sprites = [
        (0, 0, 0, 256),
        (1, 260, 0, 256),
        (2, 0, 260, 256),
        (3, 260, 260, 256),
        (0, 640, 260, 64),
        (3, 714, 260, 64),
    ];
    for (flip, x, y, side) in sprites {
        screen.send(&[MODE | 0x10A | flip << 12, 0x6480_8080, xy((x, y)), 0, xy((side, side))]);
        if side == 64 {
            let [a, b, c, d] = corners((x, 334), (64, 64));
            screen.send(&[0x2C80_8080, a, 0, b, 0x010A_0040, c, 0x4000, d, 0x4040]);
        }
    }
}

fn lines(screen: &mut Screen) {
    white(screen);
    for n in 0..10 {
        screen.send(&[0x4000_0000, xy((16, 16 + 8 * n)), xy((96, 16 + 9 * n))]);
        screen.send(&[0x4000_0000, xy((110 + 8 * n, 16)), xy((110 + 9 * n, 96))]);
    }
    for n in 0..20 {
        screen.send(&[0x4000_0000, xy((200, 16 + 4 * n)), xy((200 + n, 17 + 4 * n))]);
    }
    for (mode, x) in [(MODE, 16), (DITHERED, 84)] {
        for n in 0..64 {
            screen.send(&[mode, 0x4000_00AA, xy((x, 100 + n)), xy((x + n, 100 + n))]);
            screen.send(&[0x5000_0000, xy((x, 166 + n)), 0xFF, xy((x + n, 166 + n))]);
        }
    }
    for (command, x) in [(0x4C00_00AA, 150), (0x4E00_00AA, 210)] {
        let [a, b, _, c] = corners((x, 100), (32, 32));
        screen.send(&[command, a, b, c, a, 0x5555_5555]);
    }
}

/// Each case draws a row through a palette, paints the palette white, and draws the row again.
fn palettes(screen: &mut Screen) {
    let (four, eight) = (MODE, MODE | 0x80);
    let row = |screen: &mut Screen, y: i32, (x, palette_y): Point| {
        screen.send(&[0x6480_8080, xy((0, y)), xy((0x100, x / 16 + palette_y * 64)), xy((256, 1))]);
    };
    screen.upload((0, 1), (128, 1), |x, _| x * 0x202 + 0x100);
    let cases: [(u32, &[u32], i32); 8] = [
        (eight, &[], 0),
        (eight, &[0x40FF_FFFF, xy((0, 100)), xy((256, 100)), 0x0100_0000], 0),
        (eight, &[], 16),
        (four, &[eight], 0),
        (eight, &[four], 0),
        (MODE | 0x100, &[four], 0),
        (MODE | 0x180, &[eight], 0),
        (four, &[eight, four], 0),
    ];
    for (y, (mode, between, second_x)) in (84..).step_by(16).zip(cases) {
        screen.upload((0, y), (256, 1), |x, _| x);
        screen.send(&[mode]);
        row(screen, y + 2, (0, y));
        screen.fill(0xFF_FFFF, (0, y), (256, 1));
        screen.send(between);
        row(screen, y + 4, (second_x, y));
    }
    screen.upload((960, 244), (256, 1), |x, _| x);
    screen.send(&[eight]);
    row(screen, 246, (960, 244));
}

fn copies(screen: &mut Screen) {
    let rows = [(2, 0, 0), (8, 0, 0), (15, 0, 0), (16, 0, 0), (16, 1, 0), (16, 0, 1), (16, 1, 1)];
    for (row, (side, right, down)) in (0..).zip(rows) {
        for cell in 0..21 {
            let (x, y) = (46 + 42 * cell, 4 + 42 * row);
            screen.upload((x, y), (side, side), |x, y| 64 * y + 2 * x);
            let (x, y) = (x + right, y + down);
            screen.send(&[
                0x8000_0000,
                xy((x, y)),
                xy((x + cell % 7 - 3, y + cell / 7 - 1)),
                xy((side, side)),
            ]);
        }
    }
}
