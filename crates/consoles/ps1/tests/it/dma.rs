//! The GPU's DMA channel, driven through its ports.

use crate::rig::{START, bytes, program};
use sameframe_machine::{AccessKind, Emulator, Machine, Stop, Watch};
use sameframe_ps1::PlayStation;

const DATA: u32 = 0x8010_0000;
const BUS_ERROR: u128 = 1 << 15;

/// A machine that makes these stores to the ports at `0x1F801000`, and reaches a trap once the GPU's channel is done.
fn started(stores: &[(u32, u32)], data: &[u32]) -> PlayStation {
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
    machine
}

/// Gives the cycles taken, and DICR.
fn transfer(stores: &[(u32, u32)], data: &[u32]) -> (u64, u128) {
    let mut machine = started(stores, data);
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

/// A read watch, even one that never fires, makes the channel take empty entries one at a time.
#[test]
fn empty_entries_that_are_passed_together_leave_the_state_of_single_ones() {
    const ENTRIES: u32 = 3000;
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let table = DATA & 0x1F_FFFF | [0, 0x60_0000][random.usize(..2)];
        let (first, stride) = [(0, 4), (ENTRIES - 1, -4)][random.usize(..2)];
        let mut links: Vec<_> =
            (0..ENTRIES).map(|index| (table + 4 * index).wrapping_add_signed(stride)).collect();
        links[(ENTRIES - 1 - first) as usize] = 0xFF_FFFF;
        // These skip some entries, or make a loop.
        for _ in 0..random.u32(..4) {
            links[random.usize(..ENTRIES as usize)] = table + 4 * random.u32(..ENTRIES);
        }
        let [passed, single] = [false, true].map(|is_watched| {
            let mut machine = started(&[(0xA0, table + 4 * first), (0xA8, 0x0100_0401)], &links);
            let watch = Watch { kind: AccessKind::Read, start: DATA - 0x1000, length: 1 };
            machine.set_watches(&[watch][..usize::from(is_watched)]);
            let stop = machine.run(machine.now() + 60_000, false);
            (stop, machine.state_hash(), machine.take_notices().len())
        });
        assert_eq!(passed, single, "seed {seed}");
    }
}
