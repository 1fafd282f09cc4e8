//! A routine's instructions with their addresses masked, so that two builds can be compared.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHasher};
use sameframe_codemap::{CodeMap, Program, ReferenceKind, Routine};
use sameframe_machine::Address;
use sameframe_machine::isa::{EffectiveAddress, Flow, Instruction, Operand, RegisterId, Target};
use smallvec::SmallVec;

use crate::memory::may_move;

pub(crate) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// How an instruction uses an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum UseKind {
    /// It branches within its own routine.
    Local,
    /// It calls, jumps to or runs into another routine.
    Transfer,
    /// It reads or writes there.
    Access,
    /// It takes the address, which may be past the end of what it is for, or only a number.
    Pointer,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub to: Address,
    pub kind: UseKind,
}

/// An instruction, hashed three ways.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub address: Address,
    pub length: u8,
    /// The instruction before it, in whatever routine, may go on to it.
    pub is_run_into: bool,
    /// It is a jump that is always taken.
    pub is_jump: bool,
    pub is_call: bool,
    /// The operation and the kinds of its operands.
    pub outline: u64,
    /// That and its constants, but for places on the stack.
    pub loose: u64,
    /// Everything but addresses.
    pub exact: u64,
    pub uses: SmallVec<[Use; 2]>,
}

impl Line {
    pub fn end(&self) -> Address {
        self.address + u32::from(self.length)
    }
}

/// A routine.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub entry: Address,
    /// From the entry onwards, and then any that lie before it.
    pub lines: Vec<Line>,
    /// Equal for two routines that differ only in addresses.
    pub shape: u64,
}

impl Body {
    /// `upper_halves` are the values that make a MIPS `lui` part of an address.
    pub fn new(map: &CodeMap, routine: &Routine, upper_halves: &Range<u32>) -> Self {
        let steps = || routine.steps.iter().filter_map(|&at| map.step(at));
        let mut instructions: Vec<_> = steps().flat_map(|step| step.instructions()).collect();
        instructions.sort_by_key(|instruction| instruction.address.wrapping_sub(routine.entry));
        instructions.dedup_by_key(|instruction| instruction.address);
        let index_of = |at: Address| {
            let key = |instruction: &&Instruction| instruction.address.wrapping_sub(routine.entry);
            instructions.binary_search_by_key(&at.wrapping_sub(routine.entry), key).ok()
        };

        let uses: Vec<_> = instructions.iter().map(|it| data_uses(map, it)).collect();
        let is_upper_half = |half: u32| {
            let completes = |to: Address| half == to >> 16 || half == to.wrapping_add(0x8000) >> 16;
            upper_halves.contains(&half) || uses.iter().flatten().any(|it| completes(it.to))
        };
        let mut lines = Vec::with_capacity(instructions.len());
        for (index, (instruction, uses)) in instructions.iter().zip(&uses).enumerate() {
            let upper_half = (instruction.mnemonic == "lui")
                .then(|| map.program().read(instruction.address, 2))
                .flatten();
            let mut line = Masker::line(
                map.program(),
                instruction,
                uses,
                upper_half.is_some_and(is_upper_half),
            );
            if let Some(to) = direct_target(instruction).map(|to| map.program().canonical(to)) {
                let local = index_of(to).filter(|_| !matches!(instruction.flow, Flow::Call(_)));
                line.exact = hash((line.exact, local.map(|local| local.wrapping_sub(index))));
                let kind = if local.is_some() { UseKind::Local } else { UseKind::Transfer };
                line.uses.push(Use { to, kind });
            }
            if let Some(step) = map.index_of(instruction.address) {
                let before = map.steps()[..step].iter().rev().take(2);
                line.is_run_into = before
                    .into_iter()
                    .any(|it| it.falls_through && it.end() == instruction.address);
                // Cases are sorted by address, which only a table of offsets keeps from build to build.
                let cases = map.steps()[step]
                    .targets
                    .iter()
                    .filter(|_| table_of_offsets(instruction).is_some());
                let leaving = cases.filter(|&&to| index_of(to).is_none());
                line.uses.extend(leaving.map(|&to| Use { to, kind: UseKind::Transfer }));
            }
            lines.push(line);
        }
        for step in steps().filter(|step| step.falls_through && !step.is_call()) {
            if let (None, Some(index)) = (index_of(step.end()), index_of(step.address())) {
                lines[index].uses.push(Use { to: step.end(), kind: UseKind::Transfer });
            }
        }
        let shape = lines.iter().fold(0, |shape, line| hash((shape, line.exact)));
        Self { entry: routine.entry, lines, shape }
    }

    /// The line that holds the byte at `at`.
    pub fn line_at(&self, at: Address) -> Option<usize> {
        let offset = |address: Address| address.wrapping_sub(self.entry);
        let index =
            self.lines.partition_point(|line| offset(line.address) <= offset(at)).checked_sub(1)?;
        (at - self.lines[index].address.min(at) < self.lines[index].length.into()).then_some(index)
    }

    /// The bytes from the entry to the end of the last instruction after it.
    pub fn size(&self) -> u32 {
        self.lines.iter().map(|line| line.end().saturating_sub(self.entry)).max().unwrap_or(0)
    }

    /// Its uses of anything but its own code.
    pub fn outside_uses(&self) -> impl Iterator<Item = &Use> {
        self.lines.iter().flat_map(|line| &line.uses).filter(|it| it.kind != UseKind::Local)
    }
}

fn direct_target(instruction: &Instruction) -> Option<Address> {
    match instruction.flow {
        Flow::Branch { target, .. }
        | Flow::Jump(Target::Direct(target))
        | Flow::Call(Target::Direct(target)) => Some(target),
        _ => None,
    }
}

fn table_of_offsets(instruction: &Instruction) -> Option<Address> {
    match instruction.flow {
        Flow::Jump(Target::Computed(Operand::AddressOf(table)))
        | Flow::Call(Target::Computed(Operand::AddressOf(table))) => {
            table.base.is_none().then_some(table.offset)
        }
        _ => None,
    }
}

fn data_uses(map: &CodeMap, instruction: &Instruction) -> SmallVec<[Use; 2]> {
    let program = map.program();
    let named = map.references_from(instruction.address).iter().map(|reference| Use {
        to: reference.to,
        kind: if reference.kind == ReferenceKind::Pointer {
            UseKind::Pointer
        } else {
            UseKind::Access
        },
    });
    let mut uses: SmallVec<[Use; 2]> =
        named.chain(unreferenced_use(program, instruction)).collect();
    // Compilers make numbers with `ori`, and addresses with `addiu`.
    let is_number = |to| instruction.mnemonic == "ori" && program.bytes(to).is_empty();
    uses.retain(|it| may_move(program, it.to) && !is_number(it.to));
    uses.dedup_by_key(|it| it.to);
    // References are sorted by address, which another build need not keep: put the written one last.
    let writes = |to| {
        let references = map.references_from(instruction.address).iter();
        references.filter(|it| it.to == to).any(|it| it.kind == ReferenceKind::Write)
    };
    uses.sort_by_key(|it| writes(it.to));
    uses
}

/// The 68000's `cmp.l #address` and `jmp table(pc,d0)`, which make no pointer and touch no memory.
fn unreferenced_use(program: &Program, instruction: &Instruction) -> Option<Use> {
    let to = match instruction.flow {
        Flow::Next
            if !program.cpu().splits_addresses
                && instruction.length >= 6
                && instruction.mnemonic.starts_with("cmp") =>
        {
            let value = program.read(instruction.address + 2, 4)?;
            let mut sources = instruction.effects.iter().flat_map(|effect| &effect.sources);
            sources.any(|&source| source == Operand::Constant(value)).then_some(value)?
        }
        _ => table_of_offsets(instruction)?,
    };
    Some(Use { to: program.canonical(to), kind: UseKind::Pointer })
}

/// Hashes one instruction's operands.
struct Masker<'a> {
    program: &'a Program,
    uses: &'a [Use],
    /// On MIPS, the one immediate is part of an address.
    masks_all: bool,
    stack_pointer: RegisterId,
    outline: FxHasher,
    constants: FxHasher,
    details: FxHasher,
}

impl<'a> Masker<'a> {
    fn line(
        program: &'a Program,
        instruction: &Instruction,
        uses: &'a [Use],
        is_upper_half: bool,
    ) -> Line {
        let mut masker = Self {
            program,
            uses,
            masks_all: is_upper_half || program.cpu().splits_addresses && !uses.is_empty(),
            stack_pointer: program.isa().stack_pointer(),
            outline: FxHasher::default(),
            constants: FxHasher::default(),
            details: FxHasher::default(),
        };
        masker.instruction(instruction);
        let outline = masker.outline.finish();
        let loose = hash((outline, masker.constants.finish()));
        Line {
            address: instruction.address,
            length: instruction.length,
            is_run_into: true,
            is_jump: matches!(instruction.flow, Flow::Jump(_)),
            is_call: matches!(instruction.flow, Flow::Call(_)),
            outline,
            loose,
            exact: hash((loose, masker.details.finish())),
            uses: uses.into(),
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        match &instruction.flow {
            // An assembler picks among `bsr`, `jsr`, `b` and `j` by distance.
            Flow::Call(target) | Flow::Jump(target) => {
                std::mem::discriminant(&instruction.flow).hash(&mut self.outline);
                if let Target::Computed(operand) = target {
                    self.operand(*operand, false);
                }
            }
            Flow::Branch { tests, .. } => {
                instruction.mnemonic.hash(&mut self.outline);
                tests.iter().for_each(|&test| self.operand(test, false));
            }
            // A low half of 0 would otherwise read as a move.
            _ if self.masks_all => {
                instruction.mnemonic.hash(&mut self.outline);
                self.program.read(instruction.address + 2, 2).hash(&mut self.details);
            }
            _ => {
                instruction.mnemonic.hash(&mut self.outline);
                for effect in &instruction.effects {
                    let is_stack = |operand| matches!(operand, Operand::Register(part) if part.id == self.stack_pointer);
                    let on_stack = effect.sources.iter().copied().any(is_stack);
                    self.operand(effect.target, false);
                    effect.sources.iter().for_each(|&source| self.operand(source, on_stack));
                }
                if self.uses.is_empty() {
                    let bytes = self.program.bytes(instruction.address);
                    bytes.get(..instruction.length.into()).hash(&mut self.details);
                }
            }
        }
    }

    fn operand(&mut self, operand: Operand, on_stack: bool) {
        std::mem::discriminant(&operand).hash(&mut self.outline);
        match operand {
            Operand::Constant(value) => self.number(value, on_stack),
            Operand::Register(part) => {
                part.bits.hash(&mut self.outline);
                part.hash(&mut self.details);
            }
            Operand::Memory(memory) => {
                memory.width.hash(&mut self.outline);
                self.address(memory.address);
            }
            Operand::AddressOf(address) => self.address(address),
        }
    }

    fn address(&mut self, address: EffectiveAddress) {
        let on_stack = address.base.is_some_and(|base| base.id == self.stack_pointer);
        (address.base.is_some(), address.index.is_some(), on_stack).hash(&mut self.outline);
        (address.base, address.index).hash(&mut self.details);
        self.number(address.offset, on_stack);
    }

    fn number(&mut self, value: u32, on_stack: bool) {
        if !self.uses.iter().any(|it| it.to == self.program.canonical(value)) {
            value.hash(if on_stack { &mut self.details } else { &mut self.constants });
        }
    }
}
