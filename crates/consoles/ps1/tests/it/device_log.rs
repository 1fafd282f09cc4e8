//! Logged commands and followed pixels. The packets are laid out as psx-spx gives them.

use sameframe_machine::{Device, Devices, Drawn, Emulator, Machine, contract};
use sameframe_ps1::{Options, PlayStation};

use crate::rig::{bytes, program, sample_game};

const GP0: u32 = 0x1F80_1810;
const GP1: u32 = 0x1F80_1814;
const LIST: u32 = 0x8002_0000;

/// A program that stores each word at its address, and spins.
fn storing(stores: &[(u32, u32)]) -> PlayStation {
    let load = |register: u32, value: u32| {
        [
            0x3C00_0000 | register << 16 | value >> 16,
            0x3400_0000 | register << 21 | register << 16 | value & 0xFFFF,
        ]
    };
    let store =
        |&(at, value): &(u32, u32)| [&load(8, at)[..], &load(9, value), &[0xAD09_0000]].concat();
    program(&stores.iter().flat_map(store).chain([0x1000_FFFF, 0]).collect::<Vec<_>>())
}

/// Switches the display on, and sends one packet by DMA.
fn sending(packet: &[u32]) -> PlayStation {
    let mut machine = storing(&[
        (GP1, 0x0300_0000),
        (GP0, 0xE400_0000 | 239 << 10 | 319),
        (0x1F80_10F0, 0x800),
        (0x1F80_10A0, LIST),
        (0x1F80_10A8, 0x0100_0401),
        (0x1F80_1D88, 0x0002_0001),
    ]);
    machine
        .poke(LIST, &bytes(&[&[(packet.len() as u32) << 24 | 0xFF_FFFF], packet].concat()))
        .unwrap();
    machine
}

#[test]
fn commands_are_logged_as_their_members_without_the_padding() {
    let shaded_textured = [
        0x3403_0201,
        0xFFFE_0005,
        0x7FC0_0908,
        0xAA06_0504,
        0x0010_0020,
        0x0105_0B0A,
        0xAA09_0807,
        0x0030_0005,
        0xAAAA_0D0C,
    ];
    let polyline = [0x4800_00FF, 0, 0x0000_0009, 0x0009_0009, 0x5555_5555];
    let mut machine = sending(&[&shaded_textured[..], &[0], &polyline].concat());
    machine.set_logged_devices(Devices::ALL);
    let mut events = Vec::new();
    while machine.vsyncs() == 0 {
        machine.run(u64::MAX, false);
        events.extend_from_slice(machine.device_events());
    }
    let triangle = [
        0x34, 1, 2, 3, 5, -2, 8, 9, 0x7FC0, 4, 5, 6, 32, 16, 10, 11, 0x105, 7, 8, 9, 5, 48, 12, 13,
    ];
    let expected: [(_, &[i32]); 7] = [
        (Device::Display, &[3, 0]),
        (Device::Gpu, &[0xE4, 239 << 10 | 319]),
        (Device::Gpu, &triangle),
        (Device::Gpu, &[0x48, 255, 0, 0, 0, 0, 9, 0]),
        (Device::Gpu, &[0x48, 255, 0, 0, 9, 0, 9, 9]),
        (Device::Spu, &[0x188, 1]),
        (Device::Spu, &[0x18A, 2]),
    ];
    assert_eq!(events.iter().map(|it| (it.device, &it.args[..])).collect::<Vec<_>>(), expected);
    let packet = events[3].sender.packet.unwrap();
    assert_eq!((packet.header, packet.start, packet.length), (Some(LIST), LIST + 44, 12));
}

#[test]
fn a_pixel_is_drawn_by_the_last_command_that_has_a_say_in_it() {
    let fill = [0x0200_00F8, 0, 0x0010_0010];
    // Two texels at (64, 0): the first transparent, the second the fill's own colour.
    let upload = [0xA000_0000, 64, 0x0001_0002, 0x001F_0000, 0xE100_0101];
    let sprite = [0x6500_0000, 0x0004_0004, 0, 0x0001_0002];
    let triangle = [0x2000_FF00, 0x0008_0008, 0x0008_0010, 0x0010_0008];
    for (pixel, name) in [
        ((4, 4), "fill"),
        ((5, 4), "textured rectangle"),
        ((9, 9), "triangle"),
        ((15, 15), "fill"),
        ((65, 0), "upload"),
    ] {
        let mut machine = sending(&[&fill[..], &upload, &sprite, &triangle].concat());
        let start = machine.snapshot();
        machine.run(u64::MAX, false);
        machine.follow_pixel(Some(pixel));
        machine.restore(&start).unwrap();
        machine.run(u64::MAX, false);
        let Drawn::Command(command) = &machine.drawing().unwrap().drawn else { panic!() };
        assert_eq!(command.name, name, "{pixel:?}");
        assert_eq!(machine.device_memory("vram").unwrap()[130..132], [0x1F, 0]);
    }
}

#[test]
fn logs_and_followed_pixels_leave_a_game_that_draws_alone() {
    let game = sample_game("../playroom/playroom.exe");
    let mut machine = PlayStation::new(&game, &Options::default()).unwrap();
    assert_eq!(contract::check(&mut machine, 8_000_000, 2), Ok(()));
}
