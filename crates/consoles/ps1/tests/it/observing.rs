//! Stops, watches, calls and snapshots. Expected values follow from the instructions that each test
//! spells out, and from the sources in `samples/ps1-tests`.

use crate::rig::{START, program, sample};
use sameframe_machine::{
    Access, AccessKind, Emulator, Machine, NoticeKind, Source, Step, Stop, Watch, contract,
};
use sameframe_ps1::Options;

const V0: u8 = 2;
const V1: u8 = 3;
/// `b .` and its slot.
const SPIN: [u32; 2] = [0x1000_FFFF, 0];

#[test]
fn hooks_stops_and_restores_leave_the_state_hash_alone() {
    for (name, cycles) in [
        ("threads.exe", 9_000_000),
        ("hardware.exe", 1_500_000),
        ("library.exe", 1_000_000),
        ("patches.exe", 1_500_000),
        ("card.exe", 5_000_000),
        ("overlays.iso", 12_000_000),
    ] {
        let outcome = contract::check(&mut sample(name, &Options::default()), cycles, 1);
        assert_eq!(outcome, Ok(()), "{name}");
    }
}

#[test]
fn a_stop_in_a_delay_slot_or_with_a_load_in_flight_resumes_exactly() {
    // lui t0, 0x8001; b +2; lw v0, 0(t0); li v1, 1; move v1, v0; then spin
    let words = [0x3C08_8001, 0x1000_0002, 0x8D02_0000, 0x2403_0001, 0x0040_1825, SPIN[0], SPIN[1]];
    let mut machine = program(&words);
    machine.set_register(V0, 77);
    for at in [START + 8, START + 16] {
        machine.add_trap(at & 0x1FFF_FFFF);
        assert_eq!(
            (machine.run(1000, true), machine.pc(), machine.register(V0)),
            (Stop::Trap, at, 77)
        );
        let saved = machine.save_state();
        machine = program(&words);
        machine.load_state(&saved).unwrap();
    }
    machine.run(1000, false);
    assert_eq!((machine.register(V0), machine.register(V1)), (words[0].into(), 77));
}

fn next_accesses(machine: &mut dyn Machine) -> Vec<Access> {
    loop {
        assert!(machine.run(u64::MAX, false) == Stop::Paused && machine.vsyncs() < 60);
        if !machine.accesses().is_empty() {
            return machine.accesses().to_vec();
        }
    }
}

#[test]
fn a_watch_names_the_bios_and_dma_as_writers() {
    let mut machine = sample("overlays.iso", &Options::default());
    machine.set_watches(&[Watch { start: 0xA008_0001, length: 1, kind: AccessKind::Write }]);
    let ([by_bios], [by_dma]) =
        (&next_accesses(&mut machine)[..], &next_accesses(&mut machine)[..])
    else {
        panic!("one word is watched")
    };
    assert_eq!(
        (by_bios.source, by_bios.address, by_bios.old),
        (Source::Bios("dev_cd_read"), 0x8008_0000, 0)
    );
    assert_eq!((by_dma.source, by_dma.old), (Source::Dma("CD-ROM"), by_bios.new));
    for access in [by_bios, by_dma] {
        assert!(
            (START..START + 0x800).contains(&access.pc),
            "{access:x?} is not laid at the program's door"
        );
    }
}

#[test]
fn a_bios_step_is_announced_by_name() {
    // li t2, 0xA0; jalr t2; li t1, 0x2F
    let mut machine = program(&[0x240A_00A0, 0x0140_F809, 0x2409_002F, SPIN[0], SPIN[1]]);
    let steps = std::iter::repeat_with(|| {
        machine.run(machine.now() + 1, false);
        machine.next_step()
    });
    assert_eq!(
        steps.take(30).filter(|&step| step != Step::Instruction).collect::<Vec<_>>(),
        [Step::Bios("rand")]
    );
}

#[test]
fn a_null_read_is_noticed_and_goes_on_but_the_kernels_tables_are_fair_game() {
    // lw v1, 0x108(zero); lw v0, 8(zero)
    let mut machine = program(&[0x8C03_0108, 0x8C02_0008, SPIN[0], SPIN[1]]);
    assert_eq!((machine.run(1000, false), machine.accesses()), (Stop::Paused, &[][..]));
    let notices: Vec<_> = machine
        .take_notices()
        .iter()
        .map(|notice| (notice.kind, notice.pc, notice.address))
        .collect();
    assert_eq!(notices, [(NoticeKind::NullRead, START + 4, 8)]);
    assert_eq!(machine.register(V0), 0x0340_0008);
}

#[test]
fn a_crash_stops_at_the_guilty_instruction() {
    // lui v0, 0x4000; lw v0, 4(v0)    and    jalr zero; nop
    for (words, pc, address) in
        [([0x3C02_4000, 0x8C42_0004], START + 4, 0x4000_0004), ([0x0000_F809, 0], 0, 0)]
    {
        let mut machine = program(&words);
        let Stop::Fault(fault) = machine.run(1000, false) else { panic!("it ran on") };
        assert_eq!((fault.pc, machine.pc(), fault.address), (pc, pc, Some(address)));
        assert_eq!(machine.run(1000, false), Stop::Fault(fault));
    }
}

#[test]
fn a_call_from_outside_returns_its_result_and_gives_the_registers_back() {
    // spin; then the function: jr ra; lw v0, 16(sp)
    let mut machine = program(&[SPIN[0], SPIN[1], 0x03E0_0008, 0x8FA2_0010]);
    machine.run(1, false);
    machine.begin_call(START + 8, &crate::rig::bytes(&[0, 0, 0, 0, 1234])).unwrap();
    assert_eq!((machine.run(1000, false), machine.register(V0)), (Stop::Returned, 1234));
    machine.end_call();
    assert_eq!((machine.pc(), machine.register(V0)), (START + 4, 0));
    machine.run(machine.now() + 1, false);
    assert_eq!(machine.pc(), START);
}

/// As in the console's log for ps1-tests' dma/chain-looping.
#[test]
fn a_display_list_that_loops_stays_busy_with_a_notice() {
    // lui t0, 0x1F80; li t1, 0x800; sw t1, DPCR; lui t1, 2; sw t1, (t1); sw t1, D2_MADR
    let list = [0x3C08_1F80, 0x2409_0800, 0xAD09_10F0, 0x3C09_0002, 0xAD29_0000, 0xAD09_10A0];
    // lui t1, 0x100; ori t1, 0x401; sw t1, D2_CHCR; then read it until it changes.
    let send = [0x3C09_0100, 0x3529_0401, 0xAD09_10A8, 0x8D02_10A8, 0, 0x1049_FFFD, 0];
    let mut machine = program(&[&list[..], &send, &SPIN].concat());
    machine.run(10_000, false);
    assert_eq!(machine.register(V0), 0x100_0401);
    assert!(
        machine.take_notices().iter().any(|notice| notice.message.contains("display list loops"))
    );
}
