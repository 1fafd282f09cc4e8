//! Functions of the original that are logged (events) or replaced (stubs).

use std::ops::Range;
use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::{
    EffectiveAddress, MemoryOperand, Operand, RegisterId, RegisterPart, Span,
};
use sameframe_oracle::{ArgumentSlot, Convention, Oracle, Result, Tooling};

use crate::document::{Content, Node};
use crate::expression::{Context, Expr, Scope};
use crate::plan::Spot;
use crate::{Event, Original, Type};

const KEYS: [&str; 4] = ["at", "args", "when", "from"];

/// The calls of one function that a scenario cares about.
#[derive(Clone, Debug)]
pub struct Logged {
    pub name: String,
    /// Where the scenario says it, for messages.
    pub place: String,
    spot: Spot,
    args: Vec<Expr>,
    when: Option<Expr>,
    /// Only calls made from here count.
    callers: Option<Range<Address>>,
}

impl Logged {
    /// Reads an entry of `[events]`.
    pub(crate) fn read_event(node: &Node, scope: &Scope) -> Result<Self> {
        if node.is_table() {
            node.expect_keys(&KEYS)?;
        }
        // It starts a cell of a trace, which a spreadsheet must not take for a formula.
        let starts_well = node.key.starts_with(|c: char| c.is_alphabetic() || c == '_');
        if !starts_well || !node.key.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c)) {
            return Err(
                node.error("an event's name starts with a letter, and may hold digits and _-.:")
            );
        }
        Self::read(node, scope)
    }

    fn read(node: &Node, scope: &Scope) -> Result<Self> {
        let mut own_name = node.clone();
        own_name.content = Content::Text(format!("`{}`", node.key));
        let at = if node.is_table() { node.get("at").unwrap_or(&own_name) } else { node };
        let args = match node.get("args") {
            Some(count @ Node { content: Content::Integer(_), .. }) => (0..count
                .integer(0..=16)?)
                .map(|index| Expr::Cast(Type::I32, Arc::new(Expr::Argument(index))))
                .collect(),
            _ => node.list("args").iter().map(|arg| scope.value(arg)).collect::<Result<_>>()?,
        };
        Ok(Self {
            name: node.key.clone(),
            place: node.place(),
            spot: Spot::read(at, scope)?,
            args,
            when: node.optional("when", |when| scope.value(when))?,
            callers: node.optional("from", |from| callers(from, scope))?,
        })
    }

    /// The canonical address of the function.
    pub fn address(&self) -> Address {
        self.spot.address
    }

    /// Whether the arrival at `at` is one of these calls.
    pub fn matches(&self, at: Address, context: Context) -> bool {
        let machine = context.oracle.machine();
        // The byte before the return address is the caller's, even when the call ends it.
        let caller = || machine.canonical(machine.return_point().address.wrapping_sub(1));
        self.spot.is_reached(at, context)
            && self.when.as_ref().is_none_or(|when| when.holds(context))
            && self.callers.as_ref().is_none_or(|callers| callers.contains(&caller()))
    }

    /// The registers and stack words that its arguments are made from, for tracing them.
    pub(crate) fn operands(&self, original: &Original) -> Vec<Operand> {
        self.args.iter().flat_map(|arg| operands(arg, 32, original)).collect()
    }

    pub fn event(&self, context: Context) -> Event {
        Event::new(&self.name, self.args.iter().map(|arg| arg.value(context)))
    }
}

fn operands(expr: &Expr, bits: u8, original: &Original) -> Vec<Operand> {
    let convention = Convention(original.console());
    match expr {
        Expr::Register(id) => vec![Operand::Register(RegisterPart::low(*id, bits))],
        Expr::Argument(index) => vec![match convention.slot(*index) {
            ArgumentSlot::Register(id) => Operand::Register(RegisterPart::low(id, bits)),
            ArgumentSlot::Stack(offset) => {
                let base = Some(RegisterPart::low(original.isa().stack_pointer(), 32));
                let address = EffectiveAddress {
                    base,
                    index: None,
                    offset: offset + convention.stack_arguments_offset(),
                };
                Operand::Memory(MemoryOperand { address, width: 4, span: Span::Whole })
            }
        }],
        Expr::Cast(kind, inner) => operands(inner, bits.min(8 * kind.width() as u8), original),
        Expr::Binary(_, a, b) => {
            [a, b].iter().flat_map(|part| operands(part, bits, original)).collect()
        }
        _ => Vec::new(),
    }
}

fn callers(node: &Node, scope: &Scope) -> Result<Range<Address>> {
    let address = |node| Spot::read(node, scope).map(|spot| spot.address);
    match (node.items(), scope.original()) {
        ([start, end], _) => Ok(address(start)?..address(end)?),
        ([function], Some(original)) => {
            let start = address(function)?;
            let end = original.symbol_end(start);
            Ok(start..end.ok_or_else(|| {
                node.error(
                    "the symbols do not say where this function ends; write from = [START, END]",
                )
            })?)
        }
        ([_], None) => Ok(0..0),
        _ => Err(node.error("`from` is a function, or [START, END]")),
    }
}

/// A function that does not run, and gives scripted results instead.
#[derive(Clone, Debug)]
pub struct Stub {
    pub call: Logged,
    /// The last one is repeated. With none, the result register is left alone.
    pub returns: Vec<u32>,
    /// The values that generated calls draw its results from.
    pub range: Option<std::ops::RangeInclusive<i64>>,
    register: Option<RegisterId>,
}

impl Stub {
    /// Reads an entry of `[stubs]`.
    pub fn read(node: &Node, scope: &Scope) -> Result<Self> {
        if node.is_table() {
            node.expect_keys(&[KEYS.as_slice(), &["returns", "register", "range"]].concat())?;
        }
        let result = |node: &Node| match node.content {
            Content::Float(value) => Ok((value as f32).to_bits()),
            _ => Ok(scope.fixed_address(node)?.0),
        };
        Ok(Self {
            call: Logged::read(node, scope)?,
            returns: node.list("returns").iter().map(result).collect::<Result<_>>()?,
            range: node.optional("range", Node::range)?,
            register: node.optional("register", |register| scope.register(register))?,
        })
    }

    /// The register that holds the function's result.
    pub fn result_register(&self, oracle: &Oracle) -> RegisterId {
        self.register.unwrap_or(Convention(oracle.console()).result_register())
    }

    /// Returns from the function with the result of its call numbered `earlier_calls`, from 0.
    pub fn answer(&self, oracle: &mut Oracle, returns: &[u32], earlier_calls: usize) -> Result<()> {
        if let Some(&value) = returns.get(earlier_calls).or(returns.last()) {
            oracle.set_register_by_id(
                self.result_register(oracle),
                Convention(oracle.console()).widen(value),
            )?;
        }
        oracle.return_now()
    }
}
