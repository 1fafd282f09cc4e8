//! Carrying a struct's offsets, from how paired code uses them.
//!
//! Paired routines are aligned with their offsets masked, and each pair of accesses is a vote. Votes are
//! pooled among the pointers that are passed, returned or stored into each other, so one pointer that
//! the user names brings all the code that uses its struct.

mod classes;
mod flow;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sameframe_formats::{Error, Result};
use sameframe_machine::Address;
use sameframe_machine::isa::{Effect, Op, Operand};

use self::classes::{Classes, SURE, Votes};
use self::flow::{Origin, Pointer, Slot, Uses, argument_slot, instruction, uses_of};
use crate::align::{align, run_lengths};
use crate::body::{Body, Line, hash};
use crate::build::Build;
use crate::routines::FIRM_RUN;
use crate::{Carry, Status};

/// Each round follows pointers one call further.
const MAX_ROUNDS: usize = 32;
const MAX_BRACKETS: usize = 16;

/// One offset that the old build's code uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CarriedOffset {
    /// In the old build.
    pub old: u32,
    /// The widest access there, in bytes.
    pub width: u8,
    /// In the new build, unless it is ambiguous or missing.
    pub new: Option<u32>,
    /// `Same` if it has not moved, and `Changed` if it has.
    pub status: Status,
    /// The evidence, in words.
    pub evidence: String,
}

/// The offsets of one struct, in rising order.
#[derive(Clone, Debug, Default)]
pub struct Offsets(pub Vec<CarriedOffset>);

impl Offsets {
    /// Where a member of `size` bytes went. One that no code uses is placed if what lies on both sides
    /// of it has moved by one distance.
    pub fn member(&self, offset: u32, size: u32) -> Option<u32> {
        let moved = |own: &CarriedOffset| Some(own.new?.wrapping_sub(own.old));
        let mut inside = self
            .0
            .iter()
            .filter(|own| (offset..offset.saturating_add(size)).contains(&own.old))
            .filter_map(moved);
        let distance = match inside.next() {
            Some(first) => inside.all(|other| other == first).then_some(first),
            None => {
                let before =
                    self.0.iter().rev().filter(|own| own.old < offset).find_map(moved).unwrap_or(0);
                self.0
                    .iter()
                    .filter(|own| own.old > offset)
                    .find_map(moved)
                    .filter(|&after| after == before)
            }
        };
        distance.map(|distance| offset.wrapping_add(distance))
    }
}

/// What is known of all of the old build's pointers.
pub(crate) struct Structs {
    classes: Classes,
    /// Each pointer that memory holds, and the pointer and offset at which it does.
    held: Vec<(Origin, Origin, i32)>,
}

/// A routine's lines, with all that a struct's layout decides masked.
pub(crate) fn masked_lines(build: &Build, body: &Body) -> Vec<Line> {
    let stack_pointer = build.program.cpu().stack_pointer;
    let mask = |line: &Line| {
        let instruction = instruction(build, line);
        let operands = || {
            instruction
                .effects
                .iter()
                .flat_map(|effect| effect.sources.iter().chain([&effect.target]))
        };
        let has_offset = operands().any(|operand| match operand {
            Operand::Memory(memory) => {
                memory.address.base.is_some_and(|base| base.id != stack_pointer)
            }
            Operand::AddressOf(address) => {
                address.base.is_some_and(|base| base.id != stack_pointer)
            }
            Operand::Constant(_) | Operand::Register(_) => false,
        });
        let is_step = |effect: &Effect| {
            effect.op == Op::Add
                && effect.sources.iter().any(|own| matches!(own, Operand::Constant(_)))
        };
        let registers = operands().filter_map(|operand| match operand {
            Operand::Register(part) => Some(part.id),
            Operand::Memory(memory) => memory.address.base.map(|base| base.id),
            Operand::Constant(_) | Operand::AddressOf(_) => None,
        });
        let exact = registers.fold(line.outline, |all, id| hash((all, id)));
        match (has_offset, instruction.effects.iter().any(is_step)) {
            (true, _) => Line { loose: line.outline, exact, ..line.clone() },
            (false, true) => Line { exact, ..line.clone() },
            (false, false) => line.clone(),
        }
    };
    body.lines.iter().map(mask).collect()
}

impl Carry {
    /// The offsets of the struct that these name, in the old build's terms. Each is a variable, `player`;
    /// what a pointer points at, `[menu]` or `[[menu] + 8]`; or a function's argument, by its number from 0
    /// or its register, or its result: `Update(0)`, `Obj_Ring(a0)`, `NewMenu()`.
    pub fn offsets(&self, names: &[impl AsRef<str>]) -> Result<Offsets> {
        let structs = self.structs.get_or_init(|| self.find_structs());
        let mut classes = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            let found = self
                .named_pointers(structs, name, 0)
                .map_err(|error| error.at(format!("`{name}`")))?;
            classes.extend(found.into_iter().filter_map(|origin| structs.classes.find(origin)));
        }
        classes.sort_unstable();
        classes.dedup();
        let mut layout = BTreeMap::<i32, Votes>::new();
        for (&offset, votes) in
            classes.iter().flat_map(|&class| structs.classes.layout(class).range(0..))
        {
            let known = layout.entry(offset).or_default();
            (known.width, known.uses) = (known.width.max(votes.width), known.uses + votes.uses);
            votes.weights.iter().for_each(|&(new, weight)| known.cast(new, weight));
        }
        if layout.is_empty() {
            let names: Vec<_> = names.iter().map(|name| format!("`{}`", name.as_ref())).collect();
            return Err(Error::new(format!(
                "no code was found that reads or writes through {}",
                names.join(" or ")
            ))
            .with_hint("name the struct by a function that is passed it, such as Update(0)"));
        }
        Ok(Offsets(layout.iter().map(|(&old, votes)| carried(old, votes, &layout)).collect()))
    }

    fn named_pointers(&self, structs: &Structs, text: &str, depth: usize) -> Result<Vec<Origin>> {
        let text = text.trim();
        let form = || {
            Error::new("a struct is named like `player`, `[menu]`, `[[menu] + 8]` or `Update(0)`")
        };
        let number = |text: &str| match text.trim().strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => text.trim().parse().ok(),
        };
        let address = |name: &str| {
            let at = number(name)
                .map_or_else(|| self.symbols.lookup(name.trim()).map(|symbol| symbol.address), Ok);
            at.map(|at| self.old.program.canonical(at))
        };
        if let Some(inside) = text.strip_prefix('[') {
            let inside =
                inside.strip_suffix(']').filter(|_| depth < MAX_BRACKETS).ok_or_else(form)?;
            let (base, offset) = inside
                .rsplit_once('+')
                .and_then(|(base, more)| Some((base, number(more)?)))
                .unwrap_or((inside, 0));
            let bases = self.named_pointers(structs, base, depth + 1)?;
            let is_base = |base| {
                bases.iter().any(|&own| structs.classes.find(own) == structs.classes.find(base))
            };
            let held =
                structs.held.iter().filter(|&&(_, base, at)| at == offset as i32 && is_base(base));
            return Ok(held.map(|&(pointer, ..)| pointer).collect());
        }
        let Some((function, which)) = text.strip_suffix(')').and_then(|call| call.rsplit_once('('))
        else {
            return Ok(vec![Origin::Global(address(text)?)]);
        };
        let (function, isa) = (address(function)?, self.old.program.isa());
        Ok(vec![match (which.trim(), which.trim().parse::<u8>()) {
            ("", _) => Origin::Result(function),
            (_, Ok(index @ ..16)) => Origin::Argument(function, argument_slot(isa.kind(), index)),
            (name, _) => Origin::Argument(
                function,
                Slot::Register(isa.register_named(name).ok_or_else(form)?),
            ),
        }])
    }

    /// Makes a pointer that is a whole address one into the variable that holds it.
    fn based(&self, pointer: &Pointer) -> Option<(Origin, i32)> {
        if !pointer.is_absolute() {
            return Some((pointer.origins[0], pointer.offset));
        }
        let at = pointer.offset as Address;
        let before = &self.objects[..self.objects.partition_point(|object| object.address <= at)];
        let start = before
            .last()
            .filter(|object| at - object.address < object.extent.max(1))
            .map_or(at, |object| object.address);
        (start != 0).then_some((Origin::Global(start), (at - start) as i32))
    }

    fn find_structs(&self) -> Structs {
        let (mut classes, mut held, mut links) = (Classes::default(), Vec::new(), Vec::new());
        let mut starts = FxHashMap::default();
        for (index, body) in self.old.bodies.iter().enumerate() {
            let uses = uses_of(&self.old, body);
            for access in uses.accesses.values().flatten() {
                let Some((origin, offset)) = self.based(&access.at) else { continue };
                let votes = classes.votes(origin, offset);
                (votes.width, votes.uses) = (votes.width.max(access.width), votes.uses + 1);
                // What one instruction uses is one kind of thing, whichever way it came.
                access.at.origins[1..].iter().for_each(|&other| _ = classes.join(origin, other));
            }
            if let Some(pair) = &self.findings.pairs[index] {
                self.cast_votes(
                    &mut classes,
                    &mut starts,
                    (body, &uses),
                    &self.new.bodies[pair.new],
                );
            }
            let whole = |pointer: &Pointer| {
                let first = self
                    .based(pointer)
                    .filter(|&(_, offset)| offset == 0)
                    .map(|(origin, _)| origin);
                first
                    .into_iter()
                    .chain(pointer.origins[1..].iter().copied().filter(move |_| first.is_some()))
                    .collect::<Vec<_>>()
            };
            for (pointer, place) in &uses.held {
                let places = self.based(place).into_iter();
                held.extend(places.flat_map(|(base, offset)| {
                    whole(pointer).into_iter().map(move |own| (own, base, offset))
                }));
            }
            for (pointer, becomes) in &uses.passed {
                let is_result = matches!(becomes, Origin::Result(_));
                links.extend(
                    whole(pointer)
                        .into_iter()
                        .map(|own| if is_result { (*becomes, own) } else { (own, *becomes) }),
                );
            }
            links.extend(uses.results);
        }
        for _ in 0..MAX_ROUNDS {
            let mut has_joined = false;
            // A register that a callee does not use holds only what was left there.
            for &(user, source) in &links {
                has_joined |= classes.is_struct(source) && classes.join(user, source);
            }
            let mut holders = FxHashMap::default();
            for &(pointer, base, offset) in &held {
                let first = *holders.entry((classes.class_of(base), offset)).or_insert(pointer);
                has_joined |= classes.join(first, pointer);
            }
            if !has_joined {
                break;
            }
        }
        Structs { classes, held }
    }

    /// `starts` remembers where each variable starts in the new build.
    fn cast_votes(
        &self,
        classes: &mut Classes,
        starts: &mut FxHashMap<Address, Option<Address>>,
        (old, ours): (&Body, &Uses),
        new: &Body,
    ) {
        if ours.accesses.is_empty() {
            return;
        }
        let (a, b, theirs) =
            (masked_lines(&self.old, old), masked_lines(&self.new, new), uses_of(&self.new, new));
        let is_unchanged = a.iter().map(|line| line.outline).eq(b.iter().map(|line| line.outline));
        let alignment = if is_unchanged {
            (0..a.len()).map(|line| (line, line)).collect()
        } else {
            align(&a, &b, &|_, _| 0)
        };
        for (&(i, j), run) in alignment
            .iter()
            .zip(run_lengths(&alignment))
            .filter(|&(_, run)| is_unchanged || run >= FIRM_RUN)
        {
            let (Some(ours), Some(theirs)) = (ours.accesses.get(&i), theirs.accesses.get(&j))
            else {
                continue;
            };
            for (before, after) in ours.iter().zip(theirs).filter(|_| ours.len() == theirs.len()) {
                let is_alike = (before.width, before.is_write) == (after.width, after.is_write)
                    && is_like(before.at.origins[0], after.at.origins[0]);
                let Some((origin, offset)) = self.based(&before.at).filter(|_| is_alike) else {
                    continue;
                };
                let start = match origin {
                    Origin::Global(at) => {
                        *starts.entry(at).or_insert_with(|| self.data_answer(at).new)
                    }
                    _ => Some(0),
                };
                if let Some(start) = start {
                    let weight =
                        if is_unchanged { SURE } else { 1 + u32::from(run >= 3 * FIRM_RUN) };
                    classes
                        .votes(origin, offset)
                        .cast(after.at.offset.wrapping_sub(start as i32), weight);
                }
            }
        }
    }
}

fn is_like(old: Origin, new: Origin) -> bool {
    match (old, new) {
        (Origin::Argument(_, a), Origin::Argument(_, b)) => a == b,
        _ => std::mem::discriminant(&old) == std::mem::discriminant(&new),
    }
}

/// A winner that only edited code votes for must keep its place among the sure ones.
fn carried(old: i32, votes: &Votes, layout: &BTreeMap<i32, Votes>) -> CarriedOffset {
    let sure = |(_, votes): (_, &Votes)| {
        votes.winner().filter(|&(_, weight)| weight >= SURE).map(|(new, _)| new)
    };
    let is_in_order = |new: i32| {
        layout.range(..old).rev().find_map(sure).is_none_or(|before| before < new)
            && layout.range(old..).skip(1).find_map(sure).is_none_or(|after| new < after)
    };
    let winner =
        votes.winner().filter(|&(new, weight)| new >= 0 && (weight >= SURE || is_in_order(new)));
    let uses = if votes.uses == 1 { "1 use".into() } else { format!("{} uses", votes.uses) };
    let (status, evidence) = match (winner, &votes.weights[..]) {
        (Some((new, _)), [_]) => (
            if new == old { Status::Same } else { Status::Changed },
            format!("{uses}; all that are paired agree"),
        ),
        (Some((new, _)), _) => (
            if new == old { Status::Same } else { Status::Changed },
            format!("{uses}; most that are paired agree"),
        ),
        (None, []) => (Status::Missing, format!("{uses}, in code that has no counterpart")),
        (None, weights) => {
            let places: Vec<_> =
                weights.iter().take(4).map(|(new, _)| format!("{new:#x}")).collect();
            (Status::Ambiguous, format!("{uses}, whose counterparts use {}", places.join(", ")))
        }
    };
    CarriedOffset {
        old: old as u32,
        width: votes.width,
        new: winner.map(|(new, _)| new as u32),
        status,
        evidence,
    }
}
