//! Calling one function of the game from outside, by the o32 convention.

use crate::machine::PlayStation;
use crate::registers::{RA, SP};
use sameframe_machine::{CallFrame, CallStack, FrameKind, ReturnPoint, Unmapped};
use sameframe_mips::r3000::{Cop0, Cpu};
use serde::{Deserialize, Serialize};

/// Nothing is mapped here, so arriving is noticed at no cost to other instructions.
pub(crate) const RETURN_ADDRESS: u32 = 0xBFCF_FFF0;

/// Hand-written code may keep data just below the stack pointer.
const STACK_GAP: u32 = 256;
/// A callee may always spill its four register arguments.
const HOME_SLOTS: u32 = 16;

/// What a call puts aside.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Interrupted {
    pub cpu: Cpu,
    call_stack: CallStack,
}

impl PlayStation {
    pub(crate) fn enter_function(
        &mut self,
        function: u32,
        stack_arguments: &[u8],
    ) -> Result<(), Unmapped> {
        let length = (stack_arguments.len() as u32).max(HOME_SLOTS);
        // A game that has moved its stack to the scratchpad has no room there to spare.
        let in_ram = crate::memory::is_ram(self.cpu.regs[SP].wrapping_sub(STACK_GAP));
        let top = if in_ram { self.cpu.regs[SP] } else { self.stack_in_ram() };
        let sp = top.wrapping_sub(STACK_GAP).wrapping_sub(length) & !7;
        self.board.poke(sp, stack_arguments)?;
        self.set_aside
            .push(Interrupted { cpu: self.cpu.clone(), call_stack: self.board.call_stack.clone() });

        let site = self.cpu.pc;
        self.cpu.jump(function);
        (self.cpu.regs[SP], self.cpu.regs[RA]) = (sp, RETURN_ADDRESS);
        self.cpu.cop0.sr = self.cpu.cop0.sr & !(1 | Cop0::ISOLATE_CACHE) | Cop0::GTE_ENABLED;
        let kind = FrameKind::Call;
        self.board.call_stack.enter(CallFrame {
            site,
            entry: function,
            return_to: RETURN_ADDRESS,
            stack_pointer: sp,
            kind,
        });
        Ok(())
    }

    /// The innermost stack pointer of a caller that was still in RAM, less room for its callee's frame.
    fn stack_in_ram(&self) -> u32 {
        let mut pointers =
            self.board.call_stack.frames().iter().rev().map(|frame| frame.stack_pointer);
        let innermost =
            pointers.find(|&sp| crate::memory::is_ram(sp)).unwrap_or(crate::bios::DEFAULT_STACK);
        innermost.wrapping_sub(4 * STACK_GAP)
    }

    pub(crate) fn leave_function(&mut self) {
        if let Some(Interrupted { cpu, call_stack }) = self.set_aside.pop() {
            (self.cpu, self.board.call_stack) = (cpu, call_stack);
            self.settle();
        }
    }

    /// Both registers are taken as they will be once a load in the call's delay slot has landed.
    pub(crate) fn caller(&self) -> ReturnPoint {
        let cpu = &self.cpu;
        let landed = |register| {
            if cpu.load_reg as usize == register { cpu.load_value } else { cpu.regs[register] }
        };
        ReturnPoint { address: landed(RA), stack_pointer: landed(SP) }
    }
}
