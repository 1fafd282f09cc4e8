//! What a BIOS routine works with: its arguments, guest memory, and the ways it can end.
//!
//! The first bad address becomes the routine's fault. From then on reads give zero and writes do nothing,
//! so routines need not test each access, and loops over strings and lists come to an end.

use super::{Bios, Service};
use crate::board::Board;
use crate::memory::{RAM_BYTES, is_in_program};
use crate::registers::{A0, RA, SP, V0};
use sameframe_machine::{Fault, Source};
use sameframe_mips::r3000::Cpu;

/// What Sony's routines take, by where they run. An instruction in ROM takes 25 cycles, and psx-spx
/// counts four for each byte that `bzero` stores. The other figures are estimates.
struct Pace {
    call: u64,
    access: u64,
}

const IN_ROM: Pace = Pace { call: 150, access: 105 };
const IN_RAM: Pace = Pace { call: 20, access: 8 };
const CYCLES_PER_BLOCK_WORD: u64 = 6;
/// A routine that costs more than this lets interrupts in while its time passes.
const MAX_UNINTERRUPTED_CYCLES: u64 = 2000;

/// How a routine ends.
#[derive(Clone, Copy)]
pub enum Flow {
    /// Return this value to the caller.
    Return(u32),
    /// Go on from the registers as they stand. Left alone, they return to the caller with no value.
    Proceed,
    /// Run the same routine again after the next event, or at this cycle if that is sooner.
    Retry(u64),
}

impl Flow {
    pub const FAILED: Flow = Flow::Return(u32::MAX);
    pub const WAIT: Flow = Flow::Retry(u64::MAX);

    pub fn truth(value: bool) -> Flow {
        Flow::Return(u32::from(value))
    }
}

pub struct Kernel<'a> {
    pub cpu: &'a mut Cpu,
    pub board: &'a mut Board,
    pub state: &'a mut Bios,
    /// The routine that the program asked for.
    pub service: Service,
    pub fault: Option<Fault>,
    cycles: u64,
}

impl<'a> Kernel<'a> {
    pub fn new(
        service: Service,
        cpu: &'a mut Cpu,
        board: &'a mut Board,
        state: &'a mut Bios,
    ) -> Self {
        Kernel { cpu, board, state, service, fault: None, cycles: Self::pace(service).call }
    }

    fn pace(service: Service) -> Pace {
        if service.runs_from_rom() { IN_ROM } else { IN_RAM }
    }

    /// Lays what follows at the door of `service` and of the program's instruction that led to it.
    pub fn act_for(&mut self, service: Service) {
        let caller = self.cpu.regs[RA].wrapping_sub(8);
        let outer = self.board.call_stack.frames().iter().rev().map(|frame| frame.site);
        // The exception handler has no caller, and `ra` is the interrupted code's.
        let direct = (service != Service::EXCEPTION_HANDLER).then_some(caller);
        let site = direct.into_iter().chain(outer).find(|&site| is_in_program(site));
        (self.service, self.board.source, self.board.pc) =
            (service, Source::Bios(service.name()), site.unwrap_or(caller));
    }

    /// Carries out `flow` for the routine whose instruction is at `at`.
    pub fn conclude(mut self, flow: Flow, at: u32) -> Option<Fault> {
        match flow {
            Flow::Return(result)
                if self.fault.is_none() && self.cycles > MAX_UNINTERRUPTED_CYCLES =>
            {
                let cycles = std::mem::replace(&mut self.cycles, 0);
                self.return_later(cycles, result);
            }
            _ if self.fault.is_some() => {}
            Flow::Return(result) => self.cpu.regs[V0] = result,
            Flow::Proceed => {}
            Flow::Retry(until) => {
                self.cpu.pc = at;
                self.board.clock =
                    self.board.clock.max(until.min(self.board.chips.schedule.next()));
                return None;
            }
        }
        if self.fault.is_none() {
            self.board.clock += self.cycles.min(MAX_UNINTERRUPTED_CYCLES);
        }
        self.fault
    }

    /// Adds time that the routine's accesses do not account for.
    pub fn spend(&mut self, cycles: u64) {
        self.cycles += cycles;
    }

    /// Stops the machine. `problem` follows the routine's name.
    pub fn fail(&mut self, problem: impl std::fmt::Display) -> Flow {
        let (pc, service) = (self.board.pc, self.service);
        self.fault.get_or_insert_with(|| Fault {
            pc,
            address: None,
            message: format!("BIOS {service} {problem}"),
        });
        Flow::Proceed
    }

    fn fail_at(&mut self, address: u32) {
        if self.fault.is_none() {
            self.fail(format_args!("was given the bad address {address:#010x}"));
            self.fault.iter_mut().for_each(|fault| fault.address = Some(address));
        }
    }

    pub fn argument(&mut self, index: usize) -> u32 {
        match index {
            0..4 => self.cpu.regs[A0 + index],
            _ => self.word(self.cpu.regs[SP].wrapping_add(4 * index as u32)),
        }
    }

    pub fn arguments<const N: usize>(&mut self) -> [u32; N] {
        std::array::from_fn(|index| self.argument(index))
    }

    fn access<T: Default>(
        &mut self,
        address: u32,
        size: u32,
        act: impl FnOnce(&mut Board) -> Option<T>,
    ) -> T {
        self.cycles += Self::pace(self.service).access;
        let is_possible = self.fault.is_none() && address.is_multiple_of(size);
        is_possible.then(|| act(self.board)).flatten().unwrap_or_else(|| {
            self.fail_at(address);
            T::default()
        })
    }

    pub fn byte(&mut self, address: u32) -> u8 {
        self.access(address, 1, |board| board.read::<1>(address)) as u8
    }

    pub fn word(&mut self, address: u32) -> u32 {
        self.access(address, 4, |board| board.read::<4>(address))
    }

    pub fn set_byte(&mut self, address: u32, value: u8) {
        self.access(address, 1, |board| board.write::<1>(address, value.into()));
    }

    pub fn set_half(&mut self, address: u32, value: u16) {
        self.access(address, 2, |board| board.write::<2>(address, value.into()));
    }

    pub fn set_word(&mut self, address: u32, value: u32) {
        self.access(address, 4, |board| board.write::<4>(address, value));
    }

    /// The word at `offset` in the structure at `base`.
    pub fn field(&mut self, base: u32, offset: u32) -> u32 {
        self.word(base.wrapping_add(offset))
    }

    pub fn set_field(&mut self, base: u32, offset: u32, value: u32) {
        self.set_word(base.wrapping_add(offset), value);
    }

    pub fn update_word(&mut self, address: u32, change: impl FnOnce(u32) -> u32) {
        let value = change(self.word(address));
        self.set_word(address, value);
    }

    pub fn read_into(&mut self, address: u32, out: &mut [u8]) {
        self.cycles += CYCLES_PER_BLOCK_WORD * out.len().div_ceil(4) as u64;
        if let Err(unmapped) = self.board.read_block(address, out) {
            self.fail_at(unmapped.0);
        }
    }

    pub fn words<const N: usize>(&mut self, address: u32) -> [u32; N] {
        let mut words = [[0; 4]; N];
        self.read_into(address, words.as_flattened_mut());
        words.map(u32::from_le_bytes)
    }

    /// A length that some stretch of the address space could hold, or else zero and a fault.
    pub fn sane_length(&mut self, length: u32) -> usize {
        if length as usize <= 4 * RAM_BYTES {
            return length as usize;
        }
        self.fail(format_args!("was given the length {length:#x}, which is more than all of RAM"));
        0
    }

    pub fn bytes(&mut self, address: u32, length: u32) -> Vec<u8> {
        let mut bytes = vec![0; self.sane_length(length)];
        self.read_into(address, &mut bytes);
        bytes
    }

    pub fn set_bytes(&mut self, address: u32, bytes: &[u8]) {
        self.cycles += CYCLES_PER_BLOCK_WORD * bytes.len().div_ceil(4) as u64;
        if self.fault.is_none()
            && let Err(unmapped) = self.board.write_block(address, bytes)
        {
            self.fail_at(unmapped.0);
        }
    }

    pub fn set_words(&mut self, address: u32, words: &[u32]) {
        let mut buffer = [[0; 4]; 32];
        for (chunk, offset) in words.chunks(buffer.len()).zip((0..).step_by(size_of_val(&buffer))) {
            buffer.iter_mut().zip(chunk).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
            self.set_bytes(address.wrapping_add(offset), buffer[..chunk.len()].as_flattened());
        }
    }

    pub fn fill(&mut self, address: u32, length: u32, byte: u8) {
        let bytes = vec![byte; self.sane_length(length)];
        self.set_bytes(address, &bytes);
    }

    /// The bytes before the terminator, or the first `limit` of them.
    pub fn string_up_to(&mut self, address: u32, limit: u32) -> Vec<u8> {
        (0..limit)
            .map(|offset| self.byte(address.wrapping_add(offset)))
            .take_while(|&byte| byte != 0)
            .collect()
    }

    pub fn string(&mut self, address: u32) -> Vec<u8> {
        self.string_up_to(address, RAM_BYTES as u32)
    }

    pub fn set_string(&mut self, address: u32, text: &[u8]) {
        self.set_bytes(address, &[text, &[0]].concat());
    }

    /// Keeps text in one of the kernel's own buffers, cut to fit.
    pub fn keep_text(&mut self, buffer: u32, text: &[u8]) {
        self.set_string(buffer, &text[..text.len().min(super::layout::TEXT_BUFFER_BYTES - 1)]);
    }

    /// The addresses of the control blocks that an entry of the table of tables describes.
    pub fn blocks(&mut self, table: u32, size: u32) -> impl Iterator<Item = u32> + use<> {
        let [start, bytes] = self.words(table);
        // No table can outgrow the kernel's RAM, whatever a program has written over its size.
        (0..bytes.min(0x1_0000) / size).map(move |index| start.wrapping_add(index * size))
    }
}
