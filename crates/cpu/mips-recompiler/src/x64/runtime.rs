//! The code cache, the links between its blocks, and the calls into and out of generated code.
//!
//! Generated code touches only the processor, the tables, the instruction cache, and RAM and scratchpad offsets that it
//! has masked or compared into range. The `unsafe` code here rests on that, and on [`Host`].
#![allow(unsafe_code)]

use std::marker::PhantomData;

use sameframe_code_cache::Linker;
use sameframe_mips::r3000::{Cpu, Slot, Transfer};
use sameframe_mips::word::Word;

use super::memory::is_near_scratchpad;
use super::ports::RecentPorts;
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
    /// The cycles already paid for this instruction and the rest of its stretch.
    pub(super) ahead: u32,
    pub(super) cycles: u8,
    /// The longest that the stretch may wait besides.
    pub(super) margin: u32,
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
            called: Context::<H>::called as *const () as usize,
            returned: Context::<H>::returned as *const () as usize,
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
    pub(super) fn add(
        &mut self,
        start: Start,
        words: &[Word],
        accesses: &[u32],
        cpu: &Cpu,
    ) -> Option<Entry> {
        let guess = |index: usize| u32::from(is_near_scratchpad(cpu.regs[index])) << index;
        let origin = self.linker.origin();
        let block = block::compile(
            start,
            words,
            accesses,
            (0..32).map(guess).sum(),
            origin,
            &self.routines,
            &mut self.sites,
        )?;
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
    ) -> Exit {
        let mut raw = |bank, size| {
            assert!(host.memory(bank).bytes().len() == size);
            host.memory(bank).raw()
        };
        let (ram, scratchpad) =
            (raw(Bank::Ram, RAM_BYTES), raw(Bank::Scratchpad, SCRATCHPAD_BYTES));
        let (deadline, overtime) = budget(host);
        let (tables, cache, ports) =
            (tables.0.as_mut_ptr(), self.linker.executable(), RecentPorts::new());
        let frame = Frame {
            cpu,
            tables,
            cache,
            ram,
            scratchpad,
            instruction_cache: host.cache(),
            deadline,
            overtime,
            stack_limit: 0,
            target: 0,
            ports,
        };
        let mut context = Context { frame, host, sites: &raw const *self.sites };
        // SAFETY: `enter` is code with this signature, `entry` is a block in the same cache, and
        // the context's pointers come from borrows that outlast the call. `Host` promises that
        // its memories stay where they are meanwhile.
        let exit = unsafe {
            let enter: extern "sysv64" fn(*mut Context<H>, *const u8) -> Exit =
                std::mem::transmute(cache.add(self.routines.enter as usize));
            enter(&raw mut context, cache.add(entry.0 as usize))
        };
        host.set_clock(context.frame.deadline.wrapping_add_signed(context.frame.overtime));
        exit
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
    fn parts(&mut self) -> (&mut Cpu, &mut H, &mut RecentPorts) {
        // SAFETY: `Runtime::run` made both from exclusive borrows that it is not using, and the
        // generated code that shares them is waiting for this call to return.
        unsafe { (&mut *self.frame.cpu, &mut *self.host, &mut self.frame.ports) }
    }

    /// Runs a site's instruction, and says whether the rest of its stretch can still run.
    extern "sysv64" fn step(&mut self, site: u32) -> bool {
        // SAFETY: the sites do not change while generated code runs.
        let site = unsafe { &*self.sites }[site as usize];
        let clock =
            self.frame.deadline.wrapping_add_signed(self.frame.overtime - i64::from(site.ahead));
        let (old_deadline, computed_target) = (self.frame.deadline, self.frame.target);
        let (cpu, host, ports) = self.parts();
        host.set_clock(clock);
        (cpu.pc, cpu.slot, cpu.load_reg) = (site.pc, site.slot, site.loading.into());
        if site.slot.is_taken() {
            cpu.branch_target = site.target.unwrap_or(computed_target);
        }
        let status = cpu.cop0.sr;
        let poll = ports.before_step(Word(site.word), cpu, host);
        dispatch::step(cpu, host);

        let (deadline, overtime) = budget(host);
        ports.after_step(poll.filter(|_| deadline == old_deadline), cpu.load_value, deadline);
        let rest = i64::from(site.ahead - u32::from(site.cycles));
        let goes_on = overtime + rest + i64::from(site.margin) <= 0
            && !site.slot.is_taken()
            && cpu.pc == site.pc + 4
            && cpu.cop0.sr == status
            && !EXCEPTION_VECTORS.contains(&cpu.pc)
            && !has_stale_code(host);
        if goes_on && site.lands_at_once {
            cpu.jump(cpu.pc);
        } else if goes_on {
            cpu.load_reg = 0;
        }
        (self.frame.deadline, self.frame.overtime) =
            (deadline, overtime + if goes_on { rest } else { 0 });
        goes_on
    }

    extern "sysv64" fn called(&mut self, from: u32, to: u32) {
        let (cpu, host, _) = self.parts();
        host.called(Transfer { from, to, sp: cpu.regs[29] });
    }

    extern "sysv64" fn returned(&mut self, from: u32, to: u32) {
        let (cpu, host, _) = self.parts();
        host.returned(Transfer { from, to, sp: cpu.regs[29] });
    }
}
