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

    /// What the byte at `at` is: a part of a typed field, or else a symbol with its member or offset.
    pub fn name_of_byte(&self, at: Address) -> Option<String> {
        self.part_at(at, |_| true).or_else(|| self.name_of(at))
    }

    /// The part that the byte at `at` is of, among the typed fields that are `wanted`.
    pub(crate) fn part_at(&self, at: Address, wanted: impl Fn(&Storage) -> bool) -> Option<String> {
        self.schema()
            .fields
            .iter()
            .enumerate()
            .filter(|&(index, _)| wanted(&self.script.plan.storages[index]))
            .find_map(|(index, field)| {
                let (Shape::Objects(objects), Storage::Memory(_)) =
                    (&field.shape, &self.script.plan.storages[index])
                else {
                    return None;
                };
                let (offset, size) =
                    (at.checked_sub(self.field_address(index)?)?, objects.item.size());
                let slot =
                    Some((offset / size) as usize).filter(|&slot| slot < objects.capacity)?;
                let leaf = objects.leaves.iter().position(|leaf| {
                    (offset % size).wrapping_sub(leaf.offset) < leaf.number.primitive.width() as u32
                })?;
                Some(format!("{}{}", field.name, objects.path(slot * objects.leaves.len() + leaf)))
            })
    }
}
