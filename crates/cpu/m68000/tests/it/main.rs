//! What the vectors leave out: interrupts, tracing, STOP, reset, bus order and notifications.
//! Expected values are from the M68000 User's Manual, sections 6 and 8.

use std::sync::LazyLock;

use sameframe_m68000::*;
use sameframe_machine::isa::Isa;

const START: u32 = 0x400;
const STACK: u32 = 0x1000;
const NOP: u16 = 0x4E71;

static INTERPRETER: LazyLock<Interpreter<Board>> = LazyLock::new(Interpreter::new);

#[derive(Default)]
struct Board {
    words: Vec<u16>,
    level: u8,
    breakpoint: u32,
    /// Each bus cycle's start, kind (fetch, read or write) and address.
    cycles: Vec<(u64, char, u32)>,
    transfers: Vec<Transfer>,
    errors: Vec<AddressError>,
}

impl Board {
    fn cycle(&mut self, clock: &Clock, kind: char, address: u32) -> &mut u16 {
        self.cycles.push((clock.now, kind, address));
        &mut self.words[address as usize / 2]
    }
}

impl Bus for Board {
    fn fetch(&mut self, clock: &mut Clock, address: u32) -> u16 {
        *self.cycle(clock, 'f', address)
    }

    fn read_byte(&mut self, clock: &mut Clock, address: u32) -> u8 {
        self.cycle(clock, 'r', address).to_be_bytes()[address as usize % 2]
    }

    fn read_word(&mut self, clock: &mut Clock, address: u32) -> u16 {
        *self.cycle(clock, 'r', address)
    }

    fn write_byte(&mut self, clock: &mut Clock, address: u32, _: u8) {
        self.cycle(clock, 'w', address);
    }

    fn write_word(&mut self, clock: &mut Clock, address: u32, value: u16) {
        *self.cycle(clock, 'w', address) = value;
    }

    fn interrupt_level(&self) -> u8 {
        self.level
    }

    fn stops_at(&self, pc: u32) -> bool {
        pc == self.breakpoint
    }

    fn transferred(&mut self, _: &mut Clock, transfer: Transfer) {
        self.transfers.push(transfer);
    }

    fn address_error(&mut self, _: &mut Clock, error: AddressError) {
        self.errors.push(error);
    }
}

fn handler(vector: u32) -> u32 {
    0x800 + 0x10 * vector
}

/// A CPU just out of reset, at time 0, in memory full of NOPs with `program` at `START`.
fn boot(program: &[u16]) -> (Cpu, Board) {
    let mut board = Board { words: vec![NOP; 0x1000], ..Board::default() };
    for vector in 0..48 {
        let address = *[STACK, START].get(vector).unwrap_or(&handler(vector as u32));
        board.words[2 * vector..][..2].copy_from_slice(&[0, address as u16]);
    }
    board.words[START as usize / 2..][..program.len()].copy_from_slice(program);
    let mut cpu = Cpu::default();
    cpu.reset(&mut board);
    assert_eq!((cpu.clock.now, cpu.sr(), cpu.ssp(), cpu.pc()), (40, 0x2700, STACK, START));
    cpu.clock.now = 0;
    board.cycles.clear();
    (cpu, board)
}

#[test]
fn an_interrupt_waits_for_the_mask_and_takes_44_clocks() {
    let (mut cpu, mut board) = boot(&[NOP, 0x46FC, 0x2300]);
    board.level = 4;
    assert_eq!(INTERPRETER.run(&mut cpu, &mut board, 1000), Exit::SliceEnded);
    assert_eq!((cpu.pc(), cpu.clock.now), (START + 6, 20));
    assert_eq!(INTERPRETER.step(&mut cpu, &mut board), Step::Exception);
    assert_eq!((cpu.pc(), cpu.sr(), cpu.clock.now), (handler(28), 0x2400, 64));
    assert_eq!(board.words[STACK as usize / 2 - 3..][..3], [0x2300, 0, START as u16 + 6]);
}

#[test]
fn level_7_is_taken_once_each_time_it_is_raised() {
    let (mut cpu, mut board) = boot(&[]);
    let steps = [7, 7, 0, 7].map(|level| {
        board.level = level;
        INTERPRETER.step(&mut cpu, &mut board)
    });
    assert_eq!(steps, [Step::Exception, Step::Instruction, Step::Instruction, Step::Exception]);
}

#[test]
fn stop_sleeps_until_an_interrupt() {
    let (mut cpu, mut board) = boot(&[0x4E72, 0x2000]);
    while cpu.clock.now < 500 {
        INTERPRETER.run(&mut cpu, &mut board, 500);
    }
    assert_eq!((cpu.status(), cpu.clock.now, cpu.instructions), (Status::Stopped, 500, 1));
    board.level = 6;
    INTERPRETER.step(&mut cpu, &mut board);
    assert_eq!((cpu.status(), cpu.pc()), (Status::Running, handler(30)));
    assert_eq!(board.words[STACK as usize / 2 - 1], START as u16 + 4);
}

#[test]
fn tracing_begins_with_the_instruction_after_the_one_that_sets_it() {
    let (mut cpu, mut board) = boot(&[0x007C, 0x8000]);
    board.breakpoint = handler(9);
    while INTERPRETER.run(&mut cpu, &mut board, 1000) != Exit::Breakpoint {
        assert!(cpu.clock.now < 1000);
    }
    assert_eq!((cpu.clock.now, cpu.sr()), (20 + 4 + 34, 0x2700));
    assert_eq!(board.words[STACK as usize / 2 - 3..][..3], [0xA700, 0, START as u16 + 6]);
}

#[test]
fn a_write_to_the_next_instruction_comes_too_late_for_the_queue() {
    // move.w d0,(a0) over the moveq that follows it.
    let (mut cpu, mut board) = boot(&[0x3080, 0x7201]);
    (cpu.registers[0], cpu.registers[8]) = (0x7202, START + 2);
    INTERPRETER.run(&mut cpu, &mut board, 12);
    assert_eq!((cpu.registers[1], board.words[START as usize / 2 + 1]), (1, 0x7202));
}

#[test]
fn a_long_predecrement_move_writes_its_low_word_first() {
    let (mut cpu, mut board) = boot(&[0x2F00]);
    INTERPRETER.step(&mut cpu, &mut board);
    assert_eq!(board.cycles, [(0, 'f', START + 4), (4, 'w', STACK - 2), (8, 'w', STACK - 4)]);
}

#[test]
fn a_return_is_announced_with_the_stack_pointer_of_its_call() {
    let (mut cpu, mut board) = boot(&[0x6102, NOP, 0x4E75]);
    INTERPRETER.run(&mut cpu, &mut board, 34);
    let call = Transfer::Call { from: START, to: START + 4, returns_to: START + 2, sp: STACK - 4 };
    assert_eq!(
        board.transfers,
        [call, Transfer::Return { from: START + 4, to: START + 2, sp: STACK - 4 }]
    );
}

#[test]
fn an_odd_word_is_reported_and_a_second_one_halts() {
    let (mut cpu, mut board) = boot(&[0x3038, 0x0101]);
    let mut with_odd_stack = cpu;
    INTERPRETER.step(&mut cpu, &mut board);
    assert_eq!(board.errors, [AddressError { pc: START, address: 0x101, purpose: Purpose::Read }]);
    assert_eq!((cpu.pc(), cpu.ssp()), (handler(3), STACK - 14));
    with_odd_stack.set_ssp(STACK - 1);
    INTERPRETER.step(&mut with_odd_stack, &mut board);
    assert_eq!(with_odd_stack.status(), Status::Halted);
}

#[test]
fn disassembly_uses_dollar_hex_and_names() {
    let name = |address| (address == 0xFF_FE10).then(|| "Zone".to_string());
    let text = |bytes: &[u8]| M68000.text(0x200, bytes, &name);
    assert_eq!(text(&[0x11, 0x78, 0xFE, 0x10, 0xFF, 0xF0]), "move.b (Zone).w,-$10(a0)");
    assert_eq!(text(&[0x48, 0xE7, 0xE1, 0x82]), "movem.l d0-d2/d7/a0/a6,-(sp)");
    assert_eq!(text(&[0x4E, 0xFB, 0x10, 0x02]), "jmp $204(pc,d1.w)");
    assert_eq!(text(&[0x4E, 0xB9, 0x00]), "dc.w $4EB9");
}
