//! Types in a signature: numbers, arrays and structs, laid out in memory and written as JSON.

use std::ops::RangeInclusive;
use std::sync::Arc;

use sameframe_machine::Console;
use sameframe_oracle::{Result, suggestion};
use sameframe_scenario::document::{Content, Node};
use sameframe_scenario::expression::Scope;
use sameframe_scenario::{Type, Value};
use serde_json::{Map, Value as Json, json};

const MAX_NESTING: usize = 16;
pub(crate) const MAX_NUMBERS: usize = 65_536;
pub(crate) const MAX_BYTES: u32 = 1 << 20;

/// The keys that say what a value is, and what generated calls may make of it.
pub(crate) const KEYS: [&str; 5] = ["type", "stride", "range", "values", "vary"];

/// The values that generated calls give a number.
#[derive(Clone, Debug, Default)]
pub(crate) enum Domain {
    #[default]
    Any,
    Range(RangeInclusive<i64>),
    Values(Arc<[i64]>),
    /// Whatever the case that it is derived from had.
    Kept,
}

/// One number inside a value.
#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    pub offset: u32,
    pub kind: Type,
    pub domain: Domain,
}

#[derive(Clone, Debug)]
enum Form {
    Number,
    Array(usize, Arc<Form>),
    Struct(Arc<[(String, Form)]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    form: Form,
    /// In the order in which JSON has them.
    pub leaves: Vec<Leaf>,
    pub size: u32,
    alignment: u32,
}

/// Reads types, with the scenario's `[structs]` at hand.
pub(crate) struct Types<'a> {
    pub structs: &'a [Node],
    pub scope: &'a Scope,
    pub console: Console,
}

impl Types<'_> {
    /// The shape of `"i16[3]"` or `{ type = "Vector", range = [-9, 9] }`. A leading `*` is ignored.
    pub fn shape(&self, node: &Node) -> Result<Shape> {
        self.nested(node, 0)
    }

    fn nested(&self, node: &Node, depth: usize) -> Result<Shape> {
        let text = type_text(node)?.trim_start_matches('*').trim();
        let mut parts = text.split('[');
        let name = parts.next().unwrap_or_default().trim();
        let mut shape =
            match (Type::named(name), self.structs.iter().find(|known| known.key == name)) {
                (Some(kind), _) => self.number(kind),
                (None, Some(_)) if depth == MAX_NESTING => {
                    return Err(node.error(format_args!(
                        "structs may nest {MAX_NESTING} deep; does `{name}` hold itself?"
                    )));
                }
                (None, Some(members)) => self.record(members, depth)?,
                (None, None) => {
                    let known = Type::NAMES
                        .map(|(name, _)| name)
                        .into_iter()
                        .chain(self.structs.iter().map(|s| s.key.as_str()));
                    return Err(node.error(format_args!(
                        "unknown type `{name}`; {}",
                        suggestion(name, known)
                    )));
                }
            };
        if let Some(stride) = node.optional("stride", |stride| stride.integer(1..=MAX_BYTES))? {
            shape.size = stride;
        }
        for part in parts.collect::<Vec<_>>().into_iter().rev() {
            let count = part
                .trim()
                .strip_suffix(']')
                .and_then(|count| self.scope.parse(count).ok()?.fixed());
            let count = count
                .filter(|&count| count > 0)
                .ok_or_else(|| node.error("write an array as `i16[9]`"))?;
            shape = shape.repeated(count as usize).ok_or_else(|| too_large(node))?;
        }
        if let Some(domain) = self.domain(node)? {
            shape
                .leaves
                .iter_mut()
                .filter(|leaf| matches!(leaf.domain, Domain::Any))
                .for_each(|leaf| leaf.domain = domain.clone());
        }
        Ok(shape)
    }

    fn number(&self, kind: Type) -> Shape {
        let size = kind.width() as u32;
        let alignment = if self.console == Console::MegaDrive { size.min(2) } else { size };
        Shape {
            form: Form::Number,
            leaves: vec![Leaf { offset: 0, kind, domain: Domain::Any }],
            size,
            alignment,
        }
    }

    /// Members with no `at` follow the one before, aligned as a C compiler would.
    fn record(&self, members: &Node, depth: usize) -> Result<Shape> {
        let (mut forms, mut leaves, mut next, mut size, mut alignment) =
            (Vec::new(), Vec::new(), 0u32, 0, 1);
        for member in members.entries()? {
            if member.is_table() {
                member.expect_keys(&[KEYS.as_slice(), &["at"]].concat())?;
            }
            if type_text(member)?.starts_with('*') {
                return Err(member.error("a member that is a pointer is a u32; declare what it points at as an argument with `at`"));
            }
            let shape = self.nested(member, depth + 1)?;
            let at = member.optional("at", |at| Ok(self.scope.fixed_address(at)?.0))?;
            let offset = at.unwrap_or(next.next_multiple_of(shape.alignment));
            next = offset
                .checked_add(shape.size)
                .filter(|&end| end <= MAX_BYTES)
                .ok_or_else(|| too_large(member))?;
            (size, alignment) = (next.max(size), alignment.max(shape.alignment));
            leaves.extend(
                shape.leaves.into_iter().map(|leaf| Leaf { offset: offset + leaf.offset, ..leaf }),
            );
            if leaves.len() > MAX_NUMBERS {
                return Err(too_large(member));
            }
            forms.push((member.key.clone(), shape.form));
        }
        if forms.is_empty() {
            return Err(members.error("a struct needs a member"));
        }
        Ok(Shape {
            form: Form::Struct(forms.into()),
            leaves,
            size: size.next_multiple_of(alignment),
            alignment,
        })
    }

    fn domain(&self, node: &Node) -> Result<Option<Domain>> {
        if node.optional("vary", Node::flag)? == Some(false) {
            return Ok(Some(Domain::Kept));
        }
        let value = |node: &Node| {
            self.scope
                .address(node)?
                .fixed()
                .ok_or_else(|| node.error("`values` must be numbers or symbols"))
        };
        match node.list("values") {
            [] => Ok(node.optional("range", Node::range)?.map(Domain::Range)),
            values => Ok(Some(Domain::Values(values.iter().map(value).collect::<Result<_>>()?))),
        }
    }
}

pub(crate) fn type_text(node: &Node) -> Result<&str> {
    Ok(if node.is_table() { node.require("type")?.text()? } else { node.text()? }.trim())
}

pub(crate) fn too_large(node: &Node) -> sameframe_oracle::Error {
    node.error(format_args!("a function's data may hold at most {MAX_NUMBERS} numbers in 1 MiB"))
}

impl Shape {
    fn repeated(self, count: usize) -> Option<Self> {
        let size =
            self.size.checked_mul(count.try_into().ok()?).filter(|&size| size <= MAX_BYTES)?;
        (self.leaves.len() * count <= MAX_NUMBERS).then_some(())?;
        let copy = |index: u32| {
            self.leaves
                .iter()
                .map(move |leaf| Leaf { offset: leaf.offset + index * self.size, ..leaf.clone() })
        };
        let leaves = (0..count as u32).flat_map(copy).collect();
        Some(Self {
            form: Form::Array(count, Arc::new(self.form)),
            leaves,
            size,
            alignment: self.alignment,
        })
    }

    /// Its type, if it is a single number.
    pub fn number(&self) -> Option<Type> {
        matches!(self.form, Form::Number).then(|| self.leaves[0].kind)
    }

    /// Takes its numbers from `values`.
    pub fn to_json(&self, values: &mut dyn Iterator<Item = Value>) -> Json {
        fn build(form: &Form, values: &mut dyn Iterator<Item = Value>) -> Json {
            match form {
                Form::Number => json!(values.next()),
                Form::Array(count, item) => (0..*count).map(|_| build(item, values)).collect(),
                Form::Struct(members) => members
                    .iter()
                    .map(|(name, form)| (name.clone(), build(form, values)))
                    .collect::<Map<_, _>>()
                    .into(),
            }
        }
        build(&self.form, values)
    }

    /// Adds the numbers of `json` to `values`. A struct may be a list, and members left out are 0.
    pub fn read_json(
        &self,
        json: &Json,
        name: &str,
        values: &mut Vec<Value>,
    ) -> Result<(), String> {
        let first = values.len();
        flatten(&self.form, json, name, values)?;
        for (value, leaf) in values[first..].iter_mut().zip(&self.leaves) {
            let bits = leaf
                .kind
                .bits(*value)
                .ok_or_else(|| format!("in `{name}`, {value} does not fit {}", leaf.kind.name()))?;
            *value = leaf.kind.value(bits);
        }
        Ok(())
    }
}

fn flatten(form: &Form, json: &Json, path: &str, values: &mut Vec<Value>) -> Result<(), String> {
    match (form, json) {
        (Form::Number, Json::Null) => values.push(0.into()),
        (Form::Number, _) => values.push(
            Value::from_json(json)
                .ok_or_else(|| format!("`{path}` must be a number, not {json}"))?,
        ),
        (Form::Array(count, item), _)
            if json.is_null() || json.as_array().is_some_and(|items| items.len() == *count) =>
        {
            (0..*count).try_for_each(|index| {
                flatten(item, &json[index], &format!("{path}[{index}]"), values)
            })?;
        }
        (Form::Array(count, _), _) => return Err(format!("`{path}` must be a list of {count}")),
        (Form::Struct(members), Json::Array(items)) if items.len() == members.len() => {
            members.iter().zip(items).try_for_each(|((name, form), item)| {
                flatten(form, item, &format!("{path}.{name}"), values)
            })?;
        }
        (Form::Struct(members), Json::Object(_) | Json::Null) => {
            let names = || members.iter().map(|(name, _)| name.as_str());
            if let Some(key) = json
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .find(|key| names().all(|name| name != *key))
            {
                return Err(format!(
                    "`{path}` has no member `{key}`; {}",
                    suggestion(key, names())
                ));
            }
            members.iter().try_for_each(|(name, form)| {
                flatten(form, &json[name], &format!("{path}.{name}"), values)
            })?;
        }
        (Form::Struct(_), _) => return Err(format!("`{path}` must be an object of its members")),
    }
    Ok(())
}

/// A scenario's value as JSON. Text is an expression.
pub(crate) fn node_json(node: &Node, scope: &Scope) -> Result<Json> {
    Ok(match &node.content {
        Content::Float(value) => json!(value),
        Content::List(items) => {
            items.iter().map(|item| node_json(item, scope)).collect::<Result<_>>()?
        }
        Content::Table(entries) => entries
            .iter()
            .map(|entry| Ok((entry.key.clone(), node_json(entry, scope)?)))
            .collect::<Result<Map<_, _>>>()?
            .into(),
        _ => json!(
            scope
                .address(node)?
                .fixed()
                .ok_or_else(|| node.error("a case's values are numbers and symbols"))?
        ),
    })
}
