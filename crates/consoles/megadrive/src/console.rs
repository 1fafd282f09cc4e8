//! The console as the tools see it.

use sameframe_m68000::{Cpu, Interpreter, M68000, SP, Status};
use sameframe_m68000_recompiler::Recompiler;
use sameframe_machine::isa::{Isa, RegisterId};
use sameframe_machine::{
    Access, Address, CallFrame, CallStack, Console, DeviceEvent, Devices, Drawing, Emulator,
    FrameKind, Machine, MachineInfo, Moment, Notice, NoticeKind, Notices, Pace, Pads, Picture,
    ReturnPoint, Save, Snapshot, StateError, Step, Stop, Unmapped, Watch,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::board::{Board, FIRST_RAM_MIRROR};
use crate::bus::{ADDRESS_MASK, RETURN_SENTINEL};
use crate::cartridge::Cartridge;
use crate::clock::{NTSC_HZ, PAL_HZ, master, moment};
use crate::header::Header;
use crate::run::INTERPRETER;
use crate::state::{Caller, Origin};
use crate::wait_loop::IdleHint;
use crate::{Options, Region, SetupError, vdp};

const MODEL_VERSION: u32 = 1;
/// Bytes left free below the stack pointer by a tool's call.
const CALL_GAP: u32 = 0x80;
/// Supervisor mode, with every interrupt masked.
const CALL_SR: u16 = 0x2700;

/// A Mega Drive with a cartridge in it.
pub struct MegaDrive {
    pub(crate) cpu: Cpu,
    pub(crate) board: Board,
    pub(crate) vsyncs: u64,
    pub(crate) callers: Vec<Caller>,
    pub(crate) interpreter: &'static Interpreter<Board>,
    pub(crate) recompiler: Recompiler<Board>,
    pub(crate) idle: IdleHint,
    pub(crate) notices: Notices,
    pub(crate) origin: Origin,
    region: Region,
}

impl MegaDrive {
    /// Switches on a console. `rom` is a plain image, in the 68000's byte order; for lock-on, the
    /// lower cartridge followed by the upper.
    pub fn new(rom: &[u8], options: &Options) -> Result<Self, SetupError> {
        let header = Header::at(rom, 0);
        let region = options.region.or(header.map(Header::region)).unwrap_or(Region::Americas);
        let mut cartridge = Cartridge::new(rom, options)?;
        let origin = Origin {
            identity: xxh3_64_with_seed(rom, region as u64),
            rom: cartridge.rom.snapshot(),
        };
        let mut board = Board::new(cartridge, region, options);
        let mut cpu = Cpu::default();
        cpu.reset(&mut board);
        board.service(cpu.clock.now, true);
        board.oddities.clear();
        let mut notices = Notices::default();
        if let Some(hardware) = header.and_then(Header::missing_hardware) {
            notices.note(NoticeKind::NotModelled, 0, 0x100, 0, || {
                format!("the header asks for {hardware}, which is not modelled")
            });
        }
        Ok(Self {
            cpu,
            board,
            vsyncs: 0,
            callers: Vec::new(),
            interpreter: &INTERPRETER,
            recompiler: Recompiler::default(),
            idle: IdleHint::default(),
            notices,
            origin,
            region,
        })
    }

    /// The region that was asked for, or else the one that the header led to.
    pub fn region(&self) -> Region {
        self.region
    }

    fn named_memories(&self) -> impl Iterator<Item = (&'static str, &[u8])> {
        let video =
            vdp::MEMORIES.map(|(name, range)| (name, &self.board.vdp.memory.bytes()[range]));
        video.into_iter().chain([("z80", self.board.z80_ram.bytes())])
    }

    #[inline]
    fn jump(&mut self, pc: Address) {
        let [a, b, c, d] = self.board.peek_or(pc, [0xFF; 4]);
        self.cpu.set_pc(pc, [u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d])]);
    }
}

impl Emulator for MegaDrive {
    fn info(&self) -> MachineInfo {
        let (master_hz, vsyncs_per_second) =
            if self.region == Region::Europe { (PAL_HZ, 50) } else { (NTSC_HZ, 60) };
        MachineInfo {
            console: Console::MegaDrive,
            cycles_per_second: moment(master_hz),
            vsyncs_per_second,
            model_version: MODEL_VERSION,
        }
    }

    fn vsyncs(&self) -> u64 {
        self.vsyncs
    }

    fn canonical(&self, at: Address) -> Address {
        self.board.canonical(at)
    }

    fn regions(&self) -> Vec<sameframe_machine::Region> {
        self.board.regions()
    }

    fn peek(&self, at: Address, out: &mut [u8]) -> Result<(), Unmapped> {
        self.board.peek(at, out)
    }

    fn poke(&mut self, at: Address, bytes: &[u8]) -> Result<(), Unmapped> {
        self.board.poke(at, bytes)?;
        // A patch to the next instruction must not be hidden by the prefetch queue.
        let (start, pc) = (self.canonical(at) as usize, self.canonical(self.cpu.pc()) as usize);
        if start < pc + 4 && pc < start + bytes.len() && self.cpu.status() == Status::Running {
            self.jump(self.cpu.pc());
        }
        Ok(())
    }

    fn set_pads(&mut self, pads: &Pads) {
        for (port, pad) in pads.iter().enumerate() {
            self.board.state.io.hold(port, pad.buttons);
        }
    }

    fn state_hash(&mut self) -> u64 {
        self.hash()
    }

    fn set_drawing(&mut self, on: bool) {
        self.board.vdp.screen.set_on(on);
    }

    fn picture(&mut self) -> Option<Picture> {
        self.board.vdp.screen.picture()
    }

    fn device_memories(&self) -> Vec<(&'static str, u32)> {
        self.named_memories().map(|(name, bytes)| (name, bytes.len() as u32)).collect()
    }

    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>> {
        self.named_memories().find(|&(own, _)| own == name).map(|(_, bytes)| bytes.to_vec())
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.notices.take()
    }
}

impl Machine for MegaDrive {
    fn isa(&self) -> &'static dyn Isa {
        &M68000
    }

    fn run(&mut self, until: Moment, pass_trap: bool) -> Stop {
        self.run_until(until, pass_trap)
    }

    fn now(&self) -> Moment {
        self.cpu.clock.now
    }

    fn next_step(&self) -> Step {
        match self.cpu.status() {
            _ if self.owes_vsync() || self.is_stalled() => Step::Idle,
            _ if self.cpu.exception_is_pending(self.board.state.interrupt_level) => Step::Interrupt,
            Status::Running => Step::Instruction,
            Status::Stopped | Status::Halted => Step::Idle,
        }
    }

    fn pc(&self) -> Address {
        self.cpu.pc() & ADDRESS_MASK
    }

    fn set_pc(&mut self, pc: Address) {
        self.jump(pc);
    }

    fn register(&self, id: RegisterId) -> u128 {
        self.cpu.register(id).into()
    }

    fn set_register(&mut self, id: RegisterId, value: u128) {
        self.cpu.set_register(id, value as u32);
    }

    fn add_trap(&mut self, at: Address) {
        let at = self.board.canonical(at);
        if self.board.traps.insert(at) {
            self.recompiler.forget(at);
        }
    }

    fn remove_trap(&mut self, at: Address) {
        self.board.traps.remove(self.board.canonical(at));
    }

    fn set_watches(&mut self, watches: &[Watch]) {
        self.board.set_watches(watches);
    }

    fn accesses(&self) -> &[Access] {
        &self.board.accesses
    }

    fn set_logged_devices(&mut self, devices: Devices) {
        self.board.log.devices = devices;
    }

    fn device_events(&self) -> &[DeviceEvent] {
        &self.board.log.events
    }

    fn follow_pixel(&mut self, pixel: Option<(u32, u32)>) {
        self.board.vdp.screen.follow_pixel(pixel);
    }

    fn drawing(&self) -> Option<&Drawing> {
        self.board.vdp.screen.drawing()
    }

    fn pace_mut(&mut self) -> Option<&mut Pace> {
        Some(&mut self.board.state.pace)
    }

    fn hold_vsync(&mut self, cycles: u64) {
        let until = master(self.device_time() + cycles);
        self.board.vdp.state.blank_held_until = (cycles > 0).then_some(until);
    }

    fn next_vsync(&self) -> Option<Moment> {
        Some(self.board.state.pace.moment_of(moment(self.board.vdp.state.next_blank())))
    }

    fn call_stack(&self) -> &CallStack {
        &self.board.call_stack
    }

    fn return_point(&self) -> ReturnPoint {
        let sp = self.cpu.registers[SP];
        ReturnPoint {
            address: u32::from_be_bytes(self.board.peek_or(sp, [0; 4])) & ADDRESS_MASK,
            stack_pointer: sp.wrapping_add(4),
        }
    }

    fn return_now(&mut self) {
        let ReturnPoint { address, stack_pointer } = self.return_point();
        self.cpu.registers[SP] = stack_pointer;
        self.board.call_stack.leave(address, stack_pointer);
        self.jump(address);
    }

    fn begin_call(&mut self, function: Address, stack_arguments: &[u8]) -> Result<(), Unmapped> {
        self.board.peek(function, &mut [0; 2])?;
        let mut cpu = self.cpu;
        cpu.set_sr(CALL_SR | cpu.sr() & 0x1F);
        // Some games start with no stack, and set one up themselves.
        let has_stack = cpu.registers[SP].wrapping_sub(CALL_GAP) & ADDRESS_MASK >= FIRST_RAM_MIRROR;
        let top = if has_stack { cpu.registers[SP] } else { 0 };
        let arguments = top.wrapping_sub(CALL_GAP).wrapping_sub(stack_arguments.len() as u32) & !1;
        cpu.registers[SP] = arguments.wrapping_sub(4);
        self.board.poke(arguments, stack_arguments)?;
        self.board.poke(cpu.registers[SP], &RETURN_SENTINEL.to_be_bytes())?;
        let frame = CallFrame {
            site: self.pc(),
            entry: function & ADDRESS_MASK,
            return_to: RETURN_SENTINEL,
            stack_pointer: arguments,
            kind: FrameKind::Call,
        };
        self.callers.push(Caller {
            cpu: std::mem::replace(&mut self.cpu, cpu),
            call_stack: self.board.call_stack.clone(),
        });
        self.board.call_stack.enter(frame);
        self.jump(function);
        Ok(())
    }

    fn end_call(&mut self) {
        if let Some(Caller { mut cpu, call_stack }) = self.callers.pop() {
            (cpu.clock, cpu.instructions) = (self.cpu.clock, self.cpu.instructions);
            (self.cpu, self.board.call_stack) = (cpu, call_stack);
        }
    }

    fn snapshot(&mut self) -> Snapshot {
        self.take_snapshot()
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), StateError> {
        self.restore_snapshot(from)
    }

    fn unwritten_bytes(&self, older: &Snapshot, newer: &Snapshot, at: Address) -> usize {
        self.unwritten_between(older, newer, at)
    }

    fn fork(&mut self) -> Box<dyn Machine> {
        Box::new(Self {
            board: self.board.fork(),
            callers: self.callers.clone(),
            notices: Notices::default(),
            origin: self.origin.clone(),
            recompiler: Recompiler::default(),
            ..*self
        })
    }

    fn save_state(&mut self) -> Vec<u8> {
        self.save_bytes()
    }

    fn load_state(&mut self, bytes: &[u8]) -> Result<(), StateError> {
        self.load_bytes(bytes)
    }

    fn set_fast_paths(&mut self, on: bool) {
        (self.board.fast_paths, self.board.vdp.fast_paths) = (on, on);
    }

    fn saves(&self) -> Vec<Save> {
        self.board.cartridge.save().map(|bytes| Save { name: "sram", bytes }).into_iter().collect()
    }
}
