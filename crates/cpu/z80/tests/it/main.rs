//! What the conformance cases leave out: interrupts, delay loops and descriptions.

use sameframe_machine::isa::{Flow, Instruction, Isa, Operand, RegisterId, Target};
use sameframe_z80::{Bus, Register, Z80, Z80Isa};

/// Flat memory that logs its data accesses.
#[derive(Clone)]
struct Memory {
    bytes: Vec<u8>,
    reads: Vec<u16>,
    writes: Vec<(u16, u8)>,
    spare_cycles: u64,
}

impl Memory {
    fn holding(code: &[u8]) -> Self {
        let mut bytes = vec![0; 0x1_0000];
        bytes[..code.len()].copy_from_slice(code);
        Self { bytes, reads: Vec::new(), writes: Vec::new(), spare_cycles: 0 }
    }
}

impl Bus for Memory {
    fn fetch(&mut self, address: u16) -> u8 {
        self.bytes[usize::from(address)]
    }
    fn read(&mut self, address: u16) -> u8 {
        self.reads.push(address);
        self.fetch(address)
    }
    fn write(&mut self, address: u16, value: u8) {
        self.writes.push((address, value));
    }
    fn input(&mut self, port: u16) -> u8 {
        port as u8
    }
    fn output(&mut self, _port: u16, _value: u8) {}
    fn spare_cycles(&self) -> u64 {
        self.spare_cycles
    }
}

// The T-states and the order of events are those of Zilog's user manual.
#[test]
fn an_interrupt_waits_one_instruction_after_ei_and_wakes_a_halt() {
    let (mut z80, mut memory) = (Z80::default(), Memory::holding(&[0xED, 0x56, 0xFB, 0x76]));
    z80.step(&mut memory);
    z80.step(&mut memory);
    assert!(!z80.accepts_interrupt());
    z80.step(&mut memory);
    assert_eq!((z80.step(&mut memory), z80.pc(), z80.accepts_interrupt()), (4, 4, true));
    assert_eq!((z80.interrupt(&mut memory), z80.pc(), z80.accepts_interrupt()), (13, 0x38, false));
    assert_eq!(memory.writes, [(0xFFFF, 0), (0xFFFE, 4)]);
    z80.step(&mut memory);
    assert_eq!(z80.pc(), 0x39);
}

// As above.
#[test]
fn mode_2_jumps_through_the_table() {
    let (mut z80, mut memory) = (Z80::default(), Memory::holding(&[]));
    memory.bytes[0x12FF..0x1301].copy_from_slice(&[0x78, 0x56]);
    z80.set(Register::Im, 2);
    z80.set(Register::I, 0x12);
    assert_eq!((z80.interrupt(&mut memory), z80.pc()), (19, 0x5678));
}

// The reference is the same loop run a round at a time.
#[test]
fn a_delay_loop_run_at_once_ends_where_single_rounds_do() {
    for (count, budget) in [(0, 5000), (1, 100), (2, 100), (9, 13), (9, 26), (9, 27), (200, 1000)] {
        let [plain, fast] = [false, true].map(|is_fast| {
            let (mut z80, mut memory) = (Z80::default(), Memory::holding(&[0x10, 0xFE]));
            z80.set(Register::B, count);
            let mut now = 0;
            while now < budget {
                memory.spare_cycles = if is_fast { budget - now } else { 0 };
                now += u64::from(z80.step(&mut memory));
            }
            (z80, now)
        });
        assert_eq!(plain, fast, "{count} rounds in {budget}");
    }
}

// Encodings from Zilog's user manual, and for the last three from Sean Young's notes.
#[test]
fn disassembly_uses_zilog_syntax() {
    let cases: [(&[u8], &str); 14] = [
        (&[0x21, 0x34, 0x12], "ld hl,$1234"),
        (&[0x32, 0x00, 0x40], "ld (Ym),a"),
        (&[0xDD, 0x66, 0xFE], "ld h,(ix-$02)"),
        (&[0xFD, 0x36, 0x05, 0x99], "ld (iy+$05),$99"),
        (&[0x20, 0xFE], "jr nz,$0100"),
        (&[0x08], "ex af,af'"),
        (&[0x96], "sub (hl)"),
        (&[0xED, 0x7B, 0x00, 0x20], "ld sp,($2000)"),
        (&[0xED, 0xB0], "ldir"),
        (&[0xDD, 0xCB, 0x01, 0x7E], "bit 7,(ix+$01)"),
        (&[0xC3, 0x00], "db $c3"),
        (&[0xDD, 0x65], "ld ixh,ixl"),
        (&[0xFD, 0xCB, 0x10, 0x00], "rlc (iy+$10),b"),
        (&[0xED, 0x71], "out (c),0"),
    ];
    for (bytes, text) in cases {
        assert_eq!(Z80Isa.text(0x100, bytes, &|at| (at == 0x4000).then(|| "Ym".into())), text);
    }
}

/// The registers of `Z80Isa`, but for R, which every instruction changes.
type Registers = [u16; 12];

/// Runs the instruction at address 0, and returns the registers after it and its PC.
fn execute(registers: Registers, memory: &mut Memory) -> (Registers, u16) {
    use Register::*;
    const HALVES: [(Register, Register); 4] = [(A, F), (B, C), (D, E), (H, L)];
    const WHOLE: [Register; 8] = [Af2, Bc2, De2, Hl2, Ix, Iy, Sp, I];
    let mut z80 = Z80::default();
    for ((high, low), value) in HALVES.into_iter().zip(registers) {
        z80.set(high, value >> 8);
        z80.set(low, value);
    }
    WHOLE.into_iter().zip(&registers[4..]).for_each(|(register, &value)| z80.set(register, value));
    (memory.reads, memory.writes) = Default::default();
    z80.step(memory);
    (std::array::from_fn(|id| z80.register(id as RegisterId)), z80.pc())
}

/// The bits of registers that `operands` are or are addressed by, and the bytes of memory that they are.
fn places<'a>(
    operands: impl Iterator<Item = &'a Operand>,
    registers: &Registers,
) -> (Registers, Registers, Vec<u16>) {
    let (mut bits, mut addressing, mut bytes) = ([0; 13], [0; 13], Vec::new());
    for operand in operands {
        match operand {
            Operand::Register(part) => bits[usize::from(part.id)] |= part.mask() as u16,
            Operand::Memory(memory) => {
                let (start, width) =
                    memory.resolve(|id: RegisterId| registers[usize::from(id)].into());
                bytes.extend((0..width).map(|offset| (start as u16).wrapping_add(offset.into())));
                memory
                    .address
                    .registers()
                    .for_each(|part| addressing[usize::from(part.id)] = 0xFFFF);
            }
            _ => {}
        }
    }
    (std::array::from_fn(|id| bits[id]), std::array::from_fn(|id| addressing[id]), bytes)
}

fn check_description(
    instruction: &Instruction,
    before: Registers,
    memory: &mut Memory,
    random: &mut fastrand::Rng,
) {
    let (after, pc) = execute(before, memory);
    let (written, addressing, stored) =
        places(instruction.effects.iter().map(|effect| &effect.target), &before);
    let (read, more_addressing, loaded) =
        places(instruction.effects.iter().flat_map(|effect| &effect.sources), &before);
    assert!((0..12).all(|id| (before[id] ^ after[id]) & !written[id] == 0), "{instruction:x?}");
    assert!(memory.writes.iter().all(|(at, _)| stored.contains(at)), "{instruction:x?}");
    assert!(
        instruction.mnemonic.starts_with("ret")
            || memory.reads.iter().all(|at| loaded.contains(at)),
        "{instruction:x?}"
    );
    match instruction.flow {
        Flow::Next => assert_eq!(u32::from(pc), instruction.end(), "{instruction:x?}"),
        Flow::Jump(Target::Direct(target)) => assert_eq!(u32::from(pc), target),
        Flow::Branch { target, .. } if instruction.mnemonic != "ret" => {
            assert!([target, instruction.end()].contains(&pc.into()))
        }
        // A conditional call is described as taken, which other flags would undo.
        Flow::Call(_) => return,
        _ => {}
    }
    let writes = memory.writes.clone();
    let shaken = std::array::from_fn(|id| {
        before[id] ^ random.u16(..) & !(read[id] | addressing[id] | more_addressing[id])
    });
    let (again, _) = execute(shaken, memory);
    assert!(
        (0..12).all(|id| (again[id] ^ after[id]) & written[id] == 0) && memory.writes == writes,
        "{instruction:x?}"
    );
}

// The reference is the interpreter, which the conformance cases vouch for and which shares no code with the decoder.
#[test]
fn descriptions_name_all_that_instructions_read_and_write() {
    let mut random = fastrand::Rng::with_seed(80);
    let mut memory = Memory::holding(&[]);
    random.fill(&mut memory.bytes);
    let prefixes: [&[u8]; 7] =
        [&[], &[0xCB], &[0xED], &[0xDD], &[0xFD], &[0xDD, 0xCB, 0x85], &[0xDD, 0xED]];
    for (prefix, opcode) in
        prefixes.into_iter().flat_map(|prefix| (0..=255).map(move |opcode| (prefix, opcode)))
    {
        for _ in 0..8 {
            random.fill(&mut memory.bytes[..8]);
            memory.bytes[..=prefix.len()].copy_from_slice(&[prefix, &[opcode]].concat());
            let mut registers = std::array::from_fn(|_| random.u16(..));
            registers[11] &= 0xFF;
            check_description(
                &Z80Isa.describe(0, &memory.bytes[..8]),
                registers,
                &mut memory,
                &mut random,
            );
        }
    }
}
