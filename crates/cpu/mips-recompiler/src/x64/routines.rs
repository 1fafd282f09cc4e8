//! The code that all blocks share: the ways in and out, and the calls to Rust.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_machine::RawRam;
use sameframe_mips::r3000::{Cpu, InstructionCache};

use super::block::{Code, LOAD_REG};
use super::calls::{self, RawFrames};
use super::guards::{self, RAM_ORIGIN};
use super::ports::RecentPorts;
use super::registers::{reload, spill};
use super::{fetch, memory};
use crate::tables::Tables;
use crate::{Bank, Exit, RAM_BYTES};

/// Guest calls that never return must not fill the host's stack.
const STACK_BYTES: i32 = 2048;
const PC: i32 = offset_of!(Cpu, pc) as i32;
const GTE: i32 = offset_of!(Cpu, gte) as i32;

/// What generated code reaches through its `frame` register. Blocks use the first 128 bytes, for
/// which an offset takes one byte.
#[repr(C)]
pub(super) struct Frame {
    pub(super) tables: *mut u32,
    pub(super) code: *const u8,
    pub(super) ram: RawRam,
    pub(super) scratchpad: RawRam,
    pub(super) frames: RawFrames,
    /// The clock is the sum of these two.
    pub(super) deadline: u64,
    pub(super) overtime: i64,
    pub(super) stack_limit: usize,
    /// A computed jump's target, while its delay slot runs.
    pub(super) target: u32,
    /// A value on its way from the GTE to memory.
    pub(super) stored: u32,
    /// What an access will not need of the cycles counted for RAM.
    pub(super) refund: u64,
    pub(super) cpu: *mut Cpu,
    pub(super) instruction_cache: *mut InstructionCache,
    pub(super) ports: RecentPorts,
}
const _: () = assert!(offset_of!(Frame, refund) <= 128);

/// The offset of a field of the [`Frame`].
macro_rules! field {
    ($($name:tt)*) => { std::mem::offset_of!(super::routines::Frame, $($name)*) as i32 };
}
pub(super) use field;

/// The addresses of Rust functions that take the [`Frame`], `ecx` and `edx`.
pub(super) struct Helpers {
    pub(super) step: usize,
    pub(super) poll: usize,
    pub(super) called: usize,
    pub(super) returned: usize,
    /// For RAM, and for the scratchpad.
    pub(super) make_dirty: [usize; 2],
}

/// Offsets into the cache.
#[derive(Default)]
pub(super) struct Routines {
    /// These three leave, with `ecx` as the guest's `pc`. `lost` is at 0, which an empty entry holds.
    pub(super) lost: u32,
    pub(super) out_of_time: u32,
    pub(super) at_loop_head: u32,
    /// Has the stepper run site `ecx`. It sets ZF if the block cannot go on.
    pub(super) step: u32,
    /// Leaves, with the processor as the stepper left it.
    pub(super) stepped_out: u32,
    /// These two tell the host of a transfer from `edx` to `ecx`, and keep `ecx`.
    pub(super) called: u32,
    pub(super) returned: u32,
    /// For a return that is not to the address after its call. A negative `rax` means that
    /// generated code is leaving, with the [`Exit`] in `ecx`; otherwise it goes on at `ecx`.
    pub(super) stray_return: u32,
    /// Calls the function in `rax` with the GTE, `ecx` and `edx`.
    pub(super) call_gte: u32,
    /// For loads, then stores: of a byte, a halfword, a word, and the word around an address. Sets
    /// ZF and makes `[rax]` the operand, if address `edx` needs no more care, and takes off `overtime`
    /// what that does not need of the `ecx` cycles counted for RAM.
    pub(super) locate: [[u32; 4]; 2],
    /// See [`guards::check_span`]. For RAM and the scratchpad, and in each for loads and stores.
    pub(super) check_span: [[u32; 2]; 2],
    /// See [`fetch::fill_lines`]. One for each word of a line at which to begin.
    pub(super) fill_lines: [[u32; fetch::MAX_LINES]; 4],
    /// Takes the [`Frame`] and a block's address.
    pub(super) enter: u32,
}

fn here(code: &Code) -> u32 {
    code.offset().0 as u32
}

/// Puts in `rax` the code for the guest address in `ecx`.
pub(super) fn look_up(code: &mut Code, is_loading: bool) {
    asm!(code
        ; mov eax, ecx
        ; and eax, RAM_BYTES as i32 - 4
        ; add rax, [BYTE frame + field!(tables) as i8]
        ; mov eax, [rax + 4 * Tables::entry(0, is_loading) as i32]
        ; add rax, [BYTE frame + field!(code) as i8]
    );
}

/// Blocks run with the stack aligned for calls to Rust, so a routine that they call pushes one word first.
fn call_helper(code: &mut Code, helper: usize) {
    spill(code);
    asm!(code; push rcx; mov rdi, frame; mov esi, ecx; mov rax, QWORD helper as i64; call rax; pop rcx);
}

pub(super) fn assemble(helpers: Helpers) -> (Vec<u8>, Routines) {
    let (mut code, mut routines) = (Code::new(0), Routines::default());
    enter_and_leave(&mut code, &mut routines);

    routines.step = here(&code);
    asm!(code; mov [frame + field!(overtime)], overtime);
    call_helper(&mut code, helpers.step);
    asm!(code; mov overtime, [frame + field!(overtime)]; test al, al; jz >leaving);
    reload(&mut code);
    asm!(code; leaving:; ret);

    routines.called = here(&code);
    calls::push_beside_others(&mut code);
    call_helper(&mut code, helpers.called);
    reload(&mut code);
    asm!(code; ret);

    routines.returned = here(&code);
    call_helper(&mut code, helpers.returned);
    reload(&mut code);
    asm!(code; ret);

    routines.call_gte = here(&code);
    spill(&mut code);
    asm!(code; push rcx; lea rdi, [cpu + GTE]; mov esi, ecx; call rax; pop rcx);
    reload(&mut code);
    asm!(code; ret);

    routines.fill_lines = [0, 4, 8, 12].map(|within| fetch::fill_lines(&mut code, within));

    // A `locate` routine calls this with a size in `eax`, and needs neither that nor `ecx` again.
    let poll = code.new_dynamic_label();
    asm!(code; =>poll; push rdx; mov [frame + field!(overtime)], overtime; mov ecx, eax);
    call_helper(&mut code, helpers.poll);
    reload(&mut code);
    asm!(code; pop rdx; test al, al; ret);

    for (is_store, shapes) in [false, true].into_iter().zip(&mut routines.locate) {
        for (routine, (size, misaligned)) in shapes.iter_mut().zip([(1, 0), (2, 1), (4, 3), (4, 0)])
        {
            *routine = here(&code);
            memory::locate(&mut code, is_store, size, misaligned, poll);
        }
    }
    for bank in [Bank::Ram, Bank::Scratchpad] {
        // Its caller has pushed one word, and so left the stack as a block has it.
        let make_dirty = code.new_dynamic_label();
        asm!(code; =>make_dirty);
        call_helper(&mut code, helpers.make_dirty[bank as usize]);
        reload(&mut code);
        asm!(code; ret);
        for is_store in [false, true] {
            routines.check_span[bank as usize][usize::from(is_store)] = here(&code);
            guards::check_span(&mut code, bank, is_store, make_dirty);
        }
    }
    (code.finalize().expect("every label is defined"), routines)
}

/// Generated code leaves by a return for each call, which keeps the host's predictions of returns in step.
fn enter_and_leave(code: &mut Code, routines: &mut Routines) {
    let exits = [&mut routines.lost, &mut routines.out_of_time, &mut routines.at_loop_head];
    for (routine, exit) in exits.into_iter().zip([Exit::Lost, Exit::OutOfTime, Exit::AtLoopHead]) {
        *routine = here(code);
        spill(code);
        asm!(code; mov [cpu + PC], ecx; mov ecx, exit as i32; or rax, -1; ret);
    }
    routines.stepped_out = here(code);
    asm!(code; mov ecx, Exit::Lost as i32; or rax, -1; ret);

    routines.stray_return = here(code);
    asm!(code; test rax, rax; js >leaving; call ->find_code; jmp rax; leaving:; ret);
    asm!(code; ->find_code:; cmp DWORD [cpu + LOAD_REG], 0; jne >loading);
    look_up(code, false);
    asm!(code; ret; loading:);
    look_up(code, true);
    asm!(code; ret);

    routines.enter = here(code);
    asm!(code
        ; push rbx; push rbp; push r12; push r13; push r14; push r15
        ; mov frame, rdi
        ; lea rax, [rsp - STACK_BYTES]
        ; mov [frame + field!(stack_limit)], rax
        ; mov cpu, [frame + field!(cpu)]
        ; mov cache, [frame + field!(instruction_cache)]
        ; mov ram, [frame + field!(ram.bytes)]
        ; add ram, RAM_ORIGIN as i32
        ; mov overtime, [frame + field!(overtime)]
        ; mov ecx, [cpu + PC]
        ; mov rax, rsi
    );
    reload(code);
    asm!(code
        ; run:
        ; call rax
        ; test rax, rax
        ; js >leaving
        ; call ->find_code
        ; jmp <run
        ; leaving:
        ; mov eax, ecx
        ; mov [frame + field!(overtime)], overtime
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
    );
}
