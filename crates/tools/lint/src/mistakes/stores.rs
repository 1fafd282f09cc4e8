//! A field that is given two constants in a row, where the second was meant for another field.

use sameframe_machine::isa::{Instruction, MemoryOperand, Op, Operand};

use crate::finding::{Finding, Kind, MEGA_DRIVE_RAM, Mistake};
use crate::flow::search::Search;
use crate::score::LIKELY;

pub(super) fn find(search: &Search) -> Vec<Finding> {
    let code = search.code;
    let twice = |index: usize| {
        let (first, second) =
            (&code.step(index).instruction, &code.step(code.next(index)?).instruction);
        let field = constant_store(first).filter(|&field| constant_store(second) == Some(field))?;
        // A device is written again and again at one address, which is where its pointer points.
        (field.address.base.is_some() && field.address.offset > 4 && field.address.offset < 0x100)
            .then_some(())?;
        let base = field.address.base?.id;
        let is_device = |(at, _): (u32, _)| code.map.program().canonical(at) < MEGA_DRIVE_RAM;
        if search
            .constants(index, true)
            .iter()
            .any(|way| way.register(base, 32).is_some_and(is_device))
        {
            return None;
        }
        let mistake = Mistake {
            register: field.address.base.map(|base| base.id),
            offset: Some(field.address.offset as i32),
            ..Mistake::of([("write", first.address), ("write", second.address)])
        };
        let evidence = vec![(LIKELY, "nothing can read the field between the two")];
        Some(Finding::mistake(Kind::DeadStore, evidence, mistake))
    };
    (0..code.nodes.len()).filter_map(twice).collect()
}

/// Where the instruction stores a constant, if that is all that it does.
pub(super) fn constant_store(instruction: &Instruction) -> Option<MemoryOperand> {
    let (effect, flags) = instruction.effects.split_first()?;
    match (effect.target, effect.op, &effect.sources[..]) {
        (Operand::Memory(to), Op::Copy, [Operand::Constant(_)])
            if flags.len() <= 1 && matches!(instruction.mnemonic, "move" | "clr") =>
        {
            Some(to)
        }
        _ => None,
    }
}
