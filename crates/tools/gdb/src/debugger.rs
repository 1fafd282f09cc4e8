//! Moving through a run in both directions. The present is the session itself; earlier moments are replays.

use std::cell::Cell;
use std::collections::BTreeSet;

use sameframe_machine::{Access, Address, Machine, Moment, Step, Stop, Watch};
use sameframe_oracle::{Error, Hooks, Oracle, Past, Result, Tooling};
use sameframe_scenario::{Advance, Session};

/// Why a move ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Stepped,
    Breakpoint,
    Watchpoint(Watch),
    StartOfHistory,
    Exited(i32),
}

pub struct Debugger {
    pub session: Session,
    /// The replay that is being looked at, unless the present is.
    past: Option<Past>,
    pub breakpoints: BTreeSet<Address>,
    pub watches: Vec<Watch>,
}

impl Debugger {
    pub fn new(session: Session) -> Self {
        Self { session, past: None, breakpoints: BTreeSet::new(), watches: Vec::new() }
    }

    /// The machine at the moment that is being looked at.
    pub fn machine(&self) -> &dyn Machine {
        self.past.as_ref().map_or_else(|| self.session.oracle().machine(), Past::machine)
    }

    /// The oracle, to be changed. The past cannot be.
    pub fn present(&mut self) -> Result<&mut Oracle> {
        match self.past {
            Some(_) => {
                Err(Error::bad_input("the past cannot be changed; continue to the present first"))
            }
            None => Ok(self.session.oracle_mut()),
        }
    }

    /// Runs on for a frame or so, and gives `None` if nothing stopped it.
    pub fn run(&mut self) -> Result<Option<Halt>> {
        let frame = self.machine().info().cycles_per_frame();
        self.forward(frame, &self.breakpoints.clone())
    }

    /// Runs one instruction, and any interrupt entry, waiting or BIOS work up to the next.
    pub fn step(&mut self) -> Result<Halt> {
        let start = self.machine().now();
        // A processor that is stopped for good never comes to another instruction.
        let limit = start + self.machine().info().cycles_per_second / 10;
        let is_between = |machine: &dyn Machine| {
            machine.next_step() != Step::Instruction && machine.now() < limit
        };
        while self.machine().now() == start || is_between(self.machine()) {
            if let Some(halt) = self.forward(1, &BTreeSet::new())? {
                return Ok(halt);
            }
        }
        Ok(Halt::Stepped)
    }

    fn forward(&mut self, cycles: u64, breakpoints: &BTreeSet<Address>) -> Result<Option<Halt>> {
        let Some(past) = &mut self.past else { return self.play(cycles, breakpoints) };
        let until = past.machine().now() + cycles;
        let halt = past.with_breakpoints(breakpoints, &self.watches, |past| {
            let stop = past.run(until, false);
            halt_of(past.machine(), &stop, &self.watches)
        });
        self.past.take_if(|past| past.machine().now() >= past.span().end);
        Ok(halt)
    }

    fn play(&mut self, cycles: u64, breakpoints: &BTreeSet<Address>) -> Result<Option<Halt>> {
        let halt = &Cell::new(None);
        let stop = |oracle: &mut Oracle, reason| {
            halt.set(Some(reason));
            oracle.stop();
            Ok(())
        };
        let mut hooks = Hooks::new();
        for &at in breakpoints {
            hooks.before(at, move |oracle| stop(oracle, Halt::Breakpoint));
        }
        for &watch in &self.watches {
            let range = watch.start..watch.start.saturating_add(watch.length);
            let callback =
                move |oracle: &mut Oracle, _: &Access| stop(oracle, Halt::Watchpoint(watch));
            match watch.kind {
                sameframe_machine::AccessKind::Read => hooks.on_read(range, callback),
                sameframe_machine::AccessKind::Write => hooks.on_write(range, callback),
            };
        }
        Ok(match self.session.advance(None, &mut hooks, Some(cycles))? {
            Advance::Exited(status) => Some(Halt::Exited(status)),
            _ => halt.get(),
        })
    }

    /// Goes back to the latest breakpoint, or to the end of the step that last touched a watchpoint.
    pub fn run_back(&mut self) -> Halt {
        let now = self.machine().now();
        let past = self.past.get_or_insert_with(|| self.session.oracle_mut().past());
        let start = past.span().start;
        let found = past.with_breakpoints(&self.breakpoints, &self.watches, |past| {
            past.search_back(
                start..now,
                |_, _, _| true,
                |machine, stop| Some((machine.now(), halt_of(machine, stop, &self.watches)?)),
            )
        });
        let (moment, halt) = found.unwrap_or((start, Halt::StartOfHistory));
        past.seek(moment);
        halt
    }

    /// Undoes one instruction.
    pub fn step_back(&mut self) -> Halt {
        self.go_before(self.machine().now())
    }

    /// Goes to the start of the last instruction that began before `moment`.
    pub fn go_before(&mut self, moment: Moment) -> Halt {
        let past = self.past.get_or_insert_with(|| self.session.oracle_mut().past());
        let halt =
            if past.seek_instruction_before(moment) { Halt::Stepped } else { Halt::StartOfHistory };
        self.past.take_if(|past| past.span().is_empty());
        halt
    }
}

fn halt_of(machine: &dyn Machine, stop: &Stop, watches: &[Watch]) -> Option<Halt> {
    let is_touched = |watch: &&Watch| {
        let start = machine.canonical(watch.start);
        machine
            .accesses()
            .iter()
            .any(|access| access.kind == watch.kind && access.overlaps(start, watch.length))
    };
    let watched = watches.iter().find(is_touched).map(|&watch| Halt::Watchpoint(watch));
    watched.or((*stop == Stop::Trap).then_some(Halt::Breakpoint))
}
