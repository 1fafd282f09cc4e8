//! Everything around the 68000, and the schedule that keeps it in step.

pub(crate) use sameframe_m68000_recompiler::{FIRST_RAM_MIRROR, RAM_BYTES as WORK_RAM_SIZE};
use sameframe_machine::{
    Access, Address, CallStack, DeviceLog, Moment, NoticeKind, Pace, Ram, TrapSet, Watch,
};
use serde::{Deserialize, Serialize};

use crate::cartridge::Cartridge;
use crate::clock::{LINE, Master, master, moment};
use crate::io::Io;
use crate::sound::{self, Sound, Z80FastPaths};
use crate::vdp::Vdp;
use crate::watches::RUNNING_PC;
use crate::{Options, Region};

pub(crate) const WORK_RAM: Address = 0xFF_0000;

/// Lines that the Z80 may lag by: fewer while it is taking cycles from the 68000's bus.
const Z80_LAG: u64 = 64;
const Z80_LAG_ON_BUS: u64 = 8;

/// The board's own share of the state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub io: Io,
    pub sound: Sound,
    /// The last word fetched, which is what an address that nothing drives reads as.
    pub open_bus: u16,
    /// On a console with TMSS, the register that must hold `SEGA`.
    pub tmss: Option<[u8; 4]>,
    /// The VDP was used while locked, by the instruction that has just run.
    pub locked_up: bool,
    pub interrupt_level: u8,
    /// After the step in which the devices' clock reaches this, [`Board::service`] runs.
    pub next_event: Moment,
    next_z80_turn: Master,
    #[serde(default, skip_serializing_if = "Pace::is_default")]
    pub pace: Pace,
}

/// A notice that still lacks the instruction to blame.
pub(crate) struct Oddity {
    pub kind: NoticeKind,
    pub address: Address,
    /// The Z80's instruction, if it was not the 68000's.
    pub z80_pc: Option<Address>,
    pub what: &'static str,
}

pub(crate) struct Board {
    pub state: State,
    pub ram: Ram,
    pub z80_ram: Ram,
    pub cartridge: Cartridge,
    pub vdp: Vdp,
    pub call_stack: CallStack,

    pub traps: TrapSet,
    /// Watches on addresses that are not memory.
    pub device_watches: Vec<Watch>,
    pub has_watches: bool,
    pub has_read_watches: bool,
    pub fast_paths: bool,
    pub accesses: Vec<Access>,
    pub log: DeviceLog,
    pub oddities: Vec<Oddity>,
    /// Set before a trial lap of a loop. Each access brings it down to the time until which
    /// repeating that access would give the same value and change nothing.
    pub steady_until: Master,
    /// The VDP's status was read in the trial lap.
    pub read_status: bool,
    pub z80_fast_paths: Option<Box<Z80FastPaths>>,
    pub transfer_buffer: Vec<u8>,
}

impl Board {
    pub fn new(cartridge: Cartridge, region: Region, options: &Options) -> Self {
        let state = State {
            io: Io::new(region, options.controllers, options.tmss),
            sound: Sound::default(),
            open_bus: 0,
            tmss: options.tmss.then_some([0; 4]),
            locked_up: false,
            interrupt_level: 0,
            next_event: 0,
            next_z80_turn: 0,
            pace: Pace::default(),
        };
        Self::assemble(
            state,
            Ram::new(WORK_RAM_SIZE),
            Ram::new(sound::RAM_SIZE),
            cartridge,
            Vdp::new(region == Region::Europe),
        )
    }

    pub fn fork(&mut self) -> Self {
        let fork = Self::assemble(
            self.state,
            self.ram.fork(),
            self.z80_ram.fork(),
            self.cartridge.fork(),
            self.vdp.fork(),
        );
        Self { call_stack: self.call_stack.clone(), fast_paths: self.fast_paths, ..fork }
    }

    fn assemble(state: State, ram: Ram, z80_ram: Ram, cartridge: Cartridge, vdp: Vdp) -> Self {
        Self {
            state,
            ram,
            z80_ram,
            cartridge,
            vdp,
            call_stack: CallStack::default(),
            traps: TrapSet::default(),
            device_watches: Vec::new(),
            has_watches: false,
            has_read_watches: false,
            fast_paths: true,
            accesses: Vec::new(),
            log: DeviceLog::default(),
            oddities: Vec::new(),
            steady_until: 0,
            read_status: false,
            z80_fast_paths: None,
            transfer_buffer: Vec::new(),
        }
    }

    /// Brings the devices up to `now` on their own clock, and returns the cycles that the 68000 has lost to the Z80.
    pub fn service(&mut self, now: Moment, cpu_is_on_bus: bool) -> u64 {
        let time = master(now);
        self.vdp.advance(time);
        let mut lost = 0;
        if time >= self.state.next_z80_turn {
            self.run_z80(time);
            lost = std::mem::take(&mut self.state.sound.cycles_taken);
            // With an interrupt every few lines, a large loss at once would spoil raster effects.
            let lag = if lost == 0 {
                Z80_LAG
            } else {
                Z80_LAG_ON_BUS.min(self.vdp.state.interrupt_spacing().unwrap_or(Z80_LAG))
            };
            self.state.next_z80_turn = time + lag * LINE;
        } else if self.vdp.state.vertical_due {
            // Tools sample at a blank, and expect the Z80's memory to be up to date there.
            self.run_z80(time);
        }
        self.collect_vdp_accesses();
        self.state.interrupt_level = self.vdp.state.interrupt_level();
        self.state.next_event = moment(self.vdp.state.next_event().min(self.state.next_z80_turn));
        if cpu_is_on_bus { lost } else { 0 }
    }

    /// Returns whether there were any.
    #[inline]
    pub fn collect_vdp_accesses(&mut self) -> bool {
        let any = !self.vdp.accesses.is_empty();
        if any {
            self.accesses.append(&mut self.vdp.accesses);
        }
        any
    }

    #[cold]
    pub fn note(&mut self, kind: NoticeKind, address: Address, what: &'static str) {
        self.steady_until = 0;
        self.oddities.push(Oddity { kind, address, z80_pc: None, what });
    }

    /// Whether the running slice must end, so that the machine can say which instruction did something.
    #[inline]
    pub fn has_news(&self) -> bool {
        !self.accesses.is_empty()
            || !self.log.events.is_empty()
            || !self.oddities.is_empty()
            || self.vdp.state.dma_pc == RUNNING_PC
    }
}
