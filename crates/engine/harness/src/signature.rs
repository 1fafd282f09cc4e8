//! Where a function's inputs and outputs lie, as a scenario's `[functions]` declares.

use sameframe_machine::isa::RegisterId;
use sameframe_oracle::Result;
use sameframe_port::{PortCall, PortReply};
use sameframe_scenario::Spot;
use sameframe_scenario::expression::{Expr, Scope};
use sameframe_scenario::spec::{CaseSpec, Extent, FunctionSpec, ItemSpec};
use sameframe_scenario::stub::{Logged, Stub};
use sameframe_types::{Accepted, Blob, Leaf, Member, Number, Primitive, Type, Value, suggestion};
use serde_json::Value as Json;

use crate::Functions;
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
    /// Behind the pointer that the function returns.
    Returned(Slot),
}

/// Where a string or a range of bytes ends.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    /// At its terminator. This much room is made for one that the function writes.
    Text(u32),
    Fixed(u32),
    /// The item with this index says.
    Item(usize),
}

/// An argument, a global or the result.
#[derive(Clone, Debug)]
pub struct Item {
    pub name: String,
    pub(crate) ty: Type,
    /// A string or a range of bytes has none, and has a `length`.
    pub(crate) leaves: Vec<Leaf>,
    pub length: Option<Length>,
    pub(crate) passing: Passing,
    pub(crate) is_input: bool,
    pub(crate) is_output: bool,
    /// A number that is the same on every call, and that the port is not told.
    pub(crate) fixed: Option<Expr>,
}

impl Item {
    /// Whether it is one float, and not a pointer to one.
    pub(crate) fn is_float(&self) -> bool {
        matches!(self.passing, Passing::Slot(_) | Passing::Stack(_))
            && self.ty.as_number().is_some_and(|number| number.primitive == Primitive::F32)
    }
}

/// The inputs of one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// The numbers of all input items, in order.
    pub values: Vec<Value>,
    /// The strings and ranges of bytes among them, in order.
    pub blobs: Vec<Vec<u8>>,
    /// What each of the signature's stubs returns, call by call.
    pub stubs: Vec<Vec<u32>>,
}

/// What came of one call.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub reply: PortReply,
    /// For each stub that works its results out, what they were.
    pub stubs: Vec<Vec<u32>>,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub spot: Spot,
    pub(crate) items: Vec<Item>,
    /// One output is the result itself, and several make a struct. `None` if there are none.
    pub result: Option<Type>,
    pub accepted: Vec<Accepted>,
    pub(crate) stack_bytes: u32,
    pub(crate) budget: Option<u64>,
    /// Its own, and then the scenario's.
    pub stubs: Vec<Stub>,
    pub(crate) own_stubs: usize,
    pub events: Vec<Logged>,
    /// The cases that the scenario itself lists.
    pub cases: Vec<Case>,
}

impl Signature {
    pub(crate) fn bind(spec: &FunctionSpec, functions: &Functions) -> Result<Self> {
        let (scope, (shared_stubs, events)) = (functions.scope(), functions.stubs_and_events());
        let items = bind_items(&spec.items, functions)?;
        let mut stubs =
            spec.stubs.iter().map(|stub| Stub::bind(stub, scope)).collect::<Result<Vec<_>>>()?;
        let lacks =
            |stubs: &[Stub], call: &Logged| stubs.iter().all(|own| own.call.name != call.name);
        let shared = shared_stubs.iter().filter(|shared| lacks(&stubs, &shared.call));
        stubs.extend(shared.cloned().collect::<Vec<_>>());
        let home_bytes = functions.convention().home_bytes;
        let mut signature = Self {
            name: spec.name.clone(),
            spot: Spot::bind(&spec.at, scope)?,
            stack_bytes: items.iter().map(Item::stack_end).fold(home_bytes, u32::max),
            result: result_type(&items),
            items,
            accepted: spec.accepted.clone(),
            budget: functions.scenario().settings().budget.or(spec.budget),
            events: events.iter().filter(|event| lacks(&stubs, event)).cloned().collect(),
            stubs,
            own_stubs: spec.stubs.len(),
            cases: Vec::new(),
        };
        signature.cases = spec
            .cases
            .iter()
            .map(|case| signature.listed_case(case, scope))
            .collect::<Result<_>>()?;
        Ok(signature)
    }

    pub fn listed_case(&self, case: &CaseSpec, scope: &Scope) -> Result<Case> {
        let mut json = case.value.to_json(scope)?;
        json["fn"] = self.name.clone().into();
        let read = PortCall::from_json(&json).and_then(|call| self.case(&call));
        read.map_err(|cause| case.place.error(cause))
    }

    /// The items that are C arguments, in order.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| match item.passing {
            Passing::Global(_) | Passing::Returned(_) => false,
            Passing::Pointer(..) => true,
            Passing::Slot(_) | Passing::Stack(_) => item.is_input || item.fixed.is_some(),
        })
    }

    /// The registers that it leaves its results in, each with how many bytes of it count.
    pub(crate) fn result_registers(&self) -> Vec<(RegisterId, u32)> {
        let registers = |item: &Item| match item.passing {
            Passing::Slot(Slot::Register(id)) => vec![(id, item.ty.size())],
            Passing::Slot(Slot::Pair(high, low)) => vec![(high, 4), (low, 4)],
            Passing::Returned(Slot::Register(id)) => vec![(id, 4)],
            _ => Vec::new(),
        };
        self.items.iter().filter(|item| item.is_output).flat_map(registers).collect()
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_input)
    }

    /// What each of a case's values is.
    pub fn input_numbers(&self) -> Vec<&Number> {
        self.inputs().flat_map(|item| &item.leaves).map(|leaf| &*leaf.number).collect()
    }

    /// Where each of a case's blobs ends.
    pub fn input_lengths(&self) -> impl Iterator<Item = Length> {
        self.inputs().filter_map(|item| item.length)
    }

    /// The place among a case's values of the item with this index, if it is an input.
    pub fn value_of_item(&self, index: usize) -> Option<usize> {
        let earlier = self.items[..index].iter().filter(|item| item.is_input);
        self.items[index].is_input.then(|| earlier.map(|item| item.leaves.len()).sum())
    }

    /// How many bytes a range has in this case, if that is known before the call.
    pub fn length_in(&self, case: &Case, length: Length) -> Option<u32> {
        match length {
            Length::Text(_) => None,
            Length::Fixed(bytes) => Some(bytes),
            Length::Item(index) => Some(byte_count(case.values[self.value_of_item(index)?])),
        }
    }

    /// Cuts or pads each range of bytes to the length that the case's numbers now give it.
    pub fn fit_blobs(&self, case: &mut Case) {
        for (index, length) in self.input_lengths().enumerate() {
            if let Some(bytes) = self.length_in(case, length) {
                case.blobs[index].resize(bytes.min(Extent::MAX_BYTES) as usize, 0);
            }
        }
    }

    /// The names of the calls that it logs.
    pub fn event_names(&self) -> impl Iterator<Item = &str> {
        self.stubs.iter().map(|stub| &stub.call).chain(&self.events).map(|call| call.name.as_str())
    }

    pub fn case(&self, call: &PortCall) -> Result<Case, String> {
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
        let stubs = self.stubs.iter().map(|stub| stub.returns.clone()).collect();
        let mut case = Case { stubs, ..Case::default() };
        for (item, json) in self.inputs().zip(&call.args) {
            match item.length {
                Some(_) => case.blobs.push(item.read_blob_input(json)?),
                None => item.ty.read_input(json, &item.name, &mut case.values)?,
            }
        }
        self.check_lengths(&case)?;
        for (name, results) in &call.stubs {
            let names = || self.stubs.iter().map(|stub| stub.call.name.as_str());
            let index = names()
                .position(|known| known == name)
                .ok_or_else(|| format!("unknown stub `{name}`; {}", suggestion(name, names())))?;
            case.stubs[index] = results.iter().map(|&result| result as u32).collect();
        }
        Ok(case)
    }

    fn check_lengths(&self, case: &Case) -> Result<(), String> {
        for (item, blob) in self.inputs().filter(|item| item.length.is_some()).zip(&case.blobs) {
            match item.length.and_then(|length| self.length_in(case, length)) {
                Some(wanted) if wanted as usize != blob.len() => {
                    return Err(format!(
                        "`{}` must have {wanted} bytes, not {}",
                        item.name,
                        blob.len()
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `worked_out` is [`Effects::stubs`], since a port cannot know what the original allocated.
    pub fn port_call(&self, case: &Case, worked_out: &[Vec<u32>]) -> PortCall {
        let (mut values, mut blobs) = (case.values.iter().copied(), case.blobs.iter());
        let argument = |item: &Item| match item.length {
            Some(_) => item.blob_json(blobs.next().cloned().unwrap_or_default()),
            None => item.ty.to_json(&mut values),
        };
        let mut call = PortCall::new(&self.name, self.inputs().map(argument).collect());
        for (index, (stub, scripted)) in self.stubs.iter().zip(&case.stubs).enumerate() {
            let results = worked_out.get(index).filter(|own| !own.is_empty()).unwrap_or(scripted);
            if !results.is_empty() {
                let results = results.iter().map(|&result| (result as i32).into()).collect();
                call.stubs.push((stub.call.name.clone(), results));
            }
        }
        call
    }
}

/// A length that is negative is none.
pub(crate) fn byte_count(value: Value) -> u32 {
    value.to_f64().unwrap_or(0.0) as u32
}

fn result_type(items: &[Item]) -> Option<Type> {
    let member = |item: &Item| Member { name: item.name.clone(), offset: 0, ty: item.ty.clone() };
    let mut outputs: Vec<_> = items.iter().filter(|item| item.is_output).map(member).collect();
    match outputs.len() {
        0 | 1 => outputs.pop().map(|only| only.ty),
        _ => Type::of_members(outputs).ok(),
    }
}

fn bind_items(specs: &[ItemSpec], functions: &Functions) -> Result<Vec<Item>> {
    let (mut types, scope) = (functions.types(), functions.scope());
    let mut slots = Allocator::new(functions.convention(), functions.isa());
    let mut numbers = 0;
    let mut bind = |spec: &ItemSpec| {
        let ty = match spec.extent {
            Some(_) => Type::of_number(Number::new(Primitive::U8), 1),
            None => types.lay_out(&spec.ty)?,
        };
        numbers += ty.numbers();
        if numbers > MAX_NUMBERS || ty.size() > MAX_BYTES {
            let cause =
                format!("a function's data may hold at most {MAX_NUMBERS} numbers in 1 MiB");
            return Err(spec.ty.place.error(cause));
        }
        if spec.value.is_some() && ty.as_number().is_none() {
            return Err(spec.ty.place.error("only a number can have a fixed `value`"));
        }
        let primitive = ty.as_number().map(|number| number.primitive);
        Ok(Item {
            name: spec.name.clone(),
            passing: passing(spec, primitive, scope, &mut slots)?,
            is_input: spec.is_input,
            is_output: spec.is_output,
            fixed: spec.value.as_ref().map(|value| scope.address(value)).transpose()?,
            leaves: if spec.extent.is_some() { Vec::new() } else { ty.leaves() },
            length: None,
            ty,
        })
    };
    let mut items = specs.iter().map(&mut bind).collect::<Result<Vec<_>>>()?;
    for (index, spec) in specs.iter().enumerate() {
        items[index].length =
            spec.extent.as_ref().map(|own| length(own, spec, &items)).transpose()?;
    }
    Ok(items)
}

fn length(extent: &Extent, spec: &ItemSpec, items: &[Item]) -> Result<Length> {
    match extent {
        Extent::Text(room) => Ok(Length::Text(*room)),
        Extent::Bytes(bytes) => Ok(Length::Fixed(*bytes)),
        Extent::CountedBy(name) => {
            let counts = |item: &Item| {
                item.name == name.value
                    && item.leaves.len() == 1
                    && (item.is_input || !spec.is_input)
            };
            items.iter().position(counts).map(Length::Item).ok_or_else(|| {
                let kind = if spec.is_input { "an input" } else { "an argument or `ret`" };
                name.place.error(format_args!("`length` must name {kind} that is one number"))
            })
        }
    }
}

/// `primitive` is the item's, if it is a single number.
fn passing(
    spec: &ItemSpec,
    primitive: Option<Primitive>,
    scope: &Scope,
    slots: &mut Allocator,
) -> Result<Passing> {
    let register =
        spec.register.as_ref().map(|name| scope.register(name)).transpose()?.map(Slot::Register);
    if let Some(at) = &spec.at {
        return Ok(Passing::Global(scope.address(at)?));
    }
    if spec.extent.is_some() && spec.is_result {
        return Ok(Passing::Returned(register.unwrap_or_else(|| slots.result(Primitive::U32))));
    }
    if spec.ty.is_pointer || spec.extent.is_some() {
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
    pub(crate) fn blob_json(&self, bytes: Vec<u8>) -> Json {
        Blob { bytes, is_text: matches!(self.length, Some(Length::Text(_))) }.to_json()
    }

    fn read_blob_input(&self, json: &Json) -> Result<Vec<u8>, String> {
        let blob =
            Blob::from_json(json).filter(|blob| blob.bytes.len() <= Extent::MAX_BYTES as usize);
        blob.map(|blob| blob.bytes).ok_or_else(|| {
            format!(r#"`{}` must be a string or {{"bytes":BASE64}}, of up to 64 KiB"#, self.name)
        })
    }

    /// How far into the stack arguments it reaches.
    fn stack_end(&self) -> u32 {
        match self.passing {
            Passing::Slot(Slot::StackWord(offset))
            | Passing::Pointer(Slot::StackWord(offset), _) => offset + 4,
            Passing::Stack(offset) => offset + self.ty.size(),
            Passing::Slot(_) | Passing::Pointer(..) | Passing::Global(_) | Passing::Returned(_) => {
                0
            }
        }
    }
}
