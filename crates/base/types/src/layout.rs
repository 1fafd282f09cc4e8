//! Numbers, arrays and structs, as they lie in a console's memory.

use std::fmt::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Number;
use crate::stored::StoredType;

/// Room for all of a PS2's memory.
const MAX_BYTES: u32 = 32 << 20;
const MAX_NUMBERS: usize = 1 << 20;

/// Clones share their parts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "StoredType", try_from = "StoredType")]
pub struct Type {
    form: Form,
    size: u32,
    alignment: u32,
    numbers: usize,
}

#[derive(Clone, Debug)]
pub enum Form {
    Number(Arc<Number>),
    /// Its items lie the item's size apart.
    Array {
        count: u32,
        item: Arc<Type>,
    },
    Struct(Arc<[Member]>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub ty: Type,
}

/// One number inside a value.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub offset: u32,
    pub number: Arc<Number>,
}

/// A type past the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a type may hold at most {MAX_NUMBERS} numbers in {} MiB", MAX_BYTES >> 20)
    }
}

impl Type {
    /// A number is aligned to its own size, up to the `max_alignment` of the console's compilers.
    pub fn of_number(number: Number, max_alignment: u32) -> Self {
        let size = number.primitive.width() as u32;
        let form = Form::Number(Arc::new(number));
        Self { form, size, alignment: size.min(max_alignment), numbers: 1 }
    }

    pub fn array(self, count: u32) -> Result<Self, TooLarge> {
        Self {
            size: self.size.checked_mul(count).ok_or(TooLarge)?,
            alignment: self.alignment,
            numbers: self.numbers.checked_mul(count as usize).ok_or(TooLarge)?,
            form: Form::Array { count, item: Arc::new(self) },
        }
        .within_limits()
    }

    /// Members may overlap and come in any order. The size is padded as in C.
    pub fn of_members(members: Vec<Member>) -> Result<Self, TooLarge> {
        let (mut end, mut alignment, mut numbers) = (0, 1, 0);
        for Member { offset, ty, .. } in &members {
            end = offset.checked_add(ty.size).ok_or(TooLarge)?.max(end);
            alignment = ty.alignment.max(alignment);
            numbers += ty.numbers;
        }
        let size = end.checked_next_multiple_of(alignment).ok_or(TooLarge)?;
        Self { form: Form::Struct(members.into()), size, alignment, numbers }.within_limits()
    }

    fn within_limits(self) -> Result<Self, TooLarge> {
        (self.size <= MAX_BYTES && self.numbers <= MAX_NUMBERS).then_some(self).ok_or(TooLarge)
    }

    /// The same type, taking this much room in an array or before the next member.
    pub fn with_size(self, size: u32) -> Self {
        Self { size, ..self }
    }

    /// The same layout, with each number changed.
    pub fn map_numbers(&self, change: &dyn Fn(&mut Number)) -> Self {
        let form = match &self.form {
            Form::Number(number) => {
                let mut number = Number::clone(number);
                change(&mut number);
                Form::Number(Arc::new(number))
            }
            Form::Array { count, item } => {
                Form::Array { count: *count, item: Arc::new(item.map_numbers(change)) }
            }
            Form::Struct(members) => {
                let changed = |m: &Member| Member { ty: m.ty.map_numbers(change), ..m.clone() };
                Form::Struct(members.iter().map(changed).collect())
            }
        };
        Self { form, ..*self }
    }

    pub fn form(&self) -> &Form {
        &self.form
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn alignment(&self) -> u32 {
        self.alignment
    }

    /// How many numbers it holds.
    pub fn numbers(&self) -> usize {
        self.numbers
    }

    pub fn as_number(&self) -> Option<&Number> {
        match &self.form {
            Form::Number(number) => Some(number),
            Form::Array { .. } | Form::Struct(_) => None,
        }
    }

    /// Its numbers, in the order of members and items.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::with_capacity(self.numbers);
        self.collect_leaves(0, &mut leaves);
        leaves
    }

    fn collect_leaves(&self, offset: u32, leaves: &mut Vec<Leaf>) {
        match &self.form {
            Form::Number(number) => leaves.push(Leaf { offset, number: number.clone() }),
            Form::Array { count, item } => {
                for index in 0..*count {
                    item.collect_leaves(offset + index * item.size, leaves);
                }
            }
            Form::Struct(members) => {
                for member in members.iter() {
                    member.ty.collect_leaves(offset + member.offset, leaves);
                }
            }
        }
    }

    /// The way to the leaf with this index, as in C: `[3].cells[1]`. For a number it is empty.
    pub fn path_of(&self, mut leaf: usize) -> String {
        let (mut ty, mut path) = (self, String::new());
        loop {
            match &ty.form {
                Form::Number(_) => return path,
                Form::Array { item, .. } => {
                    _ = write!(path, "[{}]", leaf / item.numbers);
                    leaf %= item.numbers;
                    ty = item;
                }
                Form::Struct(members) => {
                    let mut members = members.iter();
                    let member = loop {
                        match members.next() {
                            Some(member) if leaf < member.ty.numbers => break member,
                            Some(member) => leaf -= member.ty.numbers,
                            None => return path,
                        }
                    };
                    _ = write!(path, ".{}", member.name);
                    ty = &member.ty;
                }
            }
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    //! Expected offsets are those that C gives the same declarations.

    use super::*;
    use crate::Primitive;

    /// `struct { u8 id; i16 cells[2][3]; } toys[4]`.
    pub fn toys() -> Type {
        let number = |primitive| Type::of_number(Number::new(primitive), 8);
        let cells = number(Primitive::I16).array(3).unwrap().array(2).unwrap();
        let members = vec![
            Member { name: "id".into(), offset: 0, ty: number(Primitive::U8) },
            Member { name: "cells".into(), offset: 2, ty: cells },
        ];
        Type::of_members(members).unwrap().array(4).unwrap()
    }

    #[test]
    fn a_leaf_has_the_offset_and_the_name_that_c_gives_it() {
        let toys = toys();
        assert_eq!((toys.size(), toys.numbers()), (56, 28));
        assert_eq!(toys.path_of(27), "[3].cells[1][2]");
        assert_eq!(toys.leaves()[27].offset, 54);
        assert_eq!(toys.path_of(7), "[1].id");
    }

    #[test]
    fn a_type_past_the_limits_is_refused_before_it_is_laid_out() {
        assert_eq!(toys().array(u32::MAX).err(), Some(TooLarge));
        assert_eq!(toys().array(40_000).err(), Some(TooLarge));
    }
}
