//! The code that all blocks share: the ways in and out, and the calls to the host.

use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler};
use sameframe_z80::internals::{AFTER_EI, offset};

use super::runtime::{MAX_POSTED_WRITES, PostedWrite};
use crate::WINDOW_BYTES;

pub(super) type Code = VecAssembler<X64Relocation>;

/// The offset of a field of the frame.
macro_rules! field {
    ($($name:tt)*) => { std::mem::offset_of!(super::runtime::Frame, $($name)*) as i32 };
}
pub(super) use field;

/// The offset in the frame of one of the Z80's registers.
macro_rules! guest {
    ($name:ident) => {
        field!(z80) + sameframe_z80::internals::offset::$name as i32
    };
}
pub(super) use guest;

/// What an instruction leaves for the next to see. It is stored only where a block may be left.
#[derive(Clone, Copy)]
pub(super) enum Last {
    Plain,
    SetFlags,
    Ei,
}

impl Last {
    pub fn store(self, code: &mut Code) {
        match self {
            Self::Plain => asm!(code; mov WORD [frame + guest!(LAST)], 0),
            Self::SetFlags => asm!(code; mov [frame + guest!(LAST)], r13w),
            Self::Ei => asm!(code; mov WORD [frame + guest!(LAST)], AFTER_EI as i16),
        }
    }
}

/// Offsets into the cache. The calls keep `esi` and the guest's registers.
#[derive(Default)]
pub(super) struct Routines {
    /// Takes the frame, an entry and `time`, and returns `time`.
    pub enter: usize,
    /// Leaves, with `edi` as the guest's `pc`.
    pub leave: usize,
    /// The same, once it has stored each kind of [`Last`].
    pub leave_after: [usize; 3],
    /// Reads address `esi` into `eax` for the instruction at `edi`. It keeps `r8`.
    pub read: usize,
    /// Writes `al` there, and keeps `eax` and `r8`.
    pub write: usize,
    pub skip_laps: usize,
    pub end: usize,
}

pub(super) fn assemble(skip_laps: usize) -> Option<(Vec<u8>, Routines)> {
    let (mut code, mut routines) = (Code::new(0), Routines::default());
    let [bc, de, hl] = [0, 2, 4].map(|at| field!(z80) + offset::PAIRS as i32 + at);
    routines.enter = code.offset().0;
    asm!(code
        ; push rbx; push rbp; push r12; push r13; push r14; push r15
        ; mov frame, rdi
        ; mov time, rdx
        ; mov ram, [frame + field!(ram.bytes)]
        ; mov page_flags, [frame + field!(ram.flags)]
        ; mov marks, [frame + field!(ram.marks)]
        ; movzx a, BYTE [frame + guest!(A)]
        ; movzx f, BYTE [frame + guest!(F)]
        ; movzx ebx, WORD [frame + bc]; rol bx, 8
        ; movzx ecx, WORD [frame + de]; rol cx, 8
        ; movzx edx, WORD [frame + hl]; rol dx, 8
        ; jmp rsi
    );
    for last in [Last::Plain, Last::SetFlags, Last::Ei] {
        routines.leave_after[last as usize] = code.offset().0;
        last.store(&mut code);
        asm!(code; jmp >leave);
    }
    routines.leave = code.offset().0;
    asm!(code
        ; leave:
        ; mov [frame + guest!(PC)], di
        ; add [frame + guest!(REFRESH)], r15b
        ; mov [frame + guest!(A)], a_byte
        ; mov [frame + guest!(F)], f_byte
        ; rol bx, 8; mov [frame + bc], bx
        ; rol cx, 8; mov [frame + de], cx
        ; rol dx, 8; mov [frame + hl], dx
        ; mov rax, time
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
    );
    routines.read = code.offset().0;
    read(&mut code);
    routines.write = code.offset().0;
    write(&mut code);
    routines.skip_laps = code.offset().0;
    call_host(&mut code, |code| asm!(code; mov rax, QWORD skip_laps as i64; call rax));
    asm!(code; ret);
    routines.end = code.offset().0;
    Some((code.finalize().ok()?, routines))
}

/// Takes the value from the window or from the last poll if it can, and else asks the host.
fn read(code: &mut Code) {
    asm!(code
        ; cmp esi, WINDOW_BYTES as i32
        ; jae >window
        ; cmp time, [frame + field!(polled_until)]
        ; jge >ask
        ; cmp esi, [frame + field!(polled_address)]
        ; jne >ask
        ; known:
        ; mov rax, [frame + field!(polled_until)]
        ; cmp rax, [frame + field!(lap.steady_until)]
        ; cmovg rax, [frame + field!(lap.steady_until)]
        ; mov [frame + field!(lap.steady_until)], rax
        ; mov eax, [frame + field!(polled_value)]
        ; ret
        ; window:
        ; mov rax, [frame + field!(window)]
        ; test rax, rax
        ; jz >ask
        ; movzx eax, BYTE [rax + rsi - WINDOW_BYTES as i32]
        ; mov [frame + field!(lap.steady_until)], time
        ; add time, [frame + field!(window_wait)]
        ; inc QWORD [frame + field!(window_reads)]
        ; ret
        ; ask:
    );
    call_host(code, |code| asm!(code; call QWORD [frame + field!(read)]));
    asm!(code; jmp <known);
}

/// Posts the write if it can, and else tells the host.
fn write(code: &mut Code) {
    const _: () = assert!(size_of::<PostedWrite>() == 16);
    let posted = |offset: usize| field!(posted) + offset as i32;
    asm!(code
        ; mov r9d, esi
        ; sub r9d, [frame + field!(first_posted_port)]
        ; cmp r9d, [frame + field!(posted_ports)]
        ; jae >tell
        ; mov r9, [frame + field!(posted_count)]
        ; cmp r9, MAX_POSTED_WRITES as i32
        ; jae >tell
        ; lea rdi, [r9 + 1]
        ; mov [frame + field!(posted_count)], rdi
        ; add r9, r9
        ; mov [frame + r9 * 8 + posted(offset_of!(PostedWrite, time))], time
        ; mov [frame + r9 * 8 + posted(offset_of!(PostedWrite, address))], si
        ; mov [frame + r9 * 8 + posted(offset_of!(PostedWrite, value))], al
        ; mov [frame + field!(polled_until)], time
        ; ret
        ; tell:
    );
    call_host(code, |code| asm!(code; mov r8d, eax; call QWORD [frame + field!(write)]));
    asm!(code; ret);
}

/// Calls a function of the frame, `esi`, `time` and `edi` that returns `time`.
fn call_host(code: &mut Code, call: impl Fn(&mut Code)) {
    // Blocks run with the stack 8 bytes off alignment, so a routine needs an even number of pushes.
    asm!(code
        ; push rax; push rax; push rcx; push rdx; push rsi; push r8
        ; mov ecx, edi
        ; mov rdx, time
        ; mov rdi, frame
        ;; call(code)
        ; mov time, rax
        ; mov page_flags, [frame + field!(ram.flags)]
        ; mov marks, [frame + field!(ram.marks)]
        ; pop r8; pop rsi; pop rdx; pop rcx; pop rax; pop rax
    );
}
