//! The GPU's DMA channel, driven through its ports.

use crate::rig::{START, bytes, program};
use sameframe_machine::{Emulator, Machine, Stop};
use sameframe_ps1::PlayStation;

const DATA: u32 = 0x8010_0000;
const BUS_ERROR: u128 = 1 << 15;

/// Makes these stores to the ports at `0x1F801000`, waits for the GPU's channel, and gives the cycles taken and DICR.
fn transfer(stores: &[(u32, u32)], data: &[u32]) -> (u64, u128) {
    // lui t1, upper; ori t1, lower; sw t1, port(t0)
    let store = |&(port, value): &(u32, u32)| {
        [0x3C09_0000 | value >> 16, 0x3529_0000 | value & 0xFFFF, 0xAD09_1000 | port]
    };
    let stores = [(0xF0, 0x800)].iter().chain(stores).flat_map(store);
    // wait: lw v0, CHCR(t0); nop; sll v0, 7; bltz v0, wait; lw v0, DICR(t0); nop
    let wait = [0x8D02_10A8, 0, 0x0002_11C0, 0x0440_FFFC, 0x8D02_10F4, 0];
    let words: Vec<_> = [0x3C08_1F80].into_iter().chain(stores).chain(wait).collect();
    let mut machine: PlayStation = program(&words);
    machine.poke(DATA, &bytes(data)).unwrap();
    machine.add_trap(START + 4 * words.len() as u32);
    let start = machine.now();
    assert_eq!(machine.run(start + 400_000, false), Stop::Trap);
    (machine.now() - start, machine.register(2))
}

/// The console's log for ps1-tests' gpu/bandwidth, in lines for 400 pictures of 320x240 in slices of 16 words.
#[test]
fn uploads_and_downloads_take_as_long_as_on_a_console() {
    for (command, direction, control, lines) in
        [(0xA0, 2, 0x0100_0201, 12_195), (0xC0, 3, 0x0100_0200, 15_770)]
    {
        let gpu = [(0x810, command << 24), (0x810, 0), (0x810, 240 << 16 | 320)];
        let dma =
            [(0x814, 4 << 24 | direction), (0xA0, DATA), (0xA4, 2400 << 16 | 16), (0xA8, control)];
        let ours = transfer(&[&gpu[..], &dma].concat(), &[]).0 * 400 / 2153;
        println!("{ours} lines for {lines}");
        assert!(ours.abs_diff(lines) < lines / 10, "{ours} lines, not {lines}");
    }
}

/// psx-spx, "Linked List DMA".
#[test]
fn a_list_that_ends_beyond_ram_sets_the_bus_error_flag() {
    let flag = |end| transfer(&[(0xA0, DATA), (0xA8, 0x0100_0401)], &[end]).1 & BUS_ERROR;
    assert_eq!([0xFF_FFFF, 0x80_0000].map(flag), [0, BUS_ERROR]);
}

/// PCSX-ReARMed ends it too, and homebrew depends on that.
#[test]
fn a_list_that_links_to_null_is_ended_without_an_error() {
    assert_eq!(transfer(&[(0xA0, DATA), (0xA8, 0x0100_0401)], &[0]).1 & BUS_ERROR, 0);
}
