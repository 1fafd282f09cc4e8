//! The card service: commands that start at once and end in a later vertical blank, with events.
//!
//! It reaches the cards directly, not through the serial port, at the pace of Sony's kernel: one sector
//! every second frame.

use super::card_directory::Directory;
use super::card_files::Transfer;
use super::continuation::Then;
use super::{Flow, Kernel, events, pads};
use crate::card::{SECTOR_BYTES, SECTORS, formatted_sector};
use serde::{Deserialize, Serialize};

/// The events of single commands, and of the file system above them.
pub const HARDWARE: u32 = 0xF000_0011;
pub const SOFTWARE: u32 = 0xF400_0001;

pub const DONE: u16 = 0x4;
pub const TIMED_OUT: u16 = 0x100;
const NEW_CARD: u16 = 0x2000;
const ERROR: u16 = 0x8000;

const VBLANKS_PER_SECTOR: u32 = 2;
/// The header, 15 entries and the list of broken sectors.
const DIRECTORY_SECTORS: u32 = 36;
const WRITE_TEST_SECTOR: u16 = 63;

/// How long the caller of a routine that waits for these sectors is kept: until just after a blank,
/// so that it has a frame in which to see the event.
pub fn cycles_for(k: &Kernel, sectors: u32) -> u64 {
    let (now, beam) = (k.board.clock, k.board.gpu.beam());
    (0..sectors * VBLANKS_PER_SECTOR).fold(now, |time, _| beam.next_vblank(time)) - now
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Command {
    /// With `true`, the file system hears of the outcome.
    Info(bool),
    LoadDirectory,
    Read {
        sector: u16,
        address: u32,
    },
    Write {
        sector: u16,
        address: u32,
    },
    WriteTest,
    File(Transfer),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Job {
    command: Command,
    port: u32,
    vblanks_left: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cards {
    jobs: [Option<Job>; 2],
    /// The event that each slot's last command failed with.
    failures: [Option<u16>; 2],
    /// Between `StartCARD2` and `StopCARD2`.
    #[serde(default)]
    pub is_started: bool,
    pub last_port: u32,
    pub ignores_change: bool,
    pub formats_by_itself: bool,
    pub finds_deleted: bool,
}

impl Cards {
    pub fn is_busy(&self) -> bool {
        self.jobs.iter().any(Option::is_some)
    }
}

fn slot_of(port: u32) -> usize {
    port as usize >> 4 & 1
}

/// The slot of the card at a port. The low digit would pick one of a multitap's cards.
pub fn find_card(k: &Kernel, port: u32) -> Option<usize> {
    Some(slot_of(port)).filter(|&slot| port & 0xF == 0 && k.board.chips.sio.cards[slot].is_present)
}

/// Starts a command, unless the slot has one under way.
pub fn begin(k: &mut Kernel, port: u32, command: Command) -> bool {
    let sectors = match command {
        Command::Read { sector, .. } | Command::Write { sector, .. } if sector > SECTORS => {
            return false;
        }
        _ if k.state.cards.jobs[slot_of(port)].is_some() => return false,
        _ if find_card(k, port).is_none() => 1,
        Command::LoadDirectory if k.board.cards.is_formatted(slot_of(port)) => DIRECTORY_SECTORS,
        Command::File(transfer) => transfer.sectors().max(1),
        _ => 1,
    };
    if matches!(command, Command::Info(true) | Command::LoadDirectory | Command::File(_)) {
        forget_outcome(k, SOFTWARE);
    }
    forget_outcome(k, HARDWARE);
    k.state.cards.jobs[slot_of(port)] =
        Some(Job { command, port, vblanks_left: sectors * VBLANKS_PER_SECTOR });
    true
}

pub fn forget_outcome(k: &mut Kernel, class: u32) {
    if events::is_any_open(k, class) {
        for spec in [DONE, TIMED_OUT, NEW_CARD, ERROR] {
            events::undeliver(k, class, spec.into());
        }
    }
}

pub fn start_card(k: &mut Kernel) -> Flow {
    k.state.cards.is_started = true;
    pads::start_handler(k)
}

pub fn stop_card(k: &mut Kernel) -> Flow {
    k.state.cards.is_started = false;
    pads::stop(k)
}

/// A routine whose first argument is a port.
pub fn begin_at_port(k: &mut Kernel, command: Command) -> Flow {
    let port = k.argument(0);
    Flow::truth(begin(k, port, command))
}

/// `_card_read` and `_card_write`.
pub fn begin_on_sector(k: &mut Kernel, command: fn(u16, u32) -> Command) -> Flow {
    let [_, sector, address] = k.arguments();
    begin_at_port(k, command(sector.try_into().unwrap_or(u16::MAX), address))
}

/// Runs in each vertical blank, and ends at most one command.
pub fn serve(k: &mut Kernel) -> Flow {
    let jobs = &mut k.state.cards.jobs;
    jobs.iter_mut().flatten().for_each(|job| job.vblanks_left = job.vblanks_left.saturating_sub(1));
    let Some(job) = jobs.iter_mut().find_map(|job| job.take_if(|job| job.vblanks_left == 0)) else {
        return Flow::Proceed;
    };
    let (hardware, software) = finish(k, job);
    k.state.cards.last_port = job.port;
    k.state.cards.failures[slot_of(job.port)] = (hardware != DONE).then_some(hardware);
    let (is_heard, file) = match job.command {
        Command::File(transfer) => (true, (software == DONE).then_some((transfer.file, DONE))),
        Command::Info(true) | Command::LoadDirectory => (true, None),
        _ => (false, None),
    };
    events::deliver_all(
        k,
        [file, is_heard.then_some((SOFTWARE, software)), Some((HARDWARE, hardware))],
        0,
    )
}

/// Carries a command out. Returns its outcome at both levels.
fn finish(k: &mut Kernel, job: Job) -> (u16, u16) {
    let ignores_change = std::mem::take(&mut k.state.cards.ignores_change);
    let Some(slot) = find_card(k, job.port) else { return (TIMED_OUT, TIMED_OUT) };
    match job.command {
        Command::LoadDirectory => {
            return (DONE, if Directory::open(k, job.port).is_some() { DONE } else { NEW_CARD });
        }
        Command::WriteTest => {
            write(k, slot, WRITE_TEST_SECTOR, &formatted_sector(WRITE_TEST_SECTOR))
        }
        _ if k.board.chips.sio.cards[slot].is_new && !ignores_change => {
            return (NEW_CARD, NEW_CARD);
        }
        Command::Info(_) => {}
        Command::Read { sector: SECTORS.., .. } | Command::Write { sector: SECTORS.., .. } => {
            return (ERROR, ERROR);
        }
        Command::Read { sector, address } => {
            k.set_bytes(address, &k.board.cards.read(slot, sector))
        }
        Command::Write { sector, address } => {
            let mut data = [0; SECTOR_BYTES];
            // libcard's `_card_clear` writes from address 0, which is no bug of the game's.
            k.board.pc = if address == 0 { 0 } else { k.board.pc };
            k.read_into(address, &mut data);
            write(k, slot, sector, &data);
        }
        Command::File(transfer) if transfer.carry_out(k) => {}
        Command::File(_) => return (ERROR, ERROR),
    }
    (DONE, DONE)
}

fn write(k: &mut Kernel, slot: usize, sector: u16, data: &[u8; SECTOR_BYTES]) {
    k.board.cards.write(slot, sector, data);
    k.board.chips.sio.cards[slot].is_new = false;
}

/// `_bu_init`, from slot `from` on: it looks at both cards, so they no longer count as new.
pub fn read_directories(k: &mut Kernel, from: u32) -> Flow {
    if from >= 2 {
        return k.sleep(cycles_for(k, 2), Then::Return(0));
    }
    Directory::open(k, from << 4);
    let outcome = if find_card(k, from << 4).is_some() { DONE } else { TIMED_OUT };
    events::deliver(k, HARDWARE, outcome.into(), Then::CardsStarted { from: from + 1 })
}

pub fn init_card(k: &mut Kernel) -> Flow {
    k.board.cache.flush();
    k.state.pads.are_enabled = k.argument(0) != 0;
    (k.state.cards.jobs, k.state.cards.failures) = Default::default();
    Flow::Return(0)
}

pub fn card_status(k: &mut Kernel) -> Flow {
    let slot = k.argument(0) as usize & 1;
    Flow::Return(
        match (k.state.cards.jobs[slot].map(|job| job.command), k.state.cards.failures[slot]) {
            (Some(Command::Info(_)), _) => 0x08,
            (
                Some(
                    Command::Write { .. }
                    | Command::WriteTest
                    | Command::File(Transfer { writes: true, .. }),
                ),
                _,
            ) => 0x04,
            (Some(_), _) => 0x02,
            (None, None) => 0x01,
            (None, Some(TIMED_OUT)) => 0x11,
            (None, Some(_)) => 0x21,
        },
    )
}

pub fn card_wait(k: &mut Kernel) -> Flow {
    let slot = k.argument(0) as usize & 1;
    if k.state.cards.jobs[slot].is_some() { Flow::WAIT } else { card_status(k) }
}
