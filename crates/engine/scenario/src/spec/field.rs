//! `[fields]`: what is compared on each tick.

use std::collections::HashMap;
use std::ops::Deref;

use sameframe_oracle::Result;
use sameframe_types::{Number, Primitive, suggestion};

use super::types::{NUMBER_KEYS, NumberKeys};
use crate::document::{Located, Node, Place};
use crate::expression::Formula;

#[derive(Clone, Debug)]
pub struct FieldSpec {
    pub name: String,
    pub number: Number,
    pub(crate) place: Place,
    /// `None` for a trace's column that no scenario describes.
    pub(crate) location: Option<Location>,
}

#[derive(Clone, Debug)]
pub enum Location {
    Memory(Formula),
    Register(Located<String>),
}

impl Location {
    /// Reads the keys `register` and `at`.
    pub(super) fn read(node: &Node) -> Result<Self> {
        match node.get("register") {
            Some(register) => register.located_text().map(Self::Register),
            None => Formula::read(node.require("at")?).map(Self::Memory),
        }
    }
}

impl FieldSpec {
    /// A field known only by name.
    pub(crate) fn of_column(name: &str, trace: Place) -> Self {
        Self { name: name.into(), number: Number::undeclared(), place: trace, location: None }
    }

    pub(super) fn read(node: &Node) -> Result<Self> {
        let name = &node.key;
        if !node.is_table() {
            return Err(node.error(format_args!(
                r#"write a field as {name} = {{ at = "0x…", type = "i16" }}"#
            )));
        }
        node.expect_keys(&[&["at", "type", "register"], NUMBER_KEYS].concat())?;
        if ["tick", "events"].iter().any(|taken| taken.eq_ignore_ascii_case(name)) {
            return Err(node.error(format_args!(
                "`{name}` is a column of every trace; give the field another name"
            )));
        }
        let mut number = Number::new(node.require("type")?.choice(&Primitive::NAMES)?);
        let keys = NumberKeys::read(node)?;
        keys.check(number.primitive)?;
        keys.apply(&mut number);
        Ok(Self {
            name: name.clone(),
            number,
            place: node.place(),
            location: Some(Location::read(node)?),
        })
    }
}

/// A scenario's fields in order, which can be found by name at once.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    list: Vec<FieldSpec>,
    by_name: HashMap<String, usize>,
    by_lower_case: HashMap<String, usize>,
}

impl Fields {
    pub(crate) fn new(list: Vec<FieldSpec>) -> Self {
        let index = |key: fn(&str) -> String| {
            list.iter().enumerate().rev().map(|(index, field)| (key(&field.name), index)).collect()
        };
        Self { by_name: index(str::to_owned), by_lower_case: index(str::to_ascii_lowercase), list }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The end of a message about a name that is no field's.
    pub(crate) fn suggestion(&self, name: &str) -> String {
        suggestion(name, self.list.iter().map(|field| field.name.as_str()))
    }

    /// The position of the field that `node` names, in any letter case.
    pub(super) fn named_by(&self, node: &Node) -> Result<usize> {
        let name = node.text()?;
        (self
            .position(name)
            .or_else(|| self.by_lower_case.get(&name.to_ascii_lowercase()).copied()))
        .ok_or_else(|| {
            node.error(format_args!("unknown field `{name}`; {}", self.suggestion(name)))
        })
    }
}

impl Deref for Fields {
    type Target = [FieldSpec];

    fn deref(&self) -> &[FieldSpec] {
        &self.list
    }
}
