//! What sameframe's own crates may do with an oracle, beyond what users are promised.

use std::sync::Arc;

use sameframe_formats::Game;
use sameframe_machine::isa::{Instruction, MAX_LENGTH, RegisterId};
use sameframe_machine::{Address, Convention, Machine, Moment, Stop};

use crate::timeline::{Change, Timeline};
use crate::{Call, Entry, Limit, Observer, Oracle, Outcome, Past, Result};

/// Functions that never return must not grow the list for ever.
const MAX_AWAITED_RETURNS: usize = 1024;

/// A trait, so that the `sameframe` crate can offer [`Oracle`] without these methods.
pub trait Tooling: Sized {
    fn new(machine: Box<dyn Machine>, game: Arc<Game>) -> Self;

    /// There is no `machine_mut`: a change that missed the journal would falsify the past.
    fn machine(&self) -> &dyn Machine;

    fn convention(&self) -> &'static Convention {
        &self.machine().info().console.description().convention
    }

    /// A second oracle with the same state and history.
    fn fork(&mut self) -> Self;

    /// A copy of the machine alone, to experiment on.
    fn fork_machine(&mut self) -> Box<dyn Machine>;

    fn set_drawing(&mut self, on: bool);

    fn set_fast_paths(&mut self, on: bool);

    /// As [`Machine::hold_vsync`], and journalled.
    fn hold_vsync(&mut self, cycles: u64) -> Result<()>;

    /// Video memory, or another that the CPU has no address for.
    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>>;

    /// The machine's state with no history, for [`Machine::unwritten_bytes`].
    fn machine_snapshot(&mut self) -> sameframe_machine::Snapshot;

    fn observe(&mut self, observer: &mut dyn Observer, limit: Limit) -> Result<Outcome>;

    /// Runs until either bound is met.
    fn observe_within(
        &mut self,
        observer: &mut dyn Observer,
        vsyncs: u64,
        cycles: u64,
    ) -> Result<Outcome>;

    /// What [`Limit::VSyncs`] counts: VSyncs, or with no video, sixtieths of a second.
    fn frames(&self) -> u64 {
        let (machine, info) = (self.machine(), self.machine().info());
        if info.has_video() { machine.vsyncs() } else { machine.now() / info.cycles_per_frame() }
    }

    /// Calls a function, and keeps its changes to memory.
    fn commit_call(&mut self, call: &Call, observer: &mut dyn Observer) -> Result<()>;

    /// Enters a function with this many zero bytes of stack arguments, for the caller to fill in.
    fn begin_call(&mut self, function: Address, stack_bytes: usize) -> Result<()>;

    /// Runs a call that has begun to its end or its fault, and leaves the machine there for the
    /// caller to read, question and restore.
    fn run_call(&mut self, call: &Call, observer: &mut dyn Observer) -> Result<()>;

    /// Enters a function with the call's arguments, and does not run it.
    fn open_call(&mut self, call: &Call) -> Result<()>;

    /// Runs a call that has begun for at most `cycles` of its `budget`. Its stack began at `top`.
    fn run_budgeted(
        &mut self,
        observer: &mut dyn Observer,
        cycles: u64,
        budget: u64,
        top: Address,
    ) -> Result<Outcome>;

    /// Takes back the registers that the innermost call put aside.
    fn end_call(&mut self) -> Result<()>;

    /// Does `work`, which makes a call, so that the hooks of the present stop do not run again after it.
    fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T;

    /// Inside a call that a hook made: lets the stubs around that hook replace the function at `at`.
    /// Returns whether one did.
    fn ask_outer_stubs(&mut self, at: Address) -> Result<bool>;

    /// What [`Oracle::set_budget`] was given.
    fn budget(&self) -> Option<u64>;

    /// Takes one step, passing any trap and telling no observer.
    fn step_unobserved(&mut self) -> Stop;

    /// Plants an observer's traps and watches, as a run does.
    fn plant(&mut self, observer: &dyn Observer);

    /// A tag for [`Tooling::await_return`] that no other observer has.
    fn new_tag() -> u64 {
        crate::hooks::unique_tag()
    }

    /// At a function's first instruction: asks for [`Observer::returned`] when it returns.
    fn await_return(&mut self, tag: u64);

    /// At a function's first instruction: returns without running it.
    fn return_now(&mut self) -> Result<()>;

    fn set_register_by_id(&mut self, id: RegisterId, value: u128) -> Result<()>;

    /// Reads 1 to 8 bytes as an unsigned number.
    fn read_unsigned(&self, at: Address, width: usize) -> Result<u64>;

    fn write_unsigned(&mut self, at: Address, width: usize, bits: u64) -> Result<()>;

    /// Lends `work` a copy of the machine, with no hooks. It must undo any settings that it makes.
    fn look_ahead<T>(&mut self, work: impl FnOnce(&mut dyn Machine) -> T) -> T;

    /// The run so far, to replay and question.
    fn past(&mut self) -> Past;

    /// Goes back to the first step boundary at or after `moment`, forgetting what followed.
    fn rewind(&mut self, moment: Moment) -> Result<()>;

    /// Keeps no history from now on, so that snapshots are small.
    fn keep_no_history(&mut self);

    /// False once the oldest history has been forgotten, to keep the journal within its limit.
    fn is_history_whole(&self) -> bool;

    /// Every change made from outside since the history began.
    fn journal(&self) -> Vec<Entry>;

    /// The state and the journal. Loading them into an oracle that stands where this one's
    /// history began gives it the same past.
    fn state_with_history(&mut self) -> Result<Vec<u8>>;

    /// Loads what [`Tooling::state_with_history`] or [`Oracle::save_state`] made.
    fn load_state_bytes(&mut self, bytes: &[u8]) -> Result<()>;

    /// The instruction at `at`, as memory holds it now.
    fn describe(&self, at: Address) -> Instruction {
        let machine = self.machine();
        machine.isa().describe(at, &Self::code_at(machine, at))
    }

    /// As many of an instruction's bytes as can be read.
    fn code_at(machine: &dyn Machine, at: Address) -> Vec<u8> {
        let mut bytes = vec![0; MAX_LENGTH];
        while !bytes.is_empty() && machine.peek(at, &mut bytes).is_err() {
            bytes.pop();
        }
        bytes
    }
}

impl Tooling for Oracle {
    fn new(mut machine: Box<dyn Machine>, game: Arc<Game>) -> Self {
        Self {
            timeline: Some(Timeline::starting_now(machine.as_mut())),
            keyframe_cycles: machine.info().cycles_per_second,
            machine,
            game,
            progress: Default::default(),
            planted: Default::default(),
            unchanged: None,
            stop_requested: false,
            scratch: None,
            heap: None,
            budget: None,
            stubs_left: u64::MAX,
            open_calls: 0,
        }
    }

    #[inline]
    fn machine(&self) -> &dyn Machine {
        self.machine.as_ref()
    }

    fn fork(&mut self) -> Self {
        let mut fork = Self::new(self.machine.fork(), self.game.clone());
        fork.timeline = self.timeline.clone().or(fork.timeline);
        fork.progress = self.progress.clone();
        fork.heap.clone_from(&self.heap);
        fork.budget = self.budget;
        for (point, _) in &fork.progress.awaited_returns {
            fork.planted.add_return_site(fork.machine.as_mut(), point.address);
        }
        fork
    }

    fn fork_machine(&mut self) -> Box<dyn Machine> {
        self.machine.fork()
    }

    fn set_drawing(&mut self, on: bool) {
        self.machine.set_drawing(on);
    }

    fn set_fast_paths(&mut self, on: bool) {
        self.machine.set_fast_paths(on);
    }

    fn hold_vsync(&mut self, cycles: u64) -> Result<()> {
        self.change_pace(Change::HoldVSync, cycles)
    }

    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>> {
        self.machine.device_memory(name)
    }

    fn machine_snapshot(&mut self) -> sameframe_machine::Snapshot {
        self.unchanged.get_or_insert_with(|| self.machine.snapshot()).clone()
    }

    fn observe(&mut self, observer: &mut dyn Observer, limit: Limit) -> Result<Outcome> {
        self.run_observed(observer, limit)
    }

    fn observe_within(
        &mut self,
        observer: &mut dyn Observer,
        vsyncs: u64,
        cycles: u64,
    ) -> Result<Outcome> {
        let (until, last_vsync) = self.bounds(Limit::VSyncs(vsyncs));
        self.run_bounded(
            observer,
            (until.min(self.machine.now().saturating_add(cycles)), last_vsync),
        )
    }

    fn commit_call(&mut self, call: &Call, observer: &mut dyn Observer) -> Result<()> {
        self.call_observed(call, observer, |_| Ok(()))
    }

    fn begin_call(&mut self, function: Address, stack_bytes: usize) -> Result<()> {
        self.progress.handled_trap = None;
        self.change(Change::BeginCall(function, smallvec::SmallVec::from_elem(0, stack_bytes)))
    }

    fn run_call(&mut self, call: &Call, observer: &mut dyn Observer) -> Result<()> {
        self.finish_call(call, observer)
    }

    fn open_call(&mut self, call: &Call) -> Result<()> {
        self.enter_call(call)
    }

    fn run_budgeted(
        &mut self,
        observer: &mut dyn Observer,
        cycles: u64,
        budget: u64,
        top: Address,
    ) -> Result<Outcome> {
        self.run_within_budget(observer, cycles, budget).map_err(|e| self.blame_overflow(top, e))
    }

    fn end_call(&mut self) -> Result<()> {
        self.change(Change::EndCall)
    }

    fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let now = self.machine.now();
        let handled = self.progress.handled_trap.take().filter(|&(moment, _)| moment == now);
        let result = work(self);
        self.progress.handled_trap = handled.map(|(_, at)| (self.machine.now(), at));
        result
    }

    fn ask_outer_stubs(&mut self, at: Address) -> Result<bool> {
        crate::lent::replace(self, at).map(|()| !self.is_at(at))
    }

    fn budget(&self) -> Option<u64> {
        self.budget
    }

    #[inline]
    fn step_unobserved(&mut self) -> Stop {
        self.unchanged = None;
        self.machine.run(self.machine.now() + 1, true)
    }

    fn plant(&mut self, observer: &dyn Observer) {
        self.planted.update(self.machine.as_mut(), observer);
    }

    fn await_return(&mut self, tag: u64) {
        let mut point = self.machine.return_point();
        point.address = self.machine.canonical(point.address);
        self.planted.add_return_site(self.machine.as_mut(), point.address);
        let awaited = &mut self.progress.awaited_returns;
        // A loop may lead back to the function's first instruction.
        if !awaited.contains(&(point, tag)) {
            awaited.drain(..awaited.len().saturating_sub(MAX_AWAITED_RETURNS));
            awaited.push((point, tag));
        }
    }

    fn return_now(&mut self) -> Result<()> {
        self.change(Change::ReturnNow)
    }

    fn set_register_by_id(&mut self, id: RegisterId, value: u128) -> Result<()> {
        self.change(Change::Register(id, value))
    }

    #[inline]
    fn read_unsigned(&self, at: Address, width: usize) -> Result<u64> {
        Ok(self.machine.read_unsigned(at, width)?)
    }

    fn write_unsigned(&mut self, at: Address, width: usize, bits: u64) -> Result<()> {
        self.write_bits(at, width, bits)
    }

    fn look_ahead<T>(&mut self, work: impl FnOnce(&mut dyn Machine) -> T) -> T {
        let present = self.machine_snapshot();
        let scratch = self.scratch.get_or_insert_with(|| self.machine.fork());
        scratch.restore(&present).expect("a fork accepts its parent's snapshots");
        work(scratch.as_mut())
    }

    fn past(&mut self) -> Past {
        let timeline = self.timeline.clone();
        let timeline = timeline.unwrap_or_else(|| Timeline::starting_now(self.machine.as_mut()));
        Past::new(self.machine.fork(), &timeline)
    }

    fn rewind(&mut self, moment: Moment) -> Result<()> {
        let mut past = self.past();
        past.seek(moment);
        self.machine.restore(&past.machine_mut().snapshot())?;
        self.unchanged = None;
        self.progress = Default::default();
        if let Some(timeline) = &mut self.timeline {
            timeline.cut_at(self.machine.now());
        }
        Ok(())
    }

    fn keep_no_history(&mut self) {
        self.timeline = None;
    }

    fn is_history_whole(&self) -> bool {
        self.timeline.as_ref().is_none_or(Timeline::is_whole)
    }

    fn journal(&self) -> Vec<Entry> {
        let spans = self.timeline.iter().flat_map(Timeline::spans);
        spans.flat_map(|span| span.entries.iter().cloned()).collect()
    }

    fn state_with_history(&mut self) -> Result<Vec<u8>> {
        let journal = self.journal();
        self.encode_state(Some(journal))
    }

    fn load_state_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.decode_state(bytes)
    }
}
