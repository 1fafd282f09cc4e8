//! Laying declarations out as [`Type`]s.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use sameframe_formats::Error;
use sameframe_types::{Form, Member, Number, Primitive, TooLarge, Type};

use crate::catalogue::{Catalogue, Field, Global, Id, Node, NumberKind, Position};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Typedefs, qualifiers, arrays and records within one another.
const MAX_DEPTH: usize = 64;
const MAX_MEMBERS: usize = 65_536;
const MAX_DIMENSIONS: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub is_big_endian: bool,
    pub max_alignment: u32,
}

/// A catalogue, and the types that have been laid out from it.
pub(crate) struct Layout {
    pub catalogue: Catalogue,
    target: Target,
    /// Each with how deep it is, so that the limit does not depend on what was asked before.
    laid_out: Mutex<HashMap<Id, (Type, usize)>>,
}

impl Layout {
    pub fn new(catalogue: Catalogue, target: Target) -> Self {
        Self { catalogue, target, laid_out: Mutex::default() }
    }

    pub fn named(&self, name: &str) -> Result<Option<Type>> {
        // A source file that only points at a struct has its typedef, but not its members.
        let (mut found, mut failure) = (None::<Type>, None);
        for &id in self.catalogue.definitions(name) {
            match (self.lay_out(id), &found) {
                (Ok(ty), Some(first))
                    if (ty.size(), ty.numbers()) != (first.size(), first.numbers()) =>
                {
                    let sizes = format!("{} and {} bytes", first.size(), ty.size());
                    let cause = format!("`{name}` has several definitions that differ, of {sizes}");
                    let hint =
                        "give its scope, use a variable of that type, or write it in [structs]";
                    return Err(self.catalogue.error(id, cause).with_hint(hint));
                }
                (Ok(ty), _) => found = found.or(Some(ty)),
                (Err(error), _) => failure = failure.or(Some(error)),
            }
        }
        match (found, failure) {
            (None, Some(error)) => Err(error),
            (Some(ty), _) if ty.numbers() == 0 => {
                let id = self.catalogue.definitions(name)[0];
                Err(self.catalogue.error(id, format!("`{name}` holds no data")))
            }
            (found, _) => Ok(found),
        }
    }

    /// An array that was declared with no length fills `symbol_size`.
    pub fn of_global(&self, global: &Global, symbol_size: Option<u32>) -> Result<Type> {
        let ty = self.lay_out(global.ty)?;
        let ty = match (ty.form(), symbol_size) {
            (Form::Array { count: 0, item }, Some(size)) if item.size() > 0 => {
                self.within_limits(global.ty, Type::clone(item).array(size / item.size()))?
            }
            _ => ty,
        };
        if ty.numbers() == 0 {
            let cause = format!("`{}` is declared with no length", global.name);
            return Err(self.catalogue.error(global.ty, cause).with_hint("give its `type`"));
        }
        Ok(ty)
    }

    fn lay_out(&self, id: Id) -> Result<Type> {
        let mut laid_out = self.laid_out.lock().unwrap_or_else(PoisonError::into_inner);
        Pass { layout: self, laid_out: &mut laid_out, depth: 0, deepest: 0 }.lay_out(id, id)
    }

    fn within_limits(&self, id: Id, ty: Result<Type, TooLarge>) -> Result<Type> {
        ty.map_err(|limit| self.catalogue.error(id, limit.to_string()))
    }

    fn of_number(&self, number: Number) -> Type {
        Type::of_number(number, self.target.max_alignment)
    }

    /// What no primitive can hold, such as a `double` or a 128-bit integer, is compared by its bits.
    fn number(&self, id: Id, bytes: u64, kind: NumberKind) -> Result<Type> {
        let bits_of = |primitive| self.of_number(Number { hex: true, ..Number::new(primitive) });
        Ok(match (kind, integer(bytes, kind == NumberKind::Signed)) {
            (NumberKind::Float, _) if bytes == 4 => self.of_number(Number::new(Primitive::F32)),
            (NumberKind::Float | NumberKind::Pointer, Some(primitive)) => bits_of(primitive),
            (_, Some(primitive)) => self.of_number(Number::new(primitive)),
            (_, None) => {
                let word = if bytes.is_multiple_of(4) { Primitive::U32 } else { Primitive::U8 };
                self.within_limits(id, bits_of(word).array(saturated(bytes / word.width() as u64)))?
            }
        })
    }

    /// The word that holds a bit field, and its offset in a record of `record_bytes`.
    fn bit_field(
        &self,
        declared: &Number,
        first: u64,
        count: u64,
        record_bytes: u64,
    ) -> Option<(u32, Type)> {
        let end = first.checked_add(count).filter(|_| count > 0)?;
        let widths = [declared.primitive.width() as u64, 1, 2, 4, 8];
        let aligned = widths.map(|width| (first / 8 / width * width, width));
        // In a packed record no aligned word may hold it.
        let packed =
            widths.map(|width| ((first / 8).min(record_bytes.saturating_sub(width)), width));
        let (offset, width) = aligned.into_iter().chain(packed).find(|&(offset, width)| {
            offset + width <= record_bytes && end <= (offset + width) * 8
        })?;
        let shift =
            if self.target.is_big_endian { (offset + width) * 8 - end } else { first - offset * 8 };
        let number = Number {
            primitive: integer(width, declared.primitive.is_signed())?,
            mask: Some(u64::MAX >> (64 - count) << shift),
            shift: shift as u32,
            extends_sign: declared.primitive.is_signed(),
            ..declared.clone()
        };
        Some((offset as u32, self.of_number(number)))
    }
}

/// One walk down from a type that was asked for.
struct Pass<'a> {
    layout: &'a Layout,
    laid_out: &'a mut HashMap<Id, (Type, usize)>,
    depth: usize,
    deepest: usize,
}

impl Pass<'_> {
    fn lay_out(&mut self, id: Id, user: Id) -> Result<Type> {
        let catalogue = &self.layout.catalogue;
        let known = self.laid_out.get(&id);
        let bottom = self.depth + known.map_or(1, |&(_, height)| height);
        if bottom > MAX_DEPTH {
            return Err(
                catalogue.error(id, format!("a type holds itself, or nests over {MAX_DEPTH} deep"))
            );
        }
        if let Some((ty, _)) = known {
            self.deepest = self.deepest.max(bottom);
            return Ok(ty.clone());
        }
        let missing = || {
            let error = catalogue
                .error(user, "the debug information refers to a type that it does not have");
            catalogue.damage.clone().unwrap_or(error)
        };
        let node = catalogue.nodes.get(&id).ok_or_else(missing)?;
        let deepest_before = std::mem::replace(&mut self.deepest, bottom);
        self.depth += 1;
        let ty = self.of_node(id, node)?;
        self.depth -= 1;
        self.laid_out.insert(id, (ty.clone(), self.deepest - self.depth));
        self.deepest = self.deepest.max(deepest_before);
        Ok(ty)
    }

    fn of_node(&mut self, id: Id, node: &Node) -> Result<Type> {
        let (layout, catalogue) = (self.layout, &self.layout.catalogue);
        match node {
            Node::Number { bytes, kind } => layout.number(id, *bytes, *kind),
            Node::Enumeration { bytes, is_signed, names } => {
                let is_signed = *is_signed || names.iter().any(|&(value, _)| value < 0);
                let primitive = integer(*bytes, is_signed).ok_or_else(|| {
                    catalogue.error(id, format!("an enumeration has {bytes} bytes"))
                })?;
                Ok(layout.of_number(Number { names: names.clone(), ..Number::new(primitive) }))
            }
            Node::Alias(other) => self.lay_out(*other, id),
            Node::Declared(name) => match catalogue.definitions(name).first() {
                Some(&definition) => self.lay_out(definition, id),
                None => {
                    Err(catalogue.error(id, format!("`{name}` is declared, but never defined")))
                }
            },
            Node::Array { lengths, .. } if lengths.len() > MAX_DIMENSIONS => {
                Err(catalogue.error(id, format!("an array has over {MAX_DIMENSIONS} dimensions")))
            }
            Node::Array { item, lengths } => {
                let item = self.lay_out(*item, id)?;
                let array =
                    |item: Type, length: &Option<u64>| item.array(saturated(length.unwrap_or(0)));
                layout.within_limits(id, lengths.iter().rev().try_fold(item, array))
            }
            Node::Record { bytes, fields } => self.record(id, *bytes, fields),
            Node::NotData => {
                Err(catalogue.error(id, "this type is `void` or a function, not data"))
            }
        }
    }

    fn record(&mut self, id: Id, bytes: u64, fields: &[Field]) -> Result<Type> {
        let (layout, mut members) = (self.layout, Vec::new());
        // The record's size must itself be within the limits.
        let size = saturated(bytes);
        let filler = Type::of_members(Vec::new()).and_then(|empty| empty.with_size(size).array(1));
        layout.within_limits(id, filler)?;
        for field in fields {
            members.extend(self.members_of(id, bytes, field)?);
            if members.len() > MAX_MEMBERS {
                return Err(layout
                    .catalogue
                    .error(id, format!("a struct has over {MAX_MEMBERS} members")));
            }
        }
        rename_hidden(&mut members);
        Ok(layout.within_limits(id, Type::of_members(members))?.with_size(size))
    }

    /// What one field adds to a record of `bytes`.
    fn members_of(&mut self, record: Id, bytes: u64, field: &Field) -> Result<Vec<Member>> {
        let ty = self.lay_out(field.ty, record)?;
        let outside = || {
            let name = field.name.as_ref().map_or("a member".into(), |name| format!("`{name}`"));
            self.layout
                .catalogue
                .error(record, format!("{name} does not fit in its struct of {bytes} bytes"))
        };
        let (offset, ty) = match field.position {
            _ if ty.numbers() == 0 => return Ok(Vec::new()),
            Position::Byte(offset) if offset <= bytes => (offset as u32, ty),
            Position::Byte(_) => return Err(outside()),
            Position::Bits { first, count } => (ty.as_number())
                .and_then(|number| self.layout.bit_field(number, first, count, bytes))
                .ok_or_else(outside)?,
        };
        let members = match (&field.name, ty.form()) {
            (Some(name), _) => vec![Member { name: name.clone(), offset, ty }],
            (None, Form::Struct(inner)) => inner
                .iter()
                .map(|member| Member { offset: offset + member.offset, ..member.clone() })
                .collect(),
            (None, _) => Vec::new(),
        };
        let fits = |member: &Member| u64::from(member.offset + member.ty.size()) <= bytes;
        if members.iter().all(fits) { Ok(members) } else { Err(outside()) }
    }
}

/// Of members with one name the last keeps it, as a derived class's does. The others get their offset: `x_4`.
fn rename_hidden(members: &mut [Member]) {
    let mut taken = HashSet::new();
    for member in members.iter_mut().rev() {
        if !taken.insert(member.name.clone()) {
            member.name = format!("{}_{}", member.name, member.offset);
        }
    }
}

fn integer(bytes: u64, is_signed: bool) -> Option<Primitive> {
    let fits = |p: &Primitive| p.width() as u64 == bytes && p.is_signed() == is_signed;
    Primitive::NAMES.into_iter().map(|(_, primitive)| primitive).find(fits)
}

fn saturated(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
