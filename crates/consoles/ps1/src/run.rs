//! The outer loop: interrupts, traps, BIOS routines and device events, between bursts of instructions.
//!
//! Between any two steps every due event has happened and the interrupt line is up to date, so where a
//! run stops makes no difference.

use crate::bios::{self, Service};
use crate::board::{Board, Chips, Request};
use crate::calls::RETURN_ADDRESS;
use crate::machine::PlayStation;
use crate::memory::canonical;
use crate::registers::{A0, T1};
use crate::tty::PRINTING_VECTORS;
use sameframe_machine::{Fault, Moment, Step, Stop};
use sameframe_mips::r3000::Exception;

impl PlayStation {
    #[inline]
    pub(crate) fn run_until(&mut self, until: Moment, mut pass_trap: bool) -> Stop {
        self.board.forget_news();
        let vsyncs = self.board.chips.vsyncs;
        while self.board.clock < until
            && self.board.chips.vsyncs == vsyncs
            && !self.board.has_news()
        {
            let Chips { pace, schedule, .. } = &self.board.chips;
            let limit =
                pace.slice_end(self.board.clock, until.min(pace.moment_of(schedule.next())));
            if pace.is_stalled(self.board.clock) {
                self.board.clock = limit;
            } else if self.is_interrupt_next() {
                self.cpu.take_interrupt(&mut self.board);
            } else if !pass_trap && self.is_at_trap() {
                return Stop::Trap;
            } else {
                if !self.board.has_replacement_bios {
                    self.overhear_putchar();
                }
                // An interrupt that had to wait is due again after one instruction.
                let is_held_up = self.cpu.cop0.wants_interrupt();
                self.board.deadline = if is_held_up { 0 } else { limit };
                self.run_burst();
            }
            pass_trap = false;
            let stop = self.board.request.take().and_then(|request| self.serve(request));
            self.settle();
            if let Some(stop) = stop {
                return stop;
            }
        }
        Stop::Paused
    }

    #[inline]
    pub(crate) fn settle(&mut self) {
        self.board.on_device_clock(Board::run_due_events);
        self.cpu.cop0.set_interrupt_line(self.board.chips.interrupts.pending() != 0);
    }

    #[inline]
    fn is_interrupt_next(&self) -> bool {
        self.cpu.cop0.wants_interrupt()
            && self.cpu.is_interruptible(self.board.instruction_at(self.cpu.pc))
    }

    #[inline]
    fn is_at_trap(&self) -> bool {
        let is_users = |at| self.traps.contains(at) && !self.own_traps.contains(&at);
        self.traps.may_contain(self.cpu.pc) && is_users(canonical(self.cpu.pc))
    }

    fn overhear_putchar(&mut self) {
        if PRINTING_VECTORS.contains(&(canonical(self.cpu.pc), self.cpu.regs[T1]))
            && self.cpu.regs[A0] as u8 != b'\r'
        {
            self.board.tty.print(&[self.cpu.regs[A0] as u8]);
        }
    }

    pub(crate) fn coming_step(&self) -> Step {
        let service = self.board.instruction_at(self.cpu.pc).and_then(Service::from_instruction);
        match service {
            _ if self.board.chips.pace.is_stalled(self.board.clock) => Step::Idle,
            _ if self.is_interrupt_next() => Step::Interrupt,
            Some(service) if self.board.has_replacement_bios => {
                Step::Bios(service.on_behalf_of(&self.cpu, &self.board).name())
            }
            _ => Step::Instruction,
        }
    }

    fn serve(&mut self, request: Request) -> Option<Stop> {
        let fault = match request {
            Request::Service(service) => {
                let (cpu, bios) = (&mut self.cpu, &mut self.bios);
                self.board.on_device_clock(|board| bios::serve(service, cpu, board, bios)).err()?
            }
            Request::Withheld(_) if self.cpu.pc == RETURN_ADDRESS && !self.set_aside.is_empty() => {
                self.cpu.jump(RETURN_ADDRESS);
                return Some(Stop::Returned);
            }
            Request::Withheld(exception) => self.crash(exception),
        };
        Some(Stop::Fault(Box::new(fault)))
    }

    fn crash(&self, exception: Exception) -> Fault {
        let pc = self.cpu.pc;
        let address = match exception {
            Exception::LoadAddress(at)
            | Exception::StoreAddress(at)
            | Exception::DataBusError(at) => Some(at),
            Exception::FetchBusError => Some(pc),
            _ => None,
        };
        let hint = match (exception, self.board.instruction_at(pc).map(|word| word >> 16)) {
            (Exception::Break, Some(7)) => ", which compilers use for division by zero",
            (Exception::Break, Some(6)) => ", which compilers use for a division that overflows",
            _ => "",
        };
        Fault { pc, address, message: format!("the program crashed: {exception}{hint}") }
    }
}
