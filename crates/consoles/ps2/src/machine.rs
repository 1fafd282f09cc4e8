//! The run loop, and the [`Machine`] that the tools see.

use std::sync::Arc;

use sameframe_ee_recompiler::Recompiler;
use sameframe_formats::{Game, Overlay};
use sameframe_machine::isa::{Isa, RegisterId};
use sameframe_machine::{
    Access, Address, CallFrame, CallStack, Console, Emulator, FrameKind, Machine, MachineInfo,
    Moment, Notice, Pads, RamImage, Region, ReturnPoint, Snapshot, Source, StateError, Step, Stop,
    Unmapped, Watch,
};
use sameframe_mips::describe::R5900;
use sameframe_mips::r5900::{Bus as _, Cpu, Exception};
use xxhash_rust::xxh3::xxh3_64;

use crate::bus::{BadAccess, Bus};
use crate::fault::GuestError;
use crate::kernel::{self, Context, Kernel, RA, SP, Service, landmark};
use crate::load;
use crate::memory::{self, Memory, REGIONS};
use crate::state::State;

/// A call's frame starts this far below the stack pointer.
const CALL_CLEARANCE: u32 = 0x100;

/// An Emotion Engine with a game in its memory.
pub struct Ps2 {
    pub(crate) cpu: Cpu,
    pub(crate) bus: Bus,
    /// Shared with snapshots until a system call changes it.
    pub(crate) kernel: Arc<Kernel>,
    /// What each call in progress put aside.
    pub(crate) calls: Vec<Context>,
    /// `None` while fast paths are off.
    pub(crate) recompiler: Option<Recompiler>,
    pub(crate) power_on: RamImage,
    /// Tells this game's states from another's.
    pub(crate) identity: u64,
}

impl Ps2 {
    /// Loads an ELF file, the program that a disc boots, a lone overlay, or a saved state's memory.
    pub fn new(game: &Game) -> sameframe_formats::Result<Self> {
        let mut memory = Memory::new();
        let cpu = load::game(game, &mut memory)?;
        let power_on = memory.ram.snapshot();
        let identity = xxh3_64(memory.ram.bytes());
        Ok(Self::assemble(cpu, memory, power_on, identity))
    }

    fn assemble(cpu: Cpu, memory: Memory, power_on: RamImage, identity: u64) -> Self {
        let (bus, kernel) = (Bus::new(memory), Arc::new(Kernel::new()));
        let recompiler = Some(Recompiler::default());
        Self { cpu, bus, kernel, calls: Vec::new(), recompiler, power_on, identity }
    }

    /// Loads an overlay as the game would, but does not call its [`static_constructors`].
    ///
    /// [`static_constructors`]: crate::static_constructors
    pub fn load_overlay(&mut self, overlay: &Overlay) -> sameframe_formats::Result<()> {
        load::place(&mut self.bus.memory, overlay.load_address, &load::overlay_image(overlay))
    }

    pub(crate) fn context(&self) -> Context {
        Context { cpu: self.cpu.clone(), call_stack: self.bus.call_stack.clone() }
    }

    /// Runs instructions until the deadline, a trap (`Ok(true)`) or an exception.
    fn execute(&mut self, mut pass_trap: bool) -> Result<bool, Exception<BadAccess>> {
        while self.bus.now < self.bus.deadline {
            if self.bus.has_trap_at(self.cpu.pc()) {
                if !pass_trap {
                    return Ok(true);
                }
            } else if let Some(recompiler) = &mut self.recompiler {
                recompiler.run(&mut self.cpu, &mut self.bus)?;
                pass_trap = false;
                continue;
            }
            pass_trap = false;
            self.cpu.step(&mut self.bus)?;
            self.bus.now += 1;
        }
        Ok(false)
    }

    /// Takes one step of the kernel. If it fails, the same step is still next.
    fn serve(&mut self, name: &'static str) -> Result<(), GuestError> {
        let (mut kernel, before) = (Kernel::clone(&self.kernel), self.context());
        let may_switch = self.calls.is_empty();
        self.bus.source = Source::Bios(name);
        self.bus.pc = self.cpu.pc();
        let service = Service { kernel: &mut kernel, cpu: &mut self.cpu, bus: &mut self.bus };
        let outcome = service.step(name, may_switch);
        self.bus.source = Source::Cpu;
        if outcome.is_ok() {
            self.kernel = Arc::new(kernel);
            self.bus.now += 1;
        } else {
            before.resume(&mut self.cpu, &mut self.bus);
        }
        outcome
    }

    /// The stop that the program counter itself stands for.
    fn arrival(&self) -> Option<Stop> {
        match self.cpu.pc() {
            landmark::RETURNED if !self.calls.is_empty() => Some(Stop::Returned),
            landmark::EXITED => Some(Stop::Exited(self.kernel.exit_status)),
            _ => None,
        }
    }
}

impl Emulator for Ps2 {
    fn info(&self) -> MachineInfo {
        MachineInfo {
            console: Console::PlayStation2,
            cycles_per_second: 294_912_000,
            vsyncs_per_second: 0,
            model_version: 1,
        }
    }

    fn vsyncs(&self) -> u64 {
        0
    }

    fn canonical(&self, at: Address) -> Address {
        memory::canonical(at)
    }

    fn regions(&self) -> Vec<Region> {
        REGIONS.to_vec()
    }

    fn peek(&self, at: Address, out: &mut [u8]) -> Result<(), Unmapped> {
        out.copy_from_slice(self.bus.memory.peek(at, out.len())?);
        Ok(())
    }

    fn poke(&mut self, at: Address, bytes: &[u8]) -> Result<(), Unmapped> {
        self.bus.memory.poke(at, bytes)
    }

    /// The pads belong to the IOP.
    fn set_pads(&mut self, _pads: &Pads) {}

    fn state_hash(&mut self) -> u64 {
        self.hash()
    }

    fn tty(&self) -> Vec<u8> {
        self.bus.devices.printed.to_vec()
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.bus.notices.take()
    }
}

impl Machine for Ps2 {
    fn isa(&self) -> &'static dyn Isa {
        &R5900
    }

    fn run(&mut self, until: Moment, pass_trap: bool) -> Stop {
        self.bus.accesses.clear();
        self.bus.deadline = until;
        let start = self.bus.now;
        loop {
            let outcome = self.execute(pass_trap && self.bus.now == start);
            let error = match (outcome, self.arrival()) {
                (Ok(true), _) => return Stop::Trap,
                (_, Some(stop)) if self.bus.accesses.is_empty() => return stop,
                (Ok(false), _) => return Stop::Paused,
                (Err(exception), _) => match self.next_step() {
                    Step::Bios(name) => self.serve(name).err(),
                    _ => Some(exception.into()),
                },
            };
            if let Some(error) = error {
                self.bus.accesses.clear();
                return Stop::Fault(error.at(self.cpu.pc()));
            }
        }
    }

    fn now(&self) -> Moment {
        self.bus.now
    }

    fn next_step(&self) -> Step {
        kernel::next_service(&self.cpu, &self.bus.memory).map_or(Step::Instruction, Step::Bios)
    }

    fn pc(&self) -> Address {
        self.cpu.pc()
    }

    fn set_pc(&mut self, pc: Address) {
        self.cpu.set_pc(pc);
    }

    fn register(&self, id: RegisterId) -> u128 {
        self.cpu.register(id)
    }

    fn set_register(&mut self, id: RegisterId, value: u128) {
        self.cpu.set_register(id, value);
    }

    fn add_trap(&mut self, at: Address) {
        let at = memory::canonical(at);
        if self.bus.traps.insert(at)
            && let Some(recompiler) = &mut self.recompiler
        {
            recompiler.forget(at);
        }
    }

    fn remove_trap(&mut self, at: Address) {
        self.bus.traps.remove(memory::canonical(at));
    }

    fn set_watches(&mut self, watches: &[Watch]) {
        self.bus.memory.ram.clear_watches();
        for watch in watches {
            let length = match memory::locate(watch.start, watch.length as usize) {
                Ok(_) => watch.length,
                Err(Unmapped(end)) => end - watch.start,
            };
            if let Ok(range) = memory::locate(watch.start, length as usize) {
                self.bus.memory.ram.watch(watch.kind, range);
            }
        }
    }

    fn accesses(&self) -> &[Access] {
        &self.bus.accesses
    }

    fn call_stack(&self) -> &CallStack {
        &self.bus.call_stack
    }

    fn return_point(&self) -> ReturnPoint {
        ReturnPoint { address: self.cpu.word(RA), stack_pointer: self.cpu.word(SP) }
    }

    fn return_now(&mut self) {
        self.cpu.set_pc(self.cpu.word(RA));
        self.bus.jumped(self.cpu.word(RA), self.cpu.word(SP));
    }

    fn begin_call(&mut self, function: Address, stack_arguments: &[u8]) -> Result<(), Unmapped> {
        let room = CALL_CLEARANCE + stack_arguments.len() as u32;
        let stack_pointer = self.cpu.word(SP).wrapping_sub(room) & !15;
        self.bus.memory.poke(stack_pointer, stack_arguments)?;
        self.calls.push(self.context());
        self.bus.call_stack.enter(CallFrame {
            site: self.cpu.pc(),
            entry: function,
            return_to: landmark::RETURNED,
            stack_pointer,
            kind: FrameKind::Call,
        });
        self.cpu.set_word(SP, stack_pointer);
        self.cpu.set_word(RA, landmark::RETURNED);
        self.cpu.set_pc(function);
        Ok(())
    }

    fn end_call(&mut self) {
        if let Some(context) = self.calls.pop() {
            context.resume(&mut self.cpu, &mut self.bus);
        }
    }

    fn snapshot(&mut self) -> Snapshot {
        Snapshot::new(State { core: self.core(), memory: self.bus.memory.ram.snapshot() })
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), StateError> {
        let saved: &State = from.state()?;
        self.set_state(&saved.core, &saved.memory)
    }

    fn unwritten_bytes(&self, older: &Snapshot, newer: &Snapshot, at: Address) -> usize {
        match (older.state::<State>(), newer.state::<State>(), memory::locate(at, 1)) {
            (Ok(older), Ok(newer), Ok(byte)) => {
                older.memory.shared_bytes(&newer.memory, byte.start).min(memory::room(at))
            }
            _ => 0,
        }
    }

    fn fork(&mut self) -> Box<dyn Machine> {
        let memory = Memory { ram: self.bus.memory.ram.fork() };
        let mut fork =
            Self::assemble(self.cpu.clone(), memory, self.power_on.clone(), self.identity);
        fork.restore(&self.snapshot()).expect("a fork is of the same game");
        fork.set_fast_paths(self.recompiler.is_some());
        Box::new(fork)
    }

    fn save_state(&mut self) -> Vec<u8> {
        self.encode()
    }

    fn load_state(&mut self, bytes: &[u8]) -> Result<(), StateError> {
        self.decode(bytes)
    }

    fn set_fast_paths(&mut self, on: bool) {
        self.recompiler = on.then(|| self.recompiler.take().unwrap_or_default());
    }
}
