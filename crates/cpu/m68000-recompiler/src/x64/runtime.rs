//! The blocks' code, the table that finds it, and the calls into and out of it.
//!
//! Generated code touches only the CPU, the frame, the table, and offsets into the banks that it has masked
//! or compared into range. The `unsafe` code here rests on that, and on [`Host`].
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::marker::PhantomData;

use sameframe_code_cache::Linker;
use sameframe_m68000::{Cpu, Interpreter, SP, Transfer};

use super::block::{self, Cost};
use super::has_stale_code;
use super::memory::MAX_ACCESS_BYTES;
use super::routines::{self, Frame, PendingCall, Reason, Routines};
use super::scan::{Block, Map, queue_at};
use crate::{Bank, Host, RAM_BYTES, Slice};

/// When the cache is full, it is emptied.
const CACHE_BYTES: usize = if cfg!(test) { 128 << 10 } else { 16 << 20 };
pub(super) const TABLE_SLOTS: usize = 1 << 17;
/// Stands for an [`Edge`] while nothing has run yet.
pub(super) const NO_EDGE: u32 = u32::MAX;

/// A way out of a block: the instruction that ran last, and the next unless that is computed.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: u32,
    pub opcode: u16,
    pub to: Option<u32>,
}

/// All that the interpreter needs to run one instruction in the middle of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub pc: u32,
    pub words: [u16; 2],
    /// Where the block goes on, if it does.
    pub next: Option<u32>,
    /// What the block has yet to add to `time`, before and after the instruction.
    pub owed: [Cost; 2],
    /// The longest that the rest of the stretch can take.
    pub rest: Cost,
}

/// What generated code refers to by number.
#[derive(Default)]
pub(super) struct Notes {
    pub sites: Vec<Site>,
    pub edges: Vec<Edge>,
}

/// One stay in generated code.
#[repr(C)]
struct Context<'a, H> {
    frame: Frame,
    host: &'a mut H,
    interpreter: &'a Interpreter<H>,
    notes: &'a Notes,
    until: u64,
    map: Map,
    exit: Reason,
}

pub(super) struct Runtime<H> {
    linker: Linker<u32>,
    routines: Routines,
    notes: Notes,
    blocks: HashMap<u32, u32>,
    /// For one of the blocks that share a slot: its place in the cache, above its address.
    table: Vec<u64>,
    host: PhantomData<fn(&mut H)>,
}

#[inline]
fn slot(pc: u32) -> usize {
    pc as usize / 2 % TABLE_SLOTS
}

/// A block holds only for the queue that it was made with. Code can change behind the queue.
#[inline]
fn label(pc: u32, [opcode, next_word]: [u16; 2]) -> u64 {
    u64::from(pc) << 32 | u64::from(opcode) << 16 | u64::from(next_word)
}

impl<H: Host> Runtime<H> {
    pub(super) fn new() -> Option<Self> {
        // Every processor that has this has `sahf` too.
        is_x86_feature_detected!("popcnt").then_some(())?;
        let (code, routines) = routines::assemble(Context::<H>::serve as *const () as usize);
        Some(Self {
            linker: Linker::new(CACHE_BYTES, &code)?,
            routines,
            notes: Notes::default(),
            blocks: HashMap::new(),
            table: vec![0; TABLE_SLOTS],
            host: PhantomData,
        })
    }

    pub(super) fn is_full(&self) -> bool {
        self.linker.is_full()
    }

    pub(super) fn clear(&mut self) {
        self.blocks.drain().for_each(|(pc, _)| self.table[slot(pc)] = 0);
        self.linker.clear();
        self.notes = Notes::default();
    }

    pub(super) fn add(&mut self, block: &Block, cpu: &Cpu, checks_reads: bool) -> Option<()> {
        let (first, origin) = (block.instructions.first()?, self.linker.origin());
        let setting = block::Setting { origin, routines: &self.routines, checks_reads };
        let (code, jumps) = block::compile(block, cpu, setting, &mut self.notes)?;
        self.linker.add(label(cpu.pc, first.words), &code, jumps)?;
        self.linker.link(cpu.pc, Some(origin));
        self.blocks.insert(cpu.pc, origin);
        self.relist(cpu.pc).then_some(())
    }

    /// Puts the block at `pc` in the table, if there is one.
    pub(super) fn relist(&mut self, pc: u32) -> bool {
        let Some(&origin) = self.blocks.get(&pc) else { return false };
        self.table[slot(pc)] = u64::from(origin) << 32 | u64::from(pc);
        true
    }

    pub(super) fn remove(&mut self, pc: u32) {
        self.blocks.remove(&pc);
        self.linker.link(pc, None);
        self.table[slot(pc)] = 0;
    }

    /// The block for the processor's state.
    #[inline]
    pub(super) fn find(&self, cpu: &Cpu) -> Option<u32> {
        let origin = (self.table[slot(cpu.pc)] >> 32) as u32;
        let label = label(cpu.pc, [cpu.opcode, cpu.next_word]);
        (origin != 0 && self.linker.has_label(origin, label)).then_some(origin)
    }

    /// `entry` must be what [`Runtime::find`] has just given, and the slice no longer than
    /// [`block::MAX_SLICE_CYCLES`].
    #[inline]
    pub(super) fn run(
        &mut self,
        entry: u32,
        interpreter: &Interpreter<H>,
        cpu: &mut Cpu,
        host: &mut H,
        Slice { until, look_at }: Slice,
    ) -> Reason {
        let map = Map { rom_end: host.rom_end() };
        assert!(host.memory(Bank::Ram).bytes().len() == RAM_BYTES);
        assert!(host.memory(Bank::Rom).bytes().len() >= map.rom_end as usize);
        let (ram, rom) = (host.memory(Bank::Ram).raw(), host.memory(Bank::Rom).raw());
        let (cache, look_at) = (self.linker.executable(), look_at.clamp(cpu.clock.now, until));
        let frame = Frame {
            cpu,
            ram,
            rom,
            rom_last: map.rom_end as i32 - MAX_ACCESS_BYTES,
            known_stack_pointer: 0,
            stack_room: 0,
            stack_limit: 0,
            stack_base: std::ptr::null(),
            table: self.table.as_ptr(),
            cache,
            look_at: block::time(look_at, until),
            time: 0,
            nz: 0,
            eax: 0,
            edx: 0,
            resume: 0,
        };
        let notes = &self.notes;
        let mut context =
            Context { frame, host, interpreter, notes, until, map, exit: Reason::Lost };
        context.prepare(0);
        // SAFETY: `enter` is code with this signature, and `entry` is a block in the same cache.
        // `Host` promises that its memories stay where they are meanwhile.
        unsafe {
            let enter: extern "sysv64" fn(*mut Context<H>, *const u8) =
                std::mem::transmute(cache.add(self.routines.enter as usize));
            enter(&raw mut context, cache.add(entry as usize));
        }
        context.exit
    }
}

impl<H: Host> Context<'_, H> {
    #[inline(always)]
    fn parts(&mut self) -> (&mut Cpu, &mut H, &mut Frame) {
        // SAFETY: `Runtime::run` made the pointer from an exclusive borrow that it is not using,
        // and the generated code that shares it is not running.
        (unsafe { &mut *self.frame.cpu }, self.host, &mut self.frame)
    }

    /// Turns the state into what generated code keeps, for a place where it owes `owed`.
    #[inline(always)]
    fn prepare(&mut self, owed: Cost) {
        let until = self.until;
        let (cpu, host, frame) = self.parts();
        let calls = host.call_stack();
        frame.time = block::time(cpu.clock.now, until) - i64::from(owed);
        frame.nz = i64::from(cpu.flags.negative) << 63 | i64::from(!cpu.flags.zero);
        frame.known_stack_pointer = calls.frames().last().map_or(u32::MAX, |top| top.stack_pointer);
        frame.stack_room = calls.room() * size_of::<PendingCall>();
    }

    /// The reverse. Says whether any instruction has run since.
    #[inline(always)]
    fn settle(&mut self, owed: Cost) -> bool {
        let until = self.until;
        let (cpu, _, frame) = self.parts();
        let (cycles, instructions) = block::split(frame.time + i64::from(owed));
        cpu.clock.now = until.wrapping_add_signed(cycles);
        cpu.instructions += instructions;
        (cpu.flags.negative, cpu.flags.zero) = (frame.nz < 0, frame.nz as u32 == 0);
        instructions != 0
    }

    extern "sysv64" fn serve(&mut self, reason: Reason, innermost: *const PendingCall) -> i32 {
        if innermost != self.frame.stack_base {
            self.announce_calls(innermost);
        }
        let goes_on = match reason {
            Reason::Step => self.step(),
            Reason::Return => self.unwind(),
            _ => {
                self.follow_edge();
                self.exit = reason;
                false
            }
        };
        if !goes_on {
            return -1;
        }
        let flags = self.parts().0.flags;
        let high =
            u8::from(flags.negative) << 7 | u8::from(flags.zero) << 6 | u8::from(flags.carry);
        u16::from_be_bytes([high, flags.overflow.into()]).into()
    }

    #[inline(never)]
    fn announce_calls(&mut self, innermost: *const PendingCall) {
        let (cpu, host, frame) = self.parts();
        // SAFETY: generated code has filled the host's stack between these two with whole frames.
        let calls = unsafe {
            std::slice::from_raw_parts(innermost, frame.stack_base.offset_from_unsigned(innermost))
        };
        for &PendingCall { returns_to, stack_pointer, from, to, .. } in calls.iter().rev() {
            let call = Transfer::Call { from, to, returns_to, sp: stack_pointer.wrapping_sub(4) };
            host.transferred(&mut cpu.clock, call);
        }
    }

    #[inline(always)]
    fn step(&mut self) -> bool {
        let (interpreter, until, rom_end) = (self.interpreter, self.until, self.map.rom_end);
        let site = &self.notes.sites[self.frame.eax as usize];
        let has_run = self.settle(site.owed[0]);
        let (cpu, host, _) = self.parts();
        // Otherwise a tool may have set the program counter, which fetches nothing.
        if has_run {
            cpu.set_pc(site.pc, site.words);
            host.fetched(site.words[1]);
        }
        if !interpreter.step_in_slice(cpu, host) {
            self.exit = Reason::SliceEnded;
            return false;
        }
        let goes_on = site.next == Some(cpu.pc)
            && cpu.clock.now + (block::split(site.rest.into()).0 as u64) < until
            && host.rom_end() == rom_end
            && !has_stale_code(host);
        if goes_on {
            self.prepare(site.owed[1]);
        }
        goes_on
    }

    #[inline(never)]
    fn unwind(&mut self) -> bool {
        self.follow_edge();
        let (cpu, host, _) = self.parts();
        let sp = cpu.registers[SP].wrapping_sub(4);
        host.transferred(&mut cpu.clock, Transfer::Return { from: cpu.last_pc, to: cpu.pc, sp });
        self.prepare(0);
        true
    }

    #[inline(never)]
    fn follow_edge(&mut self) {
        self.settle(0);
        let (map, Some(edge)) = (self.map, self.notes.edges.get(self.frame.eax as usize)) else {
            return;
        };
        let (cpu, host, frame) = self.parts();
        let pc = edge.to.unwrap_or(frame.edx);
        let (bank, offset) = map.locate_code(pc).expect("the jump has checked its target");
        let words = queue_at(host.memory(bank).bytes(), offset);
        (cpu.last_pc, cpu.running_opcode) = (edge.from, edge.opcode);
        cpu.set_pc(pc, words);
        host.fetched(words[1]);
    }
}
