//! The inner loop: instructions, one after another, until something needs attention.

use crate::machine::PlayStation;

impl PlayStation {
    /// Runs at least the instruction at `pc`, and goes on while the clock is below the board's deadline
    /// and the next instruction holds no trap.
    pub(crate) fn run_burst(&mut self) {
        let PlayStation { cpu, board, traps, .. } = self;
        loop {
            cpu.step(board);
            if board.clock >= board.deadline || traps.may_contain(cpu.pc) {
                return;
            }
        }
    }
}
