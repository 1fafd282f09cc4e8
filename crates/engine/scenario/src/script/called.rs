//! Ticks that the scenario makes by calling: a function once a tick, or a thread up to its next yield.

use sameframe_machine::Address;
use sameframe_oracle::{Error, ErrorKind, Observer, Oracle, Outcome, Result, Tooling};

use super::Script;
use crate::Spot;
use crate::expression::Context;
use crate::field::Storage;
use crate::plan::{ScriptedCall, TickRule};

impl Script {
    pub(super) fn tick_by_call(
        &mut self,
        oracle: &mut Oracle,
        observer: &mut dyn Observer,
        call: &ScriptedCall,
    ) -> Result<Outcome> {
        if self.hits.open_call.take().is_some() {
            oracle.end_call()?;
        }
        let call = call.call(oracle, self.tick);
        // Ending the call would put other values in the registers that fields name.
        if self.plan.storages.iter().any(Storage::reads_registers) {
            oracle.open_call(&call)?;
            self.hits.open_call = Some(oracle.machine().return_point().stack_pointer);
            oracle.run_call(&call, &mut (&mut *self, observer))?;
        } else {
            oracle.commit_call(&call, &mut (&mut *self, observer))?;
        }
        self.end_tick(oracle);
        Ok(Outcome::Limit)
    }

    /// Runs until the thread yields, `observer` stops it, or `cycles` have passed.
    pub(super) fn tick_thread(
        &mut self,
        oracle: &mut Oracle,
        observer: &mut dyn Observer,
        call: &ScriptedCall,
        yields: &[Spot],
        cycles: u64,
    ) -> Result<Outcome> {
        let budget = call.budget(oracle);
        if !self.is_mid_tick() {
            self.wake_thread(oracle, call)?;
        }
        let deadline = *self.deadline.get_or_insert(oracle.cycles().saturating_add(budget));
        let (left, top) = (deadline.saturating_sub(oracle.cycles()), self.hits.open_call);
        let observers = &mut (&mut *self, observer);
        match oracle.run_budgeted(observers, cycles.min(left), budget, top.unwrap_or(0))? {
            Outcome::Returned => Ok(Outcome::Exited(oracle.result() as i32)),
            Outcome::Limit if oracle.cycles() >= deadline => {
                let cause = format!(
                    "the thread did not yield at {:#x} within {budget} cycles; it is at {:#x}. If it waits \
                     there, add that function to `yields` or stub it; if it is only long, raise the `budget`",
                    yields[0].address,
                    oracle.pc()
                );
                Err(Error::new(ErrorKind::GuestFault, cause))
            }
            outcome => Ok(outcome),
        }
    }

    /// Starts the thread, or returns from where it yielded. A saved state may stand there too.
    fn wake_thread(&mut self, oracle: &mut Oracle, call: &ScriptedCall) -> Result<()> {
        let at = oracle.machine().canonical(oracle.pc());
        self.yielded = None;
        if !self.is_yield(oracle, at) {
            if self.hits.open_call.is_none() {
                oracle.open_call(&call.call(oracle, self.tick))?;
            }
        } else if !self.answer_stub(oracle, at)? {
            oracle.return_now()?;
        }
        self.hits.open_call.get_or_insert(oracle.machine().return_point().stack_pointer);
        Ok(())
    }

    pub(super) fn is_yield(&self, oracle: &Oracle, at: Address) -> bool {
        let TickRule::Thread(_, yields) = &self.plan.tick else { return false };
        yields.iter().any(|spot| spot.is_reached(at, Context::new(oracle, self.tick)))
    }

    /// This comes after the stop's events, since the call that yields is the last of its tick.
    pub(super) fn stop_at_yield(&mut self, oracle: &mut Oracle, at: Address) {
        if self.is_mid_tick() && self.is_yield(oracle, at) {
            self.yielded = Some(oracle.cycles());
            self.end_tick(oracle);
            oracle.stop();
        }
    }
}
