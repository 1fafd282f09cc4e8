//! The blocks' code and table, and the calls into and out of generated code.
//!
//! Generated code touches only the processor, its [`Frame`], the table, and offsets into memory
//! that it has compared into the [`Layout`]. The `unsafe` code here rests on that, and on [`Host`].
#![allow(unsafe_code)]

use std::collections::HashMap;

use sameframe_code_cache::Linker;
use sameframe_machine::{Ram, RawRam};
use sameframe_mips::r5900::{Cpu, Exception, Slot};

use super::block;
use super::routines::{self, Routines};
use super::scan::Instruction;
use crate::{Host, Layout, Outcome, interpret};

/// When the cache is full, it is emptied.
const CACHE_BYTES: usize = 16 << 20;
pub(super) const TABLE_ENTRIES: usize = 1 << 16;
const SP: usize = 29;

/// Why generated code came back.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Exit {
    /// The next instruction is not compiled.
    Lost,
    /// The next stretch of instructions would pass the deadline.
    OutOfTime,
    /// The interpreter has done what the block did not expect, and has left the position.
    Interpreted,
}

/// Instructions that the interpreter runs in the middle of a block.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub pc: u32,
    pub count: u32,
    /// The cycles already paid for these and the rest of their stretch.
    pub ahead: u32,
    pub slot: Slot,
    /// What follows the first of them, unless it is computed.
    pub next_pc: Option<u32>,
}

/// What generated code reaches through its `frame` register.
#[repr(C)]
pub(super) struct Frame {
    pub cpu: *mut Cpu,
    pub ram: RawRam,
    pub table: *const [u32; 2],
    pub cache: *const u8,
    pub left: u64,
    /// A computed jump's target, while its delay slot runs; and on leaving, the guest's `pc`.
    pub target: u32,
    /// The addresses of the [`Stay`]'s functions of these names.
    pub interpret: usize,
    pub called: usize,
    pub jumped: usize,
}

/// One stay in generated code.
#[repr(C)]
struct Stay<'a, H: Host> {
    frame: Frame,
    host: *mut H,
    sites: &'a [Site],
    deadline: u64,
    outcome: Outcome<H>,
}

pub(super) struct Runtime {
    linker: Linker<u32>,
    routines: Routines,
    layout: Layout,
    sites: Vec<Site>,
    entries: HashMap<u32, u32>,
    /// The address and entry of one of the blocks that share each index, or zeros.
    table: Vec<[u32; 2]>,
}

#[inline]
fn table_index(pc: u32) -> usize {
    pc as usize / 4 % TABLE_ENTRIES
}

impl Runtime {
    pub fn new(layout: Layout, ram: &Ram) -> Option<Self> {
        let (scratchpad, offset) = &layout.scratchpad;
        let end = layout.direct.end.max(offset + scratchpad.len() as u32);
        let edges =
            [layout.direct.start, layout.direct.end, scratchpad.start, scratchpad.end, *offset];
        assert!(
            edges.iter().all(|edge| edge.is_multiple_of(16))
                && layout.seeded_bits.is_multiple_of(2)
        );
        assert!(end <= layout.seeded_bits && layout.seeded_byte(end) <= ram.bytes().len());
        let (code, routines) = routines::assemble(&layout)?;
        let linker = Linker::new(CACHE_BYTES, &code)?;
        let (sites, entries) = Default::default();
        Some(Self { linker, routines, layout, sites, entries, table: vec![[0; 2]; TABLE_ENTRIES] })
    }

    pub fn is_full(&self) -> bool {
        self.linker.is_full()
    }

    pub fn clear(&mut self) {
        self.linker.clear();
        self.sites.clear();
        self.entries.clear();
        self.table.fill([0; 2]);
    }

    #[inline]
    pub fn find(&self, pc: u32) -> Option<u32> {
        let [listed, entry] = self.table[table_index(pc)];
        (listed == pc && entry != 0).then_some(entry)
    }

    /// Puts a block back in the table, if it exists.
    pub fn relist(&mut self, pc: u32) -> bool {
        self.entries.get(&pc).map(|&entry| self.table[table_index(pc)] = [pc, entry]).is_some()
    }

    pub fn add(&mut self, instructions: &[Instruction]) -> Option<()> {
        let (pc, origin) = (instructions.first()?.pc, self.linker.origin());
        let (code, jumps) =
            block::compile(instructions, origin, &self.routines, &self.layout, &mut self.sites)?;
        self.linker.add(pc.into(), &code, jumps)?;
        self.linker.link(pc, Some(origin));
        self.entries.insert(pc, origin);
        self.relist(pc);
        Some(())
    }

    pub fn remove(&mut self, pc: u32) {
        if self.entries.remove(&pc).is_some() {
            self.linker.link(pc, None);
            self.table[table_index(pc)] = [0; 2];
        }
    }

    /// The clock must be below the deadline, and `entry` must be for the processor's `pc`.
    #[inline]
    pub fn run<H: Host>(
        &mut self,
        entry: u32,
        cpu: &mut Cpu,
        host: &mut H,
    ) -> Result<Exit, Exception<H::Error>> {
        let (cache, deadline) = (self.linker.executable(), host.deadline());
        let frame = Frame {
            cpu,
            ram: host.ram().raw(),
            table: self.table.as_ptr(),
            cache,
            left: deadline - host.cycles(),
            target: 0,
            interpret: Stay::<H>::interpret as *const () as usize,
            called: Stay::<H>::called as *const () as usize,
            jumped: Stay::<H>::jumped as *const () as usize,
        };
        let mut stay = Stay { frame, host, sites: &self.sites, deadline, outcome: Ok(()) };
        // SAFETY: `enter` is code with this signature, `entry` is a block in the same cache, and
        // the stay's pointers come from borrows that outlast the call. `new` checked the layout
        // against the memory, which `Host` promises stays where it is.
        let exit = unsafe {
            let enter: extern "sysv64" fn(*mut Stay<H>, *const u8) -> Exit =
                std::mem::transmute(cache.add(self.routines.enter as usize));
            enter(&raw mut stay, cache.add(entry as usize))
        };
        if exit != Exit::Interpreted {
            cpu.set_pc(stay.frame.target);
            host.set_cycles(deadline - stay.frame.left);
        }
        stay.outcome.map(|()| exit)
    }
}

impl<H: Host> Stay<'_, H> {
    #[inline]
    fn parts(&mut self) -> (&mut Cpu, &mut H) {
        // SAFETY: `Runtime::run` made both from exclusive borrows that it is not using, and the
        // generated code that shares them is waiting for this call to return.
        unsafe { (&mut *self.frame.cpu, &mut *self.host) }
    }

    /// Runs a site's instructions, and says whether the block can go on.
    extern "sysv64" fn interpret(&mut self, site: u32, left: u64) -> bool {
        let (site, deadline) = (self.sites[site as usize], self.deadline);
        let start = deadline - left - u64::from(site.ahead);
        let end = start + u64::from(site.count);
        let next_pc = site.next_pc.unwrap_or(self.frame.target);
        let (cpu, host) = self.parts();
        cpu.set_position(site.pc, next_pc, site.slot);
        host.set_cycles(start);
        if let Err(exception) = interpret(cpu, host, end, false) {
            self.outcome = Err(exception);
            return false;
        }
        host.cycles() == end
            && host.deadline() == deadline
            && cpu.is_in_sequence()
            && cpu.pc() == next_pc.wrapping_add(4 * (site.count - 1))
            && !host.ram().has_stale_code()
    }

    extern "sysv64" fn called(&mut self, target: u32, site: u32) {
        let (cpu, host) = self.parts();
        host.called(site, target, cpu.word(SP));
    }

    extern "sysv64" fn jumped(&mut self, target: u32) {
        let (cpu, host) = self.parts();
        host.jumped(target, cpu.word(SP));
    }
}
