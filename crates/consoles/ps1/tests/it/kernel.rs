//! The replacement BIOS and the small chips, by what the sample programs print.
//!
//! Expected lines follow from psx-spx. OpenBIOS, run as a dump, prints the same for `threads.exe` (but
//! for the event handles) and for `hardware.exe` with the default options.

use crate::rig::{assert_prints, program, sample};
use sameframe_machine::{Button, Emulator, Machine, Pad, Stop};
use sameframe_ps1::{CardSlot, Options, Region};

#[test]
fn threads_events_counters_and_handlers_work() {
    assert_prints(
        &mut sample("threads.exe", &Options::default()),
        &[
            "threads ff000001 ff000002 ff000003, then -1",
            "ping 1",
            "pong 10",
            "back with 1",
            "ping 2",
            "pong 20",
            "back with 1",
            "reopened ff000001",
            "events f1000005 f1000006, ready 0",
            "callback",
            "ready 1, then 0",
            "undelivered 0",
            "disabled 0",
            "133 ticks; interrupts were 1, then 0",
            "the blank was cleared 1",
            "5 hooks, verdicts 21",
            "exception 9",
        ],
    );
}

#[test]
fn a_disc_boots_loads_overlays_and_runs_other_programs() {
    assert_prints(
        &mut sample("overlays.iso", &Options::default()),
        &[
            "18 events, 5 threads, stack 801ff000",
            "missing -1, errno 2",
            "read 8 bytes",
            "double of 7 is 14",
            "found SQUARE.BIN;1",
            "loaded 1",
            "child got 3 and 4, with its stack at 801fe",
            "child came back with 1",
            "square of 7 is 49",
            "sequel got 1 and 0, with its stack at 801e0",
        ],
    );
}

#[test]
fn the_c_library_works_and_keeps_its_documented_bugs() {
    assert_prints(
        &mut sample("library.exe", &Options::default()),
        &[
            "sameframe 9 ame eframe",
            "-2 0 0",
            "SAMEframe",
            "[   42|42   |-0042|beef|0XFF|z|ab|  7|4294967295|%]",
            "-31 z 123",
            "found at 2",
            "100 in place, found at 74",
            "three of 1500 in 4096: 1 1 0",
            "3000 once they are free: 1",
            "kept",
            // The C standard's example generator gives these from seed 1.
            "16838 5758 10113 jumped with 5",
            "atoi 8, strstr 0, memcmp 0",
            "aabcef aaaaaf",
            "<><TEXT><END>",
        ],
    );
}

#[test]
fn the_kernel_survives_being_patched() {
    let mut machine = sample("patches.exe", &Options::default());
    machine.set_pads(&[Pad::holding(&[Button::Start, Button::Cross]), Pad::default()]);
    assert_prints(
        &mut machine,
        &[
            "handler at c80, 4 stores as documented",
            "pads off: 00",
            "pads on: 00 41 bff7",
            "16 events, 4 threads, stack 801f0000",
            "opened NAME on port 12",
            "read 1: 2",
        ],
    );
}

#[test]
fn the_serial_port_dma_and_timers_can_be_driven_directly() {
    for (region, lines) in [(Region::America, "263 lines"), (Region::Europe, "314 lines")] {
        let cards = [CardSlot::Blank, CardSlot::Empty];
        let mut machine =
            sample("hardware.exe", &Options { region: Some(region), cards, ..Options::default() });
        machine.set_pads(&[
            Pad { sticks: [0, 128, 128, 128], ..Pad::holding(&[Button::Up]) },
            Pad::default(),
        ]);
        assert_prints(
            &mut machine,
            &[
                "pad: 9 bytes, 73 5a ffef",
                "write: 138 bytes, flag 8, G",
                "bad checksum: N",
                "read: 140 bytes, flag 0, 0 to 125, G",
                "empty slot: 1 byte",
                "table 100008 ffffff, flags 0",
                "list ended at ffffff, flags 84, interrupt 1",
                "pixels 001f001f, ended at 1000a0",
                lines,
            ],
        );
    }
}

/// Calls A(`number`) with `a0` holding `upper << 16`, and returns the message of the fault.
fn fault_of_call(number: u32, upper: u32) -> String {
    // lui a0, upper; li t2, 0xA0; jalr t2; li t1, number
    let mut machine =
        program(&[0x3C04_0000 | upper, 0x240A_00A0, 0x0140_F809, 0x2409_0000 | number]);
    let (stop, moment) = (machine.run(10_000, false), machine.now());
    assert_eq!((machine.run(10_000, false), machine.now()), (stop.clone(), moment));
    let Stop::Fault(fault) = stop else { panic!("{stop:?}") };
    fault.to_string()
}

#[test]
fn a_call_that_is_not_implemented_is_a_fault_that_names_it_and_its_caller() {
    assert_eq!(
        fault_of_call(0xB2, 0),
        "BIOS function A(B2h) _ioabort_raw is not implemented; try a BIOS dump with --bios (at 0x80010008)"
    );
}

/// OpenBIOS and PCSX-ReARMed both let this program go on.
#[test]
fn the_kernel_acknowledges_the_drives_interrupt() {
    // lui s0, 0x1F80; I_MASK = 4; ExitCriticalSection; send Nop; count down from 0x10000; read I_STAT
    let start =
        [0x3C10_1F80, 0x2409_0004, 0xAE09_1074, 0x2404_0002, 0x0C, 0x2408_0001, 0xA208_1801];
    let rest = [0x3C08_0001, 0x1500_FFFF, 0x2508_FFFF, 0x8E02_1070, 0x2403_0007, 0x1000_FFFF];
    let mut machine = program(&[&start[..], &rest].concat());
    machine.run(400_000, false);
    assert_eq!((machine.register(2) & 4, machine.register(3)), (0, 7));
}

/// As in the console's log for ps1-tests' cpu/access-time.
#[test]
fn printf_takes_a_flag_after_the_width() {
    let mut machine = program(&[0x1000_FFFF]);
    machine.poke(0x8002_0000, b"%2d.%2-d|\0").unwrap();
    machine.begin_call(0xA0, &[]).unwrap();
    for (register, value) in [(9, 0x3F), (4, 0x8002_0000), (5, 5), (6, 3)] {
        machine.set_register(register, value);
    }
    assert_eq!((machine.run(100_000, false), machine.tty()), (Stop::Returned, b" 5.3 |".into()));
}

#[test]
fn a_bad_pointer_is_a_fault_that_names_the_routine() {
    assert_eq!(
        fault_of_call(0x1B, 0x4000),
        "BIOS function A(1Bh) strlen was given the bad address 0x40000000 (at 0x80010008)"
    );
}

#[test]
fn no_routine_panics_on_wild_arguments() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut machine = sample("overlays.iso", &Options::default());
    let start = machine.snapshot();
    let mut faults = 0;
    for (vector, count) in [(0xA0, 0xC0), (0xB0, 0x60), (0xC0, 0x20)] {
        for number in (0..count).flat_map(|number| [number; 6]) {
            machine.restore(&start).unwrap();
            machine.begin_call(vector, &[]).unwrap();
            machine.set_register(9, number);
            for argument in 4..8 {
                let values = [
                    0,
                    random.u32(..20),
                    u32::MAX,
                    random.u32(..),
                    0x8001_0000 + 4 * random.u32(..512),
                ];
                machine.set_register(argument, random.choice(values).unwrap().into());
            }
            faults += u32::from(matches!(machine.run(machine.now() + 3000, false), Stop::Fault(_)));
        }
    }
    assert!(faults > 100, "only {faults} calls met a bad argument");
}
