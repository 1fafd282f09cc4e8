//! A small machine, with all that can disturb generated code: ports, watches, traps, interrupts.

use sameframe_machine::{AccessKind, CallFrame, CallStack, FrameKind, Ram};
use sameframe_mips::r3000::{Bus, Cop0, Cpu, Exception, InstructionCache, Transfer, cache, timing};

use crate::{Bank, Host, RAM_BYTES, Recompiler, SCRATCHPAD, SCRATCHPAD_BYTES};

pub const CODE: u32 = 0x8001_0000;
pub const DATA: u32 = 0x8002_0000;
/// Reads as the clock over 2^14. A write stalls the processor, and may end the burst.
pub const CLOCK_PORT: u32 = 0x1f80_1100;
/// Each read gives a new value.
pub const QUEUE_PORT: u32 = 0x1f80_1104;

pub struct Board {
    clock: u64,
    deadline: u64,
    pub ram: Ram,
    pub scratchpad: Ram,
    rom: Ram,
    pub cache: InstructionCache,
    call_stack: CallStack,
    /// The clock and address of every watched access, queue read, port write and exception.
    log: Vec<(u64, u32)>,
    /// How many instructions the stepper ran.
    pub stepped: u64,
}

impl Board {
    fn note(&mut self, address: u32) {
        self.log.push((self.clock, address));
    }

    fn stop_if_watched(&mut self, kind: AccessKind, address: u32, size: u32) {
        if let Some((bank, offset)) = Self::locate(address)
            && self.memory(bank).is_range_watched(kind, offset..offset + size as usize)
        {
            self.note(address);
            self.deadline = 0;
        }
    }

    fn peek(&self, address: u32, size: u32) -> Option<u32> {
        let (bank, offset) = Self::locate(address)?;
        let bytes = &[&self.ram, &self.scratchpad, &self.rom][bank as usize].bytes()
            [offset..offset + size as usize];
        Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }

    pub fn poke(&mut self, address: u32, words: &[u32]) {
        let (bank, offset) = Self::locate(address).unwrap();
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.memory(bank).unwatched_mut(offset..offset + bytes.len()).copy_from_slice(&bytes);
    }
}

impl Bus for Board {
    fn fetch(&mut self, address: u32) -> Option<u32> {
        self.stepped += 1;
        if cache::is_cached(address) && self.cache.peek(address).is_none() {
            self.cache.fill(address, self.ram.bytes(), &mut self.clock);
        }
        self.cache.peek(address).or_else(|| self.peek_code(address))
    }

    fn peek_code(&self, address: u32) -> Option<u32> {
        Self::locate(address).filter(|place| place.0 != Bank::Scratchpad)?;
        self.peek(address, 4)
    }

    fn load(&mut self, address: u32, size: u32) -> Option<u32> {
        self.stop_if_watched(AccessKind::Read, address, size);
        let value = match address {
            CLOCK_PORT => (self.clock >> 14) as u32,
            QUEUE_PORT => {
                self.note(address);
                self.log.len() as u32
            }
            _ => self.peek(address, size)?,
        };
        Some(value & u32::MAX >> (32 - 8 * size))
    }

    fn store(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        self.stop_if_watched(AccessKind::Write, address, size);
        if address == CLOCK_PORT {
            self.note(value);
            self.clock += u64::from(value & 7);
            self.deadline = self.deadline.min(self.clock + u64::from(value >> 3 & 63));
            return Some(());
        }
        let (bank, offset) = Self::locate(address)?;
        for (offset, byte) in (offset..).zip(&value.to_le_bytes()[..size as usize]) {
            _ = self.memory(bank).write(offset, [*byte]);
        }
        Some(())
    }

    fn spend(&mut self, cycles: u32) {
        self.clock += u64::from(cycles);
    }

    fn clock(&self) -> u64 {
        self.clock
    }

    fn store_isolated(&mut self, address: u32) {
        self.cache.invalidate(address);
    }

    fn wait_states(&self, address: u32, size: u32) -> u32 {
        match Self::locate(address) {
            Some((Bank::Ram, _)) => timing::RAM_WAIT,
            Some((Bank::Scratchpad, _)) => 0,
            Some((Bank::Rom, _)) => timing::ROM_WAIT_PER_BYTE * size,
            None => 2,
        }
    }

    fn called(&mut self, Transfer { from, to, sp }: Transfer) {
        let kind = FrameKind::Call;
        self.call_stack.enter(CallFrame {
            site: from,
            entry: to,
            return_to: from.wrapping_add(8),
            stack_pointer: sp,
            kind,
        });
    }

    fn returned(&mut self, transfer: Transfer) {
        self.call_stack.leave(transfer.to, transfer.sp);
    }

    fn entered_exception(&mut self, _: Exception, transfer: Transfer) {
        self.note(transfer.from);
    }
}

// SAFETY: each bank is a field that is set only when the board is made.
#[allow(unsafe_code)]
unsafe impl Host for Board {
    fn set_clock(&mut self, clock: u64) {
        self.clock = clock;
    }

    fn deadline(&self) -> u64 {
        self.deadline
    }

    fn locate(address: u32) -> Option<(Bank, usize)> {
        let offset = address as usize;
        match address {
            ..0x80_0000 | 0x8000_0000..0x8080_0000 | 0xa000_0000..0xa080_0000 => {
                Some((Bank::Ram, offset % RAM_BYTES))
            }
            SCRATCHPAD..0x1f80_0400 => Some((Bank::Scratchpad, offset % SCRATCHPAD_BYTES)),
            0xbfc0_0000..0xbfc0_0400 => Some((Bank::Rom, offset % 0x400)),
            _ => None,
        }
    }

    fn memory(&mut self, bank: Bank) -> &mut Ram {
        match bank {
            Bank::Ram => &mut self.ram,
            Bank::Scratchpad => &mut self.scratchpad,
            Bank::Rom => &mut self.rom,
        }
    }

    fn cache(&mut self) -> &mut InstructionCache {
        &mut self.cache
    }

    fn port_stable_until(&self, address: u32) -> Option<u64> {
        (address == CLOCK_PORT).then_some((self.clock | 0x3fff) + 1)
    }

    fn watches_reads(&self) -> bool {
        self.ram.is_range_watched(AccessKind::Read, 0x2_0000..0x2_0400)
            || self.scratchpad.is_range_watched(AccessKind::Read, 0..SCRATCHPAD_BYTES)
    }

    fn call_stack(&mut self) -> &mut CallStack {
        &mut self.call_stack
    }
}

/// The same program on two machines: the stepper's, then the recompiler's.
pub struct Pair {
    pub machines: [(Cpu, Board); 2],
    recompiler: Recompiler<Board>,
    traps: Vec<u32>,
}

impl Pair {
    pub fn new(program: &[u32]) -> Self {
        let machine = || {
            let [ram, scratchpad, rom] = [RAM_BYTES, SCRATCHPAD_BYTES, 0x400].map(Ram::new);
            let (cache, call_stack, log) = Default::default();
            let mut board = Board {
                clock: 0,
                deadline: 0,
                ram,
                scratchpad,
                rom,
                cache,
                call_stack,
                log,
                stepped: 0,
            };
            board.poke(CODE, program);
            // The handler, in ROM, goes on after the instruction: mfc0 k0, epc; nop; addiu k0, k0, 4; jr k0; rfe
            board.poke(0xbfc0_0180, &[0x401a_7000, 0, 0x275a_0004, 0x0340_0008, 0x4200_0010]);
            let mut cpu = Cpu { pc: CODE, ..Cpu::default() };
            cpu.cop0.sr |= Cop0::GTE_ENABLED;
            (cpu, board)
        };
        Self {
            machines: [machine(), machine()],
            recompiler: Recompiler::default(),
            traps: Vec::new(),
        }
    }

    pub fn both(&mut self, change: impl Fn(&mut Cpu, &mut Board)) {
        self.machines.iter_mut().for_each(|(cpu, board)| change(cpu, board));
    }

    pub fn skipped(&self) -> u64 {
        self.recompiler.skipped_cycles()
    }

    pub fn set_traps(&mut self, traps: Vec<u32>) {
        traps.iter().for_each(|&address| self.recompiler.forget(address));
        self.traps = traps;
    }

    /// Runs one burst on each, and requires the same outcome.
    pub fn burst(&mut self, cycles: u64) {
        self.both(|_, board| board.deadline = board.clock + cycles);
        let is_trap = |pc| self.traps.iter().any(|&at| Board::locate(at) == Board::locate(pc));
        let [(cpu, board), (fast_cpu, fast_board)] = &mut self.machines;
        let start = cpu.pc;
        loop {
            cpu.step(board);
            if board.clock >= board.deadline || is_trap(cpu.pc) {
                break;
            }
        }
        self.recompiler.run(fast_cpu, fast_board, is_trap);
        let [plain, fast] = self.machines.each_mut().map(|(cpu, board)| {
            (board.clock, std::mem::take(&mut board.log), &*cpu, &board.call_stack)
        });
        assert!(plain == fast, "from {start:#x}:\n{plain:x?}\n{fast:x?}");
        assert!(self.machines[0].1.cache == self.machines[1].1.cache, "from {start:#x}");
    }

    /// Requires the same memory, and gives the share of instructions that the recompiler stepped.
    pub fn finish(self) -> f64 {
        let [(_, plain), (_, fast)] = self.machines;
        assert!(
            plain.ram.bytes() == fast.ram.bytes()
                && plain.scratchpad.bytes() == fast.scratchpad.bytes()
        );
        fast.stepped as f64 / plain.stepped as f64
    }
}
