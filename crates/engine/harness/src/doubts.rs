//! Two ways in which a call gives nonsense with no fault, each found by experiment.

use std::sync::Arc;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Moment, Stop};
use sameframe_oracle::{Breakpoints, Limit, Observer, Oracle, Result, Tooling};

use crate::tracer::Decoded;
use crate::{Case, Functions, Invoker};

/// Start-up code has cleared its variables and made its heap long before this.
const START_UP_CYCLES: u64 = 20_000_000;
/// The budget of a call that is only an experiment.
const TRIAL_CYCLES: u64 = 2_000_000;
/// How many of a call's last instructions are looked at for its result.
const LAST_CYCLES: u64 = 256;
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
        let signature = &invoker.signature;
        let is_at_power_on = self.scope().original()?.entry() == Some(oracle.pc())
            && oracle.vsyncs() == 0
            && oracle.machine().call_stack().frames().is_empty()
            && !self.scenario().spec().has_start();
        if !is_at_power_on || !self.memo().settled.insert(("start-up", signature.spot.address)) {
            return None;
        }
        let mut invoker = invoker.clone();
        invoker.budget = Some(TRIAL_CYCLES);
        let result =
            |oracle: &mut Oracle| Some(invoker.isolated(oracle, case, &mut ()).ok()?.reply.result);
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
