//! Cartridge boards. Headers and registers are as Sega's manual and technical bulletins give them.

use sameframe_machine::{Emulator, Machine, NoticeKind};
use sameframe_megadrive::{MegaDrive, Options, Region, SetupError};

use crate::program::*;

const SRAM_SWITCH: u32 = 0xA1_30F1;
/// Battery RAM on the odd bytes from $200001 to $2003FF.
const SRAM_HEADER: &[u8] = b"RA\xF8\x20\x00\x20\x00\x01\x00\x20\x03\xFF";

#[test]
fn the_header_chooses_the_region() {
    let cases = [
        ("JUE", 0xA0),
        ("J  ", 0x20),
        ("E  ", 0xE0),
        ("JE ", 0x20),
        ("8  ", 0xE0),
        ("5  ", 0xA0),
        ("EUR", 0xE0),
        ("   ", 0xA0),
    ];
    for (field, version) in cases {
        assert_eq!(
            Program::new().place(0x1F0, field.as_bytes()).record_byte(0xA1_0001).results(),
            [version],
            "{field}"
        );
    }
}

#[test]
fn a_small_rom_repeats() {
    let mut program = Program::new();
    assert_eq!(program.record_word(0x3_0100).results(), [u16::from_be_bytes(*b"SE")]);
    assert_eq!(program.machine().canonical(0x3_0100), 0x100);
}

#[test]
fn battery_ram_loads_from_either_layout_and_keeps_only_its_own_bytes() {
    for save in [vec![1, 2, 3, 4], vec![0xFF, 1, 0xFF, 2, 0xFF, 3]] {
        let mut program = Program::new();
        program.place(0x1B0, SRAM_HEADER).record_byte(0x20_0003).set_word(0x20_0000, 0x5566);
        let mut machine = program.machine_with(&Options { sram: Some(save), ..Options::default() });
        assert_eq!(program.results_on(&mut machine), [2]);
        let saved = machine.saves().remove(0).bytes;
        assert_eq!((saved.len(), &saved[..6]), (0x400, &[0xFF, 0x66, 0xFF, 2, 0xFF, 3][..]));
    }
}

#[test]
fn a_locked_on_cartridges_ram_is_switched_over_its_rom_and_can_be_protected() {
    let mut program = Program::of_size(0x40_0000);
    program.place(0x20_0001, &[7]).place(0x20_0100, b"SEGA").place(0x20_01B0, SRAM_HEADER);
    program
        .record_byte(0x20_0001)
        .set_byte(SRAM_SWITCH, 1)
        .set_byte(0x20_0001, 8)
        .record_byte(0x20_0001);
    program.set_byte(SRAM_SWITCH, 3).set_byte(0x20_0001, 9).record_byte(0x20_0001);
    assert_eq!(program.set_byte(SRAM_SWITCH, 0).record_byte(0x20_0001).results(), [7, 8, 8, 7]);
}

// The layout of such an image, and the switch, are those of Sonic & Knuckles with Sonic 2 on top.
#[test]
fn the_patch_rom_shows_above_a_1_mib_cartridge_only_when_switched_in() {
    let mut program = Program::of_size(0x34_0000);
    program.place(0x20_0000, &[1]).place(0x20_0100, b"SEGA").place(0x30_0000, &[2]);
    program
        .record_byte(0x30_0000)
        .set_byte(SRAM_SWITCH, 1)
        .record_byte(0x30_0000)
        .record_byte(0x3C_0000)
        .record_byte(0x20_0000);
    assert_eq!(program.results(), [1, 2, 2, 1]);
}

#[test]
fn the_mapper_banks_rom_for_the_68000_and_for_dma() {
    let mut program = Program::of_size(0x50_0000);
    program.place(0x38_0000, &[7, 7]).place(0x48_0000, &[9, 9]).registers(&[0x0114, 0x0F02]);
    program.record_word(0x38_0000).set_byte(0xA1_30FF, 9).record_word(0x38_0000);
    program
        .prepare_dma(1, 0x38_0000 / 2)
        .command(VRAM | DMA, 0)
        .command(VRAM_READ, 0)
        .record_word(DATA);
    assert_eq!(program.results(), [0x0707, 0x0909, 0x0909]);
}

#[test]
fn hardware_that_is_not_modelled_is_named() {
    let cases: [(usize, &[u8], &str); 3] =
        [(0x100, b"SEGA 32X", "32X"), (0x1C8, b"SV", "SVP"), (0x1B0, b"RA\xE8\x40", "EEPROM")];
    for (at, bytes, name) in cases {
        let notice = Program::new().place(at, bytes).machine().take_notices().remove(0);
        assert!(
            notice.kind == NoticeKind::NotModelled && notice.message.contains(name),
            "{notice:?}"
        );
    }
}

#[test]
fn images_of_impossible_sizes_are_refused() {
    let error = |rom: &[u8], sram| {
        MegaDrive::new(rom, &Options { sram, region: Some(Region::Japan), ..Options::default() })
            .err()
    };
    assert_eq!(error(&[0; 7], None), Some(SetupError::RomTooSmall(7)));
    assert_eq!(error(&vec![0; 0x200_0001], None), Some(SetupError::RomTooLarge(0x200_0001)));
    assert_eq!(error(&[0; 8], Some(vec![0; 0x1_0001])), Some(SetupError::SramTooLarge(0x1_0001)));
}

/// Genesis Plus GX also shows page 1 after this write.
#[test]
fn the_extended_mapper_moves_the_first_bank_only_when_bit_15_is_set() {
    let mut program = Program::of_size(0x10_0000);
    program.place(0x100, b"SEGA SSF").place(0x4000, &[1]).set_word(0xA1_30F0, 0x0001);
    program.record_byte(0x4000).set_word(0xA1_30F0, 0x8001).record_byte(0x4000);
    // The program goes on in page 1, which must hold it too.
    let mut rom = vec![0; 0x8_0000];
    program.machine().peek(0, &mut rom).unwrap();
    rom[0x4000] = 2;
    let options = Options::default();
    let mut machine =
        MegaDrive::new(&[&rom[..0x4000], &[1], &rom[0x4001..], &rom].concat(), &options).unwrap();
    assert_eq!(program.results_on(&mut machine), [1, 2]);
}

/// With no RAM there, the address is a mirror of the ROM's second byte.
#[test]
fn a_cartridge_can_be_told_that_it_has_no_battery_ram() {
    let mut program = Program::new();
    program.set_byte(0x20_0001, 0x5A).record_byte(0x20_0001).record_byte(1);
    let [kept, rom] = program.results()[..] else { panic!() };
    assert_eq!(kept, 0x5A);
    let mut without = program.machine_with(&Options { no_sram: true, ..Options::default() });
    assert_eq!(program.results_on(&mut without), [rom, rom]);
}
