//! Follows values read through null pointers or from unwritten memory, until one decides something.
//!
//! Games copy such values harmlessly all the time (padding, unused halves), so the read alone is
//! not a finding.

use std::collections::{BTreeMap, HashMap};

use sameframe_machine::isa::{
    Architecture, Effect, Flow, MemoryOperand, Operand, RegisterId, RegisterPart,
};
use sameframe_machine::{Address, Machine, Moment};
use smallvec::SmallVec;

use super::decoded::{Decoded, Making, REGISTERS};
use super::memory::{CODE, FIRST_ORIGIN, Mark, Memory, RELEASED, UNWRITTEN, WRITTEN};
use crate::bytes::{deciding, is_half_load, lowest, steering, width};
use crate::finding::{Decision, Kind, Occurrence, PointerSource, StrayRead};

/// A null pointer reaches this far with its offset.
const NULL_REACH: u32 = 0x8000;
/// A pointer below this that was loaded from memory is a null one, stepped or offset.
const NEAR_NULL: u32 = 0x100;
/// Pairs of instruction and address remembered. Past this, an instruction's reads share one origin.
const MAX_ORIGINS: usize = 1 << 19;

/// The bytes of a value (for the 68000's flags, the bits) that are stray, and where one came from.
#[derive(Clone, Copy, Default)]
pub(super) struct Taint {
    bytes: u16,
    origin: Mark,
}

impl Taint {
    fn or(self, other: Self) -> Self {
        Self {
            bytes: self.bytes | other.bytes,
            origin: if self.bytes == 0 { other.origin } else { self.origin },
        }
    }
}

/// What is followed about the registers. An interrupt puts it aside.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    taints: [Taint; REGISTERS],
    tainted: u64,
    sources: [Option<(Address, Option<Address>)>; REGISTERS],
}

impl Default for Registers {
    fn default() -> Self {
        Self { taints: [Taint::default(); REGISTERS], tainted: 0, sources: [None; REGISTERS] }
    }
}

pub(super) struct Strays {
    pub registers: Registers,
    cpu: &'static Architecture,
    origins: Vec<(Kind, Moment, StrayRead)>,
    origin_of: HashMap<(Address, Address), Mark>,
    /// What the running instruction's loads found, and where.
    loaded: SmallVec<[(Address, Taint); 2]>,
    /// Stray bytes that it stores, to be marked once it has run.
    stores: Vec<(Address, Mark)>,
    /// Each reading instruction's first stray value to decide something, and when it was read.
    pub found: BTreeMap<(Address, Kind), (Moment, StrayRead)>,
}

impl Strays {
    pub fn new(cpu: &'static Architecture) -> Self {
        Self {
            registers: Registers::default(),
            cpu,
            origins: Vec::new(),
            origin_of: HashMap::new(),
            loaded: SmallVec::new(),
            stores: Vec::new(),
            found: BTreeMap::new(),
        }
    }

    /// Looks at the instruction that is about to run.
    #[inline]
    pub fn before(&mut self, machine: &dyn Machine, memory: &mut Memory, decoded: &Decoded) {
        self.loaded.clear();
        let mut is_stray = decoded.touches & self.registers.tainted != 0;
        for load in &decoded.loads {
            let found = self.load(machine, memory, decoded, load);
            is_stray |= found.1.bytes != 0;
            self.loaded.push(found);
        }
        if is_stray {
            self.propagate(machine, decoded);
        }
        for write in &decoded.writes {
            let sources = &mut self.registers.sources;
            sources[usize::from(write.register)] = match write.making {
                Making::Updated => continue,
                Making::From(other) => {
                    sources.get(usize::from(other)).copied().flatten().or(Some((decoded.at, None)))
                }
                Making::Loaded | Making::Popped => {
                    Some((decoded.at, self.loaded.first().map(|load| load.0)))
                }
                Making::Otherwise => Some((decoded.at, None)),
            };
        }
    }

    /// Marks the stray values that the instruction stored, after its writes have been marked as such.
    #[inline]
    pub fn after(&mut self, memory: &mut Memory) {
        while let Some((at, origin)) = self.stores.pop() {
            memory.marks(at, 1).fill(origin);
        }
    }

    /// Something other than an instruction has set the registers in this mask.
    pub fn forget(&mut self, registers: u64) {
        for id in (0..REGISTERS).filter(|id| registers >> id & 1 != 0) {
            (self.registers.taints[id], self.registers.sources[id]) = (Taint::default(), None);
        }
        self.registers.tainted &= !registers;
    }

    pub fn pointer(&self, base: Option<RegisterPart>) -> Option<PointerSource> {
        let register = base?.id;
        let (pc, loaded_from) = (*self.registers.sources.get(usize::from(register))?)?;
        Some(PointerSource { register, pc, loaded_from })
    }

    #[inline]
    fn load(
        &mut self,
        machine: &dyn Machine,
        memory: &mut Memory,
        decoded: &Decoded,
        load: &MemoryOperand,
    ) -> (Address, Taint) {
        let (raw, length) = load.resolve(|id| machine.register(id));
        let at = machine.canonical(raw);
        let marks = memory.marks(at, length.into());
        if raw >= NULL_REACH && marks.iter().all(|&mark| mark == WRITTEN || mark == CODE) {
            return (at, Taint::default());
        }
        (at, self.stray_load(machine, marks, decoded, load, (raw, length)))
    }

    #[inline(never)]
    fn stray_load(
        &mut self,
        machine: &dyn Machine,
        marks: &[Mark],
        decoded: &Decoded,
        load: &MemoryOperand,
        (raw, length): (Address, u8),
    ) -> Taint {
        let pointer = self.pointer(load.address.base);
        let is_null = raw < NULL_REACH
            && load.address.base.is_some_and(|base| match machine.register(base.id) as u32 {
                0 => true,
                value => {
                    value < NEAR_NULL && pointer.is_some_and(|source| source.loaded_from.is_some())
                }
            });
        let mut bytes = [0; 16];
        let bytes = &mut bytes[..usize::from(length).min(16)];
        _ = machine.peek(raw, bytes);
        let (mut fresh, mut inherited) =
            (if is_null { lowest(length) } else { 0 }, Taint::default());
        for (offset, (&mark, &byte)) in (0..).zip(marks.iter().zip(&*bytes)) {
            let bit = 1 << if self.cpu.is_big_endian { length - 1 - offset } else { offset };
            match mark {
                // RAM starts as zeros, so anything else was put there by a loader.
                UNWRITTEN if byte == 0 => fresh |= bit,
                RELEASED => fresh |= bit,
                FIRST_ORIGIN.. => inherited = inherited.or(Taint { bytes: bit, origin: mark }),
                _ => {}
            }
        }
        if fresh == 0 {
            return inherited;
        }
        if !self.cpu.is_big_endian {
            bytes.reverse();
        }
        let address = if is_null { raw } else { machine.canonical(raw) };
        let is_on_stack =
            load.address.base.is_some_and(|base| base.id == machine.isa().stack_pointer());
        let read = StrayRead {
            read: decoded.at,
            address,
            width: length,
            value: bytes.iter().fold(0, |value: u128, &byte| value << 8 | u128::from(byte)) as u64,
            is_stack: !is_null && (is_on_stack || marks.contains(&RELEASED)),
            pointer: pointer.filter(|_| !is_on_stack),
            used: decoded.at,
            decision: Decision::Branch,
            occurrence: Occurrence { first_tick: 0, count: 0 },
        };
        let key =
            (decoded.at, if self.origins.len() < MAX_ORIGINS { address } else { Address::MAX });
        let origin =
            *self.origin_of.entry(key).or_insert(FIRST_ORIGIN + self.origins.len() as Mark);
        let record =
            (if is_null { Kind::NullRead } else { Kind::UninitialisedRead }, machine.now(), read);
        match self.origins.get_mut((origin - FIRST_ORIGIN) as usize) {
            Some(known) => *known = record,
            None => self.origins.push(record),
        }
        Taint { bytes: fresh, origin }.or(inherited)
    }

    /// Where `part` lies in its register's [`Taint::bytes`], as a shift and a mask.
    fn position(&self, part: RegisterPart) -> (u8, u16) {
        match self.cpu.is_flags(part.id) {
            true => (0, part.mask() as u16 & 0x1F),
            false => (part.low_bit / 8, lowest(part.bits.div_ceil(8)) << (part.low_bit / 8)),
        }
    }

    fn taint(&self, decoded: &Decoded, operand: Operand) -> Taint {
        match operand {
            Operand::Constant(_) => Taint::default(),
            Operand::Register(part) => {
                let taint =
                    self.registers.taints.get(usize::from(part.id)).copied().unwrap_or_default();
                let (shift, mask) = self.position(part);
                let bytes = (taint.bytes & mask) >> shift;
                Taint {
                    bytes: if self.cpu.is_flags(part.id) { bytes.min(1) } else { bytes },
                    ..taint
                }
            }
            Operand::Memory(load) => decoded
                .loads
                .iter()
                .position(|it| *it == load)
                .map_or(Taint::default(), |n| self.loaded[n].1),
            Operand::AddressOf(address) => {
                let parts =
                    address.registers().map(|part| self.taint(decoded, Operand::Register(part)));
                let taint = parts.fold(Taint::default(), Taint::or);
                // The CPU may ignore an address's top byte.
                Taint {
                    bytes: if taint.bytes & lowest(self.cpu.address_mask.count_ones() as u8 / 8)
                        != 0
                    {
                        0xF
                    } else {
                        0
                    },
                    ..taint
                }
            }
        }
    }

    fn result(&self, decoded: &Decoded, effect: &Effect) -> Taint {
        let mut result = Taint::default();
        for &source in &effect.sources {
            let taint = self.taint(decoded, source);
            if taint.bytes == 0
                || is_half_load(&decoded.instruction) && matches!(source, Operand::Register(_))
            {
                continue;
            }
            for byte in (0..width(effect.target)).filter(|&byte| {
                deciding(&decoded.instruction, effect, source, byte) & taint.bytes != 0
            }) {
                result = result.or(Taint { bytes: 1 << byte, ..taint });
            }
        }
        result
    }

    #[inline(never)]
    fn propagate(&mut self, machine: &dyn Machine, decoded: &Decoded) {
        let instruction = &decoded.instruction;
        let is_branch = matches!(instruction.flow, Flow::Branch { .. });
        for &operand in steering(instruction) {
            self.decide(
                decoded,
                operand,
                if is_branch { Decision::Branch } else { Decision::Address },
            );
        }
        for effect in &instruction.effects {
            for operand in effect.sources.iter().chain([&effect.target]) {
                if let Operand::Memory(memory) = operand {
                    self.decide(decoded, Operand::AddressOf(memory.address), Decision::Address);
                }
            }
        }
        let results: SmallVec<[Taint; 4]> =
            instruction.effects.iter().map(|effect| self.result(decoded, effect)).collect();
        for (effect, taint) in instruction.effects.iter().zip(results) {
            match effect.target {
                Operand::Register(part) => self.set(part, taint),
                Operand::Memory(memory) if taint.bytes != 0 => {
                    let (at, length) = memory.resolve(|id| machine.register(id));
                    for byte in (0..length).filter(|byte| taint.bytes >> byte & 1 != 0) {
                        let offset = if self.cpu.is_big_endian { length - 1 - byte } else { byte };
                        self.stores.push((
                            machine.canonical(at.wrapping_add(offset.into())),
                            taint.origin,
                        ));
                    }
                }
                _ => {}
            }
        }
    }

    fn set(&mut self, part: RegisterPart, taint: Taint) {
        let (shift, mask) = self.position(part);
        let bytes = if self.cpu.is_flags(part.id) {
            (taint.bytes & 1) * mask
        } else {
            taint.bytes << shift & mask
        };
        let Some(held) = self.registers.taints.get_mut(usize::from(part.id)) else { return };
        *held = Taint { bytes, ..taint }.or(Taint { bytes: held.bytes & !mask, ..*held });
        self.registers.tainted =
            self.registers.tainted & !(1 << part.id) | u64::from(held.bytes != 0) << part.id;
    }

    /// Records a stray value that decides something, and clears it so that it is counted once.
    fn decide(&mut self, decoded: &Decoded, operand: Operand, decision: Decision) {
        let taint = self.taint(decoded, operand);
        if taint.bytes == 0 {
            return;
        }
        let (kind, moment, read) = &self.origins[(taint.origin - FIRST_ORIGIN) as usize];
        let first = || (*moment, StrayRead { used: decoded.at, decision, ..read.clone() });
        self.found.entry((read.read, *kind)).or_insert_with(first).1.occurrence.count += 1;
        match operand {
            Operand::Register(part) => self.forget_taint(part.id),
            Operand::AddressOf(address) => {
                address.registers().for_each(|part| self.forget_taint(part.id))
            }
            _ => {}
        }
    }

    fn forget_taint(&mut self, id: RegisterId) {
        self.set(RegisterPart::low(id, 128), Taint::default());
    }
}
