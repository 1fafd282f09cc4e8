//! A scenario's functions and symbols, apart from its run, so that hooks can use them too.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sameframe_machine::Convention;
use sameframe_machine::isa::Isa;
use sameframe_oracle::{Error, Hooks, Observer, Oracle, Result, Snapshot, Tooling};
use sameframe_port::{PortCall, PortReply};
use sameframe_scenario::expression::{Context, Scope};
use sameframe_scenario::spec::FunctionSpec;
use sameframe_scenario::stub::{Logged, Stub};
use sameframe_scenario::{Scenario, Session, Types};
use sameframe_types::{Blob, suggestion};
use serde_json::{Value as Json, json};

use crate::doubts::{Recording, StubCalls};
use crate::signature::Passing;
use crate::{Case, Invoker, RegisterValue, Signature, doubts};

/// Undeclared functions can be called in any number of ways, and each way is bound once.
const MAX_BOUND: usize = 4096;

/// A call of a function by its name, for [`Functions::call_with`].
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, Default)]
pub struct NamedCall {
    call: PortCall,
    /// For each argument, the register that it goes in.
    registers: Vec<Option<String>>,
    result_in: Option<String>,
    budget: Option<u64>,
    keeps: bool,
}

impl NamedCall {
    /// A call of one of the scenario's `[functions]`, or else of a symbol or an address.
    ///
    /// An argument is a number, a string, `{"bytes":BASE64}`, or `{"expression":TEXT}` for an address
    /// that the scenario's names give. A declared function also takes lists and objects.
    pub fn new(function: impl Into<String>, args: impl Into<Vec<Json>>) -> Self {
        Self::of(PortCall::new(function, args.into()))
    }

    #[doc(hidden)]
    pub fn of(call: PortCall) -> Self {
        Self { registers: vec![None; call.args.len()], call, ..Self::default() }
    }

    /// Adds an argument in a named register. The function's declaration is then not used.
    pub fn register(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.call.args.push(value.into());
        self.registers.push(Some(name.into()));
        self
    }

    /// Gives the result's type, such as `f32`, `u16` or `string`. The declaration then says only which
    /// arguments are floats.
    pub fn returns(mut self, type_name: &str) -> Self {
        self.call.returns = Some(type_name.into());
        self
    }

    /// Names the result's register. The declaration is then not used.
    pub fn result_in(mut self, register: &str) -> Self {
        self.result_in = Some(register.into());
        self
    }

    /// Says what one of the scenario's stubs returns, call by call.
    pub fn stub(mut self, name: &str, results: impl Into<Vec<i64>>) -> Self {
        self.call.stubs.push((name.into(), results.into()));
        self
    }

    /// The clock cycles after which the call is given up.
    pub fn budget(mut self, cycles: u64) -> Self {
        self.budget = Some(cycles);
        self
    }

    /// Lets its changes to memory stay, for later calls and ticks.
    pub fn keep(mut self) -> Self {
        self.keeps = true;
        self
    }

    fn says_nothing_of_types(&self) -> bool {
        self.call.returns.is_none() && self.result_in.is_none()
    }
}

/// A scenario's `[functions]`, `[stubs]` and symbols. It works on the oracle that it is handed, so a
/// hook can use it. Clones share their warnings.
///
/// Public, through `sameframe`.
#[derive(Clone)]
pub struct Functions(Arc<Shared>);

struct Shared {
    scenario: Scenario,
    scope: Scope,
    stubs: Vec<Stub>,
    events: Vec<Logged>,
    isa: &'static dyn Isa,
    convention: &'static Convention,
    max_alignment: u32,
    memo: Mutex<Memo>,
}

#[derive(Default)]
pub(crate) struct Memo {
    bound: HashMap<String, Invoker>,
    /// The doubts that have been looked into, by function. Each is said once.
    pub settled: HashSet<(&'static str, u32)>,
    pub warnings: Vec<String>,
}

/// A call that is ready to be made.
struct Prepared {
    invoker: Invoker,
    case: Case,
    /// Nothing says what it returns, so it is taken for an integer.
    is_untyped: bool,
    /// Its arguments' types are those of the values that it was given.
    is_undeclared: bool,
    /// What the caller's own stubs did during it, if it is made at power-on.
    stub_calls: StubCalls,
}

impl Prepared {
    fn new(invoker: Invoker, case: Case) -> Self {
        Self {
            invoker,
            case,
            is_untyped: false,
            is_undeclared: false,
            stub_calls: StubCalls::default(),
        }
    }
}

impl Functions {
    #[doc(hidden)]
    pub fn of(session: &Session) -> Self {
        let oracle = session.oracle();
        Self(Arc::new(Shared {
            scenario: session.scenario().clone(),
            scope: session.scope().clone(),
            stubs: session.stubs().to_vec(),
            events: session.logged_events().to_vec(),
            isa: oracle.machine().isa(),
            convention: oracle.convention(),
            max_alignment: oracle.console().description().max_alignment,
            memo: Mutex::default(),
        }))
    }

    /// The address that an expression such as `Player_1 + 0x10` or `[player] + 4` has now.
    pub fn address(&self, oracle: &Oracle, expression: &str) -> Result<u32> {
        let expr = self.scope().parse(expression)?;
        (expr.address(Context::new(oracle, 0)).or(expr.fixed().map(|at| at as u32)))
            .ok_or_else(|| Error::bad_input(format!("`{expression}` has no value now")))
    }

    /// Calls a function with the scenario's stubs in force, gives its result, and undoes all that it did.
    pub fn call(
        &self,
        oracle: &mut Oracle,
        function: &str,
        args: impl Into<Vec<Json>>,
    ) -> Result<Json> {
        Ok(self.call_with(oracle, &NamedCall::new(function, args), &mut Hooks::new())?.result)
    }

    /// Calls a function under `hooks`, and gives its result and the events and stubs that it called.
    pub fn call_with(
        &self,
        oracle: &mut Oracle,
        call: &NamedCall,
        hooks: &mut Hooks,
    ) -> Result<PortReply> {
        let mut prepared = self.prepare(oracle, call)?;
        let before = oracle.snapshot();
        let reply = self.attempt(oracle, &mut prepared, hooks);
        self.conclude(oracle, call, &prepared, &before, reply)
    }

    /// The same, and a fault says where its pointer came from.
    #[doc(hidden)]
    pub fn call_in(
        &self,
        session: &mut Session,
        call: &NamedCall,
        observer: &mut dyn Observer,
    ) -> Result<PortReply> {
        let mut prepared = self.prepare(session.oracle(), call)?;
        let before = session.oracle_mut().snapshot();
        let reply = self.attempt(session.oracle_mut(), &mut prepared, observer);
        let reply = reply.map_err(|error| session.explain_fault(error));
        self.conclude(session.oracle_mut(), call, &prepared, &before, reply)
    }

    /// The doubts about calls since this was last asked: that start-up has not run, or that a result
    /// which was taken for an integer is a float.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.memo().warnings)
    }

    /// After a fault, the machine is left there.
    fn attempt(
        &self,
        oracle: &mut Oracle,
        prepared: &mut Prepared,
        observer: &mut dyn Observer,
    ) -> Result<PortReply> {
        let Prepared { invoker, case, is_untyped, is_undeclared, stub_calls } = prepared;
        let calls = self.may_doubt_start_up(oracle, invoker).then_some(stub_calls);
        let observer = &mut Recording { observer, calls };
        oracle.aside(|oracle| {
            let start = oracle.cycles();
            let watch =
                is_untyped.then(|| doubts::FloatWatch::begin(self, oracle, invoker)).flatten();
            let (effects, _) = match watch {
                Some(mut watch) => {
                    let ran = invoker.run(oracle, case, &mut (&mut watch, observer))?;
                    watch.end(self, oracle, invoker);
                    ran
                }
                None => invoker.run(oracle, case, observer)?,
            };
            if *is_undeclared {
                self.doubt_arguments(oracle, &invoker.signature, start);
            }
            oracle.end_call().map(|()| effects.reply)
        })
    }

    fn conclude(
        &self,
        oracle: &mut Oracle,
        call: &NamedCall,
        Prepared { invoker, case, stub_calls, .. }: &Prepared,
        before: &Snapshot,
        reply: Result<PortReply>,
    ) -> Result<PortReply> {
        let kept = (call.keeps && reply.is_ok()).then(|| oracle.snapshot());
        oracle.restore(before)?;
        let doubt = self.doubt_start_up_with(oracle, invoker, case, stub_calls);
        kept.map_or(Ok(()), |kept| oracle.restore(&kept))?;
        match (reply, doubt) {
            (Err(error), Some(doubt)) => Err(error.note(format_args!("  {doubt}"))),
            (reply, doubt) => {
                self.memo().warnings.extend(doubt);
                reply
            }
        }
    }

    fn prepare(&self, oracle: &Oracle, named: &NamedCall) -> Result<Prepared> {
        let call = &named.call;
        let is_plain = named.says_nothing_of_types() && named.registers.iter().all(Option::is_none);
        let mut prepared = None;
        if is_plain && self.is_declared(&call.function) {
            let invoker = self.declared(&call.function)?;
            match self.case(oracle, &invoker.signature, call) {
                Err(_) if passes_own_pointers(&invoker.signature, call) => {}
                case => prepared = Some(Prepared::new(invoker, case?)),
            }
        }
        let mut prepared = match prepared {
            Some(prepared) => prepared,
            None => {
                let invoker = self.undeclared(oracle, named)?;
                let case = self.case(oracle, &invoker.signature, call)?;
                Prepared {
                    is_untyped: named.says_nothing_of_types(),
                    is_undeclared: true,
                    ..Prepared::new(invoker, case)
                }
            }
        };
        prepared.invoker.budget = named.budget;
        Ok(prepared)
    }

    /// An expression is worked out, unless a string is wanted: then it is that string.
    fn case(&self, oracle: &Oracle, signature: &Signature, call: &PortCall) -> Result<Case> {
        let mut call = call.clone();
        for (arg, item) in call.args.iter_mut().zip(signature.inputs()) {
            *arg = match (expression(arg), item.length) {
                (Some(text), Some(_)) => json!(text),
                (Some(text), None) => match self.scope().parse(text)?.fixed() {
                    Some(value) => json!(value),
                    None => json!(self.address(oracle, text)?),
                },
                (None, _) => continue,
            };
        }
        signature.case(&call).map_err(Error::bad_input)
    }

    /// Its signature follows from what it is passed.
    fn undeclared(&self, oracle: &Oracle, named: &NamedCall) -> Result<Invoker> {
        let NamedCall { call, registers, result_in, .. } = named;
        let item = |ty: &str, register: &Option<String>| match register {
            Some(register) => json!({"type": ty, "register": register}),
            None => json!({"type": ty}),
        };
        let declared = self.is_declared(&call.function).then(|| self.declared(&call.function).ok());
        let declared = declared.flatten();
        let mut declared = declared.iter().flat_map(|own| own.signature.arguments());
        let argument = |(arg, register): (&Json, &Option<String>)| match arg {
            _ if register.is_none()
                && declared.next().is_some_and(|own| own.is_float())
                && arg.is_number() =>
            {
                Ok(item("f32", register))
            }
            Json::Number(number) if number.is_f64() => Ok(item("f32", register)),
            Json::Number(number) if register.is_some() && !fits_32_bits(number) => {
                Ok(item("i64", register))
            }
            Json::Number(_) | Json::Bool(_) | Json::Null => Ok(item("i32", register)),
            _ if expression(arg).is_some() => Ok(item("i32", register)),
            _ if Blob::from_json(arg).is_some() => Ok(item("string", register)),
            _ => Err(Error::bad_input(format!(
                "to pass {arg}, declare `{}` under a scenario's [functions]",
                call.function
            ))),
        };
        let arguments =
            call.args.iter().zip(registers).map(argument).collect::<Result<Vec<_>>>()?;
        let result = item(call.returns.as_deref().unwrap_or("i32"), result_in);
        let address = match self.address(oracle, &call.function) {
            Err(_) if self.is_declared(&call.function) => {
                self.declared(&call.function)?.signature.spot.address
            }
            found => found?,
        };
        let key = json!([call.function, address, arguments, result]).to_string();
        self.bound(key, || {
            Signature::bind(
                &FunctionSpec::undeclared(&call.function, address, &arguments, &result)?,
                self,
            )
        })
    }

    /// The names of the functions that the scenario declares.
    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.scenario().spec().functions.iter().map(|function| function.name.as_str())
    }

    #[doc(hidden)]
    pub fn is_declared(&self, name: &str) -> bool {
        self.names().any(|declared| declared == name)
    }

    #[doc(hidden)]
    pub fn declared(&self, name: &str) -> Result<Invoker> {
        let spec = self.scenario().spec().functions.iter().find(|function| function.name == name);
        let spec = spec.ok_or_else(|| {
            let (scenario, hint) = (self.scenario().name(), suggestion(name, self.names()));
            Error::bad_input(format!("{scenario} declares no [functions.{name}]; {hint}"))
        })?;
        self.bound(name.into(), || Signature::bind(spec, self))
    }

    /// Whether the function at this address is declared to return a float.
    #[doc(hidden)]
    pub fn returns_float(&self, oracle: &Oracle, at: u32) -> bool {
        let own = self.declared_at(oracle, at);
        own.iter()
            .flat_map(|own| &own.signature.items)
            .any(|item| item.is_output && item.is_float())
    }

    /// The registers that hold the results of the function at this address, if it is declared.
    pub(crate) fn declared_results(&self, oracle: &Oracle, at: u32) -> Option<Vec<RegisterValue>> {
        let registers = self.declared_at(oracle, at)?.signature.result_registers().into_iter();
        let mask = |bytes: u32| u128::MAX >> (128 - 8 * bytes.clamp(1, 16));
        Some(
            registers
                .map(|(id, bytes)| RegisterValue { id, value: 0, mask: mask(bytes) })
                .collect(),
        )
    }

    fn declared_at(&self, oracle: &Oracle, at: u32) -> Option<Invoker> {
        let mut declared = self.names().filter_map(|name| self.declared(name).ok());
        declared.find(|own| own.signature.spot.address == oracle.machine().canonical(at))
    }

    fn bound(&self, key: String, bind: impl FnOnce() -> Result<Signature>) -> Result<Invoker> {
        if let Some(known) = self.memo().bound.get(&key) {
            return Ok(known.clone());
        }
        let invoker = Invoker::new(bind()?);
        let bound = &mut self.memo().bound;
        if bound.len() == MAX_BOUND {
            bound.clear();
        }
        bound.insert(key, invoker.clone());
        Ok(invoker)
    }

    pub(crate) fn memo(&self) -> MutexGuard<'_, Memo> {
        self.0.memo.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn scenario(&self) -> &Scenario {
        &self.0.scenario
    }

    pub(crate) fn scope(&self) -> &Scope {
        &self.0.scope
    }

    pub(crate) fn types(&self) -> Types<'_> {
        Types::new(self.scenario().spec(), self.scope(), self.0.max_alignment)
    }

    pub(crate) fn stubs_and_events(&self) -> (&[Stub], &[Logged]) {
        (&self.0.stubs, &self.0.events)
    }

    pub(crate) fn isa(&self) -> &'static dyn Isa {
        self.0.isa
    }

    pub(crate) fn convention(&self) -> &'static Convention {
        self.0.convention
    }
}

fn expression(arg: &Json) -> Option<&str> {
    arg.get("expression")?.as_str()
}

fn fits_32_bits(number: &serde_json::Number) -> bool {
    number.as_i64().is_some_and(|value| (-1 << 31..1 << 32).contains(&value))
}

/// Whether the call has a number for each of the function's C arguments, as if it were not declared.
fn passes_own_pointers(signature: &Signature, call: &PortCall) -> bool {
    let is_bare = signature.items.len() > signature.inputs().count() + 1
        || signature
            .items
            .iter()
            .any(|item| matches!(item.passing, Passing::Pointer(..) | Passing::Global(_)));
    is_bare
        && signature.arguments().count() == call.args.len()
        && call.args.iter().all(|arg| arg.is_i64() || expression(arg).is_some())
}
