//! Pixels and device events in the retail Sonic 1, against the game's own memory. The addresses
//! are those of the public disassembly.

use std::path::Path;

use sameframe_machine::{Device, Drawn, Emulator, Machine};
use sameframe_testkit::{Trial, game, test};

use crate::{run_frames, switch_on};

const SONIC_1: &str = "69e102855d4389c3fd1a8f3dc7d193f8eee5fe5b";
const SPRITE_BUFFER: u32 = 0xFF_F800;
const PALETTE: u32 = 0xFF_FB00;
const SEGA_SAMPLE: usize = 0x7_9688;

pub fn tests() -> [Trial; 2] {
    [
        test("sonic_1s_pixels_are_of_the_sprites_that_it_built", [game(SONIC_1)], |[rom]| {
            pixels(&rom)
        }),
        test("sonic_1s_dac_events_are_the_sample_in_its_rom", [game(SONIC_1)], |[rom]| {
            sample(&rom)
        }),
    ]
}

fn pixels(rom: &Path) {
    let mut machine = switch_on(rom);
    run_frames(&mut machine, 1500);
    machine.set_drawing(true);
    // The buffers as they are about to be sent for the next frame.
    let read = |at, count: u32| -> Vec<_> {
        (0..count).map(|n| machine.read_unsigned(at + 2 * n, 2).unwrap() as i32).collect()
    };
    let (table, palette) = (read(SPRITE_BUFFER, 320), read(PALETTE, 64));
    let (start, mut sprites, mut cells) = (machine.snapshot(), 0, 0);
    for (x, y) in (3..224).step_by(11).flat_map(|y| (5..320).step_by(13).map(move |x| (x, y))) {
        machine.restore(&start).unwrap();
        machine.follow_pixel(Some((x, y)));
        run_frames(&mut machine, 1);
        let colour = match machine.drawing().unwrap().drawn {
            Drawn::Sprite {
                number,
                position: [left, top],
                size: [width, height],
                tile,
                colour,
                ..
            } => {
                let entry = &table[usize::from(number) * 4..];
                assert_eq!([left, top], [(entry[3] & 0x1FF) - 128, (entry[0] & 0x1FF) - 128]);
                let (across, down) = (x as i32 - left, y as i32 - top);
                let mirror =
                    |at: i32, size: u16, flip| if flip { i32::from(size) - 1 - at } else { at };
                let (across, down) =
                    (mirror(across, width, tile.flip_x), mirror(down, height, tile.flip_y));
                let cell = across / 8 * i32::from(height / 8) + down / 8;
                assert_eq!(i32::from(tile.number), (entry[2] + cell) & 0x7FF);
                let at = tile.address as i32 + down % 8 * 4 + across % 8 / 2;
                let byte = machine.device_memory("vram").unwrap()[at as usize];
                assert_eq!(colour.index, byte >> (4 - across % 2 * 4) & 15);
                sprites += 1;
                colour
            }
            Drawn::Cell { colour, .. } => {
                cells += 1;
                colour
            }
            _ => continue,
        };
        assert_eq!(colour.value as i32, palette[usize::from(colour.line * 16 + colour.index)]);
    }
    assert!(sprites > 10 && cells > 200, "{sprites} and {cells}");
}

fn sample(rom: &Path) {
    let (mut machine, mut played) = (switch_on(rom), Vec::new());
    machine.set_logged_devices([Device::Dac].into_iter().collect());
    while machine.vsyncs() < 300 {
        machine.run(u64::MAX, false);
        played.extend(machine.device_events().iter().map(|event| event.args[0] as u8));
    }
    assert_eq!(played[..20_000], std::fs::read(rom).unwrap()[SEGA_SAMPLE..][..20_000]);
}
