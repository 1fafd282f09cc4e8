//! Calls and returns, and the host's [`CallStack`], which generated code keeps in the usual cases.
//!
//! A guest call is also a host call, and `jr ra` a host return, because hosts predict returns far
//! better than computed jumps. Where it comes back, the code checks that the guest meant to.
#![allow(unsafe_code)]

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};
use sameframe_machine::{CallFrame, CallStack, FrameKind};

use super::block::{CALL, Code, Cold, Compiler, JB, JMP, JNE};
use super::operand::{Alu, EAX, ECX, Encode, at};
use super::registers::HOST_SP;
use super::routines::{field, look_up};

const SIZE: i32 = size_of::<CallFrame>() as i32;

macro_rules! member {
    ($name:ident) => {
        offset_of!(CallFrame, $name) as i32
    };
}

/// The frames of a [`CallStack`], on loan to generated code.
#[repr(C)]
pub(super) struct RawFrames {
    pub(super) bottom: *mut CallFrame,
    /// Just past the innermost.
    pub(super) top: *mut CallFrame,
    /// Where there is no more room.
    pub(super) limit: *mut CallFrame,
}

impl RawFrames {
    #[inline]
    pub(super) fn of(stack: &mut CallStack) -> Self {
        let (room, frames) = (stack.room(), stack.frames_mut());
        let (bottom, room) = (frames.as_mut_ptr(), room.min(frames.capacity() - frames.len()));
        let top = bottom.wrapping_add(frames.len());
        Self { bottom, top, limit: top.wrapping_add(room) }
    }

    /// Tells the stack how many frames it has now.
    ///
    /// # Safety
    ///
    /// This must have been made of the same stack, which nothing but generated code has changed since.
    #[inline]
    pub(super) unsafe fn give_back(&self, stack: &mut CallStack) {
        // SAFETY: generated code keeps `top` from `bottom` to `limit`, and writes all of each frame that it adds.
        unsafe { stack.frames_mut().set_len(self.top.offset_from_unsigned(self.bottom)) }
    }
}

impl Compiler<'_> {
    /// Does what [`CallStack::enter`] does, if no frame has been abandoned. The target is in `ecx`.
    fn push_frame(&mut self, pc: u32) {
        let (label, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        asm!(self.code
            ; mov rax, [BYTE frame + field!(frames.top) as i8]
            ; cmp rax, [BYTE frame + field!(frames.bottom) as i8]
            ; je =>label
            ; cmp rax, [BYTE frame + field!(frames.limit) as i8]
            ; je =>label
        );
        self.code.alu(Alu::Cmp, HOST_SP, at(EAX, member!(stack_pointer) - SIZE));
        asm!(self.code; jae =>label);
        self.code.store_constant(4, at(EAX, member!(site)), pc as i32);
        self.code.store(4, at(EAX, member!(entry)), ECX);
        self.code.store_constant(4, at(EAX, member!(return_to)), (pc + 8) as i32);
        self.code.store(4, at(EAX, member!(stack_pointer)), HOST_SP);
        self.code.store_constant(4, at(EAX, member!(kind)), FrameKind::Call as i32);
        asm!(self.code; add rax, BYTE SIZE as i8; mov [BYTE frame + field!(frames.top) as i8], rax; =>back);
        self.cold.push(Cold::Announce { label, routine: self.routines.called, pc, back });
    }

    /// Does what [`CallStack::leave`] does, if the innermost frame returns to `ecx`.
    fn pop_frame(&mut self, pc: u32) {
        let (label, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        asm!(self.code
            ; mov rax, [BYTE frame + field!(frames.top) as i8]
            ; cmp rax, [BYTE frame + field!(frames.bottom) as i8]
            ; je =>label
            ; sub rax, BYTE SIZE as i8
            ; cmp ecx, [BYTE rax + member!(return_to) as i8]
            ; jne =>label
            ; mov [BYTE frame + field!(frames.top) as i8], rax
            ; =>back
        );
        self.cold.push(Cold::Announce { label, routine: self.routines.returned, pc, back });
    }

    pub(super) fn call_guest(&mut self, pc: u32, target: Option<u32>) {
        self.prepare_to_leave(target);
        self.push_frame(pc);
        asm!(self.code; cmp rsp, [BYTE frame + field!(stack_limit) as i8]);
        self.transfer(JB, self.routines.lost);
        asm!(self.code; push rax);
        if let Some(target) = target {
            self.link(CALL, target);
        } else {
            look_up(&mut self.code, self.facts.loading != 0);
            asm!(self.code; call rax);
        }
        asm!(self.code; pop rdx; cmp eax, (pc + 8) as i32);
        self.transfer(JNE, self.routines.stray_return);
        self.facts.loading = 0;
        self.link(JMP, pc + 8);
    }

    /// A return with a load in flight never matches, as the code after a call expects none.
    pub(super) fn return_to_guest(&mut self, pc: u32) {
        self.prepare_to_leave(None);
        self.pop_frame(pc);
        if self.facts.loading == 0 {
            asm!(self.code; mov eax, ecx; ret);
        } else {
            asm!(self.code; mov eax, 1; ret);
        }
    }
}

/// The start of the routine for a call from `edx` to `ecx` that has not been pushed inline. It pushes
/// the frame and returns if the innermost has the same stack pointer, and none that has is from this site.
pub(super) fn push_beside_others(code: &mut Code) {
    asm!(code
        ; mov rax, [frame + field!(frames.top)]
        ; cmp rax, [frame + field!(frames.limit)]
        ; je >unusual
        ; cmp rax, [frame + field!(frames.bottom)]
        ; je >push
        ; cmp Rd(HOST_SP), [rax + member!(stack_pointer) - SIZE]
        ; jne >unusual
        ; level:
        ; sub rax, SIZE
        ; cmp Rd(HOST_SP), [rax + member!(stack_pointer)]
        ; jne >push
        ; cmp edx, [rax + member!(site)]
        ; je >unusual
        ; cmp rax, [frame + field!(frames.bottom)]
        ; jne <level
        ; push:
        ; mov rax, [frame + field!(frames.top)]
        ; mov [rax + member!(site)], edx
        ; mov [rax + member!(entry)], ecx
        ; add edx, 8
        ; mov [rax + member!(return_to)], edx
        ; mov [rax + member!(stack_pointer)], Rd(HOST_SP)
        ; mov DWORD [rax + member!(kind)], FrameKind::Call as i32
        ; add QWORD [frame + field!(frames.top)], SIZE
        ; ret
        ; unusual:
    );
}
