//! The code cache, the links between its blocks, and the calls into and out of generated code.
//!
//! Generated code touches only the processor, the tables, the instruction cache, the call stack, and RAM and scratchpad offsets that it
//! has masked or compared into range. The `unsafe` code here rests on that, and on [`Host`].
#![allow(unsafe_code)]

use std::marker::PhantomData;

use sameframe_code_cache::Linker;
use sameframe_mips::r3000::{Cpu, Slot, Transfer};
use sameframe_mips::word::Word;

use super::calls::RawFrames;
use super::fetch::next_line;
use super::guards::Window;
use super::ports::RecentPorts;
use super::registers::SP;
use super::routines::{self, Frame, Helpers, Routines};
use super::{Start, block, has_stale_code};
use crate::tables::Tables;
use crate::{Bank, Exit, Host, RAM_BYTES, SCRATCHPAD_BYTES, dispatch};

/// When the cache is full, it is emptied.
const CACHE_BYTES: usize = if cfg!(test) { 128 << 10 } else { 32 << 20 };

const EXCEPTION_VECTORS: [u32; 2] = [0x8000_0080, 0xbfc0_0180];

/// All that the stepper needs to run one instruction in the middle of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub(super) pc: u32,
    pub(super) word: u32,
    /// The cycles that have passed and are not yet in `overtime`.
    pub(super) unpaid: i32,
    /// The first instruction whose line has not been looked up in the cache.
    pub(super) unfetched: u32,
    /// What the block counts for this instruction.
    pub(super) cycles: u32,
    /// The longest that the rest of its stretch can take.
    pub(super) longest_rest: u32,
    /// Whether there is a way back into the block.
    pub(super) resumes: bool,
    /// What was expected, if this is a guard's way out.
    pub(super) guard: Option<Window>,
    /// The register that a load is in flight to, or 0.
    pub(super) loading: u8,
    /// The block expects this instruction's load to have landed.
    pub(super) lands_at_once: bool,
    pub(super) slot: Slot,
    /// In a taken slot, the branch's target, unless it is computed.
    pub(super) target: Option<u32>,
}

/// Where a block's code begins. It is valid until the cache is cleared.
#[derive(Clone, Copy)]
pub(crate) struct Entry(u32);

impl Entry {
    pub(super) fn offset(self) -> u32 {
        self.0
    }
}

/// One stay in generated code.
#[repr(C)]
struct Context<H> {
    frame: Frame,
    host: *mut H,
    sites: *const [Site],
    failure: Option<GuardFailure>,
}

/// A guard that has ended a stay in generated code.
#[derive(Clone, Copy)]
pub(super) struct GuardFailure {
    pub(super) pc: u32,
    pub(super) expected: Window,
    pub(super) address: u32,
}

pub(super) struct Runtime<H> {
    linker: Linker<Start>,
    routines: Routines,
    sites: Vec<Site>,
    host: PhantomData<fn(&mut H)>,
}

impl<H: Host> Runtime<H> {
    pub(super) fn new() -> Option<Self> {
        let (code, routines) = routines::assemble(Helpers {
            step: Context::<H>::step as *const () as usize,
            poll: Context::<H>::poll as *const () as usize,
            called: Context::<H>::called as *const () as usize,
            returned: Context::<H>::returned as *const () as usize,
            make_dirty: [
                Context::<H>::make_dirty::<false> as *const () as usize,
                Context::<H>::make_dirty::<true> as *const () as usize,
            ],
        });
        let linker = Linker::new(CACHE_BYTES, &code)?;
        Some(Self { linker, routines, sites: Vec::new(), host: PhantomData })
    }

    pub(super) fn is_full(&self) -> bool {
        self.linker.is_full()
    }

    /// Every [`Entry`] must be forgotten first.
    pub(super) fn clear(&mut self) {
        self.linker.clear();
        self.sites.clear();
    }

    /// Compiles a block. Its [`Start`] is kept just before its code.
    pub(super) fn add(&mut self, source: block::Source) -> Option<Entry> {
        let (start, origin) = (source.start, self.linker.origin());
        let block = block::compile(source, origin, &self.routines, &mut self.sites)?;
        self.linker.add(label(start), &block.code, block.links)?;
        self.link(start, Some(origin + block.checks));
        Some(Entry(origin))
    }

    /// Sends every jump to `start` to some code, or out.
    pub(super) fn link(&mut self, start: Start, code: Option<u32>) {
        self.linker.link(start, code);
    }

    /// The block that a table lists at `offset`, if it is the one for `start`.
    #[inline]
    pub(super) fn entry_for(&self, offset: u32, start: Start) -> Option<Entry> {
        self.linker.has_label(offset, label(start)).then_some(Entry(offset))
    }

    /// The clock must be below the deadline, and `entry` must be for the processor's state.
    #[inline]
    pub(super) fn run(
        &mut self,
        entry: Entry,
        cpu: &mut Cpu,
        host: &mut H,
        tables: &mut Tables,
    ) -> (Exit, Option<GuardFailure>) {
        let mut raw = |bank, size| {
            assert!(host.memory(bank).bytes().len() == size);
            host.memory(bank).raw()
        };
        let (ram, scratchpad) =
            (raw(Bank::Ram, RAM_BYTES), raw(Bank::Scratchpad, SCRATCHPAD_BYTES));
        let (deadline, overtime) = budget(host);
        let (tables, cache, ports) =
            (tables.0.as_mut_ptr(), self.linker.executable(), RecentPorts::default());
        let frame = Frame {
            cpu,
            tables,
            code: cache,
            frames: RawFrames::of(host.call_stack()),
            stored: 0,
            refund: 0,
            ram,
            scratchpad,
            instruction_cache: host.cache(),
            deadline,
            overtime,
            stack_limit: 0,
            target: 0,
            ports,
        };
        let mut context = Context { frame, host, sites: &raw const *self.sites, failure: None };
        // SAFETY: `enter` is code with this signature, `entry` is a block in the same cache, and
        // the context's pointers come from borrows that outlast the call. `Host` promises that
        // its memories stay where they are meanwhile.
        let exit = unsafe {
            let enter: extern "sysv64" fn(*mut Context<H>, *const u8) -> Exit =
                std::mem::transmute(cache.add(self.routines.enter as usize));
            enter(&raw mut context, cache.add(entry.0 as usize))
        };
        host.set_clock(context.frame.deadline.wrapping_add_signed(context.frame.overtime));
        // SAFETY: every helper that lets the host change its call stack borrows it afresh.
        unsafe { context.frame.frames.give_back(host.call_stack()) };
        (exit, context.failure)
    }
}

#[inline]
fn label(start: Start) -> u64 {
    u64::from(start.loading) << 32 | u64::from(start.pc)
}

/// A deadline near enough for signed arithmetic, and how far the clock is past it.
#[inline]
fn budget<H: Host>(host: &H) -> (u64, i64) {
    let left = host.deadline().saturating_sub(host.clock()).min(1 << 62);
    (host.clock() + left, -(left as i64))
}

impl<H: Host> Context<H> {
    /// Lends the processor and the host, with its call stack up to date, to `work`.
    #[inline(always)]
    fn with_host<T>(&mut self, work: impl FnOnce(&mut Cpu, &mut H, &mut Frame) -> T) -> T {
        // SAFETY: `Runtime::run` made both from exclusive borrows that it is not using, and the
        // generated code that shares them is waiting for this call to return.
        let (cpu, host) = unsafe { (&mut *self.frame.cpu, &mut *self.host) };
        // SAFETY: the frames were borrowed on entry or just below, and the host has not run since.
        unsafe { self.frame.frames.give_back(host.call_stack()) };
        let result = work(cpu, host, &mut self.frame);
        self.frame.frames = RawFrames::of(host.call_stack());
        result
    }

    /// Runs a site's instruction, and says whether the rest of its stretch can still run.
    extern "sysv64" fn step(&mut self, site: u32) -> bool {
        // SAFETY: the sites do not change while generated code runs.
        let site = &unsafe { &*self.sites }[site as usize];
        if let Some(expected) = site.guard {
            let word = Word(site.word);
            let base = self.with_host(|cpu, _, _| cpu.regs[word.rs()]);
            let address = base.wrapping_add_signed(word.signed());
            self.failure = Some(GuardFailure { pc: site.pc, expected, address });
        }
        self.with_host(|cpu, host, frame| {
            site.catch_up(cpu, host, frame);
            let status = cpu.cop0.sr;
            frame.ports.forget_values();
            dispatch::step(cpu, host);

            let (deadline, overtime) = budget(host);
            let goes_on = site.resumes
                && overtime + i64::from(site.longest_rest) <= 0
                && !site.slot.is_taken()
                && cpu.pc == site.pc + 4
                && cpu.cop0.sr == status
                && !EXCEPTION_VECTORS.contains(&cpu.pc)
                && !has_stale_code(host);
            (frame.deadline, frame.overtime) = (deadline, overtime);
            if goes_on {
                frame.overtime -= i64::from(site.unpaid) + i64::from(site.cycles);
                if site.lands_at_once {
                    cpu.jump(cpu.pc);
                }
                cpu.load_reg = 0;
            }
            goes_on
        })
    }

    /// Says whether a port's value is now known.
    extern "sysv64" fn poll(&mut self, size: u32, address: u32) -> bool {
        self.with_host(|_, host, frame| {
            host.set_clock(frame.deadline.wrapping_add_signed(frame.overtime));
            frame.ports.poll(host, address, size, frame.deadline).is_some()
        })
    }

    extern "sysv64" fn called(&mut self, to: u32, from: u32) {
        self.with_host(|cpu, host, _| host.called(Transfer { from, to, sp: cpu.regs[SP] }));
    }

    extern "sysv64" fn returned(&mut self, to: u32, from: u32) {
        self.with_host(|cpu, host, _| host.returned(Transfer { from, to, sp: cpu.regs[SP] }));
    }

    /// Announces stores to the bytes from `first` to `last`, none of which has a mark.
    extern "sysv64" fn make_dirty<const IS_SCRATCHPAD: bool>(&mut self, first: u32, last: u32) {
        let bank = if IS_SCRATCHPAD { Bank::Scratchpad } else { Bank::Ram };
        let range = first as usize..last as usize + 1;
        self.with_host(|_, host, _| _ = host.memory(bank).unwatched_mut(range));
    }
}

impl Site {
    /// Leaves the processor, the cache and the clock as the stepper would have them before this instruction.
    #[inline(always)]
    fn catch_up<H: Host>(&self, cpu: &mut Cpu, host: &mut H, frame: &Frame) {
        host.set_clock(frame.deadline.wrapping_add_signed(frame.overtime));
        let mut unfetched = self.unfetched;
        while unfetched < self.pc {
            host.fetch(unfetched);
            unfetched = next_line(unfetched);
        }
        // These come last, so that no refill above seems to be this instruction's own.
        host.set_clock(host.clock().wrapping_add_signed(self.unpaid.into()));
        (cpu.pc, cpu.slot, cpu.load_reg) = (self.pc, self.slot, self.loading.into());
        if self.slot.is_taken() {
            cpu.branch_target = self.target.unwrap_or(frame.target);
        }
    }
}
