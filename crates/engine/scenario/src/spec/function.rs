//! `[functions]`: where each function's inputs and outputs lie, and cases to try it on.

use sameframe_oracle::Result;
use sameframe_types::{Accepted, Blob};
use serde_json::{Map, Value as Json, json};

use super::{Fields, StubSpec, TypeSpec};
use crate::document::{Content, Located, Node};
use crate::expression::{Formula, Scope};

#[derive(Clone, Debug)]
pub struct FunctionSpec {
    pub name: String,
    pub at: Formula,
    /// The arguments, and then the result if it has one.
    pub items: Vec<ItemSpec>,
    pub stubs: Vec<StubSpec>,
    /// In cycles.
    pub budget: Option<u64>,
    pub cases: Vec<CaseSpec>,
    pub accepted: Vec<Accepted>,
}

/// An argument, a global or the result.
#[derive(Clone, Debug)]
pub struct ItemSpec {
    pub name: String,
    pub ty: TypeSpec,
    pub is_result: bool,
    pub is_input: bool,
    pub is_output: bool,
    pub register: Option<Located<String>>,
    /// An offset into the stack arguments.
    pub stack: Option<u32>,
    /// It is a global, here.
    pub at: Option<Formula>,
    /// Where a call puts what a pointer points at.
    pub address: Option<Formula>,
    /// A number that is the same on every call, and that the port is not told.
    pub value: Option<Formula>,
    /// It is a string or a range of bytes, behind a pointer unless it is a global.
    pub extent: Option<Extent>,
}

/// Where a string or a range of bytes ends.
#[derive(Clone, Debug)]
pub enum Extent {
    /// At its terminator. This much room is made for one that the function writes.
    Text(u32),
    Bytes(u32),
    /// After as many bytes as the item with this name says.
    CountedBy(Located<String>),
}

impl Extent {
    pub const MAX_BYTES: u32 = 1 << 16;
    const TEXT_ROOM: u32 = 1024;

    fn read(node: &Node, ty: &TypeSpec) -> Result<Option<Self>> {
        let number = |length: &Node| length.integer(0..=Self::MAX_BYTES);
        let extent = match (ty.name.as_str(), node.get("length")) {
            ("string", length) => Self::Text(length.map_or(Ok(Self::TEXT_ROOM), number)?),
            ("bytes", Some(name)) if name.text().is_ok() => Self::CountedBy(name.located_text()?),
            ("bytes", Some(length)) => Self::Bytes(number(length)?),
            ("bytes", None) => {
                return Err(node.error("`bytes` needs a `length`: a number, or an argument's name"));
            }
            (_, Some(length)) => return Err(length.error("`length` is for `string` and `bytes`")),
            (_, None) => return Ok(None),
        };
        if !ty.counts.is_empty() || node.get("value").is_some() {
            return Err(
                node.error("a string or a range of bytes has no array and no fixed `value`")
            );
        }
        Ok(Some(extent))
    }
}

/// A table of `args` and `stubs`.
pub type CaseSpec = Located<Literal>;

/// JSON whose numbers may be symbols.
#[derive(Clone, Debug)]
pub enum Literal {
    Float(f64),
    Number(Formula),
    Blob(Blob),
    List(Vec<Literal>),
    Table(Vec<(String, Literal)>),
}

impl FunctionSpec {
    pub(super) fn read(node: &Node, fields: &Fields) -> Result<Self> {
        node.expect_keys(&["at", "args", "returns", "stubs", "budget", "cases"])?;
        let mut items: Vec<ItemSpec> = Vec::new();
        let arguments = node.list("args").iter().map(|argument| (argument, false));
        for (item, is_result) in arguments.chain(node.get("returns").map(|result| (result, true))) {
            let read = ItemSpec::read(item, items.len(), is_result)?;
            if items.iter().any(|known| known.name == read.name) {
                return Err(item.error(format_args!("two arguments are called `{}`", read.name)));
            }
            items.push(read);
        }
        let mut function = Self {
            name: node.key.clone(),
            at: node.optional("at", Formula::read)?.unwrap_or_else(|| Formula::key_of(node)),
            items,
            stubs: node.each_entry("stubs", |stub| StubSpec::read(stub, fields))?,
            budget: super::budget(node)?,
            cases: Vec::new(),
            accepted: Vec::new(),
        };
        function.cases =
            node.each("cases", |case| function.read_case(case.expect_keys(&["args", "stubs"])?))?;
        Ok(function)
    }

    /// Text is an expression, except where the argument is a string, or bytes in hex.
    pub(super) fn read_case(&self, case: &Node) -> Result<CaseSpec> {
        let mut inputs = self.items.iter().filter(|item| item.is_input);
        let argument = |node: &Node| match inputs.next().and_then(|item| item.extent.as_ref()) {
            Some(Extent::Text(_)) => Ok(Literal::Blob(Blob::text(node.text()?))),
            Some(_) if node.text()?.is_empty() => Ok(Literal::Blob(Blob::default())),
            Some(_) => Ok(Literal::Blob(Blob::raw(node.bytes()?))),
            None => Literal::read(node),
        };
        let mut table = vec![("args".into(), Literal::List(case.each("args", argument)?))];
        table.extend(case.optional("stubs", Literal::read)?.map(|stubs| ("stubs".into(), stubs)));
        Ok(Located { value: Literal::Table(table), place: case.place() })
    }

    /// An undeclared function. Each argument is a table of an item's keys, and so is the result.
    pub fn undeclared(name: &str, address: u32, arguments: &[Json], result: &Json) -> Result<Self> {
        let table = json!({"at": address, "args": arguments, "returns": result});
        Self::read(
            &Node::of_json(&format!("the call of `{name}`"), name, &table),
            &Fields::new(Vec::new()),
        )
    }
}

impl ItemSpec {
    fn read(node: &Node, index: usize, is_result: bool) -> Result<Self> {
        let keys = ["name", "register", "stack", "at", "address", "direction", "value", "length"];
        let ty = TypeSpec::read(node, &keys)?;
        let extent = Extent::read(node, &ty)?;
        if ty.is_pointer && node.get("at").is_some() {
            return Err(
                node.error(r#"for what a global points at, write at = "[pointer]" and no `*`"#)
            );
        }
        if ty.is_pointer && is_result && extent.is_none() {
            return Err(node.error("a result that is a pointer is a u32"));
        }
        let directions = [("in", (true, false)), ("out", (false, true)), ("inout", (true, true))];
        let direction = node.optional("direction", |direction| direction.choice(&directions))?;
        let (is_input, is_output) = direction.unwrap_or((!is_result, is_result));
        let value = node.optional("value", Formula::read)?;
        let default_name = if is_result { "ret".into() } else { format!("arg{index}") };
        Ok(Self {
            name: node.optional("name", Node::text)?.map_or(default_name, String::from),
            ty,
            is_result,
            is_input: is_input && value.is_none(),
            is_output,
            register: node.optional("register", Node::located_text)?,
            stack: node.optional("stack", |stack| stack.integer(0..=0x1_0000))?,
            at: node.optional("at", Formula::read)?,
            address: node.optional("address", Formula::read)?,
            value,
            extent,
        })
    }
}

impl Literal {
    fn read(node: &Node) -> Result<Self> {
        let entry = |entry: &Node| Ok((entry.key.clone(), Self::read(entry)?));
        Ok(match &node.content {
            Content::Float(value) => Self::Float(*value),
            Content::List(items) => {
                Self::List(items.iter().map(Self::read).collect::<Result<_>>()?)
            }
            Content::Table(entries) => {
                Self::Table(entries.iter().map(entry).collect::<Result<_>>()?)
            }
            Content::Text(_) | Content::Integer(_) | Content::Flag(_) => {
                Self::Number(Formula::read(node)?)
            }
        })
    }

    pub fn to_json(&self, scope: &Scope) -> Result<Json> {
        let entry = |(key, value): &(String, Self)| Ok((key.clone(), value.to_json(scope)?));
        Ok(match self {
            Self::Float(value) => json!(value),
            Self::Number(formula) => json!(scope.constant(formula)?),
            Self::Blob(blob) => blob.to_json(),
            Self::List(items) => {
                items.iter().map(|item| item.to_json(scope)).collect::<Result<_>>()?
            }
            Self::Table(entries) => {
                entries.iter().map(entry).collect::<Result<Map<_, _>>>()?.into()
            }
        })
    }
}
