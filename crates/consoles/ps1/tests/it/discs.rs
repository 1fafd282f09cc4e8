//! Changing discs. Status bytes are from psx-spx and the console's log for ps1-tests' cdrom/disc-swap.

use crate::rig::{START, executable, sample_game};
use sameframe_formats::{Game, PadScript};
use sameframe_machine::{Emulator, Machine, Stop};
use sameframe_ps1::{Options, PlayStation};

const BUFFER: u32 = 0x8002_0000;

/// A list of two copies of a disc, whose first byte is the disc's number.
fn two_discs(folder: &std::path::Path) -> Game {
    let mut image = std::fs::read(sample_game("overlays.iso").path()).unwrap();
    for number in [1, 2] {
        image[0] = number;
        std::fs::write(folder.join(format!("disc {number}.iso")), &image).unwrap();
    }
    std::fs::write(folder.join("game.m3u"), "#EXTM3U\r\ndisc 1.iso\r\n.\\disc 2.iso|Second\r\n")
        .unwrap();
    Game::open(folder.join("game.m3u")).unwrap()
}

fn call(machine: &mut dyn Machine, function: u8, arguments: &[u32]) -> u32 {
    machine.begin_call(0xA0, &[]).unwrap();
    machine.set_register(9, function.into());
    (4..)
        .zip(arguments)
        .for_each(|(register, &value)| machine.set_register(register, value.into()));
    while machine.run(u64::MAX, false) == Stop::Paused {}
    let result = machine.register(2) as u32;
    machine.end_call();
    result
}

/// The drive's status, and the first byte of the disc if it can be read.
fn look(machine: &mut dyn Machine) -> (u32, Option<u64>) {
    let (status, sectors) = (call(machine, 0xA6, &[]), call(machine, 0xA5, &[1, 0, BUFFER]));
    (status, (sectors == 1).then(|| machine.read_unsigned(BUFFER, 1).unwrap()))
}

fn play(machine: &mut dyn Machine, script: &str) {
    for (frames, pads) in PadScript::parse(script).unwrap().runs() {
        machine.set_pads(&pads);
        (0..frames).for_each(|_| assert_eq!(machine.run(u64::MAX, false), Stop::Paused));
    }
}

#[test]
fn a_discs_button_opens_the_lid_and_states_remember_the_disc() {
    let folder = tempfile::tempdir().unwrap();
    let options =
        Options { more_discs: two_discs(folder.path()).discs().into(), ..Options::default() };
    let start = || PlayStation::new(&executable(START, &[0x1000_FFFF]), &options).unwrap();
    let mut machine = start();
    let first = machine.snapshot();
    assert_eq!(look(&mut machine), (0x02, Some(1)));
    play(&mut machine, "5 disc2");
    assert_eq!(look(&mut machine), (0x10, None));
    play(&mut machine, "120 -");
    assert_eq!([(); 2].map(|()| look(&mut machine)), [(0x12, Some(2)), (0x02, Some(2))]);

    let mut loaded = start();
    loaded.load_state(&machine.save_state()).unwrap();
    assert_eq!([look(&mut loaded).1, look(machine.fork().as_mut()).1], [Some(2); 2]);
    machine.restore(&first).unwrap();
    assert_eq!(look(&mut machine), (0x02, Some(1)));
}

#[test]
fn a_list_boots_its_first_disc_and_a_disc_that_it_lacks_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let mut machine = PlayStation::new(&two_discs(folder.path()), &Options::default()).unwrap();
    assert_eq!(look(&mut machine).1, Some(1));
    machine.set_pads(&PadScript::parse("1 disc3").unwrap().pads_at(1));
    machine.set_pads(&Default::default());
    assert_eq!(look(&mut machine).1, None);
    assert!(machine.take_notices()[0].message.contains("disc 3, which was not given"));
}

/// At double speed, 150 sectors take a second.
#[test]
fn the_bios_reads_at_the_scenarios_speed() {
    for (disc_percent, seconds) in [(None, 0.1), (Some(25), 0.4), (Some(400), 0.025)] {
        let disc = Some(sample_game("overlays.iso").discs()[0].clone());
        let options = Options { disc, disc_percent, ..Options::default() };
        let mut machine =
            PlayStation::new(&executable(START, &[0x1000_FFFF, 0]), &options).unwrap();
        call(&mut machine, 0xA5, &[1, 0, BUFFER]);
        let start = machine.now();
        assert_eq!(call(&mut machine, 0xA5, &[15, 1, BUFFER]), 15);
        let taken = (machine.now() - start) as f64 / sameframe_ps1::CYCLES_PER_SECOND as f64;
        assert!((taken - seconds).abs() < 0.01, "{taken} for {seconds}");
    }
}

/// The kernel's driver moves the same sled as a game's own commands do. That time is an estimate.
#[test]
fn a_long_seek_through_the_bios_takes_longer_than_a_short_one() {
    let mut machine = PlayStation::new(&sample_game("overlays.iso"), &Options::default()).unwrap();
    let [short, long] = [100, 300_000].map(|sector| {
        call(&mut machine, 0xA5, &[1, 0, BUFFER]);
        let start = machine.now();
        call(&mut machine, 0xA5, &[1, sector, BUFFER]);
        (machine.now() - start) * 1000 / sameframe_ps1::CYCLES_PER_SECOND
    });
    assert!((15..40).contains(&short) && (700..1000).contains(&long), "{short} and {long} ms");
}

#[test]
fn a_program_that_looks_for_a_file_in_an_empty_drive_is_told_of_once() {
    let mut machine = crate::rig::program(&[0x1000_FFFF, 0]);
    machine.poke(BUFFER, b"\\DATA.BIN;1\0").unwrap();
    assert_eq!([(); 2].map(|()| call(&mut machine, 0xA4, &[BUFFER])), [u32::MAX; 2]);
    let notices = machine.take_notices();
    assert!(matches!(&notices[..], [it] if it.count == 1 && it.message.contains("drive is empty")));
}
