//! Pads, the Z80's side and TMSS. Expected values are from Sega's manual and Plutiedev's pad tables.

use sameframe_machine::{Button, Emulator, Machine, NoticeKind, Pad, Stop};
use sameframe_megadrive::{Controller, Options};

use crate::program::*;

const PORT: u32 = 0xA1_0003;
const YM2612: u32 = 0xA0_4000;

#[test]
fn each_controller_answers_the_select_line_in_its_own_way() {
    let cases = [
        (Controller::None, [0x7F, 0x3F, 0x7F, 0x3F, 0x7F, 0x3F, 0x7F, 0x3F, 0x7F]),
        (Controller::ThreeButton, [0x7E, 0x22, 0x7E, 0x22, 0x7E, 0x22, 0x7E, 0x22, 0x7E]),
        (Controller::SixButton, [0x7E, 0x22, 0x7E, 0x22, 0x7E, 0x20, 0x7B, 0x2F, 0x7E]),
    ];
    for (controller, expected) in cases {
        let mut program = Program::new();
        program.set_byte(PORT, 0x40).set_byte(PORT + 6, 0x40);
        // A sequence that is left unfinished times out.
        program.set_byte(PORT, 0).set_byte(PORT, 0x40).delay(1500);
        (0..9).for_each(|step| _ = program.set_byte(PORT, [0x40, 0][step % 2]).record_byte(PORT));
        let mut machine =
            program.machine_with(&Options { controllers: [controller; 2], ..Options::default() });
        machine.set_pads(&[Pad::holding(&[Button::Up, Button::A, Button::X]), Pad::default()]);
        assert_eq!(program.results_on(&mut machine), expected, "{controller:?}");
    }
}

// Timer A counts 1024 - 24 samples of 144 clocks, and timer B 256 - 200 times 16.
#[test]
fn the_fm_timers_overflow_after_their_periods() {
    for (bit, samples) in [(0, 1000.0), (1, 896.0)] {
        let mut program = Program::new();
        program.take_z80_bus();
        for (register, value) in [(0x24, 6), (0x26, 200), (0x27, 0x0F)] {
            program.set_byte(YM2612, register).set_byte(YM2612 + 1, value);
        }
        let start = program.here;
        program
            .record_byte(YM2612)
            .wait_for_bit(YM2612, bit, true)
            .set_byte(YM2612 + 1, 0x3F)
            .delay(30)
            .record_byte(YM2612);
        let mut machine = program.machine();
        let began = run_to(&mut machine, start);
        assert_eq!(program.results_on(&mut machine), [0x80, 0]);
        let measured = (machine.now() - began) as f64 * 65.0 / 64.0 / 144.0;
        assert!((measured - samples).abs() < 16.0, "{measured} samples");
    }
}

#[test]
fn the_z80_runs_at_a_fifteenth_of_the_master_clock_and_is_interrupted_once_a_frame() {
    // ld sp,$2000; im 1; ei; loop: inc de; ld ($100),de; jr loop
    let mut code =
        vec![0x31, 0x00, 0x20, 0xED, 0x56, 0xFB, 0x13, 0xED, 0x53, 0x00, 0x01, 0x18, 0xF9];
    code.resize(0x38, 0);
    // ld hl,$102; inc (hl); ld b,20; djnz $; ei; ret
    code.extend([0x21, 0x02, 0x01, 0x34, 0x06, 20, 0x10, 0xFE, 0xFB, 0xC9]);
    let mut machine = Program::new().start_z80(&code, 0).stay().machine();
    let mut counts = || {
        run_frames(&mut machine, 10);
        (word(&machine, 0xA0_0100).swap_bytes(), word(&machine, 0xA0_0102) >> 8)
    };
    let (before, after) = (counts(), counts());
    // A frame has 59,736 cycles; the interrupt takes 310 of them and a lap 38.
    assert!((after.0 - before.0).abs_diff(15_638) <= 1, "{before:?} {after:?}");
    assert_eq!(after.1 - before.1, 10);
}

// Kabuto measured about 11 cycles for each access.
#[test]
fn the_z80s_reads_of_rom_slow_the_68000() {
    let duration = |address_high: u8| {
        // loop: ld a,(address); jr loop
        let mut program = Program::new();
        program.start_z80(&[0x3A, 0, address_high, 0x18, 0xFB], 0).delay(50_000);
        run_to(&mut program.machine(), program.here) as f64
    };
    // A lap of 28 Z80 cycles lasts as long as 59 of the 68000's.
    let share = 1.0 - duration(0x10) / duration(0x80);
    assert!((share - 11.0 / 59.0).abs() < 0.01, "{share}");
}

#[test]
fn tmss_locks_the_vdp_until_the_game_writes_sega() {
    let options = Options { tmss: true, ..Options::default() };
    let mut program = Program::new();
    program
        .record_byte(0xA1_0001)
        .set_long(0xA1_4000, u32::from_be_bytes(*b"SEGA"))
        .registers(&[0x0104]);
    assert_eq!(program.results_on(&mut program.machine_with(&options)), [0xA1]);
    let stop = Program::new().registers(&[0x0104]).machine_with(&options).run(1000, false);
    assert!(
        matches!(&stop, Stop::Fault(fault) if fault.pc == 0x200 && fault.message.contains("TMSS")),
        "{stop:?}"
    );
}

#[test]
fn bad_accesses_are_noticed_with_their_instruction() {
    use NoticeKind::*;
    for (address, kind) in [
        (0xFF_0001, AddressError),
        (0x80_0000, Unmapped),
        (0x1000, Unmapped),
        (0xA0_0000, Unmapped),
        (0xA1_2000, NotModelled),
    ] {
        let mut machine = Program::new().set_word(address, 1).handler(3).stay().machine();
        run_frames(&mut machine, 1);
        let notices: Vec<_> = machine
            .take_notices()
            .iter()
            .map(|notice| (notice.kind, notice.pc, notice.address))
            .collect();
        assert_eq!(notices, [(kind, 0x200, address)]);
    }
}

#[test]
fn an_address_error_with_an_odd_stack_is_a_fault() {
    let mut machine = Program::new().place(3, &[1]).set_word(0xFF_0001, 1).machine();
    let stop = machine.run(1000, false);
    assert!(matches!(&stop, Stop::Fault(fault) if fault.message.contains("halted")), "{stop:?}");
    assert_eq!(machine.run(2000, false), stop);
}
