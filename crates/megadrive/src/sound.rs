//! The Z80's side of the console: its memory map, its bank window, and catching it up.
//!
//! The Z80 runs behind the 68000. What it writes to the 68000's RAM therefore shows a few lines
//! late, and the cycles that it takes from the 68000's bus are charged together at its next turn.
//! Wait states are Kabuto's averages.

use sameframe_m68000::Clock;
use sameframe_machine::NoticeKind::Unmapped;
use sameframe_machine::{AccessKind, Address, Source};
use sameframe_z80::{Bus, Z80};
use serde::{Deserialize, Serialize};

use crate::board::{Board, FIRST_RAM_MIRROR};
use crate::clock::{LINE, Master, Z80_CYCLE, moment};
use crate::devices::{Size, store};
use crate::watches::access;
use crate::ym2612::Ym2612;

/// Where the 68000 sees the Z80's memory.
pub(crate) const AREA: Address = 0xA0_0000;
pub(crate) const RAM_SIZE: usize = 0x2000;
/// RAM and its one mirror end here.
const RAM_END: u16 = 0x4000;
const SOURCE: Source = Source::Coprocessor("Z80");

/// What one access to the 68000's bus costs each CPU, in its own cycles.
const Z80_WAIT: u64 = 3;
const M68000_WAIT: u64 = 11;
/// The VDP holds the Z80's interrupt line for about a line.
const INTERRUPT_LENGTH: u64 = LINE / Z80_CYCLE;

/// The longest wait loop that is looked for, in instructions, and the cycles between looks.
const LONGEST_LAP: usize = 32;
const LOOK_INTERVAL: u64 = 2000;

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

    /// Whether a state from a file is one that running could have led to at `now`.
    pub fn is_sound(&self, now: Master) -> bool {
        self.now.abs_diff(now / Z80_CYCLE) < 1000 * INTERRUPT_LENGTH && self.cycles_taken < 1 << 32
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
            RAM_END..0x6000 => {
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
            RAM_END..0x6000 => sound.ym2612.write(address, value, now),
            0x6000..0x6100 => sound.bank = sound.bank >> 1 | u16::from(value & 1) << 8,
            _ => {}
        }
    }

    /// Runs the Z80's instructions that begin before `until`.
    pub fn run_z80(&mut self, until: Master) {
        let end = until.div_ceil(Z80_CYCLE);
        let Sound { z80, now, bus_requested, in_reset, .. } = self.state.sound;
        if bus_requested || in_reset || now >= end {
            self.state.sound.now = now.max(end);
            return;
        }
        self.vdp.advance(until);
        let raised = self.vdp.state.last_vertical.map(|time| time.div_ceil(Z80_CYCLE));
        let (raised, lowered) = raised.map_or((0, 0), |at| (at, at + INTERRUPT_LENGTH));
        let (mut z80, mut bus) = (z80, Z80Bus { board: self, now, delay_limit: 0, pc: 0 });
        bus.run(&mut z80, raised.min(end));
        while bus.now < lowered.min(end) {
            if z80.accepts_interrupt() {
                bus.pc = z80.pc();
                bus.now += u64::from(z80.interrupt(&mut bus));
            } else {
                bus.run_plainly(&mut z80, bus.now + 1);
            }
        }
        bus.run(&mut z80, end);
        (self.state.sound.now, self.state.sound.z80) = (bus.now, z80);
        self.steady_until = 0;
    }
}

struct Z80Bus<'a> {
    board: &'a mut Board,
    /// When the running instruction began, plus its wait states so far.
    now: u64,
    /// Rounds of a delay loop that end by this time may be run at once.
    delay_limit: u64,
    pc: u16,
}

impl Z80Bus<'_> {
    /// Runs to `end` with no interrupt, skipping laps of wait loops.
    fn run(&mut self, z80: &mut Z80, end: u64) {
        if !self.board.fast_paths {
            return self.run_plainly(z80, end);
        }
        while self.now < end {
            self.delay_limit = end;
            self.skip_laps(z80, end);
            self.run_plainly(z80, end.min(self.now + LOOK_INTERVAL));
        }
        self.delay_limit = 0;
    }

    #[inline(never)]
    fn run_plainly(&mut self, z80: &mut Z80, end: u64) {
        while self.now < end {
            self.pc = z80.pc();
            let cycles = z80.step(self);
            self.now += u64::from(cycles);
        }
    }

    /// If the Z80 comes back to its present state having changed nothing, it will keep doing so
    /// for as long as what it read stays the same.
    fn skip_laps(&mut self, z80: &mut Z80, end: u64) {
        let (first, began) = (*z80, self.now);
        self.board.steady_until = Master::MAX;
        for _ in 0..LONGEST_LAP {
            self.run_plainly(z80, self.now + 1);
            let limit = end.min(self.board.steady_until / Z80_CYCLE);
            if self.now >= limit {
                return;
            }
            if z80.pc() == first.pc() && z80.same_but_for_refresh(&first) {
                let laps = (limit - self.now) / (self.now - began);
                z80.repeat_refresh(&first, laps);
                self.now += laps * (self.now - began);
                return;
            }
        }
    }

    /// The 68000's address behind one of the Z80's, if it is on the 68000's bus.
    #[inline]
    fn take_68000_bus(&mut self, address: u16) -> Option<Address> {
        let sound = &mut self.board.state.sound;
        let far = match address {
            0x8000.. => Address::from(sound.bank & 0x1FF) << 15 | Address::from(address & 0x7FFF),
            0x7F00.. => 0xC0_0000 | Address::from(address & 0xFF),
            _ => return None,
        };
        sound.cycles_taken += M68000_WAIT;
        self.now += Z80_WAIT;
        self.board.steady_until = 0;
        Some(far)
    }

    /// Runs `access`, and blames the Z80 for whatever the board has to report of it.
    #[inline]
    fn blamed<T>(&mut self, access: impl FnOnce(&mut Board, Master) -> T) -> T {
        let (accesses, oddities) = (self.board.accesses.len(), self.board.oddities.len());
        let result = access(self.board, self.now * Z80_CYCLE);
        if self.board.collect_vdp_accesses() || self.board.has_news() {
            let pc = AREA + Address::from(self.pc);
            self.board.accesses[accesses..]
                .iter_mut()
                .for_each(|access| (access.pc, access.source) = (pc, SOURCE));
            self.board.oddities[oddities..].iter_mut().for_each(|oddity| oddity.z80_pc = Some(pc));
        }
        result
    }

    #[inline(never)]
    fn read_slowly(&mut self, address: u16, is_data: bool) -> u8 {
        let far = self.take_68000_bus(address);
        self.blamed(|board, now| {
            let value = match far {
                None => board.read_z80_area(address, now),
                Some(far) if far < board.cartridge.flat_end => {
                    board.cartridge.rom.bytes()[far as usize]
                }
                // The Z80 can write work RAM, but cannot read it.
                Some(FIRST_RAM_MIRROR..) => return 0xFF,
                Some(far) => board
                    .reach_from_z80(far, now, |board, clock| {
                        board.read_cycle(clock, far, Size::Byte) as u8
                    })
                    .unwrap_or(0xFF),
            };
            if is_data && board.has_watches {
                board.report_read(far.unwrap_or(AREA + Address::from(address)), &[value], SOURCE);
            }
            value
        })
    }

    #[inline(never)]
    fn write_slowly(&mut self, address: u16, value: u8) {
        let far = self.take_68000_bus(address);
        self.blamed(|board, now| {
            let seen_at = far.unwrap_or(AREA + Address::from(address));
            let old = board.before_write::<1>(seen_at);
            match far {
                None => board.write_z80_area(address, value, now),
                Some(far) => {
                    _ = board.reach_from_z80(far, now, |board, clock| {
                        board.write_cycle(clock, far, u16::from(value) * 0x0101, Size::Byte)
                    })
                }
            }
            if let Some(old) = old {
                board.report_write(seen_at, old, [value], SOURCE);
            }
        });
    }

    #[cold]
    fn report_ram_write(&mut self, offset: usize, old: [u8; 1], new: u8) {
        self.blamed(|board, _| {
            board.accesses.push(access(
                AccessKind::Write,
                AREA + offset as Address,
                &old,
                &[new],
                SOURCE,
            ))
        });
    }
}

impl Board {
    /// Runs a bus cycle for the Z80, unless it is one that would need the Z80 to let go of its own bus.
    fn reach_from_z80<T>(
        &mut self,
        far: Address,
        now: Master,
        cycle: impl FnOnce(&mut Self, &mut Clock) -> T,
    ) -> Option<T> {
        if matches!(far >> 8, 0xA000..=0xA0FF | 0xA111 | 0xA112) {
            self.note(Unmapped, far, "the Z80 reached for its own area through its bank window");
            return None;
        }
        let mut clock = Clock::default();
        clock.now = moment(now);
        // The bus cycle may ask for the Z80 to be caught up, which it is.
        let caught_up_to = std::mem::replace(&mut self.state.sound.now, u64::MAX);
        let result = cycle(self, &mut clock);
        self.state.sound.now = caught_up_to;
        Some(result)
    }
}

impl Bus for Z80Bus<'_> {
    #[inline(always)]
    fn fetch(&mut self, address: u16) -> u8 {
        if address < RAM_END {
            self.board.z80_ram.bytes()[usize::from(address) % RAM_SIZE]
        } else {
            self.read_slowly(address, false)
        }
    }

    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        let (ram, offset) = (&self.board.z80_ram, usize::from(address) % RAM_SIZE);
        if address < RAM_END && !ram.is_watched::<1>(AccessKind::Read, offset) {
            ram.bytes()[offset]
        } else {
            self.read_slowly(address, true)
        }
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        let offset = usize::from(address) % RAM_SIZE;
        self.board.steady_until = 0;
        if address >= RAM_END {
            self.write_slowly(address, value);
        } else if let Some(old) = self.board.z80_ram.write(offset, [value]) {
            self.report_ram_write(offset, old, value);
        }
    }

    /// Nothing is wired to the ports.
    fn input(&mut self, _port: u16) -> u8 {
        0xFF
    }

    fn output(&mut self, _port: u16, _value: u8) {}

    #[inline(always)]
    fn spare_cycles(&self) -> u64 {
        if self.pc < RAM_END - 1 { self.delay_limit.saturating_sub(self.now) } else { 0 }
    }

    fn refresh_was_used(&mut self) {
        self.board.steady_until = 0;
    }
}
