//! Between what a port gives or is given, and a field's sample. Data that does not fit is refused by name.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use sameframe_port::Data;
use sameframe_scenario::schema::{Field, Objects, Sample, Screen, Shape};
use sameframe_types::{Form, Type, Value, plural};
use serde_json::Value as Json;

/// Puts data into a sample. `changed` may tell the only bytes that differ from the sample's.
pub(crate) fn take(
    field: &Field,
    data: Data,
    changed: Option<&[Range<usize>]>,
    sample: &mut Sample,
) -> Result<(), String> {
    let name = &field.name;
    match (&field.shape, data) {
        (Shape::Number(_), Data::Number(value)) | (_, Data::Number(value @ Value::Absent)) => {
            *sample = Sample::Number(value);
        }
        (Shape::Objects(objects), Data::Number(value))
            if objects.capacity * objects.leaves.len() == 1 =>
        {
            *sample = Sample::Values(vec![value]);
        }
        (Shape::Objects(objects), Data::Tree(tree)) => take_tree(name, objects, &tree, sample)?,
        (Shape::Block(_), Data::Tree(tree)) if let Some(bytes) = list_of_bytes(&tree) => {
            return take(field, Data::Bytes(bytes.into()), None, sample);
        }
        (Shape::Number(number), Data::Bytes(bytes)) => {
            check_length(field, bytes.len())?;
            *sample =
                Sample::Number(number.value(number.primitive.read(&bytes, field.is_big_endian)));
        }
        (Shape::Objects(_) | Shape::Block(_), Data::Bytes(bytes)) => {
            check_length(field, bytes.len())?;
            let (own, is_kept) = sample.reuse_bytes(bytes.len());
            let (whole, is_inside) =
                (0..bytes.len(), |range: &Range<usize>| range.end <= bytes.len());
            let changed = changed.filter(|ranges| is_kept && ranges.iter().all(is_inside));
            for range in changed.unwrap_or(std::slice::from_ref(&whole)) {
                own.change(range.clone()).copy_from_slice(&bytes[range.clone()]);
            }
        }
        (Shape::Picture(_), Data::Picture(picture)) => {
            if picture.pixels.len() as u64 != u64::from(picture.width) * u64::from(picture.height) {
                return Err(format!(
                    "`{name}` has {} pixels, and not {}x{}",
                    picture.pixels.len(),
                    picture.width,
                    picture.height
                ));
            }
            *sample = Sample::Picture(Screen::Pixels(Arc::new(picture.into_owned())));
        }
        (shape, _) => return Err(format!("`{name}` must be {}, or null", wanted(shape))),
    }
    Ok(())
}

fn wanted(shape: &Shape) -> &'static str {
    match shape {
        Shape::Number(_) => "a number",
        Shape::Objects(objects) if objects.is_list => "a list, or bytes",
        Shape::Objects(_) => "an object of its members, or bytes",
        Shape::Block(_) => r#"bytes, as {"bytes":"BASE64"}"#,
        Shape::Picture(_) => "a picture",
    }
}

fn list_of_bytes(tree: &Json) -> Option<Vec<u8>> {
    tree.as_array()?.iter().map(|byte| byte.as_u64()?.try_into().ok()).collect()
}

pub(crate) fn check_length(field: &Field, length: usize) -> Result<(), String> {
    let (name, wanted) = match &field.shape {
        Shape::Number(number) => (&field.name, number.primitive.width()),
        Shape::Block(block) => (&field.name, block.length as usize),
        Shape::Picture(_) => return Err(format!("`{}` must be a picture", field.name)),
        Shape::Objects(objects) => {
            let size = objects.item.size() as usize;
            if objects.may_be_short
                && length.is_multiple_of(size)
                && length / size <= objects.capacity
            {
                return Ok(());
            }
            (&field.name, size * objects.capacity)
        }
    };
    match length == wanted {
        true => Ok(()),
        false => Err(format!(
            "`{name}` has {}, and the scenario says {wanted} ({wanted:#x})",
            plural(length as u64, "byte")
        )),
    }
}

fn take_tree(
    name: &str,
    objects: &Objects,
    tree: &Json,
    sample: &mut Sample,
) -> Result<(), String> {
    let items = match tree {
        _ if !objects.is_list => std::slice::from_ref(tree),
        Json::Array(items) if items.len() == objects.capacity => items,
        Json::Array(items) if objects.may_be_short && items.len() < objects.capacity => items,
        Json::Array(items) => {
            return Err(format!(
                "`{name}` has {}, and its type has {}",
                plural(items.len() as u64, "item"),
                objects.capacity
            ));
        }
        _ => return Err(format!("`{name}` must be a list, or bytes")),
    };
    let mut reader = TreeReader {
        values: Vec::with_capacity(items.len() * objects.leaves.len()),
        faults: Vec::new(),
    };
    items.iter().for_each(|item| reader.read(&objects.item, Some(item)));
    *sample = Sample::Values(reader.values);
    // An object that is not compared need only say so.
    let (view, identity) = (objects.view(sample), objects.identity());
    let matters = |&&(part, _): &&(usize, Fault)| {
        let (slot, leaf) = (part / objects.leaves.len(), part % objects.leaves.len());
        let is_compared = view.is_live(slot) && view.unported_kind(slot).is_none();
        let says_nothing =
            || (0..objects.leaves.len()).all(|leaf| view.value(slot, leaf) == Value::Absent);
        (is_compared && (!objects.ignored[part] || identity.contains(&leaf)))
            || (!objects.may_be_short && !objects.ignored[part] && says_nothing())
    };
    let Some((part, fault)) = reader.faults.iter().find(matters) else { return Ok(()) };
    let path = objects.path(*part);
    Err(match fault {
        Fault::Missing => {
            format!("`{name}{path}` is missing; give it, or leave it out with `ignore`")
        }
        Fault::NotANumber => format!("`{name}{path}` must be a number"),
        Fault::NotAList(count) => {
            format!("the array that holds `{name}{path}` must be a list of {count}")
        }
        Fault::NotAnObject => {
            format!("the struct that holds `{name}{path}` must be an object of its members")
        }
    })
}

#[derive(Clone, Copy)]
enum Fault {
    Missing,
    NotANumber,
    NotAList(u32),
    NotAnObject,
}

/// Reads numbers in the order of a type's leaves. One that is not there is absent, with a fault.
struct TreeReader {
    values: Vec<Value>,
    faults: Vec<(usize, Fault)>,
}

impl TreeReader {
    fn read(&mut self, ty: &Type, json: Option<&Json>) {
        let fault = match (ty.form(), json) {
            (_, None) => Fault::Missing,
            (_, Some(Json::Null)) => {
                return self.values.resize(self.values.len() + ty.numbers(), Value::Absent);
            }
            (Form::Number(_), Some(json)) => match Value::from_json(json) {
                Some(value) => return self.values.push(value),
                None => Fault::NotANumber,
            },
            (Form::Array { count, item }, Some(Json::Array(items)))
                if items.len() == *count as usize =>
            {
                return items.iter().for_each(|json| self.read(item, Some(json)));
            }
            (Form::Array { count, .. }, _) => Fault::NotAList(*count),
            (Form::Struct(members), Some(Json::Object(entries))) => {
                return members
                    .iter()
                    .for_each(|member| self.read(&member.ty, entries.get(&member.name)));
            }
            (Form::Struct(members), Some(Json::Array(items))) if items.len() == members.len() => {
                return members
                    .iter()
                    .zip(items)
                    .for_each(|(member, json)| self.read(&member.ty, Some(json)));
            }
            (Form::Struct(_), _) => Fault::NotAnObject,
        };
        let parts = self.values.len()..self.values.len() + ty.numbers();
        self.values.resize(parts.end, Value::Absent);
        self.faults.extend(parts.map(|part| (part, fault)));
    }
}

/// A sample as the pipe protocol has it.
pub fn to_data<'a>(shape: &Shape, sample: &'a Sample) -> Data<'a> {
    match (shape, sample) {
        (_, Sample::Number(value)) => Data::Number(*value),
        (Shape::Objects(objects), _) => Data::Tree(Cow::Owned(objects.view(sample).to_json())),
        (_, Sample::Bytes(bytes)) => Data::bytes(bytes),
        (_, Sample::Picture(Screen::Pixels(picture))) => Data::picture(picture),
        (_, Sample::Picture(Screen::Digest(_)) | Sample::Values(_)) => Data::Number(Value::Absent),
    }
}

/// Whether a sample of one shape can be read by the other. Two builds may lay a struct out differently.
pub(crate) fn is_laid_out_alike(ours: &Shape, theirs: &Shape) -> bool {
    match (ours, theirs) {
        (Shape::Objects(ours), Shape::Objects(theirs)) => {
            let layout = |objects: &Objects| serde_json::json!([objects.item, objects.capacity]);
            layout(ours) == layout(theirs)
        }
        (Shape::Block(ours), Shape::Block(theirs)) => ours.length == theirs.length,
        _ => std::mem::discriminant(ours) == std::mem::discriminant(theirs),
    }
}
