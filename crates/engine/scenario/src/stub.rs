//! Functions of the original that are logged (events) or replaced (stubs), bound to a game.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use sameframe_machine::isa::{
    EffectiveAddress, MemoryOperand, Operand, RegisterId, RegisterPart, Span,
};
use sameframe_machine::{Address, ArgumentSlot};
use sameframe_oracle::{Oracle, Result, Tooling};
use sameframe_types::{Event, Primitive};

use crate::expression::{Context, Expr, Scope};
use crate::plan::{Arrival, bind_all};
use crate::spec::{Arguments, Callers, LoggedSpec, StubSpec};
use crate::{Place, Spot};

/// The calls of one function that a scenario cares about.
#[derive(Clone, Debug)]
pub struct Logged {
    pub name: String,
    pub place: Place,
    arrival: Arrival,
    args: Vec<Expr>,
    /// Only calls made from here count.
    callers: Option<Range<Address>>,
}

impl Logged {
    pub(crate) fn bind(spec: &LoggedSpec, scope: &Scope) -> Result<Self> {
        let c_argument = |index| Expr::Cast(Primitive::I32, Arc::new(Expr::Argument(index)));
        Ok(Self {
            name: spec.name.clone(),
            place: spec.place.clone(),
            arrival: Arrival {
                spot: Spot::bind(&spec.at, scope)?,
                when: scope.optional_value(&spec.when)?,
            },
            args: match &spec.args {
                Arguments::Count(count) => (0..*count).map(c_argument).collect(),
                Arguments::Listed(args) => bind_all(args, scope, |arg, scope| scope.value(arg))?,
            },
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
        self.args.iter().flat_map(|arg| operands(arg, 32, oracle)).collect()
    }

    pub fn event(&self, oracle: &Oracle, tick: u64) -> Event {
        Event::new(&self.name, self.args.iter().map(|arg| arg.value(Context::new(oracle, tick))))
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
    register: Option<RegisterId>,
}

impl Stub {
    pub fn bind(spec: &StubSpec, scope: &Scope) -> Result<Self> {
        Ok(Self {
            call: Logged::bind(&spec.call, scope)?,
            returns: bind_all(&spec.returns, scope, |value, scope| {
                Ok(scope.constant(value)? as u32)
            })?,
            range: spec.range.clone(),
            register: spec.register.as_ref().map(|name| scope.register(name)).transpose()?,
        })
    }

    /// The register that holds the function's result.
    pub fn result_register(&self, oracle: &Oracle) -> RegisterId {
        self.register.unwrap_or(oracle.convention().result_register)
    }

    /// Returns from the function with the result of its call numbered `earlier_calls`, from 0.
    pub fn answer(&self, oracle: &mut Oracle, returns: &[u32], earlier_calls: usize) -> Result<()> {
        if let Some(&value) = returns.get(earlier_calls).or(returns.last()) {
            oracle.set_register_by_id(
                self.result_register(oracle),
                oracle.convention().widen(value),
            )?;
        }
        oracle.return_now()
    }
}
