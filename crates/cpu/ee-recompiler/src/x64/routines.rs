//! The code that all blocks share: the ways in and out, and the closer look at an address.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler};
use sameframe_machine::{PAGE_BITS, flag};

use super::runtime::Exit;
use crate::Layout;

pub(super) type Code = VecAssembler<X64Relocation>;

/// Offsets into the cache. At 0 is the way out to an `eax` that is not compiled.
#[derive(Default)]
pub(super) struct Routines {
    /// Leaves at `eax`.
    pub out_of_time: u32,
    /// Has the interpreter run site `eax`, and returns only if the block can go on.
    pub interpret: u32,
    /// For loads, then stores, by the logarithm of their size. If address `eax` needs no more
    /// care, it sets ZF and makes `eax` the offset; a store's bytes are then seeded.
    pub locate: [[u32; 5]; 2],
    /// Takes the frame and a block's address.
    pub enter: u32,
}

fn here(code: &Code) -> u32 {
    code.offset().0 as u32
}

pub(super) fn assemble(layout: &Layout) -> Option<(Vec<u8>, Routines)> {
    let (mut code, mut routines) = (Code::new(0), Routines::default());
    asm!(code; mov ecx, Exit::Lost as i32; jmp >leave);
    routines.out_of_time = here(&code);
    asm!(code; mov ecx, Exit::OutOfTime as i32; jmp >leave);
    routines.interpret = here(&code);
    // Blocks run with the stack aligned.
    asm!(code
        ; push rax
        ; mov rdi, frame
        ; mov esi, eax
        ; mov rdx, left
        ; call QWORD [frame + field!(interpret)]
        ; pop rcx
        ; test al, al
        ; jz >unexpected
        ; ret
        ; unexpected:
        ; pop rcx
        ; mov ecx, Exit::Interpreted as i32
        ; leave:
        ; mov [frame + field!(target)], eax
        ; mov [frame + field!(left)], left
        ; mov eax, ecx
        ; pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
    );
    routines.enter = here(&code);
    asm!(code
        ; push rbx; push rbp; push r12; push r13; push r14; push r15; push rcx
        ; mov frame, rdi
        ; mov cpu, [frame + field!(cpu)]
        ; mov ram, [frame + field!(ram.bytes)]
        ; mov page_flags, [frame + field!(ram.flags)]
        ; mov left, [frame + field!(left)]
        ; jmp rsi
    );
    for (is_store, by_size) in [false, true].into_iter().zip(&mut routines.locate) {
        for (size_bits, routine) in by_size.iter_mut().enumerate() {
            *routine = here(&code);
            locate(&mut code, layout, is_store, 1 << size_bits);
        }
    }
    Some((code.finalize().ok()?, routines))
}

fn locate(code: &mut Code, layout: &Layout, is_store: bool, size: i32) {
    let (direct, (scratchpad, scratchpad_offset)) = (&layout.direct, &layout.scratchpad);
    let marks = if is_store { flag::STORE_MASK } else { flag::READ_WATCHED };
    let seeded_bits = layout.seeded_bits as i32;
    asm!(code
        ; test eax, size - 1
        ; jnz >done
        ; lea ecx, [rax - direct.start as i32]
        ; cmp ecx, direct.len() as i32
        ; jb >located
        ; sub eax, scratchpad.start as i32
        ; cmp eax, scratchpad.len() as i32
        ; jae >refused
        ; add eax, *scratchpad_offset as i32
        ; located:
        ; mov ecx, eax
        ; shr ecx, PAGE_BITS as i8
        ; test BYTE [page_flags + rcx], marks as i8
        ; jz >unmarked
        ; test BYTE [page_flags + rcx], (marks & flag::CLEAN) as i8
        ; jnz >done
        ; mov rcx, [frame + field!(ram.marks)]
    );
    for at in (0..size).step_by(4) {
        let each = [marks; 4];
        match size {
            1 => asm!(code; test BYTE [rcx + rax], marks as i8),
            2 => asm!(code; test WORD [rcx + rax], i32::from_le_bytes(each) as i16),
            _ => asm!(code; test DWORD [rcx + rax + at], i32::from_le_bytes(each)),
        }
        asm!(code; jnz >done);
    }
    // `dx` becomes its bits among the quadword's sixteen, and `rcx` their offset.
    asm!(code
        ; unmarked:
        ; mov ecx, eax
        ; and ecx, 15
        ; mov edx, (1 << size) - 1
        ; shl edx, cl
        ; mov ecx, eax
        ; shr ecx, 4
        ; lea ecx, [rcx * 2 + seeded_bits]
    );
    if is_store {
        asm!(code
            ; or dx, [ram + rcx]
            ; cmp dx, [ram + rcx]
            ; je >done
            ; push rcx
            ; shr ecx, PAGE_BITS as i8
            ; test BYTE [page_flags + rcx], flag::STORE_MASK as i8
            ; pop rcx
            ; jnz >done
            ; mov [ram + rcx], dx
            ; ret
        );
    } else {
        asm!(code; test [ram + rcx], dx; jz >refused; xor ecx, ecx; ret);
    }
    asm!(code; refused:; or ecx, 1; done:; ret);
}
