//! The steps that lead from power-on to a scenario's first tick.

use sameframe_formats::PadScript;
use sameframe_machine::Pads;
use sameframe_oracle::{Error, ErrorKind, Oracle, Outcome, Result, Tooling};

use crate::document::Node;
use crate::expression::{Context, Expr, Scope};
use crate::plan::{ScriptedCall, Spot, default_patience};
use crate::poke::Write;
use crate::script::Script;

const KEYS: [&str; 11] = [
    "poke", "hold", "call", "args", "input", "vsyncs", "ticks", "until", "reach", "every", "within",
];

/// Pokes, then a call, then running until all of the step's ends are met.
#[derive(Clone, Debug)]
pub(crate) struct StartStep {
    place: String,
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
    within: u64,
}

impl StartStep {
    pub fn read(node: &Node, root: &Node, scope: &Scope) -> Result<Self> {
        if node.is_table() {
            node.expect_keys(&KEYS)?;
        }
        if let (Some(_), Some(ticks)) = (node.get("vsyncs"), node.get("ticks")) {
            return Err(ticks.error("a step of the start has `vsyncs` or `ticks`, not both"));
        }
        let writes = |key| {
            node.list(key)
                .iter()
                .map(|poke| Write::read_plain(poke, root, scope))
                .collect::<Result<_>>()
        };
        let input = node.optional("input", Node::path)?.filter(|_| scope.original().is_some());
        let input = input.map(PadScript::open).transpose()?;
        let until = if node.is_table() {
            node.get("until")
        } else {
            Some(node).filter(|node| node.count().is_err())
        };
        let length = node
            .get("vsyncs")
            .or(node.get("ticks"))
            .or(Some(node).filter(|node| node.count().is_ok()));
        // A bare address is no condition: it would hold at once.
        let is_address = |node: &&Node| {
            scope.value(node).is_ok_and(|expr| expr.fixed().is_some_and(|value| value > 1))
        };
        let reach = node.get("reach").or(until.filter(is_address));
        let until = until.filter(|node| !is_address(node));
        let has_goal = until.or(reach).is_some();
        let input_length = input.as_ref().filter(|_| !has_goal).map_or(0, PadScript::ticks);
        let every =
            node.optional("every", |every| every.choice(&[("vsync", false), ("tick", true)]))?;
        Ok(Self {
            place: node.place(),
            pokes: writes("poke")?,
            holds: writes("hold")?,
            call: node.optional("call", |_| ScriptedCall::read(node, scope))?,
            by_ticks: every.unwrap_or(node.get("ticks").is_some()),
            at_least: length.map(Node::count).transpose()?.unwrap_or(input_length),
            until: until.map(|until| scope.value(until)).transpose()?,
            reach: reach.map(|reach| Spot::read(reach, scope)).transpose()?,
            within: node.optional("within", Node::count)?.unwrap_or(default_patience(scope)),
            input,
        })
    }

    pub fn play(&self, oracle: &mut Oracle, script: &mut Script) -> Result<()> {
        for poke in &self.pokes {
            if !poke.apply(oracle, 0)? {
                return Err(Error::bad_input("what this poke writes to is not there yet")
                    .context(&poke.place));
            }
        }
        if let Some(call) = &self.call {
            oracle
                .commit_call(&call.call(Context::new(oracle, 0)), script)
                .map_err(|e| e.context(&self.place))?;
        }
        for unit in 0.. {
            let is_ripe = unit >= self.at_least;
            let until_holds = |oracle: &Oracle| {
                self.until.as_ref().is_none_or(|until| until.holds(Context::new(oracle, 0)))
            };
            if is_ripe && self.reach.is_none() && until_holds(oracle) {
                break;
            }
            if unit >= self.at_least + self.within {
                let unit = if self.by_ticks { "ticks" } else { "VSyncs" };
                return Err(self.never(&format!(
                    "within {} {unit}; check it, or raise `within`",
                    self.within
                )));
            }
            if script.movie.is_none() {
                oracle.set_pads(
                    &self
                        .input
                        .as_ref()
                        .map_or_else(Pads::default, |input| input.pads_at(unit + 1)),
                );
            }
            for hold in &self.holds {
                hold.apply(oracle, 0)?;
            }
            script.goal =
                self.reach.clone().filter(|_| is_ripe).map(|spot| (spot, self.until.clone()));
            let outcome = if self.by_ticks {
                script.run_tick(oracle)?
            } else {
                script.run(oracle, &mut (), 1, u64::MAX)?
            };
            if let Outcome::Exited(status) = outcome {
                return Err(self.never(&format!("before the program ended with status {status}")));
            }
            if is_ripe && self.reach.is_some() && script.goal.take().is_none() {
                break;
            }
        }
        Ok(())
    }

    fn never(&self, how: &str) -> Error {
        Error::new(
            ErrorKind::NothingChecked,
            format!("{}: the start was not reached {how}", self.place),
        )
    }
}
