//! The steps that lead from power-on to a scenario's first tick.

use sameframe_formats::PadScript;
use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Outcome, Result, Tooling};

use crate::expression::{Expr, Scope};
use crate::plan::{Arrival, ScriptedCall, bind_all};
use crate::poke::Write;
use crate::script::Script;
use crate::spec::StartStepSpec;
use crate::{Place, Runner, Spot};

/// Pokes, then a call, then running until all of the step's ends are met.
#[derive(Clone, Debug)]
pub(crate) struct StartStep {
    place: Place,
    pokes: Vec<Write>,
    /// Written again before each VSync or tick.
    holds: Vec<Write>,
    call: Option<ScriptedCall>,
    input: Option<PadScript>,
    /// Whether it goes by ticks, and not by VSyncs.
    by_ticks: bool,
    at_least: u64,
    until: Option<Expr>,
    pub reach: Option<Spot>,
    timeout: u64,
}

impl StartStep {
    pub fn bind(spec: &StartStepSpec, scope: &Scope, default_timeout: u64) -> Result<Self> {
        let input = spec.input.as_ref().map(PadScript::open).transpose()?;
        let mut until = scope.optional_value(&spec.until)?;
        // A bare address is no condition, since it would hold at once: it is a place to reach.
        let is_address =
            until.take_if(|until| until.fixed().is_some_and(|value| value > 1)).is_some();
        let reach = spec.reach.as_ref().or(spec.until.as_ref().filter(|_| is_address));
        let has_goal = until.is_some() || reach.is_some();
        let input_length = input.as_ref().filter(|_| !has_goal).map_or(0, PadScript::ticks);
        Ok(Self {
            place: spec.place.clone(),
            pokes: bind_all(&spec.pokes, scope, Write::bind)?,
            holds: bind_all(&spec.holds, scope, Write::bind)?,
            call: spec.call.as_ref().map(|call| ScriptedCall::bind(call, scope)).transpose()?,
            input,
            by_ticks: spec.by_ticks,
            at_least: spec.at_least.unwrap_or(input_length),
            until,
            reach: reach.map(|reach| Spot::bind(reach, scope)).transpose()?,
            timeout: spec.within.unwrap_or(default_timeout),
        })
    }

    pub fn play(&self, runner: &mut impl Runner, script: &mut Script) -> Result<()> {
        for poke in &self.pokes {
            if !poke.apply(runner, 0)? {
                return Err(poke.place.error("what this poke writes to is not there yet"));
            }
        }
        if let Some(call) = &self.call {
            let oracle = runner.as_oracle()?;
            oracle
                .commit_call(&call.call(oracle, 0), script)
                .map_err(|e| e.context(&self.place))?;
        }
        for unit in 0..self.at_least {
            self.play_unit(runner, script, unit)?;
        }
        self.play_to_goal(runner, script)
    }

    fn play_to_goal(&self, runner: &mut impl Runner, script: &mut Script) -> Result<()> {
        script.goal = self.reach.clone().map(|spot| Arrival { spot, when: self.until.clone() });
        let mut units = self.at_least..self.at_least + self.timeout;
        while !self.is_at_goal(runner, script) {
            let Some(unit) = units.next() else {
                let name = if self.by_ticks { "ticks" } else { "VSyncs" };
                return Err(self.never(&format!(
                    "within {} {name}; check it, or raise `within`",
                    self.timeout
                )));
            };
            self.play_unit(runner, script, unit)?;
        }
        Ok(())
    }

    fn is_at_goal(&self, runner: &impl Runner, script: &Script) -> bool {
        match self.reach {
            Some(_) => script.goal.is_none(),
            None => self.until.as_ref().is_none_or(|until| until.holds(runner.context(0))),
        }
    }

    /// Plays the step's VSync or tick with this number, from 0.
    fn play_unit(&self, runner: &mut impl Runner, script: &mut Script, unit: u64) -> Result<()> {
        if script.movie.is_none() {
            runner.set_pads(
                &self.input.as_ref().map_or_else(Pads::default, |input| input.pads_at(unit + 1)),
            );
        }
        for hold in &self.holds {
            hold.apply(runner, 0)?;
        }
        let outcome = match self.by_ticks {
            true => script.run_tick(runner)?,
            false => script.run(runner, &mut (), 1, u64::MAX)?,
        };
        match outcome {
            Outcome::Exited(status) => {
                Err(self.never(&format!("before the program ended with status {status}")))
            }
            _ => Ok(()),
        }
    }

    fn never(&self, how: &str) -> Error {
        Error::new(
            ErrorKind::NothingChecked,
            format!("{}: the start was not reached {how}", self.place),
        )
    }
}
