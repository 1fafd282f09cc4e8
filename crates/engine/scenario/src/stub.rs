//! Functions of the original that are logged (events) or replaced (stubs), bound to a game.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use sameframe_machine::isa::{
    EffectiveAddress, MemoryOperand, Operand, RegisterId, RegisterPart, Span,
};
use sameframe_machine::{Address, ArgumentSlot};
use sameframe_oracle::{Error, ErrorKind, Oracle, Result, Tooling};
use sameframe_types::{Event, Primitive, Value};

use crate::expression::{Context, Expr, Scope};
use crate::plan::{Arrival, bind_all};
use crate::poke::Write;
use crate::spec::{ArgumentSpec, Callers, Extent, LoggedSpec, Reading, StubSpec};
use crate::{Place, Spot};

/// The calls of one function that a scenario cares about.
#[derive(Clone, Debug)]
pub struct Logged {
    pub name: String,
    pub place: Place,
    arrival: Arrival,
    args: Vec<Argument>,
    /// Only calls made from here count.
    callers: Option<Range<Address>>,
}

#[derive(Clone, Debug)]
enum Argument {
    Number(Expr),
    Text(Expr),
    Bytes { at: Expr, length: Expr },
}

impl Argument {
    /// Those with no expression are the C arguments in turn.
    fn bind_all(specs: &[ArgumentSpec], scope: &Scope) -> Result<Vec<Self>> {
        let floats = scope.original().and_then(|original| {
            let names = original.console().description().convention.float_registers.as_ref()?;
            Some((names.arguments, original.isa()?))
        });
        let mut floats = floats
            .into_iter()
            .flat_map(|(names, isa)| names.iter().filter_map(move |name| isa.register_named(name)));
        let mut words = 0..;
        let bind = |spec: &ArgumentSpec| {
            let is_float = matches!(spec.reading, Reading::Number(Some(Primitive::F32)));
            let value = match &spec.value {
                Some(value) => scope.value(value)?,
                None if is_float && let Some(id) = floats.next() => Expr::Register(id),
                None => Expr::Argument(words.next().unwrap_or_default()),
            };
            Ok(match &spec.reading {
                Reading::Number(None) => Self::Number(value),
                Reading::Number(Some(ty)) => Self::Number(Expr::Cast(*ty, Arc::new(value))),
                Reading::Text => Self::Text(value),
                Reading::Bytes(length) => Self::Bytes { at: value, length: scope.value(length)? },
            })
        };
        specs.iter().map(bind).collect()
    }

    /// A string or bytes that cannot be read, as behind a null pointer, are absent.
    fn add_to(&self, event: Event, oracle: &Oracle, tick: u64) -> Event {
        let context = Context::new(oracle, tick);
        let address = |at: &Expr| at.address(context).filter(|&at| at != 0);
        let bytes = |at, length: &Expr| {
            let length = length.address(context).filter(|&length| length <= Extent::MAX_BYTES)?;
            let mut bytes = vec![0; length as usize];
            oracle.read_bytes(address(at)?, &mut bytes).ok().map(|()| bytes)
        };
        match self {
            Self::Number(value) => event.with_number(value.value(context)),
            Self::Text(at) if let Some(Ok(text)) = address(at).map(|at| oracle.read_text(at)) => {
                event.with_text(text)
            }
            Self::Bytes { at, length } if let Some(bytes) = bytes(at, length) => {
                event.with_bytes(bytes)
            }
            Self::Text(_) | Self::Bytes { .. } => event.with_number(Value::Absent),
        }
    }

    fn expression(&self) -> &Expr {
        let (Self::Number(expr) | Self::Text(expr) | Self::Bytes { at: expr, .. }) = self;
        expr
    }
}

impl Logged {
    pub(crate) fn bind(spec: &LoggedSpec, scope: &Scope) -> Result<Self> {
        Ok(Self {
            name: spec.name.clone(),
            place: spec.place.clone(),
            arrival: Arrival {
                spot: Spot::bind(&spec.at, scope)?,
                when: scope.optional_value(&spec.when)?,
            },
            args: Argument::bind_all(&spec.args, scope)?,
            callers: spec
                .callers
                .as_ref()
                .map(|callers| bind_callers(callers, scope))
                .transpose()?,
        })
    }

    /// The canonical address of the function.
    pub fn address(&self) -> Address {
        self.arrival.spot.address
    }

    /// Whether the arrival at `at` is one of these calls.
    pub fn matches(&self, at: Address, oracle: &Oracle, tick: u64) -> bool {
        let machine = oracle.machine();
        // The byte before the return address is the caller's, even when the call ends it.
        let caller = || machine.canonical(machine.return_point().address.wrapping_sub(1));
        self.arrival.happens(at, Context::new(oracle, tick))
            && self.callers.as_ref().is_none_or(|callers| callers.contains(&caller()))
    }

    /// The registers and stack words that its arguments are made from, for tracing them.
    pub(crate) fn operands(&self, oracle: &Oracle) -> Vec<Operand> {
        self.args.iter().flat_map(|arg| operands(arg.expression(), 32, oracle)).collect()
    }

    pub fn event(&self, oracle: &Oracle, tick: u64) -> Event {
        self.args
            .iter()
            .fold(Event::named(&self.name), |event, arg| arg.add_to(event, oracle, tick))
    }
}

fn operands(expr: &Expr, bits: u8, oracle: &Oracle) -> Vec<Operand> {
    match expr {
        Expr::Register(id) => vec![Operand::Register(RegisterPart::low(*id, bits))],
        Expr::Argument(index) => vec![argument_operand(*index, bits, oracle)],
        Expr::Cast(primitive, inner) => {
            operands(inner, bits.min(8 * primitive.width() as u8), oracle)
        }
        Expr::Binary(_, a, b) => {
            [a, b].iter().flat_map(|part| operands(part, bits, oracle)).collect()
        }
        _ => Vec::new(),
    }
}

fn argument_operand(index: usize, bits: u8, oracle: &Oracle) -> Operand {
    match oracle.convention().slot(index) {
        ArgumentSlot::Register(id) => Operand::Register(RegisterPart::low(id, bits)),
        ArgumentSlot::Stack(offset) => {
            let base = Some(RegisterPart::low(oracle.machine().isa().stack_pointer(), 32));
            let offset = offset + oracle.convention().stack_arguments_offset;
            let address = EffectiveAddress { base, index: None, offset };
            Operand::Memory(MemoryOperand { address, width: 4, span: Span::Whole })
        }
    }
}

fn bind_callers(callers: &Callers, scope: &Scope) -> Result<Range<Address>> {
    let address = |at| Spot::bind(at, scope).map(|spot| spot.address);
    match callers {
        Callers::Between(start, end) if let Some(range) = scope.carried_range([start, end]) => {
            Ok(range)
        }
        Callers::Between(start, end) => Ok(address(start)?..address(end)?),
        Callers::Function(function) => {
            let start = address(function)?;
            let end = scope.original().and_then(|original| original.symbol_end(start));
            let unknown =
                "the symbols do not say where this function ends; write from = [START, END]";
            Ok(start..end.ok_or_else(|| function.place.error(unknown))?)
        }
    }
}

/// A function that does not run, and gives scripted results instead.
#[derive(Clone, Debug)]
pub struct Stub {
    pub call: Logged,
    /// The last one is repeated. With none, the result register is left alone.
    pub returns: Vec<u32>,
    /// The values that generated calls draw its results from.
    pub range: Option<RangeInclusive<i64>>,
    /// In place of `returns`, where any of those depends on the running game.
    computed: Vec<Expr>,
    allocate: Option<Expr>,
    writes: Vec<Write>,
    returns_floats: bool,
    register: Option<RegisterId>,
}

impl Stub {
    pub fn bind(spec: &StubSpec, scope: &Scope) -> Result<Self> {
        // A symbol wins over a field of its name where that makes all of the results fixed.
        let fixed = |value| Some(scope.address(value).ok()?.fixed()? as u32);
        let returns: Option<Vec<_>> = spec.returns.iter().map(fixed).collect();
        let computed = if returns.is_some() { &[][..] } else { &spec.returns };
        let register = spec.register.as_ref().map(|name| scope.register(name)).transpose()?;
        let mut writes = Vec::new();
        if let Some(original) = scope.original().filter(|_| !spec.writes.is_empty()) {
            let result =
                register.unwrap_or(original.console().description().convention.result_register);
            let scope = scope.with_name("result", Expr::Register(result));
            writes = bind_all(&spec.writes, &scope, Write::bind)?;
        }
        Ok(Self {
            call: Logged::bind(&spec.call, scope)?,
            returns: returns.unwrap_or_default(),
            range: spec.range.clone(),
            computed: bind_all(computed, scope, |value, scope| scope.value(value))?,
            allocate: scope.optional_value(&spec.allocate)?,
            writes,
            returns_floats: spec.returns_floats,
            register,
        })
    }

    /// The register that holds the function's result.
    pub fn result_register(&self, oracle: &Oracle) -> RegisterId {
        match self.register {
            Some(id) => id,
            None if self.returns_floats => oracle.float_result_register(),
            None => oracle.convention().result_register,
        }
    }

    /// Whether it has a result that no list of a case gives beforehand.
    pub fn works_out_results(&self) -> bool {
        self.allocate.is_some() || !self.computed.is_empty()
    }

    /// Returns from the function with the result of its call numbered `earlier_calls`, from 0, and
    /// gives that result.
    pub fn answer(
        &self,
        oracle: &mut Oracle,
        returns: &[u32],
        earlier_calls: usize,
        tick: u64,
    ) -> Result<Option<u32>> {
        self.answer_noting(oracle, returns, earlier_calls, tick, &mut Vec::new())
    }

    /// The same, and adds the address and length of each of its writes to `written`.
    pub fn answer_noting(
        &self,
        oracle: &mut Oracle,
        returns: &[u32],
        earlier_calls: usize,
        tick: u64,
        written: &mut Vec<(Address, usize)>,
    ) -> Result<Option<u32>> {
        let name = &self.call.name;
        let in_stub = |error: Error| error.context(format_args!("the stub `{name}`"));
        let result = self.result(oracle, returns, earlier_calls, tick).map_err(in_stub)?;
        if let Some(value) = result {
            let (convention, own) = (oracle.convention(), self.result_register(oracle));
            oracle.set_register_by_id(own, convention.widen(value))?;
            // Code that was built with software floats looks for one among the integers.
            if self.register.is_none() && own != convention.result_register {
                oracle.set_result(value)?;
            }
        }
        for write in &self.writes {
            written.extend(write.span(Context::new(oracle, tick)));
            if !write.apply(oracle, tick).map_err(in_stub)? {
                return Err(in_stub(no_value("the address or value of a `write`")));
            }
        }
        oracle.return_now().map(|()| result)
    }

    fn result(
        &self,
        oracle: &mut Oracle,
        returns: &[u32],
        earlier_calls: usize,
        tick: u64,
    ) -> Result<Option<u32>> {
        let evaluate = |expr: &Expr, key| {
            expr.address(Context::new(oracle, tick)).ok_or_else(|| no_value(key))
        };
        if let Some(size) = &self.allocate {
            let size = evaluate(size, "`allocate`")?;
            return oracle.allocate(size).map(Some);
        }
        if let Some(&value) = returns.get(earlier_calls).or(returns.last()) {
            return Ok(Some(value));
        }
        let computed = self.computed.get(earlier_calls).or(self.computed.last());
        computed.map(|value| evaluate(value, "`returns`")).transpose()
    }
}

fn no_value(what: &str) -> Error {
    let cause = format!("{what} has no value: it goes through a null pointer, or divides by zero");
    Error::new(ErrorKind::GuestFault, cause)
}
