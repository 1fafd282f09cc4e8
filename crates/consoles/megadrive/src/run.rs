//! The run loop: slices of the 68000 between events.

use std::sync::LazyLock;

use sameframe_m68000::{Exit, Interpreter, Status};
use sameframe_m68000_recompiler::Slice;
use sameframe_machine::{Address, Fault, Moment, Stop};

use crate::MegaDrive;
use crate::board::Board;
use crate::bus::{ADDRESS_MASK, RETURN_SENTINEL};
use crate::watches::RUNNING_PC;

pub(crate) static INTERPRETER: LazyLock<Interpreter<Board>> = LazyLock::new(Interpreter::new);

impl MegaDrive {
    #[inline]
    pub(crate) fn run_until(&mut self, until: Moment, mut pass_trap: bool) -> Stop {
        self.board.accesses.clear();
        self.board.log.events.clear();
        loop {
            if self.has_returned() {
                return Stop::Returned;
            }
            if self.cpu.status() == Status::Halted || self.board.state.locked_up {
                return self.fault();
            }
            if self.cpu.clock.now >= until {
                return Stop::Paused;
            }
            let pace = &self.board.state.pace;
            let limit = until.min(pace.moment_of(self.board.state.next_event));
            let limit = pace.slice_end(self.cpu.clock.now, limit);
            if self.run_slice(limit, std::mem::take(&mut pass_trap)) == Exit::Breakpoint {
                if self.board.is_trap(self.cpu.pc()) {
                    return Stop::Trap;
                }
                // It only shares its low 16 bits with a trap.
                pass_trap = true;
                continue;
            }
            if self.device_time() >= self.board.state.next_event {
                self.service_devices();
            }
            if self.board.has_news() {
                self.blame_running_instruction();
            }
            let began_blank = self.owes_vsync();
            self.vsyncs += u64::from(began_blank);
            if began_blank || !self.board.accesses.is_empty() || !self.board.log.events.is_empty() {
                return Stop::Paused;
            }
        }
    }

    #[inline]
    pub(crate) fn device_time(&self) -> Moment {
        self.board.state.pace.device_time(self.cpu.clock.now)
    }

    #[inline]
    pub(crate) fn is_stalled(&self) -> bool {
        self.board.state.pace.is_stalled(self.cpu.clock.now)
    }

    fn service_devices(&mut self) {
        let mut time = self.device_time();
        time += self.board.service(time, self.cpu.status() == Status::Running);
        let state = &mut self.board.state;
        self.cpu.clock.now = state.pace.wait_until(self.cpu.clock.now, time);
        // Lost cycles can reach the next event, but a step must still come between.
        state.next_event = state.next_event.max(time + 1);
        self.idle.look_soon_if_near_loop(self.cpu.pc());
    }

    /// A DMA can outlast a frame. Its blanks are then counted one step at a time.
    #[inline]
    pub(crate) fn owes_vsync(&self) -> bool {
        self.vsyncs < self.board.vdp.state.vblanks
    }

    #[inline]
    fn has_returned(&self) -> bool {
        self.cpu.pc() == RETURN_SENTINEL && !self.callers.is_empty()
    }

    #[inline(always)]
    fn run_slice(&mut self, limit: Moment, pass_trap: bool) -> Exit {
        if self.owes_vsync() {
            self.cpu.clock.now += 1;
        } else if self.is_stalled() {
            self.cpu.clock.now = limit;
        } else if pass_trap && self.cpu.status() == Status::Running {
            self.interpreter.step(&mut self.cpu, &mut self.board);
        } else if self.cpu.clock.now < self.idle.next_look {
            let slice = Slice { until: limit, look_at: self.idle.next_look };
            if self.board.fast_paths {
                return self.recompiler.run(
                    self.interpreter,
                    &mut self.cpu,
                    &mut self.board,
                    slice,
                );
            }
            return self.interpreter.run(&mut self.cpu, &mut self.board, limit);
        } else {
            return self.look_for_wait_loop(limit);
        }
        Exit::SliceEnded
    }

    #[inline]
    fn blame_running_instruction(&mut self) {
        let pc = self.cpu.last_pc() & ADDRESS_MASK;
        for access in self.board.accesses.iter_mut().filter(|access| access.pc == RUNNING_PC) {
            access.pc = pc;
        }
        for event in self.board.log.events.iter_mut().filter(|event| event.sender.pc == RUNNING_PC)
        {
            event.sender.pc = pc;
        }
        if self.board.vdp.state.dma_pc == RUNNING_PC {
            self.board.vdp.state.dma_pc = pc;
        }
        if !self.board.oddities.is_empty() {
            self.file_oddities(pc);
        }
    }

    #[cold]
    fn file_oddities(&mut self, pc: Address) {
        for oddity in self.board.oddities.drain(..) {
            self.notices.note(
                oddity.kind,
                oddity.z80_pc.unwrap_or(pc),
                oddity.address,
                self.cpu.clock.now,
                || oddity.what.into(),
            );
        }
    }

    #[cold]
    fn fault(&self) -> Stop {
        let message = if self.board.state.locked_up {
            "the game used the VDP before writing SEGA to $A14000, which hangs a console with TMSS; try one without"
        } else {
            "the 68000 halted: an address error while it was taking another, as when the stack pointer or a vector is odd"
        };
        Stop::Fault(Box::new(Fault {
            pc: self.cpu.last_pc() & ADDRESS_MASK,
            address: None,
            message: message.into(),
        }))
    }
}
