//! What each lane and stack slot holds at some step, in terms of what the lanes held at the start.

use smallvec::SmallVec;

use sameframe_machine::isa::RegisterId;

use super::lanes::{LANES, Lane, Lanes, Layout, each};
use super::lowering::{Lowered, Place, PointerMove, Source, Spot};

const NO_LANE: Lane = Lane::MAX;
const NO_WRITER: u32 = u32::MAX;
const MAX_SLOTS: usize = 192;

/// On some path a cell holds its origin's starting value,
pub(crate) const KEPT: u8 = 1;
/// or that value changed in place,
pub(crate) const UPDATED: u8 = 2;
/// or something else.
pub(crate) const OVERWRITTEN: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cell {
    /// The lanes whose starting values it may depend on.
    pub depends: Lanes,
    /// The first few steps, by address, whose writes it may hold.
    writers: [u32; 5],
    origin: Lane,
    pub fates: u8,
}

impl Cell {
    pub fn start(lane: Lane) -> Self {
        Self { depends: 1 << lane, writers: [NO_WRITER; 5], origin: lane, fates: KEPT }
    }

    pub fn overwritten(depends: Lanes, writer: Option<u32>) -> Self {
        let mut writers = [NO_WRITER; 5];
        writers[0] = writer.unwrap_or(NO_WRITER);
        Self { depends, writers, origin: NO_LANE, fates: OVERWRITTEN }
    }

    pub fn writers(&self) -> impl Iterator<Item = usize> + use<> {
        self.writers
            .into_iter()
            .take_while(|&writer| writer != NO_WRITER)
            .map(|writer| writer as usize)
    }

    fn updated(self, depends: Lanes) -> Self {
        let fates = if self.fates & KEPT != 0 { self.fates & !KEPT | UPDATED } else { self.fates };
        Self { depends, fates, ..self }
    }

    /// Joins what another path brings to the cell of `lane`.
    pub fn join(&mut self, other: &Cell, lane: Lane) {
        if self == other {
            return;
        }
        self.depends |= other.depends;
        self.fates |= other.fates;
        if self.origin != other.origin && other.origin != NO_LANE {
            if self.origin != NO_LANE {
                self.fates |= OVERWRITTEN;
            }
            if self.origin == NO_LANE || other.origin == lane {
                self.origin = other.origin;
            }
        }
        for mut writer in other.writers {
            for slot in &mut self.writers {
                if writer == *slot {
                    break;
                } else if writer < *slot {
                    std::mem::swap(slot, &mut writer);
                }
            }
        }
    }

    /// The cell as a caller sees it in `lane`, where another lane's value is a change like any other.
    pub fn seen_in(self, lane: Lane) -> Self {
        if self.origin == lane {
            self
        } else {
            Self { origin: NO_LANE, fates: OVERWRITTEN, ..self }
        }
    }
}

/// A byte of memory that may hold a saved register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// This far from the starting stack pointer.
    Stack(i32),
    Fixed(u32),
}

/// What the steps passed so far did with the starting values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    /// Lanes that decided a branch or an address.
    pub decide: Lanes,
    /// Lanes that were stored outside the stack.
    pub stored: Lanes,
    /// How far above the starting stack pointer anything was read.
    pub stack_reach: i32,
}

#[derive(Clone)]
pub(crate) struct State {
    pub cells: [Cell; LANES],
    slots: Vec<(Slot, Cell)>,
    /// Relative to the starting stack pointer, where that is known.
    pub stack: Option<i32>,
    frame: Option<(RegisterId, i32)>,
}

impl State {
    pub fn start() -> Self {
        let cells = std::array::from_fn(|lane| Cell::start(lane as Lane));
        Self { cells, slots: Vec::new(), stack: Some(0), frame: None }
    }

    /// Joins what another path brings, and says whether that was news.
    pub fn join(&mut self, other: &State) -> bool {
        let mut is_news = false;
        let mut join = |cell: &mut Cell, other: &Cell, lane| {
            let before = *cell;
            cell.join(other, lane);
            is_news |= *cell != before;
        };
        for (lane, (cell, other)) in (0..).zip(self.cells.iter_mut().zip(&other.cells)) {
            join(cell, other, lane);
        }
        // A slot that only one path filled is taken to be read on that path alone.
        for &(slot, ref cell) in &other.slots {
            match self.slots.binary_search_by_key(&slot, |entry| entry.0) {
                Ok(index) => join(&mut self.slots[index].1, cell, NO_LANE),
                Err(index) if self.slots.len() < MAX_SLOTS => {
                    self.slots.insert(index, (slot, *cell));
                }
                Err(_) => {}
            }
        }
        is_news
    }

    pub fn depends(&self, lanes: Lanes) -> Lanes {
        each(lanes).fold(0, |all, lane| all | self.cells[usize::from(lane)].depends)
    }

    /// The starting lanes that anything still depends on.
    pub fn alive(&self) -> Lanes {
        self.cells
            .iter()
            .chain(self.slots.iter().map(|(_, cell)| cell))
            .fold(0, |all, cell| all | cell.depends)
    }

    /// What the stack holds from its pointer up, for `bytes` bytes.
    pub fn arguments(&self, bytes: i32) -> Lanes {
        let Some(top) = self.stack else { return 0 };
        let span = Slot::Stack(top)..Slot::Stack(top.saturating_add(bytes));
        self.slots
            .iter()
            .filter(|(slot, _)| span.contains(slot))
            .fold(0, |all, (_, cell)| all | cell.depends)
    }

    fn stack_offset(&self, layout: Layout, register: RegisterId) -> Option<i32> {
        if register == layout.stack_pointer {
            return self.stack;
        }
        self.frame.filter(|frame| frame.0 == register).map(|frame| frame.1)
    }

    fn slot(&self, layout: Layout, place: Place) -> Option<Slot> {
        match place.base {
            Some(base) => Some(Slot::Stack(
                self.stack_offset(layout, base)?.wrapping_add(place.offset as i32),
            )),
            None => Some(Slot::Fixed(place.offset & 0xFF_FFFF)),
        }
    }

    fn load(&self, layout: Layout, place: Place, uses: &mut Uses) -> Option<Cell> {
        let slot = self.slot(layout, place)?;
        let found = self.slots.binary_search_by_key(&slot, |entry| entry.0).ok();
        if let (Slot::Stack(offset), None) = (slot, found) {
            uses.stack_reach = uses.stack_reach.max(offset.saturating_add(1));
        }
        found.map(|index| self.slots[index].1)
    }

    fn evaluate(
        &self,
        layout: Layout,
        target: Spot,
        source: Source,
        step: u32,
        uses: &mut Uses,
    ) -> Cell {
        match (source, target) {
            (Source::Copy(from), _) => {
                let cell = match from {
                    Spot::Lane(lane) => Some(self.cells[usize::from(lane)]),
                    Spot::Memory(place) => self.load(layout, place, uses),
                    Spot::Elsewhere => None,
                };
                match (cell, target) {
                    (None, _) => Cell::overwritten(0, Some(step)),
                    (Some(cell), Spot::Lane(lane)) if cell.origin != lane => {
                        let is_restore = cell.origin == NO_LANE && matches!(from, Spot::Memory(_));
                        if is_restore {
                            cell
                        } else {
                            Cell { writers: Cell::overwritten(0, Some(step)).writers, ..cell }
                        }
                    }
                    (Some(cell), _) => cell,
                }
            }
            (Source::Computed { lanes, memory, is_update }, _) => {
                let loaded = memory.and_then(|place| self.load(layout, place, uses));
                let depends = self.depends(lanes) | loaded.map_or(0, |cell| cell.depends);
                match target {
                    Spot::Lane(lane) if is_update => self.cells[usize::from(lane)].updated(depends),
                    _ => Cell::overwritten(depends, Some(step)),
                }
            }
        }
    }

    fn store(&mut self, slot: Option<Slot>, cell: Cell, uses: &mut Uses) {
        let is_stack = matches!(slot, Some(Slot::Stack(_)));
        if !is_stack {
            uses.stored |= cell.depends;
        }
        let Some(slot) = slot else { return };
        match self.slots.binary_search_by_key(&slot, |entry| entry.0) {
            Ok(index) => self.slots[index].1 = cell,
            Err(index) if (is_stack || cell.fates == KEPT) && self.slots.len() < MAX_SLOTS => {
                self.slots.insert(index, (slot, cell));
            }
            Err(_) => {}
        }
    }

    /// Runs an instruction of the step with index `step`. False if it moves to another stack, after
    /// which nothing returns to the caller.
    pub fn run(&mut self, layout: Layout, lowered: &Lowered, step: u32, uses: &mut Uses) -> bool {
        uses.decide |= self.depends(lowered.decides);
        let values: SmallVec<[Cell; 8]> = lowered
            .assignments
            .iter()
            .map(|&(target, source)| self.evaluate(layout, target, source, step, uses))
            .collect();
        for (&(target, _), cell) in lowered.assignments.iter().zip(values) {
            match target {
                Spot::Lane(lane) => self.cells[usize::from(lane)] = cell,
                Spot::Memory(place) => self.store(self.slot(layout, place), cell, uses),
                Spot::Elsewhere => uses.stored |= cell.depends,
            }
        }
        let (mut stack, mut frame) = (self.stack, self.frame);
        for &(register, change) in &lowered.pointer_moves {
            let offset = match change {
                PointerMove::To { base, offset } => {
                    self.stack_offset(layout, base).map(|at| at.wrapping_add(offset))
                }
                _ => None,
            };
            if register == layout.stack_pointer {
                if matches!(change, PointerMove::Replaced) {
                    return false;
                }
                stack = offset;
            } else if frame.is_none_or(|frame| frame.0 <= register) && offset.is_some() {
                // Frame pointers are high-numbered registers; lower ones point at locals.
                frame = offset.map(|offset| (register, offset));
            } else if frame.is_some_and(|frame| frame.0 == register) {
                frame = None;
            }
        }
        if let Some(top) = stack.filter(|_| stack > self.stack) {
            self.slots.retain(|&(slot, _)| slot >= Slot::Stack(top));
        }
        (self.stack, self.frame) = (stack, frame);
        true
    }

    /// Applies what a callee leaves in the `changed` lanes.
    pub fn come_back(&mut self, exit: &[Cell; LANES], changed: Lanes) {
        let after: SmallVec<[Cell; 32]> = each(changed)
            .map(|lane| {
                let (before, left) = (self.cells[usize::from(lane)], exit[usize::from(lane)]);
                let depends = self.depends(left.depends);
                let mut paths = [
                    (KEPT, before),
                    (UPDATED, before.updated(depends)),
                    (OVERWRITTEN, Cell { depends, origin: NO_LANE, fates: OVERWRITTEN, ..left }),
                ]
                .into_iter()
                .filter_map(|(fate, cell)| (left.fates & fate != 0).then_some(cell));
                let mut cell = paths.next().unwrap_or(before);
                paths.for_each(|other| cell.join(&other, lane));
                cell
            })
            .collect();
        for (lane, cell) in each(changed).zip(after) {
            self.cells[usize::from(lane)] = cell;
        }
    }
}
