//! A game's code as blocks, branches and functions. It grows when a run meets code that was loaded later.
//!
//! Code is known by its address, so of two overlays in one place only the later is described.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sameframe_codemap::{CodeMap, Hints, Program, Step};
use sameframe_machine::isa::Flow;
use sameframe_machine::{Address, Machine, Step as MachineStep};

/// Each takes a search of all memory.
const MAX_SURVEYS: usize = 32;

/// Instructions that are entered only at the first.
#[derive(Clone, Debug)]
pub struct Block {
    /// The address of each.
    pub instructions: Vec<Address>,
    pub end: Address,
    /// The conditional branch that ends it.
    pub branch: Option<Address>,
    function: Address,
    survey: usize,
}

pub struct Function<'a> {
    pub entry: Address,
    /// By address. A block that several functions share is in one of them.
    pub blocks: Vec<&'a Block>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Branch {
    /// Where it goes when taken, and when not.
    pub ways: [Address; 2],
    /// Nothing else leads there, so reaching that block shows that the way was gone.
    pub is_only_way: [bool; 2],
}

/// An address that may need a trap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub starts_block: bool,
    pub branch: Option<Branch>,
}

#[derive(Clone)]
pub struct Outline {
    blocks: BTreeMap<Address, Block>,
    branches: BTreeMap<Address, Branch>,
    /// Sorted, with an item of `sites` for each.
    pub(crate) addresses: Vec<Address>,
    pub(crate) sites: Vec<Site>,
    hints: Hints,
    /// Memory as each survey found it.
    programs: Vec<Program>,
}

impl Outline {
    /// The code that `machine` holds now.
    pub fn new(machine: &dyn Machine, hints: Hints) -> Self {
        let (blocks, branches, addresses, sites, programs) = Default::default();
        Self { blocks, branches, addresses, sites, hints, programs }.extended(machine)
    }

    /// Whether `machine` is running code that [`Outline::extended`] would add.
    pub fn lacks_running_code(&self, machine: &dyn Machine) -> bool {
        let is_known = |at: Address| {
            self.blocks.range(..=at).next_back().is_some_and(|(_, block)| at < block.end)
        };
        self.programs.len() < MAX_SURVEYS
            && running(machine).any(|at| self.programs[0].may_be_code(at) && !is_known(at))
    }

    /// With the code that `machine` holds now.
    pub fn extended(&self, machine: &dyn Machine) -> Self {
        let mut outline = self.clone();
        let program = Program::from_machine(machine);
        outline.hints.executed.extend(running(machine));
        let entries =
            machine.call_stack().frames().iter().map(|frame| machine.canonical(frame.entry));
        let routines = outline.hints.routines.iter().copied().chain(entries).collect();
        let map = CodeMap::recover(&program, &Hints { routines, ..outline.hints.clone() });
        outline.add(&map, machine);
        outline.programs.push(program);
        let addresses: BTreeSet<_> =
            outline.blocks.keys().chain(outline.branches.keys()).copied().collect();
        let site = |at| Site {
            starts_block: outline.blocks.contains_key(at),
            branch: outline.branches.get(at).copied(),
        };
        outline.sites = addresses.iter().map(site).collect();
        outline.addresses = addresses.into_iter().collect();
        outline
    }

    fn add(&mut self, map: &CodeMap, machine: &dyn Machine) {
        let (arrivals, owners) = (arrivals(map), owners(map));
        let steps = map.steps().iter().filter(|step| !is_kernel(machine, step.address()));
        let steps: Vec<_> = steps.collect();
        let runs_on = |one: &&Step, next: &&Step| {
            one.instruction.flow == Flow::Next
                && one.end() == next.address()
                && arrivals.get(&next.address()) == Some(&1)
        };
        for steps in steps.chunk_by(runs_on) {
            let (start, last) = (steps[0].address(), steps[steps.len() - 1]);
            self.forget(start..last.end());
            let branch = match last.instruction.flow {
                Flow::Branch { target, .. } => Some([map.program().canonical(target), last.end()]),
                _ => None,
            };
            let branch = branch.filter(|ways| {
                ways[0] != ways[1] && ways.iter().all(|&way| map.step(way).is_some())
            });
            if let Some(ways) = branch {
                let is_only_way = ways.map(|way| arrivals.get(&way) == Some(&1));
                self.branches.insert(last.address(), Branch { ways, is_only_way });
            }
            let block = Block {
                instructions: steps
                    .iter()
                    .flat_map(|step| step.instructions())
                    .map(|own| own.address)
                    .collect(),
                end: last.end(),
                branch: branch.map(|_| last.address()),
                function: owners.get(&start).copied().unwrap_or(start),
                survey: self.programs.len(),
            };
            self.blocks.insert(start, block);
        }
    }

    /// Drops what an earlier survey found in a range.
    fn forget(&mut self, range: std::ops::Range<Address>) {
        let survey = self.programs.len();
        for (_, block) in self.blocks.extract_if(range, |_, block| block.survey < survey) {
            block.branch.inspect(|at| _ = self.branches.remove(at));
        }
    }

    /// By address.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let mut functions = BTreeMap::<_, Vec<_>>::new();
        self.blocks
            .values()
            .for_each(|block| functions.entry(block.function).or_default().push(block));
        functions.into_iter().map(|(entry, blocks)| Function { entry, blocks }).collect()
    }

    /// The disassembly of one of a block's instructions.
    pub fn text(
        &self,
        block: &Block,
        at: Address,
        name: &dyn Fn(Address) -> Option<String>,
    ) -> String {
        self.programs[block.survey].text(at, name)
    }

    #[inline]
    pub(crate) fn index_of(&self, at: Address) -> Option<usize> {
        self.addresses.binary_search(&at).ok()
    }
}

fn is_kernel(machine: &dyn Machine, at: Address) -> bool {
    machine.info().console.description().kernel_ram.contains(&at)
}

/// The next instruction, and the calls that led to it.
fn running(machine: &dyn Machine) -> impl Iterator<Item = Address> {
    let next = (machine.next_step() == MachineStep::Instruction).then(|| machine.pc());
    let sites = machine.call_stack().frames().iter().map(|frame| frame.site);
    sites.chain(next).map(|at| machine.canonical(at)).filter(|&at| !is_kernel(machine, at))
}

/// How many ways lead to each step. An entry, or a step whose address is taken, has any number.
fn arrivals(map: &CodeMap) -> HashMap<Address, u32> {
    let mut arrivals = HashMap::new();
    let entries = map.routines().iter().map(|routine| routine.entry);
    let pointed_to = map.references().iter().map(|reference| reference.to);
    arrivals.extend(entries.chain(pointed_to).map(|at| (at, 2)));
    for step in map.steps() {
        let next = step.falls_through.then(|| step.end());
        next.iter().chain(&step.targets).for_each(|&at| *arrivals.entry(at).or_default() += 1);
    }
    arrivals
}

/// For each step, of the routines that hold it, the one entered nearest before it.
fn owners(map: &CodeMap) -> HashMap<Address, Address> {
    let mut owners = HashMap::new();
    for routine in map.routines() {
        for &at in &routine.steps {
            let owner = owners.entry(at).or_insert(routine.entry);
            if routine.entry <= at {
                *owner = routine.entry;
            }
        }
    }
    owners
}
