//! A small machine with all that can interrupt generated code: devices with wait states, watches,
//! traps, interrupts, clean pages, and ROM that can be hidden.

use sameframe_m68000::{ADDRESS_MASK, AddressError, Bus, Clock, Transfer};
use sameframe_machine::{AccessKind, CallFrame, CallStack, FrameKind, Ram};

use crate::{Bank, FIRST_RAM_MIRROR, Host, RAM_BYTES};

pub const ROM_BYTES: usize = 0x1_0000;
/// A write here hides the upper half of the ROM, or shows it again.
pub const MAPPER: u32 = 0xA1_3000;

pub struct Board {
    pub ram: Ram,
    pub rom: Ram,
    pub rom_end: u32,
    pub call_stack: CallStack,
    pub traps: Vec<u32>,
    pub watches_reads: bool,
    pub level: u8,
    pub open_bus: u16,
    /// A digest of every access to a device or a watched byte, and of when it came.
    pub log: u64,
    /// Instructions that reach `fetch` are interpreted.
    pub fetches: u64,
}

impl Board {
    pub fn new(rom: &[u8], ram: &[u8]) -> Self {
        let filled = |size, bytes: &[u8]| {
            let mut memory = Ram::new(size);
            memory.unwatched_mut(0..bytes.len()).copy_from_slice(bytes);
            memory
        };
        Self {
            ram: filled(RAM_BYTES, ram),
            rom: filled(ROM_BYTES, rom),
            rom_end: ROM_BYTES as u32,
            call_stack: CallStack::default(),
            traps: Vec::new(),
            watches_reads: false,
            level: 0,
            open_bus: 0,
            log: 0,
            fetches: 0,
        }
    }

    fn note(&mut self, clock: &Clock, address: u32, value: u16) {
        let all = clock.now << 40 ^ u64::from(address) << 16 ^ u64::from(value);
        self.log = (self.log.rotate_left(7) ^ all).wrapping_mul(0x100_0000_01B3);
    }

    fn locate(&self, address: u32) -> Option<(&Ram, usize)> {
        match address {
            FIRST_RAM_MIRROR.. => Some((&self.ram, address as usize % RAM_BYTES)),
            _ => (address < self.rom_end).then_some((&self.rom, address as usize)),
        }
    }

    #[inline(never)]
    fn read<const N: usize>(&mut self, clock: &mut Clock, address: u32, is_data: bool) -> u16 {
        let Some((memory, offset)) = self.locate(address) else {
            self.note(clock, address, self.open_bus);
            clock.now += u64::from(address % 7);
            return self.open_bus ^ clock.now as u16;
        };
        let value =
            memory.read::<N>(offset).iter().fold(0, |all, &byte| all << 8 | u16::from(byte));
        if is_data && memory.is_watched::<N>(AccessKind::Read, offset) {
            self.note(clock, address, value);
            clock.end_slice();
        }
        value
    }

    #[inline(never)]
    fn write<const N: usize>(&mut self, clock: &mut Clock, address: u32, bytes: [u8; N]) {
        if address == MAPPER {
            self.rom_end ^= 3 * ROM_BYTES as u32 / 2;
        }
        if address < FIRST_RAM_MIRROR {
            self.note(clock, address, bytes[N - 1].into());
            clock.now += u64::from(address % 5);
        } else if self.ram.write(address as usize % RAM_BYTES, bytes).is_some() {
            self.note(clock, address, bytes[0].into());
            clock.end_slice();
        }
    }
}

impl Bus for Board {
    fn fetch(&mut self, clock: &mut Clock, address: u32) -> u16 {
        self.fetches += 1;
        self.open_bus = self.read::<2>(clock, address, false);
        self.open_bus
    }

    fn read_byte(&mut self, clock: &mut Clock, address: u32) -> u8 {
        self.read::<1>(clock, address, true) as u8
    }

    fn read_word(&mut self, clock: &mut Clock, address: u32) -> u16 {
        self.read::<2>(clock, address, true)
    }

    fn write_byte(&mut self, clock: &mut Clock, address: u32, value: u8) {
        self.write(clock, address, [value]);
    }

    fn write_word(&mut self, clock: &mut Clock, address: u32, value: u16) {
        self.write(clock, address, value.to_be_bytes());
    }

    fn interrupt_level(&self) -> u8 {
        self.level
    }

    fn acknowledge_interrupt(&mut self, _: &mut Clock, _: u8) {
        self.level = 0;
    }

    fn stops_at(&self, pc: u32) -> bool {
        self.traps.contains(&(pc & ADDRESS_MASK))
    }

    fn transferred(&mut self, _: &mut Clock, transfer: Transfer) {
        let frame = |site, entry, return_to, sp: u32, kind| CallFrame {
            site,
            entry,
            return_to,
            stack_pointer: sp.wrapping_add(4),
            kind,
        };
        match transfer {
            Transfer::Call { from, to, returns_to, sp } => {
                self.call_stack.enter(frame(from, to, returns_to, sp, FrameKind::Call));
            }
            Transfer::Exception { from, to, returns_to, sp, .. } => {
                self.call_stack.enter(frame(from, to, returns_to, sp, FrameKind::Exception));
            }
            Transfer::Return { to, sp, .. } => self.call_stack.leave(to, sp.wrapping_add(4)),
            Transfer::ReturnFromException { .. } => self.call_stack.leave_exception(),
        }
    }

    fn address_error(&mut self, clock: &mut Clock, error: AddressError) {
        self.note(clock, error.address, error.pc as u16);
    }
}

// SAFETY: the memories are only ever changed in place.
#[allow(unsafe_code)]
unsafe impl Host for Board {
    fn memory(&mut self, bank: Bank) -> &mut Ram {
        if bank == Bank::Ram { &mut self.ram } else { &mut self.rom }
    }

    fn rom_end(&self) -> u32 {
        self.rom_end
    }

    fn watches_reads(&self) -> bool {
        self.watches_reads
    }

    fn fetched(&mut self, word: u16) {
        self.open_bus = word;
    }

    fn call_stack(&self) -> &CallStack {
        &self.call_stack
    }
}
