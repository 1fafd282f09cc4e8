//! `[events]` and `[stubs]`: functions of the original that are logged or replaced.

use std::ops::RangeInclusive;

use sameframe_oracle::Result;

use crate::document::{Content, Located, Node, Place};
use crate::expression::Formula;

const KEYS: &[&str] = &["at", "args", "when", "from"];

/// The calls of one function that a scenario cares about.
#[derive(Clone, Debug)]
pub(crate) struct LoggedSpec {
    pub name: String,
    pub place: Place,
    pub at: Formula,
    pub args: Arguments,
    pub when: Option<Formula>,
    pub callers: Option<Callers>,
}

#[derive(Clone, Debug)]
pub(crate) enum Arguments {
    /// So many C arguments.
    Count(usize),
    Listed(Vec<Formula>),
}

/// Only calls made from here count.
#[derive(Clone, Debug)]
pub(crate) enum Callers {
    Function(Formula),
    Between(Formula, Formula),
}

#[derive(Clone, Debug)]
pub struct StubSpec {
    pub(crate) call: LoggedSpec,
    pub(crate) returns: Vec<Formula>,
    pub(crate) range: Option<RangeInclusive<i64>>,
    pub(crate) register: Option<Located<String>>,
}

/// It starts a cell of a trace, which a spreadsheet must not take for a formula.
pub(super) fn check_event_name(node: &Node) -> Result<()> {
    let starts_well = node.key.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if !starts_well || !node.key.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c)) {
        return Err(
            node.error("an event's name starts with a letter, and may hold digits and _-.:")
        );
    }
    Ok(())
}

impl LoggedSpec {
    pub(super) fn read_event(node: &Node) -> Result<Self> {
        check_event_name(node)?;
        Self::read(node, &[])
    }

    fn read(node: &Node, other_keys: &[&str]) -> Result<Self> {
        let at = match node.is_table() {
            true => {
                node.expect_keys(&[KEYS, other_keys].concat())?.optional("at", Formula::read)?
            }
            false => Some(Formula::read(node)?),
        };
        let args = match node.get("args") {
            Some(count) if matches!(count.content, Content::Integer(_)) => {
                Arguments::Count(count.integer(0..=16)?)
            }
            _ => Arguments::Listed(node.each("args", Formula::read)?),
        };
        Ok(Self {
            name: node.key.clone(),
            place: node.place(),
            at: at.unwrap_or_else(|| Formula::key_of(node)),
            args,
            when: node.optional("when", Formula::read)?,
            callers: node.optional("from", Callers::read)?,
        })
    }
}

impl Callers {
    fn read(node: &Node) -> Result<Self> {
        match node.items() {
            [function] => Ok(Self::Function(Formula::read(function)?)),
            [start, end] => Ok(Self::Between(Formula::read(start)?, Formula::read(end)?)),
            _ => Err(node.error("`from` is a function, or [START, END]")),
        }
    }
}

impl StubSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let result = |node: &Node| match node.content {
            Content::Float(value) => Ok(Formula::number((value as f32).to_bits().into(), node)),
            _ => Formula::read(node),
        };
        Ok(Self {
            call: LoggedSpec::read(node, &["returns", "register", "range"])?,
            returns: node.each("returns", result)?,
            range: node.optional("range", Node::range)?,
            register: node.optional("register", Node::located_text)?,
        })
    }
}
