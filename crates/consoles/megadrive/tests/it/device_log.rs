//! Logged writes. Expected values follow from the programs, and the ports from Sega's manual.

use sameframe_machine::{Address, Device, Devices, Emulator, Machine, Source};

use crate::program::*;

fn log(program: &mut Program, devices: &[Device]) -> Vec<(Device, Vec<i32>, Address, Source)> {
    let mut machine = program.stay().machine();
    machine.set_logged_devices(devices.iter().copied().collect::<Devices>());
    let mut seen = Vec::new();
    while machine.vsyncs() < 2 {
        machine.run(u64::MAX, false);
        let events = machine.device_events().iter();
        seen.extend(events.map(|it| (it.device, it.args.to_vec(), it.sender.pc, it.sender.source)));
    }
    seen
}

#[test]
fn both_cpus_writes_to_the_sound_chips_are_logged_and_samples_only_if_asked() {
    // ld a,$2A; ld ($4000),a; ld ($4001),a; ld a,$B4; ld ($4002),a; ld ($4003),a; ld ($7F11),a; halt
    let code = [
        0x3E, 0x2A, 0x32, 0, 0x40, 0x32, 1, 0x40, 0x3E, 0xB4, 0x32, 2, 0x40, 0x32, 3, 0x40, 0x32,
        0x11, 0x7F, 0x76,
    ];
    let program = || {
        let mut program = Program::new();
        let pc = program.take_z80_bus().set_byte(0xA0_4000, 0x28).here;
        program.set_byte(0xA0_4001, 0xF1).set_byte(0xC0_0011, 0x9F).start_z80(&code, 0);
        (program, pc)
    };
    let (pc, z80) = (program().1, Source::Coprocessor("Z80"));
    let expected = [
        (Device::Ym2612, vec![0, 0x28, 0xF1], pc, Source::Cpu),
        (Device::Psg, vec![0x9F], pc + 8, Source::Cpu),
        (Device::Ym2612, vec![1, 0xB4, 0xB4], 0xA0_000D, z80),
        (Device::Psg, vec![0xB4], 0xA0_0010, z80),
    ];
    assert_eq!(log(&mut program().0, &[Device::Ym2612, Device::Psg]), expected);
    assert_eq!(log(&mut program().0, &[Device::Dac]), [(Device::Dac, vec![0x2A], 0xA0_0005, z80)]);
}

#[test]
fn the_second_word_of_a_vdp_command_is_not_a_register() {
    let mut program = Program::new();
    program.set_long(CONTROL, 0x8F02_8104).set_long(CONTROL, 0x4000_8000);
    let args: Vec<_> = log(&mut program, &[Device::Vdp]).into_iter().map(|it| it.1).collect();
    assert_eq!(args, [[15, 2], [1, 4]]);
}

#[test]
fn the_devices_memories_hold_what_was_uploaded() {
    let mut program = Program::with_video();
    program.upload(VRAM, 0xFFFE, &[0x1234]).upload(CRAM, 0x7E, &[0x0E42]).upload(
        VSRAM,
        78,
        &[0x155],
    );
    let mut machine = program.take_z80_bus().set_byte(0xA0_1FFF, 7).stay().machine();
    run_frames(&mut machine, 1);
    assert_eq!(
        machine.device_memories(),
        [("vram", 0x1_0000), ("cram", 128), ("vsram", 80), ("z80", 0x2000)]
    );
    let end = |name| *machine.device_memory(name).unwrap().last_chunk().unwrap();
    assert_eq!(
        ["vram", "cram", "vsram", "z80"].map(end),
        [[0x12, 0x34], [0x0E, 0x42], [1, 0x55], [0, 7]]
    );
}
