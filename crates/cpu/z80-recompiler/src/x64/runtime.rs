//! The code cache, and the calls into and out of generated code.
//!
//! Generated code touches only its [`Frame`], and offsets into RAM and the window that it has compared into range. The
//! `unsafe` code here rests on that, and on [`Host`].
#![allow(unsafe_code)]

use sameframe_code_cache::CodeCache;
use sameframe_machine::RawRam;
use sameframe_z80::Z80;
use sameframe_z80::internals::{HALF, PARITY, SUBTRACT, sign_zero, sign_zero_parity};

use super::Start;
use super::block::{self, Block};
use super::routines::{self, Routines};
use super::source::Source;
use crate::{Host, Limit, RAM_BYTES, WINDOW_BYTES};

/// When the cache is full, it is emptied.
const CACHE_BYTES: usize = if cfg!(test) { 256 << 10 } else { 2 << 20 };
/// No block is started with less room than this.
const MIN_ROOM: usize = 128 << 10;
pub(super) const MAX_POSTED_WRITES: usize = 64;
const FETCH_BITS: u32 = 24;
/// A stay is cut to this, so that its fetches fit in their bits.
const MAX_STAY_CYCLES: u64 = 1 << FETCH_BITS;

/// The `time` register holds the clock less the deadline, above a count of opcode fetches. One
/// addition therefore moves the clock and R, and its sign says whether to go on.
pub(super) const fn time(cycles: i64, fetches: u32) -> i64 {
    (cycles << FETCH_BITS) + fetches as i64
}

/// What generated code reaches through its `frame` register.
#[repr(C)]
pub(super) struct Frame {
    pub z80: Z80,
    pub ram: RawRam,
    host: *mut (),
    deadline: u64,
    /// The addresses of [`Frame::read`] and [`Frame::write`] for the host's type.
    pub read: usize,
    pub write: usize,
    /// The last read outside RAM, and the `time` before which it would give the same.
    pub polled_address: u32,
    pub polled_value: u32,
    pub polled_until: i64,
    /// Null until a read finds the window plain.
    pub window: *const u8,
    /// What a read of it adds to `time`.
    pub window_wait: i64,
    pub window_reads: u64,
    pub first_posted_port: u32,
    pub posted_ports: u32,
    pub posted_count: usize,
    pub stops_at_ei: bool,
    pub lap: Lap,
    skipped: u64,
    pub flags: FlagTables,
    pub posted: [PostedWrite; MAX_POSTED_WRITES],
    /// The code for each [`Start`], or else the way out.
    pub entries: [usize; Start::COUNT],
}

#[derive(Clone, Copy, Default)]
pub(super) struct PostedWrite {
    pub time: i64,
    pub address: u16,
    pub value: u8,
}

/// The start of a trial lap of a wait loop.
#[derive(Default)]
pub(super) struct Lap {
    /// A, F, BC, DE and HL.
    pub registers: [u32; 5],
    pub time: i64,
    /// The `time` before which all that the lap has read stays the same.
    pub steady_until: i64,
}

/// The flags that each result gives, but for the carry.
pub(super) struct FlagTables {
    pub sign_zero: [u8; 256],
    pub sign_zero_parity: [u8; 256],
    pub increment: [u8; 256],
    pub decrement: [u8; 256],
}

impl FlagTables {
    fn new() -> Self {
        let table = |flags: &dyn Fn(u8) -> u8| std::array::from_fn(|result| flags(result as u8));
        let counted = |result: u8, before: u8, overflowed: u8| {
            sign_zero(result) | (result ^ before) & HALF | (u8::from(result == overflowed) * PARITY)
        };
        Self {
            sign_zero: table(&sign_zero),
            sign_zero_parity: table(&sign_zero_parity),
            increment: table(&|result| counted(result, result.wrapping_sub(1), 0x80)),
            decrement: table(&|result| counted(result, result.wrapping_add(1), 0x7F) | SUBTRACT),
        }
    }
}

pub(super) struct Runtime {
    cache: CodeCache,
    routines: Routines,
    used: usize,
    frame: Box<Frame>,
}

// SAFETY: the frame's pointers are set anew for each stay, and are not used outside it.
unsafe impl Send for Runtime {}

impl Runtime {
    pub fn new() -> Option<Self> {
        let mut cache = CodeCache::new(CACHE_BYTES)?;
        let (code, routines) = routines::assemble(Frame::skip_laps as *const () as usize)?;
        cache.write(0, &code);
        let null = std::ptr::null_mut();
        let frame = Box::new(Frame {
            z80: Z80::default(),
            ram: RawRam { bytes: null, flags: null, marks: null },
            host: null.cast(),
            deadline: 0,
            read: 0,
            write: 0,
            polled_address: 0,
            polled_value: 0,
            polled_until: 0,
            window: null,
            window_wait: 0,
            window_reads: 0,
            first_posted_port: 0,
            posted_ports: 0,
            posted_count: 0,
            stops_at_ei: false,
            posted: [PostedWrite::default(); MAX_POSTED_WRITES],
            lap: Lap::default(),
            skipped: 0,
            flags: FlagTables::new(),
            entries: [0; Start::COUNT],
        });
        let mut runtime = Self { cache, routines, used: 0, frame };
        runtime.clear();
        Some(runtime)
    }

    #[inline]
    fn address(&self, offset: usize) -> usize {
        self.cache.bytes().as_ptr().addr() + offset
    }

    pub fn is_full(&self) -> bool {
        self.used + MIN_ROOM > CACHE_BYTES
    }

    pub fn clear(&mut self) {
        self.used = self.routines.end;
        let leave = self.address(self.routines.leave);
        self.frame.entries.fill(leave);
    }

    #[inline]
    pub fn has_entry(&self, start: Start) -> bool {
        self.frame.entries[start.index()] != self.address(self.routines.leave)
    }

    pub fn remove_entry(&mut self, start: Start) {
        self.frame.entries[start.index()] = self.address(self.routines.leave);
    }

    /// Compiles a block, if one can start there.
    pub fn add(&mut self, start: Start, source: Source) -> Option<Block> {
        let origin = self.used.next_multiple_of(16);
        let instructions = source.block(start.pc, |pc| self.has_entry(Start::at(pc)));
        let (code, block) = block::compile(start, &instructions, source, origin, &self.routines)?;
        self.used = Some(origin + code.len()).filter(|&end| end <= CACHE_BYTES)?;
        self.cache.write(origin, &code);
        for &(start, offset) in &block.entries {
            self.frame.entries[start.index()] = self.address(offset);
        }
        Some(block)
    }

    /// Runs generated code from the Z80's `pc`, and returns the cycles skipped. The clock must be below the limit.
    #[inline]
    pub fn run<H: Host>(&mut self, z80: &mut Z80, host: &mut H, limit: Limit) -> u64 {
        assert!(host.ram().bytes().len() == RAM_BYTES);
        let (frame, cycles) = (&mut *self.frame, MAX_STAY_CYCLES.min(limit.end - host.clock()));
        frame.z80 = *z80;
        frame.ram = host.ram().raw();
        frame.deadline = host.clock() + cycles;
        frame.host = (&raw mut *host).cast();
        frame.read = Frame::read::<H> as *const () as usize;
        frame.write = Frame::write::<H> as *const () as usize;
        frame.polled_until = i64::MIN;
        frame.window = std::ptr::null();
        frame.window_wait = time(H::WINDOW_WAIT as i64, 0);
        frame.first_posted_port = host.posted_ports().start.into();
        frame.posted_ports = host.posted_ports().len() as u32;
        frame.stops_at_ei = limit.stops_when_enabled;
        frame.skipped = 0;
        let entry = frame.entries[usize::from(z80.pc())];
        // SAFETY: `enter` is code with this signature, `entry` is code in the same cache, and the
        // frame's pointers come from a borrow that outlasts the call. `Host` promises that its RAM
        // stays where it is meanwhile.
        let time = unsafe {
            let enter: extern "sysv64" fn(*mut Frame, usize, i64) -> i64 =
                std::mem::transmute(self.cache.executable().add(self.routines.enter));
            enter(frame, entry, time(-(cycles as i64), 0))
        };
        frame.hand_over_posted(host);
        host.count_window_reads(std::mem::take(&mut frame.window_reads));
        *z80 = frame.z80;
        host.set_position(frame.clock(time), z80.pc());
        frame.skipped
    }
}

/// The functions that generated code calls. Each returns the new `time`.
impl Frame {
    #[inline]
    fn clock(&self, time: i64) -> u64 {
        self.deadline.wrapping_add_signed(time >> FETCH_BITS)
    }

    #[inline]
    fn hand_over_posted(&mut self, host: &mut impl Host) {
        let count = std::mem::take(&mut self.posted_count);
        for write in &self.posted[..count] {
            host.write_posted(write.address, write.value, self.clock(write.time));
        }
    }

    /// # Safety
    ///
    /// Generated code that [`Runtime::run`] entered with an `H` must be waiting for the caller.
    #[inline]
    unsafe fn host<'a, H>(&self) -> &'a mut H {
        // SAFETY: `run` made the pointer from an exclusive borrow that it is not using.
        unsafe { &mut *self.host.cast() }
    }

    /// Leaves the value in `polled_value`.
    extern "sysv64" fn read<H: Host>(&mut self, address: u32, now: i64, pc: u32) -> i64 {
        // SAFETY: only generated code calls this, through the address that `run` gave it.
        let (host, clock) = (unsafe { self.host::<H>() }, self.clock(now));
        self.hand_over_posted(host);
        host.set_position(clock, pc as u16);
        let (value, until) = host.poll(address as u16);
        if address as usize >= WINDOW_BYTES {
            self.window = host.window().map_or(std::ptr::null(), |bytes| bytes.as_ptr());
        }
        self.polled_address = address;
        self.polled_value = value.into();
        self.polled_until = time(-(self.deadline.saturating_sub(until.max(clock)) as i64), 0);
        now + time((host.clock() - clock) as i64, 0)
    }

    extern "sysv64" fn write<H: Host>(
        &mut self,
        address: u32,
        now: i64,
        pc: u32,
        value: u32,
    ) -> i64 {
        // SAFETY: as in `read`.
        let (host, clock) = (unsafe { self.host::<H>() }, self.clock(now));
        self.hand_over_posted(host);
        host.set_position(clock, pc as u16);
        host.write(address as u16, value as u8);
        self.polled_until = i64::MIN;
        self.window = std::ptr::null();
        if host.ram().has_stale_code() {
            // The stay ends with this instruction.
            self.deadline = host.clock();
            return now & (time(1, 0) - 1);
        }
        now + time((host.clock() - clock) as i64, 0)
    }

    /// The trial lap changed nothing, so this adds as many more as fit.
    extern "sysv64" fn skip_laps(&mut self, _: u32, now: i64) -> i64 {
        let lap = now - self.lap.time;
        let spare = (self.lap.steady_until >> FETCH_BITS) - (now >> FETCH_BITS);
        let cycles = (lap >> FETCH_BITS) as u32;
        let laps = spare.max(0) as u32 / cycles;
        self.skipped += u64::from(laps * cycles);
        now + i64::from(laps) * lap
    }
}
