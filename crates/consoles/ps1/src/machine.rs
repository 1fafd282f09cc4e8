//! The console as the tools see it.

use crate::bios::{self, Bios};
use crate::board::Board;
use crate::calls::Interrupted;
use crate::memory::{self, Bank};
use crate::scheduler::Event;
use crate::state::State;
use crate::tty::PRINTING_VECTORS;
use crate::{CYCLES_PER_SECOND, Region};
use sameframe_machine::isa::{Isa, RegisterId};
use sameframe_machine::{
    Access, Address, CallStack, Console, DeviceEvent, Devices, Drawing, Emulator, Machine,
    MachineInfo, Moment, Notice, Pace, Pads, Picture, ReturnPoint, Save, Snapshot, StateError,
    Step, Stop, TrapSet, Unmapped, Watch,
};
use sameframe_mips::describe::R3000;
use sameframe_mips::r3000::Cpu;
use sameframe_mips_recompiler::Recompiler;
use sameframe_ps1_devices::SOUND_RAM_BYTES;
use std::sync::Arc;

const MODEL_VERSION: u32 = 2;

/// A PlayStation with a game in it.
pub struct PlayStation {
    pub(crate) cpu: Cpu,
    pub(crate) board: Board,
    pub(crate) bios: Bios,
    /// One for each call from outside that is under way.
    pub(crate) set_aside: Vec<Interrupted>,
    pub(crate) traps: TrapSet,
    pub(crate) recompiler: Recompiler<Board>,
    /// Those of `traps` that no user has asked for: they catch what a BIOS dump prints.
    pub(crate) own_traps: Vec<Address>,
    pub(crate) origin: Arc<Origin>,
    pub(crate) fast_paths: bool,
}

/// What a machine and its forks have in common.
pub(crate) struct Origin {
    pub region: Region,
    /// A saved state holds only the pages that differ from these.
    pub memories: crate::state::Memories,
}

impl PlayStation {
    /// The GPU's memory: 1024 by 512 halfwords.
    pub fn vram(&mut self) -> &[u16] {
        self.board.gpu.vram()
    }
}

impl Emulator for PlayStation {
    fn info(&self) -> MachineInfo {
        MachineInfo {
            console: Console::PlayStation,
            cycles_per_second: CYCLES_PER_SECOND,
            vsyncs_per_second: if self.origin.region == Region::Europe { 50 } else { 60 },
            model_version: MODEL_VERSION,
        }
    }

    fn vsyncs(&self) -> u64 {
        self.board.chips.vsyncs
    }

    fn canonical(&self, at: Address) -> Address {
        memory::canonical(at)
    }

    fn regions(&self) -> Vec<sameframe_machine::Region> {
        Bank::ALL.map(Bank::region).into()
    }

    fn peek(&self, at: Address, out: &mut [u8]) -> Result<(), Unmapped> {
        self.board.peek(at, out)
    }

    fn poke(&mut self, at: Address, bytes: &[u8]) -> Result<(), Unmapped> {
        self.board.poke(at, bytes)
    }

    fn set_pads(&mut self, pads: &Pads) {
        self.board.chips.sio.set_input(pads);
        self.board.on_device_clock(|board| board.hold_lid(pads[0].buttons));
    }

    fn state_hash(&mut self) -> u64 {
        self.hash()
    }

    fn picture(&mut self) -> Option<Picture> {
        Some(self.board.gpu.picture())
    }

    fn device_memories(&self) -> Vec<(&'static str, u32)> {
        vec![("vram", 1024 * 512 * 2), ("spu", SOUND_RAM_BYTES as u32)]
    }

    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>> {
        let now = self.board.device_time();
        self.board.devices_as_saved = None;
        let halfwords = match name {
            "vram" => self.board.gpu.vram(),
            "spu" => self.board.spu.ram(now),
            _ => return None,
        };
        Some(
            halfwords
                .iter()
                .map(|halfword| halfword.to_le_bytes())
                .collect::<Vec<_>>()
                .into_flattened(),
        )
    }

    fn tty(&self) -> Vec<u8> {
        self.board.tty.clone().into()
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.board.notices.take()
    }
}

impl Machine for PlayStation {
    fn isa(&self) -> &'static dyn Isa {
        &R3000
    }

    fn run(&mut self, until: Moment, pass_trap: bool) -> Stop {
        self.run_until(until, pass_trap)
    }

    fn now(&self) -> Moment {
        self.board.clock
    }

    fn next_step(&self) -> Step {
        self.coming_step()
    }

    fn awaited(&self) -> Option<String> {
        match self.coming_step() {
            Step::Interrupt => self.board.chips.interrupts.pending_names(),
            Step::Bios(routine) => bios::awaited(routine, &self.cpu, &self.board),
            Step::Instruction | Step::Idle => None,
        }
    }

    fn port_name(&self, at: Address) -> Option<&'static str> {
        crate::io::port_name(at)
    }

    fn pc(&self) -> Address {
        self.cpu.pc
    }

    fn set_pc(&mut self, pc: Address) {
        self.cpu.jump(pc);
    }

    fn register(&self, id: RegisterId) -> u128 {
        R3000::register(&self.cpu, id).into()
    }

    fn set_register(&mut self, id: RegisterId, value: u128) {
        R3000::set_register(&mut self.cpu, id, value as u32);
    }

    fn add_trap(&mut self, at: Address) {
        self.traps.insert(memory::canonical(at));
        self.recompiler.forget(at);
        self.own_traps.retain(|&own| own != memory::canonical(at));
    }

    fn remove_trap(&mut self, at: Address) {
        let at = memory::canonical(at);
        if !self.board.has_replacement_bios
            && PRINTING_VECTORS.iter().any(|&(vector, _)| vector == at)
        {
            self.add_trap(at);
            self.own_traps.push(at);
        } else {
            self.traps.remove(at);
        }
    }

    fn set_watches(&mut self, watches: &[Watch]) {
        self.board.set_watches(watches);
    }

    fn accesses(&self) -> &[Access] {
        &self.board.accesses
    }

    fn set_logged_devices(&mut self, devices: Devices) {
        self.board.set_logged_devices(devices);
    }

    fn device_events(&self) -> &[DeviceEvent] {
        &self.board.log.events
    }

    fn follow_pixel(&mut self, pixel: Option<(u32, u32)>) {
        self.board.follow_pixel(pixel);
    }

    fn drawing(&self) -> Option<&Drawing> {
        self.board.drawing.as_ref()
    }

    fn pace_mut(&mut self) -> Option<&mut Pace> {
        Some(&mut self.board.chips.pace)
    }

    fn hold_vsync(&mut self, cycles: u64) {
        self.board.chips.vblank_held_until =
            (cycles > 0).then(|| self.board.device_time() + cycles);
    }

    fn hurry_vsync(&mut self) {
        self.board.on_device_clock(Board::hurry_vblank);
    }

    fn next_vsync(&self) -> Option<Moment> {
        let chips = &self.board.chips;
        Some(chips.pace.moment_of(chips.schedule.due(Event::VBlank)))
    }

    fn call_stack(&self) -> &CallStack {
        &self.board.call_stack
    }

    fn return_point(&self) -> ReturnPoint {
        self.caller()
    }

    fn return_now(&mut self) {
        let ReturnPoint { address, stack_pointer } = self.caller();
        self.cpu.jump(address);
        self.board.call_stack.leave(address, stack_pointer);
    }

    fn begin_call(&mut self, function: Address, stack_arguments: &[u8]) -> Result<(), Unmapped> {
        self.enter_function(function, stack_arguments)
    }

    fn end_call(&mut self) {
        self.leave_function();
    }

    fn snapshot(&mut self) -> Snapshot {
        Snapshot::new(self.capture())
    }

    fn restore(&mut self, from: &Snapshot) -> Result<(), StateError> {
        self.return_to(from.state()?)
    }

    fn unwritten_bytes(&self, older: &Snapshot, newer: &Snapshot, at: Address) -> usize {
        match (older.state::<State>(), newer.state::<State>(), memory::locate(at)) {
            (Ok(older), Ok(newer), Some((bank, offset))) => older.shared_bytes(newer, bank, offset),
            _ => 0,
        }
    }

    fn fork(&mut self) -> Box<dyn Machine> {
        let mut fork = self.duplicate();
        fork.set_fast_paths(self.fast_paths);
        Box::new(fork)
    }

    fn save_state(&mut self) -> Vec<u8> {
        self.encode()
    }

    fn load_state(&mut self, bytes: &[u8]) -> Result<(), StateError> {
        self.decode(bytes)
    }

    fn set_fast_paths(&mut self, on: bool) {
        self.fast_paths = on;
        self.board.spu.set_batched(on);
        self.board.gpu.set_lazy(on);
    }

    fn disc_position(&self, reader: sameframe_machine::Source) -> Option<u32> {
        match reader {
            sameframe_machine::Source::Dma("CD-ROM") => Some(self.board.cdrom.position()),
            sameframe_machine::Source::Bios(_) => Some(self.bios.drive.head),
            _ => None,
        }
    }

    fn saves(&self) -> Vec<Save> {
        let slots = ["card1", "card2"].into_iter().enumerate();
        let present = slots.filter(|&(slot, _)| self.board.chips.sio.cards[slot].is_present);
        present
            .map(|(slot, name)| Save { name, bytes: self.board.cards.image(slot).to_vec() })
            .collect()
    }
}
