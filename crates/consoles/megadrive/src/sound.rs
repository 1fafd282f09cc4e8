//! The sound side of the console: the Z80's memory map, its bank register, and who has its bus.

mod counting;
mod fast_paths;
mod wait_loop;
mod ym2612;
mod z80_bus;

use sameframe_machine::Address;
use sameframe_z80::Z80;
use serde::{Deserialize, Serialize};

use crate::board::Board;
use crate::clock::{LINE, Master, Z80_CYCLE};
use crate::devices::store;
pub(crate) use fast_paths::Z80FastPaths;
use ym2612::Ym2612;

/// Where the 68000 sees the Z80's memory.
pub(crate) const AREA: Address = 0xA0_0000;
pub(crate) const RAM_SIZE: usize = 0x2000;
/// RAM and its one mirror end here.
const RAM_END: u16 = 0x4000;
const YM2612: std::ops::Range<u16> = 0x4000..0x6000;
const WINDOW: u16 = 0x8000;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sound {
    z80: Z80,
    /// Z80 cycles since power-on.
    now: u64,
    bus_requested: bool,
    in_reset: bool,
    /// Bits 15 to 23 of the address that the window shows.
    bank: u16,
    ym2612: Ym2612,
    /// Cycles taken from the 68000 and not yet charged to it.
    pub cycles_taken: u64,
}

impl Default for Sound {
    fn default() -> Self {
        let mut z80 = Z80::default();
        z80.reset();
        Self {
            z80,
            now: 0,
            bus_requested: false,
            in_reset: true,
            bank: 0,
            ym2612: Ym2612::default(),
            cycles_taken: 0,
        }
    }
}

impl Sound {
    pub fn lends_bus(&self) -> bool {
        self.bus_requested && !self.in_reset
    }

    fn through_window(&self, address: u16) -> Address {
        Address::from(self.bank & 0x1FF) << 15 | Address::from(address % WINDOW)
    }

    /// Whether a state from a file is one that running could have led to at `now`.
    pub fn is_valid(&self, now: Master) -> bool {
        self.now.abs_diff(now / Z80_CYCLE) < 1000 * LINE / Z80_CYCLE && self.cycles_taken < 1 << 32
    }
}

impl Board {
    pub fn request_z80_bus(&mut self, requested: bool, now: Master) {
        self.run_z80(now);
        self.state.sound.bus_requested = requested;
    }

    /// The YM2612 shares the reset line.
    pub fn hold_z80_in_reset(&mut self, held: bool, now: Master) {
        self.run_z80(now);
        let sound = &mut self.state.sound;
        sound.in_reset = held;
        if held {
            sound.z80.reset();
            sound.ym2612 = Ym2612::default();
        }
    }

    /// Reads below `$8000` of the Z80's map, for either CPU. The VDP's ports are not included.
    #[inline]
    pub fn read_z80_area(&mut self, address: u16, now: Master) -> u8 {
        match address {
            ..RAM_END => self.z80_ram.bytes()[usize::from(address) % RAM_SIZE],
            _ if YM2612.contains(&address) => {
                let (status, steady_until) = self.state.sound.ym2612.status(now);
                self.steady_until = self.steady_until.min(steady_until);
                status
            }
            _ => 0xFF,
        }
    }

    #[inline]
    pub fn write_z80_area(&mut self, address: u16, value: u8, now: Master) {
        let sound = &mut self.state.sound;
        match address {
            ..RAM_END => store(&mut self.z80_ram, usize::from(address) % RAM_SIZE, value),
            _ if YM2612.contains(&address) => {
                if let Some(register) = sound.ym2612.write(address, value, now) {
                    self.log_ym2612(AREA + Address::from(address), register, value);
                }
            }
            0x6000..0x6100 => sound.bank = sound.bank >> 1 | u16::from(value & 1) << 8,
            _ => {}
        }
    }
}
