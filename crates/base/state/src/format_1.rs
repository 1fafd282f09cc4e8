//! The reader of format 1, which is postcard: values in order, with no names.
//!
//! Each console describes what it saved then as a [`Shape`], which gives the values their names.
//! Shapes are frozen. They name no live type, and so the live types are free to change.

use ciborium::Value;
use serde::Deserialize;

/// A type as it was saved. [`shape!`](crate::shape) writes one.
#[derive(Debug)]
pub enum Shape {
    Bool,
    U8,
    I8,
    /// Any wider integer, which postcard writes alike.
    Unsigned,
    Signed,
    /// A list of bytes, read as a byte string.
    Bytes,
    /// A list of `u16`, read as a little-endian byte string.
    Halfwords,
    Option(&'static Shape),
    List(&'static Shape),
    Array(&'static Shape, usize),
    Tuple(&'static [Shape]),
    Map(&'static Shape, &'static Shape),
    Struct(&'static [(&'static str, Shape)]),
    /// The variants in order, each with what it holds, if anything.
    Enum(&'static [(&'static str, &'static [Shape])]),
}

/// Writes a [`Shape`] much as Rust writes a type: `{ a: u8, b: [i16; 2] }`, `(u8, u32)`, `[u32]`
/// for a list, `(option u8)`, `(map u32 u8)`, `(enum Off, On = u8)`, or another shape's name.
#[macro_export]
macro_rules! shape {
    (bool) => { $crate::format_1::Shape::Bool };
    (u8) => { $crate::format_1::Shape::U8 };
    (i8) => { $crate::format_1::Shape::I8 };
    (u16) => { $crate::format_1::Shape::Unsigned };
    (u32) => { $crate::format_1::Shape::Unsigned };
    (u64) => { $crate::format_1::Shape::Unsigned };
    (i16) => { $crate::format_1::Shape::Signed };
    (i32) => { $crate::format_1::Shape::Signed };
    (bytes) => { $crate::format_1::Shape::Bytes };
    (halfwords) => { $crate::format_1::Shape::Halfwords };
    ($name:ident) => { $name };
    ([$item:tt]) => { $crate::format_1::Shape::List(&$crate::shape!($item)) };
    ([$item:tt; $count:literal]) => {
        $crate::format_1::Shape::Array(&$crate::shape!($item), $count)
    };
    ((option $item:tt)) => { $crate::format_1::Shape::Option(&$crate::shape!($item)) };
    ((map $key:tt $item:tt)) => {
        $crate::format_1::Shape::Map(&$crate::shape!($key), &$crate::shape!($item))
    };
    ((enum $($name:ident $(= $item:tt)?),+ $(,)?)) => {
        $crate::format_1::Shape::Enum(&[$((stringify!($name), &[$($crate::shape!($item))?])),+])
    };
    (($($item:tt),+)) => { $crate::format_1::Shape::Tuple(&[$($crate::shape!($item)),+]) };
    ({ $($name:ident: $item:tt),+ $(,)? }) => {
        $crate::format_1::Shape::Struct(&[$((stringify!($name), $crate::shape!($item))),+])
    };
}

pub const RAM_DELTA: Shape = shape!([(u32, bytes)]);
pub const CALL_STACK: Shape = shape!({
    frames: [{
        site: u32, entry: u32, return_to: u32, stack_pointer: u32, kind: (enum Call, Exception),
    }],
});

impl Shape {
    /// `None` unless the bytes are exactly one value of this shape.
    pub(crate) fn read_whole(&self, mut bytes: &[u8]) -> Option<Value> {
        self.read(&mut bytes).filter(|_| bytes.is_empty())
    }

    /// Every shape takes at least a byte, so a false length soon runs out of input.
    fn read(&self, input: &mut &[u8]) -> Option<Value> {
        Some(match *self {
            Shape::Bool => take::<bool>(input)?.into(),
            Shape::U8 => take::<u8>(input)?.into(),
            Shape::I8 => take::<i8>(input)?.into(),
            Shape::Unsigned => take::<u64>(input)?.into(),
            Shape::Signed => take::<i64>(input)?.into(),
            Shape::Bytes => take::<&[u8]>(input)?.into(),
            Shape::Halfwords => Value::Bytes(
                take::<Vec<u16>>(input)?.into_iter().flat_map(u16::to_le_bytes).collect(),
            ),
            Shape::Option(item) => match take(input)? {
                true => item.read(input)?,
                false => Value::Null,
            },
            Shape::List(item) => Shape::Array(item, take(input)?).read(input)?,
            Shape::Array(item, count) => {
                Value::Array((0..count).map(|_| item.read(input)).collect::<Option<_>>()?)
            }
            Shape::Tuple(items) => {
                Value::Array(items.iter().map(|item| item.read(input)).collect::<Option<_>>()?)
            }
            Shape::Map(key, item) => {
                let count: usize = take(input)?;
                let entries = (0..count).map(|_| Some((key.read(input)?, item.read(input)?)));
                Value::Map(entries.collect::<Option<_>>()?)
            }
            Shape::Struct(fields) => {
                let fields =
                    fields.iter().map(|(name, item)| Some(((*name).into(), item.read(input)?)));
                Value::Map(fields.collect::<Option<_>>()?)
            }
            Shape::Enum(variants) => match *variants.get(take::<usize>(input)?)? {
                (name, []) => name.into(),
                (name, [item, ..]) => Value::Map(vec![(name.into(), item.read(input)?)]),
            },
        })
    }
}

fn take<'a, T: Deserialize<'a>>(input: &mut &'a [u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(input).ok()?;
    *input = rest;
    Some(value)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Serialize;

    use super::*;

    #[derive(Serialize)]
    enum Motion {
        Stopped,
        Playing(i8),
        Seeking { to: i32 },
    }

    const MOTION: Shape = shape!((enum Stopped, Playing = i8, Seeking = { to: i32 }));
    const SAMPLE: Shape = shape!(([MOTION], [(option u64); 2], (map u32 bool), u8, i16));

    /// The two libraries give the expected values: postcard's bytes must become ciborium's tree.
    #[test]
    fn postcard_is_read_as_the_tree_that_its_types_would_have_made() {
        let motions = vec![Motion::Stopped, Motion::Playing(-3), Motion::Seeking { to: i32::MIN }];
        let sample =
            (motions, [None, Some(u64::MAX)], BTreeMap::from([(300u32, true)]), 200u8, -2i16);
        let bytes = postcard::to_stdvec(&sample).unwrap();
        assert_eq!(SAMPLE.read_whole(&bytes), Some(Value::serialized(&sample).unwrap()));
        assert_eq!(SAMPLE.read_whole(&bytes[..bytes.len() - 1]), None);
        assert_eq!(SAMPLE.read_whole(&[&bytes[..], &[0]].concat()), None);
    }

    #[test]
    fn a_false_length_is_refused_without_making_room_for_it() {
        let length = postcard::to_stdvec(&(u64::MAX >> 1)).unwrap();
        for shape in [shape!([u8]), shape!(bytes), shape!(halfwords), shape!((map u8 u8))] {
            assert_eq!(shape.read_whole(&length), None, "{shape:?}");
        }
    }
}
