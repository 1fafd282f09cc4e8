//! What a console can be built from, and what it refuses.

use crate::rig::{START, bytes, executable, program, sample, sample_game};
use sameframe_formats::Game;
use sameframe_machine::{Emulator, Machine, StateError, Stop};
use sameframe_ps1::{CardSlot, Options, PlayStation};

fn refusal(game: &Game, options: Options) -> String {
    PlayStation::new(game, &options).err().expect("it started").to_string()
}

#[test]
fn bad_dumps_and_cards_are_refused_with_the_reason() {
    let game = executable(START, &[]);
    let dump = Options { bios: Some(vec![0; 100]), ..Options::default() };
    assert_eq!(refusal(&game, dump), "the BIOS dump has 100 bytes; a PlayStation's has 524288");
    let card =
        Options { cards: [CardSlot::Blank, CardSlot::Image(vec![0; 5])], ..Options::default() };
    assert_eq!(refusal(&game, card), "memory card 2 has 5 bytes; a .mcr file has 131072");
}

#[test]
fn a_dump_runs_from_reset_until_its_shell_and_then_gives_way_to_the_executable() {
    // A stand-in dump: li t1, 7; sw t1, 0x500(zero); isolate the cache; sw zero, 0x500(zero); stop
    // isolating it; jump to 0x80030000.
    let code = [
        0x2409_0007,
        0xAC09_0500,
        0x3C08_0001,
        0x4088_6000,
        0xAC00_0500,
        0x4080_6000,
        0x3C08_8003,
        0x0100_0008,
    ];
    let mut dump = bytes(&code);
    dump.resize(512 << 10, 0);
    let machine = PlayStation::new(
        &executable(START, &[]),
        &Options { bios: Some(dump), ..Options::default() },
    )
    .unwrap();
    let mut byte = [0];
    machine.peek(0x500, &mut byte).unwrap();
    assert_eq!((machine.pc(), byte), (START, [7]));
}

#[test]
fn what_a_program_prints_through_a_dump_is_heard_once_and_stops_nothing() {
    // A stand-in dump: lui t0, 0x03E0; ori t0, 8; sw t0, 0xA0(zero), which makes the A vector
    // `jr ra`; jump to 0x80030000.
    let mut dump = bytes(&[0x3C08_03E0, 0x3508_0008, 0xAC08_00A0, 0x3C08_8003, 0x0100_0008]);
    dump.resize(512 << 10, 0);
    // li a0, '!'; li t2, 0xA0; jalr t2; li t1, 0x3C; then spin
    let game =
        executable(START, &[0x2404_0021, 0x240A_00A0, 0x0140_F809, 0x2409_003C, 0x1000_FFFF]);
    let mut machine =
        PlayStation::new(&game, &Options { bios: Some(dump), ..Options::default() }).unwrap();
    let mut watched = machine.fork();
    watched.add_trap(0xA0);
    assert_eq!((watched.run(1000, false), watched.run(1000, true)), (Stop::Trap, Stop::Paused));
    assert_eq!(machine.run(1000, false), Stop::Paused);
    assert_eq!([machine.tty(), watched.tty()], [b"!"; 2]);
}

#[test]
fn a_disc_licensed_for_europe_gets_a_pal_console() {
    let mut image = std::fs::read(sample_game("overlays.iso").path()).unwrap();
    // As psx-spx gives it, under "System Area".
    let licence = b"          Licensed  by          Sony Computer Entertainment Euro pe   ";
    image[4 * 2048..][..licence.len()].copy_from_slice(licence);
    let european =
        PlayStation::new(&Game::from_bytes("pal.iso", image).unwrap(), &Options::default())
            .unwrap();
    for (mut machine, rate) in [(european, 50), (sample("overlays.iso", &Options::default()), 60)] {
        machine.run(u64::MAX, false);
        let first = machine.now();
        machine.run(u64::MAX, false);
        let measured = machine.info().cycles_per_second as f64 / (machine.now() - first) as f64;
        assert_eq!((machine.info().vsyncs_per_second, measured.round() as u32), (rate, rate));
    }
}

#[test]
fn foreign_snapshots_and_cut_states_are_refused() {
    let (mut machine, mut other) = (program(&[]), program(&[1]));
    assert_eq!(machine.restore(&other.snapshot()), Err(StateError::WrongMachine));
    let state = machine.save_state();
    assert!(matches!(machine.load_state(&state[..state.len() / 2]), Err(StateError::Damaged(_))));
}
