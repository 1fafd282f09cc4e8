//! A code map as a graph of step indices, with each instruction lowered.

use std::collections::{BTreeSet, HashMap, HashSet};

use sameframe_codemap::{CodeMap, ReferenceKind, Step};
use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Instruction, Op, Operand, RegisterId, Target};
use smallvec::SmallVec;

use super::lanes::{Lanes, Layout};
use super::lowering::{Lowered, lower};

type Steps = SmallVec<[usize; 2]>;

/// How many steps may lie between the load of a routine pointer and the call through it.
const POINTER_DISTANCE: usize = 6;

#[derive(Default)]
pub(crate) struct Node {
    /// The instruction, then its delay slot.
    pub lowered: SmallVec<[Lowered; 1]>,
    pub successors: Steps,
    pub predecessors: Steps,
    pub callees: Steps,
    /// For a call through a field or variable: the routines that are stored there anywhere.
    pub stored_callees: Vec<usize>,
    /// The calls that may enter here.
    pub callers: Vec<usize>,
}

impl Node {
    pub fn reads(&self) -> Lanes {
        self.lowered.iter().fold(0, |lanes, part| lanes | part.reads)
    }

    pub fn pushes(&self) -> Lanes {
        self.lowered.iter().fold(0, |lanes, part| lanes | part.pushes)
    }

    pub fn writes(&self) -> Lanes {
        self.lowered.iter().fold(0, |lanes, part| lanes | part.writes)
    }
}

/// Where a routine pointer is kept: at an offset in some record, or at a fixed address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Field {
    Offset(u32),
    Fixed(u32),
}

fn field(operand: Operand) -> Option<Field> {
    let Operand::Memory(memory) = operand else { return None };
    match (memory.address.base, memory.address.index, memory.width) {
        (Some(base), None, 4) if base.id != 15 => Some(Field::Offset(memory.address.offset)),
        (None, None, 4) => Some(Field::Fixed(memory.address.offset & 0xFF_FFFF)),
        _ => None,
    }
}

pub(crate) struct Code<'a> {
    pub map: &'a CodeMap,
    pub layout: Layout,
    pub nodes: Vec<Node>,
}

impl<'a> Code<'a> {
    pub fn new(map: &'a CodeMap) -> Self {
        let layout = Layout::new(map.program().isa());
        let node = |step: &Step| Node {
            lowered: step.instructions().map(|instruction| lower(layout, instruction)).collect(),
            successors: step.successors().filter_map(|at| map.index_of(at)).collect(),
            callees: step
                .targets
                .iter()
                .filter(|_| step.is_call())
                .filter_map(|&at| map.index_of(at))
                .collect(),
            ..Node::default()
        };
        let mut code = Self { map, layout, nodes: map.steps().iter().map(node).collect() };
        for index in 0..code.nodes.len() {
            for next in code.nodes[index].successors.clone() {
                code.nodes[next].predecessors.push(index);
            }
        }
        if !layout.cpu.is_usually_compiled {
            code.link_stored_pointers();
        }
        for index in 0..code.nodes.len() {
            for callee in code.all_callees(index).collect::<Vec<_>>() {
                code.nodes[callee].callers.push(index);
            }
        }
        code
    }

    /// Object systems keep each object's routine in one of its fields, and call it from one loop.
    fn link_stored_pointers(&mut self) {
        let mut stored: HashMap<Field, BTreeSet<usize>> = HashMap::new();
        for reference in self.map.references().iter().filter(|it| it.kind == ReferenceKind::Pointer)
        {
            let place = self
                .map
                .step(reference.from)
                .and_then(|step| field(step.instruction.effects.first()?.target));
            if let (Some(place), Some(_), Some(routine)) =
                (place, self.map.routine(reference.to), self.map.index_of(reference.to))
            {
                stored.entry(place).or_default().insert(routine);
            }
        }
        for index in 0..self.nodes.len() {
            if let Flow::Call(Target::Computed(Operand::AddressOf(address))) =
                self.step(index).instruction.flow
                && let (Some(base), None, 0) = (address.base, address.index, address.offset)
                && let Some(routines) =
                    self.loaded_from(index, base.id).and_then(|place| stored.get(&place))
            {
                let node = &mut self.nodes[index];
                node.stored_callees =
                    routines.iter().copied().filter(|it| !node.callees.contains(it)).collect();
            }
        }
    }

    fn loaded_from(&self, mut index: usize, mut register: RegisterId) -> Option<Field> {
        for _ in 0..POINTER_DISTANCE {
            index = *self.nodes[index].predecessors.first()?;
            let mut effects = self.step(index).instruction.effects.iter();
            match effects.find(
                |effect| matches!(effect.target, Operand::Register(part) if part.id == register),
            ) {
                Some(effect) if effect.op != Op::Copy => return None,
                Some(effect) => match effect.sources[0] {
                    Operand::Register(from) => register = from.id,
                    source => return field(source),
                },
                None => {}
            }
        }
        None
    }

    pub fn step(&self, index: usize) -> &'a Step {
        &self.map.steps()[index]
    }

    /// The step whose instruction or delay slot is at `at`.
    pub fn step_holding(&self, at: Address) -> Option<usize> {
        let index = self.map.steps().partition_point(|step| step.address() <= at).checked_sub(1)?;
        (at < self.step(index).end()).then_some(index)
    }

    /// The address of the step's instruction, or of its delay slot if only that passes `test`.
    pub fn address_where(&self, index: usize, test: impl Fn(&Lowered) -> bool) -> Address {
        let mut parts = self.step(index).instructions().zip(&self.nodes[index].lowered);
        parts
            .find(|(_, lowered)| test(lowered))
            .map_or(self.step(index).address(), |(part, _): (&Instruction, _)| part.address)
    }

    /// The step that this one goes on to without jumping.
    pub fn next(&self, index: usize) -> Option<usize> {
        self.nodes[index].successors.first().copied().filter(|_| self.step(index).falls_through)
    }

    pub fn all_callees(&self, index: usize) -> impl Iterator<Item = usize> {
        self.nodes[index].callees.iter().chain(&self.nodes[index].stored_callees).copied()
    }

    pub fn calls_unknown_code(&self, index: usize) -> bool {
        let step = self.step(index);
        step.instruction.flow == Flow::Trap || step.is_call() && step.targets.is_empty()
    }

    /// Every step that something calls.
    pub fn called(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&index| !self.nodes[index].callers.is_empty())
    }

    /// What is called on the paths from `entry`, looking at no more than `limit` steps.
    pub fn callees_within(&self, entry: usize, limit: usize) -> BTreeSet<usize> {
        let (mut seen, mut pending, mut callees) =
            (HashSet::from([entry]), vec![entry], BTreeSet::new());
        while let Some(index) = pending.pop().filter(|_| seen.len() < limit) {
            callees.extend(&self.nodes[index].callees);
            pending.extend(self.nodes[index].successors.iter().filter(|&&next| seen.insert(next)));
        }
        callees
    }
}
