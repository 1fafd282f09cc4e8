//! Catching the Z80 up, and the bus as it sees it.
//!
//! The Z80 runs behind the 68000. What it writes to the 68000's RAM therefore shows a few lines
//! late, and the cycles that it takes from the 68000's bus are charged together at its next turn.
//! Wait states are Kabuto's averages.

use std::hint::cold_path;

use sameframe_m68000::Clock;
use sameframe_machine::NoticeKind::Unmapped;
use sameframe_machine::{AccessKind, Address, Devices, Source};
use sameframe_z80::{Bus, Register, Z80};

use super::wait_loop::STACK_SPAN;
use super::{AREA, RAM_END, Sound, WINDOW, YM2612, Z80FastPaths};
use crate::board::{Board, FIRST_RAM_MIRROR};
use crate::clock::{LINE, Master, Z80_CYCLE, moment};
use crate::devices::Size;
use crate::watches::access;

const VDP: u16 = 0x7F00;
const SOURCE: Source = Source::Coprocessor("Z80");

/// What one access to the 68000's bus costs each CPU, in its own cycles.
pub(super) const Z80_WAIT: u64 = 3;
pub(super) const M68000_WAIT: u64 = 11;
/// The VDP holds the Z80's interrupt line for about a line.
const INTERRUPT_LENGTH: u64 = LINE / Z80_CYCLE;

impl Board {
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
        let (mut z80, mut bus) = (
            z80,
            Z80Bus { board: self, now, delay_limit: 0, pc: 0, stack: 0, stores: 0, last_store: 0 },
        );
        let mut fast_paths =
            bus.board.fast_paths.then(|| bus.board.z80_fast_paths.take().unwrap_or_default());
        bus.run(&mut z80, raised.min(end), fast_paths.as_deref_mut());
        while bus.now < lowered.min(end) {
            if z80.accepts_interrupt() {
                bus.pc = z80.pc();
                bus.now += u64::from(z80.interrupt(&mut bus));
            } else if let Some(fast_paths) = &mut fast_paths
                && z80.get(Register::Iff1) == 0
            {
                fast_paths.recompiler.run_while_disabled(&mut z80, &mut bus, lowered.min(end));
            } else {
                bus.run_plainly(&mut z80, bus.now + 1);
            }
        }
        bus.run(&mut z80, end, fast_paths.as_deref_mut());
        if fast_paths.is_some() {
            bus.board.z80_fast_paths = fast_paths;
        }
        (self.state.sound.now, self.state.sound.z80) = (bus.now, z80);
        self.steady_until = 0;
    }
}

pub(super) struct Z80Bus<'a> {
    pub board: &'a mut Board,
    /// When the running instruction began, plus its wait states so far.
    pub now: u64,
    /// Rounds of a delay loop that end by this time may be run at once.
    delay_limit: u64,
    pub pc: u16,
    /// For wait loops: the start of the stack's bytes, and the stores to RAM outside them.
    pub stack: usize,
    pub stores: u64,
    pub last_store: usize,
}

impl Z80Bus<'_> {
    /// Runs to `end` with no interrupt.
    #[inline]
    fn run(&mut self, z80: &mut Z80, end: u64, fast_paths: Option<&mut Z80FastPaths>) {
        match fast_paths {
            _ if self.now >= end => {}
            None => self.run_plainly(z80, end),
            Some(fast_paths) => {
                self.delay_limit = end;
                fast_paths.run(self, z80, end);
                self.delay_limit = 0;
            }
        }
    }

    /// Whether an access to a port may have to be reported.
    #[inline]
    pub fn is_observed(&self) -> bool {
        !self.board.device_watches.is_empty() || self.board.log.devices != Devices::NONE
    }

    #[inline(never)]
    pub fn run_plainly(&mut self, z80: &mut Z80, end: u64) {
        if self.now < end {
            self.pc = z80.pc();
            z80.run(self, |bus, cycles, pc| {
                (bus.now, bus.pc) = (bus.now + u64::from(cycles), pc);
                bus.now < end
            });
        }
    }

    /// The 68000's address behind one of the Z80's, if it is on the 68000's bus.
    #[inline]
    fn take_68000_bus(&mut self, address: u16) -> Option<Address> {
        let sound = &mut self.board.state.sound;
        let far = match address {
            WINDOW.. => sound.through_window(address),
            VDP.. => 0xC0_0000 | Address::from(address & 0xFF),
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
        let events = self.board.log.events.len();
        let result = access(self.board, self.now * Z80_CYCLE);
        if self.board.collect_vdp_accesses() || self.board.has_news() {
            let pc = AREA + Address::from(self.pc);
            self.board.accesses[accesses..]
                .iter_mut()
                .for_each(|access| (access.pc, access.source) = (pc, SOURCE));
            for event in &mut self.board.log.events[events..] {
                (event.sender.pc, event.sender.source) = (pc, SOURCE);
            }
            self.board.oddities[oddities..].iter_mut().for_each(|oddity| oddity.z80_pc = Some(pc));
        }
        result
    }

    /// Takes the reads that sample players make all the time past the general path.
    #[inline(never)]
    fn read_device(&mut self, address: u16) -> u8 {
        if YM2612.contains(&address) && self.board.device_watches.is_empty() {
            return self.board.read_z80_area(address, self.now * Z80_CYCLE);
        }
        let far = self.board.state.sound.through_window(address);
        let rom = &self.board.cartridge.rom;
        if address >= WINDOW
            && far < self.board.cartridge.flat_end
            && !rom.is_watched::<1>(AccessKind::Read, far as usize)
        {
            let value = rom.bytes()[far as usize];
            self.take_68000_bus(address);
            return value;
        }
        self.read_slowly(address, true)
    }

    #[inline(never)]
    fn write_device(&mut self, address: u16, value: u8) {
        self.board.steady_until = 0;
        if (RAM_END..VDP).contains(&address) && !self.is_observed() {
            self.board.write_z80_area(address, value, self.now * Z80_CYCLE);
        } else {
            self.write_slowly(address, value);
        }
    }

    #[inline(never)]
    fn read_slowly(&mut self, address: u16, is_data: bool) -> u8 {
        let far = self.take_68000_bus(address);
        self.blamed(|board, now| {
            let value = match far {
                None => board.read_z80_area(address, now),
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
        self.board.steady_until = 0;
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
        match self.board.z80_ram.bytes().get(usize::from(address)) {
            Some(&byte) => byte,
            None => {
                cold_path();
                self.read_slowly(address, false)
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, address: u16) -> u8 {
        let (ram, offset) = (&self.board.z80_ram, usize::from(address));
        match ram.bytes().get(offset) {
            Some(&byte) if !ram.is_watched::<1>(AccessKind::Read, offset) => byte,
            _ => self.read_device(address),
        }
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8) {
        let offset = usize::from(address);
        if offset.wrapping_sub(self.stack) >= STACK_SPAN {
            (self.stores, self.last_store) = (self.stores + 1, offset);
        }
        if offset >= self.board.z80_ram.bytes().len() {
            self.write_device(address, value);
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
