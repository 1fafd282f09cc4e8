//! Calling the original's functions.

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, ArgumentSlot};
use smallvec::SmallVec;

use crate::timeline::Change;
use crate::{Error, ErrorKind, Hooks, Limit, Observer, Oracle, Outcome, Result, Tooling};

/// A replaced function takes no emulated time, but much of the host's. So a budget allows one for
/// each so many of its cycles, and at least so many in all.
const CYCLES_PER_STUB: u64 = 2000;
const MIN_STUBS: u64 = 200_000;

/// Hooks whose calls set off more hooks that call must not use up the host's stack.
const MAX_OPEN_CALLS: u32 = 32;

#[derive(Clone, Debug)]
enum Argument {
    Word(u32),
    Float(f32),
    /// It goes on the stack, and a pointer to it is passed.
    Bytes(Vec<u8>),
}

/// A call for [`Oracle::call_with`].
///
/// Public, through `sameframe`.
#[derive(Clone, Debug)]
pub struct Call {
    function: Address,
    arguments: SmallVec<[u32; 8]>,
    /// Those that follow `arguments`.
    more: Vec<Argument>,
    registers: Vec<(String, u128)>,
    budget: Option<u64>,
}

impl Call {
    /// A call with no arguments, and the oracle's budget.
    pub fn new(function: u32) -> Self {
        Self {
            function,
            arguments: SmallVec::new(),
            more: Vec::new(),
            registers: Vec::new(),
            budget: None,
        }
    }

    /// Passes integers and pointers as the console's C compilers do.
    pub fn arguments(mut self, arguments: &[u32]) -> Self {
        self.arguments = arguments.into();
        self
    }

    /// Adds an integer or pointer, after those of [`Call::arguments`].
    pub fn integer(mut self, value: u32) -> Self {
        self.more.push(Argument::Word(value));
        self
    }

    /// Adds a float.
    pub fn float(mut self, value: f32) -> Self {
        self.more.push(Argument::Float(value));
        self
    }

    /// Adds a pointer to a copy of these bytes, which lasts as long as the call.
    pub fn bytes(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.more.push(Argument::Bytes(bytes.into()));
        self
    }

    /// Adds a pointer to a copy of this string, with a terminator.
    pub fn text(self, text: impl AsRef<[u8]>) -> Self {
        self.bytes([text.as_ref(), &[0]].concat())
    }

    /// Passes a value in a named register, as hand-written code needs.
    pub fn register(mut self, name: &str, value: u128) -> Self {
        self.registers.push((name.into(), value));
        self
    }

    /// The clock cycles after which the call is given up.
    pub fn budget(mut self, cycles: u64) -> Self {
        self.budget = Some(cycles);
        self
    }
}

impl Oracle {
    /// Sets the cycles after which a call with no [budget](Call::budget) of its own is given up.
    /// At first that is one emulated second.
    pub fn set_budget(&mut self, cycles: u64) {
        self.budget = Some(cycles);
    }

    /// Calls a C function with interrupts masked, gives its result, and undoes all that it did.
    pub fn call(&mut self, function: u32, arguments: &[u32]) -> Result<u32> {
        let call = Call::new(function).arguments(arguments);
        self.isolated(|oracle| {
            oracle.enter_call(&call)?;
            oracle.finish_call(&call, &mut ())?;
            Ok(oracle.result())
        })
    }

    /// Calls a function under `hooks`, and gives what `read` finds as it returns. The registers
    /// are then put back, but changes to memory stay: wrap it in [`Oracle::isolated`] to undo them.
    pub fn call_with<T>(
        &mut self,
        call: &Call,
        hooks: &mut Hooks,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.call_observed(call, hooks, read)
    }

    pub(crate) fn call_observed<T>(
        &mut self,
        call: &Call,
        observer: &mut dyn Observer,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.aside(|oracle| {
            oracle.enter_call(call)?;
            let result = oracle.finish_call(call, observer).and_then(|()| read(oracle));
            oracle.change(Change::EndCall)?;
            result
        })
    }

    /// At a function's first instruction: its integer or pointer argument numbered `index`, from 0.
    pub fn argument(&self, index: usize) -> Result<u32> {
        let convention = self.convention();
        match convention.slot(index) {
            ArgumentSlot::Register(id) => Ok(self.machine.register(id) as u32),
            ArgumentSlot::Stack(offset) => {
                let stack = self.machine.stack_pointer();
                self.read(
                    stack.wrapping_add(convention.stack_arguments_offset).wrapping_add(offset),
                )
            }
        }
    }

    /// After a function has returned: its result, from `d0` or `v0`.
    pub fn result(&self) -> u32 {
        self.machine.register(self.convention().result_register) as u32
    }

    /// Sets `d0` or `v0`, for a function that is replaced or has just returned.
    pub fn set_result(&mut self, value: u32) -> Result<()> {
        let convention = self.convention();
        self.change(Change::Register(convention.result_register, convention.widen(value)))
    }

    /// At a function's first instruction: its float argument numbered `index`. The PS2 has registers
    /// for floats, which are counted apart from integers. Elsewhere all arguments are counted together.
    pub fn float_argument(&self, index: usize) -> Result<f32> {
        let bits = match (self.float_register(index), &self.convention().float_registers) {
            (Some(id), _) => self.machine.register(id) as u32,
            (None, None) => self.argument(index)?,
            (None, Some(_)) => {
                return Err(Error::bad_input(format!("no register holds float {index}")));
            }
        };
        Ok(f32::from_bits(bits))
    }

    /// After a function has returned: its result as a float, from `f0` on the PS2.
    pub fn float_result(&self) -> f32 {
        f32::from_bits(self.machine.register(self.float_result_register()) as u32)
    }

    /// As [`Oracle::set_result`], for a float.
    pub fn set_float_result(&mut self, value: f32) -> Result<()> {
        self.change(Change::Register(self.float_result_register(), value.to_bits().into()))
    }

    /// The register in which a function leaves a float.
    #[doc(hidden)]
    pub fn float_result_register(&self) -> RegisterId {
        let floats = self.convention().float_registers.as_ref();
        (floats.and_then(|floats| self.machine.isa().register_named(floats.result)))
            .unwrap_or(self.convention().result_register)
    }

    fn float_register(&self, index: usize) -> Option<RegisterId> {
        let name = self.convention().float_registers.as_ref()?.arguments.get(index)?;
        self.machine.isa().register_named(name)
    }

    pub(crate) fn enter_call(&mut self, call: &Call) -> Result<()> {
        let convention = self.convention();
        let named =
            call.registers.iter().map(|(name, value)| Ok((self.register_id(name)?, *value)));
        let mut registers = named.collect::<Result<SmallVec<[_; 8]>>>()?;
        let (mut words, mut floats, mut data) = (call.arguments.clone(), 0, Vec::new());
        for argument in &call.more {
            match argument {
                Argument::Word(word) => words.push(*word),
                Argument::Float(value) if let Some(id) = self.float_register(floats) => {
                    registers.push((id, value.to_bits().into()));
                    floats += 1;
                }
                Argument::Float(value) => words.push(value.to_bits()),
                Argument::Bytes(bytes) => {
                    data.push((words.len(), bytes));
                    words.push(0);
                }
            }
        }
        let mut stack = SmallVec::from_elem(0, convention.home_bytes as usize);
        for (index, &value) in words.iter().enumerate() {
            match convention.slot(index) {
                ArgumentSlot::Register(id) => registers.push((id, convention.widen(value))),
                ArgumentSlot::Stack(offset) => {
                    let big_endian = self.console().is_big_endian();
                    stack.resize(offset as usize, 0);
                    stack.extend(if big_endian {
                        value.to_be_bytes()
                    } else {
                        value.to_le_bytes()
                    });
                }
            }
        }
        let mut pointers = Vec::new();
        for (index, bytes) in data {
            stack.resize(stack.len().next_multiple_of(16), 0);
            pointers.push((index, stack.len() as u32));
            stack.extend_from_slice(bytes);
        }
        self.progress.handled_trap = None;
        self.change(Change::BeginCall(call.function, stack))
            .map_err(|e| e.context("the call's stack"))?;
        // Named registers come first in the list, and must win.
        for (id, value) in registers.into_iter().rev() {
            self.change(Change::Register(id, value))?;
        }
        pointers.into_iter().try_for_each(|(index, offset)| self.point_into_stack(index, offset))
    }

    /// Makes an argument point this far into the stack arguments.
    fn point_into_stack(&mut self, index: usize, offset: u32) -> Result<()> {
        let convention = self.convention();
        let base = self.machine.stack_pointer().wrapping_add(convention.stack_arguments_offset);
        let pointer = base.wrapping_add(offset);
        match convention.slot(index) {
            ArgumentSlot::Register(id) => {
                self.change(Change::Register(id, convention.widen(pointer)))
            }
            ArgumentSlot::Stack(slot) => self.write(base.wrapping_add(slot), pointer),
        }
    }

    pub(crate) fn finish_call(&mut self, call: &Call, observer: &mut dyn Observer) -> Result<()> {
        let budget =
            call.budget.or(self.budget).unwrap_or_else(|| self.machine.info().cycles_per_second);
        let top = self.machine.stack_pointer();
        let problem = match self.run_within_budget(observer, budget, budget) {
            // No instruction lies at a call's return address, so no trap there tells of the return.
            Ok(Outcome::Returned) => {
                return self.report_returns(observer, self.machine.canonical(self.pc()));
            }
            Ok(Outcome::Limit) => format!(
                "did not return within {budget} cycles; it is at {:#x}. If it waits for an \
                 interrupt or a device, stub the routine that waits; if it is only long, raise the budget",
                self.pc()
            ),
            Ok(Outcome::Stopped) => "was stopped by a hook".into(),
            Ok(Outcome::Exited(status)) => format!("ended the program with status {status}"),
            Err(error) => return Err(self.blame_overflow(top, error)),
        };
        let message = format!("the call of {:#x} {problem}", call.function);
        Err(self.blame_overflow(top, Error::new(ErrorKind::GuestFault, message)))
    }

    pub(crate) fn run_within_budget(
        &mut self,
        observer: &mut dyn Observer,
        cycles: u64,
        budget: u64,
    ) -> Result<Outcome> {
        if self.open_calls == MAX_OPEN_CALLS {
            let cause = format!("calls made from hooks may nest {MAX_OPEN_CALLS} deep");
            return Err(Error::bad_input(cause));
        }
        let allowed = (budget / CYCLES_PER_STUB).max(MIN_STUBS);
        let outer = std::mem::replace(&mut self.stubs_left, allowed);
        self.open_calls += 1;
        let outcome = self.run_observed(observer, Limit::Cycles(cycles));
        self.open_calls -= 1;
        self.stubs_left = outer;
        outcome
    }

    /// Counts the function at `at` against the call's budget, if it has just been replaced.
    pub(crate) fn count_stub(&mut self, at: Address) -> Result<()> {
        if self.is_at(at) {
            return Ok(());
        }
        self.stubs_left = self.stubs_left.checked_sub(1).ok_or_else(|| {
            let cause = format!(
                "the call did not return within its budget, which it spent on calling stubs, the last at {at:#x}. \
                 If it is a thread that never returns, tick it with `yields`; if it is only long, raise the budget"
            );
            Error::new(ErrorKind::GuestFault, cause)
        })?;
        Ok(())
    }
}
