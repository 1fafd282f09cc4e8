//! Chooses between generated code and the interpreter, and makes and drops the blocks.
#![allow(clippy::useless_conversion, reason = "the assembler's macro makes them")]

/// Assembles with the host registers named by their jobs. `rax`, `rcx` and `rdx` are scratch, and
/// `eax` carries the guest's `pc` from one block to the next.
macro_rules! asm {
    ($code:expr; $($line:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi as _, DynasmLabelApi as _};
        dynasmrt::dynasm!($code
            ; .arch x64
            ; .alias cpu, rbx
            ; .alias ram, rbp
            ; .alias frame, r13
            ; .alias page_flags, r14
            // The cycles before the deadline, with the stretch under way already paid for.
            ; .alias left, r15
            ; $($line)*
        )
    }};
}

/// The offset of a field of the [`runtime::Frame`].
macro_rules! field {
    ($($name:tt)*) => { std::mem::offset_of!(crate::x64::runtime::Frame, $($name)*) as i32 };
}

mod arithmetic;
mod block;
mod branches;
mod memory;
mod registers;
mod routines;
mod runtime;
mod scan;

use sameframe_code_cache::Sources;
use sameframe_machine::Ram;
use sameframe_mips::r5900::Cpu;

use crate::{Host, Layout, Outcome, interpret};
use runtime::{Exit, Runtime};

/// When watches stop runs sooner than this, entering generated code costs more than it saves.
const BRIEF_RUN_CYCLES: u64 = 16;

#[derive(Default)]
pub(crate) struct Blocks {
    /// Made when first needed. The inner `None` is a system that refuses executable memory.
    runtime: Option<Option<Runtime>>,
    sources: Sources<u32, ()>,
    last_run_was_brief: bool,
    pub compiled_cycles: u64,
}

impl Blocks {
    #[inline]
    pub fn run<H: Host>(&mut self, cpu: &mut Cpu, host: &mut H) -> Outcome<H> {
        let (start, deadline) = (host.cycles(), host.deadline());
        if std::mem::take(&mut self.last_run_was_brief) {
            interpret(cpu, host, start.saturating_add(BRIEF_RUN_CYCLES), false)?;
        }
        while host.cycles() < host.deadline() && !host.is_trap(cpu.pc()) {
            let before = host.cycles();
            let (Some(entry), Some(Some(runtime))) = (self.find(cpu, host), &mut self.runtime)
            else {
                interpret(cpu, host, u64::MAX, true)?;
                continue;
            };
            let exit = runtime.run(entry, cpu, host);
            self.compiled_cycles += host.cycles() - before;
            if exit? == Exit::OutOfTime {
                interpret(cpu, host, u64::MAX, false)?;
            }
        }
        self.last_run_was_brief =
            host.deadline() < deadline && host.cycles() - start <= BRIEF_RUN_CYCLES;
        Ok(())
    }

    pub fn forget(&mut self, address: u32) {
        let holding = self.sources.take_holding((), address as usize);
        self.remove(holding);
    }

    #[inline]
    fn find<H: Host>(&mut self, cpu: &Cpu, host: &mut H) -> Option<u32> {
        if host.ram().has_stale_code() {
            self.drop_stale(host.ram());
        }
        let pc = cpu.pc();
        if !(cpu.is_in_sequence() && pc.is_multiple_of(4) && H::LAYOUT.direct.contains(&pc)) {
            return None;
        }
        if let Some(Some(runtime)) = &self.runtime
            && let Some(entry) = runtime.find(pc)
        {
            return Some(entry);
        }
        if self.sources.arrive(pc / 4) { self.compile(pc, host) } else { None }
    }

    #[cold]
    fn compile<H: Host>(&mut self, pc: u32, host: &mut H) -> Option<u32> {
        if !self.sources.is_due(pc / 4, (), pc as usize) {
            return None;
        }
        let runtime =
            self.runtime.get_or_insert_with(|| Runtime::new(H::LAYOUT, host.ram())).as_mut()?;
        if runtime.is_full() {
            runtime.clear();
            self.sources.clear();
        }
        if !runtime.relist(pc) {
            let instructions = scan::block(pc, |at| code_at(host, at));
            runtime.add(&instructions)?;
            let source = pc as usize..pc as usize + 4 * instructions.len();
            self.sources.add(pc, (), host.ram(), source);
            // A restore can make a `nop` unseeded without changing it.
            let mut nops = instructions.iter().filter(|it| it.word.0 == 0);
            if let Some(first) = nops.next() {
                let [first, last] = [first, nops.next_back().unwrap_or(first)]
                    .map(|nop| H::LAYOUT.seeded_byte(nop.pc));
                self.sources.add(pc, (), host.ram(), first..last + 1);
            }
        }
        runtime.find(pc)
    }

    #[cold]
    fn drop_stale(&mut self, ram: &mut Ram) {
        let stale = self.sources.take_stale((), ram);
        self.remove(stale);
    }

    fn remove(&mut self, blocks: Vec<u32>) {
        if let Some(Some(runtime)) = &mut self.runtime {
            blocks.into_iter().for_each(|pc| runtime.remove(pc));
        }
    }
}

impl Layout {
    fn seeded_byte(&self, offset: u32) -> usize {
        (self.seeded_bits + offset / 8) as usize
    }
}

/// The instruction at an aligned address, if a block may hold it.
fn code_at<H: Host>(host: &mut H, pc: u32) -> Option<u32> {
    if !H::LAYOUT.direct.contains(&pc) || host.is_trap(pc) {
        return None;
    }
    let word = u32::from_le_bytes(host.ram().read(pc as usize));
    let is_seeded = host.ram().bytes()[H::LAYOUT.seeded_byte(pc)] >> (pc % 8) & 0xf != 0;
    (word != 0 || is_seeded).then_some(word)
}
