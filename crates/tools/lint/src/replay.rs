//! The run-time pass: replays a finished run one step at a time on a scratch machine.
//!
//! The run itself is never touched, and the replay only looks, so no state hash can change.
//!
//! Left out: values that pass through a coprocessor, the BIOS or a DMA, which count as ordinary.

mod calls;
mod decoded;
mod memory;
mod reach;
mod strays;

use std::collections::{HashMap, HashSet};

use sameframe_codemap::Hints;
use sameframe_formats::Game;
use sameframe_machine::isa::{Flow, Operand, RegisterId, Target};
use sameframe_machine::{Address, Fault, Machine, Moment, Step, Stop};
use sameframe_oracle::{Change, Entry, Past};

use crate::bounds::Bounds;
use crate::finding::{Kind, PointerSource, StrayRead};
use calls::Calls;
use calls::Seen;
pub(crate) use calls::is_sampled;
use decoded::Decoder;
use memory::{CODE, Memory, RELEASED, WRITTEN};
pub(crate) use reach::Reach;
use reach::Reaches;
use strays::Strays;

/// A stopped 68000 is run this many clocks at a time: too few to get past an interrupt's entry.
const STOPPED_CLOCKS: u64 = 40;
/// The MIPS registers that a BIOS routine may set: `at` to `t7`, `t8`, `t9`, `hi` and `lo`.
const BIOS_SCRATCH: u64 = 0x3_0300_FFFE;

/// What the replay saw.
pub(crate) struct Observations {
    pub changes: HashMap<(Address, RegisterId, u8), Seen>,
    pub calls: HashMap<Address, u64>,
    pub strays: Vec<(Kind, Moment, StrayRead)>,
    /// The accesses that left a table.
    pub reaches: Vec<Reach>,
    /// The fault that the run ended on, and where its pointer came from.
    pub fault: Option<(Fault, Option<PointerSource>)>,
    pub hints: Hints,
    pub instructions: u64,
    /// The scratch machine's hash where the run ended.
    pub state_hash: u64,
}

impl Observations {
    /// The reads of any of these bytes of a register, after the call had changed them.
    pub fn changes_of(
        &self,
        call: Address,
        register: RegisterId,
        bytes: u8,
    ) -> impl Iterator<Item = &Seen> {
        let overlapping = (1..16).filter(move |read| read & bytes != 0);
        overlapping.filter_map(move |read| self.changes.get(&(call, register, read)))
    }

    /// For each call and register, the first write that was read afterwards.
    pub fn first_writers(&self) -> impl Iterator<Item = ((Address, RegisterId), Address)> {
        self.changes.keys().filter_map(|&(call, register, _)| {
            let first = self.changes_of(call, register, 0xF).min_by_key(|seen| seen.first)?;
            Some(((call, register), first.writer))
        })
    }
}

/// A jump whose destination shows once its delay slot has run.
#[derive(Clone, Copy)]
struct Jump {
    instruction: usize,
    steps_left: u8,
}

struct Tracer<'a> {
    bounds: &'a Bounds<'a>,
    reaches: Reaches,
    decoder: Decoder,
    memory: Memory,
    strays: Strays,
    calls: Calls,
    jump: Option<Jump>,
    /// The last step ran no instruction, so control may have come from anywhere.
    is_adrift: bool,
    last_mnemonic: &'static str,
    instructions: u64,
}

/// `game` says what was loaded before the run began; without it, no memory counts as unwritten.
pub(crate) fn replay(
    mut past: Past,
    journal: &[Entry],
    game: Option<&Game>,
    bounds: &Bounds,
    has_faulted: bool,
) -> Observations {
    let span = past.span();
    past.seek(span.start);
    let mut tracer = Tracer::new(past.machine(), game, bounds);
    past.machine_mut().set_fast_paths(false);
    past.machine_mut().set_watches(&tracer.memory.watches());
    let mut journal = journal.iter().peekable();
    loop {
        let machine = past.machine();
        let now = machine.now();
        while let Some(entry) = journal.next_if(|entry| entry.moment <= now) {
            tracer.changed(machine, &entry.change);
        }
        if now >= span.end {
            break;
        }
        let clocks = tracer.before(machine, now);
        let stop = past.run(now + clocks, true);
        tracer.after(past.machine());
        if !matches!(stop, Stop::Paused) && past.machine().now() == now {
            break;
        }
    }
    let state_hash = past.machine_mut().state_hash();
    let fault = match has_faulted.then(|| past.machine_mut().run(span.end + 1, true)) {
        Some(Stop::Fault(fault)) => {
            Some((*fault.clone(), tracer.pointer_at(past.machine(), fault.pc)))
        }
        _ => None,
    };
    tracer.finish(state_hash, fault)
}

impl<'a> Tracer<'a> {
    fn new(machine: &dyn Machine, game: Option<&Game>, bounds: &'a Bounds<'a>) -> Self {
        let cpu = machine.isa().architecture();
        Self {
            bounds,
            reaches: Reaches::default(),
            decoder: Decoder::new(),
            memory: Memory::new(machine, game),
            strays: Strays::new(cpu),
            calls: Calls::new(cpu.general_registers.into(), cpu.stack_pointer),
            jump: None,
            is_adrift: false,
            last_mnemonic: "",
            instructions: 0,
        }
    }

    fn changed(&mut self, machine: &dyn Machine, change: &Change) {
        match change {
            Change::Pads(_) => {}
            Change::Poke(at, bytes) => {
                let at = machine.canonical(*at);
                self.written(at, bytes.len() as u32);
                // ROM has no marks to say where its code is.
                (0..bytes.len() as u32)
                    .for_each(|offset| self.decoder.forget(at.wrapping_add(offset)));
            }
            Change::Register(id, _) => self.strays.forget(1u64.unbounded_shl((*id).into())),
            _ => self.is_adrift = true,
        }
    }

    #[inline]
    fn written(&mut self, at: Address, length: u32) {
        for (offset, mark) in (0..).zip(self.memory.marks(at, length)) {
            if std::mem::replace(mark, WRITTEN) == CODE {
                self.decoder.forget(at + offset);
            }
        }
    }

    /// Looks at the coming step, and says how many clocks to run for it.
    #[inline]
    fn before(&mut self, machine: &dyn Machine, now: Moment) -> u64 {
        let (step, pc) = (machine.next_step(), machine.pc());
        if let Some(jump) = self.jump.take_if(|jump| jump.steps_left == 0) {
            self.land(machine, jump.instruction, pc);
        }
        if self.is_adrift && step == Step::Instruction {
            self.is_adrift = false;
            self.reaches.forget();
            self.calls.arrive(machine, pc, &mut self.strays.registers);
        }
        match step {
            Step::Instruction => self.instruction(machine, pc, now),
            Step::Interrupt => self.calls.interrupt(machine, pc, &mut self.strays.registers),
            Step::Idle if self.last_mnemonic == "stop" => return STOPPED_CLOCKS,
            Step::Idle => {}
            Step::Bios(_) => {
                self.strays.forget(BIOS_SCRATCH);
                self.is_adrift = true;
            }
        }
        1
    }

    #[inline]
    fn instruction(&mut self, machine: &dyn Machine, pc: Address, now: Moment) {
        let (index, is_new) = self.decoder.find(machine, pc);
        let decoded = &self.decoder.all[index];
        let instruction = &decoded.instruction;
        if is_new {
            self.memory.marks(decoded.at, instruction.length.into()).fill(CODE);
        }
        self.instructions += 1;
        self.last_mnemonic = instruction.mnemonic;
        self.calls.before(now, decoded);
        self.strays.before(machine, &mut self.memory, decoded);
        if !self.bounds.is_empty() {
            self.reaches.before(machine, self.bounds, index, decoded);
        }
        if decoded.releases != 0 {
            let top = machine.canonical(machine.stack_pointer());
            self.memory
                .marks(top, decoded.releases)
                .iter_mut()
                .filter(|mark| **mark != CODE)
                .for_each(|mark| *mark = RELEASED);
        }
        if let Some(jump) = &mut self.jump {
            jump.steps_left -= 1;
        } else if !matches!(
            instruction.flow,
            Flow::Next | Flow::Branch { .. } | Flow::Jump(Target::Direct(_))
        ) {
            self.jump =
                Some(Jump { instruction: index, steps_left: instruction.has_delay_slot.into() });
        }
    }

    /// The jump with this index has taken control to `pc`.
    fn land(&mut self, machine: &dyn Machine, index: usize, pc: Address) {
        let Some(decoded) = self.decoder.all.get_mut(index) else { return };
        let instruction = &decoded.instruction;
        if let Flow::Jump(Target::Computed(_)) | Flow::Call(Target::Computed(_)) = instruction.flow
        {
            decoded.destinations.insert(pc);
        }
        let next = instruction.end().wrapping_add(if instruction.has_delay_slot { 4 } else { 0 });
        match instruction.flow {
            Flow::Call(_) if pc != next => self.calls.enter(machine, decoded.at, next),
            _ => self.calls.arrive(machine, pc, &mut self.strays.registers),
        }
    }

    #[inline]
    fn after(&mut self, machine: &dyn Machine) {
        for access in machine.accesses() {
            self.written(access.address, access.width.into());
        }
        self.strays.after(&mut self.memory);
    }

    /// Where the pointer that the instruction at `pc` uses came from.
    fn pointer_at(&mut self, machine: &dyn Machine, pc: Address) -> Option<PointerSource> {
        let (index, _) = self.decoder.find(machine, pc);
        let effects = self.decoder.all[index].instruction.effects.iter();
        effects.flat_map(|effect| effect.sources.iter().chain([&effect.target])).find_map(
            |operand| match operand {
                Operand::Memory(memory) => self.strays.pointer(memory.address.base),
                _ => None,
            },
        )
    }

    fn finish(
        self,
        state_hash: u64,
        fault: Option<(Fault, Option<PointerSource>)>,
    ) -> Observations {
        let mut hints = Hints::default();
        let current = || self.decoder.all.iter().filter(|decoded| decoded.is_current);
        // A delay slot belongs to its branch; on its own it would seem to run on into what follows.
        let branches = current().filter(|decoded| decoded.instruction.has_delay_slot);
        let delay_slots: HashSet<Address> =
            branches.map(|branch| branch.at.wrapping_add(4)).collect();
        for decoded in current().filter(|decoded| !delay_slots.contains(&decoded.at)) {
            hints.executed.push(decoded.at);
            hints.transfers.extend(decoded.destinations.iter().map(|&to| (decoded.at, to)));
        }
        let strays = self
            .strays
            .found
            .into_iter()
            .map(|((_, kind), (moment, read))| (kind, moment, read))
            .collect();
        Observations {
            changes: self.calls.seen,
            calls: self.calls.totals,
            strays,
            reaches: self
                .reaches
                .all
                .into_iter()
                .flatten()
                .filter(|it| it.outside.is_some())
                .collect(),
            fault,
            hints,
            instructions: self.instructions,
            state_hash,
        }
    }
}
