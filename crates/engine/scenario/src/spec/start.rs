//! `start`: the steps that lead from power-on to the first tick.

use std::path::PathBuf;

use sameframe_oracle::Result;

use super::{CallSpec, Fields, WriteSpec};
use crate::document::{Node, Place};
use crate::expression::Formula;

const KEYS: &[&str] = &[
    "poke", "hold", "call", "args", "input", "vsyncs", "ticks", "until", "reach", "every",
    "within", "budget",
];

#[derive(Clone, Debug)]
pub(crate) struct StartStepSpec {
    pub place: Place,
    pub pokes: Vec<WriteSpec>,
    pub holds: Vec<WriteSpec>,
    pub call: Option<CallSpec>,
    pub input: Option<PathBuf>,
    /// Whether it goes by ticks, and not by VSyncs.
    pub by_ticks: bool,
    pub at_least: Option<u64>,
    /// A condition, or an address to reach: only the symbols can tell which.
    pub until: Option<Formula>,
    pub reach: Option<Formula>,
    pub within: Option<u64>,
}

impl StartStepSpec {
    /// A step is a table, or is short for one: a number is its `vsyncs`, and text its `until`.
    pub(super) fn read(node: &Node, fields: &Fields) -> Result<Self> {
        let (length, until) = if node.is_table() {
            node.expect_keys(KEYS)?;
            (node.get("vsyncs").or(node.get("ticks")), node.get("until"))
        } else if node.count().is_ok() {
            (Some(node), None)
        } else {
            (None, Some(node))
        };
        if let (Some(_), Some(ticks)) = (node.get("vsyncs"), node.get("ticks")) {
            return Err(ticks.error("a step of the start has `vsyncs` or `ticks`, not both"));
        }
        let every =
            node.optional("every", |every| every.choice(&[("vsync", false), ("tick", true)]))?;
        Ok(Self {
            place: node.place(),
            pokes: node.each("poke", |poke| WriteSpec::read_plain(poke, fields))?,
            holds: node.each("hold", |hold| WriteSpec::read_plain(hold, fields))?,
            call: node.optional("call", |_| CallSpec::read(node))?,
            input: node.optional("input", Node::path)?,
            by_ticks: every.unwrap_or(node.get("ticks").is_some()),
            at_least: length.map(Node::count).transpose()?,
            until: until.map(Formula::read).transpose()?,
            reach: node.optional("reach", Formula::read)?,
            within: node.optional("within", Node::count)?,
        })
    }
}
