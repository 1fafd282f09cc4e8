//! The 68000's side of the bus: quick paths to ROM and work RAM, and one slow path to all else.

use std::hint::cold_path;

pub(crate) use sameframe_m68000::ADDRESS_MASK;
use sameframe_m68000::{AddressError, BUS_CYCLE, Bus, Clock, Transfer, WordOrder};
use sameframe_m68000_recompiler::{Bank, Host};
use sameframe_machine::{
    AccessKind, Address, CallFrame, CallStack, FrameKind, NoticeKind, PAGE_SIZE, Ram, Source,
};

use crate::board::{Board, FIRST_RAM_MIRROR, WORK_RAM};
use crate::clock::master;
use crate::devices::Size;
use crate::watches::{access, big_endian};

/// Where a function started by a tool returns to. Nothing answers there on a console.
pub(crate) const RETURN_SENTINEL: Address = 0xBF_FFF0;
const NOP: u16 = 0x4E71;

impl Board {
    #[inline(always)]
    fn read<const N: usize>(&mut self, clock: &mut Clock, address: Address) -> u32 {
        let (memory, offset) = if address >= FIRST_RAM_MIRROR {
            (&self.ram, usize::from(address as u16))
        } else if address < self.cartridge.flat_end {
            (&self.cartridge.rom, address as usize)
        } else {
            cold_path();
            return self.read_slowly::<N>(clock, address);
        };
        if crosses_page::<N>(offset) || memory.is_watched::<N>(AccessKind::Read, offset) {
            cold_path();
            return self.read_slowly::<N>(clock, address);
        }
        clock.now += if N == 4 { BUS_CYCLE } else { 0 };
        let mut bytes = [0; 4];
        bytes[4 - N..].copy_from_slice(&memory.read::<N>(offset));
        u32::from_be_bytes(bytes)
    }

    #[inline(always)]
    fn write<const N: usize>(
        &mut self,
        clock: &mut Clock,
        address: Address,
        bytes: [u8; N],
        order: WordOrder,
    ) {
        let offset = usize::from(address as u16);
        self.steady_until = 0;
        if address < FIRST_RAM_MIRROR || crosses_page::<N>(offset) {
            cold_path();
            return self.write_slowly(clock, address, bytes, order);
        }
        clock.now += if N == 4 { BUS_CYCLE } else { 0 };
        if let Some(old) = self.ram.write(offset, bytes) {
            cold_path();
            self.report_ram_write(clock, offset, old, bytes);
        }
    }

    #[inline(never)]
    fn report_ram_write<const N: usize>(
        &mut self,
        clock: &mut Clock,
        offset: usize,
        old: [u8; N],
        new: [u8; N],
    ) {
        self.accesses.push(access(
            AccessKind::Write,
            WORK_RAM + offset as Address,
            &old,
            &new,
            Source::Cpu,
        ));
        clock.end_slice();
    }

    #[inline(never)]
    fn read_slowly<const N: usize>(&mut self, clock: &mut Clock, address: Address) -> u32 {
        let mut value = u32::from(self.cpu_read_cycle(
            clock,
            address,
            if N == 1 { Size::Byte } else { Size::Word },
        ));
        if N == 4 {
            clock.now += BUS_CYCLE;
            value = value << 16
                | u32::from(self.cpu_read_cycle(clock, (address + 2) & ADDRESS_MASK, Size::Word));
        }
        if self.has_watches {
            self.report_read(address, &value.to_be_bytes()[4 - N..], Source::Cpu);
        }
        self.end_slice_on_news(clock);
        value
    }

    #[inline(never)]
    fn write_slowly<const N: usize>(
        &mut self,
        clock: &mut Clock,
        address: Address,
        bytes: [u8; N],
        order: WordOrder,
    ) {
        let (value, old) = (big_endian(&bytes) as u32, self.before_write::<N>(address));
        if N == 4 {
            let mut halves =
                [(address, (value >> 16) as u16), ((address + 2) & ADDRESS_MASK, value as u16)];
            if order == WordOrder::LowFirst {
                halves.reverse();
            }
            self.cpu_write_cycle(clock, halves[0].0, halves[0].1, Size::Word);
            clock.now += BUS_CYCLE;
            self.cpu_write_cycle(clock, halves[1].0, halves[1].1, Size::Word);
        } else if N == 2 {
            self.cpu_write_cycle(clock, address, value as u16, Size::Word);
        } else {
            self.cpu_write_cycle(clock, address, value as u16 * 0x0101, Size::Byte);
        }
        if let Some(old) = old {
            self.report_write(address, old, bytes, Source::Cpu);
        }
        self.end_slice_on_news(clock);
    }

    #[inline(never)]
    fn fetch_slowly(&mut self, clock: &mut Clock, address: Address) -> u16 {
        if address >= FIRST_RAM_MIRROR {
            return u16::from_be_bytes(self.ram.read(usize::from(address as u16)));
        }
        if address & !2 == RETURN_SENTINEL {
            self.steady_until = 0;
            clock.end_slice();
            return NOP;
        }
        let word = self.cpu_read_cycle(clock, address, Size::Word);
        self.end_slice_on_news(clock);
        word
    }

    #[inline(always)]
    fn cpu_read_cycle(&mut self, clock: &mut Clock, address: Address, size: Size) -> u16 {
        self.on_device_clock(clock, |board, clock| board.read_cycle(clock, address, size))
    }

    #[inline(always)]
    fn cpu_write_cycle(&mut self, clock: &mut Clock, address: Address, word: u16, size: Size) {
        self.on_device_clock(clock, |board, clock| board.write_cycle(clock, address, word, size));
    }

    /// Runs a bus cycle with `clock` showing the devices' time.
    #[inline(always)]
    fn on_device_clock<T>(
        &mut self,
        clock: &mut Clock,
        cycle: impl FnOnce(&mut Self, &mut Clock) -> T,
    ) -> T {
        let now = clock.now;
        let start = self.state.pace.device_time(now);
        clock.now = start;
        let result = cycle(self, clock);
        // Only waiting for a device can bring an event due during a loan.
        if self.state.pace.is_lending(now) && clock.now != start {
            self.steady_until = 0;
            clock.end_slice();
        }
        clock.now = self.state.pace.wait_until(now, clock.now);
        result
    }

    #[inline(always)]
    fn end_slice_on_news(&mut self, clock: &mut Clock) {
        if self.collect_vdp_accesses() || self.has_news() {
            clock.end_slice();
        }
    }

    /// Blames the exception, not an instruction, for the frame that was stacked and the vector read.
    #[cold]
    fn blame_exception(&mut self, vector: u8, from: Address, sp: Address) {
        let (frame, frame_size) = (self.canonical(sp), if vector < 4 { 14 } else { 6 });
        for access in self.accesses.iter_mut().filter(|access| access.source == Source::Cpu) {
            let (start, length) = if access.kind == AccessKind::Write {
                (frame, frame_size)
            } else {
                (u32::from(vector) * 4, 4)
            };
            if access.overlaps(start, length) {
                (access.source, access.pc) = (Source::Exception, from);
            }
        }
    }

    fn enter_exception(&mut self, clock: &mut Clock, vector: u8, frame: CallFrame) {
        const ILLEGAL: u8 = 4;
        self.call_stack.enter(frame);
        if vector == ILLEGAL {
            self.note(
                NoticeKind::IllegalInstruction,
                frame.site,
                "the 68000 met an illegal instruction",
            );
            clock.end_slice();
        }
    }
}

#[inline(always)]
fn crosses_page<const N: usize>(offset: usize) -> bool {
    N == 4 && offset % PAGE_SIZE == PAGE_SIZE - 2
}

impl Bus for Board {
    #[inline(always)]
    fn fetch(&mut self, clock: &mut Clock, address: u32) -> u16 {
        let word = if address < self.cartridge.flat_end {
            u16::from_be_bytes(self.cartridge.rom.read(address as usize))
        } else {
            cold_path();
            self.fetch_slowly(clock, address)
        };
        self.state.open_bus = word;
        word
    }

    #[inline(always)]
    fn read_byte(&mut self, clock: &mut Clock, address: u32) -> u8 {
        self.read::<1>(clock, address) as u8
    }

    #[inline(always)]
    fn read_word(&mut self, clock: &mut Clock, address: u32) -> u16 {
        self.read::<2>(clock, address) as u16
    }

    #[inline(always)]
    fn read_long(&mut self, clock: &mut Clock, address: u32) -> u32 {
        self.read::<4>(clock, address)
    }

    #[inline(always)]
    fn write_byte(&mut self, clock: &mut Clock, address: u32, value: u8) {
        self.write(clock, address, [value], WordOrder::HighFirst);
    }

    #[inline(always)]
    fn write_word(&mut self, clock: &mut Clock, address: u32, value: u16) {
        self.write(clock, address, value.to_be_bytes(), WordOrder::HighFirst);
    }

    #[inline(always)]
    fn write_long(&mut self, clock: &mut Clock, address: u32, value: u32, order: WordOrder) {
        self.write(clock, address, value.to_be_bytes(), order);
    }

    /// The bus arbiter ignores this cycle. Gargoyles and Ex-Mutants rely on that.
    fn write_back_tas(&mut self, _clock: &mut Clock, _address: u32, _value: u8) {}

    #[inline(always)]
    fn interrupt_level(&self) -> u8 {
        self.state.interrupt_level
    }

    fn acknowledge_interrupt(&mut self, clock: &mut Clock, level: u8) {
        self.vdp.advance(master(self.state.pace.device_time(clock.now)));
        self.collect_vdp_accesses();
        self.vdp.state.acknowledge(level);
        self.state.interrupt_level = self.vdp.state.interrupt_level();
        // An autovectored acknowledge is a 6800-style cycle, in step with the E clock.
        clock.now += 6 + (10 - clock.now % 10) % 10;
    }

    /// The machine weeds out the few false alarms, so that handlers need make no call for this.
    #[inline(always)]
    fn stops_at(&self, pc: u32) -> bool {
        self.traps.may_contain(pc) && self.is_trap(pc)
    }

    #[inline(always)]
    fn transferred(&mut self, clock: &mut Clock, transfer: Transfer) {
        let frame =
            |from: Address, to: Address, returns_to: Address, stack_pointer, kind| CallFrame {
                site: from & ADDRESS_MASK,
                entry: to & ADDRESS_MASK,
                return_to: returns_to & ADDRESS_MASK,
                stack_pointer,
                kind,
            };
        match transfer {
            Transfer::Call { from, to, returns_to, sp } => self.call_stack.enter(frame(
                from,
                to,
                returns_to,
                sp.wrapping_add(4),
                FrameKind::Call,
            )),
            Transfer::Return { to, sp, .. } => {
                self.call_stack.leave(to & ADDRESS_MASK, sp.wrapping_add(4))
            }
            Transfer::Exception { vector, from, to, returns_to, sp } => {
                if !self.accesses.is_empty() {
                    self.blame_exception(vector, from & ADDRESS_MASK, sp);
                }
                self.enter_exception(
                    clock,
                    vector,
                    frame(from, to, returns_to, sp.wrapping_add(6), FrameKind::Exception),
                );
            }
            Transfer::ReturnFromException { .. } => self.call_stack.leave_exception(),
        }
    }

    fn address_error(&mut self, clock: &mut Clock, error: AddressError) {
        self.note(
            NoticeKind::AddressError,
            error.address & ADDRESS_MASK,
            "address error: a word or long word at an odd address",
        );
        clock.end_slice();
    }
}

// SAFETY: a board's memories are made with it, and only ever changed in place.
#[allow(unsafe_code)]
unsafe impl Host for Board {
    #[inline(always)]
    fn memory(&mut self, bank: Bank) -> &mut Ram {
        match bank {
            Bank::Ram => &mut self.ram,
            Bank::Rom => &mut self.cartridge.rom,
        }
    }

    #[inline(always)]
    fn rom_end(&self) -> u32 {
        self.cartridge.flat_end
    }

    #[inline(always)]
    fn watches_reads(&self) -> bool {
        self.has_read_watches
    }

    #[inline(always)]
    fn fetched(&mut self, word: u16) {
        self.state.open_bus = word;
    }

    #[inline(always)]
    fn call_stack(&self) -> &CallStack {
        &self.call_stack
    }
}
