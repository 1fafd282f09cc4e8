//! `[functions]`: where each function's inputs and outputs lie, and cases to try it on.

use sameframe_oracle::Result;
use sameframe_types::Accepted;
use serde_json::{Map, Value as Json, json};

use super::{StubSpec, TypeSpec};
use crate::document::{Content, Located, Node, Place};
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
}

/// A table of `args` and `stubs`.
pub type CaseSpec = Located<Literal>;

/// JSON whose numbers may be symbols.
#[derive(Clone, Debug)]
pub enum Literal {
    Float(f64),
    Number(Formula),
    List(Vec<Literal>),
    Table(Vec<(String, Literal)>),
}

impl FunctionSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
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
        let case = |case: &Node| {
            let value = Literal::read(case.expect_keys(&["args", "stubs"])?)?;
            Ok(Located { value, place: case.place() })
        };
        Ok(Self {
            name: node.key.clone(),
            at: node.optional("at", Formula::read)?.unwrap_or_else(|| Formula::key_of(node)),
            items,
            stubs: node.each_entry("stubs", StubSpec::read)?,
            budget: node.optional("budget", |budget| budget.integer(1..=1 << 36))?,
            cases: node.each("cases", case)?,
            accepted: Vec::new(),
        })
    }

    /// An undeclared function, which takes 32-bit integers by the C convention or in the registers
    /// named, and returns one.
    pub fn plain(name: &str, address: u32, registers: &[Option<&str>]) -> Self {
        let place = Place::whole("the command line");
        let item = |name: String, register: Option<&str>, is_result: bool| ItemSpec {
            name,
            ty: TypeSpec::primitive("i32", place.clone()),
            is_result,
            is_input: !is_result,
            is_output: is_result,
            register: register.map(|name| Located { value: name.into(), place: place.clone() }),
            stack: None,
            at: None,
            address: None,
            value: None,
        };
        let arguments = registers
            .iter()
            .enumerate()
            .map(|(index, &register)| item(format!("arg{index}"), register, false));
        Self {
            name: name.into(),
            items: arguments.chain([item("ret".into(), None, true)]).collect(),
            at: Formula::address(address, place.clone()),
            stubs: Vec::new(),
            budget: None,
            cases: Vec::new(),
            accepted: Vec::new(),
        }
    }
}

impl ItemSpec {
    fn read(node: &Node, index: usize, is_result: bool) -> Result<Self> {
        let keys = ["name", "register", "stack", "at", "address", "direction", "value"];
        let ty = TypeSpec::read(node, &keys)?;
        if ty.is_pointer && node.get("at").is_some() {
            return Err(
                node.error(r#"for what a global points at, write at = "[pointer]" and no `*`"#)
            );
        }
        if ty.is_pointer && is_result {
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
            Self::List(items) => {
                items.iter().map(|item| item.to_json(scope)).collect::<Result<_>>()?
            }
            Self::Table(entries) => {
                entries.iter().map(entry).collect::<Result<Map<_, _>>>()?.into()
            }
        })
    }
}
