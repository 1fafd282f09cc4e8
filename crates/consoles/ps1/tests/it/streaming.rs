//! A movie streamed from a disc by samples/ps1-streaming: CD-ROM, XA filter, SPU capture, MDEC, DMA
//! and 24-bit display together. Expected values follow from what the disc is made of, by the
//! formulas in psx-spx.

use sameframe_formats::{Disc, Game};
use sameframe_machine::{Emulator, Machine, Stop, contract};
use sameframe_ps1::{Options, PlayStation};

const PLAYER: &[u8] = include_bytes!("../../../../../samples/ps1-streaming/player.exe");
const REPORT: u32 = 0x8001_0000;
const FRAMES: u32 = 10;
const VIDEO_SECTORS: u32 = 6;

/// The Cr, Cb and Y of a macroblock. They are stored in columns.
fn colour(frame: u32, macroblock: u32) -> [i16; 3] {
    let (frame, column, row) = (frame as i16, macroblock as i16 / 15, macroblock as i16 % 15);
    [3 * column - 30, 4 * row - 28, 4 * frame - 20]
}

/// Flat blocks, in which a quantiser of 8 makes the first code's level the samples' value.
fn codes(frame: u32) -> Vec<u8> {
    let levels = (0..300).map(|at| colour(frame, at)).flat_map(|[cr, cb, y]| [cr, cb, y, y, y, y]);
    let codes = levels.flat_map(|level| [0x400 | level as u16 & 0x3FF, 0, 0xFE00]);
    let mut bytes: Vec<_> = codes.flat_map(u16::to_le_bytes).collect();
    while bytes.len() % 128 != 0 {
        bytes.extend([0x00, 0xFE]);
    }
    bytes
}

fn disc() -> Disc {
    let mut sectors = vec![([0, 0, 0x08, 0], Vec::new()); 100];
    for frame in (1..=FRAMES).chain([0; 3]) {
        let codes = codes(frame);
        for (index, chunk) in (0..).zip(codes.chunks(2016)) {
            let header =
                [0x8001_0160, VIDEO_SECTORS << 16 | index, frame, codes.len() as u32, 0, 0, 0, 0];
            sectors.push((
                [1, 0, 0x48, 0],
                [header.map(u32::to_le_bytes).as_flattened(), chunk].concat(),
            ));
        }
        // Steady stereo sound: 3000h on channel 0; 1000h left and -2000h right on channel 1.
        for (channel, nibbles) in [(0, 0x33), (1, 0xE1)] {
            let group = [&[0; 16][..], &[nibbles; 112]].concat();
            sectors.push(([1, channel, 0x64, 1], group.repeat(18)));
        }
    }
    let image = (150u32..).zip(sectors).flat_map(|(at, (subheader, data))| {
        let time = [0, at / 75, at % 75].map(|part| (part / 10 * 16 + part % 10) as u8);
        let mut sector =
            [&[0][..], &[0xFF; 10], &[0], &time, &[2], &subheader, &subheader, &data].concat();
        sector.resize(2352, 0);
        sector
    });
    let sheet = "FILE \"movie.bin\" BINARY\nTRACK 01 MODE2/2352\nINDEX 01 00:00:00\n";
    Disc::from_cue_and_files("movie.cue", sheet, vec![("movie.bin".into(), image.collect())])
        .unwrap()
}

fn player() -> PlayStation {
    let options = Options { disc: Some(disc()), ..Options::default() };
    PlayStation::new(&Game::from_bytes("player.exe", PLAYER).unwrap(), &options).unwrap()
}

#[test]
fn a_movie_streams_with_its_sound_and_loses_no_sector() {
    let mut machine = player();
    // The drive takes 40 frames to reach double speed.
    while machine.vsyncs() < 100 {
        assert_eq!(machine.run(u64::MAX, false), Stop::Paused);
    }
    let mut report = [[0; 4]; 6];
    machine.peek(REPORT, report.as_flattened_mut()).unwrap();
    let [counts @ .., left, right] = report.map(i32::from_le_bytes);
    assert_eq!(counts.map(|count| count as u32), [1, FRAMES * VIDEO_SECTORS, 0, FRAMES]);
    // The documented resampler has a gain of 29/32.
    assert!(left.abs_diff(0xE80) < 32 && right.abs_diff(-0x1D00) < 32, "{left} {right}");
    assert_eq!(machine.take_notices(), []);

    let picture = machine.picture().unwrap();
    assert_eq!((picture.width, picture.height), (320, 240));
    for (at, pixel) in (0..).zip(picture.pixels) {
        let [cr, cb, y] = colour(FRAMES, at % 320 / 16 * 15 + at / 320 / 16).map(f64::from);
        let exact =
            [1.402 * cr, -0.3437 * cb - 0.7143 * cr, 1.772 * cb].map(|offset| 128.0 + y + offset);
        for (got, exact) in pixel.to_be_bytes()[1..].iter().zip(exact) {
            assert!((f64::from(*got) - exact).abs() < 1.0, "pixel {at}: {pixel:06x}");
        }
    }
}

#[test]
fn watching_and_restoring_do_not_change_a_stream() {
    let mut machine = player();
    while machine.vsyncs() < 40 {
        machine.run(u64::MAX, false);
    }
    contract::check(&mut machine, 8_000_000, 1).unwrap();
}
