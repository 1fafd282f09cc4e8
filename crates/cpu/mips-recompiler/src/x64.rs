//! The blocks of x86-64 code: when they are made, how they are found, and when they are dropped.
//!
//! A block jumps straight to the next if its address is known, and through [`Tables`] if not.
#![allow(clippy::useless_conversion, reason = "the assembler's macro makes them")]

/// Assembles with the host registers named by their jobs. `rax`, `rcx` and `rdx` are scratch,
/// and `ecx` carries the guest's `pc` from one block to the next. The rest hold guest [`registers`].
macro_rules! asm {
    ($code:expr; $($line:tt)*) => {
        dynasmrt::dynasm!($code
            ; .arch x64
            ; .alias cpu, rbx
            ; .alias frame, rbp
            ; .alias cache, r13
            ; .alias ram, r14
            // The clock less the deadline. Within a block, it lags by a number that is known when compiling.
            ; .alias overtime, r15
            ; $($line)*
        )
    };
}

mod arithmetic;
mod block;
mod branches;
mod calls;
mod fetch;
mod gte;
mod guards;
mod lessons;
mod memory;
mod operand;
mod ports;
mod registers;
mod routines;
mod runtime;
mod scan;
mod waits;

use std::collections::HashMap;

use sameframe_code_cache::Sources;
use sameframe_mips::r3000::Cpu;

use crate::tables::Tables;
use crate::{Bank, Exit, Host, coherent_code};
use lessons::Lessons;
use runtime::{Entry, GuardFailure, Runtime};

/// Compiling a block takes about as long as stepping through it this many times.
const COMPILE_THRESHOLD: u16 = if cfg!(test) { 16 } else { 64 };

/// Where a block starts: its address, and the register that a load is in flight to, or 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Start {
    pc: u32,
    loading: u32,
}

impl Start {
    #[inline]
    fn of(cpu: &Cpu) -> Self {
        Self { pc: cpu.pc, loading: cpu.load_reg }
    }

    #[inline]
    fn table_index(self) -> usize {
        Tables::entry(self.pc, self.loading != 0)
    }
}

pub(crate) struct Blocks<H> {
    /// Made when first needed. The inner `None` is a system that refuses executable memory.
    runtime: std::cell::OnceCell<Option<Runtime<H>>>,
    entries: HashMap<Start, Entry>,
    sources: Sources<Start, Bank>,
    lessons: Lessons,
}

impl<H: Host> Blocks<H> {
    pub(crate) fn new() -> Self {
        let (runtime, entries, lessons) = Default::default();
        Self { runtime, entries, lessons, sources: Sources::with_threshold(COMPILE_THRESHOLD) }
    }

    fn runtime(&mut self) -> Option<&mut Runtime<H>> {
        self.runtime.get_mut()?.as_mut()
    }

    /// The block that starts at the processor's state. Given the traps, it may compile one.
    #[inline]
    pub(crate) fn find(
        &mut self,
        cpu: &Cpu,
        host: &mut H,
        tables: &mut Tables,
        is_trap: Option<&impl Fn(u32) -> bool>,
    ) -> Option<Entry> {
        if has_stale_code(host) {
            self.drop_stale(host, tables);
        }
        if host.watches_reads() && !std::mem::replace(&mut self.lessons.watches_reads, true) {
            self.clear(tables);
        }
        let start = Start::of(cpu);
        let listed = tables.0[start.table_index()];
        if listed != 0 {
            // The table has room for only one of the blocks that share an index.
            let entry = self.runtime()?.entry_for(listed, start);
            if let Some(entry) = entry.or_else(|| self.entries.get(&start).copied()) {
                tables.0[start.table_index()] = entry.offset();
                return Some(entry);
            }
        }
        let is_trap = is_trap?;
        if self.sources.arrive(cpu.pc / 4) {
            self.compile(cpu, host, tables, is_trap)
        } else {
            None
        }
    }

    #[inline]
    pub(crate) fn run(
        &mut self,
        entry: Entry,
        cpu: &mut Cpu,
        host: &mut H,
        tables: &mut Tables,
    ) -> Exit {
        let Some(runtime) = self.runtime() else { return Exit::Lost };
        let (exit, failure) = runtime.run(entry, cpu, host, tables);
        if let Some(GuardFailure { pc, expected, address }) = failure
            && self.lessons.guard_failed(pc, expected, address)
        {
            self.forget(pc, tables);
        }
        exit
    }

    #[cold]
    fn clear(&mut self, tables: &mut Tables) {
        self.entries.drain().for_each(|(start, _)| tables.0[start.table_index()] = 0);
        self.sources.clear();
        self.lessons.forget_guards();
        if let Some(runtime) = self.runtime() {
            runtime.clear();
        }
    }

    #[cold]
    fn compile(
        &mut self,
        cpu: &Cpu,
        host: &mut H,
        tables: &mut Tables,
        is_trap: &dyn Fn(u32) -> bool,
    ) -> Option<Entry> {
        let start = Start::of(cpu);
        let (bank, offset) = H::locate(start.pc).filter(|_| start.loading < 32)?;
        if !self.sources.is_due(start.pc / 4, bank, offset) {
            return None;
        }
        if let Some(&entry) = self.entries.get(&start) {
            tables.0[start.table_index()] = entry.offset();
            return Some(entry);
        }
        let room = (host.memory(bank).bytes().len() - offset) / 4;
        let words =
            scan::block(start.pc, room, |pc| coherent_code(host, pc).filter(|_| !is_trap(pc)))?;
        let (accesses, looked_beyond) =
            waits::of_accesses(start.pc, &words, |pc| host.peek_code(pc));
        if self.runtime.get_or_init(Runtime::new).as_ref()?.is_full() {
            self.clear(tables);
        }
        let (words, accesses, lessons) = (&words[..], &accesses[..], &self.lessons);
        let source = block::Source {
            start,
            words,
            accesses,
            samples: &cpu.regs,
            cache: host.cache(),
            lessons,
        };
        let entry = self.runtime.get_mut()?.as_mut()?.add(source)?;
        let source = offset..offset + 4 * room.min(words.len() + looked_beyond);
        self.sources.add(start, bank, host.memory(bank), source);
        self.entries.insert(start, entry);
        tables.0[start.table_index()] = entry.offset();
        Some(entry)
    }

    /// Drops the blocks that hold the instruction at `address`.
    pub(crate) fn forget(&mut self, address: u32, tables: &mut Tables) {
        if let Some((bank, offset)) = H::locate(address) {
            let holding = self.sources.take_holding(bank, offset);
            self.remove(holding, tables);
        }
    }

    #[cold]
    fn drop_stale(&mut self, host: &mut H, tables: &mut Tables) {
        for bank in [Bank::Ram, Bank::Rom] {
            let stale = self.sources.take_stale(bank, host.memory(bank));
            self.remove(stale, tables);
        }
    }

    fn remove(&mut self, blocks: Vec<Start>, tables: &mut Tables) {
        for start in blocks {
            self.entries.remove(&start);
            if let Some(Some(runtime)) = self.runtime.get_mut() {
                runtime.link(start, None);
            }
            tables.0[start.table_index()] = 0;
        }
    }
}

#[inline]
fn has_stale_code<H: Host>(host: &mut H) -> bool {
    host.memory(Bank::Ram).has_stale_code() || host.memory(Bank::Rom).has_stale_code()
}
