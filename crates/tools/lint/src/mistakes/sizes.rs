//! A byte where a word was meant, or a word where a byte was.
//!
//! The 68000 keeps a word's high byte first. So a byte store to a small counter misses its value, and
//! a word store to a flag puts zero in the flag and the value in its neighbour.

use std::collections::{BTreeMap, BTreeSet};

use sameframe_machine::Address;
use sameframe_machine::isa::{Instruction, Operand, RegisterId};

use super::stores::constant_store;
use crate::bytes::accesses;
use crate::finding::{Finding, Kind, MEGA_DRIVE_RAM, Mistake, Touched};
use crate::flow::code::Code;
use crate::score::{POSSIBLE, facts};

/// The other accesses that it takes to say what size a variable is, and a field that objects share.
const VARIABLE_ACCESSES: usize = 4;
const FIELD_ACCESSES: usize = 60;
/// A field has one size if no more than one access in so many has another.
const RARE: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Variable(Address),
    Field(u32),
}

#[derive(Clone, Copy)]
struct Use<'a> {
    instruction: &'a Instruction,
    width: u8,
    base: Option<RegisterId>,
    is_write: bool,
}

impl Use<'_> {
    /// The constant that it stores, adds or compares with.
    fn constant(&self) -> Option<u32> {
        self.instruction.effects.first()?.sources.iter().find_map(|source| match source {
            Operand::Constant(value) => Some(*value),
            _ => None,
        })
    }

    fn is_small(&self) -> bool {
        self.constant().is_some_and(|value| (1..0x100).contains(&value))
    }
}

pub(super) fn find(code: &Code) -> Vec<Finding> {
    let (program, mut places) = (code.map.program(), BTreeMap::<_, Vec<Use>>::new());
    for instruction in code.map.steps().iter().map(|step| &step.instruction) {
        for (memory, is_write) in accesses(instruction).filter(|it| it.0.address.index.is_none()) {
            let (base, offset) = (memory.address.base.map(|base| base.id), memory.address.offset);
            let place = match base {
                None if program.canonical(offset) >= MEGA_DRIVE_RAM => {
                    Place::Variable(program.canonical(offset))
                }
                Some(base) if base != code.layout.stack_pointer && (2..0x100).contains(&offset) => {
                    Place::Field(offset)
                }
                _ => continue,
            };
            let uses = places.entry(place).or_default();
            uses.pop_if(|last| {
                last.instruction.address == instruction.address && last.base == base
            });
            uses.push(Use { instruction, width: memory.width, base, is_write });
        }
    }
    let named: BTreeSet<Place> = places.keys().copied().collect();
    let odd = |(&place, uses): (&Place, &Vec<Use>)| {
        let counts = [1, 2].map(|width| uses.iter().filter(|it| it.width == width).count());
        uses.iter()
            .filter_map(|one| odd_one(code, place, one, uses, counts, &named))
            .collect::<Vec<_>>()
    };
    places.iter().flat_map(odd).collect()
}

fn odd_one(
    code: &Code,
    place: Place,
    one: &Use,
    all: &[Use],
    [bytes, words]: [usize; 2],
    named: &BTreeSet<Place>,
) -> Option<Finding> {
    let (usual_width, many, few) = match one.width {
        1 => (2, words, bytes),
        2 => (1, bytes, words),
        _ => return None,
    };
    let is_store = constant_store(one.instruction).is_some();
    let is_test = matches!(one.instruction.mnemonic, "tst" | "cmpi");
    (is_store || is_test).then_some(())?;
    let usual = || all.iter().filter(|it| it.width == usual_width);
    let (is_rare, has_neighbour) = match place {
        Place::Variable(at) => (
            many >= VARIABLE_ACCESSES && many >= VARIABLE_ACCESSES * few,
            named.contains(&Place::Variable(at + 1)),
        ),
        Place::Field(_) => (many >= FIELD_ACCESSES && many >= RARE * few, true),
    };
    is_rare.then_some(())?;
    let constants = || usual().filter(|it| it.constant().is_some_and(|value| value != 0));
    let holds_small = constants().next().is_some() && constants().all(Use::is_small);
    let is_variable = matches!(place, Place::Variable(_));
    let misses_value = if one.width == 1 { holds_small } else { one.is_small() };
    misses_value.then_some(())?;
    let evidence = facts([
        (true, POSSIBLE - 2, "nearly every other access has another size"),
        (is_variable, 2, "it is one variable, and no field that objects share"),
        (!has_neighbour, 3, "nothing names the byte after it"),
    ]);
    let example =
        usual().min_by_key(|it| it.instruction.address.abs_diff(one.instruction.address))?;
    let role = if one.is_write { "write" } else { "read" };
    let mut mistake = Mistake::of([(role, one.instruction.address)]);
    mistake.elsewhere = Some(example.instruction.address);
    match place {
        Place::Variable(at) => {
            mistake.memory =
                Some(Touched::in_program(code.map.program(), at, one.width.into(), one.is_write));
        }
        Place::Field(offset) => {
            (mistake.register, mistake.offset) = (one.base, Some(offset as i32))
        }
    }
    Some(Finding::mistake(Kind::OperandSize, evidence, mistake))
}
