//! Where a function's inputs and outputs lie, as a scenario's `[functions]` declares.

use sameframe_machine::isa::RegisterId;
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_port::{PortCall, PortReply};
use sameframe_scenario::expression::Expr;
use sameframe_scenario::spec::{FunctionSpec, ItemSpec};
use sameframe_scenario::stub::{Logged, Stub};
use sameframe_scenario::{Session, Spot};
use sameframe_types::{Accepted, Event, Leaf, Member, Number, Primitive, Type, Value, suggestion};
use serde_json::Value as Json;

use crate::slots::Allocator;

/// A call puts its data on the game's stack, and generating changes each number.
const MAX_NUMBERS: usize = 65_536;
const MAX_BYTES: u32 = 1 << 20;

/// A word that a call passes or returns.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Register(RegisterId),
    /// Four bytes, this far into the stack arguments.
    StackWord(u32),
    /// A 64-bit number on a 32-bit console: the high word's register, then the low word's.
    Pair(RegisterId, RegisterId),
}

/// How an item gets to or from the function.
#[derive(Clone, Debug)]
pub(crate) enum Passing {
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
    pub ty: Type,
    pub leaves: Vec<Leaf>,
    pub passing: Passing,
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
    pub(crate) spot: Spot,
    pub(crate) items: Vec<Item>,
    /// One output is the result itself, and several make a struct. `None` if there are none.
    pub(crate) result: Option<Type>,
    pub(crate) accepted: Vec<Accepted>,
    pub(crate) stack_bytes: u32,
    pub(crate) budget: Option<u64>,
    pub(crate) stubs: Vec<Stub>,
    pub(crate) events: Vec<Logged>,
    /// The cases that the scenario itself lists.
    pub(crate) cases: Vec<Case>,
}

impl Signature {
    /// The names of the functions that a scenario declares.
    pub fn names(session: &Session) -> Vec<String> {
        session.scenario().spec().functions.iter().map(|function| function.name.clone()).collect()
    }

    /// The declared function of this name.
    pub fn named(session: &Session, name: &str) -> Result<Self> {
        let functions = &session.scenario().spec().functions;
        let spec = functions.iter().find(|function| function.name == name).ok_or_else(|| {
            let hint = suggestion(name, functions.iter().map(|function| function.name.as_str()));
            let scenario = session.scenario().name();
            Error::bad_input(format!("{scenario} declares no [functions.{name}]; {hint}"))
        })?;
        Self::bind(spec, session)
    }

    /// An undeclared function at `at`, which takes 32-bit integers by the C convention or in the
    /// registers named, and returns one.
    pub fn plain(session: &Session, at: &str, registers: &[Option<&str>]) -> Result<Self> {
        Self::bind(&FunctionSpec::plain(at, session.address(at)?, registers), session)
    }

    fn bind(spec: &FunctionSpec, session: &Session) -> Result<Self> {
        let scope = session.scope();
        let items = bind_items(&spec.items, session)?;
        let mut stubs =
            spec.stubs.iter().map(|stub| Stub::bind(stub, scope)).collect::<Result<Vec<_>>>()?;
        let lacks =
            |stubs: &[Stub], call: &Logged| stubs.iter().all(|own| own.call.name != call.name);
        let shared = session.stubs().iter().filter(|shared| lacks(&stubs, &shared.call));
        stubs.extend(shared.cloned().collect::<Vec<_>>());
        let home_bytes = session.oracle().convention().home_bytes;
        let mut signature = Self {
            name: spec.name.clone(),
            spot: Spot::bind(&spec.at, scope)?,
            stack_bytes: items.iter().map(Item::stack_end).fold(home_bytes, u32::max),
            result: result_type(&items),
            items,
            accepted: spec.accepted.clone(),
            budget: spec.budget,
            events: session
                .logged_events()
                .iter()
                .filter(|event| lacks(&stubs, event))
                .cloned()
                .collect(),
            stubs,
            cases: Vec::new(),
        };
        for case in &spec.cases {
            let mut json = case.value.to_json(scope)?;
            json["fn"] = signature.name.clone().into();
            let read = PortCall::from_json(&json).and_then(|call| signature.case(&call));
            signature.cases.push(read.map_err(|cause| case.place.error(cause))?);
        }
        Ok(signature)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_input)
    }

    /// What each of a case's values is.
    pub(crate) fn input_numbers(&self) -> Vec<&Number> {
        self.inputs().flat_map(|item| &item.leaves).map(|leaf| &*leaf.number).collect()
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
        self.inputs()
            .zip(&call.args)
            .try_for_each(|(item, json)| item.ty.read_input(json, &item.name, &mut case.values))?;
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
            self.inputs().map(|item| item.ty.to_json(&mut values)).collect(),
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

    pub(crate) fn reply(&self, effects: &Effects) -> PortReply {
        let result = self
            .result
            .as_ref()
            .map_or(Json::Null, |ty| ty.to_json(&mut effects.values.iter().copied()));
        PortReply::new(result).with_events(effects.events.clone())
    }
}

fn result_type(items: &[Item]) -> Option<Type> {
    let member = |item: &Item| Member { name: item.name.clone(), offset: 0, ty: item.ty.clone() };
    let mut outputs: Vec<_> = items.iter().filter(|item| item.is_output).map(member).collect();
    match outputs.len() {
        0 | 1 => outputs.pop().map(|only| only.ty),
        _ => Type::of_members(outputs).ok(),
    }
}

fn bind_items(specs: &[ItemSpec], session: &Session) -> Result<Vec<Item>> {
    let mut types = session.types();
    let mut slots = Allocator::new(session.oracle().convention(), session.oracle().machine().isa());
    let mut numbers = 0;
    let mut bind = |spec: &ItemSpec| {
        let ty = types.lay_out(&spec.ty)?;
        numbers += ty.numbers();
        if numbers > MAX_NUMBERS || ty.size() > MAX_BYTES {
            let cause =
                format!("a function's data may hold at most {MAX_NUMBERS} numbers in 1 MiB");
            return Err(spec.ty.place.error(cause));
        }
        if spec.value.is_some() && ty.as_number().is_none() {
            return Err(spec.ty.place.error("only a number can have a fixed `value`"));
        }
        Ok(Item {
            name: spec.name.clone(),
            passing: passing(
                spec,
                ty.as_number().map(|number| number.primitive),
                session,
                &mut slots,
            )?,
            is_input: spec.is_input,
            is_output: spec.is_output,
            fixed: spec.value.as_ref().map(|value| session.scope().address(value)).transpose()?,
            leaves: ty.leaves(),
            ty,
        })
    };
    specs.iter().map(&mut bind).collect()
}

/// `primitive` is the item's, if it is a single number.
fn passing(
    spec: &ItemSpec,
    primitive: Option<Primitive>,
    session: &Session,
    slots: &mut Allocator,
) -> Result<Passing> {
    let scope = session.scope();
    let register =
        spec.register.as_ref().map(|name| scope.register(name)).transpose()?.map(Slot::Register);
    if let Some(at) = &spec.at {
        return Ok(Passing::Global(scope.address(at)?));
    }
    if spec.ty.is_pointer {
        let slot = register.or(spec.stack.map(Slot::StackWord)).unwrap_or_else(|| slots.word());
        return Ok(Passing::Pointer(
            slot,
            spec.address.as_ref().map(|at| scope.address(at)).transpose()?,
        ));
    }
    match (spec.stack, primitive, register) {
        (Some(offset), ..) => Ok(Passing::Stack(offset)),
        (None, Some(_), Some(slot)) => Ok(Passing::Slot(slot)),
        (None, Some(primitive), None) if spec.is_result => Ok(Passing::Slot(slots.result(primitive))),
        (None, Some(primitive), None) => Ok(slots.argument(primitive)),
        (None, None, _) => Err(spec.ty.place.error(
            "a struct or array goes behind a pointer (`*Type`), at a global (`at`) or on the stack (`stack`)",
        )),
    }
}

impl Item {
    /// How far into the stack arguments it reaches.
    fn stack_end(&self) -> u32 {
        match self.passing {
            Passing::Slot(Slot::StackWord(offset))
            | Passing::Pointer(Slot::StackWord(offset), _) => offset + 4,
            Passing::Stack(offset) => offset + self.ty.size(),
            Passing::Slot(_) | Passing::Pointer(..) | Passing::Global(_) => 0,
        }
    }
}
