//! An absolute address where a field or a number was meant: `$30` for `$30(a0)` or `#$30`.
//!
//! On the 68000 such an address is among the exception vectors, which no game reads by halves.

use sameframe_machine::Address;
use sameframe_machine::isa::{EffectiveAddress, Operand};

use crate::bytes::accesses;
use crate::finding::{Finding, Kind, Mistake, Touched};
use crate::flow::search::Search;
use crate::score::LIKELY;

const VECTORS_END: Address = 0x100;

pub(super) fn find(search: &Search) -> Vec<Finding> {
    let steps = 0..search.code.nodes.len();
    steps
        .filter_map(|index| accessed(search, index).or_else(|| pointed_at(search, index)))
        .collect()
}

fn vector(address: EffectiveAddress) -> Option<Address> {
    (address.registers().next().is_none() && address.offset < VECTORS_END).then_some(address.offset)
}

fn finding(mistake: Mistake) -> Finding {
    let evidence = vec![(LIKELY, "the address is among the exception vectors")];
    Finding::mistake(Kind::AbsoluteAddress, evidence, mistake)
}

fn accessed(search: &Search, index: usize) -> Option<Finding> {
    let instruction = &search.code.step(index).instruction;
    let (address, width, is_write) = accesses(instruction)
        .filter_map(|(memory, is_write)| Some((vector(memory.address)?, memory.width, is_write)))
        .last()?;
    // The first stack pointer and the entry are read to start again.
    if !is_write && width == 4 && matches!(address, 0 | 4) {
        return None;
    }
    let touched = Touched::in_program(search.code.map.program(), address, width.into(), is_write);
    let role = if is_write { "write" } else { "read" };
    Some(finding(Mistake { memory: Some(touched), ..Mistake::of([(role, instruction.address)]) }))
}

fn pointed_at(search: &Search, index: usize) -> Option<Finding> {
    let code = search.code;
    let instruction = &code.step(index).instruction;
    let effect = instruction.effects.first()?;
    let (Operand::Register(register), &[Operand::AddressOf(address)]) =
        (effect.target, &effect.sources[..])
    else {
        return None;
    };
    // A checksum starts from 0, and `lea` is also a way to load a small number.
    let address = vector(address).filter(|&address| address != 0)?;
    let user = search.read(code.next(index)?, code.layout.whole(register.id))?.step;
    let (memory, is_write) = accesses(&code.step(user).instruction).find(|(memory, _)| {
        memory.address.base == Some(register) && memory.address.index.is_none()
    })?;
    let at = address.wrapping_add(memory.address.offset);
    let touched = Touched::in_program(code.map.program(), at, memory.width.into(), is_write);
    let steps = [("pointer", instruction.address), ("use", code.step(user).address())];
    Some(finding(Mistake {
        register: Some(register.id),
        memory: Some(touched),
        ..Mistake::of(steps).blaming(instruction.address)
    }))
}
