//! The code cache, the routines that all blocks share, and the ways in and out of generated code.
//!
//! Generated code touches only the processor, the tables, and RAM and scratchpad offsets that it
//! has masked or compared into range. All that is `unsafe` in this crate rests on that, and is here.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_machine::{PAGE_BITS, RawRam, flag};
use sameframe_mips::r3000::{Cpu, Slot, Transfer};
use sameframe_mips::word::Word;

use super::block::{self, Code};
use super::memory::OUTSIDE_RAM;
use super::ports::{self, RecentPorts};
use super::{Start, has_stale_code};
use crate::tables::Tables;
use crate::{Bank, Exit, Host, RAM_BYTES, SCRATCHPAD, SCRATCHPAD_BYTES, dispatch};

/// When the cache is full, it is emptied.
const CACHE_BYTES: usize = if cfg!(test) { 128 << 10 } else { 32 << 20 };
const MAX_BLOCK_BYTES: usize = 64 << 10;

/// The stack frame of generated code: a pointer to the [`Context`], and a computed jump's target.
pub(super) const CONTEXT: i32 = 0;
pub(super) const JUMP_TARGET: i32 = 8;
const FRAME_BYTES: i32 = 24;

const EXCEPTION_VECTORS: [u32; 2] = [0x8000_0080, 0xbfc0_0180];

/// All that the stepper needs to run one instruction in the middle of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub(super) pc: u32,
    pub(super) word: u32,
    /// The cycles already paid for this instruction and the rest of its stretch.
    pub(super) ahead: u32,
    pub(super) cycles: u8,
    /// The register that a load is in flight to, or 0.
    pub(super) loading: u8,
    /// The block expects this instruction's load to have landed.
    pub(super) lands_at_once: bool,
    pub(super) slot: Slot,
    /// In a taken slot, the branch's target, unless it is computed.
    pub(super) target: Option<u32>,
}

/// Offsets into the cache, except for the two addresses of Rust functions.
#[derive(Default)]
pub(super) struct Routines {
    /// These three leave, with `edi` as the guest's `pc`. `lost` is at 0, which an empty entry holds.
    pub(super) lost: u32,
    pub(super) out_of_time: u32,
    pub(super) at_loop_head: u32,
    /// Has the stepper run site `esi`. It sets ZF if the block cannot go on.
    pub(super) step: u32,
    /// Leaves, with the processor as the stepper left it.
    pub(super) stepped_out: u32,
    /// For loads, then stores: of a byte, a halfword, a word, and the word around an address. Sets
    /// ZF and makes `[ram + rax]` the operand, if address `edx` needs no more care. Keeps `edi`.
    pub(super) locate: [[u32; 4]; 2],
    enter: u32,
    pub(super) called: usize,
    pub(super) returned: usize,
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
    cpu: *mut Cpu,
    host: *mut H,
    tables: *mut u32,
    sites: *const [Site],
    ram: RawRam,
    scratchpad: RawRam,
    /// The clock is `deadline + overtime`.
    deadline: u64,
    overtime: i64,
    ports: RecentPorts,
}

pub(super) struct Runtime<H> {
    cache: region::Allocation,
    routines: Routines,
    routines_end: usize,
    used: usize,
    sites: Vec<Site>,
    host: PhantomData<fn(&mut H)>,
}

// SAFETY: the runtime alone owns the cache, and nothing in it refers to a thread.
unsafe impl<H> Send for Runtime<H> {}

impl<H: Host> Runtime<H> {
    pub(super) fn new() -> Option<Self> {
        let cache = region::alloc(CACHE_BYTES, region::Protection::READ_WRITE_EXECUTE).ok()?;
        let (code, routines) = assemble_routines::<H>();
        let routines_end = code.len();
        let mut runtime =
            Self { cache, routines, routines_end, used: 0, sites: Vec::new(), host: PhantomData };
        runtime.append(&code)?;
        Some(runtime)
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the allocation is this long and writable, and no generated code is running.
        unsafe { std::slice::from_raw_parts_mut(self.cache.as_mut_ptr(), CACHE_BYTES) }
    }

    fn append(&mut self, code: &[u8]) -> Option<()> {
        let range = self.used..self.used + code.len();
        self.bytes().get_mut(range.clone())?.copy_from_slice(code);
        self.used = range.end;
        Some(())
    }

    pub(super) fn is_full(&self) -> bool {
        self.used + MAX_BLOCK_BYTES > CACHE_BYTES
    }

    /// Every [`Entry`] must be forgotten first.
    pub(super) fn clear(&mut self) {
        self.used = self.routines_end;
        self.sites.clear();
    }

    /// Compiles a block. Its [`Start`] is kept just before its code.
    pub(super) fn add(&mut self, start: Start, words: &[Word]) -> Option<Entry> {
        let label = label(start);
        let origin = (self.used + label.len()).next_multiple_of(16);
        let code = block::compile(start, words, origin as u32, &self.routines, &mut self.sites)?;
        self.used = origin - label.len();
        self.append(&label)?;
        self.append(&code).map(|()| Entry(origin as u32))
    }

    /// The block that a table lists at `offset`, if it is the one for `start`.
    #[inline]
    pub(super) fn entry_for(&mut self, offset: u32, start: Start) -> Option<Entry> {
        (self.bytes()[..offset as usize].last_chunk() == Some(&label(start)))
            .then_some(Entry(offset))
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
        let [ram, scratchpad] =
            [(Bank::Ram, RAM_BYTES), (Bank::Scratchpad, SCRATCHPAD_BYTES)].map(|(bank, size)| {
                assert_eq!(host.memory(bank).bytes().len(), size);
                host.memory(bank).raw()
            });
        let (deadline, overtime) = budget(host);
        let (tables, sites) = (tables.0.as_mut_ptr(), &raw const *self.sites);
        let mut context = Context {
            cpu,
            host,
            tables,
            sites,
            ram,
            scratchpad,
            deadline,
            overtime,
            ports: RecentPorts::new(),
        };
        // SAFETY: `enter` is code with this signature, `entry` is a block in the same cache, and
        // the context's pointers come from borrows that outlast the call.
        let exit = unsafe {
            let enter = self.cache.as_ptr::<u8>().add(self.routines.enter as usize);
            let enter: extern "sysv64" fn(*mut Context<H>, u64) -> Exit =
                std::mem::transmute(enter);
            enter(&raw mut context, entry.0.into())
        };
        host.set_clock(context.deadline.wrapping_add_signed(context.overtime));
        exit
    }
}

#[inline]
fn label(start: Start) -> [u8; 8] {
    (u64::from(start.loading) << 32 | u64::from(start.pc)).to_le_bytes()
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
        unsafe { (&mut *self.cpu, &mut *self.host, &mut self.ports) }
    }

    /// Runs a site's instruction, and says whether the rest of its stretch can still run.
    extern "sysv64" fn step(&mut self, site: u32, computed_target: u32) -> bool {
        // SAFETY: the sites do not change while generated code runs.
        let site = unsafe { &*self.sites }[site as usize];
        let clock = self.deadline.wrapping_add_signed(self.overtime - i64::from(site.ahead));
        let (old_deadline, (cpu, host, ports)) = (self.deadline, self.parts());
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
        let goes_on = overtime + rest <= 0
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
        (self.deadline, self.overtime) = (deadline, overtime + if goes_on { rest } else { 0 });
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

fn assemble_routines<H: Host>() -> (Vec<u8>, Routines) {
    macro_rules! field {
        ($($name:tt)*) => { offset_of!(Context<H>, $($name)*) as i32 };
    }
    let (mut code, mut routines) = (Code::new(0), Routines::default());
    let here = |code: &Code| code.offset().0 as u32;
    routines.called = Context::<H>::called as *const () as usize;
    routines.returned = Context::<H>::returned as *const () as usize;

    asm!(code; ->cache_start:);
    let exits = [&mut routines.lost, &mut routines.out_of_time, &mut routines.at_loop_head];
    for (routine, exit) in exits.into_iter().zip([Exit::Lost, Exit::OutOfTime, Exit::AtLoopHead]) {
        *routine = here(&code);
        asm!(code; mov [cpu + offset_of!(Cpu, pc) as i32], edi; mov eax, exit as i32; jmp ->leave);
    }

    routines.enter = here(&code);
    asm!(code
        ; push rbx; push rbp; push r12; push r13; push r14; push r15
        ; sub rsp, FRAME_BYTES
        ; mov [rsp + CONTEXT], rdi
        ; mov cpu, [rdi + field!(cpu)]
        ; mov tables, [rdi + field!(tables)]
        ; mov ram, [rdi + field!(ram.bytes)]
        ; mov page_flags, [rdi + field!(ram.flags)]
        ; mov overtime, [rdi + field!(overtime)]
        ; lea cache, [->cache_start]
        ; mov edi, [cpu + offset_of!(Cpu, pc) as i32]
        ; add rsi, cache
        ; jmp rsi
    );

    routines.step = here(&code);
    asm!(code
        ; mov rdi, [rsp + 8 + CONTEXT]
        ; mov edx, [rsp + 8 + JUMP_TARGET]
        ; mov [rdi + field!(overtime)], overtime
        ; push rdi
        ; mov rax, QWORD Context::<H>::step as *const () as i64
        ; call rax
        ; pop rdi
        ; mov overtime, [rdi + field!(overtime)]
        ; test al, al
        ; ret
    );

    routines.stepped_out = here(&code);
    asm!(code
        ; mov eax, Exit::Lost as i32
        ; ->leave:
        ; mov rdi, [rsp + CONTEXT]
        ; mov [rdi + field!(overtime)], overtime
        ; add rsp, FRAME_BYTES
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
    );

    for (is_store, shapes) in [false, true].into_iter().zip(&mut routines.locate) {
        for (routine, (size, misaligned)) in shapes.iter_mut().zip([(1, 0), (2, 1), (4, 3), (4, 0)])
        {
            *routine = here(&code);
            asm!(code
                ; mov rsi, [rsp + 8 + CONTEXT]
                ; test edx, misaligned
                ; jnz >done
                ; mov eax, edx
                ; xor eax, SCRATCHPAD as i32
                ; test eax, -(SCRATCHPAD_BYTES as i32)
                ; jnz >elsewhere
                ; add rsi, field!(scratchpad)
                ; and eax, -size
                ; jmp >check
                ; elsewhere:
                ; test edx, OUTSIDE_RAM as i32
                ; jz >in_ram
                ; mov eax, edx
                ; shr eax, 23
                ; cmp eax, 0xa00 >> 3
                ; jnz >port
                ; in_ram:
                ; add rsi, field!(ram)
                ; mov eax, edx
                ; and eax, RAM_BYTES as i32 - size
                ; check:
            );
            check_marks(&mut code, is_store, size);
            asm!(code; done:; ret; port:);
            if !is_store && misaligned == size - 1 {
                ports::look_up(&mut code, field!(ports), size);
            }
            asm!(code; ret);
        }
    }
    (code.finalize().expect("every label is defined"), routines)
}

/// With `rsi` pointing at a [`RawRam`] and `eax` an offset into it, finishes a `locate` routine.
fn check_marks(code: &mut Code, is_store: bool, size: i32) {
    let marked = if is_store { flag::STORE_MASK } else { flag::READ_WATCHED };
    if is_store {
        asm!(code
            ; mov ecx, eax
            ; shr ecx, PAGE_BITS as i8
            ; add rcx, [rsi + offset_of!(RawRam, flags) as i32]
            ; test BYTE [rcx], flag::CLEAN as i8
            ; jnz >done
        );
    }
    asm!(code
        ; mov rcx, [rsi + offset_of!(RawRam, marks) as i32]
        ; add rcx, rax
        ; add rax, [rsi + offset_of!(RawRam, bytes) as i32]
        ; sub rax, ram
    );
    match size {
        1 => asm!(code; test BYTE [rcx], marked as i8),
        2 => asm!(code; test WORD [rcx], i16::from_ne_bytes([marked; 2])),
        _ => asm!(code; test DWORD [rcx], i32::from_ne_bytes([marked; 4])),
    }
}
