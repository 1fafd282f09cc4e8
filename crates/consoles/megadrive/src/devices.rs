//! The 68000's memory map, one bus cycle at a time (Sega's manual; Charles MacDonald's hardware notes).
//!
//! An access that would hang a console is reported as a notice, and the game goes on.

use sameframe_m68000::{BUS_CYCLE, Clock};
use sameframe_machine::NoticeKind::{NotModelled, Unmapped};
use sameframe_machine::{AccessKind, Address, Device, Ram, Source};

use crate::board::{Board, FIRST_RAM_MIRROR};
use crate::clock::{Master, master, moment};
use crate::vdp::ControlEffect;

/// Cycles from the write that enables a pending interrupt until the 68000 sees it: enough for one
/// more instruction to begin, which Sesame Street Counting Cafe needs.
const INTERRUPT_ENABLE_DELAY: u64 = 9;

/// The 68000 finishes its write and one prefetch before it gives up the bus for a transfer.
const BEFORE_TRANSFER: u64 = 8;

const FIRST_PAD: Address = 0xA1_0003;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    Byte,
    Word,
}

impl Size {
    /// What the 68000 takes from a word on the bus.
    #[inline]
    fn select(self, address: Address, word: u16) -> u16 {
        match self {
            Self::Word => word,
            Self::Byte if address & 1 == 0 => word >> 8,
            Self::Byte => word & 0xFF,
        }
    }

    /// The addresses written, each with its byte of `word`.
    #[inline]
    fn lanes(self, address: Address, word: u16) -> impl Iterator<Item = (Address, u8)> {
        (address..).zip(word.to_be_bytes()).take(if self == Self::Word { 2 } else { 1 })
    }
}

fn word_at(memory: &Ram, offset: usize) -> u16 {
    u16::from_be_bytes(memory.read(offset & !1))
}

/// The caller has already asked whether the address is watched.
pub(crate) fn store(memory: &mut Ram, offset: usize, byte: u8) {
    let _old_if_watched = memory.write(offset, [byte]);
}

#[inline]
fn is_vdp(address: Address) -> bool {
    address & 0xE7_00E0 == 0xC0_0000
}

/// Stretches a bus cycle until `time`, by when half of it has already run.
fn wait_until(clock: &mut Clock, time: Master) {
    clock.now = clock.now.max(moment(time).saturating_sub(BUS_CYCLE / 2));
}

impl Board {
    #[inline]
    pub fn read_cycle(&mut self, clock: &mut Clock, address: Address, size: Size) -> u16 {
        let word = match address {
            FIRST_RAM_MIRROR.. => word_at(&self.ram, usize::from(address as u16)),
            _ if is_vdp(address) => self.read_vdp(clock, address, size),
            ..0xA0_0000 => self.read_cartridge(address),
            _ => self.read_chips(clock, address),
        };
        size.select(address, word)
    }

    /// A byte is on both halves of `word`, as the 68000 puts it.
    #[inline]
    pub fn write_cycle(&mut self, clock: &mut Clock, address: Address, word: u16, size: Size) {
        match address {
            _ if is_vdp(address) => self.write_vdp(clock, address, word),
            FIRST_RAM_MIRROR.. => size
                .lanes(address, word)
                .for_each(|(at, byte)| store(&mut self.ram, usize::from(at as u16), byte)),
            ..0xA0_0000 => {
                size.lanes(address, word).for_each(|(at, byte)| self.write_cartridge(at, byte))
            }
            _ => self.write_chips(clock, address, word, size),
        }
    }

    #[inline]
    pub fn read_cartridge(&mut self, address: Address) -> u16 {
        let cartridge = &self.cartridge;
        match (cartridge.sram_offset(address), cartridge.rom_offset(address)) {
            (Some(offset), _) => word_at(&cartridge.sram, offset),
            (None, Some(offset)) => word_at(&cartridge.rom, offset),
            // Games look for a Mega-CD's signature here, which is no mistake.
            (None, None) if address & !0xFF == 0x40_0100 => self.state.open_bus,
            (None, None) => self.unmapped(address, "a read where nothing answers"),
        }
    }

    fn write_cartridge(&mut self, address: Address, byte: u8) {
        let Some(offset) = self.cartridge.sram_offset(address) else {
            let is_rom = self.cartridge.rom_offset(address).is_some();
            return self.note(
                Unmapped,
                address,
                if is_rom { "a write to ROM" } else { "a write where nothing answers" },
            );
        };
        if self.cartridge.wiring.sram_is_guessed {
            self.note(NotModelled, address, "the header declares no save memory, so battery RAM was assumed; a serial EEPROM is not modelled");
        }
        if self.cartridge.keeps_write(address) {
            store(&mut self.cartridge.sram, offset, byte);
        }
    }

    fn unmapped(&mut self, address: Address, what: &'static str) -> u16 {
        match address >> 8 {
            0xA120 => self.note(NotModelled, address, "the Mega-CD is not modelled"),
            0xA150..=0xA153 => {
                self.note(NotModelled, address, "the 32X and the SVP chip are not modelled")
            }
            _ => self.note(Unmapped, address, what),
        }
        self.state.open_bus
    }

    fn read_chips(&mut self, clock: &mut Clock, address: Address) -> u16 {
        self.steady_until = 0;
        let now = master(clock.now);
        match address >> 8 {
            0xA000..=0xA0FF => self
                .z80_area(clock, address)
                .map_or(self.state.open_bus, |at| u16::from(self.read_z80_area(at, now)) * 0x0101),
            0xA100 if address & 0xE0 == 0 => {
                if address | 1 == FIRST_PAD {
                    self.log_device(Device::Pad, FIRST_PAD, &[]);
                }
                u16::from(self.state.io.read(address, now)) * 0x0101
            }
            0xA111 => self.state.open_bus & !0x0100 | u16::from(!self.state.sound.lends_bus()) << 8,
            0xA110 | 0xA112 | 0xA113 | 0xA130 | 0xA140 | 0xA141 => self.state.open_bus,
            _ => self.unmapped(address, "a read where nothing answers"),
        }
    }

    fn write_chips(&mut self, clock: &mut Clock, address: Address, word: u16, size: Size) {
        let now = master(clock.now);
        let [high, low] = word.to_be_bytes();
        let drives_low_byte = size == Size::Word || address & 1 == 1;
        match address >> 8 {
            0xA000..=0xA0FF => {
                if let Some(at) = self.z80_area(clock, address) {
                    self.write_z80_area(at, high, now);
                }
            }
            0xA100 if address & 0xE0 == 0 && drives_low_byte => {
                self.state.io.write(address, low, now)
            }
            0xA111 if address & 1 == 0 => self.request_z80_bus(high & 1 != 0, now),
            0xA112 if address & 1 == 0 => self.hold_z80_in_reset(high & 1 == 0, now),
            0xA130 if drives_low_byte => {
                // The Z80 may be reading the cartridge.
                self.run_z80(now);
                if let Some(what) = self.cartridge.write_register(address as u8, word) {
                    self.note(NotModelled, address, what);
                }
            }
            0xA140 => {
                if let Some(register) = &mut self.state.tmss {
                    size.lanes(address, word)
                        .for_each(|(at, byte)| register[at as usize % 4] = byte);
                }
            }
            0xA100 | 0xA110..=0xA113 | 0xA130 | 0xA141 => {}
            _ => _ = self.unmapped(address, "a write where nothing answers"),
        }
    }

    /// The Z80's address for one of the 68000's, if the 68000 can reach it now.
    fn z80_area(&mut self, clock: &mut Clock, address: Address) -> Option<u16> {
        clock.now += 1;
        if !self.state.sound.lends_bus() {
            self.note(Unmapped, address, "an access to the Z80's area without holding its bus");
            return None;
        }
        Some(address as u16 & 0x7FFF)
    }

    fn check_tmss(&mut self, clock: &mut Clock) {
        if self.state.tmss.is_some_and(|register| register != *b"SEGA") {
            (self.state.locked_up, self.steady_until) = (true, 0);
            clock.end_slice();
        }
    }

    fn read_vdp(&mut self, clock: &mut Clock, address: Address, size: Size) -> u16 {
        self.check_tmss(clock);
        let now = master(clock.now);
        let (word, steady_until) = match address & 0x1C {
            0x00 => match self.vdp.read_data(now) {
                Some((word, ready)) => {
                    wait_until(clock, ready);
                    (word, 0)
                }
                None => (
                    self.unmapped(
                        address,
                        "a read of the VDP's data port with no read command set",
                    ),
                    0,
                ),
            },
            0x04 => {
                let (status, steady_until) = self.vdp.read_status(now);
                self.read_status = true;
                (self.state.open_bus & 0xFC00 | status, steady_until)
            }
            0x08 | 0x0C => {
                let (counter, line_end) = self.vdp.state.counter(now);
                (counter, if size == Size::Byte && address & 1 == 0 { line_end } else { 0 })
            }
            0x10 | 0x14 => (self.unmapped(address, "a read of the PSG"), 0),
            _ => (self.state.open_bus, 0),
        };
        self.steady_until = self.steady_until.min(steady_until);
        word
    }

    #[inline]
    fn write_vdp(&mut self, clock: &mut Clock, address: Address, word: u16) {
        self.check_tmss(clock);
        let now = master(clock.now);
        match address & 0x1C {
            0x00 => wait_until(clock, self.vdp.write_data(now, word)),
            0x04 => self.write_vdp_control(clock, address, word),
            // Nothing of the PSG can be read back.
            0x10 | 0x14 => self.log_device(Device::Psg, address | 1, &[(word & 0xFF).into()]),
            0x08 | 0x0C => self.note(Unmapped, address, "a write to the HV counter"),
            0x1C if word != 0 => {
                self.note(NotModelled, address, "the VDP's debug register is not modelled")
            }
            _ => {}
        }
    }

    #[inline]
    fn write_vdp_control(&mut self, clock: &mut Clock, address: Address, word: u16) {
        if let Some(register) = self.vdp.register_written_by(word) {
            self.log_device(Device::Vdp, address | 1, &[register, word as u8].map(i32::from));
        }
        match self.vdp.write_control(master(clock.now), word) {
            ControlEffect::None => {}
            ControlEffect::Reschedule => self.reschedule(clock, address),
            ControlEffect::Transfer => self.transfer(clock),
        }
    }

    fn reschedule(&mut self, clock: &mut Clock, address: Address) {
        let level = self.vdp.state.interrupt_level();
        self.state.interrupt_level = self.state.interrupt_level.min(level);
        self.state.next_event = self.state.next_event.min(clock.now + INTERRUPT_ENABLE_DELAY);
        clock.end_slice();
        if self.vdp.state.shows_mode_4() {
            self.note(
                NotModelled,
                address,
                "the VDP's mode 4 (Master System graphics) is not modelled",
            );
        }
    }

    /// Feeds the VDP the words that it asks for, and holds the 68000 meanwhile.
    fn transfer(&mut self, clock: &mut Clock) {
        let (mut address, words) = self.vdp.transfer_source();
        let mut bytes = std::mem::take(&mut self.transfer_buffer);
        bytes.clear();
        while bytes.len() < words * 2 {
            let length = (words * 2 - bytes.len()).min(0x1_0000 - usize::from(address as u16));
            self.read_for_transfer(address, length, &mut bytes);
            // The source wraps within 128 KiB.
            address = address & !0x1_FFFF | (address + length as Address) & 0x1_FFFF;
        }
        let freed = moment(self.vdp.transfer(master(clock.now + BEFORE_TRANSFER), &bytes));
        clock.now = clock.now.max(freed - BEFORE_TRANSFER);
        self.transfer_buffer = bytes;
    }

    /// Appends `length` bytes, all within one 64 KiB page.
    fn read_for_transfer(&mut self, start: Address, length: usize, bytes: &mut Vec<u8>) {
        let end = start + length as Address;
        let flat = match start {
            FIRST_RAM_MIRROR.. => Some((&self.ram, usize::from(start as u16))),
            _ => (end <= self.cartridge.flat_end).then_some((&self.cartridge.rom, start as usize)),
        };
        if let Some((memory, offset)) = flat
            && !memory.is_range_watched(AccessKind::Read, offset..offset + length)
        {
            return bytes.extend_from_slice(&memory.bytes()[offset..offset + length]);
        }
        if (0xA0_0000..FIRST_RAM_MIRROR).contains(&start) {
            let word = self.unmapped(start, "a DMA from an address that is not memory");
            return bytes.extend(word.to_be_bytes().iter().cycle().take(length));
        }
        for address in (start..end).step_by(2) {
            let word = self.read_cycle(&mut Clock::default(), address, Size::Word).to_be_bytes();
            if self.has_watches {
                self.report_read(address, &word, Source::Dma("VDP"));
            }
            bytes.extend(word);
        }
    }
}
