//! Where a function's inputs and outputs lie, as a scenario's `[functions]` declares.

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Console};
use sameframe_oracle::{ArgumentSlot, Convention, Error, Result, suggestion};
use sameframe_port::{PortCall, PortReply};
use sameframe_scenario::document::{Content, Node};
use sameframe_scenario::expression::Expr;
use sameframe_scenario::stub::{Logged, Stub};
use sameframe_scenario::{Event, Session, Type, Value};
use serde_json::{Map, Value as Json};

use crate::shape::{self, Shape, Types, node_json, too_large, type_text};

const ITEM_KEYS: [&str; 7] = ["name", "register", "stack", "at", "address", "direction", "value"];

/// A word that a call passes or returns.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Register(RegisterId),
    /// Four bytes, this far into the stack arguments.
    StackWord(u32),
    /// A 64-bit number on a 32-bit console: the high word's register, then the low word's.
    Pair(RegisterId, RegisterId),
}

#[derive(Clone, Debug)]
pub(crate) enum Home {
    Slot(Slot),
    /// Laid out as it is, this far into the stack arguments.
    Stack(u32),
    /// Behind a pointer. A call puts it at the address given, or else on the stack.
    Pointer(Slot, Option<Expr>),
    Global(Expr),
}

/// An argument, a global or the result.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub name: String,
    pub shape: Shape,
    pub home: Home,
    pub is_input: bool,
    pub is_output: bool,
    /// A number that is the same on every call, and that the port is not told.
    pub fixed: Option<Expr>,
}

/// The inputs of one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Case {
    /// The numbers of all input items, in order.
    pub values: Vec<Value>,
    /// What each of the signature's stubs returns, call by call.
    pub stubs: Vec<Vec<u32>>,
}

/// What came of one call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effects {
    /// The numbers of all output items, in order.
    pub values: Vec<Value>,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub(crate) address: Address,
    pub(crate) residence: Expr,
    pub(crate) items: Vec<Item>,
    pub(crate) stack_bytes: u32,
    pub(crate) budget: Option<u64>,
    pub(crate) stubs: Vec<Stub>,
    pub(crate) events: Vec<Logged>,
    /// The cases that the scenario itself lists.
    pub(crate) cases: Vec<Case>,
}

/// Hands out argument slots as the console's C compilers do.
struct Allocator<'a> {
    session: &'a Session,
    convention: Convention,
    words: usize,
    floats: u8,
}

impl Allocator<'_> {
    fn register(&self, name: &str) -> RegisterId {
        self.session.original().isa().register_named(name).unwrap_or_default()
    }

    fn word(&mut self) -> Slot {
        self.words += 1;
        match self.convention.slot(self.words - 1) {
            ArgumentSlot::Register(id) => Slot::Register(id),
            ArgumentSlot::Stack(offset) => Slot::StackWord(offset),
        }
    }

    fn argument(&mut self, kind: Type) -> Home {
        let console = self.convention.0;
        if console == Console::PlayStation2 && kind == Type::F32 && self.floats < 8 {
            self.floats += 1;
            return Home::Slot(Slot::Register(self.register("f11") + self.floats));
        }
        if kind.width() < 8 {
            return Home::Slot(self.word());
        }
        self.words += usize::from(console == Console::PlayStation && self.words % 2 == 1);
        let first = self.word();
        self.words += usize::from(console != Console::PlayStation2);
        match first {
            Slot::Register(id) if console == Console::PlayStation => {
                Home::Slot(Slot::Pair(id + 1, id))
            }
            Slot::StackWord(offset) => Home::Stack(offset),
            slot => Home::Slot(slot),
        }
    }

    fn result(&self, kind: Type) -> Slot {
        let id = self.convention.result_register();
        match (self.convention.0, kind) {
            (Console::PlayStation2, Type::F32) => Slot::Register(self.register("f0")),
            (Console::MegaDrive, Type::I64 | Type::U64) => Slot::Pair(id, id + 1),
            (Console::PlayStation, Type::I64 | Type::U64) => Slot::Pair(id + 1, id),
            _ => Slot::Register(id),
        }
    }
}

impl Signature {
    /// The names of the functions that a scenario declares.
    pub fn names(session: &Session) -> Result<Vec<String>> {
        Ok(session
            .scenario()
            .document()
            .table("functions")?
            .iter()
            .map(|node| node.key.clone())
            .collect())
    }

    /// The declared function of this name.
    pub fn named(session: &Session, name: &str) -> Result<Self> {
        let functions = session.scenario().document().table("functions")?;
        let node = functions.iter().find(|node| node.key == name).ok_or_else(|| {
            let hint = suggestion(name, functions.iter().map(|node| node.key.as_str()));
            Error::bad_input(format!(
                "{} declares no [functions.{name}]; {hint}",
                session.scenario().name()
            ))
        })?;
        Self::read(node, session)
    }

    /// An undeclared function at `at`, which takes 32-bit integers by the C convention or in the
    /// registers named, and returns one.
    pub fn plain(session: &Session, at: &str, registers: &[Option<&str>]) -> Result<Self> {
        let quoted = |text: &str| Json::from(text).to_string();
        let argument = |register: &Option<&str>| match register {
            Some(register) => format!("{{ type = \"i32\", register = {} }}", quoted(register)),
            None => quoted("i32"),
        };
        let args: Vec<_> = registers.iter().map(argument).collect();
        let text = format!(
            "{} = {{ at = {}, returns = \"i32\", args = [{}] }}",
            quoted(at),
            session.address(at)?,
            args.join(", ")
        );
        Self::read(&Node::parse("the command line".as_ref(), &text)?.entries()?[0], session)
    }

    fn read(node: &Node, session: &Session) -> Result<Self> {
        node.expect_keys(&["at", "args", "returns", "stubs", "budget", "cases"])?;
        let (scope, console) = (session.scope(), session.oracle().console());
        let mut own_name = node.clone();
        own_name.content = Content::Text(format!("`{}`", node.key));
        let (address, residence) = scope.fixed_address(node.get("at").unwrap_or(&own_name))?;
        let types =
            Types { structs: session.scenario().document().table("structs")?, scope, console };
        let mut slots = Allocator { session, convention: Convention(console), words: 0, floats: 0 };

        let mut items: Vec<Item> = Vec::new();
        let arguments = node.list("args").iter().map(|argument| (argument, false));
        for (index, (item, is_result)) in
            arguments.chain(node.get("returns").map(|result| (result, true))).enumerate()
        {
            let default_name = if is_result { "ret".into() } else { format!("arg{index}") };
            let read = read_item(item, default_name, is_result, &types, &mut slots)?;
            if items.iter().any(|known| known.name == read.name) {
                return Err(item.error(format_args!("two arguments are called `{}`", read.name)));
            }
            items.push(read);
            if items.iter().map(|item| item.shape.leaves.len()).sum::<usize>() > shape::MAX_NUMBERS
            {
                return Err(too_large(item));
            }
        }
        let stack_end = |item: &Item| match item.home {
            Home::Slot(Slot::StackWord(offset)) | Home::Pointer(Slot::StackWord(offset), _) => {
                offset + 4
            }
            Home::Stack(offset) => offset + item.shape.size,
            _ => 0,
        };
        let mut stubs = node
            .table("stubs")?
            .iter()
            .map(|stub| Stub::read(stub, scope))
            .collect::<Result<Vec<_>>>()?;
        let shared: Vec<_> = session
            .stubs()
            .iter()
            .filter(|shared| stubs.iter().all(|own| own.call.name != shared.call.name))
            .collect();
        stubs.extend(shared.into_iter().cloned());
        let mut signature = Self {
            name: node.key.clone(),
            address: sameframe_oracle::Tooling::machine(session.oracle()).canonical(address),
            residence,
            stack_bytes: items
                .iter()
                .map(stack_end)
                .fold(slots.convention.home_bytes() as u32, u32::max),
            items,
            budget: node.optional("budget", |budget| budget.integer(1..=1 << 36))?,
            events: session
                .logged_events()
                .iter()
                .filter(|e| stubs.iter().all(|stub| stub.call.name != e.name))
                .cloned()
                .collect(),
            stubs,
            cases: Vec::new(),
        };
        for case in node.list("cases") {
            let mut json = node_json(case.expect_keys(&["args", "stubs"])?, scope)?;
            json["fn"] = signature.name.clone().into();
            let read = PortCall::from_json(&json).and_then(|call| signature.case(&call));
            signature.cases.push(read.map_err(|cause| case.error(cause))?);
        }
        Ok(signature)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_input)
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_output)
    }

    /// The names of the calls that it logs.
    pub(crate) fn event_names(&self) -> impl Iterator<Item = &str> {
        self.stubs.iter().map(|stub| &stub.call).chain(&self.events).map(|call| call.name.as_str())
    }

    pub(crate) fn case(&self, call: &PortCall) -> Result<Case, String> {
        let names: Vec<_> = self.inputs().map(|item| item.name.as_str()).collect();
        if call.args.len() != names.len() {
            return Err(format!(
                "`{}` takes {} arguments ({}), not {}",
                self.name,
                names.len(),
                names.join(", "),
                call.args.len()
            ));
        }
        let mut case = Case {
            values: Vec::new(),
            stubs: self.stubs.iter().map(|stub| stub.returns.clone()).collect(),
        };
        self.inputs().zip(&call.args).try_for_each(|(item, json)| {
            item.shape.read_json(json, &item.name, &mut case.values)
        })?;
        for (name, results) in &call.stubs {
            let names = || self.stubs.iter().map(|stub| stub.call.name.as_str());
            let index = names()
                .position(|known| known == name)
                .ok_or_else(|| format!("unknown stub `{name}`; {}", suggestion(name, names())))?;
            case.stubs[index] = results.iter().map(|&result| result as u32).collect();
        }
        Ok(case)
    }

    pub(crate) fn port_call(&self, case: &Case) -> PortCall {
        let mut values = case.values.iter().copied();
        let mut call = PortCall::new(
            &self.name,
            self.inputs().map(|item| item.shape.to_json(&mut values)).collect(),
        );
        let scripted =
            self.stubs.iter().zip(&case.stubs).filter(|(_, results)| !results.is_empty());
        call.stubs = scripted
            .map(|(stub, results)| {
                (stub.call.name.clone(), results.iter().map(|&r| (r as i32).into()).collect())
            })
            .collect();
        call
    }

    /// One output is the result itself; several make an object, by name.
    pub(crate) fn reply(&self, effects: &Effects) -> PortReply {
        let mut values = effects.values.iter().copied();
        let outputs: Map<_, _> = self
            .outputs()
            .map(|item| (item.name.clone(), item.shape.to_json(&mut values)))
            .collect();
        let result = if outputs.len() > 1 {
            outputs.into()
        } else {
            outputs.into_iter().next().map_or(Json::Null, |(_, only)| only)
        };
        PortReply::new(result).with_events(effects.events.clone())
    }
}

fn read_item(
    node: &Node,
    default_name: String,
    is_result: bool,
    types: &Types,
    slots: &mut Allocator,
) -> Result<Item> {
    if node.is_table() {
        node.expect_keys(&[shape::KEYS.as_slice(), &ITEM_KEYS].concat())?;
    }
    let (scope, shape) = (types.scope, types.shape(node)?);
    let register =
        node.optional("register", |register| scope.register(register))?.map(Slot::Register);
    let stack = node.optional("stack", |stack| stack.integer(0..=0x1_0000))?;
    let is_pointer = type_text(node)?.starts_with('*');
    let home = match (node.get("at"), register, stack, shape.number()) {
        (Some(_), ..) if is_pointer => return Err(node.error("for what a global points at, write at = \"[pointer]\" and no `*`")),
        (Some(at), ..) => Home::Global(scope.address(at)?),
        _ if is_pointer && is_result => return Err(node.error("a result that is a pointer is a u32")),
        _ if is_pointer => {
            let slot = register.or(stack.map(Slot::StackWord)).unwrap_or_else(|| slots.word());
            Home::Pointer(slot, node.optional("address", |address| scope.address(address))?)
        }
        (_, _, Some(offset), _) => Home::Stack(offset),
        (_, Some(slot), _, Some(_)) => Home::Slot(slot),
        (.., Some(kind)) if is_result => Home::Slot(slots.result(kind)),
        (.., Some(kind)) => slots.argument(kind),
        _ => return Err(node.error("a struct or array goes behind a pointer (`*Type`), at a global (`at`) or on the stack (`stack`)")),
    };
    let directions = [("in", (true, false)), ("out", (false, true)), ("inout", (true, true))];
    let (is_input, is_output) =
        node.optional("direction", |d| d.choice(&directions))?.unwrap_or((!is_result, is_result));
    let fixed = node.optional("value", |value| scope.address(value))?;
    if fixed.is_some() && shape.number().is_none() {
        return Err(node.error("only a number can have a fixed `value`"));
    }
    let name = node.optional("name", Node::text)?.map_or(default_name, String::from);
    Ok(Item { name, is_input: is_input && fixed.is_none(), is_output, shape, home, fixed })
}
