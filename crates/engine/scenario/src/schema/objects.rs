//! A field of typed objects in slots: which are live, what each is called, and how they are paired.
//!
//! A lone struct is one object in one slot. Part `slot * leaves + leaf` is one number of one object.

use sameframe_oracle::Result;
use sameframe_types::{Form, Leaf, Primitive, Type, Value};
use serde_json::Value as Json;

use super::Sample;
use crate::expression::{Formula, MemberRule, Scope};
use crate::spec::{FieldSpec, TypedSpec};

#[derive(Clone, Debug)]
pub struct Objects {
    pub item: Type,
    pub leaves: Vec<Leaf>,
    pub capacity: usize,
    /// False for a lone struct, whose parts have no index.
    pub is_list: bool,
    /// Whether a side may give fewer objects than there are slots.
    pub may_be_short: bool,
    /// For each part, whether it is left out.
    pub ignored: Vec<bool>,
    is_big_endian: bool,
    live: Option<MemberRule>,
    label: Option<MemberRule>,
    key: Vec<MemberRule>,
    ported: Option<Vec<i64>>,
    unported: Vec<i64>,
}

impl Objects {
    pub(super) fn new(
        field: &FieldSpec,
        spec: &TypedSpec,
        ty: &Type,
        is_big_endian: bool,
        scope: &Scope,
    ) -> Result<Self> {
        let (item, capacity, is_list) = match ty.form() {
            Form::Array { count, item } => (Type::clone(item), *count as usize, true),
            _ => (ty.clone(), 1, false),
        };
        let leaves = item.leaves();
        check_fit(field, &item, &leaves)?;
        if spec.label.is_none() && (spec.ported.is_some() || !spec.unported.is_empty()) {
            return Err(field
                .place
                .error(r#"`ported` and `unported` list values of `label`; add label = "it.…""#));
        }
        let rule = |formula: &Formula| MemberRule::bind(formula, &item, scope);
        let label = spec.label.as_ref().map(rule).transpose()?;
        let kind = |formula: &Formula| match (&label, &formula.names()[..]) {
            (Some(MemberRule::Member(leaf)), [name])
                if let Some((value, _)) =
                    leaves[*leaf].number.names.iter().find(|(_, own)| own == name) =>
            {
                Ok(*value as i64)
            }
            _ => scope.constant(formula),
        };
        let kinds = |formulas: &Vec<Formula>| formulas.iter().map(kind).collect::<Result<Vec<_>>>();
        Ok(Self {
            capacity,
            is_list,
            may_be_short: spec.live.is_some()
                || spec.next.is_some()
                || spec.count.is_some()
                || !spec.key.is_empty(),
            ignored: vec![false; capacity * leaves.len()],
            is_big_endian,
            live: spec.live.as_ref().map(rule).transpose()?,
            key: spec.key.iter().map(rule).collect::<Result<_>>()?,
            ported: spec.ported.as_ref().map(kinds).transpose()?,
            unported: kinds(&spec.unported)?,
            label,
            leaves,
            item,
        })
    }

    pub fn path(&self, part: usize) -> String {
        let (slot, member) =
            (part / self.leaves.len(), self.item.path_of(part % self.leaves.len()));
        if self.is_list { format!("[{slot}]{member}") } else { member }
    }

    /// Whether objects are paired by their `key`, and not by their slots.
    pub fn has_key(&self) -> bool {
        !self.key.is_empty()
    }

    /// The numbers that say whether an object exists and which it is.
    pub fn identity(&self) -> Vec<usize> {
        self.live.iter().chain(&self.key).chain(&self.label).flat_map(MemberRule::members).collect()
    }

    pub fn view<'a>(&'a self, sample: &'a Sample) -> ObjectsView<'a> {
        ObjectsView { objects: self, sample }
    }

    /// A value of `label`, by its name if it has one.
    pub fn show_label(&self, label: i64) -> String {
        match self.label {
            Some(MemberRule::Member(leaf)) => {
                let name = self.item.path_of(leaf);
                format!(
                    "{} {}",
                    name.trim_start_matches('.'),
                    self.leaves[leaf].number.show(label.into())
                )
            }
            _ => format!("label {label}"),
        }
    }
}

fn check_fit(field: &FieldSpec, item: &Type, leaves: &[Leaf]) -> Result<()> {
    let end = |leaf: &Leaf| u64::from(leaf.offset) + leaf.number.primitive.width() as u64;
    match leaves.iter().position(|leaf| end(leaf) > item.size().into()) {
        Some(leaf) => Err(field.place.error(format_args!(
            "the type of `{}` does not fit: `it{}` ends at byte {}, and the stride is {}",
            field.name,
            item.path_of(leaf),
            end(&leaves[leaf]),
            item.size()
        ))),
        None if leaves.is_empty() => {
            Err(field.place.error(format_args!("the type of `{}` holds no numbers", field.name)))
        }
        None => Ok(()),
    }
}

/// One side's objects on one tick.
#[derive(Clone, Copy)]
pub struct ObjectsView<'a> {
    objects: &'a Objects,
    sample: &'a Sample,
}

impl<'a> ObjectsView<'a> {
    /// How many slots the side gave.
    pub fn slots(self) -> usize {
        match self.sample {
            Sample::Bytes(bytes) => bytes.len() / self.objects.item.size() as usize,
            Sample::Values(values) => values.len() / self.objects.leaves.len(),
            Sample::Number(_) | Sample::Picture(_) => 0,
        }
    }

    /// An object's bytes, if the side gave bytes.
    pub fn bytes(self, slot: usize) -> Option<&'a [u8]> {
        let (Sample::Bytes(bytes), size) = (self.sample, self.objects.item.size() as usize) else {
            return None;
        };
        bytes.get(slot * size..(slot + 1) * size)
    }

    pub fn value(self, slot: usize, leaf: usize) -> Value {
        let Leaf { offset, number } = &self.objects.leaves[leaf];
        match self.sample {
            Sample::Values(values) => values.get(slot * self.objects.leaves.len() + leaf).copied(),
            _ => self.bytes(slot).map(|bytes| {
                number.value(
                    number.primitive.read(&bytes[*offset as usize..], self.objects.is_big_endian),
                )
            }),
        }
        .unwrap_or_default()
    }

    fn evaluate(self, slot: usize, rule: &MemberRule) -> Option<i64> {
        rule.evaluate(&|leaf| {
            let number = &self.objects.leaves[leaf].number;
            match number.masked(self.value(slot, leaf)) {
                Value::Integer(value) if number.primitive != Primitive::F32 => Some(value as i64),
                other => Some(Primitive::F32.bits(other)? as i64),
            }
        })
    }

    pub fn is_live(self, slot: usize) -> bool {
        let has_value = |leaf| !matches!(self.value(slot, leaf), Value::Absent);
        slot < self.slots()
            && (0..self.objects.leaves.len()).any(has_value)
            && (self.objects.live.as_ref())
                .is_none_or(|live| self.evaluate(slot, live).is_some_and(|holds| holds != 0))
    }

    pub fn label(self, slot: usize) -> Option<i64> {
        self.evaluate(slot, self.objects.label.as_ref()?)
    }

    /// The object's label, if the scenario says that the port lacks its kind.
    pub fn unported_kind(self, slot: usize) -> Option<i64> {
        let Objects { ported, unported, .. } = self.objects;
        let is_unported = |kind: &i64| {
            unported.contains(kind) || ported.as_ref().is_some_and(|ported| !ported.contains(kind))
        };
        self.label(slot).filter(is_unported)
    }

    pub fn key(self, slot: usize) -> Vec<Option<i64>> {
        self.objects.key.iter().map(|rule| self.evaluate(slot, rule)).collect()
    }

    /// As the pipe protocol has it. An object that is not live is null.
    pub fn to_json(self) -> Json {
        let object = |slot| match self.is_live(slot) {
            true => self.objects.item.to_json(&mut (0..).map(|leaf| self.value(slot, leaf))),
            false => Json::Null,
        };
        match self.sample {
            Sample::Number(_) => Json::Null,
            _ if self.objects.is_list => (0..self.slots()).map(object).collect(),
            _ => object(0),
        }
    }
}
