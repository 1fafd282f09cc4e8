//! The ways in which a call gives nonsense with no fault, each found by experiment.

mod replay;

use std::sync::Arc;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Moment, Stop};
use sameframe_oracle::{Breakpoints, Limit, Observer, Oracle, Result, Tooling};

pub(crate) use self::replay::{Recording, StubCalls};
use crate::signature::{Passing, Slot};
use crate::tracer::Decoded;
use crate::{Case, Functions, Invoker, Signature};

/// Start-up code has cleared its variables and made its heap long before this.
const START_UP_CYCLES: u64 = 20_000_000;
/// The budget of a call that is only an experiment.
const TRIAL_CYCLES: u64 = 2_000_000;
/// How many of a call's last instructions are looked at for its result.
const LAST_CYCLES: u64 = 256;
/// How many of a call's first instructions are looked at for its arguments.
const FIRST_STEPS: usize = 1000;
/// No function computes this, so it shows whether a register was written.
const UNTOUCHED: u32 = 0x7FA5_5AA5;

impl Functions {
    /// If the program has not begun to run, and this call would go otherwise once it had: says so.
    #[doc(hidden)]
    pub fn doubt_start_up(
        &self,
        oracle: &mut Oracle,
        invoker: &Invoker,
        case: &Case,
    ) -> Option<String> {
        self.doubt_start_up_with(oracle, invoker, case, &StubCalls::default())
    }

    pub(crate) fn may_doubt_start_up(&self, oracle: &Oracle, invoker: &Invoker) -> bool {
        self.scope().original().is_some_and(|original| original.entry() == Some(oracle.pc()))
            && oracle.vsyncs() == 0
            && oracle.machine().call_stack().frames().is_empty()
            && !self.scenario().spec().has_start()
            && !self.memo().settled.contains(&("start-up", invoker.signature.spot.address))
    }

    /// The caller's own stubs must not be run again, so the experiments repeat what they did.
    pub(crate) fn doubt_start_up_with(
        &self,
        oracle: &mut Oracle,
        invoker: &Invoker,
        case: &Case,
        stub_calls: &StubCalls,
    ) -> Option<String> {
        let signature = &invoker.signature;
        if !self.may_doubt_start_up(oracle, invoker) {
            return None;
        }
        self.memo().settled.insert(("start-up", signature.spot.address));
        let mut invoker = invoker.clone();
        invoker.budget = Some(TRIAL_CYCLES);
        let result = |oracle: &mut Oracle| {
            Some(invoker.isolated(oracle, case, &mut stub_calls.replay()).ok()?.reply.result)
        };
        let stack_pointer = oracle.machine().isa().stack_pointer();
        let stack = oracle.machine().register(stack_pointer);
        let main = self.address(oracle, "main").ok();
        let power_on = oracle.machine().now();
        let before = result(oracle);
        let after = oracle.isolated(|oracle| {
            let limit =
                Limit::Cycles(START_UP_CYCLES.min(oracle.machine().info().cycles_per_second));
            // A program that needs what is not modelled has started up as far as it can.
            let is_at_main = main.is_some_and(|main| oracle.run_to(main, limit).is_ok());
            if oracle.cycles() == power_on {
                _ = oracle.run(limit);
            }
            // A stub may have written to a local variable.
            if !stub_calls.is_empty() {
                oracle.set_register_by_id(stack_pointer, stack)?;
            }
            Ok((result(oracle), is_at_main))
        });
        let (after, is_at_main) = after.ok()?;
        let after = after.filter(|after| before.as_ref() != Some(after))?;
        let (when, start) = match is_at_main {
            true => ("at `main`", r#"start = "main""#),
            false => ("once the program has run a while", "a `start`"),
        };
        let mut shown = after.to_string();
        shown.truncate(shown.floor_char_boundary(60));
        Some(format!(
            "the program's start-up has not run, and `{}` depends on it: {when}, this call gives {shown}. \
             Use a scenario with {start}",
            signature.name
        ))
    }

    /// Where floats have registers of their own: warns if a call that began at `start` ignored an argument
    /// of one kind, and read one of the other kind that it was not given.
    pub(crate) fn doubt_arguments(
        &self,
        oracle: &mut Oracle,
        signature: &Signature,
        start: Moment,
    ) {
        let Some(floats) = &self.convention().float_registers else { return };
        let floats: Vec<_> =
            floats.arguments.iter().filter_map(|name| self.isa().register_named(name)).collect();
        let integers: Vec<_> = self.convention().argument_registers.clone().collect();
        let given = signature.arguments().filter_map(|item| match item.passing {
            Passing::Slot(Slot::Register(id)) | Passing::Pointer(Slot::Register(id), _) => Some(id),
            _ => None,
        });
        let given: Vec<_> = given.collect();
        // A function may be called in several ways, and each is looked into once.
        let way = given
            .iter()
            .fold(signature.spot.address, |all, &id| all.rotate_left(7) ^ u32::from(id));
        if given.is_empty() || !self.memo().settled.insert(("arguments", way)) {
            return;
        }
        let used = first_used(oracle, start);
        let is_ignored =
            |kind: &[RegisterId]| given.iter().any(|id| kind.contains(id) && !used.contains(id));
        let is_missing = |kind: &[RegisterId]| {
            kind.iter().find(|id| !given.contains(id)).is_some_and(|id| used.contains(id))
        };
        let cause = if is_ignored(&integers) && is_missing(&floats) {
            "a float argument, and was given an integer in its place. Write 1 as 1.0"
        } else if is_ignored(&floats) && is_missing(&integers) {
            "an integer argument, and was given a float in its place. Write 1.0 as 1"
        } else {
            return;
        };
        self.memo()
            .warnings
            .push(format!("`{}` reads {cause}, or declare the function", signature.name));
    }
}

/// The registers that the code since `start` read or saved before it wrote them.
fn first_used(oracle: &mut Oracle, start: Moment) -> Vec<RegisterId> {
    let (mut past, end) = (oracle.past(), oracle.cycles());
    past.seek(start);
    let (mut used, mut written) = (Vec::new(), Vec::new());
    for _ in 0..FIRST_STEPS {
        let decoded = Decoded::at(past.machine(), past.machine().pc());
        let reads =
            decoded.reads.iter().map(|own| own.0).chain(decoded.pushes.iter().map(|own| own.0));
        used.extend(reads.filter(|id| !written.contains(id)));
        written.extend(decoded.writes.iter().map(|own| own.0));
        if past.run(past.machine().now() + 1, true) != Stop::Paused || past.machine().now() >= end {
            break;
        }
    }
    used
}

/// Finds out whether a function whose result has no type leaves a float, where those have a register.
pub(crate) struct FloatWatch {
    /// The integer result's, and the float's.
    registers: [RegisterId; 2],
    entry: Arc<Breakpoints>,
    start: Moment,
    is_entered: bool,
}

impl FloatWatch {
    pub fn begin(functions: &Functions, oracle: &Oracle, invoker: &Invoker) -> Option<Self> {
        let address = invoker.signature.spot.address;
        let registers = [oracle.convention().result_register, oracle.float_result_register()];
        let is_open =
            registers[0] != registers[1] && !functions.memo().settled.contains(&("float", address));
        is_open.then(|| Self {
            registers,
            entry: Arc::new(Breakpoints { traps: vec![address], ..Breakpoints::default() }),
            start: oracle.cycles(),
            is_entered: false,
        })
    }

    /// To be called as the function has returned.
    pub fn end(&self, functions: &Functions, oracle: &mut Oracle, invoker: &Invoker) {
        let signature = &invoker.signature;
        let float = oracle.float_result();
        if float.to_bits() == UNTOUCHED {
            return;
        }
        functions.memo().settled.insert(("float", signature.spot.address));
        if self.last_unread(oracle) != Some(self.registers[0]) {
            functions.memo().warnings.push(format!(
                "`{}` leaves the float {float:?} and no integer, so the result shown means nothing. \
                 Say that it returns \"f32\"",
                signature.name
            ));
        }
    }

    /// The one of the two registers that was written last, and not read afterwards. An integer that was
    /// also stored counts, if no float was left unread.
    fn last_unread(&self, oracle: &mut Oracle) -> Option<RegisterId> {
        let (mut past, end) = (oracle.past(), oracle.cycles());
        past.seek(end.saturating_sub(LAST_CYCLES).max(self.start));
        let (mut unread, mut last_written) = (Vec::new(), None);
        while past.machine().now() < end {
            let decoded = Decoded::at(past.machine(), past.machine().pc());
            unread.retain(|id| decoded.reads.iter().all(|(read, _)| read != id));
            for &(id, _) in decoded.writes.iter().filter(|(id, _)| self.registers.contains(id)) {
                unread.push(id);
                last_written = Some(id);
            }
            if past.run(past.machine().now() + 1, true) != Stop::Paused {
                break;
            }
        }
        // With no instruction to go by, a stub or an earlier part of the call made the result.
        let is_integer = oracle.result() != oracle.float_result().to_bits();
        unread.pop().or(last_written).or(is_integer.then_some(self.registers[0]))
    }
}

impl Observer for FloatWatch {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.entry);
    }

    fn arrived(&mut self, oracle: &mut Oracle, _: Address) -> Result<()> {
        if std::mem::replace(&mut self.is_entered, true) {
            return Ok(());
        }
        oracle.set_register_by_id(self.registers[1], UNTOUCHED.into())
    }
}
