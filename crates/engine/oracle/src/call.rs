//! Calling the original's functions.

use sameframe_machine::{Address, ArgumentSlot};
use smallvec::SmallVec;

use crate::timeline::Change;
use crate::{Error, ErrorKind, Hooks, Limit, Observer, Oracle, Outcome, Result, Tooling};

/// A call for [`Oracle::call_with`].
///
/// Public, through `sameframe`.
#[derive(Clone, Debug)]
pub struct Call {
    function: Address,
    arguments: SmallVec<[u32; 8]>,
    registers: Vec<(String, u128)>,
    budget: Option<u64>,
}

impl Call {
    /// A call with no arguments, and a budget of one emulated second.
    pub fn new(function: u32) -> Self {
        Self { function, arguments: SmallVec::new(), registers: Vec::new(), budget: None }
    }

    /// Passes integers and pointers as the console's C compilers do.
    pub fn arguments(mut self, arguments: &[u32]) -> Self {
        self.arguments = arguments.into();
        self
    }

    /// Passes a value in a named register, as hand-written code and PS2 floats need.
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

    pub(crate) fn call_observed<O: Observer + ?Sized, T>(
        &mut self,
        call: &Call,
        observer: &mut O,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let handled_trap = self.progress.handled_trap.take();
        let was_handled = handled_trap.is_some_and(|(moment, _)| moment == self.machine.now());
        self.enter_call(call)?;
        let result = self.finish_call(call, observer).and_then(|()| read(self));
        self.change(Change::EndCall)?;
        self.progress.handled_trap =
            handled_trap.filter(|_| was_handled).map(|(_, at)| (self.machine.now(), at));
        result
    }

    /// At a function's first instruction: its integer or pointer argument numbered `index`, from 0.
    pub fn argument(&self, index: usize) -> Result<u32> {
        let convention = self.convention();
        match convention.slot(index) {
            ArgumentSlot::Register(id) => Ok(self.machine.register(id) as u32),
            ArgumentSlot::Stack(offset) => {
                let stack = self.machine.register(self.machine.isa().stack_pointer()) as u32;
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

    pub(crate) fn enter_call(&mut self, call: &Call) -> Result<()> {
        let convention = self.convention();
        let named =
            call.registers.iter().map(|(name, value)| Ok((self.register_id(name)?, *value)));
        let mut registers = named.collect::<Result<SmallVec<[_; 8]>>>()?;
        let mut stack = SmallVec::from_elem(0, convention.home_bytes as usize);
        for (index, &value) in call.arguments.iter().enumerate() {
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
        self.progress.handled_trap = None;
        self.change(Change::BeginCall(call.function, stack))
            .map_err(|e| e.context("the call's stack"))?;
        // Named registers come first in the list, and must win.
        registers
            .into_iter()
            .rev()
            .try_for_each(|(id, value)| self.change(Change::Register(id, value)))
    }

    pub(crate) fn finish_call<O: Observer + ?Sized>(
        &mut self,
        call: &Call,
        observer: &mut O,
    ) -> Result<()> {
        let budget = call.budget.unwrap_or_else(|| self.machine.info().cycles_per_second);
        let problem = match self.run_observed(observer, Limit::Cycles(budget))? {
            // No instruction lies at a call's return address, so no trap there tells of the return.
            Outcome::Returned => {
                return self.report_returns(observer, self.machine.canonical(self.pc()));
            }
            Outcome::Limit => format!(
                "did not return within {budget} cycles; it is at {:#x}. If it waits for an \
                 interrupt or a device, stub the routine that waits; if it is only long, raise the budget",
                self.pc()
            ),
            Outcome::Stopped => "was stopped by a hook".into(),
            Outcome::Exited(status) => format!("ended the program with status {status}"),
        };
        Err(Error::new(
            ErrorKind::GuestFault,
            format!("the call of {:#x} {problem}", call.function),
        ))
    }
}
