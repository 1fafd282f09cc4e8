//! A core as a [`Machine`], so that a scenario's fields, input, pokes and start work on it unchanged.
//!
//! Its only step is a whole frame, and it has no processor to look at. A hook, watch or call stops it with a
//! fault that says so. It keeps no past: a snapshot holds nothing, and a fork knows only the addresses.

use std::cell::RefCell;

use sameframe_machine::isa::{Flow, Instruction, Isa, IsaKind, RegisterId, RegisterInfo};
use sameframe_machine::{
    Access, Address, CallStack, Console, Fault, Machine, MachineInfo, Moment, Notice, Pads,
    Picture, Region, ReturnPoint, Snapshot, StateError, Step, Stop, Unmapped, Watch,
};

use crate::{CoreInfo, CoreProcess, Error, Result};

const NEEDS_THE_ORACLE: &str = "a libretro core shows only its memory between frames, so a tick at an address, \
    events, stubs, hooks and calls need sameframe's own oracle; count ticks in VSyncs, or leave the core out";

/// A libretro core that counts one [`Moment`] for each frame.
pub struct CoreMachine {
    /// Once it has failed, why.
    process: RefCell<Result<CoreProcess>>,
    info: CoreInfo,
    console: Console,
    frames: u64,
    pads: Pads,
    no_calls: CallStack,
}

impl CoreMachine {
    /// Wraps a core that runs a game for `console`.
    pub fn new(process: CoreProcess, console: Console) -> Self {
        let info = process.info().clone();
        let console = match console {
            Console::Other { .. } => Console::Other { big_endian: info.big_endian },
            known => known,
        };
        Self::with(Ok(process), info, console)
    }

    fn with(process: Result<CoreProcess>, info: CoreInfo, console: Console) -> Self {
        Self {
            process: RefCell::new(process),
            info,
            console,
            frames: 0,
            pads: Pads::default(),
            no_calls: CallStack::default(),
        }
    }

    /// A failure is kept, for [`Machine::run`] to report.
    fn ask<T>(&self, request: impl FnOnce(&mut CoreProcess) -> Result<T>) -> Result<T> {
        let mut process = self.process.borrow_mut();
        let answer = process.as_mut().map_err(|error| error.clone()).and_then(request);
        answer.inspect_err(|error| *process = Err(error.clone()))
    }

    fn refuse(&mut self) {
        *self.process.get_mut() = Err(Error(NEEDS_THE_ORACLE.into()));
    }
}

impl Machine for CoreMachine {
    fn info(&self) -> MachineInfo {
        let rate = (self.info.frames_per_second.round() as u32).clamp(1, 1000);
        MachineInfo {
            console: self.console,
            cycles_per_second: rate.into(),
            vsyncs_per_second: rate,
            model_version: 0,
        }
    }

    fn run(&mut self, until: Moment, _pass_trap: bool) -> Stop {
        if self.frames < until {
            if let Err(error) = self.ask(|core| core.run_frame(&self.pads)) {
                return Stop::Fault(Box::new(Fault { pc: 0, address: None, message: error.0 }));
            }
            self.frames += 1;
        }
        Stop::Paused
    }

    fn now(&self) -> Moment {
        self.frames
    }

    fn vsyncs(&self) -> u64 {
        self.frames
    }

    fn set_pads(&mut self, pads: &Pads) {
        self.pads = *pads;
    }

    fn canonical(&self, at: Address) -> Address {
        self.info.addresses.canonical(at)
    }

    fn regions(&self) -> Vec<Region> {
        self.info.addresses.regions()
    }

    fn peek(&self, at: Address, out: &mut [u8]) -> std::result::Result<(), Unmapped> {
        if self.ask(|core| core.peek(at, out)) == Ok(true) { Ok(()) } else { Err(Unmapped(at)) }
    }

    fn poke(&mut self, at: Address, bytes: &[u8]) -> std::result::Result<(), Unmapped> {
        if self.ask(|core| core.poke(at, bytes)) == Ok(true) { Ok(()) } else { Err(Unmapped(at)) }
    }

    fn picture(&mut self) -> Option<Picture> {
        self.ask(CoreProcess::picture).ok().flatten()
    }

    /// Of the memory that the core shows, which is all that can be known of its state.
    fn state_hash(&mut self) -> u64 {
        self.ask(CoreProcess::memory_hash).unwrap_or(0)
    }

    fn fork(&mut self) -> Box<dyn Machine> {
        let detached = Err(Error(NEEDS_THE_ORACLE.into()));
        Box::new(Self {
            frames: self.frames,
            ..Self::with(detached, self.info.clone(), self.console)
        })
    }

    fn snapshot(&mut self) -> Snapshot {
        Snapshot::new(())
    }

    fn restore(&mut self, _from: &Snapshot) -> std::result::Result<(), StateError> {
        self.refuse();
        Ok(())
    }

    fn may_have_written(&self, _older: &Snapshot, _newer: &Snapshot, _at: Address) -> bool {
        true
    }

    fn save_state(&mut self) -> Vec<u8> {
        Vec::new()
    }

    fn load_state(&mut self, _bytes: &[u8]) -> std::result::Result<(), StateError> {
        Err(StateError::WrongMachine)
    }

    fn add_trap(&mut self, _at: Address) {
        self.refuse();
    }

    fn set_watches(&mut self, watches: &[Watch]) {
        if !watches.is_empty() {
            self.refuse();
        }
    }

    fn begin_call(
        &mut self,
        _function: Address,
        _stack_arguments: &[u8],
    ) -> std::result::Result<(), Unmapped> {
        self.refuse();
        Ok(())
    }

    fn isa(&self) -> &'static dyn Isa {
        &Hidden
    }

    fn next_step(&self) -> Step {
        Step::Idle
    }

    fn pc(&self) -> Address {
        0
    }

    fn register(&self, _id: RegisterId) -> u128 {
        0
    }

    fn return_point(&self) -> ReturnPoint {
        ReturnPoint { address: 0, stack_pointer: 0 }
    }

    fn call_stack(&self) -> &CallStack {
        &self.no_calls
    }

    fn accesses(&self) -> &[Access] {
        &[]
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        Vec::new()
    }

    fn set_pc(&mut self, _pc: Address) {
        self.refuse();
    }

    fn set_register(&mut self, _id: RegisterId, _value: u128) {
        self.refuse();
    }

    fn return_now(&mut self) {
        self.refuse();
    }

    fn remove_trap(&mut self, _at: Address) {}

    fn end_call(&mut self) {}

    fn set_fast_paths(&mut self, _on: bool) {}
}

/// The processor inside a core: no registers, and no instructions that can be described.
struct Hidden;

impl Isa for Hidden {
    /// The one kind that passes arguments on the stack, and so names no register for them.
    fn kind(&self) -> IsaKind {
        IsaKind::M68000
    }

    fn registers(&self) -> &'static [RegisterInfo] {
        &[]
    }

    fn register_named(&self, _name: &str) -> Option<RegisterId> {
        None
    }

    fn stack_pointer(&self) -> RegisterId {
        0
    }

    fn describe(&self, address: Address, _bytes: &[u8]) -> Instruction {
        Instruction { flow: Flow::Illegal, ..Instruction::plain(address, 1, "unknown") }
    }

    fn text(
        &self,
        _address: Address,
        _bytes: &[u8],
        _name: &dyn Fn(Address) -> Option<String>,
    ) -> String {
        "unknown".into()
    }
}
