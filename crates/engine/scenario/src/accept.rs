//! Differences that a port's author has decided to live with.

use std::ops::RangeInclusive;

use sameframe_oracle::{Result, suggestion};

use crate::FieldFormat;
use crate::document::{Content, Node};

/// A difference in one field, with its reason and the bounds past which it fails again.
#[derive(Clone, Debug)]
pub struct Accepted {
    /// An index into the scenario's fields.
    pub field: usize,
    pub reason: String,
    /// The furthest that the two values may be apart.
    pub within: Option<f64>,
    /// The most ticks on which they may differ.
    pub ticks: Option<u64>,
    pub during: RangeInclusive<u64>,
}

impl Accepted {
    pub(crate) fn read(node: &Node, fields: &[FieldFormat]) -> Result<Self> {
        node.expect_keys(&["field", "reason", "within", "ticks", "from", "to"])?;
        let reason = node.require("reason")?;
        if reason.text()?.trim().is_empty() {
            return Err(reason.error("an accepted difference needs a reason"));
        }
        let within = node.optional("within", |within| match within.content {
            Content::Float(distance) if distance >= 0.0 && distance.is_finite() => Ok(distance),
            _ => Ok(within.integer(0..=i64::MAX)? as f64),
        })?;
        let (ticks, to) = (node.optional("ticks", Node::count)?, node.optional("to", Node::count)?);
        if within.is_none() && ticks.is_none() && to.is_none() {
            return Err(
                node.error("an accepted difference needs a bound: `within`, `ticks` or `to`")
            );
        }
        Ok(Self {
            field: field_index(node.require("field")?, fields)?,
            reason: reason.text()?.into(),
            within,
            ticks,
            during: node.optional("from", Node::count)?.unwrap_or(1)..=to.unwrap_or(u64::MAX),
        })
    }
}

/// The place among `fields` of the one that `node` names.
pub(crate) fn field_index(node: &Node, fields: &[FieldFormat]) -> Result<usize> {
    let name = node.text()?;
    let position =
        |matches: &dyn Fn(&str) -> bool| fields.iter().position(|field| matches(&field.name));
    position(&|known| known == name)
        .or_else(|| position(&|known| known.eq_ignore_ascii_case(name)))
        .ok_or_else(|| {
            let hint = suggestion(name, fields.iter().map(|field| field.name.as_str()));
            node.error(format_args!("unknown field `{name}`; {hint}"))
        })
}
