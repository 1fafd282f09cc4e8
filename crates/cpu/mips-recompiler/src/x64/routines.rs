//! The code that all blocks share: the ways in and out, and the closer look at an address.
//!
//! A guest call is a host call, and `jr ra` a host return, because hosts predict returns far
//! better than computed jumps. Where it comes back, the code checks that the guest meant to.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_machine::{PAGE_BITS, RawRam, flag};
use sameframe_mips::r3000::{Cpu, InstructionCache};

use super::block::{Code, LOAD_REG};
use super::memory::OUTSIDE_RAM;
use super::ports::{self, RecentPorts};
use super::waits;
use crate::tables::Tables;
use crate::{Exit, RAM_BYTES, SCRATCHPAD, SCRATCHPAD_BYTES};

/// Guest calls that never return must not fill the host's stack.
const STACK_BYTES: i32 = 2048;
const PC: i32 = offset_of!(Cpu, pc) as i32;

/// What generated code reaches through its `frame` register.
#[repr(C)]
pub(super) struct Frame {
    pub(super) cpu: *mut Cpu,
    pub(super) tables: *mut u32,
    pub(super) cache: *const u8,
    pub(super) ram: RawRam,
    pub(super) scratchpad: RawRam,
    pub(super) instruction_cache: *mut InstructionCache,
    /// The clock is the sum of these two.
    pub(super) deadline: u64,
    pub(super) overtime: i64,
    pub(super) stack_limit: usize,
    /// A computed jump's target, while its delay slot runs.
    pub(super) target: u32,
    pub(super) ports: RecentPorts,
}

/// The offset of a field of the [`Frame`].
macro_rules! field {
    ($($name:tt)*) => { std::mem::offset_of!(super::routines::Frame, $($name)*) as i32 };
}
pub(super) use field;

/// The addresses of Rust functions that take the [`Frame`] first.
#[derive(Clone, Copy, Default)]
pub(super) struct Helpers {
    pub(super) step: usize,
    pub(super) called: usize,
    pub(super) returned: usize,
}

/// Offsets into the cache.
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
    /// For a return with `rsi` other than the address after the call. A negative `rsi` means that
    /// generated code is leaving, with the [`Exit`] in `eax`; otherwise it goes on at `edi`.
    pub(super) stray_return: u32,
    /// For loads, then stores: of a byte, a halfword, a word, and the word around an address. Sets
    /// ZF and makes `[ram + rax]` the operand, if address `edx` needs no more care, and gives back what
    /// that does not need of the `esi` cycles paid for RAM. It also changes `rcx`.
    pub(super) locate: [[u32; 4]; 2],
    /// See [`waits::fill_line`].
    pub(super) fill_line: u32,
    /// Takes the [`Frame`] and a block's address.
    pub(super) enter: u32,
    pub(super) helpers: Helpers,
}

fn here(code: &Code) -> u32 {
    code.offset().0 as u32
}

/// Puts in `rax` the code for the guest address in `edi`.
pub(super) fn look_up(code: &mut Code, is_loading: bool) {
    asm!(code
        ; mov eax, edi
        ; and eax, RAM_BYTES as i32 - 4
        ; add rax, [frame + field!(tables)]
        ; mov eax, [rax + 4 * Tables::entry(0, is_loading) as i32]
        ; add rax, [frame + field!(cache)]
    );
}

pub(super) fn assemble(helpers: Helpers) -> (Vec<u8>, Routines) {
    let (mut code, mut routines) = (Code::new(0), Routines { helpers, ..Routines::default() });
    let exits = [&mut routines.lost, &mut routines.out_of_time, &mut routines.at_loop_head];
    for (routine, exit) in exits.into_iter().zip([Exit::Lost, Exit::OutOfTime, Exit::AtLoopHead]) {
        *routine = here(&code);
        asm!(code; mov [cpu + PC], edi; mov eax, exit as i32; or rsi, -1; ret);
    }
    routines.stepped_out = here(&code);
    asm!(code; mov eax, Exit::Lost as i32; or rsi, -1; ret);

    routines.stray_return = here(&code);
    asm!(code; test rsi, rsi; js >leaving; call ->find_code; jmp rax; leaving:; ret);
    asm!(code; ->find_code:; cmp DWORD [cpu + LOAD_REG], 0; jne >loading);
    look_up(&mut code, false);
    asm!(code; ret; loading:);
    look_up(&mut code, true);
    asm!(code; ret);

    // Blocks run with the stack aligned for calls to Rust.
    routines.enter = here(&code);
    asm!(code
        ; push rbx; push rbp; push r12; push r13; push r14; push r15
        ; mov frame, rdi
        ; lea rax, [rsp - STACK_BYTES]
        ; mov [frame + field!(stack_limit)], rax
        ; mov cpu, [frame + field!(cpu)]
        ; mov ram, [frame + field!(ram.bytes)]
        ; mov page_flags, [frame + field!(ram.flags)]
        ; mov overtime, [frame + field!(overtime)]
        ; mov edi, [cpu + PC]
        ; call rsi
        ; returned:
        ; test rsi, rsi
        ; jns >go_on
        ; mov [frame + field!(overtime)], overtime
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
        ; go_on:
        ; call ->find_code
        ; call rax
        ; jmp <returned
    );

    routines.step = here(&code);
    asm!(code
        ; mov [frame + field!(overtime)], overtime
        ; mov rdi, frame
        ; push rax
        ; mov rax, QWORD helpers.step as i64
        ; call rax
        ; pop rcx
        ; mov overtime, [frame + field!(overtime)]
        ; test al, al
        ; ret
    );

    routines.fill_line = here(&code);
    waits::fill_line(&mut code);

    for (is_store, shapes) in [false, true].into_iter().zip(&mut routines.locate) {
        for (routine, (size, misaligned)) in shapes.iter_mut().zip([(1, 0), (2, 1), (4, 3), (4, 0)])
        {
            *routine = here(&code);
            locate(&mut code, is_store, size, misaligned);
        }
    }
    (code.finalize().expect("every label is defined"), routines)
}

fn locate(code: &mut Code, is_store: bool, size: i32, misaligned: i32) {
    asm!(code
        ; lea eax, [rdx - SCRATCHPAD as i32]
        ; test eax, -(SCRATCHPAD_BYTES as i32) | misaligned
        ; jnz >elsewhere
        ; and eax, -size
    );
    check_marks(code, field!(scratchpad), is_store, size);
    asm!(code
        ; elsewhere:
        ; test edx, OUTSIDE_RAM as i32 | misaligned
        ; jz >in_ram
        ; mov eax, edx
        ; and eax, 0xff80_0000u32 as i32 | misaligned
        ; cmp eax, 0xa000_0000u32 as i32
        ; jnz >port
        ; in_ram:
        ; mov eax, edx
        ; and eax, RAM_BYTES as i32 - size
    );
    check_marks(code, field!(ram), is_store, size);
    asm!(code; port:);
    if !is_store && misaligned == size - 1 {
        ports::look_up(code, field!(ports), size);
    }
    asm!(code; ret);
}

/// Ends a `locate` routine, with `eax` an offset into the [`RawRam`] at `memory` in the frame.
fn check_marks(code: &mut Code, memory: i32, is_store: bool, size: i32) {
    let marked = if is_store { flag::STORE_MASK } else { flag::READ_WATCHED };
    if is_store {
        asm!(code
            ; mov ecx, eax
            ; shr ecx, PAGE_BITS as i8
            ; add rcx, [frame + memory + offset_of!(RawRam, flags) as i32]
            ; test BYTE [rcx], flag::CLEAN as i8
            ; jnz >done
        );
    }
    asm!(code; mov rcx, [frame + memory + offset_of!(RawRam, marks) as i32]; add rcx, rax);
    if memory != field!(ram) {
        asm!(code; add rax, [frame + memory + offset_of!(RawRam, bytes) as i32]; sub rax, ram);
    }
    match size {
        1 => asm!(code; test BYTE [rcx], marked as i8),
        2 => asm!(code; test WORD [rcx], i16::from_ne_bytes([marked; 2])),
        _ => asm!(code; test DWORD [rcx], i32::from_ne_bytes([marked; 4])),
    }
    if memory != field!(ram) {
        asm!(code; jnz >done; sub overtime, rsi; xor ecx, ecx);
    }
    asm!(code; done:; ret);
}
