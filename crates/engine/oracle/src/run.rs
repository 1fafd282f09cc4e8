//! Running the machine, and telling an observer of its stops.

use sameframe_machine::{Address, Moment, Stop};
use smallvec::SmallVec;

use crate::{Error, ErrorKind, Hooks, Observer, Oracle, Result, Tooling};

/// Replaced functions take no time, so ones that return into each other would never end.
const MAX_TRAPS_AT_ONE_MOMENT: u32 = 10_000;

/// How far a run may go. Every run has a bound.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// This many more vertical blanks; on the PS2, which has none here, sixtieths of a second.
    VSyncs(u64),
    /// At least this many more clock cycles. 1 is one instruction.
    Cycles(u64),
}

/// Why a run ended.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It reached its [`Limit`].
    Limit,
    /// A hook called [`Oracle::stop`].
    Stopped,
    /// The program ended with this status.
    Exited(i32),
    /// The function being called returned.
    Returned,
}

impl Oracle {
    /// Runs with no hooks.
    pub fn run(&mut self, limit: Limit) -> Result<Outcome> {
        self.run_observed(&mut (), limit)
    }

    /// Runs, calling `hooks` on the way. An error from a hook ends the run and is returned.
    pub fn run_with(&mut self, hooks: &mut Hooks, limit: Limit) -> Result<Outcome> {
        self.run_observed(hooks, limit)
    }

    /// Runs until the instruction at `address` is next. It is an error not to get there in time.
    pub fn run_to(&mut self, address: u32, limit: Limit) -> Result<()> {
        let mut hooks = Hooks::new();
        hooks.before(address, |oracle| {
            oracle.stop();
            Ok(())
        });
        match self.run_with(&mut hooks, limit)? {
            Outcome::Stopped => Ok(()),
            _ => Err(Error::new(
                ErrorKind::NothingChecked,
                format!(
                    "{address:#x} was not reached within {limit:?}; the game is at {:#x}",
                    self.pc()
                ),
            )),
        }
    }

    /// From a hook: ends the run once this stop's hooks have been called. The next run resumes
    /// exactly, and does not call them again.
    pub fn stop(&mut self) {
        self.stop_requested = true;
    }

    pub(crate) fn run_observed(
        &mut self,
        observer: &mut dyn Observer,
        limit: Limit,
    ) -> Result<Outcome> {
        self.run_bounded(observer, self.bounds(limit))
    }

    pub(crate) fn run_bounded(
        &mut self,
        observer: &mut dyn Observer,
        bounds: (Moment, u64),
    ) -> Result<Outcome> {
        // A hook may ask for a stop and then call a function, which is a run of its own.
        let outer_request = std::mem::replace(&mut self.stop_requested, false);
        self.planted.update(self.machine.as_mut(), observer);
        let outcome = self.run_loop(observer, bounds);
        self.stop_requested = outer_request;
        outcome
    }

    /// The moment and the VSync count at which to end.
    pub(crate) fn bounds(&self, limit: Limit) -> (Moment, u64) {
        let now = self.machine.now();
        match limit {
            Limit::Cycles(cycles) => (now.saturating_add(cycles), u64::MAX),
            Limit::VSyncs(count) => {
                let info = self.machine.info();
                let last = self.frames().saturating_add(count);
                if info.has_video() {
                    // The bound on time only guards against a machine that stalls.
                    (now.saturating_add(count.saturating_mul(info.cycles_per_second)), last)
                } else {
                    (last.saturating_mul(info.cycles_per_frame()), u64::MAX)
                }
            }
        }
    }

    fn run_loop(
        &mut self,
        observer: &mut dyn Observer,
        (until, last_vsync): (Moment, u64),
    ) -> Result<Outcome> {
        let mut traps_at_this_moment = 0;
        loop {
            let now = self.machine.now();
            if self.stop_requested {
                return Ok(Outcome::Stopped);
            }
            if now >= until || (last_vsync != u64::MAX && self.machine.vsyncs() >= last_vsync) {
                return Ok(Outcome::Limit);
            }
            let until = until.min(self.keep_keyframes(now));
            let handled = self.progress.handled_trap;
            let pass_trap = handled.is_some_and(|(moment, at)| moment == now && self.is_at(at));
            self.unchanged = None;
            let stop = self.machine.run(until, pass_trap);
            self.report_accesses_and_events(observer)?;
            match stop {
                Stop::Paused => {}
                Stop::Trap => {
                    traps_at_this_moment =
                        if self.machine.now() == now { traps_at_this_moment + 1 } else { 0 };
                    if traps_at_this_moment > MAX_TRAPS_AT_ONE_MOMENT {
                        let message =
                            format!("hooks at {:#x} send the game round in a circle", self.pc());
                        return Err(Error::new(ErrorKind::GuestFault, message));
                    }
                    self.report_trap(observer)?;
                }
                Stop::Returned => return Ok(Outcome::Returned),
                Stop::Exited(status) => return Ok(Outcome::Exited(status)),
                Stop::Fault(fault) => return Err((*fault).into()),
            }
        }
    }

    /// Takes a keyframe if one is due, and says when the next is.
    #[inline]
    fn keep_keyframes(&mut self, now: Moment) -> Moment {
        let Some(timeline) = &mut self.timeline else { return Moment::MAX };
        if now - timeline.last_keyframe() >= self.keyframe_cycles {
            timeline.add_keyframe(self.machine.as_mut());
        }
        timeline.last_keyframe() + self.keyframe_cycles
    }

    #[inline]
    fn report_accesses_and_events(&mut self, observer: &mut dyn Observer) -> Result<()> {
        let (accesses, events) = match (self.machine.accesses(), self.machine.device_events()) {
            ([], []) => return Ok(()),
            (&[only], []) => return observer.accessed(self, &only),
            // A callback may run the machine, which replaces its lists.
            (accesses, events) => (SmallVec::<[_; 16]>::from_slice(accesses), events.to_vec()),
        };
        accesses.iter().try_for_each(|access| observer.accessed(self, access))?;
        events.iter().try_for_each(|event| observer.device_event(self, event))
    }

    fn report_trap(&mut self, observer: &mut dyn Observer) -> Result<()> {
        let at = self.machine.canonical(self.machine.pc());
        // Set first for the sake of snapshots taken by a callback, and again for calls made by one.
        self.progress.handled_trap = Some((self.machine.now(), at));
        self.report_returns(observer, at)?;
        if self.is_at(at) {
            observer.arrived(self, at)?;
        }
        if self.is_at(at) {
            observer.replace(self, at)?;
        }
        if self.open_calls > 0 {
            crate::lent::replace(self, at)?;
            self.count_stub(at)?;
        }
        self.progress.handled_trap = Some((self.machine.now(), at));
        Ok(())
    }

    pub(crate) fn report_returns(
        &mut self,
        observer: &mut dyn Observer,
        at: Address,
    ) -> Result<()> {
        if self.progress.awaited_returns.is_empty() {
            return Ok(());
        }
        let stack_pointer = self.machine.stack_pointer();
        let here = sameframe_machine::ReturnPoint { address: at, stack_pointer };
        // A tail jump makes several functions return at once; the innermost comes first.
        while let Some(index) = self.progress.awaited_returns.iter().rposition(|&(p, _)| p == here)
        {
            let (_, tag) = self.progress.awaited_returns.remove(index);
            observer.returned(self, tag)?;
        }
        Ok(())
    }
}
