//! The host against `tiny_core.c`, whose opening comment gives the expected values.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use sameframe_libretro::{Core, CoreEmulator, CoreProcess, Result, Settings, serve};
use sameframe_machine::{Button, Console, Emulator, Pad, Pads};
use sameframe_testkit::{program, run, test};

type Claim = (&'static str, fn(&Settings));

const SERVE: &str = "serve-core";

fn main() {
    if std::env::args().any(|argument| argument == SERVE) {
        serve();
    }
    let claims: [Claim; 8] = [
        ("video_ram_comes_in_the_consoles_order", video_ram_comes_in_the_consoles_order),
        (
            "pads_go_in_and_memory_and_pictures_come_out",
            pads_go_in_and_memory_and_pictures_come_out,
        ),
        (
            "options_reach_the_core_and_wrong_ones_are_refused",
            options_reach_the_core_and_wrong_ones_are_refused,
        ),
        ("ram_can_be_placed_and_unswapped", ram_can_be_placed_and_unswapped),
        ("a_crash_is_reported_with_the_last_output", a_crash_is_reported_with_the_last_output),
        ("a_hang_is_given_up", a_hang_is_given_up),
        ("a_wrong_core_or_game_is_named", a_wrong_core_or_game_is_named),
        ("a_core_in_this_process_restores_its_state", a_core_in_this_process_restores_its_state),
    ];
    let with_core = |(name, claim): Claim| {
        test(name, [program("cc")], move |[compiler]| {
            let folder = tempfile::tempdir().unwrap();
            claim(&build(&compiler, folder.path()));
        })
    };
    run(claims.map(with_core).into())
}

fn build(compiler: &Path, folder: &Path) -> Settings {
    let settings = Settings::new(folder.join("tiny.so"), folder.join("game.tiny"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tiny_core.c");
    assert!(
        Command::new(compiler)
            .args(["-shared", "-fPIC", source, "-o"])
            .arg(&settings.core)
            .status()
            .unwrap()
            .success()
    );
    std::fs::write(&settings.game, [100]).unwrap();
    settings
}

fn start_with_timeout(settings: &Settings, options: &[&str], seconds: u64) -> Result<CoreProcess> {
    let mut settings = settings.clone();
    options.iter().try_for_each(|option| settings.set(option))?;
    let mut server = Command::new(std::env::current_exe().unwrap());
    server.arg(SERVE);
    CoreProcess::start(server, &settings, Duration::from_secs(seconds))
}

fn start(settings: &Settings, options: &[&str]) -> Result<CoreProcess> {
    start_with_timeout(settings, options, 60)
}

fn refusal(settings: &Settings, options: &[&str]) -> String {
    start(settings, options).err().expect("it should be refused").to_string()
}

fn peek<const N: usize>(core: &mut CoreProcess, address: u32) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    core.peek(address, &mut bytes).unwrap().then_some(bytes)
}

fn right() -> Pads {
    [Pad::holding(&[Button::Right]), Pad::holding(&[Button::A, Button::Start])]
}

fn pads_go_in_and_memory_and_pictures_come_out(settings: &Settings) {
    let mut core = start(settings, &[]).unwrap();
    assert_eq!((core.picture().unwrap(), core.info().name.as_str()), (None, "Tiny 1"));
    for frame in 1..=5 {
        core.run_frame(&right()).unwrap();
        // libretro numbers Right 7, Start 3 and A 8.
        assert_eq!(peek(&mut core, 0), Some([frame, 0, 100 + 2 * frame, 0, 0x80, 0, 0x08, 0x01]));
    }
    assert!(core.poke(2, &[7]).unwrap());
    assert_eq!((peek(&mut core, 2), peek::<2>(&mut core, 255)), (Some([7]), None));
    assert_eq!(
        core.picture().unwrap().unwrap().pixels,
        [0xFF_0000, 0x00_FF00, 0x00_00FF, 0xFF_FFFF]
    );
}

fn options_reach_the_core_and_wrong_ones_are_refused(settings: &Settings) {
    let mut core = start(settings, &["tiny_speed=3"]).unwrap();
    core.run_frame(&right()).unwrap();
    assert_eq!(peek(&mut core, 2), Some([103]));
    assert!(refusal(settings, &["tiny_sped=3"]).contains("did you mean `tiny_speed`?"));
    assert!(refusal(settings, &["tiny_speed=4"]).contains("one of: 2, 3"));
}

fn ram_can_be_placed_and_unswapped(settings: &Settings) {
    let mut core = start(settings, &["host.ram_base=0x7E0000", "host.ram_word=2"]).unwrap();
    assert_eq!((peek(&mut core, 0x7E_0002), peek::<1>(&mut core, 2)), (Some([0, 100]), None));
    assert!(core.info().big_endian);
}

fn third_frame_error(mut core: CoreProcess) -> String {
    (0..2).for_each(|_| core.run_frame(&right()).unwrap());
    core.run_frame(&right()).unwrap_err().to_string()
}

fn a_crash_is_reported_with_the_last_output(settings: &Settings) {
    let message = third_frame_error(start(settings, &["tiny_fault=crash"]).unwrap());
    assert!(
        message.starts_with("Tiny 1 died after 2 frames") && message.ends_with("frame 3"),
        "{message}"
    );
}

fn a_hang_is_given_up(settings: &Settings) {
    let message = third_frame_error(start_with_timeout(settings, &["tiny_fault=hang"], 3).unwrap());
    assert!(message.contains("did not answer for 3s, after 2 frames"), "{message}");
}

fn a_wrong_core_or_game_is_named(settings: &Settings) {
    assert!(
        refusal(&Settings::new(&settings.game, &settings.game), &[])
            .contains("game.tiny: this is not a libretro core")
    );
    assert!(
        refusal(&Settings::new("absent.so", &settings.game), &[])
            .contains("absent.so: no such file")
    );
    std::fs::write(&settings.game, []).unwrap();
    assert!(refusal(settings, &[]).contains("Tiny 1 refused to load"));
}

fn a_core_in_this_process_restores_its_state(settings: &Settings) {
    let scratch = settings.game.parent().unwrap();
    let (mut core, mut state) = (Core::load(settings, scratch).unwrap(), Vec::new());
    assert!(Core::load(settings, scratch).is_err());
    core.save_state(&mut state).unwrap();
    assert!(core.poke(2, 1));
    core.load_state(&state).unwrap();
    assert_eq!(core.peek(2), Some(100));
}

fn video_ram_comes_in_the_consoles_order(settings: &Settings) {
    let process = start(settings, &["host.ram_word=2"]).unwrap();
    let mut core = CoreEmulator::new(process, Console::Other { big_endian: true });
    assert_eq!(core.device_memories(), [("vram", 4)]);
    assert_eq!(
        ["vram", "cram"].map(|name| core.device_memory(name)),
        [Some(vec![2, 1, 4, 3]), None]
    );
}
