//! The host against real cores.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use sameframe_formats::{Content, Game, PsExe, Radix, Trace};
use sameframe_libretro::{CoreProcess, Settings, serve};
use sameframe_machine::Pads;
use sameframe_testkit::{data, game, peer, run, test};

const SERVE: &str = "serve-core";
const SONIC_AND_KNUCKLES: &str = "88d6499d874dcb5721ff58d76fe1b9af811192e3";
const PSX3D: &str = "8fc08bd818967e2dc7f67390abd5817da97b579e";

fn main() {
    if std::env::args().any(|argument| argument == SERVE) {
        serve();
    }
    let sonic = [
        peer("genesis_plus_gx_libretro.so"),
        game(SONIC_AND_KNUCKLES),
        data("traces/sk_attract.csv"),
    ];
    run(vec![
        test(
            "genesis_plus_gx_shows_the_recorded_position_in_console_byte_order",
            sonic,
            shows_the_recorded_position,
        ),
        test(
            "pcsx_rearmed_shows_the_discs_program_at_its_address",
            [peer("pcsx_rearmed_libretro.so"), game(PSX3D)],
            shows_the_program,
        ),
    ])
}

fn run_for(frames: u32, settings: &Settings) -> CoreProcess {
    let mut server = Command::new(std::env::current_exe().unwrap());
    server.arg(SERVE);
    let mut core = CoreProcess::start(server, settings, Duration::from_secs(60)).unwrap();
    (0..frames).for_each(|_| core.run_frame(&Pads::default()).unwrap());
    core
}

fn shows_the_recorded_position([core, rom, trace]: [PathBuf; 3]) {
    let mut core = run_for(2000, &Settings::new(core, rom));
    let [level_frame, x] = [0xFF_FE04, 0xFFFF_B010].map(|address| {
        let mut word = [0; 2];
        assert!(core.peek(address, &mut word).unwrap());
        Some(i128::from(u16::from_be_bytes(word)))
    });
    let recorded =
        Trace::open(trace).unwrap().read(&["level_frame", "p1_x"], Radix::Decimal).unwrap();
    let row = (0..recorded.rows())
        .find(|&row| recorded.cell(row, 0).as_integer() == level_frame)
        .unwrap();
    assert!(level_frame > Some(100));
    assert_eq!(recorded.cell(row, 1).as_integer(), x);
}

fn shows_the_program([core, iso]: [PathBuf; 2]) {
    let Content::Disc(disc) = Game::open(&iso).unwrap().content else { panic!("not a disc") };
    let exe = PsExe::parse(&disc.read_file(&disc.boot().unwrap().file).unwrap()).unwrap();
    let mut code = [0; 64];
    assert!(run_for(60, &Settings::new(core, iso)).peek(exe.entry, &mut code).unwrap());
    assert_eq!(code, exe.text[(exe.entry - exe.load_address) as usize..][..64]);
}
