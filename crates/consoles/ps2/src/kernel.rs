//! A stand-in for the EE's kernel: enough to run a program's start-up and collect what it prints.
//!
//! Numbers and structures are those of ps2sdk's headers. Each system call is one step. The only
//! interrupt is the one that brings the IOP's answers; a call that would need another, or that
//! is not listed here, is a fault that names it.

mod iop;
mod names;
mod threads;

use std::collections::BTreeMap;

use sameframe_machine::{Address, CallStack};
use sameframe_mips::r5900::{Bus as _, Cpu};
use serde::{Deserialize, Serialize};

use crate::bus::Bus;
use crate::fault::GuestError;
use crate::memory::{Memory, RAM_SIZE, locate};

const V0: usize = 2;
const V1: usize = 3;
const A0: usize = 4;
pub(crate) const GP: usize = 28;
pub(crate) const SP: usize = 29;
pub(crate) const RA: usize = 31;

/// Addresses in the absent ROM that stand for the kernel's own code.
pub(crate) mod landmark {
    pub(crate) const RETURNED: u32 = 0xbfc0_0010;
    pub(crate) const EXITED: u32 = 0xbfc0_0020;
    pub(crate) const THREAD_END: u32 = 0xbfc0_0030;
    pub(crate) const HANDLER_END: u32 = 0xbfc0_0040;
    pub(crate) const NO_ENTRY: u32 = 0xbfc0_0050;
}

/// How many threads, semaphores or handlers there can be.
const MAX_OBJECTS: u32 = 256;
/// The most that one call reads or writes, which bounds the work of a step.
const MAX_TRANSFER: u32 = 1 << 20;
const FAILED: u32 = u32::MAX;

/// A line of execution that is not running.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Context {
    pub(crate) cpu: Cpu,
    pub(crate) call_stack: CallStack,
}

impl Context {
    fn of(cpu: &Cpu, bus: &Bus) -> Self {
        Self { cpu: cpu.clone(), call_stack: bus.call_stack.clone() }
    }

    pub(crate) fn resume(self, cpu: &mut Cpu, bus: &mut Bus) {
        (*cpu, bus.call_stack) = (self.cpu, self.call_stack);
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Handler {
    is_dma: bool,
    cause: u32,
    function: Address,
    argument: u32,
    global_pointer: Address,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Kernel {
    scheduler: threads::Scheduler,
    iop: iop::Iop,
    handlers: BTreeMap<u32, Handler>,
    /// Which interrupts are enabled: the interrupt controller's, then the DMA controller's.
    enabled: [u32; 2],
    /// What a handler interrupted.
    interrupted: Option<Context>,
    main_stack: Address,
    heap_end: Address,
    settings: u32,
    gs_mask: u32,
    pub(crate) exit_status: i32,
}

impl Kernel {
    pub(crate) fn new() -> Self {
        Self {
            scheduler: threads::Scheduler::new(),
            iop: iop::Iop::default(),
            handlers: BTreeMap::new(),
            enabled: [0; 2],
            interrupted: None,
            main_stack: RAM_SIZE,
            heap_end: 0,
            settings: 0,
            gs_mask: 0xff00,
            exit_status: 0,
        }
    }
}

/// Adds an object under the lowest free number.
fn register<T>(objects: &mut BTreeMap<u32, T>, object: T) -> u32 {
    let Some(id) = (1..MAX_OBJECTS).find(|id| !objects.contains_key(id)) else { return FAILED };
    objects.insert(id, object);
    id
}

/// The name of the kernel routine that is the next step, if one is.
pub(crate) fn next_service(cpu: &Cpu, memory: &Memory) -> Option<&'static str> {
    match cpu.pc() {
        landmark::THREAD_END => Some("ExitThread"),
        landmark::HANDLER_END => Some("ExitHandler"),
        landmark::NO_ENTRY => Some("start"),
        pc => {
            let word = u32::from_le_bytes(memory.peek(pc, 4).ok()?.try_into().ok()?);
            let is_syscall = pc.is_multiple_of(4) && word & 0xfc00_003f == 0x0c;
            is_syscall.then(|| names::of((cpu.word(V1) as i32).unsigned_abs()))
        }
    }
}

/// One step of the kernel.
pub(crate) struct Service<'a> {
    pub(crate) kernel: &'a mut Kernel,
    pub(crate) cpu: &'a mut Cpu,
    pub(crate) bus: &'a mut Bus,
}

impl Service<'_> {
    /// Without `may_switch`, as during a call from outside, the same thread goes on.
    pub(crate) fn step(mut self, name: &str, may_switch: bool) -> Result<(), GuestError> {
        let arguments = std::array::from_fn(|index| self.cpu.word(A0 + index));
        match name {
            "start" => {
                return Err(GuestError::new(
                    "a saved state or a lone overlay has nowhere to start; call a function in it",
                ));
            }
            "Exit" => {
                self.exit(arguments[0] as i32);
                return Ok(());
            }
            "ExitHandler" => {
                let stray = || GuestError::new("a return from an interrupt that was never taken");
                self.kernel.interrupted.take().ok_or_else(stray)?.resume(self.cpu, self.bus);
            }
            _ => {
                let result = self.call(name, arguments)?;
                self.cpu.set_word(V0, result);
                self.cpu.skip();
            }
        }
        if self.kernel.interrupted.is_none() && !self.deliver_answer()? {
            self.dispatch(may_switch)?;
        }
        Ok(())
    }

    fn exit(&mut self, status: i32) {
        self.kernel.exit_status = status;
        self.cpu.set_pc(landmark::EXITED);
    }

    fn call(&mut self, name: &str, arguments: [u32; 5]) -> Result<u32, GuestError> {
        let [a, b, c, d, _] = arguments;
        let kernel = &mut *self.kernel;
        Ok(match name {
            "SetupThread" => self.set_up_main_thread(b, c, d)?,
            "SetupHeap" => {
                kernel.heap_end = if b as i32 >= 0 { a.wrapping_add(b) } else { kernel.main_stack };
                let end = kernel.heap_end;
                self.hand_over(a, end.saturating_sub(a));
                end
            }
            "EndOfHeap" => kernel.heap_end,
            "GetMemorySize" => RAM_SIZE,
            "AddIntcHandler" | "AddDmacHandler" => {
                let (is_dma, global_pointer) = (name == "AddDmacHandler", self.cpu.word(GP));
                let handler =
                    Handler { is_dma, cause: a, function: b, argument: d, global_pointer };
                let id = register(&mut kernel.handlers, handler);
                if !is_dma || a != iop::ANSWER_CHANNEL {
                    self.bus.not_modelled(b, || format!("{name}: interrupt {a} is never raised"));
                }
                id
            }
            "RemoveIntcHandler" | "RemoveDmacHandler" => {
                kernel.handlers.remove(&b).map_or(FAILED, |_| 0)
            }
            "EnableIntc" | "DisableIntc" | "EnableDmac" | "DisableDmac" => {
                let enabled = &mut kernel.enabled[usize::from(name.ends_with("Dmac"))];
                let (old, bit) = (*enabled, 1u32.wrapping_shl(a));
                *enabled = if name.starts_with("Enable") { old | bit } else { old & !bit };
                u32::from(*enabled != old)
            }
            "SetOsdConfigParam" => {
                [self.kernel.settings] = self.read_words(a)?;
                0
            }
            "GetOsdConfigParam" => self.write_words(a, &[self.kernel.settings]).map(|()| 0)?,
            "GetOsdConfigParam2" => self.write(a, &[0; 4][..b.min(4) as usize]).map(|()| 0)?,
            "GsGetIMR" => kernel.gs_mask,
            "GsPutIMR" => std::mem::replace(&mut kernel.gs_mask, a),
            "ResetEE" | "SetGsCrt" => {
                self.bus.not_modelled(0, || format!("{name} does nothing without a GS"));
                0
            }
            "Deci2Call" if a == 0x10 => {
                let [text] = self.read_words(b)?;
                let text = self.read_string(text)?;
                self.print(&text);
                0
            }
            // There are no caches. The rest are how start-up code patches Sony's kernel, and
            // sets up the TLB as it already is.
            "FlushCache" | "EnableCache" | "DisableCache" | "SetSyscall" | "Copy"
            | "GetEntryAddress" | "InitTLB" | "SetTLBEntry" => 0,
            _ if name.starts_with("Sif") => self.link_call(name, a, b)?,
            _ => self.thread_call(name, a, b)?.ok_or_else(|| {
                GuestError::not_modelled(&format!(
                    "system call {} ({name})",
                    self.cpu.word(V1) as i32
                ))
            })?,
        })
    }

    /// Returns the stack pointer. A `stack` of -1 asks for the top of memory.
    fn set_up_main_thread(
        &mut self,
        stack: u32,
        size: u32,
        arguments: u32,
    ) -> Result<u32, GuestError> {
        let stack = if stack == FAILED { (RAM_SIZE - 0x1000).wrapping_sub(size) } else { stack };
        self.kernel.main_stack = stack;
        self.hand_over(stack, size);
        if arguments != 0 {
            self.write_words(arguments, &[0])?;
        }
        Ok(threads::initial_stack_pointer(stack, size))
    }

    /// The kernel clears memory before it starts a program, so a stack or heap may be read at once.
    fn hand_over(&mut self, start: Address, size: u32) {
        if let Ok(range) = locate(start, size as usize) {
            self.bus.memory.seed(range);
        }
    }

    fn print(&mut self, text: &[u8]) {
        std::sync::Arc::make_mut(&mut self.bus.devices).print(text);
    }

    /// Bytes that nothing wrote read as zero: callers pass structures with unused fields.
    fn read(&mut self, at: Address, length: u32) -> Result<Vec<u8>, GuestError> {
        if length > MAX_TRANSFER {
            return Err(GuestError::new(format!(
                "the kernel was asked to move {length} bytes at once"
            )));
        }
        let mut bytes = vec![0; length as usize];
        for (offset, byte) in (0..).zip(bytes.chunks_mut(1)) {
            match self.bus.load(at.wrapping_add(offset), byte) {
                Err(bad) if !matches!(bad.refusal, crate::bus::Refusal::Unseeded) => {
                    return Err(bad.into());
                }
                _ => {}
            }
        }
        Ok(bytes)
    }

    fn read_words<const N: usize>(&mut self, at: Address) -> Result<[u32; N], GuestError> {
        Ok(words(&self.read(at, 4 * N as u32)?))
    }

    fn read_string(&mut self, at: Address) -> Result<Vec<u8>, GuestError> {
        let mut text = Vec::new();
        for offset in 0..MAX_TRANSFER {
            match self.read(at.wrapping_add(offset), 1)?[0] {
                0 => break,
                byte => text.push(byte),
            }
        }
        Ok(text)
    }

    fn write(&mut self, at: Address, bytes: &[u8]) -> Result<(), GuestError> {
        let unit = if at.is_multiple_of(4) { 4 } else { 1 };
        for (offset, part) in (0..).step_by(unit).zip(bytes.chunks(unit)) {
            self.bus.store(at.wrapping_add(offset), part)?;
        }
        Ok(())
    }

    fn write_words(&mut self, at: Address, words: &[u32]) -> Result<(), GuestError> {
        self.write(at, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }
}

/// The first `N` words of `bytes`, with zeros where they run out.
fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|index| {
        bytes.as_chunks().0.get(index).map_or(0, |w| u32::from_le_bytes(*w))
    })
}
