//! Chooses between generated code and the interpreter, and makes and drops the blocks.
#![allow(clippy::useless_conversion, reason = "the assembler's macro makes them")]

/// Assembles with the host registers named by their jobs. `r8` to `r15` are `d0` to `d7`, and
/// `rax`, `rcx` and `rdx` are scratch. From one block to the next, `eax` carries the number of the
/// jump's [`runtime::Edge`], and `edx` its target if that was computed.
macro_rules! asm {
    ($code:expr; $($line:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi as _, DynasmLabelApi as _};
        dynasmrt::dynasm!($code
            ; .arch x64
            ; .alias cpu, rbx
            ; .alias frame, rbp
            // N is its top bit, and Z says that its low half is zero: a result, sign-extended.
            ; .alias nz, rsi
            // See `block::Cost`.
            ; .alias time, rdi
            ; $($line)*
        )
    }};
}

/// An instruction on the low `$size` bytes of a register, alone or with a register or an `i32`.
macro_rules! sized {
    ($code:expr, $size:expr; $op:ident $to:expr) => {
        match $size {
            Size::Byte => asm!($code; $op Rb($to)),
            Size::Word => asm!($code; $op Rw($to)),
            Size::Long => asm!($code; $op Rd($to)),
        }
    };
    ($code:expr, $size:expr; $op:ident $to:expr, $value:expr) => {
        match ($size, $value) {
            (Size::Byte, Value::Register(from)) => asm!($code; $op Rb($to), Rb(from)),
            (Size::Word, Value::Register(from)) => asm!($code; $op Rw($to), Rw(from)),
            (Size::Long, Value::Register(from)) => asm!($code; $op Rd($to), Rd(from)),
            (Size::Byte, Value::Constant(value)) => asm!($code; $op Rb($to), BYTE value as i8),
            (Size::Word, Value::Constant(value)) => asm!($code; $op Rw($to), WORD value as i16),
            (Size::Long, Value::Constant(value)) => asm!($code; $op Rd($to), DWORD value),
        }
    };
}

/// The offset of a field of the [`routines::Frame`].
macro_rules! field {
    ($($name:tt)*) => { std::mem::offset_of!(crate::x64::routines::Frame, $($name)*) as i32 };
}

/// The same for the [`Cpu`], in which generated code keeps the address registers, C, V and X.
macro_rules! in_cpu {
    ($($name:tt)*) => { std::mem::offset_of!(sameframe_m68000::Cpu, $($name)*) as i32 };
}

mod arithmetic;
mod bits;
mod block;
mod branches;
mod flags;
mod memory;
mod movement;
mod routines;
mod runtime;
mod scan;

use std::cell::OnceCell;

use sameframe_code_cache::Sources;
use sameframe_m68000::{Cpu, Exit, Interpreter, Status};

use crate::{Bank, Host, Slice};
use routines::Reason;
use runtime::Runtime;
use scan::Map;

/// An instruction that leaves the program counter further on than this has jumped.
const MAX_INSTRUCTION_BYTES: u32 = 10;
/// A cartridge that hides compiled code more often than this gets none compiled there again.
const MAX_REMAPS: u32 = 8;

/// A faster way to run a [`Cpu`] on one [`Host`]. It holds no guest state.
pub struct Recompiler<H> {
    /// Made when first needed. The inner `None` is a system that cannot run generated code.
    runtime: OnceCell<Option<Runtime<H>>>,
    sources: Sources<u32, Bank>,
    /// Blocks test their reads for watches. Once on, it stays on, so that they need not be made again.
    checks_reads: bool,
    /// Blocks rely on there being ROM up to here.
    rom_needed: u32,
    rom_limit: u32,
    remaps: u32,
}

impl<H: Host> Default for Recompiler<H> {
    fn default() -> Self {
        Self {
            runtime: OnceCell::new(),
            sources: Sources::default(),
            checks_reads: false,
            rom_needed: 0,
            rom_limit: u32::MAX,
            remaps: 0,
        }
    }
}

impl<H: Host> Recompiler<H> {
    /// Must be told of each address that [`sameframe_m68000::Bus::stops_at`] comes to accept.
    pub fn forget(&mut self, address: u32) {
        if let Some((bank, offset)) = (Map { rom_end: self.rom_needed }).locate(address, 1) {
            let holding = self.sources.take_holding(bank, offset);
            self.remove(holding);
        }
    }

    /// Does the job of [`Interpreter::run`].
    #[inline]
    pub fn run(
        &mut self,
        interpreter: &Interpreter<H>,
        cpu: &mut Cpu,
        host: &mut H,
        slice: Slice,
    ) -> Exit {
        let is_plain = cpu.status == Status::Running
            && !(cpu.tracing || cpu.level_7_taken)
            && !cpu.exception_is_pending(host.interrupt_level());
        if !is_plain || matches!(self.runtime.get(), Some(None)) {
            return interpreter.run(cpu, host, slice.until.min(slice.look_at));
        }
        let until = slice.until.min(cpu.clock.now + block::MAX_SLICE_CYCLES);
        // Blocks start only where control arrives.
        let mut has_arrived = true;
        while cpu.clock.now < until {
            if host.stops_at(cpu.pc) {
                return Exit::Breakpoint;
            }
            let (from, entry) = (cpu.pc, self.find(cpu, host, has_arrived));
            let reason = match (entry, self.runtime()) {
                (Some(entry), Some(runtime)) => {
                    runtime.run(entry, interpreter, cpu, host, Slice { until, ..slice })
                }
                _ if interpreter.step_in_slice(cpu, host) => Reason::Lost,
                _ => Reason::SliceEnded,
            };
            match reason {
                Reason::Lost => {}
                Reason::OutOfTime => return interpreter.run(cpu, host, until),
                _ => break,
            }
            let went_on = (1..=MAX_INSTRUCTION_BYTES).contains(&cpu.pc.wrapping_sub(from));
            has_arrived = entry.is_some() || !went_on;
        }
        Exit::SliceEnded
    }

    #[inline]
    fn runtime(&mut self) -> Option<&mut Runtime<H>> {
        self.runtime.get_mut()?.as_mut()
    }

    #[inline]
    fn find(&mut self, cpu: &Cpu, host: &mut H, may_compile: bool) -> Option<u32> {
        if has_stale_code(host)
            || host.rom_end() < self.rom_needed
            || host.watches_reads() && !self.checks_reads
        {
            self.drop_stale(host);
        }
        if let Some(entry) = self.runtime().and_then(|runtime| runtime.find(cpu)) {
            return Some(entry);
        }
        if may_compile && self.sources.arrive(cpu.pc / 2) { self.compile(cpu, host) } else { None }
    }

    #[cold]
    fn compile(&mut self, cpu: &Cpu, host: &mut H) -> Option<u32> {
        let map = Map { rom_end: host.rom_end().min(self.rom_limit) };
        let (bank, offset) = map.locate_code(cpu.pc)?;
        if !self.sources.is_due(cpu.pc / 2, bank, offset) {
            return None;
        }
        if self.runtime.get_or_init(Runtime::new).as_ref()?.is_full() {
            self.clear();
        }
        if !self.runtime()?.relist(cpu.pc) {
            let block = scan::block(cpu.pc, map, host)?;
            let checks_reads = self.checks_reads;
            self.runtime()?.add(&block, cpu, checks_reads)?;
            self.rom_needed = self.rom_needed.max(block.rom_needed);
            self.sources.add(cpu.pc, bank, host.memory(bank), offset..offset + block.source_bytes);
        }
        self.runtime()?.find(cpu)
    }

    #[cold]
    fn drop_stale(&mut self, host: &mut H) {
        for bank in [Bank::Ram, Bank::Rom] {
            let stale = self.sources.take_stale(bank, host.memory(bank));
            self.remove(stale);
        }
        if host.rom_end() < self.rom_needed {
            self.remaps += 1;
            if self.remaps > MAX_REMAPS {
                self.rom_limit = host.rom_end();
            }
            self.clear();
        }
        if host.watches_reads() && !self.checks_reads {
            self.checks_reads = true;
            self.clear();
        }
    }

    fn remove(&mut self, blocks: Vec<u32>) {
        if let Some(runtime) = self.runtime() {
            blocks.into_iter().for_each(|pc| runtime.remove(pc));
        }
    }

    fn clear(&mut self) {
        self.sources.clear();
        self.rom_needed = 0;
        if let Some(runtime) = self.runtime() {
            runtime.clear();
        }
    }
}

#[inline]
fn has_stale_code<H: Host>(host: &mut H) -> bool {
    host.memory(Bank::Ram).has_stale_code() || host.memory(Bank::Rom).has_stale_code()
}
