//! The CD-ROM controller's four ports, and the order in which its replies reach the CPU.
//!
//! From psx-spx, "CDROM Drive". Every disc counts as licensed. The sound map (XA audio written by
//! the CPU) and the test commands that reach into the drive's own memory are left out, and reported.

mod audio;
mod commands;
mod drive;
mod layout;

use std::sync::Arc;

use sameframe_formats::Disc;
use serde::{Deserialize, Serialize};

use crate::{CPU_HZ, NEVER, hash_state};
use audio::{Audio, Samples};
use commands::Completion;
use drive::Drive;

const FIFO_BYTES: usize = 16;
/// From an acknowledgement to the next interrupt. A guess: the documents say "a small delay", in
/// which a game may still ask for the last sector.
const INTERRUPT_GAP: u64 = 2_000;
/// From a reply's flags to the CPU's interrupt. A guess. PSXSDK polls the flags while the kernel's handler, which
/// clears them, is in place, so a loop must be able to see them first.
const INTERRUPT_DELAY: u64 = 32;

/// The kind of a reply, which is its interrupt number.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    DataReady = 1,
    Complete,
    Acknowledge,
    DataEnd,
    Error,
}

#[derive(Clone, Serialize, Deserialize)]
struct Reply {
    kind: Kind,
    bytes: Vec<u8>,
    /// The sector that a `DataReady` announces.
    sector: Option<Arc<[u8]>>,
}

impl Reply {
    fn new(kind: Kind, bytes: &[u8]) -> Self {
        Self { kind, bytes: bytes.to_vec(), sector: None }
    }
}

/// The registers that the CPU sees.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Host {
    bank: u8,
    parameters: Vec<u8>,
    result: [u8; FIFO_BYTES],
    result_read: u8,
    result_left: u8,
    flags: u8,
    mask: u8,
    irq_raised: bool,
    /// The sector of the last `DataReady`, and whether it has been asked for.
    announced: Option<Arc<[u8]>>,
    announced_is_new: bool,
    /// The sector being read out, and how far.
    data: Option<Arc<[u8]>>,
    data_read: usize,
}

impl Host {
    fn has_data(&self) -> bool {
        self.data.as_ref().is_some_and(|data| self.data_read < data.len())
    }

    /// Beyond its end, a sector repeats one of its last bytes.
    fn data_byte(&self) -> u8 {
        let data = self.data.as_deref().unwrap_or_default();
        let padding = data.len().saturating_sub(if data.len() == 0x800 { 8 } else { 4 });
        data.get(self.data_read).or(data.get(padding)).copied().unwrap_or(0)
    }

    fn set_mask(&mut self, mask: u8) {
        self.irq_raised |= self.flags & self.mask == 0 && self.flags & mask != 0;
        self.mask = mask;
    }

    fn deliver(&mut self, reply: Reply) {
        self.result = std::array::from_fn(|at| reply.bytes.get(at).copied().unwrap_or(0));
        (self.result_read, self.result_left) = (0, reply.bytes.len() as u8);
        if reply.sector.is_some() {
            (self.announced, self.announced_is_new) = (reply.sector, true);
        }
        self.flags = reply.kind as u8;
    }
}

/// A snapshot of the drive, without its disc.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CdromState {
    host: Host,
    drive: Drive,
    audio: Audio,
    /// The command that has been written, and when it will run.
    command: Option<(u64, u8)>,
    /// The slow half of an earlier command, and when it ends.
    completion: Option<(u64, Completion)>,
    /// Replies that wait for the last interrupt to be acknowledged, oldest first.
    waiting: Vec<Reply>,
    /// No interrupt comes before this time.
    quiet_until: u64,
    /// When the CPU learns of the last reply.
    #[serde(default)]
    interrupt_due: Option<u64>,
}

/// The CD-ROM drive and its controller.
pub struct Cdrom {
    state: CdromState,
    disc: Option<Disc>,
    /// The time of the event or access in progress.
    now: u64,
    problem: Option<String>,
    has_missed_disc: bool,
}

impl Cdrom {
    /// A drive as the boot ROM leaves it: closed, with the disc spinning and interrupts enabled.
    pub fn new(disc: Option<Disc>) -> Self {
        let host = Host { mask: 0x1F, ..Host::default() };
        let state = CdromState { host, drive: Drive::new(disc.is_some()), ..CdromState::default() };
        Self { state, disc, now: 0, problem: None, has_missed_disc: false }
    }

    /// Makes seeks and reads of data faster or slower, where 100 is the console's speed.
    pub fn set_speed(&mut self, percent: Option<u32>) {
        self.state.drive.percent = percent;
    }

    /// How long this drive takes to move by `distance` sectors, if at all, and then read `count` at double speed.
    pub fn read_time(&self, distance: u32, count: u32) -> u64 {
        let seek = if distance == 0 { 0 } else { drive::seek_time(distance) };
        self.state.drive.at_own_speed(seek + u64::from(count) * (CPU_HZ / 150))
    }

    /// Changes the disc. A game notices only if the lid is opened and closed.
    pub fn insert(&mut self, disc: Option<Disc>) {
        self.disc = disc;
    }

    /// Opens or closes the lid.
    pub fn set_lid(&mut self, now: u64, open: bool) {
        self.catch_up(now);
        self.move_lid(open);
    }

    pub fn is_lid_open(&self) -> bool {
        self.state.drive.lid_open
    }

    /// The status byte, as the Nop command gives it.
    pub fn take_status(&mut self, now: u64) -> u8 {
        self.catch_up(now);
        let status = self.state.drive.status();
        self.state.drive.lid_was_open = self.state.drive.lid_open;
        status
    }

    /// Reads one of the four ports.
    pub fn read(&mut self, now: u64, port: u32) -> u8 {
        self.catch_up(now);
        let (value, host) = (self.peek(port), &mut self.state.host);
        match port & 3 {
            1 => {
                host.result_read = host.result_read.wrapping_add(1) % FIFO_BYTES as u8;
                host.result_left = host.result_left.saturating_sub(1);
            }
            2 => host.data_read += usize::from(host.has_data()),
            _ => {}
        }
        value
    }

    /// What a port would give, as of the last catching up.
    pub fn peek(&self, port: u32) -> u8 {
        let host = &self.state.host;
        match port & 3 {
            0 => {
                host.bank
                    | u8::from(host.parameters.is_empty()) << 3
                    | u8::from(host.parameters.len() < FIFO_BYTES) << 4
                    | u8::from(host.result_left > 0) << 5
                    | u8::from(host.has_data()) << 6
                    | u8::from(self.state.command.is_some()) << 7
                    | u8::from(self.state.drive.is_playing_xa()) << 2
            }
            1 => host.result[usize::from(host.result_read) % FIFO_BYTES],
            2 => host.data_byte(),
            _ => 0xE0 | if host.bank & 1 == 0 { host.mask } else { host.flags },
        }
    }

    /// Writes one of the four ports.
    pub fn write(&mut self, now: u64, port: u32, value: u8) {
        self.catch_up(now);
        let CdromState { host, audio, .. } = &mut self.state;
        match (port & 3, host.bank & 3) {
            (0, _) => host.bank = value & 3,
            (1, 0) => self.state.command = Some((now + self.command_time(value), value)),
            (2, 0) if host.parameters.len() < FIFO_BYTES => host.parameters.push(value),
            (3, 0) if value & 0x80 == 0 => (host.data, host.data_read) = (None, 0),
            (3, 0) if host.announced_is_new || !host.has_data() => {
                (host.data, host.data_read, host.announced_is_new) =
                    (host.announced.clone(), 0, false);
            }
            (1, 1) => self.report("the CD-ROM sound map is not modelled".into()),
            (2, 1) => host.set_mask(value & 0x1F),
            (3, 1) => self.acknowledge(value),
            (2, 2) => audio.next_volumes[0][0] = value,
            (3, 2) => audio.next_volumes[1][0] = value,
            (1, 3) => audio.next_volumes[1][1] = value,
            (2, 3) => audio.next_volumes[0][1] = value,
            (3, 3) => audio.control(value),
            _ => {}
        }
    }

    /// The sector that was last under the laser.
    pub fn position(&self) -> u32 {
        self.state.drive.head.max(0) as u32
    }

    /// Reads sector data, as DMA3 does.
    pub fn read_dma(&mut self, now: u64, out: &mut [u8]) {
        self.catch_up(now);
        let host = &mut self.state.host;
        let data =
            host.data.as_deref().and_then(|data| data.get(host.data_read..)).unwrap_or_default();
        let (inside, beyond) = out.split_at_mut(out.len().min(data.len()));
        inside.copy_from_slice(&data[..inside.len()]);
        host.data_read += inside.len();
        beyond.fill(host.data_byte());
    }

    fn acknowledge(&mut self, value: u8) {
        let host = &mut self.state.host;
        if host.flags != 0 && host.flags & !value == 0 {
            self.state.quiet_until = self.now + INTERRUPT_GAP;
        }
        host.flags &= !value;
        if value & 0x40 != 0 {
            host.parameters.clear();
        }
    }

    /// When the oldest waiting reply and the command can next be served. Replies wait for a command,
    /// so that the interrupt after it is its own.
    fn turns(&self) -> (u64, u64) {
        let state = &self.state;
        let free = if state.host.flags == 0 { state.quiet_until } else { NEVER };
        let reply = if state.waiting.is_empty() || state.command.is_some() { NEVER } else { free };
        (reply, state.command.map_or(NEVER, |(due, _)| due.max(free)))
    }

    /// The time of the next thing that the drive does by itself.
    pub fn next_event(&self) -> u64 {
        let (reply, command) = self.turns();
        let completion = self.state.completion.as_ref().map_or(NEVER, |(due, _)| *due);
        let interrupt = self.state.interrupt_due.unwrap_or(NEVER);
        reply.min(command).min(completion).min(self.state.drive.due()).min(interrupt)
    }

    /// Runs up to `now`.
    pub fn catch_up(&mut self, now: u64) {
        while self.next_event() <= now && now != NEVER {
            self.now = self.next_event();
            let (reply, command) = self.turns();
            if self.state.interrupt_due.take_if(|due| *due == self.now).is_some() {
                self.state.host.irq_raised = true;
            } else if reply == self.now {
                let reply = self.state.waiting.remove(0);
                self.deliver(reply);
            } else if let Some((_, code)) = self.state.command.take_if(|_| command == self.now) {
                let parameters = std::mem::take(&mut self.state.host.parameters);
                self.state.quiet_until = self.now;
                if let Some(reply) = self.run_command(code, &parameters) {
                    self.deliver(reply);
                }
            } else if let Some((_, completion)) =
                self.state.completion.take_if(|(due, _)| *due == self.now)
            {
                self.complete(completion);
            } else {
                self.turn();
            }
        }
        self.now = now;
    }

    /// Shows a reply to the CPU, which has acknowledged the last.
    fn deliver(&mut self, reply: Reply) {
        let host = &mut self.state.host;
        host.deliver(reply);
        if host.flags & host.mask != 0 {
            self.state.interrupt_due = Some(self.now + INTERRUPT_DELAY);
        }
    }

    /// Sends a reply once the CPU is ready. It replaces an unsent one of its kind, so that a game
    /// that falls behind skips to the newest sector.
    fn post(&mut self, reply: Reply) {
        let state = &mut self.state;
        state.waiting.retain(|waiting| waiting.kind != reply.kind);
        state.waiting.push(reply);
        state.quiet_until = state.quiet_until.max(self.now);
    }

    fn report(&mut self, problem: String) {
        self.problem.get_or_insert(problem);
    }

    /// The game wants to read. If there is no disc, that is reported once, since games try again and again.
    pub fn expect_disc(&mut self) {
        if self.disc.is_none() && !std::mem::replace(&mut self.has_missed_disc, true) {
            self.report(
                "the game tried to read a disc, and the drive is empty; run its disc image, \
                 or name that as `disc` in the scenario's [console]"
                    .into(),
            );
        }
    }

    /// Whether the interrupt line has risen since the last call.
    pub fn take_irq(&mut self) -> bool {
        std::mem::take(&mut self.state.host.irq_raised)
    }

    /// The first unreadable sector, or use of something that is not modelled, since the last call.
    pub fn take_problem(&mut self) -> Option<String> {
        self.problem.take()
    }

    /// The audio decoded since the last call, each piece with its time.
    pub(crate) fn take_audio(&mut self) -> Vec<(u64, Samples)> {
        std::mem::take(&mut self.state.audio.decoded)
    }

    /// Saves the state.
    pub fn snapshot(&self) -> CdromState {
        self.state.clone()
    }

    /// Returns to a saved state.
    pub fn restore(&mut self, state: &CdromState) {
        self.state.clone_from(state);
    }

    /// A hash of the state as of the last catching up.
    pub fn hash(&self) -> u64 {
        hash_state(&self.state)
    }
}
