//! A shadow call stack, fed by the CPU's calls, returns and exceptions.
//!
//! Jumps are ignored, so a tail jump keeps its caller's frame. Frames that the guest abandons
//! (by dropping a return address or resetting its stack) go once the stack pointer passes them.

use serde::{Deserialize, Serialize};

use crate::Address;

/// Runaway recursion loses its oldest frames beyond this.
const MAX_DEPTH: usize = 256;

/// Stack pointers further apart than this are taken to be on different stacks.
const SAME_STACK: u32 = 0x4000;

/// How a frame was entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u32)]
pub enum FrameKind {
    Call = 0,
    Exception = 1,
}

/// One call or exception that has not returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(C)]
pub struct CallFrame {
    /// The calling instruction, or the one that was interrupted.
    pub site: Address,
    /// The routine or handler entered.
    pub entry: Address,
    pub return_to: Address,
    /// The stack pointer before anything was pushed.
    pub stack_pointer: Address,
    pub kind: FrameKind,
}

/// The frames in progress, outermost first.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallStack {
    frames: Vec<CallFrame>,
}

impl Clone for CallStack {
    fn clone(&self) -> Self {
        Self { frames: self.frames.clone() }
    }

    // Restores reuse the allocation.
    fn clone_from(&mut self, source: &Self) {
        self.frames.clone_from(&source.frames);
    }
}

impl CallStack {
    pub fn frames(&self) -> &[CallFrame] {
        &self.frames
    }

    /// For generated code that adds and removes frames itself. It must not add more than [`CallStack::room`].
    #[inline]
    pub fn frames_mut(&mut self) -> &mut Vec<CallFrame> {
        &mut self.frames
    }

    /// How many more frames fit before the oldest are lost.
    #[inline]
    pub fn room(&self) -> usize {
        MAX_DEPTH.saturating_sub(self.frames.len())
    }

    /// Records a call or exception.
    #[inline]
    pub fn enter(&mut self, frame: CallFrame) {
        if self.frames.last().is_some_and(|top| top.stack_pointer <= frame.stack_pointer) {
            self.drop_abandoned(frame.site, frame.stack_pointer);
        }
        if self.frames.len() == MAX_DEPTH {
            self.frames.drain(..MAX_DEPTH / 2);
        }
        self.frames.push(frame);
    }

    /// Records a return to `target`, which left the stack pointer at `stack_pointer`.
    #[inline]
    pub fn leave(&mut self, target: Address, stack_pointer: Address) {
        if self.frames.last().is_some_and(|top| top.return_to == target) {
            self.frames.pop();
        } else {
            self.unwind(target, stack_pointer);
        }
    }

    /// Records a return from the innermost exception, wherever it goes.
    pub fn leave_exception(&mut self) {
        if let Some(index) = self.frames.iter().rposition(|f| f.kind == FrameKind::Exception) {
            self.frames.truncate(index);
        }
    }

    /// Forgets every frame, as on a reset or a switch of threads.
    pub fn clear(&mut self) {
        self.frames.clear();
    }

    /// MIPS code may call on without moving `sp`, so an equal pointer alone proves nothing; the
    /// same site at the same depth does.
    fn drop_abandoned(&mut self, site: Address, stack_pointer: Address) {
        self.drop_passed(stack_pointer);
        let level = self.frames.iter().rev().take_while(|f| f.stack_pointer == stack_pointer);
        if let Some(depth) = level.into_iter().position(|f| f.site == site) {
            self.frames.truncate(self.frames.len() - depth - 1);
        }
    }

    #[cold]
    fn unwind(&mut self, target: Address, stack_pointer: Address) {
        match self.frames.iter().rposition(|frame| frame.return_to == target) {
            Some(index) => self.frames.truncate(index),
            None => self.drop_passed(stack_pointer),
        }
    }

    fn drop_passed(&mut self, stack_pointer: Address) {
        let passed = |top: &mut CallFrame| {
            (1..SAME_STACK).contains(&stack_pointer.wrapping_sub(top.stack_pointer))
        };
        while self.frames.pop_if(passed).is_some() {}
    }
}

// Expected stacks follow from the sequences of calls that each test spells out.
#[cfg(test)]
mod tests {
    use super::*;

    fn call(site: Address, stack_pointer: Address) -> CallFrame {
        CallFrame { site, entry: 0x9000, return_to: site + 4, stack_pointer, kind: FrameKind::Call }
    }

    fn sites(stack: &CallStack) -> Vec<Address> {
        stack.frames().iter().map(|frame| frame.site).collect()
    }

    #[test]
    fn returning_past_a_caller_drops_both_frames() {
        let mut stack = CallStack::default();
        stack.enter(call(0x100, 0x1000));
        stack.enter(call(0x200, 0xFFC));
        stack.enter(call(0x300, 0xFF8));
        stack.leave(0x204, 0xFFC);
        assert_eq!(sites(&stack), [0x100]);
    }

    #[test]
    fn a_return_used_as_a_jump_keeps_the_frames() {
        let mut stack = CallStack::default();
        stack.enter(call(0x100, 0x1000));
        stack.leave(0x5000, 0xFFC);
        assert_eq!(sites(&stack), [0x100]);
    }

    #[test]
    fn an_exception_return_drops_the_handlers_calls() {
        let mut stack = CallStack::default();
        stack.enter(call(0x100, 0x1000));
        stack.enter(CallFrame { kind: FrameKind::Exception, ..call(0x200, 0xFFC) });
        stack.enter(call(0x300, 0xFF0));
        stack.leave_exception();
        assert_eq!(sites(&stack), [0x100]);
    }

    #[test]
    fn calls_that_never_return_do_not_pile_up() {
        let mut stack = CallStack::default();
        for _ in 0..1000 {
            stack.enter(call(0x100, 0x1000));
            stack.enter(call(0x200, 0xFFC));
        }
        assert_eq!(sites(&stack), [0x100, 0x200]);
    }
}
