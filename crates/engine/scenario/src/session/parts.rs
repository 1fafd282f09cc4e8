//! Finding the numbers inside fields: by their place in the schema, or by name.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_oracle::{Error, Result};
use sameframe_types::{Number, Value};

use crate::field::Storage;
use crate::schema::Shape;
use crate::{Runner, Session};

/// One number in memory.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The canonical address of its word.
    pub at: Address,
    pub number: Arc<Number>,
}

impl Cell {
    /// The address and length of the bytes that hold any of its bits.
    pub fn bytes(&self, is_big_endian: bool) -> (Address, u32) {
        let kept = self.number.kept_bytes(is_big_endian);
        (self.at.wrapping_add(kept.start), kept.len() as u32)
    }

    pub fn read(&self, emulator: &dyn sameframe_machine::Emulator) -> Value {
        let word = emulator.read_unsigned(self.at, self.number.primitive.width());
        word.map_or(Value::Absent, |word| self.number.value(word))
    }

    /// Its word's bytes, were it to hold `value`.
    pub fn with_value(
        &self,
        emulator: &dyn sameframe_machine::Emulator,
        value: Value,
    ) -> Option<Vec<u8>> {
        let primitive = self.number.primitive;
        let word = emulator.read_unsigned(self.at, primitive.width()).ok()?;
        let word = self.number.store(self.number.masked(value), word)?;
        let mut bytes = vec![0; primitive.width()];
        primitive.write(word, emulator.info().console.is_big_endian(), &mut bytes);
        Some(bytes)
    }
}

impl<R: Runner> Session<R> {
    /// Where a part of a field lies now, if it is in the CPU's memory and exists.
    pub fn cell(&self, field: usize, part: usize) -> Option<Cell> {
        let (shape, storage) =
            (&self.schema().fields[field].shape, &self.script.plan.storages[field]);
        let context = self.context();
        let start = || storage.start()?.address(context);
        let at = match shape {
            Shape::Objects(objects) => {
                let (slot, leaf) = (part / objects.leaves.len(), part % objects.leaves.len());
                let object = match storage {
                    Storage::Linked(links) => links.walk(context).nth(slot)? as Address,
                    _ => start()?.wrapping_add(slot as u32 * objects.item.size()),
                };
                object.wrapping_add(objects.leaves[leaf].offset)
            }
            _ => start()?.wrapping_add(part as u32),
        };
        Some(Cell { at: context.emulator.canonical(at), number: shape.number(part) })
    }

    /// Where a field begins now, if it is in the CPU's memory and exists.
    pub fn field_address(&self, field: usize) -> Option<Address> {
        let at = self.script.plan.storages[field].start()?.address(self.context())?;
        Some(self.context().emulator.canonical(at))
    }

    /// The number that is named like `objects[3].x`. It is `None` while its object does not exist.
    pub fn cell_named(&self, name: &str) -> Result<Option<Cell>> {
        if !name.contains(['[', '.']) {
            self.scenario.field_named(name)?;
        }
        let part = self.scope().parse_part(name)?;
        let number = part.ty.as_number().ok_or_else(|| {
            Error::bad_input(format!(
                "`{name}` is not one number; name a part, such as `{name}{}`",
                part.ty.path_of(0)
            ))
        })?;
        let at = part.at.address(self.context()).map(|at| self.context().emulator.canonical(at));
        Ok(at.map(|at| Cell { at, number: Arc::new(number.clone()) }))
    }

    /// The place among the fields of the one with this name, if it is one number.
    pub fn number_field(&self, name: &str) -> Option<usize> {
        let field = self.scenario.fields().position(name)?;
        matches!(self.schema().fields[field].shape, Shape::Number(_)).then_some(field)
    }

    /// A field that is one number, or a part of another, as the last tick ended.
    pub fn value_of(&self, name: &str) -> Result<Value> {
        match self.number_field(name) {
            Some(field) => Ok(self.row()[field]),
            None => Ok(self
                .cell_named(name)?
                .map_or(Value::Absent, |cell| cell.read(self.context().emulator))),
        }
    }

    /// Writes a number. A value that does not fit it is passed over.
    pub fn set_cell(&mut self, cell: &Cell, value: Value) -> Result<()> {
        let bytes = cell.with_value(self.context().emulator, value);
        bytes.map_or(Ok(()), |bytes| self.runner.write_bytes(cell.at, &bytes))
    }

    /// The fields that hold the byte at the canonical address `at`, each with the part that does. Linked lists are not searched.
    pub fn parts_at(&self, at: Address) -> impl Iterator<Item = (usize, usize)> {
        let is_inside = |offset: u32, number: &Number| offset < number.primitive.width() as u32;
        let part_of = move |field: usize| {
            let offset = at.checked_sub(self.field_address(field)?)?;
            match (&self.schema().fields[field].shape, &self.script.plan.storages[field]) {
                (_, Storage::Linked(_)) | (Shape::Picture(_), _) => None,
                (Shape::Number(number), _) => is_inside(offset, number).then_some(0),
                (Shape::Block(block), _) => (offset < block.length).then_some(offset as usize),
                (Shape::Objects(objects), _) => {
                    let (slot, offset) =
                        ((offset / objects.item.size()) as usize, offset % objects.item.size());
                    let leaf = objects.leaves.iter().position(|leaf| {
                        is_inside(offset.wrapping_sub(leaf.offset), &leaf.number)
                    })?;
                    (slot < objects.capacity).then_some(slot * objects.leaves.len() + leaf)
                }
            }
        };
        (0..self.schema().fields.len()).filter_map(move |field| Some((field, part_of(field)?)))
    }

    /// What the byte at `at` is: a part of a struct or a list, or else a symbol with its member or offset.
    pub fn name_of_byte(&self, at: Address) -> Option<String> {
        self.part_at(at, |_| true).or_else(|| self.name_of(at))
    }

    /// The part that the byte at `at` is of, among the structs and lists that are `wanted`.
    pub(crate) fn part_at(&self, at: Address, wanted: impl Fn(&Storage) -> bool) -> Option<String> {
        let field_of = |&(field, _): &(usize, usize)| &self.schema().fields[field];
        let is_wanted = |own: &(usize, usize)| {
            matches!(field_of(own).shape, Shape::Objects(_))
                && wanted(&self.script.plan.storages[own.0])
        };
        let found = self.parts_at(at).find(is_wanted)?;
        Some(field_of(&found).name.clone() + &field_of(&found).shape.path(found.1))
    }
}
