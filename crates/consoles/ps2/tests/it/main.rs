//! Small programs, assembled here, whose outcomes follow from the instructions listed.

use sameframe_formats::{Content, Game};
use sameframe_machine::{AccessKind, Emulator, Fault, Machine, Source, Step, Stop, Watch};
use sameframe_ps2::{Ps2, static_constructors};

const BASE: u32 = 0x40_0000;
const CODE: u32 = BASE + 64;
const V0: u8 = 2;
const A0: u8 = 4;

const NOP: u32 = 0;
const SYSCALL: u32 = 0x0c;
const RETURN: u32 = 0x03e0_0008;
const LOAD_V0_FROM_A0: u32 = 0x8c82_0000;
const STORE_A0_AT_A0: u32 = 0xac84_0000;

fn set(register: u32, value: u32) -> [u32; 2] {
    [
        0x3c00_0000 | register << 16 | value >> 16,
        0x3400_0000 | (register * 0x21) << 16 | value & 0xffff,
    ]
}

fn syscall(number: u32, argument: u32) -> Vec<u32> {
    [&set(3, number)[..], &set(4, argument), &[SYSCALL]].concat()
}

/// An overlay with 16 bytes of variables, whose last word is its table of constructors.
fn overlay(code: &[u32]) -> Game {
    let end = CODE + 4 * code.len() as u32;
    let mut words = vec![u32::from_le_bytes(*b"MWo3"), 1, BASE, end - CODE, 4, 16, end, end + 4];
    words.resize(16, 0);
    let words = [&words, code, &[CODE]].concat();
    Game::from_bytes(
        "test.prg",
        words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
    )
    .unwrap()
}

fn machine(code: &[u32]) -> Ps2 {
    Ps2::new(&overlay(code)).unwrap()
}

fn call(ps2: &mut Ps2, function: u32, argument: u32) -> Result<u32, Box<Fault>> {
    ps2.begin_call(function, &[]).unwrap();
    ps2.set_register(A0, argument.into());
    match ps2.run(ps2.now() + 1000, false) {
        Stop::Returned => Ok(ps2.register(V0) as u32),
        Stop::Fault(fault) => Err(fault),
        stop => panic!("{stop:?}"),
    }
}

#[test]
fn a_read_through_null_stops_before_it_takes_effect() {
    let mut ps2 = machine(&[RETURN, LOAD_V0_FROM_A0]);
    let fault = call(&mut ps2, CODE, 8).unwrap_err();
    assert_eq!((fault.pc, fault.address), (CODE + 4, Some(8)));
    assert!(fault.message.contains("NULL"), "{fault}");
    assert_eq!(ps2.run(1000, false), Stop::Fault(fault));
    // The delay slot still knows where it was going.
    ps2.set_register(A0, BASE.into());
    assert_eq!(ps2.run(1000, false), Stop::Returned);
}

#[test]
fn memory_can_be_read_only_once_something_has_loaded_or_written_it() {
    let mut ps2 = machine(&[RETURN, LOAD_V0_FROM_A0, RETURN, STORE_A0_AT_A0]);
    let (start, variables) = (ps2.snapshot(), CODE + 20);
    assert_eq!(call(&mut ps2, CODE, variables + 12), Ok(0));
    for at in [variables + 16, 0x7000_0010, 0x2050_0000] {
        assert!(call(&mut ps2, CODE, at).unwrap_err().message.contains("nothing loaded"));
        call(&mut ps2, CODE + 8, at).unwrap();
        assert_eq!(call(&mut ps2, CODE, at), Ok(at));
        assert!(call(&mut ps2, CODE, at + 4).is_err());
        ps2.restore(&start).unwrap();
        assert!(call(&mut ps2, CODE, at).is_err(), "a restore forgets the write");
    }
    assert!(call(&mut ps2, 0x50_0000, 0).unwrap_err().message.starts_with("jump to 0x500000"));
}

#[test]
fn hardware_and_calls_that_are_not_modelled_are_named() {
    let mut ps2 = machine(
        &[&[RETURN, LOAD_V0_FROM_A0, RETURN, STORE_A0_AT_A0][..], &syscall(0xfc, 0)].concat(),
    );
    assert!(call(&mut ps2, CODE, 0x1200_1000).unwrap_err().message.contains("the GS"));
    call(&mut ps2, CODE + 8, 0x1000_a000).unwrap();
    assert!(ps2.take_notices()[0].message.contains("DMA controller"));
    assert!(call(&mut ps2, CODE + 16, 0).unwrap_err().message.contains("SetAlarm"));
    assert_eq!(ps2.next_step(), Step::Bios("SetAlarm"));
}

#[test]
fn an_overlays_constructors_are_found_and_a_bad_table_is_refused() {
    let Content::Overlay(mut overlay) = overlay(&[RETURN, NOP]).content else { panic!() };
    assert_eq!(static_constructors(&overlay).unwrap(), [CODE]);
    overlay.load_address += 0x1000;
    assert!(static_constructors(&overlay).is_err());
}

#[test]
fn a_program_stays_exited_and_can_still_be_called() {
    let mut ps2 = machine(&[&[RETURN, LOAD_V0_FROM_A0][..], &syscall(4, 7)].concat());
    ps2.set_pc(CODE + 8);
    assert_eq!(ps2.run(100, false), Stop::Exited(7));
    assert_eq!(call(&mut ps2, CODE, CODE), Ok(RETURN));
    ps2.end_call();
    assert_eq!(ps2.run(200, false), Stop::Exited(7));
}

#[test]
fn a_wait_that_nothing_can_end_is_a_fault_and_not_a_hang() {
    let mut ps2 = machine(&syscall(0x32, 0));
    assert!(call(&mut ps2, CODE, 0).unwrap_err().message.contains("waits for another thread"));
    ps2.end_call();
    ps2.set_pc(CODE);
    assert!(
        matches!(ps2.run(100, false), Stop::Fault(fault) if fault.message.contains("every thread"))
    );
}

#[test]
fn watches_see_through_mirrors_and_name_the_kernel() {
    let mut ps2 = machine(&[&[STORE_A0_AT_A0][..], &syscall(0x4b, 0x50_0000)].concat());
    ps2.set_watches(&[Watch { start: 0x8050_0002, length: 1, kind: AccessKind::Write }]);
    ps2.set_pc(CODE);
    ps2.set_register(A0, 0x2050_0000);
    let mut next = || {
        assert_eq!(ps2.run(100, false), Stop::Paused);
        let [access] = ps2.accesses() else { panic!() };
        (access.address, access.old, access.new, access.pc, access.source)
    };
    assert_eq!(next(), (0x50_0000, 0, 0x2050_0000, CODE, Source::Cpu));
    assert_eq!(next(), (0x50_0000, 0x2050_0000, 0, CODE + 20, Source::Bios("GetOsdConfigParam")));
}

#[test]
fn a_saved_states_memory_is_all_readable_and_gives_up_its_global_pointer() {
    let start_up = [&set(4, 0x0034_5670)[..], &[0x0080_e02d, RETURN, LOAD_V0_FROM_A0]].concat();
    let mut memory = vec![0; 32 << 20];
    memory.splice(0x10_0008..0x10_001c, start_up.iter().flat_map(|word| word.to_le_bytes()));
    let mut game = overlay(&[]);
    game.content = Content::Ps2Memory(memory.into());
    let mut ps2 = Ps2::new(&game).unwrap();
    assert_eq!(ps2.register(28), 0x0034_5670);
    assert!(
        matches!(ps2.run(10, false), Stop::Fault(fault) if fault.message.contains("call a function"))
    );
    assert_eq!(call(&mut ps2, 0x10_0014, 0x123_4560), Ok(0));
    assert!(call(&mut ps2, 0x10_0014, 0).is_err());
}

#[test]
fn states_of_other_games_and_damaged_ones_are_refused() {
    let (mut ps2, mut other) = (machine(&[RETURN, NOP]), machine(&[NOP, RETURN, NOP]));
    let state = ps2.save_state();
    assert!(other.load_state(&state).is_err() && other.restore(&ps2.snapshot()).is_err());
    assert!(ps2.load_state(&state[..state.len() / 2]).is_err());
    assert!(ps2.load_state(&state).is_ok());
}
