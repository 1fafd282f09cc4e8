//! The code that all blocks share: the way in, and the way out to Rust.
//!
//! A guest call is a host call, because hosts predict returns far better than computed jumps. Its
//! host frame is also its entry on the shadow call stack, so a call that returns before Rust is next
//! needed costs the machine nothing. The way out hands over the frames that are left, and drops them.

use std::mem::offset_of;

use dynasmrt::DynasmApi;
use sameframe_m68000::Cpu;
use sameframe_machine::RawRam;

use super::block::{Code, data_register};

/// What generated code reaches through its `frame` register.
#[repr(C)]
pub(super) struct Frame {
    pub cpu: *mut Cpu,
    pub ram: RawRam,
    pub rom: RawRam,
    /// The last offset in the ROM from which the longest read fits.
    pub rom_last: i32,
    /// The stack pointer of the innermost frame that the machine knows.
    pub known_stack_pointer: u32,
    /// How far below `stack_base` calls may go.
    pub stack_room: usize,
    pub stack_limit: usize,
    pub stack_base: *const PendingCall,
    pub table: *const u64,
    pub cache: *const u8,
    /// The `time` from which a loop that may be waiting leaves.
    pub look_at: i64,
    /// Registers, while Rust runs.
    pub time: i64,
    pub nz: i64,
    pub eax: u32,
    pub edx: u32,
    pub resume: usize,
}

/// A host frame.
#[repr(C)]
pub(super) struct PendingCall {
    pub host_return: usize,
    pub returns_to: u32,
    /// Before the push.
    pub stack_pointer: u32,
    pub from: u32,
    pub to: u32,
}

/// Why generated code needs Rust.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Reason {
    /// The next instruction is not compiled, or the interpreter has just run one that went elsewhere.
    Lost,
    /// The next stretch of instructions could pass the end of the slice.
    OutOfTime,
    /// The machine should have a look.
    SliceEnded,
    /// The interpreter is to run site `eax`. The only two that can come back are this and the next.
    Step,
    /// `RTS` has gone to `edx`, which is not where the innermost host frame leads.
    Return,
}

/// Offsets into the cache, by [`Reason`]. The last two take in `rcx` where to come back to: a
/// call that might never return would spoil the host's prediction of later returns.
pub(super) struct Routines {
    pub out: [u32; 5],
    /// Takes the [`Frame`] and a block's address.
    pub enter: u32,
}

/// `serve` takes the frame, the reason and the innermost [`PendingCall`]. It gives a negative number
/// to leave, or else the flags as `lahf` and `seto al` would.
pub(super) fn assemble(serve: usize) -> (Vec<u8>, Routines) {
    let mut code = Code::new(0);
    let saved = |number: u8| in_cpu!(registers) + 4 * i32::from(number);
    let reasons =
        [Reason::Lost, Reason::OutOfTime, Reason::SliceEnded, Reason::Step, Reason::Return];
    let out = reasons.map(|reason| {
        let start = code.offset().0 as u32;
        if matches!(reason, Reason::Step | Reason::Return) {
            asm!(code; mov [frame + field!(resume)], rcx);
        }
        asm!(code; mov ecx, reason as i32; jmp ->serve);
        start
    });

    asm!(code; ->serve:);
    for number in 0..8 {
        asm!(code; mov [cpu + saved(number)], Rd(data_register(number)));
    }
    asm!(code
        ; mov [frame + field!(time)], time
        ; mov [frame + field!(nz)], nz
        ; mov [frame + field!(eax)], eax
        ; mov [frame + field!(edx)], edx
        ; mov rdi, frame
        ; mov esi, ecx
        ; mov rdx, rsp
        ; and rsp, -16
        ; mov rax, QWORD serve as i64
        ; call rax
        ; mov rsp, [frame + field!(stack_base)]
        ; test eax, eax
        ; jns ->resume
        ; add rsp, size_of::<PendingCall>() as i32
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
    );

    let load = |code: &mut Code| {
        for number in 0..8 {
            asm!(code; mov Rd(data_register(number)), [cpu + saved(number)]);
        }
        asm!(code
            ; mov time, [frame + field!(time)]
            ; mov nz, [frame + field!(nz)]
            ; mov ecx, [frame + field!(known_stack_pointer)]
            ; mov [rsp + offset_of!(PendingCall, stack_pointer) as i32], ecx
            ; mov rcx, rsp
            ; sub rcx, [frame + field!(stack_room)]
            ; mov [frame + field!(stack_limit)], rcx
        );
    };
    asm!(code; ->resume:);
    load(&mut code);
    asm!(code
        ; add al, 0x7f
        ; sahf
        ; mov edx, [frame + field!(edx)]
        ; jmp QWORD [frame + field!(resume)]
    );

    let enter = code.offset().0 as u32;
    asm!(code
        ; push rbx; push rbp; push r12; push r13; push r14; push r15
        ; mov frame, rdi
        ; mov rdx, rsi
        ; mov cpu, [frame + field!(cpu)]
        ; sub rsp, size_of::<PendingCall>() as i32
        ; mov [frame + field!(stack_base)], rsp
    );
    load(&mut code);
    asm!(code; mov eax, super::runtime::NO_EDGE as i32; jmp rdx);
    (code.finalize().expect("every label is defined"), Routines { out, enter })
}
