//! A port's fields and events, as its answers to steps leave them.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::ops::Range;

use sameframe_types::Value;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Data;
use crate::bulk::Change;
use crate::pattern::Pattern;

/// The answer to a step. Plain numbers are read without allocating.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StepAnswer<'a> {
    #[serde(borrow, deserialize_with = "entries")]
    fields: Vec<(Name<'a>, Json)>,
    #[serde(borrow, deserialize_with = "entries")]
    bulk: Vec<(Name<'a>, Change)>,
    pub events: Json,
    pub error: Json,
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

fn entries<'a, D: Deserializer<'a>, T: Deserialize<'a>>(
    deserializer: D,
) -> Result<Vec<(Name<'a>, T)>, D::Error> {
    struct Entries<T>(PhantomData<T>);

    impl<'a, T: Deserialize<'a>> Visitor<'a> for Entries<T> {
        type Value = Vec<(Name<'a>, T)>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object of fields by name")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    deserializer.deserialize_any(Entries(PhantomData))
}

#[derive(Default)]
struct Field {
    name: String,
    /// As the last answer's "fields" had it.
    plain: Option<Data<'static>>,
    /// As it was last given in bulk, by the answer with the number `bulk_answer`.
    bulk: Option<Data<'static>>,
    bulk_answer: u64,
    /// The runs of that answer, and whether they are all that differs from the answer before.
    changed: Vec<Range<usize>>,
    is_continuous: bool,
}

#[derive(Default)]
pub(crate) struct Fields {
    fields: Vec<Field>,
    indices: HashMap<String, usize>,
    /// Names mostly come in order, so the one after the last is tried before hashing.
    next: Cell<usize>,
    answers: u64,
    /// Of the last answer that had nothing but whole numbers, and room for what it reads.
    pattern: Pattern,
    values: Vec<(usize, Value)>,
}

impl Fields {
    pub fn new(names: &[String]) -> Self {
        Self {
            fields: names
                .iter()
                .map(|name| Field { name: name.clone(), ..Field::default() })
                .collect(),
            indices: names.iter().cloned().zip(0..).collect(),
            ..Self::default()
        }
    }

    fn index(&self, name: &str) -> Option<usize> {
        let next = self.next.get();
        let is_next = self.fields.get(next).is_some_and(|field| field.name == name);
        let index = if is_next { next } else { *self.indices.get(name)? };
        self.next.set(if index + 1 < self.fields.len() { index + 1 } else { 0 });
        Some(index)
    }

    pub fn get(&self, name: &str) -> Option<Data<'_>> {
        let field = &self.fields[self.index(name)?];
        let data = if field.bulk_answer == self.answers { &field.bulk } else { &field.plain };
        data.as_ref().map(Data::borrowed)
    }

    pub fn changed_bytes(&self, name: &str) -> Option<&[Range<usize>]> {
        let field = &self.fields[self.index(name)?];
        let is_block = matches!(field.bulk, Some(Data::Bytes(_)));
        (is_block && field.is_continuous && field.bulk_answer == self.answers)
            .then_some(&field.changed)
    }

    /// Forgets the last answer: the next does not follow from it.
    pub fn clear(&mut self) {
        self.answers += 1;
        self.fields.iter_mut().for_each(|field| field.plain = None);
    }

    /// Keeps the answer's pattern, if it has nothing in it but fields that are whole numbers or null.
    pub fn learn_pattern(&mut self, line: &[u8], answer: &StepAnswer) {
        let has_events =
            answer.events.as_array().map_or(!answer.events.is_null(), |all| !all.is_empty());
        let is_plain = |(_, json): &(Name, Json)| json.is_i64() || json.is_null();
        if !has_events && answer.bulk.is_empty() && answer.fields.iter().all(is_plain) {
            let fields: Vec<_> =
                answer.fields.iter().map(|(name, _)| self.index(&name.0)).collect();
            self.pattern = Pattern::of(line, &fields).unwrap_or_default();
        }
    }

    /// As [`Fields::update`], if the line fits the pattern.
    pub fn update_by_pattern(&mut self, line: &[u8], raw: &[u8]) -> Option<u64> {
        self.pattern.read(line, &mut self.values).then(|| self.clear())?;
        let mut digest = xxh3_64(raw);
        for &(index, value) in &self.values {
            digest ^= match value {
                Value::Integer(number) => hash_number(number as i64 as f64, index as u64),
                _ => hash(&Json::Null, index as u64),
            };
            self.fields[index].plain = Some(Data::Number(value));
        }
        Some(digest)
    }

    /// Takes in an answer, and gives a hash of its fields that does not depend on their order.
    pub fn update(&mut self, answer: StepAnswer, raw: &[u8]) -> Result<u64, String> {
        self.clear();
        let about = |name: &str, cause| format!("the field `{name}` cannot be read: {cause}");
        let mut digest = xxh3_64(raw);
        for (Name(name), json) in answer.fields {
            let Some(index) = self.index(&name) else { continue };
            digest ^= hash(&json, index as u64);
            self.fields[index].plain = Some(Data::from_json(json).map_err(|e| about(&name, e))?);
        }
        for (Name(name), change) in answer.bulk {
            let Some(index) = self.index(&name) else { continue };
            for (item, json) in &change.items {
                digest ^= hash(json, (index as u64) << 32 | *item as u64);
            }
            let field = &mut self.fields[index];
            field.is_continuous = field.bulk.is_some() && field.bulk_answer + 1 == self.answers;
            field.bulk_answer = self.answers;
            field.changed.clear();
            change.apply(raw, &mut field.bulk, &mut field.changed).map_err(|e| about(&name, e))?;
        }
        Ok(digest)
    }
}

fn hash(json: &Json, seed: u64) -> u64 {
    let of = |bytes: &[u8]| xxh3_64_with_seed(bytes, seed);
    match json {
        Json::Null => of(&[]),
        Json::Bool(flag) => of(&[u8::from(*flag)]),
        Json::Number(number) => hash_number(number.as_f64().unwrap_or_default(), seed),
        Json::String(text) => of(text.as_bytes()),
        Json::Array(items) => items.iter().fold(seed, |sum, item| hash(item, sum)),
        Json::Object(members) => {
            members.iter().fold(seed, |sum, (name, member)| sum ^ hash(member, of(name.as_bytes())))
        }
    }
}

#[inline]
fn hash_number(number: f64, seed: u64) -> u64 {
    xxh3_64_with_seed(&number.to_le_bytes(), seed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pattern_gives_the_values_and_the_hash_that_json_does() {
        let names = ["x", "y", "missing"].map(String::from);
        let [mut fast, mut plain] = [(); 2].map(|()| Fields::new(&names));
        let first = br#"{"fields":{"y":1,"other":2,"x":3}}"#;
        fast.learn_pattern(first, &serde_json::from_slice(first).unwrap());
        let line = br#"{"fields":{"y":null,"other":5,"x":-9007199254740993}}"#;
        let digest = plain.update(serde_json::from_slice(line).unwrap(), b"raw").unwrap();
        assert_eq!(fast.update_by_pattern(line, b"raw"), Some(digest));
        names.iter().for_each(|name| assert_eq!(fast.get(name), plain.get(name)));

        let noisy = br#"{"fields":{"x":1},"events":[{"name":"jump"}]}"#;
        fast.learn_pattern(noisy, &serde_json::from_slice(noisy).unwrap());
        assert_eq!(fast.update_by_pattern(noisy, b""), None);
    }
}
