//! Carrying a struct's offsets, from how paired code uses them.
//!
//! Paired routines are aligned with their offsets masked, and each pair of accesses is a vote. Votes are
//! pooled among the pointers that are passed, returned or stored into each other, so one pointer that
//! the user names brings all the code that uses its struct.

mod classes;
mod flow;
mod layout;
mod multiples;
mod variables;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sameframe_formats::{Error, Result};
use sameframe_machine::Address;
use sameframe_machine::isa::{Effect, Op, Operand};

use self::classes::{Classes, SURE, Votes};
use self::flow::{Origin, Pointer, Slot, Uses, argument_slot, instruction, uses_of};
pub use self::layout::{CarriedOffset, CarriedStride, Offsets};
pub(crate) use self::variables::Variable;
use crate::Carry;
use crate::align::{align, run_lengths};
use crate::body::{Body, Line, hash};
use crate::build::Build;
use crate::routines::FIRM_RUN;

/// Each round follows pointers one call further.
const MAX_ROUNDS: usize = 32;
const MAX_BRACKETS: usize = 16;

/// What is known of all of the old build's pointers.
pub(crate) struct Structs {
    classes: Classes,
    /// Each pointer that memory holds, and the pointer and offset at which it does.
    held: Vec<(Origin, Origin, i32)>,
    /// By object.
    variables: Vec<Variable>,
}

/// A pointer that paired code uses at the same place in both builds.
struct Paired {
    /// What the old one is based on, and how far into that it points.
    origin: Origin,
    offset: i32,
    /// For a variable, this is the whole address.
    new_offset: i32,
    /// The old stride and the new, or 0.
    strides: [u32; 2],
    purpose: Purpose,
    weight: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// With its width.
    Access(u8),
    /// With the argument that it becomes.
    Passed(Origin),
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
        let structs = self.structs();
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
            layout.entry(offset).or_default().add(votes);
        }
        if layout.is_empty() {
            let names: Vec<_> = names.iter().map(|name| format!("`{}`", name.as_ref())).collect();
            return Err(Error::new(format!(
                "no code was found that reads or writes through {}",
                names.join(" or ")
            ))
            .with_hint("name the struct by a function that is passed it, such as Update(0)"));
        }
        Ok(Offsets::elect(&layout))
    }

    /// What the code shows of the object with this index.
    pub(crate) fn variable(&self, index: usize) -> Variable {
        self.structs().variables[index]
    }

    fn structs(&self) -> &Structs {
        self.structs.get_or_init(|| self.find_structs())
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
        let start = self.object_holding(at).map_or(at, |index| self.objects[index].address);
        (start != 0).then_some((Origin::Global(start), (at - start) as i32))
    }

    fn find_structs(&self) -> Structs {
        let (mut classes, mut held, mut links) = (Classes::default(), Vec::new(), Vec::new());
        let mut paired = Vec::new();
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
                self.pair_pointers(&mut paired, (body, &uses), &self.new.bodies[pair.new]);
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
        // A register that a callee does not use holds only what was left there.
        paired.retain(|own| match own.purpose {
            Purpose::Access(_) => true,
            Purpose::Passed(argument) => classes.is_struct(argument),
        });
        let mut variables = self.find_variables(&paired);
        paired.iter().for_each(|own| self.cast_vote(&mut classes, own, &variables));
        for _ in 0..MAX_ROUNDS {
            let mut has_joined = false;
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
        // The functions that a variable is passed to may be all that show how it has changed.
        for (variable, object) in variables.iter_mut().zip(&self.objects) {
            let Some(class) = classes.find(Origin::Global(object.address)) else { continue };
            let has_moved =
                |(&old, votes): (&i32, &Votes)| votes.sure_winner().is_some_and(|new| new != old);
            let end = object.extent.min(i32::MAX as u32) as i32;
            variable.is_reshaped |= classes.layout(class).range(0..end).any(has_moved);
        }
        Structs { classes, held, variables }
    }

    fn cast_vote(&self, classes: &mut Classes, paired: &Paired, variables: &[Variable]) {
        let start = match (paired.purpose, paired.origin) {
            (Purpose::Passed(_), _) => None,
            (_, Origin::Global(at)) => match self.object_holding(at) {
                Some(index) => variables[index].start,
                None => self.findings.places.in_new(at),
            },
            _ => Some(0),
        };
        let Some(start) = start else { return };
        let votes = classes.votes(paired.origin, paired.offset);
        votes.cast(paired.new_offset.wrapping_sub(start as i32), paired.weight);
        if !paired.strides.contains(&0) {
            votes.strides.push((paired.strides, paired.weight));
        }
    }

    /// Adds the pointers that two versions of a routine use at the same places.
    fn pair_pointers(&self, paired: &mut Vec<Paired>, (old, ours): (&Body, &Uses), new: &Body) {
        if ours.accesses.is_empty() && ours.addresses_passed.is_empty() {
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
            let weight = if is_unchanged { SURE } else { 1 + u32::from(run >= 3 * FIRM_RUN) };
            let mut add = |before: &Pointer, after: &Pointer, purpose| {
                let based = self.based(before);
                if let Some((origin, offset)) =
                    based.filter(|_| is_like(before.origins[0], after.origins[0]))
                {
                    let (new_offset, strides) = (after.offset, [before.stride, after.stride]);
                    paired.push(Paired { origin, offset, new_offset, strides, purpose, weight });
                }
            };
            let accesses = ours.accesses.get(&i).zip(theirs.accesses.get(&j));
            if let Some((ours, theirs)) =
                accesses.filter(|(ours, theirs)| ours.len() == theirs.len())
            {
                for (before, after) in ours.iter().zip(theirs) {
                    if (before.width, before.is_write) == (after.width, after.is_write) {
                        add(&before.at, &after.at, Purpose::Access(before.width));
                    }
                }
            }
            for (before, argument) in ours.addresses_passed.get(&i).into_iter().flatten() {
                let mut passed = theirs.addresses_passed.get(&j).into_iter().flatten();
                if let Some((after, _)) = passed.find(|(_, own)| is_like(*argument, *own)) {
                    add(before, after, Purpose::Passed(*argument));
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
