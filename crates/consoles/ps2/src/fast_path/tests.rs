//! Seeded random programs with fast paths on and off. The expected values are the interpreter's,
//! which ps2autotests' console logs check.

use fastrand::Rng;
use sameframe_formats::Game;
use sameframe_machine::{AccessKind, Emulator, Machine, Stop, Watch};

use crate::Ps2;
use crate::memory::locate;

const CODE: u32 = 0x80_0000;
const WORDS: u32 = 64;
/// Only the first half of each of these is seeded. The first lies in the code's page.
const DATA: [u32; 3] = [CODE + 0x200, 0x90_03c0, 0x7000_0000];
const DATA_BYTES: u32 = 128;
/// Registers that programs never write, with what each points at: data, a mirror, the program
/// itself, the ends of mapped memory, and a timer.
const POINTERS: [(u32, u32); 8] = [
    (20, DATA[0]),
    (21, DATA[1]),
    (22, DATA[2]),
    (23, 0x2000_0000 + DATA[1]),
    (24, CODE + 64),
    (25, 0x1ff_ffc0),
    (26, 0x7_ffc0),
    (27, 0x1000_0000),
];

fn random_instruction(rng: &mut Rng, index: u32) -> u32 {
    let mut register = || if rng.u8(..4) == 0 { rng.u32(..20) } else { rng.u32(..7) };
    let (rs, rt, rd) = (register() << 21, register() << 16, register() << 11);
    let pick = |rng: &mut Rng, choices: &[u32]| choices[rng.usize(..choices.len())];
    let target = rng.u32(..WORDS);
    let offset = target.wrapping_sub(index + 1) & 0xffff;
    match rng.u8(..40) {
        0..10 => {
            let function =
                Some(rng.u32(..64)).filter(|it| !matches!(it, 8 | 9 | 12 | 13 | 0x30..0x38));
            rs | rt | rd | rng.u32(..32) << 6 | function.unwrap_or(0x21)
        }
        10..18 => {
            pick(rng, &[8, 9, 10, 11, 12, 13, 14, 15, 0x18, 0x19]) << 26
                | rs
                | rt
                | rng.u32(..1 << 16)
        }
        18..28 => {
            let opcode = pick(rng, &[0x1a, 0x1e, 0x1f, 0x31, 0x37, 0x39, 0x3f, 0x23, 0x2b]);
            let opcode = if rng.bool() { opcode } else { rng.u32(0x20..0x30) };
            let base = 20 + if rng.u8(..8) == 0 { rng.u32(..8) } else { rng.u32(..3) };
            let alignment = pick(rng, &[1, 4, 8, 8, 8, 8, 8, 8, 8, 8]);
            opcode << 26 | base << 21 | rt | rng.u32(..DATA_BYTES) & !(alignment - 1)
        }
        28..31 => pick(rng, &[4, 5, 6, 7, 0x14, 0x15, 0x16, 0x17]) << 26 | rs | rt | offset,
        31 => 1 << 26 | rs | pick(rng, &[0, 1, 2, 3, 16, 17, 18, 19]) << 16 | offset,
        32 => pick(rng, &[2, 3, 3]) << 26 | (CODE / 4 + target),
        // jr ra; jalr ra; jr t8; jalr t8.
        33 => pick(rng, &[0x03e0_0008, 0x03e0_f809, 0x0300_0008, 0x0300_f809]),
        34 => {
            0x1c << 26
                | rs
                | rt
                | rd
                | pick(rng, &[0, 8, 0x10, 0x11, 0x12, 0x13, 0x18, 0x19, 0x1a, 0x1b])
        }
        // mtc1, mfc1, c.lt.s and mfc0 of Count.
        35..37 => pick(
            rng,
            &[
                0x4480_0000 | rt | rd,
                0x4400_0000 | rt | rd,
                0x4600_0034 | rt | rd,
                0x4000_4800 | rt,
            ],
        ),
        // bc1 and bc2.
        37 => pick(rng, &[0x4500_0000, 0x4500_0000, 0x4900_0000]) | rng.u32(..4) << 16 | offset,
        _ => 0,
    }
}

/// The plain machine, then the fast one.
struct Pair([Ps2; 2]);

impl Pair {
    fn new() -> Self {
        let program = include_bytes!("../../../../../samples/field/volume1.elf");
        let game = Game::from_bytes("volume1.elf", program).unwrap();
        Self([false, true].map(|fast| {
            let mut machine = Ps2::new(&game).unwrap();
            machine.set_fast_paths(fast);
            machine
        }))
    }

    fn on_both(&mut self, change: impl Fn(&mut Ps2)) {
        self.0.iter_mut().for_each(change);
    }

    fn poke(&mut self, at: u32, words: &[u32]) {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.on_both(|machine| machine.poke(at, &bytes).unwrap());
    }

    fn scramble(&mut self, rng: &mut Rng) {
        const EDGES: [i64; 6] = [0, 1, -1, i32::MAX as i64, i32::MIN as i64, i64::MIN];
        for index in 1..20 {
            let value = if rng.bool() { EDGES[rng.usize(..6)] as u128 } else { rng.u128(..) };
            self.on_both(|machine| machine.set_register(index, value));
        }
        for (index, value) in POINTERS.into_iter().chain([(31, CODE)]) {
            self.on_both(|machine| machine.set_register(index as u8, value.into()));
        }
    }

    fn run_and_compare(&mut self, cycles: u64, pass_trap: bool, case: (u64, u32)) -> Stop {
        let [plain, fast] = self.0.each_mut().map(|machine| {
            let stop = machine.run(machine.now() + cycles, pass_trap);
            let memory = &machine.bus.memory;
            let data: Vec<_> = (DATA.iter().chain(&[CODE + 64]))
                .flat_map(|&at| locate(at, DATA_BYTES as usize).unwrap())
                .map(|at| (memory.ram.bytes()[at], memory.is_seeded(&(at..at + 1))))
                .collect();
            let observed = (machine.accesses().to_vec(), machine.call_stack().clone());
            (stop, machine.now(), machine.cpu.clone(), observed, data)
        });
        assert_eq!(fast, plain, "{case:?}");
        plain.0
    }
}

#[test]
fn random_programs_agree_under_traps_watches_restores_and_changes_to_themselves() {
    let mut pair = Pair::new();
    let power_on = pair.0.each_mut().map(|machine| machine.snapshot());
    let (mut cycles, mut compiled, mut traps, mut accesses, mut faults) = (0, 0, 0, 0, 0);
    for seed in 0..250 {
        let mut rng = Rng::with_seed(seed);
        for (machine, snapshot) in pair.0.iter_mut().zip(&power_on) {
            machine.restore(snapshot).unwrap();
            // A page that has often changed waits long to be compiled.
            let fast = machine.recompiler.is_some();
            machine.set_fast_paths(false);
            machine.set_fast_paths(fast);
            machine.set_pc(CODE);
        }
        let mut program: Vec<_> = (0..WORDS).map(|at| random_instruction(&mut rng, at)).collect();
        program.extend([2 << 26 | (CODE / 4), 0]);
        pair.poke(CODE, &program);
        for at in DATA {
            pair.poke(at, &[(); DATA_BYTES as usize / 8].map(|()| rng.u32(..)));
        }
        pair.scramble(&mut rng);
        let start = pair.0.each_mut().map(|machine| machine.snapshot());
        let mut trap = CODE;
        for burst in 0..200 {
            let (index, at) = (rng.u32(..WORDS), DATA[rng.usize(..3)] + rng.u32(..DATA_BYTES));
            let kind = if rng.bool() { AccessKind::Read } else { AccessKind::Write };
            match rng.u8(..100) {
                0..3 => pair.on_both(|it| it.set_watches(&[Watch { start: at, length: 19, kind }])),
                3..9 => pair.on_both(|machine| machine.set_watches(&[])),
                9..11 => {
                    pair.on_both(|machine| machine.remove_trap(trap));
                    trap = CODE + 4 * index;
                    pair.on_both(|machine| machine.add_trap(trap));
                }
                11..17 => pair.on_both(|machine| machine.remove_trap(trap)),
                17 => pair.poke(CODE + 4 * index, &[random_instruction(&mut rng, index)]),
                18..22 => {
                    pair.0.iter_mut().zip(&start).for_each(|(it, start)| it.restore(start).unwrap())
                }
                22..24 => pair.on_both(|machine| _ = machine.snapshot()),
                24..40 => pair.scramble(&mut rng),
                _ => {}
            }
            let (before, longest) = (pair.0[0].now(), if rng.u8(..4) == 0 { 20 } else { 600 });
            let stop = pair.run_and_compare(rng.u64(1..longest), rng.u8(..4) != 0, (seed, burst));
            cycles += pair.0[0].now() - before;
            accesses += pair.0[0].accesses().len();
            traps += u32::from(stop == Stop::Trap);
            if let Stop::Fault(fault) = stop {
                faults += 1;
                // An instruction that faults would otherwise end nearly every burst.
                if (CODE..CODE + 4 * WORDS).contains(&fault.pc) && rng.bool() {
                    pair.poke(fault.pc, &[0]);
                }
                pair.on_both(|machine| machine.set_pc(CODE));
            }
        }
        pair.on_both(|machine| machine.remove_trap(trap));
        compiled += pair.0[1].recompiler.as_ref().unwrap().compiled_cycles();
    }
    assert!(compiled > cycles / 2, "{compiled} of {cycles}");
    assert!(traps > 500 && accesses > 500 && faults > 500, "{traps}, {accesses}, {faults}");
    assert_eq!(pair.0[0].state_hash(), pair.0[1].state_hash());
}

/// `addiu v0,v0,1; nop; j back; addiu v1,v1,1`. At first its `nop` is memory that nothing wrote.
#[test]
fn a_compiled_nop_faults_once_a_restore_has_made_it_unwritten() {
    let mut pair = Pair::new();
    pair.poke(CODE, &[0x2442_0001]);
    pair.poke(CODE + 8, &[2 << 26 | (CODE / 4), 0x2463_0001]);
    pair.on_both(|machine| machine.set_pc(CODE));
    let start = pair.0.each_mut().map(|machine| machine.snapshot());
    pair.poke(CODE + 4, &[0]);
    assert_eq!(pair.run_and_compare(1000, false, (0, 0)), Stop::Paused);
    assert!(pair.0[1].recompiler.as_ref().unwrap().compiled_cycles() > 800);
    pair.0.iter_mut().zip(&start).for_each(|(machine, start)| machine.restore(start).unwrap());
    assert!(matches!(pair.run_and_compare(1000, false, (0, 1)), Stop::Fault(_)));
}
