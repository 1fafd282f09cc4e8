//! Following one call an instruction at a time, on a second machine with all of its memory watched.

mod decoded;
mod devices;
mod registers;

use std::ops::Range;
use std::sync::Arc;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{
    Access, AccessKind, Address, Machine, ReturnPoint, Source, Step, Stop, Watch,
};
use sameframe_oracle::{
    Breakpoints, Error, ErrorKind, Observer, Oracle, Result, Snapshot, Tooling,
};
use sameframe_port::StubWrite;
use sameframe_scenario::Session;
use sameframe_scenario::stub::{Logged, Stub};
use sameframe_why::interrupts_in_progress;

pub(crate) use self::decoded::Decoded;
use self::decoded::Decoder;
use self::devices::Memory;
use self::registers::Registers;
use crate::footprint::Touched;
use crate::{Footprint, Functions, MAX_EVENTS, RegisterValue};

/// How far the caller is followed, to see which registers it takes for results.
const CALLER_STEPS: usize = 100;
/// A stack pointer that is further off than this is on another stack.
const MAX_FRAMES_BYTES: u32 = 1 << 20;
/// How far above the stack pointer a call's arguments may lie.
const MAX_ARGUMENT_BYTES: u32 = 256;

struct Watches(Arc<Breakpoints>);

impl Observer for Watches {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.0);
    }
}

pub struct Tracer {
    oracle: Oracle,
    _watches: Watches,
    decoder: Decoder,
    memory: Memory,
    touched: Touched,
    stubs: Vec<Stub>,
    events: Vec<Logged>,
    /// Of both, sorted.
    traps: Vec<Address>,
    /// The tick that the real run is playing, which stubs may use.
    pub tick: u64,
    /// How often the real run has called each stub.
    pub stub_calls: Vec<usize>,
    /// The registers that count as read when the outermost call returns: a tick's own, or one that
    /// [`Tracer::enter`] began. `None` if nothing says whether it has a result.
    pub final_results: Option<Vec<RegisterValue>>,
    /// The cycles after which a call is given up.
    pub budget: u64,
}

/// One call, as it goes.
struct Trace {
    footprint: Footprint,
    registers: Registers,
    return_point: ReturnPoint,
    /// What the call's own frames cover, with the return address and the home of its arguments.
    frames: Range<Address>,
    is_big_endian: bool,
    stub_calls: Vec<usize>,
}

impl Tracer {
    pub fn new(session: &mut Session) -> Self {
        let mut oracle = session.oracle_mut().fork();
        oracle.keep_no_history();
        oracle.set_fast_paths(false);
        let watches = oracle.machine().regions().into_iter().flat_map(|region| {
            [AccessKind::Read, AccessKind::Write].map(|kind| Watch {
                start: region.start,
                length: region.length,
                kind,
            })
        });
        let watches =
            Watches(Arc::new(Breakpoints { watches: watches.collect(), ..Breakpoints::default() }));
        oracle.plant(&watches);
        let (stubs, events) = (session.stubs().to_vec(), session.logged_events().to_vec());
        let mut traps: Vec<_> =
            stubs.iter().map(|stub| &stub.call).chain(&events).map(Logged::address).collect();
        traps.sort_unstable();
        Self {
            budget: oracle.budget().unwrap_or(oracle.machine().info().cycles_per_second),
            stub_calls: session.stub_calls().iter().map(|&calls| calls as usize).collect(),
            tick: session.ticks() + 1,
            final_results: session
                .tick_function()
                .and_then(|at| Functions::of(session).declared_results(&oracle, at)),
            memory: Memory::of(oracle.machine()),
            oracle,
            _watches: watches,
            decoder: Decoder::new(),
            touched: Touched::default(),
            stubs,
            events,
            traps,
        }
    }

    /// Where the real run must stop for [`Tracer::count_stub`].
    pub fn stub_addresses(&self) -> impl Iterator<Item = Address> {
        self.stubs.iter().map(|stub| stub.call.address())
    }

    /// Follows the real run's stubs, so that a traced call gets the same results from them. Returns
    /// whether the function at `at` is one.
    pub fn count_stub(&mut self, real: &Oracle, at: Address) -> bool {
        let called = self.stubs.iter().position(|stub| stub.call.matches(at, real, self.tick));
        called.map(|index| self.stub_calls[index] += 1).is_some()
    }

    /// Takes on the real machine's state.
    pub fn go_to(&mut self, real: &mut Oracle) -> Result<()> {
        self.oracle.restore(&real.snapshot())
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.oracle.restore(snapshot)
    }

    pub fn oracle_mut(&mut self) -> &mut Oracle {
        &mut self.oracle
    }

    /// Begins a call with this memory in place, and with this stack pointer if one is given.
    pub fn enter(
        &mut self,
        function: Address,
        stack_pointer: Option<Address>,
        memory: &[(Address, &[u8])],
    ) -> Result<()> {
        let oracle = &mut self.oracle;
        oracle.begin_call(function, oracle.convention().home_bytes as usize)?;
        let (cpu, return_to) =
            (oracle.machine().isa().architecture(), oracle.machine().return_point().address);
        memory.iter().try_for_each(|&(at, bytes)| oracle.write_bytes(at, bytes))?;
        let own = oracle.machine().register(cpu.stack_pointer) as Address;
        let stack_pointer = stack_pointer.unwrap_or(own);
        oracle.set_register_by_id(cpu.stack_pointer, oracle.convention().widen(stack_pointer))?;
        match cpu.return_address {
            Some(_) => Ok(()),
            None => oracle.write(stack_pointer, return_to),
        }
    }

    /// Follows the call whose first instruction is next, and then its caller if `finds_results`.
    /// `visit` is shown the address of each instruction before it runs.
    pub fn trace(
        &mut self,
        finds_results: bool,
        visit: &mut dyn FnMut(&mut Oracle, Address),
    ) -> Result<Footprint> {
        let (start, entry) = (self.oracle.cycles(), self.oracle.pc());
        let mut trace = Trace::begin(&self.oracle, self.stub_calls.clone());
        self.decoder.begin_call();
        self.touched.clear();
        while !self.step(&mut trace, visit, start)? {
            if self.oracle.cycles().saturating_sub(start) > self.budget
                || trace.footprint.events.len() > MAX_EVENTS
            {
                let cause =
                    format!("the call of {entry:#x} did not return within {} cycles", self.budget);
                return Err(Error::new(ErrorKind::GuestFault, cause));
            }
        }
        let mut footprint = trace.footprint;
        self.touched.fill(&mut footprint);
        footprint.stack_floor = trace.frames.start;
        footprint.end = self.oracle.cycles();
        (footprint.inputs, footprint.written) = trace.registers.finish(self.oracle.machine());
        if finds_results {
            self.find_results(&mut footprint);
        }
        Ok(footprint)
    }

    /// Takes one step, and returns whether the call has returned.
    #[inline]
    fn step(
        &mut self,
        trace: &mut Trace,
        visit: &mut dyn FnMut(&mut Oracle, Address),
        start: u64,
    ) -> Result<bool> {
        let (pc, step) = (self.oracle.pc(), self.oracle.machine().next_step());
        match step {
            Step::Interrupt => return self.pass_interrupt(start).map(|()| false),
            Step::Instruction => {
                if !self.traps.is_empty()
                    && self.oracle.cycles() > start
                    && self.call_stub(trace)?
                {
                    return Ok(trace.has_returned(self.oracle.machine(), true));
                }
                visit(&mut self.oracle, pc);
            }
            Step::Bios(_) => trace.enter_bios(&self.oracle),
            Step::Idle => {}
        }
        let decoded =
            (step == Step::Instruction).then(|| self.decoder.find(self.oracle.machine(), pc));
        let mut is_device_write = false;
        if let Some(decoded) = decoded {
            let machine = self.oracle.machine();
            trace.registers.before(decoded, machine);
            is_device_write =
                self.memory.note_device_writes(machine, decoded, &mut trace.footprint);
        }
        let stop = self.oracle.step_unobserved();
        let machine = self.oracle.machine();
        trace.after_step(machine, decoded, is_device_write, &mut self.touched);
        match stop {
            Stop::Paused | Stop::Trap => {
                Ok(trace.has_returned(machine, decoded.is_some_and(|own| own.is_return)))
            }
            Stop::Returned => Ok(true),
            Stop::Exited(status) => Err(Error::new(
                ErrorKind::GuestFault,
                format!("the program ended with status {status}"),
            )),
            Stop::Fault(fault) => Err((*fault).into()),
        }
    }

    /// What an interrupt does is no part of the call.
    #[cold]
    fn pass_interrupt(&mut self, start: u64) -> Result<()> {
        let depth = interrupts_in_progress(self.oracle.machine());
        loop {
            if let Stop::Fault(fault) = self.oracle.step_unobserved() {
                return Err((*fault).into());
            }
            let is_late = self.oracle.cycles().saturating_sub(start) > self.budget;
            if is_late || interrupts_in_progress(self.oracle.machine()) <= depth {
                return Ok(());
            }
        }
    }

    /// Logs the events at the next instruction, and returns whether a stub took its place.
    fn call_stub(&mut self, trace: &mut Trace) -> Result<bool> {
        let (oracle, footprint) = (&mut self.oracle, &mut trace.footprint);
        let tick = self.tick;
        let at = oracle.machine().canonical(oracle.pc());
        if self.traps.binary_search(&at).is_err() {
            return Ok(false);
        }
        let called = self.stubs.iter().position(|stub| stub.call.matches(at, oracle, tick));
        let is_own = |event: &&Logged| self.stubs.iter().all(|stub| stub.call.name != event.name);
        let events =
            self.events.iter().filter(is_own).filter(|event| event.matches(at, oracle, tick));
        let calls = events.chain(called.map(|index| &self.stubs[index].call));
        footprint.events.extend(calls.map(|call| call.event(oracle, tick)));
        let Some(index) = called else { return Ok(false) };
        let stub = &self.stubs[index];
        oracle
            .convention()
            .argument_registers
            .clone()
            .for_each(|id| trace.registers.read(id, u32::MAX.into()));
        let (earlier_calls, mut written) = (trace.stub_calls[index], Vec::new());
        if let Some(result) =
            stub.answer_noting(oracle, &stub.returns, earlier_calls, tick, &mut written)?
        {
            trace.registers.write(stub.result_register(oracle), u64::MAX.into());
            let known = footprint.stubs.iter().position(|(name, _)| *name == stub.call.name);
            let place = known.unwrap_or_else(|| {
                footprint.stubs.push((stub.call.name.clone(), Vec::new()));
                footprint.stubs.len() - 1
            });
            footprint.stubs[place].1.push((result as i32).into());
        }
        for (at, length) in written {
            let (at, mut bytes) = (oracle.machine().canonical(at), vec![0; length]);
            oracle.read_bytes(at, &mut bytes)?;
            let call = earlier_calls - self.stub_calls[index];
            trace.note_stub_write(
                StubWrite::new(&stub.call.name, call, at, bytes),
                &mut self.touched,
            );
        }
        trace.stub_calls[index] += 1;
        Ok(true)
    }

    /// The results are the written registers that the caller reads before it writes them. Hand-written code
    /// may return anything, flags included.
    fn find_results(&mut self, footprint: &mut Footprint) {
        let cpu = self.oracle.machine().isa().architecture();
        let (result, float) = (cpu.result, self.oracle.float_result_register());
        let may_be_result =
            |id: RegisterId| !cpu.is_usually_compiled || [result, result + 1, float].contains(&id);
        let mut open: Vec<_> = footprint
            .written
            .iter()
            .filter(|own| may_be_result(own.id))
            .map(|own| (*own, 0))
            .collect();
        let start = self.oracle.cycles();
        for _ in 0..CALLER_STEPS {
            if open.iter().all(|(own, read)| own.mask & !read == 0) {
                break;
            }
            match self.oracle.machine().next_step() {
                Step::Instruction => {}
                Step::Interrupt if self.pass_interrupt(start).is_ok() => continue,
                Step::Idle if self.oracle.step_unobserved() == Stop::Paused => continue,
                _ => break,
            }
            let at = self.oracle.machine().canonical(self.oracle.pc());
            if self.stubs.iter().any(|stub| stub.call.address() == at) {
                break;
            }
            let decoded = self.decoder.find(self.oracle.machine(), self.oracle.pc());
            let pushed =
                decoded.pushes.iter().filter(|_| !decoded.is_save).map(|&(id, mask, _)| (id, mask));
            for (id, mask) in decoded.reads.iter().copied().chain(pushed) {
                open.iter_mut()
                    .filter(|(own, _)| own.id == id)
                    .for_each(|(own, read)| *read |= own.mask & mask);
            }
            for &(id, mask) in &decoded.writes {
                // Code that fills a register's low bits has no use for the rest.
                let lost = if mask & 1 != 0 && !cpu.is_flags(id) { u128::MAX } else { mask };
                open.iter_mut()
                    .filter(|(own, _)| own.id == id)
                    .for_each(|(own, _)| own.mask &= !lost);
            }
            if self.oracle.step_unobserved() != Stop::Paused {
                break;
            }
        }
        if self.oracle.step_unobserved() == Stop::Returned {
            if self.final_results.is_none() {
                let unread = open.iter().filter(|(own, read)| {
                    *read == 0 && own.mask != 0 && [result, float].contains(&own.id)
                });
                footprint.possible_results = unread.map(|&(own, _)| own).collect();
            }
            for last in self.final_results.iter().flatten() {
                open.iter_mut()
                    .filter(|(own, _)| own.id == last.id)
                    .for_each(|(own, read)| *read |= own.mask & last.mask);
            }
        }
        let read = open.into_iter().filter(|&(_, read)| read != 0);
        footprint.results = read.map(|(own, mask)| RegisterValue { mask, ..own }).collect();
    }
}

impl Trace {
    fn begin(oracle: &Oracle, stub_calls: Vec<usize>) -> Self {
        let (machine, convention) = (oracle.machine(), oracle.convention());
        let top = machine.canonical(machine.stack_pointer());
        Self {
            footprint: Footprint::default(),
            registers: Registers::at_entry(machine),
            return_point: machine.return_point(),
            frames: top..top
                .saturating_add(convention.stack_arguments_offset + convention.home_bytes),
            is_big_endian: oracle.console().is_big_endian(),
            stub_calls,
        }
    }

    /// Outside the call's own frames, it counts among the call's writes. A byte that the call has not touched
    /// yet also counts as read, with the stub's value, for a port that does not make the stub's writes itself.
    fn note_stub_write(&mut self, write: StubWrite, touched: &mut Touched) {
        for (offset, &byte) in (0..).zip(&write.bytes) {
            let at = write.at.wrapping_add(offset);
            if !self.frames.contains(&at) {
                touched.read(at, byte);
                touched.write(at, byte, byte);
            }
        }
        self.footprint.stub_writes.push(write);
    }

    /// No instruction says which registers a routine of the BIOS uses.
    fn enter_bios(&mut self, oracle: &Oracle) {
        let convention = oracle.convention();
        convention
            .argument_registers
            .clone()
            .for_each(|id| self.registers.read(id, u32::MAX.into()));
        self.registers.write(convention.result_register, u64::MAX.into());
    }

    #[inline]
    fn after_step(
        &mut self,
        machine: &dyn Machine,
        decoded: Option<&Decoded>,
        is_device_write: bool,
        touched: &mut Touched,
    ) {
        if decoded.is_none_or(|decoded| decoded.moves_stack) {
            let now = machine.canonical(machine.stack_pointer());
            if self.frames.start.wrapping_sub(now) < MAX_FRAMES_BYTES {
                self.frames.start = now;
            }
        }
        let (mut has_read, mut has_written) = (false, false);
        for access in machine.accesses() {
            if !matches!(access.source, Source::Cpu | Source::Bios(_)) {
                continue;
            }
            has_read |= access.kind == AccessKind::Read;
            has_written |= access.kind == AccessKind::Write;
            if self.frames.contains(&access.address) {
                self.registers.stack_access(access, decoded);
            } else if !self.is_to_own_argument(machine, access, decoded) {
                self.note(access, touched);
            }
        }
        self.footprint.reads_devices |=
            !has_read && decoded.is_some_and(|decoded| decoded.reads_memory);
        self.footprint.has_unknown_device_writes |= !has_written
            && !is_device_write
            && decoded.is_some_and(|decoded| decoded.writes_memory);
        self.registers.after(|at| self.frames.contains(&at));
    }

    /// A function may use the stack arguments that it was passed as its own variables.
    fn is_to_own_argument(
        &self,
        machine: &dyn Machine,
        access: &Access,
        decoded: Option<&Decoded>,
    ) -> bool {
        let is_in_frames =
            |id| self.frames.contains(&machine.canonical(machine.register(id) as Address));
        access.kind == AccessKind::Write
            && access.address.wrapping_sub(self.frames.end) < MAX_ARGUMENT_BYTES
            && decoded.and_then(|decoded| decoded.store_base).is_some_and(is_in_frames)
    }

    #[inline]
    fn note(&mut self, access: &Access, touched: &mut Touched) {
        let is_argument = access.address.wrapping_sub(self.frames.end) < MAX_ARGUMENT_BYTES;
        for index in 0..u32::from(access.width) {
            let shift =
                8 * if self.is_big_endian { u32::from(access.width) - 1 - index } else { index };
            let (at, old, new) = (
                access.address.wrapping_add(index),
                (access.old >> shift) as u8,
                (access.new >> shift) as u8,
            );
            if access.kind == AccessKind::Write {
                touched.write(at, old, new);
            } else if !touched.read(at, old) {
                // The call's writes to its own arguments are not noted.
                self.footprint.is_disturbed |= !is_argument;
            }
        }
    }

    /// A routine may also drop its return address, and return to its caller's caller.
    #[inline]
    fn has_returned(&self, machine: &dyn Machine, was_return: bool) -> bool {
        let is_there = machine.pc() as u16 == self.return_point.address as u16;
        if !is_there && !was_return {
            return false;
        }
        let (cpu, wanted) = (machine.isa().architecture(), self.return_point);
        let now = machine.canonical(machine.register(cpu.stack_pointer) as Address);
        let risen = now.wrapping_sub(machine.canonical(wanted.stack_pointer));
        let is_there =
            is_there && machine.canonical(machine.pc()) == machine.canonical(wanted.address);
        if cpu.return_address.is_some() {
            is_there && risen == 0
        } else {
            was_return && risen < MAX_ARGUMENT_BYTES || is_there && risen == 0
        }
    }
}
